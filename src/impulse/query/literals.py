"""Turning text into the type of a column. Done in Python, so that no engine's casting rules matter."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import polars as pl

from impulse.errors import DataError

INSTANT = pl.Datetime("us", "UTC")
CAST_TYPES: dict[str, pl.DataType] = {
    "string": pl.String(),
    "int": pl.Int64(),
    "long": pl.Int64(),
    "double": pl.Float64(),
    "float": pl.Float64(),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "timestamp": INSTANT,
}
_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(["false", "f", "no", "n", "0"], False)


def in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def parse(text: str, kind: pl.DataType, where: str) -> Any:
    """Return the text as a value of that type; `where` says in an error where it came from.

    >>> parse(" 7 ", pl.Int32(), "x"), parse("TRUE", pl.Boolean(), "x")
    (7, True)
    """
    if kind == pl.String:
        return text
    try:
        return _parser(kind)(text.strip())
    except (ValueError, KeyError, InvalidOperation):
        name = next((name for name, known in CAST_TYPES.items() if known == kind), kind)
        raise DataError(f"{where}: {text!r} is not a valid {name}.") from None


def _parser(kind: pl.DataType) -> Callable[[str], Any]:
    if kind.is_integer():
        return _integer
    if kind.is_float():
        return (lambda text: float(np.float32(text))) if kind == pl.Float32 else float
    if kind.is_decimal():
        return Decimal
    if isinstance(kind, pl.Datetime):
        return lambda text: in_utc(datetime.fromisoformat(text)).replace(tzinfo=UTC if kind.time_zone else None)
    if kind == pl.Date:
        return lambda text: datetime.fromisoformat(text).date()
    if kind == pl.Boolean:
        return lambda text: _TRUTH[text.lower()]
    raise ValueError(kind)


def _integer(text: str) -> int:
    if not re.fullmatch(r"[+-]?\d{1,19}", text) or abs(int(text)) >= 2**63:
        raise ValueError(text)
    return int(text)


def type_of(literal: object) -> pl.DataType | None:
    """Return the type that a literal implies for the text it is compared with."""
    implied = [(bool, "boolean"), (int, "int"), (float | Decimal, "double"), (datetime, "timestamp"), (date, "date")]
    return next((CAST_TYPES[name] for cls, name in implied if isinstance(literal, cls)), None)  # type: ignore[arg-type]


def cast_text(column: pl.Series, kind: pl.DataType, where: str) -> pl.Series:
    if kind == pl.String:
        return column
    distinct = column.drop_nulls().unique(maintain_order=True)
    values = pl.Series([parse(text, kind, where) for text in distinct], dtype=kind)
    return column.replace_strict(distinct, values, default=None, return_dtype=kind)
