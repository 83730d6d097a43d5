"""Cards for all that has bins: histograms, heat maps, rainflow counts and level crossings."""

import math
from collections.abc import Mapping
from typing import Any

import narwhals as nw
import polars as pl

from impulse.html.cards import heading, packed, signal, split
from impulse.html.containers import Containers, seconds_in
from impulse.report.aggregations.tables import ONE_AXIS, TWO_AXES, Layout
from impulse.report.outcome import Outcome
from impulse.series.ticks import NANOSECONDS

MAX_NUMBERS = 1_000_000  # In the bins of all slots. Zeros take no room.
_QUANTITIES = {"rainflow": "Cycles", "level_crossings": "Crossings"}


class Histograms:
    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome
        found = ((layout, outcome.dimension(layout.dimension_table)) for layout in (ONE_AXIS, TWO_AXES))
        self._layouts = [(layout, rows) for layout, rows in found if rows]

    def capacity(self, containers: int) -> int:
        """Return how many slots the page has room for."""
        cells = sum(math.prod(_shape(layout, row)) for layout, rows in self._layouts for row in rows)
        if cells * containers <= MAX_NUMBERS:
            return containers
        counts = (self._outcome.collect(self._filled(layout).select(nw.len())).item() for layout, _ in self._layouts)
        return containers if sum(counts) <= MAX_NUMBERS else max(1, MAX_NUMBERS // cells)

    def _filled(self, layout: Layout) -> nw.LazyFrame[Any]:
        return self._outcome.scan(layout.fact_table).filter(nw.col("hist_value") != 0)

    def cards(self, containers: Containers) -> list[dict[str, Any]]:
        cards = []
        for layout, rows in self._layouts:
            keys = ["visual_id", "slot", *(f"{prefix}bin_id" for prefix in layout.prefixes)]
            groups = containers.slotted(self._filled(layout)).group_by(keys)
            totals = groups.agg(nw.col("hist_value").sum(), nw.col("event_id").max())
            of = split(self._outcome.collect(totals), "visual_id")
            cards += [self._card(layout, row, of(row["visual_id"]).sort(keys[1:])) for row in rows]
        return cards

    def _card(self, layout: Layout, row: Mapping[str, Any], totals: pl.DataFrame) -> dict[str, Any]:
        about, shape = self._outcome.about("visual_id", row), _shape(layout, row)
        cells = totals["bin_id"] if layout is ONE_AXIS else totals["x_bin_id"] * shape[1] + totals["y_bin_id"]
        events = {one["event_id"]: one["event_name"] for one in self._outcome.dimension("event_dimension")}
        return {
            **heading(self._outcome, "histogram", row),
            "event": about.get("event") or events.get(totals["event_id"].max()),
            "type": row["agg_type"],
            "axes": [_axis(row, prefix, signal(about, at)) for at, prefix in enumerate(layout.prefixes)],
            "shape": shape,
            "quantity": self._quantity(row, about),
            "slots": packed(totals["slot"], "i4"),
            "cells": packed(cells, "i4"),
            "values": packed(totals["hist_value"]),
        }

    def _quantity(self, row: Mapping[str, Any], about: Mapping[str, Any]) -> dict[str, Any]:
        """Say what the bins hold. `seconds` is the length of one `unit`, if they hold time and that is certain."""
        unit, kind = row["values_unit"], row["agg_type"] or ""
        if not about.get("holds_time", kind == "histogram_duration"):
            name = "Distance" if kind.endswith("_distance") else row["weights_channel_name"] or "Sum of weights"
            return {"name": _QUANTITIES.get(kind, name), "unit": None if kind in _QUANTITIES else unit}
        if self._outcome.state and self._outcome.tick:
            unit = unit if self._outcome.description["tick"]["unit"] and unit in NANOSECONDS else self._outcome.tick
            return {"name": "Time", "unit": unit, "seconds": seconds_in(unit)}
        return {"name": "Time", "unit": f"as stored, labelled {unit}" if unit else "ticks"}


def _shape(layout: Layout, row: Mapping[str, Any]) -> list[int]:
    return [len(row[f"{prefix}bins"]) - (row["agg_type"] != "level_crossings") for prefix in layout.prefixes]


def _axis(row: Mapping[str, Any], prefix: str, known: Mapping[str, Any]) -> dict[str, Any]:
    name = row[f"{prefix}channel_name"]
    if row["agg_type"] == "rainflow" and name in ("range", "mean") and known["text"]:
        name = f"{known['text']} {name}"
    return {
        "name": name or known["text"] or "Value",
        "unit": row[f"{prefix}bins_unit"] or known["unit"],
        "edges": packed(row[f"{prefix}bins"]),
    }
