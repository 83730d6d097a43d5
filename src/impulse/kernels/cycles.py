"""Rainflow counting by ASTM E1049, section 5.4.4."""

import numpy as np

from impulse.kernels._jit import Floats, Indices, kernel


@kernel
def _reversals(values: Floats, out: Floats) -> int:
    """Write the first reading, each peak and valley, and the last reading. Return how many those are."""
    first = 0
    while first < len(values) and np.isnan(values[first]):
        first += 1
    if first == len(values):
        return 0
    last = out[0] = values[first]
    top, direction = np.uint64(0), 2
    for value in values[first + 1 :]:
        if value != last and not np.isnan(value):
            # Noise turns at random, so a branch on the direction would be mispredicted half the time.
            rising = int(value > last)
            top += np.uint64(rising != direction)
            direction, last, out[top] = rising, value, value
    return int(np.int64(top)) + 1


@kernel
def _record(out: Floats, found: int, one: float, other: float, count: float, gate: float) -> int:
    row = np.uint64(found)  # Unsigned, to spare the test for a negative index.
    out[row, 0], out[row, 1], out[row, 2] = abs(one - other), (one + other) / 2, count
    return found + (abs(one - other) >= gate)


@kernel
def _count(stack: Floats, gate: float, out: Floats) -> int:
    """Write the range, mean and count of each cycle in these reversals, which are used up. Return how many."""
    bottom, top, found = 0, 0, 0
    for i in range(1, len(stack)):
        newest = stack[i]
        while top > bottom:
            one, other = stack[np.uint64(top)], stack[np.uint64(top - 1)]
            if abs(newest - one) < abs(one - other):
                break
            if top == bottom + 1:  # The range holds the starting point.
                found, bottom = _record(out, found, one, other, 0.5, gate), top
            else:
                found, top = _record(out, found, one, other, 1.0, gate), top - 2
        top += 1
        stack[np.uint64(top)] = newest
    for i in range(bottom, top):
        found = _record(out, found, stack[i + 1], stack[i], 0.5, gate)
    return found


@kernel
def reversals(values: Floats) -> Floats:
    out = np.empty(len(values))
    return out[: _reversals(values, out)]


@kernel
def count_cycles(values: Floats, gate: float) -> Floats:
    """Return the range, mean and count of each cycle."""
    turns = np.empty(len(values))
    count = _reversals(values, turns)
    out = np.empty((count, 3))
    return out[: _count(turns[:count], gate, out)]


@kernel
def _fully_reversed(size: float, mean: float, sensitivity: float) -> float:
    """Return the range about a mean of 0 that does the same damage, by the FKM rule."""
    if 2 * mean > size:  # All in tension, where the line in the Haigh diagram is a third as steep.
        return (1 + sensitivity) * (3 * size + 2 * sensitivity * mean) / (3 + sensitivity)
    return size + sensitivity * max(2 * mean, -size)  # All in compression, it is level.


@kernel
def _power(base: float, slope: float) -> float:
    """Slopes are mostly whole numbers, for which multiplying is several times quicker."""
    if not (0 < slope <= 32 and slope == int(slope)):
        return float(base**slope)
    result = base
    for _ in range(1, int(slope)):
        result *= base
    return result


@kernel
def damage_sums(
    values: Floats, found: Indices, gate: float, sensitivity: float, pivot: float, upper: float, lower: float
) -> Floats:
    """Sum count * (range / pivot)^slope over the cycles of each run of samples; NaN for a run with no reading.

    Ranges are first corrected for their mean. The slope is `upper` for those from `pivot` on, and `lower` below it.
    """
    sums, turns, cycles = np.zeros(found.shape[1]), np.empty(len(values)), np.empty((len(values), 3))
    for k in range(len(sums)):
        count = _reversals(values[found[0, k] : found[1, k]], turns)
        if not count or np.isnan(gate):
            sums[k] = np.nan
        for i in range(_count(turns[:count], gate, cycles)):
            size = cycles[i, 0]
            if sensitivity and size < np.inf:
                size = _fully_reversed(size, cycles[i, 1], sensitivity)
            sums[k] += cycles[i, 2] * _power(size / pivot, upper if size >= pivot else lower)
    return sums
