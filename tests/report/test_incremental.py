"""What an incremental run recomputes, and what it leaves alone."""

import os
import shutil
import threading
from datetime import timedelta

import narwhals as nw
import polars as pl
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import impulse as im
from tests.report.support import (
    BINS,
    FUTURE,
    INCREMENTAL,
    PAST,
    capped,
    gold_files,
    overspeed,
    ran,
    record,
    speed_of,
    stored_bins,
    with_entities,
)
from tests.support import gold
from tests.support.world import World

LOCK = threading.Lock()  # It has no fingerprint.


def set_speeds(fleet, container, value):
    DeltaTable(fleet.path("channels")).update({"value": str(value)}, predicate=f"container_id = {container}")


def restamp(fleet, container, stamp):
    table = DeltaTable(fleet.path("container_metrics"))
    table.update(new_values={"timestamp": stamp}, predicate=f"container_id = {container}")


def append_sample(fleet, container, value):
    row = {"container_id": container, "channel_id": 1, "tstart": 50, "tend": 60, "value": float(value)}
    write_deltalake(fleet.path("channels"), pa.Table.from_pylist([row]), mode="append")


def why(report):
    return ran(report).summary.lines()


def hide_samples(fleet):
    """Spoil the files, so that reading one fails. Spark checks that they are there."""
    for file in fleet.path("channels").glob("*.parquet"):
        file.write_bytes(bytes(file.stat().st_size))


@pytest.fixture
def done(drives):
    overspeed(drives.embedded()).run()
    return drives


def test_the_mode_is_the_first_that_matches(drives):
    def is_full(argument, **settings):
        return bool(overspeed(drives, **settings).plan(argument).full)

    assert is_full(True)
    assert is_full(True, incremental=None, **capped(1))
    assert not is_full(False, **capped(1))
    overspeed(drives).run()
    assert is_full(True, sink=False)
    assert not is_full(False)
    assert is_full(True, incremental={})
    assert [is_full(argument, incremental=None) for argument in (True, False, None)] == [False, True, True]


def test_a_full_run_rewrites_every_row(done):
    before = gold.content(done, stamps=True)
    report = ran(overspeed(done, incremental=None))
    assert str(report.summary) == "r: full run, because incremental runs are not enabled\n  2 entities on 2 containers"
    assert not any(rows & before[name][1] for name, (_, rows) in gold.content(done, stamps=True).items())
    assert report.aggregation_dfs["HISTOGRAM"]["changed"] is None


@pytest.mark.parametrize("options", [{}, {"custom_db": True}, {"text_ids": True}], ids=["plain", "custom", "text"])
def test_appending_leaves_old_rows_and_a_rerun_reads_and_commits_nothing(tmp_path, session, options):
    world = World(tmp_path, spark=session, **options).start()
    world.report().run()
    before = gold.content(world.fleet, stamps=True)
    world.change("append")
    world.change("compact")
    world.change("vacuum" if not options else "compact")
    [line] = why(world.report())
    assert line.startswith("1 new container")
    for name, (_, rows) in gold.content(world.fleet, stamps=True).items():
        assert rows >= before[name][1], name
    written = gold_files(world.fleet)
    hide_samples(world.fleet)
    assert str(ran(world.report(max_containers=1, max_channels=1)).summary) == "r: up to date, 4 containers"
    assert gold_files(world.fleet) == written


def test_a_plan_reads_no_samples_and_writes_nothing_and_the_run_ends_with_it(done):
    for container in (3, 4, 5):
        record(done, container, [1])
    done.delete(2)
    before, report = gold.files(done.warehouse), overspeed(done, bins=[0, 200])
    plan = report.plan()
    assert gold.files(done.warehouse) == before
    assert str(plan).split("\n  ")[:-1] == [
        *("r: incremental run", "speeds: bins changed", "3 new containers (3, 4, 5)", "1 removed container (2)")
    ]
    assert ran(report).summary == plan
    assert stored_bins(done) == {1: [4], 3: [1], 4: [1], 5: [1]}
    hide_samples(done)
    assert overspeed(done).plan().lines() == ["speeds: bins changed"]


