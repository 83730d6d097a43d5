"""What a logger may mean by the text of a unit.

Pint's own parser is kept from such text, since it takes `Nm` for a yarn count, `C` for coulombs and `PS` for
petasiemens. This file only names Pint's units, and does not import it.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from functools import cache, lru_cache
from itertools import product
from typing import TypeAlias

from impulse.time_units import FILE_WORDS

# A product of powers. A base is one of Pint's names, a number, or `UNLISTED` and a word that is not listed here.
Meaning: TypeAlias = tuple[tuple[str, int], ...]
UNLISTED = "?"
REVOLUTION = "turn"

# By Pint's name: the spellings, and the prefixes that they take.
_PREFIXED = {
    "newton*meter": ("Nm nm NM newtonmeter newtonmetre", "mckM"),
    "gram": ("g gram grams", "umkM"),
    "meter": ("m meter meters metre metres", "numcdk"),
    "liter": ("l L liter liters litre litres ltr", "umcdh"),
    "newton": ("N newton newtons", "mkM"),
    "pascal": ("Pa pascal", "mhkMG"),
    "bar": ("bar bara", "mk"),
    "joule": ("J joule joules", "mkMG"),
    "watt": ("W watt watts", "umkMG"),
    "watt_hour": ("Wh Whr watth watthr", "mkMG"),
    "volt": ("V volt volts VDC", "umkM"),
    "ampere": ("A amp amps ampere amperes", "numk"),
    "ampere_hour": ("Ah Ahr amph amphr", "umk"),
    "ampere*second": ("As", "um"),
    "ohm": ("Ω Ohm Ohms", "umkMG"),
    "hertz": ("Hz hertz", "mkMG"),
    "radian": ("rad radian radians", "um"),
    "mole": ("mol", "umk"),
}
_PREFIXES = {"n": "nano", "u": "micro", "m": "milli", "c": "centi", "d": "deci"}
_PREFIXES |= {"h": "hecto", "k": "kilo", "M": "mega", "G": "giga"}
_TIMES = {"ns": "nanosecond", "us": "microsecond", "ms": "millisecond", "s": "second", "min": "minute", "h": "hour"}
_TIMES |= {"d": "day"}
# A spelling that is listed twice can mean either. Where the kind of quantity does not tell which, it is refused.
_OTHERS = {
    "hour": "H Std",
    "second": "S",
    "degree_Celsius": "°C C degC degreeC degreesC celsius degreeCelsius degreesCelsius GradC GrdC oC",
    "degree_Fahrenheit": "°F F degF degreeF degreesF fahrenheit degreeFahrenheit degreesFahrenheit",
    "kelvin": "K °K degK kelvin",
    "delta_degree_Celsius": "delta_degC",
    "delta_degree_Fahrenheit": "delta_degF",
    "degree": "° deg degree degrees Grad Grd °CA degCA °KW",
    REVOLUTION: "rev revs revolution revolutions r U tr",
    f"{REVOLUTION}/minute": "rpm upm",
    f"{REVOLUTION}/second": "rps",
    "percent": "% percent pct Prozent",
    "permille": "‰",
    "ppm": "ppm uε microstrain",
    "1": "ratio",
    "kilometer/hour": "kph kmh kmph kmh-1",
    "mile/hour": "mph",
    "meter/second": "mps ms-1",
    "meter/second/second": "ms-2",
    "knot": "kn kt kts",
    "gram": "G",
    "standard_gravity": "g G g0 gn",
    "0.001*standard_gravity": "mg",
    "gauss": "G",
    "inch": "in inches",
    "foot": "ft feet",
    "yard": "yd",
    "mile": "mi mile miles",
    "nautical_mile": "nmi nm NM",
    "milliliter": "cc ccm",
    "liter/minute": "lpm",
    "liter/hour": "lph",
    "US_liquid_gallon": "gal_US USgal gal gallon gallons",
    "imperial_gallon": "gal_UK UKgal gal gallon gallons",
    "US_liquid_gallon/minute": "gpm",
    "imperial_gallon/minute": "gpm",
    "mile/US_liquid_gallon": "mpg_US mpg",
    "mile/imperial_gallon": "mpg_UK mpg",
    "cubic_foot/minute": "cfm",
    "metric_ton": "t T tonne tonnes ton tons",
    "short_ton": "ton tons",
    "force_pound": "lbf lb lbs pound pounds",
    "pound": "lb lbs lbm pound pounds",
    "force_kilogram": "kgf",
    "force_kilogram/centimeter/centimeter": "kg/cm2",
    "decanewton": "daN",
    "foot*force_pound": "lbft ftlb ftlbs lbfft ftlbf",
    "pound_force_per_square_inch": "psi psia",
    "standard_atmosphere": "atm",
    "millimeter_Hg": "mmHg",
    "inch_Hg": "inHg",
    "horsepower": "hp bhp",
    "metric_horsepower": "PS CV ch",
    "watt*second": "Ws",
    "coulomb": "C",
    "millivolt": "MV",  # As a logger that writes only capitals has it.
    "farad": "F",
    "siemens": "S",
    "henry": "H",
    "tesla": "T",
}
_NO_UNIT = ("", "-", "none", "n/a", "unitless")
_SEPARATOR = re.compile(r"[\s*·⋅()]+|(?<!\d)\.|-(?=\D)")
_POWER = re.compile(r"(.*?[^\d^-])\^?(-?[1-9])")
_NUMBER = re.compile(r"(\d*\.?\d*[1-9]0*)(.*)", re.DOTALL)
_LONGEST, _MOST_MEANINGS = 60, 64


@lru_cache(maxsize=4096)
def meanings(unit: str) -> tuple[Meaning, ...]:
    """Return all that the text may mean, the most literal first, or nothing if it stands for no unit.

    >>> meanings("KM/HR")
    ((('hour', -1), ('kilometer', 1)),)
    >>> [meaning[0][0] for meaning in meanings("C")], meanings("-")
    (['degree_Celsius', 'coulomb'], ())
    """
    text = _cleaned(unit)
    if text.lower() in _NO_UNIT:
        return ()
    if len(text) > _LONGEST:
        return (_unlisted(text),)
    above, *below = text.split("/")
    parts = [_part(above), *([_raised(one, -1) for one in _part(part)] for part in below)]
    return tuple(dict.fromkeys(_listed(_joined(text)) or _products(parts) or [_unlisted(text)]))


def usual_spelling(unit: str) -> str:
    """Return text that is equal for the spellings of one unit, and empty for no unit.

    >>> usual_spelling("RPM") == usual_spelling("min⁻¹"), usual_spelling("mW") == usual_spelling("MW")
    (True, False)
    """
    powers = dict(next(iter(meanings(unit)), ()))
    if powers.keys() - {REVOLUTION} <= {"second", "minute", "hour"} and len(powers) > 1:
        powers.pop(REVOLUTION, None)
    powers = {"second": -1} if powers == {"hertz": 1} else powers
    return " ".join(f"{base.replace('_', '').lower()}^{power}" for base, power in powers.items())


def _cleaned(unit: str) -> str:
    text = unicodedata.normalize("NFKC", unit.replace("Â", "").replace("º", "°").replace("˚", "°"))
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{GREEK SMALL LETTER MU}", "u").replace("**", "^")
    return re.sub(r"(?i)[\s_]per[\s_]", "/", text).strip(" []()")


def _joined(text: str) -> str:
    return _SEPARATOR.sub("", text).replace("_", "").replace("^", "")


def _part(text: str) -> list[Meaning]:
    """Read what stands between two slashes: as one word, as in "deg C", and as a product, as in "kg K"."""
    factors = [_factor(word) for word in _SEPARATOR.split(text) if word]
    whole = _listed(_joined(text))
    found = [*whole, *(one for one in _products(factors) if not (whole and _is_unlisted(one)))]
    return [_unlisted(text)] if len(factors) > 1 and all(map(_is_unlisted, found)) else found


def _factor(word: str) -> list[Meaning]:
    if listed := _listed(_joined(word)):
        return listed
    if match := _NUMBER.fullmatch(word):  # As in l/100km.
        return _products([[_parsed(match[1])], _factor(match[2]) if match[2] else [()]])
    if (match := _POWER.fullmatch(word)) and (listed := _listed(match[1])):
        return [_raised(one, int(match[2])) for one in listed]
    return [_unlisted(word)]


def _listed(word: str) -> list[Meaning]:
    """Letter case counts where the word is listed as it is written."""
    return _words().get(word) or _folded_words().get(word.lower(), [])


def _unlisted(text: str) -> Meaning:
    return ((UNLISTED + _SEPARATOR.sub("", text), 1),)


def _is_unlisted(meaning: Meaning) -> bool:
    return any(base.startswith(UNLISTED) for base, _ in meaning)


def _raised(meaning: Meaning, exponent: int) -> Meaning:
    return tuple((base, power * exponent) for base, power in meaning)


def _products(choices: list[list[Meaning]]) -> list[Meaning]:
    """Multiply one of each in every way. Give nothing if there are more ways than any real unit has."""
    found: list[Meaning] = [()]
    for options in choices:
        found = list(dict.fromkeys(_multiplied(*one, *other) for one, other in product(found, options)))
        if len(found) > _MOST_MEANINGS:
            return []
    return found


def _multiplied(*terms: tuple[str, int]) -> Meaning:
    powers = Counter[str]()
    for base, power in terms:
        powers[base] += power
    return tuple(sorted((base, power) for base, power in powers.items() if power and base != "1"))


def _parsed(definition: str) -> Meaning:
    above, *below = definition.split("/")
    return _multiplied(*((base, 1) for base in above.split("*")), *((base, -1) for base in below))


@cache
def _words() -> dict[str, list[Meaning]]:
    pairs = [(word, _TIMES[unit]) for word, unit in FILE_WORDS.items()]
    for name, (words, letters) in _PREFIXED.items():
        starts = [("", ""), *((start, _PREFIXES[one]) for one in letters for start in (one, _PREFIXES[one]))]
        pairs += [(start + word, prefix + name) for start, prefix in starts for word in words.split()]
    pairs += [(word, definition) for definition, words in _OTHERS.items() for word in words.split()]
    pairs += [(name, name) for name in _OTHERS if name.isidentifier()]
    found = defaultdict(list)
    for word, definition in dict.fromkeys(pairs):
        found[word.replace("_", "")].append(_parsed(definition))
    return dict(found)


@cache
def _folded_words() -> dict[str, list[Meaning]]:
    found: dict[str, list[Meaning]] = defaultdict(list)
    for word, listed in _words().items():
        found[word.lower()] += listed
    return dict(found)
