"""Bridging the short times in which a signal is not known."""

import math
from typing import TYPE_CHECKING

import numpy as np

from impulse.errors import DefinitionError
from impulse.kernels._jit import Times
from impulse.series.arrays import distinct
from impulse.series.base import shared
from impulse.series.clocks import Clock, Switches, made_up
from impulse.series.origin import Origin
from impulse.series.readings import noise
from impulse.series.ticks import Duration

if TYPE_CHECKING:
    from impulse.series.samples import SampleSeries


def bridged(signal: "SampleSeries", d: Duration) -> "SampleSeries":
    if (longest := signal._ticks(d)) < 0:
        raise DefinitionError(f"The duration cannot be negative, but is {d}.")
    starts, ends, values = signal.tstarts, signal.tends, signal.values
    is_valid = values == values
    valid = np.flatnonzero(is_valid)
    # By the number of valid samples so far: whether what follows the last of them is short enough.
    is_short = np.zeros(len(valid) + 1, bool)
    is_short[1:-1] = starts[valid[1:]] - ends[valid[:-1]] <= float(longest) + noise(starts)
    so_far = np.cumsum(is_valid)
    filled = np.flatnonzero(is_short[so_far])
    new_ends, new_values = ends.copy(), values.copy()
    new_ends[filled], new_values[filled] = starts[filled + 1], values[valid[so_far[filled] - 1]]
    gaps = np.flatnonzero(new_ends > ends)
    origin = _with_readings_in(signal, ends[gaps], new_ends[gaps]) if len(gaps) else signal._origin
    return signal.trusted(shared(starts), new_ends, new_values, signal.tick)._from(origin)._with_texts(signal._texts)


def _with_readings_in(signal: "SampleSeries", starts: Times, ends: Times) -> Origin:
    """Let a steady clock go on through these gaps, so that slopes and filters see the value that is held."""
    found, clocks = signal._readings(), signal._origin.clocks
    after = np.searchsorted(found.times, ends)
    if not math.isnan(rate := found.rate(1)):
        # In a gap that `where` has cut, the clock has its readings already.
        silent = np.searchsorted(found.times, starts, "right") == after
        if silent.any():
            times = np.concatenate([found.times, made_up(starts[silent], ends[silent], 1 / rate)])
            clocks = {Clock(distinct(times)): None}
    if len(cuts := ends[found.times.take(after, mode="clip") != ends]):
        clocks = {**clocks, Switches(cuts, cuts): None}
    return signal._origin._replace(clocks=clocks)
