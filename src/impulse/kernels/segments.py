"""Reductions of one signal over many spans, which are sorted by start and may overlap.

Span `k` holds the samples `first[k]` up to `stop[k]`, each for the time that it shares with the span.
Indices in the inner loops are unsigned, which spares each access the test for a negative one.
"""

import numpy as np

from impulse.kernels._jit import Floats, Indices, Times, kernel

_PROBES, _SLACK = 1024, 0.06  # The slack is four standard errors of a quantile of so many values.


@kernel
def distinct_spans(starts: Times, ends: Times) -> tuple[Times, Times]:
    """Drop the sorted spans that have no length or that repeat the one before."""
    kept_starts, kept_ends, count = np.empty_like(starts), np.empty_like(ends), 0
    for k in range(len(starts)):
        if ends[k] > starts[k] and (k == 0 or starts[k] != starts[k - 1] or ends[k] != ends[k - 1]):
            kept_starts[count], kept_ends[count] = starts[k], ends[k]
            count += 1
    return kept_starts[:count], kept_ends[:count]


@kernel
def _first_after(times: Times, at: int, bound: float) -> int:
    """Return the first of the sorted times, from `at` on, that is above the bound. Steps grow on a long way."""
    step = 1
    while step:
        if at + step <= len(times) and times[at + step - 1] <= bound:
            at, step = at + step, 2 * step
        else:
            step //= 2
    return at


@kernel
def summarize(
    tstarts: Times, tends: Times, values: Floats, starts: Times, ends: Times, whole: bool
) -> tuple[Indices, Floats]:
    """Return the rows `first` and `stop`, and the rows min, max, value times length and length of what is not NaN.

    A zero-length sample belongs to a span only if it lies strictly inside, unless the span is the `whole` signal.
    """
    found, totals = np.empty((2, len(starts)), np.int64), np.empty((4, len(starts)))
    first = 0
    for k in range(len(starts)):
        start, end = starts[k], ends[k]
        first = 0 if whole else _first_after(tends, first, start)
        stop, low, high, area, time = np.uint64(first), np.inf, -np.inf, 0.0, 0.0
        while stop < np.uint64(len(values)) and (tstarts[stop] < end or whole):
            value, length = values[stop], float(min(tends[stop], end) - max(tstarts[stop], start))
            low, high = value if value < low else low, value if value > high else high
            if length > 0 and value == value:  # An infinite value times no length would be NaN.
                area, time = area + value * length, time + length
            stop += np.uint64(1)
        if low > high:
            low = high = area = time = np.nan
        found[0, k], found[1, k] = first, stop
        totals[0, k], totals[1, k], totals[2, k], totals[3, k] = low, high, area, time
    return found, totals


@kernel
def squares_about(
    tstarts: Times, tends: Times, values: Floats, starts: Times, ends: Times, found: Indices, centres: Floats
) -> Floats:
    """Return each span's sum of length times squared distance from its centre."""
    sums = np.empty(len(starts))
    for k in range(len(starts)):
        start, end, centre, total = starts[k], ends[k], centres[k], 0.0
        for i in range(np.uint64(found[0, k]), np.uint64(found[1, k])):
            length = min(tends[i], end) - max(tstarts[i], start)
            if length > 0 and values[i] == values[i]:
                total += (values[i] - centre) ** 2 * length
        sums[k] = total
    return sums


@kernel
def quantiles(
    tstarts: Times, tends: Times, values: Floats, starts: Times, ends: Times, found: Indices, needed: Floats
) -> Floats:
    """Return each span's least value such that the samples up to it last for the time `needed`, or else NaN."""
    result, pool, lengths = np.full(len(starts), np.nan), np.empty(len(values)), np.empty(len(values))
    draw = 1
    for k in range(len(starts)):
        span = tstarts, tends, values, starts[k], ends[k], found[0, k], found[1, k]
        low, high, stride = -np.inf, np.inf, (found[1, k] - found[0, k]) // _PROBES
        if stride >= 8:  # A few of many samples tell a narrow range that is likely to hold it.
            count, _, time = _gather(*span, stride, low, high, pool, lengths)
            guess, few, weights = needed[k] / stride, pool[:count], lengths[:count]
            if guess > _SLACK * time:
                low, draw = _select(few.copy(), weights.copy(), count, guess - _SLACK * time, draw)
            if guess < (1 - _SLACK) * time:
                high, draw = _select(few, weights, count, guess + _SLACK * time, draw)
        count, below, time = _gather(*span, 1, low, high, pool, lengths)
        if stride >= 8 and not below < needed[k] <= below + time:
            count, below, time = _gather(*span, 1, -np.inf, np.inf, pool, lengths)
        result[k], draw = _select(pool, lengths, count, needed[k] - below, draw)
    return result


@kernel
def _gather(
    tstarts: Times, tends: Times, values: Floats, start: float, end: float, first: int, stop: int,
    stride: int, low: float, high: float, pool: Floats, lengths: Floats,
) -> tuple[int, float, float]:  # fmt: skip
    """Write a span's values from `low` to `high`, and their lengths. Return how many, and the time below and within."""
    count, below, within = np.uint64(0), 0.0, 0.0
    for i in range(np.uint64(first), np.uint64(stop), np.uint64(stride)):
        value, length = values[i], float(min(tends[i], end) - max(tstarts[i], start))
        inside = (value >= low) & (value <= high)
        pool[count], lengths[count] = value, length
        count, below, within = count + np.uint64(inside), below + length * (value < low), within + length * inside
    return int(np.int64(count)), below, within


@kernel
def _select(pool: Floats, lengths: Floats, count: int, missing: float, draw: int) -> tuple[float, int]:
    """Quickselect by weight, with pivots drawn so that no shape of signal makes it quadratic. It uses up the arrays."""
    pivot = np.nan
    while count:  # A pivot stands unless the side that is kept has a better one.
        draw = draw * 48271 % 2147483647
        pivot, below, at_pivot = pool[draw % count], 0.0, 0.0
        for i in range(count):
            below += lengths[i] * (pool[i] < pivot)
            at_pivot += lengths[i] * (pool[i] == pivot)
        downwards = below >= missing
        if not downwards:
            missing -= below + at_pivot
            if missing <= 0:
                break
        kept = 0
        for i in range(count):
            value = pool[i]
            pool[kept], lengths[kept] = value, lengths[i]
            kept += value < pivot if downwards else value > pivot
        count = kept
    return pivot, draw
