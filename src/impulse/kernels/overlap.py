"""Look up many instants or instances among stretches of time, which are sorted and do not overlap each other.

The cost is that of one pass over both, however long the instances are and however they overlap.
"""

import numpy as np

from impulse.kernels._jit import Indices, Times, kernel


@kernel
def first_reaching(starts: Times, ends: Times, times: Times) -> Indices:
    """Return for each of the sorted times the stretch that holds it, else the next one, else `len(starts)`."""
    found, i = np.empty(len(times), np.int64), 0
    for k in range(len(times)):
        while i < len(starts) and ends[i] <= times[k] and starts[i] < times[k]:
            i += 1
        found[k] = i
    return found


@kernel
def begun_before(starts: Times, times: Times, order: Indices) -> Indices:
    """Return for each time the number of stretches that start before it. `order` sorts the times."""
    found, i = np.empty(len(times), np.int64), 0
    for k in order:
        while i < len(starts) and starts[i] < times[k]:
            i += 1
        found[k] = i
    return found


@kernel
def shared_time(starts: Times, ends: Times, lows: Times, highs: Times, first: Indices, stop: Indices) -> Times:
    """Return the time that each `[low, high)` shares with its stretches, from `first` up to `stop`."""
    before = np.zeros(len(starts) + 1, starts.dtype)
    for i in range(len(starts)):
        before[i + 1] = before[i] + (ends[i] - starts[i])
    shared = np.zeros(len(lows), starts.dtype)
    for k in range(len(lows)):
        i, last = first[k], stop[k] - 1
        if i <= last:  # The outer two are not taken from the running sum, so that on floats one stretch is exact.
            shared[k] = min(ends[i], highs[k]) - max(starts[i], lows[k])
        if i < last:
            shared[k] += (before[last] - before[i + 1]) + (min(ends[last], highs[k]) - starts[last])
    return shared
