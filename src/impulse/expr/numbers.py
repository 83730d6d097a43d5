"""Find the parts of an expression that give one number per container."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from impulse.expr.calls import OperatorCall, UfuncCall
from impulse.expr.expression import Computed, TimeSeriesExpression
from impulse.expr.nodes import walk
from impulse.expr.selectors import is_source
from impulse.series import SampleSeries
from impulse.series.operators import COMPARISONS, LOGIC, SEE_NAN


def is_number(expression: TimeSeriesExpression) -> bool:
    return issubclass(expression.evaluation_type(), int | float | np.number | np.bool_)


def is_truth(expression: TimeSeriesExpression) -> bool:
    return issubclass(expression.evaluation_type(), bool | np.bool_)


def numbers_in(expression: TimeSeriesExpression) -> list[TimeSeriesExpression]:
    return [node for node in walk([expression]) if is_number(node)]


def channels_in(expression: TimeSeriesExpression) -> list[TimeSeriesExpression]:
    """Return its selectors of signals. One with aliases counts as one, and so does what sums up a set."""
    return [node for node in walk([expression]) if is_source(node) and node.evaluation_type() is SampleSeries]


def signals_in(expressions: Sequence[TimeSeriesExpression]) -> list[TimeSeriesExpression]:
    """Return the signals that conditions, points or numbers are taken from, and not what those are computed from."""

    def is_signal(node: TimeSeriesExpression) -> bool:
        return issubclass(node.evaluation_type(), SampleSeries)

    return list(filter(is_signal, walk(expressions, lambda node: () if is_signal(node) else node._children)))


class Truth:
    """Decides a condition on numbers in three values. A comparison is unknown if any number in it is NaN."""

    def __init__(self, condition: TimeSeriesExpression) -> None:
        self.numbers = numbers_in(condition)  # The condition itself comes last.
        place = {node.digest: at for at, node in enumerate(self.numbers)}
        self._steps: list[tuple[int, Any, list[int]]] = []
        for node in walk([condition], lambda node: node._children if _logic(node) else ()):
            parts = node._children if _logic(node) else [] if _sees_nan(node) else numbers_in(node)
            self._steps.append((place[node.digest], _logic(node), [place[part.digest] for part in parts]))

    def of(self, values: Sequence[Any]) -> bool | None:
        """Return the outcome, given the values of `numbers`."""
        found: dict[int, bool | None] = {}
        for at, call, parts in self._steps:
            if call is None:
                found[at] = None if any(math.isnan(values[part]) for part in parts) else bool(values[at])
                continue
            operands = call.arguments.fill([found[part] for part in parts], None)[0]
            settled = call.name != "invert" and (call.name == "or_") in operands
            found[at] = (call.name == "or_") if settled else None if None in operands else bool(values[at])
        return found[at]


def _sees_nan(node: TimeSeriesExpression) -> bool:
    """Tell whether it asks if a value is known, as `np.isnan` does."""
    return isinstance(node, Computed) and isinstance(node._call, UfuncCall) and node._call.name in SEE_NAN


def _logic(node: TimeSeriesExpression) -> OperatorCall | None:
    call = node._call if isinstance(node, Computed) else None
    return call if isinstance(call, OperatorCall) and call.name in LOGIC else None


def compared_number(condition: TimeSeriesExpression) -> TimeSeriesExpression | None:
    """Return the first side of a comparison that is not a constant, or None if the condition is no comparison."""
    call = condition._call if isinstance(condition, Computed) else None
    return condition._children[0] if isinstance(call, OperatorCall) and call.name in COMPARISONS else None


def is_lower_bound(condition: TimeSeriesExpression) -> bool:
    """Tell whether it is a comparison that its `compared_number` fails by being too small."""
    call = condition._call if isinstance(condition, Computed) else None
    return isinstance(call, OperatorCall) and call.name in ("gt", "ge")
