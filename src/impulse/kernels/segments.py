"""Reductions of one signal over many spans, which are sorted by start and may overlap.

Span `k` holds the samples `first[k]` up to `stop[k]`, each for the time that it shares with the span.
"""

import numpy as np

from impulse.kernels._jit import Floats, Indices, Times, kernel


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
        while first < len(values) and tends[first] <= start and not whole:
            first += 1
        stop, low, high, area, time = first, np.inf, -np.inf, 0.0, 0.0
        while stop < len(values) and (tstarts[stop] < end or whole):
            value = values[stop]
            if not np.isnan(value):
                low, high = min(low, value), max(high, value)
                length = float(min(tends[stop], end) - max(tstarts[stop], start))
                if length > 0:  # An infinite value times no length would be NaN.
                    area, time = area + value * length, time + length
            stop += 1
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
    sums = np.zeros(len(starts))
    for k in range(len(starts)):
        for i in range(found[0, k], found[1, k]):
            length = min(tends[i], ends[k]) - max(tstarts[i], starts[k])
            if length > 0 and not np.isnan(values[i]):
                sums[k] += (values[i] - centres[k]) ** 2 * length
    return sums


@kernel
def quantiles(
    tstarts: Times, tends: Times, values: Floats, starts: Times, ends: Times, found: Indices, needed: Floats
) -> Floats:
    """Return each span's least value such that the samples up to it last for the time `needed`, or else NaN."""
    result, pool, lengths = np.full(len(starts), np.nan), np.empty(len(values)), np.empty(len(values))
    draw = 1
    for k in range(len(starts)):
        count, missing = 0, needed[k]
        for i in range(found[0, k], found[1, k]):
            if not np.isnan(values[i]):
                pool[count], lengths[count] = values[i], min(tends[i], ends[k]) - max(tstarts[i], starts[k])
                count += 1
        while count:  # Quickselect, with pivots drawn so that no shape of signal makes it quadratic.
            draw = draw * 48271 % 2147483647
            pivot, below, at_pivot = pool[draw % count], 0.0, 0.0
            for i in range(count):
                below += lengths[i] * (pool[i] < pivot)
                at_pivot += lengths[i] * (pool[i] == pivot)
            result[k] = pivot  # Stands unless the side that is kept has a better one.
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
    return result
