"""A signal on a regular grid."""

from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

import numpy as np

from impulse.errors import DefinitionError, listing
from impulse.kernels import align, reduce
from impulse.kernels.even import linear
from impulse.series.frequencies import Frequency, hertz, is_rate
from impulse.series.grids import Grid, closed_cells, grid, on_axis_for_rate
from impulse.series.readings import runs
from impulse.series.ticks import Duration

if TYPE_CHECKING:
    from impulse.series.samples import SampleSeries

Method: TypeAlias = Literal["hold", "linear", "mean"]


def resampled(signal: "SampleSeries", step: Duration | Frequency, method: Method) -> "SampleSeries":
    if not isinstance(method, str) or method not in get_args(Method):
        raise DefinitionError(f"method must be one of {listing(get_args(Method))}, not {method!r}.")
    series, cells = _cells(signal, step)
    if method == "mean":
        bounds = cells.starts, cells.ends
        pieces = align.pieces(series.tstarts, series.tends, series.values, *bounds, np.arange(len(cells.starts)))
        lows, highs, means = reduce.per_group(*pieces, len(cells.starts), False)
        return signal._on_own_clock(*bounds, means.clip(lows, highs))  # Rounding must not move a constant.
    series = series._closed() if cells.ends_on_grid else series
    starts, ends = closed_cells(cells, series.tstarts, series.tends)
    if method == "linear":
        return signal._on_own_clock(starts, ends, linear(*series._readings().taken(), starts, np.empty(0)))
    values = series.values[align.locate(series.tstarts, series.tends, starts)]
    return signal._on_own_clock(starts, ends, values)._with_texts(signal._texts)


def _cells(signal: "SampleSeries", step: Duration | Frequency) -> tuple["SampleSeries", Grid]:
    if not (isinstance(step, str) and is_rate(step)):
        return signal._grid(step)
    series, ticks = on_axis_for_rate(signal, hertz(step, "The rate"))
    first, last = runs(series._touching())
    return series, grid(series.tstarts[first], series.tends[last], ticks)
