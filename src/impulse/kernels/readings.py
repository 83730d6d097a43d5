"""From stored samples back to their readings."""

import numpy as np

from impulse.kernels._jit import Floats, Indices, Times, kernel


@kernel
def unjoin(
    starts: Times,
    ends: Times,
    values: Floats,
    repeats: Indices,
    first_steps: Indices,
    step_counts: Indices,
    steps: Times,
    into: tuple[Times, Floats],
) -> tuple[Indices, Times]:
    """Follow each sample's start by its repeats, and give them its value unless `values` is empty.

    Return the breaks: the readings after which time or finiteness does not simply go on, and where they end. The last
    reading is one. Return none if a sample has neither a step for each repeat nor one for all, or outlasts its end.
    """
    (times, held), n, at, count = into, len(starts), 0, 0
    breaks, break_ends = np.empty(n, np.int64), np.empty(n, ends.dtype)
    for i in range(n):
        more, time, value = repeats[i], starts[i], values[i] if len(values) else 0.0
        if not 0 <= more < len(times) - at or at < 0:
            return breaks[:0], break_ends[:0]
        times[at] = time
        if len(values):
            held[at] = value
        if more:
            first, listed = first_steps[i], step_counts[i]
            if ((listed != more) & (listed != 1)) | (first < 0) | (first > len(steps) - listed):
                return breaks[:0], break_ends[:0]
            for k in range(more):  # Unsigned places need no test for counting from the end.
                time += steps[np.uint64(first + k * (listed > 1))]
                times[np.uint64(at + k + 1)] = time
                if len(values):
                    held[np.uint64(at + k + 1)] = value
        at += more + 1
        following = values[min(i + 1, n - 1)] if len(values) else 0.0
        if time >= ends[i] or i + 1 == n or starts[i + 1] != ends[i] or not abs(following - value) < np.inf:
            if time > ends[i]:
                return breaks[:0], break_ends[:0]
            breaks[count], break_ends[count] = at - 1, ends[i]
            count += 1
    return breaks[:count], break_ends[:count]


@kernel
def long_steps(times: Times) -> int:
    """Count the steps that are over twice the shortest."""
    later, shortest, longest, count = times[1:], times[1] - times[0], times[1] - times[0], 0
    for i in range(len(later)):
        step = later[i] - times[i]
        shortest, longest = step if step < shortest else shortest, step if step > longest else longest
    if longest - shortest > shortest:
        for i in range(len(later)):
            count += later[i] - times[i] - shortest > shortest
    return count


@kernel
def spread(times: Times, starts: Times, ends: Times, values: Floats, into: tuple[Floats]) -> tuple[Indices, Times]:
    """Like `unjoin`, given the times. Return no breaks unless they rise, and each sample has one at its start."""
    (held,), n, at, count = into, len(starts), 0, 0
    breaks, break_ends = np.empty(n, np.int64), np.empty(n, ends.dtype)
    for i in range(n):
        end, value, is_last = ends[i], values[i], i + 1 == n
        if not 0 <= at < len(times) or times[at] != starts[i]:
            return breaks[:0], break_ends[:0]
        held[at] = value
        at += 1
        while 0 < at < len(times) and times[at - 1] < times[at] and (times[at] < end or (is_last and times[at] == end)):
            held[at] = value
            at += 1
        if is_last or starts[i] == end or starts[i + 1] != end or not abs(values[i + 1] - value) < np.inf:
            breaks[count], break_ends[count] = at - 1, end
            count += 1
    return breaks[: count * (at == len(times))], break_ends[: count * (at == len(times))]
