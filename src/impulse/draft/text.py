"""Changing the text of a report file by its data. Comments stay with what they are about."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from impulse.report.definition.editing import Entry, edit, toml_key
from impulse.report.definition.layout import KeyPath, Statement, TomlLayout
from impulse.report.definition.reading import TOP_KEYS

_LISTS = ("events", "calculated_channels", "pages", "aggregations")
_LAST_KEY = re.compile(r"""(?:[\w-]+|"(?:\\.|[^"\\])*"|'[^']*')(?=\s*=\s*$)""")


def changed(text: str, change: Callable[[dict[str, Any]], object]) -> str:
    """Return the text after `change` has altered its data. A table that is moved takes its comments along."""
    data = tomllib.loads(text)
    _track(data, ())
    change(data)
    for owner in [data, *tables_in(data, "pages").values()]:
        for key in (*_LISTS, "signals", "where"):
            if owner.get(key) in ([], {}):
                del owner[key]
    return edit(text, {key: data[key] for key in (*TOP_KEYS, *data) if key in data})


def _track(owner: dict[str, Any], path: KeyPath) -> None:
    for key in _LISTS:
        for at, table in tables_in(owner, key).items():
            entry = owner[key][at] = Entry(table)
            entry.origin = (*path, key, at)
            if key == "pages" and not path:
                _track(entry, entry.origin)


def tables_in(owner: Mapping[str, Any], key: str) -> dict[int, dict[str, Any]]:
    """Return the tables of a list by their place. What a wrong file has there instead is left out."""
    items = owner.get(key)
    return {at: one for at, one in enumerate(items) if isinstance(one, dict)} if isinstance(items, list) else {}


def value_at(data: Any, keys: KeyPath) -> Any:
    """Return None if there is none."""
    for key in keys:
        is_there = key in data if isinstance(data, dict) else isinstance(data, list) and key in range(len(data))
        data = data[key] if is_there else None
    return data


def put(data: Any, keys: KeyPath, value: Any) -> None:
    """Set a value, and make the tables above it. None removes it, and the tables that are then empty."""
    key, rest = keys[0], keys[1:]
    if rest:
        inner = value_at(data, (key,))
        inner = inner if isinstance(inner, list if isinstance(rest[0], int) else dict) else {}
        put(inner, rest, value)
        value = inner if inner or isinstance(key, int) else None
    if value is not None:
        data[key] = value
    elif value_at(data, (key,)) is not None:
        del data[key]


def with_value(text: str, keys: KeyPath, value: Any) -> str:
    """Return the text with one value set. The keys of a table keep their order, and a renamed one its comments."""
    old = value_at(tomllib.loads(text), keys) if isinstance(value, dict) else None
    if isinstance(old, dict) and len(old) == len(value):
        renamed = [(was, now) for was, now in zip(old, value, strict=True) if was != now]
        text = _with_key(text, (*keys, renamed[0][0]), renamed[0][1]) if len(renamed) == 1 else text
    text = changed(text, lambda data: put(data, keys, value))
    return _in_order(text, keys, list(value)) if isinstance(value, dict) else text


def _with_key(text: str, path: KeyPath, key: str) -> str:
    def rename(one: Statement) -> Statement:
        return one._replace(head=_LAST_KEY.sub(lambda _: toml_key((key,)), one.head)) if one.path == path else one

    return _rewritten(TomlLayout(text), rename)


def _in_order(text: str, path: KeyPath, keys: Sequence[str]) -> str:
    layout, places = TomlLayout(text), {key: at for at, key in enumerate(keys)}
    own = [one for table in layout.tables for one in table.statements if one.path[:-1] == path]
    ordered = iter(sorted(own, key=lambda one: places[str(one.path[-1])]))

    def take_next(one: Statement) -> Statement:
        if one.path[:-1] != path:
            return one
        other = next(ordered)
        return other._replace(rest=other.rest.removesuffix("\n") + "\n" * one.rest.endswith("\n"))

    return _rewritten(layout, take_next)


def _rewritten(layout: TomlLayout, rewrite: Callable[[Statement], Statement]) -> str:
    pieces = []
    for table in layout.tables:
        pieces += [table.gap, table.header, *("".join(rewrite(one)[1:]) for one in table.statements), table.below]
    return "".join([*pieces, layout.ending])
