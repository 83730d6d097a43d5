"""Splitting the reading of a file into Spark partitions. However it is split, the rows are the same."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from impulse.errors import IngestError
from impulse.ingestion.formats.mdf.layout import Field, Group, MdfFile
from impulse.ingestion.formats.mdf.records import open_mdf
from impulse.ingestion.spark_mdf.options import Options

_BYTES_PER_READING = 16
# Runs need whole channels, and each partition of those reads the whole group again.
_MOST_PASSES = 16


@dataclass(frozen=True)
class Part:
    """Some of a group's records, or all (`None`), of some of its numeric channels."""

    group: int
    records: range | None = None
    channels: slice | None = None


@dataclass(frozen=True)
class Share:
    """What one task reads."""

    path: Path
    parts: tuple[Part, ...] = ()


@contextmanager
def open_named(path: Path) -> Iterator[MdfFile]:
    """Open a file so that any error names it."""
    try:
        with open_mdf(path) as recording:
            yield recording
    except IngestError as error:
        raise IngestError(f"{path}: {error}") from None


def signals(group: Group) -> list[Field]:
    return [field for field in group.fields if field.is_numeric and not field.is_master]


def shares(path: Path, options: Options, masters: bool = False) -> list[Share]:
    """Return a file's partitions, for its signals or for its masters."""
    by_group = options.partitioning == "group"
    target = (options.target_partition_mb if by_group else options.stripe_target_mb) * 2**20
    bins: list[list[Part]] = []
    filled = math.inf
    with open_named(path) as recording:
        if options.absolute_time and recording.start is None:
            raise IngestError("It has no start time, so absolute_time cannot be used.")
        wanted = {i: group for i, group in enumerate(recording.groups) if (group.fields if masters else signals(group))}
        for index, group in wanted.items():
            for part, size in () if group.interleaved else _parts(index, group, target, options, masters):
                if filled + size > target or (by_group and len(bins[-1]) >= options.max_groups_per_partition):
                    bins.append([])
                    filled = 0
                bins[-1].append(part)
                filled += size
    # Sorting out interleaved records takes a pass over all of them, so one task does it for every group.
    bins.append([Part(index) for index, group in wanted.items() if group.interleaved])
    return [Share(path, tuple(parts)) for parts in bins if parts]


def _parts(index: int, group: Group, target: float, options: Options, masters: bool) -> Iterator[tuple[Part, float]]:
    channels = 1 if masters else len(signals(group))
    size = group.count * channels * _BYTES_PER_READING
    count = max(math.ceil(size / target), 1)
    if options.run_length_encoding and not masters:
        count = min(count, channels, _MOST_PASSES)
        for first in range(count):
            yield Part(index, channels=slice(first, None, count)), size / count
    else:
        step = max(math.ceil(group.count / count), 1)
        for first in range(0, max(group.count, 1), step):
            yield Part(index, range(group.count)[first : first + step]), size / count
