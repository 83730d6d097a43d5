"""From ordered readings to run-length encoded samples, with dropouts as gaps."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impulse.ingestion.clock import SECOND, Times
from impulse.ingestion.timeline import some_steps, usual_step

CHUNK_ROWS = 1 << 20
_FEW_STEPS = 30


@dataclass(frozen=True)
class Pauses:
    """The readings that a long pause follows, and how long each lasts if that pause is a dropout."""

    after: NDArray[np.intp]
    held: int = 0


NO_PAUSES = Pauses(np.empty(0, np.intp))


@dataclass(frozen=True)
class Samples:
    starts: Times
    ends: Times
    values: NDArray[np.float64]


def find_pauses(times: Times, max_gap: float | None) -> Pauses:
    """Return the pauses over `max_gap` nanoseconds, or by default those over 1 s and over 10 usual steps."""
    limit = SECOND if max_gap is None else max_gap
    chunks = range(0, len(times), CHUNK_ROWS)
    found = [np.flatnonzero(np.diff(times[at : at + CHUNK_ROWS + 1]) > limit) + at for at in chunks]
    if not any(map(len, found)):
        return NO_PAUSES
    after, usual = np.concatenate(found), usual_step(times)
    if max_gap is None:
        return Pauses(after[times[after + 1] - times[after] > 10 * usual], usual)
    return Pauses(after, int(min(usual, max_gap)))


def is_regular(times: Times, values: NDArray[Any], usual: int) -> bool:
    """Tell a channel that is sampled by a clock from one that is logged when it changes."""
    steps = some_steps(times) / usual
    steps = steps[steps <= 10]
    if len(steps) < 2:
        return False
    few = len(steps) < _FEW_STEPS
    on_time = np.mean(np.abs(steps - 1) <= (0.25 if few else 0.5))
    head = values[:CHUNK_ROWS]
    repeats = np.count_nonzero(head[1:] == head[:-1])
    if not few and repeats == 0 and 2 * len(np.unique(head)) < len(head):
        # A coarse signal that never repeats itself is polled and logged on change, unless it misses no beat.
        return bool(on_time >= 0.98)
    return bool(on_time >= (0.6 if repeats or not few else 0.8))


def encode(times: Times, values: NDArray[Any], dropouts: Pauses) -> Iterator[Samples]:
    """Yield the samples in chunks. Equal neighbours are joined, and the last reading closes the channel."""
    count = len(times)
    begins = np.ones(count + 1, np.bool_)
    np.not_equal(values[1:], values[:-1], out=begins[1:-1])
    if values.dtype.kind == "f" and (nan := np.isnan(values)).any():
        begins[1:-1] &= ~(nan[1:] & nan[:-1])
    begins[dropouts.after + 1] = True
    at = 0
    while at < count:
        stop = min(at + CHUNK_ROWS, count)
        stop += int(begins[stop:].argmax())
        firsts = np.flatnonzero(begins[at:stop])
        starts = times[at:stop][firsts]
        ends = np.append(starts[1:], times[min(stop, count - 1)])
        cut = dropouts.after[slice(*np.searchsorted(dropouts.after, [at, stop]))]
        ends[np.searchsorted(firsts, cut - at, side="right") - 1] = times[cut] + dropouts.held
        yield Samples(starts, ends, values[at:stop][firsts].astype(np.float64, copy=False))
        at = stop


def stitched(before: Iterator[Samples], after: Iterator[Samples]) -> Generator[Samples, None, Iterator[Samples]]:
    """Yield `before` and return `after`, with the sample that holds their shared reading moved wholly into `after`."""
    last = next(before)
    for chunk in before:
        yield last
        last = chunk
    if len(last.starts) > 1:
        yield Samples(last.starts[:-1], last.ends[:-1], last.values[:-1])
    first = next(after)
    first.starts[0] = last.starts[-1]
    return chain([first], after)
