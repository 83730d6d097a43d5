"""Statistics of signals, per instance of an event."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Annotated, Any, Self, TypeAlias

from impulse.entities.aggregations.per_instance.bundled import BundledStatistics
from impulse.entities.aggregations.per_instance.custom import (
    CrossChannelStatistic,
    PerChannelStatistic,
    call_per_instance,
    checked_statistics,
    definition_of,
)
from impulse.entities.aggregations.per_instance.labelled import PerInstance, repeated
from impulse.entities.entity import RunContext
from impulse.entities.events import Event, Instances
from impulse.errors import DataError, DefinitionError, listing
from impulse.expr import ChannelSet, TimeSeriesExpression
from impulse.expr.selectors import Leaf
from impulse.kernels._jit import Floats
from impulse.query.evaluation.bundle import BundleRequest
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import SeriesSet
from impulse.series.statistics import FROM_TOTALS, STATISTICS, Segments, find_statistic

# Other built-in labels stay free for custom statistics, so that adding one breaks no script.
_RESERVED = {"min", "max", "mean", "median", "start", "end"}
StatisticName: TypeAlias = Annotated[str, (*STATISTICS, "p5", "p95")]


class StatsAggregator(PerInstance):
    """Statistics: the minimum, mean, maximum and more of some signals, per recording or per instance of an event.

    There is a row per instance, input and statistic. Each input is cut to each instance, and aligned with no other.

    Gaps and NaN samples are left out. Where nothing is left, the row holds null. With no event, a container whose
    inputs are all empty gets no rows.

    - `min` and `max`: the extremes.
    - `mean`, `rms` and `std`: weighted by time, and null if the samples last no time. `std` is that of the population.
    - `p0` to `p100`, such as `p95` or `p99.9`: the least value that the signal does not exceed for that percentage of
      the time. Nothing is interpolated. `median` is `p50`.
    - `start` and `end`: the first and the last sample's value, or null if that is NaN.
    - `duration`: the time in which the signal is known, in seconds, or in ticks if their unit is not known.
    - `integral`: value times time, with time counted in the same way.

    A set of channels counts as one input per member that the container has. Their rows have the members' own names, and
    its entry in `channel_names` stands for them all, on the page and in the `inputs` of a custom statistic.
    """

    def __init__(
        self,
        name: str,
        input_expressions: Sequence[TimeSeriesExpression],
        channel_names: Sequence[str],
        statistics: Sequence[StatisticName],
        event: Event | None = None,
        desc: str | None = None,
        agg_type: str = "stats_aggregator",
        values_unit: str | None = None,
        cross_channel_custom_statistics: Sequence[CrossChannelStatistic] | None = None,
        per_channel_custom_statistics: Sequence[PerChannelStatistic] | None = None,
    ) -> None:
        super().__init__(name, input_expressions, channel_names, event, desc, agg_type, values_unit)
        self.statistics = list(dict.fromkeys(self._texts("statistics", statistics)))
        self._built_in = [find_statistic(text) for text in self.statistics]
        context = repr(self), self.channel_names
        self._per_channel = checked_statistics(per_channel_custom_statistics, PerChannelStatistic, *context)
        self._cross_channel = checked_statistics(cross_channel_custom_statistics, CrossChannelStatistic, *context)
        self._declare_rows()
        if taken := repeated([*self.labels, *_RESERVED.difference(self.statistics)]):
            raise DefinitionError(
                f"{self!r} uses the label {listing(taken)} twice, or for a custom statistic although it is a built-in "
                "one's. Choose another label."
            )

    def _declare_rows(self) -> None:
        self.set_labels(
            [*self.statistics, *(text for custom in self._per_channel for text in custom.aggregation_labels)],
            [(cross.channel_name or text, text) for cross in self._cross_channel for text in cross.aggregation_labels],
        )

    def checked_signal(self, signal: object) -> TimeSeriesExpression:
        return signal if isinstance(signal, ChannelSet) else super().checked_signal(signal)

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        custom = definition_of([*self._per_channel, *self._cross_channel])
        return {**super().parameters(context), "custom statistics": custom}

    def built_in_labels(self) -> Sequence[str]:
        return self.statistics

    def needs_readings(self) -> bool:
        return bool(self._per_channel or self._cross_channel) or super().needs_readings()

    def rows(self, context: RunContext, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        if not any(isinstance(value, SeriesSet) for value in values):
            return super().rows(context, container, values)
        inputs = {
            name: value.members if isinstance(value, SeriesSet) else {name: value}
            for name, value in zip(self.channel_names, values, strict=False)
        }
        if not (signals := [signal for members in inputs.values() for signal in members.values()]):
            return {}
        spread_out = self._with_members({name: list(members) for name, members in inputs.items()}, container)
        return PerInstance.rows(spread_out, context, container, [*signals, *values[len(inputs) :]])

    def _bundled(self, context: RunContext, request: BundleRequest) -> BundledStatistics | None:
        are_totals = FROM_TOTALS.keys() >= set(self.statistics) and not (self._per_channel or self._cross_channel)
        if (
            self.statistics
            and are_totals
            and self._has_simple_event()
            and all(isinstance(signal, Leaf) for signal in self.signals)
        ):
            return BundledStatistics(self, request, context.tick)
        return None

    def _with_members(self, names: Mapping[str, Sequence[str]], container: Container) -> Self:
        """Return a copy for one container, with an input for each member of a set."""
        twin = copy.copy(self)
        twin.channel_names = [member for members in names.values() for member in members]
        if twice := repeated(twin.channel_names):
            raise DataError(
                f"{self!r} has two inputs called {twice[0]!r} in container {container.id!r}, since the members of a "
                "set go by their own names. Give the set a StatsAggregator of its own."
            )
        twin.signals = [one for one, members in zip(self.signals, names.values(), strict=True) for _ in members]
        twin._cross_channel = [
            replace(cross, inputs=cross.inputs and [member for name in cross.inputs for member in names[name]])
            for cross in self._cross_channel
        ]
        twin._declare_rows()
        return twin

    def numbers(self, container: Container, cuts: Sequence[Segments], instances: Instances) -> Iterator[Floats]:
        where, tick = f"{self!r}, in container {container.id!r},", cuts[0].signal.tick
        for cut in cuts:
            yield from (statistic(cut) for statistic in self._built_in)
            for custom in self._per_channel:
                yield from call_per_instance(custom, cut, instances, tick, where)
        for cross in self._cross_channel:
            chosen = cuts if cross.inputs is None else [cuts[self.channel_names.index(name)] for name in cross.inputs]
            together = zip(*chosen, strict=True) if chosen else repeat((), len(instances.ids))
            yield from call_per_instance(cross, map(list, together), instances, tick, where)
