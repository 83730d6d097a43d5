"""Writing tables to files in such a way that text stays text, and no half-written file is left."""

import json
import math
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from impulse.errors import DataError
from impulse.progress import progress
from impulse.report.replacing import replacing

SHEET_ROWS = 1_048_575  # Below the header.
_CELL_LENGTH = 32_767
_FORMULA = r"^([=+\-@\t\r])"


def write_table(rows: pl.LazyFrame, path: Path) -> None:
    """Write in the format that the suffix names."""
    if path.suffix == ".xlsx":
        return write_workbook({"table": rows}, path)
    with replacing(path) as draft:
        if path.suffix == ".parquet":
            return rows.sink_parquet(draft)
        flat = _flat(rows).with_columns(pl.col(pl.String).str.replace(_FORMULA, "'${1}"))
        names = pl.Series(flat.collect_schema().names())
        headers = dict(zip(names, names.str.replace(_FORMULA, "'${1}"), strict=True))
        # Without the mark, Excel takes UTF-8 for its own code page.
        return flat.rename(headers).sink_csv(draft, include_bom=True)


def write_workbook(sheets: Mapping[str, pl.LazyFrame], path: Path) -> None:
    import xlsxwriter

    for name, rows in sheets.items():
        if (count := rows.select(pl.len()).collect().item()) > SHEET_ROWS:
            raise DataError(
                f"{name} has {count:,} rows, and a sheet holds {SHEET_ROWS:,}. Use --format csv or parquet, or choose "
                "other tables with --table."
            )
    options = {"constant_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss.000"}
    with replacing(path) as draft, draft.open("wb") as file, xlsxwriter.Workbook(file, options) as book:
        bold = book.add_format({"bold": True})
        for at, (name, rows) in enumerate(sheets.items()):
            _fill(book.add_worksheet(name if len(name) <= 31 else f"{name[:27]}~{at}"), _flat(rows).collect(), bold)


def _fill(sheet: Any, rows: pl.DataFrame, bold: Any) -> None:
    # A spreadsheet keeps 15 digits, which would change ids and epoch nanoseconds.
    long = [one.name for one in rows if one.dtype.is_integer() and (one.cast(pl.Float64).abs() >= 1e15).any()]
    rows = rows.cast(dict.fromkeys(long, pl.String))
    for at, column in enumerate(rows):
        sheet.set_column(at, at, 24 if column.dtype.is_temporal() else max(14, len(column.name) + 4))
        sheet.write_string(0, at, column.name, bold)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), rows.width - 1)
    with progress("Writing rows", len(rows)) as advance:
        for line, cells in enumerate(rows.iter_rows(), 1):
            for at, cell in enumerate(cells):
                _write_cell(sheet, line, at, cell)
            advance(1)


def _write_cell(sheet: Any, line: int, at: int, cell: Any) -> None:
    if isinstance(cell, float) and not math.isfinite(cell):
        cell = None if math.isnan(cell) else str(cell)
    if isinstance(cell, str):
        sheet.write_string(line, at, cell if len(cell) <= _CELL_LENGTH else f"{cell[: _CELL_LENGTH - 1]}…")
    elif isinstance(cell, datetime):
        sheet.write_datetime(line, at, cell)
    elif cell is not None:
        sheet.write(line, at, cell)


def _flat(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Turn lists and maps into JSON."""
    nested = [name for name, kind in rows.collect_schema().items() if kind.is_nested() or kind == pl.Binary]
    return rows.with_columns(pl.col(name).map_batches(_as_json, pl.String, is_elementwise=True) for name in nested)


def _as_json(column: pl.Series) -> pl.Series:
    cells = column.to_list()
    return pl.Series(
        [None if one is None else json.dumps(one, ensure_ascii=False, default=str) for one in cells], dtype=pl.String
    )
