"""Rows that are the same for every container but for a few numbers, as those of a histogram are."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray


class CrossedRows(NamedTuple):
    """Each container with each shared row. Until they are spelt out, they take a tenth of the space."""

    schema: pa.Schema  # It begins with container_id.
    containers: Sequence[int | str]
    shared: pl.DataFrame  # With all the columns.
    cells: Mapping[str, NDArray[np.float64]]  # The columns that differ, container by container. NaN stands for null.

    @property
    def num_rows(self) -> int:
        return len(self.containers) * len(self.shared)

    @property
    def nbytes(self) -> int:
        """About the size of its frame."""
        return self.num_rows * 8 * len(self.schema)

    @staticmethod
    def joined(parts: Sequence["CrossedRows"]) -> "CrossedRows":
        """Join parts that have the same shared rows, as all of one evaluator and output do."""
        cells = {name: np.concatenate([part.cells[name] for part in parts]) for name in parts[0].cells}
        return parts[0]._replace(containers=[one for part in parts for one in part.containers], cells=cells)

    def frame(self) -> pl.DataFrame:
        owners = pl.Series("container_id", self.containers, self.shared.dtypes[0])
        positions = np.indices((len(owners), len(self.shared)), np.uint32).reshape(2, -1)
        own = [owners.gather(positions[0]), *(pl.Series(*cells, nan_to_null=True) for cells in self.cells.items())]
        rest = self.shared.drop("container_id", *self.cells).gather(positions[1])
        return rest.hstack(own).select(self.schema.names)
