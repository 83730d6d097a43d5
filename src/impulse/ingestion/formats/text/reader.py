"""Delimited text. It is parsed in blocks, so a file of any size needs memory for one column only."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl

from impulse.engines.spool import Spool
from impulse.errors import IngestError, StorageError
from impulse.ingestion.formats.header_tags import add_header_tags, titles
from impulse.ingestion.formats.tabular.channels import table_channels
from impulse.ingestion.formats.tabular.table import Column, LogTable
from impulse.ingestion.formats.text.cells import HALF_DAY
from impulse.ingestion.formats.text.checks import check_code_page, check_header, check_rows
from impulse.ingestion.formats.text.layout import TakenLines, TextLayout, find_layout
from impulse.ingestion.formats.text.lines import blocks, open_text, read_head
from impulse.ingestion.formats.text.small_logs import small_table
from impulse.ingestion.formats.time_names import is_asked, may_be_time
from impulse.ingestion.normalize.encoding import undecodable
from impulse.ingestion.options import ReadOptions
from impulse.ingestion.reader import Channel, LogFile, NoTimeAxisError

_Parsed = list[Callable[[int], pl.Series]]  # For each block of rows, its columns by position.
_HELD_BYTES = 128 * 2**20
_TOTALS = r"(?i)^\W*(?:(?:grand )?totals?|sum|summe|gesamt|average|mittelwert)\W*$"
_NO_CONTROLS = bytes([*range(9, 14), *range(26, 256)])
_WIDE_ASCII = re.compile(rb"\0?(?:[\t\n\r -\xff]\0){8}")  # UTF-16 without a byte order mark.


class TextReader:
    name = "delimited text"

    def sniff(self, head: bytes) -> bool:
        # A card that lost power leaves zeros after the last line.
        controls = head.rstrip(b"\0")[:4096].translate(None, _NO_CONTROLS)
        is_wide = head.startswith((b"\xff\xfe", b"\xfe\xff")) or _WIDE_ASCII.match(head)
        return bool(is_wide) or (len(controls) < 4 and any(head))

    def read(self, file: LogFile) -> Iterator[Channel]:
        return text_channels(file.path, file.options, file)


def text_channels(path: Path, options: ReadOptions, file: LogFile) -> Iterator[Channel]:
    """Read the text at `path`, whose layout the `options` state. It may be a part of `file`, such as a sheet."""
    table, lines = small_table(path, options) or _any_table(path, options, file)
    if lines.header > 1:
        file.note(lines.summary())
    add_header_tags(file, titles(table.preamble.rows, lines.delimiter))
    try:
        yield from table_channels(table, file)
    except NoTimeAxisError as error:
        with open_text(path, options.encoding) as stream:
            raise find_layout(read_head(stream, options), options).lines.refusal(str(error)) from None


def _any_table(path: Path, options: ReadOptions, file: LogFile) -> tuple[LogTable, TakenLines]:
    with open_text(path, options.encoding) as stream:
        try:
            layout = find_layout(read_head(stream, options), options)
            if not options.encoding and not stream.encoding.startswith("utf"):
                check_code_page(layout)
            check_header(layout, options)
            return _table(stream, layout, file), layout.lines
        except UnicodeDecodeError as error:
            raise undecodable(error) from None
        except StorageError as error:  # Smaller files may still fit on the disk.
            raise IngestError(str(error)) from None


class _NotPlainNumbersError(Exception):
    """Polars cannot be left to parse the numbers."""


def _column(parsed: _Parsed, position: int) -> pl.Series:
    parts = [block(position) for block in parsed]
    return pl.concat(parts or [pl.Series(dtype=pl.String)]) if len(parts) != 1 else parts[0]


def _table(stream: IO[str], layout: TextLayout, file: LogFile) -> LogTable:
    numeric = _numeric_columns(layout, file)
    try:
        cells = _parse(stream, layout, numeric, file)
    except _NotPlainNumbersError:
        numeric, cells = set(), _parse(stream, layout, set(), file)
    columns = []
    for at, (label, unit) in layout.columns.items():
        dtype = pl.Float64() if at in numeric else pl.String()
        columns.append(Column(at, label, unit, dtype, partial(_column, cells, at), layout.kinds[at] == "stamp"))
    return LogTable(columns, layout.preamble, layout.decimal)


def _numeric_columns(layout: TextLayout, file: LogFile) -> set[int]:
    if (file.options.decimal or layout.decimal) is None:
        return set()
    return {
        at
        for at, (label, _) in layout.columns.items()
        if layout.kinds[at] == "number" and not may_be_time(label) and not is_asked(label, file.options.time_column)
    }


def _parse(stream: IO[str], layout: TextLayout, numeric: set[int], file: LogFile) -> _Parsed:
    spool, cells, delimiter = Spool(_HELD_BYTES), [], layout.lines.delimiter
    # Two more than there are names, to notice rows that have too many cells.
    schema: dict[str, pl.DataType] = {
        str(at): pl.Float64() if at in numeric else pl.String() for at in range(layout.width + 2)
    }
    for block in blocks(stream, layout.lines.head, layout.lines.first_reading, delimiter, file):
        block = _single_blanks(block) if delimiter == " " else block
        rows = _parse_block(block, delimiter, schema, (file.options.decimal or layout.decimal) == ",")
        check_rows(block, rows, layout, file.options)
        cells.append(spool.put_columns(_without_totals(rows)))
    return cells


def _single_blanks(block: str) -> str:
    text = pl.Series([block]).str.replace_all(r"[ \t]+", " ").str.replace_all(r"(?m)^ | $", "")
    return str(text.str.replace_all(HALF_DAY, "${1}${2}")[0])


def _parse_block(block: str, delimiter: str, schema: dict[str, pl.DataType], decimal_comma: bool) -> pl.DataFrame:
    has_numbers = pl.Float64 in schema.values()
    if has_numbers and decimal_comma and re.search(r"\.\d{3}\b", block):
        raise _NotPlainNumbersError  # Polars would take a thousands point for a decimal one.
    quoted = '"' in block and re.search(rf'(?m)(?:^|{re.escape(delimiter)}) *"', block)
    if quoted and delimiter != " ":
        block = block.replace(f'{delimiter} "', f'{delimiter}"')
    try:
        return pl.read_csv(
            block.encode(),
            has_header=False,
            separator=delimiter,
            quote_char='"' if quoted else None,
            schema=schema,
            decimal_comma=decimal_comma and has_numbers,
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            raise_if_empty=False,
        )
    except pl.exceptions.ComputeError:
        if has_numbers:
            raise _NotPlainNumbersError from None
        line = next((line for line in block.split("\n") if line.count('"') % 2), "")
        raise IngestError(f"A quotation mark is not closed, or stands inside a cell: {line[:80]!r}.") from None


def _without_totals(rows: pl.DataFrame) -> pl.DataFrame:
    """A row of totals may have a number where the time belongs."""
    first = rows.to_series(0)
    if first.dtype != pl.String:
        return rows
    totals = [at for at in range(len(rows))[-5:] if re.match(_TOTALS, first[at] or "")]
    if len(totals) != 1 or (first == first[totals[0]]).sum() > 1:
        return rows
    return pl.concat([rows[: totals[0]], rows[totals[0] + 1 :]])
