"""The text of a report file, and errors that point into it."""

import codecs
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from impulse.errors import DefinitionError, ImpulseError, suggest
from impulse.report.definition.layout import KeyPath, TomlLayout

_TYPES = {str: "text", bool: "true or false", int: "a whole number", float: "a number", list: "a list", dict: "a table"}
_MOST_LISTED = 10
_MOST_NOTED = 2000
_QUOTES = "Text goes in straight quotes, true and false in small letters, and a number has a decimal point."
# By how tomllib's message begins.
_ADVICE = {
    "Invalid value": _QUOTES,
    "Expected newline": f"{_QUOTES} Put a formula that has \"...\" in it between '...'.",
    "Unescaped": "Put text that has a backslash between '...'.",
    "Invalid hex": "Put text that has a backslash between '...'.",
    "Illegal character '\\n'": "Close the quote, or put text of several lines between '''...'''.",
    "Cannot declare": "Each event, page and aggregation starts with double brackets, as in [[events]].",
    "Invalid initial character for a key": "A table in braces stays on one line and has no comma at its end.",
}


class ReportFileError(DefinitionError):
    """A report file has a mistake. `reason` says what, and `path`, `line` and `column` where, counted from 1.

    `others` are the file's further mistakes, and the message lists them too.
    """

    keys: KeyPath = ()  # Lead to the value at fault.
    span: tuple[int, int] | None = None  # Within that value, if it is a formula.
    missing: Sequence[str] = ()  # The keys that its table lacks.
    follows = False  # It would go away with another mistake, as when a signal with one is used.
    others: Sequence["ReportFileError"] = ()

    def __init__(self, reason: str, path: Path, line: int, column: int) -> None:
        super().__init__(reason, path, line, column)
        self.reason, self.path, self.line, self.column = reason, path, line, column

    def __str__(self) -> str:
        own = [self, *(one for one in self.others if not one.follows)]
        lines = [f"{one.path}, line {one.line}, column {one.column}: {one.reason}" for one in own[:_MOST_LISTED]]
        return "\n".join(lines) + (f"\nand {len(own) - _MOST_LISTED:,} more" if own[_MOST_LISTED:] else "")


class Mistakes(list[ReportFileError]):
    """Collects them, so that reading goes on after one."""

    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except ReportFileError as error:
            self += [error, *error.others]
            error.others = ()
            if len(self) > _MOST_NOTED:
                self.raise_any()

    def raise_any(self) -> None:
        if self:
            first, *first.others = sorted(self, key=lambda one: one.follows)
            raise first


class Document:
    """`text` has no byte order mark and plain line ends, whatever `stored` has."""

    def __init__(self, path: Path, stored: bytes) -> None:
        self.path, self.stored = path, stored
        self.folder, self.target = path.absolute().parent, path.resolve()  # The current folder may change.
        self.text = plain_text(path, stored)
        try:
            self.data: dict[str, Any] = tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            raise self._syntax_error(str(error)) from None
        except (RecursionError, ValueError):
            raise self.error_at("The file has brackets too deep, or a number too long, to be read.", 0) from None

    @cached_property
    def layout(self) -> TomlLayout:
        return TomlLayout(self.text)

    def error_at(self, reason: str, offset: int, **details: Any) -> ReportFileError:
        error = ReportFileError(reason, self.path, *_position(self.text, offset))
        vars(error).update(details)
        return error

    def error(self, reason: str, path: KeyPath, *, at_key: bool = False, **details: Any) -> ReportFileError:
        """Point at a value, or at the nearest table around it if the file lacks it."""
        near = path
        while near not in self.layout.places:
            near, at_key = near[:-1], True
        place = self.layout.places[near]
        return self.error_at(reason, place.key if at_key else place.value, keys=path, **details)

    def error_in(self, reason: str, path: KeyPath, start: int, end: int, **details: Any) -> ReportFileError:
        """Point at a part of a formula."""
        return self.error_at(reason, self.layout.offset_in_string(path, start), keys=path, span=(start, end), **details)

    @contextmanager
    def blaming(self, path: KeyPath, fault: type[Exception] = ImpulseError) -> Iterator[None]:
        try:
            yield
        except fault as error:
            raise self.error(str(error), path) from None

    def typed(self, value: Any, kind: type, path: KeyPath, example: str = "") -> Any:
        """Return the value, unless it is of another type."""
        if not has_type(value, kind):
            key = next(key for key in reversed(path) if isinstance(key, str))
            subject = key if key == path[-1] else f"Each item of {key}"
            found = _TYPES.get(float if type(value) is int else type(value), "a date or a time")
            raise self.error(f"{subject} must be {_TYPES[kind]}{example and f', as in {example}'}, not {found}.", path)
        return value

    def check_keys(self, table: Mapping[str, Any], known: Collection[str], path: KeyPath, owner: str) -> None:
        Mistakes(
            self.error(f"{owner} has no key {key!r}. {suggest(key, known)}", (*path, key), at_key=True)
            for key in table
            if key not in known
        ).raise_any()

    def _syntax_error(self, message: str) -> ReportFileError:
        reason, _, where = message.rpartition(" (at ")
        offset = len(self.text)
        if numbers := re.findall(r"\d+", where):
            lines = self.text.split("\n")[: int(numbers[0]) - 1]
            offset = sum(map(len, lines)) + len(lines) + int(numbers[1]) - 1
        if reason == "Cannot overwrite a value" and self.text[offset : offset + 1] not in ("]", ",", "}"):
            before = TomlLayout(self.text[:offset])  # tomllib points past the value, and does not name the key.
            key = before.tables[-1].statements[-1].path[-1]
            return self.error_at(f"{key} is given twice. Keep one, or add the header that is missing.", before.last_key)
        advice = next((text for start, text in _ADVICE.items() if reason.startswith(start)), "")
        return self.error_at(f"This is not valid TOML: {reason}. {advice}".strip(), offset)


def plain_text(path: Path, stored: bytes) -> str:
    """Return a file's text without a byte order mark, and with plain line ends."""
    try:
        return re.sub(r"\r\n?", "\n", stored.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        before, reason = error.object[: error.start].decode(), "This is not UTF-8. Save the file in that encoding."
        raise ReportFileError(reason, path, *_position(before, len(before))) from None


def encoded_like(stored: bytes, text: str) -> bytes:
    """Return text with the byte order mark and the line ends of a file."""
    text = text.replace("\n", "\r\n") if b"\r\n" in stored else text
    return text.encode("utf-8-sig" if stored.startswith(codecs.BOM_UTF8) else "utf-8")


def _position(text: str, offset: int) -> tuple[int, int]:
    return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)


def has_type(value: Any, kind: Any) -> bool:
    """A whole number is a number too. A type that TOML lacks is left to the constructor."""
    return kind not in _TYPES or type(value) is kind or (kind is float and type(value) is int)
