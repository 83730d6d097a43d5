"""The lazy language: expressions are data until a `Program` evaluates them for a container."""

from impulse.expr.conditions import MetricExpression, MetricOp, MetricSelector, TagExpression, TagOp, TagSelector
from impulse.expr.expression import TimeSeriesExpression, TimeSeriesOp, TimeSeriesUDF, udf
from impulse.expr.formula import write
from impulse.expr.program import Program
from impulse.expr.selectors import TimeSeriesAliasSelector, TimeSeriesSelector
from impulse.expr.typed import Boolean, ChannelSet, Condition, Number, Points, PointSeries, Signal

__all__ = [
    "Boolean",
    "ChannelSet",
    "Condition",
    "MetricExpression",
    "MetricOp",
    "MetricSelector",
    "Number",
    "PointSeries",
    "Points",
    "Program",
    "Signal",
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

TimeSeriesExpression._write = write
