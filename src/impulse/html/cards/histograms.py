"""Cards for bars and heat maps."""

import math
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import narwhals as nw

from impulse.entities.views import BinnedView
from impulse.html.cards.base import Cards
from impulse.html.cards.bins import bin_axes, cell_numbers, outside_of
from impulse.html.cards.events import Events
from impulse.html.cards.exposures import slotted_and_counted
from impulse.html.containers import Containers
from impulse.html.packing import packed, split

MAX_NUMBERS = 1_000_000  # In the bins of all slots. Zeros take no room.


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
        keyed, keys = partial(slotted_and_counted, containers), ["slot", "counted"]
        groups = keyed(self._filled).group_by("visual_id", *keys, "x", "y")
        of = split(self.results.collect(groups.agg(nw.col("value").sum(), nw.col("event_id").max())), "visual_id")
        outside = outside_of(self, keyed, keys)
        for one in self.entities:
            view, totals = self.views[one.id], of(one.id).sort(*keys, "x", "y")
            event = events.entities.get(totals["event_id"].max())  # Without a run record, only the facts tell.
            yield {
                "event": one.event or (event and event.name),
                **bin_axes(one, view.axes),
                "levels": view.x.levels,
                "quantity": self.quantity(view.value),
                "slots": packed(totals["slot"], "i4"),
                "counted": packed(totals["counted"], "i4"),
                "cells": packed(cell_numbers(one, view.axes, totals), "i4"),
                "values": packed(totals["value"]),
                "outside": outside(one),
            }
