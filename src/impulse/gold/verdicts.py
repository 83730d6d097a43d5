"""The verdicts on instances as gold holds them, reduced on the engine: there may be millions."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import polars as pl

from impulse.entities.aggregations.verdicts.requirement import STATUSES, VERDICT_COLUMNS, VERDICT_TABLE
from impulse.entities.views import VerdictsView
from impulse.gold.contents import StoredEntity
from impulse.gold.results import Results

_KEY = ["visual_id", "container_id"]


def per_instance(entities: Sequence[StoredEntity]) -> list[StoredEntity]:
    """Return those that have a verdict for each instance."""
    return [one for one in entities if isinstance(one.view, VerdictsView) and one.view.per_instance]


def instance_verdicts(results: Results, entities: Sequence[StoredEntity]) -> nw.LazyFrame[Any]:
    """Return the rows of those entities, which must be `per_instance`."""
    rows = results.scan(VERDICT_TABLE).filter(nw.col("visual_id").is_in([one.id for one in entities]))
    return rows.select(*_KEY, *VERDICT_COLUMNS.names)


def instance_counts(results: Results, rows: nw.LazyFrame[Any]) -> pl.DataFrame:
    """Count the `instances` per entity and container, and those of them that are `failed` and `undecided`."""
    marks = {"failed": nw.col("status") == "fail", "undecided": nw.col("status") == "no_data"}
    marked = rows.with_columns(**{name: mark.cast(nw.Int64) for name, mark in marks.items()})
    counts = results.collect(marked.group_by(_KEY).agg(nw.col(*marks).sum(), instances=nw.len()))
    return counts.select(*_KEY, pl.col("instances", *marks).cast(pl.Int64))


def first_missed(results: Results, rows: nw.LazyFrame[Any], among: str, most: int | nw.Expr) -> pl.DataFrame:
    """Return the first instances that did not pass, per entity and value of `among`, with their `rank` from 1.

    Failures come before those without data.
    """
    order = ["status", "container_id", "start_ts", "start_ts_exact", "end_ts"]
    rank = nw.col("status").cum_count().over("visual_id", among, order_by=order)
    missed = rows.filter(nw.col("status") != "pass").with_columns(rank=rank)
    return results.collect(missed.filter(nw.col("rank") <= most)).sort("visual_id", *order)


def known_status() -> pl.Expr:
    """A user's kind may write any `status`. One that we do not know is no pass."""
    return pl.when(pl.col("status").is_in(STATUSES)).then("status").otherwise(pl.lit("no_data")).alias("status")
