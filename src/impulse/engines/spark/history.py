"""Tells whose rows changed without opening a table's files, which a catalog may forbid.

The history says only what kind of commits there were. Which containers they touched is found by comparing versions.
"""

from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F
from pyspark.sql.types import AtomicType, DoubleType, FloatType, StructField, VariantType

from impulse.engines.protocol import Changes, Snapshot
from impulse.engines.spark.sql import quoted
from impulse.engines.spark.tables import SparkTable

_UNKNOWN = Changes(None, appends_only=False)
_KEEP_ROWS = {
    "OPTIMIZE", "REORG", "VACUUM START", "VACUUM END", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES", "UPGRADE PROTOCOL",
    "ADD COLUMNS", "ADD CONSTRAINT", "DROP CONSTRAINT", "CLUSTER BY", "COMPUTE STATS",
}  # fmt: skip


def changes(table: SparkTable, since: Snapshot, until: Snapshot, column: str | None) -> Changes:
    """See `Engine.changes`."""
    if since == until:
        return Changes()
    if since.table_id != until.table_id or since.version > until.version:
        return _UNKNOWN
    between = table.history().where(F.col("version").between(since.version + 1, until.version))
    commits = between.select("operation", "operationParameters").collect()
    if len(commits) < until.version - since.version:  # The log has expired.
        return _UNKNOWN
    if not (writes := [commit for commit in commits if commit["operation"] not in _KEEP_ROWS]):
        return Changes()
    appends_only = all(map(_appends, writes))
    if column is None:
        return Changes(None, appends_only)
    try:
        ids = _differing(table.read(since.version), table.read(until.version), column, appends_only)
    except Exception:  # The earlier version has lost its log or its files. The run itself reports a faulty later one.
        ids = None
    return Changes(ids, appends_only)


def _appends(commit: Row) -> bool:
    parameters = commit["operationParameters"] or {}
    mode = {"WRITE": parameters.get("mode"), "STREAMING UPDATE": parameters.get("outputMode"), "COPY INTO": "Append"}
    return mode.get(commit["operation"]) == "Append"


def _differing(before: DataFrame, after: DataFrame, column: str, appends_only: bool) -> frozenset[int | str] | None:
    """Compare each container's number of rows and, unless rows were only added, the sum of their hashes."""
    if not set(before.dtypes) <= set(after.dtypes):
        return None
    both = after.withColumn("__sign", F.lit(1)).unionByName(before.withColumn("__sign", F.lit(-1)), True)
    totals = [F.sum("__sign")]
    if not appends_only:
        row_hash = F.xxhash64(*(part for field in after.schema for part in _hashable(field)))
        totals.append(F.sum(row_hash.cast("decimal(20,0)") * F.col("__sign")))
    differs = F.greatest(F.lit(False), *(total != 0 for total in totals))
    found = both.groupBy(F.col(quoted(column)).alias("id")).agg(differs.alias("differs")).where("differs")
    return frozenset(row["id"] for row in found.collect() if row["id"] is not None)


def _hashable(field: StructField) -> list[Column]:
    """Spark's hash passes over nulls, takes -0.0 for 0.0 and refuses maps."""
    value, kind = F.col(quoted(field.name)), field.dataType
    if isinstance(kind, FloatType | DoubleType):
        return [value.isNull(), value, F.when(value == 0, value.cast("string"))]
    atomic = isinstance(kind, AtomicType) and not isinstance(kind, VariantType)
    return [value.isNull(), value if atomic else F.to_json(value)]
