"""Histograms of one signal."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from impulse.expr import TimeSeriesExpression
from impulse.report.aggregations.binned import Axis
from impulse.report.aggregations.weights import Signal, Time, Weighted, distance
from impulse.report.events import Event
from impulse.series.histograms import Weighting


class Histogram(Weighted):
    """The base of the three below. Bins are `[lower, upper)`, the last one closed; NaN counts nowhere."""


class HistogramDuration(Histogram):
    """The time spent in each bin: in `values_unit` (seconds by default) if silver declares its tick, else in ticks."""

    def __init__(
        self,
        name: str,
        base_expr: TimeSeriesExpression,
        bins: ArrayLike,
        event: Event | None = None,
        desc: str | None = None,
        agg_type: str = "histogram_duration",
        channel_name: str | None = None,
        values_unit: str | None = None,
        bins_unit: str | None = None,
    ) -> None:
        axis = Axis(base_expr, bins, channel_name, bins_unit)
        super().__init__(name, [axis], Time(values_unit), event, desc, agg_type, values_unit)


class HistogramCustomWeights(Histogram):
    """The sum of `weights_expr` in each bin: once per piece, or times its length with `weight_type="time"`.

    `math_fct_for_weights` names a SampleSeries method that is applied to the weight's pieces first. The two
    `interp_kind` arguments have no effect.
    """

    def __init__(
        self,
        name: str,
        base_expr: TimeSeriesExpression,
        weights_expr: TimeSeriesExpression,
        bins: ArrayLike,
        event: Event | None = None,
        desc: str | None = None,
        agg_type: str = "histogram_custom_weights",
        channel_name: str | None = None,
        weights_channel_name: str | None = None,
        values_unit: str | None = None,
        bins_unit: str | None = None,
        channel_interp_kind: str = "previous",
        weights_interp_kind: str = "previous",
        math_fct_for_weights: str | None = None,
        math_fct_kwargs: Mapping[str, Any] | None = None,
        weight_type: str | None = None,
    ) -> None:
        axis = Axis(base_expr, bins, channel_name, bins_unit)
        weighting = Weighting(weight_type, math_fct_for_weights, math_fct_kwargs)
        weight = Signal(weights_expr, weights_channel_name, weighting)
        super().__init__(name, [axis], weight, event, desc, agg_type, values_unit)


class HistogramDistance(Histogram):
    """The distance covered in each bin, from an odometer (`weights_expr`) or from `speed_expr` and its unit of time."""

    def __init__(
        self,
        name: str,
        base_expr: TimeSeriesExpression,
        weights_expr: TimeSeriesExpression | None = None,
        bins: ArrayLike | None = None,
        event: Event | None = None,
        desc: str | None = None,
        channel_name: str | None = None,
        weights_channel_name: str | None = None,
        values_unit: str | None = None,
        bins_unit: str | None = None,
        *,
        speed_expr: TimeSeriesExpression | None = None,
        per: str | None = None,
    ) -> None:
        axis = Axis(base_expr, bins, channel_name, bins_unit)
        weight = distance(weights_expr, speed_expr, per, weights_channel_name)
        super().__init__(name, [axis], weight, event, desc, "histogram_distance", values_unit)
