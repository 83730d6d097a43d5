"""A report as a notebook shows it."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

import narwhals as nw
import polars as pl

from impulse.entities.aggregations.verdicts.requirement import VERDICT_TABLE
from impulse.entities.entity import Entity
from impulse.entities.views import EventView, VerdictsView
from impulse.errors import ImpulseError
from impulse.expr.formula import label
from impulse.gold.contents import stored_entities
from impulse.gold.tables import key_of
from impulse.html.templates import TEMPLATES
from impulse.report.last_results import results_of

if TYPE_CHECKING:
    from impulse.report.report import Report


def report_summary(report: "Report") -> str:
    """Return an HTML table of the report's entities, with the counts of its last run."""
    status = str(report.summary or "It has not run yet.")
    try:
        tallies = dict(_tallies(report)) if report.summary else {}
    except ImpulseError as error:
        tallies, status = {}, f"{status}\n{error}"
    aggregations = [one for page in report.pages for one in page.aggregations]
    rows = [
        _row(one) | {"result": tallies.get(key_of(one), "")}
        for one in (*report.events, *aggregations, *report.calculated_channels)
    ]
    sink = report.sink and report.sink.config
    return TEMPLATES.get_template("summary.html").render(name=report.name, sink=sink, status=status, rows=rows)


def _row(entity: Entity) -> dict[str, Any]:
    return {
        "name": entity.name,
        "kind": type(entity).__name__,
        "signals": ", ".join(dict.fromkeys(map(label, entity.shown_expressions()))),
        "event": entity.placement().get("event") or "",
        "description": entity.description or "",
    }


def _tallies(report: "Report") -> Iterator[tuple[str, str]]:
    results = results_of(report)

    @cache
    def counted(table: str, *by: str) -> pl.DataFrame:
        return results.collect(results.scan(table).group_by(*by).agg(nw.len())).sort(by)

    def statuses(table: str, visual_id: int) -> str:
        rows = counted(table, "visual_id", "status").filter(visual_id=visual_id).rows()
        return ", ".join(f"{n:,} {(status or 'no_data').replace('_', ' ')}" for _, status, n in rows)

    for one in stored_entities(results):
        if isinstance(one.view, EventView):
            count = counted(one.fact_table, "event_id").filter(event_id=one.id)["len"].sum()
            yield one.key, f"{count:,} instance{'' if count == 1 else 's'}"
        elif isinstance(one.view, VerdictsView):
            each = one.view.per_instance and statuses(VERDICT_TABLE, one.id)
            yield one.key, statuses(one.fact_table, one.id) + (f" (instances: {each})" if each else "")
