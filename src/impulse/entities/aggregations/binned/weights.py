"""What the histograms share in which each piece of a signal adds a weight to its bin."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from impulse.entities.aggregations.binned.base import BinAxis, Binned
from impulse.entities.aggregations.binned.bundled import BundledDurations
from impulse.entities.entity import RunContext, label
from impulse.entities.views import ViewValue
from impulse.errors import DefinitionError, listing
from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Floats
from impulse.query.evaluation.bundle import BundleRequest
from impulse.query.evaluation.rows import Container
from impulse.series import Intervals, SampleSeries
from impulse.series.histograms import Weighting, bin_series
from impulse.series.samples import tried
from impulse.series.ticks import NANOSECONDS

_TOO_LATE_FOR_SECONDS = 10**11  # As epoch seconds, that would be the year 5138.
_NOT_SECONDS = (
    'A duration histogram has values_unit="s", but it holds ticks, and these times are too large to be seconds. Set '
    "solver_config.channel_time_unit to have it labelled with the true unit."
)


class Weight(ABC):
    """Fills a histogram's bins."""

    def expressions(self) -> Sequence[Any]:
        """Return the signals that it needs beside those of the axes."""
        return []

    @abstractmethod
    def parameters(self, context: RunContext) -> Mapping[str, object]:
        """Return all else that decides the totals."""

    @abstractmethod
    def describe(self, context: RunContext) -> Mapping[str, str | None]:
        """Return its columns of the dimension row."""

    @abstractmethod
    def shown(self, unit: str | None) -> ViewValue:
        """Say what the bins hold, given the `values_unit` of the dimension row."""

    @abstractmethod
    def totals(
        self,
        context: RunContext,
        container: Container,
        signals: Sequence[SampleSeries],
        edges: Sequence[Floats],
        within: Intervals | None,
    ) -> Floats:
        """Return a number per bin. `signals` are those of the axes, then its own."""


@dataclass(frozen=True)
class TimeWeight(Weight):
    """A piece's length: in `unit` on silver that declares its tick, and else in ticks."""

    unit: str | None

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {"values_unit": self.unit or "s"} if context.tick.declared else {}

    def describe(self, context: RunContext) -> Mapping[str, str | None]:
        return {"values_unit": (self.unit or "s") if context.tick.declared else (context.tick.unit or self.unit)}

    def shown(self, unit: str | None) -> ViewValue:
        return ViewValue("hist_value", "Time", unit, "time")

    def totals(
        self,
        context: RunContext,
        container: Container,
        signals: Sequence[SampleSeries],
        edges: Sequence[Floats],
        within: Intervals | None,
    ) -> Floats:
        if self.may_be_mislabelled(context) and len(signals[0]) and signals[0].tends[-1] > _TOO_LATE_FOR_SECONDS:
            container.warn(_NOT_SECONDS)
        return bin_series(signals, edges, within=within) / self.ticks_per_unit(context)

    def ticks_per_unit(self, context: RunContext) -> float:
        if not context.tick.declared:
            return 1
        if (unit := self.unit or "s") not in NANOSECONDS:
            raise DefinitionError(f"Time is stored in values_unit, so use one of {listing(NANOSECONDS)}, not {unit!r}.")
        return context.tick.per(unit)

    def may_be_mislabelled(self, context: RunContext) -> bool:
        return self.unit == "s" and not context.tick.declared and not context.tick.unit


@dataclass(frozen=True, eq=False)
class SignalWeight(Weight):
    """The value of another signal."""

    expression: TimeSeriesExpression | None
    channel_name: str | None
    weighting: Weighting
    quantity: str | None = None  # What the sums are called, if not after the channel.

    def __post_init__(self) -> None:
        tried(self.weighting)

    def expressions(self) -> Sequence[Any]:
        return [self.expression]

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {"weighting": vars(self.weighting) | {"math_fct_kwargs": dict(self.weighting.math_fct_kwargs or {})}}

    def describe(self, context: RunContext) -> Mapping[str, str | None]:
        return {"weights_channel_name": label(self.channel_name), "weights_expression": str(self.expression)}

    def shown(self, unit: str | None) -> ViewValue:
        return ViewValue("hist_value", self.quantity or label(self.channel_name) or "Sum of weights", unit)

    def totals(
        self,
        context: RunContext,
        container: Container,
        signals: Sequence[SampleSeries],
        edges: Sequence[Floats],
        within: Intervals | None,
    ) -> Floats:
        return bin_series(signals[:-1], edges, weights=signals[-1], weighting=self.weighting, within=within)


