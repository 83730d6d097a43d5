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
        owned: dict[str, list[tuple[Indices, Columns]]] = {}
        for member, key in self._members:
            for table, owners, columns in member.rows(bundle):
                owned.setdefault(table, []).append((owners, {**columns, **key}))
        for table, own in owned.items():
            yield table, self._by_container(table, bundle, own).to_arrow()
        if bundle.warnings:
            texts = zip(*((str(bundle.ids[at]), message) for at, message in bundle.warnings), strict=True)
            yield WARNINGS, arrow.from_columns(texts, self._outputs[WARNINGS])

    def _by_container(self, table: str, bundle: Bundle, parts: Sequence[tuple[Indices, Columns]]) -> pl.DataFrame:
        owners = np.concatenate([own for own, _ in parts])
        order, types = owners.argsort(kind="stable"), self._types[table]
        ids = pl.Series("container_id", bundle.ids, types["container_id"])[owners[order]]
        columns = [
            _column(name, [(given.get(name), len(own)) for own, given in parts], kind, order)
            for name, kind in list(types.items())[1:]
        ]
        return pl.DataFrame([ids, *columns])

    @cached_property
    def _types(self) -> dict[str, pl.Schema]:
        return {table: pl.Schema(schema) for table, schema in self._outputs.items()}

    @cached_property
    def _fixed_rows(self) -> dict[str, pl.DataFrame]:
        parts: dict[str, list[pl.DataFrame]] = {}
        for member, key in self._members:
            for table, columns in member.fixed_rows().items():
                count = max((len(one) for one in columns.values() if isinstance(one, Sized)), default=1)
                given, types = {**columns, **key}, self._types[table].items()
                frame = pl.DataFrame([_column(name, [(given.get(name), count)], kind) for name, kind in types])
                parts.setdefault(table, []).append(frame)
        return {table: pl.concat(frames, rechunk=True) for table, frames in parts.items()}


def _column(name: str, parts: Sequence[tuple[Any, int]], kind: pl.DataType, order: Indices | None = None) -> pl.Series:
    """Join some rows' values. In Polars, since Arrow's allocator keeps 10 MiB for each thread that has used it."""
    if all(isinstance(values, np.ndarray | int) for values, _ in parts):  # The quick way.
        joined = np.concatenate([np.full(count, values) if type(values) is int else values for values, count in parts])
        return pl.Series(name, joined if order is None else joined[order], nan_to_null=True).cast(kind)
    series = pl.concat(
        pl.Series(name, values, kind)
        if isinstance(values, pl.Series | pa.Array)
        else _repeated(name, values, kind, count)
        for values, count in parts
    )
    return series if order is None else series[order]


def _repeated(name: str, value: int | None, kind: pl.DataType, count: int) -> pl.Series:
    return pl.Series(name, [value], kind).new_from_index(0, count)
