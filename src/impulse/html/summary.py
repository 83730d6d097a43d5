"""A report as a notebook shows it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import narwhals as nw

from impulse.errors import ImpulseError
from impulse.html.templates import TEMPLATES
from impulse.report.aggregations import Aggregation
from impulse.report.entity import Entity
from impulse.report.instances import TABLE
from impulse.report.outcome import outcome_of
from impulse.report.tables import key_of
from impulse.report.wording import formula

if TYPE_CHECKING:
    from impulse.report.report import Report


def report_summary(report: "Report") -> str:
    """Return an HTML table of the report's entities, with the counts of its last run."""
    status = str(report.summary or "It has not run yet.")
    try:
        results = dict(_results(report)) if report.summary else {}
    except ImpulseError as error:
        results, status = {}, f"{status}\n{error}"
    aggregations = [one for page in report.pages for one in page.aggregations]
    rows = [
        _row(one) | {"result": results.get(key_of(one), "")}
        for one in (*report.events, *aggregations, *report.calculated_channels)
    ]
    sink = report.sink and report.sink.config
    return TEMPLATES.get_template("summary.html").render(name=report.name, sink=sink, status=status, rows=rows)


def _row(entity: Entity) -> dict[str, Any]:
    aggregation = entity if isinstance(entity, Aggregation) else None
    signals = aggregation.signals[: 1 if entity.kind == "LIMIT" else None] if aggregation else entity.expressions()
    return {
        "name": entity.name,
        "kind": type(entity).__name__,
        "signals": ", ".join(dict.fromkeys(map(formula, signals))),
        "event": aggregation.event.name if aggregation and aggregation.event else "",
        "description": entity.description or "",
    }


def _results(report: "Report") -> Iterator[tuple[str, str]]:
    outcome = outcome_of(report)
    if TABLE in outcome.tables:
        counts = dict(outcome.collect(outcome.scan(TABLE).group_by("event_id").agg(nw.len())).rows())
        for row in outcome.dimension("event_dimension"):
            count = counts.get(row["event_id"], 0)
            yield f"event_id:{row['event_id']}", f"{count:,} instance{'' if count == 1 else 's'}"
    if "limit_fact" in outcome.tables:
        tallies = outcome.collect(outcome.scan("limit_fact").group_by("visual_id", "status").agg(nw.len()))
        for (one,), rows in tallies.sort("status").group_by("visual_id"):
            yield f"visual_id:{one}", ", ".join(f"{n:,} {status.replace('_', ' ')}" for _, status, n in rows.rows())
