"""Evaluating tag and metric conditions on the rows of a metadata table."""

import operator
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeAlias

import polars as pl

from impulse.errors import DataError
from impulse.expr import MetricOp, MetricSelector, TagOp, TagSelector
from impulse.expr.conditions import MATCHES
from impulse.query.silver.literals import CAST_DTYPES, INSTANT, as_series, cast_text, parse

_Values: TypeAlias = Callable[[str, pl.DataType | None], pl.Series]  # A key's values, as they are or as that type.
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
    found: dict[str, None] = {}
    waiting = [condition]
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


def patterns(condition: Any) -> list[tuple[str, str]]:
    """Return the key and the pattern of each member of a conjunction that has one."""
    return [(term.left.key, term.right) for term in terms(condition, "and_") if term.op == MATCHES]


def matching(texts: pl.Series, pattern: str) -> pl.Series:
    """Return where the whole text fits the pattern.

    >>> matching(pl.Series(["U[1]", "U[12]", "u[1]", None]), "U[?]*").to_list()
    [True, False, False, False]
    """
    parts = ({"*": ".*", "?": "."}.get(part) or pl.escape_regex(part) for part in re.split(r"([*?])", pattern))
    return texts.cast(pl.String).str.contains(f"(?s)^{''.join(parts)}$").fill_null(False)


def holds(condition: Any, column: Callable[[str], pl.Series]) -> pl.Series:
    """Return where the condition is true. A null or a NaN fails every comparison."""

    @cache
    def values(key: str, kind: pl.DataType | None) -> pl.Series:
        return column(key) if kind is None else cast_text(column(key).cast(pl.String), kind, f"Comparing {key!r}")

    waiting: list[Any] = [condition]
    results: list[pl.Series] = []
    while waiting:
        term = waiting.pop()
        if isinstance(term, str):
            results.append(getattr(operator, term)(results.pop(), results.pop()))
        elif term.op in ("and_", "or_"):
            waiting += [term.op, term.right, term.left]
        elif term.op == MATCHES:
            results.append(matching(column(term.left.key), term.right))
        else:
            results.append(_compare(term, values))
    return results[0]


def _compare(term: TagOp | MetricOp, values: _Values) -> pl.Series:
    def own(side: Any) -> pl.Series:
        if not isinstance(side, _SELECTORS):
            return as_series(side)
        return values(side.key, CAST_DTYPES.get(getattr(side, "cast_type", None) or ""))

    def beside(side: Any, series: pl.Series, other: pl.DataType) -> pl.Series:
        if not isinstance(side, _SELECTORS):
            return _literal_like(series, other, f"Comparing {where}")
        return values(side.key, other) if series.dtype == pl.String and other != pl.Null else series

    where = " and ".join(map(repr, keys_of(term)))
    left, right = own(term.left), own(term.right)
    if left.dtype != right.dtype:
        left, right = beside(term.left, left, right.dtype), beside(term.right, right, left.dtype)
    if _family(left.dtype) != _family(right.dtype) and pl.Null not in (left.dtype, right.dtype):
        raise DataError(f"Cannot compare {where}: one side is of type {left.dtype}, the other {right.dtype}.")
    result: pl.Series = getattr(operator, term.op)(_comparable(left), _comparable(right))
    return result.fill_null(False)


def _literal_like(literal: pl.Series, kind: pl.DataType, where: str) -> pl.Series:
    """Give text the column's type, and a float the precision with which the column would hold it."""
    if literal.dtype == pl.String:
        return as_series(parse(literal[0], kind, where))
    if literal.dtype.is_float() and kind.is_integer() and literal[0].is_integer() and abs(literal[0]) < 2**63:
        return literal.cast(pl.Int64)
    return literal.cast(pl.Float32) if literal.dtype.is_float() and kind == pl.Float32 else literal


def _family(kind: pl.DataType) -> object:
    return "number" if kind.is_numeric() else "time" if isinstance(kind, pl.Date | pl.Datetime) else kind


def _comparable(side: pl.Series) -> pl.Series:
    if _family(side.dtype) == "time":
        return side.cast(INSTANT)
    return side.cast(pl.Float64).fill_nan(None) if side.dtype.is_float() or side.dtype.is_decimal() else side
