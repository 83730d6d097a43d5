"""From stored rows to valid samples."""

import numpy as np
from numpy.typing import NDArray

from impulse.kernels._jit import Floats, Times, kernel


@kernel
def first_disorder(starts: Times, ends: Times) -> int:
    """Return the first sample that is reversed, has a NaN bound or does not follow the one before; else -1."""
    in_order, next_starts, next_ends = len(starts) == 0 or starts[0] <= ends[0], starts[1:], ends[1:]
    for i in range(len(next_starts)):  # Without a branch, so that the usual case takes several samples at a time.
        in_order &= (next_starts[i] <= next_ends[i]) & (next_starts[i] >= ends[i]) & (next_ends[i] != starts[i])
    for i in range(0 if in_order else len(starts)):
        if not starts[i] <= ends[i] or (i > 0 and (starts[i] < ends[i - 1] or ends[i] == starts[i - 1])):
            return i
    return -1


@kernel
def is_increasing(times: Times) -> bool:
    """False for a tie, and for a NaN."""
    increasing = len(times) == 0 or times[0] == times[0]
    for i in range(1, len(times)):
        increasing &= times[i] > times[i - 1]
    return bool(increasing)


@kernel
def hold_readings(times: Times, values: Floats, kept: NDArray[np.bool_], join: bool) -> tuple[Times, Times, Floats]:
    """Hold each sorted reading until the next. One that is not kept leaves a gap; an empty `kept` keeps all."""
    size = len(times)
    starts, ends, held = np.empty(size, times.dtype), np.empty(size, times.dtype), np.empty(size)
    count = 0
    for i in range(size):
        if len(kept) and not kept[i]:
            continue
        value = values[i]
        touches = join and count > 0 and ends[count - 1] == times[i]
        if not (touches and (held[count - 1] == value or (np.isnan(value) and np.isnan(held[count - 1])))):
            starts[count], held[count] = times[i], value
            count += 1
        ends[count - 1] = times[min(i + 1, size - 1)]
    return starts[:count], ends[:count], held[:count]
