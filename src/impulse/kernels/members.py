"""The highest, the lowest and the sum of many signals at each time.

A tally has `times`, and `rows` of which each holds from its time until the next. A time is repeated where a sample
has no length. The last row is always `NOTHING`.
"""

import numpy as np

from impulse.kernels._jit import Floats, Times, kernel

# The columns. Of the members that have a sample, those are known whose value is not NaN.
HIGHEST, LOWEST, SUM, KNOWN, SAMPLED = range(5)
NOTHING = (-np.inf, np.inf, 0.0, 0.0, 0.0)


@kernel
def bounds(starts: Times, ends: Times, ends_at_reading: bool) -> Times:
    """Return the times of one signal's tally. With `ends_at_reading`, its last value also holds at its very end."""
    n, gaps = len(starts), 0
    for i in range(n - 1):
        gaps += starts[i + 1] != ends[i]
    times, count = np.empty(n + gaps + 1 + ends_at_reading, starts.dtype), 0
    for i in range(n):
        times[count] = starts[i]
        count += 1
        if gaps and i + 1 < n and starts[i + 1] != ends[i]:
            times[count] = ends[i]
            count += 1
    times[count:] = ends[-1]
    return times


@kernel
def union(a: Times, b: Times) -> Times:
    """Merge sorted times. Each is there as often as on the side that has it more often."""
    n, m = len(a), len(b)
    times = np.empty(n + m, a.dtype)
    i = j = count = np.uint64(0)  # Unsigned, which spares every access a test for a negative index.
    while i < np.uint64(n) and j < np.uint64(m):
        mine, theirs = a[i], b[j]
        times[count] = min(mine, theirs)
        i, j, count = i + np.uint64(mine <= theirs), j + np.uint64(theirs <= mine), count + np.uint64(1)
    rest = a[i:] if i < np.uint64(n) else b[j:]
    times[count:][: len(rest)] = rest
    return times[: int(count) + len(rest)]


@kernel
def add(tally: tuple[Times, Floats], starts: Times, ends: Times, values: Floats, ends_at_reading: bool) -> None:
    """Add a signal to a tally whose times include its `bounds`. The tally is a tuple so that it stays writable."""
    times, rows = tally
    n, first, at = len(starts), 0, 0
    while first < n:
        last = first
        while last + 1 < n and starts[last + 1] == ends[last]:
            last += 1
        while times[at] < starts[first]:
            at += 1
        i, row, final = np.uint64(first), np.uint64(at), np.uint64(last)
        while i < final:  # No branch tells whether the member changes, since that cannot be predicted.
            _count(rows, row, values[i])
            row += np.uint64(1)
            i += np.uint64(starts[i + np.uint64(1)] == times[row])
        at = int(row)
        _count(rows, at, values[last])
        at += 1
        while times[at] < ends[last]:
            _count(rows, at, values[last])
            at += 1
        first = last + 1
    if ends_at_reading:
        _count(rows, at, values[-1])


@kernel
def _count(rows: Floats, at: int | np.uint64, value: float) -> None:
    rows[at, SAMPLED] += 1
    if value == value:
        rows[at, HIGHEST] = value if value > rows[at, HIGHEST] else rows[at, HIGHEST]
        rows[at, LOWEST] = value if value < rows[at, LOWEST] else rows[at, LOWEST]
        rows[at, SUM] += value
        rows[at, KNOWN] += 1


@kernel
def joined(a_times: Times, a: Floats, b_times: Times, b: Floats) -> tuple[Times, Floats]:
    """Return the tally of the members of both."""
    times = union(a_times, b_times)
    rows = np.empty((len(times), 5))
    i = j = -1  # Before its first time, a tally has what its last row has.
    for at in range(len(times)):
        i += i + 1 < len(a) and a_times[i + 1] == times[at]
        j += j + 1 < len(b) and b_times[j + 1] == times[at]
        rows[at, HIGHEST] = max(a[i, HIGHEST], b[j, HIGHEST])
        rows[at, LOWEST] = min(a[i, LOWEST], b[j, LOWEST])
        for column in (SUM, KNOWN, SAMPLED):
            rows[at, column] = a[i, column] + b[j, column]
    return times, rows