def test_labels_are_updated_without_reading_a_sample(world):
    world.change("label")
    world.change("dimensions")
    fresh, facts = world.fresh(), gold.files(gold.folders(world.fleet)["calculated_channel_fact"])
    hide_samples(world.fleet)
    assert not world.run_and_check(fresh=fresh).entities
    assert set(world.fleet.gold("calculated_channel_metrics")["unit"]) == {"W"}
    assert gold.files(gold.folders(world.fleet)["calculated_channel_fact"]) == facts


@pytest.mark.parametrize(
    ("change", "lines"),
    [
        ("udf", ["weighted: signals changed", "power: expression changed"]),
        ("weight_type", ["weighted: weighting changed"]),
        ("event_name", ["quick: new", "spread: event changed", "stats: event changed", "fast: removed"]),
        ("mode", ["weighted: listed in full_recalculation"]),
        ("reading", [f"{name}: solver_config changed" for name in ("fast", "spread", "weighted", "stats", "power")]),
        ("edit", ["3 containers with changed samples (0, 1, 2)"]),  # They share a file.
        ("retag", ["1 container with changed metrics or tags (1)"]),
        ("remap", ["3 containers with changed channels, aliases or units (0, 1, 2)"]),
        ("filter", ["1 removed container (1)"]),
    ],
)
def test_each_change_has_its_reason(world, change, lines):
    world.change(change)
    assert world.report().plan().lines() == lines


def test_samples_that_change_without_a_stamp_are_found_in_the_log(done):
    set_speeds(done, 2, 160)
    assert why(overspeed(done)) == ["1 container with changed samples (2)"]
    append_sample(done, 1, 5)
    assert why(overspeed(done)) == ["1 container with changed samples (1)"]
    assert stored_bins(done) == {1: [12, 2], 2: [0, 1]}


def test_restoring_compacted_samples_is_a_change(done):
    (table := DeltaTable(done.path("channels"))).optimize.compact()
    set_speeds(done, 2, 160)
    overspeed(done).run()
    DeltaTable(done.path("channels")).restore(table.version())
    overspeed(done).run()
    assert stored_bins(done) == BINS


def test_points_are_traced_like_samples(drives):
    def pings():
        report = drives.report(sink=True, **INCREMENTAL)
        points = report.query.poi_channel(channel_name="speed").to_points_in_time()
        return with_entities(report, im.PointsInTimeEvent("ping", points))

    point = {"container_id": 2, "channel_id": 1, "value_double": 1.0}
    drives.write("poi_channels", [point | {"timestamp": 3}])
    pings().run()
    drives.write("poi_channels", [point | {"timestamp": 8}], "append")
    assert why(pings()) == ["1 container with changed samples (2)"]
    assert sorted(drives.gold("event_instance_fact")["start_ts"]) == [3, 8]


def test_an_update_during_a_run_is_found_by_the_next(done):
    record(done, 2, [40, 50])
    (report := overspeed(done)).determine_report()
    set_speeds(done, 2, 160)
    report.persist_results()
    assert stored_bins(done)[2] == [2, 0]
    overspeed(done).run()
    assert stored_bins(done)[2] == [0, 2]


def test_an_expired_log_changes_every_container(done):
    set_speeds(done, 2, 160)
    (table := DeltaTable(done.path("channels"))).alter.set_table_properties({"delta.appendOnly": "false"})
    table.create_checkpoint()
    for commit in sorted(done.path("channels").glob("_delta_log/*.json"))[:-1]:
        commit.unlink()
    [line] = why(overspeed(done))
    assert line.startswith("2 containers because the changes to fleet.silver.channels cannot be traced")
    assert stored_bins(done)[2] == [0, 1]


def test_a_vacuumed_file_is_traced_by_its_statistics(drives):
    record(drives, 3, [1])
    overspeed(drives).run()
    rows = {"container_id": [1, 2], "channel_id": [1, 1], "tstart": [50, 50], "tend": [60, 60], "value": [1.0, 1.0]}
    write_deltalake(drives.path("channels"), pa.table(rows), mode="append")
    (table := DeltaTable(drives.path("channels"))).optimize.compact()
    table.vacuum(0, dry_run=False, enforce_retention_duration=False)
    assert why(overspeed(drives)) == ["2 containers with changed samples (1, 2)"]


