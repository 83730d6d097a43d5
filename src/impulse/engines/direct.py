"""The direct way to read samples: find each container's files by their statistics, and read them with no shuffle."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable

from impulse.engines import delta
from impulse.engines.protocol import Id, Job, Source, Stored
from impulse.engines.tasks import TASK_ROWS, channels_of, pack
from impulse.errors import StorageError

_MAX_READS_PER_ROW = 3  # Beyond this, containers are so mixed that one pass with a shuffle is cheaper.
_OPENING_ROWS = 10_000  # Opening a file costs about as much as decoding this many rows.


class _File(NamedTuple):
    uri: str
    partition: tuple[tuple[str, Any], ...]
    only: int | None  # The one container that it is known to hold.


class _Piece(NamedTuple):
    """A file or a row group, and the jobs whose rows it may hold."""

    file: _File
    rows: int
    jobs: range


@dataclass(frozen=True)
class _Read:
    stored: Stored
    types: Mapping[str, pl.DataType]  # Of the table's columns that are read or filtered on.
    files: Sequence[_File]

    def rows(self, jobs: Sequence[Job], channels: Sequence[Id]) -> pl.DataFrame:
        columns = dict(self.stored.columns)
        wanted = [pl.col(columns["channel_id"]).is_in(channels)]
        wanted += [pl.col(column) == pl.lit(value) for column, value in self.stored.filters]
        ids = [job.container_id for job in jobs]
        if not {file.only for file in self.files} <= set(ids):
            container = pl.col(columns["container_id"])
            wanted += [container.is_between(pl.lit(ids[0]), pl.lit(ids[-1])), container.is_in(ids)]
        elif len(ids) == 1:
            del columns["container_id"]
        frame = pl.concat(self._scans()).filter(wanted) if self.files and channels else pl.LazyFrame(schema=self.types)
        culprit = f"{self.files[0].uri} of " if len(self.files) == 1 else ""
        try:
            with delta.storage_errors(f"read {culprit}{self.stored.table}"):
                return frame.select(pl.col(stored).alias(name) for name, stored in columns.items()).collect()
        except StorageError:
            for file in () if culprit else self.files:  # Polars does not say which file is damaged.
                replace(self, files=[file]).rows(jobs, channels)
            raise

    def _scans(self) -> Iterator[pl.LazyFrame]:
        partitions = defaultdict(list)
        for file in self.files:
            partitions[file.partition].append(file.uri)
        for partition, uris in partitions.items():
            schema = {name: kind for name, kind in self.types.items() if name not in dict(partition)}
            frame = pl.scan_parquet(
                uris,
                schema=schema,
                glob=False,
                hive_partitioning=False,
                missing_columns="insert",
                extra_columns="ignore",
                cast_options=pl.ScanCastOptions(integer_cast="upcast", float_cast="upcast"),
            )
            constants = (pl.lit(value, self.types[name]).alias(name) for name, value in partition)
            yield frame.with_columns(constants).select(list(self.types))


@dataclass(frozen=True)
class DirectTask:
    """Some jobs and the files that hold their rows. It can be pickled and read wherever those files can be reached."""

    jobs: Sequence[Job]
    reads: Mapping[str, _Read]

    def read(self) -> dict[str, pl.DataFrame]:
        return {name: read.rows(self.jobs, channels_of(self.jobs, name)) for name, read in self.reads.items()}


def plan_direct(
    jobs: Sequence[Job],
    sources: Mapping[str, Source],
    open_table: Callable[[str, int | None], DeltaTable],
    workers: int,
    max_containers: int | None = None,
) -> list[DirectTask] | None:
    """Return tasks that cover the jobs, or None unless raw files surely give the frames' rows, and cheaply."""
    jobs = sorted(jobs, key=lambda job: job.container_id)
    ids = [job.container_id for job in jobs]
    layouts = {}
    for name, source in sources.items():
        if source.stored is None or not _has_raw_rows(table := open_table(source.stored.table, source.stored.version)):
            return None
        with delta.storage_errors(f"read {source.stored.table}"):
            types = _types(table, source.stored)
            layouts[name] = source.stored, types, list(_pieces(table, source.stored, ids))
    pieces = [piece for *_, found in layouts.values() for piece in found]
    mixed = sum(piece.rows for piece in pieces if len(piece.jobs) > 1) > TASK_ROWS
    ranges = pack(_shares(pieces, len(jobs)), len(jobs), workers, max_containers, TASK_ROWS * (4 if mixed else 1))
    task_of = [at for at, members in enumerate(ranges) for _ in members]

    def readers(piece: _Piece) -> range:
        return range(task_of[piece.jobs[0]], task_of[piece.jobs[-1]] + 1)

    once = sum(piece.rows + _OPENING_ROWS for piece in pieces) + _OPENING_ROWS * len(ranges)
    if (
        sum((piece.rows + _OPENING_ROWS) * len(readers(piece)) for piece in pieces)
        > _MAX_READS_PER_ROW * once + TASK_ROWS
    ):
        return None
    reads: list[dict[str, _Read]] = [{} for _ in ranges]
    for name, (stored, types, found) in layouts.items():
        files: list[dict[_File, None]] = [{} for _ in ranges]
        for piece in found:
            for task in readers(piece):
                files[task][piece.file] = None
        for read, its_files in zip(reads, files, strict=True):
            read[name] = _Read(stored, types, list(its_files))
    return [DirectTask(jobs[at.start : at.stop], read) for at, read in zip(ranges, reads, strict=True)]


