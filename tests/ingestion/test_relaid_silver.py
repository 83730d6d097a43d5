"""Silver that users have laid out anew is written correctly, or refused before anything changes."""

import json
import shutil

import polars as pl
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from impulse.errors import DataError
from impulse.ingestion import remove, tag
from tests.ingestion.failures import broken_at_each_commit
from tests.ingestion.support import TABLES, Site, write

GEARS = "time [s],speed,gear\n0,1,N\n1,1,N\n3,1,N\n4,2,D\n"


def begin(site):
    write(site.logs / "a.csv", GEARS)
    site.log("b.csv", 5, 6)
    site.log("c.csv", 7, 8)
    site.ingest(tags={"car": "a"})


def carry_on(site):
    write(site.logs / "a.csv", GEARS + "5,3,D\n")
    site.log("d.csv", 9, 9, 0)
    site.ingest(tags={"car": "b c/d", "rig": "x"})
    tag("my.silver", 2, {"car": "e"}, warehouse=site.warehouse)
    remove("my.silver", 3, warehouse=site.warehouse)


def rewrite(site, name, change=lambda rows: rows, properties=(), **options):
    table = DeltaTable(site.path(name))
    rows, properties = change(pa.table(table.scan())), table.metadata().configuration | dict(properties)
    shutil.rmtree(site.path(name))
    DeltaTable.create(site.path(name), rows.schema, configuration=properties, raise_if_key_not_exists=False, **options)
    write_deltalake(site.path(name), rows, mode="append")


def content(site):
    """Return the rows whatever the order of the columns, through a reader that knows all of Delta's features."""
    tables = {name: pl.DataFrame(pa.table(DeltaTable(site.path(name)).scan())) for name in TABLES}
    tables["container_metrics"] = tables["container_metrics"].drop("timestamp", "file_path")
    return {name: sorted(repr(sorted(row.items())) for row in rows.to_dicts()) for name, rows in tables.items()}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    begin(site := Site(tmp_path_factory.mktemp("plain")))
    carry_on(site)
    assert site.speeds() == {1: [1, 2, 3, 1, 0], 2: [5, 6], 4: [9, 0]}  # 1 and 0 are the codes of texts.
    return content(site)


def files(site):
    return {path: path.stat().st_size for path in site.warehouse.rglob("*")}


@pytest.mark.parametrize(
    "layout",
    [
        lambda name: {"partition_by": ["container_id"]},
        lambda name: {"partition_by": {"channels": ["channel_id"], "container_metrics": ["car"]}.get(name)},
        lambda name: {"change": lambda rows: rows.select(rows.column_names[::-1])},
        lambda name: {"properties": {"delta.enableChangeDataFeed": "true"}},
    ],
    ids=["by container", "by channel and tag", "columns reversed", "change data feed"],
)
def test_layouts_that_are_written(site, expected, layout):
    begin(site)
    for name in TABLES:
        rewrite(site, name, **layout(name))
    carry_on(site)
    assert content(site) == expected
    (report := site.report()).run()
    assert report.table("histogram_fact").sort("container_id")["hist_value"].to_list() == [5, 1, 2]


def test_a_failure_in_a_partitioned_table_is_finished_once(site, monkeypatch):
    site.ingest(site.log("a.csv", 1))
    rewrite(site, "channels", partition_by=["container_id"])
    site.log("a.csv", 1, 2)
    for _ in broken_at_each_commit(site, monkeypatch, site.ingest):
        site.ingest()
        assert site.speeds() == {1: [1, 2]}


def test_a_column_of_ones_own_outlives_a_replace_and_a_retag(site):
    begin(site)
    rewrite(site, "container_metrics", lambda rows: rows.append_column("mass", [[1.5, 2.5, 3.5]]))
    carry_on(site)
    assert site.table("container_metrics")["mass"].to_list() == [1.5, 2.5, None]


def with_feature(feature):
    """Commit the protocol that Spark would. delta-rs cannot turn these features on."""

    def change(site, name):
        protocol = {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": ["domainMetadata", feature]}
        commit = site.path(name) / "_delta_log" / f"{DeltaTable(site.path(name)).version() + 1:020}.json"
        commit.write_text(json.dumps({"protocol": protocol}))

    return change


def narrow_ids(rows):
    return rows.set_column(0, "container_id", rows["container_id"].cast(pa.int32()))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("channels", with_feature("clustering"), "clustering"),
        ("container_metrics", with_feature("rowTracking"), "rowTracking"),
        ("channel_metrics", {"properties": {"delta.columnMapping.mode": "name"}}, "columnMapping"),
        ("container_tags", {"properties": {"delta.appendOnly": "true"}}, "delta.appendOnly"),
        ("channels", lambda site, name: DeltaTable(site.path(name)).alter.add_constraint({"low": "value < 9"}), "low"),
        ("channels", {"change": narrow_ids}, "container_id as Int32"),
        ("channel_metrics", {"change": lambda rows: rows.drop_columns("unit")}, "no column unit"),
        ("channels", {"partition_by": ["value"]}, "partitions by value"),
    ],
)
def test_layouts_that_are_refused(site, name, change, message):
    begin(site)
    change(site, name) if callable(change) else rewrite(site, name, **change)
    before = files(site)
    site.log("d.csv", 9)
    for writer in (site.ingest, lambda: remove("my.silver", 1, warehouse=site.warehouse)):
        with pytest.raises(DataError, match=f"cannot write my.silver.{name}.*{message}.*Nothing was changed"):
            writer()
    assert files(site) == before


@pytest.mark.spark
def test_rows_that_spark_deleted_by_deletion_vectors_stay_deleted(tmp_path, spark):
    begin(site := Site(tmp_path / "with a blank"))
    table = f"delta.`{site.path('channels')}`"
    spark.sql(f"ALTER TABLE {table} SET TBLPROPERTIES (delta.enableDeletionVectors = true)")
    spark.sql(f"OPTIMIZE {table}")
    spark.sql(f"DELETE FROM {table} WHERE value = 5")
    assert list(site.path("channels").glob("deletion_vector*"))
    carry_on(site)
    is_speed = f"channel_id = (SELECT min(channel_id) FROM {table})"
    rows = spark.sql(f"SELECT container_id, value FROM {table} WHERE {is_speed} ORDER BY 1, tstart").collect()
    assert [tuple(row) for row in rows] == [(1, 1), (1, 2), (1, 3), (2, 6), (4, 9), (4, 0)]
