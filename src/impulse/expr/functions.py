"""The library's own functions. Each computes at once on series and numbers, and is lazy if it gets an expression."""

# The first overload that fits is the one that holds, when the call runs too.
# mypy: disable-error-code="overload-overlap"
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from impulse.errors import OperandError
from impulse.expr.calls import LIBRARY as LIBRARY
from impulse.expr.recording import library_function
from impulse.expr.typed import Amount, ConditionLike, Number, PointSeries, PointSeriesLike, Signal, SignalLike
from impulse.kernels._jit import Floats
from impulse.series import Intervals, PointsInTimeSeries, SampleSeries
from impulse.series.choosing import chosen
from impulse.series.operators import is_number, type_name
from impulse.series.tables import on_map
from impulse.series.valued import of_both

_Plain: TypeAlias = SampleSeries | PointsInTimeSeries | float
_Held: TypeAlias = SignalLike | Amount
_Any: TypeAlias = _Held | PointSeriesLike


@overload
def choose(condition: Intervals, a: SampleSeries | float, b: SampleSeries | float) -> SampleSeries: ...
@overload
def choose(condition: ConditionLike, a: _Held, b: _Held) -> Signal: ...
@library_function
def choose(condition: Any, a: Any, b: Any) -> Any:
    """Return a signal that is `a` where the condition is true, `b` where it is false, and NaN where it is unknown.

    `a` and `b` are signals or numbers. Only the one that is chosen counts, so the other may have a gap or be missing.
    Where neither signal has a sample, the result has a gap.

    >>> current = SampleSeries([0, 1, 2], [1, 2, 3], [5, -3, None])
    >>> choose(current > 0, current, 0).values
    array([ 5.,  0., nan])
    """
    return chosen(condition, a, b)


@overload
def lookup2d(x: _Plain, y: _Plain, xs: ArrayLike, ys: ArrayLike, table: ArrayLike) -> Any: ...
@overload
def lookup2d(x: Amount, y: Amount, xs: ArrayLike, ys: ArrayLike, table: ArrayLike) -> Number: ...
@overload
def lookup2d(x: _Held, y: _Held, xs: ArrayLike, ys: ArrayLike, table: ArrayLike) -> Signal: ...
@overload
def lookup2d(x: _Any, y: _Any, xs: ArrayLike, ys: ArrayLike, table: ArrayLike) -> PointSeries: ...
@library_function
def lookup2d(x: Any, y: Any, xs: ArrayLike, ys: ArrayLike, table: ArrayLike) -> Any:
    """Read a characteristic map at `x` and `y`: linearly in both, and as constant beyond its edges.

    `table[i][j]` is the value at `xs[i]` and `ys[j]`. Each axis rises throughout or falls throughout. `x` and `y` are
    signals, point series or numbers, aligned as they are for an operator. The result is NaN where one of them is, and
    in the cells around a NaN in the table.

    >>> rpm = SampleSeries([0, 1], [1, 2], [1500, 9000])
    >>> lookup2d(rpm, 50, [1000, 2000], [0, 100], [[0, 10], [20, 50]]).values
    array([20., 35.])
    """
    return of_both("lookup2d", x, y, lambda x, y: on_map(x, y, xs, ys, table))


@overload
def ratio(numerator: float, denominator: float) -> float: ...
@overload
def ratio(numerator: Amount, denominator: Amount) -> Number: ...
@library_function
def ratio(numerator: Any, denominator: Any) -> Any:
    """Return one number over another, such as stops per km. It is NaN if the denominator is 0.

    As a column of a `KpiTable` it also stores both numbers. A group's figure is then the sum of the numerators over
    that of the denominators, in the rows where both are known, and not the mean of the rows. That also holds with
    constants around it, as in `100 * ratio(fuel, km)`.

    >>> print(ratio(3, 4), ratio(3, 0))
    0.75 nan
    """
    for part in (numerator, denominator):
        if not is_number(part):
            raise OperandError(f"ratio takes two numbers, such as fuel.total(), not {type_name(part)}.")
    return ratios(np.array(numerator, np.float64), np.array(denominator, np.float64))[()]


@np.errstate(all="ignore")
def ratios(numerators: Floats, denominators: Floats) -> Floats:
    return np.where(denominators == 0, np.nan, numerators / denominators)
