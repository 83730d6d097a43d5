"""Cards for overlays: per slot and cell, the envelope and all that the median of any choice of slots can need."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from impulse.gold.contents import StoredEntity
from impulse.html.cards.base import Cards, axis_title
from impulse.html.cards.events import Events
from impulse.html.containers import ID, Containers
from impulse.html.packing import packed
from impulse.series.ticks import seconds_in

# All overlays of a page share each of these.
MAX_SLOT_CELLS = 200_000  # Cells of envelopes, over all slots.
MAX_EXACT = 200_000  # Values for medians. More are rounded to so many LEVELS.
MAX_ROUNDED = 4_000_000
LEVELS = 256
MIN_CELLS = 40  # To save room, neighbouring cells are joined until about so many are left. Then containers are pooled.
MAX_TRACES = 200  # Single instances of one overlay, besides one of each slot.
_KEY = ["slot", "cell"]


class OverlayCards(Cards):
    kind = "overlay"

    def _facts(self, entity: StoredEntity) -> nw.LazyFrame[Any]:
        return self.results.scan(entity.fact_table).filter(nw.col("visual_id") == entity.id)

    @cached_property
    def _counts(self) -> dict[int, pl.DataFrame]:
        """The number of each overlay's instances per container that has any."""
        return {
            one.id: self.results.collect(self._facts(one).filter(nw.col("cell") == 0).group_by(ID).agg(count=nw.len()))
            for one in self.entities
        }

    def capacity(self, containers: int) -> int:
        cells = MIN_CELLS * len(self.entities)
        room = MAX_SLOT_CELLS // cells
        if all(len(one) <= room and _levels(one["count"]) <= MAX_ROUNDED // cells for one in self._counts.values()):
            return containers
        instances = max(int(one["count"].sum()) for one in self._counts.values())
        return max(1, room if instances <= MAX_ROUNDED // cells else MAX_ROUNDED // (cells * LEVELS))

    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        for one in self.entities:
            view = self.views[one.id]
            counts = self._counts[one.id].join(containers.rows.select(ID, "slot", "label"), on=ID).sort(ID)
            totals = counts.group_by("slot").agg(pl.col("count").sum()).sort("slot")
            card = {
                "time": axis_title(one, view.x),
                "axis": axis_title(one, view.y),
                "trigger": one.signal(view.trigger)["text"],
                "totals": {column.name: packed(column) for column in totals},
            }
            yield card | self._numbers(one, containers, counts, totals["count"]) if len(totals) else card

    def _numbers(
        self, entity: StoredEntity, containers: Containers, counts: pl.DataFrame, per_slot: pl.Series
    ) -> dict[str, Any]:
        edges, cards = np.array(self.views[entity.id].x.edges), len(self.entities)
        load = cards * max(len(per_slot) / MAX_SLOT_CELLS, _levels(per_slot) / MAX_ROUNDED)
        rows, edges = _joined_cells(containers.slotted(self._facts(entity)), edges, math.ceil(load * (len(edges) - 1)))
        extremes = nw.col("lowest").min(), nw.col("highest").max()
        cells = self.results.collect(rows.group_by(_KEY).agg(*extremes, known=nw.col("value").count()))
        cells = cells.drop_nulls("lowest").sort("cell", "slot")
        return {
            "edges": packed(edges),
            "cells": {name: packed(cells[name], "i4") for name in (*_KEY, "known")},
            "envelope": {name: packed(cells[name]) for name in ("lowest", "highest")},
            "values": self._for_medians(rows.select(*_KEY, "value").drop_nulls("value"), cells),
            "traces": self._traces(rows.drop("slot"), counts, len(edges) - 1),
        }

    def _for_medians(self, values: nw.LazyFrame[Any], cells: pl.DataFrame) -> dict[str, Any]:
        """Return the distinct values of each row of `cells`, with their counts.

        The median of several slots lies between their own medians. So values beyond those of all slots are moved
        onto them, which changes no median, leaves few distinct values, and keeps outliers from coarsening the levels.
        """
        value, floor, ceiling = map(nw.col, ("value", "floor", "ceiling"))
        ranges = cells.join(self._median_ranges(values), on="cell", how="left", maintain_order="left").select(
            *_KEY, floor=pl.max_horizontal("lowest", "floor"), ceiling=pl.min_horizontal("highest", "ceiling")
        )
        values = self.results.joined(values, ranges, _KEY)
        values = values.with_columns(value=nw.min_horizontal(nw.max_horizontal(value, floor), ceiling))
        most = MAX_EXACT // len(self.entities)
        distinct = self.results.collect(values.group_by(*_KEY, "value").agg(count=nw.len()).head(most + 1))
        if rounded := len(distinct) > most:
            level = nw.when(ceiling > floor).then((value - floor) / (ceiling - floor) * (LEVELS - 1)).otherwise(0.0)
            levels = values.with_columns(value=level.round().cast(nw.Int16))
            distinct = self.results.collect(levels.group_by(*_KEY, "value").agg(count=nw.len()))
        distinct = distinct.sort("cell", "slot", "value")
        sizes = cells.join(distinct.group_by(_KEY).len(), on=_KEY, how="left", maintain_order="left")["len"]
        found = {"sizes": packed(sizes.fill_null(0), "i4"), "counts": packed(distinct["count"], "i4")}
        if not rounded:
            return found | {"exact": packed(distinct["value"])}
        bounds = ranges.group_by("cell").agg(pl.col("floor").min(), pl.col("ceiling").max()).sort("cell")
        rises = np.diff(distinct["value"].to_numpy(), prepend=0) % LEVELS  # They pack into half the room of levels.
        return found | {"rises": packed(rises, "u1"), "ranges": {column.name: packed(column) for column in bounds}}

    def _median_ranges(self, values: nw.LazyFrame[Any]) -> pl.DataFrame:
        """Return per cell the least and the greatest of the one or two middle values of each slot."""
        value = nw.col("value")
        ranked = values.with_columns(rank=value.rank("ordinal").over(_KEY), size=nw.len().over(_KEY))
        middle = ranked.filter((nw.col("rank") * 2).is_between(nw.col("size"), nw.col("size") + 2))
        return self.results.collect(middle.group_by("cell").agg(floor=value.min(), ceiling=value.max()))

    def _traces(self, rows: nw.LazyFrame[Any], counts: pl.DataFrame, cells: int) -> dict[str, Any]:
        chosen = _spread(counts).with_row_index("trace")
        rows = self.results.joined(
            rows, chosen.select(ID, "instance", pl.col("trace").cast(pl.Int32)), [ID, "instance"]
        )
        broken = (~nw.col("complete")).cast(nw.Int32)
        parts = rows.with_columns(broken=broken).group_by("trace", "cell")
        found = self.results.collect(parts.agg(nw.col("value", "broken", "trigger_ts").max())).sort("trace", "cell")
        return {
            "slot": packed(chosen["slot"], "i4"),
            "label": chosen["label"].to_list(),
            "instance": packed(chosen["instance"], "i4"),
            "start": packed(found["trigger_ts"].gather_every(cells) * (seconds_in(self.results.tick) or math.nan)),
            "value": packed(found["value"]),
            "broken": packed(found["broken"], "u1"),
        }


def _levels(counts: pl.Series) -> int:
    """Return the most rounded values that a cell can have, given the instances of each slot."""
    return int(counts.clip(0, LEVELS).sum())


def _joined_cells(rows: nw.LazyFrame[Any], edges: Any, width: int) -> tuple[nw.LazyFrame[Any], Any]:
    """Number the cells anew, `width` to one, such that one still starts at the trigger. Each keeps its first value."""
    if width == 1:
        return rows, edges
    shift = -int(np.searchsorted(edges, 0)) % width
    cell = nw.col("cell")
    first = ((cell + shift) % width == 0) | (cell == 0)
    rows = rows.with_columns(value=nw.when(first).then(nw.col("value")))
    rows = rows.with_columns(cell=((cell + shift) // width).cast(nw.Int32))
    return rows, np.r_[edges[0], edges[width - shift : -1 : width], edges[-1]]


def _spread(counts: pl.DataFrame) -> pl.DataFrame:
    """Choose instances to draw on their own: as many of each slot, evenly spaced through its containers and time."""
    quota = max(1, MAX_TRACES // counts["slot"].n_unique()) if counts["count"].sum() > MAX_TRACES else MAX_TRACES
    count = pl.col("count").cast(pl.Int64)
    counts = counts.with_columns(earlier=(count.cum_sum() - count).over("slot"), total=count.sum().over("slot"))
    picks = counts.unique("slot").select("slot", "total", pick=pl.int_ranges(pl.col("total").clip(0, quota)))
    place = pl.col("pick") * pl.col("total") // pl.col("total").clip(0, quota)
    picks = picks.explode("pick").select("slot", place=place).sort("slot", "place")
    picks = picks.join_asof(counts, left_on="place", right_on="earlier", by="slot", check_sortedness=False)
    return picks.select(ID, "slot", "label", instance=(pl.col("place") - pl.col("earlier")).cast(pl.Int32))
