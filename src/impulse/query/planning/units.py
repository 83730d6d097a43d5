"""Converting an alias's values from the channel's unit to the alias's."""

import math
from collections import defaultdict

import polars as pl

from impulse.errors import DataError, listing
from impulse.query.silver.table import NUMBER, unique_rows
from impulse.query.silver.tables import Silver

_Groups = dict[str, dict[object, tuple[float, float]]]  # Per unit and group, the factor and the offset.


def with_conversions(silver: Silver, bindings: pl.DataFrame) -> pl.DataFrame:
    """Add `scale` and `offset`, which are null where values stay as they are."""
    pair = ["source_unit", "target_unit"]
    schema = pl.Schema({"source_unit": pl.String, "target_unit": pl.String, "scale": pl.Float64, "offset": pl.Float64})
    if not (silver.has("unit_conversion") and set(pair) <= set(bindings.columns)):
        return bindings.with_columns(scale=pl.lit(None, pl.Float64), offset=pl.lit(None, pl.Float64))
    groups = _read_groups(silver)
    source, target = map(pl.col, pair)
    differing = bindings.filter(source != target, source != "", target != "").sort("container_id")
    rows = [
        (row["source_unit"], row["target_unit"], *_conversion(groups, row))
        for row in differing.unique(pair, keep="first", maintain_order=True).iter_rows(named=True)
    ]
    return bindings.join(pl.DataFrame(rows, schema, orient="row"), on=pair, how="left")


def _read_groups(silver: Silver) -> _Groups:
    table = silver.table("unit_conversion")
    table.require({}, {"conversion_offset": NUMBER})
    offset = pl.col("conversion_offset") if table.has("conversion_offset") else pl.lit(None)
    rows = silver.rows(table).select(
        "group_id",
        "unit",
        pl.col("conversion_factor").cast(pl.Float64),
        conversion_offset=offset.cast(pl.Float64).fill_null(0),
    )
    groups: _Groups = defaultdict(dict)
    for group, unit, factor, shift in unique_rows(rows, ["group_id", "unit"], table.label).iter_rows():
        if factor is None or not 0 < factor < math.inf or not math.isfinite(shift):
            raise DataError(
                f"{table.label} gives {unit!r} the conversion_factor {factor} and the conversion_offset {shift}. "
                "Both must be finite, and the factor positive."
            )
        if group is not None:
            groups[unit][group] = factor, shift
    return groups


def _conversion(groups: _Groups, row: dict[str, str]) -> tuple[float, float]:
    source, target = groups[row["source_unit"]], groups[row["target_unit"]]
    common = source.keys() & target.keys()
    if len(common) != 1:
        cause = f"the groups {listing(sorted(common, key=str))} each hold both" if common else "no group holds both"
        raise DataError(
            f"Cannot convert the alias {row.get('channel_alias')!r} in container {row['container_id']!r} from "
            f"{row['source_unit']!r} to {row['target_unit']!r}: in the unit table, {cause}. Exactly one must, and each "
            "spelling of a unit needs a row."
        )
    (group,) = common
    (source_factor, source_offset), (target_factor, target_offset) = source[group], target[group]
    return source_factor / target_factor, (source_offset - target_offset) / target_factor
