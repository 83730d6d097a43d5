"""Find the parts of an expression that give one number per container."""

import numpy as np

from impulse.expr.calls import OperatorCall
from impulse.expr.expression import Computed, TimeSeriesExpression
from impulse.expr.nodes import walk
from impulse.series.operators import COMPARISONS


def is_number(expression: TimeSeriesExpression) -> bool:
    return issubclass(expression.evaluation_type(), int | float | np.number | np.bool_)


def is_truth(expression: TimeSeriesExpression) -> bool:
    return issubclass(expression.evaluation_type(), bool | np.bool_)


def numbers_in(expression: TimeSeriesExpression) -> list[TimeSeriesExpression]:
    return [node for node in walk([expression]) if is_number(node)]


def compared_number(condition: TimeSeriesExpression) -> TimeSeriesExpression | None:
    """Return the first side of a comparison that is not a constant, or None if the condition is no comparison."""
    call = condition._call if isinstance(condition, Computed) else None
    return condition._children[0] if isinstance(call, OperatorCall) and call.name in COMPARISONS else None
