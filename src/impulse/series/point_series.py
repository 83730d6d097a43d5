"""Values that hold only at their instants."""

from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from impulse.errors import OperandError
from impulse.kernels._jit import Mask
from impulse.series.arrays import as_floats, as_times, check_lengths, distinct, one_dimensional
from impulse.series.base import NAN, Series, on_one_axis, shared, spark_types
from impulse.series.intervals import Intervals, PointsInTime
from impulse.series.matching import match
from impulse.series.operators import type_name
from impulse.series.ticks import tick_for
from impulse.series.valued import Valued


class SeriesValueType(StrEnum):
    """What a point series holds."""

    DOUBLE = "double"
    STRING = "string"


class PointsInTimeSeries(Valued):
    """Numbers or strings at instants, sorted by time. Repeats stay.

    Its `sum`, `mean`, `min` and `max` need numbers, and count each point once.

    >>> (PointsInTimeSeries([5, 1], ["P0301", "P0420"]) == "P0301").get_data()
    [5]
    """

    _columns = ("tstarts", "values")

    def __init__(self, tstarts: ArrayLike, values: ArrayLike, *, time_unit: str | None = None) -> None:
        (times,), held = as_times(tstarts), _numbers_or_strings(values)
        check_lengths(tstarts=times, values=held)
        order = np.argsort(times, kind="stable")
        self.tstarts, self.values, self.tick = times[order], held[order], tick_for(time_unit)

    @staticmethod
    def empty_string() -> "PointsInTimeSeries":
        """Return a series of strings with no points."""
        return PointsInTimeSeries([], np.empty(0, object))

    @property
    def value_type(self) -> SeriesValueType:
        """Whether it holds numbers or strings."""
        return SeriesValueType.STRING if self._holds_strings else SeriesValueType.DOUBLE

    def dtype(self) -> Any:
        """Return the Spark type of its column in `solve`."""
        types = spark_types()
        if self._holds_strings:
            point = types.StructType().add("tstart", self._spark_time_type()).add("value", types.StringType())
            return types.ArrayType(point)
        return types.ArrayType(types.ArrayType(types.DoubleType()))

    def where(self, other: Intervals | PointsInTime) -> "PointsInTimeSeries":
        """Keep the points inside the given intervals, or at the given instants."""
        wanted: Series
        if isinstance(other, Intervals):
            wanted = other._disjoint()
        elif isinstance(other, PointsInTime):
            wanted = other._map_times(distinct)
        else:
            raise not_a_condition(self, other)
        points, wanted, tick = on_one_axis(self, wanted)
        origin = self._origin.plus(other._origin._replace(known=other._known()))
        return points._take(match(points, wanted).left, tick)._from(origin)

    def sum(self) -> np.float64:
        """Add up the values that are not NaN. NaN if there are none."""
        return self._sum_and_count("sum")[0]

    def mean(self) -> np.float64:
        """Return the plain average of the values that are not NaN, or NaN if there are none."""
        total, count = self._sum_and_count("mean")
        return total / count if count else NAN

    def count(self) -> int:
        """Return the number of points, those that hold NaN included."""
        return len(self)

    def to_points_in_time(self) -> PointsInTime:
        """Return the instants without their values."""
        return PointsInTime.trusted(shared(self.tstarts), self.tick)._from(self._origin)

    @staticmethod
    def plane_sweep(points: Series, other: Series) -> list[tuple[int, int]]:
        """Return the index pairs that aligning the two would match."""
        return Intervals.plane_sweep(points, other)

    @staticmethod
    def _as_values(values: ArrayLike) -> NDArray[Any]:
        return _numbers_or_strings(values)

    def _sum_and_count(self, what: str) -> tuple[np.float64, int]:
        values = self._numbers(what)
        values = values[~np.isnan(values)]
        with np.errstate(all="ignore"):
            return values.sum() if len(values) else NAN, len(values)

    def _passing(self, mask: Mask, other: Any) -> PointsInTime:
        return PointsInTime.trusted(self.tstarts[mask], self.tick)._from(self._origin)

    def _operate(self, name: str, other: Any, reflected: bool) -> Any:
        if not self._holds_strings or name not in ("eq", "ne"):
            return super()._operate(name, other, reflected)
        mine: Valued = self
        if isinstance(other, Valued) and other._holds_strings:
            mine, other = self._paired(other)
        elif not isinstance(other, str) and (other is not None or len(self)):
            return NotImplemented
        equal = np.equal(mine.values, np.asarray(other, object)) & np.not_equal(mine.values, np.asarray(None))
        return mine._passing(equal if name == "eq" else ~equal, other)


PointsInTime._valued = PointsInTimeSeries


def not_a_condition(series: Series, other: object) -> OperandError:
    hint = " Compare it first, as in where(flag == 1)." if isinstance(other, Valued) else ""
    return OperandError(f"{type_name(series)}.where takes Intervals or PointsInTime, not {type_name(other)}.{hint}")


def _numbers_or_strings(values: ArrayLike) -> NDArray[Any]:
    array = one_dimensional(values)
    if array.dtype.kind not in "OUT":
        return as_floats(array)
    items = one_dimensional(values, object)  # NumPy would turn a number among strings into a string.
    only_nulls = isinstance(values, np.ndarray) and all(item is None for item in items)  # Typed as strings are.
    if not only_nulls and not any(isinstance(item, str) for item in items):
        return as_floats(items)
    strings = [None if isinstance(item, float) and item != item else item for item in items]  # pandas' null is NaN.
    if not all(item is None or isinstance(item, str) for item in strings):
        raise OperandError("The values of a PointsInTimeSeries must be all numbers or all strings.")
    return np.array(strings, object)
