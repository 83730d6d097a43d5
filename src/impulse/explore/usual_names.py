"""What a channel is likely to be, by its name."""

import re

import polars as pl

from impulse.expr import TagSelector, TimeSeriesSelector
from impulse.expr.formula import is_name, selector_call

_WORD = re.compile(r"[A-Z]?[a-zäöüß]+|[A-Z]+(?![a-z])")
_SPEEDS = {"speed", "spd", "velocity", "geschwindigkeit", "rpm", "drehzahl"}
_EFFORTS = {"torque", "power", "current", "pedal", "throttle", "pressure", "force", "moment"}
_BOOKKEEPING = {"time", "timestamp", "counter", "count", "index", "crc", "checksum"}
_LATITUDES = {"lat", "latitude", "breitengrad", "gpslat", "gpslatitude"}
_LONGITUDES = {"lon", "long", "lng", "longitude", "längengrad", "laengengrad", "gpslon", "gpslong", "gpslongitude"}
# "Lat" and "Long" also stand for lateral and longitudinal.
_MOTION = _SPEEDS | _EFFORTS | {"acc", "accel", "acceleration", "g", "vel", "v", "a", "slip", "jerk", "error", "err"}


def _words(name: str) -> set[str]:
    """Split a name at capitals and at all that is no letter.

    >>> sorted(_words("GPSLat_deg")), sorted(_words("Engine RPM"))
    (['deg', 'gps', 'lat'], ['engine', 'rpm'])
    """
    return {word.lower() for word in _WORD.findall(name)}


def most_telling(channels: pl.DataFrame, count: int = 4) -> list[str]:
    def rank(row: tuple[str, str, str | None, float | None, float | None]) -> tuple[bool, ...]:
        _, name, unit, low, high = row
        words = _words(name)
        is_dull = bool(words & (_BOOKKEEPING | _LATITUDES | _LONGITUDES))
        return low is not None and low == high, is_dull, not words & _SPEEDS, not words & _EFFORTS, not unit

    return [row[0] for row in sorted(channels["signal", "name", "unit", "min", "max"].rows(), key=rank)[:count]]


def position(channels: pl.DataFrame) -> tuple[str, str] | None:
    latitude, longitude = _angle(channels, _LATITUDES), _angle(channels, _LONGITUDES)
    return (latitude, longitude) if latitude and longitude else None


def _angle(channels: pl.DataFrame, usual: set[str]) -> str | None:
    """Of several, the one with the plainest name: "Latitude" before "Latitude accuracy"."""
    rows = channels["signal", "name", "unit"].rows()
    for signal, name, unit in sorted(rows, key=lambda row: len(_words(row[1]) - {"gps", "gnss"})):
        unit = (unit or "").strip().lower()
        if _words(name) & usual and not _words(name) & _MOTION:
            if not unit or unit.startswith(("°", "º", "deg", "grad")):
                return str(signal)
            if unit.startswith("rad"):
                plain = selector_call(TimeSeriesSelector(TagSelector("channel_name") == name))
                return f'{signal if signal != name or is_name(name) else plain}.to("deg")'
    return None
