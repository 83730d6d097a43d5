"""What the six histograms share: each piece of a signal adds a weight to its bin."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from impulse.errors import DefinitionError, listing
from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Floats
from impulse.query.rows import Container
from impulse.report.aggregations.binned import Axis, Binned
from impulse.report.entity import Setting, label
from impulse.report.events import Event
from impulse.series import Intervals, SampleSeries
from impulse.series.histograms import Weighting, bin_series
from impulse.series.ticks import NANOSECONDS

_TOO_LATE_FOR_SECONDS = 1e11  # As epoch seconds, that would be the year 5138.


class Weight(ABC):
    """Fills a histogram's bins."""

    def expressions(self) -> Sequence[Any]:
        """Return the signals that it needs beside those of the axes."""
        return []

    @abstractmethod
    def parameters(self, setting: Setting) -> Mapping[str, object]:
        """Return all else that decides the totals."""

    @abstractmethod
    def describe(self, setting: Setting) -> Mapping[str, str | None]:
        """Return its columns of the dimension row."""

    @abstractmethod
    def totals(
        self,
        setting: Setting,
        container: Container,
        signals: Sequence[SampleSeries],
        edges: Sequence[Floats],
        within: Intervals | None,
    ) -> Floats:
        """Return a number per bin. `signals` are those of the axes, then its own."""


@dataclass(frozen=True)
class Time(Weight):
    """A piece's length: in `unit` on silver that declares its tick, and else in ticks."""

    unit: str | None

    def parameters(self, setting: Setting) -> Mapping[str, object]:
        return {"values_unit": self.unit or "s"} if setting.tick.declared else {}

    def describe(self, setting: Setting) -> Mapping[str, str | None]:
        return {"values_unit": (self.unit or "s") if setting.tick.declared else (setting.tick.unit or self.unit)}

    def totals(
        self,
        setting: Setting,
        container: Container,
        signals: Sequence[SampleSeries],
        edges: Sequence[Floats],
        within: Intervals | None,
    ) -> Floats:
        ticks, tick, unit = bin_series(signals, edges, within=within), setting.tick, self.unit or "s"
        if tick.declared:
            if unit not in NANOSECONDS:
                raise DefinitionError(
                    f"Time is stored in values_unit, so use one of {listing(NANOSECONDS)}, not {unit!r}."
                )
            return ticks / tick.per(unit)
        if self.unit == "s" and not tick.unit and len(signals[0]) and signals[0].tends[-1] > _TOO_LATE_FOR_SECONDS:
            container.warn(
                'A duration histogram has values_unit="s", but it holds ticks, and these times are too large to be '
                "seconds. Set solver_config.channel_time_unit to have it labelled with the true unit."
            )
        return ticks


@dataclass(frozen=True, eq=False)
class Signal(Weight):
    """The value of another signal."""

    expression: TimeSeriesExpression | None
    channel_name: str | None
    weighting: Weighting

    def expressions(self) -> Sequence[Any]:
        return [self.expression]

    def parameters(self, setting: Setting) -> Mapping[str, object]:
        return {"weighting": vars(self.weighting) | {"math_fct_kwargs": dict(self.weighting.math_fct_kwargs or {})}}

    def describe(self, setting: Setting) -> Mapping[str, str | None]:
        return {"weights_channel_name": label(self.channel_name), "weights_expression": str(self.expression)}

    def totals(
        self,
        setting: Setting,
        container: Container,
        signals: Sequence[SampleSeries],
        edges: Sequence[Floats],
        within: Intervals | None,
    ) -> Floats:
        return bin_series(signals[:-1], edges, weights=signals[-1], weighting=self.weighting, within=within)


def distance(
    weights_expr: TimeSeriesExpression | None,
    speed_expr: TimeSeriesExpression | None,
    per: str | None,
    channel_name: str | None = None,
    math_fct_kwargs: Mapping[str, Any] | None = None,
) -> Signal:
    """Weigh by the increase of a running total, or by a speed times time."""
    if (weights_expr is None) == (speed_expr is None) or (speed_expr is None) != (per is None):
        raise DefinitionError(
            "A distance histogram needs either weights_expr, a running total such as an odometer, or both speed_expr "
            'and per, its unit of time: per="h" for km/h.'
        )
    if speed_expr is None:
        return Signal(weights_expr, channel_name, Weighting(None, "diff", math_fct_kwargs))
    return Signal(speed_expr, channel_name, Weighting(per=per))


class Weighted(Binned):
    """Weighs pieces, which are cut at every boundary of the signals and of the event's merged instances."""

    @abstractmethod
    def __init__(
        self,
        name: str,
        axes: Sequence[Axis],
        weight: Weight,
        event: Event | None,
        desc: str | None,
        agg_type: str | None,
        values_unit: str | None,
    ) -> None:
        super().__init__(name, axes, event, desc, agg_type, values_unit)
        self.weight = weight
        self.signals += map(self.checked_signal, weight.expressions())

    def check(self, setting: Setting) -> None:
        with self.named_in_errors():
            nothing = SampleSeries.trusted(*np.empty((3, 0)), setting.tick)
            self.totals(setting, Container(0), [nothing] * len(self.signals), None)

    def parameters(self, setting: Setting) -> Mapping[str, object]:
        return {**super().parameters(setting), **self.weight.parameters(setting)}

    def describe(self, setting: Setting) -> Mapping[str, Any]:
        return {**super().describe(setting), **self.weight.describe(setting)}

    def totals(
        self, setting: Setting, container: Container, signals: Sequence[SampleSeries], within: Intervals | None
    ) -> Floats:
        return self.weight.totals(setting, container, signals, self.edges, within)
