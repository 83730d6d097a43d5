"""Reading and writing tables, in a folder and in Spark's catalog."""

import shutil
from datetime import UTC, date, datetime, timedelta

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import impulse.schema
from impulse.engines import engine_for
from impulse.engines.protocol import CREATED_AT, Scope
from impulse.errors import DataError, DefinitionError, StorageError, TableNotFoundError

EVERY_TYPE = pa.table(
    {
        "id": pa.array([2**62 + 1], pa.int64()),
        "small": pa.array([None], pa.int32()),
        "text": pa.array(["ü"], pa.large_string()),
        "instant": pa.array([datetime(2025, 3, 30, 1, 30, 0, 7, tzinfo=UTC)], pa.timestamp("us", "Europe/Berlin")),
        "wall_clock": [datetime(2025, 9, 28, 3, 0)],  # The session's zone skips this hour.
        "day": [date(2025, 1, 1)],
        "bins": [[0.5, None]],
        "attributes": pa.array([[("a", "b")]], pa.map_(pa.string(), pa.string())),
    }
)


def through_spark(engine, rows):
    """Return a frame that the engine cannot take back to the driver."""
    return engine.from_arrow(rows).select("*")


def stored(engine, table, at=None):
    return engine.to_arrow(engine.scan(table, at)).drop_columns(CREATED_AT).to_pylist()


def test_values_survive_spark_whatever_its_time_zone(in_catalog):
    back = in_catalog.to_arrow(through_spark(in_catalog, EVERY_TYPE))
    assert back.to_pylist() == EVERY_TYPE.to_pylist()
    assert back.schema == in_catalog.schema(in_catalog.from_arrow(EVERY_TYPE))
    assert back.schema.field("instant").type.tz == "UTC"


def test_a_table_may_be_empty(in_catalog):
    empty = pa.table({"ids": pa.array([], pa.large_list(pa.int64()))})
    assert in_catalog.from_arrow(empty).collect() == []


def test_a_frame_made_on_the_driver_comes_back_without_a_job(spark, in_catalog):
    spark.sparkContext.setLocalProperty("spark.jobGroup.id", "round trip")
    try:
        assert in_catalog.to_arrow(in_catalog.from_arrow(EVERY_TYPE)).to_pylist() == EVERY_TYPE.to_pylist()
        assert not spark.sparkContext.statusTracker().getJobIdsForGroup("round trip")
    finally:
        spark.sparkContext.setLocalProperty("spark.jobGroup.id", None)


def test_engines_take_turns_on_one_table(spark, in_folder, tmp_path, settings):
    settings({"spark.databricks.delta.properties.defaults.enableDeletionVectors": "true"})
    embedded, second = engine_for(None, tmp_path), EVERY_TYPE.set_column(0, "id", pa.array([2]))
    in_folder.replace("c.s.by_spark", through_spark(in_folder, EVERY_TYPE), None)
    embedded.replace("c.s.by_embedded", EVERY_TYPE, None)
    logs = [DeltaTable(tmp_path / "c/s" / name) for name in ("by_spark", "by_embedded")]
    assert logs[0].schema().to_json() == logs[1].schema().to_json()
    for log, table in zip(logs, ("c.s.by_spark", "c.s.by_embedded"), strict=True):
        embedded.replace(table, second, Scope({"id": [2]}))
        in_folder.replace(table, through_spark(in_folder, EVERY_TYPE), Scope({"id": [2**62 + 1]}))
        embedded.replace(table, second, Scope({"id": [2]}))
        by_delta = spark.read.format("delta").load(log.table_uri)
        for engine, frame in (
            (embedded, embedded.scan(table)),
            (in_folder, in_folder.scan(table)),
            (in_folder, by_delta),
        ):
            rows = engine.to_arrow(frame).sort_by("id")
            assert rows.drop_columns(CREATED_AT).to_pylist() == second.to_pylist() + EVERY_TYPE.to_pylist()
            assert all(abs(datetime.now(UTC) - at) < timedelta(minutes=9) for at in rows[CREATED_AT].to_pylist())
        assert in_folder.pin(table) == embedded.pin(table)
        assert in_folder.pin(table).version == 3


def test_replacing_in_the_catalog(in_catalog, schema, settings):
    settings({"spark.sql.parser.escapedStringLiterals": "true"})
    table, odd = f"{schema}.t", ["it's", "back\\", "${spark.app.name}", "') OR true --"]
    in_catalog.replace(table, pa.table({"old": [1]}), None)
    in_catalog.replace(table, pa.table({"id": [*odd, "impulse", "x"], "n": [1, 1, 1, 1, 1, 2]}), None)
    before = in_catalog.pin(table)
    in_catalog.replace(table, pa.table({"id": ["it's"], "n": [3]}), Scope({"id": odd, "n": [2]}))
    in_catalog.replace(table, pa.table({"id": ["z"], "n": [4]}), Scope())
    assert sorted(tuple(row.values()) for row in stored(in_catalog, table)) == [("impulse", 1), ("it's", 3), ("z", 4)]
    assert in_catalog.pin(table).version == before.version + 2
    assert len(stored(in_catalog, table, before.version)) == 6


