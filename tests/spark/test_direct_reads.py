"""Reading the files of tables that Spark has written and changed gives what Spark itself reads."""

import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

import impulse as im
from impulse.engines import engine_for
from impulse.engines.protocol import Changes

FEATURES = "TBLPROPERTIES (delta.enableDeletionVectors = true, delta.columnMapping.mode = 'name')"
OTHER_CATALOG = """
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.v2.V2SessionCatalog;

/** The tables of spark_catalog under another name. */
public class OtherCatalog extends org.apache.spark.sql.delta.catalog.DeltaCatalog {
    public OtherCatalog() { setDelegateCatalog(new V2SessionCatalog(SparkSession.active().sessionState().catalog())); }
    public String name() { return "other"; }
}
"""


@pytest.fixture(scope="module")
def warehouse(spark, tmp_path_factory):
    """`channels` has deleted and updated rows, and renamed and dropped columns. `cloned` has lost and gained more."""
    root = tmp_path_factory.mktemp("tables") / "Prüfstand 2"
    for statement in (
        f"CREATE SCHEMA edited LOCATION '{root}/spark_catalog/edited'",
        f"CREATE TABLE edited.containers USING delta {FEATURES} AS SELECT id AS container_id FROM range(1, 5)",
        "CREATE TABLE edited.listed USING delta AS SELECT id AS container_id, 1 AS channel_id, 'a' AS channel_name "
        "FROM range(1, 5)",
        f"CREATE TABLE edited.channels USING delta {FEATURES} AS SELECT 1 + id div 100 AS run, CAST(id % 2 AS int) AS "
        "channel_id, id AS tstart, id + 1 AS tend, -1D AS value, id * 1D AS reading FROM range(0, 300, 1, 2)",
        "DELETE FROM edited.channels WHERE tstart % 7 = 0",
        "ALTER TABLE edited.channels DROP COLUMN value",
        "ALTER TABLE edited.channels RENAME COLUMN reading TO value",
        "ALTER TABLE edited.channels RENAME COLUMN run TO container_id",
        "UPDATE edited.channels SET value = 0.5 WHERE tstart IN (1, 201)",
        f"CREATE TABLE edited.cloned SHALLOW CLONE edited.channels LOCATION '{root}/spark_catalog/edited/cloned'",
        "DELETE FROM edited.cloned WHERE tstart BETWEEN 3 AND 9",
        "INSERT INTO edited.cloned VALUES (4, 1, 0, 1, 4D)",
        "CREATE VIEW edited.seen AS SELECT * FROM edited.channels WHERE container_id = 1",
    ):
        spark.sql(statement)
    return root


def copying(spark, warehouse, table, catalog="spark_catalog", **query_engine):
    names = {"container_metrics_table": "containers", "channel_metrics_table": "listed", "channels_uri": table}
    source = {key: f"{catalog}.edited.{name}" for key, name in names.items()}
    config = {"source": source, "query_engine": query_engine, "measurement_dimensions": ["container_id"]}
    report = im.Report("r", spark, config=config, warehouse=warehouse)
    report.add_calculated_channel(im.CalculatedChannel("b", report.query.channel(channel_name="a"), {"name": "b"}))
    return report


def assert_read_as_by_spark(spark, report, table, way="the direct way"):
    columns = ["container_id", "tstart", "tend", "value"]
    expected = spark.table(f"edited.{table}").where("channel_id = 1").select(columns).collect()
    assert report.plan().reading.startswith(way)
    report.run()
    assert sorted(report.table("calculated_channel_fact")[columns].rows()) == sorted(map(tuple, expected)) != []


@pytest.mark.parametrize("table", ["channels", "cloned"])
@pytest.mark.only_in_full  # CI runs it on Spark 4.0.
def test_by_name_and_in_a_folder(spark, warehouse, table):
    assert list(warehouse.glob(f"*/*/{table}/**/deletion_vector_*.bin"))
    for place in (spark, None), (None, warehouse):
        assert_read_as_by_spark(spark, copying(*place, table), table)


