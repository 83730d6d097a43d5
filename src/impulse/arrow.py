"""Arrow data from Python's. `pa.array`, and all that calls it, imports pandas: 0.3 s and 45 MiB for every run."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_NUMBERS = {pa.int32(): (int, np.int32), pa.int64(): (int, np.int64), pa.float64(): (float, np.float64)}


def from_list(values: Iterable[Any], kind: pa.DataType) -> pa.Array:
    """Give what `pa.array` gives. That is left only what our own tables do not hold.

    >>> from_list([{"a": "ü"}, None, {}], pa.map_(pa.string(), pa.string())).to_pylist()
    [[('a', 'ü')], None, []]
    """
    cells = list(values)
    if not (classes := set(map(type, cells)) - {type(None)}):
        return pa.nulls(len(cells), kind)
    buffers: list[Any] = [np.packbits([cell is not None for cell in cells], bitorder="little")]
    children = None
    if kind in _NUMBERS and classes == {_NUMBERS[kind][0]}:
        buffers.append(np.array([0 if cell is None else cell for cell in cells], _NUMBERS[kind][1]))
    elif (kind, *classes) in ((pa.string(), str), (pa.binary(), bytes)):
        texts = [cell.encode() if isinstance(cell, str) else cell or b"" for cell in cells]
        buffers += [_offsets(texts), np.frombuffer(b"".join(texts), np.uint8)]
    elif pa.types.is_list(kind) and classes == {list}:
        buffers.append(_offsets(cells))
        children = [from_list((member for cell in cells for member in cell or ()), kind.value_type)]
    elif pa.types.is_map(kind) and classes == {dict}:
        buffers.append(_offsets(cells))
        pairs, fields = [pair for cell in cells for pair in (cell or {}).items()], [kind.key_field, kind.item_field]
        columns = [from_list((pair[at] for pair in pairs), field.type) for at, field in enumerate(fields)]
        children = [pa.StructArray.from_arrays(columns, fields=fields)]
    else:
        return pa.array(cells, kind)
    valid, *rest = map(pa.py_buffer, buffers)
    nulls = sum(cell is None for cell in cells)  # PyArrow 19 aborts on a map whose keys merely may be null.
    return pa.Array.from_buffers(kind, len(cells), [valid if nulls else None, *rest], nulls, children=children)


def _offsets(cells: Sequence[Any]) -> NDArray[np.int32]:
    return np.array([0, *accumulate(len(cell or ()) for cell in cells)], np.int32)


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
