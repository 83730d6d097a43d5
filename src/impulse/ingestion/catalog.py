"""What a silver schema holds, from its metadata tables."""

import os
from collections.abc import Sequence

import polars as pl

from impulse.engines import engine_for
from impulse.engines.warehouse import split_name
from impulse.errors import DataError, listing
from impulse.ingestion.tables import CHANNEL_METRICS, CONTAINERS


class Catalog:
    """Also works on silver from elsewhere, if it has the usual table and column names."""

    def __init__(self, schema: str, warehouse: str | os.PathLike[str] | None) -> None:
        self.schema, self.engine = ".".join(split_name(schema, "catalog.schema")), engine_for(None, warehouse)
        self.containers = self._read(CONTAINERS, "container_id").sort("container_id")

    def stored_channels(self, *only: str) -> pl.DataFrame:
        """Return a row per container and channel. With `only`, no other columns are read but those that name it."""
        rows = self._read(CHANNEL_METRICS, "container_id", "channel_id", "channel_name", only=only)
        return with_usual_columns(rows).filter(pl.col("container_id").is_in(self.containers["container_id"].implode()))

    def _read(self, table: str, *needed: str, only: Sequence[str] = ()) -> pl.DataFrame:
        frame = self.engine.scan(f"{self.schema}.{table}")
        names = frame.collect_schema().names()
        if missing := [name for name in needed if name not in names]:
            raise DataError(f"{self.schema}.{table} has no column {missing[0]!r}, only {listing(names)}.")
        rows: pl.DataFrame = self.engine.result(frame.select(n for n in names if not only or n in (*needed, *only)))
        return rows


def with_usual_columns(channels: pl.DataFrame) -> pl.DataFrame:
    """Add, as nulls, the columns that ingest gives channel_metrics and other silver may lack."""
    usual = dict.fromkeys(["group", "unit", "value_type"], pl.String)
    usual |= dict.fromkeys(["sample_count", "min", "max"], pl.Int64)  # type: ignore[arg-type]
    return channels.with_columns(pl.lit(None, kind).alias(name) for name, kind in usual.items() if name not in channels)
