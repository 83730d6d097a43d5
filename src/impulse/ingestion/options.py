"""The options that say how to read files. One declaration gives the keywords, the flags and a profile's keys.

The command builds its help from this module, so it imports nothing heavy.
"""

import csv
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any, TypeAlias, TypedDict, get_type_hints

from impulse.errors import DefinitionError, listing, suggest
from impulse.time_units import FILE_UNITS

FilePath: TypeAlias = str | os.PathLike[str]

_DELIMITERS = {"tab": "\t", "\\t": "\t", "blank": " ", "space": " "}
_MOST_ROWS = 100_000


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError("some text")
    return value


def _one_of(*choices: str) -> Callable[[Any], str]:
    def check(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"one of {listing(choices)}")
        return str(value)

    return check


def _several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _paths(value: Any) -> list[Path]:
    if not all(isinstance(path, str | os.PathLike) for path in _several(value)):
        raise ValueError("the path of a file")
    return [Path(path).expanduser() for path in _several(value)]


def _rate(value: Any) -> float:
    if not re.fullmatch(r"\d*\.?\d+(?:e[+-]?\d+)?", str(value)) or not 0 < float(value) <= 1e9:
        raise ValueError("a rate in Hz above zero")
    return float(value)


def _delimiter(value: Any) -> str:
    mark = _DELIMITERS.get(str(value), value)
    if not isinstance(mark, str) or len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
        raise ValueError("one ASCII character, or the word tab or blank")
    return mark


def _encoding(value: Any) -> str:
    try:
        "".encode(value)
    except (LookupError, TypeError, ValueError):
        raise ValueError("the name of a code page, such as cp1250") from None
    return str(value)


def _cells(value: Any) -> list[str]:
    cells = next(csv.reader([value], skipinitialspace=True)) if isinstance(value, str) else _several(value)
    if not cells or not all(isinstance(cell, str | int) for cell in cells):
        raise ValueError('a list, such as "time [s],Flow"')
    return [str(cell).strip() for cell in cells]


def _row(value: Any) -> int:
    if not re.fullmatch(r"\d{1,6}", str(value)) or not 1 <= int(value) <= _MOST_ROWS:
        raise ValueError(f"a line's number from 1 to {_MOST_ROWS:,}")
    return int(value)


def _row_or_none(value: Any) -> int:
    return 0 if str(value) == "0" else _row(value)


def _rows(value: Any) -> list[int]:
    rows: list[int] = []
    for part in value.split(",") if isinstance(value, str) else _several(value):
        ends = [_row(end.strip()) for end in str(part).split("-", 1)]
        rows += range(min(ends), max(ends) + 1)
    return rows


def _pattern(value: Any) -> str:
    try:
        return re.compile(_text(value)).pattern
    except re.error as error:
        raise ValueError(f"a regular expression ({error.msg})") from None


def _codes(value: Any) -> list[str]:
    if not all(isinstance(code, str | int | float) for code in _several(value)):
        raise ValueError("a number or a word")
    return [str(code).strip() for code in _several(value)]


def _start(value: Any) -> str:
    try:
        moment = datetime.fromisoformat(value.isoformat() if isinstance(value, date) else value)
    except (TypeError, ValueError):
        raise ValueError("a date and a time, such as 2025-03-14T09:15:30") from None
    return moment.isoformat()


def _texts(value: Any) -> list[str]:
    return [_text(one) for one in _several(value)]


@dataclass(frozen=True)
class Flag:
    """How an option is written. `check` returns its value in one spelling, or a `ValueError` says what it must be."""

    metavar: str
    help: str
    check: Callable[[Any], Any] = _text
    repeats: bool = False

    @property
    def names_files(self) -> bool:
        return self.check is _paths


