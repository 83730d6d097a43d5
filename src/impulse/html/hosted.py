"""The page inside another program, such as the app. There, each instance has a link to its signals."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from impulse.engines.protocol import Id
from impulse.entities.entity import Entity
from impulse.errors import DataError
from impulse.expr import Condition, TimeSeriesExpression
from impulse.expr.formula import label, write
from impulse.expr.nodes import walk
from impulse.expr.selectors import is_source
from impulse.gold.contents import StoredEntity
from impulse.gold.pinned_silver import can_be_read, selector_of
from impulse.gold.results import Results
from impulse.gold.tables import key_of
from impulse.html.containers import ID
from impulse.html.page import PageContent, embedded_files
from impulse.html.templates import TEMPLATES

_MOST_SIGNALS = 6
_LEAST_MARGIN = 5.0  # Seconds.


@dataclass(frozen=True)
class InstancePlace:
    """Where to look at a row of the page. The times are seconds from the recording's start, or None for all of it."""

    recording: Id
    start: float | None
    end: float | None
    formulas: Sequence[str]


class HostedPage:
    """Results for a frame within another page. A click on an instance posts `{link: {...}}` to that, for `place`.

    `entities` are those of the report, if it is at hand. They tell which channels an aggregation reads.
    """

    def __init__(self, results: Results, entities: Sequence[Entity] = (), only: Collection[str] | None = None) -> None:
        self._content = PageContent(results, only)
        self._entities = {key_of(one): one for one in entities}

    @property
    def data(self) -> dict[str, Any]:
        """The cards and their numbers, as JSON can hold them."""
        return self._content.data

    def html(self, links: bool = True) -> str:
        """Return the whole page. Without `links` it is the one that `to_html` writes."""
        return self._content.html("hosted") if links else self._content.html()

    @staticmethod
    def cards_html() -> str:
        """Return an empty page that posts `{ready: true}`, and draws the cards of any `data` that is posted to it."""
        return TEMPLATES.get_template("cards.html").render(embedded_files("hosted", "cards"))

    def place(self, key: str, container: str, offset: float | None, length: float | None) -> InstancePlace:
        """Return what a link stands for, with some time before and after the instance."""
        rows, stored = self._content.containers.rows.filter(label=container), self._content.entities
        if rows.is_empty() or (entity := next((one for one in stored if one.key == key), None)) is None:
            raise DataError("That row is of an earlier page.")
        event = next((one for one in stored if one.id_column == "event_id" and one.name == entity.event), None)
        shown = [one for each in (entity, event) if each for one in self._signals(each)]
        formulas = list(dict.fromkeys(map(write, shown)))[:_MOST_SIGNALS]
        if offset is None or not math.isfinite(offset):
            return InstancePlace(rows[ID][0], None, None, formulas)
        lasting = length if length and math.isfinite(length) else 0.0
        margin = max(lasting / 2, _LEAST_MARGIN)
        return InstancePlace(rows[ID][0], round(offset - margin, 3), round(offset + lasting + margin, 3), formulas)

    def _signals(self, stored: StoredEntity) -> list[TimeSeriesExpression]:
        """Return its conditions and its channels. The run record has only the channels of what it draws traces for."""
        entity = self._entities.get(stored.key)
        own = entity.shown_expressions() if entity else []
        if list(map(label, own)) != [one["text"] for one in stored.signals]:  # It has been edited since the run.
            own = []
        recorded = [selector_of(one) for one in stored.channels if can_be_read(one)]
        return [*(one for one in own if isinstance(one, Condition)), *(recorded or filter(is_source, walk(own)))]
