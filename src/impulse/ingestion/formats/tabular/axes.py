"""From a time column to an axis."""

import re
from contextlib import suppress
from datetime import date

import numpy as np
import polars as pl

from impulse.errors import IngestError
from impulse.ingestion.clock import DAY, SECOND, from_labview, nanoseconds
from impulse.ingestion.formats.tabular.dates import parse_by_format, parse_stamps, zone_offset
from impulse.ingestion.formats.tabular.numbers import to_numbers, trimmed
from impulse.ingestion.formats.tabular.table import Column, Table
from impulse.ingestion.formats.tabular.time_columns import Block
from impulse.ingestion.formats.time_names import TICKS, scaled_tick, unit_of_time
from impulse.ingestion.reader import Axis, LogFile

_UNIX_YEARS = (9e8 * SECOND, 4.2e9 * SECOND)  # 1998 to 2103.
_SPREADSHEET_EPOCH = 25_569  # 1970-01-01, as spreadsheets count days.


def read_times(time: Column, block: Block, table: Table, file: LogFile) -> pl.Series:
    """Return the column as Datetime, Time or Duration, null where a row has no time."""
    times = _typed(time, table, file, file.options.time_format)
    if block.day and times.dtype == pl.Time:
        days = _typed(block.day, table, file).forward_fill()
        times = days.cast(pl.Datetime("ns")) + times.to_physical().cast(pl.Duration("ns"))
    times = times.cast(pl.Datetime("ns")) if times.dtype == pl.Date else times
    if block.fraction and not (times.to_physical() % SECOND).cast(pl.Boolean).any():
        parts = _typed(block.fraction, table, LogFile(file.path)).to_physical().fill_null(0)
        times = (times.to_physical() + parts).cast(times.dtype)
    return times


def to_axis(times: pl.Series, time: Column, table: Table, file: LogFile) -> Axis:
    """Return the axis for what `read_times` gave, without its nulls. The heading may name the zone."""
    axis = _axis(times, table, file)
    heading = f"{time.label} {time.declared_unit}".replace("_", " ")
    if axis.local and (zone := re.search(r"(?i)\b(?:utc|gmt)(?:[+-]\d\d?(?::?\d\d)?)?", heading)):
        return Axis(axis.times - np.timedelta64(zone_offset(zone[0]), "s"))
    if axis.local and table.preamble.zone_offset is not None:
        return Axis(axis.times - np.timedelta64(table.preamble.zone_offset, "s"))
    return axis


def dated(axis: Axis, times: pl.Series, block: Block, table: Table, file: LogFile) -> Axis:
    """Give an axis that counts from nowhere its start, by the first row that has a date and time as well."""
    wall = block.wall_clock
    if axis.start or axis.times.dtype.kind != "m" or wall is None or wall.time is None:
        return axis
    with suppress(IngestError):  # That column is only a help, so its spelling is no reason to refuse the file.
        stamps = read_times(wall.time, wall, table, file)
        for row in (stamps.is_not_null() & times.is_not_null()).arg_true().head(1):
            first = to_axis(stamps[row : row + 1], wall.time, table, file)
            if first.times.dtype.kind == "M":
                file.note(f"Times that are not Unix time are dated by {wall.time.name!r}.")
                start = (first.times - times[row : row + 1].to_numpy()).astype("datetime64[us]")[0]
                return Axis(axis.times, start.item() if first.local else start)
    return axis


def advances(axis: Axis) -> bool:
    """Tell an axis from a column of durations, and from stamps that a spreadsheet has rounded to one number."""
    ticks = axis.times.view(np.int64)
    if len(ticks) < 20:
        return True
    steps, third = np.diff(ticks[:10_000]), len(ticks) // 3
    if 4 * min(np.sum(steps > 0), np.sum(steps < 0)) > len(steps):
        return bool(np.quantile(ticks[:third], 0.75) < np.quantile(ticks[-third:], 0.25))
    return bool(steps.any() or ticks.min() < ticks.max())


