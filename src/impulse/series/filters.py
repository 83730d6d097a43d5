"""Butterworth filters with no delay. SciPy designs and runs them, and is imported only once there are readings."""

from collections.abc import Iterator
from functools import lru_cache, partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from impulse.errors import DefinitionError, OperandError
from impulse.kernels._jit import Floats, Indices
from impulse.series.base import shared
from impulse.series.even import EvenReadings, even_readings, require_below_half
from impulse.series.frequencies import Frequency, hertz
from impulse.series.operators import is_number, type_name

if TYPE_CHECKING:
    from impulse.series.samples import SampleSeries

MAX_ORDER = 20
MAX_READINGS_PER_PERIOD = 1_000_000  # Beyond it, the rounding of the coefficients shows in the gain.
_CFC_FACTOR = 2.0775
_BLOCK = 1 << 18


class _Butterworth(NamedTuple):
    kind: str  # As SciPy calls it.
    cutoffs: tuple[float, ...]  # In Hz, rising.
    order: int
    name: str = "The cutoff"  # For messages.

    @property
    def padding(self) -> int:
        """The readings that `sosfiltfilt` mirrors at either end. A stretch must have more."""
        return 3 * (self.order * len(self.cutoffs) + 1)

    def check(self, rate: float) -> None:
        require_below_half(self.cutoffs[-1], rate, self.name)
        if self.cutoffs[0] * MAX_READINGS_PER_PERIOD < rate * (1 - 1e-9):
            raise DefinitionError(
                f"{self.name} of {self.cutoffs[0]:g} Hz is over {MAX_READINGS_PER_PERIOD:,} times lower than the "
                f"signal's rate of {rate:g} Hz, so the filter would be inexact. Lower the rate first, as in "
                f'resample("{self.cutoffs[-1] * 1000:g}Hz", method="mean").'
            )


def butterworth(
    signal: "SampleSeries", kind: str, order: int, rate: Frequency | None, **cutoffs: Frequency
) -> "SampleSeries":
    if not len(signal) and any(one is None for one in (order, *cutoffs.values())):  # See `Series._ticks`.
        return signal._with_values(shared(signal.values))
    if not isinstance(order, Integral) or isinstance(order, bool) or not 1 <= order <= MAX_ORDER:
        raise DefinitionError(f"The order of a filter is a whole number from 1 to {MAX_ORDER}, not {order!r}.")
    edges = tuple(float(hertz(cutoff, name)) for name, cutoff in cutoffs.items())
    if len(edges) > 1 and edges[0] >= edges[1]:
        raise DefinitionError(f"bandpass needs low to be below high, but they are {edges[0]:g} and {edges[1]:g} Hz.")
    return _filtered(signal, _Butterworth(kind, edges, int(order)), rate)


def channel_class(signal: "SampleSeries", cfc: float, rate: Frequency | None) -> "SampleSeries":
    if cfc is None and not len(signal):
        return signal._with_values(shared(signal.values))
    if not is_number(cfc):
        raise OperandError(f"cfc takes the class as a number, such as 60 or 1000, not {type_name(cfc)}.")
    number = float(hertz(cfc, "The class"))
    return _filtered(signal, _Butterworth("lowpass", (_CFC_FACTOR * number,), 2, f"CFC {number:g}'s cutoff"), rate)


def _filtered(signal: "SampleSeries", design: _Butterworth, rate: Frequency | None) -> "SampleSeries":
    if rate is not None:
        design.check(float(hertz(rate, "rate")))
    even = even_readings(signal, rate, fewest=design.padding + 1)
    is_new = len(even.values) and not np.may_share_memory(even.values, signal.values)
    values = even.values if is_new else np.empty_like(even.values)
    values[_outside(even)] = np.nan
    if len(even.firsts):
        design.check(even.rate)
        _run(design, even, values)
    if even.is_resampled:
        return signal._on_own_clock(even.starts, even.ends, values)._unknown_if_all_nan()
    result = signal.trusted(shared(even.starts), shared(even.ends), values, signal.tick)
    return result._from(signal._origin)._unknown_if_all_nan()


def _outside(even: EvenReadings) -> Indices:
    """Return the readings that are in no stretch."""
    firsts = np.append(0, even.stops)
    counts = np.append(even.firsts, len(even.values)) - firsts
    return np.asarray(np.arange(counts.sum()) + np.repeat(firsts + counts - counts.cumsum(), counts))


def _run(design: _Butterworth, even: EvenReadings, into: Floats) -> None:
    run = partial(_forth_and_back, *_designed(design, even.rate), design.padding)
    for firsts, length in _equally_long(even):
        if len(firsts) == 1:
            stretch = np.s_[None, firsts[0] : firsts[0] + length]
            run(even.values[stretch], into[stretch])
        else:
            places = firsts[:, None] + np.arange(length)
            run(rows := even.values[places], rows)
            into[places] = rows


def _equally_long(even: EvenReadings) -> Iterator[tuple[Indices, int]]:
    """Yield the first readings of stretches of one length. A signal in shreds then takes few calls of SciPy."""
    lengths = even.stops - even.firsts
    order = np.argsort(lengths, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        length = int(lengths[group[0]])
        at_once = max(_BLOCK // length, 1)
        for at in range(0, len(group), at_once):
            yield even.firsts[group[at : at + at_once]], length


@lru_cache(maxsize=256)
def _designed(design: _Butterworth, rate: float) -> tuple[Floats, Floats]:
    """Return the second-order sections, and their state after an input that has always been 1."""
    from scipy.signal import butter, sosfilt_zi

    cutoffs = design.cutoffs if len(design.cutoffs) > 1 else design.cutoffs[0]
    sections = butter(design.order, cutoffs, design.kind, fs=rate, output="sos")
    return sections, sosfilt_zi(sections)[:, None]


@np.errstate(all="ignore")
def _forth_and_back(sections: Floats, at_rest: Floats, padding: int, rows: Floats, into: Floats) -> None:
    """Do to each row exactly what `sosfiltfilt` does, but in blocks, which spares its copies. `into` may be `rows`."""
    from scipy.signal import sosfilt

    def run(lead: Floats, source: Floats, target: Floats) -> Any:
        _, state = sosfilt(sections, lead, zi=at_rest * lead[:, :1])
        for at in range(0, source.shape[1], _BLOCK):
            target[:, at : at + _BLOCK], state = sosfilt(sections, source[:, at : at + _BLOCK], zi=state)
        return state

    head, tail = 2 * rows[:, :1] - rows[:, padding:0:-1], 2 * rows[:, -1:] - rows[:, -2 : -padding - 2 : -1]
    tail, _ = sosfilt(sections, tail, zi=run(head, rows, into))
    run(tail[:, ::-1], into[:, ::-1], into[:, ::-1])
