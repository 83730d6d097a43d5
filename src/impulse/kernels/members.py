"""The highest, the lowest and the sum of many signals at each time.

A tally has `times`, and `figures` with a column for each that holds until the next time. A time is repeated where a
sample has no length. The last column is always `NOTHING`.
"""

import numpy as np

from impulse.kernels._jit import Floats, Indices, Times, kernel

# The rows. Of the members that have a sample, those are known whose value is not NaN.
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
def add(tally: tuple[Times, Floats], starts: Times, ends: Times, values: Floats, ends_at_reading: bool) -> bool:
    """Add a signal to a tally, unless its times lack one of the signal's `bounds`. Tell whether it was added.

    The tally is a tuple so that it stays writable. Of `KNOWN` and `SAMPLED` this notes only the changes, which the
    caller sums up once all members are in.
    """
    times, figures = tally
    held, edges = _held_at(times, starts, ends, values, ends_at_reading)
    for first, stop in edges:
        highest, lowest, total = figures[HIGHEST, first:stop], figures[LOWEST, first:stop], figures[SUM, first:stop]
        stretch, unknown = held[first:stop], 0
        for at in range(len(stretch)):
            value = stretch[at]
            highest[at] = value if value > highest[at] else highest[at]
            lowest[at] = value if value < lowest[at] else lowest[at]
            total[at] += value if value == value else 0.0
            unknown += value != value
        for row in (KNOWN, SAMPLED):
            figures[row, first] += 1
            figures[row, stop] -= 1
        for at in range(first, stop if unknown else first):
            if held[at] != held[at]:
                figures[KNOWN, at] -= 1
                figures[KNOWN, at + 1] += 1
    return len(edges) > 0


@kernel
def _held_at(times: Times, starts: Times, ends: Times, values: Floats, ends_at_reading: bool) -> tuple[Floats, Indices]:
    """Return a signal's value at each time, and the first and the stop of each stretch in which it has samples.

    There are no stretches if the times lack one of its `bounds`. Outside the stretches, the values mean nothing.
    """
    n, gaps = len(starts), 0
    for i in range(n - 1):
        gaps += starts[i + 1] != ends[i]
    held, edges, first = np.empty(len(times)), np.empty((gaps + 1, 2), np.int64), 0
    for stretch in range(gaps + 1):
        stop = first + 1 if stretch < gaps else n
        while stop < n and starts[stop] == ends[stop - 1]:
            stop += 1
        end = ends[stop - 1]
        instants = stop - first - np.searchsorted(starts[first:stop], end)
        begin, finish = np.searchsorted(times, starts[first]), np.searchsorted(times, end) + instants
        closed = finish + (ends_at_reading and stop == n)
        if closed >= len(times) or times[closed] != end or times[begin] != starts[first]:
            return held, edges[:0]
        if not _hold(times[begin + 1 : finish + 1], ends[first:stop], values[first:stop], (held[begin:finish],)):
            return held, edges[:0]
        held[finish] = values[stop - 1]
        edges[stretch], first = (begin, closed), stop
    return held, edges


@kernel
def _hold(until: Times, ends: Times, values: Floats, out: tuple[Floats]) -> bool:
    """Write the value of touching samples up to each time. Tell whether all their ends are among those times.

    Whether a sample ends cannot be predicted, so there is no branch. Each step then waits for the one before it, and
    four quarters side by side take hardly longer than one.
    """
    held, size = out[0], len(until) // 4
    second, third, fourth = _ended(until, ends, size), _ended(until, ends, 2 * size), _ended(until, ends, 3 * size)
    a, b, c, d = np.uint64(0), np.uint64(second), np.uint64(third), np.uint64(fourth)
    b_until, c_until, d_until = until[size:], until[2 * size :], until[3 * size :]
    b_held, c_held, d_held = held[size:], held[2 * size :], held[3 * size :]
    for at in range(size):
        held[at], a = values[a], a + np.uint64(ends[a] == until[at])
        b_held[at], b = values[b], b + np.uint64(ends[b] == b_until[at])
        c_held[at], c = values[c], c + np.uint64(ends[c] == c_until[at])
        d_held[at], d = values[d], d + np.uint64(ends[d] == d_until[at])
    for at in range(4 * size, len(until)):
        held[at], d = values[d], d + np.uint64(ends[d] == until[at])
    return bool(a == second and b == third and c == fourth and d == len(ends))


@kernel
def _ended(until: Times, ends: Times, steps: int) -> int:
    """Return how many samples end within so many steps. Of those that end at one time, each takes a step."""
    if not steps:
        return 0
    time = until[steps - 1]
    repeats = steps - np.searchsorted(until, time)
    return int(min(np.searchsorted(ends, time) + repeats, np.searchsorted(ends, time, "right")))


@kernel
def join(tally: tuple[Times, Floats], a_times: Times, a: Floats, b_times: Times, b: Floats) -> None:
    """Fill a tally, whose times are the `union` of theirs, with the members of both."""
    times, figures = tally
    one, a_last, b_last = np.uint64(1), np.uint64(len(a_times) - 1), np.uint64(len(b_times) - 1)
    a_seen = b_seen = np.uint64(0)
    for at in range(len(times)):
        a_seen += np.uint64((a_seen <= a_last) & (a_times[min(a_seen, a_last)] == times[at]))
        b_seen += np.uint64((b_seen <= b_last) & (b_times[min(b_seen, b_last)] == times[at]))
        # Before its first time, this wraps around to a tally's last column.
        i, j = min(a_seen - one, a_last), min(b_seen - one, b_last)
        figures[HIGHEST, at] = b[HIGHEST, j] if b[HIGHEST, j] > a[HIGHEST, i] else a[HIGHEST, i]
        figures[LOWEST, at] = b[LOWEST, j] if b[LOWEST, j] < a[LOWEST, i] else a[LOWEST, i]
        figures[SUM, at] = a[SUM, i] + b[SUM, j]
        figures[KNOWN, at] = a[KNOWN, i] + b[KNOWN, j]
        figures[SAMPLED, at] = a[SAMPLED, i] + b[SAMPLED, j]
