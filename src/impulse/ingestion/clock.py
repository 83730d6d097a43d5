"""From the times that a file gives to epoch nanoseconds, whatever the computer's own zone is."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import polars as pl
from numpy.typing import NDArray

from impulse.errors import DefinitionError, IngestError, suggest
from impulse.ingestion.reader import Axis, LogFile

Times: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

SECOND = 10**9
DAY = 86_400 * SECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LABVIEW_EPOCH = -2_082_844_800
# No recording lasts twenty years, so an axis that starts this late holds Unix time.
_UNIX_FROM = 20 * 365 * DAY
_FURTHEST = 4.6e18  # Half of int64, so that the difference of two times fits too.


def zone(name: str) -> tzinfo:
    """Return the zone of an IANA name or of an offset such as "+02:00"."""
    if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])([01]?\d)(?::?([0-5]\d))?", name, re.IGNORECASE):
        return timezone(int(offset[1] + "1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    if name.upper() == "UTC":
        return UTC
    known = available_timezones() if name.count("/") == 0 else ()
    try:
        if name != "localtime" and (not known or name in known):
            return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        pass
    raise DefinitionError(f"{name!r} is not a time zone. {suggest(name, available_timezones() - {'localtime'})}")


def as_text(time: int) -> str:
    """Return epoch nanoseconds as UTC, to the millisecond.

    >>> as_text(1_500_000_000_250_000_000)
    '2017-07-14 02:40:00.250'
    """
    return str(np.datetime64(time // 10**6, "ms")).replace("T", " ")


def is_real(time: int) -> bool:
    """Tell a start time from that of a clock that was never set, which starts anew on some 1 January."""
    moment = _EPOCH + timedelta(microseconds=time // 1000)
    new_year = datetime(round(moment.year + moment.month / 12), 1, 1, tzinfo=UTC)
    return moment.year > 2000 and abs(moment - new_year) > timedelta(hours=15) and time % DAY != 0


def nanoseconds(numbers: NDArray[Any], tick: int = SECOND) -> Times:
    """Convert finite numbers, of which one is `tick` nanoseconds."""
    if len(numbers) == 0:
        return np.empty(0, np.int64)
    largest = _check_range(max(-float(numbers.min()), float(numbers.max())) * tick)
    if numbers.dtype.kind != "f":
        return numbers.astype(np.int64) * tick
    # A double holds Unix time to a quarter of a microsecond; finer digits are noise.
    grain = 1000 if largest > 2**53 else 1
    scaled = np.multiply(numbers, tick / grain, dtype=np.float64)
    result: Times = np.rint(scaled, out=scaled).astype(np.int64)
    return result if grain == 1 else np.multiply(result, grain, out=result)


def from_labview(seconds: NDArray[Any], file: LogFile) -> NDArray[Any] | None:
    """Return Unix time if the seconds count from 1904: they are the years 1999 to 2062 then, and else after 2064."""
    if len(seconds) == 0 or not 3e9 < seconds[0] < 5e9:
        return None
    file.note("Its times count from 1904, as LabVIEW's do.")
    return np.asarray(seconds + _LABVIEW_EPOCH)


def epoch_times(axis: Axis, file: LogFile) -> tuple[Times, Mask | None]:
    """Return the axis's times in file order, and which readings have one, unless all do."""
    raw = np.asarray(axis.times)
    known = np.isfinite(raw)
    kept = None if known.all() else known
    raw = raw if kept is None else raw[kept]
    if len(raw) == 0:
        return np.empty(0, np.int64), kept
    if raw.dtype.kind in "mM":
        tick = np.timedelta64(1, np.datetime_data(raw.dtype)[0]) // np.timedelta64(1, "ns")  # type: ignore[call-overload]
        times = nanoseconds(raw.view(np.int64), int(tick))
    else:
        times = nanoseconds(raw)
    if raw.dtype.kind == "M":
        return _from_wall_clock(times, file) if axis.local else times, kept
    if times[len(times) // 2] >= _UNIX_FROM:
        file.note("The time axis holds Unix time.")
    elif axis.start is None:
        file.note("There is no start date, so time counts from 0 (shown as 1970-01-01).")
    else:
        start = _instant(axis.start, file)
        _check_range(abs(start + int(times.max())))
        times += start
    return times, kept


def _check_range(time: float) -> float:
    if time > _FURTHEST:
        raise IngestError("It has times beyond the year 2115. If they are not in seconds, give --time-unit.")
    return time


def _instant(start: datetime | np.datetime64, file: LogFile) -> int:
    if isinstance(start, np.datetime64):
        return int(start.astype("datetime64[ns]").astype(np.int64))
    if start.tzinfo is None:
        start = start.replace(tzinfo=_assumed_zone(file))
    return (start - _EPOCH) // timedelta(microseconds=1) * 1000


def _assumed_zone(file: LogFile) -> tzinfo:
    file.note(f"Times have no zone and are taken as {file.options.tz} (--tz).")
    return zone(file.options.tz)


def _from_wall_clock(times: Times, file: LogFile) -> Times:
    place = _assumed_zone(file)
    if (offset := place.utcoffset(None)) is not None:
        return times - offset // timedelta(seconds=1) * SECOND
    wall = pl.Series(times).cast(pl.Datetime("ns"))
    first, second = (
        wall.dt.replace_time_zone(str(place), ambiguous=choice, non_existent="null").to_physical()
        for choice in ("earliest", "latest")
    )
    if first.has_nulls():
        missing = as_text(int(times[first.is_null().arg_true()[0]]))
        raise IngestError(f"Clocks in {place} skip {missing}, so the logger's was in another zone. Check --tz.")
    result = first.to_numpy(writable=True)
    twice = np.flatnonzero((first != second).to_numpy())
    for hour in np.split(twice, np.flatnonzero(np.diff(times[twice]) > DAY) + 1):
        if (repeat := _second_pass(times, hour)) is not None:
            result[repeat] = second.to_numpy()[repeat]
            file.note("The clock went back an hour during the recording; file order tells the two hours apart.")
    return result


def _second_pass(times: Times, hour: NDArray[np.intp]) -> NDArray[np.intp] | None:
    """Return the rows of a repeated hour that come after the clock was set back."""
    steps = np.diff(times[hour])
    back = np.flatnonzero(steps <= -SECOND)
    if len(back):
        return hour[back[0] + 1 :]
    return hour[1:] if len(hour) == 2 and steps[0] == 0 else None  # An hourly log.
