"""A signal: values that each hold for a span of time."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from impulse.errors import DefinitionError
from impulse.kernels import align, reduce
from impulse.kernels._jit import Floats, Indices, Mask, Times
from impulse.series import cycles as counting
from impulse.series import filters, histograms, latching, orders, profiles, spectra, states, statistics, storage
from impulse.series.arrays import as_floats, as_times, check_lengths, distinct, is_shared, sort_spans
from impulse.series.base import NAN, Spans, closed_together, on_one_axis, shared, spark_types
from impulse.series.clocks import Clock
from impulse.series.frequencies import Frequency
from impulse.series.gaps import bridged
from impulse.series.grids import Grid, grid
from impulse.series.histograms import Closed
from impulse.series.intervals import Intervals, PointsInTime, compared, merged, without_instants
from impulse.series.matching import match
from impulse.series.moving import Alignment, Moving
from impulse.series.once import once
from impulse.series.operators import is_number
from impulse.series.origin import Origin
from impulse.series.point_series import PointsInTimeSeries, not_a_condition
from impulse.series.readings import Readings, closed, repeating, runs, touching
from impulse.series.resampling import Method, resampled
from impulse.series.steps import BAND, RISE, figure_per_step
from impulse.series.ticks import ANY_TICK, Duration, tick_for
from impulse.series.valued import Valued, lacks_values

# The methods that look inside constant stretches. For any other, the times of the joined readings are not even read.
NEED_READINGS = frozenset(
    {"cumtrapz", "derivative", "diff", "integral", "rate", "readings", "rolling_average", "rolling_stats", "trapz"}
    | {"overshoot", "rise_time", "settling_time"}
    | {"despike", "fill_gaps", "moving_max", "moving_mean", "moving_median", "moving_min", "moving_rms"}
    | {"bandpass", "cfc", "highpass", "lowpass", "order", "spectrum"}
)


class SampleSeries(Spans, Valued):
    """Samples that each hold a value over `[tstart, tend)`. Between samples that do not touch, nothing is known.

    Samples cannot overlap. `time_unit` says what the times count: `s`, `ms`, `us` or `ns`.

    >>> (SampleSeries([0, 4], [4, 6], [1, 2]) + SampleSeries([2], [5], [10])).get_data()
    [[2, 4, 11.0], [4, 5, 12.0]]
    """

    _columns = ("tstarts", "tends", "values")
    _as_text: ClassVar[Callable[[Any, str], Any]]  # `TextSeries` derives from this class, so it hands that down.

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
        return self._serialized(None)

    @staticmethod
    def deserialize(data: bytes) -> "SampleSeries":
        """Read what `serialize` wrote."""
        *columns_and_tick, origin, (texts, text_channel) = storage.from_bytes(data)
        series = SampleSeries.trusted(*columns_and_tick)
        series._check_spans()
        series = series if origin is None else series._from(origin)._with_texts(texts)
        return series if text_channel is None else SampleSeries._as_text(series, text_channel)

    def to_pickle(self, uri: str | PathLike[str]) -> None:
        """Write `serialize()` to a file, creating its folder. Despite the name, the format is not pickle."""
        Path(uri).parent.mkdir(parents=True, exist_ok=True)
        Path(uri).write_bytes(self.serialize())

    @staticmethod
    def from_pickle(uri: str | PathLike[str]) -> "SampleSeries":
        """Read a file that `to_pickle` wrote."""
        return SampleSeries.deserialize(Path(uri).read_bytes())

    def sample_count(self) -> int:
        """Return the number of stored samples, of which each may join many equal readings. See `readings`."""
        return len(self)

    def readings(self) -> "SampleSeries":
        """Return the signal with a sample for each reading, also where storage has joined equal ones."""
        found = self._readings()
        return self._per_reading(found, shared(found.values))._with_texts(self._texts)

    def rate(self) -> np.float64:
        """Return the usual number of readings per second, or NaN if the signal has no steady rate.

        A rate is steady if nine tenths of the steps, and of the time, keep to it within half a step.
        """
        return np.float64(self._readings().rate(self.tick.per("s")))

    def unique_times(self) -> Times:
        """Return the distinct starts and ends, sorted."""
        return distinct(np.concatenate([self.tstarts, self.tends]))

    def sample_rate(self) -> np.float64:
        """Return the mean length of a stored sample in ticks: a period, not a frequency. See `rate`."""
        return np.float64(self.durations().sum() / len(self)) if len(self) else NAN

    def nan_ratio(self) -> np.float64:
        """Return the share of the sampled time that holds NaN."""
        lengths = self.durations()
        return np.float64(lengths[np.isnan(self.values)].sum() / lengths.sum()) if lengths.any() else NAN

    @property
    def continuous_interval_indices(self) -> list[tuple[int, int]]:
        """The first and last index of each run of touching samples."""
        first, last = runs(self._touching())
        return list(zip(first.tolist(), last.tolist(), strict=True))

    def where(self, other: Intervals | PointsInTime) -> Any:
        """Keep the signal only while a condition holds, or read its value at points.

        Time in which intervals overlap counts once. A point at an edge gets the new value, and one in a gap is dropped.
        """
        if isinstance(other, Intervals):
            spans = SampleSeries.trusted(*other._as_samples(), other.tick)
            cutting = other._origin.handed_on(joined_ends=other._origin.joined_ends)  # It adds no readings.
            return self._paired(spans._from(cutting))[0]._with_texts(self._texts)
        if not isinstance(other, PointsInTime):
            raise not_a_condition(self, other)
        series, points, tick = on_one_axis(self._closed(), other)
        matches, origin = match(series, points), points._origin.plus(self._origin.handed_on())
        found = PointsInTimeSeries.trusted(matches.starts, series.values[matches.left], tick)
        return found._from(origin)._with_texts(self._texts)

    def sum(self) -> np.float64:
        """Return value times length in ticks, summed over the samples that are not NaN. See also `total`."""
        self.tick.require_known("sum()")
        return np.float64(reduce.area(self.tstarts, self.tends, self.values)[0])

    def mean(self) -> np.float64:
        """Return the average over time, leaving out gaps and NaN."""
        total, time = reduce.area(self.tstarts, self.tends, self.values)
        return np.float64(total / time) if time else NAN

    def total(self, per: str = "s") -> np.float64:
        """Return the signed integral, with time counted in `per`: km from km/h with "h". Gaps and NaN add nothing.

        It is 0 if nothing is left of the signal, and NaN if a channel behind it is missing or has no valid reading.

        >>> speed = SampleSeries([0, 1800], [1800, 3600], [80, 60], time_unit="s")
        >>> print(speed.total(per="h"), speed.where(speed > 90).total(per="h"))
        70.0 0.0
        """
        total, time = reduce.area(self.tstarts, self.tends, self.values)
        return self._total((total if time else 0) / self.tick.per(per))

    def duration(self, per: str = "s") -> np.float64:
        """Return the time in which it is known, counted in `per`. NaN where `total` is."""
        return self._total(reduce.area(self.tstarts, self.tends, self.values)[1] / self.tick.per(per))

    def first(self) -> np.float64:
        """Return the first value that is not NaN, or NaN if there is none."""
        return _first_valid(self.values)

    def last(self) -> np.float64:
        """Return the last value that is not NaN, or NaN if there is none."""
        return _first_valid(self.values[::-1])

    def std(self) -> np.float64:
        """Return the standard deviation over time, leaving out gaps and NaN."""
        return self._statistic(statistics.std)

    def rms(self) -> np.float64:
        """Return the root mean square over time, leaving out gaps and NaN."""
        return self._statistic(statistics.rms)

    def percentile(self, p: float) -> np.float64:
        """Return the least value that the signal stays at or below for `p` percent of its known time.

        Nothing is interpolated.
        """
        if p is None and not len(self):  # See `_ticks`.
            return NAN
        if not is_number(p) or not 0 <= p <= 100:
            raise DefinitionError(f"A percentile is a number from 0 to 100, not {p!r}.")
        return self._statistic(statistics.percentile(Fraction(str(float(p))).limit_denominator(10**6)))

    def trapz(self) -> np.float64:
        """Return the trapezoid sum over the readings, in value times ticks; 0 if empty. See also `total`."""
        self.tick.require_known("trapz()")
        return np.float64(self.cumtrapz().values[-1] if len(self) else 0)

    def cumtrapz(self) -> "SampleSeries":
        """Return the running trapezoid sum over the readings, in value times ticks. Gaps and NaN add nothing."""
        self.tick.require_known("cumtrapz()")
        found = self._readings()
        before, after, distances = found.values[:-1], found.values[1:], np.diff(found.starts)
        counts = found.touching()[1:] & (distances > 0) & ~np.isnan(before) & ~np.isnan(after)
        areas = np.zeros(len(found.values))
        with np.errstate(all="ignore"):
            np.multiply((before + after) / 2, distances, out=areas[1:], where=counts)
            return self._per_reading(found, areas.cumsum())

    def integral(self, per: str = "s") -> "SampleSeries":
        """Accumulate value times length, measuring length in `per`. A reading's result includes its own step.

        >>> SampleSeries([0, 1800], [1800, 3600], [100, 60], time_unit="s").integral(per="h").values
        array([50., 80.])
        """
        found = self._readings()
        lengths, areas = found.ends - found.starts, np.zeros(len(found.values))
        with np.errstate(all="ignore"):
            np.multiply(found.values, lengths, out=areas, where=(lengths > 0) & ~np.isnan(found.values))
            return self._per_reading(found, areas.cumsum() / self.tick.per(per))

    def derivative(self, per: str = "s", over: Duration | None = None) -> "SampleSeries":
        """Return the slope from each reading to the next, with time counted in `per`; 0 before a gap and at the end.

        Of several readings at one instant, the last counts. With `over`, it is the change across a window of that
        length around each reading, with straight lines between the readings, and NaN where the window reaches unknown
        time. A signal that combines channels of different clocks needs `over`.
        """
        found, unit = self._readings(), self.tick.per(per)
        if over is not None and not 0 < self._ticks(over) < math.inf:
            raise DefinitionError(f"over must be a finite duration above 0, not {over!r}.")
        with np.errstate(all="ignore"):
            slopes = found.slopes(unit) if over is None else found.slopes_over(self._ticks(over)) * unit
        return self._per_reading(found, slopes)._unknown_if_all_nan()

    def diff(self) -> "SampleSeries":
        """Return each reading minus the previous one: 0 at the start and after a gap."""
        found = self._readings()
        steps = np.zeros(len(found.values))
        with np.errstate(all="ignore"):
            np.subtract(found.values[1:], found.values[:-1], out=steps[1:], where=found.touching()[1:])
        return self._per_reading(found, steps)

    def sparse(self) -> "SampleSeries":
        """Join touching samples of equal value, NaN included. Each then counts as one reading."""
        first, last = runs(self._touching() & repeating(self.values))
        return self._on_own_clock(self.tstarts[first], self.tends[last], self.values[first])._with_texts(self._texts)

    def rising_edges(self) -> PointsInTime:
        """Return the start of each sample that is greater than the previous one, even across a gap."""
        return self._points(self._edges(np.greater))

    def falling_edges(self) -> PointsInTime:
        """Return the start of each sample that is less than the previous one, even across a gap."""
        return self._points(self._edges(np.less))

    rising_edge = rising_edges
    falling_edge = falling_edges

    def intervals_between_falling_edges(self) -> Intervals:
        """Cut each run of touching samples at its falling edges. A run with none gives nothing."""
        continues = self._touching()
        cuts = continues & self._edges(np.less)
        first, last = runs(continues & ~cuts)
        beside_a_cut = cuts[first] | np.append(cuts, False)[last + 1]
        parts = without_instants(self.tstarts[first[beside_a_cut]], self.tends[last[beside_a_cut]], self.tick)
        return parts._from(self._origin_of_instants())._false_in(self._known()._without(parts))

    def hysteresis(self, on: float, off: float) -> Intervals:
        """Return a condition that is true from reaching `on` until reaching `off`, as a thermostat switches.

        With `on` above `off` it is true for high values, and with `on` below `off` for low ones. Between the two it
        is unknown until one is reached, and so again after a gap or NaN.

        >>> SampleSeries.from_timestamps([0, 1, 2, 3, 4], [80, 100, 95, 90, 95]).hysteresis(on=100, off=90).get_data()
        [[1, 3]]
        """
        return latching.latched(self, on, off)

    def classify(self, edges: ArrayLike, labels: Sequence[str] | None = None) -> "SampleSeries":
        """Return the class of each value: the number of its bin `[lower, upper)`, from 0, with its label as text.

        The last bin is closed. Values beyond the edges are in classes of their own, -1 and the number of bins, which
        are called "below ..." and "above ...". Without `labels`, a bin is called "0 to 60". NaN stays NaN.

        >>> road = SampleSeries([0, 4], [4, 6], [30, 120]).classify([0, 60, 200], ["urban", "open"])
        >>> (road == "open").get_data()
        [[4, 6]]
        """
        return states.classified(self, histograms.check_edges(edges), labels)

    def stable(self, d: Duration) -> "SampleSeries":
        """Give each run that is shorter than `d` the state before it. After unknown time there is none, so it is NaN.

        Values that share a text are one state. Gaps and NaN stay, however short.

        >>> SampleSeries([0, 5, 6], [5, 6, 9], [2, 0, 3], time_unit="s").stable("2s").values
        array([2., 2., 3.])
        """
        return states.steadied(self, d)

    def runs(self) -> Intervals:
        """Return an interval for each stretch of one value, or of one text. They touch, and stay apart as instances.

        A gap or NaN ends a run.

        >>> SampleSeries([0, 1, 2], [1, 2, 5], [7, 7, 8]).runs().get_data()
        [[0, 2], [2, 5]]
        """
        return states.run_intervals(self)

    def changes(self, from_: float | str | None = None, to: float | str | None = None) -> PointsInTime:
        """Return the instants at which one run follows another. A gap or NaN between them makes it no change.

        `from_` keeps those that leave a value or a text, and `to` those that reach one.

        >>> SampleSeries([0, 1, 2, 5], [1, 2, 3, 6], [1, 2, 3, 2]).changes(to=2).get_data()
        [1]
        """
        return states.change_points(self, from_, to)

    def resample(self, sample_rate: Duration = 1.0, method: Method = "hold") -> "SampleSeries":
        """Read the signal on a grid that restarts after each gap, at a rate such as "30Hz" or a step such as "10ms".

        A bare number is a step in ticks. A rate does not drift: each time is the tick nearest to the exact one.
        "hold" takes the value at the start of each cell. "linear" reads there on the line between two readings, and
        holds the last one before a gap or NaN. "mean" averages the known time of each cell, so choose it to lower the
        rate of a noisy signal.

        >>> ramp = SampleSeries.from_timestamps([0, 1000], [0, 90], time_unit="ms")
        >>> ramp.resample("4Hz", method="linear").values
        array([ 0. , 22.5, 45. , 67.5, 90. ])
        """
        return resampled(self, sample_rate, method)

    def moving_mean(self, w: Duration, align: Alignment = "center") -> "SampleSeries":
        """Return, at each reading, the mean over time in a window of length `w` around it, or "trailing" before it.

        Gaps and NaN in the window are left out, and the result is NaN if under half of it is known. A reading holds
        until the next, so it has no weight yet in its own trailing window.

        >>> SampleSeries.from_timestamps(range(5), [0, 0, 6, 0, 0], time_unit="s").moving_mean("2s").values
        array([0., 0., 3., 3., 0.])
        """
        return Moving(self, w, align).mean()

    def moving_rms(self, w: Duration, align: Alignment = "center") -> "SampleSeries":
        """Return the root mean square over time in the windows of `moving_mean`."""
        return Moving(self, w, align).rms()

    def moving_min(self, w: Duration, align: Alignment = "center") -> "SampleSeries":
        """Return the least value in the windows of `moving_mean`. A reading counts in its own trailing window."""
        return Moving(self, w, align).extreme(-1)

    def moving_max(self, w: Duration, align: Alignment = "center") -> "SampleSeries":
        """Return the greatest value in the windows of `moving_mean`. A reading counts in its own trailing window."""
        return Moving(self, w, align).extreme(1)

    def moving_median(self, w: Duration, align: Alignment = "center") -> "SampleSeries":
        """Return the median over time in the windows of `moving_mean`.

        Between two middle values it is what is nearest to the reading, so a step or a ramp stays where it is.
        """
        return Moving(self, w, align).median()

    def despike(self, w: Duration, threshold: float) -> "SampleSeries":
        """Put the `moving_median` in place of each reading that is further from it than `threshold`, in its own unit.

        That removes spikes of under half of `w`. Steps and NaN stay, and so does a reading whose window is less
        than half known.

        >>> SampleSeries.from_timestamps(range(8), [1, 2, 90, 2, 1, 9, 9, 9], time_unit="s").despike("4s", 20).values
        array([1., 2., 2., 2., 1., 9., 9., 9.])
        """
        return Moving(self, w).despiked(threshold)

    def fill_gaps(self, d: Duration) -> "SampleSeries":
        """Hold the last value across each run of gaps and NaN that lasts at most `d` in all.

        Longer ones stay whole, as does NaN at either end. A steady clock goes on taking readings through a filled gap.

        >>> SampleSeries([0, 3, 9], [2, 4, 10], [5, 6, 7], time_unit="s").fill_gaps("1s").get_data()
        [[0, 3, 5.0], [3, 4, 6.0], [9, 10, 7.0]]
        """
        return bridged(self, d)

    def lowpass(self, cutoff: Frequency, order: int = 4, rate: Frequency | None = None) -> "SampleSeries":
        """Remove what is above `cutoff`, such as "5Hz", with a Butterworth filter that runs forward and backward.

        It is SciPy's `sosfiltfilt`: nothing is delayed, and the amplitude at the cutoff is halved. A bare number is in
        Hz. Each stretch with no gap, NaN or infinity is filtered alone, and is NaN unless it has over `3 * (order + 1)`
        readings.

        A steady clock is taken as it is, also with rounded stamps. One with jitter or missed readings is first
        resampled linearly at its usual `rate()`, and the result is on that grid. With `rate`, any signal is resampled
        at that; one with no steady rate, or of channels read at different times, needs it. A `rate` below the signal's
        own lets higher frequencies alias, so to lower a rate, filter first and `resample` then.

        A cutoff at or above half the rate is an error, which names the container and its rate.
        """
        return filters.butterworth(self, "lowpass", order, rate, cutoff=cutoff)

    def highpass(self, cutoff: Frequency, order: int = 4, rate: Frequency | None = None) -> "SampleSeries":
        """Remove what is below `cutoff`, such as an offset or a drift. The rules are those of `lowpass`."""
        return filters.butterworth(self, "highpass", order, rate, cutoff=cutoff)

    def bandpass(
        self, low: Frequency, high: Frequency, order: int = 4, rate: Frequency | None = None
    ) -> "SampleSeries":
        """Keep what is between two frequencies, by the rules of `lowpass`. Each side has that `order`.

        So a stretch needs over `3 * (2 * order + 1)` readings.
        """
        return filters.butterworth(self, "bandpass", order, rate, low=low, high=high)

    def cfc(self, channel_class: float, rate: Frequency | None = None) -> "SampleSeries":
        """Filter to a channel frequency class of crash tests, such as 60: a `lowpass` of order 2 at 2.0775 times it."""
        return filters.channel_class(self, channel_class, rate)

    def spectrum(self, resolution: Frequency = "1Hz", rate: Frequency | None = None) -> spectra.Densities:
        """Return Welch's one-sided power spectral density: `frequency` in Hz, `density`, and the count of `segments`.

        Segments last `1 / resolution` seconds, to the nearest reading, and overlap by half. None holds a gap, NaN or
        infinity; with no whole one, the arrays are empty. It equals SciPy's `welch` at its defaults. At any rate, the
        lines are the multiples of `resolution` up to half that rate, and the first must be below that.

        A clock with jitter is resampled linearly at its usual `rate()`, which damps the highest lines. A signal with
        no steady rate needs `rate`. The lines then end at half of that or of the signal's own rate, whichever is
        lower, and what is above is not folded into them.

        >>> tone = SampleSeries.from_timestamps(range(0, 2000, 125), [0, 3, 0, -3] * 4, time_unit="ms")
        >>> frequency, density, segments = tone.spectrum("1Hz")
        >>> frequency, density.round(9), segments
        (array([0., 1., 2., 3., 4.]), array([0.  , 0.75, 3.  , 0.75, 0.  ]), 3)
        """
        return spectra.welch(self, resolution, rate)

    def order(
        self, n: float, rpm: "SampleSeries | float", revolutions: float = 10, rate: Frequency | None = None
    ) -> "SampleSeries":
        """Return the amplitude, zero to peak, of what swings `n` times per revolution of a shaft, such as 2 or 0.5.

        A sine of the shaft's angle is fitted to the readings under a Hann window of so many `revolutions`, which
        moves on by a ninth of that at a time. That is resampling in angle without its losses and aliases, and an
        offset has no effect. Orders that are `2 / revolutions` apart or more are told apart. The angle comes from
        `rpm`, read linearly between its readings. A relative error of `0.18 / (n * revolutions)` in that loses 2 %.

        It is NaN where the window reaches a gap or NaN of either signal, or a standstill or reversal, and where the
        order `n + 1 / revolutions` is at or above half the signal's rate. Any clock will do; only a signal that
        combines several needs `rate`.

        If `rpm` is a channel, also one that is cut or filtered, it is converted from its own unit, such as rad/s or
        Hz. With no unit it counts as rpm, and one that is no speed of rotation is an error. Anything else must be in
        rpm, so convert before you calculate: `engine_speed.to("rpm") / 3.7`.
        """
        return orders.order_amplitude(self, n, rpm, revolutions, rate)

    def rolling_average(self, window_size: Duration = 1.0, evenly_spaced: bool = False) -> "SampleSeries":
        """Average over consecutive windows, which restart after each gap and do not slide. See also `moving_mean`.

        With `evenly_spaced`, each reading counts once, whatever its length; a closing one does if it completes its
        window.
        """
        return self.rolling_stats(window_size, evenly_spaced)[2]

    def rolling_stats(self, window_size: Duration = 1.0, evenly_spaced: bool = False) -> tuple["SampleSeries", ...]:
        """Return the minimum, maximum and average on the windows of `rolling_average`."""
        series, (starts, ends, _) = (self.readings() if evenly_spaced else self)._grid(window_size)
        reach = ends
        if evenly_spaced and series._fills_window(starts[-1:], self._ticks(window_size)):
            reach = np.append(ends[:-1], ends[-1] + (ends[-1] - series.tstarts[-2]))
        pieces = align.pieces(series.tstarts, series.tends, series.values, starts, reach, np.arange(len(starts)))
        lows, highs, means = reduce.per_group(*pieces, len(starts), bool(evenly_spaced))
        averages = self._on_own_clock(starts, ends, means)
        return averages._with_values(lows), averages._with_values(highs), averages

    def histogram(
        self,
        bins: ArrayLike | None = None,
        weights: "SampleSeries | None" = None,
        weight_type: str | None = None,
        *,
        closed: Closed = "left",
    ) -> tuple[Floats, ...]:
        """Return the ticks (or the weights) per bin `[lower, upper)`, and the edges. The last bin is closed.

        With `closed="right"`, bins are `(lower, upper]`, and the first is closed.

        NaN and values outside the edges count nowhere. With `weights`, each aligned piece adds that signal's value
        once, or its value times its length with `weight_type="time"`.

        >>> SampleSeries([0, 2], [2, 5], [900, 2000]).histogram([0, 2000, 4000])[0]
        array([2., 3.])
        """
        return _histogram([self], [bins], weights, weight_type, closed)

    def histogram2d(
        self,
        y_series: "SampleSeries",
        x_bins: ArrayLike | None,
        y_bins: ArrayLike | None,
        weights: "SampleSeries | None" = None,
        weight_type: str | None = None,
        *,
        closed: Closed = "left",
    ) -> tuple[Floats, ...]:
        """Like `histogram`, over two aligned signals: `H[x][y]`, the x edges and the y edges."""
        return _histogram([self, y_series], [x_bins, y_bins], weights, weight_type, closed)

    def profile(self, y: "SampleSeries", bins: ArrayLike, closed: Closed = "left") -> profiles.BinProfile:
        """Return the mean, least and greatest of `y` per bin of this signal, as `mean`, `min` and `max`, with `ticks`.

        The rules are those of `Profile`. An empty bin has NaN, and time outside the edges counts nowhere.

        >>> speed, fuel = SampleSeries([0, 4], [4, 5], [60, 80]), SampleSeries([0, 3], [3, 5], [4, 8])
        >>> speed.profile(fuel, [0, 60, 90, 120], closed="right").mean
        array([ 5.,  8., nan])
        """
        return profiles.profile([self], y, [bins], closed)

    def profile2d(
        self, y: "SampleSeries", z: "SampleSeries", x_bins: ArrayLike, y_bins: ArrayLike, closed: Closed = "left"
    ) -> profiles.BinProfile:
        """Like `profile`, of `z` per cell of this signal and `y`, as `[x][y]`."""
        return profiles.profile([self, y], z, [x_bins, y_bins], closed)

    def rise_time(
        self,
        setpoint: "SampleSeries | float",
        steps: Intervals | PointsInTime,
        rise: Sequence[float] = RISE,
        band: float = BAND,
        per: str = "s",
    ) -> PointsInTimeSeries:
        """Return, at the start of each step, the time from covering `rise[0]` of it to covering `rise[1]`.

        It is infinite if the step ends first, and NaN if it is unknown. `StepResponse` has the rules.
        """
        return figure_per_step("rise_time", self, setpoint, steps, per, rise=rise, band=band)

    def overshoot(
        self, setpoint: "SampleSeries | float", steps: Intervals | PointsInTime, band: float = BAND
    ) -> PointsInTimeSeries:
        """Return, at the start of each step, how far the signal goes beyond the setpoint, in percent of the step.

        It is 0 if it never does, and NaN if any time of the step is unknown. `StepResponse` has the rules.
        """
        return figure_per_step("overshoot", self, setpoint, steps, band=band)

    def settling_time(
        self, setpoint: "SampleSeries | float", steps: Intervals | PointsInTime, band: float = BAND, per: str = "s"
    ) -> PointsInTimeSeries:
        """Return, at the start of each step, the time until it stays within `band` times the step of the setpoint.

        It is infinite if the step ends first, and NaN if it is unknown. `StepResponse` has the rules.
        """
        return figure_per_step("settling_time", self, setpoint, steps, per, band=band)

    def rainflow(self, gate: float = 0.0) -> counting.Cycles:
        """Return the ranges, means and counts of the load cycles, by ASTM E1049. Ranges under `gate` are dropped.

        A range is peak to peak, and the residue counts as half cycles. Gaps and NaN are skipped.
        """
        return counting.rainflow(self.values, gate)

    def pseudo_damage(self, slope: float, gate: float = 0.0, mean_stress_sensitivity: float = 0.0) -> np.float64:
        """Return the sum of count times range to the power of `slope` over the cycles; NaN if there is no reading.

        `mean_stress_sensitivity` corrects each range for its mean, by the rule that `DamageAggregator` describes.
        """
        return np.float64(counting.pseudo_damage(self.values, self._whole(), slope, gate, mean_stress_sensitivity)[0])

    def equivalent_load(
        self, slope: float, cycles: float, gate: float = 0.0, mean_stress_sensitivity: float = 0.0
    ) -> np.float64:
        """Return the range of which that many cycles have the same pseudo-damage."""
        damage = self.pseudo_damage(slope, gate, mean_stress_sensitivity=mean_stress_sensitivity)
        return np.float64(counting.equivalent_load(np.array([damage]), slope, cycles)[0])

    def miner_damage(
        self, curve: counting.SNCurve, gate: float = 0.0, mean_stress_sensitivity: float = 0.0
    ) -> np.float64:
        """Return Miner's sum of count over cycles to failure: the part is used up at 1. See `pseudo_damage`."""
        return np.float64(counting.miner_damage(self.values, self._whole(), curve, gate, mean_stress_sensitivity)[0])

    def _coded(self) -> "SampleSeries":
        """Return it with numbers for values, also if those only stand for texts."""
        return self

    def _serialized(self, text_channel: str | None) -> bytes:
        naming = storage.Naming(self._texts, text_channel)
        return storage.to_bytes(self.tstarts, self.tends, self.values, self.tick, self._origin, naming)

    def _whole(self) -> Indices:
        return np.array([[0], [len(self)]], np.int64)

    def _check_spans(self) -> None:
        starts, ends = self.tstarts, self.tends
        for i in np.flatnonzero(~(starts <= ends))[:1]:
            raise DefinitionError(f"The sample [{starts[i]}, {ends[i]}) ends before it starts.")
        for i in np.flatnonzero(starts[1:] < ends[:-1])[:1]:
            raise DefinitionError(f"The samples [{starts[i]}, {ends[i]}) and [{starts[i + 1]}, {ends[i + 1]}) overlap.")

    @once
    def _origin(self) -> Origin:  # type: ignore[override]
        return Origin(lacks_values(self.values), {Clock(self.tstarts): None})

    def _readings(self) -> Readings:
        return Readings(self.tstarts, self.tends, self.values, self._origin)

    def _per_reading(self, found: Readings, values: Floats) -> "SampleSeries":
        return SampleSeries.trusted(shared(found.starts), shared(found.ends), values, self.tick)._from(self._origin)

    def _on_own_clock(self, starts: Times, ends: Times, values: Floats) -> "SampleSeries":
        origin = self._origin.handed_on(clocks={Clock(starts): None})
        return SampleSeries.trusted(starts, ends, values, self.tick)._from(origin)

    def _unknown_if_all_nan(self) -> "SampleSeries":
        """Mark a result that has come out NaN throughout, so that its totals and counts are not 0."""
        return self._from(self._origin._replace(lacking=True)) if len(self) and lacks_values(self.values) else self

    def _closed(self) -> "SampleSeries":
        if not self._ends_joined():
            return self
        series = SampleSeries.trusted(*closed(self.tstarts, self.tends, self.values), self.tick)
        return series._from(self._origin)._with_texts(self._texts)

    def _known(self) -> Intervals:
        return merged(self.tstarts, self.tends, self.tick, ~np.isnan(self.values))

    def _points(self, which: Mask) -> PointsInTime:
        return PointsInTime.trusted(self.tstarts[which], self.tick)._from(self._origin_of_instants(self._known()))

    def _origin_of_instants(self, known: Intervals | None = None) -> Origin:
        end = self.tends[-1] if len(self) else None
        return self._origin.handed_on(clocks=self._origin.clocks, known=known, end=end)

    def _statistic(self, statistic: "statistics.Statistic") -> np.float64:
        whole = statistics.Segments(self, self.tstarts[:1], self.tends[-1:], whole=True)
        return np.float64(statistic(whole)[0]) if len(self) else NAN

    def _touching(self) -> Mask:
        return touching(self.tstarts, self.tends)

    def _edges(self, compare: np.ufunc) -> Mask:
        edges = np.zeros(len(self), bool)
        edges[1:] = compare(self.values[1:], self.values[:-1])
        return edges

    def _grid(self, step: Duration) -> tuple["SampleSeries", Grid]:
        series, ticks = self._on_axis_for(step)
        first, last = runs(series._touching())
        return series, grid(series.tstarts[first], series.tends[last], ticks)

    def _fills_window(self, start: Times, length: float) -> bool:
        """Tell whether the closing sample is the last reading of a whole window, as the tenth of ten in 10 s is."""
        if len(self) < 2 or not len(start) or self.tends[-2] != self.tends[-1]:
            return False
        left, step = length - (self.tends[-1] - start[0]), self.tends[-1] - self.tstarts[-2]
        return bool(abs(left - step) < step / 2)

    def _passing(self, mask: Mask, other: Any) -> Intervals:
        return compared(self, mask, other)

    def _paired(self, other: Valued) -> tuple[Valued, NDArray[Any]]:
        if not isinstance(other, SampleSeries):
            return super()._paired(other)
        a, b, tick = on_one_axis(self, other)
        a, b, origin = closed_together(a, b)
        if is_shared(a.tstarts, b.tstarts) and is_shared(a.tends, b.tends):
            return SampleSeries.trusted(a.tstarts, a.tends, a.values.copy(), tick)._from(origin), b.values
        starts, ends, mine, theirs = align.pieces(a.tstarts, a.tends, a.values, b.tstarts, b.tends, b.values)
        return SampleSeries.trusted(starts, ends, mine, tick)._from(origin), theirs


def tried(weighting: histograms.Weighting) -> histograms.Weighting:
    """Return the weighting, unless its method does not make a signal of a signal."""
    if weighting.math_fct_for_weights is not None:
        weighting._transform(SampleSeries.empty()._frozen(ANY_TICK))
    return weighting


def _first_valid(values: Floats) -> np.float64:
    return np.float64(values[np.argmax(values == values)]) if len(values) else NAN


def _histogram(
    axes: list[SampleSeries],
    bins: list[ArrayLike | None],
    weights: SampleSeries | None,
    weight_type: str | None,
    closed: Closed,
) -> tuple[Floats, ...]:
    binned = histograms.binned(axes, bins, weights, histograms.Weighting(weight_type), closed)
    return (binned.H, *binned.edges)
