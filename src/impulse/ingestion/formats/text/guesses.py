"""Works out from a text file's first rows what separates cells, and which rows hold names, units and readings."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

from impulse.ingestion.formats.tabular.preamble import Preamble
from impulse.ingestion.formats.text.cells import VALUES, Kind, Row, cell_at, kind_of, split, values_of
from impulse.ingestion.formats.time_names import may_be_time, names_time, unit_of_time
from impulse.ingestion.normalize.names import looks_like_unit, repair

ROWS_COMPARED = 20
_HEADER_ROWS = 8
_DESCRIBING_ROWS = 60  # Between the units and the readings, about each channel's sensor and amplifier.


def find_delimiter(lines: Sequence[str]) -> str:
    """Choose the one that leaves the most digits in numbers and times. `csv.Sniffer` trips over decimal commas."""
    lines = lines[len(lines) // 2 :]
    lines = [line for line in lines if re.match(r"\W*\d", line)] or lines  # A short file's last lines include titles.
    present = [mark for mark in "\t;|, " if 2 * sum(mark in line.strip(" ") for line in lines) >= len(lines)]
    if len(present) < 2:
        return present[0] if present else ","
    scores = {
        mark: sum(len(re.sub(r"\D", "", "".join(values_of(split(line, mark))))) for line in lines) for mark in present
    }
    padded_commas = 2 * sum(bool(re.search(r"\d *, ", line)) for line in lines) >= len(lines)
    if padded_commas or any(scores.get(mark) for mark in "\t;|"):
        scores.pop(" ", None)
    return max(scores, key=scores.__getitem__)


def typical(rows: Sequence[Row]) -> list[Row]:
    """Return the rows that start like the last ones with values do, back to where another section ends."""
    valued = [row for row in rows if values_of(row)]
    if not valued:
        return []
    starts = Counter(kind_of(row[0]) for row in reversed(valued[-5:]))
    if kind_of(valued[-1][0]) != "text":
        del starts["text"]  # In a very short file, these are lines of the header.
    start = starts.most_common(1)[0][0]
    found: list[Row] = []
    for row in reversed(rows):
        if values_of(row) and kind_of(row[0]) == start:
            found.insert(0, row)
        elif found and _heads_table(row, column_kinds(found)):
            break
    return found


def column_kinds(rows: Sequence[Row]) -> list[Kind]:
    kinds: list[Kind] = []
    for column in range(max(map(len, rows))):
        counts = Counter(kind_of(cell_at(row, column)) for row in reversed(rows))
        del counts["empty"]
        kinds.append(counts.most_common(1)[0][0] if counts else "empty")
    return kinds


def is_reading(row: Row, kinds: Sequence[Kind]) -> bool:
    pairs = [(kind, usual) for kind, usual in zip(map(kind_of, row), kinds, strict=False) if kind != "empty"]
    if not pairs or (pairs[0][0] == "text" and pairs[0][1] != "text"):
        return False
    fitting = sum(kind == usual != "text" for kind, usual in pairs)
    return fitting > sum(kind == "text" and usual in VALUES for kind, usual in pairs)


def is_heading(row: Row, kinds: Sequence[Kind]) -> bool:
    return not any(kind_of(cell) == usual for cell, usual in zip(row, kinds, strict=False) if usual in VALUES)


def _is_wide(row: Row, kinds: Sequence[Kind]) -> bool:
    """Whether it could be the row of names: it has text, no time, and a cell above at least half of the values."""
    heads = [cell_at(row, column) for column, kind in enumerate(kinds) if kind in VALUES]
    found = {kind_of(cell) for cell in row}
    return 2 * sum(map(bool, heads)) >= len(heads) and "text" in found and "stamp" not in found


def rows_above_readings(count: int, row_at: Callable[[int], Row], fewest: int, kinds: Sequence[Kind]) -> int:
    """Return how many of `count` rows come before the readings, which is at least `fewest`."""
    for at in range(fewest, count):
        row = row_at(at)
        if is_reading(row, kinds) and (len(row) <= len(kinds) + 1 or _is_clean(row, kinds)):
            has_names = any(_heads_table(row_at(above), kinds) for above in range(at)[-_HEADER_ROWS:])
            if _starts_the_table(map(row_at, range(at, count)[:ROWS_COMPARED]), has_names or fewest > 0, kinds):
                return at
    return count


def _is_clean(row: Row, kinds: Sequence[Kind]) -> bool:
    return all(kind_of(cell) in (usual, "empty") for cell, usual in zip(row, kinds, strict=False))


def _heads_table(row: Row, kinds: Sequence[Kind]) -> bool:
    return is_heading(row, kinds) and _is_wide(row, kinds) and any(map(names_time, row))


def _starts_the_table(rows: Iterable[Row], has_names: bool, kinds: Sequence[Kind]) -> bool:
    """A header may hold rows of numbers too, or a small table of its own. Then the real names are still to come."""
    for count, row in enumerate(rows):
        if _heads_table(row, kinds) or (
            count < 3 and is_heading(row, kinds) and _is_wide(row, kinds) and not has_names
        ):
            return False
        if _is_clean(row, kinds) and (has_names or count >= 2):
            break
    return True


def settings_beside(labels: Row, last: Row, kinds: Sequence[Kind]) -> dict[int, Row]:
    """Oscilloscopes put their start and step to the right of the names, with a number below and no readings."""
    first = max(column for column, kind in enumerate(kinds) if kind != "empty") + 1
    found = {column: [labels[column], cell_at(last, column)] for column in range(first, len(labels))}
    settings = {column: row for column, row in found.items() if kind_of(row[1]) == "number"}
    return settings if Preamble(list(settings.values())).step(0) else {}


def find_names(rows: Sequence[Row], kinds: Sequence[Kind]) -> list[int]:
    """Return which of the rows above the readings hold the names: none, one, or two that belong together."""
    at = _names_over_units(rows, kinds)
    if at is None and (at := _likeliest_names(rows, kinds)) is None:
        return []
    return [at - 1, at] if at and _begins_names(rows[at - 1], rows[at], rows[at + 1 : at + 2], kinds) else [at]


def joined(rows: Sequence[Row]) -> Row:
    return [" ".join(filter(None, parts)) for parts in zip_longest(*rows, fillvalue="")]


def _begins_names(upper: Row, names: Row, below: Sequence[Row], kinds: Sequence[Kind]) -> bool:
    """The row above belongs to names that are not whole: it alone names a column, or they run on into the units."""
    if not (is_heading(upper, kinds) and _is_wide(joined([upper, names]), kinds)) or _unit_share(upper) >= 0.5:
        return False
    unnamed = [at for at, kind in enumerate(kinds) if at and kind == "number" and not cell_at(names, at)]
    return any(cell_at(upper, at) for at in unnamed) or any(
        runs_on(*pair) for units in below for pair in zip(names, units, strict=False)
    )


def runs_on(name: str, unit: str) -> bool:
    """Tell whether what stands among the units is the rest of a time's name, as with "Time" over "stamp"."""
    return bool(unit) and names_time(name) and names_time(name + unit.lower()) and not looks_like_unit(unit)


