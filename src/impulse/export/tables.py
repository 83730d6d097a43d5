"""Gold tables with names beside their ids."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from impulse.engines.protocol import CREATED_AT
from impulse.export.files import write_table, write_workbook
from impulse.report.events import ContainerEvent
from impulse.report.gold import MEASUREMENTS
from impulse.report.instances import TABLE, instances
from impulse.report.outcome import Outcome
from impulse.series.ticks import NANOSECONDS

_LABELS = r"^(name|(x_|y_)?(channel_name|bins_unit)|values_unit|identity)$"
_FIRST_DATE = 1e17  # In epoch nanoseconds, the year 1973. Earlier times count from something else.


def export_tables(outcome: Outcome, target: Path, form: str, tables: Sequence[str] = ()) -> list[Path]:
    """Write one workbook, or a file per table into a folder. The outcome must be on the embedded engine."""
    chosen = tables or sorted(outcome.tables, key=lambda name: (not name.endswith("_fact"), name))
    frames = {name: named(outcome, name) for name in chosen}
    if form == "xlsx":
        write_workbook(frames, target)
        return [target]
    paths = [target / f"{name}.{form}" for name in frames]
    for rows, path in zip(frames.values(), paths, strict=True):
        write_table(rows, path)
    return paths


def named(outcome: Outcome, table: str) -> pl.LazyFrame:
    """Return a table with the labels of its entities, events and containers in front."""
    rows = _timed_instances(outcome) if table == TABLE else _scan(outcome, table)
    if table.endswith("_dimension"):
        return rows
    if table != TABLE and "event_instance_id" in rows.collect_schema() and TABLE in outcome.tables:
        key = ["container_id", "event_id", "event_instance_id"]
        times = _timed_instances(outcome).drop("start_ts_exact", "end_ts_exact")
        rows = rows.join(times, on=key, how="left", maintain_order="left")
    rows = _with_labels(rows, _scan(outcome, MEASUREMENTS).drop("config_hash"), "container_id", "container_")
    if "event_dimension" in outcome.tables:
        rows = _with_labels(rows, _scan(outcome, "event_dimension").select("event_id", "event_name"), "event_id")
    if (dimension := f"{table.rpartition('_')[0]}_dimension") in outcome.tables:
        labels = _scan(outcome, dimension)
        for key_column in {"visual_id", "channel_id"} & set(labels.collect_schema()):
            rows = _with_labels(rows, labels.select(key_column, _LABELS), key_column)
    return rows


def _scan(outcome: Outcome, table: str) -> pl.LazyFrame:
    rows: pl.LazyFrame = outcome.scan(table).to_native()
    return rows.drop(CREATED_AT, strict=False)


def _with_labels(rows: pl.LazyFrame, labels: pl.LazyFrame, key: str, prefix: str = "entity_") -> pl.LazyFrame:
    own, given = rows.collect_schema().names(), labels.collect_schema().names()
    if key not in own or key not in given:
        return rows
    names = {name: prefix + name if name in own else name for name in given if name != key}
    joined = rows.join(labels.rename(names), on=key, how="left", maintain_order="left")
    return joined.select(pl.selectors.by_name(*names.values(), *own))


def _timed_instances(outcome: Outcome) -> pl.LazyFrame:
    """Add `start_time` and `duration_s` where the unit of the bounds is known."""
    rows: pl.LazyFrame = instances(outcome).to_native().drop(CREATED_AT, strict=False)
    if outcome.tick is None:
        return rows.drop("length")
    kinds = {row["event_id"]: row["event_type"] for row in outcome.dimension("event_dimension")}
    whole = pl.col("event_id").is_in([one for one, kind in kinds.items() if kind == ContainerEvent.kind])
    sure = outcome.description.get("bounds", {}).get("unit")
    scale = pl.when(whole).then(pl.lit(sure and NANOSECONDS[sure], pl.Int64)).otherwise(NANOSECONDS[outcome.tick])
    rounded = (pl.col("start_ts") * scale).cast(pl.Int64, strict=False)
    start = pl.when(rounded >= _FIRST_DATE).then(pl.coalesce(pl.col("start_ts_exact") * scale, rounded))
    return rows.with_columns(
        start_time=(start // 1000).cast(pl.Datetime("us", "UTC")), duration_s=(pl.col("length") * scale / 1e9).round(9)
    ).drop("length")
