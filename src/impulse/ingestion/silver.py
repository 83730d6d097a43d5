"""Changes the five tables together, so that a container is there whole or not at all.

Delta has no commit across tables. So a change first writes its data files and a journal that lists them, then hides the
containers that it replaces, changes the other tables, and adds the rows of `container_metrics` last. Whoever next takes
the lock finishes a journal that a killed process left behind.
"""

import io
import json
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import polars as pl
import pyarrow.fs
import pyarrow.parquet as pq
from deltalake import CommitProperties, DeltaTable, Field, Transaction
from deltalake.schema import PrimitiveType
from deltalake.transaction import AddAction

from impulse.engines import delta, engine_for
from impulse.engines.lock import exclusive
from impulse.engines.warehouse import Warehouse, split_name
from impulse.errors import DataError, TableNotFoundError
from impulse.ingestion.tables import (
    CHANNEL_METRICS,
    CHANNELS,
    CONTAINERS,
    POINTS,
    SCHEMAS,
    TAGS,
    polars_schema,
)
from impulse.progress import progress
from impulse.schema import FORMAT, FORMAT_PROPERTY

WAIT_SECONDS = 3600
_FEW_FILES = 16
_PIECE_BYTES = 1 << 19
_JOURNAL = "_impulse_pending.json"
_LAST_CHANGE, _LAST_ID = "impulse-ingest-change", "impulse-ingest-last-id"
_SETTINGS = {
    FORMAT_PROPERTY: str(FORMAT),
    "delta.dataSkippingNumIndexedCols": "1",
    "delta.checkpointInterval": "10",
}


