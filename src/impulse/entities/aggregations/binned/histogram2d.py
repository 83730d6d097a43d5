"""Histograms of two signals, which count only the time that both cover."""

from collections.abc import Mapping
from typing import Any

from impulse.entities.aggregations.binned.weights import Weighted, by_distance, by_duration, by_signal
from impulse.entities.events import Event
from impulse.entities.parameters import Bins, TimeWord
from impulse.expr import TimeSeriesExpression
from impulse.series.histograms import Closed


class Histogram2D(Weighted):
    """The base of the histograms of two signals, which count only the time that both cover.

    Each weighs as its counterpart with one axis does, by the rules of `Histogram`. `closed` is for both axes.
    """

    axis_parameters = tuple((f"{xy}_expr", f"{xy}_bins", f"{xy}_channel_name", f"{xy}_bins_unit") for xy in "xy")


class Histogram2DDuration(Histogram2D):
    """Time map: how long two signals stay in each cell, such as of engine speed and torque."""

    def __init__(
        self,
        name: str,
        x_expr: TimeSeriesExpression,
        y_expr: TimeSeriesExpression,
        x_bins: Bins,
        y_bins: Bins,
        event: Event | None = None,
        desc: str | None = None,
        agg_type: str = "histogram_duration",
        x_channel_name: str | None = None,
        y_channel_name: str | None = None,
        values_unit: str | None = None,
        x_bins_unit: str | None = None,
        y_bins_unit: str | None = None,
        *,
        closed: Closed = "left",
    ) -> None:
        super().__init__(by_duration, locals())


class Histogram2DCustomWeights(Histogram2D):
    """Weighted map: the sum of a third signal in each cell of two others, such as the fuel per operating point."""

    def __init__(
        self,
        name: str,
        x_expr: TimeSeriesExpression,
        y_expr: TimeSeriesExpression,
        weights_expr: TimeSeriesExpression,
        x_bins: Bins,
        y_bins: Bins,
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
        *,
        closed: Closed = "left",
    ) -> None:
        super().__init__(by_signal, locals())


class Histogram2DDistance(Histogram2D):
    """Distance map: how far a vehicle goes while two signals are in each cell.

    The distance comes from an odometer (`weights_expr`), or from `speed_expr` and its unit of time, `per`.
    """

    def __init__(
        self,
        name: str,
        x_expr: TimeSeriesExpression,
        y_expr: TimeSeriesExpression,
        weights_expr: TimeSeriesExpression | None = None,
        x_bins: Bins | None = None,
        y_bins: Bins | None = None,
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
        per: TimeWord | None = None,
        closed: Closed = "left",
    ) -> None:
        super().__init__(by_distance, locals() | {"agg_type": "histogram2d_distance"})
