"""Join spans that are sorted by their starts."""

import numpy as np

from impulse.kernels._jit import Floats, Indices, Mask, Times, kernel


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


@kernel
def _marked(marks: Mask) -> Indices:
    """Return the places of few marks, passing over eight at a time. Their length is a multiple of eight."""
    words, places, count = marks.view(np.uint64), np.empty(len(marks) + 1, np.int64), 0
    for word in range(len(words)):
        if words[word]:
            for i in range(8 * word, 8 * word + 8):
                places[count] = i
                count += marks[i]
    return places[:count]


@kernel
def split(starts: Times, ends: Times, passing: Mask, left: Floats, right: Floats) -> tuple[Times, Indices]:
    """Merge samples into the spans that fail a comparison (side 0) and those that pass it (side 1), as `merge` does.

    Return their bounds as `[side, start or end, span]`, and the number per side. A sample is on neither side if its
    value is NaN in `left` or in `right`. The third count tells if such a sample passes, as it does under `!=`.
    """
    n = len(starts)
    # A loop without branches marks the few samples that do not simply continue the one before.
    begins = np.zeros((n + 8) // 8 * 8, np.bool_)
    begins[0] = begins[n] = True
    next_begins, next_starts, next_passing = begins[1:n], starts[1:], passing[1:]
    next_left, next_right = left[1:], right[1:]
    for i in range(len(next_begins)):
        known = (left[i] == left[i]) & (right[i] == right[i]) & (next_left[i] == next_left[i])
        same = (passing[i] == next_passing[i]) & (ends[i] == next_starts[i]) & (next_right[i] == next_right[i])
        next_begins[i] = not (known & same)
    firsts = _marked(begins)
    bounds = np.empty((2, 2, len(firsts)), starts.dtype)
    counts, instants = np.zeros(3, np.int64), np.full(2, -1)
    for run in range(len(firsts) - 1):
        first, last = firsts[run], firsts[run + 1] - 1
        side = int(passing[first])
        if left[first] != left[first] or right[first] != right[first]:
            counts[2] |= side
            continue
        instants[side], count = (last if starts[last] == ends[last] else -1), counts[side]
        if starts[first] < ends[last]:
            if not count or bounds[side, 1, count - 1] != starts[first]:
                bounds[side, 0, count] = starts[first]
                counts[side] += 1
            bounds[side, 1, counts[side] - 1] = ends[last]
    for side in range(2):
        if instants[side] >= 0:
            bounds[side, 0, counts[side]] = bounds[side, 1, counts[side]] = starts[instants[side]]
            counts[side] += 1
    return bounds, counts
