"""Puts the page together: one file with its data, its code and Plotly inside."""

import os
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from impulse.errors import StorageError
from impulse.export.files import replacing
from impulse.html import overview
from impulse.html.containers import Containers
from impulse.html.events import LONGEST, Events
from impulse.html.histograms import Histograms
from impulse.html.limits import limit_cards
from impulse.html.statistics import statistics_cards
from impulse.html.templates import TEMPLATES, asset
from impulse.html.traces import add_traces
from impulse.report.outcome import Outcome, outcome_of, stored_outcome

if TYPE_CHECKING:
    from impulse.report.report import Report

_MAX_ROWS = 500_000
_SCRIPTS = ("format", "dom", "data", "table", "charts", "choice", "histogram", "statistics", "limits", "event", "main")


def write_report(report: "Report", path: str | os.PathLike[str]) -> Path:
    """Write the page for a report's last run."""
    return write_page(outcome_of(report), Path(path))


def write_gold_html(
    prefix: str,
    path: str | os.PathLike[str],
    *,
    spark: Any = None,
    warehouse: str | os.PathLike[str] | None = None,
    time_unit: str | None = None,
) -> Path:
    """Write the page for the gold tables `catalog.schema.prefix`. `time_unit` is for those whose tick is not known."""
    return write_page(stored_outcome(prefix, warehouse, spark).with_tick(time_unit), Path(path))


def write_page(outcome: Outcome, path: Path) -> Path:
    if path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        raise StorageError(f"{path} exists and is not named like a page, so it is left as it is. Name an .html file.")
    histograms = Histograms(outcome)
    containers = Containers(outcome, lambda count: min(histograms.capacity(count), _row_capacity(outcome)))
    events = Events(outcome, containers)
    event_cards = events.cards()
    add_traces(outcome, events, event_cards)
    cards = [*histograms.cards(containers), *statistics_cards(outcome, containers, events)]
    data = {
        "containers": containers.data(),
        "limits": limit_cards(outcome, containers),
        "pages": _pages(_in_script_order(outcome, cards)),
        "events": _in_script_order(outcome, event_cards),
    }
    text = TEMPLATES.get_template("page.html").render(
        data=data,
        **overview.facts(outcome, containers),
        style=Markup(asset("page.css")),
        plotly=Markup(files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")),
        script=Markup("\n".join(asset(f"{name}.js") for name in _SCRIPTS)),
    )
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")
    return path


def _row_capacity(outcome: Outcome) -> int:
    """Return for how many slots there is room for longest instances and summaries of statistics."""
    statistics = outcome.dimension("stats_aggregator_dimension")
    columns = sum(len(row["channel_names"] or ()) * len(row["statistics"] or ()) for row in statistics)
    return max(1, _MAX_ROWS // max(1, columns + LONGEST * len(outcome.dimension("event_dimension"))))


def _in_script_order(outcome: Outcome, cards: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    order = {key: at for at, key in enumerate(outcome.entities)}
    return sorted(cards, key=lambda card: (order.get(card["key"], 0), card["name"]))


def _pages(cards: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    numbers = sorted({card["page"] for card in cards})
    return [{"number": number, "cards": [card for card in cards if card["page"] == number]} for number in numbers]
