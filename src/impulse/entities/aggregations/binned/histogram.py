"""Histograms of one signal."""

from collections.abc import Mapping
from typing import Any

from impulse.entities.aggregations.binned.weights import Weighted, by_distance, by_duration, by_signal
from impulse.entities.events import Event
from impulse.entities.parameters import Bins, TimeWord
from impulse.expr import TimeSeriesExpression
from impulse.series.histograms import Closed


class Histogram(Weighted):
    """The base of the histograms of one signal, with the rules that all histograms share.

    Bins are `[lower, upper)`, or `(lower, upper]` with `closed="right"`, as for "up to 60 km/h". Either way the first
    and the last edge are inside the bins. Edges may be infinite. Each container gets a row for every bin, zeros
    included. What lies outside the edges goes to `histogram_outside_fact`, and the page shows it. NaN counts nowhere.

    The signals are cut into *pieces*, in which none of them changes sample and all are known. Each piece adds a weight
    to its bin, such as its length; a NaN weight adds nothing. Time that several instances of the event share counts
    once.
    """

    axis_parameters = (("base_expr", "bins", "channel_name", "bins_unit"),)


class HistogramDuration(Histogram):
    """Time histogram: how long a signal stays in each range of values.

    The time is in `values_unit` (ns, us, ms, s, min or h; seconds by default) if silver declares its tick, as ingested
    data does. `Histogram` has the rules for bins.

    Other silver gives ticks. They are labelled with `channel_time_unit` if that is set, and else with the unit as
    given; "s" then draws a warning if the times are too large to be seconds.
    """

    def __init__(
        self,
        name: str,
        base_expr: TimeSeriesExpression,
        bins: Bins,
        event: Event | None = None,
        desc: str | None = None,
        agg_type: str = "histogram_duration",
        channel_name: str | None = None,
        values_unit: str | None = None,
        bins_unit: str | None = None,
        *,
        closed: Closed = "left",
    ) -> None:
        super().__init__(by_duration, locals())


class HistogramCustomWeights(Histogram):
    """Weighted histogram: the sum of a second signal in each range of values, such as the energy per speed.

    `weights_expr` counts once per piece, or times its length with `weight_type="time"`.

    So by default the total depends on the sampling. A length is in ticks, and on ingested data it needs
    `channel_time_unit`. `math_fct_for_weights` names a SampleSeries method, such as "resample", that is applied to the
    weight's pieces first, with the arguments in `math_fct_kwargs`; "diff" counts the changes of the whole signal as for
    an odometer, but with their sign. The two `interp_kind` arguments have no effect.
    """

    def __init__(
        self,
        name: str,
        base_expr: TimeSeriesExpression,
        weights_expr: TimeSeriesExpression,
        bins: Bins,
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
        *,
        closed: Closed = "left",
    ) -> None:
        super().__init__(by_signal, locals())


class HistogramDistance(Histogram):
    """Distance histogram: how far a vehicle goes while a signal is in each range of values.

    The distance comes from an odometer (`weights_expr`), or from `speed_expr` and its unit of time, `per`. With a
    speed, each piece weighs that speed times its length, so km/h with "h" gives km. Each increase of an odometer goes
    to the bin in force at its instant. A decrease, as at a reset, and the change across a gap or NaN add nothing.
    """

    def __init__(
        self,
        name: str,
        base_expr: TimeSeriesExpression,
        weights_expr: TimeSeriesExpression | None = None,
        bins: Bins | None = None,
        event: Event | None = None,
        desc: str | None = None,
        channel_name: str | None = None,
        weights_channel_name: str | None = None,
        values_unit: str | None = None,
        bins_unit: str | None = None,
        *,
        speed_expr: TimeSeriesExpression | None = None,
        per: TimeWord | None = None,
        closed: Closed = "left",
    ) -> None:
        super().__init__(by_distance, locals() | {"agg_type": "histogram_distance"})
