"""From ordered readings to run-length encoded samples, with dropouts as gaps."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from impulse.ingestion.normalize.clock import Mask, Times
from impulse.ingestion.normalize.dropouts import Dropouts

Counts: TypeAlias = NDArray[np.int64]

CHUNK_ROWS = 1 << 20


@dataclass(frozen=True)
class Samples:
    """Rows of `channels`. They keep the times of the readings that were joined, for slopes and filters."""

    starts: Times
    ends: Times
    values: NDArray[np.float64]
    repeats: Counts  # The readings after a sample's first.
    step_counts: Counts  # How many of `steps` are the sample's: one per repeat, or one in all if they are equal.
    steps: Times


def encode(times: Times, values: NDArray[Any], dropouts: Dropouts) -> Iterator[Samples]:
    """Yield the samples in chunks. Equal neighbours are joined, and the last reading closes the channel."""
    count = len(times)
    begins = np.ones(count + 1, np.bool_)
    np.not_equal(values[1:], values[:-1], out=begins[1:-1])
    if values.dtype.kind == "f" and (nan := np.isnan(values)).any():
        begins[1:-1] &= ~(nan[1:] & nan[:-1])
    begins[dropouts.after + 1] = True
    held_until = times[dropouts.after] + dropouts.held
    at = 0
    while at < count:
        stop = min(at + CHUNK_ROWS, count)
        stop += int(begins[stop:].argmax())
        firsts = np.flatnonzero(begins[at:stop])
        starts = times[at:stop][firsts]
        ends = np.append(starts[1:], times[min(stop, count - 1)])
        cuts = slice(*np.searchsorted(dropouts.after, [at, stop]))
        ends[np.searchsorted(firsts, dropouts.after[cuts] - at, side="right") - 1] = held_until[cuts]
        held = values[at:stop][firsts].astype(np.float64, copy=False)
        yield Samples(starts, ends, held, *_repeats(times[at:stop], begins[at:stop], firsts))
        at = stop


def _repeats(times: Times, begins: Mask, firsts: NDArray[np.intp]) -> tuple[Counts, Counts, Times]:
    """Return per sample its readings after the first and its number of listed steps, and then those steps."""
    if len(firsts) == len(times):
        return np.zeros(len(times), np.int64), np.zeros(len(times), np.int64), times[:0]
    repeats, steps = np.diff(firsts, append=len(times)) - 1, np.diff(times)
    if steps.min() == steps.max():
        return repeats, np.minimum(repeats, 1), np.full(np.count_nonzero(repeats), steps[0])
    uneven = np.zeros(len(times), np.bool_)
    uneven[2:] = (steps[1:] != steps[:-1]) & ~begins[2:] & ~begins[1:-1]
    is_listed = np.logical_or.reduceat(uneven, firsts)
    listed = (np.repeat(is_listed, repeats + 1) | begins)[:-1] & ~begins[1:]
    return repeats, np.where(is_listed, repeats, np.minimum(repeats, 1)), steps[listed]


def stitched(before: Iterator[Samples], after: Iterator[Samples]) -> Generator[Samples, None, Iterator[Samples]]:
    """Yield `before` and return `after`, with the sample that holds their shared reading moved wholly into `after`."""
    last = next(before)
    for chunk in before:
        yield last
        last = chunk
    own = len(last.steps) - last.step_counts[-1]
    if len(last.starts) > 1:
        yield Samples(**{name: column[: own if name == "steps" else -1] for name, column in vars(last).items()})
    first = next(after)
    halves = [(last.steps[own:], last.repeats[-1]), (first.steps[: first.step_counts[0]], first.repeats[0])]
    steps = np.unique(np.concatenate([listed for listed, _ in halves]))
    if len(steps) > 1:
        steps = np.concatenate([np.broadcast_to(listed, repeats) for listed, repeats in halves])
    first = replace(first, steps=np.append(steps, first.steps[first.step_counts[0] :]))
    first.starts[0], first.step_counts[0] = last.starts[-1], len(steps)
    first.repeats[0] += last.repeats[-1]
    return chain([first], after)
