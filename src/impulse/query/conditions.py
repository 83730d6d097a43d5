"""Evaluating tag and metric conditions on the rows of a metadata table."""

import operator
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from impulse.errors import DataError, DefinitionError
from impulse.expr import MetricOp, MetricSelector, TagOp, TagSelector
from impulse.query.literals import CAST_TYPES, INSTANT, cast_text, in_utc, parse, type_of

_SELECTORS = (TagSelector, MetricSelector)
_OPS = (TagOp, MetricOp)


def terms(condition: Any, op: str) -> Iterator[Any]:
    """Yield the members of a chain of `and_` or of `or_`, however long it is."""
    waiting = [condition]
    while waiting:
        term = waiting.pop()
        if isinstance(term, _OPS) and term.op == op:
            waiting += [term.right, term.left]
        else:
            yield term


def keys_of(condition: Any) -> list[str]:
    found, waiting = {}, [condition]
    while waiting:
        term = waiting.pop()
        if isinstance(term, _OPS):
            waiting += [term.right, term.left]
        elif isinstance(term, _SELECTORS):
            found[term.key] = None
    return list(found)


def equalities(condition: Any) -> list[tuple[str, str] | None]:
    """Return each member of a conjunction as the key and the text it must equal, or None if it is anything else."""
    return [
        (term.left.key, term.right)
        if isinstance(term, TagOp)
        and term.op == "eq"
        and isinstance(term.left, TagSelector)
        and term.left.cast_type is None
        and isinstance(term.right, str)
        else None
        for term in terms(condition, "and_")
    ]


def holds(condition: Any, column: Callable[[str], pl.Series]) -> pl.Series:
    """Return where the condition is true. A null or a NaN fails every comparison."""
    if not isinstance(condition, _OPS):
        raise DefinitionError(f"{condition} is not a condition. Compare it with something.")
    if condition.op in ("and_", "or_"):
        return reduce(getattr(operator, condition.op), (holds(term, column) for term in terms(condition, condition.op)))
    sides = (condition.left, condition.right)
    where = " and ".join(repr(side.key) for side in sides if isinstance(side, _SELECTORS))
    left, right = (_operand(side, column) for side in sides)
    left, right = _like(left, right, where), _like(right, left, where)
    if _family(left.dtype) != _family(right.dtype) and pl.Null not in (left.dtype, right.dtype):
        raise DataError(f"Cannot compare {where}: one side is of type {left.dtype}, the other {right.dtype}.")
    result: pl.Series = getattr(operator, condition.op)(_comparable(left), _comparable(right))
    return result.fill_null(False)


def _operand(side: Any, column: Callable[[str], pl.Series]) -> pl.Series:
    if isinstance(side, _SELECTORS):
        values = column(side.key)
        cast = getattr(side, "cast_type", None)
        if cast is None:
            return values
        return cast_text(values.cast(pl.String), CAST_TYPES[cast], f"The tag {side.key!r}").alias("cast")
    side = side.item() if isinstance(side, np.generic) else side
    return pl.Series("literal", [in_utc(side) if isinstance(side, datetime) else side], type_of(side))


def _like(side: pl.Series, other: pl.Series, where: str) -> pl.Series:
    """Give text the other side's type, and keep whole numbers exact beside an integer column."""
    if side.dtype == pl.String and other.dtype not in (pl.String, pl.Null):
        if len(side) == 1 and side[0] is not None:
            return pl.Series([parse(side[0], other.dtype, f"Comparing {where}")])
        return cast_text(side, other.dtype, f"Comparing {where}")
    if len(side) == 1 and side.dtype.is_float() and side[0] is not None:
        if other.dtype.is_integer() and side[0].is_integer() and abs(side[0]) < 2**63:
            return side.cast(pl.Int64)
        if other.dtype == pl.Float32:
            return side.cast(pl.Float32)
    return side


def _family(kind: pl.DataType) -> object:
    return "number" if kind.is_numeric() else "time" if isinstance(kind, pl.Date | pl.Datetime) else kind


def _comparable(side: pl.Series) -> pl.Series:
    if _family(side.dtype) == "time":
        return side.cast(INSTANT)
    return side.cast(pl.Float64).fill_nan(None) if side.dtype.is_float() or side.dtype.is_decimal() else side