def test_in_an_object_store(spark, warehouse, bucket):
    prefix = "test bench/ü"
    for file in warehouse.rglob("*"):
        if not file.is_file() or (file.parent.name == "_delta_log" and file.suffix != ".json"):
            continue
        content = file.read_bytes()
        if file.suffix == ".json":  # The clone's paths must lead into the store too. Its checkpoint's would not.
            here = f"file:{warehouse}".replace(" ", "%20")
            content = content.replace(here.encode(), f"s3://bucket/{quote(prefix)}".encode())
        bucket.put_object(Key=f"{prefix}/{file.relative_to(warehouse)}", Body=content)
    assert any(b'"path":"s3://' in one.get()["Body"].read() for one in bucket.objects.all())
    for table in ("channels", "cloned"):
        assert_read_as_by_spark(spark, copying(None, f"s3://bucket/{prefix}", table), table)


def test_the_log_tells_what_changed_with_no_sample_read(spark, warehouse, schema):
    engine, table = engine_for(spark), f"{schema}.t"
    spark.sql(f"CREATE SCHEMA {schema}")
    spark.sql(f"CREATE TABLE {table} SHALLOW CLONE edited.channels")
    before = engine.pin(table)
    spark.sql(f"INSERT INTO {table} VALUES (9, 1, 0, 1, 4D)")
    spark.sparkContext.setLocalProperty("spark.jobGroup.id", schema)
    try:
        assert engine.changes(table, before, engine.pin(table), "container_id") == Changes(frozenset({9}))
        assert not spark.sparkContext.statusTracker().getJobIdsForGroup(schema)
    finally:
        spark.sparkContext.setLocalProperty("spark.jobGroup.id", None)


@pytest.mark.filterwarnings("ignore:Cannot pin")
def test_a_view_or_the_setting_rules_it_out(spark, warehouse):
    why = "the general way, because spark_catalog.edited.seen is a view"
    assert_read_as_by_spark(spark, copying(spark, None, "seen", direct_reads=True), "seen", why)
    assert "because direct_reads is off" in str(copying(spark, None, "channels", direct_reads=False).plan())


@pytest.fixture
def other_catalog(spark, settings, tmp_path):
    import pyspark

    from impulse.engines.spark.jars import delta_jars

    if not (javac := shutil.which("javac")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("A second catalog needs javac.")
    (tmp_path / "OtherCatalog.java").write_text(OTHER_CATALOG)
    jars = os.pathsep.join(map(str, [*delta_jars(), Path(pyspark.__file__).with_name("jars") / "*"]))
    subprocess.run([javac, "-proc:none", "-cp", jars, "OtherCatalog.java"], cwd=tmp_path, check=True)
    jar = Path(shutil.make_archive(tmp_path / "catalog", "zip", tmp_path, "OtherCatalog.class"))
    spark.sql(f"ADD JAR '{jar.rename(jar.with_suffix('.jar'))}'")
    settings({"spark.sql.catalog.other": "OtherCatalog"})
    yield
    spark.sql("DROP SCHEMA IF EXISTS information_schema CASCADE")


def test_another_catalog_needs_the_setting_and_no_rules(spark, warehouse, other_catalog):
    def allowed(table):
        return copying(spark, None, table, "other", direct_reads=True)

    why = "the general way, because the catalog other may have access rules"
    assert_read_as_by_spark(spark, copying(spark, None, "channels", "other"), "channels", why)
    assert_read_as_by_spark(spark, allowed("channels"), "channels")
    spark.sql("CREATE SCHEMA information_schema")
    for listing, table, rule in (
        ("row_filters", "channels", "a row filter"),
        ("column_masks", "cloned", "a column mask"),
    ):
        assert allowed(table).plan().reading.startswith("the direct way")
        spark.sql(
            f"CREATE TABLE information_schema.{listing} USING parquet "
            f"AS SELECT 'other' AS table_catalog, 'edited' AS table_schema, '{table}' AS table_name"
        )
        assert allowed(table).plan().reading == f"the general way, because other.edited.{table} has {rule}"
