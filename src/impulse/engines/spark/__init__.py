"""The Spark engine. Its names load on first use, so that a missing PySpark gets a plain message.

## Sessions

A session needs Delta's extension and catalog, and may be one of Spark Connect. Each engine reads and updates what the
other wrote. Samples and facts stay on the executors; only the metadata tables come to the driver. Custom DBs and
solvers get Spark DataFrames, and `solve` returns one.

The session's time zone and ANSI setting change no result. A session with `spark.sql.files.ignoreMissingFiles` or
`ignoreCorruptFiles` is refused, since it would leave rows out unnoticed. So is `${` in a path or a column's name, which
Spark would substitute in SQL.

The commands `run`, `plan`, `find`, `html` and `export` take `--spark`, which uses `local_spark()`. An export then holds
each table that it writes in memory.

## Where tables are on Spark

With `spark` alone, a name is looked up in the session's catalog, and a missing sink schema is created. With
`warehouse=` too, it is the Delta table in that [warehouse](#warehouses). Spark's own catalog is called `spark_catalog`.
In a session from `local_spark()` it forgets its tables when the process ends, so use a warehouse for what you want to
keep.

A source in a catalog may be a view or a table of another format. It cannot be pinned to a version, and the run warns of
that.

## Temporary tables

Each container is evaluated once, and the results wait in a table named `__impulse_temp_*` in the sink's schema. The
report's next run drops it. `cleanup_temp_tables`, in `unity_sink` or as an argument of `run()` and `persist_results()`,
drops it right after writing. Result frames such as `event_dfs` read that table, so they last as long as it does.

Without a sink, or with a warehouse that is not a folder on the driver's machine, results wait on the executors instead.
If one of those is lost, reading them fails and the run has to be repeated. Serverless compute does not let them wait
there, so they come to the driver and must fit its memory. Give large calculated channels a sink.

## What is tested on Spark

- PySpark 4.0.0 with Delta 4.0.0 and the libraries of Databricks Runtime 17.3: NumPy 2.1.3, pandas 2.2.3, PyArrow 19.0.1
  and Pydantic 2.10.6. The app needs a newer Pydantic.
- PySpark 4.1 and 4.2 with Delta 4.4 and current libraries.

Each runs in local mode, on a cluster with a separate executor process on one machine, and through Spark Connect: with
folders, with Spark's own catalog, and with a second one made for the tests. Serverless compute is stood in for by a
Connect session that refuses to read settings, to cache and to checkpoint. Databricks, Unity Catalog, and Spark on an
object store are not tested.
"""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from impulse.engines.spark.engine import SparkEngine as SparkEngine
    from impulse.engines.spark.session import local_spark as local_spark
else:
    __getattr__, __dir__, __all__ = lazy_loader.attach(
        __name__, submod_attrs={"engine": ["SparkEngine"], "session": ["local_spark"]}
    )
