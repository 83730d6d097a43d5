"""When something is true or known to be false, and the instants at which something happens.

## True, false and unknown

In a gap, at NaN and outside the recording, a condition is neither true nor false.

- `~c` is the time in which `c` is known to be false.
- `a & b` is false where either is false, even if the other is unknown. `a | b` is false where both are.
- `becomes_true` and `becomes_false` need one known state to follow directly on the other.
- `x != 5` holds at NaN, but NaN is no edge of it, and is in neither `~(x != 5)` nor `~(x == 5)`.
- What `debounce` and `filter` drop is false. `expand` and `shrink` move the false time the opposite way, so the moved
  bound of a dropout is still no edge.
- Intervals that your function builds are false wherever else its arguments are known. Those that you build outside one,
  or from a `poi_channel`, have no recording to be false in. To negate them, join them with a condition on a signal
  first: `~(windows & (speed >= 0))`.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from impulse.errors import DefinitionError, OperandError
from impulse.kernels import align
from impulse.kernels import intervals as kernels
from impulse.kernels._jit import Floats, Mask, Times
from impulse.series.arrays import as_times, check_lengths, distinct, later, shift, sort_spans, threshold
from impulse.series.base import NAN, Series, Spans, closed_together, on_one_axis, shared, spark_types
from impulse.series.matching import match
from impulse.series.operators import type_name
from impulse.series.ticks import Duration, Tick, tick_for
from impulse.series.waits import waits_for

if TYPE_CHECKING:
    from impulse.series.point_series import PointsInTimeSeries


class Intervals(Spans):
    """Spans `[tstart, tend)`, sorted. They may touch or overlap. Only the last may have no length.

    A comparison also remembers where it is false. In a gap, at NaN and outside the recording it is neither.

    The constructor drops spans that end before they start. `merge_overlaps` joins those that touch or overlap, and
    `del_last_empty` drops a last one with no length.

    >>> (Intervals([0, 12], [10, 13]) | Intervals([2, 13], [4, 15])).get_data()
    [[0, 10], [12, 15]]
    """

    _columns = ("tstarts", "tends")
    _false: "Intervals | None" = None  # None stands for all other time, as in intervals that a user builds.
    _doubted: "Intervals | None" = None  # The true time that is not known, since NaN satisfies `!=`.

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
        """Return the start of each interval in ticks, as an array."""
        return self.tstarts

    def ends(self) -> Times:
        """Return the end of each interval in ticks, as an array."""
        return self.tends

    def dtype(self) -> Any:
        """Return the Spark type of its column in `solve`."""
        types = spark_types()
        return types.ArrayType(types.ArrayType(self._spark_time_type()))

    def merge_overlaps(self, inplace: bool = False) -> "Intervals":
        """Join intervals that overlap or touch. A closing instant stays."""
        result = self._merged()
        if not inplace:
            return result._like(self, self._false)
        self.tstarts, self.tends = result.tstarts, result.tends
        return self

    def merge_intervals(self, d: Duration) -> "Intervals":
        """Join neighbours that are less than `d` apart."""
        return self._retimed(self._bridge(self._length(d), 0))

    def filter(self, d: Duration) -> "Intervals":
        """Keep the intervals that last at least `d`."""
        return self._retimed(self._take(self.durations() >= threshold(self._length(d), self.tstarts)))

    def debounce(self, d: Duration) -> "Intervals":
        """Ignore flicker: bridge pauses that are shorter than `d`, and drop stray intervals that are.

        A pause is bridged if it follows a kept interval. Any other interval is kept if it lasts at least `d`.

        >>> Intervals([0, 2, 7, 12], [1, 6, 8, 13], time_unit="s").debounce("3s").get_data()
        [[2, 8]]
        """
        length = self._length(d)
        return self._retimed(self._bridge(length, length))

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

    def becomes_true(self) -> "PointsInTime":
        """Return the instants at which it turns from false to true. A dropout, NaN or the start of a file is none.

        >>> from impulse import SampleSeries
        >>> (SampleSeries([0, 1, 2, 5], [1, 2, 3, 6], [9, 0, 9, 9]) > 1).becomes_true().get_data()
        [2]
        """
        true = self._surely_true()._merged()
        return true.start_points() if self._false is None else self._changes(self._false._merged(), true)

    def becomes_false(self) -> "PointsInTime":
        """Return the instants at which it turns from true to false. A dropout, NaN or the end of a file is none."""
        true = self._surely_true()._merged()
        return true.end_points() if self._false is None else self._changes(true, self._false._merged())

    def start_points(self) -> "PointsInTime":
        """Return where each interval starts, also after a dropout: see `becomes_true`."""
        return self._points(shared(self.tstarts[: self._own_count()]))

    def end_points(self) -> "PointsInTime":
        """Return where each interval ends, also at a dropout: see `becomes_false`."""
        return self._points(np.sort(self.tends[: self._own_count()], kind="stable"))

    def count(self) -> np.float64:
        """Return the number of intervals; NaN if a channel behind them is missing or has no valid reading."""
        return self._total(self._own_count())

    def duration(self, per: str = "s") -> np.float64:
        """Return their time in `per`, with shared time counted once. NaN where `count` is."""
        return self._total(self._disjoint().durations().sum() / self.tick.per(per))

    def time_until(self, per: str = "s") -> np.float64:
        """Return the wait, counted in `per`, from the first instant at which it is known until it is true.

        It is NaN if unknown time comes first, and infinite if the recording ends first, so "never" fails a limit. A
        channel that is silent for the last tenth of its container or more ends in unknown time.

        >>> from impulse import SampleSeries
        >>> coolant = SampleSeries([0, 300], [300, 900], [20, 85], time_unit="s")
        >>> print((coolant > 80).time_until(per="min"), (coolant > 100).time_until())
        5.0 inf
        """
        known, unit = self._recorded("time_until")._either(self._surely_true()), self.tick.per(per)
        return self._total(waits_for(self, known.tstarts[:1]).until_true[0] / unit if len(known) else NAN)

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

    def _unary(self, name: str) -> Any:
        if name != "invert":
            return super()._unary(name)
        false = self._recorded("~")._plain(self.tick)
        return false._from(self._origin)._false_in(self._surely_true()._plain(self.tick))

    def _operate(self, name: str, other: Any, reflected: bool) -> Any:
        if name == "and_" and isinstance(other, PointsInTime):
            points, spans, tick = on_one_axis(other, self._closed()._disjoint())
            origin = other._origin.plus(self._origin.handed_on(known=self._known()))
            return PointsInTime.trusted(match(points, spans).starts, tick)._from(origin)
        if name not in ("and_", "or_") or not isinstance(other, Intervals):
            return NotImplemented
        a, b, _ = closed_together(self, other)
        on_true, on_false = (Intervals._both, Intervals._either)[:: 1 if name == "and_" else -1]
        joined = a._origin.joined_ends | b._origin.joined_ends
        result = on_true(a, b)._from(a._origin.plus(b._origin, joined))
        if a._false is not None or b._false is not None:
            result._false = on_false(a._false_beside(b), b._false_beside(a))
        if a._doubted is not None or b._doubted is not None:
            result._doubted = result._without(on_true(a._surely_true(), b._surely_true()))
        return result

    # These three look at the true time only, and their results remember nothing.

    def _both(self, other: "Intervals") -> "Intervals":
        a, b, tick = on_one_axis(self, other)
        starts, ends, _, _ = align.pieces(*a._as_samples(), *b._as_samples())
        return without_instants(starts, ends, tick)

    def _either(self, other: "Intervals") -> "Intervals":
        a, b, tick = on_one_axis(self, other)
        starts, ends = np.concatenate([a.tstarts, b.tstarts]), np.concatenate([a.tends, b.tends])
        order = np.argsort(starts, kind="stable")  # Linear on two sorted runs.
        return merged(starts[order], ends[order], tick)

    def _without(self, other: "Intervals") -> "Intervals":
        a, b, tick = on_one_axis(self._merged(), other._merged())
        if not len(a) or not len(b):
            return a
        cuts = b._take(b.tstarts < b.tends)
        starts, ends = np.append(a.tstarts[0], cuts.tends), np.append(cuts.tstarts, a.tends[-1])
        rest = a._both(Intervals.trusted(starts[starts < ends], ends[starts < ends], tick))
        rest, last = rest._take(rest.tstarts < rest.tends), a.tends[-1:]
        if a.tstarts[-1] < last[0] or align.locate(b.tstarts, b.tends, last)[0] >= 0:
            return rest
        return Intervals.trusted(np.append(rest.tstarts, last), np.append(rest.tends, last), tick)

    def _merged(self) -> "Intervals":
        return merged(self.tstarts, self.tends, self.tick)

    def _plain(self, tick: Tick) -> "Intervals":
        return Intervals.trusted(self.tstarts.copy(), self.tends.copy(), tick)

    def _false_in(self, false: "Intervals | None") -> "Intervals":
        self._false = false
        return self

    def _like(self, source: "Intervals", false: "Intervals | None") -> "Intervals":
        """Say that intervals that were just made come from `source`, and where they are false."""
        self._doubted = source._doubted
        return self._from(source._origin)._false_in(false)

    def _surely_true(self) -> "Intervals":
        return self if self._doubted is None else self._without(self._doubted)

    def _known(self) -> "Intervals | None":
        return None if self._false is None else self._false._either(self._surely_true())

    def _recorded(self, what: str) -> "Intervals":
        """Return where it is false, for something that cannot do without that."""
        if self._false is None:
            joined = "~" * (what == "~") + "(windows & (speed >= 0))"
            raise DefinitionError(
                f"{what} needs to know when the recording was running, and these intervals do not come from a signal. "
                f"Join them with a condition on one first, as in {joined}."
            )
        return self._false

    def _decided(self) -> tuple["Intervals", "Intervals | None"]:
        """Return where it is known to be true, and to be false: each merged, with any last reading as an instant."""
        true = self._surely_true()._merged()._from(self._origin)._closed()
        return true, None if self._false is None else self._false._merged()._from(self._origin)._closed()

    def _shifted(self, by: int | float) -> "Intervals":
        moved, parts = super()._shifted(by), (self._false, self._doubted)
        moved._false, moved._doubted = (None if part is None else part._shifted(by) for part in parts)
        return moved

    def _false_beside(self, other: "Intervals") -> "Intervals":
        """Return where it is false. Intervals that a user built are false during the rest of the other's recording."""
        if self._false is not None:
            return self._false
        known = other._known()
        assert known is not None
        if len(known) > 1:
            spans = slice(1 + (known.tstarts[-1] == known.tends[-1]))  # The whole, and its closing instant.
            known = Intervals.trusted(known.tstarts[[0, -1]][spans], known.tends[[-1, -1]][spans], known.tick)
        return known._without(self)

    def _retimed(self, true: "Intervals") -> "Intervals":
        """Return `true`, which bridges or drops some of these intervals, as a condition. What it drops is false."""
        if self._false is None:
            return true._like(self, None)
        dropped = self._surely_true()
        return true._like(self, self._false._either(dropped._take(dropped.tstarts < dropped.tends))._without(true))

    def _changes(self, before: "Intervals", after: "Intervals") -> "PointsInTime":
        before, after, _ = on_one_axis(before, after)
        ends, starts = before.tends[before.tstarts < before.tends], after.tstarts[: after._own_count()]
        return self._points(ends[align.equal_points(ends, starts)[0]])

    def _points(self, times: Times) -> "PointsInTime":
        return PointsInTime.trusted(times, self.tick)._from(self._origin.of_instants(self._known()))

    def _closed(self) -> "Intervals":
        def closed(spans: Intervals) -> Intervals:
            last = spans.tends[-1:]
            if not spans._plain(self.tick)._from(self._origin)._ends_joined():
                return spans._plain(self.tick)
            return Intervals.trusted(np.append(spans.tstarts, last), np.append(spans.tends, last), self.tick)

        if not self._origin.joined_ends:
            return self
        return closed(self)._like(self, None if self._false is None else closed(self._false))

    def _starts_at(self, times: Iterable[Any]) -> bool:
        return super()._starts_at(times) or (self._false is not None and self._false._starts_at(times))

    def _disjoint(self) -> "Intervals":
        """Join true overlaps, so that shared time counts once. Touching intervals stay apart."""
        return self._bridge(0, 0) if np.count_nonzero(self.tstarts[1:] < self.tends[:-1]) else self

    def _drawn(self) -> tuple[Times, Times | None, Floats]:
        return Spans._drawn(self._disjoint())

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
        """Where true time grows, false time shrinks, and the reverse. So a dropout never turns into an edge."""
        true = self._moved(width, left, right, keep)
        true._from(self._origin.of_instants().ending(min(left * self._ticks(width), 0) if left else 0))
        if (known := self._known()) is not None and self._false is not None:
            true._false = self._false._merged()._moved(width, right, left, np.less)._both(known)._without(true)
        if self._doubted is not None:
            true._doubted = true._without(self._surely_true()._moved(width, left, right, keep))
        return true

    def _moved(self, width: Duration, left: int, right: int, keep: np.ufunc) -> "Intervals":
        spans, ticks = self._on_axis_for(width)
        starts = shift(spans.tstarts, left * ticks) if left else spans.tstarts
        ends = shift(spans.tends, right * ticks) if right else spans.tends
        return merged(starts, ends, self.tick, keep(starts, ends))

    def _own_count(self) -> int:
        closes = len(self) and self.tstarts[-1] == self.tends[-1] and (self.tends[:-1] == self.tends[-1]).any()
        return len(self) - bool(closes)


