"""A series, cut to each of many spans on its own. The spans are sorted by start, have a length, and may overlap.

A span `[start, end)` has the point at its start and not the one at its end, so spans that touch share out the points.
A public method gives, for all spans at once, what the series' method of that name gives for each `piece`.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from impulse.kernels._jit import Floats, Indices, Mask, Times
from impulse.series import cycles as counting
from impulse.series import statistics
from impulse.series.arrays import common_axis, sort_spans
from impulse.series.base import Series
from impulse.series.intervals import Intervals, PointsInTime
from impulse.series.once import once
from impulse.series.origin import Origin
from impulse.series.point_series import PointsInTimeSeries
from impulse.series.samples import SampleSeries
from impulse.series.statistics import Segments
from impulse.series.text_series import TextSeries, as_text
from impulse.series.waits import waits_for

_S = TypeVar("_S", bound=Series)
_P = TypeVar("_P", PointsInTime, PointsInTimeSeries)


class Cuts(Generic[_S]):
    # If `where` has thinned the series out, what it is made of. These tell "nothing qualifies" from "unknown".
    parts: Sequence["Cuts[Any]"] = ()

    def __init__(self, series: _S, starts: Times, ends: Times) -> None:
        times, self.starts, self.ends = common_axis(series.tstarts, starts, ends)
        if times.dtype != series.tstarts.dtype:
            series = series._map_times(lambda column: column.astype(times.dtype))
        self.series = series

    def __iter__(self) -> Iterator[_S]:
        return map(self.piece, range(len(self.starts)))

    @once
    def known(self) -> Mask:
        """Whether the series tells anything about each span, if only that nothing happens in it."""
        return self._known(np.logical_and.reduce([part.known for part in self.parts]) if self.parts else None)

    def piece(self, k: int) -> _S:
        """Return the series within one span. Unless it is `known` there, its totals and counts are NaN."""
        raise NotImplementedError

    def _known(self, parts_known: Mask | None) -> Mask:
        raise NotImplementedError

    def _origin_in(self, k: int) -> Origin:
        origin, start, end = self.series._origin, self.starts[k], self.ends[k]
        joined = frozenset(time for time in origin.joined_ends if start < time < end)
        noticed = None if origin.known is None else self._noticed.within(k)
        return origin._replace(lacking=origin.lacking or not self.known[k], joined_ends=joined, known=noticed)

    @once
    def _noticed(self) -> "_Overlaps":
        assert self.series._origin.known is not None
        return _Overlaps(self.series._origin.known, self.starts, self.ends)

    def _totals(self, amounts: NDArray[Any]) -> Floats:
        return np.where(self.known & (not self.series._origin.lacking), amounts, np.nan)


class SignalCuts(Cuts[SampleSeries]):
    @once
    def segments(self) -> Segments:
        return Segments(self.series, self.starts, self.ends)

    @once
    def _valid(self) -> Mask:
        return np.asarray(~np.isnan(self.segments.time))

    def _known(self, parts_known: Mask | None) -> Mask:
        return self._valid if parts_known is None else self._valid | (parts_known & (self.sample_count() == 0))

    def piece(self, k: int) -> SampleSeries:
        series, part = self.series, slice(*self.segments.found[:, k])
        times = np.maximum(series.tstarts[part], self.starts[k]), np.minimum(series.tends[part], self.ends[k])
        cut = SampleSeries.trusted(*times, series.values[part], series.tick)
        return cut._from(self._origin_in(k))._with_texts(series._texts)

    def min(self) -> Floats:
        return statistics.minimum(self.segments)

    def max(self) -> Floats:
        return statistics.maximum(self.segments)

    def mean(self) -> Floats:
        return statistics.mean(self.segments)

    def std(self) -> Floats:
        return statistics.std(self.segments)

    def rms(self) -> Floats:
        return statistics.rms(self.segments)

    def percentile(self, p: float) -> Floats:
        return statistics.percentile(Fraction(str(float(p))).limit_denominator(10**6))(self.segments)

    def sum(self) -> Floats:
        self.series.tick.require_known("sum()")
        return np.asarray(self.segments.area)

    def total(self, per: str = "s") -> Floats:
        return self._totals(np.where(self._valid, self.segments.area, 0) / self.series.tick.per(per))

    def duration(self, per: str = "s") -> Floats:
        return self._totals(np.where(self._valid, self.segments.time, 0) / self.series.tick.per(per))

    def first(self) -> Floats:
        return self._valid_at(0, 0)

    def last(self) -> Floats:
        return self._valid_at(1, -1)

    def sample_count(self) -> Floats:
        return np.asarray(self.segments.found[1] - self.segments.found[0], np.float64)

    def start_time(self) -> NDArray[Any]:
        first, stop = self.segments.found
        filled = first < stop
        return _times(filled, np.maximum(self.series.tstarts[first[filled]], self.starts[filled]))

    def end_time(self) -> NDArray[Any]:
        first, stop = self.segments.found
        filled = first < stop
        return _times(filled, np.minimum(self.series.tends[stop[filled] - 1], self.ends[filled]))

    def pseudo_damage(self, slope: float, gate: float = 0.0, mean_stress_sensitivity: float = 0.0) -> Floats:
        return counting.pseudo_damage(self.series.values, self.segments.found, slope, gate, mean_stress_sensitivity)

    def equivalent_load(
        self, slope: float, cycles: float, gate: float = 0.0, mean_stress_sensitivity: float = 0.0
    ) -> Floats:
        damage = self.pseudo_damage(slope, gate, mean_stress_sensitivity=mean_stress_sensitivity)
        return counting.equivalent_load(damage, slope, cycles)

    def miner_damage(self, curve: counting.SNCurve, gate: float = 0.0, mean_stress_sensitivity: float = 0.0) -> Floats:
        return counting.miner_damage(self.series.values, self.segments.found, curve, gate, mean_stress_sensitivity)

    def _valid_at(self, bound: int, offset: int) -> Floats:
        """Return the first value that is not NaN from each span's first sample on, or the last before its stop."""
        values, known = self.series.values, self._valid
        at, result = self.segments.found[bound, known] + offset, np.full(len(known), np.nan)
        if np.isnan(values[at]).any():
            valid = np.flatnonzero(~np.isnan(values))
            at = valid[np.searchsorted(valid, at - offset) + offset]
        result[known] = values[at]
        return result


