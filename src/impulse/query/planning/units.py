"""Converting an alias's values from the channel's unit to the alias's."""

import math
from collections import defaultdict

import polars as pl

from impulse.errors import DataError, listing
from impulse.query.planning.attributes import attribute
from impulse.query.silver.table import NUMBER, unique_rows
from impulse.query.silver.tables import Silver

_Groups = dict[str, dict[object, tuple[float, float]]]  # Per unit and group, the factor and the offset.


class UnitTable:
    """Silver's unit_conversion. It is empty if there is none."""

    def __init__(self, silver: Silver) -> None:
        self._groups: _Groups = _read_groups(silver) if silver.has("unit_conversion") else defaultdict(dict)

    def groups_with(self, source: str, target: str) -> set[object]:
        return self._groups[source].keys() & self._groups[target].keys()

    def conversion(self, source: str, target: str) -> tuple[float, float] | None:
        """Return the scale and the offset, if exactly one group holds both units."""
        if len(common := self.groups_with(source, target)) != 1:
            return None
        (group,) = common
        (factor, offset), (target_factor, target_offset) = self._groups[source][group], self._groups[target][group]
        return factor / target_factor, (offset - target_offset) / target_factor


def units_of(silver: Silver, bindings: pl.DataFrame, details: pl.DataFrame) -> pl.Series:
    """Return the unit of each binding's values once an alias has converted them, or null."""
    own = attribute(silver, bindings, details, "unit")
    if "target_unit" not in bindings.columns:
        return own
    converted = pl.when(pl.col("scale").is_not_null()).then("target_unit")
    return bindings.select(unit=pl.coalesce(converted, own, "source_unit")).to_series()


def with_conversions(silver: Silver, bindings: pl.DataFrame) -> pl.DataFrame:
    """Add `scale` and `offset`, which are null where values stay as they are."""
    pair = ["source_unit", "target_unit"]
    schema = pl.Schema({"source_unit": pl.String, "target_unit": pl.String, "scale": pl.Float64, "offset": pl.Float64})
    if not (silver.has("unit_conversion") and set(pair) <= set(bindings.columns)):
        return bindings.with_columns(scale=pl.lit(None, pl.Float64), offset=pl.lit(None, pl.Float64))
    table = UnitTable(silver)
    source, target = map(pl.col, pair)
    differing = bindings.filter(source != target, source != "", target != "").sort("container_id")
    rows = [
        (row["source_unit"], row["target_unit"], *_conversion(table, row))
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


def _conversion(table: UnitTable, row: dict[str, str]) -> tuple[float, float]:
    if found := table.conversion(row["source_unit"], row["target_unit"]):
        return found
    common = table.groups_with(row["source_unit"], row["target_unit"])
    cause = f"the groups {listing(sorted(common, key=str))} each hold both" if common else "no group holds both"
    raise DataError(
        f"Cannot convert the alias {row.get('channel_alias')!r} in container {row['container_id']!r} from "
        f"{row['source_unit']!r} to {row['target_unit']!r}: in the unit table, {cause}. Exactly one must, and each "
        "spelling of a unit needs a row."
    )