class PointsInTime(Series):
    """Instants, sorted. Repeats stay, except through `&` and `|`.

    >>> (PointsInTime([3, 1, 3]) | PointsInTime([2])).get_data()
    [1, 2, 3]
    """

    _columns = ("tstarts",)
    _valued: ClassVar[type["PointsInTimeSeries"]]  # Its module imports this one, and so hands it down.

    def __init__(self, tstarts: ArrayLike, *, time_unit: str | None = None) -> None:
        self.tstarts = np.sort(as_times(tstarts)[0], kind="stable")
        self.tick = tick_for(time_unit)

    def get_data(self) -> list[Any]:
        """Return the instants as plain Python numbers."""
        return list(self.tstarts.tolist())

    def dtype(self) -> Any:
        """Return the Spark type of its column in `solve`."""
        return spark_types().ArrayType(self._spark_time_type())

    def count(self) -> np.float64:
        """Return the number of instants; NaN if a channel behind them is missing or has no valid reading."""
        return self._total(len(self))

    def expand(self, width: Duration) -> Intervals:
        """Return `[t - width, t + width)` around each instant, merged."""
        return self._as_intervals().expand(width)

    def expand_left(self, width: Duration) -> Intervals:
        """Return `[t - width, t)` before each instant, merged."""
        return self._as_intervals().expand_left(width)

    def expand_right(self, width: Duration) -> Intervals:
        """Return `[t, t + width)` after each instant, merged."""
        return self._as_intervals().expand_right(width)

    def windows(self, before: Duration, after: Duration) -> Intervals:
        """Return `[t - before, t + after)` around each instant. They are not merged, so as an event they may overlap.

        One of the two may be negative, for a window that lies wholly on one side.

        >>> PointsInTime([10, 12], time_unit="s").windows("1s", "3s").get_data()
        [[9, 13], [11, 15]]
        """
        back, ahead = self._finite_ticks(before), self._finite_ticks(after)
        if back + ahead <= 0 and before is not None and after is not None:  # For None, see `_ticks`.
            raise DefinitionError(f"A window from {before} before to {after} after has no length. Widen it.")
        true = Intervals.trusted(*_around(self.tstarts, self.tstarts, back, ahead), self.tick)
        if (known := self._known()) is not None:
            known = known._merged()
            starts, ends = _around(known.tstarts, known.tends, -ahead, -back)  # Any point that reaches here was seen.
            true._false = merged(starts, ends, self.tick, starts < ends)._both(known)._without(true)
        return true._from(self._origin.of_instants().ending(min(-back, 0)))

    def time_to(self, condition: "Intervals | PointsInTime", per: str = "s") -> "PointsInTimeSeries":
        """Return for each instant the wait until the condition is true, counted in `per`: 0 if it is true already.

        A wait is NaN if unknown time comes first, and infinite if the recording ends first, as for `time_until`. With
        points in place of a condition, it lasts until the next of them.

        `max()` skips the NaN among the waits. To require every answer in time, use a `Response`, which reports them.

        >>> from impulse import SampleSeries
        >>> ack = SampleSeries([0, 5, 6], [5, 6, 9], [0, 1, 0], time_unit="s")
        >>> PointsInTime([2, 7], time_unit="s").time_to(ack > 0).get_data()
        [[2, 3.0], [7, inf]]
        """
        if not isinstance(condition, Intervals | PointsInTime):
            raise OperandError(f"time_to takes a condition, such as ack > 0, or points, not {type_name(condition)}.")
        tick = self.tick.shared_with(condition.tick)
        waits = waits_for(condition, self.tstarts).until_true / tick.per(per)
        origin = self._origin.plus(condition._origin.handed_on())
        return self._valued.trusted(shared(self.tstarts), waits, tick)._from(origin)

    def _decided(self) -> tuple[Intervals, Intervals | None]:
        """Return the instants, and the time in which there is known to be no other."""
        known = self._known()
        return Intervals.trusted(self.tstarts, self.tstarts, self.tick), None if known is None else known._merged()

    def _as_intervals(self) -> Intervals:
        instants = Intervals.trusted(self.tstarts, self.tstarts, self.tick)
        return instants._from(self._origin.of_instants())._false_in(self._known())

    def _operate(self, name: str, other: Any, reflected: bool) -> Any:
        if name not in ("and_", "or_") or not isinstance(other, PointsInTime):
            return NotImplemented
        a, b, tick = on_one_axis(self, other)
        times = match(a, b).starts if name == "and_" else np.concatenate([a.tstarts, b.tstarts])
        return PointsInTime.trusted(distinct(times), tick)._from(a._origin.plus(b._origin))


