"""A condition with a memory, which two thresholds switch on and off."""

from typing import TYPE_CHECKING

import numpy as np

from impulse.errors import DefinitionError, OperandError
from impulse.kernels.maps import latch
from impulse.series.intervals import Intervals
from impulse.series.operators import is_number, type_name
from impulse.series.valued import lacks_values

if TYPE_CHECKING:
    from impulse.series.samples import SampleSeries


def latched(signal: "SampleSeries", on: float, off: float) -> Intervals:
    on, off = _threshold("on", on, signal), _threshold("off", off, signal)
    if on == off:
        raise DefinitionError(
            f"hysteresis needs on and off to differ, but both are {on:g}. For one threshold, compare."
        )
    if np.isnan([on, off]).any():  # As the mean of a missing channel is.
        states = np.full(len(signal.values), np.nan)
    else:
        states = latch(signal.tstarts, signal.tends, signal.values, on, off)
    origin = signal._origin
    if len(states) and lacks_values(states):  # Its time on is unknown, not 0.
        origin = origin._replace(lacking=True)
    return signal._with_values(states)._from(origin)._passing(states == 1, 1.0)


def _threshold(name: str, value: float | None, signal: "SampleSeries") -> float:
    if value is None and not len(signal):  # See `Series._ticks`.
        return np.nan
    if value is None or not is_number(value):
        raise OperandError(f"hysteresis takes a number as {name}, not {type_name(value)}.")
    return float(value)
