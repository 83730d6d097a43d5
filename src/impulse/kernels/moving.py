"""Statistics over a window that slides from point to point.

The samples hold no NaN. A window is `[point - before, point + after)`, and gives NaN if they cover under half of it.
`slack` is how far a time may be off by rounding. Each result takes the place of its window's known time.
"""

from typing import Any, TypeAlias

import numpy as np

from impulse.kernels._jit import Floats, Indices, Times, kernel

Window: TypeAlias = tuple[float, float, float]  # `before`, `after` and `slack`, in ticks.


@kernel
def _windows(starts: Times, ends: Times, points: Times, window: Window) -> tuple[Indices, Indices, Floats]:
    """Return for each point the first sample in its window, the one after the last, and the known time or else 0."""
    firsts, stops, knowns = np.empty(len(points), np.int64), np.empty(len(points), np.int64), np.empty(len(points))
    (before, after, slack), n = window, len(starts)
    first, stop, gaps_passed, gaps_reached = 0, 0, 0.0, 0.0
    for k in range(len(points)):
        point, known = points[k], 0.0
        while 0 <= stop < n and float(starts[stop] - point) < after - slack:
            gaps_reached += float(starts[stop] - ends[stop - 1]) if stop else 0.0
            stop += 1
        while 0 <= first < stop and float(ends[first] - point) <= slack - before:
            first += 1
            gaps_passed += float(starts[first] - ends[first - 1]) if first < n else 0.0
        if first < stop:
            known = _overlap(starts[first], ends[stop - 1], point, window) - (gaps_reached - gaps_passed)
        firsts[k], stops[k], knowns[k] = first, stop, known if known >= (before + after) / 2 - slack else 0.0
    return firsts, stops, knowns


@kernel
def _overlap(start: Any, end: Any, point: Any, window: Window) -> float:
    return min(float(end - point), window[1]) + min(float(point - start), window[0])


@kernel
def _plus(total: float, lost: float, term: float) -> tuple[float, float]:
    """Add to a sum, and to what its rounding has lost (Knuth's two-sum)."""
    rounded = total + term
    share = rounded - total
    return rounded, lost + ((total - (rounded - share)) + (term - share))


@kernel
def means(starts: Times, ends: Times, values: Floats, points: Times, window: Window) -> Floats:
    """Weigh by time. Nothing is ever subtracted from a sum, so a spike or an infinity leaves with the window.

    The whole samples in it are split at `middle`: those before have their sums up to there, and the rest one sum.
    """
    (firsts, stops, found), sums = _windows(starts, ends, points, window), np.empty((len(values) + 1, 2))
    middle = added = level = seen = 0  # From `level` on, all values are equal.
    rest = rest_lost = 0.0
    for k in range(len(points)):
        first, stop, known = firsts[k], stops[k], found[k]
        for i in range(seen, stop):
            level = level if values[i] == values[level] else i
        seen, last = stop, stop - 1
        if not known or level <= first:  # The mean of one value is exactly that, so that it stays in its bin.
            found[k] = values[first] if known else np.nan
            continue
        if first >= middle:
            middle, added, rest, rest_lost, total, lost = last, last, 0.0, 0.0, 0.0, 0.0
            sums[0, 0] = sums[0, 1] = 0.0
            for i in range(last - 1, first, -1):
                total, lost = _plus(total, lost, values[i] * float(ends[i] - starts[i]))
                sums[middle - i, 0], sums[middle - i, 1] = total, lost
        for i in range(added, last):
            rest, rest_lost = _plus(rest, rest_lost, values[i] * float(ends[i] - starts[i]))
        added, row = last, middle - first - 1
        total, lost = _plus(sums[row, 0], sums[row, 1] + rest_lost, rest)
        total, lost = _plus(total, lost, values[first] * _overlap(starts[first], ends[first], points[k], window))
        total, lost = _plus(total, lost, values[last] * _overlap(starts[last], ends[last], points[k], window))
        found[k] = (total + lost if abs(total) < np.inf else total) / known
    return found


