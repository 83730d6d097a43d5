"""Delta tables through delta-rs: opening, reading, writing and upkeep."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

import deltalake.exceptions
import polars as pl
import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

from impulse.engines.delta import data_files, features
from impulse.engines.delta.data_files import FileReader
from impulse.engines.delta.listing import FileListing
from impulse.engines.delta.locations import location_of, open_parquet
from impulse.engines.failures import storage_errors
from impulse.engines.protocol import Id, Scope, Snapshot
from impulse.engines.streams import Narrowing, lazy_batches
from impulse.engines.warehouse import local_path
from impulse.errors import BusyError, DataError, StorageError, TableNotFoundError, suggest
from impulse.schema import CHANGING_PROPERTY, FORMAT, FORMAT_PROPERTY

SMALL_FILE_BYTES = 16 << 20
MANY_FILES = 24


def open_table(location: str, version: int | None = None, *, writing: bool = False) -> DeltaTable:
    folder = local_path(location)
    if folder and (part := re.search(r"[][|\\]|%[0-9A-Fa-f]{2}", folder.as_posix())):
        raise StorageError(f"Delta tables cannot be kept under a path with {part[0]!r} in it: {location}. Rename it.")
    with storage_errors(f"open the table at {location}"), suppress(deltalake.exceptions.TableNotFoundError):
        if folder is None or (folder / "_delta_log").is_dir():
            table = DeltaTable(folder or location, version=version)
            features.refuse_unknown_features(table, location)
            refuse_newer_format(location, table.metadata().configuration)
            if not writing:
                refuse_half_changed(location, table.metadata().configuration)
            return table
    beside = [path.parent.name for path in folder.parent.glob("*/_delta_log")] if folder else []
    hint = suggest(folder.name, beside) if folder and beside else "Check the name and the warehouse, or ingest first."
    raise TableNotFoundError(f"There is no Delta table at {location}. {hint}")


def refuse_newer_format(table: str, properties: Mapping[str, str]) -> None:
    if (found := properties.get(FORMAT_PROPERTY, "1")) not in map(str, range(1, FORMAT + 1)):
        raise DataError(f"{table} has format {found}, and this release knows up to {FORMAT}. Upgrade Impulse.")


def refuse_half_changed(table: str, properties: Mapping[str, str]) -> None:
    if properties.get(CHANGING_PROPERTY) == "true":
        raise BusyError(
            f"Containers in {table} are being replaced. Try again in a moment. If that ingest was interrupted, run it "
            "again first."
        )


def snapshot(table: DeltaTable) -> Snapshot:
    return Snapshot(str(table.metadata().id), table.version())


def scan(table: DeltaTable) -> pl.LazyFrame:
    """Return the table's rows. Collecting them raises a `StorageError` that names a damaged or missing file."""
    reader = _reader(table)
    batches = _through_delta_rs if features.beyond_polars(table) else data_files.batches
    return lazy_batches(reader.types, partial(batches, table, reader))


def _reader(table: DeltaTable) -> FileReader:
    return FileReader.of(table, location_of(table.table_uri))


def _through_delta_rs(
    table: DeltaTable, reader: FileReader, narrow: Narrowing, _: pl.Expr | None
) -> Iterator[pl.DataFrame]:
    with storage_errors(f"read {reader.table}"):
        if file := _in_other_case(table):
            raise DataError(
                f"{file} of {reader.table} spells a column in another letter case than the table, whose features rule "
                "out reading that here. Read it on Spark, or rewrite it there with OPTIMIZE."
            )
        for batch in table.scan():
            yield narrow(pl.DataFrame(pa.table(batch)).lazy()).collect()


def _in_other_case(table: DeltaTable) -> str | None:
    """Return a file that spells a column in another letter case than the table. delta-rs takes that one for nulls."""
    names = set(_reader(table).stored_names.values())
    lowered = {name.lower() for name in names}
    for file in FileListing(table).files:
        with (
            storage_errors(f"read {file.path} of {location_of(table.table_uri)}"),
            open_parquet(file.location) as parquet,
        ):
            if any(name.lower() in lowered for name in set(parquet.schema_arrow.names) - names):
                return file.path
    return None


def write(table: DeltaTable | str, rows: pa.RecordBatchReader, scope: Scope | None) -> None:
    """Replace a scope's rows in one commit, as `Engine.replace` describes."""
    # Opening a table replays the commits since its last checkpoint, which by default are up to a hundred.
    configuration = {"delta.checkpointInterval": "10"} if isinstance(table, str) else None
    if scope is None:
        write_deltalake(table, rows, mode="overwrite", schema_mode="overwrite", configuration=configuration)
    elif predicate := " OR ".join(_one_of(column, ids) for column, ids in scope.any_of.items() if ids):
        write_deltalake(table, rows, mode="overwrite", predicate=predicate)
    else:
        write_deltalake(table, rows, mode="append", configuration=configuration)


def _one_of(column: str, ids: Sequence[Id]) -> str:
    literals = ("'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(int(value)) for value in ids)
    return '"{}" IN ({})'.format(column.replace('"', '""'), ", ".join(literals))


def compact(table: DeltaTable) -> None:
    """Merge small files once there are many, and delete unused ones that are past the table's retention time."""
    if is_fragmented(table) and not _in_other_case(table):
        table.optimize.compact(target_size=4 * SMALL_FILE_BYTES, max_concurrent_tasks=1)
    vacuum(table)


def is_fragmented(table: DeltaTable) -> bool:
    return sum(size < SMALL_FILE_BYTES for size in table.get_add_actions()["size_bytes"].to_pylist()) > MANY_FILES


def vacuum(table: DeltaTable) -> None:
    if table.version() > MANY_FILES and len(table.vacuum(dry_run=True, full=True)) > MANY_FILES:
        table.vacuum(dry_run=False, full=True)
