"""The stretches of time in which a condition is true, false or known, and how instances lie among them."""

import copy
from typing import Any, NamedTuple, TypeVar

import numpy as np

from impulse.kernels._jit import Floats, Indices, Mask, Times
from impulse.kernels.overlap import begun_before, first_reaching, shared_time
from impulse.series import Intervals, PointsInTime
from impulse.series.arrays import common_axis, is_float

_Judged = TypeVar("_Judged", Intervals, PointsInTime)


class Overlap(NamedTuple):
    """Per instance: the stretches from `first` up to `stop` reach into it, for that much `time`."""

    first: Indices
    stop: Indices
    time: Times


class Periods(NamedTuple):
    """Sorted spans `[start, end)` that do not overlap. One of no length is an instant, such as a last reading."""

    starts: Times
    ends: Times

    @classmethod
    def of(cls, merged: Intervals) -> "Periods":
        return cls(merged.tstarts, merged.tends)

    def next_within(self, times: Times, reach: float) -> Mask:
        """Tell which of the sorted times lie in a stretch, or at most `reach` before one."""
        starts, ends, times = common_axis(*self, times)
        if not len(starts):
            return np.zeros(len(times), bool)
        at = first_reaching(starts, ends, times)
        return np.asarray((at < len(starts)) & (starts.take(at, mode="clip") - times <= reach))

    def holds_at(self, times: Times) -> Mask:
        """Tell which of the sorted times lie in a stretch."""
        return self.next_within(times, 0)

    def last_instant(self) -> Times:
        """Return the time of the last stretch if that has no length, as a last reading has not. Else nothing."""
        return np.asarray(self.starts[-1:][self.starts[-1:] == self.ends[-1:]])

    def overlap(self, lows: Times, highs: Times) -> Overlap:
        """Find them in each `[low, high)`. These are sorted by `lows`, and may overlap."""
        starts, ends, lows, highs = common_axis(*self, lows, highs)
        first, stop = first_reaching(starts, ends, lows), begun_before(starts, highs, np.argsort(highs, kind="stable"))
        return Overlap(first, stop, shared_time(starts, ends, lows, highs, first, stop))

    def share_of(self, lows: Times, highs: Times) -> Floats:
        """Return the part of each `[low, high)` that they cover. An instant is covered or not."""
        lengths = highs - lows
        share = self.overlap(lows, highs).time / np.where(lengths > 0, lengths, 1)
        return np.asarray(share if lengths.all() else np.where(lengths > 0, share, self.holds_at(lows)))


class ThreeValued(NamedTuple):
    """Where a condition is known to be `true`, where `false`, and where either."""

    true: Periods
    false: Periods
    known: Periods

    @classmethod
    def of(cls, condition: Intervals | PointsInTime) -> "ThreeValued":
        """The condition must tell when it is known: see `bounded`."""
        true, false = condition._decided()
        assert false is not None
        return cls(Periods.of(true), Periods.of(false), Periods.of(false._either(true)))


def bounded(condition: _Judged, recording: tuple[Any, Any] | None) -> _Judged:
    """Take what does not tell when it is known, as a channel of points does not, to be known in the recording only."""
    if (condition._false if isinstance(condition, Intervals) else condition._origin.known) is not None:
        return condition
    bounds = [] if recording is None or condition._origin.lacking else [recording]
    known, twin = Intervals([start for start, _ in bounds], [end for _, end in bounds]), copy.copy(condition)
    if isinstance(twin, Intervals):
        twin._false = known._without(twin)
        return twin
    return twin._from(twin._origin._replace(known=known))


def rounding(*columns: Times) -> float:
    """Return how far a difference of two such times can be off. On floats, 0.8 - 0.3 is more than 0.5."""
    largest = max((np.abs(times).max(initial=0) for times in columns if is_float(times)), default=0)
    return 2 * float(np.spacing(largest)) if largest else 0