def test_an_older_stamp_is_a_change_too(done):
    restamp(done, 1, PAST - timedelta(1))
    assert why(overspeed(done)) == ["1 container with changed metrics or tags (1)"]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"silver_last_modified_column": "nope"}, "container_metrics has no column 'nope'"),
        ({"gold_last_modified_column": "nope"}, "measurement_dimension has no column 'nope'"),
        ({"silver_last_modified_column": "stop_ts"}, "stop_ts is of type Int64"),
    ],
)
def test_stamps_that_cannot_be_compared_are_skipped_with_a_warning(done, columns, cause):
    set_speeds(done, 2, 160)
    with pytest.warns(im.ImpulseWarning, match=cause):
        assert why(overspeed(done, incremental={"enabled": True, **columns})) == [
            "1 container with changed samples (2)"
        ]


@im.register_measurement_db("ReshapingDB", im.MeasurementDBConfig)
class ReshapingDB(im.MeasurementDB):
    def channels(self, spark):
        return nw.from_native(super().channels(spark)).filter(nw.col("value") >= 0)


def reshaped(fleet, **settings):
    return overspeed(fleet, query_engine={"measurement_db": "ReshapingDB"}, **settings)


def test_behind_a_custom_db_the_stamp_stands_in_for_appends_only(drives):
    reshaped(drives).run()
    append_sample(drives, 1, 5)
    restamp(drives, 1, PAST + timedelta(1))
    summary = ran(reshaped(drives)).summary
    assert list(summary.containers) == ["1"]
    assert "container_metrics.timestamp stands in" in str(summary)
    set_speeds(drives, 2, 160)
    assert list(ran(reshaped(drives)).summary.containers) == ["1", "2"]
    assert stored_bins(drives) == {1: [12, 2], 2: [0, 1]}


def test_where_a_stamp_must_stand_in_and_is_missing_the_container_is_recomputed(drives):
    drives.record(3, speed=[1])
    reshaped(drives).run()
    append_sample(drives, 3, 5)
    assert why(reshaped(drives)) == ["1 container without a last-modified value (3)"]
    append_sample(drives, 2, 5)
    with pytest.warns(im.ImpulseWarning) as warned:
        reshaped(drives, incremental={"enabled": True, "silver_last_modified_column": "nope"}).run()
    assert any("Every container is recomputed" in str(one.message) for one in warned)
    assert stored_bins(drives) == {1: [2, 2], 2: [11, 0], 3: [11, 0]}


def test_the_code_of_a_custom_db_is_a_reading_setting(drives):
    for least, bins in (0, BINS), (100, {1: [0, 2], 2: [0, 0]}):

        @im.register_measurement_db("EditedDB", im.MeasurementDBConfig)
        class EditedDB(im.MeasurementDB):
            def channels(self, spark, least=least):
                return nw.from_native(super().channels(spark)).filter(nw.col("value") >= least)

        overspeed(drives, query_engine={"measurement_db": "EditedDB"}).run()
        assert stored_bins(drives) == bins


class BlockedConfig(im.MeasurementDBConfig):
    def configured_table_uris(self):
        return [*super().configured_table_uris(), "fleet.silver.blocked"]


im.register_measurement_db("BlockedDB", BlockedConfig)(im.MeasurementDB)


@im.register_solver("BlockingSolver", im.SolverConfig)
class BlockingSolver(im.DefaultSolver):
    def solve(self, query, channels_df, selections, dtypes):
        blocked = query.db._read_table(self.spark, "fleet.silver.blocked")
        return super().solve(query, channels_df.join(blocked, on="container_id", how="anti"), selections, dtypes)


def test_a_table_that_only_a_solver_reads_is_watched_too(drives):
    engine = {"measurement_db": "BlockedDB", "solver": "BlockingSolver"}
    drives.write("blocked", {"container_id": [7]})
    overspeed(drives, query_engine=engine).run()
    assert ran(overspeed(drives, query_engine=engine)).summary.up_to_date
    drives.write("blocked", {"container_id": [1]}, "append")
    overspeed(drives, query_engine=engine).run()
    assert stored_bins(drives) == {1: [0, 0], 2: [1, 0]}


def test_a_function_without_a_fingerprint_is_recomputed_every_time(embedded_fleet):
    """On Spark, such a function is refused, since it cannot be sent."""
    drives = embedded_fleet
    for container in (1, 2):
        record(drives, container, [1])

    def locked(speed):
        with LOCK:
            return speed

    overspeed(drives, udf=locked).run()
    with pytest.warns(im.ImpulseWarning, match="locked uses a thread.lock"):
        assert len(ran(overspeed(drives, udf=locked, **capped(1))).summary.entities) == 2


