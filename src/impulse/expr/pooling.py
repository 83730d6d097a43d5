"""What a number's formula tells about it: how the rows of a group combine, and whose unit it has."""

from collections.abc import Sequence
from typing import Any, Literal

from impulse.expr.calls import Call, MethodCall, OperatorCall
from impulse.expr.expression import Computed, TimeSeriesExpression
from impulse.expr.functions import ratio
from impulse.expr.nodes import walk
from impulse.expr.numbers import is_number, is_truth
from impulse.expr.recording import library_arguments
from impulse.expr.selectors import is_source
from impulse.series.operators import operate

_SUMS = {"total", "duration", "count", "sum", "trapz", "sample_count", "pseudo_damage", "miner_damage"}
_IN_SIGNALS_UNIT = {"min", "max", "mean", "first", "last", "std", "rms", "percentile", "equivalent_load"}
_IN_TIME = {"duration", "time_until"}
_LINEAR = {"add", "sub", "mul", "truediv", "neg"}


def fraction(number: TimeSeriesExpression) -> tuple[TimeSeriesExpression, TimeSeriesExpression] | None:
    """Return the numerator and the denominator of a `ratio`, or of such as `100 * ratio(a, b)` or `1 - ratio(a, b)`."""
    around = []
    while (call := _call(number, OperatorCall)) and call.name in _LINEAR and len(number._children) == 1:
        around.append(call)
        number = number._children[0]
    if (parts := library_arguments(number, ratio)) is None:
        return None
    above, below = parts
    for call in reversed(around):
        operands = _operands(call, [None])
        if call.name == "truediv" and operands[1] is None:
            above, below = operands[0] * below, above
        else:
            scale = below if call.name in ("add", "sub") else 1
            above = operate(call.name, *(above if one is None else one * scale for one in operands))
    return _as_expression(above, number), _as_expression(below, number)


def _as_expression(part: Any, beside: Any) -> Any:
    """Make a constant an expression, as the denominator of `ratio(km, 100)` must be. Even NaN to the power 0 is 1."""
    return part if isinstance(part, TimeSeriesExpression) else beside**0 * part


def pooled_as(number: TimeSeriesExpression) -> Literal["ratio", "sum", "mean"]:
    return "ratio" if fraction(number) else "sum" if _adds_up(number) else "mean"


def _adds_up(number: TimeSeriesExpression) -> bool:
    """Tell whether its sum over rows means something, as for totals, counts, truths and multiples of those."""
    parts = walk([number], lambda node: node._children if _is_linear(node) else ())
    return all(_is_linear(node) or _method(node) in _SUMS or is_truth(node) for node in parts)


def measured_channel(number: TimeSeriesExpression) -> TimeSeriesExpression | None:
    """Return the channel whose unit it has, as `speed.where(moving).mean()` has that of `speed`."""
    if _method(number) not in _IN_SIGNALS_UNIT:
        return None
    signal: TimeSeriesExpression = number._children[0]
    while _method(signal) == "where":
        signal = signal._children[0]
    return signal if is_source(signal) else None


def numbers_inside(series: Sequence[TimeSeriesExpression]) -> list[TimeSeriesExpression]:
    """Return the reductions that these series are computed from, as `x.mean()` in `x - x.mean()`."""
    nodes = walk(series, lambda node: () if _method(node) and is_number(node) else node._children)
    return [node for node in nodes if _method(node) and is_number(node)]


def time_unit(number: TimeSeriesExpression) -> str | None:
    """Return its unit if it is a length of time."""
    if not (call := _call(number, MethodCall)) or call.name not in _IN_TIME:
        return None
    return str(next(iter([*call.arguments.args[1:], *call.arguments.kwargs.values()]), "s"))


def _call(node: TimeSeriesExpression, kind: type[Call]) -> Call | None:
    return node._call if isinstance(node, Computed) and isinstance(node._call, kind) else None


def _operands(call: Call, children: Sequence[Any]) -> list[Any]:
    return call.arguments.fill(children, lambda series: series)[0]


def _method(node: TimeSeriesExpression) -> str | None:
    call = _call(node, MethodCall)
    return call.name if call else None


def _is_linear(node: TimeSeriesExpression) -> bool:
    """Tell whether it is a sum or a difference of its operands, or a multiple of its one."""
    if not (call := _call(node, OperatorCall)):
        return False
    if call.name in ("add", "sub"):
        return len(node._children) == 2
    is_divisor = call.name == "truediv" and _operands(call, [None, None])[1] is None
    return call.name in _LINEAR and len(node._children) == 1 and not is_divisor
