"""One item of a draft, computed on a few recordings."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import polars as pl

from impulse.draft.bins import suggested_bins
from impulse.draft.trial import Trial
from impulse.engines.protocol import Id
from impulse.entities.aggregations import HistogramDuration, KpiTable, StatsAggregator
from impulse.entities.events import BasicEvent, PointsInTimeEvent
from impulse.errors import DataError, DefinitionError, OperandError
from impulse.expr import TimeSeriesExpression
from impulse.gold.tables import key_of
from impulse.html.hosted import HostedPage
from impulse.query.planning.typos import UnknownChannelError
from impulse.report.definition import ReportFile
from impulse.report.definition.bins import grid_edges
from impulse.report.definition.layout import KeyPath
from impulse.report.last_results import results_of
from impulse.report.report import Report

_FIGURES = ["min", "mean", "max"]


@dataclass(frozen=True)
class DraftPreview:
    """An item's results on a few recordings. `report.table("histogram_fact")` and the like give its numbers."""

    report: Report
    recordings: pl.DataFrame  # Their rows of container_metrics.
    population: int  # The number of recordings that a run would take.
    page: HostedPage  # It has only this item's cards.


def preview(
    file: ReportFile, warehouse: str | None, keys: KeyPath, among: Collection[Id] | None, count: int
) -> DraftPreview:
    own: dict[KeyPath, Any] = {at: one for at, one in file.entities.items() if at[: len(keys)] == keys}
    events, channels, aggregations = (
        [one for at, one in own.items() if at[0] == home] for home in ("events", "calculated_channels", "pages")
    )
    looked_at = {one.name: one.expressions()[0] for one in channels}  # These have no card of their own.
    looked_at |= {name: one for name, one in file.content.signals.items() if keys == ("signals", name)}
    if not (own or looked_at):
        raise DefinitionError("There is nothing to preview here yet.")
    expressions = [*looked_at.values(), *(one for entity in own.values() for one in entity.expressions())]
    trial = Trial(file, warehouse, expressions)
    recordings = trial.few(among, count)
    try:
        for name, expression in looked_at.items():
            events += _as_events(name, expression)
            aggregations += [] if events else _as_aggregations(name, expression, trial, among)
        report = trial.run(recordings, events, aggregations, channels)
    except UnknownChannelError as error:
        raise DataError(error.each[0][1]) from None
    shown = [*events, *aggregations]
    page = HostedPage(results_of(report), shown, only=list(map(key_of, shown)))
    return DraftPreview(report, recordings, len(trial.matches.population), page)


def _as_events(name: str, expression: TimeSeriesExpression) -> Sequence[Any]:
    for kind in (BasicEvent, PointsInTimeEvent):
        with suppress(DefinitionError, OperandError):
            return [kind(name, expression)]
    return []


def _as_aggregations(name: str, expression: Any, trial: Trial, among: Collection[Id] | None) -> Sequence[Any]:
    found: list[Any] = []
    with suppress(DefinitionError, OperandError, DataError):
        bins = suggested_bins(trial, expression, among)
        found.append(HistogramDuration(name, expression, grid_edges(bins), channel_name=name))
    with suppress(DefinitionError, OperandError):
        return [*found, StatsAggregator(f"Range of {name}", [expression], [name], _FIGURES)]
    with suppress(DefinitionError, OperandError):
        return [KpiTable(name, {name: expression})]
    return [KpiTable(name, {figure: getattr(expression, figure)() for figure in _FIGURES})]
