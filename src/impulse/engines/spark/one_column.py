"""Handing samples to Python as one array of doubles per row.

Spark pays for each column of each row that it hands over, but less for each element of an array. With four columns,
this halves the time. A double holds 53 bits, so the lowest ten of both times go along with the row's key.
"""

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from impulse.engines.spark.sql import quoted

KEY = "key"  # A column of 32 bits with no nulls.
_LOW_BITS = 10
_FITTING = (pl.Int32, pl.Int16, pl.Int8, pl.Float64, pl.Float32, pl.Boolean)


def folded(frame: DataFrame, schema: pl.Schema) -> DataFrame:
    """Return the numbers of each row as its first column. Others, such as texts or a third long, stay columns."""
    longs, fitting, others = _sorted_out(schema)
    key, elements = F.col(KEY).cast("long"), []
    for value in (F.col(quoted(name)) for name in longs):
        key = F.shiftleft(key, _LOW_BITS).bitwiseOR(F.coalesce(value, F.lit(0)).bitwiseAND(2**_LOW_BITS - 1))
        elements.append(F.shiftright(value, _LOW_BITS))
    elements += [*(F.col(quoted(name)) for name in fitting), key]
    return frame.select(F.array(*(one.cast("double") for one in elements)), *map(quoted, others))


def unfolded(rows: pa.Table, schema: pl.Schema) -> pl.DataFrame:
    """Undo `folded`."""
    longs, fitting, others = _sorted_out(schema)
    numbers = pl.Series(pa.chunked_array(chunk.flatten() for chunk in rows[0].chunks)).rechunk()
    names = [*longs, *fitting, KEY]
    columns = {name: numbers.gather_every(len(names), at) for at, name in enumerate(names)}
    key = columns[KEY].cast(pl.Int64)
    for name in reversed(longs):
        columns[name] = columns[name].cast(pl.Int64) * 2**_LOW_BITS + (key & 2**_LOW_BITS - 1)
        key //= 2**_LOW_BITS
    columns |= {name: columns[name].cast(schema[name]) for name in fitting} | {KEY: key.cast(schema[KEY])}
    columns |= zip(others, map(pl.Series, rows.columns[1:]), strict=True)
    return pl.DataFrame({name: columns[name] for name in schema})


def _sorted_out(schema: pl.Schema) -> tuple[list[str], list[str], list[str]]:
    """Return the longs that share the key's double, the columns that fit one of their own, and the rest."""
    longs = [name for name, kind in schema.items() if kind == pl.Int64][:2]
    fitting = [name for name, kind in schema.items() if kind in _FITTING and name != KEY]
    return longs, fitting, [name for name in schema if name not in (*longs, *fitting, KEY)]
