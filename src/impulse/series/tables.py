"""Characteristic curves and maps, read as a control unit reads them: linearly, and as constant beyond the ends."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from impulse.errors import DefinitionError, OperandError
from impulse.kernels._jit import Floats
from impulse.kernels.maps import bilinear


def on_curve(x: Floats, xs: ArrayLike, ys: ArrayLike) -> Floats:
    (axis, order), values = _axis("xs", xs), _entries("ys", ys)
    if values.shape != axis.shape:
        raise DefinitionError(f"ys needs a number for each of the {len(axis)} in xs, but has {_extent(values)}.")
    return np.asarray(np.interp(x, axis, values[order]))


def on_map(x: Floats, y: Floats, xs: ArrayLike, ys: ArrayLike, table: ArrayLike) -> Floats:
    (rows, row_order), (columns, column_order), values = _axis("xs", xs), _axis("ys", ys), _entries("table", table)
    if values.shape != (len(rows), len(columns)):
        hint = " Transpose it." if values.shape == (len(columns), len(rows)) else ""
        raise DefinitionError(
            f"table needs a row for each of the {len(rows)} in xs, with a number for each of the {len(columns)} in ys, "
            f"but has {_extent(values)}.{hint}"
        )
    if not len(x):
        return np.empty(0)  # Checking a definition compiles nothing.
    return bilinear(x, y, rows, columns, values[row_order, column_order])


def _axis(name: str, given: ArrayLike) -> tuple[Floats, slice]:
    """Return the breakpoints in rising order, and what puts the entries in that order."""
    axis = _entries(name, given)
    if axis.ndim != 1 or len(axis) < 2:
        raise DefinitionError(f"{name} must be a list of at least two numbers, but has {_extent(axis)}.")
    order = slice(None, None, -1 if axis[0] > axis[-1] else 1)
    for at in np.flatnonzero(~(np.diff(axis) * order.step > 0))[:1]:
        raise DefinitionError(
            f"{name} must rise throughout or fall throughout, but has {axis[at]:g}, {axis[at + 1]:g}."
        )
    return axis[order], order


def _entries(name: str, given: Any) -> Floats:
    try:
        entries = np.asarray(given)
        if entries.dtype.kind not in "biufO":  # NumPy would read "1" as a number.
            raise TypeError
        entries = entries.astype(np.float64)
    except (TypeError, ValueError):
        raise OperandError(f"{name} must hold only numbers, in rows of one length.") from None
    if np.isinf(entries).any():
        raise DefinitionError(f"{name} cannot hold an infinite number. Beyond its ends a table is constant anyway.")
    return entries


def _extent(entries: Floats) -> str:
    return " × ".join(map(str, entries.shape)) or "no list"
