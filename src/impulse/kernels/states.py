"""Stretches in which a signal stays in one state."""

import numpy as np

from impulse.kernels._jit import Floats, Indices, Times, kernel


@kernel
def stretches(starts: Times, ends: Times, states: Floats) -> tuple[Indices, Indices]:
    """Return the first and the last sample of each run of touching samples in one state. NaN is in none.

    A sample of no length is passed over, since the next one takes its place. The closing sample counts.
    """
    n = len(starts)
    firsts, lasts = np.empty(n, np.int64), np.empty(n, np.int64)
    count = last = 0
    for i in range(n):
        if states[i] == states[i] and (starts[i] < ends[i] or i == n - 1):
            if count == 0 or states[i] != states[last] or starts[i] != ends[last]:
                firsts[count] = i
                count += 1
            lasts[count - 1] = last = i
    return firsts[:count], lasts[:count]


@kernel
def steadied(starts: Times, ends: Times, values: Floats, firsts: Indices, lasts: Indices, shortest: float) -> Floats:
    """Give the stretches under `shortest` the value before them, which after unknown time is NaN."""
    steady = np.full(len(values), np.nan)
    held = np.nan
    for run in range(len(firsts)):
        first, last = firsts[run], lasts[run]
        is_long = ends[last] - starts[first] >= shortest
        if run and ends[lasts[run - 1]] == starts[first]:
            first = lasts[run - 1] + 1  # With the samples of no length in between.
        else:
            held = np.nan
        for i in range(first, last + 1):
            if is_long and (starts[i] < ends[i] or i == last):
                held = values[i]
            steady[i] = held
    return steady


@kernel
def numbered(values: Floats, most: int) -> tuple[Floats, Indices]:
    """Return the distinct values as they appear, and each value's place among them. Stops at one more than `most`."""
    distinct, places = np.empty(most + 1), np.empty(len(values), np.int64)
    slots, count = np.full(4 * (most + 1), -1), 0  # A hash table, so that the time is linear.
    words = (values + 0.0).view(np.uint64)  # Adding turns -0 into 0.
    for i in range(len(values)):
        mixed = (words[i] ^ (words[i] >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.int64(((mixed >> np.uint64(32)) * np.uint64(len(slots))) >> np.uint64(32))
        while slots[slot] >= 0 and distinct[slots[slot]] != values[i]:
            slot = (slot + 1) % len(slots)
        if slots[slot] < 0:
            slots[slot], distinct[count] = count, values[i]
            count += 1
            if count > most:
                break
        places[i] = slots[slot]
    return distinct[:count], places
