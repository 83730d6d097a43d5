"""Values that follow from a signal's values: by a table, or by two thresholds."""

import numpy as np

from impulse.kernels._jit import Floats, Times, kernel


@kernel
def latch(starts: Times, ends: Times, values: Floats, on: float, off: float) -> Floats:
    """Return 1 from reaching `on` and 0 from reaching `off`. It is NaN until then, and again after a gap or NaN."""
    states, state, sign = np.empty(len(values)), np.nan, 1.0 if on > off else -1.0
    for i in range(len(values)):
        value = sign * values[i]
        if value >= sign * on:
            state = 1.0
        elif value <= sign * off:
            state = 0.0
        elif value != value or (i and starts[i] != ends[i - 1]):
            state = np.nan
        states[i] = state
    return states


@kernel
def bilinear(x: Floats, y: Floats, xs: Floats, ys: Floats, table: Floats) -> Floats:
    """Read `table[i, j]`, given at the rising `xs[i]` and `ys[j]`, linearly in both, and as constant beyond them."""
    result = np.full(len(x), np.nan)
    i = j = 0
    for k in range(len(x)):
        if x[k] == x[k] and y[k] == y[k]:
            i, u = _cell(xs, x[k], i)
            j, v = _cell(ys, y[k], j)
            low, high = _blend(table[i, j], table[i, j + 1], v), _blend(table[i + 1, j], table[i + 1, j + 1], v)
            result[k] = _blend(low, high, u)
    return result


@kernel
def _cell(axis: Floats, value: float, guess: int) -> tuple[int, float]:
    """Return the cell of an axis that holds the value, and how far into it that is, from 0 to 1."""
    value = min(max(value, axis[0]), axis[-1])
    if not axis[guess] <= value <= axis[guess + 1]:
        guess = max(int(np.searchsorted(axis, value)) - 1, 0)
    return guess, (value - axis[guess]) / (axis[guess + 1] - axis[guess])


@kernel
def _blend(a: float, b: float, share: float) -> float:
    return a if share == 0 else b if share == 1 else a + share * (b - a)  # An empty entry counts only if it has weight.
