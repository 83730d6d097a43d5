"""Series as points to draw: few enough for a browser, with every peak and every visible gap among them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from impulse.kernels._jit import Floats, Indices

if TYPE_CHECKING:
    from impulse.series.base import Series


class DrawnLine(NamedTuple):
    """Each value holds until the next time. NaN breaks the line, as None does among texts."""

    times: NDArray[Any]
    values: NDArray[Any]
    shown: int
    total: int
    states: Sequence[str] = ()  # If it is a line of states, their labels from the bottom up.


def line_of(series: "Series", columns: int) -> DrawnLine:
    """Keep the first, lowest, highest and last reading in each of so many stretches of time.

    >>> from impulse import SampleSeries
    >>> line_of(SampleSeries([0, 1, 5], [1, 2, 6], [7, 8, 9]), 10)[:2]
    (array([0, 1, 2, 2, 5, 6, 6]), array([ 7.,  8.,  8., nan,  9.,  9., nan]))
    """
    starts, ends, values = series._drawn()
    if values.dtype == object:
        kept = _first_of_each(starts, values, columns)
        return DrawnLine(starts[kept], values[kept], len(kept), len(starts))
    if (shown := series._shown_states()) is None:
        return _line(starts, ends, values, columns)
    line, labels = _line(starts, ends, shown[0], columns), np.array([*shown[1], None], object)
    return line._replace(values=labels[np.nan_to_num(line.values, nan=-1).astype(np.int64)], states=shown[1])


def _line(starts: NDArray[Any], ends: NDArray[Any] | None, values: Floats, columns: int) -> DrawnLine:
    real = np.flatnonzero(np.isfinite(values))
    kept = real[_extremes(starts[real], values[real], columns)]
    if ends is None or not len(kept):
        return DrawnLine(starts[kept], values[kept], len(kept), len(real))
    breaks = np.r_[0, np.cumsum(starts[real[1:]] > ends[real[:-1]])]
    ends_run = np.r_[np.diff(breaks[np.searchsorted(real, kept)]) > 0, True]
    times = np.column_stack([starts[kept], ends[kept], ends[kept]])
    heights = np.column_stack([values[kept], values[kept], np.full(len(kept), np.nan)])
    drawn = np.column_stack([np.ones_like(ends_run), ends_run, ends_run])
    return DrawnLine(times[drawn], heights[drawn], len(kept), len(real))


def _stretches(times: NDArray[Any], columns: int) -> Indices:
    elapsed = (times - times[0]).astype(np.float64)
    stretches: Indices = np.minimum(elapsed * (columns / (elapsed[-1] or 1)), columns - 1).astype(np.int64)
    return stretches


def _extremes(times: NDArray[Any], values: Floats, columns: int) -> Indices:
    if len(times) <= 4 * columns:
        return np.arange(len(times))
    firsts = np.flatnonzero(np.diff(_stretches(times, columns), prepend=-1))
    sizes = np.diff(firsts, append=len(times))
    kept = [firsts, firsts + sizes - 1]
    for extreme in (np.minimum, np.maximum):
        hits = np.flatnonzero(values == extreme.reduceat(values, firsts).repeat(sizes))
        kept.append(hits[np.searchsorted(hits, firsts)])
    return np.unique(np.concatenate(kept))


def _first_of_each(times: NDArray[Any], texts: NDArray[Any], columns: int) -> Indices:
    if len(times) <= 4 * columns:
        return np.arange(len(times))
    codes = np.unique(texts.astype(str), return_inverse=True)[1]
    return np.sort(np.unique(codes * columns + _stretches(times, columns), return_index=True)[1])
