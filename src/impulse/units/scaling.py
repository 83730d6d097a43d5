"""Applying a conversion to values."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

_LARGEST_DIVISOR = 10**6


def scaled(values: NDArray[np.float64], scale: float, offset: float) -> NDArray[np.float64]:
    """Return `values * scale + offset`, so that round readings stay round and do not cross a limit by rounding.

    >>> readings = np.array([3300.0])
    >>> (readings * 0.001).item(), scaled(readings, 0.001, 0).item()
    (3.3000000000000003, 3.3)
    """
    factor, shift, divisor = _in_whole_numbers(scale, offset)
    with np.errstate(all="ignore"):
        return (values * factor + shift) / divisor


@lru_cache(maxsize=256)
def _in_whole_numbers(scale: float, offset: float) -> tuple[float, float, float]:
    factor, shift = (Fraction(number).limit_denominator(_LARGEST_DIVISOR) for number in (scale, offset))
    if (float(factor), float(shift)) != (scale, offset):
        return scale, offset, 1.0
    divisor = math.lcm(factor.denominator, shift.denominator)
    return float(factor * divisor), float(shift * divisor), float(divisor)
