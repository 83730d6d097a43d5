"""The default engine: Polars, delta-rs and a thread pool, with no JVM."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, nullcontext, suppress
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

import polars as pl
import pyarrow as pa
from deltalake import DeltaTable

from impulse.engines import delta
from impulse.engines.delta import log
from impulse.engines.delta.direct import DirectTask, NotDirectError, plan_direct
from impulse.engines.embedded.general import GeneralTask, plan_general
from impulse.engines.failures import storage_errors
from impulse.engines.protocol import CREATED_AT, Changes, Evaluator, Job, SampleSource, Scope, Snapshot, Staging
from impulse.engines.spool import Spool
from impulse.engines.streams import POLL_SECONDS, batches_of, lazy_batches
from impulse.engines.warehouse import Warehouse, local_path
from impulse.errors import TableNotFoundError
from impulse.progress import progress

T = TypeVar("T")
R = TypeVar("R")

_BATCH_BYTES = 4 << 20
_MANY_JOBS = 32
_TINY_ROWS = 10_000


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
            return {name: self.from_arrow(schema.empty_table()) for name, schema in outputs.items()}
        workers = _workers(jobs, max_containers)
        spool, stop, one_at_a_time = Spool(), threading.Event(), threading.Lock()
        parts: dict[str, list[Callable[[], pa.Table]]] = {name: [] for name in outputs}
        with progress("Evaluating containers", len(jobs)) as advance:

            def run(task: DirectTask | GeneralTask) -> dict[str, Callable[[], pa.Table]]:
                frames = task.read()
                with one_at_a_time if _is_mostly_python(task.jobs, frames) else nullcontext():
                    tables = fn(_Stoppable(task.jobs, stop), frames)
                advance(len(task.jobs))
                return {name: spool.put(table) for name, table in tables.items() if table.num_rows}

            tasks: Sequence[DirectTask | GeneralTask] = ()
            with suppress(NotDirectError):
                tasks = plan_direct(jobs, sources, self._open, workers, max_containers)
            tasks = tasks or plan_general(jobs, sources, workers, max_containers)
            for done in _in_parallel(run, tasks, workers, stop):
                for name, part in done.items():
                    parts[name].append(part)
        return {name: _spooled(outputs[name], parts[name]) for name in outputs}

    def replace(self, table: str, rows: pl.LazyFrame | pa.Table, scope: Scope | None) -> None:
        frame = self.from_arrow(rows) if isinstance(rows, pa.Table) else rows
        now = pl.lit(datetime.now(UTC))
        stamp = pl.coalesce(CREATED_AT, now) if CREATED_AT in frame.collect_schema() else now
        frame = frame.with_columns(stamp.alias(CREATED_AT))
        schema = self.schema(frame)
        target: DeltaTable | str = self._locate(table)
        with suppress(TableNotFoundError):
            target = self._open(table)
        with storage_errors(f"write {table}"), closing(batches_of(frame)) as parts:
            batches = (batch for part in parts for batch in part.rechunk().to_arrow().to_batches())
            delta.write(target, pa.RecordBatchReader.from_batches(schema, batches), scope)

    def compact(self, table: str) -> None:
        with storage_errors(f"compact {table}"):
            delta.compact(self._open(table))

    def drop_staging(self, staging: Staging) -> None:
        """Results wait in memory or in an unnamed file, so there is nothing to drop."""

    def folder(self, table: str) -> Path | None:
        return local_path(self._locate(table))


def _workers(jobs: Sequence[Job], max_containers: int | None) -> int:
    """One more than there are cores, since a worker often waits for the disk or for the GIL."""
    return min(pl.thread_pool_size() + 1, max_containers or len(jobs))


def _spooled(schema: pa.Schema, parts: Sequence[Callable[[], pa.Table]]) -> pl.LazyFrame:
    types = pl.DataFrame(schema.empty_table()).schema
    return lazy_batches(types, lambda narrow, _: (narrow(rows.lazy()).collect() for rows in _gathered(parts)))


def _gathered(parts: Iterable[Callable[[], pa.Table]]) -> Iterator[pl.DataFrame]:
    """Join small parts, since each batch costs a millisecond on its way into a table."""
    waiting, size = [], 0
    for part in parts:
        waiting.append(part())
        if (size := size + waiting[-1].nbytes) >= _BATCH_BYTES:
            yield pl.DataFrame(pa.concat_tables(waiting))
            waiting, size = [], 0
    if waiting:
        yield pl.DataFrame(pa.concat_tables(waiting))


def _is_mostly_python(jobs: Sequence[Job], frames: Mapping[str, pl.DataFrame]) -> bool:
    """On many tiny containers, threads lose more by passing the GIL at every kernel than they gain."""
    return len(jobs) >= _MANY_JOBS and sum(map(len, frames.values())) < _TINY_ROWS * len(jobs)


class _Stoppable(list[Job]):
    """Ends early once the run has failed, so that no one waits for the rest of a task."""

    def __init__(self, jobs: Sequence[Job], stop: threading.Event) -> None:
        super().__init__(jobs)
        self._stop = stop

    def __iter__(self) -> Iterator[Job]:
        return takewhile(lambda _: not self._stop.is_set(), super().__iter__())


def _in_parallel(fn: Callable[[T], R], items: Iterable[T], workers: int, stop: threading.Event) -> Iterator[R]:
    """Yield results in order. After an error or Ctrl-C, nothing new starts."""
    pool = ThreadPoolExecutor(workers, thread_name_prefix="impulse")
    try:
        futures: deque[Future[R]] = deque(pool.submit(fn, item) for item in items)
        while futures:
            if wait([futures[0]], timeout=POLL_SECONDS).done:
                yield futures.popleft().result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
