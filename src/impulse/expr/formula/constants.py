"""The text of a constant, such that a formula reads it back as the same value of the same type."""

import dataclasses
import datetime
import sys
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any

import numpy as np

from impulse.expr.formula.functions import DTYPES
from impulse.expr.formula.tokens import MAX_LENGTH, quoted
from impulse.series.base import Series
from impulse.series.cycles import SNCurve

_SHORT = 6  # An array with more members is written as a grid, if it is one.


def constant_text(value: Any) -> str:
    """Return the text of anything but a list, a tuple or a dict. What has none is named in angle brackets.

    >>> constant_text(np.arange(0, 200, 10)), constant_text(datetime.timedelta(seconds=2)), constant_text(len)
    ('arange(0, 200, 10)', 'timedelta(seconds=2)', '<len>')
    """
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    kind = type(value)
    if value is None or kind in (bool, float, bytes, range, Fraction) or (kind is int and value.bit_length() <= 1024):
        return repr(value)
    if kind is str:
        return quoted(value)
    if kind is np.ndarray and value.dtype.name in DTYPES:
        return _array(value)
    if kind is SNCurve:
        given = [one.name for one in dataclasses.fields(value) if getattr(value, one.name) != one.default]
        return f"SNCurve({', '.join(f'{name}={constant_text(getattr(value, name))}' for name in given)})"
    if kind is Decimal:
        return f'Decimal("{value}")'
    return _time(value) or _placeholder(value)


def _time(value: Any) -> str | None:
    kind, pandas = type(value), sys.modules.get("pandas")
    if kind is datetime.timedelta:
        return repr(value).removeprefix("datetime.")
    if kind is np.timedelta64 or (pandas and kind is pandas.Timedelta):
        exact = getattr(value, "asm8", value)
        unit, multiple = np.datetime_data(exact.dtype)
        return f'{kind.__name__}({exact.astype(np.int64)}, "{multiple if multiple > 1 else ""}{unit}")'
    if kind in (datetime.date, datetime.time, datetime.datetime) or (pandas and kind is pandas.Timestamp):
        return f'{kind.__name__}("{value}")'
    return None


def _array(array: Any) -> str:
    if array.ndim == 1 and len(array) > _SHORT and (grid := _grid(array)):
        return grid
    if array.size > MAX_LENGTH:
        return f"<array of {array.size:,} values>"
    values = array.tolist()
    return f"array({values})" if np.array(values).dtype == array.dtype else f'array({values}, dtype="{array.dtype}")'


@np.errstate(all="ignore")
def _grid(array: Any) -> str | None:
    first, second, last = array[[0, 1, -1]].tolist()
    step = second - first
    candidates: list[tuple[Any, tuple[Any, ...]]] = [(np.linspace, (first, last, len(array)))]
    if step and abs((last - first) / step - len(array)) < 2:
        candidates.append((np.arange, (first, last + step, step)))
        candidates.append((np.arange, (first, last + step / 2, step)))  # Rounding may let the other take a step more.
    for make, bounds in candidates:
        if (grid := make(*bounds)).dtype == array.dtype and grid.tobytes() == array.tobytes():
            return f"{make.__name__}{bounds}"
    return None


def _placeholder(value: Any) -> str:
    if isinstance(value, Series):
        return repr(value)
    if isinstance(value, Enum):
        return f"<{type(value).__name__}.{value.name}>"
    name = getattr(value, "__name__", None) if callable(value) else None
    return f"<{str(name or type(value).__name__).strip('<>')}>"
