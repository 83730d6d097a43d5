"""The default engine: Polars, delta-rs and a thread pool, with no JVM."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from operator import call
from pathlib import Path

import polars as pl
import pyarrow as pa
from deltalake import DeltaTable

from impulse import arrow
from impulse.engines import delta
from impulse.engines.delta import log
from impulse.engines.delta.direct import NotDirectError, plan_direct
from impulse.engines.embedded.mapping import ContainerMapping
from impulse.engines.embedded.results import as_frame
from impulse.engines.embedded.threads import in_parallel
from impulse.engines.failures import storage_errors
from impulse.engines.protocol import (
    CREATED_AT,
    Changes,
    Evaluator,
    Job,
    SampleSource,
    Scope,
    Snapshot,
    Staging,
    T,
)
from impulse.engines.streams import batches_of
from impulse.engines.warehouse import Warehouse, local_path
from impulse.errors import TableNotFoundError
from impulse.progress import progress


class EmbeddedEngine:
    """See `Engine`. Without a warehouse, a table's name is its path."""

    def __init__(self, warehouse: Warehouse | None) -> None:
        self._warehouse = warehouse
        self._pinned: dict[str, DeltaTable] = {}  # Opening a table replays its log, so do that once per pin.

    def _locate(self, table: str) -> str:
        return self._warehouse.locate(table) if self._warehouse else str(local_path(table) or table)

    def _open(self, table: str, version: int | None = None) -> DeltaTable:
        pinned = self._pinned.get(table)  # Looked up once, since another thread may pin a later version.
        if version is not None and pinned is not None and pinned.version() == version:
            return pinned
        try:
            return delta.open_table(self._locate(table), version)
        except TableNotFoundError as error:
            raise TableNotFoundError(f"Cannot read {table}. {error}" if self._warehouse else str(error)) from None

    def pin(self, table: str) -> Snapshot:
        self._pinned[table] = opened = self._open(table)
        return delta.snapshot(opened)

    def scan(self, table: str, at: int | None = None) -> pl.LazyFrame:
        return delta.scan(self._open(table, at))

    def changes(self, table: str, since: Snapshot, until: Snapshot, column: str | None) -> Changes:
        with storage_errors(f"read the log of {table}"):
            return log.changes(self._open(table, until.version), since, until, column)

    def from_arrow(self, rows: pa.Table) -> pl.LazyFrame:
        return pl.DataFrame(rows).lazy()

    def to_arrow(self, frame: pl.LazyFrame) -> pa.Table:
        in_utc = pl.selectors.datetime(time_zone="*").dt.convert_time_zone("UTC")
        return self.result(frame.lazy().with_columns(in_utc)).to_arrow()

    def schema(self, frame: pl.LazyFrame) -> pa.Schema:
        return frame.collect_schema().to_frame().to_arrow().schema

    def result(self, frame: pl.LazyFrame) -> pl.DataFrame:
        with storage_errors("read a table"):
            return frame.lazy().collect()

    def why_general(
        self, jobs: Sequence[Job], sources: Mapping[str, SampleSource], max_containers: int | None = None
    ) -> str | None:
        try:
            plan_direct(jobs, sources, self._open, _workers(jobs, max_containers), max_containers)
        except NotDirectError as reason:
            return str(reason)
        return None

    def map_containers(
        self,
        jobs: Sequence[Job],
        sources: Mapping[str, SampleSource],
        fn: Evaluator,
        outputs: Mapping[str, pa.Schema],
        *,
        max_containers: int | None = None,
        staging: Staging | None = None,
    ) -> dict[str, pl.LazyFrame]:
        if not jobs:
            return {name: self.from_arrow(arrow.no_rows(schema)) for name, schema in outputs.items()}
        workers = _workers(jobs, max_containers)
        with progress("Evaluating containers", len(jobs)) as advance:
            mapping, tasks = ContainerMapping(fn, workers, advance), None
            with suppress(NotDirectError):
                tasks = plan_direct(jobs, sources, self._open, workers, max_containers)
            made = mapping.direct(tasks) if tasks else mapping.general(jobs, sources, max_containers)
        return {name: as_frame(outputs[name], [rows for its, rows in made if its == name]) for name in outputs}

    def replace(self, table: str, rows: pl.LazyFrame | pa.Table, scope: Scope | None) -> None:
        frame = self.from_arrow(rows) if isinstance(rows, pa.Table) else rows
        now = pl.lit(datetime.now(UTC))
        stamp = pl.coalesce(CREATED_AT, now) if CREATED_AT in frame.collect_schema() else now
        frame = frame.with_columns(stamp.alias(CREATED_AT))
        schema = self.schema(frame)
        target: DeltaTable | str = self._locate(table)
        with suppress(TableNotFoundError):
            target = self._open(table)
        stream = (one.collect() for one in [frame]) if isinstance(rows, pa.Table) else batches_of(frame)
        with storage_errors(f"write {table}"), closing(stream) as parts:
            batches = (batch for part in parts for batch in part.rechunk().to_arrow().to_batches())
            delta.write(target, pa.RecordBatchReader.from_batches(schema, batches), scope)

    def side_by_side(self, writes: Sequence[Callable[[], T]]) -> list[T]:
        if len(writes) < 2:
            return [write() for write in writes]
        return list(in_parallel(call, writes, pl.thread_pool_size() + 1, threading.Event()))

    def compact(self, table: str) -> None:
        with storage_errors(f"compact {table}"):
            delta.compact(self._open(table))

    def drop_staging(self, staging: Staging) -> None:
        """Results wait in memory or in an unnamed file, so there is nothing to drop."""

    def folder(self, table: str) -> Path | None:
        return local_path(self._locate(table))


def _workers(jobs: Sequence[Job], max_containers: int | None) -> int:
    """Two for each core, since a worker often waits for Polars' threads, for the disk or for the GIL."""
    return min(2 * pl.thread_pool_size(), max_containers or len(jobs))
