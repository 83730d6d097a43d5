"""How long a condition keeps each of many instants waiting."""

import numpy as np

from impulse.kernels._jit import Floats, Times, kernel


@kernel
def waits(
    times: Times, true_starts: Times, true_ends: Times, false_starts: Times, false_ends: Times, ends_false: bool
) -> tuple[Floats, Floats]:
    """Return per instant the ticks until it is true, and the ticks for which it is known not to be.

    The instants are sorted, and the spans of each side are disjoint. A wait is NaN unless it is false all the way. It
    is infinite from the last false span on, if `ends_false` says that the recording ends with that.
    """
    n, m = len(true_starts), len(false_starts)
    until_true, false_for = np.full(len(times), np.nan), np.zeros(len(times))
    i = j = 0
    for k in range(len(times)):
        time = times[k]
        while i < n and true_ends[i] <= time and true_starts[i] < time:  # A span with no length holds at its instant.
            i += 1
        while j < m and false_ends[j] <= time and false_starts[j] < time:
            j += 1
        is_false = j < m and false_starts[j] <= time
        reach = false_ends[j] if is_false else time
        false_for[k] = reach - time
        if i < n and true_starts[i] <= reach:
            until_true[k] = false_for[k] = max(true_starts[i], time) - time
        elif i == n and is_false and ends_false and reach == false_ends[m - 1]:
            until_true[k] = np.inf
    return until_true, false_for
