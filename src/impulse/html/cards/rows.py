"""Cards that list the rows of a fact table, as many as the page has room for."""

import json
from collections.abc import Iterator
from typing import Any

import narwhals as nw
import polars as pl

from impulse.engines.protocol import CREATED_AT
from impulse.gold.contents import StoredEntity
from impulse.html.cards.base import Cards
from impulse.html.cards.events import Events
from impulse.html.containers import ID, Containers
from impulse.html.packing import packed

MAX_ROWS = 5000  # Of one card.
MAX_CELLS = 300_000  # In all cards.
_INSTANCE = "event_instance_id"
_NOT_SHOWN = (ID, "visual_id", "event_id", _INSTANCE, CREATED_AT)


class RowCards(Cards):
    kind = "rows"

    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        return (self._card(one, containers, events) for one in self.entities)

    def _card(self, entity: StoredEntity, containers: Containers, events: Events) -> dict[str, Any]:
        facts = self.results.scan(entity.fact_table).filter(nw.col("visual_id") == entity.id)
        view, types = self.views[entity.id], facts.collect_schema()
        # Under other names, so that none is taken for a column that is added here.
        shown = {f"c{at}": name for at, name in enumerate(view.shown or [n for n in types if n not in _NOT_SHOWN])}
        event = events.named(entity.event) if _INSTANCE in types else None
        keys = [ID, _INSTANCE] if event else [ID]
        facts = containers.slotted(facts.select(*keys, **{alias: nw.col(name) for alias, name in shown.items()}))
        order = [ID, *(["start_ts"] if event else []), *(one for one in shown if not types[shown[one]].is_nested())]
        most = min(MAX_ROWS, max(1, MAX_CELLS // (len(self.entities) * (len(shown) + 1))))
        rows = self.results.collect((events.with_bounds(facts, event.id) if event else facts).sort(order).head(most))
        rows = rows.join(containers.rows.select(ID, "label"), on=ID, maintain_order="left")
        counts = self.results.collect(facts.group_by("slot").agg(count=nw.len())).sort("slot")
        return {
            "rows": events.listed(event.id, events.with_origin(rows, event.id)) if event else containers.listed(rows),
            "instants": bool(event and events.views[event.id].instants),
            "totals": {column.name: packed(column) for column in counts},
            "columns": [
                {"title": name, "unit": view.units.get(name), **_cells(rows[one])} for one, name in shown.items()
            ],
        }


def _cells(column: pl.Series) -> dict[str, Any]:
    # JavaScript's numbers would round ids and epoch nanoseconds.
    too_long = column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 2**53).any()
    if column.dtype.is_numeric() and not too_long:
        return {"isText": False, "whole": column.dtype.is_integer(), "values": packed(column)}
    spell = (lambda cell: json.dumps(cell, ensure_ascii=False, default=str)) if column.dtype.is_nested() else str
    return {"isText": True, "values": [None if cell is None else spell(cell) for cell in column.to_list()]}