class ConditionCuts(Cuts[Intervals]):
    def _known(self, parts_known: Mask | None) -> Mask:
        if self._false is None:
            return np.ones(len(self.starts), bool)
        decided = self._false.any() | _Overlaps(self.series._surely_true(), self.starts, self.ends).any()
        return decided if parts_known is None else decided | parts_known

    def piece(self, k: int) -> Intervals:
        piece = self._true.within(k)._from(self._origin_in(k))
        piece._doubted = None if self._doubted is None else self._doubted.within(k)
        return piece._false_in(None if self._false is None else self._false.within(k))

    def count(self) -> Floats:
        own = slice(self.series._own_count())
        starts, ends = self.series.tstarts[own], np.sort(self.series.tends[own], kind="stable")
        return self._totals(np.searchsorted(starts, self.ends) - np.searchsorted(ends, self.starts, side="right"))

    def duration(self, per: str = "s") -> Floats:
        true = SampleSeries.trusted(*self.series._as_samples(), self.series.tick)
        return self._totals(np.nan_to_num(Segments(true, self.starts, self.ends).time) / self.series.tick.per(per))

    def time_until(self, per: str = "s") -> Floats:
        """Unlike for a piece, the wait counts from the start of the span, so it is NaN if that is unknown time."""
        until_true, false_for = waits_for(self.series, self.starts)
        waits = np.where(false_for >= self.ends - self.starts, np.inf, until_true) / self.series.tick.per(per)
        return self._totals(waits)

    @once
    def _true(self) -> "_Overlaps":
        return _Overlaps(self.series, self.starts, self.ends)

    @once
    def _false(self) -> "_Overlaps | None":
        return None if self.series._false is None else _Overlaps(self.series._false, self.starts, self.ends)

    @once
    def _doubted(self) -> "_Overlaps | None":
        return None if self.series._doubted is None else _Overlaps(self.series._doubted, self.starts, self.ends)


