"""Aggregations that write the statistics tables: a number per instance, channel and label."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from impulse import arrow
from impulse.entities.aggregations.aggregation import Aggregation
from impulse.entities.entity import RunContext, label
from impulse.entities.events import Event, Instances
from impulse.entities.events.event import NO_INSTANCES
from impulse.entities.ids import span_ids
from impulse.entities.measured import are_measured
from impulse.entities.views import StatisticsView, View
from impulse.errors import DefinitionError, listing
from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Floats, Indices
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import SampleSeries, SeriesSet
from impulse.series.arrays import common_axis
from impulse.series.statistics import Segments

_ADDITIVE = ("duration", "integral", "pseudo_damage", "miner_damage")
_IN_SIGNALS_UNIT = re.compile(r"min|max|mean|median|start|end|std|rms|value|equivalent_load|p[\d.]+")


class Labelled(Aggregation):
    """Has named inputs. A kind calls `set_labels` and lays its numbers out with `as_rows`."""

    dimension_table = "stats_aggregator_dimension"
    dimension_columns = pa.schema(
        {
            "visual_id": pa.int32(),
            "report_id": pa.int32(),
            "name": pa.string(),
            "page_number": pa.int32(),
            "description": pa.string(),
            "agg_type": pa.string(),
            "statistics": pa.list_(pa.string()),
            "channel_names": pa.list_(pa.string()),
            "signal_expressions": pa.list_(pa.string()),
            "values_unit": pa.string(),
            "definition_hash": pa.int64(),
        }
    )
    fact_table = "stats_aggregator_fact"
    fact_columns = pa.schema(
        {
            "channel_name": pa.string(),
            "event_id": pa.int32(),
            "event_instance_id": pa.int64(),
            "aggregation_label": pa.string(),
            "statistic_value": pa.float64(),
        }
    )

    def __init__(
        self,
        name: str,
        input_expressions: Sequence[TimeSeriesExpression],
        channel_names: Sequence[str],
        event: Event | None,
        desc: str | None,
        agg_type: str | None,
        values_unit: str | None,
    ) -> None:
        if not isinstance(input_expressions, list | tuple) or not input_expressions:
            raise DefinitionError(f"The input_expressions of {name!r} must be a list of at least one signal.")
        super().__init__(name, input_expressions, event, desc)
        self.channel_names = self._texts("channel_names", channel_names)
        if len(self.channel_names) != len(self.signals):
            raise DefinitionError(
                f"{self!r} has {len(self.signals)} input_expressions but {len(self.channel_names)} channel_names. "
                "Give one name per input."
            )
        if repeats := repeated(self.channel_names):
            raise DefinitionError(f"{self!r} has {listing(repeats)} more than once in channel_names.")
        self.agg_type, self.values_unit = label(agg_type), label(values_unit)

    def _texts(self, argument: str, given: object) -> list[str]:
        if not isinstance(given, list | tuple) or not all(isinstance(text, str) for text in given):
            raise DefinitionError(f"The {argument} of {self!r} must be a list of strings, not {given!r}.")
        return list(given)

    def set_labels(self, per_input: Sequence[str], others: Sequence[tuple[str, str]] = ()) -> None:
        """Declare an instance's rows: these labels for each input in turn, then other pairs of channel and label."""
        self.labels = [*per_input, *(text for _, text in others)]
        self._keys = (*((channel, text) for channel in self.channel_names for text in per_input), *others)

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {"statistics": self.labels, "channel_names": self.channel_names}

    def describe(self, context: RunContext) -> Mapping[str, Any]:
        return {
            "agg_type": self.agg_type,
            "statistics": self.labels,
            "channel_names": self.channel_names,
            "signal_expressions": list(map(str, self.signals)),
            "values_unit": self.values_unit,
        }

    def built_in_labels(self) -> Sequence[str]:
        """Return the labels whose unit follows from their name."""
        return self.labels

    def view(self, context: RunContext) -> View:
        return statistics_view(self.describe(context), self.built_in_labels(), context.tick.unit)

    def measured_channels(self, values: Sequence[Any]) -> list[str | None]:
        if not are_measured(values[len(self.signals) :]):  # Those of its event.
            return []
        inputs = zip(self.channel_names, values, strict=False)
        members = (one.members if isinstance(one, SeriesSet) else {name: one} for name, one in inputs)
        return [name for named in members for name, signal in named.items() if are_measured([signal])]

    def as_rows(self, ids: Sequence[Indices], numbers: Sequence[Floats]) -> Columns:
        """Take the instance ids and the numbers of each row that `set_labels` declared, in that order."""
        counts = tuple(map(len, ids))
        if not any(counts):
            return {}
        channels, labels = (_short_key_columns if sum(counts) <= 1000 else _key_columns)(self._keys, counts)
        return {
            "channel_name": channels,
            "event_instance_id": np.concatenate(ids),
            "aggregation_label": labels,
            "statistic_value": np.concatenate(numbers),
        }


class PerInstance(Labelled):
    """Has every one of its rows for every instance. A kind calls `set_labels` and gives `numbers`."""

    kind = "STATS_AGGREGATOR"

    @abstractmethod
    def numbers(self, container: Container, cuts: Sequence[Segments], instances: Instances) -> Iterable[Floats]:
        """Give a number per instance for each row that `set_labels` declared, in that order."""

    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        spans = self._whole(container, signals) if instances is None else instances
        if not len(spans.ids):
            return {}
        cuts = [Segments(signal, spans.starts, spans.ends, whole=instances is None) for signal in signals]
        numbers = list(self.numbers(container, cuts, spans))
        return self.as_rows([spans.ids] * len(numbers), numbers)

    def _whole(self, container: Container, signals: Sequence[SampleSeries]) -> Instances:
        """Return the one instance that spans all the signals, or none if they are empty."""
        filled = [signal for signal in signals if len(signal)]
        if not filled:
            return NO_INSTANCES
        bounds = np.concatenate(common_axis(*(s.tstarts[:1] for s in filled), *(s.tends[-1:] for s in filled)))
        start, end = bounds.min(keepdims=True), bounds.max(keepdims=True)
        ids = self.event.instance_ids(container, start, end) if self.event else span_ids(str(container.id), start, end)
        return Instances(start, end, ids)


def statistics_view(row: Mapping[str, Any], built_in: Sequence[str], tick: str | None) -> StatisticsView:
    """Return the view of an aggregation with that dimension row."""
    labels, time = row["statistics"] or [], "s" if tick else "ticks"
    units = {"duration": time, "integral": f"{{}}·{time}"}
    units |= {text: "{}" for text in built_in if _IN_SIGNALS_UNIT.fullmatch(text)}
    return StatisticsView(
        row["channel_names"] or [],
        labels,
        row["values_unit"],
        {text: units[text] for text in built_in if text in units},
        [text for text in built_in if text in _ADDITIVE],
        instants=labels == ["value"],
    )


def _key_columns(keys: Sequence[tuple[str, str]], counts: Sequence[int]) -> list[pa.Array]:
    rows = arrow.from_numbers(np.arange(len(keys), dtype=np.int32).repeat(counts))
    return [arrow.from_list(texts, pa.string()).take(rows) for texts in zip(*keys, strict=True)]


_short_key_columns = lru_cache(256)(_key_columns)  # Short recordings ask for the same few again and again.


def repeated(texts: Iterable[str]) -> list[str]:
    return [text for text, count in Counter(texts).items() if count > 1]
