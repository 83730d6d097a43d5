"""From all matches to the one channel that each input of a program reads in each container."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import narwhals as nw
import polars as pl

from impulse.errors import DataError, listing, suggest
from impulse.expr import TimeSeriesAliasSelector, TimeSeriesSelector
from impulse.query import channels
from impulse.query.conditions import equalities, keys_of
from impulse.query.silver import CHANNEL_KEY, Silver
from impulse.query.table import Table, differences
from impulse.query.units import with_conversions

Input: TypeAlias = TimeSeriesSelector | TimeSeriesAliasSelector


def chain(one: Input) -> Sequence[TimeSeriesSelector]:
    return one.selectors if isinstance(one, TimeSeriesAliasSelector) else [one]


def selectors_of(inputs: Iterable[Input]) -> list[TimeSeriesSelector]:
    return list({selector.selector_id: selector for one in inputs for selector in chain(one)}.values())


def describe(one: Input) -> str:
    """Return the selector much as it was typed."""

    def text(selector: TimeSeriesSelector) -> str:
        pairs = equalities(selector.condition)
        call = "channel_with_alias" if selector.uses_alias else "poi_channel" if selector.value_type else "channel"
        return str(selector) if None in pairs else f"{call}({', '.join(f'{k}={v!r}' for k, v in filter(None, pairs))})"

    return " or ".join(map(text, chain(one)))


def candidates(found: pl.DataFrame, inputs: Sequence[Input]) -> pl.DataFrame:
    """Return, with its `input`, the matches of the first selector in each chain that has any in the container."""
    links = [(one.selector_id, link.selector_id, at) for one in inputs for at, link in enumerate(chain(one))]
    chains = pl.DataFrame(links, dict.fromkeys(["input", "selector_id", "link"], pl.Int64), orient="row")
    found = found.explode("selector_ids").rename({"selector_ids": "selector_id"}).cast({"selector_id": pl.Int64})
    found = found.join(chains, on="selector_id")
    return found.filter(pl.col("link") == pl.col("link").min().over("container_id", "input")).drop("link")


def bind(silver: Silver, found: pl.DataFrame, inputs: Sequence[Input], strict: bool) -> pl.DataFrame:
    """Keep one of the candidates per container and input, and add its conversion."""
    key = ["container_id", "input"]
    choice = [name for name in ("channel_id", "source_unit", "target_unit") if name in found.columns]
    found = found.sort(*key, *choice, *{"channel_alias"} & set(found.columns), nulls_last=True)
    found = found.unique([*key, *choice], keep="first", maintain_order=True)
    tied = found.filter(found.select(key).is_duplicated())
    if len(tied) and strict and silver.config.ambiguous_channels == "error":
        first = tied.join(tied.select(key).head(1), on=key)
        one = next(one for one in inputs if one.selector_id == first["input"][0])
        details = first.select("container_id", *choice).join(channel_details(silver), on=CHANNEL_KEY, how="left")
        raise DataError(
            f"{describe(one)} matches {len(first)} channels in container {first['container_id'][0]!r}: "
            f"{differences(details.sort('channel_id'), 6)}{_tag_differences(silver, first)}. Narrow it with another "
            'keyword or priority, or set ambiguous_channels: "lowest_id" in query_engine.solver_config.'
        )
    return with_conversions(silver, found.unique(key, keep="first", maintain_order=True))


def channel_details(silver: Silver) -> pl.DataFrame:
    """Return the rows of channel_metrics that the stages have read."""
    empty = pl.DataFrame(silver.unscoped("channel_metrics").arrow_schema.empty_table())
    return pl.concat(silver.channel_rows or [empty]).unique(CHANNEL_KEY)


def _tag_differences(silver: Silver, tied: pl.DataFrame) -> str:
    if not silver.has("channel_tags"):
        return ""
    frame = silver.table("channel_tags").frame.filter(nw.col("container_id") == nw.lit(tied["container_id"][0]))
    tags = silver.collect(frame).join(tied, on=CHANNEL_KEY, how="semi").drop_nulls("key").sort("channel_id", "key")
    wide = tags.pivot("key", index="channel_id", values="value", aggregate_function="first") if len(tags) else tags
    text = differences(wide.drop("channel_id"))
    return f"; {text}" if text else ""


def require_known(silver: Silver, found: pl.DataFrame, inputs: Sequence[Input]) -> None:
    """Refuse an input that matches nothing anywhere in silver, which is nearly always a typo."""
    resolved = set(found["input"].unique())
    missing = [one for one in inputs if one.selector_id not in resolved]
    if not missing or silver.config.unknown_channels == "empty":
        return
    known = _known(silver, selectors_of(missing))
    unknown = [one for one in missing if not any(selector.selector_id in known for selector in chain(one))]
    if unknown and len(silver.collect(silver.unscoped("channel_metrics").frame.head(1))):
        others = f" The same goes for {listing(map(describe, unknown[1:]), 5)}." if unknown[1:] else ""
        raise DataError(
            f"{describe(unknown[0])} matches no channel in any container. {_hint(silver, chain(unknown[0])[0])}{others} "
            'To read it as an empty series, set unknown_channels: "empty" in query_engine.solver_config.'
        )


def _home(silver: Silver, selector: TimeSeriesSelector) -> str:
    return (
        "channel_mapping"
        if selector.uses_alias
        else "channel_tags"
        if silver.has("channel_tags")
        else "channel_metrics"
    )


def _known(silver: Silver, selectors: Sequence[TimeSeriesSelector]) -> set[int]:
    known: set[int] = set()
    for home in {_home(silver, selector) for selector in selectors}:
        table, asked = silver.unscoped(home), [one for one in selectors if _home(silver, one) == home]
        if home == "channel_mapping":
            found = _mapped_anywhere(silver, table, asked)
        elif home == "channel_tags":
            listed = channels.listed(silver, silver.unscoped("channel_metrics"), None, None)
            found = channels.match_tags(silver, table, asked, None).join(listed, on=CHANNEL_KEY, how="semi")
        else:
            found = channels.match_wide(silver, table, asked, None)
        known.update(found["selector_id"])
    return known


def _mapped_anywhere(silver: Silver, mapping: Table, selectors: Sequence[TimeSeriesSelector]) -> pl.DataFrame:
    metrics, pairs = silver.unscoped("channel_metrics"), silver.config.channel_mapping.key_pairs()
    rights = [metrics.column(right, "join_keys") for _, right in pairs]
    stored = silver.collect(metrics.frame.select(list(dict.fromkeys(rights))).unique())
    return channels.column_matches(silver.collect(mapping.frame), mapping, selectors).join(
        stored,
        left_on=[pl.col(mapping.column(left, "join_keys")).cast(pl.String) for left, _ in pairs],
        right_on=[pl.col(right).cast(pl.String) for right in rights],
        how="semi",
    )


def _hint(silver: Silver, selector: TimeSeriesSelector) -> str:
    home = _home(silver, selector)
    table = silver.unscoped(home)

    def distinct(frame: nw.LazyFrame[object], column: str) -> list[str]:  # type: ignore[type-var]
        return [str(value) for value in silver.collect(frame.select(column).unique())[column].drop_nulls()]

    eav = home == "channel_tags"
    keys = distinct(table.frame, "key") if eav else list(table.stored_names)
    for key in keys_of(selector.condition):
        if not (key in keys if eav else table.has(key)):
            return f"{table.label} has no {'key' if eav else 'column'} {key!r}. {suggest(key, keys)}"
    for key, text in filter(None, equalities(selector.condition)):
        rows = table.frame.filter(nw.col("key") == key) if eav else table.frame
        values = distinct(rows, "value" if eav else table.column(key, "a selector"))
        if text not in values:
            return f"No {key} is {text!r}. {suggest(text, values)}"
    return "No row of channel_metrics has its join keys." if selector.uses_alias else "No channel meets all of it."
