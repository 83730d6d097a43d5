"""The factor and the offset between two units. Pint is slow to start, so it is asked only where two units differ."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations
from typing import Any, NamedTuple

from impulse.errors import DefinitionError
from impulse.units.spellings import UNLISTED, Meaning, meanings


class UnitError(DefinitionError):
    """A unit is unknown, may mean several things, or is of another kind of quantity."""


class Conversion(NamedTuple):
    """`value * scale + offset`."""

    scale: float
    offset: float
    kinds: frozenset[Meaning] = frozenset()  # What is measured, where the target can stand for several things.


class _ScaledUnit(NamedTuple):
    """A value in it is `value * scale + offset` in SI units."""

    name: str
    kind: Meaning  # Those SI units. Unlike a dimension, they tell an angle or a count from a plain number.
    scale: Fraction
    offset: Fraction = Fraction(0)


def check_unit(unit: str) -> None:
    """Raise `UnitError` unless the text names one unit of each kind of quantity that it can stand for."""
    found = meanings(unit)
    if len(found) == 1 and not any(base.startswith(UNLISTED) for base, _ in found[0]):
        return
    for one, other in combinations(_units(unit), 2):
        if one.kind == other.kind and one[2:] != other[2:]:
            raise UnitError(f"{unit!r} can mean {one.name} or {other.name}.")


@lru_cache(maxsize=1024)
def conversion(source: str, target: str) -> Conversion:
    """Return the one way from `source` to `target`, or raise `UnitError`.

    >>> conversion("degC", "°F")[:2], conversion("U/min", "Hz").scale == 1 / 60
    ((1.8, 32.0), True)
    """
    if len(meanings(source)) == 1 and meanings(source) == meanings(target):
        return Conversion(1.0, 0.0)
    ways: dict[tuple[Fraction, Fraction], tuple[_ScaledUnit, _ScaledUnit]] = {}
    kinds = set()
    for one in _units(source):
        for other in _units(target):
            for start, end in _alike(one, other):
                is_difference = start.name.startswith("delta_") or end.name.startswith("delta_")
                offset = Fraction(0) if is_difference else (start.offset - end.offset) / end.scale
                ways.setdefault((start.scale / end.scale, offset), (start, end))
                kinds.add(other.kind)
    if not ways:
        names = [" or ".join(one.name for one in _units(unit)) for unit in (source, target)]
        raise UnitError(f"{source!r} ({names[0]}) and {target!r} ({names[1]}) measure different things.")
    if len(ways) > 1:
        starts, ends = (list(dict.fromkeys(unit.name for unit in side)) for side in zip(*ways.values(), strict=True))
        unit, names = (source, starts) if len(starts) > 1 else (target, ends)
        raise UnitError(f"{unit!r} can mean {' or '.join(names)}.")
    [(scale, offset)] = ways
    return Conversion(float(scale), float(offset), frozenset(kinds))


def _alike(one: _ScaledUnit, other: _ScaledUnit) -> Iterator[tuple[_ScaledUnit, _ScaledUnit]]:
    """Yield the pairs of one kind that the two may stand for."""
    if one.kind == other.kind:
        yield one, other
    yield from ((turning, other) for turning in _as_rotations(one) if turning.kind == other.kind)
    yield from ((one, turning) for turning in _as_rotations(other) if turning.kind == one.kind)


def _as_rotations(unit: _ScaledUnit) -> Iterator[_ScaledUnit]:
    """Beside an angle, 1/min and Hz count revolutions, where Pint counts radians. 1/s is written for either."""
    if unit.kind in ((("second", -1),), (("second", -2),)):
        for name in ("rev", "rad") if unit.name.startswith("1/second") else ("rev",):
            [angle] = _units(name)
            yield _ScaledUnit(
                f"{name}*{unit.name}".replace("*1/", "/"), angle.kind + unit.kind, unit.scale * angle.scale
            )


@lru_cache(maxsize=1024)
def _units(text: str) -> list[_ScaledUnit]:
    if found := [unit for meaning in meanings(text) if (unit := _unit(meaning))]:
        return found
    raise UnitError(f"{text[:100]!r} is not a known unit.")


def _unit(meaning: Meaning) -> _ScaledUnit | None:
    registry, factor, powers = _registry(), Fraction(1), []
    for base, power in meaning:
        if base[0] in ".0123456789":
            factor *= Fraction(base) ** power
        elif name := _full_name(base[1:]) if base.startswith(UNLISTED) else base:
            powers.append((name, power))
        else:
            return None
    unit = registry.parse_units(_written(powers))  # In a product, such as °C/s, Pint reads a temperature as a rise.
    zero, one = (registry.Quantity(value, unit).to_root_units() for value in (Fraction(0), factor))
    name = _written([(base.removeprefix(UNLISTED), power) for base, power in meaning])
    kind = tuple(sorted((base, int(power)) for base, power in one.unit_items()))
    return _ScaledUnit(name, kind, Fraction(one.magnitude - zero.magnitude), Fraction(zero.magnitude))


def _written(powers: list[tuple[str, int]]) -> str:
    terms = [(power > 0, f"{base}^{abs(power)}".removesuffix("^1")) for base, power in powers]
    above = "*".join(text for is_above, text in terms if is_above) or "1"
    return "/".join([above, *(text for is_above, text in terms if not is_above)])


def _full_name(word: str) -> str | None:
    """Take a word that is not listed only if it is Pint's full name of a linear unit with one size in all countries."""
    registry = _registry()
    for written in (word, word.lower()) if len(word) > 3 else ():
        for prefix, name, _ in registry.parse_unit_name(written):
            is_spelled_out = written in (prefix + name, f"{prefix}{name}s")
            has_one_size = not any(f"{start}_{name}" in registry for start in ("imperial", "UK"))
            if is_spelled_out and has_one_size and not name.startswith(("decibel", "neper", "octave", "decade")):
                return f"{prefix}{name}"
    return None


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry(non_int_type=Fraction)  # With floats, 100 °C would be 211.99999999999991 °F.
