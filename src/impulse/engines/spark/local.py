"""Short cuts for tables in a folder that this process sees too. Each saves the Spark jobs that replay a table's log."""

import json
import re
import tempfile
from pathlib import Path
from weakref import WeakKeyDictionary

import polars as pl
from deltalake import DeltaTable
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from impulse.engines import delta
from impulse.engines.delta.data_files import FileListing, FileReader
from impulse.engines.spark.failures import plain_errors
from impulse.engines.spark.sql import quoted
from impulse.engines.spark.tables import SparkTable
from impulse.errors import StorageError

_FEW_FILES = 32  # With more, skipping files by Delta's statistics is worth its jobs.
_GLOB = re.compile(r"[][{}*?\\%]")
_SIMPLE_FEATURES = {"appendOnly", "invariants", "timestampNtz"}

_shared: WeakKeyDictionary[SparkSession, dict[Path, bool]] = WeakKeyDictionary()


def is_shared(spark: SparkSession, folder: Path) -> bool:
    """Whether Spark finds the same files in a folder as this process. A Spark Connect server may be anywhere."""
    if ".connect." not in type(spark).__module__:
        return True
    known = _shared.setdefault(spark, {})
    if folder not in known:
        try:
            nearest = next(one for one in (folder, *folder.parents) if one.is_dir())
            with tempfile.NamedTemporaryFile(dir=nearest, prefix="impulse-probe-") as probe:
                known[folder] = bool(spark.read.format("binaryFile").load(f"file:{probe.name}").schema)
        except (OSError, AnalysisException):
            known[folder] = False
    return known[folder]


def open_log(table: SparkTable, at: int | None = None) -> DeltaTable | None:
    """Open the table with delta-rs, unless it is elsewhere or only Spark can read it. Raises `TableNotFoundError`."""
    try:
        return delta.open_table(str(table.folder), at) if table.folder else None
    except StorageError:
        return None


def is_simple(log: DeltaTable) -> bool:
    """Whether the table is free of deletion vectors, column mapping and whatever else asks more of a writer."""
    protocol = log.protocol()
    if protocol.writer_features is None:
        return protocol.min_writer_version <= 2
    return set(protocol.writer_features) <= _SIMPLE_FEATURES


def read_files(table: SparkTable, log: DeltaTable) -> DataFrame | None:
    """Have Spark read a small, simple table as the Parquet files that it is."""
    if not is_simple(log) or log.metadata().partition_columns:
        return None
    files = log.file_uris()
    if not 0 < len(files) <= _FEW_FILES or any(map(_GLOB.search, files)):
        return None
    schema = StructType.fromJson(json.loads(log.schema().to_json()))
    with plain_errors(f"read {table.name}"):
        return table.spark.read.schema(schema).parquet(*(f"file:{file}" for file in files))


def without_cut_bounds(frame: DataFrame, table: SparkTable, log: DeltaTable) -> DataFrame:
    """Keep Spark from skipping files by an upper bound of text that may be just the start of the greatest value."""
    length = int(log.metadata().configuration.get("delta.dataSkippingStringPrefixLength", 32))
    reader, listing = FileReader.of(log, table.name), FileListing(log)
    texts = (name for name, kind in reader.types.items() if kind == pl.String)
    # Spark's own writer adds a character to a bound that it cuts.
    cut = [name for name in texts if length in map(len, filter(None, listing.values("max", reader.stored_names[name])))]
    return frame.withColumns({name: F.concat(quoted(name), F.lit("")) for name in cut}) if cut else frame
