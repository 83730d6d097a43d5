"""Reports on a cluster whose executor is a process of its own, first directly and then through Spark Connect.

test_cluster.py runs this file in a new interpreter, since one interpreter holds only one kind of session.
"""

import os
import shutil
import socket
import sys
from pathlib import Path

import pyarrow as pa
import pytest

import impulse
from impulse.engines import engine_for
from tests.spark.every_entity import SILVER, assert_same_gold, blank, every_entity, one_histogram, record
from tests.support.spark_fixtures import TINY_DATA


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    record(folder := tmp_path_factory.mktemp("cluster") / "warehouse", 1, 2, 3)
    every_entity(None, folder, "embedded").run()
    return folder


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    import pyspark

    home = tmp_path_factory.mktemp("spark-home")  # Workers write below it.
    for part in ("bin", "jars", "python"):
        (home / part).symlink_to(Path(pyspark.__file__).with_name(part))
    os.environ.update(SPARK_HOME=str(home), SPARK_SCALA_VERSION="2.13")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "spark.master": "local-cluster[1,2,1024]",
        "spark.task.maxFailures": "1",
        "spark.executor.extraJavaOptions": TINY_DATA["spark.driver.extraJavaOptions"],
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.port": str(port),
        "spark.sql.warehouse.dir": str(home / "tables"),
    }
    session = impulse.local_spark(TINY_DATA | settings)
    yield session
    os.environ.pop("SPARK_CONNECT_MODE_ENABLED", None)
    session.stop()


@pytest.fixture(scope="module")
def connect(cluster):
    yield from connected(cluster)


@pytest.fixture
def serverless(cluster, monkeypatch):
    """A session that refuses what Databricks' serverless compute does. Connect has no RDD or sparkContext anyway."""
    from pyspark.errors.exceptions.connect import AnalysisException
    from pyspark.sql.connect.conf import RuntimeConf
    from pyspark.sql.connect.dataframe import DataFrame

    def refuse(*arguments, **options):
        raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS] This is not supported on serverless compute.")

    def get(conf, key, *default):
        is_pysparks = sys._getframe(1).f_globals["__name__"].startswith("pyspark.")
        return readable(conf, key, *default) if is_pysparks or key == "spark.sql.session.timeZone" else refuse()

    readable = RuntimeConf.get
    monkeypatch.setattr(RuntimeConf, "get", get)
    monkeypatch.setattr(RuntimeConf, "set", refuse)
    for method in ("localCheckpoint", "checkpoint", "cache", "persist", "unpersist"):
        monkeypatch.setattr(DataFrame, method, refuse)
    yield from connected(cluster)


def connected(cluster):
    from pyspark.sql.connect.session import SparkSession

    address = f"sc://127.0.0.1:{cluster.conf.get('spark.connect.grpc.binding.port')}"
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    session = SparkSession.builder.remote(address).create()
    yield session
    session.client.close()


def top_rpm(session, warehouse, convert=lambda rpm: rpm):
    query = blank(session, warehouse, "unused").query
    frame = query.select(convert(query.channel(channel_name="Engine RPM")).max().alias("top")).solve(session)
    return [row["top"] for row in frame.collect()]


@pytest.mark.only_in_full
def test_every_entity_on_a_cluster(cluster, warehouse):
    every_entity(cluster, warehouse, "cluster").run()
    assert_same_gold(warehouse / "spark_catalog/cluster", warehouse / "spark_catalog/embedded")


@pytest.mark.only_in_full
def test_executors_need_the_same_package(cluster, warehouse, tmp_path, monkeypatch):
    def with_path(name):
        monkeypatch.setitem(cluster.sparkContext.environment, "PYTHONPATH", str(tmp_path / name))
        return top_rpm(cluster, warehouse)

    for name in ("same", "other"):
        shutil.copytree(Path(impulse.__file__).parent, tmp_path / name / "impulse")
    with (tmp_path / "other/impulse/errors.py").open("a") as file:
        file.write("EDITED = True\n")
    (tmp_path / "none").mkdir()
    (tmp_path / "none/sitecustomize.py").write_text("import sys; sys.modules['impulse'] = None")
    assert with_path("same") == [3100] * 3
    with pytest.raises(impulse.ImpulseError, match=r"executors cannot run Impulse.*another version"):
        with_path("other")
    with pytest.raises(impulse.ImpulseError, match=r"executors cannot run Impulse.*No module named"):
        with_path("none")


def test_rows_in_several_chunks_reach_a_connect_server(connect):
    rows = pa.table({"n": pa.chunked_array([[1], [2, 3]])})
    assert engine_for(connect).from_arrow(rows).count() == 3


@pytest.mark.only_in_full
def test_every_entity_through_connect(connect, warehouse):
    every_entity(connect, warehouse, "connect").run(cleanup_temp_tables=True)
    assert_same_gold(warehouse / "spark_catalog/connect", warehouse / "spark_catalog/embedded")
    assert not list(warehouse.glob("*/connect/__impulse_temp_*"))
    assert top_rpm(connect, warehouse) == [3100] * 3


def test_the_catalog_as_on_serverless_compute(serverless, warehouse):
    def seconds(report):
        return report.table("histogram_fact")["hist_value"].sum()

    connect = serverless
    connect.sql("CREATE SCHEMA silver")
    for table in SILVER:
        connect.sql(f"CREATE TABLE silver.{table} USING delta LOCATION '{warehouse}/spark_catalog/silver/{table}'")
    (full := one_histogram(connect, None, "gold")).run()
    assert seconds(full) == pytest.approx(3 * 119.5)
    assert top_rpm(connect, None) == [3100] * 3
    record(warehouse, 4)
    as_in_other_catalogs = {"query_engine": {"direct_reads": False}}
    (incremental := one_histogram(connect, None, "gold", **as_in_other_catalogs)).run(is_incremental=True)
    assert list(incremental.summary.containers.values()) == ["new"]
    (sinkless := one_histogram(connect, None, "gold", unity_sink=None, **as_in_other_catalogs)).run()
    assert seconds(incremental) == seconds(sinkless) == pytest.approx(4 * 119.5)
    with pytest.raises(impulse.UserFunctionError, match=r"lambda.*container") as caught:
        top_rpm(connect, None, impulse.udf(lambda rpm: rpm * (1 // int(len(rpm) == 0))))
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
