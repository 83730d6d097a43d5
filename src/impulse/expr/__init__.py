"""The lazy language: expressions are data until a `Program` evaluates them for a container."""

from impulse.expr.conditions import MetricExpression, MetricOp, MetricSelector, TagExpression, TagOp, TagSelector
from impulse.expr.expression import TimeSeriesExpression, TimeSeriesOp, TimeSeriesUDF, udf
from impulse.expr.program import Program
from impulse.expr.selectors import TimeSeriesAliasSelector, TimeSeriesSelector

__all__ = [
    "MetricExpression",
    "MetricOp",
    "MetricSelector",
    "Program",
    "TagExpression",
    "TagOp",
    "TagSelector",
    "TimeSeriesAliasSelector",
    "TimeSeriesExpression",
    "TimeSeriesOp",
    "TimeSeriesSelector",
    "TimeSeriesUDF",
    "udf",
]
