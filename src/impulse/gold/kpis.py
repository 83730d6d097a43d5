"""A table of numbers as people want it: a row per container or instance, and a column per formula."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from impulse.engines.protocol import CREATED_AT
from impulse.entities.views import EventView, KpiColumn, KpiView
from impulse.errors import DefinitionError, listing, suggest, warn
from impulse.gold.contents import StoredEntity, stored_entities
from impulse.gold.instances import as_date, instances, with_times
from impulse.gold.results import Results
from impulse.gold.tables import MEASUREMENTS
from impulse.kernels._jit import Floats
from impulse.query.planning.bounds import BOUNDS
from impulse.series.ticks import NANOSECONDS

ROW_KEY = ["container_id", "event_instance_id"]


def kpi_tables(entities: Sequence[StoredEntity]) -> dict[str, StoredEntity]:
    return {one.name: one for one in entities if isinstance(one.view, KpiView)}


def columns_of(entity: StoredEntity) -> Sequence[KpiColumn]:
    assert isinstance(entity.view, KpiView)
    return entity.view.shown


def unit_of(entity: StoredEntity, column: KpiColumn) -> str | None:
    return entity.signal(column.signal)["unit"] if column.unit is None else column.unit or None


def instance_event(entity: StoredEntity, entities: Sequence[StoredEntity]) -> StoredEntity | None:
    """Return the event whose instances are its rows, or None if those are containers."""
    events = (one for one in entities if isinstance(one.view, EventView) and one.view.tiles != "container")
    return next((one for one in events if one.name == entity.event), None)


def stored_cells(results: Results, entity: StoredEntity, keys: Sequence[tuple[str, str]]) -> nw.LazyFrame[Any]:
    """Return its facts with these pairs of channel and label, as the place of the pair (`column`) and the `value`."""
    names = ["channel_name", "aggregation_label"]
    places = pl.DataFrame(keys, names, orient="row").with_columns(column=pl.int_range(pl.len(), dtype=pl.Int32))
    facts = results.scan(entity.fact_table).filter(nw.col("visual_id") == entity.id)
    return results.joined(facts, places, names).select(*ROW_KEY, "column", value="statistic_value")


def side_by_side(cells: pl.DataFrame, width: int) -> tuple[pl.DataFrame, Floats]:
    """Return the rows that these cells belong to, each with its place (`row`), and the numbers by column and row."""
    rows = cells.select(ROW_KEY).unique().with_columns(row=pl.int_range(pl.len()))
    placed = cells.join(rows, on=ROW_KEY)
    numbers = np.full((width, len(rows)), np.nan)
    numbers[placed["column"].to_numpy(), placed["row"].to_numpy()] = placed["value"].to_numpy()
    return rows, numbers


def find_kpis(results: Results, name: str) -> pl.DataFrame:
    entities = stored_entities(results)
    if name not in (tables := kpi_tables(entities)):
        raise DefinitionError(f"{results.name} has no KpiTable {name!r}. {suggest(name, tables)}".rstrip())
    return wide_table(results, tables[name], entities)


def wide_table(
    results: Results, entity: StoredEntity, entities: Sequence[StoredEntity], with_units: bool = False
) -> pl.DataFrame:
    """Return what tells the rows apart, then the columns, then the two parts of each ratio."""
    columns = columns_of(entity)
    parts = [(one, part) for one in columns if one.pooled == "ratio" for part in KpiColumn.FRACTION]
    keys = [*((one.channel, one.label) for one in columns), *((one.channel, part) for one, part in parts)]
    units = [unit_of(entity, one) if with_units else None for one in columns]
    names = [f"{one.name} [{unit}]" if unit else one.name for one, unit in zip(columns, units, strict=True)]
    names += [f"{one.name} ({part})" for one, part in parts]
    cells = results.collect(stored_cells(results, entity, keys))
    rows, numbers = side_by_side(_without_outdated(cells, results, entity), len(keys))
    rows = _labelled(results, rows, instance_event(entity, entities))
    labels = rows.drop("row")
    names = _distinct([*names, *labels.columns])  # A user's column keeps its name.
    labels.columns = names[len(keys) :]
    values = dict(zip(names, numbers[:, rows["row"].to_numpy()], strict=False))
    return labels.hstack(pl.DataFrame(values, nan_to_null=True))


def _without_outdated(cells: pl.DataFrame, results: Results, entity: StoredEntity) -> pl.DataFrame:
    """Leave out the containers that silver lacks and that gold keeps with the numbers of other formulas."""
    kept, now = (results.state.kept, results.state.definitions.get(entity.key)) if results.state else ((), None)
    outdated = [one for group in kept if group.definitions.get(entity.key) != now for one in group.containers]
    if outdated:
        warn(f"{entity.name!r} leaves out kept containers, computed with other formulas: {listing(outdated, 5)}.")
    return cells.filter(~pl.col("container_id").cast(pl.String).is_in(outdated))


def _labelled(results: Results, rows: pl.DataFrame, event: StoredEntity | None) -> pl.DataFrame:
    """Add the container's dimensions and the row's times, and sort."""
    dimensions = results.collect(results.scan(MEASUREMENTS)).drop("config_hash", CREATED_AT, strict=False)
    dimensions = dimensions.rename(lambda name: "container_id" if name.casefold() == "container_id" else name)
    if event is None:
        rows = rows.drop("event_instance_id").sort("container_id")
        dimensions = _with_start_time(dimensions, results.description.get("bounds", {}).get("unit"))
    else:
        rows = rows.join(_times(results, event), on=ROW_KEY, how="left").sort("container_id", "start_ts", "end_ts")
    if "container_id" not in dimensions.columns:
        return rows
    taken = {*rows.columns, *(BOUNDS if event else ())} - {"container_id"}
    dimensions = dimensions.rename(lambda name: f"container_{name}" if name in taken else name)
    return rows.join(dimensions, on="container_id", how="left", maintain_order="left").select(
        pl.selectors.by_name(*dimensions.columns), pl.selectors.by_name(*rows.drop("container_id").columns)
    )


def _times(results: Results, event: StoredEntity) -> pl.DataFrame:
    """Return the event's instances, with integers as their bounds if all are whole."""
    stored = results.collect(instances(results).filter(nw.col("event_id") == event.id))
    times = with_times(stored.lazy(), results).drop("event_id").collect()
    exact = times.select(start_ts="start_ts_exact", end_ts="end_ts_exact")
    times = times.drop("start_ts_exact", "end_ts_exact")
    return times if any(bound.has_nulls() for bound in exact) else times.with_columns(exact)


def _with_start_time(dimensions: pl.DataFrame, unit: str | None) -> pl.DataFrame:
    kind = dimensions.schema.get("start_ts")
    if not (unit and kind and kind.is_numeric()) or "start_time" in dimensions:
        return dimensions
    start = pl.col("start_ts")
    exact = start.cast(pl.Int64) if kind.is_integer() else pl.lit(None, pl.Int64)
    return dimensions.with_columns(start_time=as_date(start.cast(pl.Float64), exact, pl.lit(NANOSECONDS[unit])))


def _distinct(names: Sequence[str]) -> list[str]:
    """Mark each name that is taken already with an underscore."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return list(taken)
