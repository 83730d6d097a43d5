"""Consumers that take bundles in place of single containers, and how their rows are gathered."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from impulse import arrow
from impulse.engines.crossed import CrossedRows
from impulse.kernels._jit import Floats, Indices
from impulse.query.evaluation.bundle import Bundle
from impulse.query.evaluation.rows import WARNINGS, Columns


class OwnedRows(NamedTuple):
    table: str
    owners: Indices  # For each row, the position of its container in the bundle.
    columns: Columns


class Bundled:
    """Gives for a bundle exactly the rows that a consumer gives for each of its containers."""

    def rows(self, bundle: Bundle) -> Iterable[OwnedRows]:
        return ()

    def fixed_rows(self) -> Mapping[str, Columns]:
        """Return by table the rows that every container has, without the columns of `cells`."""
        return {}

    def cells(self, bundle: Bundle) -> Mapping[str, Mapping[str, Floats]]:
        """Return the other columns of those, each as `[container][row]`."""
        return {}


class BundleGatherer:
    def __init__(self, members: Sequence[tuple[Bundled, Columns]], outputs: Mapping[str, pa.Schema]) -> None:
        """Each member comes with the columns that have one value in all its rows."""
        self._members, self._outputs = members, outputs

    def __call__(self, bundle: Bundle) -> Iterator[tuple[str, pa.Table | CrossedRows]]:
        made = [member.cells(bundle) for member, _ in self._members]
        for table, shared in self._fixed_rows.items():
            parts = [cells[table] for cells in made if table in cells]
            cells = {name: np.hstack([part[name] for part in parts]).ravel() for name in parts[0]}
            yield table, CrossedRows(self._outputs[table], bundle.ids, shared, cells)
        frames: dict[str, list[pl.DataFrame]] = {}
        for member, key in self._members:
            for table, owners, columns in member.rows(bundle):
                ids = pl.Series(values=bundle.ids, dtype=self._types[table]["container_id"])[owners]
                frames.setdefault(table, []).append(
                    self._frame(table, {**columns, **key, "container_id": ids}, len(ids))
                )
        for table, own in frames.items():
            yield table, pl.concat(own).sort("container_id", maintain_order=True).to_arrow()
        if bundle.warnings:
            texts = zip(*((str(bundle.ids[at]), message) for at, message in bundle.warnings), strict=True)
            yield WARNINGS, arrow.from_columns(texts, self._outputs[WARNINGS])

    def _frame(self, table: str, columns: Columns, count: int) -> pl.DataFrame:
        """In Polars, since Arrow's allocator keeps 10 MiB for each thread that has used it."""
        types = self._types[table]
        return pl.DataFrame([_column(name, columns.get(name), kind, count) for name, kind in types.items()])

    @cached_property
    def _types(self) -> dict[str, pl.Schema]:
        return {table: pl.Schema(schema) for table, schema in self._outputs.items()}

    @cached_property
    def _fixed_rows(self) -> dict[str, pl.DataFrame]:
        parts: dict[str, list[pl.DataFrame]] = {}
        for member, key in self._members:
            for table, columns in member.fixed_rows().items():
                count = max((len(one) for one in columns.values() if isinstance(one, Sized)), default=1)
                parts.setdefault(table, []).append(self._frame(table, {**columns, **key}, count))
        return {table: pl.concat(frames, rechunk=True) for table, frames in parts.items()}


def _column(name: str, values: Any, kind: pl.DataType, count: int) -> pl.Series:
    if values is None or isinstance(values, int):
        return pl.Series(name, [values], kind).new_from_index(0, count)
    return pl.Series(name, values, nan_to_null=True).cast(kind)
