"""The binning behind every histogram: eager, lazy and in a report."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from impulse.errors import DefinitionError, OperandError, suggest
from impulse.kernels import binning
from impulse.kernels._jit import Floats, Times, read_only
from impulse.series.arrays import common_axis
from impulse.series.base import Spans, is_computation
from impulse.series.intervals import Intervals
from impulse.series.operators import is_number, type_name
from impulse.series.point_series import PointsInTimeSeries
from impulse.series.ticks import check_unit
from impulse.series.valued import Valued

if TYPE_CHECKING:
    from impulse.series.samples import SampleSeries

MAX_BINS = 10_000_000  # Of one histogram; in two dimensions, its cells.
Closed: TypeAlias = Literal["left", "right"]  # The side on which a bin includes its edge.

_EVERYTHING, _ZERO = read_only(np.array([-np.inf, np.inf])), read_only(np.zeros(1))


@dataclass(frozen=True, eq=False)
class BinTotals:
    """What a lazy histogram evaluates to."""

    H: Floats
    edges: tuple[Floats, ...]


@dataclass(frozen=True)
class Weighting:
    """How a weight signal's pieces become weights."""

    weight_type: str | None = None  # "time" multiplies by the piece's length in ticks.
    math_fct_for_weights: str | None = None  # A SampleSeries method, applied to the pieces first.
    math_fct_kwargs: Mapping[str, Any] | None = None
    per: str | None = None  # The signal is a rate: it is multiplied by the piece's length in this unit.
    only_increases: bool = False  # With "diff": the signal is an odometer, whose resets add nothing.

    @property
    def is_increments(self) -> bool:
        return self.math_fct_for_weights == "diff" and self.weight_type is None

    def __post_init__(self) -> None:
        if self.weight_type not in (None, "time"):
            raise DefinitionError(f"weight_type must be None or 'time', not {self.weight_type!r}.")
        if self.per is not None:
            check_unit(self.per)
            if self.weight_type is not None:
                raise DefinitionError("per already weighs by time. Leave weight_type out.")

    def _transform(self, signal: SampleSeries) -> SampleSeries:
        name, kwargs = str(self.math_fct_for_weights), self.math_fct_kwargs or {}
        if not is_computation(name, type(signal)):
            known = (known for known in dir(signal) if is_computation(known, type(signal)))
            raise DefinitionError(
                f"math_fct_for_weights: SampleSeries has no method {name!r} to weigh with. {suggest(name, known)}"
            )
        try:
            result = getattr(signal, name)(**kwargs)
        except TypeError as error:
            raise DefinitionError(f"math_fct_kwargs do not fit {name!r}: {error}") from error
        if not isinstance(result, type(signal)):
            raise DefinitionError(f"math_fct_for_weights must give a SampleSeries; {name!r} gives {type_name(result)}.")
        return result

    def _weigh(self, pieces: SampleSeries) -> Floats:
        if self.weight_type is None and self.per is None:
            return pieces.values
        if self.per is None:
            pieces.tick.require_known('weight_type="time"')
        with np.errstate(all="ignore"):  # Infinity for no time is NaN, and so adds nothing.
            return np.asarray(pieces.values * (pieces.durations() / (pieces.tick.per(self.per) if self.per else 1)))


def check_edges(bins: ArrayLike) -> Floats:
    """Return bin edges as a new float array. They may be infinite or repeated."""
    if isinstance(bins, Sequence) and len(bins) > MAX_BINS + 1:
        check_size(len(bins) - 1)  # Before a huge range is spelt out.
    given = np.asarray(bins)
    if given.ndim != 1 or len(given) < 2 or not (given.dtype.kind in "iuf" or all(map(is_number, given))):
        raise DefinitionError(
            f"Bins are given as a list of at least two edges, such as [0, 10, 20], not {bins!r:.200}."
        )
    check_size(len(given) - 1)
    edges = given.astype(np.float64)
    for i in np.flatnonzero(~(edges[:-1] <= edges[1:]))[:1]:
        raise DefinitionError(f"Bin edges cannot be NaN or decrease, but {edges[i]} is followed by {edges[i + 1]}.")
    return edges


def check_size(*bin_counts: int) -> None:
    """Refuse a histogram that has too many bins, given their number on each axis."""
    if math.prod(bin_counts) > MAX_BINS:
        raise DefinitionError(f"A histogram can have {MAX_BINS:,} bins, not {math.prod(bin_counts):,}. Use wider ones.")


def check_closed(closed: Any) -> Closed:
    if not isinstance(closed, str) or closed not in ("left", "right"):
        raise DefinitionError(
            f'closed must be "left", as in "60 to under 90", or "right", as in "over 60 up to 90", not {closed!r}.'
        )
    return "right" if closed == "right" else "left"


def counting_edges(edges: Floats, closed: Closed) -> Floats:
    """Return edges whose bins `[lower, upper)` hold the same values as those that are closed on the given side.

    The outer edges stay, so both belong to a bin either way.
    """
    if closed == "left":
        return edges
    return np.concatenate([edges[:1], np.nextafter(edges[1:-1], np.inf), edges[-1:]])


