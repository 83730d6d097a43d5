"""Event instances as gold holds them, with their bounds exact where they can be."""

from collections.abc import Mapping
from typing import Any

import narwhals as nw

from impulse.entities.events.event import INSTANCE_TABLE
from impulse.gold.results import Results


def instances(results: Results) -> nw.LazyFrame[Any]:
    """Return the facts with a `length` in ticks, which is null if a bound is missing."""
    facts = results.scan(INSTANCE_TABLE)
    if "start_ts_exact" not in facts.collect_schema().names():  # As in gold that Databricks' Impulse wrote.
        facts = facts.with_columns(nw.lit(None, nw.Int64).alias(name) for name in ("start_ts_exact", "end_ts_exact"))
    exact = (nw.col("end_ts_exact") - nw.col("start_ts_exact")).cast(nw.Float64)
    length = nw.coalesce(exact, (nw.col("end_ts") - nw.col("start_ts")).cast(nw.Float64))
    return facts.with_columns(length=length).with_columns(
        length=nw.when(nw.col("length").is_finite()).then(nw.col("length"))
    )


def exact_bounds(row: Mapping[str, Any]) -> tuple[int | float, int | float]:
    start, end = row["start_ts_exact"], row["end_ts_exact"]
    return (row["start_ts"], row["end_ts"]) if start is None or end is None else (start, end)
