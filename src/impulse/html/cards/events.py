"""The instances of events: totals, timelines and the longest instances, each reduced on the engine."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import narwhals as nw
import polars as pl

from impulse.entities.views import EventView
from impulse.gold.contents import StoredEntity
from impulse.gold.instances import instances
from impulse.gold.results import Results
from impulse.html.containers import ID, Containers
from impulse.html.packing import packed, split

LONGEST = 10  # The page lists so many. It holds at least as many of each slot, so they are right for any choice.
MAX_INSTANCES = 5000  # Of one event, beyond those.
MAX_MARKS = 150_000  # On all timelines.
MAX_LANES = 200  # Timelines of one event, if containers are pooled.
_KEY = ["event_id", ID]


class Events:
    def __init__(self, results: Results, containers: Containers, entities: Sequence[StoredEntity]) -> None:
        self.results, self.containers = results, containers
        self.views = {one.id: one.view for one in entities if isinstance(one.view, EventView)}
        self.entities: Mapping[Any, StoredEntity] = {one.id: one for one in entities if isinstance(one.view, EventView)}
        # Not left for later: it settles the unit of the containers' bounds, which other cards go by.
        self._totals = self._find_totals() if self.views else pl.DataFrame()

    def named(self, name: str | None) -> StoredEntity | None:
        return next((one for one in self.entities.values() if one.name == name), None)

    def _tiling(self, *tiles: str) -> pl.Expr:
        return pl.col("event_id").is_in([one for one, view in self.views.items() if view.tiles in tiles])

    def _find_totals(self) -> pl.DataFrame:
        """Return a row per event and container with instances. Its times count from `origin`, if that is not null."""
        length = nw.col("length")
        totals = instances(self.results).group_by(_KEY)
        found = self.results.collect(
            totals.agg(count=nw.len(), time=length.sum(), first=nw.col("start_ts").min(), last=nw.col("end_ts").max())
        )
        found = found.join(self.containers.rows.select(ID, "slot", "label"), on=ID).join(self.containers.spans(), on=ID)
        meets = (pl.col("first") <= pl.col("finish")) & (pl.col("last") >= pl.col("origin"))
        sampled = found.filter(~self._tiling("container", "window"))
        if sampled.select(meets.mean() < 0.5).item():
            self.containers.doubt_bounds()
        on_axis = meets & ~self._tiling("container")
        found = found.with_columns(pl.when(on_axis).then(pl.col("origin", "finish")))
        low, high = pl.min_horizontal("origin", "first"), pl.max_horizontal("finish", "last")
        return found.with_columns(low=low, span=high - low).sort(_KEY)

    @cached_property
    def _lanes(self) -> pl.DataFrame:
        lanes = self._totals.filter(pl.col("span").is_finite(), ~self._tiling("container"))
        lanes = lanes.sort("time", "count", ID, descending=[True, True, False], nulls_last=True)
        lanes = lanes.with_columns(lane=pl.int_range(pl.len(), dtype=pl.Int32).over("event_id"))
        return lanes if self.containers.pooled_by is None else lanes.filter(pl.col("lane") < MAX_LANES)

    @cached_property
    def _marks(self) -> pl.DataFrame:
        """Join the instances that begin close together into one mark, so that a timeline has a bounded number."""
        steps = min(500, max(4, MAX_MARKS // max(1, len(self._lanes))))
        step = pl.when(pl.col("span") > 0).then(pl.col("span") / steps).otherwise(1.0)
        facts = self.results.joined(instances(self.results), self._lanes.select(*_KEY, "lane", "low", step=step), _KEY)
        facts = facts.with_columns(start=nw.col("start_ts") - nw.col("low"), end=nw.col("end_ts") - nw.col("low"))
        marks = facts.with_columns(place=(nw.col("start") / nw.col("step")).cast(nw.Int32))
        start, end, length = map(nw.col, ("start", "end", "length"))
        grouped = marks.group_by("event_id", "lane", "place")
        joined = grouped.agg(start.min(), end.max(), count=nw.len(), time=length.sum(), longest=length.max())
        return self.results.collect(joined).sort("event_id", "lane", "place")

    @cached_property
    def kept(self) -> pl.DataFrame:
        """The instances that the page holds: all of a rare event, else each slot's longest. `rank` counts from 1."""
        few = pl.when(pl.col("count").sum() <= MAX_INSTANCES).then(MAX_INSTANCES)
        quota = few.otherwise(pl.max_horizontal(LONGEST, MAX_INSTANCES // pl.col("slot").n_unique()))
        slots = self._totals.with_columns(quota=quota.over("event_id").cast(pl.Int64))
        # A slot has `quota` instances as long as the longest of that many marks, so no shorter one needs to be sorted.
        marks = self._marks.join(self._lanes.select(*_KEY, "lane"), on=["event_id", "lane"]).join(slots, on=_KEY)
        ranked = marks.filter(
            pl.col("longest").rank("ordinal", descending=True).over("event_id", "slot") == pl.col("quota")
        )
        slots = slots.join(ranked.select("event_id", "slot", floor="longest"), on=["event_id", "slot"], how="left")
        slots = slots.select(*_KEY, "slot", "quota", pl.col("floor").fill_null(-1.0))
        facts = self.results.joined(instances(self.results), slots, _KEY)
        facts = facts.with_columns(shortness=nw.col("length").fill_null(-1.0) * -1)
        facts = facts.filter(nw.col("shortness") * -1 >= nw.col("floor"))
        rank = nw.col("slot").cum_count().over("event_id", "slot", order_by=["shortness", "start_ts", ID])
        kept = self.results.collect(facts.with_columns(rank=rank).filter(nw.col("rank") <= nw.col("quota")))
        kept = kept.join(self._totals.select(*_KEY, "label", "origin"), on=_KEY)
        return kept.sort("event_id", "shortness", "start_ts", ID)

    def seconds(self, event: int) -> float | None:
        """Return the seconds in one unit of the event's bounds, if that is known."""
        whole = self.views[event].tiles == "container"
        return self.containers.bound_unit if whole else self.containers.tick

    def listed(self, event: int, kept: pl.DataFrame) -> dict[str, Any]:
        """Return instances for a table: in seconds if the card is `timed`, else in ticks."""
        scale = self.seconds(event) or 1.0
        pooled = self.containers.pooled_by is not None
        return {
            "timed": self.seconds(event) is not None,
            "slot": packed(kept["slot"], "i4"),
            "label": kept["label"].to_list() if pooled else None,
            "start": packed(kept["start_ts"] * scale),
            "offset": packed((kept["start_ts"] - kept["origin"]) * scale, "f4"),
            "length": packed(kept["length"] * scale),
        }

    def longest(self, event: int) -> pl.DataFrame:
        return self.kept.filter(pl.col("event_id") == event, pl.col("rank") <= LONGEST)

    def with_bounds(self, facts: nw.LazyFrame[Any], event: int) -> nw.LazyFrame[Any]:
        """Add `start_ts` and `length` to rows about the event's instances."""
        key = [ID, "event_instance_id"]
        bounds = instances(self.results).filter(nw.col("event_id") == event).select(*key, "start_ts", "length")
        return facts.join(bounds, on=key, how="left")

    def with_origin(self, rows: pl.DataFrame, event: int) -> pl.DataFrame:
        return rows.join(self._totals.filter(event_id=event)[ID, "origin"], on=ID, how="left", maintain_order="left")

    def cards(self) -> dict[int, dict[str, Any]]:
        """Return each event's card, without its heading and its traces."""
        totals, lanes, marks = (split(rows, "event_id") for rows in (self._totals, self._lanes, self._marks))
        return {
            one: {
                "condition": (", then " if view.chained else ", ").join(s["text"] for s in self.entities[one].signals),
                "instants": view.instants,
                "overlaps": view.chained or view.overlapping,
                "tiles": view.tiles,
                "timed": self.seconds(one) is not None,
                "totals": self._slot_totals(totals(one), self.seconds(one) or 1.0),
                "timelines": _timelines(lanes(one), marks(one), self.seconds(one) or 1.0),
                "longest": self.listed(one, self.longest(one)),
            }
            for one, view in self.views.items()
        }

    def _slot_totals(self, totals: pl.DataFrame, scale: float) -> dict[str, Any]:
        slots = totals.group_by("slot").agg(pl.col("count").sum(), pl.col("time").sum() * scale, containers=pl.len())
        return {column.name: packed(column) for column in slots.sort("slot")}


def _timelines(lanes: pl.DataFrame, marks: pl.DataFrame, scale: float) -> dict[str, Any]:
    shift = (lanes["low"] - lanes["origin"]).fill_null(0.0)
    return {
        "label": lanes["label"].to_list(),
        "slot": packed(lanes["slot"], "i4"),
        "count": packed(lanes["count"]),
        "time": packed(lanes["time"] * scale),
        "start": packed(lanes["low"] * scale),
        "span": packed(lanes["span"] * scale),
        "anchored": packed(lanes["origin"].is_not_null() & (shift == 0), "i4"),
        "marks": {
            **{name: packed(marks[name], "i4") for name in ("lane", "count")},
            **{name: packed(marks[name] * scale, "f4") for name in ("start", "end", "time")},
        },
    }
