"""Expressions as text: the one printer, and the parser that reads its text back."""

from collections.abc import Mapping

from impulse.expr.expression import TimeSeriesExpression
from impulse.expr.formula.errors import FormulaError
from impulse.expr.formula.parser import parse, parse_filter, parse_value
from impulse.expr.formula.printer import label, selector_call, write, write_value
from impulse.expr.formula.tokens import is_name

__all__ = [
    "FormulaError",
    "formula",
    "is_name",
    "label",
    "parse",
    "parse_filter",
    "parse_value",
    "selector_call",
    "write",
    "write_value",
]


def formula(text: str, signals: Mapping[str, TimeSeriesExpression] | None = None) -> TimeSeriesExpression:
    """Return the expression that a formula stands for. The text is never executed.

    A bare name is one of `signals`, or else the channel of that name. A mistake raises `FormulaError`.

    >>> write(formula("(2000 < rpm < 5000 & power > 50).debounce('2s')", {"power": formula("rpm * torque / 9549")}))
    '(rpm > 2000 and rpm < 5000 and rpm * torque / 9549 > 50).debounce("2s")'
    """
    return parse(text, signals or {})
