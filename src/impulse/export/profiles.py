"""A profile as its chart shows it, for the whole fleet or for groups."""

from collections.abc import Sequence

import polars as pl

from impulse.entities.views import ProfileView
from impulse.gold.contents import StoredEntity
from impulse.gold.groups import ContainerGroups, groups_by
from impulse.gold.outdated import without_outdated
from impulse.gold.results import Results


def profile_table(results: Results, entity: StoredEntity, by: Sequence[str] = ()) -> pl.LazyFrame:
    """Return a row per group and bin, and rows with the time that no bin holds."""
    view, results = entity.view, without_outdated(results, repr(entity.name))
    assert isinstance(view, ProfileView)
    groups = groups_by(results, by)
    rows = _slotted(results, entity, entity.fact_table, groups)
    own = r"^(x_|y_)?(lower_bound|upper_bound|bin_name)$"
    # Infinities of both signs leave a container no integral, and so its group no mean.
    unknown = ((pl.col("duration") > 0) & pl.col("integral").is_null()).any()
    mean = pl.when(~unknown).then(pl.sum("integral") / pl.sum("duration")).fill_nan(None)
    keys = ["slot", *(axis.column for axis in view.axes)]
    bins = rows.group_by(keys).agg(pl.first(own), mean.alias("mean"), pl.min("min"), pl.max("max"), pl.sum("duration"))
    parts = [bins.sort(keys).with_columns(pl.col("mean").clip("min", "max")).collect()]
    if view.outside and (names := [name for name in parts[0].columns if name.endswith("bin_name")]):
        outside = _slotted(results, entity, view.outside, groups).group_by("slot")
        parts += [
            outside.agg(duration=pl.sum(place)).with_columns(pl.lit(place).alias(name) for name in names).collect()
            for place in (["outside"] if view.y else ["below", "above"])
        ]
    units = {"values_unit": view.value.unit or entity.signal(view.signal)["unit"], "duration_unit": view.time_unit}
    table = pl.concat(parts, how="diagonal").sort("slot", maintain_order=True)
    return groups.named(table.with_columns(**{name: pl.lit(one, pl.String) for name, one in units.items()})).lazy()


def _slotted(results: Results, entity: StoredEntity, table: str, groups: ContainerGroups) -> pl.LazyFrame:
    return groups.slotted(results.scan(table).to_native().filter(visual_id=entity.id))
