"""Sums by label, for the whole fleet or for groups: a row per label, or a matrix."""

from collections.abc import Sequence

import narwhals as nw
import numpy as np
import polars as pl

from impulse.entities.views import LabelsView
from impulse.gold.contents import StoredEntity
from impulse.gold.groups import groups_by
from impulse.gold.labels import LabelledSums
from impulse.gold.outdated import without_outdated
from impulse.gold.results import Results
from impulse.series.value_texts import MAX_STATES


def label_table(results: Results, entity: StoredEntity, by: Sequence[str] = ()) -> pl.LazyFrame:
    """Return a row per group and label. A group that has no data has none."""
    view, results = entity.view, without_outdated(results)
    assert isinstance(view, LabelsView)
    groups, pooled = groups_by(results, by), LabelledSums(results, entity, MAX_STATES)
    sums = pooled.sums(["slot"], lambda rows: nw.from_native(groups.slotted(rows.to_native())))
    slots, places = np.unique(sums["slot"].to_numpy(), return_inverse=True)
    size, kind = len(pooled.labels), np.int64 if view.value.holds == "count" else np.float64
    values = np.zeros((len(slots) * size, size if view.to else 1), kind)
    values[places * size + sums["x"].to_numpy(), sums["y"].to_numpy() if view.to else 0] = sums["value"].fill_null(0)
    names = [f"to {one}" for one in pooled.labels] if view.to else [view.value.column]
    keys = [pl.Series("slot", slots.repeat(size)), pl.Series(view.label, pooled.labels * len(slots), pl.String)]
    table = pl.DataFrame([*keys, *(pl.Series(name, values[:, at]) for at, name in enumerate(names))])
    if not view.to:
        table = table.with_columns(share=pl.nth(2) / pl.nth(2).sum().over("slot"))
    return groups.named(table).lazy()
