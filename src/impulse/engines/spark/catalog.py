"""Whether the files behind a name in a catalog may be opened without Spark, and where they are.

## How samples are read

The results are the same either way. `impulse plan` and `Report.plan()` say which way a run would take, and why.

- The *direct* way: each executor opens its containers' files, and nothing is shuffled. It is
  [many times](../performance.md) as fast as the design of Databricks' Impulse.
- The *general* way: Spark reads the table, and shuffles the samples by container. It is about as fast as that design.

The direct way needs the built-in DB, a Delta table whose [features we read](#tables-from-other-writers), and
credentials for its files in the Python of the driver and of the executors. If an executor fails to open a file, the run
goes on the general way. The direct way goes around a catalog, so that has a say too:

| The table is | Direct way |
|---|---|
| Given by its path, or in a warehouse | Yes |
| In `spark_catalog` | Yes, since it has no access rules but those of the files |
| In any other catalog | Only with `query_engine.direct_reads`, or `MeasurementDBConfig(direct_reads=True)` |
| A view, or has a row filter or a column mask | Never |

Set `direct_reads` to `false` if a plug-in adds rules to `spark_catalog`. Filters and masks are looked for in
`DESCRIBE TABLE EXTENDED` and in the catalog's `information_schema`. A rule that shows in neither, such as a policy by
tags, is not noticed. So allow direct reads only for those who may read the files anyway.

Where the files may be opened, an incremental run learns from the table's log which containers changed. Elsewhere it
compares two versions of the sample table. After appends that reads the id column; after an update or a delete it reads
every column. If `VACUUM` has removed files of the earlier version, every container is recomputed.
"""

from contextlib import suppress
from weakref import WeakKeyDictionary

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from impulse.engines.delta.direct import NotDirectError
from impulse.engines.spark.sql import quoted
from impulse.engines.spark.tables import SparkTable

OWN_CATALOG = "spark_catalog"
_DETAILS = "# Detailed Table Information"
# What Unity Catalog calls each kind of rule: in `DESCRIBE TABLE EXTENDED`, and in `information_schema`.
_RULES = {"a row filter": ("Row Filter", "row_filters"), "a column mask": ("# Column Masks", "column_masks")}

_seen: WeakKeyDictionary[SparkSession, set[str]] = WeakKeyDictionary()  # Names that were there when last looked up.


def location_in_catalog(table: SparkTable, allowed: bool | None, only_local: bool) -> str:
    """Return where its Delta files are, as Hadoop spells it. Raises `NotDirectError` if they must stay closed."""
    if allowed is False:
        raise NotDirectError("direct_reads is off")
    catalog = table.parts[0] if len(table.parts) == 3 else table.spark.catalog.currentCatalog()
    if not allowed and catalog.lower() != OWN_CATALOG:
        raise NotDirectError(
            f"the catalog {catalog} may have access rules that only Spark applies. If it has none, set "
            "query_engine.direct_reads"
        )
    details = _details(table)
    if "VIEW" in details.get("Type", "VIEW").upper():
        raise NotDirectError(f"{table.name} is a view")
    if details.get("Provider", "").lower() != "delta" or not details.get("Location"):
        raise NotDirectError(f"{table.name} is not a Delta table with a location")
    if only_local and not details["Location"].startswith("file:"):  # Spares the queries below.
        raise NotDirectError(f"{table.name} is not in a folder")
    for rule, (heading, listing) in _RULES.items():
        if heading in details or (catalog.lower() != OWN_CATALOG and _is_listed(table, catalog, listing)):
            raise NotDirectError(f"{table.name} has {rule}")
    return details["Location"]


def _details(table: SparkTable) -> dict[str, str]:
    """Return the headings and facts that follow the columns, one of which may be called "Location" too."""
    rows, seen = [], _seen.setdefault(table.spark, set())
    with suppress(PySparkException):  # Reading the table gives the message for users.
        # PySpark prints a stack trace for each query that fails.
        if table.sql in seen or table.spark.catalog.tableExists(table.sql):
            rows = table.spark.sql(f"DESCRIBE TABLE EXTENDED {table.sql}").collect()
    if not rows:
        seen.discard(table.sql)
        raise NotDirectError(f"the catalog does not describe {table.name}")
    seen.add(table.sql)
    names = [row[0].strip() for row in rows]
    start = len(names) - names[::-1].index(_DETAILS) if _DETAILS in names else len(names)
    headings = {name: "" for name in names if name.startswith("# ")}
    return headings | {name: row[1] or "" for name, row in zip(names[start:], rows[start:], strict=True)}


def _is_listed(table: SparkTable, catalog: str, listing: str) -> bool:
    """Whether a table of `information_schema` names it. One that is there, but cannot be read, vouches for nothing."""
    spark, name = table.spark, quoted(catalog, "information_schema", listing)
    try:
        if not spark.catalog.tableExists(name):
            return False
        schema = table.parts[-2] if len(table.parts) > 1 else spark.catalog.currentDatabase()
        wanted = {"table_schema": schema.lower(), "table_name": table.parts[-1].lower()}
        rows = spark.table(name)
        for column, value in wanted.items():
            rows = rows.where(F.lower(column) == F.lit(value))
        return bool(rows.take(1))
    except PySparkException:
        raise NotDirectError(f"{catalog}.information_schema.{listing} cannot be read") from None
