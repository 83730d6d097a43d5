"""Columns that are loaded one at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from impulse.errors import IngestError
from impulse.ingestion.formats.tabular.preamble import Preamble
from impulse.ingestion.normalize.names import name_and_unit

MAX_COLUMNS = 20_000


@dataclass(frozen=True, eq=False)
class Column:
    position: int
    label: str
    declared_unit: str | None
    dtype: pl.DataType
    load: Callable[[], pl.Series]
    holds_times: bool = False  # Dates or times of day, as a type or as text.
    floats: NDArray[np.float64] | None = None  # The cells, if they are at hand that way and none is empty.

    @property
    def name(self) -> str:
        return name_and_unit(self.label, self.declared_unit)[0] or f"column {self.position + 1}"

    @property
    def unit(self) -> str | None:
        return name_and_unit(self.label, self.declared_unit)[1]


@dataclass(frozen=True)
class LogTable:
    """A file's columns and preamble. `decimal` is the decimal mark, if the first rows show it."""

    columns: Sequence[Column]
    preamble: Preamble = field(default_factory=Preamble)
    decimal: str | None = "."


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise IngestError(f"It has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Split it.")
