"""The containers of a page, and the slots that its numbers are added up in.

A slot is one container. In a fleet too large for that, it is all containers that agree in some dimensions.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import narwhals as nw
import polars as pl

from impulse.engines.protocol import CREATED_AT
from impulse.errors import ImpulseError
from impulse.gold.contents import stored_entities
from impulse.gold.results import Results
from impulse.gold.scaling import Scaling
from impulse.gold.tables import MEASUREMENTS
from impulse.html.packing import packed
from impulse.query.planning.bounds import BOUNDS
from impulse.series.ticks import EARLIEST_DATE, LATEST_DATE, seconds_in

MAX_SLOTS = 2500
ID = "container_id"


class Containers:
    rows: pl.DataFrame  # One per container, with its bounds, its slot and its label.

    def __init__(self, results: Results, capacity: Callable[[int], int]) -> None:
        """`capacity` tells how many slots there is room for, given the number of containers."""
        self.results, self.tick = results, seconds_in(results.tick)
        listed = results.collect(results.scan(MEASUREMENTS)).drop("config_hash", CREATED_AT, strict=False)
        listed = listed.rename({name: ID for name in listed.columns if name.casefold() == ID})
        self.has_dimensions = ID in listed.columns
        self.dimensions = (listed if self.has_dimensions else _ids(results)).sort(ID)
        self._set_bounds()
        self.texts = pl.DataFrame([self._as_text(column) for column in self.dimensions])
        room = min(MAX_SLOTS, capacity(len(self)))
        self.pooled_by = None if len(self) <= room else self._pooling(room)
        self.rows = self.rows.with_columns(slot=self._slots(), label=self._labels())
        self.scaling = Scaling(results, stored_entities(results), self.rows.select(ID, "slot"))

    def __len__(self) -> int:
        return len(self.dimensions)

    @property
    def slot_count(self) -> int:
        return self.rows["slot"].n_unique()

    def slotted(self, facts: nw.LazyFrame[Any]) -> nw.LazyFrame[Any]:
        return self.results.joined(facts, self.rows.select(ID, "slot"), [ID])

    def listed(self, rows: pl.DataFrame) -> dict[str, Any]:
        """Return what a table needs to name the container of each row."""
        return {"slot": packed(rows["slot"], "i4"), "label": rows["label"].to_list()}

    def _set_bounds(self) -> None:
        """Give `rows` a `start` and a `stop`, of which one stands for `bound_unit` seconds if that is known."""
        bounds, told = self._stored_bounds(), self.results.description.get("bounds", {})
        self.counts_from_start = told.get("origin") == "container_start"
        self.bound_unit = seconds_in(told.get("unit")) or self.tick
        self._is_sure = bool(told.get("unit"))
        numbers = [pl.col(name) for name in BOUNDS]
        if all(isinstance(bounds.schema[name], pl.Datetime) for name in BOUNDS):
            self.bound_unit, self._is_sure = 1.0, True
            numbers = [column.dt.epoch("us") / 1e6 for column in numbers]
        elif not all(bounds.schema[name].is_numeric() for name in BOUNDS):
            numbers = [pl.lit(None, pl.Float64)] * 2
        start, stop = (column.cast(pl.Float64) for column in numbers)
        length = (numbers[1] - numbers[0]).cast(pl.Float64)
        usable = length.is_finite() & (length >= 0)
        self.rows = bounds.select(
            ID, start=pl.when(usable).then(start), stop=pl.when(usable).then(stop), length=pl.when(usable).then(length)
        )

    def _stored_bounds(self) -> pl.DataFrame:
        if set(BOUNDS) <= set(self.dimensions.columns):
            return self.dimensions.select(ID, *BOUNDS)
        ids, pinned_silver = self.dimensions.select(ID), self.results.pinned_silver
        with suppress(ImpulseError):  # The page then says that the recorded time is not known.
            listed = pinned_silver.containers() if pinned_silver else ids
            if set(BOUNDS) <= set(listed.columns):
                listed = listed.select(ID, *BOUNDS).unique().unique(ID, keep="none")
                return ids.join(listed, on=ID, how="left", maintain_order="left")
        return ids.with_columns(pl.lit(None).alias(name) for name in BOUNDS)

    def spans(self) -> pl.DataFrame:
        """Return where each container begins and ends on the channels' time axis, in ticks."""
        same = 1.0 if self.bound_unit is None else None
        scale = pl.lit(self.bound_unit / self.tick if self.bound_unit and self.tick else same, pl.Float64)
        origin = pl.col("start") * (0 if self.counts_from_start else scale)
        return self.rows.select(ID, origin=origin, finish=origin + pl.col("length") * scale)

    def doubt_bounds(self) -> None:
        """Take note that the bounds do not fit the samples, so that a unit which was only assumed is wrong."""
        if not self._is_sure:
            self.bound_unit = None
            self.texts = pl.DataFrame([self._as_text(column) for column in self.dimensions])

    def _as_text(self, column: pl.Series) -> pl.Series:
        if column.name in BOUNDS and column.dtype.is_numeric() and self.bound_unit:
            seconds = column.cast(pl.Float64) * self.bound_unit
            if seconds.is_between(EARLIEST_DATE, LATEST_DATE).all():
                column = (seconds * 1e3).round().cast(pl.Int64).cast(pl.Datetime("ms", "UTC"))
        if isinstance(column.dtype, pl.Datetime):
            return column.dt.strftime("%Y-%m-%d %H:%M:%S" + (" UTC" if column.dtype.time_zone else ""))
        if column.dtype == pl.Float32:  # With the digits of its own type.
            column = column.cast(pl.String).cast(pl.Float64)
        return pl.Series(column.name, [None if one is None else str(one) for one in column.to_list()], pl.String)

    def _pooling(self, room: int) -> list[str]:
        chosen: list[str] = []
        for name in sorted(self.texts.columns, key=lambda name: self.texts[name].n_unique()):
            if self.texts.select(pl.col(one) for one in (*chosen, name)).n_unique() <= room:
                chosen.append(name)
        return [name for name in self.texts.columns if name in chosen]

    def _slots(self) -> pl.Series:
        if self.pooled_by is None:
            return pl.Series(range(len(self)), dtype=pl.Int32)
        slots: dict[object, int] = {}
        keys = zip(*(self.texts[name] for name in self.pooled_by), strict=True) if self.pooled_by else [()] * len(self)
        return pl.Series([slots.setdefault(key, len(slots)) for key in keys], dtype=pl.Int32)

    def _labels(self) -> pl.Series:
        plain = "Container " + pl.col(ID)
        if "file_name" not in self.texts.columns:
            return self.texts.select(plain).to_series()
        name = pl.col("file_name")
        distinct = pl.when(name.is_duplicated()).then(name + " (" + pl.col(ID) + ")").otherwise(name)
        return self.texts.select(distinct.fill_null(plain)).to_series()

    def data(self) -> dict[str, Any]:
        slots = self.rows.with_row_index("row").group_by("slot", maintain_order=True)
        totals = slots.agg(pl.col("row", "label").first(), size=pl.len(), known=pl.col("length").count())
        lengths = slots.agg(pl.col("length").sum())["length"]
        shown = self.texts.columns if self.pooled_by is None else self.pooled_by
        dimensions = [{"name": name, "values": self.texts[name].gather(totals["row"]).to_list()} for name in shown]
        pools = [", ".join(str(one["values"][at] or "none") for one in dimensions) for at in range(len(totals))]
        # Where the channels count from each container's start, that is the time of day at which they are 0.
        zero = slots.agg(pl.when(pl.len() == 1).then(pl.col("start").first()))["start"] * (self.bound_unit or 0.0)
        return {
            "zero": packed(zero) if self.counts_from_start else None,
            "count": len(self),
            "pooled": self.pooled_by is not None,
            "labels": totals["label"].to_list() if self.pooled_by is None else [name or "All" for name in pools],
            "sizes": packed(totals["size"], "i4"),
            "measured": packed(totals["known"] * bool(self.bound_unit), "i4"),
            "seconds": packed(lengths * (self.bound_unit or 0.0)),
            "dimensions": dimensions,
        }


def _ids(results: Results) -> pl.DataFrame:
    """Find the containers of a report whose measurement_dimensions leave their ids out."""
    tables = {table for one in stored_entities(results) for table in one.fact_tables}
    facts = [results.scan(table) for table in results.tables if table in tables]
    found = [results.collect(frame.select(ID).unique()) for frame in facts]
    kind = found[0].schema[ID] if found else pl.String
    recorded = pl.DataFrame({ID: list(results.state.containers if results.state else ())}, {ID: pl.String})
    return pl.concat([*found, recorded.cast({ID: kind})], how="vertical_relaxed").unique()
