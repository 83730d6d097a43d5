"""The units of an entity's signals, where the report has not named any."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from impulse.entities.views import BinnedView, ProfileView, StatisticsView
from impulse.gold.contents import StoredEntity


def with_signal_units(rows: pl.LazyFrame, entities: Sequence[StoredEntity]) -> pl.LazyFrame:
    """Fill the unit columns of a labelled fact table as the page does."""
    found = [row for one in entities for row in _units(one)]
    schema = rows.collect_schema()
    for column in {row["column"] for row in found} & set(schema):
        units = pl.LazyFrame([row for row in found if row["column"] == column], infer_schema_length=None)
        key = [name for name in ("visual_id", "channel_name") if name in units.collect_schema()]
        units = units.select(*(pl.col(name).cast(schema[name]) for name in key), pl.col("signal unit").cast(pl.String))
        rows = rows.join(units, on=key, how="left", maintain_order="left")
        rows = rows.with_columns(pl.coalesce(column, "signal unit")).drop("signal unit")
    return rows


def _units(entity: StoredEntity) -> Iterator[dict[str, Any]]:
    view = entity.view
    for axis in view.axes if isinstance(view, BinnedView) else ():
        column = axis.column.removesuffix("bin_id") + "bins_unit"
        yield {"visual_id": entity.id, "column": column, "signal unit": entity.signal(axis.signal)["unit"]}
    if isinstance(view, ProfileView):
        yield {"visual_id": entity.id, "column": "values_unit", "signal unit": entity.signal(view.signal)["unit"]}
    for name, at in entity.inputs(view.channels).items() if isinstance(view, StatisticsView) else ():
        unit = entity.signal(at)["unit"]
        yield {"visual_id": entity.id, "column": "values_unit", "channel_name": name, "signal unit": unit}
