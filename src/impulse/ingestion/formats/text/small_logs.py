"""A short cut for small logs of plain numbers, of which a bench writes thousands under one header.

Their layout is found once, on that header with rows that stand in for any numbers. So it depends on no other file.
"""

import io
import re
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from impulse.errors import IngestError
from impulse.ingestion.formats.tabular.numbers import decimal_marks
from impulse.ingestion.formats.tabular.preamble import Preamble
from impulse.ingestion.formats.tabular.table import Column, LogTable
from impulse.ingestion.formats.text.cells import kind_of
from impulse.ingestion.formats.text.checks import check_code_page, check_header
from impulse.ingestion.formats.text.guesses import ROWS_COMPARED
from impulse.ingestion.formats.text.layout import TakenLines, TextLayout, find_layout
from impulse.ingestion.formats.text.lines import read_head
from impulse.ingestion.formats.time_names import is_asked, may_be_time, unit_of_time
from impulse.ingestion.normalize.encoding import decode, encoding_of
from impulse.ingestion.normalize.names import name_and_unit
from impulse.ingestion.options import ReadOptions
from impulse.ingestion.reader import SMALL_BYTES

_FEWEST_ROWS = 3
_TEXT, _FLOAT = pl.String(), pl.Float64()
_ONES = bytes.maketrans(b"023456789", b"111111111")
_TITLE = re.compile(rb"(?im)^(?![^\n]*unit)[^\n:=]*[:=].*")
_LAYOUT_OPTIONS = ("delimiter", "decimal", "encoding", "names_row", "units_row", "data_row")


def small_table(path: Path, options: ReadOptions) -> tuple[LogTable, TakenLines] | None:
    """Return what the usual way finds in the file, or None if it is not of that plain kind."""
    if options.keep_rows or options.columns or options.names or options.time_format:
        return None
    with path.open("rb", buffering=0) as stream:
        content = stream.read(SMALL_BYTES + 1)
    if len(content) > SMALL_BYTES or not content.endswith(b"\n"):
        return None
    content = content.replace(b"\r\n", b"\n")
    if (shape := _shape(content[content.rfind(b"\n", 0, -1) + 1 : -1])) is None:
        return None
    row, delimiter, stand_in = shape
    start = first.start() if (first := row.search(content)) and first.end() == len(content) else 0
    header, count = content[:start], content.count(b"\n", start)
    if not header or count < _FEWEST_ROWS:
        return None
    # Titles differ from file to file in their digits. Those of the lines of names and units must stay.
    alike = _TITLE.sub(lambda title: title[0].translate(_ONES), header)
    stated = tuple(_hashable(getattr(options, name)) for name in _LAYOUT_OPTIONS)
    if (layout := _layout(alike, stand_in, min(count, ROWS_COMPARED), stated)) is None:
        return None
    if layout.lines.delimiter != delimiter:
        return None
    lines, preamble = layout.lines, layout.preamble
    if alike != header:
        lines = replace(lines, head=read_head(io.StringIO(decode(header, options.encoding)), options))
        if any(lines.head.lines[at] != layout.lines.head.lines[at] for at in range(lines.names[0], lines.header)):
            return None
        preamble = Preamble([lines.header_row(at) for at in range(lines.names[0])])
    return LogTable(_columns(content[start:].decode(), layout, options), preamble, layout.decimal), lines


def _shape(last: bytes) -> tuple[re.Pattern[bytes], str, bytes] | None:
    """Return a pattern for rows like the last, their delimiter, and a row to stand in for them."""
    delimiter = b"\t" if b"\t" in last else b";" if b";" in last else b","
    first, *others = last.split(delimiter)
    if not others or not last.isascii():
        return None
    stamp = first.translate(_ONES) if b":" in first else b""
    # Beside another delimiter than the comma, the last row must show the decimal mark.
    marks = {"."} if delimiter == b"," else decimal_marks(cell.decode() for cell in [first, *others][bool(stamp) :])
    if len(marks) != 1 or (stamp and kind_of(first.decode()) != "stamp"):
        return None
    mark = marks.pop().encode()
    number = b"0" + mark + b"5"
    stand_in = delimiter.join([stamp or number, *[number] * len(others)]) + b"\n"
    return _rows(delimiter, mark, stamp, len(others)), delimiter.decode(), stand_in


@lru_cache(maxsize=64)
def _rows(delimiter: bytes, mark: bytes, stamp: bytes, others: int) -> re.Pattern[bytes]:
    """A double holds whole numbers of 15 digits."""
    number = rb"-?+\d{1,15}+(?>[%s]\d{1,20}+(?>[eE][+-]?\d{1,2})?+)?+" % mark
    first = re.escape(stamp).replace(b"1", rb"\d") or number
    return re.compile(rb"(?m)^(?>%s(?>%s%s){%d}+\n)++" % (first, delimiter, number, others))


def _hashable(value: object) -> object:
    return tuple(value) if isinstance(value, list) else value


@lru_cache(maxsize=64)
def _layout(header: bytes, row: bytes, count: int, stated: tuple[object, ...]) -> TextLayout | None:
    options = ReadOptions(**dict(zip(_LAYOUT_OPTIONS, stated, strict=True)))
    encoding = options.encoding or encoding_of(header + row)
    try:
        text = (header + row * count).decode(encoding)
        if "\r" in text or not text.endswith(row.decode()):
            return None
        layout = find_layout(read_head(io.StringIO(text), options), options)
        if not options.encoding and not encoding.startswith("utf"):
            check_code_page(layout)
        check_header(layout, options)
    except (IngestError, UnicodeError):
        return None  # The usual way says what is wrong, with the file's own lines.
    lines, width = layout.lines, row.count(layout.lines.delimiter.encode()) + 1
    is_plain = lines.names and len(lines.readings()) == count and layout.width == len(layout.columns) == width
    has_only_titles = is_plain and len(layout.preamble.rows) == lines.names[0]
    return layout if has_only_titles and not lines.head.quoted and options.decimal in (None, layout.decimal) else None


def _columns(body: str, layout: TextLayout, options: ReadOptions) -> list[Column]:
    delimiter, width = layout.lines.delimiter, layout.width
    cells = body[:-1].replace("\n", delimiter)
    stamps = int(layout.kinds[0] == "stamp")
    numbers = re.sub(rf"(?m)^[^{delimiter}]*.", "", body[:-1]).replace("\n", delimiter) if stamps else cells
    numbers = numbers.replace(",", ".") if layout.decimal == "," else numbers
    floats = np.fromstring(numbers, sep=delimiter).reshape(-1, width - stamps).T.copy()
    columns = []
    for at, (label, unit) in layout.columns.items():
        is_clock = may_be_time(label) or is_asked(label, options.time_column)
        if at < stamps or (is_clock and _spelling_counts(floats[at - stamps], label, unit)):
            load = pl.Series(cells.split(delimiter)[at::width], dtype=pl.String).clone
            columns.append(Column(at, label, unit, _TEXT, load, at < stamps))
        else:
            columns.append(Column(at, label, unit, _FLOAT, partial(pl.Series, own := floats[at - stamps]), floats=own))
    return columns


def _spelling_counts(times: NDArray[np.float64], label: str, unit: str | None) -> bool:
    """Without a unit, the digits may tell what a time counts. Large whole numbers are exact only as integers."""
    return not unit_of_time(*name_and_unit(label, unit)) or not np.count_nonzero(times % 1)
