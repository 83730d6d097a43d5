"""Chooses a block's axis among its clocks."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from impulse.errors import IngestError
from impulse.ingestion.formats.clocks import UnclearUnitError
from impulse.ingestion.formats.several_clocks import FileClock, agreed_axis
from impulse.ingestion.formats.tabular.axes import read_axis
from impulse.ingestion.formats.tabular.table import Column, LogTable
from impulse.ingestion.formats.tabular.time_columns import ColumnBlock, TimeColumn, holds_unix_time
from impulse.ingestion.normalize.clock import has_full_dates
from impulse.ingestion.normalize.timeline import is_coarse
from impulse.ingestion.reader import Axis, LogFile


def block_axis(block: ColumnBlock, table: LogTable, file: LogFile) -> tuple[TimeColumn | None, Axis | None]:
    """Return the time column, and its axis unless no row has a time. Rows that have none are at NaT."""
    if not block.clocks:
        return None, None
    first = block.clocks[0]
    if len(block.clocks) == 1:
        return first, read_axis(first, table, file, file.options.time_unit, file.options.time_format)
    found: dict[FileClock, tuple[TimeColumn, list[str]]] = {}
    for time in block.clocks:
        told = len(file.notes)
        if clock := _clock(time, table, file, *_options_for(time, block.clocks, file)):
            found[clock] = time, file.notes[told:]
        del file.notes[told:]
    chosen = next((clock for clock, (time, _) in found.items() if time.is_asked_for), None)
    if not any(clock.binding for clock in found) or (first.is_asked_for and not chosen):
        return first, None
    clock, axis, source = agreed_axis(list(found), file, chosen)
    for note in found[source][1]:
        file.note(note)
    return found[clock][0], axis


def _options_for(time: TimeColumn, clocks: Sequence[TimeColumn], file: LogFile) -> tuple[str | None, str | None]:
    """`--time-unit` and `--time-format` are for the clock that is asked for, else for those that may need them."""
    unit, pattern = file.options.time_unit, file.options.time_format
    if file.options.time_column:
        return (unit, pattern) if time.is_asked_for else (None, None)
    numeric = [clock for clock in clocks if clock.binding and not clock.column.holds_times]
    counters = [clock for clock in numeric if unit and holds_unix_time(clock.column) == (unit in ("unix", "gps"))]
    return unit if time.binding and time in (counters or numeric or clocks) else None, pattern


def _clock(time: TimeColumn, table: LogTable, file: LogFile, unit: str | None, pattern: str | None) -> FileClock | None:
    try:
        axis = read_axis(time, table, file, unit, pattern)
    except UnclearUnitError as doubt:
        guess = read_axis(time, table, file, doubt.guess, None)
        return FileClock(time.column.name, guess, time.binding, doubt) if guess else None
    except IngestError:
        if time.binding:
            raise
        return None
    if axis is None and pattern and not time.is_asked_for:
        return _clock(time, table, file, unit, None)
    return FileClock(time.column.name, axis, time.binding) if axis else None


def without_doubled_rows(
    axis: Axis, columns: Sequence[Column], kept: pl.Series | None, file: LogFile
) -> pl.Series | None:
    """Return the rows to keep, now without dated ones that equal the row before in every cell."""
    ticks = axis.times.view(np.int64)
    same = np.flatnonzero(axis.times[1:] == axis.times[:-1]) + 1
    if len(same) in (0, len(ticks) - 1) or not has_full_dates(axis, ticks):
        return kept
    doubled, must_be_all = same, is_coarse(ticks)
    for column in columns:
        cells = column.load()
        doubled = doubled[cells.gather(doubled).eq_missing(cells.gather(doubled - 1)).to_numpy()]
        # Under a coarse clock, equal rows are readings of a signal at rest.
        if len(doubled) == 0 or (must_be_all and len(doubled) < len(same)):
            return kept
    file.note("Rows that repeat the one before count once.")
    return pl.Series(~np.isnat(axis.times)).scatter(doubled, False)
