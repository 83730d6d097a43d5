"""Channels of times in binary logs. They go by the same names and units as a table's time column."""

from impulse.errors import IngestError
from impulse.ingestion.clock import SECOND
from impulse.ingestion.formats.time_names import TICKS, names_time, unit_of_time
from impulse.ingestion.reader import LogFile

NO_TIME = "no time axis (give --time-column or --sample-rate)"


def is_time_name(name: str, unit: str | None) -> bool:
    """Tell whether a channel is called as an axis of time is. A capital T is a temperature.

    >>> [is_time_name(name, None) for name in ("Time [s]", "t", "T", "Injection time")]
    [True, True, False, False]
    """
    return name != "T" and names_time(name, unit) and (not unit or unit == "-" or seconds_per(unit) is not None)


def seconds_per(unit: str | None) -> float | None:
    """Return the length of a unit of time, or None for any other unit."""
    known = unit_of_time("", unit)
    return TICKS[known] / SECOND if known else None


def seconds_per_count(name: str, unit: str | None, file: LogFile) -> float:
    """Return the length of the unit of an ordinary channel that serves as the time axis."""
    known = file.options.time_unit or unit_of_time(name, unit)
    if known is None:
        file.note(f"The times in {name!r} have no unit and are taken as seconds (--time-unit).")
    elif known not in TICKS:
        raise IngestError(f"--time-unit {known} is for spreadsheets only.")
    return TICKS[known or "s"] / SECOND
