"""Changing TOML text so that it holds other data, and keeping every line that need not change.

tomlkit edits single values. It would lose more of a whole file: it gathers tables of one name that stand apart, and
takes the comment above a header for the end of the table before.
"""

import json
import re
import textwrap
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

import tomlkit

from impulse.report.definition.layout import KeyPath, Statement, TableText, TomlLayout

_WIDTH = 100


class Entry(dict[str, Any]):
    """An item of an array of tables. `origin` leads to the one in the old text whose comments it keeps."""

    origin: KeyPath | None = None


def same(one: object, other: object) -> bool:
    """Tell 1 from 1.0 and from true, and take NaN for NaN."""
    return repr(one) == repr(other)


def edit(text: str, data: Mapping[str, Any]) -> str:
    """Return TOML for the data, with the comments and the order of `text`.

    >>> print(edit("a = 1  # One.\\nb = 2\\n", {"a": 1.5, "events": [Entry(name='"x"')]}))
    a = 1.5  # One.
    <BLANKLINE>
    [[events]]
    name = '"x"'
    <BLANKLINE>
    """
    if text.endswith("\n") or not text:
        return _Editor(TomlLayout(text)).run(data)
    return edit(f"{text}\n", data).removesuffix("\n")


@dataclass
class _Block:
    """A table of the new text."""

    old: TableText | None
    header: str
    added: list[str] = field(default_factory=list)


class _Editor:
    def __init__(self, layout: TomlLayout) -> None:
        self.layout = layout
        self.slots = {table.path: slot for slot, table in enumerate(layout.tables)}
        self.statements = {one.path: one for table in layout.tables for one in table.statements}
        self.dotted = {  # Tables that only dotted keys define.
            one.path[:end]
            for table in layout.tables
            for one in table.statements
            for end in range(len(table.path) + 1, len(one.path))
        }
        self.values: dict[KeyPath, str] = {}  # Of the statements that stay.

    def run(self, data: Mapping[str, Any]) -> str:
        root = _Block(self.layout.tables[0], "")
        by_slot, last = {0: [root]}, 0  # The blocks that take the place of each old table.
        for key, value in data.items():
            blocks = list(self._member(value, (key,), (key,), root, (key,)))
            kept = [block.old.path for block in blocks if block.old]
            slots = [self.slots[path] for path in kept]
            if isinstance(value, list) and slots != sorted(slots):  # Items swap places, and take their tables along.
                kept = [path for path in kept if isinstance(path[-1], int)]
                slots = sorted(self.slots[path] for path in kept)
            slot, places = slots[0] if slots else last, dict(zip(kept, slots, strict=True))
            for block in blocks:
                slot = places.get(block.old.path, slot) if block.old else slot
                by_slot.setdefault(slot, []).append(block)
            last = max([last, *slots])
        return self._joined(by_slot)

    def _member(
        self, value: Any, old: KeyPath | None, keys: tuple[str, ...], host: _Block, dotted: tuple[str, ...]
    ) -> Iterator[_Block]:
        """Put a value into its table `host`, or give the tables that it needs."""
        is_entries = isinstance(value, list) and value and all(isinstance(item, dict) for item in value)
        if old in self.statements and not (is_entries and self.statements[old].value == "[]"):
            self.values[old] = _updated(self.statements[old], value)
        elif is_entries and (isinstance(value[0], Entry) or (*(old or ()), 0) in self.slots):
            for at, item in enumerate(value):
                origin = item.origin if isinstance(item, Entry) else (*(old or ()), at)
                yield from self._table(item, origin if origin in self.slots else None, keys, f"[[{toml_key(keys)}]]\n")
        elif isinstance(value, dict) and value and old in self.dotted:
            for key, inner in value.items():
                yield from self._member(inner, (*old, key), (*keys, key), host, (*dotted, key))
        elif isinstance(value, dict) and (
            old in self.layout.places or len(keys) == 1 or len(toml_value(value)) > _WIDTH
        ):
            block, *inner = self._table(value, old, keys, f"[{toml_key(keys)}]\n")
            yield from [block, *inner] if block.old or block.added or not inner else inner
        else:
            host.added.append(f"{toml_key(dotted)} = {_lines(value)}\n")

    def _table(self, table: Mapping[str, Any], old: KeyPath | None, keys: tuple[str, ...], header: str) -> list[_Block]:
        blocks = [_Block(self.layout.tables[self.slots[old]] if old in self.slots else None, header)]
        for key, value in table.items():
            blocks += self._member(value, old and (*old, key), (*keys, key), blocks[0], (key,))
        return blocks

    def _joined(self, by_slot: Mapping[int, list[_Block]]) -> str:
        text, is_seam = "", False  # At a seam, a table was added or removed, and one empty line is right.
        for slot, table in enumerate(self.layout.tables):
            text = _spaced(text) + table.gap.lstrip("\n") if is_seam else text + table.gap
            is_seam = True
            for at, block in enumerate(by_slot.get(slot, [])):
                text = (text if block.old and not (at and block.old.gap) else _spaced(text)) + self._written(block)
                is_seam = not block.old
        ending = self.layout.ending
        return (_spaced(text) + ending.lstrip("\n")).rstrip("\n") + "\n" if is_seam else text + ending

    def _written(self, block: _Block) -> str:
        old = block.old or TableText((), header=block.header)
        kept = [
            one.above + (one.head + self.values[one.path] + one.rest if one.path in self.values else "")
            for one in old.statements
        ]
        return "".join([old.header, *kept, *block.added, old.below])


