"""The mean, least and greatest of one signal per bin of one or two others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from impulse.kernels import binning
from impulse.kernels._jit import Floats
from impulse.series.arrays import common_axis
from impulse.series.histograms import Closed, check_closed, checked_grid, counting_edges, inside, two_axes
from impulse.series.intervals import Intervals

if TYPE_CHECKING:
    from impulse.series.samples import SampleSeries


@dataclass(frozen=True, eq=False)
class BinProfile:
    """A signal's figures per bin, as `[x][y]` if there are two axes. They are NaN where `ticks` is 0."""

    mean: Floats
    min: Floats
    max: Floats
    ticks: Floats
    edges: tuple[Floats, ...]


class BinSums(NamedTuple):
    """The figures that can be pooled. Each axis has a further bin at either end, for what lies outside its edges."""

    ticks: Floats
    area: Floats  # Value times ticks.
    least: Floats
    greatest: Floats

    def mean(self) -> Floats:
        with np.errstate(all="ignore"):  # Rounding must not take the mean of equal values past them.
            return np.asarray(np.minimum(np.maximum(self.area / self.ticks, self.least), self.greatest))


def sums_per_bin(
    axes: Sequence[SampleSeries], signal: SampleSeries, edges: Sequence[Floats], within: Intervals | None = None
) -> BinSums:
    """Take the time in which all the signals are known. A bin that has none gets NaN for the rest."""
    signal.tick.shared_with(axes[0].tick.shared_with(axes[-1].tick))
    x, (starts, ends, values), y_edges = two_axes(axes, edges, within)
    times = common_axis(x.tstarts, x.tends, starts, ends, signal.tstarts, signal.tends)
    ticks, figures = binning.profile_per_cell(
        times[0], times[1], x.values, edges[0], times[2], times[3], values, y_edges, times[4], times[5], signal.values
    )
    figures[ticks == 0] = np.nan
    own, shape = slice(None) if len(axes) == 2 else slice(1, None, 3), [len(axis) + 1 for axis in edges]
    return BinSums(*(column[own].reshape(shape) for column in (ticks.astype(np.float64), *figures.T)))


def profile(
    axes: Sequence[SampleSeries], signal: SampleSeries, bins: Sequence[ArrayLike], closed: Closed
) -> BinProfile:
    edges = checked_grid([*axes, signal], bins)
    sums = sums_per_bin(axes, signal, [counting_edges(axis, check_closed(closed)) for axis in edges])
    mean, least, greatest, ticks = (inside(one).copy() for one in (sums.mean(), sums.least, sums.greatest, sums.ticks))
    return BinProfile(mean, least, greatest, ticks, edges)
