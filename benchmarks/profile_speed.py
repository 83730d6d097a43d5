"""Time a map of mean, least and greatest beside SciPy's binned statistics, and check that both find the same."""

import json
from functools import partial

import numpy as np
from scipy.stats import binned_statistic_2d

from benchmarks.rainflow_speed import least_seconds
from impulse import SampleSeries


def run(samples: int = 10_000_000) -> dict[str, float]:
    """Return our processor time for all three figures, and SciPy's for the mean alone."""
    random, times, edges = np.random.default_rng(0), np.arange(samples + 1), np.linspace(-1, 1, 51)
    values = np.sin(random.normal(0, 0.02, (3, samples)).cumsum(axis=1))
    x, y, z = (SampleSeries(times[:-1], times[1:], one) for one in values)
    ours, theirs = partial(x.profile2d, y, z, edges, edges), partial(binned_statistic_2d, *values, bins=[edges, edges])
    if not np.allclose(ours().mean, theirs().statistic, equal_nan=True):
        raise SystemExit("The two disagree.")
    return {"seconds": least_seconds(ours), "scipy_seconds": least_seconds(theirs)}


if __name__ == "__main__":
    print(json.dumps(run()))
