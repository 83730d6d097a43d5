"""Bring arrays of times that come from several series onto one axis."""

from collections.abc import Sequence

import numpy as np

from impulse.kernels._jit import Times
from impulse.series.arrays import is_float, to_float


def common_axis(*columns: Times) -> Sequence[Times]:
    """Return the columns as floats if any holds a float, else as integers. An empty one forces nothing."""
    if len({column.dtype for column in columns}) == 1:
        return columns
    if any(len(column) and is_float(column) for column in columns):
        return [to_float(column) for column in columns]
    return [column.astype(np.int64, copy=False) for column in columns]
