"""The built-in statistics. Each is one function that gives a number for every span of a `Segments` at once."""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import numpy as np

from impulse.errors import DefinitionError, suggest
from impulse.kernels._jit import Floats, Indices, Times
from impulse.kernels.segments import quantiles, squares_about, summarize
from impulse.series.arrays import common_axis
from impulse.series.ticks import Tick

if TYPE_CHECKING:
    from impulse.series.samples import SampleSeries


class SpanTotals:
    """Four numbers for each of many spans. They leave NaN samples out, and are NaN where no other is left."""

    def __init__(self, totals: Floats, tick: Tick) -> None:
        (self.lowest, self.highest, self.area, self.time), self._tick = totals, tick

    @np.errstate(all="ignore")
    def per_tick(self, totals: Floats) -> Floats:
        return np.asarray(totals / self.time)

    def in_seconds(self, ticks: Floats) -> Floats:
        return ticks / self._tick.per("s") if self._tick.unit else ticks


class Segments(SpanTotals):
    """A signal, cut to each of many spans on its own. The spans are sorted by start and may overlap.

    With `whole`, the one span holds every sample, also a zero-length one at either of its bounds.
    """

    def __init__(self, signal: "SampleSeries", starts: Times, ends: Times, whole: bool = False) -> None:
        tstarts, tends, starts, ends = common_axis(signal.tstarts, signal.tends, starts, ends)
        self.signal, self.whole = signal, whole
        self.arrays = tstarts, tends, signal.values, starts, ends
        self.found, totals = summarize(*self.arrays, whole)
        super().__init__(totals, signal.tick)

    def __iter__(self) -> Iterator["SampleSeries"]:
        """Yield a copy of each span's samples."""
        tstarts, tends, values, starts, ends = self.arrays
        origin = self.signal._origin if self.whole else self.signal._origin._replace(joined_ends=frozenset())
        for first, stop, start, end in zip(*self.found.tolist(), starts, ends, strict=True):
            times = np.maximum(tstarts[first:stop], start), np.minimum(tends[first:stop], end)
            yield self.signal.trusted(*times, values[first:stop].copy(), self.signal.tick)._from(origin)

    def values_at(self, indices: Indices) -> Floats:
        """Return the value of one given sample per span, or NaN where the span has none."""
        filled, values = self.found[0] < self.found[1], np.full(len(indices), np.nan)
        values[filled] = self.signal.values[indices[filled]]
        return values


Statistic: TypeAlias = Callable[[Segments], Floats]

_Function = TypeVar("_Function", bound=Statistic)

STATISTICS: dict[str, Statistic] = {}
_PERCENTILE = re.compile(r"p(100|[1-9]?[0-9](\.[0-9]{1,6})?)")


def statistic(name: str) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        STATISTICS[name] = function
        return function

    return register


def find_statistic(name: str) -> Statistic:
    if name in STATISTICS:
        return STATISTICS[name]
    if match := _PERCENTILE.fullmatch(name):
        return percentile(Fraction(match[1]))
    raise DefinitionError(
        f"There is no statistic {name!r}. {suggest(name, STATISTICS)} Percentiles are written 'p95' or 'p99.9'."
    )


def percentile(percent: Fraction) -> Statistic:
    return partial(_quantile, percent / 100)


@statistic("min")
def minimum(cut: SpanTotals) -> Floats:
    return np.asarray(cut.lowest)


@statistic("max")
def maximum(cut: SpanTotals) -> Floats:
    return np.asarray(cut.highest)


@statistic("mean")
def mean(cut: SpanTotals) -> Floats:
    return cut.per_tick(cut.area)


@statistic("median")
def median(cut: Segments) -> Floats:
    return _quantile(Fraction(1, 2), cut)


@statistic("start")
def start(cut: Segments) -> Floats:
    return cut.values_at(cut.found[0])


@statistic("end")
def end(cut: Segments) -> Floats:
    return cut.values_at(cut.found[1] - 1)


@statistic("std")
def std(cut: Segments) -> Floats:
    return _spread(cut, mean(cut))  # A second pass: a sum of plain squares would cancel on a large offset.


@statistic("rms")
def rms(cut: Segments) -> Floats:
    return _spread(cut, np.zeros_like(cut.time))


@statistic("integral")
def integral(cut: SpanTotals) -> Floats:
    return cut.in_seconds(cut.area)


@statistic("duration")
def duration(cut: SpanTotals) -> Floats:
    return cut.in_seconds(cut.time)


FROM_TOTALS = {"min": minimum, "max": maximum, "mean": mean, "integral": integral, "duration": duration}


def _spread(cut: Segments, centres: Floats) -> Floats:
    return np.sqrt(cut.per_tick(squares_about(*cut.arrays, cut.found, centres)))


def _quantile(share: Fraction, cut: Segments) -> Floats:
    return quantiles(*cut.arrays, cut.found, cut.time * share.numerator / share.denominator)
