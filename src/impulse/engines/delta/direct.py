"""The direct way to read samples: find each container's files by their statistics, and read them with no shuffle."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from deltalake import DeltaTable

from impulse.engines.delta import features
from impulse.engines.delta.data_files import FileReader
from impulse.engines.delta.listing import DataFile, FileListing
from impulse.engines.delta.locations import open_parquet
from impulse.engines.failures import storage_errors
from impulse.engines.protocol import Id, Job, SampleSource, Stored
from impulse.engines.tasks import TASK_ROWS, channels_of, pack
from impulse.garbage import not_collecting

_MAX_READS_PER_ROW = 3  # Beyond this, containers are so mixed that one pass with a shuffle is cheaper.
_OPENING_ROWS = 10_000  # Opening a file costs about as much as decoding this many rows.


class NotDirectError(Exception):
    """Samples must be read the general way. The message completes "because"."""


class _SampleFile(NamedTuple):
    data: DataFile
    only: int | None  # The one container that it is known to hold.


class _Piece(NamedTuple):
    """A file or a row group, and the jobs whose rows it may hold."""

    file: _SampleFile
    rows: int
    jobs: range


@dataclass(frozen=True)
class _Read:
    stored: Stored
    reader: FileReader
    files: Sequence[_SampleFile]

    def rows(self, jobs: Sequence[Job], channels: Sequence[Id]) -> pl.DataFrame:
        columns = dict(self.stored.columns)
        wanted = [_one_of(columns["channel_id"], frozenset(channels))]
        wanted += [pl.col(column) == pl.lit(value) for column, value in self.stored.filters]
        ids = [job.container_id for job in jobs]
        if not {file.only for file in self.files} <= set(ids):
            container = pl.col(columns["container_id"])
            wanted += [container.is_between(pl.lit(ids[0]), pl.lit(ids[-1])), container.is_in(ids)]
        elif len(ids) == 1:
            del columns["container_id"]
        named = _renaming(tuple(columns.items()))
        files = sorted((file.data for file in self.files if channels), key=lambda file: repr(file.partition))
        return self.reader.read(files, lambda rows: rows.filter(*wanted).select(*named))


# Most tasks ask for the same, and building it holds the GIL.
@lru_cache(maxsize=16)
def _one_of(column: str, ids: frozenset[Id]) -> pl.Expr:
    return pl.col(column).is_in(list(ids))


@lru_cache(maxsize=16)
def _renaming(columns: tuple[tuple[str, str], ...]) -> list[pl.Expr]:
    return [pl.col(stored).alias(name) for name, stored in columns]


@dataclass(frozen=True)
class DirectTask:
    """Some jobs and the files that hold their rows. It can be pickled and read wherever those files can be reached."""

    jobs: Sequence[Job]
    reads: Mapping[str, _Read]
    rows: int  # An estimate, of all channels.

    def read(self) -> dict[str, pl.DataFrame]:
        return {name: read.rows(self.jobs, channels_of(self.jobs, name)) for name, read in self.reads.items()}


@not_collecting()
def plan_direct(
    jobs: Sequence[Job],
    sources: Mapping[str, SampleSource],
    open_table: Callable[[str, int | None], DeltaTable],
    workers: int,
    max_containers: int | None = None,
) -> list[DirectTask]:
    """Return tasks that cover the jobs. Raises `NotDirectError` unless files give the frames' rows, and cheaply."""
    jobs = sorted(jobs, key=lambda job: job.container_id)
    ids = [job.container_id for job in jobs]
    layouts = {}
    for name, source in sources.items():
        if source.stored is None:
            raise NotDirectError(source.why_general)
        table = open_table(source.stored.table, source.stored.version)
        with storage_errors(f"read {source.stored.table}"):
            _require_plain_columns(table, source.stored)
            reader = FileReader.of(table, source.stored.table)
            layouts[name] = source.stored, reader, list(_pieces(table, reader, source.stored, ids))
    pieces = [piece for *_, found in layouts.values() for piece in found]
    mixed = sum(piece.rows for piece in pieces if len(piece.jobs) > 1) > TASK_ROWS
    shares = _shares(pieces, len(jobs))
    ranges = pack(shares, len(jobs), workers, max_containers, TASK_ROWS * (4 if mixed else 1))
    task_of = [at for at, members in enumerate(ranges) for _ in members]

    def readers(piece: _Piece) -> range:
        return range(task_of[piece.jobs[0]], task_of[piece.jobs[-1]] + 1)

    once = sum(piece.rows + _OPENING_ROWS for piece in pieces) + _OPENING_ROWS * len(ranges)
    if (
        sum((piece.rows + _OPENING_ROWS) * len(readers(piece)) for piece in pieces)
        > _MAX_READS_PER_ROW * once + TASK_ROWS
    ):
        raise NotDirectError("the files mix containers so much that rows would be read again and again")
    reads: list[dict[str, _Read]] = [{} for _ in ranges]
    for name, (stored, reader, found) in layouts.items():
        files: list[dict[_SampleFile, None]] = [{} for _ in ranges]
        for piece in found:
            for task in readers(piece):
                files[task][piece.file] = None
        for read, its_files in zip(reads, files, strict=True):
            read[name] = _Read(stored, reader, list(its_files))
    return [
        DirectTask(jobs[at.start : at.stop], read, int(sum(shares[at.start : at.stop])))
        for at, read in zip(ranges, reads, strict=True)
    ]


