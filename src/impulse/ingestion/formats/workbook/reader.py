"""Reads each sheet of readings as a group."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from impulse.errors import IngestError
from impulse.ingestion.formats.isolation import isolated
from impulse.ingestion.formats.tabular.table import check_width
from impulse.ingestion.formats.text.cells import VALUES, kind_of
from impulse.ingestion.formats.text.lines import HEAD_LINES
from impulse.ingestion.formats.text.reader import text_channels
from impulse.ingestion.formats.time_names import may_be_time
from impulse.ingestion.formats.workbook.cells import is_workbook, sheets
from impulse.ingestion.normalize.clock import has_full_dates, nanoseconds
from impulse.ingestion.options import ReadOptions
from impulse.ingestion.reader import Axis, Channel, LogFile

_FEW_ROWS = 3


class _Sheet(NamedTuple):
    name: str
    text: Path
    is_split: bool  # Lines of text that were pasted into a sheet stay in one column.
    has_times: bool
    has_table: bool


class WorkbookReader:
    name = "workbook"

    def sniff(self, head: bytes) -> bool:
        return is_workbook(head)

    def read(self, file: LogFile) -> Iterator[Channel]:
        with tempfile.TemporaryDirectory(prefix="impulse-") as folder:
            found = isolated(_as_text, file.path, file.options.sheet, Path(folder))
            if not found:
                raise IngestError("It is a workbook with no cells.")
            dated: dict[bool, str] = {}
            for sheet in found:
                for channel in _channels(sheet, file, is_alone=len(found) == 1):
                    dated.setdefault(_is_dated(channel.axis, file), sheet.name)
                    yield channel
                if len(set(dated.values())) > 1:
                    raise IngestError(
                        f"The sheet {dated[True]!r} has a date and {dated[False]!r} has none, so they share no clock. "
                        "Give the start of the other with --start, or choose one with --sheet."
                    )


def _channels(sheet: _Sheet, file: LogFile, is_alone: bool) -> Iterator[Channel]:
    stated = {"encoding": "utf-8"} | ({"delimiter": "\t"} if sheet.is_split else {})
    channels = text_channels(sheet.text, ReadOptions(**vars(file.options) | stated), file)
    if is_alone:
        yield from channels
        return
    has_begun = False
    try:
        for channel in channels:
            has_begun = True
            yield replace(channel, group=f"{sheet.name}: {channel.group}" if channel.group else sheet.name)
    except IngestError as error:
        if has_begun or sheet.has_times or file.options.sheet:
            raise IngestError(f"In the sheet {sheet.name!r} (choose others with --sheet): {error}") from None
        if sheet.has_table:
            file.warn(f"The sheet {sheet.name!r} has numbers but no times, and is left out. --sheet tells why.")
        else:
            file.note(f"The sheet {sheet.name!r} has no readings.")


def _is_dated(axis: Axis, file: LogFile) -> bool:
    times = axis.times[:1]
    ticks = times.view(np.int64) if times.dtype.kind in "mM" else nanoseconds(times)
    return times.dtype.kind == "M" or has_full_dates(axis, ticks) or bool(axis.start or file.start_in_name())


def _as_text(path: Path, wanted: Sequence[str], folder: Path) -> list[_Sheet]:
    found: list[_Sheet] = []
    for name, cells in sheets(path, wanted):
        check_width(cells.width)
        text, is_split = folder / f"{len(found)}.txt", cells.width > 1
        cells.write_csv(text, include_header=False, separator="\t", quote_style="necessary" if is_split else "never")
        found.append(_Sheet(name, text, is_split, *_looks(cells.head(HEAD_LINES))))
    return found


def _looks(cells: pl.DataFrame) -> tuple[bool, bool]:
    """Tell whether a column holds times, and whether some rows begin with a number."""
    has_times = False
    for column in cells:
        texts = column.drop_nulls().head(200).to_list()
        kinds = list(map(kind_of, texts))
        heading = next((at for at, text in enumerate(texts) if kinds[at] == "text" and may_be_time(text)), len(texts))
        has_times |= kinds.count("stamp") > _FEW_ROWS or sum(kind in VALUES for kind in kinds[heading:]) > 1
    return has_times, sum(kind_of(text) in VALUES for text in cells.to_series().drop_nulls()) >= _FEW_ROWS
