"""When something is true."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from impulse.errors import DefinitionError
from impulse.kernels import align
from impulse.kernels import intervals as kernels
from impulse.kernels._jit import Floats, Mask, Times
from impulse.series.arrays import as_times, check_lengths, shift, sort_spans, threshold
from impulse.series.base import Series, Spans, on_one_axis, shared, spark_types
from impulse.series.matching import match
from impulse.series.points import PointsInTime
from impulse.series.ticks import Duration, Tick, tick_for


class Intervals(Spans):
    """Spans `[tstart, tend)`, sorted. They may touch or overlap. Only the last may have no length.

    >>> (Intervals([0, 12], [10, 13]) | Intervals([2, 13], [4, 15])).get_data()
    [[0, 10], [12, 15]]
    """

    _columns = ("tstarts", "tends")

    def __init__(
        self,
        tstarts: ArrayLike,
        tends: ArrayLike,
        merge_overlaps: bool = False,
        del_last_empty: bool = False,
        *,
        time_unit: str | None = None,
    ) -> None:
        starts, ends = as_times(tstarts, tends)
        check_lengths(tstarts=starts, tends=ends)
        forward = starts <= ends
        starts, ends = sort_spans(starts[forward], ends[forward])
        self.tick = tick_for(time_unit)
        tidy = (merged if merge_overlaps else without_instants)(starts, ends, self.tick)
        if del_last_empty:
            tidy = tidy._take(tidy.tstarts < tidy.tends)
        self.tstarts, self.tends = tidy.tstarts, tidy.tends

    def starts(self) -> Times:
        """Return `tstarts`."""
        return self.tstarts

    def ends(self) -> Times:
        """Return `tends`."""
        return self.tends

    def dtype(self) -> Any:
        """Return the Spark type of its column in `solve`."""
        types = spark_types()
        return types.ArrayType(types.ArrayType(self._spark_time_type()))

    def merge_overlaps(self, inplace: bool = False) -> "Intervals":
        """Join intervals that overlap or touch. A closing instant stays."""
        result = merged(self.tstarts, self.tends, self.tick)
        if not inplace:
            return result
        self.tstarts, self.tends = result.tstarts, result.tends
        return self

    def merge_intervals(self, d: Duration) -> "Intervals":
        """Join neighbours that are less than `d` apart."""
        return self._bridge(self._length(d), 0)

    def filter(self, d: Duration) -> "Intervals":
        """Keep the intervals that last at least `d`."""
        return self._take(self.durations() >= threshold(self._length(d), self.tstarts))

    def debounce(self, d: Duration) -> "Intervals":
        """Ignore gaps shorter than `d`, and intervals shorter than `d` that do not follow a kept one that closely.

        >>> Intervals([0, 2, 7, 12], [1, 6, 8, 13], time_unit="s").debounce("3s").get_data()
        [[2, 8]]
        """
        length = self._length(d)
        return self._bridge(length, length)

    def expand(self, width: Duration) -> "Intervals":
        """Move both bounds outwards, then merge."""
        return self._move(width, -1, 1, np.less_equal)

    def expand_left(self, width: Duration) -> "Intervals":
        """Start earlier, then merge."""
        return self._move(width, -1, 0, np.less_equal)

    def expand_right(self, width: Duration) -> "Intervals":
        """End later, then merge."""
        return self._move(width, 0, 1, np.less_equal)

    def shrink(self, width: Duration) -> "Intervals":
        """Move both bounds of each interval inwards, drop those left with no length, and merge the rest."""
        return self._move(width, 1, -1, np.less)

    def shrink_left(self, width: Duration) -> "Intervals":
        """Like `shrink`, for the starts only."""
        return self._move(width, 1, 0, np.less)

    def shrink_right(self, width: Duration) -> "Intervals":
        """Like `shrink`, for the ends only."""
        return self._move(width, 0, -1, np.less)

    def start_points(self) -> PointsInTime:
        """Return where each interval starts. An instant that only closes another interval gives no point."""
        return PointsInTime.trusted(shared(self.tstarts[: self._own_count()]), self.tick)

    def end_points(self) -> PointsInTime:
        """Return where each interval ends. An instant that only closes another interval gives no point."""
        return PointsInTime.trusted(np.sort(self.tends[: self._own_count()], kind="stable"), self.tick)

    @staticmethod
    def plane_sweep(obj1: Series, obj2: Series) -> list[tuple[int, int]]:
        """Return the index pairs of the members that meet. Intervals that overlap go by the first of them."""
        given = on_one_axis(obj1, obj2)[:2]
        apart = [side._disjoint() if isinstance(side, Intervals) else side for side in given]
        matches = match(*apart)
        left, right = (
            np.searchsorted(side.tstarts, joined.tstarts[found]) if isinstance(side, Intervals) else found
            for side, joined, found in zip(given, apart, (matches.left, matches.right), strict=True)
        )
        return matches._replace(left=left, right=right).pairs()

    def _operate(self, name: str, other: Any, reflected: bool) -> Any:
        if name == "and_" and isinstance(other, PointsInTime):
            points, spans, tick = on_one_axis(other, self._disjoint())
            return PointsInTime.trusted(match(points, spans).starts, tick)
        if name not in ("and_", "or_") or not isinstance(other, Intervals):
            return NotImplemented
        a, b, tick = on_one_axis(self, other)
        if name == "and_":
            starts, ends, _, _ = align.pieces(*a._as_samples(), *b._as_samples())
            return without_instants(starts, ends, tick)
        starts, ends = np.concatenate([a.tstarts, b.tstarts]), np.concatenate([a.tends, b.tends])
        order = np.argsort(starts, kind="stable")  # Linear on two sorted runs.
        return merged(starts[order], ends[order], tick)

    def _disjoint(self) -> "Intervals":
        """Join true overlaps, so that shared time counts once. Touching intervals stay apart."""
        return self._bridge(0, 0) if np.count_nonzero(self.tstarts[1:] < self.tends[:-1]) else self

    def _as_samples(self) -> tuple[Times, Times, Floats]:
        """Return a signal that is 0 during the intervals and unknown elsewhere, so that aligning with it cuts."""
        apart = self._disjoint()
        return apart.tstarts, apart.tends, np.zeros(len(apart))

    def _bridge(self, gap: int | float, shortest: int | float) -> "Intervals":
        limits = threshold(gap, self.tstarts), threshold(shortest, self.tstarts)
        return Intervals.trusted(*kernels.bridge(self.tstarts, self.tends, *limits), self.tick)

    def _length(self, d: Duration) -> int | float:
        ticks = self._ticks(d)
        if ticks < 0:
            raise DefinitionError(f"The duration cannot be negative, but is {d}.")
        return ticks

    def _move(self, width: Duration, left: int, right: int, keep: np.ufunc) -> "Intervals":
        spans, ticks = self._on_axis_for(width)
        starts = shift(spans.tstarts, left * ticks) if left else spans.tstarts
        ends = shift(spans.tends, right * ticks) if right else spans.tends
        return merged(starts, ends, self.tick, keep(starts, ends))

    def _own_count(self) -> int:
        closes = len(self) and self.tstarts[-1] == self.tends[-1] and (self.tends[:-1] == self.tends[-1]).any()
        return len(self) - bool(closes)


def merged(starts: Times, ends: Times, tick: Tick, keep: Mask | None = None) -> Intervals:
    """Merge spans that are sorted by start."""
    starts, ends = kernels.merge(starts, ends, np.ones(len(starts), bool) if keep is None else keep)
    return Intervals.trusted(starts.copy(), ends.copy(), tick)  # The kernel's buffers are as long as its input.


def without_instants(starts: Times, ends: Times, tick: Tick) -> Intervals:
    """Drop each sorted span that has no length, unless it is the last."""
    keep = starts < ends
    keep[-1:] = True
    return Intervals.trusted(starts[keep], ends[keep], tick)
