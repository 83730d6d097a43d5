"""Consumers that take bundles in place of single containers, and how their rows are gathered."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from impulse.engines.crossed import CrossedRows
from impulse.kernels._jit import Floats, Indices
from impulse.query.evaluation.bundle import Bundle
from impulse.query.evaluation.rows import WARNINGS, Columns, Gatherer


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
        gatherers: dict[str, Gatherer] = {}
        for member, key in self._members:
            for table, owners, columns in member.rows(bundle):
                ids = pa.array(bundle.ids, self._outputs[table][0].type).take(owners)
                gatherers.setdefault(table, Gatherer(self._outputs[table])).add({**columns, **key, "container_id": ids})
        for table, gatherer in gatherers.items():
            yield table, gatherer.table().sort_by("container_id")
        if bundle.warnings:
            texts = zip(*((str(bundle.ids[at]), message) for at, message in bundle.warnings), strict=True)
            yield WARNINGS, pa.table(list(texts), schema=self._outputs[WARNINGS])

    @cached_property
    def _fixed_rows(self) -> dict[str, pl.DataFrame]:
        parts: dict[str, list[pa.Table]] = {}
        for member, key in self._members:
            for table, columns in member.fixed_rows().items():
                gatherer = Gatherer(self._outputs[table])
                gatherer.add({**columns, **key})
                parts.setdefault(table, []).append(gatherer.table())
        return {table: pl.DataFrame(pa.concat_tables(tables)).rechunk() for table, tables in parts.items()}
