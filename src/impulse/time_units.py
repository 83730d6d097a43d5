"""The units of time and their spellings. The command's help is built from this, so it imports nothing heavy."""

from typing import Literal, NamedTuple, get_args


class _Unit(NamedTuple):
    nanoseconds: int
    typed: str  # Other spellings in a duration such as "2 sec".
    in_files: str  # Further ones in the headers of log files.


_MU = "\N{GREEK SMALL LETTER MU}"  # Looks like the micro sign.
_UNITS = {
    "ns": _Unit(1, "", "nsec nsecs nanos nanosec nanosecond nanoseconds"),
    "us": _Unit(10**3, f"µs {_MU}s", f"usec µsec {_MU}sec micros microsecond microseconds"),
    "ms": _Unit(10**6, "", "msec msecs millis millisecond milliseconds"),
    "s": _Unit(10**9, "sec second seconds", "secs sek sekunden"),
    "min": _Unit(60 * 10**9, "minute minutes", "mins minuten"),
    "h": _Unit(3600 * 10**9, "hr hour hours", "hrs"),
    "d": _Unit(86_400 * 10**9, "", "day days"),
}

# What silver's timestamps can count.
TimeUnit = Literal["s", "ms", "us", "ns"]
TICK_UNITS: tuple[str, ...] = get_args(TimeUnit)

# What a log file's clock can count: each unit's nanoseconds, and the unit that each word stands for.
FILE_UNITS = {name: unit.nanoseconds for name, unit in _UNITS.items()}
FILE_WORDS = {word: name for name, unit in _UNITS.items() for word in f"{name} {unit.typed} {unit.in_files}".split()}

# The same for durations and results.
NANOSECONDS = {name: length for name, length in FILE_UNITS.items() if name != "d"}
DURATION_WORDS = {word: name for name in NANOSECONDS for word in f"{name} {_UNITS[name].typed}".split()}
