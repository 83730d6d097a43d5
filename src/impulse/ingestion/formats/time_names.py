"""Headings and units that speak of time."""

import re
from functools import lru_cache

from impulse.ingestion.normalize.names import name_and_unit, words
from impulse.time_units import FILE_UNITS, FILE_WORDS

TIME = r"time|zeit|temps|tiempo|tempo|tijd|tid|czas|时间|時間|時刻|日時|시간|время"
_STAMP = rf"(?:{TIME})(?: ?stamps?| ?stempel)?|date ?time|uhrzeit|heure|hora|horodatage|rtc|ts|t|elapsed|epoch|utc"
_STAMP += "|uptime"
_KIND = r"abs|absolute|rel|relative|elapsed|unix|epoch|utc|local|gps|device|system|log|sample|test|offset|boot|in"
_KIND += r"|session|recording|measurement|experiment|pc|host"
_ANY_UNIT = "|".join(FILE_WORDS)
_NAME = re.compile(
    rf"(?:(?:{_KIND}) )*(?:unix|gps|utc)?(?:{_STAMP})(?: (?:{_KIND}|of day|since start|{_ANY_UNIT}))*"
    r"|x value|millis|micros|milliseconds|unix|(?:(?:elapsed|test|unix|gps) )?(?:seconds|secs?)"
)
_COUNTER = re.compile("test|counter|clock|ticks?")  # With a unit of time only.
_MENTIONS_TIME = re.compile(rf"\b(?:{_STAMP})\b|(?:time|zeit|stamp)\b")


@lru_cache(maxsize=4096)
def unit_of_time(name: str, unit: str | None) -> str | None:
    """Return "s", "ms" and so on, if the unit or else the name's last word is such a unit."""
    said = words(unit).split()[:1] if unit else words(name).split()[-1:]
    said = [unit.lower()] if unit and len(unit) == 2 else said
    return FILE_WORDS.get(said[0]) if said else None


@lru_cache(maxsize=4096)
def names_time(label: str, declared: str | None = None) -> bool:
    """Tell whether a heading says that its column is the time axis.

    >>> [names_time(label) for label in ("Time [s]", "timestamp_ms", "Zeit", "T [°C]", "Injection time")]
    [True, True, True, False, False]
    """
    name, unit = name_and_unit(label, declared)
    plain = words(re.sub(r"\(.*|\[.*|\s\d+ - .*", "", name))
    if re.search(r"(?i)[\[( ](?:samples?|frames?)\W*$", f"{name} {unit or ''}"):
        return False
    has_time_unit = unit_of_time("", unit) is not None
    if _COUNTER.fullmatch(plain):
        return has_time_unit
    return bool(_NAME.fullmatch(plain)) and (len(plain) > 2 or not unit or has_time_unit)


@lru_cache(maxsize=4096)
def may_be_time(label: str, declared: str | None = None) -> bool:
    return names_time(label, declared) or bool(_MENTIONS_TIME.search(unnumbered(name_and_unit(label)[0])))


def is_asked(label: str, time_column: str | None) -> bool:
    """Tell whether --time-column may mean this heading."""
    return time_column is not None and label.casefold().startswith(time_column.casefold())


@lru_cache(maxsize=4096)
def scaled_tick(label: str, declared: str | None) -> float | None:
    """Return the nanoseconds of a count in a unit such as "10 ms" or "1/100 s"."""
    if match := re.search(r"(?:^|[\[(])x?(1/)?(\d+(?:[.,]\d+)?) ?([^\W\d]+)[\])]?$", declared or label):
        factor, unit = float(match[2].replace(",", ".")), unit_of_time("", match[3])
        return FILE_UNITS[unit] * factor ** (-1 if match[1] else 1) if unit and factor else None
    return 1e-3 if name_and_unit(label, declared)[1] == "ps" else None


def unnumbered(name: str) -> str:
    return words(re.sub(r"\d+|_duplicated_", " ", name))
