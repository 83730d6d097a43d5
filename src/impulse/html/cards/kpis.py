"""Cards for tables of numbers: figures over all rows, and as many rows as the page has room for."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import narwhals as nw
import polars as pl

from impulse.entities.views import KpiColumn
from impulse.gold.contents import StoredEntity
from impulse.gold.kpis import ROW_KEY, columns_of, instance_event, side_by_side, stored_cells, unit_of
from impulse.html.cards.base import Cards
from impulse.html.cards.events import Events
from impulse.html.containers import ID, Containers
from impulse.html.packing import packed
from impulse.series.ticks import EARLIEST_DATE, LATEST_DATE

MAX_CELLS = 3_000_000  # In all cards.
_ROW_CELLS = 3  # What a row takes beside its numbers.


class KpiCards(Cards):
    kind = "kpis"

    def rows_per_slot(self) -> int:
        return sum(len(view.shown) for view in self.views.values())

    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        summaries = [self._summary(one, containers) for one in self.entities]
        sizes = [int(one["rows"].sum()) + _ROW_CELLS * int(one.filter(column=0)["rows"].sum()) for one in summaries]
        for entity, summary, size in zip(self.entities, summaries, sizes, strict=True):
            event = instance_event(entity, list(events.entities.values()))
            columns, every = columns_of(entity), math.ceil(size / _share(sizes))
            cells = stored_cells(self.results, entity, [(one.channel, one.label) for one in columns])
            if every > 1:  # The ids are hashes, so this is an even sample.
                cells = cells.filter(nw.col("event_instance_id") % every == 0)
            rows, numbers = side_by_side(self.results.collect(cells), len(columns))
            rows = self._timed(rows, event, containers, events)
            yield {
                "event": event and event.name,
                "noun": "instance" if event else "container",
                "instants": bool(event and events.views[event.id].instants),
                "columns": [_column(entity, one) for one in columns],
                "summary": {column.name: packed(column) for column in summary},
                "rows": _listed(rows, bool(containers.tick if event else containers.bound_unit)),
                "values": packed(numbers[:, rows["row"].to_numpy()]),
            }

    def _summary(self, entity: StoredEntity, containers: Containers) -> pl.DataFrame:
        """Return a row per column and slot. A ratio's parts are added up over the rows that have both."""
        columns, value = columns_of(entity), nw.col("value")
        cells = stored_cells(self.results, entity, [(one.channel, one.label) for one in columns])
        figures = {"count": value.count(), "sum": value.sum(), "lowest": value.min(), "highest": value.max()}
        summary = self.results.collect(
            containers.slotted(cells).group_by("column", "slot").agg(rows=nw.len(), **figures)
        )
        if any(one.pooled == "ratio" for one in columns):
            above, below = (self._part(entity, part) for part in KpiColumn.FRACTION)
            both = containers.slotted(above.join(below, on=[*ROW_KEY, "column"])).group_by("column", "slot")
            sums = self.results.collect(both.agg(nw.col(*KpiColumn.FRACTION).sum()))
            summary = summary.join(sums, on=["column", "slot"], how="left")
        return summary.fill_null(strategy="zero").with_columns(_if_counted("lowest", "highest")).sort("column", "slot")

    def _part(self, entity: StoredEntity, part: str) -> nw.LazyFrame[Any]:
        cells = stored_cells(self.results, entity, [(one.channel, part) for one in columns_of(entity)])
        return cells.drop_nulls("value").rename({"value": part})

    def _timed(
        self, rows: pl.DataFrame, event: StoredEntity | None, containers: Containers, events: Events
    ) -> pl.DataFrame:
        """Add each row's container and its times, in seconds if their unit is known, and sort by time."""
        seconds = containers.bound_unit or 1.0
        own = containers.rows.select(ID, "slot", "label", pl.col("start", "length") * seconds)
        if event is None:
            rows = rows.join(own, on=ID).with_columns(offset=pl.lit(None, pl.Float64))
        else:
            keys = nw.from_native(self.results.engine.from_arrow(rows.to_arrow()))
            rows = events.with_origin(self.results.collect(events.with_bounds(keys, event.id)), event.id)
            tick, start, began = containers.tick or 1.0, pl.col("start_ts"), pl.col("start")
            rows = rows.join(own.drop("length"), on=ID).with_columns(offset=(start - pl.col("origin")) * tick)
            from_start = ~_is_date(start * tick) & _is_date(began) & pl.col("offset").is_not_null()
            start = pl.when(from_start).then(began + pl.col("offset")).otherwise(start * tick)
            rows = rows.with_columns(start=start, length=pl.col("length") * tick)
        return rows.sort(pl.when(_is_date(pl.col("start"))).then("start"), ID, "start", "length", nulls_last=True)


def _share(sizes: Sequence[int]) -> float:
    """Return how many cells a card may have: an equal share of what the smaller ones leave."""
    room = MAX_CELLS
    for at, size in enumerate(sorted(sizes)):
        if size > (share := room / (len(sizes) - at)):
            return share
        room -= size
    return MAX_CELLS


def _if_counted(*names: str) -> pl.Expr:
    return pl.when(pl.col("count") > 0).then(pl.col(*names))


def _is_date(seconds: pl.Expr) -> pl.Expr:
    return seconds.is_between(EARLIEST_DATE, LATEST_DATE, "none")


def _column(entity: StoredEntity, column: KpiColumn) -> dict[str, Any]:
    return {"title": column.name, "unit": unit_of(entity, column), "pooled": column.pooled, "formula": column.formula}


def _listed(rows: pl.DataFrame, timed: bool) -> dict[str, Any]:
    labels = rows["label"].unique(maintain_order=True)
    return {
        "timed": timed,
        "labels": labels.to_list(),
        "container": packed(rows["label"].cast(pl.Enum(labels)).to_physical(), "i4"),
        "slot": packed(rows["slot"], "i4"),
        "start": packed(rows["start"]),
        **{name: packed(rows[name], "f4") for name in ("offset", "length")},
    }