def _require_plain_columns(table: DeltaTable, stored: Stored) -> None:
    if obstacle := features.beyond_polars(table):
        raise NotDirectError(f"{stored.table} has {obstacle}")
    if collated := set(features.collated(table)) & {*stored.columns.values(), *(name for name, _ in stored.filters)}:
        raise NotDirectError(f"the column {min(collated)!r} of {stored.table} has a collation")


def _pieces(table: DeltaTable, reader: FileReader, stored: Stored, ids: Sequence[Any]) -> Iterator[_Piece]:
    key, listing = stored.columns["container_id"], FileListing(table)
    bounds = (listing.values(part, reader.stored_names[key]) for part in ("min", "max", "null_count"))
    for data, low, high, nulls in zip(listing.files, *bounds, strict=True):
        if key in (partition := dict(data.partition)):
            low, high, nulls = partition[key], partition[key], 0
        if not (jobs := _between(ids, low, high)):
            continue
        file = _SampleFile(data, low if isinstance(low, int) and low == high and nulls == 0 else None)
        if len(jobs) > 1 and data.rows > TASK_ROWS and key not in partition:
            with reader.errors(data), open_parquet(data.location) as parquet:
                metadata = parquet.metadata
            yield from _row_groups(metadata, file, reader.spelling(data)[key], ids)
        else:
            yield _Piece(file, data.rows, jobs)


def _row_groups(metadata: Any, file: _SampleFile, key: str, ids: Sequence[Any]) -> Iterator[_Piece]:
    paths = [metadata.schema.column(at).path for at in range(metadata.num_columns)]
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        statistics = group.column(paths.index(key)).statistics if key in paths else None
        bounds = (statistics.min, statistics.max) if statistics and statistics.has_min_max else (None, None)
        if jobs := _between(ids, *bounds):
            yield _Piece(file, group.num_rows, jobs)


def _between(ids: Sequence[Any], low: Any, high: Any) -> range:
    if isinstance(high, str):  # A bound of text may be just the start of the greatest value.
        high += "\U0010ffff"
    return range(0 if low is None else bisect_left(ids, low), len(ids) if high is None else bisect_right(ids, high))


def _shares(pieces: Sequence[_Piece], count: int) -> list[float]:
    """Estimate each job's rows, sharing a piece evenly among those it may hold."""
    steps = np.zeros(count + 1)
    for piece in pieces:
        steps[piece.jobs.start] += piece.rows / len(piece.jobs)
        steps[piece.jobs.stop] -= piece.rows / len(piece.jobs)
    return list(np.cumsum(steps[:-1]))
