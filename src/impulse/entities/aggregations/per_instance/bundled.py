"""Extremes and totals of channels, in bundles of containers."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from impulse.entities.aggregations.per_instance.labelled import PerInstance
from impulse.entities.events.bundled import BundledSpans, ids_of
from impulse.entities.ids import container_instance_id
from impulse.kernels._jit import Indices
from impulse.query.evaluation.bundle import Bundle, BundleRequest, Summary
from impulse.query.evaluation.bundled import Bundled, OwnedRows
from impulse.series.statistics import FROM_TOTALS, SpanTotals
from impulse.series.ticks import Tick


class BundledStatistics(Bundled):
    def __init__(self, entity: PerInstance, request: BundleRequest, tick: Tick) -> None:
        """The entity's signals are channels, and its labels are all in `FROM_TOTALS`."""
        self._entity, self._tick, event = entity, tick, entity.event
        condition = event._condition() if event else None
        self._event = None if event is None or condition is None else BundledSpans(event.name, request.spans(condition))
        spans = self._event.spans if self._event else None
        self._summaries = [request.summary(signal, spans) for signal in entity.signals]

    def rows(self, bundle: Bundle) -> Iterator[OwnedRows]:
        entity, summaries = self._entity, [bundle.summaries[at] for at in self._summaries]
        if self._event:
            owners, ids = summaries[0].spans[:, 0], self._event.instance_ids(bundle)
        else:
            owners, ids = self._whole(bundle, summaries)
        found = (SpanTotals((totals if self._event else totals[owners]).T, self._tick) for _, totals in summaries)
        numbers = [FROM_TOTALS[label](totals) for totals in found for label in entity.labels]
        rows = np.arange(len(numbers)).repeat(len(ids))
        columns = {
            "channel_name": pl.Series([name for name in entity.channel_names for _ in entity.labels])[rows],
            "event_id": entity.event and entity.event.get_id(),
            "event_instance_id": np.tile(ids, len(numbers)),
            "aggregation_label": pl.Series(entity.labels * len(summaries))[rows],
            "statistic_value": np.concatenate(numbers),
        }
        yield OwnedRows(entity.fact_table, np.tile(owners, len(numbers)), columns)

    def _whole(self, bundle: Bundle, summaries: Sequence[Summary]) -> tuple[Indices, Indices]:
        """Return the containers that have samples, and the id of the one instance that spans them all."""
        bounds = np.array([summary.spans for summary in summaries])
        spans = np.column_stack([bounds[:, :, :2].min(axis=0), bounds[:, :, 2].max(axis=0)])
        spans = spans[spans[:, 1] <= spans[:, 2]]
        if self._entity.event is None:
            return spans[:, 0], ids_of(bundle, spans, "")
        return spans[:, 0], np.concatenate(list(map(container_instance_id, bundle.ids)))[spans[:, 0]]
