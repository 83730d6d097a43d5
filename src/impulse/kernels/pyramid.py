"""The lowest and the highest of any run of values, without looking at all of them.

A pyramid is a binary tree in an array: node `k` has the children `2k` and `2k + 1`, and the second half are blocks of
values. Each node holds the places of its lowest and its highest value, or -1 if it has only NaN.
"""

import numpy as np

from impulse.kernels._jit import Floats, Indices, kernel

_BLOCK = 128


@kernel
def _scan(values: Floats, first: int, stop: int) -> tuple[int, int]:
    while first < stop and values[first] != values[first]:
        first += 1
    if first >= stop:
        return -1, -1
    lowest = highest = first
    low = high = values[first]
    for i in range(np.uint64(first), np.uint64(stop)):
        value, place = values[i], int(np.int64(i))
        lowest, low = (place, value) if value < low else (lowest, low)
        highest, high = (place, value) if value > high else (highest, high)
    return lowest, highest


@kernel
def _joined(values: Floats, a: tuple[int, int], b: tuple[int, int]) -> tuple[int, int]:
    """Of equal values, the earlier counts."""
    if a[0] < 0 or b[0] < 0:
        return b if a[0] < 0 else a
    lowest = a[0] if (values[a[0]], a[0]) < (values[b[0]], b[0]) else b[0]
    highest = a[1] if (-values[a[1]], a[1]) < (-values[b[1]], b[1]) else b[1]
    return lowest, highest


@kernel
def build_pyramid(values: Floats) -> Indices:
    blocks = len(values) // _BLOCK
    nodes = np.full((2 * blocks, 2), -1, np.int64)
    for k in range(blocks):
        nodes[blocks + k, 0], nodes[blocks + k, 1] = _scan(values, k * _BLOCK, (k + 1) * _BLOCK)
    for k in range(blocks - 1, 0, -1):
        left, right = (nodes[2 * k, 0], nodes[2 * k, 1]), (nodes[2 * k + 1, 0], nodes[2 * k + 1, 1])
        nodes[k, 0], nodes[k, 1] = _joined(values, left, right)
    return nodes


@kernel
def extremes(values: Floats, nodes: Indices, first: int, stop: int) -> tuple[int, int]:
    """Return the places of the lowest and the highest of `values[first:stop]`, or -1 twice if all are NaN."""
    left, right = (first + _BLOCK - 1) // _BLOCK, stop // _BLOCK
    if left >= right:
        return _scan(values, first, stop)
    found = _joined(values, _scan(values, first, left * _BLOCK), _scan(values, right * _BLOCK, stop))
    left, right = left + len(nodes) // 2, right + len(nodes) // 2
    while left < right:
        if left % 2:
            found = _joined(values, found, (nodes[left, 0], nodes[left, 1]))
        if right % 2:
            found = _joined(values, found, (nodes[right - 1, 0], nodes[right - 1, 1]))
        left, right = (left + 1) // 2, right // 2
    return found


@kernel
def outline(values: Floats, nodes: Indices, bounds: Indices) -> Indices:
    """Return the places of the first, lowest, highest and last value between each two bounds; of up to four, all."""
    kept, count = np.empty(4 * len(bounds), np.int64), 0
    for column in range(len(bounds) - 1):
        first, stop = bounds[column], bounds[column + 1]
        a, b = extremes(values, nodes, first, stop) if stop - first > 4 else (first + 1, first + 2)
        for place in (first, min(a, b), max(a, b), stop - 1):
            if first <= place < stop and (count == 0 or place > kept[count - 1]):
                kept[count] = place
                count += 1
    return kept[:count]
