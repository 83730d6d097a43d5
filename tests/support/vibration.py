"""Spectra as SciPy gives them, and shafts whose orders are known."""

import numpy as np
from scipy.signal import welch

from impulse import SampleSeries

EPOCH = 1_750_000_000 * 10**9


def stamps(seconds):
    return EPOCH + np.rint(np.asarray(seconds) * 1e9).astype(np.int64)


def read_at(seconds, values, gaps_after=()):
    """Return a signal in epoch nanoseconds. A reading before a gap lasts for a microsecond."""
    starts = stamps(seconds)
    ends = np.append(starts[1:], starts[-1])
    ends[list(gaps_after)] = starts[list(gaps_after)] + 1000
    return SampleSeries(starts, ends, values, time_unit="ns")


def pooled(stretches, rate, length, **options):
    """Return frequencies, the mean density of all whole segments of the stretches, and their number."""
    found = [
        welch(one[at : at + length], rate, nperseg=length, **options)
        for one in stretches
        for at in range(0, len(one) - length + 1, length - length // 2)
    ]
    return found[0][0], np.mean([density for _, density in found], axis=0), len(found)


def rows_at(rate, values, start=0):
    """Return samples for `Fleet.record`, of which the last is a closing one."""
    return [tuple(row) for row in read_at(start + np.arange(len(values)) / rate, values).get_data()]


def lines_of(tables, name, container=None):
    """Return the frequencies, the densities and the segments of a spectrum."""
    return (
        tables.rows("spectrum_fact", name, container).sort("frequency")["frequency", "density", "segments"].to_numpy().T
    )
