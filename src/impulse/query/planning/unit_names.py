"""Telling two spellings of one unit from two units."""

import re
import unicodedata

from impulse.time_units import FILE_WORDS

_WORDS = {
    "h": "std",
    "m": "meter meters metre metres",
    "km": "kilometer kilometers kilometre kilometres",
    "mi": "mile miles",
    "l": "liter liters litre litres ltr",
    "v": "volt volts vdc",
    "a": "amp amps ampere amperes adc",
    "w": "watt watts",
    "k": "kelvin",
    "hz": "hertz",
    "ω": "ohm ohms",
    "kω": "kohm",
    "%": "percent pct prozent",
    "°": "deg degree degrees grad",
    "°c": "degc degreec degreesc celsius degreecelsius degreescelsius gradc grdc oc",
    "°f": "degf degreef degreesf fahrenheit",
    "lb": "lbs",
}
_UNITS = {
    "1/min": "rpm u/min r/min rev/min revs/min tr/min upm /min min-1",
    "1/s": "hz /s s-1",
    "km/h": "kph kmh kmph kmh-1",
    "mi/h": "mph",
    "m/s": "mps ms-1",
    "m/s2": "m/s/s ms-2",
    "l/min": "lpm",
    "l/h": "lph",
    "lbft": "ftlb lbfft ftlbf",
    "ah": "ahr amph amphr",
    "wh": "whr watth watthr",
    "": "- 1 none n/a unitless",
}
_WORD, _UNIT = ({one: name for name, others in table.items() for one in others.split()} for table in (_WORDS, _UNITS))
_PREFIXED = re.compile(r"M(W|Wh|V|J|N|Nm|Pa|Hz|Ω|Ohm)\b")


def usual_spelling(unit: str) -> str:
    """Return text that is equal for the spellings of one unit, and empty for no unit.

    >>> usual_spelling("RPM") == usual_spelling("min⁻¹"), usual_spelling("mW") == usual_spelling("MW")
    (True, False)
    """
    text = unicodedata.normalize("NFKC", unit.replace("º", "°")).replace("\N{MINUS SIGN}", "-").strip(" []()")
    text = _PREFIXED.sub(r"mega\1", text).lower().replace("\N{GREEK SMALL LETTER MU}", "u")
    text = re.sub(r"[\s*·⋅._^]|-(?=[a-z])", "", re.sub(r"[\s_]per[\s_]", "/", text))
    text = "/".join(FILE_WORDS.get(word) or _WORD.get(word, word) for word in text.split("/"))
    return _UNIT.get(text, text)
