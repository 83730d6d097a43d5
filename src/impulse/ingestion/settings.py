"""What the user asked for, checked before any file is read."""

import codecs
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from impulse.errors import DefinitionError, IngestError, listing
from impulse.ingestion.clock import SECOND, zone
from impulse.ingestion.reader import ReadOptions
from impulse.ingestion.sources import file_hash
from impulse.ingestion.tables import CONTAINERS, SCHEMAS
from impulse.series.ticks import NANOSECONDS, nanoseconds

TIME_UNITS = (*NANOSECONDS, "d", "excel")
_CHOICES = {"time_unit": TIME_UNITS, "date_order": ("dmy", "mdy", "ymd"), "decimal": (".", ",")}
_DELIMITERS = {"tab": "\t", "\\t": "\t", "blank": " ", "space": " "}
_OWN_COLUMNS = {*SCHEMAS[CONTAINERS].names, "_created_at"}


@dataclass(frozen=True)
class Settings:
    options: ReadOptions
    max_gap: float | None  # Nanoseconds.
    tags: Mapping[str, str]
    name_pattern: re.Pattern[str] | None

    @classmethod
    def of(
        cls,
        *,
        tags: Mapping[str, object] | None = None,
        max_gap: str | timedelta | float | None = None,
        name_pattern: str | None = None,
        dbc: Any = None,
        **options: Any,
    ) -> "Settings":
        pattern = None if name_pattern is None else compile_pattern(name_pattern)
        texts = {key: str(value) for key, value in (tags or {}).items()}
        _check_tag_keys([*texts, *(pattern.groupindex if pattern else ())])
        return cls(_read_options(dbc, options), _max_gap(max_gap), texts, pattern)

    @cached_property
    def fingerprint(self) -> dict[str, object]:
        """The settings that shape a container's rows, leaving out those that are not set."""
        gap = None if self.max_gap is None else f"{self.max_gap / SECOND}s"
        fields = asdict(self.options) | {"dbc": [file_hash(path) for path in self.options.dbc], "max_gap": gap}
        return {key: value for key, value in fields.items() if value}

    def tags_for(self, path: Path) -> dict[str, str]:
        if self.name_pattern is None:
            return dict(self.tags)
        tails = ["/".join(path.parts[-1 - folders :]) for folders in range(self.name_pattern.pattern.count("/") + 1)]
        for text in (text for tail in tails for text in (tail.removesuffix(path.suffix), tail)):
            if match := self.name_pattern.search(text):
                return {**self.tags, **{key: value for key, value in match.groupdict().items() if value}}
        raise IngestError("Its name does not fit --name-pattern.")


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
        raise DefinitionError(f"--name-pattern {pattern!r} names no tag. Write it like '{{vehicle}}_{{route}}_*'.")
    return compiled


def can_be_tag(key: str) -> bool:
    return isinstance(key, str) and bool(re.fullmatch(r"\w[\w-]*", key)) and key.lower() not in _OWN_COLUMNS


def _check_tag_keys(keys: list[str]) -> None:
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
    raise DefinitionError(f"--max-gap must be a duration above zero, such as '2s', or 'inf', not {value!r}.")


def _read_options(dbc: Any, given: dict[str, Any]) -> ReadOptions:
    files = [dbc] if isinstance(dbc, str | Path) else dbc or []
    given["delimiter"] = _DELIMITERS.get(given.get("delimiter") or "", given.get("delimiter"))
    options = ReadOptions(dbc=tuple(Path(file).expanduser() for file in files), **given)
    zone(options.tz)
    for path in options.dbc:
        if not path.is_file():
            raise DefinitionError(f"The DBC file {path} does not exist.")
    for key, choices in _CHOICES.items():
        if (value := getattr(options, key)) not in (None, *choices):
            raise DefinitionError(f"--{key.replace('_', '-')} must be one of {listing(choices)}, not {value!r}.")
    if options.sample_rate is not None and not 0 < options.sample_rate <= SECOND:
        raise DefinitionError(f"--sample-rate must be a rate in Hz above zero, not {options.sample_rate}.")
    if options.delimiter is not None and len(options.delimiter.encode()) != 1:
        raise DefinitionError(f"--delimiter must be one ASCII character, 'tab' or 'blank', not {options.delimiter!r}.")
    try:
        b"".decode(codecs.lookup(options.encoding or "utf-8").name)
    except LookupError:
        raise DefinitionError(f"--encoding {options.encoding!r} is unknown. Use a name such as 'cp1250'.") from None
    return options
