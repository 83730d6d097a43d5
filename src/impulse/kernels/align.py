"""Match two sorted sequences in time. Spans on one side never overlap each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from impulse.kernels._jit import Indices, Times, kernel


@kernel
def pieces(
    a_starts: Times, a_ends: Times, a_values: NDArray[Any], b_starts: Times, b_ends: Times, b_values: NDArray[Any]
) -> tuple[Times, Times, NDArray[Any], NDArray[Any]]:
    """Return the spans that both sides share, and each side's value on them. Values are 8 bytes wide."""
    n, m = len(a_starts), len(b_starts)
    # One block, which malloc keeps for the next call. Four smaller ones go back to the system and fault in again.
    block = np.empty((4, n + m), a_starts.dtype)
    starts, ends, left, right = block[0], block[1], block[2].view(a_values.dtype), block[3].view(b_values.dtype)
    i = j = count = 0
    while 0 <= i < n and 0 <= j < m:  # The lower bounds spare every access a test for a negative index.
        a_start, a_end, b_start, b_end = a_starts[i], a_ends[i], b_starts[j], b_ends[j]
        start = a_start if a_start > b_start else b_start
        end = a_end if a_end < b_end else b_end
        # Written before it is known to count, which keeps the usual case to one branch.
        starts[count], ends[count], left[count], right[count] = start, end, a_values[i], b_values[j]
        if start < end:
            count += 1
            i += a_end <= b_end
            j += b_end <= a_end
        elif a_end < b_end:
            count += b_start <= a_start  # Then it is an instant at which the other side has a value.
            i += 1
            while i < n and a_ends[i] < b_start:
                i += 1
        elif b_end < a_end:
            count += a_start <= b_start
            j += 1
        elif a_start < a_end:  # A span has no value at its own end.
            i += 1
        elif b_start < b_end:
            j += 1
        else:  # Two instants pair off. A closing sample also serves those left over on the other side.
            count += 1
            a_stays = i + 1 == n and j + 1 < m and b_ends[j + 1] == end
            b_stays = j + 1 == m and i + 1 < n and a_ends[i + 1] == end
            i += not a_stays
            j += not b_stays
    return starts[:count], ends[:count], left[:count], right[:count]


@kernel
def locate(starts: Times, ends: Times, points: Times) -> Indices:
    """Return for each point the span that holds it, else the closing instant that equals it, else -1."""
    n = len(starts)
    found = np.empty(len(points), np.int64)
    i = 0
    for k in range(len(points)):
        point = points[k]
        while i < n and ends[i] <= point:
            i += 1
        if i < n:
            found[k] = i if starts[i] <= point else -1
        else:
            found[k] = n - 1 if n and starts[n - 1] == point else -1
    return found


@kernel
def equal_points(a: Times, b: Times) -> tuple[Indices, Indices]:
    """Pair equal instants. Repeats go first with first; surplus ones take the other side's last."""
    n, m = len(a), len(b)
    left, right = np.empty(n + m, np.int64), np.empty(n + m, np.int64)
    i = j = count = 0
    while i < n and j < m:
        if a[i] < b[j]:
            i += 1
        elif b[j] < a[i]:
            j += 1
        else:
            left[count], right[count] = i, j
            count += 1
            a_repeats = i + 1 < n and a[i + 1] == a[i]
            b_repeats = j + 1 < m and b[j + 1] == b[j]
            i += a_repeats or not b_repeats
            j += b_repeats or not a_repeats
    return left[:count], right[:count]
