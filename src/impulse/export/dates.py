"""Real dates beside a container's bounds, which a spreadsheet shows as long numbers."""

import re

import polars as pl

from impulse.gold.results import Results
from impulse.series.ticks import EARLIEST_DATE, LATEST_DATE, seconds_in

_BOUND = re.compile("(container_)?(start|stop)_ts", re.IGNORECASE)


def with_dates(rows: pl.LazyFrame, results: Results) -> pl.LazyFrame:
    """Put `start_ts_utc` after `start_ts`, and likewise for `stop_ts`, if their unit is known."""
    unit, types = seconds_in(results.description.get("bounds", {}).get("unit") or results.tick), rows.collect_schema()
    columns = []
    for at, (name, kind) in enumerate(types.items()):
        columns.append(pl.nth(at))
        is_an_instances = name == "start_ts" and "end_ts" in types  # That has `start_time`.
        if unit and _BOUND.fullmatch(name) and kind.is_numeric() and not (is_an_instances or f"{name}_utc" in types):
            seconds = pl.nth(at).cast(pl.Float64) * unit
            since_epoch = pl.when(seconds.is_between(EARLIEST_DATE, LATEST_DATE)).then((seconds * 1e3).round())
            columns.append(since_epoch.cast(pl.Int64).cast(pl.Datetime("ms", "UTC")).alias(f"{name}_utc"))
    return rows.select(columns)
