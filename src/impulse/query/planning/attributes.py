"""What silver says of the channels that were found, such as their names and units."""

import narwhals as nw
import polars as pl

from impulse.query.silver.table import find_column
from impulse.query.silver.tables import CHANNEL_KEY, Silver


def attribute(silver: Silver, channels: pl.DataFrame, details: pl.DataFrame, key: str) -> pl.Series:
    """Return text or null for each row of `channels`: from its row of channel_metrics, or else from its tags."""
    texts = pl.repeat(None, len(channels), dtype=pl.String, eager=True)
    if column := find_column(key, details.columns):
        texts = _beside(channels, details.select(*CHANNEL_KEY, text=column))
    if texts.has_nulls() and silver.has("channel_tags"):
        tags = silver.table("channel_tags").select(*CHANNEL_KEY, "key", "value")
        wanted = nw.col("key").cast(nw.String) == key, nw.col("channel_id").is_in(set(channels["channel_id"]))
        rows = silver.rows(tags.apply(lambda frame: frame.filter(*wanted)))
        texts = texts.fill_null(_beside(channels, rows.rename({"value": "text"})))
    return texts.alias(key)


def _beside(channels: pl.DataFrame, texts: pl.DataFrame) -> pl.Series:
    text = pl.col("text").cast(pl.String).replace("", None)
    texts = texts.select(*CHANNEL_KEY, text).drop_nulls("text").sort("text").unique(CHANNEL_KEY, keep="first")
    return channels.select(CHANNEL_KEY).join(texts, on=CHANNEL_KEY, how="left", maintain_order="left")["text"]