def by_duration(given: Mapping[str, Any]) -> Weight:
    return TimeWeight(given["values_unit"])


def by_signal(given: Mapping[str, Any]) -> Weight:
    weighting = Weighting(given["weight_type"], given["math_fct_for_weights"], given["math_fct_kwargs"])
    return SignalWeight(given["weights_expr"], given["weights_channel_name"], weighting)


def by_distance(given: Mapping[str, Any]) -> Weight:
    """Weigh by the increases of a running total, or by a speed times time."""
    weights_expr, speed_expr, per = given["weights_expr"], given["speed_expr"], given["per"]
    channel_name = given.get("weights_channel_name")
    if (weights_expr is None) == (speed_expr is None) or (speed_expr is None) != (per is None):
        raise DefinitionError(
            "A distance histogram needs either weights_expr, a running total such as an odometer, or both speed_expr "
            'and per, its unit of time: per="h" for km/h.'
        )
    if speed_expr is None:
        increases = Weighting(None, "diff", given.get("math_fct_kwargs"), only_increases=True)
        return SignalWeight(weights_expr, channel_name, increases, "Distance")
    return SignalWeight(speed_expr, channel_name, Weighting(per=per), "Distance")


class Weighted(Binned):
    """Weighs pieces, which are cut at every boundary of the signals and of the event's merged instances."""

    axis_parameters: ClassVar[Sequence[Sequence[str]]]  # For each axis, those that fill a `BinAxis`.

    @abstractmethod
    def __init__(self, weigh: Callable[[Mapping[str, Any]], Weight], given: Mapping[str, Any]) -> None:
        """Take the arguments by name. A kind gives only its signature, as Impulse orders each in another way."""
        axes = [BinAxis(*(given[name] for name in names)) for names in self.axis_parameters]
        self.weight = weigh(given)
        others = (given[name] for name in ("event", "desc", "agg_type", "values_unit", "closed"))
        super().__init__(given["name"], axes, *others)
        self.signals += map(self.checked_signal, self.weight.expressions())

    def shown_value(self, context: RunContext) -> ViewValue:
        return self.weight.shown(self.weight.describe(context).get("values_unit", self.values_unit))

    def needs_readings(self) -> bool:
        weighting = self.weight.weighting if isinstance(self.weight, SignalWeight) else Weighting()
        return bool(weighting.math_fct_for_weights and not weighting.is_increments) or super().needs_readings()

    def check(self, context: RunContext) -> None:
        with self.named_in_errors():
            nothing = SampleSeries.trusted(*np.empty((3, 0)), context.tick)
            self.totals(context, Container(0), [nothing] * len(self.signals), None)

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {**super().parameters(context), **self.weight.parameters(context)}

    def describe(self, context: RunContext) -> Mapping[str, Any]:
        return {**super().describe(context), **self.weight.describe(context)}

    def totals(
        self, context: RunContext, container: Container, signals: Sequence[SampleSeries], within: Intervals | None
    ) -> Floats:
        return self.weight.totals(context, container, signals, self.counting_edges(), within)

    def _bundled(self, context: RunContext, request: BundleRequest) -> BundledDurations | None:
        if not (isinstance(weight := self.weight, TimeWeight) and self._has_simple_event()):
            return None
        too_late = (_TOO_LATE_FOR_SECONDS, _NOT_SECONDS) if weight.may_be_mislabelled(context) else None
        return BundledDurations(self, request, weight.ticks_per_unit(context), too_late)
