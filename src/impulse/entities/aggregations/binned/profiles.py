"""A signal's mean, least and greatest per bin of one or two others, as in a consumption map."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from impulse.entities.aggregations.binned.base import BinAxis, Gridded
from impulse.entities.aggregations.binned.tables import PROFILES
from impulse.entities.entity import RunContext, label
from impulse.entities.events import Event
from impulse.entities.parameters import Bins
from impulse.entities.views import ProfileView, View, ViewValue
from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Floats
from impulse.query.evaluation.rows import Container
from impulse.series import Intervals, SampleSeries
from impulse.series.histograms import Closed
from impulse.series.profiles import sums_per_bin


class Profiled(Gridded):
    """Its last signal is the one whose figures the bins hold."""

    layouts = PROFILES

    @abstractmethod
    def __init__(
        self,
        name: str,
        axes: Sequence[BinAxis],
        signal: TimeSeriesExpression,
        event: Event | None,
        desc: str | None,
        closed: Closed,
        values_name: str | None,
        values_unit: str | None,
    ) -> None:
        super().__init__(name, axes, event, desc, None, values_unit, closed)
        self.signals.append(self.checked_signal(signal))
        self.values_name = label(values_name)

    def describe(self, context: RunContext) -> Mapping[str, Any]:
        own = {"values_name": self.values_name, "values_expression": str(self.signals[-1])}
        return {**super().describe(context), **own, "duration_unit": "s" if context.tick.unit else "ticks"}

    def view(self, context: RunContext) -> View:
        (x, *y), value = self.shown_axes(), ViewValue("mean", self.values_name, self.values_unit)
        time_unit: Any = self.describe(context)["duration_unit"]
        return ProfileView(x, value, y[0] if y else None, len(self.axes), self.outside_table, time_unit)

    def per_bin(
        self, context: RunContext, container: Container, signals: Sequence[SampleSeries], within: Intervals | None
    ) -> Mapping[str, Floats]:
        sums = sums_per_bin(signals[:-1], signals[-1], self.counting_edges(), within)
        second = context.tick.per("s") if context.tick.unit else 1
        totals = {"duration": sums.ticks / second, "integral": sums.area / second}
        return totals | {"mean": sums.mean(), "min": sums.least, "max": sums.greatest}


class Profile(Profiled):
    """The mean, least and greatest of `y` per bin of `x`, such as the coolant's temperature over the speed.

    The mean is weighted by time. Only time in which both signals are known counts, so a gap, NaN and a last reading
    that lasts no time are left out. With an `event`, time that its instances share counts once. Bins and `closed` are
    those of a `Histogram`, and the time outside the edges goes to `profile_outside_fact`.

    `profile_fact` has a row per container and bin, with `mean`, `min` and `max`, the `duration` in the bin, and the
    `integral` of `y` over it. The mean of a group is its summed `integral` over its summed `duration`. Time is in
    seconds, or in ticks if their length is not known. An empty bin has the duration 0, and null for the rest. An
    infinite value makes the mean infinite, so keep a division by zero out with `where`.

    `channel_name` and `bins_unit` label `x`, and `values_name` and `values_unit` label `y`.

    The page draws a line of the mean for each group, in a band from the least to the greatest. `impulse export` also
    writes the pooled figures, as a table with the profile's name.
    """

    def __init__(
        self,
        name: str,
        x: TimeSeriesExpression,
        y: TimeSeriesExpression,
        bins: Bins,
        event: Event | None = None,
        desc: str | None = None,
        *,
        closed: Closed = "left",
        channel_name: str | None = None,
        bins_unit: str | None = None,
        values_name: str | None = None,
        values_unit: str | None = None,
    ) -> None:
        axes = [BinAxis(x, bins, channel_name, bins_unit)]
        super().__init__(name, axes, y, event, desc, closed, values_name, values_unit)


class Profile2D(Profiled):
    """The mean, least and greatest of `z` per cell of `x` and `y`, such as the fuel rate over speed and torque.

    It follows the rules of `Profile`, and writes `profile2d_fact`. `closed` is for both axes.

    The page draws a map for each group, with a switch between the three figures.
    """

    def __init__(
        self,
        name: str,
        x: TimeSeriesExpression,
        y: TimeSeriesExpression,
        z: TimeSeriesExpression,
        x_bins: Bins,
        y_bins: Bins,
        event: Event | None = None,
        desc: str | None = None,
        *,
        closed: Closed = "left",
        x_channel_name: str | None = None,
        y_channel_name: str | None = None,
        x_bins_unit: str | None = None,
        y_bins_unit: str | None = None,
        values_name: str | None = None,
        values_unit: str | None = None,
    ) -> None:
        axes = [BinAxis(x, x_bins, x_channel_name, x_bins_unit), BinAxis(y, y_bins, y_channel_name, y_bins_unit)]
        super().__init__(name, axes, z, event, desc, closed, values_name, values_unit)
