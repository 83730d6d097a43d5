"""The lazy twins of the series and of numbers, for editors, type checkers and `help()`.

These are declarations: `recorded` gives each its body. A call is checked against the signature, an argument that
may be a series against its annotation, and the result has the declared type. A new method of a series is declared here
too, and tests/expr/test_typed.py prints the lines to add.
"""

# mypy: disable-error-code="empty-body, override, assignment, return"
from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Self, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from impulse.errors import OperandError
from impulse.expr.expression import Binnable, TimeSeriesExpression
from impulse.expr.recording import Typed, recorded
from impulse.series import Intervals, PointsInTime, PointsInTimeSeries, SampleSeries, SeriesSet
from impulse.series.cycles import SNCurve
from impulse.series.frequencies import Frequency
from impulse.series.histograms import Closed
from impulse.series.moving import Alignment
from impulse.series.resampling import Method
from impulse.series.steps import BAND, RISE
from impulse.series.ticks import Duration


class _Convertible(Typed):
    """A type that a selector can have."""

    def to(self, unit: str, assume: str | Mapping[str, str] | None = None) -> Self:
        """Convert a channel from each container's own unit to this one. It comes straight from the query.

        Units are read as loggers spell them: "kph", "Grd C", "U/min". Temperatures convert with their offset, unless
        the unit is "delta_degC" or "delta_degF". "1/min" and "Hz" count revolutions, and "hp" is 745.7 W. If one group
        of silver's unit table has both spellings, its factors are taken.

        A stored unit that is missing, unknown, ambiguous ("gal", "MV") or of another quantity is an error. `assume` is
        the unit of channels that have none, or a dict that says what stored spellings mean, with "" for none:
        `assume={"MV": "mV", "": "V"}`.
        """
        raise OperandError('to() takes no computed signal. Convert each channel first, as in speed.to("km/h") * 2.')


class _Readable(_Convertible):
    """A type that a stored channel can have."""

    def with_alias(self, *others: Self) -> Self:
        """Read the first of these channels that the container has. Each comes straight from the query."""
        raise OperandError("with_alias joins channel selectors, not what is computed from them.")


@recorded()
class _Series(Typed):
    def get_data(self) -> TimeSeriesExpression:
        """Return the members as plain Python values, with exact times."""

    def shift(self, d: Length) -> Self:
        """Return it later by `d`, or earlier if that is negative. Gaps and unknown time move along."""


@recorded()
class _Bounded(_Series):
    def start_time(self) -> Number:
        """Return the earliest start, or NaN if empty."""

    def end_time(self) -> Number:
        """Return the latest end, or NaN if empty."""


@recorded()
class _Spans(_Bounded):
    def durations(self) -> TimeSeriesExpression:
        """Return each member's length in ticks."""

    def duration_ms(self) -> Number:
        """Return the milliseconds from start to end, gaps included. A tick that is not declared counts as a second."""


@recorded()
class _Valued(_Bounded, _Readable):
    def synchronized(self, other: SignalLike | PointSeriesLike) -> TimeSeriesExpression:
        """Return both series on the times that they share. Nothing is interpolated."""

    def synchronized_all(self, others: Iterable[SignalLike | PointSeriesLike]) -> TimeSeriesExpression:
        """Align with each in turn, and return one series per input, this one first."""

    def min(self) -> Number:
        """Return the least value that is not NaN, or NaN if there is none."""

    def max(self) -> Number:
        """Return the greatest value that is not NaN, or NaN if there is none."""

    def clip(self, low: SignalLike | Amount | None = None, high: SignalLike | Amount | None = None) -> Self:
        """Keep the values between `low` and `high`, each a number, a signal or None for no bound. NaN stays NaN.

        A signal is aligned as it is for an operator. Where two signals cross, `high` wins.
        """

    def lookup(self, xs: ArrayLike, ys: ArrayLike) -> Self:
        """Read each value on a characteristic curve: linearly between its points, and as constant beyond its ends.

        `xs` rise throughout or fall throughout. NaN stays NaN, and a NaN in `ys` makes the stretches beside it NaN.
        """


