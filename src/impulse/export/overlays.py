"""An overlay as its chart shows it for the whole fleet."""

import polars as pl

from impulse.gold.contents import StoredEntity
from impulse.gold.results import Results


def overlay_curves(results: Results, entity: StoredEntity) -> pl.LazyFrame:
    """Return a row per cell, with the envelope, the median, and the number of `instances` that the median is of."""
    rows: pl.LazyFrame = results.scan(entity.fact_table).to_native().filter(visual_id=entity.id)
    value = pl.col("value")
    figures = value.count().alias("instances"), pl.min("lowest"), value.median().alias("median"), pl.max("highest")
    return rows.group_by("offset_s").agg(figures).sort("offset_s")
