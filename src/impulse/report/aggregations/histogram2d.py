"""Histograms of two signals, which count only the time that both cover."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from impulse.expr import TimeSeriesExpression
from impulse.report.aggregations.binned import Axis
from impulse.report.aggregations.weights import Signal, Time, Weighted, distance
from impulse.report.events import Event
from impulse.series.histograms import Weighting


class Histogram2D(Weighted):
    """The base of the three below. Each weighs as its counterpart with one axis does."""


class Histogram2DDuration(Histogram2D):
    """The time spent in each cell."""

    def __init__(
        self,
        name: str,
        x_expr: TimeSeriesExpression,
        y_expr: TimeSeriesExpression,
        x_bins: ArrayLike,
        y_bins: ArrayLike,
        event: Event | None = None,
        desc: str | None = None,
        agg_type: str = "histogram_duration",
        x_channel_name: str | None = None,
        y_channel_name: str | None = None,
        values_unit: str | None = None,
        x_bins_unit: str | None = None,
        y_bins_unit: str | None = None,
    ) -> None:
        axes = Axis(x_expr, x_bins, x_channel_name, x_bins_unit), Axis(y_expr, y_bins, y_channel_name, y_bins_unit)
        super().__init__(name, axes, Time(values_unit), event, desc, agg_type, values_unit)


class Histogram2DCustomWeights(Histogram2D):
    """The sum of `weights_expr` in each cell."""

    def __init__(
        self,
        name: str,
        x_expr: TimeSeriesExpression,
        y_expr: TimeSeriesExpression,
        weights_expr: TimeSeriesExpression,
        x_bins: ArrayLike,
        y_bins: ArrayLike,
        event: Event | None = None,
        desc: str | None = None,
        agg_type: str = "histogram2d_custom_weights",
        x_channel_name: str | None = None,
        y_channel_name: str | None = None,
        weights_channel_name: str | None = None,
        values_unit: str | None = None,
        x_bins_unit: str | None = None,
        y_bins_unit: str | None = None,
        channel_interp_kind: str = "previous",
        weights_interp_kind: str = "previous",
        math_fct_for_weights: str | None = None,
        math_fct_kwargs: Mapping[str, Any] | None = None,
        weight_type: str | None = None,
    ) -> None:
        axes = Axis(x_expr, x_bins, x_channel_name, x_bins_unit), Axis(y_expr, y_bins, y_channel_name, y_bins_unit)
        weighting = Weighting(weight_type, math_fct_for_weights, math_fct_kwargs)
        weight = Signal(weights_expr, weights_channel_name, weighting)
        super().__init__(name, axes, weight, event, desc, agg_type, values_unit)


class Histogram2DDistance(Histogram2D):
    """The distance covered in each cell."""

    def __init__(
        self,
        name: str,
        x_expr: TimeSeriesExpression,
        y_expr: TimeSeriesExpression,
        weights_expr: TimeSeriesExpression | None = None,
        x_bins: ArrayLike | None = None,
        y_bins: ArrayLike | None = None,
        event: Event | None = None,
        desc: str | None = None,
        x_channel_name: str | None = None,
        y_channel_name: str | None = None,
        values_unit: str | None = None,
        x_bins_unit: str | None = None,
        y_bins_unit: str | None = None,
        channel_interp_kind: str = "previous",
        weights_interp_kind: str = "previous",
        math_fct_kwargs: Mapping[str, Any] | None = None,
        *,
        speed_expr: TimeSeriesExpression | None = None,
        per: str | None = None,
    ) -> None:
        axes = Axis(x_expr, x_bins, x_channel_name, x_bins_unit), Axis(y_expr, y_bins, y_channel_name, y_bins_unit)
        weight = distance(weights_expr, speed_expr, per, math_fct_kwargs=math_fct_kwargs)
        super().__init__(name, axes, weight, event, desc, "histogram2d_distance", values_unit)
