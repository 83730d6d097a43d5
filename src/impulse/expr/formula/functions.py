"""The functions of a formula. Nothing else can be called by a bare name."""

import datetime
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from impulse.errors import DefinitionError, OperandError, listing
from impulse.expr.conditions import MetricOp, MetricSelector, TagOp, TagSelector
from impulse.expr.expression import TimeSeriesExpression
from impulse.expr.formula import costs
from impulse.expr.functions import LIBRARY
from impulse.expr.selectors import ChannelSetSelector, TimeSeriesSelector, first_found
from impulse.series import operators
from impulse.series.cycles import SNCurve

# The tag that a selector's first argument is compared with.
NAME_KEYS = dict.fromkeys(["channel", "channels", "poi_channel"], "channel_name")
NAME_KEYS["channel_with_alias"] = "channel_alias"
DTYPES = ("bool", "float16", "float32", "float64", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)))


def channel(*names: Any, **keywords: Any) -> Any:
    return _selector("channel", names, keywords)


def poi_channel(*names: Any, dtype: Any = "double", **keywords: Any) -> Any:
    return _selector("poi_channel", names, keywords, value_type=str(dtype))


def channel_with_alias(*names: Any, **keywords: Any) -> Any:
    return _selector("channel_with_alias", names, keywords, uses_alias=True)


def channels(*names: Any, **keywords: Any) -> ChannelSetSelector:
    if len(names) == 1 and isinstance(names[0], dict):  # For keys that are no names in Python.
        return ChannelSetSelector(_keywords("channels", (), names[0] | keywords))
    return ChannelSetSelector(_keywords("channels", names, keywords))


def _selector(function: str, names: tuple[Any, ...], keywords: dict[str, Any], **options: Any) -> Any:
    conditions = [name for name in names if isinstance(name, TagOp)]
    return first_found(function, _keywords(function, names, keywords, bool(conditions)), *conditions, **options)


def _keywords(function: str, names: tuple[Any, ...], keywords: dict[str, Any], by_tags: bool = False) -> dict[str, Any]:
    """Return the keywords, with a name that was given first among them. With `by_tags`, that is a condition."""
    if len(names) + (NAME_KEYS[function] in keywords) > 1:
        raise DefinitionError(f'{function}() takes one name, or a list of them, as in {function}(["a", "b"]).')
    if not names and not keywords:
        raise DefinitionError(f'{function}() needs a name or a keyword, as in {function}("Vehicle Speed").')
    keywords = {NAME_KEYS[function]: names[0], **keywords} if names and not by_tags else keywords
    for key, value in keywords.items():
        if not isinstance(value, str | int | float | list | tuple):
            raise OperandError(
                f'{function}() takes its {key} as text in quotes, as in {function}("Speed", bus="CAN1").'
            )
    return keywords


def _ufunc(ufunc: np.ufunc) -> Callable[..., Any]:
    def call(*operands: Any) -> Any:
        if any(isinstance(operand, TimeSeriesExpression) for operand in operands):
            return ufunc(*operands)
        return ufunc(*map(float, _numbers(*operands))).item()

    return (lambda x, /: call(x)) if ufunc.nin == 1 else (lambda x, y, /: call(x, y))


def _numbers(*values: Any) -> tuple[Any, ...]:
    for value in values:
        if not isinstance(value, int | float):
            raise OperandError(f"A number is needed here, not {type(value).__name__}.")
    return values


def _range(*bounds: int) -> range:
    grid = range(*_numbers(*bounds))
    costs.check(len(grid[: costs.MAX_VALUES + 1]))
    return grid


def arange(start: float, stop: float | None = None, step: float = 1) -> Any:
    start, stop, step = _numbers(*((0, start) if stop is None else (start, stop)), step)
    costs.check((stop - start) / step)
    return np.arange(start, stop, step)


def linspace(start: float, stop: float, num: int = 50) -> Any:
    costs.check(_numbers(start, stop, num)[-1])
    return np.linspace(start, stop, num)


def array(values: Any, dtype: str | None = None) -> Any:
    if dtype is not None and not (isinstance(dtype, str) and dtype in DTYPES):
        raise DefinitionError(f"dtype must be one of {listing(DTYPES)}.")
    if (made := np.array(values, dtype)).dtype.name not in DTYPES:
        raise OperandError("An array holds only numbers.")
    return made


def timedelta(
    days: float = 0,
    seconds: float = 0,
    microseconds: float = 0,
    milliseconds: float = 0,
    minutes: float = 0,
    hours: float = 0,
) -> datetime.timedelta:
    return datetime.timedelta(days, seconds, microseconds, milliseconds, minutes, hours)


def _calendar(kind: Any) -> Callable[..., Any]:
    """Take ISO text, or else the numbers that the class takes."""
    return lambda first, *rest: kind.fromisoformat(first, *rest) if isinstance(first, str) else kind(first, *rest)


def _pandas_timedelta(count: int, unit: Any) -> Any:
    import pandas as pd

    return pd.Timedelta(np.timedelta64(count, unit))


def _pandas_timestamp(text: str) -> Any:
    import pandas as pd

    datetime.datetime.fromisoformat(text)  # pandas would also take "now".
    return pd.Timestamp(text)


# By every name that NumPy has for them, such as `asin` and `arcsin`.
_OURS = {*operators.FUNCTIONS.values(), *operators.UFUNCS.values()}
UFUNCS = {name: one for name, one in vars(np).items() if isinstance(one, np.ufunc) and one in _OURS}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _ufunc(ufunc) for name, ufunc in UFUNCS.items()},
    "abs": lambda x, /: abs(x),  # Python's, which leaves an integer an integer.
    **LIBRARY,
    "channel": channel,
    "channels": channels,
    "poi_channel": poi_channel,
    "channel_with_alias": channel_with_alias,
    "tag": TagSelector,
    "metric": MetricSelector,
    "TagOp": TagOp,
    "MetricOp": MetricOp,
    "TimeSeriesSelector": TimeSeriesSelector,
    "range": _range,
    "arange": arange,
    "linspace": linspace,
    "array": array,
    "pi": lambda: math.pi,
    "SNCurve": SNCurve,
    "timedelta": timedelta,
    "timedelta64": lambda count, unit: np.timedelta64(count, unit),
    "Timedelta": _pandas_timedelta,
    "Timestamp": _pandas_timestamp,
    "date": _calendar(datetime.date),
    "time": _calendar(datetime.time),
    "datetime": _calendar(datetime.datetime),
    "Decimal": lambda text: Decimal(text),
    "Fraction": lambda numerator, denominator: Fraction(numerator, denominator),
}
