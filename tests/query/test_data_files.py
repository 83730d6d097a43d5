"""Tables that Polars or delta-rs would misread give the rows that they hold."""

from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

import impulse
from impulse.engines import engine_for
from impulse.engines.protocol import Job, SampleSource, Stored
from impulse.errors import DataError, StorageError
from tests.query.drives import CHANNELS, FACTS, SAMPLES, TABLES, define, facts
from tests.query.support import maxima, query_of, store, table
from tests.support import delta_by_hand as by_hand
from tests.support.fleet import Fleet, eager

LONG = "bench-7/2024-03-01/endurance-run/cycle-"
DELETED = {
    "container_metrics": table("container_id start_ts stop_ts", (5, 0, 1)),
    "channel_metrics": table("container_id channel_id channel_name", (3, 1, "rpm")),
    "channels": SAMPLES.head(3).with_columns(pl.col("tstart", "tend") + 100, value=9999.0),
}


@impulse.register_measurement_db("Unchanged", impulse.MeasurementDBConfig)
class Unchanged(impulse.MeasurementDB):
    def channels(self, spark):
        return super().channels(spark)


WAYS = {"direct": {}, "general": {"query_engine": {"measurement_db": "Unchanged"}}}


def scanned(fleet, name="t"):
    return engine_for(fleet.spark, fleet.warehouse).scan(f"fleet.silver.{name}")


@pytest.mark.parametrize("folder", ["my drives", "Prüfstand", "run#2"])
def test_deleted_rows_stay_deleted_under_any_path(tmp_path, folder):
    fleet = Fleet(tmp_path / folder)
    by_hand.write_with_deleted_rows(fleet.path("t"), table("n", (1,), (2,)), table("n", (3,)))
    assert eager(scanned(fleet)).rows() == [(3,)]


@pytest.mark.parametrize("deletion_vectors", [True, False])
def test_long_ids_and_names_with_cut_statistics(session, tmp_path, deletion_vectors):
    fleet = Fleet(tmp_path / "Prüfstand #2", session)
    lengthened = (LONG + pl.col("^(container_id|channel_name)$").cast(str)).name.keep()
    for name, rows in TABLES.items():
        deleted, kept = DELETED[name].with_columns(lengthened), rows.with_columns(lengthened)
        if deletion_vectors:
            by_hand.write_with_deleted_rows(fleet.path(name), deleted, kept)
        else:
            by_hand.write_files(fleet.path(name), kept)
    query = query_of(fleet)
    found = maxima(query, query.channel(channel_name=f"{LONG}rpm"))
    assert found == {f"{LONG}1": 3000, f"{LONG}2": 2500, f"{LONG}3": None, f"{LONG}4": 3500}


@pytest.mark.parametrize("way", WAYS)
def test_files_that_spell_columns_in_another_case(fleet, way):
    for name, rows in TABLES.items():
        by_hand.write_files(fleet.path(name), rows[:1], rows[1:3].rename(str.upper), rows[3:].rename(str.title))
    assert facts(define(fleet.report(**WAYS[way]))) == FACTS


@pytest.mark.parametrize(
    ("way", "said"), [("direct", "the direct way, because"), ("general", "the general way, because Unchanged.channels")]
)
def test_a_plan_says_how_samples_would_be_read(embedded_fleet, way, said):
    assert f"samples: {said}" in str(define(store(embedded_fleet, TABLES).report(**WAYS[way])).plan())


def test_another_case_under_column_mapping(fleet):
    by_hand.write_with_column_mapping(fleet.path("t"), CHANNELS, spell=str.upper)
    assert eager(scanned(fleet)).rows() == CHANNELS.rows()


def test_column_mapping_with_structs(embedded_fleet):
    rows = pl.DataFrame({"n": [1, 2], "place": [{"x": 3}, {"x": 4}]})
    embedded_fleet.write("t", rows, configuration={"delta.columnMapping.mode": "name"})
    assert scanned(embedded_fleet).filter(n=2).select("place").collect().rows() == [({"x": 4},)]
    [file] = DeltaTable(embedded_fleet.path("t")).file_uris()
    pl.read_parquet(file).rename(str.upper).write_parquet(file)
    with pytest.raises(DataError, match="another letter case"):
        scanned(embedded_fleet).collect()


def test_gold_and_its_run_record_in_another_case(embedded_fleet):
    def report():
        return define(embedded_fleet.report(sink=True, incremental={"enabled": True}))

    store(embedded_fleet, TABLES)
    report().run()
    for file in embedded_fleet.path("", "gold").glob("*/*.parquet"):
        rows = pq.read_table(file)
        pq.write_table(rows.rename_columns([name.upper() for name in rows.column_names]), file)
    assert report().plan().up_to_date
    assert facts(report()) == FACTS