@kernel
def greatest(starts: Times, ends: Times, values: Floats, points: Times, window: Window) -> Floats:
    """Like `means`, with the greatest value in place of each sum."""
    (firsts, stops, found), highs = _windows(starts, ends, points, window), np.empty(len(values))
    middle, added, rest = 0, 0, -np.inf
    for k in range(len(points)):
        first, stop, known = firsts[k], stops[k], found[k]
        if not known:
            found[k] = np.nan
            continue
        if first >= middle:
            middle, added, rest, high = stop, stop, -np.inf, -np.inf
            for i in range(stop - 1, first - 1, -1):
                highs[middle - 1 - i] = high = max(high, values[i])
        for i in range(added, stop):
            rest = max(rest, values[i])
        added, found[k] = stop, max(highs[middle - 1 - first], rest)
    return found


@kernel
def _settle(keys: Floats, members: Indices, places: Indices, root: int, size: int, at: int, key: float, i: int) -> None:
    """Put sample `i` into the heap that starts at `root` and has its least key there, from its free place `at`."""
    at -= root
    while at > 0 and key < keys[root + ((at - 1) >> 1)]:
        parent = root + ((at - 1) >> 1)
        keys[root + at], members[root + at], places[members[parent]] = keys[parent], members[parent], root + at
        at = parent - root
    while 2 * at + 1 < size:
        child = root + 2 * at + 1
        child += keys[child + (2 * at + 2 < size)] < keys[child]
        if key <= keys[child]:
            break
        keys[root + at], members[root + at], places[members[child]] = keys[child], members[child], root + at
        at = child - root
    keys[root + at], members[root + at], places[i] = key, i, root + at


@kernel
def medians(starts: Times, ends: Times, values: Floats, points: Times, window: Window, near: Floats) -> Floats:
    """Weigh by time. If exactly half of it is on either side of two values, take what is nearest to the point's `near`.

    The window's samples are in two heaps: the lower half, negated, from 0 on, and the upper half from `n` on.
    """
    n, (firsts, stops, found) = len(values), _windows(starts, ends, points, window)
    keys, members, places, weights = np.empty(2 * n), np.empty(2 * n, np.int64), np.empty(n, np.int64), np.empty(n)
    sizes, old_first, old_stop, tie = np.zeros(2, np.int64), 0, 0, 4 * window[2]
    excess = 0.0  # The time in the lower half minus that in the upper.
    for k in range(len(points)):
        first, stop, known = firsts[k], stops[k], found[k]
        for i in range(old_first, min(first, old_stop)):
            side = int(places[i] >= n)
            sizes[side] -= 1
            end, excess = side * n + sizes[side], excess - (1 - 2 * side) * weights[i]
            _settle(keys, members, places, side * n, sizes[side], places[i], keys[end], members[end])
        for i in (first, old_stop - 1):
            if first <= i < old_stop:
                weight = _overlap(starts[i], ends[i], points[k], window)
                excess, weights[i] = excess + (1 - 2 * int(places[i] >= n)) * (weight - weights[i]), weight
        for i in range(max(first, old_stop), stop):
            side, weights[i] = (
                int(not sizes[0] or values[i] > -keys[0]),
                _overlap(starts[i], ends[i], points[k], window),
            )
            sizes[side] += 1
            end, excess = side * n + sizes[side] - 1, excess + (1 - 2 * side) * weights[i]
            _settle(keys, members, places, side * n, sizes[side], end, (2 * side - 1) * values[i], i)
        for side in (1, 0):
            while sizes[side] and (excess < -tie if side else excess - 2 * weights[members[0]] >= -tie):
                root, other, key, i = side * n, (1 - side) * n, keys[side * n], members[side * n]
                sizes[side], sizes[1 - side] = sizes[side] - 1, sizes[1 - side] + 1
                end, excess = root + sizes[side], excess + 2 * (2 * side - 1) * weights[i]
                _settle(keys, members, places, root, sizes[side], root, keys[end], members[end])
                _settle(keys, members, places, other, sizes[1 - side], other + sizes[1 - side] - 1, -key, i)
        found[k] = -keys[0] if known and sizes[0] else np.nan
        if sizes[1] and excess <= tie and near[k] > found[k]:
            found[k] = min(near[k], keys[n])
        old_first, old_stop = first, stop
    return found