@recorded(SampleSeries)
class Signal(_Spans, _Valued, Binnable):
    """A channel, or what is computed from channels: values that each hold for a time. It gives a `SampleSeries`."""

    @overload
    def __add__(self, other: SignalLike | Amount) -> Signal: ...
    @overload
    def __add__(self, other: PointSeriesLike) -> PointSeries: ...
    def __add__(self, other: SignalLike | Amount | PointSeriesLike) -> Signal | PointSeries:
        """Compute value by value, wherever both sides are known. Nothing is interpolated."""

    __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = __add__
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __rpow__ = __add__

    @overload
    def __gt__(self, other: SignalLike | Amount) -> Condition: ...
    @overload
    def __gt__(self, other: PointSeriesLike) -> Points: ...
    def __gt__(self, other: SignalLike | Amount | PointSeriesLike) -> Condition | Points:
        """Return when the comparison holds. NaN satisfies only `!=`."""

    @overload
    def __eq__(self, other: SignalLike | Amount | str) -> Condition: ...
    @overload
    def __eq__(self, other: PointSeriesLike) -> Points: ...
    def __eq__(self, other: SignalLike | Amount | str | PointSeriesLike) -> Condition | Points:
        """Return when the comparison holds. NaN satisfies `!=` with a number, and no comparison with a text.

        A text is compared with those of a text channel, a value table or `classify`, and case matters. In a container
        whose channel has no texts, the result is unknown. A text that no container has is an error.
        """

    __ge__ = __lt__ = __le__ = __gt__
    __ne__ = __eq__

    def __neg__(self) -> Signal:
        """Change the sign."""

    def __abs__(self) -> Signal:
        """Drop the sign."""

    @overload
    def where(self, other: ConditionLike) -> Signal: ...
    @overload
    def where(self, other: PointsLike) -> PointSeries: ...
    def where(self, other: ConditionLike | PointsLike) -> Signal | PointSeries:
        """Keep the signal only while a condition holds, or read its value at points.

        Time in which intervals overlap counts once. A point at an edge gets the new value, and one in a gap is dropped.
        """

    def sample_count(self) -> Number:
        """Return the number of stored samples, of which each may join many equal readings. See `readings`."""

    def readings(self) -> Signal:
        """Return the signal with a sample for each reading, also where storage has joined equal ones."""

    def rate(self) -> Number:
        """Return the usual number of readings per second, or NaN if the signal has no steady rate.

        A rate is steady if nine tenths of the steps, and of the time, keep to it within half a step.
        """

    def unique_times(self) -> TimeSeriesExpression:
        """Return the distinct starts and ends, sorted."""

    def sample_rate(self) -> Number:
        """Return the mean length of a stored sample in ticks: a period, not a frequency. See `rate`."""

    def nan_ratio(self) -> Number:
        """Return the share of the sampled time that holds NaN."""

    def sum(self) -> Number:
        """Return value times length in ticks, summed over the samples that are not NaN. See also `total`."""

    def mean(self) -> Number:
        """Return the average over time, leaving out gaps and NaN."""

    def total(self, per: str = "s") -> Number:
        """Return the signed integral, with time counted in `per`: km from km/h with "h". Gaps and NaN add nothing.

        It is 0 if nothing is left of the signal, and NaN if a channel behind it is missing or has no valid reading.
        """

    def duration(self, per: str = "s") -> Number:
        """Return the time in which it is known, counted in `per`. NaN where `total` is."""

    def first(self) -> Number:
        """Return the first value that is not NaN, or NaN if there is none."""

    def last(self) -> Number:
        """Return the last value that is not NaN, or NaN if there is none."""

    def std(self) -> Number:
        """Return the standard deviation over time, leaving out gaps and NaN."""

    def rms(self) -> Number:
        """Return the root mean square over time, leaving out gaps and NaN."""

    def percentile(self, p: Amount) -> Number:
        """Return the least value that the signal stays at or below for `p` percent of its known time.

        Nothing is interpolated.
        """

    def trapz(self) -> Number:
        """Return the trapezoid sum over the readings, in value times ticks; 0 if empty. See also `total`."""

    def cumtrapz(self) -> Signal:
        """Return the running trapezoid sum over the readings, in value times ticks. Gaps and NaN add nothing."""

    def integral(self, per: str = "s") -> Signal:
        """Accumulate value times length, measuring length in `per`. A reading's result includes its own step."""

    def derivative(self, per: str = "s", over: Length | None = None) -> Signal:
        """Return the slope from each reading to the next, with time counted in `per`; 0 before a gap and at the end.

        Of several readings at one instant, the last counts. With `over`, it is the change across a window of that
        length around each reading, with straight lines between the readings, and NaN where the window reaches unknown
        time. A signal that combines channels of different clocks needs `over`.
        """

    def diff(self) -> Signal:
        """Return each reading minus the previous one: 0 at the start and after a gap."""

    def sparse(self) -> Signal:
        """Join touching samples of equal value, NaN included. Each then counts as one reading."""

    def rising_edges(self) -> Points:
        """Return the start of each sample that is greater than the previous one, even across a gap."""

    def falling_edges(self) -> Points:
        """Return the start of each sample that is less than the previous one, even across a gap."""

    rising_edge = rising_edges
    falling_edge = falling_edges

    def intervals_between_falling_edges(self) -> Condition:
        """Cut each run of touching samples at its falling edges. A run with none gives nothing."""

    def hysteresis(self, on: Amount, off: Amount) -> Condition:
        """Return a condition that is true from reaching `on` until reaching `off`, as a thermostat switches.

        With `on` above `off` it is true for high values, and with `on` below `off` for low ones. Between the two it
        is unknown until one is reached, and so again after a gap or NaN.
        """

    def classify(self, edges: ArrayLike, labels: Sequence[str] | None = None) -> Signal:
        """Return the class of each value: the number of its bin `[lower, upper)`, from 0, with its label as text.

        The last bin is closed. Values beyond the edges are in classes of their own, -1 and the number of bins, which
        are called "below ..." and "above ...". Without `labels`, a bin is called "0 to 60". NaN stays NaN.
        """

    def stable(self, d: Length) -> Signal:
        """Give each run that is shorter than `d` the state before it. After unknown time there is none, so it is NaN.

        Values that share a text are one state. Gaps and NaN stay, however short.
        """

    def runs(self) -> Condition:
        """Return an interval for each stretch of one value, or of one text. They touch, and stay apart as instances.

        A gap or NaN ends a run.
        """

    def changes(self, from_: Amount | str | None = None, to: Amount | str | None = None) -> Points:
        """Return the instants at which one run follows another. A gap or NaN between them makes it no change.

        `from_` keeps those that leave a value or a text, and `to` those that reach one.
        """

    def resample(self, sample_rate: Length = 1.0, method: Method = "hold") -> Signal:
        """Read the signal on a grid that restarts after each gap, at a rate such as "30Hz" or a step such as "10ms".

        A bare number is a step in ticks. A rate does not drift: each time is the tick nearest to the exact one.
        "hold" takes the value at the start of each cell. "linear" reads there on the line between two readings, and
        holds the last one before a gap or NaN. "mean" averages the known time of each cell, so choose it to lower the
        rate of a noisy signal.
        """

    def moving_mean(self, w: Length, align: Alignment = "center") -> Signal:
        """Return, at each reading, the mean over time in a window of length `w` around it, or "trailing" before it.

        Gaps and NaN in the window are left out, and the result is NaN if under half of it is known. A reading holds
        until the next, so it has no weight yet in its own trailing window.
        """

    def moving_rms(self, w: Length, align: Alignment = "center") -> Signal:
        """Return the root mean square over time in the windows of `moving_mean`."""

    def moving_min(self, w: Length, align: Alignment = "center") -> Signal:
        """Return the least value in the windows of `moving_mean`. A reading counts in its own trailing window."""

    def moving_max(self, w: Length, align: Alignment = "center") -> Signal:
        """Return the greatest value in the windows of `moving_mean`. A reading counts in its own trailing window."""

    def moving_median(self, w: Length, align: Alignment = "center") -> Signal:
        """Return the median over time in the windows of `moving_mean`.

        Between two middle values it is what is nearest to the reading, so a step or a ramp stays where it is.
        """

    def despike(self, w: Length, threshold: Amount) -> Signal:
        """Put the `moving_median` in place of each reading that is further from it than `threshold`, in its own unit.

        That removes spikes of under half of `w`. Steps and NaN stay, and so does a reading whose window is less
        than half known.
        """

    def fill_gaps(self, d: Length) -> Signal:
        """Hold the last value across each run of gaps and NaN that lasts at most `d` in all.

        Longer ones stay whole, as does NaN at either end. A steady clock goes on taking readings through a filled gap.
        """

    def lowpass(self, cutoff: Hertz, order: int = 4, rate: Hertz | None = None) -> Signal:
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

    def highpass(self, cutoff: Hertz, order: int = 4, rate: Hertz | None = None) -> Signal:
        """Remove what is below `cutoff`, such as an offset or a drift. The rules are those of `lowpass`."""

    def bandpass(self, low: Hertz, high: Hertz, order: int = 4, rate: Hertz | None = None) -> Signal:
        """Keep what is between two frequencies, by the rules of `lowpass`. Each side has that `order`.

        So a stretch needs over `3 * (2 * order + 1)` readings.
        """

    def cfc(self, channel_class: Amount, rate: Hertz | None = None) -> Signal:
        """Filter to a channel frequency class of crash tests, such as 60: a `lowpass` of order 2 at 2.0775 times it."""

    def spectrum(self, resolution: Hertz = "1Hz", rate: Hertz | None = None) -> TimeSeriesExpression:
        """Return Welch's one-sided power spectral density: `frequency` in Hz, `density`, and the count of `segments`.

        Segments last `1 / resolution` seconds, to the nearest reading, and overlap by half. None holds a gap, NaN or
        infinity; with no whole one, the arrays are empty. It equals SciPy's `welch` at its defaults. At any rate, the
        lines are the multiples of `resolution` up to half that rate, and the first must be below that.

        A clock with jitter is resampled linearly at its usual `rate()`, which damps the highest lines. A signal with
        no steady rate needs `rate`. The lines then end at half of that or of the signal's own rate, whichever is
        lower, and what is above is not folded into them.
        """

    def order(self, n: Amount, rpm: SignalLike | Amount, revolutions: Amount = 10, rate: Hertz | None = None) -> Signal:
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

    def rolling_average(self, window_size: Length = 1.0, evenly_spaced: bool = False) -> Signal:
        """Average over consecutive windows, which restart after each gap and do not slide. See also `moving_mean`.

        With `evenly_spaced`, each reading counts once, whatever its length; a closing one does if it completes its
        window.
        """

    def rolling_stats(self, window_size: Length = 1.0, evenly_spaced: bool = False) -> TimeSeriesExpression:
        """Return the minimum, maximum and average on the windows of `rolling_average`."""

    def profile(self, y: SignalLike, bins: ArrayLike, closed: Closed = "left") -> TimeSeriesExpression:
        """Return the mean, least and greatest of `y` per bin of this signal, as `mean`, `min` and `max`, with `ticks`.

        The rules are those of `Profile`. An empty bin has NaN, and time outside the edges counts nowhere.
        """

    def profile2d(
        self, y: SignalLike, z: SignalLike, x_bins: ArrayLike, y_bins: ArrayLike, closed: Closed = "left"
    ) -> TimeSeriesExpression:
        """Like `profile`, of `z` per cell of this signal and `y`, as `[x][y]`."""

    def rise_time(
        self,
        setpoint: SignalLike | Amount,
        steps: ConditionLike | PointsLike,
        rise: Sequence[float] = RISE,
        band: float = BAND,
        per: str = "s",
    ) -> PointSeries:
        """Return, at the start of each step, the time from covering `rise[0]` of it to covering `rise[1]`.

        It is infinite if the step ends first, and NaN if it is unknown. `StepResponse` has the rules.
        """

    def overshoot(
        self, setpoint: SignalLike | Amount, steps: ConditionLike | PointsLike, band: float = BAND
    ) -> PointSeries:
        """Return, at the start of each step, how far the signal goes beyond the setpoint, in percent of the step.

        It is 0 if it never does, and NaN if any time of the step is unknown. `StepResponse` has the rules.
        """

    def settling_time(
        self, setpoint: SignalLike | Amount, steps: ConditionLike | PointsLike, band: float = BAND, per: str = "s"
    ) -> PointSeries:
        """Return, at the start of each step, the time until it stays within `band` times the step of the setpoint.

        It is infinite if the step ends first, and NaN if it is unknown. `StepResponse` has the rules.
        """

    def rainflow(self, gate: Amount = 0.0) -> TimeSeriesExpression:
        """Return the ranges, means and counts of the load cycles, by ASTM E1049. Ranges under `gate` are dropped.

        A range is peak to peak, and the residue counts as half cycles. Gaps and NaN are skipped.
        """

    def pseudo_damage(self, slope: float, gate: Amount = 0.0, mean_stress_sensitivity: float = 0.0) -> Number:
        """Return the sum of count times range to the power of `slope` over the cycles; NaN if there is no reading.

        `mean_stress_sensitivity` corrects each range for its mean, by the rule that `DamageAggregator` describes.
        """

    def equivalent_load(
        self, slope: float, cycles: float, gate: Amount = 0.0, mean_stress_sensitivity: float = 0.0
    ) -> Number:
        """Return the range of which that many cycles have the same pseudo-damage."""

    def miner_damage(self, curve: SNCurve, gate: Amount = 0.0, mean_stress_sensitivity: float = 0.0) -> Number:
        """Return Miner's sum of count over cycles to failure: the part is used up at 1. See `pseudo_damage`."""