class IngestOptions(TypedDict, total=False):
    """The keywords of `impulse.ingest` that say how to read files. `None` is the same as leaving one out."""

    profile: Annotated[FilePath | None, Flag("FILE", "take options from this TOML file; a flag wins over it", _paths)]
    tz: Annotated[str | None, Flag("ZONE", "zone of times that name none, such as Europe/Berlin (UTC)")]
    max_gap: Annotated[
        str | timedelta | float | None,
        Flag("DURATION", "a longer pause is a dropout, such as 2s; inf holds every reading", lambda gap: gap),
    ]
    dbc: Annotated[
        FilePath | Sequence[FilePath] | None,
        Flag("FILE", "CAN database (DBC, ARXML, KCD or SYM) to decode raw frames", _paths, repeats=True),
    ]
    name_pattern: Annotated[str | None, Flag("PATTERN", 'take tags from file names, as in "{vehicle}_{route}_*"')]
    tags_from: Annotated[
        FilePath | None, Flag("SHEET", "take tags from a CSV file or a workbook with a row for each log", _paths)
    ]
    group_by: Annotated[str | None, Flag("TAG", "make one container of the files that share this tag's value")]
    start: Annotated[
        str | datetime | None, Flag("TIME", "when the files start that do not say, such as 2025-03-14T09:15:30", _start)
    ]
    sheet: Annotated[
        str | Sequence[str] | None, Flag("NAME", "the sheet of a workbook to read (all)", _texts, repeats=True)
    ]
    time_column: Annotated[str | None, Flag("NAME", "the column or channel that is the time axis")]
    time_unit: Annotated[
        str | None,
        Flag(
            "UNIT",
            f"unit of a time column of numbers: {', '.join(FILE_UNITS)}, excel, datenum, unix or gps",
            _one_of(*FILE_UNITS, "excel", "datenum", "unix", "gps"),
        ),
    ]
    time_format: Annotated[str | None, Flag("FORMAT", "strftime format of the time column, such as %Y%m%d-%H%M%S")]
    date_order: Annotated[
        str | None, Flag("ORDER", "how to read 01/02/03: dmy, mdy or ymd", _one_of("dmy", "mdy", "ymd"))
    ]
    sample_rate: Annotated[float | None, Flag("HZ", "readings per second, for a file with no time axis", _rate)]
    delimiter: Annotated[
        str | None, Flag("CHAR", "what separates cells: a character, or the word tab or blank", _delimiter)
    ]
    decimal: Annotated[str | None, Flag("CHAR", 'the decimal mark: "." or ","', _one_of(".", ","))]
    encoding: Annotated[
        str | None, Flag("NAME", "code page of text, in MDF, TDMS and DBC files too, such as cp932", _encoding)
    ]
    names_row: Annotated[
        int | str | Sequence[int] | None,
        Flag("LINES", 'the line of column names, or lines to join: 4-5 or "4,8"', _rows),
    ]
    units_row: Annotated[int | None, Flag("LINE", "the line of units, or 0 if there is none", _row_or_none)]
    data_row: Annotated[int | None, Flag("LINE", "the line of the first reading", _row)]
    keep_rows: Annotated[
        str | None, Flag("REGEX", 'take readings only from lines that match, such as "^DATA,"', _pattern)
    ]
    columns: Annotated[
        str | Sequence[str | int] | None, Flag("LIST", 'the columns to take, the time too: "1,4-6,Flow"', _cells)
    ]
    names: Annotated[
        str | Sequence[str] | None, Flag("LIST", 'names for the columns that are taken: "time [s],Flow"', _cells)
    ]
    no_value: Annotated[
        str | float | Sequence[str | float] | None,
        Flag("CODE", "a number or word that means no value, such as -999", _codes, repeats=True),
    ]


FLAGS: dict[str, Flag] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(IngestOptions, include_extras=True).items()
}


class ReadOptions(SimpleNamespace):
    """The options of `IngestOptions` as attributes, for readers. One that is not given is `None`, or an empty list."""

    def __init__(self, **given: Any) -> None:
        unset: dict[str, Any] = {name: [] if flag.repeats else None for name, flag in FLAGS.items()}
        super().__init__(**unset | {"tz": "UTC"} | given)


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that are set, each in its one spelling.

    >>> checked({"delimiter": "tab", "names_row": "4-6", "tz": None})
    {'delimiter': '\\t', 'names_row': [4, 5, 6]}
    """
    options = {}
    for name, value in given.items():
        if name not in FLAGS:
            raise DefinitionError(f"There is no option {name!r}. {suggest(name, FLAGS)}")
        try:
            if value is not None and (value := FLAGS[name].check(value)) != []:
                options[name] = value
        except ValueError as error:
            raise DefinitionError(f"{flag_of(name)} must be {error}, not {value!r}.") from None
    return options
