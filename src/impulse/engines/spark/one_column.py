"""Handing samples to Python as one array of doubles per row.

Spark pays for each column of each row that it hands over, but little for each element of an array. With four columns,
this halves the time. A double holds 53 bits, so a long goes as two halves.
"""

import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from impulse.engines.spark.sql import quoted

_WIDTHS = {pl.Int64: 2} | dict.fromkeys([pl.Int32, pl.Int16, pl.Int8, pl.Float64, pl.Float32, pl.Boolean], 1)


def folded(frame: DataFrame, schema: pl.Schema) -> DataFrame:
    """Return the numbers of each row as its first column. Others, such as texts, stay columns."""
    elements: list[Column] = []
    for name, kind in schema.items():
        value = F.col(quoted(name))
        elements += [[], [value], [F.shiftright(value, 32), value.bitwiseAND(2**32 - 1)]][_width(kind)]
    others = [quoted(name) for name, kind in schema.items() if not _width(kind)]
    return frame.select(F.array(*(one.cast("double") for one in elements)), *others)


def unfolded(rows: pa.Table, schema: pl.Schema) -> pl.DataFrame:
    """Undo `folded`."""
    numbers = pl.Series(pa.chunked_array(chunk.flatten() for chunk in rows[0].chunks)).rechunk()
    count = sum(map(_width, schema.values()))
    elements = (numbers.gather_every(count, at) for at in range(count))
    others = map(pl.Series, rows.columns[1:])
    columns = {}
    for name, kind in schema.items():
        if _width(kind) == 2:
            columns[name] = next(elements).cast(pl.Int64) * 2**32 + next(elements).cast(pl.Int64)
        else:
            columns[name] = next(elements).cast(kind) if _width(kind) else next(others)
    return pl.DataFrame(columns)


def _width(kind: pl.DataType) -> int:
    return _WIDTHS.get(kind.base_type(), 0)
