"""Join spans that are sorted by their starts."""

import numpy as np

from impulse.kernels._jit import Mask, Times, kernel


@kernel
def merge(starts: Times, ends: Times, keep: Mask) -> tuple[Times, Times]:
    """Join the kept spans that overlap or touch. Of the instants, only one at the very end survives."""
    n = len(starts)
    run_starts, run_ends = np.empty(n, starts.dtype), np.empty(n, starts.dtype)
    first = 0
    while first < n and not keep[first]:
        first += 1
    if first == n:
        return run_starts[:0], run_ends[:0]
    start, end = starts[first], ends[first]
    count, last = 0, first
    for i in range(n):
        if keep[i]:
            if starts[i] > end:
                run_starts[count], run_ends[count] = start, end
                count += start < end
                start = starts[i]
            if ends[i] > end:
                end = ends[i]
            last = i
    run_starts[count], run_ends[count] = start, end
    if start < end and starts[last] == end:
        count += 1
        run_starts[count], run_ends[count] = end, end
    return run_starts[: count + 1], run_ends[: count + 1]


@kernel
def bridge(starts: Times, ends: Times, gap: float, shortest: float) -> tuple[Times, Times]:
    """Let a span extend the last one kept if it starts less than `gap` after it. Others must be `shortest` long."""
    run_starts, run_ends = np.empty(len(starts), starts.dtype), np.empty(len(starts), starts.dtype)
    count = 0
    for i in range(len(starts)):
        if count and starts[i] - run_ends[count - 1] < gap:
            if ends[i] > run_ends[count - 1]:
                run_ends[count - 1] = ends[i]
        elif ends[i] - starts[i] >= shortest:
            run_starts[count], run_ends[count] = starts[i], ends[i]
            count += 1
    return run_starts[:count], run_ends[:count]
