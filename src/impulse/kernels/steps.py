"""How a signal answers steps of its setpoint. Progress is 0 at the signal's initial value and 1 at the setpoint."""

import numpy as np

from impulse.kernels._jit import Floats, Times, kernel

_ROUNDING = 1e-9  # So that 98 of 100 is within a band of 0.02.
_LATE = 1.5  # Channels of one logger stop up to a step of theirs apart, and a little more with jitter.


@kernel
def _value_at(tstarts: Times, tends: Times, values: Floats, time: float, just_before: bool) -> float:
    """Return the value that holds then, or NaN if none does or it is infinite."""
    if just_before:
        i = np.searchsorted(tstarts, time, "left") - 1
        holds = i >= 0 and tends[i] >= time
    else:
        i = np.searchsorted(tstarts, time, "right") - 1
        holds = i >= 0 and tends[i] > time
    return float(values[i]) if holds and np.isfinite(values[i]) else np.nan


@kernel
def _lasts_until(tstarts: Times, tends: Times, i: int, end: float) -> bool:
    """Tell whether sample `i` reaches that time, or is the channel's last and no further reading was due by then."""
    if tends[i] >= end or i < len(tends) - 1:
        return bool(tends[i] >= end)
    step = tends[i] - tstarts[i] if tends[i] > tstarts[i] or i == 0 else tends[i - 1] - tstarts[i - 1]
    return bool(end - tends[i] <= _LATE * step)


@kernel
def _held_until(
    tstarts: Times, tends: Times, values: Floats, start: float, end: float, margin: float
) -> tuple[float, float]:
    """Return when the setpoint leaves its value at `start` and by how much: 0 if it stays, NaN if it gets unknown."""
    first = i = int(np.searchsorted(tstarts, start, "right")) - 1
    while i + 1 < len(values) and tstarts[i + 1] == tends[i] < end:
        i += 1
        if not abs(values[i] - values[first]) <= margin:
            return tstarts[i], values[i] - values[first] if np.isfinite(values[i]) else np.nan
    return (end, 0.0) if _lasts_until(tstarts, tends, i, end) else (tends[i], np.nan)


@kernel
def _crossing(time: float, progress: float, next_time: float, next_progress: float, level: float) -> float:
    return time + (next_time - time) * min(1.0, (level - progress) / (next_progress - progress))


@kernel
def _response(
    tstarts: Times,
    tends: Times,
    values: Floats,
    start: float,
    end: float,
    initial: float,
    size: float,
    low: float,
    high: float,
    band: float,
) -> tuple[float, float, float]:
    """Return the rise time, the overshoot and the settling time of one step."""
    i = int(np.searchsorted(tstarts, start, "left"))
    known_until = max(start, tends[i - 1]) if i else start
    time, progress, peak, whole = 0.0, 0.0, 0.0, True
    began, rise, settled = np.inf if low else 0.0, np.inf, np.inf
    while i < len(values) and tstarts[i] < end:
        now, reached = float(tstarts[i] - start), (values[i] - initial) / size
        if not np.isfinite(reached):
            reached = np.nan
        follows = tstarts[i] <= known_until and not np.isnan(progress + reached)
        whole &= follows
        if whole and began == np.inf and reached >= low - _ROUNDING:
            began = _crossing(time, progress, now, reached, low)
        if whole and rise == np.inf and reached >= high - _ROUNDING:
            rise = _crossing(time, progress, now, reached, high) - began
        if abs(reached - 1) > band + _ROUNDING:
            settled = np.inf
        elif not follows:
            settled = np.nan
        elif settled == np.inf:
            settled = _crossing(time, progress, now, reached, 1 - band if progress < 1 else 1 + band)
        time, progress, peak, known_until = now, reached, max(peak, reached), tends[i]
        i += 1
    if not _lasts_until(tstarts, tends, i - 1, end):
        whole, settled = False, np.nan
    if not whole:
        return rise if rise < np.inf else np.nan, np.nan, settled
    return rise, 100 * max(0.0, peak - 1), settled


@kernel
def step_figures(
    tstarts: Times,
    tends: Times,
    values: Floats,
    set_starts: Times,
    set_ends: Times,
    set_values: Floats,
    starts: Times,
    ends: Times,
    low: float,
    high: float,
    band: float,
) -> Floats:
    """Return the rows rise time, overshoot, settling time, initial value and setpoint. Times are in ticks."""
    figures = np.full((5, len(starts)), np.nan)
    least, greatest = np.inf, -np.inf
    for value in set_values:
        if np.isfinite(value):
            least, greatest = min(least, value), max(greatest, value)
    for k in range(len(starts)):
        start = starts[k]
        initial = _value_at(tstarts, tends, values, start, True)
        if np.isnan(initial):
            initial = _value_at(tstarts, tends, values, start, False)
        target = _value_at(set_starts, set_ends, set_values, start, False)
        jump = abs(target - _value_at(set_starts, set_ends, set_values, start, True))
        size = target - initial
        figures[3, k], figures[4, k] = initial, target
        # Noise around a setpoint that is already reached must not be taken for a tiny step.
        if not abs(size) > band * (jump if jump > 0 else greatest - least) or not ends[k] > start:
            continue
        end, move = _held_until(set_starts, set_ends, set_values, start, ends[k], band * abs(size))
        rise, overshoot, settled = _response(tstarts, tends, values, start, end, initial, size, low, high, band)
        if np.isnan(move) or (rise == np.inf and move * size > 0):  # The second is a ramp.
            rise, overshoot, settled = rise if rise < np.inf else np.nan, np.nan, np.nan
        figures[0, k], figures[1, k], figures[2, k] = rise, overshoot, settled
    return figures
