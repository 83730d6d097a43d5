"""Gold tables with names beside their ids."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from impulse.engines.protocol import CREATED_AT
from impulse.entities.events.event import INSTANCE_TABLE
from impulse.entities.views import EventView
from impulse.export.files import write_table, write_workbook
from impulse.gold.contents import StoredEntity, stored_entities
from impulse.gold.instances import instances
from impulse.gold.results import Results
from impulse.gold.tables import MEASUREMENTS
from impulse.series.ticks import NANOSECONDS

_LABELS = r"^(name|(x_|y_)?(channel_name|bins_unit)|values_unit|identity)$"
_FIRST_DATE = 1e17  # In epoch nanoseconds, the year 1973. Earlier times count from something else.


def export_tables(results: Results, target: Path, form: str, tables: Sequence[str] = ()) -> list[Path]:
    """Write one workbook, or a file per table into a folder. The results must be on the embedded engine."""
    entities = stored_entities(results)
    facts = {table for one in entities for table in one.fact_tables}
    chosen = tables or sorted(results.tables, key=lambda name: (name not in facts, name))
    frames = {name: named(results, entities, name) for name in chosen}
    if form == "xlsx":
        write_workbook(frames, target)
        return [target]
    paths = [target / f"{name}.{form}" for name in frames]
    for rows, path in zip(frames.values(), paths, strict=True):
        write_table(rows, path)
    return paths


def named(results: Results, entities: Sequence[StoredEntity], table: str) -> pl.LazyFrame:
    """Return a table. A fact table has the labels of its entities, events and containers in front."""
    rows = _timed_instances(results, entities) if table == INSTANCE_TABLE else _scan(results, table)
    if not (owners := [one for one in entities if table in one.fact_tables]):
        return rows
    events = [one for one in entities if isinstance(one.view, EventView)]
    key = [name for name in ("container_id", "event_id", "event_instance_id") if name in rows.collect_schema()]
    if table != INSTANCE_TABLE and "event_instance_id" in key and INSTANCE_TABLE in results.tables:
        times = _timed_instances(results, entities).drop("start_ts_exact", "end_ts_exact")
        rows = rows.join(times, on=key, how="left", maintain_order="left")
    rows = _with_labels(rows, _scan(results, MEASUREMENTS).drop("config_hash"), "container_id", "container_")
    if events:
        names = pl.LazyFrame(
            [(one.id, one.name) for one in events], {"event_id": pl.Int32, "event_name": pl.String}, orient="row"
        )
        rows = _with_labels(rows, names, "event_id")
    if owners[0] in events:
        return rows
    dimensions = sorted({one.dimension_table for one in owners}, reverse=True)  # One axis before two.
    labels = pl.concat((_scan(results, name) for name in dimensions), how="diagonal")
    return _with_labels(rows, labels.select(owners[0].id_column, _LABELS), owners[0].id_column)


def _scan(results: Results, table: str) -> pl.LazyFrame:
    rows: pl.LazyFrame = results.scan(table).to_native()
    return rows.drop(CREATED_AT, strict=False)


def _with_labels(rows: pl.LazyFrame, labels: pl.LazyFrame, key: str, prefix: str = "entity_") -> pl.LazyFrame:
    own, given = rows.collect_schema().names(), labels.collect_schema().names()
    if key not in own or key not in given:
        return rows
    names = {name: prefix + name if name in own else name for name in given if name != key}
    joined = rows.join(labels.rename(names), on=key, how="left", maintain_order="left")
    return joined.select(pl.selectors.by_name(*names.values(), *own))


def _timed_instances(results: Results, entities: Sequence[StoredEntity]) -> pl.LazyFrame:
    """Add `start_time` and `duration_s` where the unit of the bounds is known."""
    rows: pl.LazyFrame = instances(results).to_native().drop(CREATED_AT, strict=False)
    if results.tick is None:
        return rows.drop("length")
    tiling = [one.id for one in entities if isinstance(one.view, EventView) and one.view.tiles == "container"]
    whole = pl.col("event_id").is_in(tiling)
    sure = results.description.get("bounds", {}).get("unit")
    scale = pl.when(whole).then(pl.lit(sure and NANOSECONDS[sure], pl.Int64)).otherwise(NANOSECONDS[results.tick])
    rounded = (pl.col("start_ts") * scale).cast(pl.Int64, strict=False)
    start = pl.when(rounded >= _FIRST_DATE).then(pl.coalesce(pl.col("start_ts_exact") * scale, rounded))
    return rows.with_columns(
        start_time=(start // 1000).cast(pl.Datetime("us", "UTC")), duration_s=(pl.col("length") * scale / 1e9).round(9)
    ).drop("length")