class PointCuts(Cuts[_P]):
    @once
    def found(self) -> Indices:
        """The rows `first` and `stop`: each span has the points from the one up to the other."""
        return np.stack([np.searchsorted(self.series.tstarts, bounds) for bounds in (self.starts, self.ends)])

    def _known(self, parts_known: Mask | None) -> Mask:
        if parts_known is None:
            parts_known = np.ones(len(self.starts), bool) if self.series._origin.known is None else self._noticed.any()
        return np.asarray(parts_known | (self.found[0] < self.found[1]))

    def piece(self, k: int) -> _P:
        part = slice(*self.found[:, k])
        return self.series._map(lambda column: column[part])._from(self._origin_in(k))

    def count(self) -> Floats:
        return self._totals(self.found[1] - self.found[0])


class PointValueCuts(PointCuts[PointsInTimeSeries]):
    def count(self) -> Floats:
        return np.asarray(self.found[1] - self.found[0], np.float64)  # A channel of points may well be absent.

    def min(self) -> Floats:
        return statistics.minimum(self._segments)

    def max(self) -> Floats:
        return statistics.maximum(self._segments)

    def mean(self) -> Floats:
        return statistics.mean(self._segments)

    def sum(self) -> Floats:
        return np.asarray(self._segments.area)

    @once
    def _segments(self) -> Segments:
        """The values as a signal in which each lasts one tick, so that each counts once."""
        places = np.arange(len(self.series) + 1)
        return Segments(
            SampleSeries.trusted(places[:-1], places[1:], self.series.values, self.series.tick), *self.found
        )


class TextCuts(Cuts[SampleSeries]):
    """Texts have no statistics, so any call is made piece by piece."""

    def __init__(self, series: TextSeries, starts: Times, ends: Times) -> None:
        super().__init__(series, starts, ends)
        self._codes, self._channel = SignalCuts(series._coded(), starts, ends), series._channel

    def _known(self, parts_known: Mask | None) -> Mask:
        self._codes.parts = self.parts
        return self._codes.known

    def piece(self, k: int) -> Any:
        self._codes.parts = self.parts
        return as_text(self._codes.piece(k), self._channel)


CUTS: dict[type, type[Cuts[Any]]] = {
    SampleSeries: SignalCuts,
    TextSeries: TextCuts,
    Intervals: ConditionCuts,
    PointsInTime: PointCuts,
    PointsInTimeSeries: PointValueCuts,
}


class _Overlaps:
    """The intervals that reach into each span."""

    def __init__(self, intervals: Intervals, starts: Times, ends: Times) -> None:
        self.tstarts, self.tends, self.starts, self.ends = common_axis(intervals.tstarts, intervals.tends, starts, ends)
        self.tick = intervals.tick
        self.first = np.searchsorted(np.maximum.accumulate(self.tends), self.starts, side="right")
        self.stop = np.searchsorted(self.tstarts, self.ends)

    def any(self) -> Mask:
        return np.asarray(self.first < self.stop)

    def within(self, k: int) -> Intervals:
        part = slice(self.first[k], self.stop[k])
        starts, ends = self.tstarts[part], self.tends[part]
        reach = ends > self.starts[k]  # A short one may follow a long one.
        cut = np.maximum(starts[reach], self.starts[k]), np.minimum(ends[reach], self.ends[k])
        return Intervals.trusted(*sort_spans(*cut), self.tick)


def _times(filled: Mask, times: Times) -> NDArray[Any]:
    """Return the times of the filled spans among NaN. Those that a double would round stay Python integers."""
    rounded = times.dtype.kind == "i" and np.abs(times).max(initial=0) > 2**53
    result = np.full(len(filled), np.nan, object if rounded else np.float64)
    result[filled] = times
    return result
