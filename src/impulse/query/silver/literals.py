"""Turning text into the type of a column. Done in Python, so that no engine's casting rules matter."""

from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from impulse.errors import DataError
from impulse.expr.cast_types import CAST_TYPES

INSTANT = pl.Datetime("us", "UTC")
_DTYPES = {
    str: pl.String(),
    int: pl.Int64(),
    float: pl.Float64(),
    bool: pl.Boolean(),
    date: pl.Date(),
    datetime: INSTANT,
}
CAST_DTYPES: dict[str, pl.DataType] = {name: _DTYPES[kind] for name, kind in CAST_TYPES.items()}
_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(["false", "f", "no", "n", "0"], False)


def in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def parse(text: str, kind: pl.DataType, where: str) -> Any:
    """Return the text as a value of that type; `where` says in an error where it came from.

    >>> parse(" 7 ", pl.Int32(), "x"), parse("TRUE", pl.Boolean(), "x")
    (7, True)
    """
    if kind in (pl.String, pl.Null):
        return text if kind == pl.String else None
    try:
        if "_" in text:  # Python's own parsers would read "1_2" as 12.
            raise ValueError(text)
        return _parser(kind)(text.strip())
    except (ValueError, KeyError, ArithmeticError):
        name = next((name for name, known in CAST_DTYPES.items() if known == kind), kind)
        raise DataError(f"{where}: {text!r} is not a valid {name}.") from None


def _parser(kind: pl.DataType) -> Callable[[str], Any]:
    if kind.is_integer():
        return lambda text: _integer(text, 2**64 if kind == pl.UInt64 else 2**63)
    if kind.is_float():
        return (lambda text: float(np.float32(text))) if kind == pl.Float32 else float
    if kind.is_decimal():
        return Decimal
    if isinstance(kind, pl.Datetime):
        return lambda text: _in_zone(in_utc(datetime.fromisoformat(text)), kind.time_zone)
    if kind == pl.Date:
        return lambda text: datetime.fromisoformat(text).date()
    if kind == pl.Boolean:
        return lambda text: _TRUTH[text.lower()]
    raise ValueError(kind)


def _in_zone(moment: datetime, zone: str | None) -> datetime:
    if zone is None:
        return moment.replace(tzinfo=None)
    return moment if zone == "UTC" else moment.astimezone(ZoneInfo(zone))


def _integer(text: str, limit: int) -> int:
    if not -(2**63) <= int(text) < limit:
        raise ValueError(text)
    return int(text)


def as_series(literal: Any) -> pl.Series:
    """Return a literal as one value, of the type that it implies for text that it is compared with."""
    if isinstance(literal, datetime):
        return pl.Series([in_utc(literal)], dtype=INSTANT)
    if isinstance(literal, Decimal) or (isinstance(literal, int) and abs(literal) >= 2**64):
        return pl.Series([float(literal)])
    return pl.Series([literal])


def cast_text(column: pl.Series, kind: pl.DataType, where: str) -> pl.Series:
    if kind == pl.String:
        return column
    kind = pl.Int64() if kind.is_integer() and kind != pl.UInt64 else kind
    distinct = column.drop_nulls().unique(maintain_order=True)
    values = pl.Series([parse(text, kind, where) for text in distinct], dtype=kind)
    return column.replace_strict(distinct, values, default=None, return_dtype=kind)
