"""From a time column to an axis."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import polars as pl

from impulse.errors import IngestError
from impulse.ingestion.formats.clocks import UnclearUnitError, counted_times
from impulse.ingestion.formats.tabular.dates import STAMP, ZONE, parse_by_format, parse_stamps, zone_offset
from impulse.ingestion.formats.tabular.numbers import to_numbers, trimmed
from impulse.ingestion.formats.tabular.table import Column, LogTable
from impulse.ingestion.formats.tabular.time_columns import TimeColumn
from impulse.ingestion.formats.time_names import scaled_tick, unit_of_time
from impulse.ingestion.normalize.clock import DAY, HOUR, SECOND, Times, TimesOfDay, nanoseconds
from impulse.ingestion.normalize.names import words
from impulse.ingestion.reader import Axis, LogFile
from impulse.time_units import FILE_UNITS

_SPREADSHEET_EPOCH = 25_569  # 1970-01-01, as spreadsheets count days.
_MATLAB_EPOCH = 719_529
_MINUTE = 60 * SECOND


def read_axis(time: TimeColumn, table: LogTable, file: LogFile, unit: str | None, pattern: str | None) -> Axis | None:
    """Return the axis, at NaT where a row has no time, or `None` if none has. `unit` and `pattern` are the user's."""
    column = time.column
    is_plain = not (unit or pattern or time.fraction or scaled_tick(column.label, column.declared_unit))
    if is_plain and column.floats is not None and (own := unit_of_time(column.name, column.unit)):
        counted = counted_times(column.floats, column.name, own, file, _day_in_header(table, file))
        return Axis(counted, table.preamble.start(file))  # What follows gives the same, by way of Polars.
    times = _typed(time.column, table, file, unit, pattern)
    if time.day and times.dtype == pl.Time:
        days = _typed(time.day, table, file).forward_fill()
        times = days.cast(pl.Datetime("ns")) + times.to_physical().cast(pl.Duration("ns"))
    times = times.cast(pl.Datetime("ns")) if times.dtype == pl.Date else times
    if time.fraction and not (times.to_physical() % SECOND).cast(pl.Boolean).any():
        parts = _typed(time.fraction, table, LogFile(file.path)).to_physical().fill_null(0)
        times = (times.to_physical() + parts).cast(times.dtype)
    if times.count() == 0:
        return None
    if isinstance(times.dtype, pl.Datetime):
        axis = Axis(
            times.to_physical().cast(pl.Datetime(times.dtype.time_unit)).to_numpy(), local=not times.dtype.time_zone
        )
    elif times.dtype == pl.Time:
        axis = _from_times_of_day(times, table, file)
    else:
        return Axis(times.to_numpy(), table.preamble.start(file))
    if not axis.local:
        return axis
    offset: Times | int | None
    if (offset := _zones_in_rows(table)) is None and (offset := _zone_beside(time.column, axis, table, file)) is None:
        return axis
    return replace(axis, times=axis.times - np.asarray(offset).astype("timedelta64[s]"), local=False)


def advances(axis: Axis) -> bool:
    """Tell an axis from a column of durations, and from stamps that a spreadsheet has rounded to one number."""
    ticks = axis.times.view(np.int64)
    if len(ticks) < 20:
        return True
    steps, third = np.diff(ticks[:10_000]), len(ticks) // 3
    if 4 * min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) > len(steps):
        return bool(np.quantile(ticks[:third], 0.75) < np.quantile(ticks[-third:], 0.25))
    return bool(steps.any() or ticks.min() < ticks.max())


def _zones_in_rows(table: LogTable) -> Times | None:
    """Return each row's seconds east of UTC, if a column has them."""
    for column in table.columns:
        if re.fullmatch("time ?zone|zeitzone|tz|utc offset", words(column.name)) and not column.dtype.is_nested():
            cells = trimmed(column.load()).forward_fill().backward_fill()
            if not cells.has_nulls() and cells.str.contains(f"(?i)^(?:{ZONE})$").all():
                offsets = {text: zone_offset(text) for text in cells.unique()}
                if max(map(abs, offsets.values())) <= 14 * 3600:
                    return cells.replace_strict(offsets, return_dtype=pl.Int64).to_numpy()
    return None


