"""Changes the tables together, so that a container is there whole or not at all.

Delta has no commit across tables. So a change first writes its data files and a journal that lists them, then hides the
containers that it replaces, changes the other tables, and adds the rows of `container_metrics` last. While any are
hidden, a property of that table makes readers refuse. Whoever next takes the lock finishes a journal that a killed
process left behind.
"""

import json
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Literal

import polars as pl
import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq
from deltalake import CommitProperties, DeltaTable, Schema, Transaction, write_deltalake

from impulse.engines import delta, engine_for
from impulse.engines.failures import storage_errors
from impulse.engines.lock import exclusive
from impulse.engines.protocol import Scope
from impulse.engines.warehouse import Warehouse, split_name
from impulse.errors import DataError, DefinitionError, TableNotFoundError, listing, warn
from impulse.ingestion.store.layout import check_layout
from impulse.ingestion.store.new_files import NewFile, Output, read_back
from impulse.ingestion.tables import (
    CHANNEL_METRICS,
    CHANNELS,
    CONTAINERS,
    FILES,
    PARTS,
    POINTS,
    TAGS,
    WRITTEN,
    polars_schema,
)
from impulse.progress import progress
from impulse.schema import CHANGING_PROPERTY, FORMAT, FORMAT_PROPERTY

WAIT_SECONDS = 3600
_FEW_FILES = 16
_JOURNAL = "_impulse_pending.json"
_LAST_CHANGE, _LAST_ID = "impulse-ingest-change", "impulse-ingest-last-id"
_SETTINGS = {
    FORMAT_PROPERTY: str(FORMAT),
    "delta.dataSkippingNumIndexedCols": "1",
    "delta.checkpointInterval": "10",
}


@dataclass
class Change:
    """Containers to delete, files to add after that, and the tag columns that those need; or tags to set."""

    cleared: list[int]
    files: list[NewFile] = field(default_factory=list)
    tag_columns: list[str] = field(default_factory=list)
    stamp: int = field(default_factory=time.time_ns)
    retagged: list[int] = field(default_factory=list)
    tags: dict[str, str | None] = field(default_factory=dict)  # None takes a tag away.

    @property
    def hides(self) -> bool:
        """Whether readers could miss a container, or see it half changed, while this is applied."""
        return bool(self.retagged or (self.cleared and any(file.table == CONTAINERS for file in self.files)))