def test_a_column_name_may_have_spaces(in_folder, in_catalog, schema, tmp_path):
    rows, table = pa.table({"id": [1], "test rig (no.)": ["a"]}), f"{schema}.t"
    for engine in (in_folder, in_catalog):
        engine.replace(table, rows.select(["id"]), None)
        engine.replace(table, through_spark(engine, rows), None)
        engine.replace(table, through_spark(engine, rows), Scope({"id": [1]}))
        assert stored(engine, table) == rows.to_pylist()
    (embedded := engine_for(None, tmp_path)).replace(table, rows, Scope({"id": [1]}))
    assert stored(embedded, table) == stored(in_folder, table) == rows.to_pylist()


def test_a_folder_may_have_any_name_and_its_table_be_made_anew(spark, tmp_path):
    engine = engine_for(spark, root := tmp_path / "a [1] 50%20 `ü'")
    for value in (1, 2):
        shutil.rmtree(root, ignore_errors=True)
        engine.replace("c.s.t", through_spark(engine, pa.table({"id": [value]})), None)
        assert stored(engine, "c.s.t") == [{"id": value}]
        assert (root / "c/s/t/_delta_log").is_dir()


def test_views_and_other_formats_are_read_but_not_pinned(spark, in_catalog, schema):
    spark.sql(f"CREATE SCHEMA {schema}")
    spark.sql(f"CREATE TABLE {schema}.plain USING parquet AS SELECT 7 AS id")
    spark.sql(f"CREATE VIEW {schema}.seen AS SELECT * FROM {schema}.plain")
    for table in (f"{schema}.plain", f"{schema}.seen"):
        assert in_catalog.pin(table) is None
        assert in_catalog.to_arrow(in_catalog.scan(table)).to_pylist() == [{"id": 7}]
    with pytest.raises(TableNotFoundError, match="Did you mean 'plain'"):
        in_catalog.pin(f"{schema}.plane")


@pytest.mark.parametrize("name", ["no.such.table", "spark_catalog.nowhere.t"])
def test_a_missing_table_is_named(spark, in_catalog, in_folder, tmp_path, name):
    with pytest.raises(TableNotFoundError, match=f"{name}.*warehouse="):
        in_catalog.scan(name)
    with pytest.raises(TableNotFoundError, match=name):
        in_folder.pin(name)
    with pytest.raises(TableNotFoundError, match=name):
        engine_for(spark, by_path=True).pin(f"{tmp_path}/a/b/{name}")


def test_silver_of_a_newer_format_is_refused(spark, in_catalog, in_folder, schema, tmp_path):
    spark.sql(f"CREATE SCHEMA {schema} LOCATION '{tmp_path}/{schema.replace('.', '/')}'")
    spark.sql(f"CREATE TABLE {schema}.t (id long) USING delta TBLPROPERTIES (impulse.silver.format = 99)")
    for engine in (in_catalog, in_folder, engine_for(None, tmp_path)):
        with pytest.raises(DataError, match=r"format 99.*Upgrade"):
            engine.pin(f"{schema}.t")


def test_a_name_cannot_hold_sql(in_catalog):
    with pytest.raises(DefinitionError, match="only letters"):
        in_catalog.pin("spark_catalog.default.t; DROP TABLE x")


@pytest.mark.parametrize("partition_by", [None, "id"])
def test_a_lost_file_is_named(in_folder, tmp_path, partition_by):
    for value in (1, 2):
        write_deltalake(
            tmp_path / "c/s/t", pa.table({"id": [value], "n": [0]}), mode="append", partition_by=partition_by
        )
    frame = in_folder.scan("c.s.t")
    (lost := next(tmp_path.rglob("*.parquet"))).unlink()
    with pytest.raises(StorageError, match=lost.name):
        in_folder.to_arrow(frame)


def test_a_session_that_would_skip_files_is_refused(spark, settings):
    settings({"spark.sql.files.ignoreMissingFiles": "true"})
    with pytest.raises(DefinitionError, match="ignoreMissingFiles"):
        engine_for(spark)


def test_compaction_waits_for_many_files(spark, in_folder, in_catalog, schema):
    table = f"{schema}.t"
    for engine in (in_folder, in_catalog):
        engine.replace(table, spark.range(0, 3, 1, 3), None)
        engine.compact(table)
        assert len(engine.scan(table).inputFiles()) == 3
        engine.replace(table, spark.range(3, 26, 1, 23), Scope())
        engine.compact(table)
        assert len(engine.scan(table).inputFiles()) == 1
        assert sorted(row["id"] for row in stored(engine, table)) == list(range(26))


def test_reference_schemas(spark_installed):
    channels = impulse.schema.CHANNELS_SCHEMA
    assert (
        channels.simpleString() == "struct<container_id:bigint,channel_id:int,tstart:bigint,tend:bigint,value:double>"
    )
    assert [field.nullable for field in channels] == [False, False, False, False, True]
    assert all(getattr(impulse.schema, name).names[0] == "container_id" for name in impulse.schema.__all__)