def test_compacting_loses_no_column_in_another_case(embedded_fleet):
    parts = [pl.DataFrame({"n": [n], "Value" if n == 29 else "value": [1.0]}) for n in range(30)]
    by_hand.write_files(embedded_fleet.path("t"), *parts)
    engine_for(None, embedded_fleet.warehouse).compact("fleet.silver.t")
    assert eager(scanned(embedded_fleet))["value"].sum() == 30


@pytest.mark.parametrize("way", WAYS)
def test_a_column_that_older_files_lack_is_null_there(fleet, way):
    store(fleet, TABLES | {"channels": SAMPLES.filter(container_id=1).drop("value")})
    fleet.write("channels", SAMPLES.filter(pl.col("container_id") > 1), "append")
    query = fleet.report(**WAYS[way]).db.query
    assert maxima(query, query.channel(channel_name="rpm")) == {1: None, 2: 2500, 3: None, 4: 3500}


@pytest.mark.parametrize("way", WAYS)
def test_a_list_column_reaches_the_evaluator_though_older_files_lack_it(fleet, way):
    fleet.write("t", {"container_id": [1], "channel_id": [1]})
    fleet.write("t", {"container_id": [1, 2], "channel_id": [1, 1], "steps": [[3, 4], [5]]}, "append")
    engine, frame = engine_for(fleet.spark, fleet.warehouse), scanned(fleet)
    stored = Stored("fleet.silver.t", None, {name: name for name in ("container_id", "channel_id", "steps")}, [])
    found = engine.map_containers(
        [Job(1, {"t": [1]}, None)],
        {"t": SampleSource(frame, stored if way == "direct" else None)},
        lambda parts: [("sums", rows["t"].select(pl.col("steps").list.sum()).to_arrow()) for _, rows in parts],
        {"sums": pa.schema({"steps": pa.int64()})},
    )
    assert eager(found["sums"])["steps"].sort().to_list() == [None, 7]


def test_deleted_rows_and_a_limit_in_a_file_that_is_read_in_parts(embedded_fleet):
    count = 2_500_000
    numbers = pl.select(n=pl.int_range(count))
    by_hand.write_with_deleted_rows(embedded_fleet.path("t"), numbers[:10], numbers[10:])
    rows = scanned(embedded_fleet)
    assert rows.collect().equals(numbers[10:])
    assert rows.head(2_000_000).filter(pl.col("n") > 2_000_007).collect()["n"].to_list() == [2_000_008, 2_000_009]


@pytest.mark.parametrize("partitions", [None, ["n"]])
def test_files_that_the_log_rules_out_are_not_opened(embedded_fleet, partitions):
    for n in (1, 2):
        write_deltalake(
            embedded_fleet.path("t"), pa.table({"n": [n], "x": [n]}), mode="append", partition_by=partitions
        )
        if n == 1:
            [first] = DeltaTable(embedded_fleet.path("t")).file_uris()
            Path(first).write_bytes(b"")
    rows = scanned(embedded_fleet)
    assert rows.filter(pl.col("n").is_in([2, 3]), pl.col("x") > 0).collect().rows() == [(2, 2)]
    with pytest.raises(StorageError):
        rows.filter((pl.col("n") == 2) | (pl.col("x") > 0)).collect()


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("damage", ["missing", "cut short"])
def test_a_damaged_file_is_named(fleet, name, damage, capfd):
    [file] = store(fleet, TABLES).path(name).glob("*.parquet")
    content = file.read_bytes()
    file.unlink()
    if damage == "cut short":
        file.write_bytes(content[: len(content) // 2])
    with pytest.raises(StorageError, match=file.name) as raised:
        define(fleet.report()).run()
    assert "\n" not in str(raised.value)
    assert "panicked" not in capfd.readouterr().err


def test_a_missing_deletion_vector_is_named(embedded_fleet):
    for name, rows in TABLES.items():
        by_hand.write_with_deleted_rows(embedded_fleet.path(name), DELETED[name], rows)
    [file] = embedded_fleet.path("channels").glob("*.bin")
    file.unlink()
    with pytest.raises(StorageError, match=file.name):
        define(embedded_fleet.report()).run()


def test_a_truncated_file_of_new_text_ids_is_named(embedded_fleet):
    def run():
        define(embedded_fleet.report(sink=True, incremental={"enabled": True})).run()

    tables = {name: rows.cast({"container_id": str}) for name, rows in TABLES.items()}
    store(embedded_fleet, tables)
    run()
    embedded_fleet.write("channels", tables["channels"])
    file = Path(DeltaTable(embedded_fleet.path("channels")).file_uris()[0])
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(StorageError, match=file.name):
        run()