def compared(samples: Any, passing: Mask, other: Floats | float) -> Intervals:
    """Return the condition of which these samples pass, given the values or the number that they were compared with."""
    starts, ends, tick, origin = samples.tstarts, samples.tends, samples.tick, samples._origin
    if isinstance(other, float):
        other = samples.values if other == other else np.full(len(starts), other)
    bounds, (*counts, nan_passes) = kernels.split(starts, ends, passing, samples.values, other)
    false, true = (Intervals.trusted(*bounds[side, :, :count].copy(), tick) for side, count in enumerate(counts))
    if nan_passes and len(doubted := (everywhere := merged(starts, ends, tick, passing))._without(true)):
        true, everywhere._doubted = everywhere, doubted
    end = ends[-1] if len(ends) else None
    return true._from(origin._replace(known=None, end=end))._false_in(false)


def merged(starts: Times, ends: Times, tick: Tick, keep: Mask | None = None) -> Intervals:
    """Merge spans that are sorted by start."""
    starts, ends = kernels.merge(starts, ends, np.ones(len(starts), bool) if keep is None else keep)
    return Intervals.trusted(starts.copy(), ends.copy(), tick)  # The kernel's buffers are as long as its input.


def without_instants(starts: Times, ends: Times, tick: Tick) -> Intervals:
    """Drop each sorted span that has no length, unless it is the last."""
    keep = starts < ends
    keep[-1:] = True
    return Intervals.trusted(starts[keep], ends[keep], tick)


def _around(starts: Times, ends: Times, back: int | float, ahead: int | float) -> tuple[Times, Times]:
    if isinstance(back + ahead, float):  # A fraction of a tick in either puts both bounds on a float axis.
        back, ahead = float(back), float(ahead)
    return later(starts, -back), later(ends, ahead)
