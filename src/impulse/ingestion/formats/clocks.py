"""Numbers that count time, in any format: their unit, and the day that they count from."""

import re
import time
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impulse.errors import IngestError
from impulse.ingestion.formats.time_names import names_time, unit_of_time
from impulse.ingestion.normalize.clock import DAY, FURTHEST, SECOND, Times, in_range, median, nanoseconds
from impulse.ingestion.reader import LogFile
from impulse.time_units import FILE_UNITS

NO_TIME = "no time axis (give --time-column or --sample-rate)"
GPS_EPOCH = 315_964_800 * SECOND  # 1980-01-06.

_UNIX_YEARS = (9e8 * SECOND, 4.2e9 * SECOND)  # 1998 to 2103.
_LABVIEW_EPOCH = -2_082_844_800 * SECOND
# GPS time was 12 s ahead of UTC before the first of these days, and gained a second on each.
_LEAPS = np.array(["1999-01", "2006-01", "2009-01", "2012-07", "2015-07", "2017-01"], "datetime64[ns]").view(np.int64)


class UnclearUnitError(IngestError):
    """It is unclear what a clock counts. Another clock may show it, once this one is read in the unit `guess`."""

    def __init__(self, message: str, guess: str = "us") -> None:
        super().__init__(message)
        self.guess = guess


def is_time_name(name: str, unit: str | None) -> bool:
    """Tell whether a channel is called as an axis of time is. A capital T is a temperature.

    >>> [is_time_name(name, None) for name in ("Time [s]", "t", "T", "Injection time")]
    [True, True, False, False]
    """
    return name != "T" and names_time(name, unit) and (not unit or unit == "-" or seconds_per(unit) is not None)


def seconds_per(unit: str | None) -> float | None:
    """Return the length of a unit of time, or None for any other unit."""
    known = unit_of_time("", unit)
    return FILE_UNITS[known] / SECOND if known else None


def counted_times(
    numbers: NDArray[Any], name: str, unit: str | None, file: LogFile, day: date | None = None
) -> NDArray[np.timedelta64]:
    """Return numbers as times, since 1970 if they count from some epoch. `unit` is a choice of `--time-unit`.

    NaN becomes NaT, and so do a few numbers that are too large to be times. `day` is the one in the file's header.
    """
    known = np.isfinite(numbers)
    if not known.any():
        return np.full(len(numbers), "NaT", "timedelta64[ns]")
    some = numbers[:10_000][known[:10_000]] if known[:10_000].any() else numbers[known][:10_000]
    tick = _tick(unit) if unit else _guess_tick(some.astype(np.float64), name, file)
    middle = median(some) * tick
    if middle > FURTHEST and not file.options.time_unit and (true_tick := unix_tick(middle / tick)):
        guess = next(key for key in FILE_UNITS if FILE_UNITS[key] == true_tick)
        raise UnclearUnitError(
            f"{name!r} has times beyond the year 2115. If it counts {guess}, give --time-unit.", guess
        )
    if tick == SECOND and 3e9 < middle / SECOND < 5e9 and unit != "unix":
        # These are the years 1999 to 2062, and as Unix time would be after 2064.
        file.note("Its times count from 1904, as LabVIEW's do.")
        numbers = numbers + np.int64(_LABVIEW_EPOCH // SECOND)
    known = in_range(numbers, tick)
    times = nanoseconds(numbers if known.all() else numbers[known], tick)
    if unit == "gps" or (unit != "unix" and _is_gps(name, middle, day, file)):
        file.note(f"{name!r} is taken as GPS time and turned into Unix time (--time-unit unix or gps).")
        times = from_gps(times)
    if known.all():
        return times.view("timedelta64[ns]")
    result = np.full(len(known), "NaT", "timedelta64[ns]")
    result[known] = times
    return result


def from_gps(times: Times) -> Times:
    """Return Unix time for GPS time."""
    ahead = (12 + np.searchsorted(_LEAPS + np.arange(13, 19) * SECOND, times + GPS_EPOCH, side="right")) * SECOND
    result: Times = times + GPS_EPOCH - ahead
    return result


def unix_tick(number: float) -> int | None:
    """Return the nanoseconds of the unit in which the number is a Unix time of our era, if there is one."""
    return next((tick for tick in (SECOND, 10**6, 10**3, 1) if _UNIX_YEARS[0] < number * tick < _UNIX_YEARS[1]), None)


def _tick(unit: str) -> int:
    if unit in ("excel", "datenum"):
        raise IngestError(f"--time-unit {unit} is for tables only.")
    return FILE_UNITS.get(unit, SECOND)


def _is_gps(name: str, middle: float, day: date | None, file: LogFile) -> bool:
    """A date tells best. Many loggers put Unix time under a name with GPS in it, which shows in a date yet to come."""
    if middle < _UNIX_YEARS[0] - GPS_EPOCH or re.search("(?i)unix|utc", name):
        return False
    for known in filter(None, (day, file.name_date)):
        behind = float(np.datetime64(known, "ns").astype(np.int64)) - middle
        if abs(behind) < 30 * DAY:
            return False
        if abs(behind - GPS_EPOCH) < 2 * DAY:
            return True
    return "gps" in name.lower() and middle + GPS_EPOCH < time.time_ns() + DAY


def _guess_tick(numbers: NDArray[np.float64], name: str, file: LogFile) -> int:
    middle, steps = float(np.median(numbers)), np.abs(np.diff(numbers))
    step = float(np.median(steps[steps > 0])) if steps.any() else 1.0
    # Microseconds since a logger was switched on reach the same range, with steps that no slow logger would choose.
    odd_step = middle < 1e10 and step >= 1000 and 5 < step % 300 < 295
    if not odd_step and (tick := unix_tick(middle)):
        return tick
    subject = f"The time column {name!r} has no unit, and may count"
    if (36_526 < middle < 73_050 and step < 1e-3 - 1e-9) or (step < 2e-5 and 5000 * step < numbers[0] < 1):
        raise UnclearUnitError(
            f"{subject} days as a spreadsheet does. Give --time-unit excel, or --time-unit s.", "excel"
        )
    if np.all(numbers % 100 < 60) and step < 10 and middle < 240_000 and np.any(np.abs(steps - step - 40) < step):
        raise UnclearUnitError(f"{subject} hours, minutes and seconds. Give --time-format %H%M%S%.f, or --time-unit s.")
    if middle > 1e10 or (np.all(numbers % 1 == 0) and (step >= 10 or _is_uneven(numbers))):
        raise UnclearUnitError(
            f"{subject} seconds or milliseconds. Give --time-unit s, ms, us or ns, or --time-format."
        )
    file.note(f"The time column {name!r} has no unit and is taken as seconds (--time-unit).")
    return SECOND


def _is_uneven(numbers: NDArray[np.float64]) -> bool:
    """Pauses, restarts, stray zeros and a few missed rows leave steps even."""
    steps = np.diff(numbers)[numbers[:-1] != 0]
    steps = np.abs(steps[steps * np.sign(np.sign(steps).sum() + 0.5) > 0])
    if len(steps) < 2:
        return False
    usual = np.sort(steps)[(len(steps) - 1) // 2]
    steps = steps[steps <= 10 * usual]
    return bool(np.mean(steps == usual) < 0.75 or np.mean(steps % usual > 0) > 0.05)
