"""Cards for sums by label: bars, or a matrix from label to label."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import narwhals as nw

from impulse.gold.labels import LabelledSums
from impulse.html.cards.base import Cards
from impulse.html.cards.events import Events
from impulse.html.cards.exposures import slotted_and_counted
from impulse.html.containers import Containers
from impulse.html.packing import packed

MAX_LABELS = 40  # Of one card.
MAX_NUMBERS = 1_000_000  # For the labels of all slots.


class LabelCards(Cards):
    kind = "labels"

    @cached_property
    def _pooled(self) -> list[LabelledSums]:
        return [LabelledSums(self.results, one, MAX_LABELS) for one in self.entities]

    def capacity(self, containers: int) -> int:
        if sum(one.row_count for one in self._pooled) <= MAX_NUMBERS:
            return containers
        return max(1, MAX_NUMBERS // sum(len(one.labels) ** len(one.axes) for one in self._pooled))

    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        for one, pooled in zip(self.entities, self._pooled, strict=True):
            view, sums = self.views[one.id], pooled.sums(["slot", "counted"], partial(_keyed, containers, one.id))
            yield {
                "title": view.name or one.signal(view.signal)["text"] or view.label,
                "labels": pooled.labels,
                "others": pooled.others,
                "isMatrix": bool(view.to),
                "quantity": self.quantity(view.value),
                "slots": packed(sums["slot"], "i4"),
                "counted": packed(sums["counted"], "i4"),
                "cells": packed(sums["x"] * len(pooled.labels) + sums["y"] if view.to else sums["x"], "i4"),
                "values": packed(sums["value"].fill_null(0)),
            }


def _keyed(containers: Containers, visual_id: int, rows: nw.LazyFrame[Any]) -> nw.LazyFrame[Any]:
    return slotted_and_counted(containers, rows.with_columns(visual_id=nw.lit(visual_id, nw.Int32)))
