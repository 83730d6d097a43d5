"""From all matches to the one channel that each input of a program reads in each container."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import narwhals as nw
import polars as pl

from impulse.errors import DataError
from impulse.expr import TimeSeriesSelector
from impulse.expr.formula import selector_call
from impulse.expr.selectors import Leaf
from impulse.query.planning.units import with_conversions
from impulse.query.planning.wanted_units import in_wanted_units
from impulse.query.silver.table import differences
from impulse.query.silver.tables import CHANNEL_KEY, Silver

Input: TypeAlias = Leaf


def chain(one: Input) -> Sequence[TimeSeriesSelector]:
    return one._selectors()


def selectors_of(inputs: Iterable[Input]) -> list[TimeSeriesSelector]:
    return list({selector.selector_id: selector for one in inputs for selector in chain(one)}.values())


def candidates(found: pl.DataFrame, inputs: Sequence[Input]) -> pl.DataFrame:
    """Return, with its `input`, the matches of the first selector in each chain that has any in the container.

    A set takes the matches of all its selectors.
    """
    links = [
        (one.selector_id, link.selector_id, 0 if one.is_set else at)
        for one in inputs
        for at, link in enumerate(chain(one))
    ]
    chains = pl.DataFrame(links, dict.fromkeys(["input", "selector_id", "link"], pl.Int64), orient="row")
    found = found.explode("selector_ids").rename({"selector_ids": "selector_id"}).cast({"selector_id": pl.Int64})
    found = found.join(chains, on="selector_id")
    return found.filter(pl.col("link") == pl.col("link").min().over("container_id", "input")).drop("link")


def bind(
    silver: Silver, found: pl.DataFrame, details: pl.DataFrame, inputs: Sequence[Input], strict: bool
) -> pl.DataFrame:
    """Keep one of the candidates per container, input and member of a set, and add its conversion."""
    key = ["container_id", "input", "member"]
    choice = [name for name in ("channel_id", "source_unit", "target_unit") if name in found.columns]
    found = found.sort(*key, *choice, *{"channel_alias"} & set(found.columns), nulls_last=True)
    found = found.unique([*key, *choice], keep="first", maintain_order=True)
    tied = found.filter(found.select(key).is_duplicated())
    if len(tied) and strict and silver.config.ambiguous_channels == "error":
        first = tied.join(tied.select(key).head(1), on=key, nulls_equal=True)
        one = next(one for one in inputs if one.selector_id == first["input"][0])
        raise _ambiguity(silver, one, first.select("container_id", *choice), details, first["member"][0])
    bound = with_conversions(silver, found.unique(key, keep="first", maintain_order=True))
    return in_wanted_units(silver, bound, details, inputs)


def _ambiguity(silver: Silver, one: Input, tied: pl.DataFrame, details: pl.DataFrame, member: str | None) -> DataError:
    details = tied.join(details, on=CHANNEL_KEY, how="left").sort("channel_id")
    how = "; ".join(filter(None, [differences(details, 6), _tag_differences(silver, tied)]))
    count = tied["channel_id"].n_unique()
    named = "" if member is None else f" called {member!r}"
    what = f"{count} channels{named}" if count > 1 else "one channel with different units"
    return DataError(
        f"{selector_call(one)} matches {what} in "
        f"container {tied['container_id'][0]!r}: {how}. Narrow it with another keyword or priority, or set "
        'ambiguous_channels: "lowest_id" in query_engine.solver_config.'
    )


def _tag_differences(silver: Silver, tied: pl.DataFrame) -> str:
    if not silver.has("channel_tags"):
        return ""
    in_container = nw.col("container_id") == nw.lit(tied["container_id"][0])
    table = silver.table("channel_tags").select(*CHANNEL_KEY, "key", "value")
    by_channel: dict[object, dict[str, object]] = {channel: {} for channel in tied["channel_id"].sort()}
    for _, channel, key, value in silver.rows(table.apply(lambda frame: frame.filter(in_container))).sort("key").rows():
        if channel in by_channel and key is not None:
            by_channel[channel][key] = value
    return differences(pl.DataFrame(list(by_channel.values()), infer_schema_length=None))
