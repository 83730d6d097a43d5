"""What the page says about its own origin."""

from collections.abc import Iterator
from datetime import UTC
from importlib.metadata import version
from typing import Any

from impulse.html.cards import signal
from impulse.html.containers import Containers
from impulse.report.outcome import Outcome

_DRAWN = {f"{kind}_dimension" for kind in ("event", "histogram", "histogram2d", "stats_aggregator", "limit")}
_CALCULATED = "calculated_channel_dimension"


def facts(outcome: Outcome, containers: Containers) -> dict[str, Any]:
    description, state, written = outcome.description, outcome.state, outcome.written
    project = [f"project_id == {description['project_id']!r}"] if description.get("project_id") else []
    return {
        "name": outcome.name,
        "location": outcome.location,
        "written": written and f"{(written.astimezone(UTC) if written.tzinfo else written):%Y-%m-%d %H:%M} UTC",
        "filters": [*project, *description.get("filters", ())] if state else None,
        "sources": {uri: snapshot and snapshot.version for uri, snapshot in state.sources.items()} if state else {},
        "calculated": [_calculated(outcome, row) for row in outcome.dimension(_CALCULATED)],
        "notes": [*outcome.notes, *_notes(outcome, containers)],
        "version": version("impulse-analytics"),
    }


def _calculated(outcome: Outcome, row: dict[str, Any]) -> dict[str, Any]:
    about = outcome.about("channel_id", row)
    return {
        "name": about.get("name") or f"channel {row['channel_id']}",
        "formula": signal(about, 0)["text"] or row["channel_expression"],
        "description": row["channel_description"],
    }


def _notes(outcome: Outcome, containers: Containers) -> Iterator[str]:
    if changed := outcome.replay and outcome.replay.changed_sources():
        yield f"Silver has changed since this run ({', '.join(changed)}). Run the report again to include that."
    if not outcome.tick:
        yield "Times are in ticks, because their unit is not known. Name it with channel_time_unit or --time-unit."
    if not containers.has_dimensions:
        yield "measurement_dimensions leaves out container_id, so the other dimensions cannot be tied to the results."
    if containers.pooled_by is not None:
        by = f"by {', '.join(containers.pooled_by)}" if containers.pooled_by else "into one group"
        yield (
            f"The {len(containers):,} containers are too many to choose one by one, so they are pooled {by}. "
            "Totals include them all."
        )
    for one in outcome.entities.values():
        if one["table"] not in {*_DRAWN, _CALCULATED}:
            yield f"{one['name']} is of a kind that this page cannot draw. `impulse export` writes its tables."
