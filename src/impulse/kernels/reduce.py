"""Reductions that weigh samples by their length and skip NaN."""

import numpy as np

from impulse.kernels._jit import Floats, Indices, Times, kernel


@kernel
def area(starts: Times, ends: Times, values: Floats) -> tuple[float, float]:
    """Return value times length, summed, and the length that went into it. The sum is NaN if all values are."""
    total, time, seen = 0.0, 0, False
    for i in range(len(values)):
        if values[i] == values[i]:
            seen = True
            if ends[i] > starts[i]:  # An infinite value that lasts no time adds nothing.
                total += values[i] * (ends[i] - starts[i])
                time += ends[i] - starts[i]
    return total if seen else np.nan, time


@kernel
def per_group(
    starts: Times, ends: Times, values: Floats, groups: Indices, count: int, unweighted: bool
) -> tuple[Floats, Floats, Floats]:
    """Return the minimum, maximum and mean of each group. `groups` does not decrease."""
    lows, highs, means = np.empty(count), np.empty(count), np.empty(count)
    i = 0
    for group in range(count):
        low = high = np.nan
        total = weights = 0.0
        while i < len(values) and groups[i] == group:
            value, weight = values[i], 1.0 if unweighted else float(ends[i] - starts[i])
            i += 1
            if value == value:
                low = low if low < value else value
                high = high if high > value else value
                if weight:
                    total += value * weight
                    weights += weight
        lows[group], highs[group], means[group] = low, high, total / weights if weights else np.nan
    return lows, highs, means
