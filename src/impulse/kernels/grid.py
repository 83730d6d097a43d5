"""Cut spans into cells of one length."""

import numpy as np

from impulse.kernels._jit import Indices, Times, kernel


@kernel
def cells(starts: Times, ends: Times, counts: Indices, total: int, step: float) -> tuple[Times, Times]:
    """Cut each span into its count of cells. The last cell of a span ends with it."""
    cell_starts, cell_ends = np.empty(total, starts.dtype), np.empty(total, starts.dtype)
    cell = 0
    for i in range(len(starts)):
        for k in range(counts[i]):
            cell_starts[cell] = starts[i] + k * step  # Not a running sum, which would drift on a float axis.
            cell_ends[cell] = starts[i] + (k + 1) * step if k + 1 < counts[i] else ends[i]
            cell += 1
    return cell_starts, cell_ends


@kernel
def rounded_cells(
    starts: Times, ends: Times, counts: Indices, total: int, whole: int, numerator: int, denominator: int
) -> tuple[Times, Times]:
    """Like `cells`, for a step of `whole` ticks and a fraction. Each bound is the tick nearest to the exact one."""
    cell_starts, cell_ends = np.empty(total, starts.dtype), np.empty(total, starts.dtype)
    cell = 0
    for i in range(len(starts)):
        time, rest = starts[i], denominator // 2
        for k in range(counts[i]):
            cell_starts[cell] = time
            rest += numerator
            carry = rest >= denominator
            time, rest = time + whole + carry, rest - carry * denominator
            cell_ends[cell] = time if k + 1 < counts[i] else ends[i]
            cell += 1
    return cell_starts, cell_ends
