"""Adding, copying, moving, renaming and deleting items. Each function returns the new text and the item's keys."""

import tomllib
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, TypeAlias

from impulse.draft import references
from impulse.draft.kinds import class_of, described
from impulse.draft.outline import filters_in, names_in, signals_in, unused_name
from impulse.draft.text import changed, put, tables_in, value_at, with_value
from impulse.entities.entity import Entity
from impulse.entities.kinds import find_kind
from impulse.errors import DefinitionError
from impulse.expr.formula import is_name
from impulse.report.definition.editing import Entry
from impulse.report.definition.layout import KeyPath
from impulse.report.definition.reading import HOMES

Arranged: TypeAlias = tuple[str, KeyPath]

_CHANNEL_NAME = ("identity", "channel_name")


def add(text: str, home: KeyPath, kind: str | None, values: Mapping[str, Any]) -> Arranged:
    data = tomllib.loads(text)
    if home == ("signals",):
        name = unused_name("signal", references.names_used(data), "_")
        return with_value(text, home, {**signals_in(data), name: ""}), (*home, name)
    if home[-1] in ("where", "pages"):
        return _inserted(text, home, None, "" if home == ("where",) else Entry(values))
    base = next(base for base, its in HOMES.items() if its.endswith(str(home[-1])))
    cls: type[Entity] = find_kind(kind or base.__name__, base)
    name = unused_name(values.get("name") or described(cls).title, names_in(data, home[-1]))
    table = Entry({"kind": cls.__name__, "name": name} | {k: v for k, v in values.items() if k != "name"})
    if home == ("calculated_channels",) and "identity" in cls.constructor_parameters():
        table.setdefault("identity", {"channel_name": name})
    return _inserted(text, home, None, table)


def duplicate(text: str, keys: KeyPath) -> Arranged:
    data, home = tomllib.loads(text), keys[:-1]
    if home == ("signals",):
        name, signals = unused_name(str(keys[1]), references.names_used(data), "_"), list(data["signals"].items())
        signals.insert(list(data["signals"]).index(keys[1]) + 1, (name, value_at(data, keys)))
        return with_value(text, home, dict(signals)), (*home, name)
    if home == ("where",):
        return _inserted(text, home, int(keys[1]) + 1, filters_in(data)[int(keys[1])])
    table = deepcopy(value_at(data, keys))
    if home != ("pages",):
        return _inserted(text, home, int(keys[-1]) + 1, _named_anew(table, names_in(data, home[-1])))
    taken = names_in(data, "aggregations")
    for at, inner in tables_in(table, "aggregations").items():
        table["aggregations"][at] = _named_anew(inner, taken)
    if "title" in table:
        titles = [str(page.get("title")) for page in tables_in(data, "pages").values()]
        table["title"] = unused_name(str(table["title"]), titles)
    return _inserted(text, home, int(keys[-1]) + 1, Entry(table))


def _named_anew(table: dict[str, Any], taken: list[str]) -> Entry:
    taken.append(name := unused_name(str(table.get("name", "")), taken))
    _set_name(table, name)
    return Entry(table)


def _set_name(table: dict[str, Any], name: str) -> None:
    if value_at(table, _CHANNEL_NAME) == table.get("name", ""):
        put(table, _CHANNEL_NAME, name)
    table["name"] = name


def move(text: str, keys: KeyPath, to: KeyPath) -> Arranged:
    if keys[-2] != to[-2]:
        raise DefinitionError(f"One of the {keys[-2]} cannot go among the {to[-2]}.")
    if keys[0] == "signals":
        signals = tomllib.loads(text)["signals"]
        names = [name for name in signals if name != keys[1]]
        names.insert(list(signals).index(to[1]), keys[1])
        return with_value(text, ("signals",), {name: signals[name] for name in names}), keys
    return _inserted(text, to[:-1], int(to[-1]), None, taken_from=keys)


def _inserted(text: str, home: KeyPath, at: int | None, item: Any, taken_from: KeyPath = ()) -> Arranged:
    def insert(data: dict[str, Any]) -> None:
        nonlocal at
        numbers = _page_numbers(data)
        moved = _list_at(data, taken_from[:-1]).pop(int(taken_from[-1])) if taken_from else item
        items = _list_at(data, home)
        at = len(items) if at is None else min(at, len(items))
        items.insert(at, moved)
        if home == ("pages",):
            _number_pages(data, numbers)

    return changed(text, insert), (*home, at or 0)


def _list_at(data: dict[str, Any], home: KeyPath) -> list[Any]:
    owner = value_at(data, home[:-1])
    if not isinstance(owner, dict):
        raise DefinitionError("An aggregation needs a page. Add one first.")
    items = owner[home[-1]] = filters_in(data) if home == ("where",) else owner.get(home[-1], [])
    if not isinstance(items, list):
        raise DefinitionError(f"The file's {home[-1]} are no list. Start each with double brackets, in its text.")
    return items


def _page_numbers(data: Mapping[str, Any]) -> list[int]:
    numbers = (page.get("page_number", at + 1) for at, page in tables_in(data, "pages").items())
    return sorted(number for number in numbers if type(number) is int)


def _number_pages(data: dict[str, Any], numbers: list[int]) -> None:
    """Pages are shown by their numbers, so those stay at their places."""
    numbers = [*numbers, *range(max(numbers, default=0) + 1, max(numbers, default=0) + 1 + len(data["pages"]))]
    for (at, page), number in zip(tables_in(data, "pages").items(), numbers, strict=False):
        if "page_number" in page or number != at + 1:
            page["page_number"] = number


def rename(text: str, keys: KeyPath, name: str) -> Arranged:
    data = tomllib.loads(text)
    if keys[0] == "signals":
        return _renamed_signal(text, str(keys[1]), name), ("signals", name)
    others, old = names_in(data, keys[-2]), str(value_at(data, keys).get("name", ""))
    others.remove(old)
    kind = class_of(keys[-2], value_at(data, keys))
    if not name:
        raise DefinitionError("It needs a name.")
    if name.casefold() in map(str.casefold, others) and not (kind and kind.name_is_label):
        raise DefinitionError(f"Another of the {keys[-2]} is called {name!r}. Names must differ, case ignored.")

    def change(data: dict[str, Any]) -> None:
        if old not in others:  # Or else the name goes on meaning the other.
            references.follow_entity(data, keys, name)
        _set_name(value_at(data, keys), name)

    return changed(text, change), keys


def _renamed_signal(text: str, old: str, new: str) -> str:
    if new == old:
        return text
    if not is_name(new):
        raise DefinitionError(f"A formula could not name the signal {new!r}. Use a word of letters, digits and '_'.")
    if new in signals_in(tomllib.loads(text)):
        raise DefinitionError(f"Another signal is called {new!r}.")
    text = changed(text, lambda data: references.follow_signal(data, old, new))
    signals = tomllib.loads(text)["signals"]
    return with_value(text, ("signals",), {new if name == old else name: one for name, one in signals.items()})


def delete(text: str, keys: KeyPath) -> str:
    def change(data: dict[str, Any]) -> None:
        if keys[0] == "signals":
            del data["signals"][keys[1]]
            return
        inner = tables_in(value_at(data, keys), "aggregations") if keys[:-1] == ("pages",) else {}
        for entity in [] if keys[0] == "where" else [keys, *((*keys, "aggregations", at) for at in inner)]:
            references.follow_entity(data, entity, None)
        del _list_at(data, keys[:-1])[int(keys[-1])]

    return changed(text, change)
