"""Short cuts for tables in a folder that this process sees too. Each saves the Spark jobs that replay a table's log."""

import json
import re
import tempfile
from pathlib import Path
from weakref import WeakKeyDictionary

import polars as pl
from deltalake import DeltaTable
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructField, StructType

from impulse.engines.delta import features
from impulse.engines.delta.data_files import FileReader
from impulse.engines.delta.listing import FileListing
from impulse.engines.spark.failures import plain_errors
from impulse.engines.spark.sql import quoted
from impulse.engines.spark.tables import SparkTable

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
        except (OSError, PySparkException):
            known[folder] = False
    return known[folder]


def is_simple(log: DeltaTable) -> bool:
    """Whether the table is free of deletion vectors, column mapping and whatever else asks more of a writer."""
    protocol = log.protocol()
    if protocol.writer_features is None:
        return protocol.min_writer_version <= 2
    return set(protocol.writer_features) <= _SIMPLE_FEATURES


def read_files(table: SparkTable, log: DeltaTable) -> DataFrame | None:
    """Have Spark read a small table as the Parquet files that it is, if those hold just its rows."""
    differs = features.beyond_polars(log) or features.is_widened(log) or features.collated(log)
    if differs or features.column_mapping(log) == "id" or log.metadata().partition_columns:
        return None
    if not 0 < len(log.file_uris()) <= _FEW_FILES:
        return None
    files = FileListing(log).files
    if any(file.deleted or _GLOB.search(file.location) or not Path(file.location).is_absolute() for file in files):
        return None
    names = FileReader.of(log, table.name).stored_names
    fields = StructType.fromJson(json.loads(log.schema().to_json())).fields
    stored = StructType([StructField(names[field.name], field.dataType) for field in fields])
    with plain_errors(f"read {table.name}"):
        frame = table.spark.read.schema(stored).parquet(*(f"file:{file.location}" for file in files))
    return frame if stored.names == list(names) else frame.toDF(*names)


def without_cut_bounds(frame: DataFrame, table: SparkTable, log: DeltaTable) -> DataFrame:
    """Keep Spark from skipping files by an upper bound of text that may be just the start of the greatest value."""
    length = int(log.metadata().configuration.get("delta.dataSkippingStringPrefixLength", 32))
    reader, listing = FileReader.of(log, table.name), FileListing(log)
    texts = (name for name, kind in reader.types.items() if kind == pl.String)
    # Spark's own writer adds a character to a bound that it cuts.
    cut = [name for name in texts if length in map(len, filter(None, listing.values("max", reader.stored_names[name])))]
    return frame.withColumns({name: F.concat(quoted(name), F.lit("")) for name in cut}) if cut else frame
