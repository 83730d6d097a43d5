"""A time that is spread over columns of numbers: year, month, day, hour, minute, second."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np
import polars as pl

from impulse.ingestion.formats.clocks import from_gps
from impulse.ingestion.formats.tabular.table import Column
from impulse.ingestion.formats.time_names import unit_of_time
from impulse.ingestion.normalize.clock import DAY
from impulse.ingestion.normalize.names import words
from impulse.time_units import FILE_UNITS

_PARTS = {
    "date": "date|datum|fecha|yyyymmdd",
    "year": "years?|yr|yy|yyyy|jahr|année|annee|año",
    "month": "months?|mo|mon|mm|monat|mois|mes",
    "day": "days?|dd|dy|tag|jour|día",
    "yearday": "doy|day of year|julian day|jday",
    "hour": "hours?|hh|hrs?|h|stunden?|std|heures?|hora",
    "minute": "minutes?|mins?|mm|mn|mi|m|minuten|minuto",
    "second": "seconds?|secs?|ss|s|sekunden?|sek|secondes?|segundo",
}
_PACKED = "time|zeit|uhrzeit|hh ?mm(?: ?ss)?|(?:hour|hr) min(?:ute)?"
_GPS_WEEK = r"(?:gps ?)?week(?: number| no)?|gwk|wnc?"
_OF_WEEK = r"(?:gps ?)?(?:i ?)?(?:tow|sow|(?:time|seconds?) of week)(?: m?s)?|gps (?:seconds?|secs?|time)"
_DATES = (("year", "month", "day"), ("year", "yearday"), ("date",))
_HIGHEST = {"year": 2115, "month": 12, "day": 31, "yearday": 366, "hour": 24, "minute": 59, "second": 60.999}


def with_parts_joined(columns: Sequence[Column], has_clock: bool) -> Sequence[Column]:
    """Return the columns with one of dates, times or both in the place of their parts.

    With `has_clock`, another column has the time of day, and only a date is looked for.
    """
    parts = _find_parts(columns)
    date = next((names for names in _DATES if set(names) <= parts.keys()), ())
    clock = () if has_clock else tuple(part for part in ("hour", "minute", "second") if part in parts)
    if clock[:2] != ("hour", "minute") and not (date and clock == ("hour",)):
        clock = ()
    used = {part: parts[part] for part in date + clock}
    numbers = pl.DataFrame({part: _numbers(column) for part, column in used.items()})
    if not used or not all(map(_fits, numbers)):
        return columns
    times = numbers.select(_joined(used)).to_series()
    last = max(used.values(), key=lambda column: column.position)
    joined = Column(last.position, "Time" if clock else "Date", None, times.dtype, times.clone, holds_times=True)
    return [joined if column is last else column for column in columns if column is last or column not in used.values()]


def with_half_days_joined(columns: Sequence[Column]) -> Sequence[Column]:
    """Return the columns with one of "AM" and "PM" put back behind its times."""
    for clock, half in pairwise(columns):
        if clock.holds_times and clock.dtype == half.dtype == pl.String:
            halves = half.load().drop_nulls().head(100)
            if len(halves) and halves.str.contains(r"(?i)^\s*[ap]m\s*$").all():
                joined = replace(clock, load=(clock.load() + half.load()).clone)
                return [joined if column is clock else column for column in columns if column is not half]
    return columns


def with_packed_clock(columns: Sequence[Column]) -> Sequence[Column]:
    """Beside a date in numbers, such as 20240816, a time of 141559 or of 1415 is a time of day."""
    parts = _find_parts(columns)
    date = next((names for names in _DATES if set(names) <= parts.keys()), ())
    if not date or "minute" in parts or not all(_fits(_numbers(parts[part]).alias(part)) for part in date):
        return columns
    named = [column for column in columns if re.fullmatch(_PACKED, words(column.name))]
    behind = [column for column in columns if column.position == max(parts[part].position for part in date) + 1]
    time = next(iter(named or behind), None)
    if time is None or time.holds_times or (time.unit and not re.match("(?i)hh|[a-z]{2,3}t$|utc", time.unit)):
        return columns
    packed = _numbers(time)
    has_seconds = (packed > 2400).any() or (packed % 1 > 0).any() or "ss" in f"{time.name} {time.unit}".lower()
    has_seconds |= (packed < 100).all() or bool(re.match(r"\s*\d{6}", str(time.load().first())))
    packed = packed if has_seconds else packed * 100
    clock = pl.DataFrame({"hour": packed // 10_000, "minute": packed // 100 % 100, "second": packed % 100})
    if not all(map(_fits, clock)) or not (named or (not has_seconds and _passes_hours_evenly(clock))):
        return columns
    if clock["hour"].max() == clock["minute"].max() == 0 and date != ("date",):
        return columns  # Plain seconds.
    others = [column for column in columns if column is not time]
    split = [Column(time.position, part.name, None, part.dtype, part.clone) for part in clock]
    return sorted(with_parts_joined([*split, *others], has_clock=False), key=lambda column: column.position)


def _passes_hours_evenly(clock: pl.DataFrame) -> bool:
    """Under a name that says nothing, only the step from 859 to 900 shows hours and minutes."""
    steps = np.diff((clock["hour"] * 60 + clock["minute"]).drop_nulls().to_numpy()) % 1440
    if clock["hour"].drop_nulls().n_unique() < 2:
        return False
    return bool(0 < (usual := np.median(steps)) <= 360 and np.mean(steps == usual) > 0.8)


def with_gps_week(columns: Sequence[Column]) -> Sequence[Column]:
    """Return the columns with one of times in the place of the seconds of a GPS week."""
    week = next((column for column in columns if re.fullmatch(_GPS_WEEK, words(column.name))), None)
    within = week and next((column for column in columns if re.fullmatch(_OF_WEEK, words(column.name))), None)
    if not week or not within:
        return columns
    tick = FILE_UNITS[unit_of_time(within.name, within.unit) or ("ms" if words(within.name).startswith("i") else "s")]
    weeks, ticks = _numbers(week), _numbers(within) * tick
    # A receiver that has no fix yet writes week 0.
    if not (
        weeks.is_between(1024, 7000).any() and weeks.is_between(0, 7000).all() and ticks.is_between(0, 7 * DAY).all()
    ):
        return columns
    gps = weeks.cast(pl.Int64) * 7 * DAY + ticks.round().cast(pl.Int64)
    times = pl.Series(from_gps(gps.fill_null(0).to_numpy())).set(gps.is_null(), None).cast(pl.Datetime("ns", "UTC"))
    joined = Column(within.position, "GPS time", None, times.dtype, times.clone, holds_times=True)
    return [joined if column is within else column for column in columns]


@lru_cache(maxsize=4096)
def _is_part(name: str) -> bool:
    return any(re.fullmatch(spelling, words(name)) for spelling in _PARTS.values())


def _find_parts(columns: Sequence[Column]) -> dict[str, Column]:
    parts: dict[str, Column] = {}
    for column in (column for column in columns if _is_part(column.name) and not column.holds_times):
        fitting = [part for part in _PARTS if part not in parts and re.fullmatch(_PARTS[part], words(column.name))]
        if fitting:  # "mm" is the minute after an hour, and else the month.
            parts[fitting[-1 if "hour" in parts else 0]] = column
    return parts


def _numbers(column: Column) -> pl.Series:
    if column.dtype.is_nested():
        return pl.repeat(None, len(column.load()), dtype=pl.Float64, eager=True)
    return column.load().cast(pl.String).str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False)


def _fits(cells: pl.Series) -> bool:
    is_whole = cells.name == "second" or (cells % 1 == 0).all()
    lowest, highest = (19_700_101, 21_151_231) if cells.name == "date" else (0, _HIGHEST[cells.name])
    return bool(cells.count() and is_whole and cells.is_between(lowest, highest).all())


def _joined(parts: Collection[str]) -> pl.Expr:
    lengths = {"hour": 3600e9, "minute": 60e9, "second": 1e9}
    ticks = sum((pl.col(part) * lengths[part] for part in lengths if part in parts), pl.lit(0.0)).round().cast(pl.Int64)
    if "date" in parts:
        text, pattern = pl.col("date").cast(pl.Int32).cast(pl.String), "%Y%m%d"
    elif "year" in parts:
        year = pl.col("year") + pl.when(pl.col("year") < 70).then(2000).when(pl.col("year") < 100).then(1900).otherwise(
            0
        )
        rest, pattern = (["yearday"], "%Y-%j") if "yearday" in parts else (["month", "day"], "%Y-%m-%d")
        text = pl.concat_str(year.cast(pl.Int32), pl.col(rest).cast(pl.Int32), separator="-")
    else:
        return (ticks % DAY).cast(pl.Time)
    days = text.str.to_date(pattern, strict=False)
    return days.cast(pl.Datetime("ns")) + ticks.cast(pl.Duration("ns")) if "hour" in parts else days
