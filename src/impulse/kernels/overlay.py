"""A signal on one grid of cells around each of many triggers. The cost of a cell does not grow with its length."""

import numpy as np

from impulse.kernels._jit import Floats, Indices, Mask, Times, kernel

_BLOCK = 32  # Samples per leaf of the tree. Up to two blocks of a cell are read sample by sample.


@kernel
def _tree(values: Floats) -> Floats:
    """Return the least and the greatest finite value per node. Node `i` has the children `2i` and `2i + 1`."""
    leaves = len(values) // _BLOCK
    tree = np.empty((2 * leaves, 2))
    for leaf in range(leaves):
        tree[leaves + leaf] = _scanned(values, leaf * _BLOCK, (leaf + 1) * _BLOCK, np.inf, -np.inf)
    for i in range(leaves - 1, 0, -1):
        tree[i] = min(tree[2 * i, 0], tree[2 * i + 1, 0]), max(tree[2 * i, 1], tree[2 * i + 1, 1])
    return tree


@kernel
def _scanned(values: Floats, first: int, stop: int, low: float, high: float) -> tuple[float, float]:
    for i in range(first, stop):
        if np.isfinite(values[i]):
            low, high = min(low, values[i]), max(high, values[i])
    return low, high


@kernel
def _extremes(values: Floats, tree: Floats, first: int, stop: int) -> tuple[float, float]:
    left, right = -(-first // _BLOCK), stop // _BLOCK
    if left >= right:
        return _scanned(values, first, stop, np.inf, -np.inf)
    low, high = _scanned(values, first, left * _BLOCK, np.inf, -np.inf)
    low, high = _scanned(values, right * _BLOCK, stop, low, high)
    left, right = left + len(tree) // 2, right + len(tree) // 2
    while left < right:
        if left & 1:
            low, high = min(low, tree[left, 0]), max(high, tree[left, 1])
        if right & 1:
            low, high = min(low, tree[right - 1, 0]), max(high, tree[right - 1, 1])
        left, right = (left + 1) // 2, right // 2
    return low, high


@kernel
def _breaks(tstarts: Times, tends: Times, values: Floats) -> Indices:
    """Count, before each sample, those that follow a gap or have no finite value."""
    counts = np.zeros(len(values) + 1, np.int64)
    for i in range(len(values)):
        counts[i + 1] = counts[i] + ((i > 0 and tstarts[i] > tends[i - 1]) or not np.isfinite(values[i]))
    return counts


@kernel
def _first_from(tstarts: Times, trigger: float, offset: float, known: int) -> int:
    """Return the first sample that starts at or after the offset, given that none before `known` does."""
    stride = 1
    while known + stride <= len(tstarts) and tstarts[known + stride - 1] - trigger < offset:
        known, stride = known + stride, 2 * stride
    while stride > 1:
        stride //= 2
        if known + stride <= len(tstarts) and tstarts[known + stride - 1] - trigger < offset:
            known += stride
    return known


@kernel
def cells_around(tstarts: Times, tends: Times, values: Floats, triggers: Times, edges: Floats) -> tuple[Floats, Mask]:
    """Return per trigger and cell the value at its start, the least and the greatest, and whether it is all known.

    The triggers are sorted, and `edges` are in ticks from each. An infinite value counts as NaN.
    """
    cells = len(edges) - 1
    numbers, complete = np.full((3, len(triggers) * cells), np.nan), np.zeros(len(triggers) * cells, np.bool_)
    tree, breaks, opening = _tree(values), _breaks(tstarts, tends, values), 0
    for k, trigger in enumerate(triggers):
        stop = opening = _first_from(tstarts, trigger, edges[0], opening)
        for j in range(cells):
            first = stop - (stop > 0 and tends[stop - 1] - trigger > edges[j])
            stop, row = _first_from(tstarts, trigger, edges[j + 1], stop), k * cells + j
            low, high = _extremes(values, tree, first, stop)
            if low > high:
                continue
            numbers[1, row], numbers[2, row] = low, high
            if tstarts[first] - trigger > edges[j]:
                continue
            holding = first
            while holding + 1 < stop and tstarts[holding + 1] - trigger <= edges[j]:  # The last at an instant counts.
                holding += 1
            if np.isfinite(values[holding]):
                numbers[0, row] = values[holding]
                complete[row] = breaks[stop] == breaks[holding + 1] and tends[stop - 1] - trigger >= edges[j + 1]
    return numbers, complete
