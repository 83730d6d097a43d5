"""Signs that a text file was not understood. Each refuses it, unless an option has settled that point."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile

import polars as pl

from impulse.errors import listing
from impulse.ingestion.formats.tabular.numbers import trimmed
from impulse.ingestion.formats.tabular.selection import by_number
from impulse.ingestion.formats.text.cells import VALUES, Row, cell_at, kind_of, split, values_of
from impulse.ingestion.formats.text.guesses import is_reading
from impulse.ingestion.formats.text.layout import TextLayout, shortened
from impulse.ingestion.formats.time_names import names_time
from impulse.ingestion.normalize.names import repair
from impulse.ingestion.options import ReadOptions

# What other code pages look like as Western text: signs that no name has, or three in a row that are not ASCII.
_GARBLED = re.compile(r"[\x80-\x9fƒ‚†‡ˆ‹›˜¬¦¤¨¯¸¡]|[\xa1-\u2122]{3}|[a-z]{2}[³¹¿¾§][a-z]|\bø[CF]\b")  # noqa: RUF001
_ROWS_LOOKED_AT = 20
_ROWS_OF_A_TABLE = 10
_STARTS_WITH_DIGIT = r"^\W*\d"
_KEEP_ROWS = "Choose the rows with --keep-rows REGEX ('.' keeps all), and their names with --names-row or --names."


def check_code_page(layout: TextLayout) -> None:
    """Refuse text that was taken for Western European, and makes no words."""
    texts = [text or "" for heading in layout.columns.values() for text in heading]
    for line in layout.lines.readings():
        if not line.text.isascii() and is_reading(row := split(line.text, layout.lines.delimiter), layout.kinds):
            texts += [cell_at(row, at) for at in layout.columns]
    if garbled := [text for text in dict.fromkeys(texts) if _GARBLED.search(repair(text))]:
        raise layout.lines.refusal(
            f"It seems to be in another code page, since {listing(garbled, 3)} are no words.",
            "Give --encoding, such as cp932 (Japanese), gbk (Chinese), cp949 (Korean), cp1251 (Cyrillic), "
            "cp1250 (Central European), mac-roman or cp1252 (Western).",
        )


def check_header(layout: TextLayout, options: ReadOptions) -> None:
    if not (options.names_row or options.names) and (cause := _doubtful_names(layout)):
        raise layout.lines.refusal(cause)
    if not (options.names_row or options.data_row or options.keep_rows) and (cause := _readings_above(layout)):
        raise layout.lines.refusal(cause)
    if not options.keep_rows:
        readings = layout.lines.readings()[:_ROWS_LOOKED_AT]
        rows = [split(line.text, layout.lines.delimiter) for line in readings]
        for line, row in zip(readings, rows, strict=True):
            if _is_of_another_kind(row, rows, layout):
                raise layout.lines.refusal(f"Its rows differ in shape, as line {line.number} does.", _KEEP_ROWS)


def _doubtful_names(layout: TextLayout) -> str | None:
    headings = [heading for at, heading in layout.columns.items() if layout.kinds[at] == "number"]
    names = [label for label, unit in headings if not names_time(label, unit)]
    no_names = [name for name in names if kind_of(name) in VALUES or not re.search(r"\w", name)]
    if 2 * len(no_names) > len(names):
        return f"Its names are numbers or missing: {listing(no_names, 4)}."
    labels = [label for label, _ in headings]
    if (len(names) > 2 and min(Counter(names).values()) > 1) or (not names and len(labels) > len(set(labels)) == 1):
        return f"Its names are all alike: {listing(names or labels, 4)}."
    return None


def _readings_above(layout: TextLayout) -> str | None:
    """Look for readings that were taken for titles: in the last of those, or as many rows under a time's name."""
    lines, valued = layout.lines, [at for at in layout.columns if layout.kinds[at] in VALUES]
    last = lines.header_row(lines.header - 1) if lines.header else []
    fitting = sum(kind_of(cell_at(last, at)) == layout.kinds[at] for at in valued)
    if fitting > 1 and fitting >= len(valued) - 1 and not any(map(names_time, last)):
        return f"Line {lines.head.lines[lines.header - 1].number} may be a reading."
    rows = ((lines.head.lines[at].number, lines.header_row(at)) for at in range(lines.header))
    below_time = dropwhile(lambda pair: values_of(pair[1]) or not any(map(names_time, pair[1])), rows)
    numbers = [number for number, row in below_time if kind_of(row[0]) in VALUES and len(values_of(row)) > 1]
    return f"It has another table of readings, from line {numbers[0]}." if len(numbers) >= _ROWS_OF_A_TABLE else None


