"""Where each table, key and value stands in valid TOML. Neither tomllib nor tomlkit tells that."""

import re
import tomllib
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

KeyPath: TypeAlias = tuple[str | int, ...]  # Leads to a value, as ("events", 0, "name") does.

_ONE_LINE = r""""(?>\\.|[^"\\])*+"|'[^']*'"""
_KEY = re.compile(rf"(?:[\w.\- \t]|{_ONE_LINE})+")
_SCALAR = re.compile(r'"""(?:\\.|[^\\])*?"{3,5}|' + r"'''.*?'{3,5}|" + _ONE_LINE + r"|[^,\]}#\n]*[^,\]}#\s]", re.DOTALL)
_BLANK = re.compile(r"(?>[\s,=]|#.*)*+")  # With the separators, which valid text has only where they belong.
_REST_OF_LINE = re.compile(r".*\n?")
_CHARACTER = re.compile(r"(?:\\[ \t]*\n\s*)*(?P<own>\\u.{4}|\\U.{8}|\\.|.)", re.DOTALL)


class Place(NamedTuple):
    """Offsets in the text. A table under a header has its value where its key is."""

    key: int
    value: int


class Statement(NamedTuple):
    """A `key = value` line, cut into pieces that add up to its text."""

    path: KeyPath
    above: str  # Comments and empty lines.
    head: str
    value: str
    rest: str


@dataclass
class TableText:
    """A header and its statements. The first of a file has no header."""

    path: KeyPath
    gap: str = ""  # Empty lines before it, and the comments among them, which belong to no table.
    header: str = ""  # With the comments right above it.
    statements: list[Statement] = field(default_factory=list)
    below: str = ""  # The comments right below its last statement.


class TomlLayout:
    def __init__(self, text: str) -> None:
        self.text = text
        self.places: dict[KeyPath, Place] = {(): Place(0, 0)}
        self.tables = [TableText(())]
        self.last_key = 0
        self._counts: dict[KeyPath, int] = {}  # Of each array of tables, so far.
        done = 0
        while (at := _end(_BLANK, text, done)) < len(text):
            done = (self._header if text[at] == "[" else self._statement)(done, at)
        self.ending = self._after_comments_below(text[done:])

    def offset_in_string(self, path: KeyPath, position: int) -> int:
        """Return where a character of a string's value stands, escapes considered."""
        start = self.places[path].value
        quote = self.text[start]
        is_long = self.text.startswith(quote * 3, start)
        start += 3 + self.text.startswith("\n", start + 3) if is_long else 1
        if quote == "'":
            return start + position
        characters = zip(range(position + 1), _CHARACTER.finditer(self.text, start), strict=False)
        return max(match.start("own") for _, match in characters)

    def _header(self, done: int, at: int) -> int:
        is_item = self.text.startswith("[[", at)
        keys, end = self._keys(start := at + 1 + is_item)
        path: KeyPath = ()
        for depth, key in enumerate(keys, 1):
            path = (*path, key)
            self.places.setdefault(path, Place(start, start))
            if is_item and depth == len(keys):
                self._counts[path] = self._counts.get(path, 0) + 1
            path = (*path, self._counts[path] - 1) if path in self._counts else path
        self.places[path] = Place(at, at)
        lines = self.text[done:at].split("\n")
        free = max((number + 1 for number, line in enumerate(lines[:-1]) if not line.strip()), default=0)
        gap = self._after_comments_below("".join(f"{line}\n" for line in lines[:free]))
        end = _end(_REST_OF_LINE, self.text, end)
        self.tables.append(TableText(path, gap, "\n".join(lines[free:]) + self.text[at:end]))
        return end

    def _after_comments_below(self, text: str) -> str:
        end = _end(re.compile(r"(?:[ \t]*#.*\n)*"), text, 0)
        self.tables[-1].below = text[:end]
        return text[end:]

    def _statement(self, done: int, at: int) -> int:
        text, line = self.text, self.text.rfind("\n", 0, at) + 1
        self.last_key = at
        path, start, stop = self._pair(self.tables[-1].path, at)
        end = _end(_REST_OF_LINE, text, stop)
        self.tables[-1].statements.append(
            Statement(path, text[done:line], text[line:start], text[start:stop], text[stop:end])
        )
        return end

    def _pair(self, path: KeyPath, at: int) -> tuple[KeyPath, int, int]:
        keys, end = self._keys(at)
        start = _end(_BLANK, self.text, end)
        for key in keys:
            self.places.setdefault(path := (*path, key), Place(at, start))
        return path, start, self._value(path, start)

    def _value(self, path: KeyPath, at: int) -> int:
        if (opener := self.text[at]) not in "[{":
            return _end(_SCALAR, self.text, at)
        at, count = at + 1, 0
        while self.text[at := _end(_BLANK, self.text, at)] not in "]}":
            if opener == "[":
                self.places[*path, count] = Place(at, at)
            at, count = self._value((*path, count), at) if opener == "[" else self._pair(path, at)[2], count + 1
        return at + 1

    def _keys(self, at: int) -> tuple[list[str], int]:
        end, keys = _end(_KEY, self.text, at), []
        nested: Any = tomllib.loads(f"{self.text[at:end]} = 0")
        while nested:
            [(key, nested)] = nested.items()
            keys.append(key)
        return keys, end


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    assert match is not None
    return match.end()
