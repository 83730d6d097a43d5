"""The channels around instances, and the cards for events, which show them for their longest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from impulse.engines.protocol import Id
from impulse.errors import DataError, ImpulseError
from impulse.export.cuts import clipped, gone_note, widened
from impulse.gold.contents import StoredEntity
from impulse.gold.instances import exact_bounds
from impulse.gold.pinned_silver import PinnedSilver, Window, can_be_read, selector_of
from impulse.gold.results import Results
from impulse.html.cards.base import Cards
from impulse.html.cards.events import LONGEST, Events
from impulse.html.containers import ID, Containers
from impulse.html.packing import packed
from impulse.series.thinning import DrawnLine, line_of

MAX_CHANNELS = 4
MAX_LINES = 400  # In the whole page.
_FEW_CONTAINERS = 25  # Up to here it costs little to read them all, so that each has traces when it is chosen.
_COLUMNS = 250
_NO_READER = "The report reads silver with code of its own, so only `impulse run --html` and `to_html` can draw them."


class EventCards(Cards):
    kind, section = "event", "events"

    def rows_per_slot(self) -> int:
        return LONGEST * len(self.entities)

    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        """`traces` are by the place of the instance among the longest, and a `trace_note` explains missing ones."""
        cards = events.cards()
        lines = sum(min(len(one.channels), MAX_CHANNELS) for one in self.entities)
        for event in self.entities:
            card, seconds = cards[event.id], events.seconds(event.id)
            wanted = _longest(events, event.id, max(1, MAX_LINES // lines)) if event.channels else {}
            card |= traces_of(self.results, event, MAX_CHANNELS, wanted, seconds)
            yield card | {"trace_note": None} if card["tiles"] and not self.results.pinned_silver else card


class WantedTrace(NamedTuple):
    container: Id
    start: int | float  # Its times count from here.
    window: Window


def traces_of(
    results: Results, entity: StoredEntity, most_channels: int, wanted: Mapping[int, WantedTrace], seconds: float | None
) -> dict[str, Any]:
    """Return a card's `traces` under the keys of `wanted`, its `channels`, and a `trace_note` if some are missing."""
    shown = [one for one in entity.channels if can_be_read(one)][:most_channels]
    card: dict[str, Any] = {"traces": {}, "trace_note": None, "channel_count": len(entity.channels)}
    card["channels"] = [{"name": one["text"], "unit": one["unit"]} for one in shown]
    try:
        if results.pinned_silver is None:
            raise DataError(_NO_READER if results.entities else "The run record does not name its channels.")
        return card | _traces(results.pinned_silver, shown, wanted, seconds or 1.0) if shown and wanted else card
    except ImpulseError as error:
        return card | {"trace_note": f"There are no traces. {error}"}


def _traces(
    pinned_silver: PinnedSilver, channels: Sequence[Mapping[str, Any]], wanted: Mapping[int, WantedTrace], scale: float
) -> dict[str, Any]:
    places: dict[Id, list[int]] = defaultdict(list)
    for place, one in wanted.items():
        places[one.container].append(place)
    windows = {one: [wanted[place].window for place in own] for one, own in places.items()}
    found = pinned_silver.cut([selector_of(one) for one in channels], windows, _thinned)
    traces = {
        place: _trace(lines, wanted[place].start, wanted[place].window, scale)
        for one, cuts in found.items()
        for place, lines in zip(places[one], cuts, strict=True)
    }
    gone = sorted(one for one in places if one not in found)
    note = f"{'Some instances have' if traces else 'There are'} no traces. {gone_note(gone)}"
    return {"traces": traces, "trace_note": note if gone else None}


def _longest(events: Events, event: int, most: int) -> dict[int, WantedTrace]:
    rows = events.longest(event).with_row_index("place").drop_nulls("length")
    if len(events.containers) <= _FEW_CONTAINERS:
        rows = rows.sort(pl.when(pl.col("place") < LONGEST).then(0).otherwise("rank"), "place").head(most)
    else:
        rows = rows.head(min(most, LONGEST))
    rows = rows.join(events.containers.spans().select(ID, "finish"), on=ID, maintain_order="left")
    seconds = events.seconds(event)
    return {row["place"]: WantedTrace(row[ID], exact_bounds(row)[0], _window(row, seconds)) for row in rows.to_dicts()}


def _window(row: Mapping[str, Any], seconds: float | None) -> Window:
    if seconds:
        margin = max(row["length"] / 4, (2 if row["length"] else 15) / seconds)
    else:
        margin = row["length"] / 4 or (0 if row["origin"] is None else (row["finish"] - row["origin"]) / 100) or 10
    return widened(exact_bounds(row), margin)


def _thinned(channels: Sequence[Any], window: Window) -> list[DrawnLine]:
    return [line_of(clipped(series, window), _COLUMNS) for series in channels]


def _is_held(line: DrawnLine) -> bool:
    """The line of a signal ends in a break, and points have none."""
    if line.values.dtype == object:
        return bool(line.states) and None in line.values
    return bool(np.isnan(line.values).any())


def _trace(lines: Sequence[DrawnLine], start: int | float, window: Window, scale: float) -> dict[str, Any]:
    return {
        "window": [(bound - start) * scale for bound in window],
        "shown": sum(line.shown for line in lines),
        "total": sum(line.total for line in lines),
        "lines": [
            {
                "x": packed((line.times - start) * scale, "f4"),
                "y": line.values.tolist() if line.values.dtype == object else packed(line.values),
                "held": _is_held(line),
                **({"states": line.states} if line.states else {}),
            }
            for line in lines
        ],
    }
