"""The rows that tasks have made, kept until a frame asks for them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import TypeAlias

import polars as pl
import pyarrow as pa

from impulse.engines.crossed import CrossedRows
from impulse.engines.spool import Spool
from impulse.engines.streams import lazy_batches

Kept: TypeAlias = Callable[[], pa.Table | CrossedRows]

_BATCH_BYTES = 4 << 20


def keep(rows: pa.Table | CrossedRows, spool: Spool) -> Kept:
    if not isinstance(rows, CrossedRows):
        return spool.put(rows)
    cells, rest = spool.put_arrays(rows.cells), rows._replace(cells={})
    return lambda: rest._replace(cells=cells())


def as_frame(schema: pa.Schema, parts: Sequence[Kept]) -> pl.LazyFrame:
    types = pl.Schema(schema)
    return lazy_batches(types, lambda narrow, _: (narrow(rows.lazy()).collect() for rows in _gathered(parts)))


def _gathered(parts: Iterable[Kept]) -> Iterator[pl.DataFrame]:
    """Join small parts, since each batch costs a millisecond on its way into a table."""
    waiting, size = [], 0
    for part in parts:
        waiting.append(part())
        if (size := size + waiting[-1].nbytes) >= _BATCH_BYTES:
            yield _joined(waiting)
            waiting, size = [], 0
    if waiting:
        yield _joined(waiting)


def _joined(parts: Sequence[pa.Table | CrossedRows]) -> pl.DataFrame:
    crossed = [part for part in parts if isinstance(part, CrossedRows)]
    frames = [CrossedRows.joined(crossed).frame()] if crossed else []
    tables = (part for part in parts if not isinstance(part, CrossedRows))
    frames += [pl.DataFrame(pa.concat_tables(alike)) for _, alike in groupby(tables, lambda table: table.schema)]
    return pl.concat(frames)
