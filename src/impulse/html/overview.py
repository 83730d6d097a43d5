"""What the page says about its own origin."""

from collections.abc import Iterator
from datetime import UTC
from importlib.metadata import version
from typing import Any

from impulse.gold.results import Results
from impulse.html.containers import Containers


def facts(results: Results, containers: Containers) -> dict[str, Any]:
    description, state, written = results.description, results.state, results.written
    project = [f"project_id == {description['project_id']!r}"] if description.get("project_id") else []
    return {
        "name": results.name,
        "location": results.location,
        "written": written and f"{(written.astimezone(UTC) if written.tzinfo else written):%Y-%m-%d %H:%M} UTC",
        "filters": [*project, *description.get("filters", ())] if state else None,
        "sources": {uri: snapshot and snapshot.version for uri, snapshot in state.sources.items()} if state else {},
        "notes": [*results.notes, *_notes(results, containers)],
        "version": version("impulse-analytics"),
    }


def _notes(results: Results, containers: Containers) -> Iterator[str]:
    if changed := results.pinned_silver and results.pinned_silver.changed_sources():
        yield f"Silver has changed since this run ({', '.join(changed)}). Run the report again to include that."
    if not results.tick:
        yield "Times are in ticks, because their unit is not known. Name it with channel_time_unit or --time-unit."
    if not containers.has_dimensions:
        yield "measurement_dimensions leaves out container_id, so the other dimensions cannot be tied to the results."
    if containers.pooled_by is not None:
        by = f"by {', '.join(containers.pooled_by)}" if containers.pooled_by else "into one group"
        yield (
            f"The {len(containers):,} containers are too many to choose one by one, so they are pooled {by}. "
            "Totals include them all."
        )
