"""Expressions as text: the one printer, and the parser that reads its text back.

## Writing a formula

A formula is an expression as text, for report files, the app, `impulse find` and `impulse.formula`. The syntax is
Python's. It may run over several lines, and `# ` starts a comment. It is never executed, and reaches no file, module or
private attribute. The text that `expression.formula()` prints reads back as the same definition, so moving between a
script and a formula recomputes nothing.

| Write | For |
|---|---|
| `engine_speed` | The signal of that name if one is defined, else `query.channel(channel_name="engine_speed")` |
| `channel("Vehicle Speed", group="CAN1")` | Any name, and further keywords |
| `channel(name="rpm")` | Keywords alone, with no `channel_name` |
| `channel_with_alias("speed")` | The channel with that `channel_alias` |
| `poi_channel("dtc", dtype="string")` | A channel of points |
| `channel(["Speed", "Veh.Spd"])`, `speed.with_alias(gps)` | The first of them that the container has |
| `speed.to("km/h")` | A channel in that unit |
| `channels("Cell_*").highest()` | The highest of a set |
| `channel(tag("rate", "int") >= 100 and tag("name") == "rpm")` | Any condition on a channel's tags |

A name needs `channel("...")` if it has a blank, a point or another sign, or if it is one of the words or values below.

- Arithmetic is `+ - * / // % **`, and `^` is `**`.
- Comparisons are `== != < <= > >=`, also in chains such as `10 < x < 20`.
- Logic is `and`, `or` and `not`, in any case. `&`, `&&`, `|`, `||`, `~` and `!` are the same, so `a > 1 & b > 2` needs
  no brackets.
- Methods are all those of [expressions](expressions.md) except `apply`, as in `x.where(y > 0).mean()`.
- Functions are `abs`, `choose`, `lookup2d`, `ratio`, `isnan`, `isfinite`, `isinf`, and NumPy's ufuncs that give a
  number: `sqrt`, `exp`, `log`, `sin`, `floor`, `maximum`, `hypot`, `arctan2` and so on.
- Values are numbers, text in quotes, `True`, `False`, `None`, `inf`, `nan`, `pi()`, lists, `SNCurve(...)`,
  `timedelta(...)`, `date("2025-03-01")` and `datetime("2025-03-01 12:00")`.
- Bins are `[0, 10, 50]`, `range(0, 200, 10)`, `arange(0, 1, 0.1)`, `linspace(0, 1, 11)` or `array([0, 10])`.
- `(slip := front - rear) * slip` names a part that is used again. A long formula is printed in this way.

A formula can have 50,000 characters, and be 100 brackets and 1,000 operations deep. Its grids, lists and histograms can
hold 2,000,000 values in all. Define parts of a larger one as signals.
"""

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
