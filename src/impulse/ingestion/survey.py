"""What a silver schema holds, from its metadata tables."""

import os

import polars as pl

from impulse.engines import engine_for
from impulse.engines.warehouse import split_name
from impulse.errors import DataError, listing
from impulse.ingestion.tables import CHANNEL_METRICS, CONTAINERS


class Survey:
    """Also works on silver from elsewhere, if it has the usual table and column names."""

    def __init__(self, schema: str, warehouse: str | os.PathLike[str] | None) -> None:
        self.schema, self.engine = ".".join(split_name(schema, "catalog.schema")), engine_for(None, warehouse)
        self.containers = self._read(CONTAINERS, "container_id").sort("container_id")

    def stored_channels(self) -> pl.DataFrame:
        """Return a row per container and channel."""
        rows = self._read(CHANNEL_METRICS, "container_id", "channel_id", "channel_name")
        optional = dict.fromkeys(["group", "unit", "value_type"], pl.String)
        optional |= dict.fromkeys(["sample_count", "min", "max"], pl.Int64)  # type: ignore[arg-type]
        rows = rows.with_columns(pl.lit(None, kind).alias(name) for name, kind in optional.items() if name not in rows)
        return rows.filter(pl.col("container_id").is_in(self.containers["container_id"].implode()))

    def channels(self) -> pl.DataFrame:
        """Return a row for each name, group and unit, with totals over all containers."""
        keys = ["channel_name", "group", "unit", "value_type"]
        totals = self.stored_channels().group_by(keys)
        return totals.agg(
            containers=pl.col("container_id").n_unique(),
            sample_count=pl.when(pl.col("sample_count").count() > 0).then(pl.col("sample_count").sum()),
            min=pl.col("min").min(),
            max=pl.col("max").max(),
        ).sort(pl.col("channel_name").str.to_lowercase(), *keys)

    def _read(self, table: str, *needed: str) -> pl.DataFrame:
        rows = pl.DataFrame(self.engine.to_arrow(self.engine.scan(f"{self.schema}.{table}")))
        if missing := [name for name in needed if name not in rows]:
            raise DataError(f"{self.schema}.{table} has no column {missing[0]!r}, only {listing(rows.columns)}.")
        return rows
