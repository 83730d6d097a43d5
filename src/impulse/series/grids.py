"""Regular grids over the blocks of a signal."""

from typing import NamedTuple

import numpy as np

from impulse.errors import DefinitionError
from impulse.kernels import grid as kernels
from impulse.kernels._jit import Indices, Times
from impulse.series.arrays import INT64_MAX, is_float

MAX_CELLS = 100_000_000


class Grid(NamedTuple):
    starts: Times
    ends: Times
    ends_on_grid: bool  # Whether the last block ends at one of its grid points.


def grid(block_starts: Times, block_ends: Times, step: int | float) -> Grid:
    """Cut each block into cells, counted from its start. `step` has the type of the times."""
    if not 0 < step < np.inf:
        raise DefinitionError(f"The step of a grid must be finite and positive, but is {step} ticks.")
    if not len(block_starts):
        return Grid(block_starts, block_ends, False)
    step = step if is_float(block_starts) else min(step, INT64_MAX)
    counts = _cell_counts(block_starts, block_ends, step)
    starts, ends = kernels.cells(block_starts, block_ends, counts, int(counts.sum()), step)
    return Grid(starts, ends, block_starts[-1].item() + counts[-1].item() * step == block_ends[-1].item())


def _cell_counts(starts: Times, ends: Times, step: int | float) -> Indices:
    with np.errstate(all="ignore"):
        counts = -((starts - ends) // step)
    if not counts.sum(dtype=np.float64) <= MAX_CELLS:
        raise DefinitionError(
            f"A step of {step} ticks would make more than {MAX_CELLS:,} cells. A bare number counts ticks of the "
            'time axis, not seconds or hertz; write the step as text, such as "100ms", or choose a longer one.'
        )
    if is_float(starts):
        if step < 2 * np.spacing(max(abs(starts[0]), abs(ends[-1]))):
            raise DefinitionError(f"A step of {step} ticks is too fine for float times as large as {ends[-1]}.")
        # The grid points as they are computed decide, not the quotient.
        counts -= starts + (counts - 1) * step >= ends
        counts += starts + counts * step < ends
    return np.asarray(counts, np.int64)