def _zone_beside(column: Column, axis: Axis, table: LogTable, file: LogFile) -> int | None:
    """Return the seconds east of UTC that a time of day, the heading or the header names."""
    first = re.match(STAMP, str(next(iter(column.load().head(100).drop_nulls()), "")).strip())
    heading = f"{column.label} {column.declared_unit}".replace("_", " ")
    if first and first["zone"]:
        return zone_offset(first["zone"])
    if zone := re.search(r"(?i)\b(?:utc|gmt)(?:[+-]\d\d?(?::?\d\d)?)?", heading):
        return zone_offset(zone[0])
    start = table.preamble.start(file) if isinstance(axis, TimesOfDay) else None
    offset = start.utcoffset() if start else None
    return table.preamble.zone_offset if offset is None else int(offset.total_seconds())


def _from_times_of_day(times: pl.Series, table: LogTable, file: LogFile) -> Axis:
    clock = _past_midnights(times.drop_nulls().to_physical().to_numpy())
    elapsed = np.full(len(times), "NaT", "timedelta64[ns]")
    elapsed[times.is_not_null().to_numpy()] = clock
    start = table.preamble.start(file)
    if _starts_at_zero(clock) and _is_stopwatch(clock, start := start or file.start_in_name()):
        return Axis(elapsed, start)
    if _time_of_day(start) - clock[0] > DAY * 0.9 and clock[:2].max() < DAY * 0.1:
        elapsed += DAY  # The header was written just before midnight.
    day = _day(table, file)
    return TimesOfDay(elapsed) if day is None else TimesOfDay(np.datetime64(day, "ns") + elapsed, local=True)


def _time_of_day(start: datetime | None) -> int:
    return (start.hour * 60 + start.minute) * _MINUTE if start else 0


def _starts_at_zero(clock: Times) -> bool:
    is_stray = len(clock) > 2 and clock[1] - clock[0] > max(HOUR, 100 * (clock[2] - clock[1]))
    return bool(clock[0] < _MINUTE and not is_stray)


def _is_stopwatch(clock: Times, start: datetime | None) -> bool:
    started = _time_of_day(start)
    return started > _MINUTE and (clock[0] == 0 or started < DAY - 10 * _MINUTE)


