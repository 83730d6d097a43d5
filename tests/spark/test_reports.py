"""Whole reports on Spark, against the embedded engine."""

import subprocess
import sys

import polars as pl
import pytest

import impulse
from impulse.cli.main import main
from tests.spark.every_entity import SILVER, assert_same_gold, blank, every_entity, one_histogram, record
from tests.support.shared import ROOT, SHARED, needs_shared


@pytest.fixture
def warehouse(tmp_path):
    return tmp_path / "warehouse"


@pytest.fixture
def schemas(warehouse):
    return warehouse / "spark_catalog"


@needs_shared
@pytest.mark.only_in_full  # CI runs it on Spark 4.0.
def test_both_engines_give_the_same_gold_on_real_drives(spark, warehouse, schemas, settings):
    settings({"spark.sql.ansi.enabled": "false"})  # All other tests run with it.
    impulse.ingest([SHARED / "data" / "kit-obd"], "spark_catalog.silver", warehouse=warehouse)
    every_entity(None, warehouse, "embedded").run()
    every_entity(spark, warehouse, "on_spark").run()
    assert_same_gold(schemas / "on_spark", schemas / "embedded")
    assert every_entity(spark, warehouse, "embedded").plan(is_incremental=True).up_to_date
    assert every_entity(None, warehouse, "on_spark").plan(is_incremental=True).up_to_date
    for table in ("r_event_dimension", "r_event_instance_fact"):
        ours, theirs = (
            spark.read.format("delta").load(f"{schemas}/{gold}/{table}") for gold in ("on_spark", "embedded")
        )
        assert sorted(ours.drop("_created_at").collect()) == sorted(theirs.drop("_created_at").collect())


@pytest.mark.parametrize(
    "layout",
    [
        "TBLPROPERTIES (delta.enableDeletionVectors = true)",
        "PARTITIONED BY (channel_id) TBLPROPERTIES (delta.columnMapping.mode='name', delta.enableDeletionVectors=true)",
        "PARTITIONED BY (container_id, channel_id)",
    ],
    ids=["deletion vectors", "column mapping", "partitions"],
)
def test_both_engines_read_silver_that_spark_changed(spark, warehouse, schemas, layout):
    record(warehouse, 1, 2)
    plain = (channels := schemas / "silver" / "channels").rename(schemas / "plain")
    spark.sql(f"CREATE TABLE delta.`{channels}` USING delta {layout} AS SELECT * FROM delta.`{plain}`")
    one_histogram(None, warehouse, "gold").run()
    before = one_histogram(None, warehouse, "gold").table("histogram_fact").sort("container_id", "bin_id")
    first = before["container_id"].min()
    spark.sql(f"DELETE FROM delta.`{channels}` WHERE container_id = {first} AND value >= 2000")
    assert before["hist_value"].min() > 0
    expected = before["hist_value"].scatter(2, 0.0)
    for session, gold in (spark, "gold"), (None, "fresh"):
        (report := one_histogram(session, warehouse, gold)).run(is_incremental=True)
        assert report.table("histogram_fact").sort("container_id", "bin_id")["hist_value"].equals(expected)


@pytest.mark.only_in_full  # The cluster has one through Connect.
def test_incremental_runs_in_sparks_catalog(spark, warehouse, schemas):
    def run(**options):
        (report := one_histogram(spark, None, "gold")).run(is_incremental=True, **options)
        return report

    def staged():
        return spark.sql("SHOW TABLES IN gold LIKE '__impulse_temp_*'").count()

    record(warehouse, 1)
    spark.sql("CREATE SCHEMA silver")
    spark.sql(f"CREATE SCHEMA gold LOCATION '{schemas}/gold'")
    for table in SILVER:
        spark.sql(f"CREATE TABLE silver.{table} USING delta LOCATION '{schemas}/silver/{table}'")
    first = run().table("histogram_fact")
    assert staged() == 1
    record(warehouse, 2)
    second = run(cleanup_temp_tables=True)
    assert len(second.summary.containers) == 1
    assert staged() == 0
    assert set(first.rows()) < set(second.table("histogram_fact").rows())  # With their `_created_at`.
    assert one_histogram(spark, None, "gold").plan(is_incremental=True).up_to_date
    one_histogram(None, warehouse, "embedded").run()
    assert_same_gold(schemas / "gold", schemas / "embedded")


def test_a_failing_udf_reads_the_same_on_both_engines(spark, warehouse):
    @impulse.udf
    def broken(series):
        return series * (1 // int(len(series) == 0))

    record(warehouse, 1)
    errors = []
    for session in (None, spark):
        query = blank(session, warehouse, "gold").query
        with pytest.raises(impulse.UserFunctionError, match=r"broken.*container") as caught:
            query.select(broken(query.channel(channel_name="Engine RPM")).max()).solve(session)
        errors.append((str(caught.value), repr(caught.value.__cause__)))
    assert errors[0] == errors[1]


def test_all_but_spark_works_without_pyspark(warehouse):
    script = f"""
import sys
sys.modules.update(pyspark=None, delta=None, py4j=None)
import impulse, impulse.schema
from tests.spark.every_entity import every_entity, record
for name in impulse.__all__:
    getattr(impulse, name)
record({str(warehouse)!r}, 1)
(report := every_entity(None, {str(warehouse)!r}, "gold")).run()
print(len(report.table("event_dimension")))
impulse.local_spark()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "5\n", done.stderr
    assert "Install Impulse with its extra" in done.stderr.splitlines()[-1]


def test_missing_java_is_said_plainly(spark_installed, tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(impulse.ImpulseError, match="needs Java 17"):
        impulse.local_spark()


def test_the_commands_that_read_take_spark(spark, warehouse, tmp_path, capsys):
    def said(*arguments):
        spark.sparkContext.setLocalProperty("spark.jobGroup.id", group := str(arguments))
        try:
            assert main([*map(str, arguments), "--warehouse", str(warehouse)]) == 0
        finally:
            spark.sparkContext.setLocalProperty("spark.jobGroup.id", None)
        assert bool(spark.sparkContext.statusTracker().getJobIdsForGroup(group)) == ("--spark" in arguments)
        return capsys.readouterr().out

    record(warehouse, 1)
    report = one_histogram(None, warehouse, "gold")
    report.add_event(impulse.BasicEvent("high", report.query.channel(channel_name="Engine RPM") > 3000))
    report.run()
    search = "find", "spark_catalog.silver", "channel('Engine RPM') > 3000"
    assert "hits in 1 recording" in said(*search, "--spark") == said(*search)
    said("export", "spark_catalog.gold.r", "-o", tmp_path / "out", "--table", "histogram_fact", "--spark")
    assert pl.read_csv(tmp_path / "out/histogram_fact.csv")["hist_value"].sum() == pytest.approx(119.5)
    for folder, engine in ("there", ["--spark"]), ("here", []):
        said("export", "spark_catalog.gold.r", "-o", tmp_path / folder, "--event", "high", "--longest", 1, *engine)
    here, there = ({file.name: file.read_text() for file in (tmp_path / one).iterdir()} for one in ("here", "there"))
    assert here == there and len(here) == 2
    said("html", "spark_catalog.gold.r", "-o", tmp_path / "page.html", "--spark")
    assert "rpm" in (tmp_path / "page.html").read_text()
