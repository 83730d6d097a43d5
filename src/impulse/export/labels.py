"""Sums by label over all containers: a row per label, or a matrix."""

import numpy as np
import polars as pl

from impulse.entities.views import LabelsView
from impulse.gold.contents import StoredEntity
from impulse.gold.labels import LabelledSums
from impulse.gold.results import Results
from impulse.series.value_texts import MAX_STATES


def label_table(results: Results, entity: StoredEntity) -> pl.LazyFrame:
    view = entity.view
    assert isinstance(view, LabelsView)
    pooled = LabelledSums(results, entity, MAX_STATES)
    sums, labels = pooled.sums(), pl.Series(view.label, pooled.labels, pl.String)
    values = np.zeros([len(labels)] * len(pooled.axes), np.int64 if view.value.holds == "count" else np.float64)
    values[tuple(sums[axis].to_numpy() for axis in pooled.axes)] = sums["value"].fill_null(0)
    if view.to:
        return pl.LazyFrame([labels, *(pl.Series(f"to {one}", values[:, at]) for at, one in enumerate(labels))])
    total = pl.Series(view.value.column, values)
    return pl.LazyFrame([labels, total, (total / total.sum()).alias("share")])
