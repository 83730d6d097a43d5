"""Seeded signals with gaps and NaN on epoch nanoseconds, and their values millisecond by millisecond."""

import numpy as np

START, MS, LENGTH = 1_700_000_000_000_000_001, 10**6, 6000


def random_rows(rng, step, values):
    """Return `(tstart, tend, value)` rows of `step` ms. About one in twenty is missing, and one in twenty NaN."""
    starts = [at for at in range(int(rng.integers(step)), LENGTH - step, step) if rng.random() > 0.05]
    held = np.where(rng.random(len(starts)) < 0.05, np.nan, rng.choice(values, len(starts)))
    return [(START + at * MS, START + (at + step) * MS, float(value)) for at, value in zip(starts, held, strict=True)]


def each_millisecond(rows):
    values = np.full(LENGTH, np.nan)
    for start, end, value in rows:
        values[(start - START) // MS : (end - START) // MS] = value
    return values


def in_bins(values, edges, closed):
    """Return a mask per bin. The outer edges are inside."""
    lower, upper = np.array(edges[:-1])[:, None], np.array(edges[1:])[:, None]
    masks = (lower <= values) & (values < upper) if closed == "left" else (lower < values) & (values <= upper)
    masks[-1 if closed == "left" else 0] |= values == edges[-1 if closed == "left" else 0]
    return masks
