"""The amplitude of what repeats with the angle of a shaft."""

import numpy as np

from impulse.kernels._jit import Floats, Indices, Times, kernel

PARTS = 9  # Of a window. It moves on by one at a time, and its result stands for the middle one.
STANDSTILL = 0.05  # Of the highest speed in a window. A sensor need not read exactly 0.


@kernel
def speeds_at(times: Times, starts: Times, ends: Times, speeds: Floats, points: Times) -> Floats:
    """Read on the line between two readings. After the last before unknown time, only a steady speed is known."""
    n, found = len(speeds), np.full(len(points), np.nan)
    i = 0
    for k in range(len(points)):
        while i + 1 < n and starts[i + 1] <= points[k]:
            i += 1
        if not n or not starts[i] <= points[k] <= ends[i]:
            continue
        if i + 1 < n and ends[i] == starts[i + 1] and abs(speeds[i + 1]) < np.inf:
            share = float(points[k] - times[i]) / float(times[i + 1] - times[i])
            found[k] = speeds[i] + (speeds[i + 1] - speeds[i]) * share
        elif points[k] == times[i] or i == 0 or ends[i - 1] != starts[i] or speeds[i - 1] == speeds[i]:
            found[k] = speeds[i]
    return found


@kernel
def turns(
    times: Times, speeds: Floats, firsts: Indices, stops: Indices, step: float, minute: float, most: float, top: float
) -> Floats:
    """Return the revolutions from each reading to the next, and 0 where no window may reach across.

    That is between the stretches, where the shaft stands or reverses, and from `most` revolutions or the speed `top`
    on. `step` is the ticks between readings, or NaN if the times tell them.
    """
    found = np.zeros(len(times))
    for s in range(len(firsts)):
        for i in range(firsts[s], stops[s] - 1):
            speed = abs(speeds[i] + speeds[i + 1]) / 2
            turn = speed * (step if step > 0 else float(times[i + 1] - times[i])) / minute
            if speeds[i] * speeds[i + 1] > 0 and turn < most and speed < top:
                found[i] = turn
    return found


@kernel
def amplitudes(
    values: Floats, speeds: Floats, steps: Floats, order: float, revolutions: float
) -> tuple[Indices, Indices, Floats]:
    """Return per window the first reading of its middle part, the reading after that part, and the amplitude.

    `steps` are the `turns`. Each reading is summed up once, in its part, however long the window is.
    """
    n = len(values)
    firsts, stops, found = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n)
    sums, extremes, began = np.empty((PARTS, 3, 8)), np.empty((PARTS, 2)), np.empty(PARTS, np.int64)
    count, part, angle, before = 0, -1, 0.0, 0.0
    for i in range(n):
        if before == 0:
            part, angle = -1, 0.0
            if steps[i] == 0:
                continue
        angle += before
        while angle * PARTS >= (part + 1) * revolutions:
            part += 1
            at, middle = part % PARTS, part + PARTS // 2
            if part >= PARTS and extremes[:, 0].min() > STANDSTILL * extremes[:, 1].max():
                firsts[count], stops[count] = began[middle % PARTS], began[(middle + 1) % PARTS]
                found[count] = _fitted(sums, 2 * np.pi * at / PARTS)
                count += firsts[count] < stops[count]
            sums[at], extremes[at, 0], extremes[at, 1], began[at] = 0.0, np.inf, 0.0, i
        at, speed = part % PARTS, abs(speeds[i])
        extremes[at, 0], extremes[at, 1] = min(extremes[at, 0], speed), max(extremes[at, 1], speed)
        (cos, sin), (along, across), value = _phase(angle * order), _phase(angle / revolutions), values[i]
        terms = (1.0, cos, sin, cos * cos, cos * sin, value, value * cos, value * sin)
        for k in range(8):
            weighted = (before + steps[i]) * terms[k]
            sums[at, 0, k] += weighted
            sums[at, 1, k] += weighted * along
            sums[at, 2, k] += weighted * across
        before = steps[i]
    return firsts[:count].copy(), stops[:count].copy(), found[:count].copy()


@kernel
def _phase(cycles: float) -> tuple[float, float]:
    radians = 2 * np.pi * (cycles - np.floor(cycles))
    return np.cos(radians), np.sin(radians)


@kernel
def _fitted(sums: Floats, start: float) -> float:
    """Return the amplitude of the offset plus sine that fits best, under a Hann window which begins at that phase."""
    along, across, totals = np.cos(start), np.sin(start), np.zeros(8)
    for part in range(PARTS):
        for k in range(8):
            totals[k] += sums[part, 0, k] - along * sums[part, 1, k] - across * sums[part, 2, k]
    weight, c, s, cc, cs, x, xc, xs = totals
    cc, ss, cs = cc - c * c / weight, weight - cc - s * s / weight, cs - c * s / weight
    xc, xs = xc - x * c / weight, xs - x * s / weight
    return float(np.hypot(xc * ss - xs * cs, xs * cc - xc * cs) / (cc * ss - cs * cs))
