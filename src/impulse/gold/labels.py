"""Sums by label, such as the time per state, pooled over containers. The page and the export both show them."""

from collections.abc import Callable, Sequence
from typing import Any

import narwhals as nw
import polars as pl

from impulse.entities.views import LabelsView
from impulse.gold.contents import StoredEntity
from impulse.gold.results import Results


class LabelledSums:
    """The facts of an entity with a `LabelsView`. Beyond the `most` largest labels, all others share a last one."""

    def __init__(self, results: Results, entity: StoredEntity, most: int) -> None:
        view = entity.view
        assert isinstance(view, LabelsView)
        self._results, self.axes = results, ["x", "y"][: 1 + bool(view.to)]
        facts = results.scan(entity.fact_table).filter(nw.col("visual_id") == entity.id)
        self._rows = facts.select(
            "container_id",
            value=nw.col(view.value.column).cast(nw.Float64),
            order=nw.col(view.order).cast(nw.Float64) if view.order else nw.lit(None, nw.Float64),
            **{axis: nw.col(name).cast(nw.String) for axis, name in zip(self.axes, view.label_columns, strict=True)},
        )
        totals = self._totals()
        self.count, self.row_count = len(totals), int(totals["rows"].sum()) // len(self.axes)
        kept = totals.drop_nulls("label").sort("value", "label", descending=[True, False]).head(most)
        self._kept = kept.sort("order", pl.col("label").str.to_lowercase(), "label", nulls_last=True)["label"].to_list()
        self.others = self.count - len(self._kept)
        self.labels = self._kept + [f"({self.others:,} more)"] * bool(self.others)

    def _totals(self) -> pl.DataFrame:
        orders = {"x": nw.col("order"), "y": nw.lit(None, nw.Float64)}
        sides = nw.concat([self._rows.select("value", label=axis, order=orders[axis]) for axis in self.axes])
        totals = sides.group_by("label").agg(nw.col("value").sum(), nw.col("order").min(), rows=nw.len())
        return self._results.collect(totals)

    def sums(
        self, keys: Sequence[str] = (), keyed: Callable[[nw.LazyFrame[Any]], nw.LazyFrame[Any]] = lambda rows: rows
    ) -> pl.DataFrame:
        """Return `value` by the places `x` and any `y` among `labels`, and by the `keys` that `keyed` adds."""
        rows = keyed(self._rows)
        if self.others:
            rows = rows.with_columns(**{axis: nw.when(nw.col(axis).is_in(self._kept)).then(axis) for axis in self.axes})
        sums = self._results.collect(rows.group_by(*keys, *self.axes).agg(nw.col("value").sum()))
        places = pl.col(self.axes).cast(pl.String).cast(pl.Enum(self._kept)).to_physical().cast(pl.Int64)
        return sums.with_columns(places.fill_null(len(self._kept))).sort(*keys, *self.axes)