def _has_raw_rows(table: DeltaTable) -> bool:
    if not delta.is_plain(table):
        return False
    may_have_deleted_rows = "deletionVectors" in (table.protocol().reader_features or ())
    return not (may_have_deleted_rows and any(batch.num_rows for batch in table.deletion_vectors()))


def _types(table: DeltaTable, stored: Stored) -> dict[str, pl.DataType]:
    schema = pl.Schema(table.schema())
    return {name: schema[name] for name in (*stored.columns.values(), *(column for column, _ in stored.filters))}


def _pieces(table: DeltaTable, stored: Stored, ids: Sequence[Any]) -> Iterator[_Piece]:
    key = stored.columns["container_id"]
    used = {*stored.columns.values(), *(column for column, _ in stored.filters)}
    actions = pa.table(table.get_add_actions(flatten=False))
    facts = [actions[name].to_pylist() for name in ("path", "size_bytes", "num_records")]
    bounds = [_field(actions, part, key) for part in ("min", "max", "null_count")]
    partitions = {
        name: _field(actions, "partition", name) for name in table.metadata().partition_columns if name in used
    }
    for at, (uri, path, size, rows, low, high, nulls) in enumerate(
        zip(table.file_uris(), *facts, *bounds, strict=True)
    ):
        if not uri.endswith(path := unquote(path)):
            raise OSError(f"its log lists {path} where {uri} was expected")
        partition = {name: values[at] for name, values in partitions.items()}
        if key in partition:
            low, high, nulls = partition[key], partition[key], 0
        if not (jobs := _between(ids, low, high)):
            continue
        only = low if isinstance(low, int) and low == high and nulls == 0 else None
        file = _File(uri, tuple(partition.items()), only)
        rows = size // 8 if rows is None else rows
        if len(jobs) > 1 and rows > TASK_ROWS and key not in partition:
            yield from _row_groups(pq.read_metadata(path, filesystem=delta.file_system(table)), file, key, ids)
        else:
            yield _Piece(file, rows, jobs)


def _field(actions: pa.Table, part: str, column: str) -> list[Any]:
    """Return a statistic or the partition value of each file; None where the log has none."""
    if part not in actions.column_names or (at := actions[part].type.get_field_index(column)) < 0:
        return [None] * len(actions)
    return list(actions[part].flatten()[at].to_pylist())


def _row_groups(metadata: Any, file: _File, key: str, ids: Sequence[Any]) -> Iterator[_Piece]:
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
