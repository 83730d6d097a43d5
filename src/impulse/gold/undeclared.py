"""The tables and views of entities for which the run record has none. Only here do the names of tables tell.

That is gold which an earlier release or Databricks' Impulse wrote, an entity that only kept containers have, and a
user's kind that declares no view.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from impulse.entities.aggregations.binned.crossings import CROSSINGS
from impulse.entities.aggregations.binned.rainflow import CYCLES
from impulse.entities.aggregations.binned.tables import ONE_AXIS, OUTSIDE_TABLE, TWO_AXES
from impulse.entities.aggregations.per_instance.labelled import Labelled, statistics_view
from impulse.entities.aggregations.verdicts.limit import Limit
from impulse.entities.events import ContainerEvent, PointsInTimeEvent, SequenceOfEvents, TimeWindowEvent
from impulse.entities.views import (
    BarsView,
    EventView,
    FormulaView,
    HeatMapView,
    TableView,
    VerdictsView,
    View,
    ViewAxis,
    ViewValue,
)
from impulse.gold.results import Results
from impulse.gold.tables import MEASUREMENTS, RESOLUTIONS, USUAL_FACTS

_Row = Mapping[str, Any]
_EVENTS = {
    ContainerEvent.kind: EventView(tiles="container"),
    TimeWindowEvent.kind: EventView(tiles="window"),
    PointsInTimeEvent.kind: EventView(instants=True),
    SequenceOfEvents.kind: EventView(chained=True),
}


def dimension_tables(results: Results) -> set[str]:
    named = {table for table in results.tables if table.endswith("_dimension")} - {MEASUREMENTS, RESOLUTIONS}
    return {table for table in named if "container_id" not in results.scan(table).collect_schema()}


def fact_tables(results: Results, dimension: str, key: str | None) -> Sequence[str]:
    if key and results.state and key in results.state.entities:
        return results.state.entities[key].tables
    return USUAL_FACTS.get(dimension) or [f"{dimension.removesuffix('_dimension')}_fact"]


def view(results: Results, table: str, row: _Row, about: _Row) -> View:
    if "visual_id" not in row:
        if "event_id" in row:
            return _EVENTS.get(row["event_type"], EventView())
        return FormulaView(None if about else row["channel_expression"])
    if table not in USUAL_FACTS or about.get("facts", USUAL_FACTS[table])[0] != USUAL_FACTS[table][0]:
        return TableView()
    if table == Limit.dimension_table:
        return VerdictsView(None if about else row["condition"], row.get("min_coverage"))
    if table == Labelled.dimension_table:
        built_in = (row["statistics"] or []) if about.get("built_in") is None else about["built_in"]
        return statistics_view(row, built_in if about else [], results.description.get("tick", {}).get("unit"))
    value = _value(row, about)
    if table == ONE_AXIS.dimension_table:
        return BarsView(_axis(row, about, "", 0), value, OUTSIDE_TABLE)
    x, y = (_axis(row, about, prefix, at) for at, prefix in enumerate(TWO_AXES.prefixes))
    return HeatMapView(x, y, value, OUTSIDE_TABLE)


def _value(row: _Row, about: _Row) -> ViewValue:
    unit, kind = row["values_unit"], row["agg_type"] or ""
    if about.get("holds_time", kind == "histogram_duration"):
        return ViewValue("hist_value", "Time", unit, "time")
    name = "Distance" if kind.endswith("_distance") else row["weights_channel_name"] or "Sum of weights"
    return {"rainflow": CYCLES, "level_crossings": CROSSINGS}.get(kind) or ViewValue("hist_value", name, unit)


def _axis(row: _Row, about: _Row, prefix: str, at: int) -> ViewAxis:
    name, kind = row[f"{prefix}channel_name"], row["agg_type"]
    if kind == "rainflow" and name in ("range", "mean") and about:
        name = f"{about['signals'][at]['text']} {name}"
    edges, unit = row[f"{prefix}bins"] or (), row[f"{prefix}bins_unit"]
    return ViewAxis(f"{prefix}bin_id", edges, name, unit, at, levels=kind == "level_crossings")
