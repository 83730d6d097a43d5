"""Find values' bins: `[lower, upper)`, with the last one closed. Bin 0 is below the edges, and the last is above."""

import numpy as np

from impulse.kernels._jit import Floats, Indices, Times, kernel


@kernel
def _find(value: float, edges: Floats) -> int:
    """Return the bin of a value, or -1 for NaN."""
    low, high = 0, len(edges) - 1
    if not edges[0] <= value <= edges[high]:
        return 0 if value < edges[0] else high + 1 if value > edges[high] else -1
    # Right at once if the edges are evenly spaced. It is checked against them, so rounding cannot move a value.
    guess = (value - edges[0]) * (high / (edges[high] - edges[0]))
    if 0 <= guess < high and edges[int(guess)] <= value < edges[int(guess) + 1]:
        return int(guess) + 1
    while high - low > 1:
        middle = (low + high) >> 1
        if edges[middle] <= value:
            low = middle
        else:
            high = middle
    return low + 1


@kernel
def _limits(at: int, edges: Floats) -> tuple[float, float]:
    """Return the bounds of a bin as `[lower, upper)`. A value that they leave out is looked up."""
    if at < 0:
        return np.nan, np.nan
    if at == len(edges):
        return np.nextafter(edges[-1], np.inf), np.inf
    return edges[at - 1] if at else -np.inf, edges[at]


@kernel
def bins_of(values: Floats, edges: Floats) -> Indices:
    """Return each value's bin, or -1."""
    bins = np.empty(len(values), np.int64)
    for i in range(len(values)):
        bins[i] = _find(values[i], edges)
    return bins


@kernel
def time_per_cell(
    x_starts: Times,
    x_ends: Times,
    x_values: Floats,
    x_edges: Floats,
    y_starts: Times,
    y_ends: Times,
    y_values: Floats,
    y_edges: Floats,
) -> Times:
    """Align two signals and add up the time per pair of bins, in one pass. The result is flat, x first."""
    n, m, width = len(x_starts), len(y_starts), len(y_edges) + 1
    totals = np.zeros((len(x_edges) + 1) * width, x_starts.dtype)
    # A signal mostly stays in its bin, so that is tried first.
    x_low = x_high = y_low = y_high = np.nan
    i = j = x = y = 0
    while 0 <= i < n and 0 <= j < m:
        x_start, x_end, y_start, y_end = x_starts[i], x_ends[i], y_starts[j], y_ends[j]
        start = x_start if x_start > y_start else y_start
        end = x_end if x_end < y_end else y_end
        if start < end:
            if not x_low <= x_values[i] < x_high:
                x = _find(x_values[i], x_edges)
                x_low, x_high = _limits(x, x_edges)
            if not y_low <= y_values[j] < y_high:
                y = _find(y_values[j], y_edges)
                y_low, y_high = _limits(y, y_edges)
            if x >= 0 and y >= 0:
                time = end - start
                while 0 <= i < n - 1 and x_ends[i + 1] < y_end and x_low <= x_values[i + 1] < x_high:
                    i += 1  # It lies in the same cell, and within the same sample of y.
                    time += x_ends[i] - x_starts[i]
                totals[x * width + y] += time
        if x_end < y_end:
            i += 1
        else:
            j += 1
    return totals


@kernel
def profile_per_cell(
    x_starts: Times,
    x_ends: Times,
    x_values: Floats,
    x_edges: Floats,
    y_starts: Times,
    y_ends: Times,
    y_values: Floats,
    y_edges: Floats,
    z_starts: Times,
    z_ends: Times,
    z_values: Floats,
) -> tuple[Times, Floats]:
    """Align three signals in one pass. Return the time per cell, and the area, least and greatest of the third."""
    width = len(y_edges) + 1
    times = np.zeros((len(x_edges) + 1) * width, x_starts.dtype)
    figures = np.zeros((len(times), 3))
    figures[:, 1], figures[:, 2] = np.inf, -np.inf
    x_low = x_high = y_low = y_high = np.nan
    i = j = k = x = y = 0
    while 0 <= i < len(x_starts) and 0 <= j < len(y_starts) and 0 <= k < len(z_starts):
        x_end, y_end, z_end, value = x_ends[i], y_ends[j], z_ends[k], z_values[k]
        start, end = max(x_starts[i], y_starts[j], z_starts[k]), min(x_end, y_end, z_end)
        if start < end and not np.isnan(value):
            if not x_low <= x_values[i] < x_high:
                x = _find(x_values[i], x_edges)
                x_low, x_high = _limits(x, x_edges)
            if not y_low <= y_values[j] < y_high:
                y = _find(y_values[j], y_edges)
                y_low, y_high = _limits(y, y_edges)
            if x >= 0 and y >= 0:
                cell = np.uint64(x * width + y)
                times[cell] += end - start
                figures[cell, 0] += value * (end - start)
                figures[cell, 1], figures[cell, 2] = min(figures[cell, 1], value), max(figures[cell, 2], value)
        i, j, k = i + (x_end == end), j + (y_end == end), k + (z_end == end)
    return times, figures
