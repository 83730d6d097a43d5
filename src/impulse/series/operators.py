"""The operators of the language, and what they do to plain numbers.

## Operators

| Operands, in either order | `+ - * / % // **` | `> >= < <= == !=` | Logic |
|---|---|---|---|
| A signal, with a signal or a number | A signal | Intervals | |
| A signal with texts, with a string | | Intervals (`==` and `!=` only) | |
| A point series, with one, a signal or a number | A point series | Points | |
| A point series of strings, with one or a string | | Points (`==` and `!=` only) | |
| Intervals with intervals | | | Intervals |
| Intervals with points | | | Points (`&` only) |
| Points with points | | | Points, each once |
| Numbers | A number | A boolean | Of booleans |

Unary `-` and `abs()` work on numbers, signals and point series, and `~` on conditions and booleans. All else raises
`TypeError`, as do `and`, `or` and `2000 < rpm < 5000`: put each comparison in brackets, and join them with `&` and `|`.
Division by zero gives infinity or NaN, and `%` takes the divisor's sign.

Two signals are *aligned*, never interpolated. The result has a *piece* wherever a sample of one overlaps a sample of
the other, and a gap where either has one. A sample without length gives a piece if the other signal has a value at that
instant. A point series reads a signal at its instants, and matches another point series on equal times only. Repeats at
one instant pair off in order.

A comparison and `|` *merge* their result: intervals that touch or overlap become one. `&` keeps the boundaries between
intervals that touch.

NumPy's ufuncs that make a number of one or two work wherever arithmetic does, as in `np.sqrt(rpm)` or `np.hypot(x, y)`.
Outside its domain, a function gives NaN. `np.isnan`, `np.isfinite` and `np.isinf` give a condition, which is unknown in
a gap. NumPy's annotations allow only arrays in a ufunc of two operands, so mypy needs `# type: ignore[call-overload]`
on `np.maximum(x, y)`. It does check `x.clip(low=y)`, which gives the same.
"""

import operator
from collections.abc import Callable
from decimal import Decimal
from numbers import Real
from typing import Any, Generic, TypeVar

import numpy as np

from impulse.errors import OperandError, listing

ARITHMETIC: dict[str, np.ufunc] = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide,
    "mod": np.mod, "floordiv": np.floor_divide, "pow": np.power,
}  # fmt: skip
COMPARISONS: dict[str, np.ufunc] = {
    "gt": np.greater, "ge": np.greater_equal, "lt": np.less, "le": np.less_equal, "eq": np.equal, "ne": np.not_equal,
}  # fmt: skip
UNARY: dict[str, np.ufunc] = {"neg": np.negative, "abs": np.absolute}
LOGIC = ("and_", "or_", "invert")
UFUNCS = ARITHMETIC | COMPARISONS | UNARY
TESTS: dict[str, np.ufunc] = {"isnan": np.isnan, "isfinite": np.isfinite, "isinf": np.isinf}
SEE_NAN = ("isnan", "isfinite")  # They ask whether a value is known, so NaN does not leave them unknown.
# Those, and NumPy's other functions that make a number of one or two, such as sqrt and maximum.
FUNCTIONS: dict[str, np.ufunc] = TESTS | {
    one.__name__: one
    for one in vars(np).values()
    if isinstance(one, np.ufunc) and not one.signature and {"d->d", "dd->d"} & {*one.types}
    if one not in UFUNCS.values()
}
SYMBOLS = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "mod": "%", "floordiv": "//", "pow": "**", "neg": "-",
    "gt": ">", "ge": ">=", "lt": "<", "le": "<=", "eq": "==", "ne": "!=", "and_": "&", "or_": "|", "abs": "abs()",
    "invert": "~",
}  # fmt: skip

_COMPUTED_BY = UFUNCS | FUNCTIONS
_NAMES = {ufunc: name for name, ufunc in _COMPUTED_BY.items()}
_NAMES |= {np.bitwise_and: "and_", np.bitwise_or: "or_", np.invert: "invert"}
_NAMES |= {np.logical_and: "and_", np.logical_or: "or_", np.logical_not: "invert"}
# These would take a series for one object, and give nonsense.
_INSTEAD: dict[Any, str] = {
    np.clip: "x.clip(low, high)", np.where: "impulse.choose(condition, a, b)", np.interp: "x.lookup(xs, ys)",
    np.round: "np.rint(x), or np.rint(x * 10) / 10 for one decimal",
}  # fmt: skip
MIRRORED = {"gt": "lt", "ge": "le", "lt": "gt", "le": "ge", "eq": "eq", "ne": "ne"}

_Result = TypeVar("_Result")


def _method(name: str, reflected: bool = False) -> Callable[["Operators[_Result]", Any], _Result]:
    return lambda self, other: self._binary(name, _unwrapped(other), reflected)


def _unwrapped(operand: Any) -> Any:
    """NumPy and SciPy often give a number as an array with no dimensions."""
    return operand[()] if type(operand) is np.ndarray else operand


