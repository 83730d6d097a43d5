"""Arrow data from Python's. `pa.array`, and all that calls it, imports pandas: 0.3 s and 45 MiB for every run."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

_PLAIN = {
    pa.string(): (str, pl.String), pa.large_string(): (str, pl.String), pa.binary(): (bytes, pl.Binary),
    pa.int32(): (int, pl.Int64), pa.int64(): (int, pl.Int64), pa.float64(): (float, pl.Float64),
}  # fmt: skip


def from_list(values: Iterable[Any], kind: pa.DataType) -> pa.Array:
    """Give what `pa.array` gives. That is left only what our own tables do not hold.

    >>> from_list([{"a": "b"}, None, {}], pa.map_(pa.string(), pa.string())).to_pylist()
    [[('a', 'b')], None, []]
    """
    cells = list(values)
    if not (classes := set(map(type, cells)) - {type(None)}):
        return pa.nulls(len(cells), kind)
    if kind in _PLAIN and classes == {_PLAIN[kind][0]}:
        return pl.Series(values=cells, dtype=_PLAIN[kind][1]).to_arrow().cast(kind)
    if (pa.types.is_list(kind) and classes == {list}) or (pa.types.is_map(kind) and classes == {dict}):
        offsets = from_numbers(np.cumsum([0, *(len(cell or ()) for cell in cells)], dtype=np.int32))
        nulls = pl.Series([cell is None for cell in cells]).to_arrow()
        members = [member for cell in cells for member in cell or ()]
        if classes == {list}:
            return pa.ListArray.from_arrays(offsets, from_list(members, kind.value_type), kind, mask=nulls)
        items = from_list((item for cell in cells for item in (cell or {}).values()), kind.item_type)
        return pa.MapArray.from_arrays(offsets, from_list(members, kind.key_type), items, kind, mask=nulls)
    return pa.array(cells, kind)


def from_numbers(values: NDArray[Any]) -> pa.Array:
    """Take a NumPy array of numbers, with no copy if it is contiguous."""
    held = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, held])


def from_columns(columns: Iterable[Iterable[Any]], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_arrays(list(map(from_list, columns, schema.types)), schema=schema)


def from_rows(rows: Sequence[Mapping[str, Any]], schema: pa.Schema) -> pa.Table:
    """A column that a row lacks is null."""
    return from_columns(([row.get(name) for row in rows] for name in schema.names), schema)


def no_rows(schema: pa.Schema) -> pa.Table:
    return pa.Table.from_arrays([pa.nulls(0, kind) for kind in schema.types], schema=schema)
