"""What all kinds of card share."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import narwhals as nw

from impulse.entities.views import ViewAxis, ViewValue
from impulse.gold.contents import StoredEntity
from impulse.gold.results import Results
from impulse.html.cards.events import Events
from impulse.html.containers import ID, Containers
from impulse.series.ticks import NANOSECONDS, seconds_in


class Cards(ABC):
    """Makes the cards of all the entities that have one kind of view."""

    kind: ClassVar[str]
    section: ClassVar[str] = "pages"

    def __init__(self, results: Results, entities: Sequence[StoredEntity]) -> None:
        self.results, self.entities = results, entities
        self.views: Mapping[int, Any] = {one.id: one.view for one in entities}

    def capacity(self, containers: int) -> int:
        """Return for how many slots its numbers have room."""
        return containers

    def rows_per_slot(self) -> int:
        """Return how many rows of tables it adds to the page with each slot."""
        return 0

    @abstractmethod
    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        """Yield each entity's card in turn, without its heading."""

    def draw(self, containers: Containers, events: Events) -> list[dict[str, Any]]:
        return [
            {"kind": self.kind, "key": one.key, "name": one.name, "description": one.description, "event": one.event}
            | content
            for one, content in zip(self.entities, self.contents(containers, events), strict=True)
        ]

    def facts(self, types: Mapping[str, Any], columns: Callable[[Any], Sequence[str | None]]) -> nw.LazyFrame[Any]:
        """Return the rows of all its entities, with `types` as the columns beside `visual_id` and `container_id`.

        `columns(view)` names the stored column for each of them. One that the table lacks is null.
        """
        alike = defaultdict(list)
        for one in self.entities:
            alike[one.fact_table, tuple(columns(one.view))].append(one.id)
        parts = []
        for (table, stored), ids in alike.items():
            rows = self.results.scan(table).filter(nw.col("visual_id").is_in(ids))
            known = rows.collect_schema().names()
            values = {
                name: nw.col(column).cast(kind) if column and column in known else nw.lit(None, kind)
                for (name, kind), column in zip(types.items(), stored, strict=True)
            }
            parts.append(rows.select("visual_id", ID, **values))
        return nw.concat(parts)

    def quantity(self, value: ViewValue) -> dict[str, Any]:
        """Say what a chart draws. `seconds` is the length of one `unit`, if that is time and is certain."""
        results, unit = self.results, value.unit
        shown = {"name": value.name or value.column, "counts": value.holds == "count", "log": value.log}
        if value.holds != "time":
            return shown | {"unit": unit}
        if results.state and results.tick:
            unit = unit if results.description["tick"]["unit"] and unit in NANOSECONDS else results.tick
            return shown | {"unit": unit, "seconds": seconds_in(unit)}
        return shown | {"unit": f"as stored, labelled {unit}" if unit else "ticks"}


def axis_title(entity: StoredEntity, axis: ViewAxis) -> dict[str, Any]:
    signal = entity.signal(axis.signal)
    name = axis.name or signal["text"] or (axis.column if axis.signal is None else "Value")
    return {"name": name, "unit": axis.unit or signal["unit"]}
