"""Load cycles in a signal's readings, and the damage that they do. Time plays no part; NaN readings are skipped.

## How cycles are counted

These rules hold for `rainflow`, the damage methods, `RainflowHistogram` and `DamageAggregator`. The two aggregations
add them to their `description` in gold.

- Cycles are counted by ASTM E1049. The first and the last reading are reversals, and the residue counts as half cycles.
- A range is peak to peak. Cycles with a range under `gate` are dropped.
- NaN and gaps are skipped, so the load before a dropout pairs with the load after it. The same holds for the time that
  `where` cuts out, and for the time between an event's instances in a histogram.
- Each container is counted on its own.
- Damage is summed over the exact cycles, never over bins. It is NaN for a signal with no reading.
"""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from impulse.errors import DefinitionError
from impulse.kernels._jit import Floats, Indices
from impulse.kernels.cycles import count_cycles, damage_sums, reversals

DIRECTIONS = ("rising", "falling", "both")


class Cycles(NamedTuple):
    """One member per cycle, in the order counted. A count is 1, or 0.5 for a half cycle."""

    ranges: Floats
    means: Floats
    counts: Floats


@dataclass(frozen=True)
class SNCurve:
    """A part fails after `cycles` cycles of `amplitude`, and after `cycles * (amplitude / a) ** slope` cycles of `a`.

    An amplitude is half a range. Beyond `knee_cycles` the slope is `knee_slope`; the default makes the knee an
    endurance limit, below which cycles do no damage.

    With no knee, that is Miner's elementary rule, and with a knee alone his original one. Haibach's rule has the
    `knee_slope` `2 * slope - 1`.
    """

    slope: float
    amplitude: float
    cycles: float
    knee_cycles: float | None = None
    knee_slope: float = math.inf

    def __post_init__(self) -> None:
        for name in ("slope", "amplitude", "cycles"):
            positive(name, getattr(self, name))
        if self.knee_slope != math.inf:
            positive("knee_slope", self.knee_slope)
            if self.knee_cycles is None:
                raise DefinitionError("knee_slope is the slope beyond the knee, so it needs knee_cycles.")
        if self.knee_cycles is not None and positive("knee_cycles", self.knee_cycles) < self.cycles:
            raise DefinitionError(
                f"The reference point must not lie beyond the knee, but cycles is {self.cycles} and knee_cycles "
                f"{self.knee_cycles}."
            )


def positive(name: str, number: Any) -> float:
    if not isinstance(number, Real) or not 0 < float(number) < math.inf:
        raise DefinitionError(f"{name} must be a finite number above 0, not {number!r}.")
    return float(number)


def checked_gate(gate: Any) -> float:
    # NaN passes: that is what a gate such as `0.05 * load.max()` is where there is no reading.
    if not isinstance(gate, Real) or gate < 0:
        raise DefinitionError(f"gate is the least range that counts, so a number of at least 0, not {gate!r}.")
    return float(gate)


def fixed_gate(gate: Any) -> float:
    return checked_gate(gate) and positive("gate", gate)


def checked_sensitivity(sensitivity: Any) -> float:
    if not isinstance(sensitivity, Real) or not 0 <= float(sensitivity) < 1:
        raise DefinitionError(
            f"mean_stress_sensitivity must be a number from 0 to under 1, such as 0.3, not {sensitivity!r}."
        )
    return float(sensitivity)


def checked_curve(curve: Any) -> SNCurve:
    if not isinstance(curve, SNCurve):
        raise DefinitionError(f"Miner's sum needs an SNCurve(slope, amplitude, cycles), not {curve!r}.")
    return curve


def rules(gate: float) -> str:
    gated = f" Ranges under {gate:g} are dropped." if gate else ""
    return (
        "Rainflow count by ASTM E1049: the first and last readings are reversals, and the residue counts as half "
        f"cycles.{gated} NaN and gaps are skipped."
    )


def rainflow(values: Floats, gate: float) -> Cycles:
    return Cycles(*count_cycles(values, checked_gate(gate)).T)


def level_crossings(values: Floats, levels: Floats, direction: str) -> Floats:
    """Count, for each of the sorted levels, the changes between being below it and being at or above it."""
    reached = np.searchsorted(levels, reversals(values), side="right")
    before, after = reached[:-1], reached[1:]
    if direction != "both":
        chosen = after > before if direction == "rising" else after < before
        before, after = before[chosen], after[chosen]
    entered, left = (np.bincount(pick(before, after), minlength=len(levels) + 1) for pick in (np.minimum, np.maximum))
    return np.cumsum(entered - left, dtype=np.float64)[:-1]


# These give one number for each run of readings in `found`, whose rows are where the runs start and stop.


def pseudo_damage(values: Floats, found: Indices, slope: float, gate: float, sensitivity: float = 0.0) -> Floats:
    slope = positive("slope", slope)
    return damage_sums(values, found, checked_gate(gate), checked_sensitivity(sensitivity), 1.0, slope, slope)


def miner_damage(values: Floats, found: Indices, curve: SNCurve, gate: float, sensitivity: float = 0.0) -> Floats:
    checked_curve(curve)
    cycles, lower = (curve.cycles, curve.slope) if curve.knee_cycles is None else (curve.knee_cycles, curve.knee_slope)
    pivot = 2 * curve.amplitude * (curve.cycles / cycles) ** (1 / curve.slope)
    counting = checked_gate(gate), checked_sensitivity(sensitivity)
    return damage_sums(values, found, *counting, float(pivot), float(curve.slope), float(lower)) / cycles


def equivalent_load(damage: Floats, slope: float, cycles: float) -> Floats:
    """Return the range of which that many cycles do the given pseudo-damage."""
    return np.power(damage / positive("cycles", cycles), 1 / slope)
