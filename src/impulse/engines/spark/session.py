"""A Spark session on this machine, with Delta set up."""

import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from impulse.engines.spark.jars import delta_jars

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_LOOPBACK = "127.0.0.1"


def local_spark(settings: Mapping[str, str] | None = None) -> "SparkSession":
    """Start a session that listens on loopback only and reads and writes Delta, or return the one that is running.

    `settings` are Spark's own, such as `{"spark.driver.memory": "16g"}`, and win over ours. The first call on a
    machine fetches Delta's jars from Maven Central into `~/.cache/impulse/jars`, with Spark's resolver or else with
    `mvn`, which follows the mirrors in Maven's settings. `python -m impulse.engines.spark.jars` does so ahead of time.

    Its memory pages are 4 MB, so that small joins hold little. That limits one task to 32 GB; for more, raise
    `spark.buffer.pageSize`.

    It needs Java 17 or newer and the extra `spark`. Where PySpark 4.0, 4.1 or 4.2 and its `delta-spark` are installed
    already, no extra is needed.
    """
    chosen = _defaults(delta_jars()) | dict(settings or {})
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = _LOOPBACK
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    with no_pandas_warning():
        return SparkSession.getActiveSession() or SparkSession.Builder().config(map=dict(chosen)).getOrCreate()


@contextmanager
def no_pandas_warning() -> Iterator[None]:
    """PySpark warns about pandas 3 even where, as everywhere in this engine, only Arrow is used."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
        yield


def _defaults(jars: list[Path]) -> dict[str, str]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    class_path = os.pathsep.join(map(str, jars))
    logging = Path(__file__).with_name("log4j2.properties").as_uri()
    return {
        "spark.master": f"local[{cores}]",
        "spark.app.name": "impulse",
        "spark.driver.host": _LOOPBACK,
        "spark.driver.bindAddress": _LOOPBACK,
        "spark.connect.grpc.binding.address": _LOOPBACK,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.memory": "4g",
        # Even a tiny join holds a whole page until the JVM collects it. Spark's own size lets them fill half the heap.
        "spark.buffer.pageSize": "4m",
        "spark.driver.defaultJavaOptions": f"-XX:+UseParallelGC -Dlog4j2.configurationFile={logging}",
        "spark.driver.extraClassPath": class_path,
        "spark.executor.extraClassPath": class_path,
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        # Spark's defaults, 200 and 50 tasks, are for clusters. Here they would be most of a small run's time.
        "spark.sql.shuffle.partitions": str(2 * cores),
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.sql.sources.parallelPartitionDiscovery.threshold": "100000",
    }
