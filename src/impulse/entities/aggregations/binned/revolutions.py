"""Revolutions per bin of load, by which gears and bearings are rated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from impulse.entities.aggregations.binned.histogram import Histogram
from impulse.entities.aggregations.binned.weights import Weight
from impulse.entities.entity import RunContext
from impulse.entities.events import Event
from impulse.entities.parameters import Bins
from impulse.entities.views import ViewValue
from impulse.expr import TimeSeriesExpression
from impulse.expr.rotation import rpm_factor, speed_operands
from impulse.kernels._jit import Floats
from impulse.query.evaluation.rows import Container
from impulse.series import Intervals, SampleSeries
from impulse.series.histograms import Closed
from impulse.series.profiles import sums_per_bin


@dataclass(frozen=True, eq=False)
class RevolutionsWeight(Weight):
    """How far a shaft turns in a piece."""

    speed: Any

    def expressions(self) -> Sequence[Any]:
        return speed_operands(self.speed)

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {}

    def describe(self, context: RunContext) -> Mapping[str, str | None]:
        return {"weights_expression": str(self.speed)}

    def shown(self, unit: str | None) -> ViewValue:
        return ViewValue("hist_value", "Revolutions", unit)

    def totals(
        self,
        context: RunContext,
        container: Container,
        signals: Sequence[SampleSeries],
        edges: Sequence[Floats],
        within: Intervals | None,
    ) -> Floats:
        load, speed, *channel = signals
        minute, area = context.tick.per("min"), sums_per_bin([load], abs(speed), edges, within).area
        return np.where(np.isnan(area), 0, area) / minute * (rpm_factor(*channel) if channel else 1)


class HistogramRevolutions(Histogram):
    """Revolutions histogram: how many turns a shaft makes in each bin of `torque`, whichever way it turns.

    If `rpm` is a channel, also one that is cut or filtered, it is converted from each container's own unit, such as
    rad/s or Hz. One with no unit is taken to be in revolutions per minute, and one whose unit is no speed of rotation
    is an error. What is computed in any other way, as by a gear ratio, must be in revolutions per minute, so convert
    its channel first: `engine_speed.to("rpm") / 3.7`. Only time in which both signals are known counts.
    """

    axis_parameters = (("torque", "bins", "channel_name", "bins_unit"),)

    def __init__(
        self,
        name: str,
        torque: TimeSeriesExpression,
        rpm: TimeSeriesExpression,
        bins: Bins,
        event: Event | None = None,
        desc: str | None = None,
        *,
        closed: Closed = "left",
        channel_name: str | None = None,
        bins_unit: str | None = None,
    ) -> None:
        fixed = {"agg_type": "histogram_revolutions", "values_unit": "rev"}
        super().__init__(lambda given: RevolutionsWeight(given["rpm"]), locals() | fixed)
