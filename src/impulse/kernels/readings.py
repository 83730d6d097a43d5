"""From stored samples back to their readings."""

from impulse.kernels._jit import Floats, Indices, Times, kernel


@kernel
def reading_times(
    starts: Times,
    ends: Times,
    repeats: Indices,
    first_steps: Indices,
    step_counts: Indices,
    steps: Times,
    into: tuple[Times],
) -> bool:
    """Follow each sample's start by its repeats. It has a step for each of them or one for all; if not, say False."""
    (times,), at = into, 0
    for i in range(len(starts)):
        count, first, listed, time = repeats[i], first_steps[i], step_counts[i], starts[i]
        fits = (listed == count) | ((listed == 1) & (count > 0))
        if not (fits & (count >= 0) & (count < len(times) - at) & (first >= 0) & (first + listed <= len(steps))):
            return False
        times[at] = time
        for k in range(count):
            time += steps[first + (k if listed > 1 else 0)]
            times[at + k + 1] = time
        if time > ends[i]:
            return False
        at += count + 1
    return True


@kernel
def long_steps(times: Times) -> int:
    """Count the steps that are over twice the shortest."""
    shortest = longest = times[1] - times[0]
    for i in range(2, len(times)):
        step = times[i] - times[i - 1]
        shortest, longest = min(shortest, step), max(longest, step)
    count = 0
    if longest - shortest > shortest:
        for i in range(1, len(times)):
            count += times[i] - times[i - 1] - shortest > shortest
    return count


@kernel
def cut_at(times: Times, starts: Times, ends: Times, values: Floats, into: tuple[Times, Floats]) -> bool:
    """Give each reading its end and its sample's value. The last may close the last sample.

    Return False unless the times rise, each lies in a sample, and each sample starts at one.
    """
    reading_ends, held = into
    i, last, fits = 0, len(times) - 1, times[0] == starts[0]
    for k in range(last):
        following, end = times[k + 1], ends[i]
        reading_ends[k], held[k] = min(following, end), values[i]
        moves_on = (following >= end) & (i + 1 < len(starts))  # Not a branch, which would be guessed wrong too often.
        fits &= times[k] < min(following, end)
        i += moves_on
        fits &= (following == starts[i]) | (not moves_on)
    reading_ends[last], held[last] = ends[i], values[i]
    return bool(fits and i + 1 == len(starts) and times[last] <= ends[i])