@recorded(Intervals)
class Condition(_Spans):
    """When something is true, such as `rpm > 2000`. It gives `Intervals`."""

    @overload
    def __and__(self, other: ConditionLike) -> Condition: ...
    @overload
    def __and__(self, other: PointsLike) -> Points: ...
    def __and__(self, other: ConditionLike | PointsLike) -> Condition | Points:
        """Return when both are true, or the points at which this is true."""

    def __or__(self, other: ConditionLike) -> Condition:
        """Return when either is true, merged."""

    __rand__ = __and__
    __ror__ = __or__

    def __invert__(self) -> Condition:
        """Return when it is known to be false. A gap or NaN is neither true nor false."""

    def starts(self) -> TimeSeriesExpression:
        """Return the start of each interval in ticks, as an array."""

    def ends(self) -> TimeSeriesExpression:
        """Return the end of each interval in ticks, as an array."""

    def merge_overlaps(self, inplace: bool = False) -> Condition:
        """Join intervals that overlap or touch. A closing instant stays."""

    def merge_intervals(self, d: Length) -> Condition:
        """Join neighbours that are less than `d` apart."""

    def filter(self, d: Length) -> Condition:
        """Keep the intervals that last at least `d`."""

    def debounce(self, d: Length) -> Condition:
        """Ignore flicker: bridge pauses that are shorter than `d`, and drop stray intervals that are.

        A pause is bridged if it follows a kept interval. Any other interval is kept if it lasts at least `d`.
        """

    def expand(self, width: Length) -> Condition:
        """Move both bounds outwards, then merge."""

    def expand_left(self, width: Length) -> Condition:
        """Start earlier, then merge."""

    def expand_right(self, width: Length) -> Condition:
        """End later, then merge."""

    def shrink(self, width: Length) -> Condition:
        """Move both bounds of each interval inwards, drop those left with no length, and merge the rest."""

    def shrink_left(self, width: Length) -> Condition:
        """Like `shrink`, for the starts only."""

    def shrink_right(self, width: Length) -> Condition:
        """Like `shrink`, for the ends only."""

    def becomes_true(self) -> Points:
        """Return the instants at which it turns from false to true. A dropout, NaN or the start of a file is none."""

    def becomes_false(self) -> Points:
        """Return the instants at which it turns from true to false. A dropout, NaN or the end of a file is none."""

    def start_points(self) -> Points:
        """Return where each interval starts, also after a dropout: see `becomes_true`."""

    def end_points(self) -> Points:
        """Return where each interval ends, also at a dropout: see `becomes_false`."""

    def count(self) -> Number:
        """Return the number of intervals; NaN if a channel behind them is missing or has no valid reading."""

    def duration(self, per: str = "s") -> Number:
        """Return their time in `per`, with shared time counted once. NaN where `count` is."""

    def time_until(self, per: str = "s") -> Number:
        """Return the wait, counted in `per`, from the first instant at which it is known until it is true.

        It is NaN if unknown time comes first, and infinite if the recording ends first, so "never" fails a limit. A
        channel that is silent for the last tenth of its container or more ends in unknown time.
        """


