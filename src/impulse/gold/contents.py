"""The entities that gold holds, as the page and the export need to know them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from impulse.entities.views import View, view_from_json
from impulse.gold import undeclared
from impulse.gold.results import Results


@dataclass(frozen=True)
class StoredEntity:
    """An entity as its dimension row and the run record describe it."""

    id_column: str
    id: int
    name: str
    description: str | None
    dimension_table: str
    fact_tables: Sequence[str]
    view: View
    event: str | None
    page: int | None
    page_title: str | None
    signals: Sequence[Mapping[str, Any]]  # The `text` and the `unit` of each.
    channels: Sequence[Mapping[str, Any]]  # An event's, which also have `selectors`.

    @property
    def key(self) -> str:
        return f"{self.id_column}:{self.id}"

    @property
    def fact_table(self) -> str:
        """The one that its view draws."""
        return self.fact_tables[0]

    def signal(self, at: int | None) -> Mapping[str, Any]:
        return self.signals[at] if at is not None and at < len(self.signals) else {"text": None, "unit": None}

    def inputs(self, names: Sequence[str]) -> dict[str, int]:
        """Given the names of its signals, return their places by name. Those of a set are its members' names."""
        return {name: at for at, own in enumerate(names) for name in self.signal(at).get("members", [own])}


def stored_entities(results: Results) -> list[StoredEntity]:
    """Return them in the order of the script. Those that only kept containers have are among them."""
    tables = {one["table"] for one in results.entities.values()} | undeclared.dimension_tables(results)
    found = [_entity(results, table, row) for table in sorted(tables) for row in results.dimension(table)]
    order = {key: at for at, key in enumerate(results.entities)}
    return sorted(found, key=lambda one: (order.get(one.key, 0), one.name))


def _entity(results: Results, table: str, row: Mapping[str, Any]) -> StoredEntity:
    id_column = next(name for name in ("visual_id", "event_id", "channel_id") if name in row)
    about = results.entities.get(key := f"{id_column}:{row[id_column]}", {})
    about = about if about.get("table") == table else {}  # Else a kind with other tables has taken over the name.
    prefix = {"event_id": "event_", "channel_id": "channel_"}.get(id_column, "")
    return StoredEntity(
        id_column,
        row[id_column],
        row.get(f"{prefix}name") or about.get("name") or f"{id_column.removesuffix('_id')} {row[id_column]}",
        row.get(f"{prefix}description") or about.get("description"),
        table,
        about.get("facts") or undeclared.fact_tables(results, table, key if about else None),
        view_from_json(about["view"]) if about.get("view") else undeclared.view(results, table, row, about),
        about.get("event"),
        row.get("page_number", about.get("page")),
        about.get("page_title"),
        about.get("signals", ()),
        about.get("channels", ()),
    )
