"""What an operator, a function or a method in a formula does with its operands, and what it refuses."""

import inspect
import math
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from impulse.errors import DefinitionError, OperandError, suggest
from impulse.expr.calls import check_arguments, lazy_methods
from impulse.expr.expression import TimeSeriesExpression
from impulse.expr.formula.functions import FUNCTIONS
from impulse.expr.formula.tokens import DECIMAL_COMMA, channel_advice
from impulse.expr.nodes import Node
from impulse.expr.recording import TWINS
from impulse.series import Intervals, PointsInTime
from impulse.series.operators import LOGIC, MIRRORED, is_number, type_name

_CONDITIONS = (Intervals, PointsInTime, bool, np.bool_)

# Of what all expressions have, such as `apply` and `evaluation_type`, only `alias` belongs in a formula.
_DECLARED = {name for twin in TWINS for name in dir(twin) if not name.startswith("_")} - set(dir(TimeSeriesExpression))
METHODS = {*lazy_methods(), *_DECLARED, "alias"}


def operate(name: str, symbol: str, *operands: Any) -> Any:
    """Apply an operator as a script would. `symbol` is how it was typed."""
    for operand in operands:
        _check_operand(name, symbol, operand)
    if not any(isinstance(operand, Node) for operand in operands):
        return _fold(name, symbol, *operands)
    if name == "pos":
        return operands[0]
    if isinstance(operands[0], Node):
        return getattr(operator, name)(*operands)
    return getattr(operands[1], f"__{MIRRORED.get(name) or 'r' + name.rstrip('_')}__")(operands[0])


def _check_operand(name: str, symbol: str, operand: Any) -> None:
    if isinstance(operand, tuple):
        raise OperandError(f"{symbol!r} does not take a list of values. {DECIMAL_COMMA}")
    if isinstance(operand, Node) and not isinstance(operand, TimeSeriesExpression):
        return  # Conditions on tags check themselves.
    is_condition = issubclass(_type(operand), _CONDITIONS)
    if name in LOGIC and not is_condition:
        raise OperandError(
            f"{symbol!r} takes conditions, not {_kind(operand)}. Write each comparison in full, as in "
            "x == 1 or x == 2, or flag != 0."
        )
    if symbol == "^" and is_condition:
        raise OperandError("^ is a power. For 'either but not both', write a and not b or b and not a.")


def _type(operand: Any) -> type:
    return operand.evaluation_type() if isinstance(operand, TimeSeriesExpression) else type(operand)


def _kind(operand: Any) -> str:
    return "a number" if is_number(operand) else "text" if isinstance(operand, str) else type_name(operand)


def _fold(name: str, symbol: str, *operands: Any) -> Any:
    """Compute with constants, as Python does before a script's expression sees them."""
    for operand in operands:
        if not isinstance(operand, int | float):
            raise OperandError(
                f"{symbol!r} takes channels and numbers, not {_kind(operand)}. {channel_advice(operand)}"
            )
    if name == "invert":
        return not operands[0]
    try:
        if name == "pow":
            math.pow(*operands)  # It refuses at once what would be complex, or an integer of a billion digits.
        return checked(getattr(operator, name)(*operands))
    except (ArithmeticError, ValueError):
        raise DefinitionError(f"{f' {symbol} '.join(f'{one:g}' for one in operands)} has no finite value.") from None


def checked(constant: Any) -> Any:
    if isinstance(constant, int) and abs(constant) > sys.float_info.max:
        raise DefinitionError("This number is too large.")
    return constant


def function(name: str) -> Callable[..., Any]:
    """Return the function of that name."""
    if name in FUNCTIONS:
        return FUNCTIONS[name]
    if name in METHODS:
        pair = f" For two signals, write {name}imum(x, y)." if name in ("min", "max") else ""
        raise DefinitionError(f"{name} is a method. Write it after its operand, as in x.{name}(...).{pair}")
    raise DefinitionError(
        f"There is no function {name!r}. {suggest(name, FUNCTIONS)} A formula cannot call "
        "your own Python functions: define an expression that has one in a script."
    )


def method(receiver: Any, name: str) -> Callable[..., Any]:
    """Return the bound method of that name."""
    if not isinstance(receiver, TimeSeriesExpression):
        raise OperandError(f"{name} cannot be called on {_kind(receiver)}. {channel_advice(receiver)}")
    if name in METHODS:
        return getattr(receiver, name)  # type: ignore[no-any-return]
    if name in FUNCTIONS:
        raise DefinitionError(f"{name} is a function. Write it with nothing before it, as in {name}(x).")
    if name == "apply":
        raise DefinitionError("A formula cannot call your own Python functions. Define this expression in a script.")
    raise DefinitionError(f"There is no method {name!r}. {suggest(name, METHODS)}")


def check_keyword(callee: str, signature: inspect.Signature, keyword: str) -> None:
    parameters = signature.parameters.values()
    known = [one.name for one in parameters if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]
    if keyword not in known and not any(one.kind is one.VAR_KEYWORD for one in parameters):
        raise OperandError(f"{callee} has no parameter {keyword!r}. {suggest(keyword, known)} Write == to compare.")


def check_call(callee: str, signature: inspect.Signature, args: list[Any], kwargs: dict[str, Any]) -> None:
    """Check the arguments as for a script, and look for a decimal comma and for missing quotes."""
    try:
        given = check_arguments(callee, signature, args, kwargs).arguments
    except OperandError as error:
        comma = DECIMAL_COMMA if len(args) > len(signature.parameters) and type(args[-1]) is int else ""
        raise OperandError(f"{error} {comma}") from None
    for key, value in given.items():
        if isinstance(value, Node) and signature.parameters[key].annotation in (str, "str"):
            raise OperandError(f"{callee} takes its {key} as text, in quotes.")
