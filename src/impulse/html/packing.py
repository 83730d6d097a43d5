"""Numbers packed for data.js, and rows split by entity."""

import base64
import zlib
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import polars as pl


def packed(numbers: Any, kind: Literal["f8", "f4", "i4", "u1"] = "f8") -> dict[str, str]:
    """Return numbers as compressed text. Null becomes NaN."""
    array = numbers.cast(pl.Float64).to_numpy() if isinstance(numbers, pl.Series) else numbers
    deflated = zlib.compress(np.asarray(array, f"<{kind}").tobytes(), 2)
    return {"$packed": kind, "bytes": base64.b64encode(deflated).decode()}


def split(rows: pl.DataFrame, column: str) -> Callable[[Any], pl.DataFrame]:
    """Return a function from a value of the column to its rows."""
    parts = rows.partition_by(column, as_dict=True)
    return lambda value: parts.get((value,), rows.clear())
