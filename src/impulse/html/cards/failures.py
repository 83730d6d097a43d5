"""The instances of requirements: how many passed, a list of those that did not, and traces of the first."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from impulse.export.cuts import widened
from impulse.gold.contents import StoredEntity
from impulse.gold.instances import exact_bounds
from impulse.gold.pinned_silver import Window
from impulse.gold.results import Results
from impulse.gold.verdicts import first_missed, instance_counts, instance_verdicts
from impulse.html.cards.traces import MAX_LINES, WantedTrace, traces_of
from impulse.html.containers import ID, Containers
from impulse.html.packing import packed, split

MAX_LISTED = 2000  # Of one requirement.
MAX_ALL_LISTED = 50_000
MAX_TRACES = 100  # Of one requirement.
_MAX_READ = 25  # Containers that are read again for those.
_MAX_CHANNELS = 6
_IN_VIEW = 10  # A late response, or a whole instance, is drawn if that makes the trace at most so many times as long.


class Failures:
    def __init__(self, results: Results, containers: Containers, entities: Sequence[StoredEntity]) -> None:
        self.results, self.containers, self.entities = results, containers, entities
        self.room = max(1, min(MAX_LISTED, MAX_ALL_LISTED // len(entities)))
        lines = sum(min(len(one.channels), _MAX_CHANNELS) for one in entities)
        self.traces = max(1, min(MAX_TRACES, MAX_LINES // max(1, lines)))

    def cards(self) -> dict[int, dict[str, Any]]:
        rows = instance_verdicts(self.results, self.entities)
        counts = instance_counts(self.results, rows).join(self.containers.rows.select(ID, "slot"), on=ID)
        totals = counts.drop(ID).group_by("visual_id", "slot").sum().sort("slot")
        totals_of, missed_of = split(totals, "visual_id"), split(self._missed(rows, totals), "visual_id")
        return {one.id: self._card(one, totals_of(one.id), missed_of(one.id)) for one in self.entities}

    def _missed(self, rows: nw.LazyFrame[Any], totals: pl.DataFrame) -> pl.DataFrame:
        """Return the first of each slot, so that any choice of containers has some. Failures get the room first."""
        quotas = [
            (one, _quota(own["failed"], self.room), _quota(own["undecided"], self.room - int(own["failed"].sum())))
            for (one,), own in totals.group_by("visual_id")
        ]
        quota = pl.DataFrame(quotas, {"visual_id": pl.Int32, "fail": pl.Int64, "no_data": pl.Int64}, orient="row")
        most = pl.when(pl.col("no_data") > 0).then(pl.col("failed") + pl.col("no_data")).otherwise("fail")
        slots = totals.join(quota, on="visual_id").select("visual_id", "slot", most=most)
        rows = self.results.joined(self.containers.slotted(rows), slots, ["visual_id", "slot"])
        missed = first_missed(self.results, rows, "slot", nw.col("most"))
        missed = missed.filter(pl.struct("status", "rank").rank("ordinal").over("visual_id") <= self.room)
        about = self.containers.rows.select(ID, "label").join(self.containers.spans(), on=ID)
        return missed.join(about, on=ID, maintain_order="left")

    def _card(self, entity: StoredEntity, totals: pl.DataFrame, missed: pl.DataFrame) -> dict[str, Any]:
        seconds, windows = self.containers.tick, vars(entity.view)["windows"]
        first = missed.with_row_index("place").sort("status", "rank", "place")
        read = first[ID].unique(maintain_order=True).head(_MAX_READ).to_list()
        first = first.filter(pl.col(ID).is_in(read)).head(self.traces)
        wanted = {
            row["place"]: WantedTrace(row[ID], exact_bounds(row)[0], _window(row, seconds, windows))
            for row in first.to_dicts()
        }
        return {
            "timed": seconds is not None,
            "windows": windows,
            "totals": {name: packed(totals[name]) for name in ("slot", "instances", "failed", "undecided")},
            "missed": self.containers.listed(missed) | _listed(missed, seconds or 1.0),
            **traces_of(self.results, entity, _MAX_CHANNELS, wanted, seconds),
        }


def _quota(counts: pl.Series, room: int) -> int:
    """Return the least number per slot that fills the room, or the greatest count if none does."""
    ascending = np.sort(counts.to_numpy())
    smaller, others = np.cumsum(ascending) - ascending, np.arange(len(ascending), 0, -1)
    shares = -((smaller - room) // others)  # Of what the smaller slots leave, rounded up.
    return max(0, int(next(iter(shares[shares <= ascending]), ascending[-1])))


def _listed(missed: pl.DataFrame, scale: float) -> dict[str, Any]:
    start, end, exact = pl.col("start_ts"), pl.col("end_ts"), pl.col("end_ts_exact") - pl.col("start_ts_exact")
    on_axis = (start <= pl.col("finish")) & (end >= pl.col("origin"))
    numbers = missed.select(
        "value",
        "coverage",
        start=start * scale,
        offset=pl.when(on_axis).then(start - pl.col("origin")) * scale,
        length=pl.coalesce(exact, end - start) * scale,
        failedAfter="failed_after_s",
        failedFor="failed_for_s",
    )
    return {"status": missed["status"].to_list(), **{column.name: packed(column) for column in numbers}}


def _window(row: Mapping[str, Any], seconds: float | None, is_window: bool) -> Window:
    """Return what to draw: the instance, or of a long one only the part around its failure."""
    start, end = exact_bounds(row)
    length, second = end - start, 1 / (seconds or 1)

    def later(ticks: float) -> int | float:
        return start + (math.ceil(ticks) if abs(start) > 2**52 else ticks)  # A fraction would round such times.

    if row["failed_after_s"] is not None:
        after, lasting = row["failed_after_s"] * second, row["failed_for_s"] * second
        if length > _IN_VIEW * (margin := max(2 * lasting, second / 2)):
            return widened((later(after), later(after + lasting)), margin)
    if is_window and row["value"] is not None and length < row["value"] * second <= _IN_VIEW * length:
        end = later(row["value"] * second)
    return widened((start, end), (end - start) / (2 if is_window else 4) or second)