class SilverWriter:
    """A schema's tables, held by their only writer. They are created when the first file is."""

    def __init__(self, schema: str, warehouse: Warehouse, check_lock: Callable[[], None]) -> None:
        self.schema, self._warehouse, self._check_lock = schema, warehouse, check_lock
        self._tables = _open_all(schema, warehouse)
        self._stores: dict[str, pyarrow.fs.FileSystem] = {}
        self._creating = threading.Lock()

    @property
    def exists(self) -> bool:
        return CONTAINERS in self._tables

    def has(self, table: str) -> bool:
        return table in self._tables

    def table(self, name: str) -> DeltaTable:
        return self._tables[name]

    def rows(self, table: str) -> pl.DataFrame:
        """Return a metadata table, sorted by container."""
        if table not in self._tables:
            return polars_schema(table).to_frame()
        with storage_errors(f"read {self.schema}.{table}"):
            return delta.scan(self._tables[table]).sort("container_id", maintain_order=True).collect()

    def columns(self, table: str) -> pl.Schema:
        return pl.Schema(pa.schema(self._tables[table].schema())) if table in self._tables else polars_schema(table)

    def check_tag_columns(self, keys: Iterable[str]) -> None:
        columns = self.columns(CONTAINERS)
        spelling = {column.lower(): column for column in columns}
        for key in keys:
            if (stored := spelling.get(key.lower(), key)) != key:
                raise DefinitionError(f"{self.schema} has the tag {stored!r}. Spell {key!r} that way too.")
            if columns.get(key, pl.String) != pl.String:
                raise DefinitionError(
                    f"{key!r} cannot be a tag, since {CONTAINERS} has such a column that is not text."
                )

    def last_id(self) -> int:
        """Return the highest id that any container has ever had."""
        return (self.exists and self._tables[CONTAINERS].transaction_version(_LAST_ID)) or 0

    def new_file(self, table: str) -> Output:
        return Output(self._store(table), f"part-{uuid.uuid4()}.snappy.parquet")

    def write_rows(self, table: str, rows: pl.DataFrame) -> NewFile:
        """Write rows that are sorted by container."""
        with storage_errors(f"write {self.schema}.{table}"), self.new_file(table) as file:
            pq.write_table(rows.to_arrow(), file, store_schema=False)
        ids = rows["container_id"]
        return NewFile(table, file.path, file.size, len(rows), ids[0], ids[-1])

    def discard(self, table: str, path: str) -> None:
        """Delete a file that will never be committed. Vacuuming gets those that this misses."""
        with suppress(Exception):
            self._store(table).delete_file(path)

    def commit(self, change: Change) -> None:
        with storage_errors(f"write {self.schema}"):
            self._check_lock()
            with Output(self._store(CONTAINERS), _JOURNAL) as journal:
                journal.write(json.dumps(asdict(change)).encode())
            self._apply(change)

    def recover(self) -> None:
        """Finish the change that a killed process had begun, if there is one."""
        with storage_errors(f"finish an interrupted change to {self.schema}"):
            if not self.exists:
                return
            if not self._has(CONTAINERS, _JOURNAL):
                return self._set_changing(False)
            with self._store(CONTAINERS).open_input_stream(_JOURNAL) as journal:
                try:
                    fields = json.loads(journal.read())
                except ValueError:  # Nothing is changed until the journal is complete.
                    fields = {"cleared": [], "files": []}
            change = Change(**fields | {"files": [NewFile(**file) for file in fields["files"]]})
            if not all(self._is_done(file.table, change) or self._has(file.table, file.path) for file in change.files):
                change = self._without_files(change)
            self._apply(change)

    def upgrade(self) -> None:
        """Bring tables of an earlier format up to this one. No row is rewritten, and every step may be repeated."""
        with storage_errors(f"upgrade {self.schema}"):
            for name, table in self._tables.items():
                if set(WRITTEN[name].names) - set(self.columns(name)):
                    self._check_lock()
                    _add_columns(table, WRITTEN[name])
                if table.metadata().configuration[FORMAT_PROPERTY] != str(FORMAT):
                    self._check_lock()
                    table.alter.set_table_properties({FORMAT_PROPERTY: str(FORMAT)}, raise_if_not_exists=False)

    def tidy(self) -> None:
        """Merge the small files of the metadata tables, and delete sample files that are long out of use.

        Sample files keep one container each. They outlive it by the table's retention time, for those who still read.
        """
        with storage_errors(f"compact {self.schema}"):
            for name in (FILES, CHANNEL_METRICS, TAGS, CONTAINERS):
                if len(self._tables[name].file_uris()) > _FEW_FILES:
                    self._check_lock()
                    delta.compact(self._tables[name])
            for table in (self._tables[name] for name in (CHANNELS, POINTS, PARTS) if self.has(name)):
                if table.vacuum(dry_run=True, full=True):
                    self._check_lock()
                    table.vacuum(dry_run=False, full=True)

    def _without_files(self, change: Change) -> Change:
        """Return what is left to do when a vacuum has taken a change's files: to take out the parts that got in."""
        added = range(self.last_id() + 1, max(file.last_id for file in change.files) + 1)
        parts = [file.first_id for file in change.files if file.table == PARTS]
        listed = {*self.rows(CONTAINERS)["container_id"], *self.rows(FILES).drop_nulls("part")["container_id"]}
        if change.hides and (hidden := sorted(set(change.cleared) - listed)):
            warn(f"A vacuum deleted the files of an interrupted ingest. Ingest container {listing(hidden)} again.")
        return Change(sorted({*change.cleared, *added, *parts} - listed))

    def _apply(self, change: Change) -> None:
        """Every step may be repeated."""
        pending = [name for name in WRITTEN if self.has(name) and not self._is_done(name, change)]
        if change.hides:
            self._set_changing(True)
        for name in reversed(pending):
            if ids := [id_ for id_ in change.cleared if name == FILES or (id_ < 0) == (name == PARTS)]:
                self._check_lock()
                self._tables[name].delete(_among(ids))
        for name in pending:
            if files := [file for file in change.files if file.table == name]:
                self._check_lock()
                self._add(name, files, change)
        if change.retagged:
            self._retag(change.retagged, change.tags)
        self._set_changing(False)
        self._store(CONTAINERS).delete_file(_JOURNAL)

    def _set_changing(self, changing: bool) -> None:
        table, value = self._tables[CONTAINERS], str(changing).lower()
        if table.metadata().configuration.get(CHANGING_PROPERTY, "false") != value:
            self._check_lock()
            table.alter.set_table_properties({CHANGING_PROPERTY: value}, raise_if_not_exists=False)

    def _add(self, name: str, files: Sequence[NewFile], change: Change) -> None:
        table, marks = self._tables[name], [Transaction(_LAST_CHANGE, change.stamp)]
        if name == CONTAINERS:
            marks.append(Transaction(_LAST_ID, max(self.last_id(), *(file.last_id for file in files))))
            _add_columns(table, pa.schema(dict.fromkeys(change.tag_columns, pa.string())))
        properties = CommitProperties(app_transactions=marks)
        if table.metadata().partition_columns:
            with read_back(self._store(name), files, pa.schema(table.schema())) as rows:
                write_deltalake(table, rows, mode="append", commit_properties=properties)
            for file in files:
                self.discard(name, file.path)
        else:
            actions = [file.action() for file in files]
            table.create_write_transaction([*actions], "append", table.schema(), commit_properties=properties)
        table.update_incremental()

    def _retag(self, ids: Sequence[int], tags: dict[str, str | None]) -> None:
        chosen = pl.col("container_id").is_in(ids)
        values = {key: value for key, value in tags.items() if value is not None}
        new = pl.DataFrame([(id_, *tag) for id_ in ids for tag in values.items()], polars_schema(TAGS), orient="row")
        kept = self.rows(TAGS).filter(chosen, ~pl.col("key").is_in(list(tags)))
        self._overwrite(TAGS, pl.concat([kept, new], how="diagonal"), ids)
        _add_columns(self._tables[CONTAINERS], pa.schema(dict.fromkeys(values, pa.string())))
        rows = self.rows(CONTAINERS).filter(chosen)
        columns = [pl.lit(value, pl.String).alias(key) for key, value in tags.items() if key in rows]
        self._overwrite(CONTAINERS, rows.with_columns(columns), ids)

    def _overwrite(self, name: str, rows: pl.DataFrame, ids: Sequence[int]) -> None:
        self._check_lock()
        delta.write(self._tables[name], rows.to_arrow().to_reader(), Scope({"container_id": ids}))

    def _is_done(self, table: str, change: Change) -> bool:
        return self._tables[table].transaction_version(_LAST_CHANGE) == change.stamp

    def _has(self, table: str, path: str) -> bool:
        return bool(self._store(table).get_file_info(path).type == pyarrow.fs.FileType.File)

    def _store(self, table: str) -> pyarrow.fs.FileSystem:
        with self._creating:
            for name in (name for name in WRITTEN if name not in self._tables):
                location = self._warehouse.locate(f"{self.schema}.{name}")
                # Most schemas never have parts. Those of a schema that starts afresh must go.
                if name == PARTS != table and (self.exists or not DeltaTable.is_deltatable(location)):
                    continue
                self._check_lock()
                mode: Literal["overwrite", "error"] = "overwrite" if name in (FILES, PARTS) else "error"
                self._tables[name] = DeltaTable.create(
                    location, WRITTEN[name], mode, configuration=_SETTINGS, raise_if_key_not_exists=False
                )
            if table not in self._stores:
                self._stores[table] = delta.file_system(self._tables[table].table_uri)
            return self._stores[table]


