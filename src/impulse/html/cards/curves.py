"""Cards for curves: per slot and value of x, the sums that a weighted mean needs."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import narwhals as nw
import polars as pl

from impulse.html.cards.base import Cards, axis_title
from impulse.html.cards.events import Events
from impulse.html.containers import Containers
from impulse.html.packing import packed, split

MAX_POINTS = 50_000  # Of one curve. Beyond that, x is cut into so many stretches.
MAX_NUMBERS = 1_000_000  # In the curves of all slots.


class CurveCards(Cards):
    kind = "curve"

    @cached_property
    def _points(self) -> nw.LazyFrame[Any]:
        types = dict.fromkeys(("x", "y", "weight"), nw.Float64)
        rows = self.facts(types, lambda view: [view.x.column, view.value.column, view.weight])
        weighted = nw.col("visual_id").is_in([one for one, view in self.views.items() if view.weight])
        rows = rows.with_columns(weight=nw.when(weighted).then(nw.col("weight")).otherwise(1.0))
        return rows.filter(nw.col("x", "y", "weight").is_finite(), nw.col("weight") > 0)

    @cached_property
    def _extents(self) -> pl.DataFrame:
        """A row per curve. `step` is the length of a stretch of x, or null if each value of x is a point."""
        x = nw.col("x")
        curves = self._points.group_by("visual_id").agg(rows=nw.len(), points=x.n_unique(), low=x.min(), high=x.max())
        step = pl.when(pl.col("points") > MAX_POINTS).then((pl.col("high") - pl.col("low")) / (MAX_POINTS - 1))
        return self.results.collect(curves).with_columns(step=step)

    def capacity(self, containers: int) -> int:
        points = int(self._extents["points"].clip(0, MAX_POINTS).sum())
        return containers if self._extents["rows"].sum() <= MAX_NUMBERS else max(1, MAX_NUMBERS // points)

    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        x, low, step = map(nw.col, ("x", "low", "step"))
        rows = self.results.joined(self._points, self._extents["visual_id", "low", "step"], ["visual_id"])
        rows = rows.with_columns(
            x=nw.coalesce(low + ((x - low) / step).round() * step, x), y=nw.col("y") * nw.col("weight")
        )
        sums = containers.slotted(rows).group_by("visual_id", "slot", "x").agg(nw.col("y", "weight").sum())
        of, steps = split(self.results.collect(sums), "visual_id"), dict(self._extents["visual_id", "step"].rows())
        for one in self.entities:
            view, points = self.views[one.id], of(one.id).sort("x", "slot")
            yield {
                "axis": axis_title(one, view.x) | {"log": view.x.log},
                "quantity": self.quantity(view.value),
                "weight": view.weight,
                "step": steps.get(one.id),
                "points": {name: packed(points[name]) for name in ("slot", "x", "y", "weight")},
            }
