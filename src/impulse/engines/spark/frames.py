"""Between Arrow tables and Spark DataFrames."""

import inspect
from typing import Any
from weakref import WeakKeyDictionary

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from impulse.engines.spark.failures import plain_errors

_STAND_INS = {
    pa.large_string(): pa.string(),
    pa.string_view(): pa.string(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.int64(),
    pa.float16(): pa.float32(),
}

# Before PySpark 4.2, there is no choice.
_IN_UTC: dict[str, Any] = {"timezone": "UTC"} if "timezone" in inspect.signature(to_arrow_schema).parameters else {}

# Solver stages hand each other frames that were made on the driver. Collecting one would cost a Spark job.
_made_from: WeakKeyDictionary[DataFrame, pa.Table] = WeakKeyDictionary()
_can_keep: WeakKeyDictionary[SparkSession, bool] = WeakKeyDictionary()


def from_arrow(spark: SparkSession, rows: pa.Table) -> DataFrame:
    rows = for_spark(rows).combine_chunks()  # A Connect server of Spark 4.0 drops all chunks but the first.
    frame = spark.createDataFrame(rows, struct_type(rows.schema))
    _made_from[frame] = rows
    return frame


def on_driver(rows: DataFrame | pa.Table) -> pa.Table | None:
    """Return the rows if they are at hand without asking Spark."""
    return for_spark(rows) if isinstance(rows, pa.Table) else _made_from.get(rows)


def to_arrow(frame: DataFrame) -> pa.Table:
    with plain_errors("read a table"):
        return _made_from[frame] if frame in _made_from else for_spark(_mended(frame.toArrow()))


def _mended(rows: pa.Table) -> pa.Table:
    """Spark 4.0 gives no offsets to lists within lists if a batch has none, and Polars refuses such a column."""

    def mended(lists: pa.Array) -> pa.Array:
        if not (pa.types.is_list(lists.type) and pa.types.is_list(lists.type.value_type)) or len(lists.values):
            return lists
        return pa.array(lists.to_pylist(), lists.type)

    columns = [pa.chunked_array(list(map(mended, column.chunks)), column.type) for column in rows.columns]
    return pa.Table.from_arrays(columns, schema=rows.schema)


def computed(query: DataFrame) -> DataFrame:
    """Run the query, and keep its rows on the executors. Serverless compute forbids that, so there they come here."""
    spark = query.sparkSession
    if spark not in _can_keep:
        try:
            spark.range(0).localCheckpoint(eager=False)
            _can_keep[spark] = True
        except PySparkException:
            _can_keep[spark] = False
    return query.localCheckpoint(eager=True) if _can_keep[spark] else from_arrow(spark, to_arrow(query))


def arrow_schema(frame: DataFrame) -> pa.Schema:
    return _made_from[frame].schema if frame in _made_from else _schema(to_arrow_schema(frame.schema, **_IN_UTC))


def struct_type(schema: pa.Schema) -> StructType:
    # A time without a zone must stay so, or Spark would read it in the session's.
    return from_arrow_schema(_schema(schema), prefer_timestamp_ntz=True)


def for_spark(rows: pa.Table) -> pa.Table:
    """Cast to the Arrow types that stand for Spark's, all nullable."""
    schema = _schema(rows.schema)
    return rows.cast(schema) if rows.num_rows else schema.empty_table()  # PySpark fails on a column with no chunks.


def _schema(schema: pa.Schema) -> pa.Schema:
    return pa.schema((field.name, _type(field.type)) for field in schema)


def _type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_map(kind):
        return pa.map_(_type(kind.key_type), _type(kind.item_type))
    if pa.types.is_struct(kind):
        return pa.struct((field.name, _type(field.type)) for field in kind)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.list_(_type(kind.value_type))
    if pa.types.is_dictionary(kind):
        return _type(kind.value_type)
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    return _STAND_INS.get(kind, kind)