@contextmanager
def writing(schema: str, warehouse: str | os.PathLike[str] | None) -> Iterator[SilverWriter]:
    """Wait for any other writer, finish what a killed one left, and hand over the tables."""
    schema, place = ".".join(split_name(schema, "catalog.schema")), Warehouse.at(warehouse)
    lock = exclusive(engine_for(None, warehouse), f"{schema}._ingest_lock", schema, wait=WAIT_SECONDS)
    with ExitStack() as stack:
        with progress(f"Waiting for other writers of {schema}", None):
            check_lock = stack.enter_context(lock)
        silver = SilverWriter(schema, place, check_lock)
        silver.recover()
        silver.upgrade()
        yield silver


def _open_all(schema: str, warehouse: Warehouse) -> dict[str, DeltaTable]:
    tables = {}
    for name in WRITTEN:
        with suppress(TableNotFoundError):
            tables[name] = delta.open_table(warehouse.locate(f"{schema}.{name}"), writing=True)
    for name, table in tables.items():
        check_layout(f"{schema}.{name}", table, WRITTEN[name], takes_tags=name == CONTAINERS)
    if CONTAINERS not in tables:
        # These speak of containers that are gone, so they start afresh.
        tables = {name: table for name, table in tables.items() if name not in (FILES, PARTS)}
    # Tables are created while all are empty, so anything else means that one was deleted. Format 1 has no `FILES`.
    missing = [name for name in WRITTEN if name not in tables and name not in (FILES, PARTS)]
    if missing and any(table.file_uris() for table in tables.values()):
        raise DataError(f"{schema}.{missing[0]} is missing. Restore it, or delete the other tables and ingest again.")
    return tables


def _add_columns(table: DeltaTable, columns: pa.Schema) -> None:
    present = {column.name for column in table.schema().fields}
    if new := [column for column in Schema.from_arrow(columns).fields if column.name not in present]:
        table.alter.add_columns(new)


def _among(ids: Sequence[int]) -> str:
    # A long list alone is not checked against the files' statistics.
    return f"container_id BETWEEN {min(ids)} AND {max(ids)} AND container_id IN ({', '.join(map(str, ids))})"
