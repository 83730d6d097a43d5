"""Frequencies and rates, as users write them."""

import re
from fractions import Fraction
from typing import Any, TypeAlias

from impulse.errors import DefinitionError, OperandError
from impulse.series.operators import is_number, type_name
from impulse.series.ticks import NUMBER

Frequency: TypeAlias = int | float | str

_TEXT = re.compile(rf"({NUMBER})\s*([mkKM]?)(?i:hz)")  # The case of the prefix tells milli from mega.
_PREFIXES: dict[str, Fraction | int] = {"m": Fraction(1, 1000), "": 1, "k": 1000, "K": 1000, "M": 10**6}


def hertz(frequency: Frequency, name: str = "A frequency") -> Fraction:
    """Return a frequency exactly. A bare number is in Hz, and `name` is for messages.

    >>> hertz("1.5 kHz"), hertz(0.1)
    (Fraction(1500, 1), Fraction(1, 10))
    """
    if isinstance(frequency, str):
        if not (match := _TEXT.fullmatch(frequency.strip())):
            raise DefinitionError(f'{name} must be a number and Hz, mHz, kHz or MHz, as in "5Hz", not {frequency!r}.')
        number = Fraction(match[1]) * _PREFIXES[match[2]]
    elif is_number(frequency) and type_name(frequency) != "bool":
        plain = frequency if isinstance(frequency, int) else float(frequency)
        number = Fraction(str(plain)) if 1e-200 < plain < 1e200 else Fraction(0)
    else:
        raise OperandError(f'{name} must be text such as "5Hz" or a number of Hz, not {type_name(frequency)}.')
    if number <= 0:
        raise DefinitionError(f"{name} must be finite and above 0, not {frequency}.")
    return number


def is_rate(step: Any) -> bool:
    """Tell whether what stands for a step is written as a rate."""
    return isinstance(step, str) and step.strip().lower().endswith("hz")
