"""Resolving aliases through the channel_mapping table."""

from collections.abc import Sequence

import polars as pl

from impulse import arrow
from impulse.errors import DataError
from impulse.expr import TimeSeriesSelector
from impulse.query.planning.channels import Matched, channels_where, column_matches, consistent, within
from impulse.query.silver.table import NUMBER, SCALAR, TEXT, SilverTable, is_text
from impulse.query.silver.tables import CHANNEL_KEY, Silver

_FROM_MAPPING = ("channel_alias", "priority", "source_unit", "target_unit")
_HINT = "To join on other columns, set channel_mapping.join_keys in query_engine.solver_config."


def match_aliases(silver: Silver, selectors: Sequence[TimeSeriesSelector], among: pl.DataFrame) -> Matched:
    """Return, per container and selector, the candidates of the lowest priority. Ties stay."""
    mapping, metrics = silver.table("channel_mapping"), silver.table("channel_metrics")
    converts = silver.has("unit_conversion") and mapping.has("source_unit") and mapping.has("target_unit")
    units = ["source_unit", "target_unit"] if converts else []
    mapping.require(dict.fromkeys(units, TEXT), {"priority": NUMBER})
    pairs = _join_keys(silver, mapping, metrics)
    rights = [right for _, right in pairs]
    rows, candidates = _sides(silver, mapping, metrics, selectors)
    rows = within(rows, among)
    keys = _keys(rows, rights)
    shown = [rows[name] for name in dict.fromkeys([*CHANNEL_KEY, *rights]) if name not in _FROM_MAPPING]
    own_unit = pl.col("unit").cast(pl.String).replace("", None) if metrics.has("unit") else pl.lit(None, pl.String)
    channels = rows.with_columns(own_unit.alias("own unit")).select(*shown, *keys, "own unit")
    candidates = candidates.select(
        *(key.name for key in keys),
        "channel_alias",
        pl.col("priority") if mapping.has("priority") else pl.lit(None, pl.Int32).alias("priority"),
        pl.col(units).cast(pl.String),
        "selector_id",
    )
    found = channels.join(candidates, on=[key.name for key in keys])
    details = consistent(silver, within(rows, found), rights)
    if converts:
        found = found.with_columns(source_unit=pl.coalesce("own unit", "source_unit"))
    rank = pl.col("priority").cast(pl.Float64).fill_nan(None)
    found = found.filter(rank.eq_missing(rank.min().over("container_id", "selector_id")))
    return Matched(found.drop("own unit", *(key.name for key in keys)).unique(), details)


def mapped_anywhere(silver: Silver, selectors: Sequence[TimeSeriesSelector]) -> pl.DataFrame:
    """Return the channels that they lead to when no filter applies, each with the `selector_id`."""
    mapping, metrics = silver.unscoped("channel_mapping"), silver.unscoped("channel_metrics")
    rights = [right for _, right in _join_keys(silver, mapping, metrics)]
    rows, candidates = _sides(silver, mapping, metrics.select(*CHANNEL_KEY, *rights), selectors)
    keys = pl.DataFrame(_keys(rows, rights))
    return candidates.select(*keys.columns, "selector_id").join(keys.hstack(rows[CHANNEL_KEY]), on=keys.columns)


def _join_keys(silver: Silver, mapping: SilverTable, metrics: SilverTable) -> list[tuple[str, str]]:
    pairs = silver.config.channel_mapping.key_pairs()
    mapping.require({left: SCALAR for left, _ in pairs}, hint=_HINT)
    metrics.require({right: SCALAR for _, right in pairs}, hint=_HINT)
    for left, right in pairs:
        types = mapping.type(left), metrics.type(right)
        if is_text(types[0]) != is_text(types[1]) and pl.Null not in types:
            raise DataError(
                f"Cannot join {left} of {mapping.label}, {types[0]}, to {right} of {metrics.label}, {types[1]}."
            )
    return [(mapping.column(left, "join_keys"), metrics.column(right, "join_keys")) for left, right in pairs]


def _keys(rows: pl.DataFrame, columns: Sequence[str]) -> list[pl.Series]:
    return [
        (rows[name].cast(pl.String) if rows[name].dtype == pl.Null else rows[name]).alias(f"key {at}")
        for at, name in enumerate(columns)
    ]


def _sides(
    silver: Silver, mapping: SilverTable, metrics: SilverTable, selectors: Sequence[TimeSeriesSelector]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the channels that may join, and the mapping's matching rows with keys of the channels' types."""
    lefts, rights = zip(*_join_keys(silver, mapping, metrics), strict=True)
    candidates = column_matches(silver.rows(mapping), mapping, selectors)
    typed = _keys(pl.DataFrame(arrow.no_rows(metrics.arrow_schema)), rights)
    keys = [own.cast(other.dtype, strict=False) for own, other in zip(_keys(candidates, lefts), typed, strict=True)]
    wanted = keys[0].drop_nulls().unique().to_list() if metrics.type(rights[0]) != pl.Null else []
    tests = [metrics.col(rights[0]).is_in(wanted)] if wanted else []
    return channels_where(silver, metrics, tests), candidates.with_columns(keys)
