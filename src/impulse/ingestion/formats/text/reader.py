"""Delimited text. It is parsed in blocks, so a file of any size needs memory for one column only."""

import pickle
import re
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

import charset_normalizer
import polars as pl

from impulse.errors import IngestError
from impulse.ingestion.formats.tabular.channels import table_channels
from impulse.ingestion.formats.tabular.numbers import trimmed
from impulse.ingestion.formats.tabular.table import Column, Table
from impulse.ingestion.formats.text.cells import HALF_DAY, Row, split
from impulse.ingestion.formats.text.layout import Layout, find_layout
from impulse.ingestion.formats.time_names import may_be_time, names_time
from impulse.ingestion.reader import Channel, LogFile

MAX_LINE = 2**20
BLOCK = 16 * 2**20
_HEAD_LINES, _HEAD_CHARACTERS = 2000, 4 * 2**20
_ROWS_LIKE_THE_LAST = 10
_HELD_BYTES = 128 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_TOTALS = r"(?i)^\W*(?:(?:grand )?totals?|sum|summe|gesamt|average|mittelwert)\W*$"


class TextReader:
    name = "delimited text"

    def sniff(self, head: bytes) -> bool:
        # A card that lost power leaves zeros after the last line.
        controls = re.findall(rb"[\x00-\x08\x0e-\x19]", head.rstrip(b"\0")[:4096])
        return head.startswith((b"\xff\xfe", b"\xfe\xff")) or (len(controls) < 4 and any(head))

    def read(self, file: LogFile) -> Iterator[Channel]:
        encoding = file.options.encoding or _encoding(file.path)
        with file.path.open(encoding=encoding, errors="replace") as stream, tempfile.TemporaryFile() as spill:
            layout = find_layout(_head(stream), file.options.delimiter)
            numeric = _numeric_columns(layout, file)
            try:
                cells = _parse(stream, layout, numeric, file, spill)
            except _NotPlainNumbersError:
                numeric, cells = set(), _parse(stream, layout, set(), file, spill)
            columns = [
                Column(at, label, unit, (pl.Float64 if at in numeric else pl.String)(), partial(cells.load, at), stamps)
                for at, (label, unit, stamps) in enumerate(
                    zip(layout.labels, layout.units, (kind == "stamp" for kind in layout.kinds), strict=True)
                )
            ]
            yield from table_channels(Table(columns, layout.preamble, layout.decimal), file)


class _NotPlainNumbersError(Exception):
    """Polars cannot be left to parse the numbers."""


class _Cells:
    """The columns of all blocks, in memory up to a point and on disk from there."""

    def __init__(self, spill: IO[bytes]) -> None:
        self._spill, self._bytes = spill, 0
        self._held: list[pl.DataFrame] = []
        self._spilled: list[list[int]] = []

    def add(self, block: pl.DataFrame) -> None:
        self._bytes += int(block.estimated_size())
        if self._bytes <= _HELD_BYTES:
            return self._held.append(block)
        self._spilled.append([])
        for column in block:
            self._spilled[-1].append(self._spill.tell())
            pickle.dump(column, self._spill)

    def load(self, position: int) -> pl.Series:
        parts = [block.to_series(position) for block in self._held]
        for offsets in self._spilled:
            self._spill.seek(offsets[position])
            parts.append(pickle.load(self._spill))
        return pl.concat(parts or [pl.Series(dtype=pl.String)]) if len(parts) != 1 else parts[0]


def _encoding(path: Path) -> str:
    with path.open("rb") as stream:
        chunks = iter(lambda: stream.read(32_768) + stream.readline(MAX_LINE), b"")
        sample = next((chunk for chunk in chunks if not chunk.isascii()), b"")
    if not sample:
        return "utf_8"
    # UTF-16 needs an even length. Guessing among more encodings from a few degree signs would only go wrong.
    found = charset_normalizer.from_bytes(sample + b"\n" * (-len(sample) % 4), cp_isolation=_ENCODINGS, threshold=9)
    return min((match.encoding for match in found), key=_ENCODINGS.index)


def _lines(stream: IO[str]) -> Iterator[str]:
    while line := stream.readline(MAX_LINE + 1):
        if len(line.rstrip("\0")) > MAX_LINE:
            raise IngestError(f"It has a line of over {MAX_LINE:,} characters, which is the limit.")
        yield line


def _head(stream: IO[str]) -> list[str]:
    lines, size = [], 0
    for line in islice(_lines(stream), _HEAD_LINES):
        lines.append(line.strip("\ufeff\0\x1a\n"))
        if (size := size + len(line)) > _HEAD_CHARACTERS:
            break
    return lines


def _numeric_columns(layout: Layout, file: LogFile) -> set[int]:
    if (file.options.decimal or layout.decimal) is None:
        return set()
    return {
        at
        for at, (label, kind) in enumerate(zip(layout.labels, layout.kinds, strict=True))
        if kind == "number" and not may_be_time(label) and not (file.options.time_column and _is_asked(label, file))
    }


def _is_asked(label: str, file: LogFile) -> bool:
    return label.casefold().startswith(str(file.options.time_column).casefold())


