"""Dates and times of day, as text in their many spellings."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date

import polars as pl

from impulse.errors import IngestError
from impulse.ingestion.formats.clocks import UnclearUnitError
from impulse.ingestion.normalize.clock import SECOND
from impulse.ingestion.reader import LogFile

# These patterns serve both `re` and Polars.
_MONTHS = ["jan", "feb|fév", "mar|mär|mrz", "apr|avr", "may|mai", "jun|juin", "jul|juil", "aug|août", "sep", "oct|okt"]
_MONTHS += ["nov", "dec|dez|déc"]
MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?"
DATE = (
    r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.] ?(?:[0-9]{4}|[0-9]{2})"
    rf"|[0-9]{{1,2}}\.?[- /]?{MONTH}[- /,]*(?:[0-9]{{4}}|[0-9]{{2}})|{MONTH} +[0-9]{{1,2}},? +[0-9]{{4}}"
)
CLOCK = (
    r"(?P<first>[0-9]{1,3}):(?P<second>[0-9]{1,2})(?::(?P<third>[0-9]{1,2}))?(?:[.,:](?P<fraction>[0-9]+))?"
    r"(?:\s?(?P<half>[ap])\.?m\.?)?"
)
# Only abbreviations with one meaning: CST, IST and BST each have several.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3, "jst": 9, "kst": 9}
_ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
ZONE = rf"(?:utc|gmt)? ?[+-][0-9]{{1,2}}(?::?[0-9]{{2}})?|(?:{'|'.join(_ZONES)})\b"
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
STAMP = rf"(?i)^(?:{WEEKDAY},? +)?(?P<date>{DATE})?[t\s,_-]*(?:{CLOCK}\s*(?P<zone>{ZONE})?)?$"

_YEAR_LAST = r"(?i)([a-z]{3} +\d\d?) (\d\d:\d\d:\d\d(?:\.\d+)?(?: [ap]m)?(?: [a-z]{3,4}| gmt[+-][\d:]+)?) (\d{4})"
# Spellings that are brought into the usual one first.
_RESPELLED = {
    _YEAR_LAST: "${1} ${3} ${2}",
    r"^((?:19|20)\d\d)(\d\d)(\d\d)[T_ -](\d\d):?(\d\d):?(\d\d)(?:[.,]?(\d+))?": "${1}-${2}-${3} ${4}:${5}:${6}.${7}0",
    r"(^|\s)(\d\d?) ?h ?(\d\d) ?m(?:in|n)? ?(\d\d(?:[.,]\d+)?) ?s?$": "${1}${2}:${3}:${4}",
    r"(^|\s)(\d\d?)h(\d\d)$": "${1}${2}:${3}:00",
    r"^(\S*\d{4}\S* +\d\d?)\.(\d\d)\.(\d\d)": "${1}:${2}:${3}",
    r"^(\d{4})年(\d\d?)月(\d\d?)日": "${1}-${2}-${3}",
}
_DAYS = r"^(\d+) days?,? "  # As Python and pandas write a duration.


def year_before_clock(text: str) -> str:
    """Bring the spelling of C and Java into the usual order.

    >>> year_before_clock("Sat Dec 26 19:53:12 EST 2015")
    'Sat Dec 26 2015 19:53:12 EST'
    """
    return re.sub(_YEAR_LAST, r"\1 \3 \2", text)


def is_stamp(cell: str) -> bool:
    """Tell whether the text is a date, a time of day or a duration.

    >>> [is_stamp(cell) for cell in ("14h15m30", "20240316T141530", "0 days 00:00:01.5", "1.5")]
    [True, True, True, False]
    """
    if len(cell) >= 60 or not re.search(r"\d", cell):
        return False
    for pattern, usual in _RESPELLED.items():
        cell = re.sub(pattern, usual.replace("${", r"\g<").replace("}", ">"), cell)
    match = re.match(STAMP, re.sub(_DAYS, "", cell))
    return bool(match and (match["date"] or match["first"]))


def parse_dates(texts: Collection[str], file: LogFile) -> dict[str, date | None]:
    """Return the date that each text stands for. All are taken to have day, month and year in the same order."""
    orders = [file.options.date_order] if file.options.date_order else ["dmy", "mdy"]
    if len(orders) > 1 and all("/" not in text and "-" not in text for text in texts):
        orders = ["dmy"]
    readings = [{text: _date(text, order) for text in texts} for order in orders]
    readings.sort(key=lambda reading: sum(day is None for day in reading.values()))
    first, last = readings[0], readings[-1]
    if first == last or (None in last.values() and None not in first.values()):
        return first
    for fits in (_are_consecutive, lambda days: file.date_in_name() in days):
        if len(fitting := [reading for reading in readings if fits({*filter(None, reading.values())})]) == 1:
            return fitting[0]
    example = next(text for text in texts if first[text] != last[text])
    raise IngestError(f"In the date {example!r}, day and month cannot be told apart. Give --date-order dmy or mdy.")


def _are_consecutive(days: Collection[date]) -> bool:
    return len(days) > 1 and (max(days) - min(days)).days == len(days) - 1


def _date(text: str, order: str) -> date | None:
    digits = re.findall("[0-9]+", text)
    named = [number for number, name in enumerate(_MONTHS, 1) if re.search(name, text, re.IGNORECASE)]
    order = "dy" if named else "ymd" if len(digits[0]) == 4 else order
    parts = {"m": named[0] if named else 0} | dict(zip(order, map(int, digits), strict=True))
    year = parts["y"] + (0 if parts["y"] > 99 else 2000 if parts["y"] < 70 else 1900)
    with suppress(ValueError):
        return date(year, parts["m"], parts["d"]) if 1678 <= year <= 2261 else None  # What nanoseconds can hold.
    return None


def zone_offset(text: str) -> int:
    """Return the seconds east of UTC.

    >>> zone_offset("EST"), zone_offset("+05:30")
    (-18000, 19800)
    """
    if offset := re.search(r"([+-])(\d\d?):?(\d\d)?$", text):
        return int(offset[1] + "1") * (int(offset[2]) * 3600 + int(offset[3] or 0) * 60)
    return _ZONES[text.lower()] * 3600


def parse_stamps(cells: pl.Series, file: LogFile, minutes_first: bool | None = None) -> pl.Series:
    """Return trimmed text as Datetime (in UTC if it names a zone), Date, Time or Duration; null where it is none.

    `minutes_first` tells whether a bare "12:30" is minutes and seconds.
    """
    if (quick := _common_spelling(cells)) is not None:
        return quick
    if (whole_days := cells.str.extract(_DAYS).cast(pl.Int64)).count():
        clock = parse_stamps(cells.str.replace(_DAYS, ""), file).to_physical()
        return (clock + whole_days.fill_null(0) * 86_400 * SECOND).cast(pl.Duration("ns"))
    parts = respelled(cells).str.extract_groups(STAMP).struct.unnest()
    if parts["date"].count() == 0:
        return _without_date(parts, cells, minutes_first)
    days = parts["date"].replace_strict(
        parse_dates(parts["date"].drop_nulls().unique(maintain_order=True).to_list(), file), return_dtype=pl.Date
    )
    if parts["first"].count() == 0:
        return days
    stamps = days.cast(pl.Datetime("ns")) + parts.select(_clock(False).fill_null(0)).to_series().cast(pl.Duration("ns"))
    zones = parts["zone"].drop_nulls().unique()
    if zones.is_empty():
        return stamps
    offsets = parts["zone"].replace_strict({text: zone_offset(text) * SECOND for text in zones}, return_dtype=pl.Int64)
    return (stamps - offsets.cast(pl.Duration("ns"))).dt.replace_time_zone("UTC")


def respelled(cells: pl.Series) -> pl.Series:
    """Only the spellings that the first cells have are looked for in all."""
    for pattern, usual in _RESPELLED.items():
        if cells.drop_nulls().head(1000).str.contains(pattern).any():
            cells = cells.str.replace(pattern, usual)
    return cells


def _clock(minutes_first: bool) -> pl.Expr:
    first, second, third = (pl.col(part).cast(pl.Int64) for part in ("first", "second", "third"))
    half = pl.col("half").str.to_lowercase()
    hours = pl.when(half.is_null()).then(first).otherwise(first % 12 + 12 * (half == "p").cast(pl.Int64))
    seconds = (hours * 60 + second) * 60 + third.fill_null(0)
    if minutes_first:
        seconds = pl.when(third.is_null()).then(first * 60 + second).otherwise(seconds)
    fraction = pl.col("fraction").str.slice(0, 9).str.pad_end(9, "0").cast(pl.Int64).fill_null(0)
    return pl.when(second < 60, third.fill_null(0) <= 60).then(seconds * SECOND + fraction)


def _without_date(parts: pl.DataFrame, cells: pl.Series, minutes_first: bool | None) -> pl.Series:
    short = parts["first"].is_not_null() & parts["third"].is_null() & parts["half"].is_null()
    if minutes_first is None and short.any():
        late_hour = (parts["first"].filter(short).cast(pl.Int64) > 23).any()
        minutes_first = parts["fraction"].filter(short).count() > 0 or late_hour
        if not minutes_first and parts["third"].count() == 0:
            raise UnclearUnitError(
                f"The time {cells.filter(short)[0]!r} may be hours and minutes, or minutes and seconds. "
                "Give --time-unit h for the first, or --time-unit min.",
                "h",
            )
    ticks = parts.select(_clock(bool(minutes_first))).to_series()
    if (early := cells.str.contains(r"^-\d")).any():  # Before a trigger.
        return (ticks * (1 - 2 * early.cast(pl.Int64))).cast(pl.Duration("ns"))
    is_elapsed = (minutes_first and short.any()) or (ticks >= 86_400 * SECOND).any()
    return ticks.cast(pl.Duration("ns") if is_elapsed else pl.Time)


def _common_spelling(cells: pl.Series) -> pl.Series | None:
    """Parse ISO text directly, which is many times quicker than taking it apart."""
    first = next(iter(cells.head(100).drop_nulls()), "")
    if match := re.fullmatch(r"(\d{4}-\d\d-\d\d([T ]))?\d\d:\d\d:\d\d(?:\.\d{1,9})?(Z|[+-]\d\d:\d\d)?", first):
        day, zone = f"%Y-%m-%d{match[2]}" if match[1] else "", "%#z" if match[3] else ""
        if day or not zone:
            parsed = parse_by_format(cells, f"{day}%H:%M:%S%.f{zone}")
            return parsed if parsed.null_count() == cells.null_count() else None
    return None


def parse_by_format(cells: pl.Series, pattern: str) -> pl.Series:
    pattern = pattern.replace(".%f", "%.f")  # As Python spells it.
    try:
        if re.search("%[YyFDs]", pattern):
            return cells.str.to_datetime(pattern, time_unit="ns", strict=False, cache=False)
        return cells.str.to_time(pattern, strict=False, cache=False)
    except pl.exceptions.PolarsError as error:
        raise IngestError(f"--time-format {pattern!r} cannot be used: {str(error).splitlines()[0]}") from None
