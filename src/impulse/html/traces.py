"""The channels of an event around its longest instances."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from impulse.engines.protocol import Id
from impulse.errors import DataError, ImpulseError
from impulse.export.cuts import clipped, widened
from impulse.html.cards import packed
from impulse.html.containers import ID
from impulse.html.events import LONGEST, Events
from impulse.html.thinning import Line, line_of
from impulse.report.instances import exact_bounds
from impulse.report.outcome import Outcome
from impulse.report.replay import Replay, Window, selector_of

MAX_CHANNELS = 4
MAX_LINES = 400  # In the whole page.
_FEW_CONTAINERS = 25  # Up to here it costs little to read them all, so that each has traces when it is chosen.
_COLUMNS = 250


def add_traces(outcome: Outcome, events: Events, cards: Sequence[dict[str, Any]]) -> None:
    """Give each card `traces`, by the place of the instance among its longest, or a `trace_note` on why it has none."""
    channels = {card["id"]: outcome.entities.get(card["key"], {}).get("channels", []) for card in cards}
    lines = sum(min(len(some), MAX_CHANNELS) for some in channels.values())
    for card in cards:
        every = channels[card["id"]]
        shown = [one for one in every if one["selectors"]][:MAX_CHANNELS]
        card |= {"traces": {}, "trace_note": None, "channel_count": len(every)}
        card["channels"] = [{"name": one["text"], "unit": one["unit"]} for one in shown]
        try:
            if outcome.replay is None and not card["tiles"]:
                raise DataError(_NO_READER if outcome.entities else "The run record does not name its channels.")
            if shown and outcome.replay:
                card["traces"] = _traces(outcome.replay, events, card["id"], shown, max(1, MAX_LINES // lines))
        except ImpulseError as error:
            card["trace_note"] = f"There are no traces. {error}"


_NO_READER = "The report reads silver with code of its own, so only `impulse run --html` and `to_html` can draw them."


def _traces(
    replay: Replay, events: Events, event: int, channels: Sequence[Mapping[str, Any]], most: int
) -> dict[int, Any]:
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
    found = replay.cut([selector_of(one) for one in channels], windows, _thinned)
    return {
        row["place"]: _trace(lines, exact_bounds(row)[0], window, seconds or 1.0)
        for one, cuts in found.items()
        for row, window, lines in zip(asked[one], windows[one], cuts, strict=True)
    }


def _window(row: Mapping[str, Any], seconds: float | None) -> Window:
    if seconds:
        margin = max(row["length"] / 4, (2 if row["length"] else 15) / seconds)
    else:
        margin = row["length"] / 4 or (0 if row["origin"] is None else (row["finish"] - row["origin"]) / 100) or 10
    return widened(exact_bounds(row), margin)


def _thinned(channels: Sequence[Any], window: Window) -> list[Line]:
    return [line_of(clipped(series, window), _COLUMNS) for series in channels]


def _trace(lines: Sequence[Line], start: int | float, window: Window, scale: float) -> dict[str, Any]:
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
