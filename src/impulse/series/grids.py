"""Regular grids over the blocks of a signal."""

from fractions import Fraction
from typing import NamedTuple, TypeVar

import numpy as np

from impulse.errors import DefinitionError
from impulse.kernels import grid as kernels
from impulse.kernels._jit import Floats, Indices, Times
from impulse.series.arrays import INT64_MAX, is_float, to_float
from impulse.series.base import Spans

MAX_CELLS = 100_000_000
_FINEST = 2**32  # The denominator of a step. Times the number of a cell, it fits 64 bits.

_S = TypeVar("_S", bound=Spans)


class Grid(NamedTuple):
    starts: Times
    ends: Times
    ends_on_grid: bool  # Whether the last block ends at one of its grid points.


def on_axis_for_rate(series: _S, rate: Fraction) -> tuple[_S, Fraction]:
    """Return the series on an axis that can hold this many cells per second, and their step in ticks."""
    step = Fraction(series.tick.per("s")) / rate
    if series.durations().sum(dtype=np.float64) > MAX_CELLS * float(step):
        raise DefinitionError(
            f"A rate of {float(rate):g} Hz would make more than {MAX_CELLS:,} cells. Choose a lower one, or cut the "
            "signal with where() first."
        )
    return series if step >= 1 else series._map_times(to_float), step


def grid(block_starts: Times, block_ends: Times, step: int | float | Fraction) -> Grid:
    """Cut each block into cells, counted from its start.

    `step` has the type of the times, or is a fraction. On integers, that gives the ticks nearest to the exact points.
    """
    if not 0 < step < np.inf:
        raise DefinitionError(f"The step of a grid must be finite and positive, but is {step} ticks.")
    if not len(block_starts):
        return Grid(block_starts, block_ends, False)
    if isinstance(step, Fraction) and not is_float(block_starts):
        return _rounded_grid(block_starts, block_ends, min(step.limit_denominator(_FINEST), Fraction(2**62)))
    step = float(step) if is_float(block_starts) else min(int(step), INT64_MAX)
    counts = _cell_counts(block_starts, block_ends, step)
    starts, ends = kernels.cells(block_starts, block_ends, counts, int(counts.sum()), step)
    return Grid(starts, ends, block_starts[-1].item() + counts[-1].item() * step == block_ends[-1].item())


def closed_cells(cells: Grid, starts: Times, ends: Times) -> tuple[Times, Times]:
    """Return the bounds of the cells. If these samples have a closing one and it is on the grid, so have they."""
    if not (cells.ends_on_grid and starts[-1] == ends[-1]):
        return cells.starts, cells.ends
    return np.append(cells.starts, ends[-1]), np.append(cells.ends, ends[-1])


def rounding(points: Times, block_starts: Times, step: Fraction) -> Floats:
    """Return by how much each point of a grid should be later, or nothing if they are all exact."""
    if is_float(points) or step.denominator == 1:
        return np.empty(0)
    firsts = np.searchsorted(points, block_starts)
    counts = np.diff(firsts, append=len(points))
    places = np.arange(len(points)) - np.repeat(firsts, counts)
    return np.asarray(places * float(step) - (points - np.repeat(block_starts, counts)))


def _rounded_grid(starts: Times, ends: Times, step: Fraction) -> Grid:
    whole, numerator = divmod(step.numerator, step.denominator)

    def offsets(places: Indices) -> Times:
        return places * whole + (places * numerator + step.denominator // 2) // step.denominator

    lengths = ends - starts
    counts = _checked(np.ceil(lengths / float(step)), float(step)).astype(np.int64)
    counts -= offsets(counts - 1) >= lengths
    counts += offsets(counts) < lengths
    cells = kernels.rounded_cells(starts, ends, counts, int(counts.sum()), whole, numerator, step.denominator)
    return Grid(*cells, bool(offsets(counts[-1:]) == lengths[-1]))


def _checked(counts: Times, step: float) -> Times:
    if not counts.sum(dtype=np.float64) <= MAX_CELLS:
        raise DefinitionError(
            f"A step of {step} ticks would make more than {MAX_CELLS:,} cells. A bare number counts ticks of the "
            'time axis, not seconds or hertz; write the step as text, such as "100ms", or choose a longer one.'
        )
    return counts


def _cell_counts(starts: Times, ends: Times, step: int | float) -> Indices:
    with np.errstate(all="ignore"):
        counts = _checked(-((starts - ends) // step), step)
    if is_float(starts):
        if step < 2 * np.spacing(max(abs(starts[0]), abs(ends[-1]))):
            raise DefinitionError(f"A step of {step} ticks is too fine for float times as large as {ends[-1]}.")
        # The grid points as they are computed decide, not the quotient.
        counts -= starts + (counts - 1) * step >= ends
        counts += starts + counts * step < ends
    return np.asarray(counts, np.int64)
