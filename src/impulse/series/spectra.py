"""Welch's power spectral density, on lines that are the same at any rate."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from impulse.errors import DefinitionError
from impulse.kernels._jit import Floats, Indices, Times
from impulse.series.arrays import common_axis
from impulse.series.even import EvenReadings, even_readings, without_aliases
from impulse.series.frequencies import Frequency, hertz
from impulse.series.readings import runs

if TYPE_CHECKING:
    from impulse.series.samples import SampleSeries

MAX_LINES = 2_000_000
_BLOCK = 1 << 16  # Readings that are transformed together. They stay in the processor's cache.
_ROUNDING = 1e-12


class Densities(NamedTuple):
    """A spectrum: the `density` at each `frequency` in Hz, as the mean of so many `segments`."""

    frequency: Floats
    density: Floats
    segments: int


def checked(resolution: Frequency, rate: Frequency | None) -> tuple[Fraction, Fraction | None]:
    """Return both in Hz, unless no signal could have such a spectrum."""
    step, wanted = hertz(resolution, "resolution"), None if rate is None else hertz(rate, "rate")
    if wanted is not None:
        _line_count(step, float(wanted))
    return step, wanted


def welch(
    signal: "SampleSeries", resolution: Frequency, rate: Frequency | None, within: tuple[Times, Times] | None = None
) -> Densities:
    """`within` has the starts and the ends of spans, sorted by start. No segment reaches out of them."""
    none = Densities(np.empty(0), np.empty(0), 0)
    if resolution is None and not len(signal):  # See `Series._ticks`.
        return none
    step, _ = checked(resolution, rate)
    try:
        even, usable = _readings(signal, rate)
    except DefinitionError:
        if 2 * float(signal._known().durations().max(initial=0)) * step < signal.tick.per("s"):
            return none  # It has no segment at any rate, so a stub of a recording stops no report.
        raise
    if not len(even.firsts):
        return none
    lines, period = min(_line_count(step, one) for one in (even.rate, usable)), even.rate / float(step)
    firsts = _segments(*(_inside(even, *within) if within else (even.firsts, even.stops)), round(period))
    if not len(firsts):
        return none
    density = _mean_power(even.values, firsts, period, lines) / even.rate
    density[1 : math.ceil(period / 2 * (1 - _ROUNDING))] *= 2  # All but 0 Hz and half the rate have a mirror image.
    return Densities(np.arange(lines) * float(step.numerator) / float(step.denominator), density, len(firsts))


def _readings(signal: "SampleSeries", rate: Frequency | None) -> tuple[EvenReadings, float]:
    if rate is not None:
        return without_aliases(signal, rate)
    even = even_readings(signal)
    return even, even.rate


def _line_count(step: Fraction, rate: float) -> int:
    steps = rate / 2 / float(step) * (1 + _ROUNDING)
    if steps <= 1 + 2 * _ROUNDING:
        raise DefinitionError(
            f"The resolution of {float(step):g} Hz must be below half the signal's rate of {rate:g} Hz. Choose a "
            f'finer one, such as "{rate / 100:.2g}Hz".'
        )
    if steps >= MAX_LINES + 1:
        raise DefinitionError(
            f"A resolution of {float(step):g} Hz at a rate of {rate:g} Hz would make more than {MAX_LINES:,} lines. "
            "Choose a coarser one, or lower the rate with lowpass() and resample()."
        )
    return math.floor(steps) + 1


def _inside(even: EvenReadings, starts: Times, ends: Times) -> tuple[Indices, Indices]:
    """Cut the stretches to the spans. Those that overlap are joined, and those that only touch are not."""
    if not len(starts):
        return even.firsts[:0], even.stops[:0]
    times, starts, reach = common_axis(even.starts, starts, np.maximum.accumulate(ends))
    first, last = runs(np.append(False, starts[1:] < reach[:-1]))
    lows, highs = np.searchsorted(times, starts[first]), np.searchsorted(times, reach[last])
    highs[reach[last] == even.ends[-1]] = len(times)  # A closing reading is on the bound of a span that lasts to it.
    cuts = np.unique(np.concatenate([lows, highs, even.firsts, even.stops]))
    kept = _is_in(cuts[:-1], lows, highs) & _is_in(cuts[:-1], even.firsts, even.stops)
    return cuts[:-1][kept], cuts[1:][kept]


def _is_in(places: Indices, firsts: Indices, stops: Indices) -> Any:
    return places < np.append(0, stops)[np.searchsorted(firsts, places, side="right")]


def _segments(firsts: Indices, stops: Indices, length: int) -> Indices:
    """Return the first reading of each segment."""
    hop = length - length // 2
    counts = np.maximum((stops - firsts - length) // hop + 1, 0)
    return np.asarray(np.repeat(firsts - hop * (counts.cumsum() - counts), counts) + hop * np.arange(counts.sum()))


@np.errstate(all="ignore")
def _mean_power(values: Floats, firsts: Indices, period: float, lines: int) -> Floats:
    """`period` is the number of readings in one period of the first line."""
    window, transform = _designed(period, lines)
    every, total, at_once = sliding_window_view(values, len(window)), np.zeros(lines), _BLOCK // len(window) + 1
    for at in range(0, len(firsts), at_once):
        segments = every[firsts[at : at + at_once]]
        segments -= segments.mean(axis=1, keepdims=True)
        segments *= window
        found = transform(segments)[:, :lines]
        total += np.einsum("ij,ij->j", found.real, found.real) + np.einsum("ij,ij->j", found.imag, found.imag)
    total[np.isnan(total)] = np.inf  # The readings are finite, so a sum has overflowed.
    return np.asarray(total / (len(firsts) * np.square(window).sum()))


@lru_cache(maxsize=4)
def _designed(period: float, lines: int) -> tuple[Floats, Callable[[Floats], Any]]:
    """Return the window, and what takes segments to their lines."""
    from scipy.fft import rfft
    from scipy.signal import ZoomFFT, get_window

    length = round(period)
    if math.isclose(period, length, rel_tol=_ROUNDING):
        return get_window("hann", length), partial(rfft, overwrite_x=True)
    # The lines of an FFT would be off the multiples of the resolution, and so off those of other containers.
    return get_window("hann", length), ZoomFFT(length, lines, lines, fs=period)
