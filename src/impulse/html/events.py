"""Cards for events: totals, timelines and the longest instances, each reduced on the engine."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import narwhals as nw
import polars as pl

from impulse.html.cards import packed, split
from impulse.html.containers import ID, Containers
from impulse.report.events import ContainerEvent, PointsInTimeEvent, SequenceOfEvents, TimeWindowEvent
from impulse.report.instances import TABLE, instances
from impulse.report.outcome import Outcome

LONGEST = 10  # The page lists so many. It holds at least as many of each slot, so they are right for any choice.
MAX_INSTANCES = 5000  # Of one event, beyond those.
MAX_MARKS = 150_000  # On all timelines.
MAX_LANES = 200  # Timelines of one event, if containers are pooled.
_KEY = ["event_id", ID]


class Events:
    def __init__(self, outcome: Outcome, containers: Containers) -> None:
        self.outcome, self.containers = outcome, containers
        self.rows = {row["event_id"]: row for row in outcome.dimension("event_dimension") if TABLE in outcome.tables}

    def _of_kind(self, *kinds: Any) -> pl.Expr:
        names = [kind.kind for kind in kinds]
        return pl.col("event_id").is_in([one for one, row in self.rows.items() if row["event_type"] in names])

    @cached_property
    def _totals(self) -> pl.DataFrame:
        """A row per event and container with instances. Its times count from `origin`, if that is not null."""
        length = nw.col("length")
        totals = instances(self.outcome).group_by(_KEY)
        found = self.outcome.collect(
            totals.agg(count=nw.len(), time=length.sum(), first=nw.col("start_ts").min(), last=nw.col("end_ts").max())
        )
        found = found.join(self.containers.rows.select(ID, "slot", "label"), on=ID).join(self.containers.spans(), on=ID)
        meets = (pl.col("first") <= pl.col("finish")) & (pl.col("last") >= pl.col("origin"))
        sampled = found.filter(~self._of_kind(ContainerEvent, TimeWindowEvent))
        if sampled.select(meets.mean() < 0.5).item():
            self.containers.doubt_bounds()
        on_axis = meets & ~self._of_kind(ContainerEvent)
        found = found.with_columns(pl.when(on_axis).then(pl.col("origin", "finish")))
        low, high = pl.min_horizontal("origin", "first"), pl.max_horizontal("finish", "last")
        return found.with_columns(low=low, span=high - low).sort(_KEY)

    @cached_property
    def _lanes(self) -> pl.DataFrame:
        lanes = self._totals.filter(pl.col("span").is_finite(), ~self._of_kind(ContainerEvent))
        lanes = lanes.sort("time", "count", ID, descending=[True, True, False], nulls_last=True)
        lanes = lanes.with_columns(lane=pl.int_range(pl.len(), dtype=pl.Int32).over("event_id"))
        return lanes if self.containers.pooled_by is None else lanes.filter(pl.col("lane") < MAX_LANES)

    @cached_property
    def _marks(self) -> pl.DataFrame:
        """Join the instances that begin close together into one mark, so that a timeline has a bounded number."""
        steps = min(500, max(4, MAX_MARKS // max(1, len(self._lanes))))
        step = pl.when(pl.col("span") > 0).then(pl.col("span") / steps).otherwise(1.0)
        facts = self.outcome.joined(instances(self.outcome), self._lanes.select(*_KEY, "lane", "low", step=step), _KEY)
        facts = facts.with_columns(start=nw.col("start_ts") - nw.col("low"), end=nw.col("end_ts") - nw.col("low"))
        marks = facts.with_columns(place=(nw.col("start") / nw.col("step")).cast(nw.Int32))
        start, end, length = map(nw.col, ("start", "end", "length"))
        grouped = marks.group_by("event_id", "lane", "place")
        joined = grouped.agg(start.min(), end.max(), count=nw.len(), time=length.sum(), longest=length.max())
        return self.outcome.collect(joined).sort("event_id", "lane", "place")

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
        facts = self.outcome.joined(instances(self.outcome), slots, _KEY)
        facts = facts.with_columns(shortness=nw.col("length").fill_null(-1.0) * -1)
        facts = facts.filter(nw.col("shortness") * -1 >= nw.col("floor"))
        rank = nw.col("slot").cum_count().over("event_id", "slot", order_by=["shortness", "start_ts", ID])
        kept = self.outcome.collect(facts.with_columns(rank=rank).filter(nw.col("rank") <= nw.col("quota")))
        kept = kept.join(self._totals.select(*_KEY, "label", "origin"), on=_KEY)
        return kept.sort("event_id", "shortness", "start_ts", ID)

    def seconds(self, event: int) -> float | None:
        """Return the seconds in one unit of the event's bounds, if that is known."""
        whole = self.rows[event]["event_type"] == ContainerEvent.kind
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

    def cards(self) -> list[dict[str, Any]]:
        if not self.rows:
            return []
        totals, lanes, marks = (split(rows, "event_id") for rows in (self._totals, self._lanes, self._marks))
        return [
            {
                **self._heading(row),
                "timed": self.seconds(one) is not None,
                "totals": self._slot_totals(totals(one), self.seconds(one) or 1.0),
                "timelines": _timelines(lanes(one), marks(one), self.seconds(one) or 1.0),
                "longest": self.listed(one, self.longest(one)),
            }
            for one, row in self.rows.items()
        ]

    def _heading(self, row: Mapping[str, Any]) -> dict[str, Any]:
        conditions = [one["text"] for one in self.outcome.about("event_id", row).get("signals", ())]
        kind = row["event_type"]
        return {
            "id": row["event_id"],
            "key": f"event_id:{row['event_id']}",
            "name": row["event_name"],
            "description": row["event_description"],
            "condition": ", then ".join(conditions) if kind == SequenceOfEvents.kind else ", ".join(conditions),
            "instants": kind == PointsInTimeEvent.kind,
            "overlaps": kind == SequenceOfEvents.kind,
            "tiles": {ContainerEvent.kind: "container", TimeWindowEvent.kind: "window"}.get(kind),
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
        "span": packed(lanes["span"] * scale),
        "anchored": packed(lanes["origin"].is_not_null() & (shift == 0), "i4"),
        "marks": {
            **{name: packed(marks[name], "i4") for name in ("lane", "count")},
            **{name: packed(marks[name] * scale, "f4") for name in ("start", "end", "time")},
        },
    }