def _past_midnights(clock: Times) -> Times:
    """A time of day that falls by hours is on the next day. By less, the clock was set back; to 0, a lap began."""
    steps = np.diff(clock)
    if not np.any(np.abs(steps) > HOUR):
        return clock
    # One wild stamp must not turn the calendar for all that follow.
    is_far = np.abs(np.abs(steps) - DAY // 2) < DAY // 2 - HOUR
    lone = np.flatnonzero(is_far[:-1] & is_far[1:] & ((steps[:-1] + steps[1:]) % DAY <= HOUR)) + 1
    steady = clock.copy()
    steady[lone] = clock[lone - 1]
    steps = np.diff(steady)
    is_by_day = not _starts_at_zero(clock) and np.count_nonzero(steps < 0) <= np.count_nonzero(steps > 0)
    falls = steps < (-1.25 * HOUR if is_by_day else -DAY // 2)
    days = np.append(0, np.cumsum(falls.astype(np.int64) - (steps > DAY * 0.9)))
    result: Times = clock + DAY * days
    return result


def _day(table: LogTable, file: LogFile) -> date | None:
    if day := table.preamble.day(file):
        file.note("The date comes from the file's header.")
    elif day := file.date_in_name():
        file.note(f"The date comes from {file.dated_by}.")
    return day


def _typed(
    column: Column, table: LogTable, file: LogFile, given: str | None = None, pattern: str | None = None
) -> pl.Series:
    cells = column.load()
    if cells.dtype.is_temporal():
        return cells
    if pattern:
        return parse_by_format(trimmed(cells), pattern)
    if column.holds_times:
        hint = given or {"hh:mm": "h", "mm:ss": "min"}.get((column.unit or "").lower())
        return parse_stamps(trimmed(cells), file, None if hint is None else hint != "h")
    unit = given or unit_of_time(column.name, column.unit) or _unit_in_header(table)
    if not unit and (packed := _packed_format(cells, table, file)):
        file.note(f"The times in {column.name!r} are read as {packed} (--time-format, --time-unit).")
        return parse_by_format(trimmed(cells), packed)
    if not cells.dtype.is_numeric():
        cells, beside = _numbers(cells, column.name, table, file)
        unit = unit or unit_of_time("", beside)
    if not cells.dtype.is_integer():
        cells = cells if cells.dtype == pl.Float64 else cells.cast(pl.Float64)
        cells = cells.fill_nan(None) if np.isnan(cells.to_numpy()).any() else cells
    if not given and (tick := scaled_tick(column.label, column.declared_unit)):
        cells, unit = cells * tick, "ns"
    if cells.count() == 0:
        return pl.Series(dtype=pl.Duration("ns")).clear(len(cells))
    known = cells.drop_nulls() if cells.has_nulls() else cells
    if unit == "excel":
        times = _from_spreadsheet(known)
    elif unit == "datenum":  # A double holds MATLAB's days to 10 µs.
        times = pl.Series(nanoseconds(np.rint((known.to_numpy() - _MATLAB_EPOCH) * 864e6), 10**5)).cast(
            pl.Datetime("ns")
        )
    else:
        times = pl.Series(counted_times(known.to_numpy(), column.name, unit, file, _day_in_header(table, file)))
        if not unit and not column.unit:
            _check_header_step(known, column, table)
    return times.clear(len(cells)).scatter(cells.is_not_null().arg_true(), times) if cells.has_nulls() else times


def _day_in_header(table: LogTable, file: LogFile) -> date | None:
    with suppress(IngestError):  # It is only a hint, so its spelling is no reason to refuse the file.
        return table.preamble.day(LogFile(file.path, file.options))
    return None


def _unit_in_header(table: LogTable) -> str | None:
    lines = (" ".join(row) for row in table.preamble.rows)
    matches = (re.fullmatch(r"(?i)\W*(?:time|x|horizontal)[ _]?units?[\s:=]+(\S+)\s*", line) for line in lines)
    return next((unit_of_time("", match[1]) for match in matches if match), None)


def _check_header_step(numbers: pl.Series, column: Column, table: LogTable) -> None:
    """Bare numbers are no seconds if the header's step is theirs in another unit, or if they count the rows."""
    step, own = table.preamble.step(column.position), numbers.head(1000).diff().median()
    if not step or not isinstance(own, float) or own <= 0 or 0.5 < step / own < 2 or abs(numbers[0]) > 9e8:
        return
    if own == 1 or any(0.9 < own * tick / SECOND / step < 1.1 for tick in FILE_UNITS.values()):
        raise UnclearUnitError(
            f"The time column {column.name!r} has no unit and steps by {own:g}, but the header has a step of "
            f"{step:g} s. Give --time-unit s, ms, us or ns."
        )


def _packed_format(cells: pl.Series, table: LogTable, file: LogFile) -> str | None:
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


def _numbers(cells: pl.Series, name: str, table: LogTable, file: LogFile) -> tuple[pl.Series, str | None]:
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


def _from_spreadsheet(cells: pl.Series) -> pl.Series:
    """Spreadsheets count in days, and keep no more than milliseconds."""
    numbers = cells.to_numpy()
    has_days = numbers.max() > 1
    ticks = pl.Series(nanoseconds(np.rint((numbers - has_days * _SPREADSHEET_EPOCH) * 86_400_000.0), 10**6))
    return ticks.cast(pl.Datetime("ns")) if has_days else (ticks % DAY).cast(pl.Time)
