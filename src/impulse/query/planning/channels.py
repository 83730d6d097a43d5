"""Matching selectors to channels, by the columns of channel_metrics (wide) or by channel tags (EAV)."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import narwhals as nw
import polars as pl

from impulse import arrow
from impulse.errors import DataError
from impulse.expr import TimeSeriesSelector
from impulse.query.planning.containers import tag_columns
from impulse.query.silver.conditions import equalities, holds, keys_of, patterns
from impulse.query.silver.literals import parse
from impulse.query.silver.table import SilverTable, unique_rows
from impulse.query.silver.tables import CHANNEL_KEY, Silver

Column = Callable[[str], pl.Series]
_MAX_LISTED_IDS = 10_000


class Matched(NamedTuple):
    found: pl.DataFrame  # A row per channel and selector.
    details: pl.DataFrame  # Those channels' rows of channel_metrics.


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
            if None not in values:
                by_keys[tuple(key for key, _ in filter(None, pairs))].append((*values, selector.selector_id))
    # One join for all selectors with the same keywords, so that thousands of them cost no more than a few.
    for keys, wanted in by_keys.items():
        have = pl.DataFrame({f"key{at}": column(key) for at, key in enumerate(keys)})
        asked = pl.DataFrame(wanted, schema=[*have.columns, "selector_id"], orient="row", infer_schema_length=None)
        asked = asked.cast(have.with_columns(selector_id=pl.lit(0, pl.Int64)).schema, strict=False)
        met = have.with_row_index().join(asked, on=have.columns)
        found.append(rows[met["index"]].with_columns(met["selector_id"]))
    return pl.concat(found)


def column_matches(rows: pl.DataFrame, table: SilverTable, selectors: Sequence[TimeSeriesSelector]) -> pl.DataFrame:
    """Match on a table's columns. A selector that names a column it lacks matches nothing."""
    columns = {key: rows[table.column(key, "a selector")] for key in keys_used(selectors) if table.has(key)}
    nulls = pl.repeat(None, len(rows), eager=True)
    return matches(rows, lambda key: columns.get(key, nulls), selectors)


class _Anchor(NamedTuple):
    """What a key's value must be, or must have in it."""

    texts: set[str]
    parts: set[str]

    def test(self, value: nw.Expr) -> nw.Expr:
        tests = [value.is_in(sorted(self.texts))] if self.texts else []
        tests += [value.str.contains(part, literal=True) for part in sorted(self.parts)]
        return nw.any_horizontal(*tests, ignore_nulls=True)


def _anchors(selectors: Sequence[TimeSeriesSelector]) -> dict[str, _Anchor] | None:
    """Return keys of which every match passes one, so that the engine can drop most rows; None if unknown."""
    anchors = defaultdict[str, _Anchor](lambda: _Anchor(set(), set()))
    for selector in selectors:
        if pair := next(filter(None, equalities(selector.condition)), None):
            anchors[pair[0]].texts.add(pair[1])
        elif pair := next(iter(patterns(selector.condition)), None):
            anchors[pair[0]].parts.add(max(re.split(r"[*?]", pair[1]), key=len))
        else:
            return None
    return anchors


def channels_where(silver: Silver, table: SilverTable, tests: Sequence[nw.Expr] | None) -> pl.DataFrame:
    """Collect all rows of each channel that has a row passing any test; the others may contradict that row."""
    if tests:
        passing = table.frame.filter(nw.any_horizontal(*tests, ignore_nulls=True)).select(CHANNEL_KEY)
        table = table.apply(lambda frame: frame.join(passing, on=CHANNEL_KEY, how="semi"))
    elif tests is not None:
        return pl.DataFrame(arrow.no_rows(table.arrow_schema))
    return silver.rows(table).drop_nulls(CHANNEL_KEY)


def within(rows: pl.DataFrame, among: pl.DataFrame | None) -> pl.DataFrame:
    """Keep the rows of these containers, or of these channels. None stands for all."""
    return rows if among is None else rows.join(among, on=[key for key in CHANNEL_KEY if key in among], how="semi")


def consistent(silver: Silver, rows: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
    """Return the distinct ones of these rows of channel_metrics. Refuse a channel whose rows differ in what is read."""
    table = silver.table("channel_metrics")
    if rows.select(CHANNEL_KEY).is_duplicated().any():
        read = table.select(*CHANNEL_KEY, *filter(table.has, [*columns, "unit"])).stored_names
        unique_rows(pl.DataFrame([rows[name] for name in read]), CHANNEL_KEY, table.label)
        rows = rows.unique()
    return rows


def match_wide(
    silver: Silver, table: SilverTable, selectors: Sequence[TimeSeriesSelector], among: pl.DataFrame | None
) -> Matched:
    """Without `among`, only find out what matches anywhere, and check no rows."""
    anchors, tests = _anchors(selectors), None
    if anchors is not None and all(table.type(key) == pl.String for key in anchors if table.has(key)):
        tests = [anchor.test(table.col(key)) for key, anchor in anchors.items() if table.has(key)]
    rows = within(channels_where(silver, table, tests), among)
    found = column_matches(rows, table, selectors).select(*CHANNEL_KEY, "selector_id")
    return Matched(
        found, rows.clear() if among is None else consistent(silver, within(rows, found), keys_used(selectors))
    )


def match_tags(
    silver: Silver, table: SilverTable, selectors: Sequence[TimeSeriesSelector], among: pl.DataFrame | None
) -> pl.DataFrame:
    """Return a row per channel and selector. The channels need not be listed in channel_metrics."""
    keys, anchors, tests = keys_used(selectors), _anchors(selectors), None
    if anchors is not None and table.type("value") == pl.String:
        tests = [(nw.col("key") == key) & anchor.test(nw.col("value")) for key, anchor in anchors.items()]
    table = table.select(*CHANNEL_KEY, "key", "value")
    table = table.apply(lambda frame: frame.filter(nw.col("key").cast(nw.String).is_in(keys))) if keys else table
    tags = within(channels_where(silver, table, tests if keys else []), among)
    tags = tags.cast({"key": pl.String, "value": pl.String})
    if among is None:
        tags = tags.unique([*CHANNEL_KEY, "key"])
    elif tags.select(*CHANNEL_KEY, "key").is_duplicated().any():  # Only those of listed channels have to agree.
        tags = within(tags, listed(silver, silver.table("channel_metrics").select(*CHANNEL_KEY), tags))
    channels = tags.select(CHANNEL_KEY).unique()
    return matches(channels, tag_columns(channels, tags, keys, table.label), selectors)


def listed(silver: Silver, metrics: SilverTable, channels: pl.DataFrame) -> pl.DataFrame:
    """Return the rows that channel_metrics has for these channels."""
    ids = channels["channel_id"].drop_nulls().unique().to_list()
    if not ids:
        return channels_where(silver, metrics, [])
    if len(ids) <= _MAX_LISTED_IDS:
        metrics = metrics.apply(lambda frame: frame.filter(nw.col("channel_id").is_in(ids)))
    return within(silver.rows(metrics), channels)


def only_listed(silver: Silver, found: pl.DataFrame) -> Matched:
    """Drop the channels that channel_metrics does not list."""
    rows = consistent(silver, listed(silver, silver.table("channel_metrics"), found), [])
    return Matched(within(found, rows), rows)


def grouped(found: pl.DataFrame) -> pl.DataFrame:
    """Gather the `selector_id` of otherwise equal rows into `selector_ids`."""
    others = [name for name in found.columns if name != "selector_id"]
    return found.group_by(others).agg(selector_ids=pl.col("selector_id").unique().sort()).sort(CHANNEL_KEY)
