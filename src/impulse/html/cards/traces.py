"""Cards for events, with the channels of each around its longest instances."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from impulse.engines.protocol import Id
from impulse.errors import DataError, ImpulseError
from impulse.export.cuts import clipped, gone_note, widened
from impulse.gold.instances import exact_bounds
from impulse.gold.pinned_silver import PinnedSilver, Window, selector_of
from impulse.html.cards.base import Cards
from impulse.html.cards.events import LONGEST, Events
from impulse.html.containers import ID, Containers
from impulse.html.packing import packed
from impulse.series.thinning import DrawnLine, line_of

MAX_CHANNELS = 4
MAX_LINES = 400  # In the whole page.
_FEW_CONTAINERS = 25  # Up to here it costs little to read them all, so that each has traces when it is chosen.
_COLUMNS = 250


class EventCards(Cards):
    kind, section = "event", "events"

    def rows_per_slot(self) -> int:
        return LONGEST * len(self.entities)

    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        """`traces` are by the place of the instance among the longest, and a `trace_note` explains missing ones."""
        cards, pinned_silver = events.cards(), self.results.pinned_silver
        lines = sum(min(len(one.channels), MAX_CHANNELS) for one in self.entities)
        for event in self.entities:
            shown = [one for one in event.channels if one["selectors"]][:MAX_CHANNELS]
            card = cards[event.id]
            card |= {"traces": {}, "trace_note": None, "channel_count": len(event.channels)}
            card["channels"] = [{"name": one["text"], "unit": one["unit"]} for one in shown]
            try:
                if pinned_silver is None and not card["tiles"]:
                    raise DataError(
                        _NO_READER if self.results.entities else "The run record does not name its channels."
                    )
                if shown and pinned_silver:
                    card |= _traces(pinned_silver, events, event.id, shown, max(1, MAX_LINES // lines))
            except ImpulseError as error:
                card["trace_note"] = f"There are no traces. {error}"
            yield card


_NO_READER = "The report reads silver with code of its own, so only `impulse run --html` and `to_html` can draw them."


def _traces(
    pinned_silver: PinnedSilver, events: Events, event: int, channels: Sequence[Mapping[str, Any]], most: int
) -> dict[str, Any]:
    rows = events.longest(event).with_row_index("place").drop_nulls("length")
    if len(events.containers) <= _FEW_CONTAINERS:
        rows = rows.sort(pl.when(pl.col("place") < LONGEST).then(0).otherwise("rank"), "place").head(most)
    else:
        rows = rows.head(min(most, LONGEST))
    if rows.is_empty():
        return {}
    seconds = events.seconds(event)
    spans, windows = events.containers.spans(), defaultdict(list)
    asked: dict[Id, list[dict[str, Any]]] = defaultdict(list)
    for row in rows.join(spans.select(ID, "finish"), on=ID, maintain_order="left").to_dicts():
        asked[row[ID]].append(row)
        windows[row[ID]].append(_window(row, seconds))
    found = pinned_silver.cut([selector_of(one) for one in channels], windows, _thinned)
    traces = {
        row["place"]: _trace(lines, exact_bounds(row)[0], window, seconds or 1.0)
        for one, cuts in found.items()
        for row, window, lines in zip(asked[one], windows[one], cuts, strict=True)
    }
    gone = sorted(one for one in asked if one not in found)
    note = f"{'Some instances have' if traces else 'There are'} no traces. {gone_note(gone)}"
    return {"traces": traces, "trace_note": note if gone else None}


def _window(row: Mapping[str, Any], seconds: float | None) -> Window:
    if seconds:
        margin = max(row["length"] / 4, (2 if row["length"] else 15) / seconds)
    else:
        margin = row["length"] / 4 or (0 if row["origin"] is None else (row["finish"] - row["origin"]) / 100) or 10
    return widened(exact_bounds(row), margin)


def _thinned(channels: Sequence[Any], window: Window) -> list[DrawnLine]:
    return [line_of(clipped(series, window), _COLUMNS) for series in channels]


def _trace(lines: Sequence[DrawnLine], start: int | float, window: Window, scale: float) -> dict[str, Any]:
    return {
        "window": [(bound - start) * scale for bound in window],
        "shown": sum(line.shown for line in lines),
        "total": sum(line.total for line in lines),
        "lines": [
            {
                "x": packed((line.times - start) * scale, "f4"),
                "y": line.values.tolist() if line.values.dtype == object else packed(line.values),
                "held": bool(line.values.dtype != object and np.isnan(line.values).any()),
            }
            for line in lines
        ],
    }
