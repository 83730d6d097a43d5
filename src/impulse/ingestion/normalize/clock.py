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
Rows: TypeAlias = NDArray[np.intp]

SECOND = 10**9
HOUR = 3600 * SECOND
DAY = 24 * HOUR
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# No recording lasts twenty years, so an axis that starts this late holds Unix time.
UNIX_FROM = 20 * 365 * DAY
FURTHEST = 4.6e18  # Half of int64, so that the difference of two times fits too.
_ENOUGH_ROWS = 20_000
STRAYS = "Readings whose time does not fit their neighbours' are left out."


class TimesOfDay(Axis):
    """An axis whose rows name no day. If the file names none either, it is `timedelta64` and is moved to start at 0."""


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


def some_rows(count: int) -> Rows:
    """Return the numbers below `count`; of many, a fair sample."""
    return np.arange(count) if count < _ENOUGH_ROWS else np.random.default_rng(0).integers(count, size=_ENOUGH_ROWS)


def median(numbers: NDArray[Any]) -> float:
    """Return the median of a few numbers that are not NaN, without the overhead of NumPy's."""
    ordered = np.sort(numbers)
    return (float(ordered[(len(ordered) - 1) // 2]) + float(ordered[len(ordered) // 2])) / 2


def usual_step(times: Times) -> int:
    """Return the median forward step, or 0 if there is none."""
    at = some_rows(len(times) - 1)
    steps = times[at + 1] - times[at]
    steps = steps[steps > 0]
    half = (len(steps) - 1) // 2
    return int(np.partition(steps, half)[half]) if len(steps) else 0


def in_range(numbers: NDArray[Any], tick: int) -> Mask:
    """Tell which numbers can be times: not NaN, nor one of a few that are far too large. Many are a wrong unit."""
    known: Mask = np.isfinite(numbers)
    limit = FURTHEST / tick
    if len(numbers) and not -limit <= numbers.min() <= numbers.max() <= limit:
        wild = known & ((numbers < -limit) | (numbers > limit))
        known &= ~wild | (4 * np.count_nonzero(wild) > len(numbers))
    return known


def own_times(axis: Axis, file: LogFile) -> tuple[Times, Mask | None]:
    """Return the axis's nanoseconds in file order, without its start, and which readings have one, unless all do."""
    raw, tick = np.asarray(axis.times), SECOND
    if is_typed := raw.dtype.kind in "mM":
        tick = int(np.timedelta64(1, np.datetime_data(raw.dtype)[0]) // np.timedelta64(1, "ns"))  # type: ignore[call-overload]
    numbers = raw.view(np.int64) if is_typed else raw
    known = in_range(numbers, tick) & ~np.isnat(raw) if is_typed else in_range(numbers, tick)
    kept = None if known.all() else known
    if kept is not None and np.isfinite(raw[~kept]).any():
        file.warn(STRAYS)
    times = nanoseconds(numbers if kept is None else numbers[kept], tick)
    return _from_wall_clock(times, file) if axis.local and raw.dtype.kind == "M" and len(times) else times, kept


def has_full_dates(axis: Axis, times: Times) -> bool:
    """Tell whether each of the axis's `own_times` names its day, in words or as Unix time."""
    return not isinstance(axis, TimesOfDay) and (np.asarray(axis.times).dtype.kind == "M" or _is_unix(times))


def since_epoch(times: Times, axis: Axis, file: LogFile) -> Times:
    """Add the axis's start to its `own_times`, in place."""
    if np.asarray(axis.times).dtype.kind == "M" or len(times) == 0:
        return times
    if _is_unix(times):
        file.note("The time axis holds Unix time.")
        return times
    start = axis.start
    if isinstance(axis, TimesOfDay):
        times -= times.min()
    elif start is None and (start := file.start_in_name()):
        file.note(f"The start comes from {file.dated_by}.")
    if start is None:
        file.note("There is no start date, so time counts from 0 (shown as 1970-01-01).")
    else:
        instant = _instant(start, file)
        _check_range(abs(instant + int(times.max())))
        times += instant
    return times


def epoch_times(axis: Axis, file: LogFile) -> tuple[Times, Mask | None]:
    """Return the axis's times in file order, and which readings have one, unless all do."""
    times, kept = own_times(axis, file)
    return since_epoch(times, axis, file), kept


def _is_unix(times: Times) -> bool:
    return len(times) > 0 and median(times[:: len(times) // 100 + 1]) >= UNIX_FROM


def _check_range(time: float) -> float:
    if time > FURTHEST:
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


def _second_pass(times: Times, hour: Rows) -> Rows | None:
    """Return the rows of a repeated hour that come after the clock was set back."""
    steps = np.diff(times[hour])
    back = np.flatnonzero(steps <= -SECOND)
    if len(back):
        return hour[back[0] + 1 :]
    return hour[1:] if len(hour) == 2 and steps[0] == 0 else None  # An hourly log.
