"""From stored samples back to the times of their readings."""

import numpy as np

from impulse.kernels._jit import Indices, Times, kernel


@kernel
def reading_times(starts: Times, repeats: Indices, first_steps: Indices, step_counts: Indices, steps: Times) -> Times:
    """Follow each sample's start by its repeats. A sample has a step for each of them, or one for all."""
    times, at = np.empty(len(starts) + repeats.sum(), starts.dtype), 0
    for i in range(len(starts)):
        times[at] = starts[i]
        for k in range(repeats[i]):
            times[at + k + 1] = times[at + k] + steps[first_steps[i] + (k if step_counts[i] > 1 else 0)]
        at += repeats[i] + 1
    return times
