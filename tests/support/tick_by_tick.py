"""Seeded signals with gaps and NaN, and what series hold at each tick, for calculations by brute force."""

import numpy as np

import impulse as im

EPOCH, TICKS = 1_750_000_000_123_456_789, 240
AXIS = np.arange(-40, TICKS + 40)  # Since EPOCH. It has room for what is shifted or widened.


def noisy(seed, step, first=0):
    """Return a signal in nanoseconds that wanders between 0 and 9, with a reading each `step`."""
    random = np.random.default_rng([seed, step])
    starts = np.arange(first, TICKS - step + 1, step)
    values = abs((9 + random.integers(-2, 3, len(starts)).cumsum()) % 18 - 9).astype(float)
    values[random.random(len(starts)) < 0.04] = np.nan
    values[-3:] += np.nan if seed % 4 == 3 else 0
    kept = random.random(len(starts)) > 0.04
    return im.SampleSeries(EPOCH + starts[kept], EPOCH + starts[kept] + step, values[kept], time_unit="ns")


def per_tick(series):
    """Return for each tick of AXIS a signal's value, or 1 within intervals; NaN elsewhere."""
    held = np.full(len(AXIS), np.nan)
    for start, end, *value in series.get_data():
        held[(start - EPOCH <= AXIS) & (end - EPOCH > AXIS)] = value or 1
    return held


def states(condition):
    """Return for each tick 1 if the condition is true, 0 if it is false, and NaN if it is unknown."""
    true, false = per_tick(~~condition), per_tick(~condition)
    assert not (true == false).any()
    return np.where(false == 1, 0, true)


def where_known(truth, *operands):
    return np.where(np.isnan(sum(operands)), np.nan, truth)
