"""Puts the page together: one file with its data, its code and Plotly inside."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from impulse.errors import StorageError
from impulse.gold.contents import StoredEntity, stored_entities
from impulse.gold.outdated import without_outdated
from impulse.gold.results import Results, stored_results
from impulse.html import overview
from impulse.html.cards import cards_for
from impulse.html.cards.events import Events
from impulse.html.cards.exposures import scaling_of, targets
from impulse.html.containers import Containers
from impulse.html.templates import TEMPLATES, asset
from impulse.report.last_results import results_of
from impulse.report.replacing import replacing

if TYPE_CHECKING:
    from impulse.report.report import Report

_MAX_ROWS = 500_000
_SCRIPTS: tuple[str, ...] = ("format", "dom", "memory", "data", "table", "fitting", "pointing", "charts", "choice")
_SCRIPTS += ("histogram", "labels", "curve", "overlay", "rows", "statistics", "members", "kpis")
_SCRIPTS += ("profile", "exposure", "spectrum", "traces", "limits", "event", "main")


def write_report(report: "Report", path: str | os.PathLike[str]) -> Path:
    """Write the page for a report's last run."""
    return write_page(results_of(report), Path(path))


def write_gold_html(
    prefix: str,
    path: str | os.PathLike[str],
    *,
    spark: Any = None,
    warehouse: str | os.PathLike[str] | None = None,
    time_unit: str | None = None,
) -> Path:
    """Write the page for the gold tables `catalog.schema.prefix`, with no script.

    With `spark`, facts are added up on the cluster. `time_unit` is for tables whose tick is not known.
    """
    return write_page(stored_results(prefix, warehouse, spark).with_tick(time_unit), Path(path))


def write_page(results: Results, path: Path) -> Path:
    if path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        raise StorageError(f"{path} exists and is not named like a page, so it is left as it is. Name an .html file.")
    text = PageContent(results).html()
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")
    return path


class PageContent:
    """The cards of all entities, or of those whose keys are `only`."""

    def __init__(self, results: Results, only: Collection[str] | None = None) -> None:
        self.results = results = without_outdated(results)
        self.entities = [one for one in stored_entities(results) if one.fact_table in results.tables]
        shown = [one for one in self.entities if only is None or one.key in only]
        groups = cards_for(results, shown)
        room = max(1, _MAX_ROWS // max(1, sum(group.rows_per_slot() for group in groups)))
        containers = Containers(results, lambda count: min([room, *(group.capacity(count) for group in groups)]))
        events = Events(results, containers, self.entities)
        drawn = {card["key"]: (group.section, card) for group in groups for card in group.draw(containers, events)}
        sections = defaultdict(list)
        for entity in shown:
            section, card = drawn[entity.key]
            sections[section].append(card | scaling_of(containers.scaling, entity))
        self.containers, self._calculated = containers, sections["calculated"]
        self.data: dict[str, Any] = {
            "containers": containers.data(),
            "exposures": targets(containers.scaling),
            "limits": sections["limits"],
            "pages": _pages(shown, sections["pages"]),
            "events": sections["events"],
        }

    def html(self, *further_scripts: str) -> str:
        return TEMPLATES.get_template("page.html").render(
            data=self.data,
            calculated=self._calculated,
            **overview.facts(self.results, self.containers),
            **embedded_files(*further_scripts),
        )


def embedded_files(*further_scripts: str) -> dict[str, Markup]:
    return {
        "style": Markup(asset("page.css")),
        "plotly": Markup(files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")),
        "script": Markup("\n".join(asset(f"{name}.js") for name in (*_SCRIPTS, *further_scripts))),
    }


def _pages(entities: Sequence[StoredEntity], cards: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Pages with one number are shown as one, under all their titles."""
    by_key, pages = {one.key: one for one in entities}, []
    for number in sorted({by_key[card["key"]].page for card in cards}, key=lambda one: (one is None, one)):
        titles = dict.fromkeys(one.page_title for one in entities if one.page == number and one.page_title)
        own = [card for card in cards if by_key[card["key"]].page == number]
        untitled = "Other results" if number is None else f"Page {number}"  # An older record may not tell the page.
        pages.append(
            {"number": "other" if number is None else number, "title": ", ".join(titles) or untitled, "cards": own}
        )
    return pages
