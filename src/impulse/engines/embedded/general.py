"""The embedded engine's general way to read samples: stream any frame once, and regroup its rows by container."""

from collections.abc import Callable, Mapping, Sequence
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


@dataclass(frozen=True)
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

    def read(self) -> dict[str, pl.DataFrame]:
        frames = {}
        for name, (schema, runs) in self.runs.items():
            parts = [part for run in runs for part in run.rows_of(self.positions, self.ids)]
            frames[name] = pl.concat(parts) if parts else schema.to_frame()
        return frames


def plan_general(
    jobs: Sequence[Job], sources: Mapping[str, SampleSource], workers: int, max_containers: int | None
) -> list[GeneralTask]:
    spool, rows, runs = Spool(), np.zeros(len(jobs), np.int64), {}
    for name, source in sources.items():
        with storage_errors(f"read {source.stored.table if source.stored else name}"):
            runs[name] = source.frame.collect_schema(), _regroup(source.frame, jobs, name, spool)
        for run in runs[name][1]:
            rows[run.jobs] += np.diff(run.offsets)
    ranges = pack(rows.tolist(), len(jobs), workers, max_containers)
    ids = pl.Series([job.container_id for job in jobs])
    return [GeneralTask(jobs[at.start : at.stop], at, ids, runs) for at in ranges]


def _regroup(frame: pl.LazyFrame, jobs: Sequence[Job], name: str, spool: Spool) -> list[_Run]:
    ids = pl.Series([job.container_id for job in jobs], dtype=frame.collect_schema()["container_id"])
    wanted = frame.filter(
        pl.col("container_id").is_in(ids.implode()), pl.col("channel_id").is_in(channels_of(jobs, name))
    )
    with closing(batches_of(wanted, TASK_ROWS // 2)) as batches:
        return [_sorted_run(batch, ids, spool) for batch in batches if len(batch)]


def _sorted_run(batch: pl.DataFrame, ids: pl.Series, spool: Spool) -> _Run:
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
    return _Run(spool.put(batch.drop("container_id").to_arrow()), present, offsets)