def test_a_new_results_version_recomputes_everything(done, monkeypatch):
    monkeypatch.setattr("impulse.report.run.resolve.RESULTS_VERSION", "the next")
    assert set(overspeed(done).plan().entities.values()) == {"the way that results are computed changed"}


def test_bounds_that_become_timestamps_are_a_change(drives):
    (report := with_entities(drives.report(sink=True, **INCREMENTAL), im.ContainerEvent("drive"))).run()
    as_instants = pl.col("start_ts", "stop_ts").cast(pl.Datetime("us", "UTC"))
    drives.write("container_metrics", pl.read_delta(drives.path("container_metrics")).with_columns(as_instants))
    assert sorted(ran(report).table("event_instance_fact")["end_ts"]) == [1e-6, 4e-6]


@pytest.mark.filterwarnings("ignore:Last-modified values are not compared")
def test_ids_may_change_their_type(drives):
    settings = {"measurement_dimensions": ["stop_ts"]}
    for as_id in (pl.format("d{}", "container_id"), pl.col("container_id").str.slice(1).cast(pl.Int64)):
        for table in ("channels", "channel_metrics", "container_metrics"):
            drives.write(table, pl.read_delta(drives.path(table)).with_columns(container_id=as_id))
        overspeed(drives, **settings).run()
    assert stored_bins(drives) == BINS
    assert drives.gold("measurement_dimension").height == 2


@pytest.mark.parametrize("settings", [INCREMENTAL, {"incremental": None}], ids=["incremental", "full"])
def test_a_table_whose_kind_is_gone_is_emptied(done, settings):
    report = done.report(sink=True, **settings)
    with_entities(report, im.HistogramDuration("renamed", speed_of(report), [0, 200])).run()
    assert stored_bins(done) == {1: [4], 2: [1]}
    assert done.gold("event_instance_fact").height == done.gold("event_dimension").height == 0
    assert report.plan(True).up_to_date


def test_each_table_changes_in_one_commit(done):
    def versions():
        return {name: DeltaTable(folder).version() for name, folder in gold.folders(done).items()}

    record(done, 1, [5])
    record(done, 3, [120])
    done.delete(2)
    before, report = versions(), overspeed(done)
    with_entities(report, im.HistogramDuration("added", speed_of(report), [0, 200])).run()
    commits = {name: version - before[name] for name, version in versions().items()}
    assert commits == dict.fromkeys(commits, 1) | {"event_dimension": 0, "run_state": 2}


def test_gold_without_a_record_is_recomputed(done):
    shutil.rmtree(done.path("r_run_state", "gold"))
    done.delete(2)
    lines = why(overspeed(done, missing_containers="delete"))
    assert lines == ["fast: new", "speeds: new", "1 new container (1)"]
    assert stored_bins(done) == {1: [2, 2]}


def test_a_record_that_lost_rows_is_not_trusted(done):
    DeltaTable(done.path("r_run_state", "gold")).delete("key = '2'")
    overspeed(done).run()
    assert stored_bins(done) == BINS


def test_rows_deleted_from_gold_come_back(done):
    for table in ("histogram_fact", "measurement_dimension"):
        DeltaTable(done.path(f"r_{table}", "gold")).delete("container_id = 2")
    assert why(overspeed(done)) == [
        "speeds: histogram_fact is missing or was changed from outside",
        "1 container missing from measurement_dimension (2)",
    ]
    assert stored_bins(done) == BINS


def test_gold_that_is_changed_during_a_run_is_not_vouched_for(done):
    record(done, 3, [1])
    (report := overspeed(done)).determine_report()
    shutil.rmtree(done.path("r_histogram_fact", "gold"))
    with pytest.raises(im.BusyError, match="r_histogram_fact was changed from outside"):
        report.persist_results()
    overspeed(done).run()
    assert stored_bins(done) == BINS | {3: [1, 0]}


def test_batches_after_measurement_dimension_was_dropped_leave_no_row_twice(world):
    shutil.rmtree(gold.folders(world.fleet)["measurement_dimension"])
    world.change("max_containers", 2)
    world.run_and_check()


