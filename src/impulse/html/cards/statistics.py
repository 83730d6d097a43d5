"""Cards for statistics: a summary of all rows, and a table of as many as the page has room for."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from impulse.entities.views import StatisticsView
from impulse.gold.contents import StoredEntity
from impulse.gold.results import Results
from impulse.html.cards.base import Cards
from impulse.html.cards.events import Events
from impulse.html.containers import ID, MAX_SLOTS, Containers
from impulse.html.packing import packed, split

MAX_NUMBERS = 300_000  # In the tables of all cards.
_COLUMN = ["channel_name", "aggregation_label"]
_TYPES = {
    "event_id": nw.Int32,
    "event_instance_id": nw.Int64,
    **dict.fromkeys(_COLUMN, nw.String),
    "statistic_value": nw.Float64,
}


class StatisticsCards(Cards):
    kind = "statistics"

    def rows_per_slot(self) -> int:
        return sum(
            len(one.inputs(view.channels)) * len(view.labels) for one in self.entities for view in [self.views[one.id]]
        )

    def contents(self, containers: Containers, events: Events) -> Iterator[dict[str, Any]]:
        facts = self.facts(_TYPES, lambda _: list(_TYPES))
        summary = _summary(self.results, facts, containers)
        room = max(1, MAX_NUMBERS // max(1, summary.select("visual_id", *_COLUMN).n_unique()))
        event_of = dict(summary.select("visual_id", "event_id").unique().rows())
        listed = {one: _listed(containers, events, event, room) for one, event in event_of.items()}
        summaries, values = split(summary, "visual_id"), split(_values(self.results, facts, listed), "visual_id")
        for one in self.entities:
            if one.id not in listed:
                yield {}
                continue
            view, event = self.views[one.id], events.entities.get(event_of[one.id])
            inputs = one.inputs(view.channels)
            columns = _columns(list(inputs), view.labels, summaries(one.id))
            table, cells = _table(listed[one.id], values(one.id), columns)
            yield {
                "event": event and event.name,
                "unit": view.unit,
                "columns": [_column(one, view, inputs.get(key[0]), *key) for key in columns.select(_COLUMN).rows()],
                "summary": _packed_summary(summaries(one.id).join(columns, on=_COLUMN, nulls_equal=True)),
                "rows": events.listed(event.id, table) if event else containers.listed(table),
                "whole": bool(event and events.views[event.id].tiles == "container"),
                "instants": view.instants,
                "values": packed(cells),
            }


def _summary(results: Results, facts: nw.LazyFrame[Any], containers: Containers) -> pl.DataFrame:
    value = nw.col("statistic_value")
    facts = facts.with_columns(nw.when(~value.is_nan()).then(value).alias("statistic_value"))
    groups = containers.slotted(facts).group_by("visual_id", "event_id", "slot", *_COLUMN)
    return results.collect(
        groups.agg(rows=nw.len(), count=value.count(), sum=value.sum(), lowest=value.min(), highest=value.max())
    )


def _packed_summary(summary: pl.DataFrame) -> dict[str, Any]:
    summary = summary.sort("column", "slot")
    return {name: packed(summary[name]) for name in ("slot", "column", "rows", "count", "sum", "lowest", "highest")}


def _listed(containers: Containers, events: Events, event: int | None, room: int) -> pl.DataFrame:
    """Return the rows to list. Without an event they are containers, whose instance id is not needed."""
    if event not in events.entities:
        return containers.rows.head(min(room, MAX_SLOTS)).with_columns(event_instance_id=pl.lit(None, pl.Int64))
    kept = events.kept.filter(event_id=event).sort("rank", maintain_order=True).head(room)
    return kept.sort(ID, "start_ts", "end_ts")


def _values(results: Results, facts: nw.LazyFrame[Any], listed: Mapping[int, pl.DataFrame]) -> pl.DataFrame:
    facts = facts.drop("event_id")
    parts = [results.collect(facts.head(0))]
    if listed:
        keys = pl.concat(
            rows.select(ID, "event_instance_id", visual_id=pl.lit(one, pl.Int32)) for one, rows in listed.items()
        )
        whole = keys.filter(pl.col("event_instance_id").is_null()).drop("event_instance_id")
        wanted = (some for some in (keys.drop_nulls(), whole) if len(some))
        parts += [results.collect(results.joined(facts, some, some.columns)) for some in wanted]
    return pl.concat(parts, how="diagonal_relaxed")


def _columns(names: Sequence[str], all_labels: Sequence[str], summary: pl.DataFrame) -> pl.DataFrame:
    """Number the pairs of channel and label in the order of the script."""
    channels, labels = ({text: at for at, text in enumerate(texts)} for texts in (names, all_labels))
    pairs = summary.select(_COLUMN).unique().sort(_COLUMN).rows()
    pairs.sort(key=lambda pair: (channels.get(pair[0], len(channels)), labels.get(pair[1], len(labels))))
    return pl.DataFrame(pairs, dict.fromkeys(_COLUMN, pl.String), orient="row").with_row_index("column")


def _column(entity: StoredEntity, view: StatisticsView, at: int | None, channel: str, label: str) -> dict[str, Any]:
    own = view.unit or entity.signal(at)["unit"]
    in_set = {"set": view.channels[at]} if at is not None and "members" in entity.signal(at) else {}
    unit = view.units.get(label)
    if unit and "{}" in unit:
        unit = own and unit.replace("{}", own)
    return {"channel": channel, "label": label, "unit": unit, "adds": label in view.additive, **in_set}


def _table(listed: pl.DataFrame, values: pl.DataFrame, columns: pl.DataFrame) -> tuple[pl.DataFrame, Any]:
    """Return the listed rows that gold has, and their numbers by column."""
    key = [ID] if listed["event_instance_id"].has_nulls() else [ID, "event_instance_id"]
    rows = listed.join(values, on=key, how="semi", maintain_order="left")
    placed = values.join(rows.select(key).with_row_index("row"), on=key).join(columns, on=_COLUMN, nulls_equal=True)
    cells = np.full((len(columns), len(rows)), np.nan)
    cells[placed["column"].to_numpy(), placed["row"].to_numpy()] = placed["statistic_value"].to_numpy()
    return rows, cells
