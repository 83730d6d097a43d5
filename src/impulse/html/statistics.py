"""Cards for statistics: a summary of all rows, and a table of as many as the page has room for."""

import re
from collections.abc import Mapping
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from impulse.html.cards import heading, packed, signal, split
from impulse.html.containers import ID, MAX_SLOTS, Containers
from impulse.html.events import Events
from impulse.report.events import ContainerEvent
from impulse.report.outcome import Outcome

MAX_NUMBERS = 300_000  # In the tables of all cards.
_FACTS = "stats_aggregator_fact"
_COLUMN = ["channel_name", "aggregation_label"]
_ADDITIVE = ("duration", "integral", "pseudo_damage", "miner_damage")
_IN_SIGNALS_UNIT = re.compile(r"min|max|mean|median|start|end|std|rms|value|equivalent_load|p[\d.]+")


def statistics_cards(outcome: Outcome, containers: Containers, events: Events) -> list[dict[str, Any]]:
    if not (rows := outcome.dimension("stats_aggregator_dimension")):
        return []
    summary = _summary(outcome, containers)
    room = max(1, MAX_NUMBERS // max(1, summary.select("visual_id", *_COLUMN).n_unique()))
    event_of = dict(summary.select("visual_id", "event_id").unique().rows())
    listed = {one: _listed(containers, events, event, room) for one, event in event_of.items()}
    summaries, values = split(summary, "visual_id"), split(_values(outcome, listed), "visual_id")
    cards = []
    for row in rows:
        one, card = row["visual_id"], heading(outcome, "statistics", row)
        if one in listed:
            event, columns = events.rows.get(event_of[one]), _columns(row, summaries(one))
            table, cells = _table(listed[one], values(one), columns)
            card |= {
                "event": event and event["event_name"],
                "unit": row["values_unit"],
                "columns": [_column(outcome, row, *key) for key in columns.select(_COLUMN).rows()],
                "summary": _packed_summary(summaries(one).join(columns, on=_COLUMN, nulls_equal=True)),
                "rows": events.listed(event["event_id"], table) if event else _whole_containers(table),
                "whole": bool(event and event["event_type"] == ContainerEvent.kind),
                "instants": row["statistics"] == ["value"],
                "values": packed(cells),
            }
        cards.append(card)
    return cards


def _summary(outcome: Outcome, containers: Containers) -> pl.DataFrame:
    value = nw.col("statistic_value")
    facts = outcome.scan(_FACTS).with_columns(nw.when(~value.is_nan()).then(value).alias("statistic_value"))
    groups = containers.slotted(facts).group_by("visual_id", "event_id", "slot", *_COLUMN)
    return outcome.collect(
        groups.agg(rows=nw.len(), count=value.count(), sum=value.sum(), lowest=value.min(), highest=value.max())
    )


def _packed_summary(summary: pl.DataFrame) -> dict[str, Any]:
    summary = summary.sort("column", "slot")
    return {name: packed(summary[name]) for name in ("slot", "column", "rows", "count", "sum", "lowest", "highest")}


def _listed(containers: Containers, events: Events, event: int | None, room: int) -> pl.DataFrame:
    """Return the rows to list. Without an event they are containers, whose instance id is not needed."""
    if event not in events.rows:
        return containers.rows.head(min(room, MAX_SLOTS)).with_columns(event_instance_id=pl.lit(None, pl.Int64))
    kept = events.kept.filter(event_id=event).sort("rank", maintain_order=True).head(room)
    return kept.sort(ID, "start_ts", "end_ts")


def _values(outcome: Outcome, listed: Mapping[int, pl.DataFrame]) -> pl.DataFrame:
    facts = outcome.scan(_FACTS).select("visual_id", ID, "event_instance_id", *_COLUMN, "statistic_value")
    parts = [outcome.collect(facts.head(0))]
    if listed:
        keys = pl.concat(
            rows.select(ID, "event_instance_id", visual_id=pl.lit(one, pl.Int32)) for one, rows in listed.items()
        )
        whole = keys.filter(pl.col("event_instance_id").is_null()).drop("event_instance_id")
        wanted = (some for some in (keys.drop_nulls(), whole) if len(some))
        parts += [outcome.collect(outcome.joined(facts, some, some.columns)) for some in wanted]
    return pl.concat(parts, how="diagonal_relaxed")


def _columns(row: Mapping[str, Any], summary: pl.DataFrame) -> pl.DataFrame:
    """Number the pairs of channel and label in the order of the script."""
    channels, labels = (
        {text: at for at, text in enumerate(row[name] or ())} for name in ("channel_names", "statistics")
    )
    pairs = summary.select(_COLUMN).unique().sort(_COLUMN).rows()
    pairs.sort(key=lambda pair: (channels.get(pair[0], len(channels)), labels.get(pair[1], len(labels))))
    return pl.DataFrame(pairs, dict.fromkeys(_COLUMN, pl.String), orient="row").with_row_index("column")


def _column(outcome: Outcome, row: Mapping[str, Any], channel: str, label: str) -> dict[str, Any]:
    about, channels = outcome.about("visual_id", row), row["channel_names"] or []
    built_in = bool(about) and (about["built_in"] is None or label in about["built_in"])
    unit = row["values_unit"] or (signal(about, channels.index(channel))["unit"] if channel in channels else None)
    time = "s" if outcome.description.get("tick", {}).get("unit") else "ticks"
    units = {"duration": time, "integral": unit and f"{unit}·{time}"}
    own = unit if _IN_SIGNALS_UNIT.fullmatch(label or "") else units.get(label)
    return {
        "channel": channel,
        "label": label,
        "unit": own if built_in else None,
        "adds": built_in and label in _ADDITIVE,
    }


def _table(listed: pl.DataFrame, values: pl.DataFrame, columns: pl.DataFrame) -> tuple[pl.DataFrame, Any]:
    """Return the listed rows that gold has, and their numbers by column."""
    key = [ID] if listed["event_instance_id"].has_nulls() else [ID, "event_instance_id"]
    rows = listed.join(values, on=key, how="semi", maintain_order="left")
    placed = values.join(rows.select(key).with_row_index("row"), on=key).join(columns, on=_COLUMN, nulls_equal=True)
    cells = np.full((len(columns), len(rows)), np.nan)
    cells[placed["column"].to_numpy(), placed["row"].to_numpy()] = placed["statistic_value"].to_numpy()
    return rows, cells


def _whole_containers(rows: pl.DataFrame) -> dict[str, Any]:
    return {"slot": packed(rows["slot"], "i4"), "label": rows["label"].to_list()}
