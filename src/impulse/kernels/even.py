"""Stretches of readings, how evenly they are spaced, and the values between them."""

import numpy as np

from impulse.kernels._jit import Floats, Indices, Times, kernel


@kernel
def finite_stretches(starts: Times, ends: Times, values: Floats) -> tuple[Indices, Indices]:
    """Return the first sample of each run of touching, finite ones, and the sample after its last."""
    n = len(values)
    firsts, stops = np.empty(n, np.int64), np.empty(n, np.int64)
    i = count = 0
    while 0 <= i < n:
        first = i
        i += 1
        if abs(values[first]) < np.inf:
            while 0 < i < n and abs(values[i]) < np.inf and starts[i] == ends[i - 1]:
                i += 1
            firsts[count], stops[count] = first, i
            count += 1
    return firsts[:count].copy(), stops[:count].copy()


@kernel
def spacing(times: Times, firsts: Indices, stops: Indices) -> tuple[float, float, float]:
    """Return the shortest and the longest step in the stretches, and the furthest that a time is from even spacing."""
    shortest, longest, furthest = np.inf, 0.0, 0.0
    for s in range(len(firsts)):
        own, later = times[firsts[s] : stops[s]], times[firsts[s] + 1 : stops[s]]
        if not len(later):
            continue
        least = most = later[0] - own[0]
        for k in range(len(later)):
            step = later[k] - own[k]
            least, most = step if step < least else least, step if step > most else most
        shortest, longest, usual = min(shortest, least), max(longest, most), (own[-1] - own[0]) / len(later)
        # Within such a stride, times stray by under a thousandth of a step.
        stride = max(int(min(usual / 1000 / (most - least), len(own))), 1)
        for k in range(0, len(own), stride):
            furthest = max(furthest, abs(own[k] - own[0] - k * usual))
    return shortest, longest, furthest


@kernel
def steps_near(times: Times, firsts: Indices, stops: Indices, length: float, slack: float) -> int:
    """Count the steps in the stretches that have that length."""
    count = 0
    for s in range(len(firsts)):
        own = times[firsts[s] : stops[s]]
        for k in range(1, len(own)):
            count += abs(float(own[k] - own[k - 1]) - length) <= slack
    return count


@kernel
def linear(times: Times, starts: Times, ends: Times, values: Floats, points: Times, late: Floats) -> Floats:
    """Read on the straight line between two readings, or hold one that no finite reading follows directly.

    Each point lies in a sample. If `late` is not empty, it has the fraction of a tick to add to each.
    """
    n, found = len(values), np.empty(len(points))
    i = 0
    for k in range(len(points)):
        while i + 1 < n and starts[i + 1] <= points[k]:
            i += 1
        j, offset = i, float(points[k] - times[i]) + (late[k] if len(late) else 0.0)
        if offset < 0 and i > 0 and ends[i - 1] == starts[i]:
            j, offset = i - 1, offset + float(times[i] - times[i - 1])
        change = values[j + 1] - values[j] if j + 1 < n and ends[j] == starts[j + 1] else np.nan
        if abs(change) < np.inf:
            found[k] = values[j] + change * (offset / float(times[j + 1] - times[j]))
        else:
            found[k] = values[i]
    return found
