"""Packing containers into tasks, each small enough to hold in memory."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from impulse.engines.protocol import Id, Job

TASK_ROWS = 1_000_000
_TASK_CONTAINERS = 256
_SHARE_TASKS = 16

T = TypeVar("T")


def pack(
    rows: Iterable[float], count: int, workers: int, max_containers: int | None, budget: int = TASK_ROWS
) -> list[range]:
    """Cut `count` containers with so many rows each into ranges. One that is over the budget is a range by itself.

    >>> pack([5, 1, 1, 1] + [0] * 8, 12, workers=1, max_containers=None, budget=2)
    [range(0, 1), range(1, 3), range(3, 6), range(6, 9), range(9, 12)]
    """
    most = min(_TASK_CONTAINERS, math.ceil(count / (4 * workers)))
    if max_containers is not None:
        most = min(most, max(1, max_containers // workers))
    ranges, start, total = [], 0, 0.0
    for at, size in enumerate(rows):
        if at > start and (total + size > budget or at - start >= most):
            ranges.append(range(start, at))
            start, total = at, 0.0
        total += size
    return [*ranges, range(start, count)] if count else []


def in_shares(tasks: Sequence[T], workers: int) -> Iterator[Sequence[T]]:
    """Cut tasks into shares for one call of the evaluator. They shrink, so that the workers end together.

    >>> list(map(len, in_shares(range(20), workers=4)))
    [5, 3, 3, 2, 1, 1, 1, 1, 1, 1, 1]
    """
    start = 0
    while start < len(tasks):
        size = min(max((len(tasks) - start) // workers, 1), _SHARE_TASKS)
        yield tasks[start : start + size]
        start += size


def channels_of(jobs: Sequence[Job], source: str) -> list[Id]:
    """Return the channel ids that any of the jobs reads from a source."""
    return list({channel for job in jobs for channel in job.channels.get(source, ())})