@recorded(PointsInTime)
class Points(_Series):
    """The instants at which something happens, such as `gear.rising_edges()`. It gives `PointsInTime`."""

    def __and__(self, other: PointsLike | ConditionLike) -> Points:
        """Return the instants that both have, or those at which the condition is true."""

    def __or__(self, other: PointsLike) -> Points:
        """Return the instants that either has, each once."""

    __rand__ = __and__
    __ror__ = __or__

    def get_data(self) -> TimeSeriesExpression:
        """Return the instants as plain Python numbers."""

    def count(self) -> Number:
        """Return the number of instants; NaN if a channel behind them is missing or has no valid reading."""

    def expand(self, width: Length) -> Condition:
        """Return `[t - width, t + width)` around each instant, merged."""

    def expand_left(self, width: Length) -> Condition:
        """Return `[t - width, t)` before each instant, merged."""

    def expand_right(self, width: Length) -> Condition:
        """Return `[t, t + width)` after each instant, merged."""

    def windows(self, before: Length, after: Length) -> Condition:
        """Return `[t - before, t + after)` around each instant. They are not merged, so as an event they may overlap.

        One of the two may be negative, for a window that lies wholly on one side.
        """

    def time_to(self, condition: ConditionLike | PointsLike, per: str = "s") -> PointSeries:
        """Return for each instant the wait until the condition is true, counted in `per`: 0 if it is true already.

        A wait is NaN if unknown time comes first, and infinite if the recording ends first, as for `time_until`. With
        points in place of a condition, it lasts until the next of them.

        `max()` skips the NaN among the waits. To require every answer in time, use a `Response`, which reports them.
        """


