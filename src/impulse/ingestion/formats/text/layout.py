"""A text file's layout: as the options state it, and else as its first lines suggest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from impulse.errors import IngestError
from impulse.ingestion.formats.tabular.numbers import decimal_marks
from impulse.ingestion.formats.tabular.preamble import Preamble
from impulse.ingestion.formats.tabular.selection import by_number, numbered, taken_columns
from impulse.ingestion.formats.tabular.table import check_width
from impulse.ingestion.formats.text import guesses
from impulse.ingestion.formats.text.can_frames import refuse_can_frames
from impulse.ingestion.formats.text.cells import VALUES, Kind, Row, cell_at, kind_of, split
from impulse.ingestion.formats.text.lines import HEAD_LINES, Head, Line
from impulse.ingestion.options import ReadOptions

_REMARK = re.compile(r"^\s*(?:#+|%+|//)(?:\s+|(?=[^\W\d])(?![A-Z/0]+[!?]?(?:[,;\t]|$)))")
_OPTIONS = "State its layout with --names-row, --units-row, --data-row, --keep-rows, --columns, --names or --delimiter."
_SHOWN_TITLES, _SHOWN_READINGS, _SHOWN_CHARACTERS = 12, 4, 100


@dataclass
class TakenLines:
    """Which of the first lines hold names, units and readings. `names`, `units` and `header` count in `head.lines`."""

    head: Head
    delimiter: str
    keep_rows: str | None
    header: int = 0  # How many come before the readings.
    names: list[int] = field(default_factory=list)
    units: int | None = None

    @property
    def first_reading(self) -> int:
        """The number of the line from which the readings are parsed."""
        return self.head.lines[self.header - 1].last + 1 if self.header else 1

    def keeps(self, text: str) -> bool:
        return not self.keep_rows or bool(re.search(self.keep_rows, text))

    def readings(self) -> Sequence[Line]:
        below = self.head.lines[self.header :]
        return [line for line in below if self.keeps(line.text)] if self.keep_rows else below

    def header_row(self, at: int) -> Row:
        return split(_REMARK.sub("", self.head.lines[at].text), self.delimiter) or [""]

    def summary(self) -> str:
        parts = [f"names from line {self.head.lines[at].number}" for at in self.names]
        parts += [] if self.units is None else [f"units from line {self.head.lines[self.units].number}"]
        return ", ".join([*parts, f"readings from line {self.first_reading} on."]).capitalize()

    def refusal(self, cause: str, way_out: str = _OPTIONS) -> IngestError:
        """Return an error that shows the lines around the first reading, and the names and units wherever they are."""
        roles = dict.fromkeys(self.names, "names") | ({} if self.units is None else {self.units: "units"})
        near = range(max(self.header - _SHOWN_TITLES, 0), min(self.header + _SHOWN_READINGS, len(self.head.lines)))
        shown = []
        for at in sorted({*near, *roles}):
            line = self.head.lines[at]
            role = roles.get(at, "title" if at < self.header else "reading" if self.keeps(line.text) else "left out")
            shown.append(f"  {line.number:>4}  {role:<8}  {shortened(split(line.text, self.delimiter))}")
        return IngestError("\n".join([f"{cause} Its first lines were taken as:", *shown, f"  {way_out}"]))


@dataclass(frozen=True)
class TextLayout:
    lines: TakenLines
    width: int  # The columns that there are, of which `columns` are taken, each with its label and unit.
    columns: dict[int, tuple[str, str | None]]
    kinds: list[Kind]
    preamble: Preamble
    decimal: str | None


def shortened(row: Row) -> str:
    text = " | ".join(row)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."


def find_layout(head: Head, options: ReadOptions) -> TextLayout:
    if not head.lines:
        raise IngestError("It is empty.")
    if not (options.names_row or options.names or options.columns):
        refuse_can_frames(head.lines)
    lines, last_rows = _stated_lines(head, options)
    kinds = guesses.column_kinds(last_rows)
    above = _header_rows(lines, kinds, options)
    labels = _labels(lines, above, kinds, options)
    beside = guesses.settings_beside(labels, above[-1], kinds) if above else {}
    width = min(beside, default=len(labels))
    if options.names or by_number(options):
        width = max(_filled_width(labels[:width]), _filled_width([kind != "empty" for kind in kinds]))
    check_width(width)
    titles = above if options.names_row or not lines.names else above[: lines.names[0]]
    preamble = Preamble([*(row for at, row in enumerate(titles) if at not in lines.names), *beside.values()])
    labels = [cell_at(labels, at) for at in range(width)]
    units_row = [] if lines.units is None else above[lines.units]
    units = [""] * width if options.units_row == 0 else _units(labels, units_row, preamble)
    try:
        columns = taken_columns(labels, units, options)
    except IngestError as error:
        raise lines.refusal(str(error)) from None
    marks = decimal_marks(cell for row in last_rows for at in columns if kind_of(cell := cell_at(row, at)) == "number")
    decimal = marks.pop() if len(marks) == 1 else "." if lines.delimiter == "," and not marks else None
    padding: list[Kind] = ["empty"] * (width - len(kinds))
    return TextLayout(lines, width, columns, kinds + padding, preamble, decimal)


def _stated_lines(head: Head, options: ReadOptions) -> tuple[TakenLines, list[Row]]:
    """Return what the options say of the lines, and some typical readings from below those."""
    lines = TakenLines(head, options.delimiter or ",", options.keep_rows)
    lines.names = list(dict.fromkeys(_line_at(head, number, "--names-row") for number in options.names_row or ()))
    lines.units = _line_at(head, options.units_row, "--units-row") if options.units_row else None
    lines.header = max([-1, *lines.names, -1 if lines.units is None else lines.units]) + 1
    if options.data_row:
        if (before := sum(line.last < options.data_row for line in head.lines)) < lines.header:
            raise IngestError("--data-row must come after --names-row and --units-row.")
        lines.header = before
    last = [line.text for line in lines.readings()[-guesses.ROWS_COMPARED :]]
    lines.delimiter = options.delimiter or guesses.find_delimiter(last)
    check_width(max((text.count(lines.delimiter) for text in last), default=0) + 1 if lines.delimiter != " " else 0)
    if not (last_rows := guesses.typical([_reading(text, lines.delimiter, options) for text in last])):
        reach = f" in the {HEAD_LINES:,} lines that were looked at" if head.lines[-1].last >= HEAD_LINES else ""
        raise lines.refusal(f"It has no rows of readings{' that match --keep-rows' * bool(options.keep_rows)}{reach}.")
    return lines, last_rows


def _line_at(head: Head, number: int, flag: str) -> int:
    for at, line in enumerate(head.lines):
        if line.number <= number <= line.last:
            return at
    raise IngestError(f"{flag} gives line {number}, which is {'empty' if number < line.last else 'past its end'}.")


def _reading(text: str, delimiter: str, options: ReadOptions) -> Row:
    """Where the user chooses and names the columns, what stands in the others says nothing about a row."""
    row = split(text, delimiter) or [""]
    if not (options.names and options.columns and all(ranges := list(map(numbered, options.columns)))):
        return row
    return [cell if any(at in (taken or ()) for taken in ranges) else "" for at, cell in enumerate(row)]


def _header_rows(lines: TakenLines, kinds: Sequence[Kind], options: ReadOptions) -> list[Row]:
    """Return the rows above the readings, and fill in what the options left open in `lines`."""

    @cache
    def row_at(at: int) -> Row:
        text = lines.head.lines[at].text
        return _reading(text, lines.delimiter, options) if lines.keeps(text) else [""]

    stated = lines.header
    if not options.data_row:
        lines.header = guesses.rows_above_readings(len(lines.head.lines), row_at, stated, kinds)
    above = [lines.header_row(at) for at in range(lines.header)]
    if not options.names_row:
        lines.names = guesses.find_names([[""] if at == lines.units else row for at, row in enumerate(above)], kinds)
        found = guesses.joined([above[at] for at in lines.names])
        if options.names and (_starts_alike(found, kinds) or _filled_width(found) < len(options.names)):
            lines.names = []  # A reading or a title, in a file that has no names.
    if options.units_row is None and lines.names:
        lines.units = guesses.find_units(above, lines.names)
    # The first readings may be too full of error codes to be known as such.
    while not options.data_row and lines.header > max(stated, *(at + 1 for at in lines.names), 0):
        row = above[lines.header - 1]
        if guesses.is_heading(row, kinds) or not (lines.names or _starts_alike(row, kinds)):
            break
        lines.header -= 1
    return above


def _starts_alike(row: Row, kinds: Sequence[Kind]) -> bool:
    return len(row) == len(kinds) and kind_of(row[0]) == kinds[0] in VALUES


def _labels(lines: TakenLines, above: Sequence[Row], kinds: Sequence[Kind], options: ReadOptions) -> Row:
    if not lines.names and not options.names:
        raise lines.refusal("It has no row of column names.")
    labels = guesses.joined([above[at] for at in lines.names])
    if lines.delimiter != " " or not lines.names:
        return labels
    fitted = guesses.fitted_names(labels, _REMARK.sub("", lines.head.lines[lines.names[-1]].text), kinds)
    if fitted is None and not options.names:
        raise lines.refusal(f"It has {len(labels)} names for {len(kinds)} columns.")
    return fitted or []


def _filled_width(cells: Sequence[object]) -> int:
    return max((at + 1 for at, cell in enumerate(cells) if cell), default=0)


def _units(labels: Row, row: Row, preamble: Preamble) -> Row:
    units = [cell_at(row, at).strip("[]()") or preamble.unit(at) or "" for at in range(len(labels))]
    return ["" if guesses.runs_on(label, unit) else unit for label, unit in zip(labels, units, strict=True)]
