"""Spellings and conversions, against the definitions of the units."""

import math
import subprocess
import sys

import pytest

from impulse.units.conversion import UnitError, check_unit, conversion
from impulse.units.spellings import _words, usual_spelling

MILE, POUND, GRAVITY, INCH = 1609.344, 0.45359237, 9.80665, 0.0254
# Spellings, a target, and the value of one of them in the target.
FACTORS = [
    ("km/h | kph | KM/H | km/hr | kmh | Km/Std | km per hour | [km/h] | km·h⁻¹", "m/s", 1 / 3.6),
    ("mph | MPH | mi/h | miles/hour", "km/h", MILE / 1000),
    ("ms-1 | m s^-1 | mps", "km/h", 3.6),
    ("kn | kts", "km/h", 1.852),
    ("rpm | RPM | 1/min | U/min | U/  min | min⁻¹ | /min | tr/min", "rad/s", 2 * math.pi / 60),
    ("1/min | U/min", "rpm", 1),
    ("rpm", "1/min", 1),
    ("rpm", "Hz", 1 / 60),
    ("rad/s", "Hz", 1 / (2 * math.pi)),
    ("1/s", "Hz", 1),
    ("rpm/s | 1/min/s", "rad/s²", 2 * math.pi / 60),
    ("deg/s | °/s", "rpm", 1 / 6),
    ("Nm | NM | nm | N·m | N.m | N-m | N m", "lb-ft", 1 / (POUND * GRAVITY * 12 * INCH)),
    ("kNm | KNM", "Nm", 1000),
    ("g | G", "m/s^2", GRAVITY),
    ("g | G | grams", "kg", 0.001),
    ("m/s² | m/s2 | m/s/s | m/s**2 | ms-2 | m/sec2", "g", 1 / GRAVITY),
    ("mg", "g", 0.001),
    ("g/s | grams/sec | G/S", "kg/h", 3.6),
    ("PS | ps", "W", 75 * GRAVITY),
    ("hp | HP | bhp", "W", 550 * 12 * INCH * POUND * GRAVITY),
    ("mV | millivolts", "V", 0.001),
    ("MW", "kW", 1000),
    ("mW", "kW", 1e-6),
    ("mA | MA | ma", "A", 0.001),
    ("µA | μA | uA", "A", 1e-6),
    ("mΩ | mOhm", "Ohm", 0.001),
    ("C | As", "mAh", 1 / 3.6),
    ("kpa | kPa | KPA", "bar", 0.01),
    ("mbar | MBAR | hPa", "Pa", 100),
    ("psi | PSI | lb/in2", "Pa", POUND * GRAVITY / INCH**2),
    ("kg/cm²", "bar", GRAVITY / 10),
    ("Newtons", "kN", 0.001),
    ("lb | lbs", "kg", POUND),
    ("% | percent", "1", 0.01),
    ("ratio | 1", "%", 100),
    ("L/h | l/h | lph", "cm3/min", 1000 / 60),
    ("l/100km | L/100 km", "ml/km", 10),
    ("kWh/100km", "Wh/km", 10),
    ("gal_US | gal (US)", "l", 231 * INCH**3 * 1000),
    ("0.1 km/h", "km/h", 0.1),
    ("°C/s | deg C/s", "K/min", 60),
    ("°F", "delta_degC", 5 / 9),
    ("W/m K | W/(m·K) | W/m/K", "mW/m/K", 1000),
    ("hr | hours | H", "minutes", 60),
    ("calorie", "J", 4.184),
]


@pytest.mark.parametrize(("spellings", "target", "factor"), FACTORS)
def test_factors(spellings, target, factor):
    for source in spellings.split(" | "):
        assert conversion(source, target)[:2] == (pytest.approx(factor, rel=1e-14), 0), source


def test_temperatures_have_their_offsets():
    for celsius in ("°C", "degC", "C", "Grd C", "deg C", "Â°C", "℃", "ºC", "DEGC", "degrees Celsius"):
        assert conversion(celsius, "K")[:2] == (1, 273.15)
        assert conversion(celsius, "F")[:2] == (1.8, 32)
    assert conversion("K", "°C")[:2] == (1, -273.15)
    assert conversion("0.1 °C", "K")[:2] == (0.1, 273.15)


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("MV", "V", "can mean megavolt or millivolt"),
        ("mw", "W", "can mean milliwatt or megawatt"),
        ("MOHM", "Ohm", "can mean milliohm or megaohm"),
        ("nm", "km", "can mean nanometer or nautical_mile"),
        ("gal", "l", "can mean US_liquid_gallon or imperial_gallon"),
        ("mpg", "km/l", "can mean"),
        ("tons", "kg", "can mean"),
        ("1/s", "rpm", "'1/s' can mean rev/second or rad/second"),
        ("rpm", "1/s", "'1/s' can mean rev/second or rad/second"),
        ("Nm", "km", "measure different things"),
        ("deg", "%", "measure different things"),
        ("deg", "°C", "measure different things"),
        ("count", "%", "measure different things"),
        ("l/100km", "mpg_US", "measure different things"),
        *((word, "1", "is not a known unit") for word in ("ADC", "O2", "psig", "dB", "decibel", "pint", "a+b")),
        *((text, "m", "is not a known unit") for text in ("deg before TDC", "0,1 m", "0 m", "9" * 99, "C G " * 14)),
    ],
)
def test_what_is_not_certain_is_refused(source, target, message):
    with pytest.raises(UnitError, match=message):
        conversion(source, target)


def test_pint_knows_every_listed_unit_and_each_name_in_a_message_can_be_typed():
    for word in _words():
        try:
            check_unit(word)
        except UnitError as error:
            for name in str(error).partition(" can mean ")[2].rstrip(".").split(" or "):
                check_unit(name)
        else:
            assert conversion(word, word)[:2] == (1, 0)
            assert "/" in word or conversion(f"10*{word}", word).scale == 10


def test_letter_case_matters_only_where_it_changes_the_unit():
    same = [("nm", "Nm"), ("KPA", "kPa"), ("mv", "mV"), ("C", "°C"), ("Deg before TDC", "deg_before_TDC")]
    different = [("MV", "mV"), ("MPa", "mPa"), ("mm/rev", "mm"), ("rad/s", "1/s"), ("counts", "bits")]
    assert [usual_spelling(a) == usual_spelling(b) for a, b in same + different] == [True] * 5 + [False] * 5


def test_pint_is_imported_only_where_units_differ():
    code = (
        "import sys; from impulse.units.conversion import *; check_unit('km/h'); conversion('kph', 'km/h');"
        "assert 'pint' not in sys.modules; conversion('mph', 'km/h'); assert 'pint' in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
