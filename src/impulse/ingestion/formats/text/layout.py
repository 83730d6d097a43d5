"""Works out from a text file's first lines what separates cells, and which lines hold names, units and readings."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from impulse.errors import IngestError
from impulse.ingestion.formats.tabular.dates import STAMP, year_before_clock
from impulse.ingestion.formats.tabular.numbers import NO_VALUE, decimal_marks
from impulse.ingestion.formats.tabular.preamble import Preamble
from impulse.ingestion.formats.tabular.table import check_width
from impulse.ingestion.formats.tabular.time_columns import names_time
from impulse.ingestion.names import looks_like_unit, repair

Row: TypeAlias = list[str]
Kind: TypeAlias = Literal["empty", "number", "stamp", "text"]

_NUMBER = re.compile(
    r"'?[+\u2212-]? *(?:[.,]?\d[\d.,'’\xa0\u202f]*+(?: \d{3}(?:[.,]\d*)?)*+(?:e[+-]?\d+)?|inf(?:inity)?)", re.IGNORECASE
)
_REMARK = re.compile(r"^\s*(?:#+|%+|//)(?:\s+|(?=[^\W\d])(?![A-Z/0]+[!?]?(?:[,;\t]|$)))")
_WORD = re.compile(r'"[^"]*"|[^\s\[(]\S*(?:\s+[\[(][^\])]{0,40}[\])](?=\s|$))?|[\[(][^\])]{0,40}[\])]|\S+')
_ROWS_COMPARED = 20
_HEADER_ROWS = 8


@dataclass(frozen=True)
class Layout:
    delimiter: str
    labels: Row
    units: list[str | None]
    kinds: list[Kind]
    first_line: int  # The number of lines above the readings.
    preamble: Preamble
    decimal: str | None


def is_stamp(cell: str) -> bool:
    match = re.match(STAMP, year_before_clock(cell)) if len(cell) < 60 else None
    return bool(match and (match["date"] or match["first"]))


def _kind(cell: str) -> Kind:
    if cell.removeprefix("-").replace(".", "", 1).isdecimal():
        return "number"
    if not cell or re.match(NO_VALUE, cell):
        return "empty"
    if len(cell) > 60:
        return "text"
    if is_stamp(cell):
        return "stamp"
    number, _, unit = cell.partition(" ")
    is_number = _NUMBER.fullmatch(cell) or (_NUMBER.fullmatch(number) and looks_like_unit(unit))
    return "number" if is_number else "text"


def split(line: str, delimiter: str) -> Row:
    if delimiter == " ":
        cells = _WORD.findall(line)
    elif '"' in line:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    else:
        cells = line.split(delimiter)
    return [cell.strip().strip('"') for cell in cells]


def find_layout(lines: Sequence[str], delimiter: str | None) -> Layout:
    filled = [(number, line) for number, line in enumerate(lines) if line.strip(' \t\xa0\f,;|"')]
    if not filled:
        raise IngestError("It is empty.")
    delimiter = delimiter or _find_delimiter([line for _, line in filled[-_ROWS_COMPARED:]])
    check_width(max(line.count(delimiter) for _, line in filled) + 1 if delimiter != " " else 0)
    last_rows = _typical([split(line, delimiter) for _, line in filled[-_ROWS_COMPARED:]])
    kinds = _column_kinds(last_rows)
    above = _rows_above_readings([line for _, line in filled], delimiter, kinds)
    at = _find_names(above, kinds)
    labels = _fit_names(above[at], filled[at][1], kinds) if delimiter == " " else above[at]
    check_width(len(labels))
    units = _find_units(above, at)
    preamble = Preamble(above[:at])
    below = [index for index in range(at, len(above)) if index == at or _is_heading(above[index], kinds)]
    marks = decimal_marks(cell for row in last_rows for cell in row if len(cell) < 60)
    return Layout(
        delimiter,
        labels,
        [_cell(units, column).strip("[]()") or preamble.unit(column) for column in range(len(labels))],
        [*kinds, *["empty"] * len(labels)][: len(labels)],  # type: ignore[list-item]
        filled[below[-1]][0] + 1,
        preamble,
        marks.pop() if len(marks) == 1 else "." if delimiter == "," and not marks else None,
    )


def _cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def _values(row: Row) -> list[str]:
    return [cell for cell in row if _kind(cell) in ("number", "stamp")]


def _find_delimiter(lines: Sequence[str]) -> str:
    """Choose the one that leaves the most digits in numbers and times. `csv.Sniffer` trips over decimal commas."""
    lines = lines[len(lines) // 2 :]
    present = [mark for mark in "\t;|, " if 2 * sum(mark in line.strip(" ") for line in lines) >= len(lines)]
    if len(present) < 2:
        return present[0] if present else ","
    scores = {
        mark: sum(len(re.sub(r"\D", "", "".join(_values(split(line, mark))))) for line in lines) for mark in present
    }
    if any(scores.get(mark) for mark in "\t;|"):
        scores.pop(" ", None)
    return max(scores, key=scores.__getitem__)


def _typical(rows: Sequence[Row]) -> list[Row]:
    """Return the rows that start like the last ones with values do."""
    valued = [row for row in rows if _values(row)]
    if not valued:
        raise IngestError("It has no rows of readings.")
    starts = Counter(_kind(row[0]) for row in reversed(valued[-5:]))
    if _kind(valued[-1][0]) != "text":
        del starts["text"]  # In a very short file, these are lines of the header.
    start = starts.most_common(1)[0][0]
    return [row for row in valued if _kind(row[0]) == start]


def _column_kinds(rows: Sequence[Row]) -> list[Kind]:
    kinds: list[Kind] = []
    for column in range(max(map(len, rows))):
        counts = Counter(_kind(_cell(row, column)) for row in reversed(rows))
        del counts["empty"]
        kinds.append(counts.most_common(1)[0][0] if counts else "empty")
    return kinds


def _is_reading(row: Row, kinds: Sequence[Kind]) -> bool:
    pairs = [(kind, usual) for kind, usual in zip(map(_kind, row), kinds, strict=False) if kind != "empty"]
    if not pairs or (pairs[0][0] == "text" and pairs[0][1] != "text"):
        return False
    fitting = sum(kind == usual != "text" for kind, usual in pairs)
    return fitting > sum(kind == "text" and usual in ("number", "stamp") for kind, usual in pairs)


def _is_heading(row: Row, kinds: Sequence[Kind]) -> bool:
    return not any(
        _kind(cell) == usual for cell, usual in zip(row, kinds, strict=False) if usual in ("number", "stamp")
    )


def _is_wide(row: Row, kinds: Sequence[Kind]) -> bool:
    """Whether it could be the row of names: it has text, no time, and a cell above at least half of the values."""
    heads = [_cell(row, column) for column, kind in enumerate(kinds) if kind in ("number", "stamp")]
    found = {_kind(cell) for cell in row}
    return 2 * sum(map(bool, heads)) >= len(heads) and "text" in found and "stamp" not in found


def _rows_above_readings(lines: Sequence[str], delimiter: str, kinds: Sequence[Kind]) -> list[Row]:
    rows: list[Row] = []
    for number, line in enumerate(lines):
        if _is_reading(split(line, delimiter), kinds):
            following = (split(line, delimiter) for line in lines[number : number + _ROWS_COMPARED])
            if _starts_the_table(following, any(_heads_table(row, kinds) for row in rows[-_HEADER_ROWS:]), kinds):
                break
        rows.append(split(_REMARK.sub("", line), delimiter) or [""])
    return rows


def _heads_table(row: Row, kinds: Sequence[Kind]) -> bool:
    return _is_heading(row, kinds) and _is_wide(row, kinds) and any(map(names_time, row))


def _starts_the_table(rows: Iterable[Row], has_names: bool, kinds: Sequence[Kind]) -> bool:
    """A header may hold rows of numbers too, or a small table of its own. Then the real names are still to come."""
    for count, row in enumerate(rows):
        if _heads_table(row, kinds) or (
            count < 3 and _is_heading(row, kinds) and _is_wide(row, kinds) and not has_names
        ):
            return False
        is_clean = all(_kind(cell) in (usual, "empty") for cell, usual in zip(row, kinds, strict=False))
        if is_clean and (has_names or count >= 2):
            break
    return True


def _find_names(rows: Sequence[Row], kinds: Sequence[Kind]) -> int:
    def merit(index: int) -> tuple[bool, bool, float, int, int]:
        row = rows[index]
        names = {cell for cell in row[: len(kinds)] if _kind(cell) == "text"}
        full = sum(map(bool, row)) >= sum(kind in ("number", "stamp") for kind in kinds) - 1
        return full, any(map(names_time, names)), -_unit_share(row) * (_unit_share(row) > 0.4), len(names), index

    near = range(len(rows))[-_HEADER_ROWS:]
    last_names = max((index for index in near if _heads_table(rows[index], kinds)), default=0)
    other_table = max((index for index in near if index < last_names and _is_reading(rows[index], kinds)), default=-1)
    candidates = [index for index in near if index > other_table and _is_wide(rows[index], kinds)]
    if not candidates:
        raise IngestError("It has no row of column names. Add one above the readings.")
    return max(candidates, key=merit)


def _unit_share(row: Row) -> float:
    cells = [repair(cell) for cell in row if cell]
    return sum(looks_like_unit(cell) or cell[:1] + cell[-1:] in ("[]", "()") for cell in cells) / max(len(cells), 1)


def _find_units(rows: Sequence[Row], names: int) -> Row:
    width = len(rows[names])
    below = [row for row in rows[names + 1 :] if 2 * len(_values(row)) < len(row) > width / 2 and row != rows[names]]
    over = [row for row in rows[max(names - 1, 0) : names] if len(row) == width > 2]
    # A row of types, such as "f4", can pass for units, but has fewer different cells.
    best = max(below + over, key=lambda row: (_unit_share(row) >= 0.5, len(set(row))), default=[])
    return best if _unit_share(best) >= 0.5 else below[0] if len(below) == 1 else []


def _fit_names(names: Row, line: str, kinds: Sequence[Kind]) -> Row:
    """Where blanks separate cells, a name or a date and time may contain one too."""
    if len(names) + 1 == len(kinds) and kinds[:2] == ["stamp", "stamp"]:
        return ["Date", *names]
    for fitted in (names, re.split(r"\s{2,}|\t", _REMARK.sub("", line).strip())):
        if len(fitted) == len(kinds):
            return fitted
    raise IngestError(
        f"It has {len(names)} names for {len(kinds)} columns. Quote names with blanks, or give --delimiter."
    )
