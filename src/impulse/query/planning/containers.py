"""Choosing containers, and what they say about their time axis."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from impulse.errors import DataError, DefinitionError, listing, suggest, warn
from impulse.query.silver.conditions import holds, keys_of
from impulse.query.silver.table import unique_rows
from impulse.query.silver.tables import Silver
from impulse.series.ticks import Tick
from impulse.time_units import TICK_UNITS


def tag_columns(
    owners: pl.DataFrame, tags: pl.DataFrame, keys: Sequence[str], table: str
) -> Callable[[str], pl.Series]:
    """Return a function from each of the keys to its values, one for each row of `owners`."""
    used = tags.filter(pl.col("key").is_in(keys)).join(owners, on=owners.columns, how="semi")
    used = unique_rows(used, [*owners.columns, "key"], table)
    columns = {
        key: owners.join(used.filter(key=key), on=owners.columns, how="left", maintain_order="left")["value"]
        for key in keys
    }
    return columns.__getitem__


def container_tag_columns(silver: Silver, ids: pl.DataFrame, keys: Sequence[str]) -> Callable[[str], pl.Series]:
    if not silver.has("container_tags"):
        raise DefinitionError(f"The tags {listing(keys)} are asked for, but container_tags_table is not set.")
    return tag_columns(ids, silver.container_tags, keys, silver.table("container_tags").label)


def passing_tags(silver: Silver, conditions: Sequence[Any]) -> pl.DataFrame:
    ids = silver.containers.select("container_id").unique(maintain_order=True)
    if silver.has("container_tags") and silver.table("container_tags").filters:
        ids = ids.join(silver.container_tags, on="container_id", how="semi", maintain_order="left")
    for condition in conditions:
        ids = ids.filter(holds(condition, container_tag_columns(silver, ids, keys_of(condition))))
    if conditions:
        _warn_of_unknown_tags(silver, conditions)
    return ids


def _warn_of_unknown_tags(silver: Silver, conditions: Sequence[Any]) -> None:
    known = set(silver.container_tags["key"].drop_nulls().unique())
    for key in dict.fromkeys(key for condition in conditions for key in keys_of(condition)):
        if known and key not in known:
            warn(f"No container has the tag {key!r}, so each fails the filter on it. {suggest(key, known)}")


def passing_metrics(silver: Silver, conditions: Sequence[Any], among: pl.DataFrame | None) -> pl.DataFrame:
    table, rows = silver.table("container_metrics"), silver.containers
    passing = rows if among is None else rows.join(among, on="container_id", how="semi")
    for condition in conditions:
        columns = {key: passing[table.column(key, "a metric filter")] for key in keys_of(condition)}
        passing = passing.filter(holds(condition, columns.__getitem__))
    return unique_rows(rows.join(passing, on="container_id", how="semi"), ["container_id"], table.label)


def tick_of(silver: Silver, population: pl.DataFrame) -> Tick:
    configured = silver.config.channel_time_unit
    if "time_unit" not in population.columns:
        return Tick(configured, declared=False, configured=bool(configured))
    if population.is_empty():  # No number depends on the unit, but "2s" must not be refused.
        known = silver.containers.get_column("time_unit", default=pl.Series([])).drop_nulls()
        return Tick(configured or next((unit for unit in known if unit in TICK_UNITS), "ns"), True, True)
    units = set(population["time_unit"].unique())
    declared = units - {None}
    if unknown := declared - set(TICK_UNITS):
        raise DataError(f"container_metrics.time_unit must be s, ms, us or ns, not {listing(unknown)}.")
    if len(declared) > 1 or (len(units) > 1 and not configured):
        raise DataError(
            f"The containers have different time units ({listing(sorted(units, key=str))} in container_metrics."
            "time_unit). Choose those of one unit with a metric filter."
        )
    if configured and declared - {configured}:
        raise DataError(f"channel_time_unit is {configured!r}, but silver's time_unit is {listing(declared)}.")
    return Tick(configured or next(iter(declared), None), bool(declared), bool(configured))
