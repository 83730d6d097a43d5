"""The items of a draft, and where each stands in its data."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

from impulse.draft.kinds import EntityKind, class_of, described
from impulse.draft.text import tables_in, value_at
from impulse.report.definition.layout import KeyPath

ENTITY_HOMES = ("events", "calculated_channels", "aggregations")


@dataclass(frozen=True)
class DraftItem:
    """A signal, an event, a page, an aggregation, a calculated channel or a filter of a `ReportDraft`."""

    keys: KeyPath
    name: str  # A page's title, and a filter's text.
    kind: EntityKind | None = None  # Of an entity, if it names one that is known.

    @property
    def home(self) -> str:
        """The key of its list: "signals", "events", "pages", "aggregations", "calculated_channels" or "where"."""
        return str(self.keys[-2])


def items_of(data: Mapping[str, Any]) -> Iterator[DraftItem]:
    yield from (DraftItem(("signals", name), name) for name in signals_in(data))
    yield from _entities(data, (), "events")
    for at, page in tables_in(data, "pages").items():
        yield DraftItem(("pages", at), str(page.get("title") or f"Page {page.get('page_number', at + 1)}"))
        yield from _entities(page, ("pages", at), "aggregations")
    yield from _entities(data, (), "calculated_channels")
    yield from (DraftItem(("where", at), str(text)) for at, text in enumerate(filters_in(data)))


def _entities(owner: Mapping[str, Any], path: KeyPath, home: str) -> Iterator[DraftItem]:
    for at, table in tables_in(owner, home).items():
        kind = class_of(home, table)
        yield DraftItem((*path, home, at), str(table.get("name", "")), described(kind) if kind else None)


def entity_tables(data: Mapping[str, Any]) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
    owners: dict[KeyPath, Any] = {(home,): data for home in ("events", "calculated_channels")}
    owners |= {("pages", at, "aggregations"): page for at, page in tables_in(data, "pages").items()}
    for path, owner in owners.items():
        yield from (((*path, at), table) for at, table in tables_in(owner, str(path[-1])).items())


def signals_in(data: Mapping[str, Any]) -> dict[str, Any]:
    return signals if isinstance(signals := data.get("signals"), dict) else {}


def filters_in(data: Mapping[str, Any]) -> list[Any]:
    """A file may have one filter without a list."""
    return where if isinstance(where := data.get("where", []), list) else [where]


def names_in(data: Mapping[str, Any], home: object) -> list[str]:
    return [str(table.get("name", "")) for keys, table in entity_tables(data) if keys[-2] == home]


def owner_of(data: Mapping[str, Any], keys: KeyPath) -> KeyPath:
    """Return the keys of the item that holds a value. Those of the settings are none."""
    if keys[:1] == ("where",):
        return ("where", *(keys[1:2] or [0]))
    if keys[:1] == ("signals",):
        return keys[:2] if keys[1:] else ()
    for length in (4, 2):
        is_listed = len(keys) >= length and keys[length - 2] in (*ENTITY_HOMES, "pages") and keys[0] != "config"
        if is_listed and isinstance(keys[length - 1], int) and isinstance(value_at(data, keys[:length]), dict):
            return keys[:length]
    return ()


def unused_name(wanted: str, taken: Iterable[str], joint: str = " ") -> str:
    """
    >>> unused_name("map", ["Map", "map 2"]), unused_name("map 2", ["map 2"]), unused_name("a", [])
    ('map 3', 'map 3', 'a')
    """
    folded, (stem, _, number) = set(map(str.casefold, taken)), wanted.rpartition(joint)
    stem = stem if stem and number.isdecimal() else wanted
    names = (wanted if at == 1 else f"{stem}{joint}{at}" for at in count(1))
    return next(name for name in names if name.casefold() not in folded)