def _axis(times: pl.Series, table: Table, file: LogFile) -> Axis:
    if isinstance(times.dtype, pl.Datetime):
        stamps = times.to_physical().to_numpy().view(f"datetime64[{times.dtype.time_unit}]")
        return Axis(stamps, local=times.dtype.time_zone is None)
    if times.dtype != pl.Time:
        return Axis(times.to_numpy(), table.preamble.start(file))
    clock = times.to_physical().to_numpy()
    steps = np.diff(clock)
    midnights = (steps < -DAY // 2).astype(np.int64) - (steps > DAY * 0.9)
    if midnights.any():
        clock = clock + DAY * np.append(0, np.cumsum(midnights))
    start = table.preamble.start(file)
    started = (start.hour * 60 + start.minute) * 60 * SECOND if start else 0
    if clock[0] < 60 * SECOND < started and (clock[0] == 0 or started < DAY - 600 * SECOND):
        return Axis(clock.view("timedelta64[ns]"), start)  # A stopwatch, not a time of day.
    if started - clock[0] > DAY * 0.9:
        clock = clock + DAY  # The header was written just before midnight.
    day = _day(table, file)
    if day is None:
        return Axis((clock - clock.min()).view("timedelta64[ns]"))
    stamps = np.datetime64(day, "ns") + clock.view("timedelta64[ns]")
    if start and (offset := start.utcoffset()) is not None:
        return Axis(stamps - np.timedelta64(offset))
    return Axis(stamps, local=True)


def _day(table: Table, file: LogFile) -> date | None:
    if day := table.preamble.day(file):
        file.note("The date comes from the file's header.")
    elif day := file.date_in_name():
        file.note("The date comes from the file's name.")
    return day


def _typed(column: Column, table: Table, file: LogFile, pattern: str | None = None) -> pl.Series:
    cells = column.load()
    if cells.dtype.is_temporal():
        return cells
    unit = file.options.time_unit or unit_of_time(column.name, column.unit)
    if pattern:
        return parse_by_format(trimmed(cells), pattern)
    if column.holds_times:
        hint = file.options.time_unit or {"hh:mm": "h", "mm:ss": "min"}.get((column.unit or "").lower())
        return parse_stamps(trimmed(cells), file, None if hint is None else hint != "h")
    if not unit and (packed := _packed_format(cells, table, file)):
        file.note(f"The times in {column.name!r} are read as {packed} (--time-format, --time-unit).")
        return parse_by_format(trimmed(cells), packed)
    if not cells.dtype.is_numeric():
        cells, beside = _numbers(cells, column.name, table, file)
        unit = unit or unit_of_time("", beside)
    cells = cells if cells.dtype.is_integer() else cells.cast(pl.Float64)
    known = pl.Series(np.isfinite(cells.to_numpy()))
    if not known.any():
        return pl.Series([None], dtype=pl.Duration("ns")).new_from_index(0, len(cells))
    if not file.options.time_unit and (tick := scaled_tick(column.label, column.declared_unit)):
        cells, unit = cells * tick, "ns"
    times = _from_numbers(cells if known.all() else cells.filter(known), unit, column.name, file)
    return times if known.all() else times.clear(len(cells)).scatter(known.arg_true(), times)


def _packed_format(cells: pl.Series, table: Table, file: LogFile) -> str | None:
    """Return the format of stamps without separators, if more speaks for it than that the digits would fit."""
    first = next(filter(None, cells.head(20)), "")
    if not re.fullmatch(r"\s*(?:\d{6}(?:\.\d+)?|(?:19|20)\d{12})\s*", str(first)):
        return None
    text = trimmed(cells).drop_nulls()
    clock = r"(?:[01]\d|2[0-3])[0-5]\d[0-5]\d"
    if text.str.contains(rf"^(?:19|20)\d\d[01]\d[0-3]\d{clock}$").all():
        return "%Y%m%d%H%M%S"
    if not text.str.contains(rf"^{clock}(?:\.\d+)?$").all():
        return None
    steady = text.str.slice(0, 4).n_unique() > 3 and text.str.slice(4, 2).n_unique() > 50
    padded = text[0].startswith("0") and not text[0].startswith("0000")
    return "%H%M%S%.f" if steady or padded or (text[0] >= "1" and table.preamble.start(file)) else None


def _numbers(cells: pl.Series, name: str, table: Table, file: LogFile) -> tuple[pl.Series, str | None]:
    """Whole numbers stay exact, since epoch nanoseconds do not fit a double."""
    whole = cells.cast(pl.Int64, strict=False)
    if whole.null_count() == cells.null_count():
        return whole, None
    if (file.options.decimal or table.decimal) == ".":
        plain = cells.cast(pl.Float64, strict=False)
        if plain.null_count() == cells.null_count():
            return plain, None
    cells = trimmed(cells)
    numbers, unit = to_numbers(cells, name, table.decimal, file)
    whole = cells.cast(pl.Int64, strict=False)
    return whole if whole.null_count() == numbers.null_count() else numbers, unit


def _from_numbers(cells: pl.Series, unit: str | None, name: str, file: LogFile) -> pl.Series:
    numbers = cells.to_numpy()
    if unit == "excel":
        # Spreadsheets count in days, and keep no more than milliseconds.
        has_days = numbers.max() > 1
        ticks = pl.Series(nanoseconds(np.rint((numbers - has_days * _SPREADSHEET_EPOCH) * 86_400_000.0), 10**6))
        return ticks.cast(pl.Datetime("ns")) if has_days else (ticks % DAY).cast(pl.Time)
    tick = TICKS[unit] if unit else _guess_tick(cells, name, file)
    if tick == SECOND and (unix := from_labview(numbers, file)) is not None:
        numbers = unix
    return pl.Series(nanoseconds(numbers, tick)).cast(pl.Duration("ns"))


def _guess_tick(cells: pl.Series, name: str, file: LogFile) -> int:
    numbers = cells.head(10_000).cast(pl.Float64).to_numpy()
    middle, steps = float(np.median(numbers)), np.abs(np.diff(numbers))
    step = float(np.median(steps[steps > 0])) if steps.any() else 1.0
    # Microseconds since a logger was switched on reach the same range, with steps that no slow logger would choose.
    odd_step = middle < 1e10 and step >= 1000 and 5 < step % 300 < 295
    for tick in () if odd_step else (SECOND, 10**6, 10**3, 1):
        if _UNIX_YEARS[0] < middle * tick < _UNIX_YEARS[1]:
            return tick
    subject = f"The time column {name!r} has no unit, and may count"
    if middle > 1e10 or (step >= 10 and np.all(numbers % 1 == 0)):
        raise IngestError(f"{subject} seconds or milliseconds. Give --time-unit s, ms, us or ns, or --time-format.")
    if (36_526 < middle < 73_050 and step < 1e-3 - 1e-9) or (step < 2e-5 and 5000 * step < numbers[0] < 1):
        raise IngestError(f"{subject} days as a spreadsheet does. Give --time-unit excel, or --time-unit s.")
    if np.all(numbers % 100 < 60) and step < 10 and middle < 240_000 and np.any(np.abs(steps - step - 40) < step):
        raise IngestError(f"{subject} hours, minutes and seconds. Give --time-format %H%M%S%.f, or --time-unit s.")
    file.note(f"The time column {name!r} has no unit and is taken as seconds (--time-unit).")
    return SECOND