def _names_over_units(rows: Sequence[Row], kinds: Sequence[Kind]) -> int | None:
    """The surest sign of the names: a row of units follows, with one of time under a name of time."""
    for at in reversed(range(len(rows) - 1)[-_DESCRIBING_ROWS:]):
        names, units = rows[at], rows[at + 1]
        if _unit_share(units) < 0.5:
            if _heads_table(units, kinds) and _unit_share(names) < 0.5:  # Below the units, they are aliases.
                break
        elif abs(len(names) - len(kinds)) <= 1 and _is_wide(names, kinds) and any(map(_is_timed, names, units)):
            upper = rows[at - 1] if at else [""]
            # Of two rows of names, the second is the sensors'.
            return at - (len(upper) == len(names) and upper[0] == names[0] and _heads_table(upper, kinds))
    return None


def _is_timed(name: str, unit: str) -> bool:
    return (unit_of_time("", unit) is not None and may_be_time(name)) or runs_on(name, unit)


def _likeliest_names(rows: Sequence[Row], kinds: Sequence[Kind]) -> int | None:
    def merit(index: int) -> tuple[bool, bool, float, int, int]:
        row = rows[index]
        names = {cell for cell in row[: len(kinds)] if kind_of(cell) == "text"}
        full = sum(map(bool, row)) >= sum(kind in VALUES for kind in kinds) - 1
        return full, any(map(names_time, names)), -_unit_share(row) * (_unit_share(row) > 0.4), len(names), index

    near = range(len(rows))[-_HEADER_ROWS:]
    last_names = max((index for index in near if _heads_table(rows[index], kinds)), default=0)
    other_table = max((index for index in near if index < last_names and is_reading(rows[index], kinds)), default=-1)
    candidates = [index for index in near if index > other_table and _is_wide(rows[index], kinds)]
    return max(candidates, key=merit, default=None)


def _unit_share(row: Row) -> float:
    cells = [repair(cell) for cell in row if cell]
    return sum(looks_like_unit(cell) or cell[:1] + cell[-1:] in ("[]", "()") for cell in cells) / max(len(cells), 1)


def find_units(rows: Sequence[Row], names: Sequence[int]) -> int | None:
    """Return which row holds the units, given those that hold the names."""
    first, width = min(names), max(len(rows[at]) for at in names)
    below = [at for at in range(first, len(rows)) if all(rows[at] != rows[own] for own in names)]
    below = [at for at in below if 2 * len(values_of(rows[at])) < len(rows[at]) > width / 2]
    below = [at for at in below if not re.fullmatch(r"[\d\W]*\d", rows[at][0])]  # That is a time, with error codes.
    over = [first - 1] if first and len(rows[first - 1]) == width > 2 else []
    # A row of types, such as "f4", can pass for units, but has fewer different cells.
    if likely := [at for at in below + over if _unit_share(rows[at]) >= 0.5]:
        return max(likely, key=lambda at: len(set(rows[at])))
    # A single row under the names holds units that we do not know, unless it describes the channels in words.
    is_terse = len(below) == 1 and 2 * sum(len(cell) > 10 for cell in rows[below[0]]) < len(rows[below[0]])
    return below[0] if is_terse else None


def fitted_names(names: Row, line: str, kinds: Sequence[Kind]) -> Row | None:
    """Where blanks separate cells, a name or a date and time may contain one too."""
    if len(names) + 1 == len(kinds) and kinds[:2] == ["stamp", "stamp"]:
        return ["Date", *names]
    return next((row for row in (names, re.split(r"\s{2,}|\t", line.strip())) if len(row) == len(kinds)), None)
