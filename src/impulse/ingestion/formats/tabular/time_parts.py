"""A time that is spread over columns of numbers: year, month, day, hour, minute, second."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import polars as pl

from impulse.ingestion.clock import DAY
from impulse.ingestion.formats.tabular.table import Column
from impulse.ingestion.formats.time_names import unit_of_time
from impulse.ingestion.names import words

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
    """Beside a date such as 20240816, a time of 141559 is a time of day."""
    date = _find_parts(columns).get("date")
    time = next((column for column in columns if words(column.name) in ("time", "zeit", "uhrzeit")), None)
    if (
        not date
        or not time
        or time.holds_times
        or unit_of_time("", time.unit)
        or not _fits(_numbers(date).alias("date"))
    ):
        return columns
    packed = _numbers(time)
    parts = pl.DataFrame({"hour": packed // 10_000, "minute": packed // 100 % 100, "second": packed % 100})
    if not all(map(_fits, parts)):
        return columns
    times = parts.select(_joined(parts.columns)).to_series()
    clock = replace(time, dtype=times.dtype, load=times.clone, holds_times=True)
    return [clock if column is time else column for column in columns]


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
