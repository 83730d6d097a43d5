"""The embedded engine's general way to read samples: stream any frame once, and regroup its rows by container."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from impulse.engines.failures import storage_errors
from impulse.engines.protocol import Job, SampleSource
from impulse.engines.spool import Spool
from impulse.engines.streams import batches_of
from impulse.engines.tasks import TASK_ROWS, channels_of, pack

_LONG_STRETCH = 5_000
_BATCH_ROWS = TASK_ROWS // 2
_HELD_ROWS = 4 * TASK_ROWS  # Beyond these, rows wait on disk.
_QUIET_BATCHES = 2  # A container that is in none of so many is taken to be complete.
_FEWEST_ROWS = TASK_ROWS // 8  # Of a task that begins before the stream has ended.


@dataclass
class _Run:
    """A stretch of the stream, sorted by job and without its container_id."""

    table: Callable[[], pa.Table]
    jobs: NDArray[np.integer]  # The jobs that have rows here.
    offsets: NDArray[np.int64]  # Where the rows of each begin, and then the end.

    def rows_of(self, jobs: range, ids: pl.Series) -> list[pl.DataFrame]:
        first, last = np.searchsorted(self.jobs, [jobs.start, jobs.stop])
        if first == last:
            return []
        offsets = self.offsets[first : last + 1]
        rows = pl.DataFrame(self.table().slice(offsets[0], offsets[-1] - offsets[0]))
        if len(jobs) == 1:
            return [rows]
        return [rows.with_columns(container_id=ids.gather(np.repeat(self.jobs[first:last], np.diff(offsets))))]


@dataclass(frozen=True)
class GeneralTask:
    jobs: Sequence[Job]
    positions: range
    ids: pl.Series  # Of all jobs.
    runs: Mapping[str, tuple[pl.Schema, Sequence[_Run]]]
    rows: int
    is_guess: bool  # More of its rows may be to come.

    def read(self) -> dict[str, pl.DataFrame]:
        frames = {}
        for name, (schema, runs) in self.runs.items():
            parts = [part for run in runs for part in run.rows_of(self.positions, self.ids)]
            frames[name] = pl.concat(parts) if parts else schema.to_frame()
        return frames


class Regrouping:
    """Makes tasks of a stream. Most have each container's rows together, so that these need not wait on disk.

    While `is_guessing`, a container is handed out as soon as the stream has moved on. If more of its rows come after
    all, it `is_late`: its task had too few, and no further guess is made.
    """

    def __init__(
        self, jobs: Sequence[Job], sources: Mapping[str, SampleSource], workers: int, most: int | None, guess: bool
    ) -> None:
        self.is_guessing, self.is_late = guess, np.zeros(len(jobs), np.bool_)
        self._jobs, self._sources, self._limits = jobs, sources, (workers, most)
        self._ids, self._spool = pl.Series([job.container_id for job in jobs]), Spool()
        self._schemas: dict[str, pl.Schema] = {}
        self._runs: dict[str, list[_Run]] = {name: [] for name in sources}
        self._rows, self._is_out = np.zeros(len(jobs), np.int64), np.zeros(len(jobs), np.bool_)

    def tasks(self) -> Generator[GeneralTask, None, None]:
        for at, (name, source) in enumerate(reversed(list(self._sources.items())), 1):
            with storage_errors(f"read {source.stored.table if source.stored else name}"):
                self._schemas[name] = source.frame.collect_schema()
                yield from self._stream(name, source.frame, is_last=at == len(self._sources))
        yield from self._handed_out(~self._is_out, fewest=0)

    def _stream(self, name: str, frame: pl.LazyFrame, is_last: bool) -> Iterator[GeneralTask]:
        ids = self._ids.cast(self._schemas[name]["container_id"])
        channels = pl.col("channel_id").is_in(channels_of(self._jobs, name))
        last_seen, held = np.full(len(ids), np.inf), deque[_Run]()
        with closing(
            batches_of(frame.filter(pl.col("container_id").is_in(ids.implode()), channels), _BATCH_ROWS)
        ) as rows:
            for at, run in enumerate(_sorted_run(batch, ids) for batch in rows if len(batch)):
                self._runs[name].append(run)
                held.append(run)
                self._rows[run.jobs] += np.diff(run.offsets)
                self.is_late[run.jobs] |= self._is_out[run.jobs]
                self.is_guessing, last_seen[run.jobs] = self.is_guessing and not self.is_late[run.jobs].any(), at
                if self.is_guessing and is_last:
                    yield from self._handed_out((last_seen <= at - _QUIET_BATCHES) & ~self._is_out, _FEWEST_ROWS)
                    held = deque(one for one in held if not self._is_out[one.jobs].all())
                while sum(one.offsets[-1] for one in held) > _HELD_ROWS * (self.is_guessing and is_last):
                    oldest = held.popleft()
                    oldest.table = self._spool.put(oldest.table())

    def _handed_out(self, ready: NDArray[np.bool_], fewest: int) -> Iterator[GeneralTask]:
        """A task has neighbours only, so that results can be put in the order of the jobs."""
        bounds = np.flatnonzero(np.diff(ready, prepend=False, append=False)).reshape(-1, 2)
        before = np.append(0, self._rows.cumsum())
        for first, stop in bounds[before[bounds[:, 1]] - before[bounds[:, 0]] >= fewest].tolist():
            self._is_out[first:stop] = True
            for part in pack(self._rows[first:stop].tolist(), stop - first, *self._limits):
                at = range(first + part.start, first + part.stop)
                own = {name: (self._schemas[name], _reaching(runs, at)) for name, runs in self._runs.items()}
                yield GeneralTask(
                    self._jobs[at.start : at.stop],
                    at,
                    self._ids,
                    own,
                    int(before[at.stop] - before[at.start]),
                    bool(fewest),
                )
            for runs in self._runs.values() if fewest else ():
                runs[:] = [run for run in runs if not self._is_out[run.jobs].all()]


def _reaching(runs: Sequence[_Run], jobs: range) -> list[_Run]:
    return [run for run in runs if run.jobs[0] < jobs.stop and run.jobs[-1] >= jobs.start]


def _sorted_run(batch: pl.DataFrame, ids: pl.Series) -> _Run:
    stretches = batch["container_id"].rle().struct.unnest()
    owners = (
        stretches["value"].replace_strict(ids, pl.int_range(len(ids), eager=True), return_dtype=pl.Int64).to_numpy()
    )
    lengths = stretches["len"].to_numpy().astype(np.int64)
    if len(owners) * _LONG_STRETCH < len(batch):  # Slices copy nothing.
        starts, order = np.cumsum(lengths) - lengths, np.argsort(owners, kind="stable")
        batch = pl.concat([batch.slice(starts[at], lengths[at]) for at in order])
    elif (owners[1:] < owners[:-1]).any():
        batch = batch[np.argsort(np.repeat(owners, lengths), kind="stable")]
    present, where = np.unique(owners, return_inverse=True)
    offsets = np.r_[0, np.cumsum(np.bincount(where, lengths).astype(np.int64))]
    table = batch.drop("container_id").to_arrow()
    return _Run(lambda: table, present, offsets)
