"""Tracks side by side, in a frame with one time axis."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np
import polars as pl

from impulse.errors import DataError
from impulse.explore.times import DATETIME, SECOND, Nanoseconds
from impulse.explore.tracks import Cut, Track
from impulse.kernels._jit import Indices
from impulse.kernels.align import locate
from impulse.series import SampleSeries

MAX_CELLS = 100_000_000
TIME_COLUMNS = ("time", "seconds")


def side_by_side(tracks: Mapping[str, Track], cut: Cut, step: Fraction | None) -> pl.DataFrame:
    columns = len(TIME_COLUMNS) + len(tracks)
    if step is None:
        times = _changes(list(tracks.values()), cut)
        _check_size(len(times), columns, "a step")
        following = times + 1
    else:
        # Counted from the recording's start, so that a cut has the rows of the whole.
        first, last = (math.ceil((bound - cut.zero - Fraction(1, 2)) / step) for bound in (cut.start, cut.end))
        _check_size(last - first, columns, "a longer step")
        counts, step = np.arange(first, last + 1), min(step, Fraction(2**62))
        grid = cut.zero + counts * int(step) + np.floor(counts * float(step % 1) + 0.5).astype(np.int64)
        times, following = grid[:-1], grid[1:]
    axis = [pl.Series("time", times).cast(DATETIME), pl.Series("seconds", (times - cut.zero) / SECOND)]
    return pl.DataFrame([*axis, *(_column(one, times, following).alias(name) for name, one in tracks.items())])


def _check_size(rows: int, columns: int, way_out: str) -> None:
    if rows * columns > MAX_CELLS:
        raise DataError(
            f"The frame would have {rows:,} rows, and with {columns} columns the limit is {MAX_CELLS // columns:,}. "
            f"Give {way_out}, fewer signals, or start and end."
        )


def _changes(tracks: Sequence[Track], cut: Cut) -> Nanoseconds:
    """Return the times at which a track may change. If one is under way when the cut starts, that is the first."""
    found = np.empty(0, np.int64)
    for track in tracks:
        parts = [found]
        for edges in track.edges():
            first, last = np.searchsorted(edges, [cut.start, cut.end])
            parts += [edges[first:last], np.full(min(first, 1), cut.start)]
        found = np.sort(np.concatenate(parts), kind="stable")  # Linear on sorted runs.
        found = found[np.diff(found, prepend=found[:1] - 1) > 0]
    return found


def _column(track: Track, times: Nanoseconds, following: Nanoseconds) -> pl.Series:
    """Return the value that holds at each time. Of points, the last one before the following time."""
    series = track.series
    if isinstance(series, SampleSeries):
        places = _holding(series, times)
    else:
        first, last = np.searchsorted(series.tstarts, times), np.searchsorted(series.tstarts, following) - 1
        places = np.where(first <= last, last, -1)
    if track.is_condition:
        true = pl.Series(places >= 0)
        return true if track.false is None else true.set(~true & pl.Series(_holding(track.false, times) < 0), None)
    values = pl.Series(np.append(series.values, np.nan)[places], nan_to_null=True)
    return values if track.texts is None else track.texts.gather(values.cast(pl.Int64))


def _holding(series: SampleSeries, times: Nanoseconds) -> Indices:
    return locate(series.tstarts, series.tends, times)
