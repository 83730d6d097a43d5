"""The two sums behind a figure that is scaled by an exposure. A container is in both of them or in neither."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import narwhals as nw
import polars as pl

from impulse.entities.measured import MEASURED_TABLES
from impulse.entities.views import ExposureView, Sums
from impulse.gold.contents import StoredEntity
from impulse.gold.instances import instances
from impulse.gold.kpis import stored_cells
from impulse.gold.results import Results
from impulse.series.ticks import seconds_in

_FIGURES = {"channel_name": pl.String, "label": pl.String, "unit": pl.String, "power": pl.Float64}


class Scaling:
    """An `exposure` is a place among `exposures`. `members` has the `slot` of each `container_id`; None is one slot.

    The `channel_name` is "" for an entity that has all its channels or none.
    """

    def __init__(self, results: Results, entities: Sequence[StoredEntity], members: pl.DataFrame | None) -> None:
        self.results, self._members = results, members
        self.exposures = [one for one in entities if isinstance(one.view, ExposureView)]
        self._bases: dict[str, pl.DataFrame] = {}

    def can_scale(self, entity: StoredEntity) -> bool:
        return bool(self.exposures and entity.view.sums() and MEASURED_TABLES[entity.id_column] in entity.fact_tables)

    @cached_property
    def amounts(self) -> nw.LazyFrame[Any]:
        """A row per `exposure` and container that has it, with its `amount` and its `slot`."""
        rows = nw.concat([self._amounts(at, one) for at, one in enumerate(self.exposures)])
        rows = rows.filter(nw.col("amount").is_finite(), nw.col("amount") >= 0)
        if self._members is None:
            return rows.with_columns(slot=nw.lit(0, nw.Int32))
        return self.results.joined(rows, self._members, ["container_id"])

    def _amounts(self, at: int, exposure: StoredEntity) -> nw.LazyFrame[Any]:
        assert isinstance(exposure.view, ExposureView)
        rows = self.results.scan(exposure.fact_table).filter(nw.col("visual_id") == exposure.id)
        amount = nw.col(exposure.view.column).cast(nw.Float64)
        return rows.select("container_id", exposure=nw.lit(at, nw.Int32), amount=amount)

    def counted(self, id_column: str) -> nw.LazyFrame[Any]:
        """Return `amounts` for each entity and `channel_name` that the container has measured."""
        measured = self.results.scan(MEASURED_TABLES[id_column])
        measured = measured.select("container_id", id_column, nw.col("channel_name").fill_null(""))
        return measured.join(self.amounts, on="container_id")

    def bases(self, entity: StoredEntity) -> pl.DataFrame:
        """Return the summed `amount` and the number of `containers`, per `exposure`, `slot` and `channel_name`."""
        if (key := entity.id_column) not in self._bases:
            groups = self.counted(key).group_by(key, "exposure", "slot", "channel_name")
            sums = self.results.collect(groups.agg(nw.col("amount").sum(), containers=nw.len()))
            self._bases[key] = sums.cast({"containers": pl.Int64}).sort("exposure", "channel_name", "slot")
        return self._bases[key].filter(pl.col(key) == entity.id).drop(key)

    def sums(self, entity: StoredEntity, cells: nw.LazyFrame[Any], keys: Sequence[str]) -> pl.DataFrame:
        """Add up the `value` of the cells that count, per `exposure`, `slot` and `keys`."""
        counted = self.counted(entity.id_column).filter(nw.col(entity.id_column) == entity.id)
        on = ["container_id", "channel_name"]
        groups = cells.join(counted.select(*on, "exposure", "slot"), on=on).group_by("exposure", "slot", *keys)
        sums = self.results.collect(groups.agg(nw.col("value").sum()))
        return sums.with_columns(pl.col("value").fill_null(0.0))

    def figure_sums(self, entity: StoredEntity) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the figures of an event or of a table, and their `sums`, each raised to its `power`, by `column`."""
        declared = sums_of(entity)
        listed = self._of_instances(declared) if declared.value is None else _of_table(entity, declared)
        figures = pl.DataFrame(list(listed), _FIGURES, orient="row")
        figures = figures.with_columns(column=pl.int_range(pl.len(), dtype=pl.Int32))
        if declared.value is None:
            cells = self._instance_cells(entity)
        else:
            cells = stored_cells(self.results, entity, figures["channel_name", "label"].rows())
        cells = self.results.joined(cells, figures["column", "channel_name", "power"], ["column"])
        return figures, self.sums(entity, cells.with_columns(nw.col("value") ** nw.col("power")), ["column"])

    def _of_instances(self, declared: Sums) -> Iterator[tuple[Any, ...]]:
        units = {"instances": None, "duration": "s" if self.results.tick else "ticks"}
        return (("", one.label, units[one.label], 1.0) for one in declared.figures)

    def _instance_cells(self, event: StoredEntity) -> nw.LazyFrame[Any]:
        rows = instances(self.results).filter(nw.col("event_id") == event.id)
        values = enumerate([nw.lit(1.0, nw.Float64), nw.col("length") * (seconds_in(self.results.tick) or 1.0)])
        return nw.concat([rows.select("container_id", column=nw.lit(at, nw.Int32), value=one) for at, one in values])


def sums_of(entity: StoredEntity) -> Sums:
    declared = entity.view.sums()
    assert declared is not None
    return declared


def _of_table(entity: StoredEntity, declared: Sums) -> Iterator[tuple[Any, ...]]:
    for figure in declared.figures:
        signal, unit = entity.signal(figure.signal), figure.unit
        if unit and figure.signal is not None and "{}" in unit:
            unit = signal["unit"] and unit.replace("{}", signal["unit"])
        yield from ((name, figure.label, unit, figure.power) for name in signal.get("members", [figure.channel]))