def _spaced(text: str) -> str:
    return text if text.endswith("\n\n") or not text else f"{text}\n"


def _updated(statement: Statement, new: Any) -> str:
    if same(old := tomllib.loads(f"x = {statement.value}")["x"], new):
        return statement.value
    if "#" in statement.value and isinstance(old, list) and isinstance(new, list):
        return _updated_item(tomlkit.value(statement.value), old, new).as_string()  # type: ignore[no-any-return]
    return _lines(new)


def _updated_item(item: Any, old: Any, new: Any) -> Any:
    """Change an array in place, since there may be comments between its items."""
    if not (isinstance(old, list) and isinstance(new, list)):
        return tomlkit.value(toml_value(new))
    changes = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new))).get_opcodes()
    for _, start, stop, first, last in reversed([change for change in changes if change[0] != "equal"]):
        shared = min(stop - start, last - first)
        for at in range(shared):
            item[start + at] = _updated_item(item[start + at], old[start + at], new[first + at])
        del item[start + shared : stop]
        for at in range(shared, last - first):
            item.insert(start + at, tomlkit.value(toml_value(new[first + at])))
    return item


def _lines(value: Any) -> str:
    """Return a value's text, with a long list on several lines."""
    if len(text := toml_value(value)) <= _WIDTH or not isinstance(value, list):
        return text
    if all(isinstance(item, int | float) for item in value):
        lines = textwrap.wrap(f"{text[1:-1]},", _WIDTH, break_long_words=False, break_on_hyphens=False)
    else:
        lines = [f"{toml_value(item)}," for item in value]
    return "".join(["[\n", *(f"    {line}\n" for line in lines), "]"])


def toml_value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, dict):
        pairs = (f"{toml_key((key,))} = {toml_value(one)}" for key, one in value.items())
        return f"{{ {', '.join(pairs)} }}" if value else "{}"
    return toml_string(value) if isinstance(value, str) else tomlkit.item(value).as_string()


def toml_key(keys: tuple[str, ...]) -> str:
    return ".".join(key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_string(key) for key in keys)


def toml_string(text: str) -> str:
    """Return the text in quotes. JSON's escapes are TOML 1.0's too, whereas tomlkit writes some that tomllib lacks."""
    if re.search(r'["\\]', text) and "'" not in text and text.isprintable():
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
