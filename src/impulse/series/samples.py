"""A signal: values that each hold for a span of time."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from impulse.errors import DefinitionError
from impulse.kernels import align, reduce
from impulse.kernels._jit import Floats, Indices, Mask, Times
from impulse.series import cycles as counting
from impulse.series import histograms, storage
from impulse.series.arrays import as_floats, as_times, check_lengths, distinct, sort_spans
from impulse.series.base import NAN, Spans, on_one_axis, spark_types
from impulse.series.grids import Grid, grid
from impulse.series.intervals import Intervals, merged, without_instants
from impulse.series.matching import match
from impulse.series.point_series import PointsInTimeSeries, not_a_condition
from impulse.series.points import PointsInTime
from impulse.series.ticks import Duration, tick_for
from impulse.series.valued import Valued


class SampleSeries(Spans, Valued):
    """Samples that each hold a value over `[tstart, tend)`. Between samples that do not touch, nothing is known.

    >>> (SampleSeries([0, 4], [4, 6], [1, 2]) + SampleSeries([2], [5], [10])).get_data()
    [[2, 4, 11.0], [4, 5, 12.0]]
    """

    _columns = ("tstarts", "tends", "values")

    def __init__(
        self, tstarts: ArrayLike, tends: ArrayLike, values: ArrayLike, *, time_unit: str | None = None
    ) -> None:
        (starts, ends), held = as_times(tstarts, tends), as_floats(values)
        check_lengths(tstarts=starts, tends=ends, values=held)
        self.tstarts, self.tends, self.values = sort_spans(starts, ends, held)
        self.tick = tick_for(time_unit)
        self._check_spans()

    @staticmethod
    def from_timestamps(times: ArrayLike, values: ArrayLike, *, time_unit: str | None = None) -> "SampleSeries":
        """Hold each reading until the next. The last becomes a closing sample, which has no length."""
        readings = PointsInTimeSeries(times, as_floats(values), time_unit=time_unit)
        starts = readings.tstarts
        return SampleSeries.trusted(starts, np.concatenate([starts[1:], starts[-1:]]), readings.values, readings.tick)

    def dtype(self) -> Any:
        """Return the Spark type of its column in `solve`."""
        return spark_types().BinaryType()

    def serialize(self) -> bytes:
        """Return bytes that `deserialize` reads back exactly."""
        return storage.to_bytes(self.tstarts, self.tends, self.values, self.tick)

    @staticmethod
    def deserialize(data: bytes) -> "SampleSeries":
        """Read what `serialize` wrote."""
        series = SampleSeries.trusted(*storage.from_bytes(data))
        series._check_spans()
        return series

    def to_pickle(self, uri: str | PathLike[str]) -> None:
        """Write `serialize()` to a file, creating its folder. Despite the name, the format is not pickle."""
        Path(uri).parent.mkdir(parents=True, exist_ok=True)
        Path(uri).write_bytes(self.serialize())

    @staticmethod
    def from_pickle(uri: str | PathLike[str]) -> "SampleSeries":
        """Read a file that `to_pickle` wrote."""
        return SampleSeries.deserialize(Path(uri).read_bytes())

    def sample_count(self) -> int:
        """Return the number of samples."""
        return len(self)

    def unique_times(self) -> Times:
        """Return the distinct starts and ends, sorted."""
        return distinct(np.concatenate([self.tstarts, self.tends]))

    def sample_rate(self) -> np.float64:
        """Return the mean length of a sample in ticks: a period, not a frequency."""
        return np.float64(self.durations().sum() / len(self)) if len(self) else NAN

    def nan_ratio(self) -> np.float64:
        """Return the share of the sampled time that holds NaN."""
        lengths = self.durations()
        return np.float64(lengths[np.isnan(self.values)].sum() / lengths.sum()) if lengths.any() else NAN

    @property
    def continuous_interval_indices(self) -> list[tuple[int, int]]:
        """The first and last index of each run of touching samples."""
        first, last = _runs(self._touching())
        return list(zip(first.tolist(), last.tolist(), strict=True))

    def where(self, other: Intervals | PointsInTime) -> Any:
        """Cut the series to intervals, or look up its value at points."""
        if isinstance(other, Intervals):
            return self._paired(SampleSeries.trusted(*other._as_samples(), other.tick))[0]
        if not isinstance(other, PointsInTime):
            raise not_a_condition(self, other)
        series, points, tick = on_one_axis(self, other)
        matches = match(series, points)
        return PointsInTimeSeries.trusted(matches.starts, series.values[matches.left], tick)

    def sum(self) -> np.float64:
        """Return value times length in ticks, summed over the samples that are not NaN. See also `integral`."""
        self.tick.require_known("sum()")
        return np.float64(reduce.area(self.tstarts, self.tends, self.values)[0])

    def mean(self) -> np.float64:
        """Return the average over time, leaving out gaps and NaN."""
        total, time = reduce.area(self.tstarts, self.tends, self.values)
        return np.float64(total / time) if time else NAN

    def trapz(self) -> np.float64:
        """Return the last value of `cumtrapz`, or 0 if empty."""
        self.tick.require_known("trapz()")
        return np.float64(self.cumtrapz().values[-1] if len(self) else 0)

    def cumtrapz(self) -> "SampleSeries":
        """Return the running trapezoid sum over the readings, in value times ticks. Gaps and NaN add nothing."""
        self.tick.require_known("cumtrapz()")
        before, after, distances = self.values[:-1], self.values[1:], np.diff(self.tstarts)
        counts = self._touching()[1:] & (distances > 0) & ~np.isnan(before) & ~np.isnan(after)
        areas = np.zeros(len(self))
        with np.errstate(all="ignore"):
            np.multiply((before + after) / 2, distances, out=areas[1:], where=counts)
            return self._with_values(areas.cumsum())

    def integral(self, per: str = "s") -> "SampleSeries":
        """Accumulate value times length, measuring length in `per`. A sample's result includes that sample.

        >>> SampleSeries([0, 1800], [1800, 3600], [100, 60], time_unit="s").integral(per="h").values
        array([50., 80.])
        """
        lengths, areas = self.durations(), np.zeros(len(self))
        with np.errstate(all="ignore"):
            np.multiply(self.values, lengths, out=areas, where=(lengths > 0) & ~np.isnan(self.values))
            return self._with_values(areas.cumsum() / self.tick.per(per))

    def derivative(self, per: str = "s") -> "SampleSeries":
        """Return the slope towards the next reading, with time counted in `per`.

        It is 0 before a gap, at the end, and for a sample with no length.
        """
        # Of several readings at one instant, the last is the one that holds.
        following = np.searchsorted(self.tstarts, self.tends, side="right") - 1
        lengths, slopes = self.durations(), np.zeros(len(self))
        sloped = (lengths > 0) & (following > np.arange(len(self)))
        with np.errstate(all="ignore"):
            np.divide(self.values[following] - self.values, lengths / self.tick.per(per), out=slopes, where=sloped)
        return self._with_values(slopes)

    def diff(self) -> "SampleSeries":
        """Return each value minus the previous one: 0 at the start and after a gap."""
        steps = np.zeros(len(self))
        with np.errstate(all="ignore"):
            np.subtract(self.values[1:], self.values[:-1], out=steps[1:], where=self._touching()[1:])
        return self._with_values(steps)

    def sparse(self) -> "SampleSeries":
        """Join touching samples of equal value. NaN equals NaN here."""
        continues, missing = self._touching(), np.isnan(self.values)
        continues[1:] &= (self.values[1:] == self.values[:-1]) | (missing[1:] & missing[:-1])
        first, last = _runs(continues)
        return SampleSeries.trusted(self.tstarts[first], self.tends[last], self.values[first], self.tick)

    def rising_edges(self) -> PointsInTime:
        """Return the start of each sample that is greater than the previous one, even across a gap."""
        return PointsInTime.trusted(self.tstarts[self._edges(np.greater)], self.tick)

    def falling_edges(self) -> PointsInTime:
        """Return the start of each sample that is less than the previous one, even across a gap."""
        return PointsInTime.trusted(self.tstarts[self._edges(np.less)], self.tick)

    rising_edge = rising_edges
    falling_edge = falling_edges

    def intervals_between_falling_edges(self) -> Intervals:
        """Cut each run of touching samples at its falling edges. A run with none gives nothing."""
        touching = self._touching()
        cuts = touching & self._edges(np.less)
        first, last = _runs(touching & ~cuts)
        beside_a_cut = cuts[first] | np.append(cuts, False)[last + 1]
        return without_instants(self.tstarts[first[beside_a_cut]], self.tends[last[beside_a_cut]], self.tick)

    def resample(self, sample_rate: Duration = 1.0) -> "SampleSeries":
        """Read the signal on a grid that restarts after each gap. `sample_rate` is the step, not a frequency."""
        series, (starts, ends, ends_on_grid) = self._grid(sample_rate)
        if ends_on_grid and series.tstarts[-1] == series.tends[-1]:
            starts, ends = np.append(starts, series.tends[-1]), np.append(ends, series.tends[-1])
        values = series.values[align.locate(series.tstarts, series.tends, starts)]
        return SampleSeries.trusted(starts, ends, values, self.tick)

    def rolling_average(self, window_size: Duration = 1.0, evenly_spaced: bool = False) -> "SampleSeries":
        """Average over consecutive windows, which do not slide. With `evenly_spaced`, each sample counts once."""
        return self.rolling_stats(window_size, evenly_spaced)[2]

    def rolling_stats(self, window_size: Duration = 1.0, evenly_spaced: bool = False) -> tuple["SampleSeries", ...]:
        """Return the minimum, maximum and average on the windows of `rolling_average`."""
        series, (starts, ends, _) = self._grid(window_size)
        pieces = align.pieces(series.tstarts, series.tends, series.values, starts, ends, np.arange(len(starts)))
        lows, highs, means = reduce.per_group(*pieces, len(starts), bool(evenly_spaced))
        averages = SampleSeries.trusted(starts, ends, means, self.tick)
        return averages._with_values(lows), averages._with_values(highs), averages

    def histogram(
        self, bins: ArrayLike | None = None, weights: "SampleSeries | None" = None, weight_type: str | None = None
    ) -> tuple[Floats, ...]:
        """Return the ticks (or the weights) per bin `[lower, upper)`, and the edges. The last bin is closed.

        >>> SampleSeries([0, 2], [2, 5], [900, 2000]).histogram([0, 2000, 4000])[0]
        array([2., 3.])
        """
        return _histogram([self], [bins], weights, weight_type)

    def histogram2d(
        self,
        y_series: "SampleSeries",
        x_bins: ArrayLike | None,
        y_bins: ArrayLike | None,
        weights: "SampleSeries | None" = None,
        weight_type: str | None = None,
    ) -> tuple[Floats, ...]:
        """Like `histogram`, over two aligned signals: `H[x][y]`, the x edges and the y edges."""
        return _histogram([self, y_series], [x_bins, y_bins], weights, weight_type)

    def rainflow(self, gate: float = 0.0) -> counting.Cycles:
        """Return the ranges, means and counts of the load cycles, by ASTM E1049. Ranges under `gate` are dropped."""
        return counting.rainflow(self.values, gate)

    def pseudo_damage(self, slope: float, gate: float = 0.0) -> np.float64:
        """Return the sum of count times range to the power of `slope` over the cycles; NaN if there is no reading."""
        return np.float64(counting.pseudo_damage(self.values, self._whole(), slope, gate)[0])

    def equivalent_load(self, slope: float, cycles: float, gate: float = 0.0) -> np.float64:
        """Return the range of which that many cycles have the same pseudo-damage."""
        return np.float64(counting.equivalent_load(np.array([self.pseudo_damage(slope, gate)]), slope, cycles)[0])

    def miner_damage(self, curve: counting.SNCurve, gate: float = 0.0) -> np.float64:
        """Return Miner's sum over the cycles: the part is used up at 1."""
        return np.float64(counting.miner_damage(self.values, self._whole(), curve, gate)[0])

    def _whole(self) -> Indices:
        return np.array([[0], [len(self)]], np.int64)

    def _check_spans(self) -> None:
        starts, ends = self.tstarts, self.tends
        for i in np.flatnonzero(~(starts <= ends))[:1]:
            raise DefinitionError(f"The sample [{starts[i]}, {ends[i]}) ends before it starts.")
        for i in np.flatnonzero(starts[1:] < ends[:-1])[:1]:
            raise DefinitionError(f"The samples [{starts[i]}, {ends[i]}) and [{starts[i + 1]}, {ends[i + 1]}) overlap.")

    def _touching(self) -> Mask:
        """Tell for each sample whether it starts where the previous one ends."""
        touching = np.zeros(len(self), bool)
        touching[1:] = self.tstarts[1:] == self.tends[:-1]
        return touching

    def _edges(self, compare: np.ufunc) -> Mask:
        edges = np.zeros(len(self), bool)
        edges[1:] = compare(self.values[1:], self.values[:-1])
        return edges

    def _grid(self, step: Duration) -> tuple["SampleSeries", Grid]:
        series, ticks = self._on_axis_for(step)
        first, last = _runs(series._touching())
        return series, grid(series.tstarts[first], series.tends[last], ticks)

    def _passing(self, mask: Mask) -> Intervals:
        return merged(self.tstarts, self.tends, self.tick, mask)

    def _paired(self, other: Valued) -> tuple[Valued, NDArray[Any]]:
        if not isinstance(other, SampleSeries):
            return super()._paired(other)
        a, b, tick = on_one_axis(self, other)
        starts, ends, mine, theirs = align.pieces(a.tstarts, a.tends, a.values, b.tstarts, b.tends, b.values)
        return SampleSeries.trusted(starts, ends, mine, tick), theirs


def _runs(continues: Mask) -> tuple[Indices, Indices]:
    """Return the first and last index of each run, given which members continue the one before."""
    first = np.flatnonzero(~continues)
    return first, np.append(first, len(continues))[1:] - 1


def _histogram(
    axes: list[SampleSeries], bins: list[ArrayLike | None], weights: SampleSeries | None, weight_type: str | None
) -> tuple[Floats, ...]:
    binned = histograms.binned(axes, bins, weights, histograms.Weighting(weight_type))
    return (binned.H, *binned.edges)
