"""What the user asked for, checked before any file is read."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

from impulse.errors import DefinitionError, IngestError, listing
from impulse.ingestion.content import Content
from impulse.ingestion.normalize.clock import SECOND, zone
from impulse.ingestion.options import FLAGS, IngestOptions, ReadOptions, checked
from impulse.ingestion.sources import LogSource
from impulse.ingestion.tables import CONTAINERS, SCHEMAS
from impulse.ingestion.tag_sheet import TagSheet
from impulse.series.ticks import nanoseconds

_OWN_COLUMNS = {*SCHEMAS[CONTAINERS].names, "_created_at"}


@dataclass(frozen=True)
class Settings:
    options: ReadOptions
    max_gap: float | None  # Nanoseconds.
    tags: Mapping[str, str]
    name_pattern: re.Pattern[str] | None
    sheet: TagSheet | None
    group_by: str | None  # In lower case.

    @classmethod
    def of(cls, *, tags: Mapping[str, object] | None = None, **given: Unpack[IngestOptions]) -> "Settings":
        options = with_profile(given)
        pattern = compile_pattern(options.pop("name_pattern")) if "name_pattern" in options else None
        texts = {key: str(value) for key, value in (tags or {}).items()}
        sheet = next((TagSheet(path, options.get("encoding")) for path in options.pop("tags_from", ())), None)
        group_by = options.pop("group_by", "").strip().lower() or None
        for keys in (
            texts,
            pattern.groupindex if pattern else (),
            sheet.keys if sheet else (),
            filter(None, [group_by]),
        ):
            check_tag_keys(list(keys))
        max_gap = _max_gap(options.pop("max_gap", None))
        zone(options.get("tz", "UTC"))
        for path in options.get("dbc", ()):
            if not path.is_file():
                raise DefinitionError(f"The CAN database {path} does not exist.")
        return cls(ReadOptions(**options), max_gap, texts, pattern, sheet, group_by)

    @property
    def tag_keys(self) -> list[str]:
        named = self.name_pattern.groupindex if self.name_pattern else ()
        return [*self.tags, *(self.sheet.keys if self.sheet else ()), *named]

    @cached_property
    def fingerprint(self) -> dict[str, Any]:
        """The options that shape a container's rows, leaving out those that are not set. A database is its hash."""
        gap = None if self.max_gap is None else f"{self.max_gap / SECOND}s"
        fields = vars(self.options) | {"dbc": [Content.of_file(path).hash for path in self.options.dbc], "max_gap": gap}
        return {key: value for key, value in fields.items() if value not in (None, [])}

    def to_stored(self) -> dict[str, Any]:
        """Return the reading options as JSON data, from which `with_stored` makes them again."""
        paths = [str(path.resolve()) for path in self.options.dbc]
        return self.fingerprint | ({"dbc_paths": paths} if paths else {})

    def reads_like(self, stored: Mapping[str, Any]) -> bool:
        """Tell whether these are the stored reading options. Other keys, such as the tags, do not count."""
        return self.fingerprint == {key: value for key, value in stored.items() if key in FLAGS}

    def with_stored(self, stored: Mapping[str, Any]) -> "Settings":
        """Return these settings with the stored reading options in the place of their own.

        A database is found by its content, where it was or among those given now. `IngestError` says if it is gone.
        """
        options = {key: value for key, value in stored.items() if key in FLAGS and key != "max_gap"}
        if "dbc" in options:
            paths = [Path(path) for path in stored.get("dbc_paths", ())]
            at_hand = {Content.of_file(path).hash: path for path in (*self.options.dbc, *paths) if path.is_file()}
            if not at_hand.keys() >= set(options["dbc"]):
                which = f" ({listing(map(str, paths))})" if paths else ""
                raise IngestError(
                    f"It was stored with a CAN database{which} that has changed or is not at hand. Give the same "
                    "one with --dbc, or add --replace to read it with the options given now."
                )
            options["dbc"] = [at_hand[digest] for digest in options["dbc"]]
        return replace(self, options=ReadOptions(**options), max_gap=stored_max_gap(stored))

    def tags_for(self, source: LogSource) -> dict[str, str]:
        """The command wins over the sheet, and that over the name."""
        tags: dict[str, tuple[str, str]] = {}
        for found in (self.tags, self.sheet_tags(source) or {}, self._name_tags(source.unpacked)):
            for key, value in found.items():
                tags.setdefault(key.lower(), (key, value))
        return dict(tags.values())

    def sheet_tags(self, source: LogSource) -> dict[str, str] | None:
        return self.sheet.tags_for(source.path, source.unpacked) if self.sheet else None

    def _name_tags(self, path: Path) -> dict[str, str]:
        if self.name_pattern is None:
            return {}
        tails = ["/".join(path.parts[-1 - folders :]) for folders in range(self.name_pattern.pattern.count("/") + 1)]
        for text in (text for tail in tails for text in (tail.removesuffix(path.suffix), tail)):
            if match := self.name_pattern.search(text):
                return {key: value for key, value in match.groupdict().items() if value}
        raise IngestError("Its name does not fit --name-pattern.")


def stored_max_gap(stored: Mapping[str, Any]) -> float | None:
    return float(stored["max_gap"].removesuffix("s")) * SECOND if "max_gap" in stored else None


def with_profile(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the checked options, and those of their profile that they do not set themselves."""
    options = checked(given)
    for path in options.pop("profile", ()):
        from impulse.ingestion.profiles import read_profile

        options = read_profile(path) | options
    return options


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile a template such as "{vehicle}_*", or a regular expression with named groups.

    >>> compile_pattern("{vehicle}_{route}_*").search("car7_city_2024_a").groupdict()
    {'vehicle': 'car7', 'route': 'city'}
    """
    source = pattern
    if "(?P<" not in pattern:
        parts = re.split(r"(\{\w*\}|\*)", pattern)
        parts[::2] = map(re.escape, parts[::2])
        free = "[^/]" if "/" in pattern else "."
        parts[1::2] = [f"(?P<{part[1:-1]}>{free}+?)" if part[1:-1] else f"{free}*?" for part in parts[1::2]]
        source = f"^{''.join(parts)}$"
    try:
        compiled = re.compile(source)
    except re.error as error:
        raise DefinitionError(f"--name-pattern {pattern!r} is not valid: {error.msg}.") from None
    if not compiled.groupindex:
        raise DefinitionError(f'--name-pattern {pattern!r} names no tag. Write it like "{{vehicle}}_{{route}}_*".')
    return compiled


def can_be_tag(key: str) -> bool:
    return isinstance(key, str) and bool(re.fullmatch(r"\w[\w-]*", key)) and key.lower() not in _OWN_COLUMNS


def check_tag_keys(keys: list[str]) -> None:
    for key in keys:
        if not can_be_tag(key):
            raise DefinitionError(
                f"{key!r} cannot be a tag, since each tag is also a column of {CONTAINERS}. Use letters, digits, "
                f"'_' and '-', and none of {listing(SCHEMAS[CONTAINERS].names)}."
            )
    if len({key.lower() for key in keys}) < len(keys):
        raise DefinitionError(f"A tag is given twice among {listing(keys)}.")


def _max_gap(value: str | timedelta | float | None) -> float | None:
    if value is None:
        return None
    if value == math.inf or str(value).strip().lower() in ("inf", "infinity"):
        return math.inf
    with suppress(DefinitionError):
        if isinstance(value, str | timedelta) and (gap := nanoseconds(value)) > 0:
            return float(gap)
    raise DefinitionError(f"--max-gap must be a duration above zero, such as 2s, or inf, not {value!r}.")