@dataclass(frozen=True)
class DataFile:
    """A Parquet file in a table's folder that is not part of the table yet."""

    table: str
    path: str
    size: int
    rows: int
    first_id: int
    last_id: int

    def action(self) -> AddAction:
        bounds = {"minValues": self.first_id, "maxValues": self.last_id, "nullCount": 0}
        stats = {"numRecords": self.rows} | {key: {"container_id": value} for key, value in bounds.items()}
        return AddAction(self.path, self.size, {}, time.time_ns() // 10**6, True, json.dumps(stats))


@dataclass
class Change:
    """Containers to delete, files to add after that, and the tag columns that those need."""

    cleared: list[int]
    files: list[DataFile] = field(default_factory=list)
    tag_columns: list[str] = field(default_factory=list)
    stamp: int = field(default_factory=time.time_ns)


class Output(io.RawIOBase):
    """A new file in a table's store. It appears only when it is closed."""

    def __init__(self, store: pyarrow.fs.FileSystem, path: str) -> None:
        self.path, self.size = path, 0
        self._stream = store.open_output_stream(path, compression=None, buffer_size=2 * _PIECE_BYTES)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        # delta-rs takes only `bytes`, which Arrow makes of what has passed through its buffer, and of nothing else.
        view = memoryview(data)
        for at in range(0, len(view), _PIECE_BYTES):
            self._stream.write(view[at : at + _PIECE_BYTES])
        self.size += len(view)
        return len(view)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._stream.close()


class Silver:
    """A schema's tables, held by their only writer. They are created when the first file is."""

    def __init__(self, schema: str, warehouse: Warehouse, check_lock: Callable[[], None]) -> None:
        self.schema, self._warehouse, self._check_lock = schema, warehouse, check_lock
        self._tables = _open_all(schema, warehouse)
        self._stores: dict[str, pyarrow.fs.FileSystem] = {}
        self._creating = threading.Lock()

    @property
    def exists(self) -> bool:
        return CONTAINERS in self._tables

    def containers(self) -> pl.DataFrame:
        if not self.exists:
            return polars_schema(CONTAINERS).to_frame()
        with delta.storage_errors(f"read {self.schema}.{CONTAINERS}"):
            return delta.scan(self._tables[CONTAINERS]).sort("container_id").collect()

    def last_id(self) -> int:
        """Return the highest id that any container has ever had."""
        return (self.exists and self._tables[CONTAINERS].transaction_version(_LAST_ID)) or 0

    def new_file(self, table: str) -> Output:
        return Output(self._store(table), f"part-{uuid.uuid4()}.snappy.parquet")

    def write_rows(self, table: str, rows: pl.DataFrame) -> DataFile:
        """Write rows that are sorted by container."""
        with delta.storage_errors(f"write {self.schema}.{table}"), self.new_file(table) as file:
            pq.write_table(rows.to_arrow(), file, store_schema=False)
        ids = rows["container_id"]
        return DataFile(table, file.path, file.size, len(rows), ids[0], ids[-1])

    def discard(self, table: str, path: str) -> None:
        """Delete a file that will never be committed. Vacuuming gets those that this misses."""
        with suppress(Exception):
            self._store(table).delete_file(path)

    def commit(self, change: Change) -> None:
        with delta.storage_errors(f"write {self.schema}"):
            self._check_lock()
            with Output(self._store(CONTAINERS), _JOURNAL) as journal:
                journal.write(json.dumps(asdict(change)).encode())
            self._apply(change)

    def recover(self) -> None:
        """Finish the change that a killed process had begun, if there is one."""
        with delta.storage_errors(f"finish an interrupted change to {self.schema}"):
            if not self.exists or not self._has(CONTAINERS, _JOURNAL):
                return
            with self._store(CONTAINERS).open_input_stream(_JOURNAL) as journal:
                try:
                    fields = json.loads(journal.read())
                except ValueError:  # Nothing is changed until the journal is complete.
                    fields = {"cleared": [], "files": []}
            change = Change(**fields | {"files": [DataFile(**file) for file in fields["files"]]})
            if not all(self._is_done(file.table, change) or self._has(file.table, file.path) for file in change.files):
                # A vacuum took its files, so all that can be done is to take out the parts that got in.
                added = range(self.last_id() + 1, max(file.last_id for file in change.files) + 1)
                change = Change([*change.cleared, *added])
            self._apply(change)

    def tidy(self) -> None:
        """Merge the small files of the metadata tables, and delete sample files that are long out of use.

        Sample files keep one container each. They outlive it by the table's retention time, for those who still read.
        """
        with delta.storage_errors(f"compact {self.schema}"):
            for name in (CHANNEL_METRICS, TAGS, CONTAINERS):
                if len(self._tables[name].file_uris()) > _FEW_FILES:
                    self._check_lock()
                    delta.compact(self._tables[name])
            for table in (self._tables[CHANNELS], self._tables[POINTS]):
                if table.vacuum(dry_run=True, full=True):
                    self._check_lock()
                    table.vacuum(dry_run=False, full=True)

    def _apply(self, change: Change) -> None:
        """Every step may be repeated."""
        pending = [name for name in SCHEMAS if not self._is_done(name, change)]
        for name in reversed(pending if change.cleared else []):
            self._check_lock()
            self._tables[name].delete(_among(change.cleared))
        for name in pending:
            if files := [file for file in change.files if file.table == name]:
                self._check_lock()
                self._add(name, files, change)
        self._store(CONTAINERS).delete_file(_JOURNAL)

    def _add(self, name: str, files: Sequence[DataFile], change: Change) -> None:
        table, marks = self._tables[name], [Transaction(_LAST_CHANGE, change.stamp)]
        if name == CONTAINERS:
            marks.append(Transaction(_LAST_ID, max(self.last_id(), *(file.last_id for file in files))))
            present = {column.name for column in table.schema().fields}
            if new := [
                Field(column, PrimitiveType("string")) for column in change.tag_columns if column not in present
            ]:
                table.alter.add_columns(new)
        properties = CommitProperties(app_transactions=marks)
        actions = [file.action() for file in files]
        table.create_write_transaction([*actions], "append", table.schema(), commit_properties=properties)
        table.update_incremental()

    def _is_done(self, table: str, change: Change) -> bool:
        return self._tables[table].transaction_version(_LAST_CHANGE) == change.stamp

    def _has(self, table: str, path: str) -> bool:
        return bool(self._store(table).get_file_info(path).type == pyarrow.fs.FileType.File)

    def _store(self, table: str) -> pyarrow.fs.FileSystem:
        with self._creating:
            for name in (name for name in SCHEMAS if name not in self._tables):
                self._check_lock()
                location = self._warehouse.locate(f"{self.schema}.{name}")
                self._tables[name] = DeltaTable.create(
                    location, SCHEMAS[name], configuration=_SETTINGS, raise_if_key_not_exists=False
                )
            if table not in self._stores:
                self._stores[table] = delta.file_system(self._tables[table])
            return self._stores[table]


@contextmanager
def writing(schema: str, warehouse: str | os.PathLike[str] | None) -> Iterator[Silver]:
    """Wait for any other writer, finish what a killed one left, and hand over the tables."""
    schema, place = ".".join(split_name(schema, "catalog.schema")), Warehouse.at(warehouse)
    lock = exclusive(engine_for(None, warehouse), f"{schema}._ingest_lock", schema, wait=WAIT_SECONDS)
    with ExitStack() as stack:
        with progress(f"Waiting for other writers of {schema}", None):
            check_lock = stack.enter_context(lock)
        silver = Silver(schema, place, check_lock)
        silver.recover()
        yield silver


def _open_all(schema: str, warehouse: Warehouse) -> dict[str, DeltaTable]:
    tables = {}
    for name in SCHEMAS:
        with suppress(TableNotFoundError):
            tables[name] = delta.open_table(warehouse.locate(f"{schema}.{name}"))
    for name, table in tables.items():
        if FORMAT_PROPERTY not in table.metadata().configuration:
            raise DataError(f"{schema}.{name} was not written by `impulse ingest`. Use a schema of its own for logs.")
    # Tables are created in order and while all are empty, so anything else means that one was deleted.
    missing = [name for name in SCHEMAS if name not in tables]
    if missing and any(table.version() > 0 for table in tables.values()):
        raise DataError(f"{schema}.{missing[0]} is missing. Restore it, or delete the other tables and ingest again.")
    return tables


def _among(ids: Sequence[int]) -> str:
    # A long list alone is not checked against the files' statistics.
    return f"container_id BETWEEN {min(ids)} AND {max(ids)} AND container_id IN ({', '.join(map(str, ids))})"
