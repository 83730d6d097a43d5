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
    begins = np.empty(count + 1, np.bool_)
    begins[0] = begins[-1] = True
    np.not_equal(values[1:], values[:-1], out=begins[1:-1])
    if values.dtype.kind == "f" and np.count_nonzero(nan := np.isnan(values)):
        begins[1:-1] &= ~(nan[1:] & nan[:-1])
    if len(dropouts.after):
        begins[dropouts.after + 1] = True
    at = 0
    while at < count:
        stop = min(at + CHUNK_ROWS, count)
        stop += int(begins[stop:].argmax())
        edges = begins[at : stop + 1].nonzero()[0]  # Where each sample begins, and then the next chunk.
        firsts, bounds = edges[:-1], times[at:].take(edges, mode="clip")
        starts, ends = bounds[:-1], bounds[1:]
        if len(dropouts.after):
            cuts, ends = slice(*dropouts.after.searchsorted([at, stop])), ends.copy()
            after = dropouts.after[cuts]
            ends[firsts.searchsorted(after - at, side="right") - 1] = times[after] + dropouts.held[cuts]
        held = values[at:stop][firsts].astype(np.float64, copy=False)
        yield Samples(starts, ends, held, *_repeats(times[at:stop], begins[at:stop], edges))
        at = stop


def _repeats(times: Times, begins: Mask, edges: NDArray[np.intp]) -> tuple[Counts, Counts, Times]:
    """Return per sample its readings after the first and its number of listed steps, and then those steps."""
    if len(edges) > len(times):
        return np.zeros(len(times), np.int64), np.zeros(len(times), np.int64), times[:0]
    repeats, steps = edges[1:] - edges[:-1], times[1:] - times[:-1]
    repeats -= 1
    if not np.count_nonzero(changes := steps[1:] != steps[:-1]):
        return repeats, np.minimum(repeats, 1), steps[:1].repeat(np.count_nonzero(repeats))
    uneven = np.zeros(len(times), np.bool_)
    uneven[2:] = changes & ~begins[2:] & ~begins[1:-1]
    is_listed = np.logical_or.reduceat(uneven, edges[:-1])
    listed = (is_listed.repeat(repeats + 1) | begins)[:-1] & ~begins[1:]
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
