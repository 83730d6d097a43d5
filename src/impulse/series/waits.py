"""How long it takes, from each of many instants, until a condition is true or the next point comes."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from impulse.kernels import waits as kernels
from impulse.kernels._jit import Floats, Times
from impulse.series.arrays import common_axis

if TYPE_CHECKING:
    from impulse.series.intervals import Intervals, PointsInTime


class Waits(NamedTuple):
    """Ticks, per instant."""

    until_true: Floats  # NaN if unknown time comes first, and infinite if the recording ends first.
    false_for: Floats  # The part of that wait which is known.


def waits_for(awaited: Intervals | PointsInTime, times: Times) -> Waits:
    """Return the waits from these sorted instants."""
    true, false = awaited._decided()
    if false is None:  # It is false at all other times, which one span across them all stands for.
        times, starts, ends = common_axis(times, true.tstarts, true.tends)
        last = np.sort(np.append(times[-1:], starts[-1:]))[-1:] + 1
        until_true = kernels.waits(times, starts, ends, times[:1], last, True)[0]
        return Waits(until_true, until_true)
    end = awaited._origin.end
    ends_false = not awaited._origin.falls_silent and (end is None or not len(false) or bool(false.tends[-1] >= end))
    times, starts, ends, *others = common_axis(times, true.tstarts, true.tends, false.tstarts, false.tends)
    return Waits(*kernels.waits(times, starts, ends, others[0], others[1], ends_false))
