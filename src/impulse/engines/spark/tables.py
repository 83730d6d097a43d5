"""One table as Spark reaches it, by its name in the catalog or by its path."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql import functions as F

from impulse.engines.delta.tables import MANY_FILES, SMALL_FILE_BYTES, refuse_half_changed, refuse_newer_format
from impulse.engines.protocol import CREATED_AT, Scope, Snapshot
from impulse.engines.spark.failures import plain_errors
from impulse.engines.spark.sql import one_of, quoted, type_name
from impulse.errors import TableNotFoundError, suggest

_MISSING = re.compile(
    r"\[(TABLE_OR_VIEW_NOT_FOUND|SCHEMA_NOT_FOUND|\w*CATALOG_NOT_FOUND|NO_SUCH_CATALOG\w*|REQUIRES_SINGLE_PART_NAMESPACE"
    r"|PATH_NOT_FOUND|DELTA_PATH_DOES_NOT_EXIST|DELTA_TABLE_NOT_FOUND|DELTA_MISSING_DELTA_TABLE)\]"
)
_RACE = re.compile(r"\[(DELTA_CONCURRENT_|DELTA_PROTOCOL_CHANGED|TABLE_OR_VIEW_ALREADY_EXISTS)")
_ATTEMPTS = 4


@dataclass(frozen=True)
class SparkTable:
    spark: SparkSession
    name: str  # As the user wrote it.
    parts: tuple[str, ...] = ()  # Of its name in the catalog, if it is reached that way.
    location: str = ""  # Otherwise its path or URL.
    folder: Path | None = None  # The location, if this process sees the same files there as Spark.

    @property
    def sql(self) -> str:
        return quoted(*self.parts) if self.parts else quoted("delta", self.location)

    def read(self, at: int | None = None) -> DataFrame:
        reader = self.spark.read if at is None else self.spark.read.option("versionAsOf", at)
        with plain_errors(f"read {self.name}"):
            try:
                frame = reader.table(self.sql) if self.parts else reader.format("delta").load(self.location)
                _ = frame.schema  # Spark Connect looks a table up no sooner.
            except AnalysisException as error:
                if _MISSING.search(str(error)):
                    raise TableNotFoundError(f"Cannot read {self.name}. {self._not_found()}") from None
                raise
        return frame

    def _not_found(self) -> str:
        if not self.parts:
            return f"There is no Delta table at {self.location}."
        beside = tables_in(self.spark, self.parts[:-1])
        hint = suggest(self.parts[-1], beside) if beside else "For tables in a folder, pass `warehouse=` as well."
        return f"The Spark session's catalog has no such table. {hint}"

    def detail(self) -> Row | None:
        """Return what `DESCRIBE DETAIL` says, or None for a view or another format."""
        self.read()
        if self.parts and self.spark.catalog.getTable(self.sql).tableType in ("VIEW", "TEMPORARY"):
            return None
        with suppress(AnalysisException):
            detail = self.spark.sql(f"DESCRIBE DETAIL {self.sql}")
            row = detail.select("format", "id", "numFiles", "sizeInBytes", "properties").collect()[0]
            if row["format"] == "delta":
                refuse_newer_format(self.name, row["properties"])
                refuse_half_changed(self.name, row["properties"])
                return row
        return None

    def is_fragmented(self) -> bool:
        """Whether there are many more files than the table's size calls for."""
        detail = self.detail()
        return bool(detail and detail["numFiles"] - detail["sizeInBytes"] // SMALL_FILE_BYTES > MANY_FILES)

    def history(self, limit: int | None = None) -> DataFrame:
        return self.spark.sql(f"DESCRIBE HISTORY {self.sql}" + (f" LIMIT {limit}" if limit else ""))

    def pin(self) -> Snapshot | None:
        detail = self.detail()
        return None if detail is None else Snapshot(detail["id"], self.history(1).select("version").collect()[0][0])

    def replace(self, rows: DataFrame, scope: Scope | None) -> None:
        """See `Engine.replace`."""
        now = F.lit(datetime.now(UTC).isoformat()).cast("timestamp")
        rows = rows.withColumn(CREATED_AT, F.coalesce(CREATED_AT, now) if CREATED_AT in rows.columns else now)
        if scope is None:
            self.write(rows, "overwrite", overwriteSchema="true", partitionOverwriteMode="static")
        elif condition := " OR ".join(one_of(column, ids) for column, ids in scope.any_of.items() if ids):
            self.write(rows, "overwrite", replaceWhere=condition)
        else:
            self.write(rows, "append")

    def write(self, rows: DataFrame, mode: str, **options: str) -> None:
        if "replaceWhere" not in options:
            options |= self._prepare(rows)
        writer = _with_plain_types(rows).write.format("delta").mode(mode).options(**options)
        for attempt in count(1):
            try:
                return writer.saveAsTable(self.sql) if self.parts else writer.save(self.location)
            except Exception as error:  # Rivals for a lock write its table at once. A commit that lost left nothing.
                if attempt == _ATTEMPTS or not _RACE.search(str(error)):
                    raise

    def _prepare(self, rows: DataFrame) -> dict[str, str]:
        """Create the schema if need be, and return the properties for a new table."""
        if self.parts[:-1] and not self.spark.catalog.databaseExists(schema := quoted(*self.parts[:-1])):
            self.spark.sql(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        # Some platforms turn deletion vectors on by default, and the embedded engine could not write such a table.
        properties = {"delta.enableDeletionVectors": "false"}
        if needs_mapping(rows):
            properties["delta.columnMapping.mode"] = "name"
            with suppress(TableNotFoundError):  # Properties given to a writer reach only a table that it creates.
                self.read()
                self.spark.sql(f"ALTER TABLE {self.sql} SET TBLPROPERTIES (delta.columnMapping.mode = 'name')")
        return properties


def _with_plain_types(rows: DataFrame) -> DataFrame:
    """Through Spark Connect, Delta would record a string as "string collate UTF8_BINARY", which is no Delta type."""
    named = ((quoted(field.name), type_name(field.dataType)) for field in rows.schema.fields)
    return rows.selectExpr(*(f"CAST({name} AS {kind}) AS {name}" for name, kind in named))


def needs_mapping(rows: DataFrame) -> bool:
    """Whether a column has a name that Spark writes only with column mapping."""
    return any(re.search(r"[ ,;{}()\n\t=]", column) for column in rows.columns)


def tables_in(spark: SparkSession, schema: tuple[str, ...]) -> list[str]:
    """Return the names of a schema's tables, or none if there is no such schema."""
    with suppress(AnalysisException):
        if schema and spark.catalog.databaseExists(quoted(*schema)):
            rows = spark.sql(f"SHOW TABLES IN {quoted(*schema)}").collect()
            return [row["tableName"] for row in rows if not row["isTemporary"]]
    return []
