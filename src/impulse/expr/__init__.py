"""The lazy language: expressions are data until a `Program` evaluates them for a container.

## Types of expression

An expression is a formula over the channels of one container. Events, aggregations and queries evaluate it for every
container, and compute once what several expressions share. Its type decides its methods and operators.

| Type | Example | Gives, in each container |
|---|---|---|
| `Signal` | `query.channel(...)`, `rpm * torque` | `SampleSeries` |
| `Condition` | `rpm > 2000` | `Intervals` |
| `Points` | `(rpm > 2000).becomes_true()` | `PointsInTime` |
| `PointSeries` | `query.poi_channel(...)`, `rpm.where(points)` | `PointsInTimeSeries` |
| `Number` | `rpm.max()` | A number |
| `Boolean`, a kind of `Number` | `rpm.max() < 5000` | True or false |

All are instances of `TimeSeriesExpression`, and of a selector's class such as `TimeSeriesSelector` or
`TimeSeriesAliasSelector`, of `TimeSeriesOp` or of `TimeSeriesUDF`. The rules for [operators](series.md#operators),
[unknown time](series.md#true-false-and-unknown) and [durations](series.md#durations-and-ticks) are those of the series.

An operand, a duration, a percentile or a gate can be another expression, as in `rpm - rpm.mean()`. A series that you
built can be an operand too, and is then the same in every container. To select a member of a tuple, pick it with
`.apply(lambda t: t[0])`.

A wrong method, argument name or operand is an error on the line where you type it. Before any data is read, an
expression is also tried on empty series. That finds the remaining mistakes, such as a negative duration or a wrong
method after your own function. `evaluation_type()` does this on demand.
"""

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
