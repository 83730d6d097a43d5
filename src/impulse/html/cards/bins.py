"""What the cards of histograms and of profiles share."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import narwhals as nw
import polars as pl

from impulse.entities.views import ViewAxis
from impulse.errors import DataError
from impulse.gold.contents import StoredEntity
from impulse.html.cards.base import Cards, axis_title
from impulse.html.packing import packed, split

_OUTSIDE = ["below", "above", "outside"]


def bin_axes(entity: StoredEntity, axes: Sequence[ViewAxis]) -> dict[str, Any]:
    shown = [axis_title(entity, axis) | {"edges": packed(axis.edges), "closed": axis.closed} for axis in axes]
    return {"axes": shown, "shape": [axis.bins for axis in axes]}


def cell_numbers(entity: StoredEntity, axes: Sequence[ViewAxis], rows: pl.DataFrame) -> pl.Series:
    """Number the cells of rows with the bins `x` and `y`, as `[x][y]`."""
    cells = pl.zeros(len(rows), pl.Int64, eager=True)
    for axis, bins in zip(axes, rows["x", "y"], strict=False):
        if not bins.is_between(0, axis.bins - 1).fill_null(False).all():
            raise DataError(
                f"{entity.name!r} cannot be drawn: its view has {axis.bins} bins, so {entity.fact_table}.{axis.column} "
                f"must be from 0 to {axis.bins - 1}. Correct its rows or its view, and run the report again."
            )
        cells = cells * axis.bins + bins
    return cells


def outside_of(
    cards: Cards, keyed: Callable[[nw.LazyFrame[Any]], nw.LazyFrame[Any]], keys: Sequence[str] = ("slot",)
) -> Callable[[StoredEntity], dict[str, Any]]:
    """Return a function from an entity to the weight that no bin holds, by the `keys` that `keyed` adds."""

    @cache
    def totals_in(table: str | None) -> Callable[[int], pl.DataFrame]:
        totals = pl.DataFrame(schema=["visual_id", *keys, *_OUTSIDE])
        if table and table in cards.results.tables:  # Gold of format 1 lacks it.
            rows = cards.results.scan(table).filter(nw.any_horizontal(nw.col(_OUTSIDE) != 0, ignore_nulls=True))
            totals = cards.results.collect(keyed(rows).group_by("visual_id", *keys).agg(nw.col(_OUTSIDE).sum()))
        return split(totals.select("visual_id", *keys, *_OUTSIDE).sort(keys), "visual_id")

    return lambda one: {column.name: packed(column) for column in totals_in(cards.views[one.id].outside)(one.id)[:, 1:]}
