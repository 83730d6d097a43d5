"""A workbook's cells as text that loses no digit. A formula gives its saved result, and nothing is executed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from impulse.errors import IngestError, suggest
from impulse.ingestion.archives import is_document

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_HOUR_MS = 3_600_000
_LONGEST_MS = 3650 * 24 * _HOUR_MS  # A cell that counts fewer days is a duration, and no date of 1900 to 1910.
# OpenDocument's time of day, which fastexcel gives only in its complaint about the cell.
_ISO_DURATION = re.compile(r"PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S")
_THREE_DECIMALS = r"^-?\d+\.\d{3}$"
_ONE_LINE = pl.col("text").str.replace_all(r"\s*[\r\n\t]\s*", " ")


def is_workbook(head: bytes) -> bool:
    return head.startswith(_OLD_OFFICE) or is_document(head)


def sheets(path: Path, wanted: Sequence[str] = (), as_shown: bool = False) -> Iterator[tuple[str, pl.DataFrame]]:
    """Yield each sheet that has cells, from its first row and its first filled column on. An empty cell is null.

    Unless `as_shown`, the number 1.234 is spelled 1.2340, so that its point cannot pass for a mark of thousands.
    """
    import fastexcel

    try:
        book = fastexcel.read_excel(path.read_bytes())  # Given a path, it would go by the suffix.
    except fastexcel.FastExcelError:
        raise IngestError(
            "It is an Office document, but no workbook that can be opened. It may be cut short, or have a password."
        ) from None
    by_folded = {name.casefold(): name for name in book.sheet_names}
    for name in (name for name in wanted if name.casefold() not in by_folded):
        raise IngestError(f"It has no sheet {name!r}. {suggest(name, book.sheet_names)}")
    for name in dict.fromkeys(by_folded[name.casefold()] for name in wanted or by_folded):
        try:
            cells = _cells(book, name, as_shown)
        except fastexcel.FastExcelError:
            raise IngestError(f"Its sheet {name!r} is damaged. Save the workbook anew, or choose --sheet.") from None
        if cells is not None:
            yield name, cells


def _cells(book: Any, name: str, as_shown: bool) -> pl.DataFrame | None:
    """fastexcel gives a column one type, and rounds a number that it turns into text. So each kind is asked for."""

    def load(kind: str) -> Any:
        return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)

    if (sheet := load("string")).width == 0:
        return None
    batch, faults = sheet.to_arrow_with_errors()
    texts = pl.DataFrame(batch)
    numbers = load("float").to_polars()
    has_times = any(column.str.contains(r"^\d{4}-\d\d-\d\d \d\d:").any() for column in texts)
    lengths = load("duration").to_polars() if has_times else None
    is_doubtful = not as_shown and any(column.str.contains(_THREE_DECIMALS).any() for column in texts)
    truths = load("boolean").to_polars() if is_doubtful else None  # A text has none, even one that spells a number.
    unread: dict[int, dict[int, str]] = defaultdict(dict)
    for fault in faults.errors if faults else ():
        row, at = fault.offset_position
        unread[at][row] = ":".join(clock.groups()) if (clock := _ISO_DURATION.search(fault.detail)) else "#N/A"
    columns = []
    for at, column in enumerate(texts):
        length = pl.lit(None, pl.Int64) if lengths is None else pl.lit(lengths.to_series(at).to_physical())
        cells = pl.DataFrame({"text": column, "number": numbers.to_series(at)}).with_columns(length=length)
        spelled = cells.select(pl.coalesce(_as_time(), _as_number(), _ONE_LINE).alias(str(at))).to_series()
        if truths is not None:
            spelled = spelled.zip_with(truths.to_series(at).is_null(), spelled.str.replace(_THREE_DECIMALS, "${0}0"))
        columns.append(spelled.scatter(list(unread[at]), list(unread[at].values())) if at in unread else spelled)
    return pl.DataFrame(columns)


def _as_number() -> pl.Expr:
    """Only a number that was rounded is spelled anew, so that a text such as 007 stays."""
    text, number = pl.col("text"), pl.col("number")
    return pl.when(text.cast(pl.Float64, strict=False) != number).then(number.cast(pl.String))


def _as_time() -> pl.Expr:
    text, length = pl.col("text"), pl.col("length")
    is_time = length.is_not_null() & text.str.contains(r"^\d{4}-")
    size = length.abs()
    hours, minutes = ((part.cast(pl.String).str.zfill(2)) for part in (size // _HOUR_MS, size // 60_000 % 60))
    seconds = (size % 60_000).cast(pl.String).str.zfill(5).str.replace(r"(\d{3})$", ".${1}").str.strip_suffix(".000")
    clock = pl.format(
        "{}{}:{}:{}", pl.when(length < 0).then(pl.lit("-")).otherwise(pl.lit("")), hours, minutes, seconds
    )
    # Midnight among other times is one of them, and else stands for its day.
    run = pl.when(text.is_not_null()).then(is_time & (size >= _LONGEST_MS)).forward_fill().rle_id()
    are_days = text.str.ends_with(" 00:00:00").all().over(run)
    stamp = pl.when(are_days).then(text.str.head(10)).otherwise(text)
    return pl.when(is_time).then(pl.when(size < _LONGEST_MS).then(clock).otherwise(stamp))