def _blocks(stream: IO[str], layout: Layout, file: LogFile) -> Iterator[str]:
    """Yield the readings in pieces that end between rows."""
    stream.seek(0)
    lines = _lines(stream)
    for _ in islice(lines, layout.first_line):
        pass
    while block := stream.read(BLOCK):
        block += next(lines, "")
        if '"' in block and block.count('"') % 2:
            for line in islice(lines, 1000):
                block += line
                if line.count('"') % 2:
                    break
        block = (block.replace("\0", "") if "\0" in block else block).rstrip("\x1a")
        yield block if block.endswith("\n") else _without_broken_row(block, layout.delimiter, file)


def _without_broken_row(block: str, delimiter: str, file: LogFile) -> str:
    """A row without its line end is believed only if it has all its cells, and its last number all its digits."""
    *lines, last = ["", *block.rsplit("\n", _ROWS_LIKE_THE_LAST + 1)[-_ROWS_LIKE_THE_LAST - 1 :]]
    before, cells = [split(line, delimiter) for line in lines], split(last, delimiter)
    if len(cells) >= len(before[-1]) and last.count('"') % 2 == 0 and not _lacks_digits(cells, before[1:]):
        return block
    if re.match(r"\W*\d", last):
        file.warn("It is cut short; the incomplete last row is left out.")
    return block.removesuffix(last)


def _lacks_digits(row: Row, before: list[Row]) -> bool:
    """Whether the last cell has fewer decimals than all above it have, or is the mere beginning of the one above."""
    cell, above = "".join(row[-1:]), ["".join(other[-1:]) for other in before]
    if len(above) < _ROWS_LIKE_THE_LAST or not all(re.fullmatch(r"[+-]?\d+(?:[.,]\d+)?", other) for other in above):
        return False
    own, *usual = (len(re.sub(r"^[^.,]*", "", text)) for text in (cell, *above))
    if any(usual):
        return bool(cell) and own < min(usual) == max(usual)
    return 0 < len(cell) < min(map(len, above)) and above[-1].startswith(cell)


def _parse(stream: IO[str], layout: Layout, numeric: set[int], file: LogFile, spill: IO[bytes]) -> _Cells:
    cells, width = _Cells(spill), len(layout.labels)
    # Two more than there are names, to notice rows that have too many cells.
    schema: dict[str, pl.DataType] = {
        str(at): pl.Float64() if at in numeric else pl.String() for at in range(width + 2)
    }
    for block in _blocks(stream, layout, file):
        rows = _parse_block(block, layout.delimiter, schema, (file.options.decimal or layout.decimal) == ",")
        for extra in (trimmed(column).drop_nulls() for column in rows.get_columns()[width:] if column.count()):
            if len(extra := extra.filter(extra.str.contains(r"^\W*\d"))):
                raise IngestError(
                    f"A row has more cells than the {width} names above it, such as {extra[0][:40]!r}. Name every "
                    "column and quote cells that contain the delimiter, or give --delimiter."
                )
        if not numeric:
            _check_repeated_names(rows, layout)
        cells.add(_without_totals(rows))
    return cells


def _parse_block(block: str, delimiter: str, schema: dict[str, pl.DataType], decimal_comma: bool) -> pl.DataFrame:
    has_numbers = pl.Float64 in schema.values()
    if has_numbers and decimal_comma and re.search(r"\.\d{3}\b", block):
        raise _NotPlainNumbersError  # Polars would take a thousands point for a decimal one.
    if delimiter == " ":
        text = pl.Series([block]).str.replace_all(r"(?m)^[ \t]+|[ \t]+$", "").str.replace_all(r"[ \t]+", " ")
        block = text.str.replace_all(HALF_DAY, "${1}${2}")[0]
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


def _check_repeated_names(rows: pl.DataFrame, layout: Layout) -> None:
    """A logger that appends to a file writes the names again. If they differ, its readings would be mixed up."""
    if not (time_labels := [label for label in layout.labels if names_time(label)]):
        return
    suspects = rows.filter(pl.any_horizontal(pl.all().str.strip_chars(" #").is_in(time_labels)))
    for row in suspects.unique().iter_rows():
        names = [(cell or "").strip(" #") for cell in row]
        is_names = 2 * len(set(names) & set(layout.labels) - {""}) > len(set(layout.labels)) or not any(
            re.match(r"\W*\d", name) for name in names
        )
        if is_names and names != [*layout.labels, "", ""] and len(set(names) - {"", *time_labels}) > 0:
            raise IngestError("Its column names change partway through. Split it there into two files.")


def _without_totals(rows: pl.DataFrame) -> pl.DataFrame:
    """A row of totals may have a number where the time belongs."""
    first = rows.to_series(0)
    if first.dtype != pl.String:
        return rows
    totals = [at for at in range(len(rows))[-5:] if re.match(_TOTALS, first[at] or "")]
    if len(totals) != 1 or (first == first[totals[0]]).sum() > 1:
        return rows
    return pl.concat([rows[: totals[0]], rows[totals[0] + 1 :]])
