"""Event instances as gold holds them, with their bounds exact where they can be."""

from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import polars as pl

from impulse.engines.protocol import CREATED_AT
from impulse.entities.events.event import INSTANCE_TABLE
from impulse.gold.results import Results
from impulse.series.ticks import NANOSECONDS

_FIRST_DATE = 1e17  # In epoch nanoseconds, the year 1973. Earlier times count from something else.


def instances(results: Results, table: str = INSTANCE_TABLE) -> nw.LazyFrame[Any]:
    """Return the facts with a `length` in ticks, which is null if a bound is missing."""
    facts = results.scan(table)
    if "start_ts_exact" not in facts.collect_schema().names():  # As in gold that Databricks' Impulse wrote.
        facts = facts.with_columns(nw.lit(None, nw.Int64).alias(name) for name in ("start_ts_exact", "end_ts_exact"))
    exact = (nw.col("end_ts_exact") - nw.col("start_ts_exact")).cast(nw.Float64)
    length = nw.coalesce(exact, (nw.col("end_ts") - nw.col("start_ts")).cast(nw.Float64))
    return facts.with_columns(length=length).with_columns(
        length=nw.when(nw.col("length").is_finite()).then(nw.col("length"))
    )


def with_times(rows: pl.LazyFrame, results: Results, container_events: Sequence[int] = ()) -> pl.LazyFrame:
    """Give `instances` a `start_time` and a `duration_s` in place of `length`, if the unit of their bounds is known."""
    rows = rows.drop(CREATED_AT, strict=False)
    if results.tick is None:
        return rows.drop("length")
    whole = pl.col("event_id").is_in(container_events) if container_events else pl.lit(False)
    sure = results.description.get("bounds", {}).get("unit")
    scale = pl.when(whole).then(pl.lit(sure and NANOSECONDS[sure], pl.Int64)).otherwise(NANOSECONDS[results.tick])
    start = as_date(pl.col("start_ts"), pl.col("start_ts_exact"), scale)
    return rows.with_columns(start_time=start, duration_s=(pl.col("length") * scale / 1e9).round(9)).drop("length")


def as_date(time: pl.Expr, exact: pl.Expr, nanoseconds: pl.Expr) -> pl.Expr:
    """Turn a time in ticks of that length into a date, or into null if it does not count from the epoch."""
    rounded = (time * nanoseconds).cast(pl.Int64, strict=False)
    since_epoch = pl.when(rounded >= _FIRST_DATE).then(pl.coalesce(exact * nanoseconds, rounded))
    return (since_epoch // 1000).cast(pl.Datetime("us", "UTC"))


def exact_bounds(row: Mapping[str, Any]) -> tuple[int | float, int | float]:
    start, end = row["start_ts_exact"], row["end_ts_exact"]
    return (row["start_ts"], row["end_ts"]) if start is None or end is None else (start, end)
