"""Turn what users pass into the arrays of a series, and keep the time axis exact."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from impulse.errors import DefinitionError, OperandError
from impulse.kernels._jit import Floats, Times
from impulse.series.operators import is_number

INT64_MAX = 2**63 - 1
_EXACT = 2**53


def as_times(*columns: ArrayLike) -> list[Times]:
    """Copy columns of times onto one axis: int64 if all hold integers, else float64."""
    times = [_time_column(column) for column in columns]
    if any(is_float(column) for column in times):
        times = [to_float(column) for column in times]
        if any(np.isnan(column).any() for column in times):
            raise DefinitionError("A time cannot be NaN.")
    return times


def as_floats(values: ArrayLike) -> Floats:
    """Copy numbers. Booleans become 0 and 1, and None becomes NaN."""
    array = one_dimensional(values)
    if array.dtype.kind not in "biuf" and not all(item is None or is_number(item) for item in array):
        raise OperandError("The values must be numbers. Only a PointsInTimeSeries holds strings, and then no numbers.")
    return array.astype(np.float64)


def one_dimensional(sequence: ArrayLike, dtype: Any = None) -> NDArray[Any]:
    array = np.asarray(sequence, dtype)
    if array.ndim != 1:
        raise DefinitionError(f"Times and values must be one-dimensional sequences; one has {array.ndim} dimensions.")
    return array


def check_lengths(**columns: NDArray[Any]) -> None:
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(column)}" for name, column in columns.items())
        raise DefinitionError(f"The sequences must be of one length, but {lengths}.")


def sort_spans(starts: Times, ends: Times, *others: NDArray[Any]) -> list[NDArray[Any]]:
    """Sort by start, then end. Ties keep their order."""
    columns = [starts, ends, *others]
    if (starts[1:] >= ends[:-1]).all() and (ends >= starts).all():
        return columns
    order = np.lexsort((ends, starts))
    return [column[order] for column in columns]


def is_shared(a: Times, b: Times) -> bool:
    """Tell whether both are the same memory, which cannot be edited."""
    return len(a) == len(b) and not a.flags.writeable and a.__array_interface__ == b.__array_interface__


def distinct(times: Times) -> Times:
    """Sort and drop repeats, in linear time if the input is a few sorted runs."""
    times = np.sort(times, kind="stable")
    first = np.ones(len(times), bool)
    first[1:] = times[1:] != times[:-1]
    return times[first]


def is_float(times: Times) -> bool:
    return times.dtype.kind == "f"


def to_float(times: Times) -> Times:
    if not is_float(times) and len(times) and max(int(times.max()), -int(times.min())) > _EXACT:
        raise DefinitionError(
            f"Integer times as large as {times.max()} would lose precision as floats. Use whole numbers of ticks for "
            "widths, steps and windows, and integer times in every operand."
        )
    return times.astype(np.float64, copy=False)


def common_axis(*columns: Times) -> Sequence[Times]:
    """Return the columns as floats if any holds a float, else as integers. An empty one forces nothing."""
    if len({column.dtype for column in columns}) == 1:
        return columns
    if any(len(column) and is_float(column) for column in columns):
        return [to_float(column) for column in columns]
    return [column.astype(np.int64, copy=False) for column in columns]


def shift(times: Times, by: int | float) -> Times:
    """Move times, refusing to wrap around."""
    if not is_float(times) and max(int(times.max(initial=0)), -int(times.min(initial=0))) + abs(by) > INT64_MAX:
        raise DefinitionError(f"A width of {abs(by)} ticks moves times beyond the range of 64-bit integers.")
    return times + by


def later(times: Times, by: int | float) -> Times:
    """Like `shift`, but a fraction of a tick is refused on integers that a float would round."""
    return shift(to_float(times) if isinstance(by, float) else times, by)


def threshold(length: int | float, axis: Times) -> int | float:
    """Return a length that compares with differences of such times as `length` does, in their own type."""
    return float(length) if is_float(axis) else math.ceil(min(length, INT64_MAX))


def _time_column(column: ArrayLike) -> Times:
    array = one_dimensional(column)
    if not len(array):
        return np.empty(0, np.int64)  # Not even NumPy's default of float64 may force an axis.
    if array.dtype == object and all(item is None or is_number(item) for item in array):
        array = np.array([math.nan if item is None else item for item in array])
    if array.dtype.kind not in "iuf":
        raise OperandError(f"Times must be 64-bit integers or floats, not {array.dtype}.")
    if array.dtype.kind == "u" and array.max() > INT64_MAX:
        raise DefinitionError(f"The time {array.max()} does not fit a signed 64-bit integer.")
    return array.astype(np.float64 if is_float(array) else np.int64)
