"""What a silver schema holds, from its metadata tables."""

import os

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

    def stored_channels(self) -> pl.DataFrame:
        """Return a row per container and channel."""
        rows = self._read(CHANNEL_METRICS, "container_id", "channel_id", "channel_name")
        return with_usual_columns(rows).filter(pl.col("container_id").is_in(self.containers["container_id"].implode()))

    def _read(self, table: str, *needed: str) -> pl.DataFrame:
        rows = pl.DataFrame(self.engine.to_arrow(self.engine.scan(f"{self.schema}.{table}")))
        if missing := [name for name in needed if name not in rows]:
            raise DataError(f"{self.schema}.{table} has no column {missing[0]!r}, only {listing(rows.columns)}.")
        return rows


def with_usual_columns(channels: pl.DataFrame) -> pl.DataFrame:
    """Add, as nulls, the columns that ingest gives channel_metrics and other silver may lack."""
    usual = dict.fromkeys(["group", "unit", "value_type"], pl.String)
    usual |= dict.fromkeys(["sample_count", "min", "max"], pl.Int64)  # type: ignore[arg-type]
    return channels.with_columns(pl.lit(None, kind).alias(name) for name, kind in usual.items() if name not in channels)
