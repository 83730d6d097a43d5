"""The members of each set of channels, container by container."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from impulse.errors import DataError, listing, warn
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import selector_call
from impulse.expr.nodes import walk
from impulse.expr.selectors import Leaf, set_behind
from impulse.query.planning.attributes import attribute
from impulse.query.silver.tables import Silver


def with_members(silver: Silver, found: pl.DataFrame, details: pl.DataFrame, inputs: Sequence[Leaf]) -> pl.DataFrame:
    """Add `member`: the name of a channel within its set, and null for any other input. Sets hold no text channels."""
    if not (sets := [one for one in inputs if one.is_set]):
        return found.with_columns(member=pl.lit(None, pl.String))
    parts = [found.filter(~pl.col("input").is_in([one.selector_id for one in sets]))]
    for one in sets:
        rows = found.filter(input=one.selector_id)
        if "value_type" in details.columns:
            rows = rows.filter(attribute(silver, rows, details, "value_type").ne_missing("string"))
        parts.append(rows.with_columns(member=_names(silver, rows, details, one._naming_keys())))
    return pl.concat(parts, how="diagonal")


def _names(silver: Silver, rows: pl.DataFrame, details: pl.DataFrame, keys: Sequence[str]) -> pl.Series:
    """Return "Cell_1", or "Voltage (Module 1)" if another keyword than the name has the pattern."""
    texts = pl.DataFrame([attribute(silver, rows, details, key) for key in dict.fromkeys(["channel_name", *keys])])
    parts = pl.concat_list(pl.all()).list.drop_nulls()
    first, others = parts.list.first(), parts.list.slice(1).list.join(", ")
    name = pl.when(others != "").then(pl.format("{} ({})", first, others)).otherwise(first)
    return texts.select(name).to_series().fill_null(rows["channel_id"].cast(pl.String))


def require_numbers(matched: pl.DataFrame, members: pl.DataFrame, inputs: Sequence[Leaf]) -> None:
    """Refuse a set that would be empty everywhere, because all that it matches is text."""
    for one in inputs:
        if one.is_set and one.selector_id in matched["input"] and one.selector_id not in members["input"]:
            raise DataError(f"{selector_call(one)} matches only channels of text. Select each with channel(...).")


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Sort the distinct names, with the numbers in them by their size.

    >>> in_natural_order(["Cell_10", "Cell_2", "Cell_2"])
    ['Cell_2', 'Cell_10']
    """
    return sorted(set(names), key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name))


def warn_of_fewer_members(found: pl.DataFrame, containers: pl.Series, expressions: Sequence[Any]) -> None:
    """Name those of the containers in which "all members" are fewer than in another container of `found`."""
    asked = (set_behind(node) for node in walk(expressions) if _asks_for_all(node))
    for one in {one.selector_id: one for one in asked if one is not None}.values():
        counts = found.filter(input=one.selector_id).group_by("container_id").agg(pl.col("member").n_unique())
        counts, size = counts.sort("container_id"), pl.col("member")
        if len(fewer := counts.filter(size < size.max(), pl.col("container_id").is_in(containers.implode()))):
            container, most = counts.filter(size == size.max()).row(0)
            warn(
                f"{selector_call(one)} has {most} members in container {container!r}, but fewer in "
                f"{listing(fewer['container_id'], 5)}. Each container's highest, lowest and average are those of the "
                f"members that it has. To make them unknown without all {most}, give min_count={most}."
            )


def _asks_for_all(node: TimeSeriesExpression) -> bool:
    if set_behind(node) is None:
        return False
    arguments = vars(node)["_call"].arguments
    return all(value is None for value in (*arguments.args[1:], *arguments.kwargs.values()))
