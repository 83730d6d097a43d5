"""A set of signals, such as the cell voltages of a battery, and the signals that sum it up."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from impulse.errors import DefinitionError, OperandError, listing
from impulse.kernels import members as kernels
from impulse.kernels._jit import Floats, Indices, Mask, Times, read_only
from impulse.series.arrays import is_float, to_float
from impulse.series.origin import Origin
from impulse.series.samples import SampleSeries
from impulse.series.ticks import Tick, tick_for
from impulse.series.valued import lacks_values

ONE_SIGNAL = "Make one signal of a set with highest(), lowest() or average()."
_MEMBERS_FOR_A_CLOCK = 16  # Storage joins equal readings, so it takes several members to show every beat.
_MOST_TIMES_PER_SAMPLE = 8  # Beyond this, merging is quicker than a pass over all the times for each member.


class SeriesSet:
    """Signals by name, in `members`. They may have different clocks, and each holds its value until its next reading.

    >>> cells = SeriesSet({"a": SampleSeries([0, 4], [4, 6], [3.0, 4.0]), "b": SampleSeries([2], [6], [3.5])})
    >>> cells.highest().get_data()
    [[2, 4, 3.5], [4, 6, 4.0]]
    >>> cells.average(min_count=1).get_data()
    [[0, 2, 3.0], [2, 4, 3.25], [4, 6, 3.75]]
    """

    _texts = None  # As of a signal that holds only numbers.
    _is_frozen = False
    _kept: "_Tally | None" = None

    def __init__(self, members: Mapping[str, SampleSeries]) -> None:
        if not isinstance(members, Mapping) or not all(isinstance(one, SampleSeries) for one in members.values()):
            raise OperandError('A SeriesSet takes a dict of SampleSeries, as in SeriesSet({"a": a, "b": b}).')
        self.members = dict(members)
        self._blank = SampleSeries.empty()  # Stands in for the members if there are none.
        self.tick = reduce(Tick.shared_with, (one.tick for one in members.values()), tick_for(None))

    @classmethod
    def _none_like(cls, blank: SampleSeries) -> Self:
        """Return a set with no members, whose results have the time axis of that empty series."""
        none = cls({})
        none._blank, none.tick = blank, blank.tick
        return none

    def __len__(self) -> int:
        return len(self.members)

    def __repr__(self) -> str:
        return f"<SeriesSet of {listing(self.members, 3)}>"

    def highest(self, min_count: int | None = None) -> SampleSeries:
        """Return the greatest of the members' values at each time.

        It is known while at least `min_count` members are: by default, all that the set has in this container.
        Elsewhere it has a gap if too few have a sample, and is NaN if too many hold NaN.
        """
        return self._signal(lambda figures: figures[kernels.HIGHEST], min_count)

    def lowest(self, min_count: int | None = None) -> SampleSeries:
        """Return the least of the members' values at each time. It is known where `highest` is."""
        return self._signal(lambda figures: figures[kernels.LOWEST], min_count)

    def average(self, min_count: int | None = None) -> SampleSeries:
        """Return the mean of the known members' values at each time. It is known where `highest` is."""
        return self._signal(_means, min_count)

    def _frozen(self, tick: Tick) -> Self:
        """Take note that the members will not change, so that one pass over them serves all three signals."""
        self._is_frozen = True
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_is_frozen": False, "_kept": None}  # A copy is for a user, who may change it.

    def _tally(self) -> "_Tally":
        tally = self._kept or self._new_tally()
        self._kept = tally if self._is_frozen else None
        return tally

    def _new_tally(self) -> "_Tally":
        if not (filled := [one for one in self.members.values() if len(one)]):
            blank = next(iter(self.members.values()), self._blank)
            return _Tally(blank.tstarts, np.empty((len(kernels.NOTHING), 0)))
        for one in () if self._is_frozen else filled:  # A user may have edited its times, and the kernels trust them.
            one._check_spans()
        if any(is_float(one.tstarts) for one in filled):
            filled = [one._closed()._map_times(to_float) for one in filled]
        return _joined(list(_by_clock(filled)))

    def _signal(self, values_of: Callable[[Floats], Floats], min_count: int | None) -> SampleSeries:
        if min_count is not None and (not isinstance(min_count, Integral) or min_count is True or min_count < 1):
            raise DefinitionError(f"min_count is a whole number of members, at least 1, not {min_count!r}.")
        (times, figures), needed = self._tally(), min_count or len(self)
        kept = _places(figures[kernels.SAMPLED] >= needed)
        values = np.where(figures[kernels.KNOWN] >= needed, values_of(figures), np.nan)[kept]
        starts, ends = map(read_only if self._is_frozen else np.copy, (times[kept], times[1:][kept]))
        clocks = {clock: None for one in self.members.values() for clock in one._origin.clocks}
        falls_silent = sum(not one._origin.falls_silent for one in self.members.values()) < needed
        origin = Origin(lacks_values(values), clocks or self._blank._origin.clocks, falls_silent=falls_silent)
        return SampleSeries.trusted(starts, ends, values, self.tick)._from(origin)


