"""Containers in groups, by their measurement dimensions."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from impulse.engines.protocol import CREATED_AT
from impulse.errors import DefinitionError, suggest
from impulse.gold.results import Results
from impulse.gold.tables import MEASUREMENTS
from impulse.query.silver.table import find_column


class ContainerGroups(NamedTuple):
    """A group is known by its number, `slot`."""

    members: pl.DataFrame | None  # The `slot` of each `container_id`. None if all are in slot 0.
    names: pl.DataFrame  # The dimensions of each slot, in order.
    sizes: pl.DataFrame  # The `slot` and the `size` of each, in order.

    def slotted(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Add the `slot` of each row's container."""
        return rows.with_columns(slot=0) if self.members is None else rows.join(self.members.lazy(), on="container_id")

    def named(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Put the dimensions in front of the rows, in place of their `slot`."""
        slots, rows = rows["slot"], rows.drop("slot")
        names = self.names.rename(lambda name: f"container_{name}" if name in rows else name)
        return pl.DataFrame([*(column.gather(slots) for column in names), *rows])


def groups_by(results: Results, dimensions: str | Sequence[str]) -> ContainerGroups:
    """With no dimension, all containers are one group."""
    listed = results.collect(results.scan(MEASUREMENTS)).drop("config_hash", CREATED_AT, strict=False)
    if not dimensions:
        sizes = pl.DataFrame({"slot": [0], "size": [len(listed)]}, {"slot": pl.Int32, "size": pl.Int64})
        return ContainerGroups(None, pl.DataFrame(), sizes)
    wanted = [dimensions] if isinstance(dimensions, str) else dimensions
    key, *columns = (_dimension(results, name, listed.columns) for name in ["container_id", *wanted])
    values = pl.DataFrame([listed[name] for name in dict.fromkeys(columns)])
    names = values.unique().sort(pl.all(), nulls_last=True)
    number = {row: at for at, row in enumerate(map(repr, names.iter_rows()))}  # As text, a list can be a key.
    slots = pl.Series("slot", [number[repr(row)] for row in values.iter_rows()], pl.Int32)
    sizes = slots.value_counts(name="size").cast({"size": pl.Int64}).sort("slot")
    return ContainerGroups(pl.DataFrame([listed[key].alias("container_id"), slots]), names, sizes)


def _dimension(results: Results, name: str, known: Sequence[str]) -> str:
    if (column := find_column(str(name), known)) is None:
        raise DefinitionError(
            f"The containers of {results.name} cannot be grouped without {name!r} among its measurement_dimensions. "
            + suggest(str(name), known)
        )
    return column
