"""A spectrum as its chart shows it, for the whole fleet or for groups."""

from collections.abc import Sequence

import polars as pl

from impulse.entities.views import SpectrumView
from impulse.gold.contents import StoredEntity
from impulse.gold.groups import groups_by
from impulse.gold.outdated import without_outdated
from impulse.gold.results import Results


def spectrum_table(results: Results, entity: StoredEntity, by: Sequence[str] = ()) -> pl.LazyFrame:
    """Return a row per group and frequency, with the `containers` and the `segments` that its density is of."""
    view = entity.view
    assert isinstance(view, SpectrumView)
    results = without_outdated(results, repr(entity.name))
    groups, segments = groups_by(results, by), pl.sum("segments")
    rows = groups.slotted(results.scan(entity.fact_table).to_native().filter(visual_id=entity.id))
    density = (pl.col("density") * pl.col("segments")).sum() / segments
    lines = rows.group_by("slot", "frequency").agg(density, segments, containers=pl.len()).sort("slot", "frequency")
    unit = pl.lit(view.density_unit(entity.signal(view.y.signal)["unit"]), pl.String)
    return groups.named(lines.with_columns(density_unit=unit).collect()).lazy()
