"""Cards for bars and heat maps."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import narwhals as nw
import polars as pl

from impulse.entities.views import BinnedView
from impulse.errors import DataError
from impulse.gold.contents import StoredEntity
from impulse.html.cards.base import Cards, axis_title
from impulse.html.cards.events import Events
from impulse.html.containers import Containers
from impulse.html.packing import packed, split

MAX_NUMBERS = 1_000_000  # In the bins of all slots. Zeros take no room.
_OUTSIDE = ["below", "above", "outside"]


class HistogramCards(Cards):
    kind = "histogram"

    def capacity(self, containers: int) -> int:
        cells = sum(math.prod(axis.bins for axis in view.axes) for view in self.views.values())
        if (
            cells * containers <= MAX_NUMBERS
            or self.results.collect(self._filled.select(nw.len())).item() <= MAX_NUMBERS
        ):
            return containers
        return max(1, MAX_NUMBERS // cells)

    @cached_property
    def _filled(self) -> nw.LazyFrame[Any]:
        def columns(view: BinnedView) -> list[str | None]:
            x, *y = view.axes
            return [x.column, y[0].column if y else None, view.value.column, "event_id"]

        types = {"x": nw.Int64, "y": nw.Int64, "value": nw.Float64, "event_id": nw.Int32}
        return self.facts(types, columns).filter(nw.col("value") != 0)

    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        groups = containers.slotted(self._filled).group_by("visual_id", "slot", "x", "y")
        of = split(self.results.collect(groups.agg(nw.col("value").sum(), nw.col("event_id").max())), "visual_id")
        outside = {table: self._outside(table, containers) for table in {view.outside for view in self.views.values()}}
        for one in self.entities:
            view, totals = self.views[one.id], of(one.id).sort("slot", "x", "y")
            event = events.entities.get(totals["event_id"].max())  # Without a run record, only the facts tell.
            yield {
                "event": one.event or (event and event.name),
                "axes": [axis_title(one, axis) | {"edges": packed(axis.edges)} for axis in view.axes],
                "levels": view.x.levels,
                "shape": [axis.bins for axis in view.axes],
                "quantity": self.quantity(view.value),
                "slots": packed(totals["slot"], "i4"),
                "cells": packed(_cells(one, view, totals), "i4"),
                "values": packed(totals["value"]),
                "outside": {column.name: packed(column) for column in outside[view.outside](one.id)[:, 1:]},
            }

    def _outside(self, table: str | None, containers: Containers) -> Callable[[int], pl.DataFrame]:
        """Return a function from a histogram's id to the weight that no bin holds, per slot."""
        totals = pl.DataFrame(schema=["visual_id", "slot", *_OUTSIDE])
        if table and table in self.results.tables:  # Gold of format 1 lacks it.
            rows = self.results.scan(table).filter(nw.any_horizontal(nw.col(_OUTSIDE) != 0, ignore_nulls=True))
            groups = containers.slotted(rows).group_by("visual_id", "slot")
            totals = self.results.collect(groups.agg(nw.col(_OUTSIDE).sum()))
        return split(totals.select("visual_id", "slot", *_OUTSIDE).sort("slot"), "visual_id")


def _cells(entity: StoredEntity, view: BinnedView, totals: pl.DataFrame) -> pl.Series:
    """Number the cells of the rows, as `[x][y]`."""
    cells = pl.zeros(len(totals), pl.Int64, eager=True)
    for axis, bins in zip(view.axes, totals["x", "y"], strict=False):
        if not bins.is_between(0, axis.bins - 1).fill_null(False).all():
            raise DataError(
                f"{entity.name!r} cannot be drawn: its view has {axis.bins} bins, so {entity.fact_table}.{axis.column} "
                f"must be from 0 to {axis.bins - 1}. Correct its rows or its view, and run the report again."
            )
        cells = cells * axis.bins + bins
    return cells
