"""Rows as columns: what is made per container, and how it is gathered into Arrow tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from impulse.engines.protocol import Id
from impulse.errors import DataError, DefinitionError

# A column is a NumPy array, an Arrow array or a list; anything else is one value for all rows, and an absent column
# is null. NaN is stored as null. With only single values there is one row.
Columns: TypeAlias = Mapping[str, Any]

_MANY = (np.ndarray, pa.Array, list)


@dataclass
class Container:
    """The container being evaluated."""

    id: Id
    metrics: Mapping[str, Any] = field(default_factory=dict)  # Timestamps are datetimes in UTC.
    tags: Mapping[str, str | None] = field(default_factory=dict)
    memo: dict[Any, Any] = field(default_factory=dict)  # For work that entities share, such as an event's instances.
    warnings: dict[str, None] = field(default_factory=dict)

    def warn(self, message: str) -> None:
        """Have the run warn, once per message and with the containers that raised it."""
        self.warnings[message] = None


class Gatherer:
    """Collects many small sets of rows and converts each column once."""

    def __init__(self, schema: pa.Schema) -> None:
        self._schema = schema
        self._layouts: dict[object, tuple[list[int], list[Columns]]] = defaultdict(lambda: ([], []))

    def add(self, columns: Columns) -> None:
        lengths = {len(column) for column in columns.values() if isinstance(column, _MANY)} or {1}
        if len(lengths) > 1:
            raise DefinitionError(f"The columns {', '.join(columns)} must be equally long, not {sorted(lengths)}.")
        if length := lengths.pop():
            # Only like goes with like: NumPy would round epoch nanoseconds if it joined them with floats.
            layout = tuple((name, getattr(column, "dtype", type(column))) for name, column in columns.items())
            counts, parts = self._layouts[layout, tuple(isinstance(column, _MANY) for column in columns.values())]
            counts.append(length)
            parts.append(columns)

    def table(self) -> pa.Table:
        batches = [
            pa.record_batch(
                [_column(column, [part.get(column.name) for part in parts], counts) for column in self._schema],
                schema=self._schema,
            )
            for counts, parts in self._layouts.values()
        ]
        return pa.Table.from_batches(batches, self._schema)


def _column(column: pa.Field, parts: Sequence[Any], counts: Sequence[int]) -> pa.Array:
    first = parts[0]
    try:
        if isinstance(first, np.ndarray):
            return pa.array(np.concatenate(parts), from_pandas=True).cast(column.type, safe=_is_lossy(column.type))
        if isinstance(first, pa.Array):
            return pa.concat_arrays(parts).cast(column.type)
        if isinstance(first, list):
            return pa.array([cell for part in parts for cell in part], column.type, from_pandas=True)
        return pa.array(parts, column.type, from_pandas=True).take(np.repeat(np.arange(len(parts)), counts))
    except pa.ArrowInvalid as error:
        raise DataError(f"A result does not fit the column {column.name!r}, of type {column.type}: {error}") from None


def _is_lossy(kind: pa.DataType) -> bool:
    """A float column rounds by design; in any other, a changed value is an error."""
    return not pa.types.is_floating(kind)
