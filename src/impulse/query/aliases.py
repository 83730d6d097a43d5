"""Resolving aliases through the channel_mapping table."""

from collections.abc import Sequence

import narwhals as nw
import polars as pl

from impulse.errors import DataError
from impulse.expr import TimeSeriesSelector
from impulse.query.channels import column_matches, listed
from impulse.query.silver import CHANNEL_KEY, Silver
from impulse.query.table import NUMBER, SCALAR, TEXT, is_text

_HINT = "To join on other columns, set channel_mapping.join_keys in query_engine.solver_config."


def match_aliases(silver: Silver, selectors: Sequence[TimeSeriesSelector], among: pl.DataFrame) -> pl.DataFrame:
    """Return, per container and selector, the candidates of the lowest priority. Ties stay."""
    mapping, metrics = silver.table("channel_mapping"), silver.table("channel_metrics")
    pairs = silver.config.channel_mapping.key_pairs()
    converts = silver.has("unit_conversion") and mapping.has("source_unit") and mapping.has("target_unit")
    units = ["source_unit", "target_unit"] if converts else []
    mapping.require({left: SCALAR for left, _ in pairs}, hint=_HINT)
    mapping.require(dict.fromkeys(units, TEXT), {"priority": NUMBER})
    metrics.require({right: SCALAR for _, right in pairs}, hint=_HINT)
    lefts = [mapping.column(left, "join_keys") for left, _ in pairs]
    rights = [metrics.column(right, "join_keys") for _, right in pairs]
    for left, right in zip(lefts, rights, strict=True):
        types = mapping.type(left), metrics.type(right)
        if is_text(types[0]) != is_text(types[1]) and pl.Null not in types:
            raise DataError(
                f"Cannot join {left} of {mapping.label}, {types[0]}, to {right} of {metrics.label}, {types[1]}."
            )

    candidates = column_matches(silver.collect(mapping.frame), mapping, selectors)
    keys = [f"key{at}" for at in range(len(pairs))]
    candidates = candidates.select(
        *(
            pl.col(left).cast(metrics.type(right), strict=False).alias(key)
            for key, left, right in zip(keys, lefts, rights, strict=True)
        ),
        "channel_alias",
        pl.col("priority") if mapping.has("priority") else pl.lit(None, pl.Int32).alias("priority"),
        pl.col(units).cast(pl.String),
        "selector_id",
    )
    wanted = candidates[keys[0]].drop_nulls().unique().to_list()
    channels = listed(silver, metrics, [nw.col(rights[0]).is_in(wanted)] if wanted else [], among)
    shown = list(dict.fromkeys([*CHANNEL_KEY, *rights]))
    own_unit = pl.col("unit").cast(pl.String).replace("", None) if metrics.has("unit") else pl.lit(None, pl.String)
    channels = channels.select(*shown, own_unit.alias("own unit"), **dict(zip(keys, map(pl.col, rights), strict=True)))
    found = channels.join(candidates, on=keys)
    if converts:
        found = found.with_columns(source_unit=pl.coalesce("own unit", "source_unit"))
    rank = pl.col("priority").cast(pl.Float64).fill_nan(None)
    found = found.filter(rank.eq_missing(rank.min().over("container_id", "selector_id")))
    return found.select(*shown, "channel_alias", "priority", *units, "selector_id").unique()