def checked_grid(signals: Sequence[Any], bins: Sequence[ArrayLike | None]) -> tuple[Floats, ...]:
    """Return the edges of each axis, unless an argument is wrong. `None` makes one bin of all values."""
    for signal in signals:
        if not (isinstance(signal, Spans) and isinstance(signal, Valued)):
            raise OperandError(f"A histogram or profile needs a SampleSeries for each signal, not {type_name(signal)}.")
    edges = tuple(check_edges(_EVERYTHING if axis is None else axis) for axis in bins)
    check_size(*(len(axis) - 1 for axis in edges))
    return edges


def bin_series(
    axes: Sequence[SampleSeries],
    edges: Sequence[Floats],
    *,
    weights: SampleSeries | None = None,
    weighting: Weighting = Weighting(),
    within: Intervals | None = None,
) -> Floats:
    """Add each piece's weight to the bin of its values. Without `weights`, a piece weighs its length in ticks.

    Pieces are cut at every boundary of the signals and of the intervals. There are one or two axes. Each has a further
    bin at either end, for what lies outside its edges: see `inside`.
    """
    shape = [len(axis) + 1 for axis in edges]
    if weights is None:
        return _durations(axes, edges, within, shape)
    if weighting.is_increments:
        axes, weights = [axis._closed() for axis in axes], _increments(weights, weighting.only_increases)
    first = axes[0] if within is None else axes[0].where(within)
    *pieces, weights = first.synchronized_all([*axes[1:], weights])
    if weighting.math_fct_for_weights is not None and not weighting.is_increments:
        pieces, weights = _transformed(pieces, weights, weighting)
    amounts = weighting._weigh(weights)
    if not len(amounts):
        return np.zeros(shape)
    bins = [binning.bins_of(axis.values, bounds) for axis, bounds in zip(pieces, edges, strict=True)]
    counts = np.logical_and.reduce([~np.isnan(amounts), *(found >= 0 for found in bins)])
    cells = np.ravel_multi_index(tuple(found[counts] for found in bins), shape)
    return np.bincount(cells, amounts[counts], math.prod(shape)).astype(np.float64, copy=False).reshape(shape)


def inside(totals: Floats) -> Floats:
    """Return what `bin_series` found between the edges."""
    return totals[(slice(1, -1),) * totals.ndim]


def binned(
    axes: Sequence[SampleSeries],
    bins: Sequence[ArrayLike | None],
    weights: SampleSeries | None,
    weighting: Weighting,
    closed: Closed = "left",
) -> BinTotals:
    """Bin whole signals."""
    edges = checked_grid([*axes, *([] if weights is None else [weights])], bins)
    counting = [counting_edges(axis, check_closed(closed)) for axis in edges]
    return BinTotals(inside(bin_series(axes, counting, weights=weights, weighting=weighting)).copy(), edges)


def two_axes(
    axes: Sequence[SampleSeries], edges: Sequence[Floats], within: Intervals | None
) -> tuple[SampleSeries, tuple[Times, Times, Floats], Floats]:
    """Return the first signal, and the samples and the edges of the second. They share only time that counts.

    With one axis, the second is a constant, in the middle one of three bins.
    """
    x, y = axes[0], axes[-1]
    x.tick.shared_with(y.tick)
    if len(axes) == 2:
        return x if within is None else x.where(within), (y.tstarts, y.tends, y.values), edges[1]
    return x, (x.tstarts[:1], x.tends[-1:], _ZERO) if within is None else within._as_samples(), _EVERYTHING


def _durations(
    axes: Sequence[SampleSeries], edges: Sequence[Floats], within: Intervals | None, shape: list[int]
) -> Floats:
    if within is not None and not len(within):
        return np.zeros(shape)
    x, (starts, ends, values), y_edges = two_axes(axes, edges, within)
    if not (len(x.tstarts) and len(starts)):
        return np.zeros(shape)
    x_starts, x_ends, starts, ends = common_axis(x.tstarts, x.tends, starts, ends)
    totals = binning.time_per_cell(x_starts, x_ends, x.values, edges[0], starts, ends, values, y_edges)
    return (totals if len(axes) == 2 else totals[1::3]).astype(np.float64).reshape(shape)


def _increments(counter: SampleSeries, only_increases: bool) -> Any:
    """Return each change of a running total, at its instant. So no cut loses the change at its start."""
    with np.errstate(all="ignore"):
        changes = np.diff(counter.values, prepend=np.nan)
    kept = counter._touching() & (changes > 0 if only_increases else changes != 0)
    return PointsInTimeSeries.trusted(counter.tstarts[kept], changes[kept], counter.tick)


def _transformed(
    pieces: list[SampleSeries], weights: SampleSeries, weighting: Weighting
) -> tuple[list[SampleSeries], SampleSeries]:
    result = weighting._transform(weights)
    if np.array_equal(result.tstarts, weights.tstarts) and np.array_equal(result.tends, weights.tends):
        return pieces, result
    result, *pieces = result.synchronized_all(pieces)  # A method such as resample has moved the boundaries.
    return pieces, result
