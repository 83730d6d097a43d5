"""A signal's readings at an even rate, stretch by stretch, as filters and spectra need them."""

import math
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from impulse.errors import DefinitionError
from impulse.kernels import even as kernels
from impulse.kernels._jit import Floats, Indices, Times
from impulse.series import grids
from impulse.series.arrays import distinct
from impulse.series.frequencies import Frequency, hertz
from impulse.series.readings import Readings, Taken, runs, touching

if TYPE_CHECKING:
    from impulse.series.samples import SampleSeries

_NO_JITTER = 0.01  # Of a step. Reading between times that are so nearly even would do more harm than they do.
_SAME_RATE = 1e-4
_NEARLY = 0.05  # A rate that is asked for stands for the signal's own, if that is so near.
_PATTERN = 8  # So many doubled steps, evenly spread, are rounding. Fewer may be readings that were missed.


class EvenReadings(NamedTuple):
    """Readings that each hold over `[start, end)`. `values[firsts[k] : stops[k]]` are finite and evenly spaced."""

    rate: float  # Per second. NaN only if there is no stretch.
    starts: Times
    ends: Times
    values: Floats  # With the NaN and infinite ones between the stretches. They may be the signal's own.
    firsts: Indices
    stops: Indices
    is_resampled: bool = False

    def require_below_half(self, frequency: float, name: str) -> None:
        if len(self.firsts):
            require_below_half(frequency, self.rate, name)


def require_below_half(frequency: float, rate: float, name: str) -> None:
    """Refuse a frequency that readings at this rate cannot show. `name` is like "The cutoff"."""
    if frequency >= rate / 2 * (1 - 1e-9):
        raise DefinitionError(
            f"{name} of {frequency:g} Hz must be below half the signal's rate of {rate:g} Hz. Choose one below "
            f"{rate / 2:g} Hz, or give a higher rate= to read between the readings."
        )


def even_readings(signal: "SampleSeries", rate: Frequency | None = None, fewest: int = 2) -> EvenReadings:
    """Return the stretches with no gap, NaN or infinity that have at least `fewest` readings, and their rate.

    A steady clock is taken as it is, also if its stamps are rounded. Any other is resampled linearly at its usual
    rate, or at `rate`, on a grid that starts anew with each stretch. With neither, it is a `DefinitionError`.
    """
    wanted = None if rate is None else hertz(rate, "rate")
    second = signal.tick.per("s")
    if wanted is not None:
        signal, step = grids.on_axis_for_rate(signal, wanted)
    found = signal._readings()
    taken = found.taken()
    firsts, stops = found.stretches(taken)
    own = EvenReadings(math.nan, taken.starts, taken.ends, taken.values, firsts, stops)
    if not len(firsts) or (wanted is None and (stops - firsts).max() < fewest):
        return own._replace(firsts=firsts[:0], stops=stops[:0])
    steady, doubt = steady_rate(taken.times, firsts, stops, second)
    likely = float(max(np.rint(steady), 1) if wanted is None else wanted)
    if abs(steady - likely) <= doubt:
        even = own._replace(rate=likely)
    elif wanted is not None:
        even = _resampled(taken, float(wanted), step)
    elif not math.isnan(steady):
        even = own._replace(rate=steady)
    else:
        usual = _usual_rate(found, second)
        even = _resampled(taken, usual, Fraction(second) / Fraction(usual))
    long = even.stops - even.firsts >= fewest
    return even._replace(firsts=even.firsts[long], stops=even.stops[long])


def without_aliases(signal: "SampleSeries", rate: Frequency) -> tuple[EvenReadings, float]:
    """Return even readings for the frequencies up to half of `rate`, and that rate, or the signal's own if lower.

    Resampling below the signal's own rate would fold high frequencies down, so it is done at a multiple of `rate`,
    and a steady clock is not resampled at all.
    """
    wanted, found, second = float(hertz(rate, "rate")), signal._readings(), signal.tick.per("s")
    times, starts, ends, values = found.taken()
    firsts, stops = kernels.finite_stretches(starts, ends, values)
    own = steady_rate(times, firsts, stops, second)[0]
    if not math.isnan(own):
        even = even_readings(signal)
        return even, min(even.rate, wanted)
    usual = found.rate(second)
    ticks = float((times[stops - 1] - times[firsts]).sum())
    mean = second * float((stops - firsts - 1).sum()) / ticks if ticks else wanted
    multiple = max(math.ceil((mean if math.isnan(usual) else usual) / wanted - _NEARLY), 1)
    even = even_readings(signal, wanted * multiple)
    return even, usual if usual < wanted * (1 - _NEARLY) else wanted


def _usual_rate(found: Readings, second: float) -> float:
    if not math.isnan(rate := found.rate(second)):
        return float(rate)
    steps = np.diff(distinct(found.starts))
    if found.on_one_clock:
        cause, step = "has no steady rate", np.median(steps)
    else:
        cause, step = "combines channels that were not read at the same times", steps.mean()
    example = f"{float(f'{second / step:.2g}'):g}Hz"
    raise DefinitionError(f'This signal {cause}. Give the rate at which to read it, as in rate="{example}".')


def steady_rate(times: Times, firsts: Indices, stops: Indices, second: float) -> tuple[float, float]:
    """Return the rate that all stretches keep to, and by how much their stamps leave it open; or NaN."""
    counts, spans = (stops - firsts - 1).astype(np.float64), (times[stops - 1] - times[firsts]).astype(np.float64)
    if not counts.any():
        return math.nan, 0
    step = float((spans * counts).sum() / (counts * counts).sum())  # Long stretches tell it best.
    shortest, longest, furthest = kernels.spacing(times, firsts, stops)
    furthest = max(furthest, (np.abs(spans - counts * step) - _SAME_RATE * spans).max() / 2)
    grain = longest - shortest
    if furthest > _NO_JITTER * step and not (
        furthest <= 1.01 * grain and _is_rounded(times, firsts, stops, shortest, longest)
    ):
        return math.nan, 0
    return second / step, second / step * max(grain / spans.max(), 1e-9)


def _is_rounded(times: Times, firsts: Indices, stops: Indices, shortest: float, longest: float) -> bool:
    """Tell whether all steps are one of two neighbouring multiples of what the stamps were rounded to."""
    grain = longest - shortest
    multiple = round(shortest / grain)
    if not multiple or abs(shortest / grain - multiple) > 0.05:
        return False
    counts = [kernels.steps_near(times, firsts, stops, length, grain / 100) for length in (shortest, longest)]
    return sum(counts) == (stops - firsts - 1).sum() and (multiple > 1 or min(counts) >= _PATTERN)


def _resampled(taken: Taken, rate: float, step: Fraction) -> EvenReadings:
    finite = np.isfinite(taken.values)
    first, last = runs(touching(taken.starts, taken.ends) & (finite == np.roll(finite, 1)))
    block_starts = taken.starts[first]
    cells = grids.grid(block_starts, taken.ends[last], step)
    starts, ends = grids.closed_cells(cells, taken.starts, taken.ends)
    values = kernels.linear(*taken, starts, grids.rounding(starts, block_starts, step))
    return EvenReadings(rate, starts, ends, values, *kernels.finite_stretches(starts, ends, values), True)