@recorded(PointsInTimeSeries)
class PointSeries(_Valued):
    """Numbers or strings at instants, such as fault codes or `rpm.where(points)`. It gives a `PointsInTimeSeries`."""

    def __add__(self, other: PointSeriesLike | SignalLike | Amount) -> PointSeries:
        """Compute point by point, at the instants at which both sides have a value."""

    __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = __add__
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __rpow__ = __add__

    def __gt__(self, other: PointSeriesLike | SignalLike | Amount) -> Points:
        """Return the instants at which the comparison holds."""

    def __eq__(self, other: PointSeriesLike | SignalLike | Amount | str) -> Points:
        """Return the instants at which the comparison holds. Case matters in strings."""

    __ge__ = __lt__ = __le__ = __gt__
    __ne__ = __eq__

    def __neg__(self) -> PointSeries:
        """Change the sign."""

    def __abs__(self) -> PointSeries:
        """Drop the sign."""

    def where(self, other: ConditionLike | PointsLike) -> PointSeries:
        """Keep the points inside the given intervals, or at the given instants."""

    def sum(self) -> Number:
        """Add up the values that are not NaN. NaN if there are none."""

    def mean(self) -> Number:
        """Return the plain average of the values that are not NaN, or NaN if there are none."""

    def count(self) -> Number:
        """Return the number of points, those that hold NaN included."""

    def to_points_in_time(self) -> Points:
        """Return the instants without their values."""