class Operators(Generic[_Result]):
    """Sends every Python operator and NumPy function to one of two methods, by name."""

    __pandas_priority__ = 10_000

    __add__, __radd__ = _method("add"), _method("add", True)
    __sub__, __rsub__ = _method("sub"), _method("sub", True)
    __mul__, __rmul__ = _method("mul"), _method("mul", True)
    __truediv__, __rtruediv__ = _method("truediv"), _method("truediv", True)
    __mod__, __rmod__ = _method("mod"), _method("mod", True)
    __floordiv__, __rfloordiv__ = _method("floordiv"), _method("floordiv", True)
    __pow__, __rpow__ = _method("pow"), _method("pow", True)
    __and__, __rand__ = _method("and_"), _method("and_", True)
    __or__, __ror__ = _method("or_"), _method("or_", True)
    __gt__, __ge__, __lt__, __le__ = _method("gt"), _method("ge"), _method("lt"), _method("le")
    __eq__, __ne__ = _method("eq"), _method("ne")  # type: ignore[assignment]
    __hash__ = object.__hash__

    def __neg__(self) -> _Result:
        return self._unary("neg")

    def __abs__(self) -> _Result:
        return self._unary("abs")

    def __invert__(self) -> _Result:
        return self._unary("invert")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """Answer `np.sqrt(x)` and `np.maximum(x, y)`, and an operator that has a NumPy number on its left."""
        name = _NAMES.get(ufunc) if method == "__call__" else None
        if name is None or options:
            called = ufunc.__name__ + ("" if method == "__call__" else f".{method}")
            raise OperandError(
                f"{called}{f' with {listing(options)}' if options else ''} is not defined for {type_name(self)}. "
                "Functions of one or two numbers that give a number work, such as np.sqrt(x), and take no options. "
                "For anything else, pass a function of your own to apply."
            )
        if len(inputs) == 1:
            return self._unary(name)
        left, right = map(_unwrapped, inputs)
        if left is self:
            return self._binary(name, right, False)
        return self._binary(MIRRORED.get(name, name), left, name not in MIRRORED)  # As in Python, 5 < x is x > 5.

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function in _INSTEAD:
            raise OperandError(
                f"np.{function.__name__} is for arrays, not {type_name(self)}. Use {_INSTEAD[function]}."
            )
        return function.__wrapped__(*args, **kwargs)  # As for any object: pandas asks for its shape, for instance.

    def _binary(self, name: str, other: Any, reflected: bool) -> _Result:
        raise NotImplementedError

    def _unary(self, name: str) -> _Result:
        raise NotImplementedError

    def _type_name(self) -> str:
        return type(self).__name__


def is_number(value: object) -> bool:
    return isinstance(value, (float, int, np.bool_, Real, Decimal)) and not isinstance(value, np.timedelta64)


@np.errstate(all="ignore")
def ieee(name: str, *operands: Any, out: Any = None) -> Any:
    """Apply an operator or a function to doubles, with no exception and no warning."""
    if name == "copysign":  # NumPy takes the sign of NaN for a known one.
        operands = np.where(np.isnan(operands[1]), np.nan, operands[0]), operands[1]
    return _COMPUTED_BY[name](*operands, out=out)


def operate(name: str, *operands: Any) -> Any:
    """Apply an operator or a function to series or numbers.

    >>> print(operate("truediv", 1, 0), operate("sub", 2**60 + 1, 2**60))
    inf 1
    """
    if isinstance(operands[0], Operators) or isinstance(operands[-1], Operators):
        return (FUNCTIONS.get(name) or getattr(operator, name))(*operands)
    if name in LOGIC:
        if all(isinstance(operand, bool | np.bool_) for operand in operands):
            return not operands[0] if name == "invert" else getattr(operator, name)(*map(bool, operands))
    elif all(map(is_number, operands)):
        if name in ("add", "sub", *COMPARISONS) and _are_large_times(operands):
            return getattr(operator, name)(*map(int, operands))
        result = ieee(name, *map(float, operands))
        return bool(result) if name in COMPARISONS or name in TESTS else result
    raise unsupported(name, *operands)


def _are_large_times(numbers: tuple[Any, ...]) -> bool:
    """Tell whether all are whole, and one is an integer that a double would round."""
    large = any(isinstance(number, int | np.integer) and abs(int(number)) > 2**53 for number in numbers)
    return large and all(float(number).is_integer() for number in numbers)


def unsupported(name: str, *operands: object) -> OperandError:
    """Return the error for an operator that does not take these operands."""
    hint = " Put each comparison in brackets, as in (a > 1) & ~(b < 2)." if name in LOGIC else ""
    types = " and ".join(map(type_name, operands))
    return OperandError(f"{SYMBOLS.get(name, name)} is not defined for {types}.{hint}")


def type_name(value: object) -> str:
    """Return what a message calls the type of a value."""
    return value._type_name() if isinstance(value, Operators) else type(value).__name__