def _is_of_another_kind(row: Row, rows: Sequence[Row], layout: TextLayout) -> bool:
    """Two cells do not fit their columns, and one of them is a value. Remarks, totals and error codes are words."""
    if not row or (kind_of(row[0]) == "text" != layout.kinds[0]):
        return False
    misfits = []
    for at, (label, _) in layout.columns.items():
        kind, usual = kind_of(cell_at(row, at)), layout.kinds[at]
        is_stray = not label and kind in VALUES and 2 * sum(bool(cell_at(other, at)) for other in rows) < len(rows)
        if is_stray or (usual in VALUES and kind not in (usual, "empty")):
            misfits.append(kind)
    return len(misfits) > 1 and any(kind in VALUES for kind in misfits)


def check_rows(block: str, rows: pl.DataFrame, layout: TextLayout, options: ReadOptions) -> None:
    """Check a block of readings, given as text and parsed. `rows` has two columns more than the layout."""
    if not by_number(options):
        _check_extra_cells(rows, layout)
    _check_later_names(rows, layout)
    if not options.keep_rows:
        _check_short_rows(block, rows, layout)


def _check_extra_cells(rows: pl.DataFrame, layout: TextLayout) -> None:
    for extra in (trimmed(column).drop_nulls() for column in rows.get_columns()[layout.width :] if column.count()):
        if len(extra := extra.filter(extra.str.contains(_STARTS_WITH_DIGIT))):
            raise layout.lines.refusal(
                f"A row has more cells than the {layout.width} names, such as {extra[0][:40]!r}."
            )


def _check_later_names(rows: pl.DataFrame, layout: TextLayout) -> None:
    """A logger that appends to a file writes the names again. If they differ, its readings would be mixed up."""
    valued = [rows.to_series(at) for at in layout.columns if layout.kinds[at] in VALUES]
    if not valued or any(column.dtype != pl.String for column in valued):
        return  # Polars has read a column as numbers, so there are no names in it.
    header = [layout.lines.header_row(at) for at in range(layout.lines.header)]
    names, repeats = {cell for at in layout.lines.names for cell in header[at] if cell}, set(map(_letters, header))
    for cells in rows.filter(~valued[0].str.contains(_STARTS_WITH_DIGIT)).unique(maintain_order=True).head(1000).rows():
        row = [cell.strip(' #"') for cell in cells if cell]
        is_names = 2 * len(names.intersection(row)) > len(names) or (any(map(names_time, row)) and not values_of(row))
        # Names with blanks may fill more columns than were parsed.
        is_repeat = _letters(row) in repeats or (cells[-1] and any(own.startswith(_letters(row)) for own in repeats))
        if is_names and not is_repeat and not all(map(names_time, row)) and 2 * len(row) > len(names):
            raise layout.lines.refusal(
                f"Its column names change partway through, to {shortened(row)!r}.", "Split it there into two files."
            )


def _letters(row: Row) -> str:
    return re.sub(r"\W", "", "".join(row))


def _check_short_rows(block: str, rows: pl.DataFrame, layout: TextLayout) -> None:
    """Among full rows, one that lacks cells may lack any of them. A logger that leaves cells empty lacks the last."""
    valued, delimiter = [at for at in layout.columns if layout.kinds[at] in VALUES], layout.lines.delimiter
    if len(valued) < 3 or not (last := rows.to_series(valued[-1])).has_nulls():
        return
    if block.count(delimiter) == len(rows) * (layout.width - 1):
        return  # Every row is full, which is quicker to see this way.
    if any((rows.to_series(at).is_null() & last.is_not_null()).any() for at in valued[1:-1]):
        return
    lines = pl.Series([block]).str.replace_all(r'"(?:([\w.:+-]*)|[^"]*)"', "${1}").str.split("\n").explode()
    is_full = lines.str.count_matches(delimiter, literal=True) >= valued[-1]
    among_full = is_full.cum_max() & is_full.cum_max(reverse=True)
    for line in lines.filter(among_full & ~is_full).unique(maintain_order=True).head(1000):
        if len(values_of(row := split(line, delimiter))) > 1 and is_reading(row, layout.kinds):
            raise layout.lines.refusal(f"Its rows differ in shape: {shortened(row)!r} lacks cells.", _KEEP_ROWS)
