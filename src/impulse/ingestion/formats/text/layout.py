"""Works out from a text file's first lines what separates cells, and which lines hold names, units and readings."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from impulse.errors import IngestError
from impulse.ingestion.formats.tabular.numbers import decimal_marks
from impulse.ingestion.formats.tabular.preamble import Preamble
from impulse.ingestion.formats.tabular.table import check_width
from impulse.ingestion.formats.text.cells import Kind, Row, kind_of, split
from impulse.ingestion.formats.time_names import may_be_time, names_time, unit_of_time
from impulse.ingestion.names import looks_like_unit, repair

_REMARK = re.compile(r"^\s*(?:#+|%+|//)(?:\s+|(?=[^\W\d])(?![A-Z/0]+[!?]?(?:[,;\t]|$)))")
_ROWS_COMPARED = 20
_HEADER_ROWS = 8
_DESCRIBING_ROWS = 60  # Between the units and the readings, about each channel's sensor and amplifier.


@dataclass(frozen=True)
class Layout:
    delimiter: str
    labels: Row
    units: list[str | None]
    kinds: list[Kind]
    first_line: int  # The number of lines above the readings.
    preamble: Preamble
    decimal: str | None


def find_layout(lines: Sequence[str], delimiter: str | None) -> Layout:
    filled = [(number, line) for number, line in enumerate(lines) if line.strip(' \t\xa0\f,;|"')]
    if not filled:
        raise IngestError("It is empty.")
    delimiter = delimiter or _find_delimiter([line for _, line in filled[-_ROWS_COMPARED:]])
    check_width(max(line.count(delimiter) for _, line in filled) + 1 if delimiter != " " else 0)
    last_rows = _typical([split(line, delimiter) for _, line in filled[-_ROWS_COMPARED:]])
    kinds = _column_kinds(last_rows)
    above = _rows_above_readings([line for _, line in filled], delimiter, kinds)
    _join_time_headings(above)
    at = _names_over_units(above, kinds)
    at = _find_names(above, kinds) if at is None else at
    labels = _fit_names(above[at], filled[at][1], kinds) if delimiter == " " else above[at]
    check_width(len(labels))
    units = _find_units(above, at)
    beside = _settings_beside(labels, above[-1], kinds)
    labels = labels[: min(beside, default=len(labels))]
    preamble = Preamble([*above[:at], *beside.values()])
    below = [index for index in range(at, len(above)) if index == at or _is_heading(above[index], kinds)]
    marks = decimal_marks(cell for row in last_rows for cell in row if kind_of(cell) == "number")
    return Layout(
        delimiter,
        labels,
        [_cell(units, column).strip("[]()") or preamble.unit(column) for column in range(len(labels))],
        [kinds[column] if column < len(kinds) else "empty" for column in range(len(labels))],
        filled[below[-1]][0] + 1,
        preamble,
        marks.pop() if len(marks) == 1 else "." if delimiter == "," and not marks else None,
    )


def _cell(row: Sequence[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def _values(row: Row) -> list[str]:
    return [cell for cell in row if kind_of(cell) in ("number", "stamp")]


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
    valued = [row for row in rows if any(kind_of(cell) in ("number", "stamp") for cell in row)]
    if not valued:
        raise IngestError("It has no rows of readings.")
    starts = Counter(kind_of(row[0]) for row in reversed(valued[-5:]))
    if kind_of(valued[-1][0]) != "text":
        del starts["text"]  # In a very short file, these are lines of the header.
    start = starts.most_common(1)[0][0]
    return [row for row in valued if kind_of(row[0]) == start]


def _column_kinds(rows: Sequence[Row]) -> list[Kind]:
    kinds: list[Kind] = []
    for column in range(max(map(len, rows))):
        counts = Counter(kind_of(_cell(row, column)) for row in reversed(rows))
        del counts["empty"]
        kinds.append(counts.most_common(1)[0][0] if counts else "empty")
    return kinds


def _is_reading(row: Row, kinds: Sequence[Kind]) -> bool:
    pairs = [(kind, usual) for kind, usual in zip(map(kind_of, row), kinds, strict=False) if kind != "empty"]
    if not pairs or (pairs[0][0] == "text" and pairs[0][1] != "text"):
        return False
    fitting = sum(kind == usual != "text" for kind, usual in pairs)
    return fitting > sum(kind == "text" and usual in ("number", "stamp") for kind, usual in pairs)


def _is_heading(row: Row, kinds: Sequence[Kind]) -> bool:
    return not any(
        kind_of(cell) == usual for cell, usual in zip(row, kinds, strict=False) if usual in ("number", "stamp")
    )


def _is_wide(row: Row, kinds: Sequence[Kind]) -> bool:
    """Whether it could be the row of names: it has text, no time, and a cell above at least half of the values."""
    heads = [_cell(row, column) for column, kind in enumerate(kinds) if kind in ("number", "stamp")]
    found = {kind_of(cell) for cell in row}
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
        is_clean = all(kind_of(cell) in (usual, "empty") for cell, usual in zip(row, kinds, strict=False))
        if is_clean and (has_names or count >= 2):
            break
    return True


def _settings_beside(labels: Row, last: Row, kinds: Sequence[Kind]) -> dict[int, Row]:
    """Oscilloscopes put their start and step to the right of the names, with a number below and no readings."""
    first = max(column for column, kind in enumerate(kinds) if kind != "empty") + 1
    found = {column: [labels[column], _cell(last, column)] for column in range(first, len(labels))}
    settings = {column: row for column, row in found.items() if kind_of(row[1]) == "number"}
    return settings if Preamble(list(settings.values())).step(0) else {}


def _join_time_headings(rows: list[Row]) -> None:
    """Names may take two rows, with "TIME" in the second and "STAMP" among the units."""
    for at in range(1, len(rows) - 1):
        upper, lower, units = rows[at - 1 : at + 2]
        if any(name.lower() == "time" and unit.lower() == "stamp" for name, unit in zip(lower, units, strict=False)):
            rows[at] = [" ".join(parts).strip() for parts in zip_longest(upper, lower, fillvalue="")]
            rows[at + 1] = ["s" if unit.lower() == "stamp" else unit for unit in units]


def _names_over_units(rows: Sequence[Row], kinds: Sequence[Kind]) -> int | None:
    """The surest sign of the names: a row of units follows, with one of time under a name of time."""
    for at in reversed(range(len(rows) - 1)[-_DESCRIBING_ROWS:]):
        names, units = rows[at], rows[at + 1]
        if _unit_share(units) < 0.5:
            if _heads_table(units, kinds):
                break
        elif abs(len(names) - len(kinds)) <= 1 and _is_wide(names, kinds) and any(map(_is_timed, names, units)):
            upper = rows[at - 1] if at else [""]
            # Of two rows of names, the second is the sensors'.
            return at - (len(upper) == len(names) and upper[0] == names[0] and _heads_table(upper, kinds))
    return None


def _is_timed(name: str, unit: str) -> bool:
    return unit_of_time("", unit) is not None and may_be_time(name)


def _find_names(rows: Sequence[Row], kinds: Sequence[Kind]) -> int:
    def merit(index: int) -> tuple[bool, bool, float, int, int]:
        row = rows[index]
        names = {cell for cell in row[: len(kinds)] if kind_of(cell) == "text"}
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
    if _unit_share(best) >= 0.5:
        return best
    # A single row under the names holds units that we do not know, unless it describes the channels in words.
    return below[0] if len(below) == 1 and 2 * sum(len(cell) > 10 for cell in below[0]) < len(below[0]) else []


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
