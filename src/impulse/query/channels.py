"""Matching selectors to channels, by the columns of channel_metrics (wide) or by channel tags (EAV)."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import narwhals as nw
import polars as pl

from impulse.errors import DataError
from impulse.expr import TimeSeriesSelector
from impulse.query.conditions import equalities, holds, keys_of
from impulse.query.containers import tag_columns
from impulse.query.literals import parse
from impulse.query.silver import CHANNEL_KEY, Silver
from impulse.query.table import Table, unique_rows

Column = Callable[[str], pl.Series]


def keys_used(selectors: Sequence[TimeSeriesSelector]) -> list[str]:
    return list(dict.fromkeys(key for selector in selectors for key in keys_of(selector.condition)))


def matches(rows: pl.DataFrame, column: Column, selectors: Sequence[TimeSeriesSelector]) -> pl.DataFrame:
    """Return each row once for every selector that it meets, with that `selector_id`."""
    by_keys: dict[tuple[str, ...], list[tuple[Any, ...]]] = defaultdict(list)
    found = [rows.clear().with_columns(selector_id=pl.lit(0, pl.Int64))]
    for selector in selectors:
        pairs = equalities(selector.condition)
        if None in pairs:
            met = rows.filter(holds(selector.condition, column))
            found.append(met.with_columns(selector_id=pl.lit(selector.selector_id, pl.Int64)))
            continue
        with suppress(DataError):  # Text that no value of the column could equal.
            values = [parse(text, column(key).dtype, key) for key, text in filter(None, pairs)]
            by_keys[tuple(key for key, _ in filter(None, pairs))].append((*values, selector.selector_id))
    # One join for all selectors with the same keywords, so that thousands of them cost no more than a few.
    for keys, wanted in by_keys.items():
        have = pl.DataFrame({f"key{at}": column(key) for at, key in enumerate(keys)})
        asked = pl.DataFrame(wanted, schema=[*have.columns, "selector_id"], orient="row", infer_schema_length=None)
        asked = asked.cast({**have.schema, "selector_id": pl.Int64}, strict=False)
        met = have.with_row_index().join(asked, on=have.columns)
        found.append(rows[met["index"]].with_columns(met["selector_id"]))
    return pl.concat(found)


def column_matches(rows: pl.DataFrame, table: Table, selectors: Sequence[TimeSeriesSelector]) -> pl.DataFrame:
    """Match on a table's columns. A selector that names a column it lacks matches nothing."""
    absent = {key for key in keys_used(selectors) if not table.has(key)}
    columns = {key: rows[table.column(key, "a selector")] for key in keys_used(selectors) if key not in absent}
    nulls = pl.repeat(None, len(rows), dtype=pl.String, eager=True)
    return matches(rows, lambda key: columns.get(key, nulls), selectors)


def _anchors(selectors: Sequence[TimeSeriesSelector]) -> dict[str, set[str]] | None:
    """Return keys and values of which every match has one, so that the engine can drop most rows; None if unknown."""
    anchors = defaultdict(set)
    for selector in selectors:
        pair = next(filter(None, equalities(selector.condition)), None)
        if pair is None:
            return None
        anchors[pair[0]].add(pair[1])
    return anchors


def channels_where(silver: Silver, frame: Any, tests: Sequence[nw.Expr] | None) -> pl.DataFrame:
    """Collect all rows of each channel that has a row passing any test; the others may contradict that row."""
    if tests is not None:
        passing = frame.filter(nw.any_horizontal(*tests, ignore_nulls=True)) if tests else frame.head(0)
        frame = frame.join(passing.select(CHANNEL_KEY), on=CHANNEL_KEY, how="semi")
    return silver.collect(frame).drop_nulls(CHANNEL_KEY)


def listed(silver: Silver, table: Table, tests: Sequence[nw.Expr] | None, among: pl.DataFrame | None) -> pl.DataFrame:
    """Return rows of channel_metrics, one per channel, and keep them for messages and change detection."""
    rows = channels_where(silver, table.frame, tests)
    if among is None:
        return rows
    rows = rows.join(among, on=[key for key in CHANNEL_KEY if key in among.columns], how="semi")
    silver.channel_rows.append(rows := unique_rows(rows, CHANNEL_KEY, table.label))
    return rows


def match_wide(
    silver: Silver, table: Table, selectors: Sequence[TimeSeriesSelector], among: pl.DataFrame | None
) -> pl.DataFrame:
    anchors, tests = _anchors(selectors), None
    if anchors is not None and all(table.has(key) and table.type(key) == pl.String for key in anchors):
        tests = [nw.col(table.column(key, "a selector")).is_in(sorted(texts)) for key, texts in anchors.items()]
    return column_matches(listed(silver, table, tests, among), table, selectors).select(*CHANNEL_KEY, "selector_id")


def match_tags(
    silver: Silver, table: Table, selectors: Sequence[TimeSeriesSelector], among: pl.DataFrame | None
) -> pl.DataFrame:
    keys, anchors, tests = keys_used(selectors), _anchors(selectors), None
    if anchors is not None and table.type("value") == pl.String:
        tests = [(nw.col("key") == key) & nw.col("value").is_in(sorted(texts)) for key, texts in anchors.items()]
    frame = table.frame.filter(nw.col("key").is_in(keys)) if keys else table.frame.head(0)
    tags = channels_where(silver, frame.select(*CHANNEL_KEY, "key", "value"), tests).cast({"value": pl.String})
    if among is None:
        tags = tags.unique([*CHANNEL_KEY, "key"])
    else:
        tags = tags.join(among, on="container_id", how="semi")
    channels = tags.select(CHANNEL_KEY).unique()
    return matches(channels, tag_columns(channels, tags, keys, table.label), selectors)


def only_listed(silver: Silver, found: pl.DataFrame) -> pl.DataFrame:
    """Drop the channels that channel_metrics does not list."""
    ids = found["channel_id"].unique().to_list()
    tests = [nw.col("channel_id").is_in(ids)] if ids else []
    rows = listed(silver, silver.table("channel_metrics"), tests if len(ids) <= 10_000 else None, found)
    return found.join(rows, on=CHANNEL_KEY, how="semi")


def grouped(found: pl.DataFrame) -> pl.DataFrame:
    """Gather the `selector_id` of otherwise equal rows into `selector_ids`."""
    others = [name for name in found.columns if name != "selector_id"]
    return found.group_by(others).agg(selector_ids=pl.col("selector_id").unique().sort()).sort(CHANNEL_KEY)
