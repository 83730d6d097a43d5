"""Order tracking: how strongly a signal swings a given number of times per revolution of a shaft."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from impulse.errors import DefinitionError, OperandError
from impulse.kernels import even as even_kernels
from impulse.kernels import orders as kernels
from impulse.kernels._jit import Floats, Indices, Times
from impulse.series.arrays import is_float, to_float
from impulse.series.base import Series, on_one_axis
from impulse.series.even import EvenReadings, steady_rate, without_aliases
from impulse.series.frequencies import Frequency
from impulse.series.operators import is_number, type_name
from impulse.series.readings import touching

if TYPE_CHECKING:
    from impulse.series.samples import SampleSeries


def order_amplitude(
    signal: "SampleSeries", n: float, rpm: "SampleSeries | float", revolutions: float, rate: Frequency | None
) -> "SampleSeries":
    if not len(signal) and any(one is None for one in (n, rpm, revolutions)):  # See `Series._ticks`.
        return signal._with_values(np.empty(0))
    n, revolutions = _checked(n, revolutions)
    signal, speed, tick = on_one_axis(signal, _as_signal(rpm, signal))
    signal, minute = signal._frozen(tick), tick.per("min")
    times, readings, usable = _readings(signal, rate)
    speed = speed._map_times(to_float) if is_float(times) else speed  # A grid may be finer than the ticks.
    speeds = kernels.speeds_at(*speed._readings().taken(), times)
    most = 0.5 / (n + 1 / revolutions)  # Nearer to half the rate, the order would mix with its mirror image.
    step, top = tick.per("s") / readings.rate, most * usable * 60
    turns = kernels.turns(times, speeds, readings.firsts, readings.stops, step, minute, most, top)
    found = signal._on_own_clock(
        *_samples(readings, *kernels.amplitudes(readings.values, speeds, turns, n, revolutions))
    )
    lacking = signal._origin.lacking or speed._origin.lacking
    return found._from(found._origin._replace(lacking=lacking))._unknown_if_all_nan()


def _checked(n: Any, revolutions: Any) -> tuple[float, float]:
    for name, number in {"The order n": n, "revolutions": revolutions}.items():
        if not is_number(number) or type_name(number) == "bool":
            raise OperandError(
                f"{name} must be a number, as in order(2, rpm, revolutions=10), not {type_name(number)}."
            )
        if not 1e-100 < number < 1e100:
            raise DefinitionError(f"{name} must be finite and above 0, not {number}.")
    if n * revolutions < 1 - 1e-9:
        raise DefinitionError(
            f"{revolutions:g} revolutions hold less than one period of order {n:g}. Give revolutions={2 / n:g} or more."
        )
    return float(n), float(revolutions)


def _as_signal(rpm: Any, signal: "SampleSeries") -> "SampleSeries":
    if is_number(rpm) and type_name(rpm) != "bool":
        return signal.trusted(
            signal.tstarts[:1], signal.tends[-1:], np.full(min(len(signal), 1), float(rpm)), signal.tick
        )
    if not isinstance(rpm, Series) or not hasattr(rpm, "order"):
        raise OperandError(f"rpm must be a signal or a number of revolutions per minute, not {type_name(rpm)}.")
    return rpm  # type: ignore[return-value]


def _readings(signal: "SampleSeries", rate: Frequency | None) -> tuple[Times, EvenReadings, float]:
    """Return the readings' times, the readings, and a rate that they do not exceed.

    Their own rate is NaN if it is not steady. They are then used where they are, as resampling would damp the order.
    """
    if rate is not None:
        even, usable = without_aliases(signal, rate)
        return even.starts, even, usable
    found = signal._readings()
    if not found.on_one_clock:
        raise DefinitionError(
            "This signal combines channels that were not read at the same times. Give the rate at which to read it, "
            'as in rate="1kHz".'
        )
    times, starts, ends, values = found.taken()
    firsts, stops = even_kernels.finite_stretches(starts, ends, values)
    steady, _ = steady_rate(times, firsts, stops, signal.tick.per("s"))
    return times, EvenReadings(steady, starts, ends, values, firsts, stops), math.inf


def _samples(readings: EvenReadings, firsts: Indices, stops: Indices, found: Floats) -> tuple[Times, Times, Floats]:
    """Return a sample for each amplitude, and NaN for the readings between them."""
    count = len(readings.starts)
    is_cut = np.append(~touching(readings.starts, readings.ends), True)
    is_cut[firsts] = is_cut[stops] = True
    cuts = np.flatnonzero(is_cut) if count else np.zeros(1, np.int64)
    values = np.full(len(cuts) - 1, np.nan)
    values[np.searchsorted(cuts, firsts)] = found
    return readings.starts[cuts[:-1]], readings.ends[cuts[1:] - 1], values