@recorded(SeriesSet)
class ChannelSet(_Convertible):
    """The channels that `query.channels(...)` finds in a container, such as all cells. It gives a `SeriesSet`."""

    def highest(self, min_count: int | None = None) -> Signal:
        """Return the greatest of the members' values at each time.

        It is known while at least `min_count` members are: by default, all that the set has in this container.
        Elsewhere it has a gap if too few have a sample, and is NaN if too many hold NaN.
        """

    def lowest(self, min_count: int | None = None) -> Signal:
        """Return the least of the members' values at each time. It is known where `highest` is."""

    def average(self, min_count: int | None = None) -> Signal:
        """Return the mean of the known members' values at each time. It is known where `highest` is."""


@recorded(float)
class Number(Typed):
    """One number per container, such as `rpm.max()`. NaN stands for unknown."""

    @overload
    def __add__(self, other: Amount) -> Number: ...
    @overload
    def __add__(self, other: SignalLike) -> Signal: ...
    @overload
    def __add__(self, other: PointSeriesLike) -> PointSeries: ...
    def __add__(self, other: Amount | SignalLike | PointSeriesLike) -> Number | Signal | PointSeries:
        """Compute with another number, or with each value of a series."""

    __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = __add__
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __rpow__ = __add__

    @overload
    def __gt__(self, other: Amount) -> Boolean: ...
    @overload
    def __gt__(self, other: SignalLike) -> Condition: ...
    @overload
    def __gt__(self, other: PointSeriesLike) -> Points: ...
    def __gt__(self, other: Amount | SignalLike | PointSeriesLike) -> Boolean | Condition | Points:
        """Compare with another number, or with each value of a series. NaN satisfies only `!=`."""

    __ge__ = __lt__ = __le__ = __eq__ = __ne__ = __gt__

    def __neg__(self) -> Number:
        """Change the sign."""

    def __abs__(self) -> Number:
        """Drop the sign."""


@recorded(bool)
class Boolean(Number):
    """True or false per container, such as `rpm.max() < 5000`. As a number it is 1 or 0."""

    def __and__(self, other: Boolean | bool | np.bool_) -> Boolean:
        """Join two comparisons of numbers: `&` needs both to hold, and `|` either."""

    __or__ = __rand__ = __ror__ = __and__

    def __invert__(self) -> Boolean:
        """Return the opposite."""


# Wherever an expression is taken, so is a value that is the same in every container.
SignalLike: TypeAlias = Signal | SampleSeries
ConditionLike: TypeAlias = Condition | Intervals
PointsLike: TypeAlias = Points | PointsInTime
PointSeriesLike: TypeAlias = PointSeries | PointsInTimeSeries
Amount: TypeAlias = Number | int | float | np.integer | np.floating
Length: TypeAlias = Duration | Amount
Hertz: TypeAlias = Frequency | Amount