@pytest.mark.parametrize("settings", [{}, {"incremental": None}], ids=["incremental", "full"])
def test_a_newer_format_is_refused_untouched(done, settings):
    newer = pa.table({"format_version": pa.array([99], pa.int32()), "something": ["else"]})
    write_deltalake(done.path("r_run_state", "gold"), newer, mode="overwrite", schema_mode="overwrite")
    before, report = gold_files(done), overspeed(done, bins=[0, 1], **settings)
    for call in (report.plan, report.determine_report, lambda: report.run(take_over_prefix=True)):
        with pytest.raises(ValueError, match=r"format version 99.*Upgrade"):
            call()
    assert gold_files(done) == before


def test_silver_of_a_newer_format_is_refused(done):
    newer = {"impulse.silver.format": "99"}
    DeltaTable(done.path("channels")).alter.set_table_properties(newer, raise_if_not_exists=False)
    before = gold_files(done)
    with pytest.raises(ValueError, match="Upgrade"):
        overspeed(done).run()
    assert gold_files(done) == before


def history(fleet, table="measurement_dimension"):
    """Return the containers in a gold table at each of its versions."""
    folder = fleet.path(f"r_{table}", "gold")
    versions = range(DeltaTable(folder).version() + 1)
    return [sorted(set(pl.read_delta(folder, version=version)["container_id"])) for version in versions]


def test_a_run_drains_in_ascending_order(drives):
    for container in (10, 9, 3):
        record(drives, container, [1])
    overspeed(drives, **capped(2)).run()
    assert history(drives) == history(drives, "histogram_fact") == [[1, 2], [1, 2, 3, 9], [1, 2, 3, 9, 10]]


def test_one_pass_takes_one_batch_and_applies_changed_entities_to_all_in_gold(done):
    for container in (3, 4):
        record(done, container, [1])
    (report := overspeed(done, bins=[0, 200], **capped(1))).determine_report()
    report.persist_results()
    assert stored_bins(done) == {1: [4], 2: [1], 3: [1]}
    assert report.summary.lines() == ["speeds: bins changed", "1 new container (3)"]
    assert "leaves 1 more" in str(report.summary)
    assert report.plan().lines() == ["1 new container (4)"]


def test_after_a_crash_in_the_first_batch_the_rerun_still_goes_batch_by_batch(done):
    for container in (3, 4, 5):
        record(done, container, [1])
    assert gold.crash(overspeed(done, bins=[0, 200], **capped(1)), at=1)
    overspeed(done, bins=[0, 200], **capped(1)).run()
    assert history(done, "histogram_fact")[1:] == [[1, 2, 3], [1, 2, 3, 4], [1, 2, 3, 4, 5]]


def test_stamps_in_the_future_come_last_and_stop_the_run_with_a_warning(drives):
    restamp(drives, 1, FUTURE)
    overspeed(drives).run()
    record(drives, 3, [1])
    with pytest.warns(im.ImpulseWarning, match=r"no forward progress: a batch of 1 containers \(1\)"):
        lines = why(overspeed(drives, **capped(1)))
    assert lines == ["1 new container (3)", "1 container stamped later than their rows in gold (1)"]
    assert stored_bins(drives) == BINS | {3: [1, 0]}


def test_daily_runs_leave_few_files_to_read(embedded_fleet):
    """Silver is written once, and each day lets one more container through the filter. Set DAYS for more."""
    days, fleet = range(int(os.environ.get("DAYS", 60))), embedded_fleet
    listed = pl.DataFrame({"container_id": days}).with_columns(start_ts=0, stop_ts=1, timestamp=PAST)
    fleet.write("container_metrics", listed)
    fleet.write("channel_metrics", listed.select("container_id", channel_id=1))
    fleet.write("channels", listed.select("container_id", channel_id=1, tstart=0, tend=1, value=1.0))
    for day in days:
        report = fleet.report(sink=True, **INCREMENTAL)
        report.query.where(im.MetricSelector("container_id") <= day)
        with_entities(report, im.ContainerEvent("drive")).run()
    assert sorted(fleet.gold("event_instance_fact")["container_id"]) == list(days)
    assert fleet.gold("event_instance_fact")["_created_at"].n_unique() == len(days)
    assert report.plan().up_to_date
    for name, folder in gold.folders(fleet).items():
        table = DeltaTable(folder)
        checkpoints = [int(file.name[:20]) for file in folder.glob("_delta_log/*.checkpoint.parquet")]
        assert len(table.file_uris()) + table.version() - max(checkpoints, default=0) < 45, name
