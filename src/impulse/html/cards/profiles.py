"""Cards for profiles: per slot and bin, the figures that pool exactly."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import narwhals as nw

from impulse.entities.views import ProfileView, ViewAxis
from impulse.html.cards.base import Cards, axis_title
from impulse.html.cards.bins import bin_axes, cell_numbers, outside_of
from impulse.html.cards.events import Events
from impulse.html.containers import Containers
from impulse.html.packing import packed, split

MAX_BINS = 400_000  # Of all slots. Empty ones take no room.
_FIGURES = ["duration", "integral", "lowest", "highest"]


class ProfileCards(Cards):
    kind = "profile"

    @cached_property
    def _filled(self) -> nw.LazyFrame[Any]:
        def columns(view: ProfileView) -> list[str | None]:
            return [view.x.column, view.y.column if view.y else None, "duration", "integral", "min", "max"]

        types = {"x": nw.Int64, "y": nw.Int64, **dict.fromkeys(_FIGURES, nw.Float64)}
        return self.facts(types, columns).filter(nw.col("duration") > 0)

    def capacity(self, containers: int) -> int:
        cells = sum(math.prod(axis.bins for axis in view.axes) for view in self.views.values())
        if cells * containers <= MAX_BINS or self.results.collect(self._filled.select(nw.len())).item() <= MAX_BINS:
            return containers
        return max(1, MAX_BINS // cells)

    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        groups = containers.slotted(self._filled).group_by("visual_id", "slot", "x", "y")
        sums = groups.agg(nw.col("duration", "integral").sum(), nw.col("lowest").min(), nw.col("highest").max())
        of, outside = split(self.results.collect(sums), "visual_id"), outside_of(self, containers.slotted)
        for one in self.entities:
            view, bins = self.views[one.id], of(one.id).sort("slot", "x", "y")
            value = ViewAxis(view.value.column, (), view.value.name, view.value.unit, view.signal)
            yield {
                **bin_axes(one, view.axes),
                "value": axis_title(one, value),
                "timed": view.time_unit == "s",
                "slots": packed(bins["slot"], "i4"),
                "cells": packed(cell_numbers(one, view.axes, bins), "i4"),
                **{name: packed(bins[name]) for name in _FIGURES},
                "outside": outside(one),
            }
