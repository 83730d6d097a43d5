"""Rows as columns: what is made per container, and how it is gathered into Arrow tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from impulse import arrow
from impulse.engines.protocol import Id
from impulse.errors import DataError, DefinitionError, listing

# A column is a NumPy array, an Arrow array or a list; anything else is one value for all rows, and an absent column
# is null. NaN is stored as null. With only single values there is one row.
Columns: TypeAlias = Mapping[str, Any]

WARNINGS = "_warnings"  # An output of every evaluation.
WARNING_COLUMNS = pa.schema({"container": pa.string(), "message": pa.string()})

_MANY = (np.ndarray, pa.Array, list)
_PLAIN = {pa.int32(): np.int32, pa.int64(): np.int64, pa.float64(): np.float64}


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
        # Sets of rows by the names and classes of their columns, each with its container first.
        self._layouts: dict[tuple[tuple[str, ...], tuple[type, ...]], list[tuple[Any, ...]]] = defaultdict(list)

    def add(self, columns: Columns, container_id: Id | None = None) -> None:
        values = columns.values()
        self._layouts[tuple(columns), tuple(map(type, values))].append((container_id, *values))

    def table(self) -> pa.Table:
        batches = [
            self._batch(dict(zip(("container_id", *names), zip(*sets, strict=True), strict=True)))
            for (names, _), sets in self._layouts.items()
        ]
        return pa.Table.from_batches(batches, self._schema)

    def _batch(self, parts: Mapping[str, Sequence[Any]]) -> pa.RecordBatch:
        lengths = {name: list(map(len, cells)) for name, cells in parts.items() if isinstance(cells[0], _MANY)}
        counts = next(iter(lengths.values()), [1] * len(parts["container_id"]))
        if any(other != counts for other in lengths.values()):
            raise DefinitionError(f"The columns {listing(lengths)} must be equally long.")
        columns = []
        for column in self._schema:
            try:
                columns.append(_joined(parts.get(column.name, [None]), counts, column.type))
            except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError) as error:
                raise DataError(f"A result does not fit the column {column.name!r} ({column.type}): {error}") from None
        return pa.RecordBatch.from_arrays(columns, schema=self._schema)


def _joined(parts: Sequence[Any], counts: Sequence[int], kind: pa.DataType) -> pa.Array:
    first = parts[0]
    if first is None:
        return pa.nulls(sum(counts), kind)
    if isinstance(first, np.ndarray):
        if len({part.dtype for part in parts}) > 1:  # NumPy would round epoch nanoseconds to join them with floats.
            return pa.concat_arrays([_joined([part], counts, kind) for part in parts])
        return _from_numpy(np.concatenate(parts), kind)
    if isinstance(first, pa.Array):
        return _as(pa.concat_arrays(parts), kind)
    if isinstance(first, list):
        return pa.array([cell for part in parts for cell in part], kind, from_pandas=True)
    if type(first) is int and kind in _PLAIN:
        return _from_numpy(np.repeat(np.array(parts, _PLAIN[kind]), counts), kind)
    if type(first) is float and kind == pa.float64():
        return _from_numpy(np.repeat(parts, counts), kind)
    cells = arrow.from_list(parts, kind) if type(first) is str else pa.array(parts, kind, from_pandas=True)
    return cells.take(arrow.from_numbers(np.repeat(np.arange(len(parts)), counts)))


def _from_numpy(values: NDArray[Any], kind: pa.DataType) -> pa.Array:
    if type(values) is not np.ndarray or values.ndim != 1 or values.dtype not in _PLAIN.values():
        return _as(pa.array(values, from_pandas=True), kind)
    # pa.array() takes ten times as long, and gives up the GIL for it.
    has_nan = values.dtype.kind == "f" and np.isnan(values).any()
    valid = pa.py_buffer(np.packbits(~np.isnan(values), bitorder="little")) if has_nan else None
    own = pa.from_numpy_dtype(values.dtype)
    return _as(pa.Array.from_buffers(own, len(values), [valid, pa.py_buffer(values)]), kind)


def _as(values: pa.Array, kind: pa.DataType) -> pa.Array:
    """A float column rounds by design; in any other, a changed value is an error."""
    return values if values.type == kind else values.cast(kind, safe=not pa.types.is_floating(kind))
