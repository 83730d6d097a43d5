"""Put two signals that never hold at the same time into one."""

import numpy as np

from impulse.kernels._jit import Floats, Times, kernel


@kernel
def interleave(
    a_starts: Times, a_ends: Times, a_values: Floats, b_starts: Times, b_ends: Times, b_values: Floats
) -> tuple[Times, Times, Floats]:
    """Return the samples of both, sorted by start and then by end. One with no length within another is dropped."""
    n, m = len(a_starts), len(b_starts)
    starts, ends, values = np.empty(n + m, a_starts.dtype), np.empty(n + m, a_starts.dtype), np.empty(n + m)
    i = j = k = 0
    while i < n or j < m:
        if j == m or (i < n and (a_starts[i], a_ends[i]) <= (b_starts[j], b_ends[j])):
            starts[k], ends[k], values[k] = a_starts[i], a_ends[i], a_values[i]
            i += 1
        else:
            starts[k], ends[k], values[k] = b_starts[j], b_ends[j], b_values[j]
            j += 1
        k += k == 0 or starts[k] >= ends[k - 1]
    return starts[:k], ends[:k], values[:k]