def _places(chosen: Mask) -> slice | Indices:
    """Without a gap they are a slice, which copies nothing."""
    first, count = int(chosen.argmax()) if len(chosen) else 0, np.count_nonzero(chosen)
    return slice(first, first + count) if chosen[first : first + count].all() else np.flatnonzero(chosen)


@np.errstate(all="ignore")
def _means(figures: Floats) -> Floats:
    highest, lowest, total, known, _ = figures
    # Rounding must not take the mean of equal values past them.
    means: Floats = total / known
    np.minimum(np.maximum(means, lowest, out=means), highest, out=means)
    return means


class _Tally(NamedTuple):
    times: Times
    figures: Floats


def _by_clock(members: Sequence[SampleSeries]) -> Iterator[_Tally]:
    """Yield a tally for each run of members that share their times, in which each takes one pass and no merging."""
    at = 0
    while at < len(members):
        times, shown = _clock_of(members[at : at + _MEMBERS_FOR_A_CLOCK])
        figures = np.full((len(kernels.NOTHING), len(times)), np.array(kernels.NOTHING)[:, None])
        count = samples = 0
        for one in members[at:]:
            count, samples = count + 1, samples + len(one)
            if count > shown and not _is_dense(times, count, samples):
                break
            if not kernels.add((times, figures), one.tstarts, one.tends, one.values, one._ends_joined()):
                break
            at += 1
        np.cumsum(figures[kernels.KNOWN :], axis=1, out=figures[kernels.KNOWN :])
        yield _Tally(times, figures)


def _clock_of(members: Sequence[SampleSeries]) -> tuple[Times, int]:
    """Return the times of the first members, until one adds none or too many, and how many members those are."""
    times, samples = members[0].tstarts[:0], 0
    for count, one in enumerate(members):
        wider = kernels.union(times, kernels.bounds(one.tstarts, one.tends, one._ends_joined()))
        samples += len(one)
        if count and not _is_dense(wider, count + 1, samples):
            return times, count
        if len(wider) == len(times):
            return times, count + 1
        times = wider
    return times, len(members)


def _is_dense(times: Times, members: int, samples: int) -> bool:
    return len(times) * members <= _MOST_TIMES_PER_SAMPLE * samples


def _joined(tallies: Sequence[_Tally]) -> _Tally:
    """Join by halves, so that a time is copied once per halving and not once per tally."""
    if len(tallies) == 1:
        return tallies[0]
    half = len(tallies) // 2
    a, b = _joined(tallies[:half]), _joined(tallies[half:])
    times = kernels.union(a.times, b.times)
    figures = np.empty((len(kernels.NOTHING), len(times)))
    kernels.join((times, figures), *a, *b)
    return _Tally(times, figures)
