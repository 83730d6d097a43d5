"""What the page's cards have in common: a heading, and numbers packed for data.js."""

import base64
import zlib
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import polars as pl

from impulse.report.outcome import Outcome


def packed(numbers: Any, kind: Literal["f8", "f4", "i4"] = "f8") -> dict[str, str]:
    """Return numbers as compressed text. Null becomes NaN."""
    array = numbers.cast(pl.Float64).to_numpy() if isinstance(numbers, pl.Series) else numbers
    deflated = zlib.compress(np.asarray(array, f"<{kind}").tobytes(), 2)
    return {"$packed": kind, "bytes": base64.b64encode(deflated).decode()}


def heading(outcome: Outcome, kind: str, row: Mapping[str, Any]) -> dict[str, Any]:
    """Return the first entries of an aggregation's card, from its dimension row."""
    return {
        "kind": kind,
        "key": f"visual_id:{row['visual_id']}",
        "name": row["name"],
        "page": row["page_number"] or 0,
        "description": row["description"],
        "event": outcome.about("visual_id", row).get("event"),
    }


def signal(about: Mapping[str, Any], at: int) -> Mapping[str, Any]:
    """Return the `text` and the `unit` of an entity's signal, if the run record has them."""
    signals = about.get("signals", ())
    return signals[at] if at < len(signals) else {"text": None, "unit": None}


def split(rows: pl.DataFrame, column: str) -> Any:
    """Return a function from a value of the column to its rows."""
    parts = rows.partition_by(column, as_dict=True)
    return lambda value: parts.get((value,), rows.clear())
