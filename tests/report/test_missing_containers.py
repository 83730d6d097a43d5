"""A run loses no result that it cannot compute again, unless the config says so."""

import shutil
from itertools import count

import polars as pl
import pytest
from deltalake import DeltaTable

import impulse as im
from impulse.cli.main import main
from tests.page.drives import data_of, text_of
from tests.report.support import (
    BINS,
    INCREMENTAL,
    capped,
    engine_options,
    gold_files,
    overspeed,
    ran,
    record,
    script,
    speed_of,
    stored_bins,
    with_entities,
)
from tests.support import gold
from tests.support.fleet import Fleet

KEEP, DELETE, FULL = {"missing_containers": "keep"}, {"missing_containers": "delete"}, {"incremental": None}
MODES = pytest.mark.parametrize("mode", [{}, FULL, capped(1)], ids=["incremental", "full", "in batches"])


def where(column, comparator, value):
    condition = {"column_name": column, "comparator": comparator, "value": value}
    return {"container_filters": {"metric_filters": [[condition]]}}


def tagged(value):
    return {"container_filters": {"tag_filters": [[{"tag_name": "vehicle", "comparator": "==", "value": value}]]}}


def two_vehicles(fleet):
    record(fleet, 1, [90, 140, 90, 150], vehicle="van", project_id="alpha")
    record(fleet, 2, [30], vehicle="car", project_id="alpha")
    fleet.write("container_tags", {"container_id": [1, 2], "key": "vehicle", "value": ["van", "car"]})
    overspeed(fleet.embedded()).run()
    return fleet


def edit(fleet, table, change):
    rows, options = change(fleet.gold(table)), {"schema_mode": "overwrite"}
    rows.write_delta(fleet.path(f"r_{table}", "gold"), mode="overwrite", delta_write_options=options)


def inherited(fleet):
    """Gold as Databricks' Impulse leaves it: no record, other columns, and container 1, whose silver is gone."""
    two_vehicles(fleet).delete(1)
    shutil.rmtree(fleet.path("r_run_state", "gold"))
    edit(fleet, "event_instance_fact", lambda rows: rows.drop("start_ts_exact", "end_ts_exact"))
    edit(fleet, "histogram_fact", lambda rows: rows.cast({"container_id": pl.Int32}))
    edit(fleet, "histogram_dimension", lambda rows: rows.with_columns(definition_hash=pl.lit(7, pl.Int64)))
    edit(fleet, "measurement_dimension", lambda rows: rows.select(pl.lit("rig").alias("a.place"), pl.all()))
    return fleet


def rows_of(fleet, container):
    """Return the filled cells of each of its rows, `_created_at` too."""
    tables = {name: fleet.gold(name) for name in gold.folders(fleet)}
    return sorted(
        (name, repr(sorted((column, cell) for column, cell in row.items() if cell is not None)))
        for name, rows in tables.items()
        if "container_id" in rows.columns
        for row in rows.filter(container_id=container).to_dicts()
    )


def assert_like_fresh(fleet, **settings):
    overspeed(fleet.embedded(), prefix="fresh", **settings).run()
    gold.assert_same(gold.content(fleet), gold.content(fleet, "fresh"))


@pytest.mark.always_on_spark
def test_a_misspelt_filter_is_refused_unless_gold_may_be_emptied(fleet):
    before = gold_files(two_vehicles(fleet))
    with pytest.raises(im.DataError, match=r"match no container.*No vehicle is 'Van'\. Did you mean 'van'\?"):
        overspeed(fleet, **tagged("Van")).run()
    assert gold_files(fleet) == before
    overspeed(fleet, **tagged("Van"), **DELETE).run()
    assert stored_bins(fleet) == {}


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        (where("VEHICLE", "==", "van ") | FULL, "Did you mean 'van'"),
        (where("stop_ts", ">", 9) | KEEP, "stop_ts run from 1 to 4"),
        (where("vehicle", "==", "car") | {"query_engine": {"solver_config": {"project_id": "Alpha"}}}, "mean 'alpha'"),
        ({"query_engine": {"solver_config": {"container_metrics": {"filters": {"vehicle": "cars"}}}}}, "mean 'car'"),
        (
            {
                "container_filters": tagged("van")["container_filters"]
                | where("vehicle", "==", "car")["container_filters"]
            },
            "no container meets all",
        ),
    ],
)
def test_every_kind_of_filter_that_matches_nothing_is_refused(fleet, settings, hint):
    report = overspeed(two_vehicles(fleet), **settings)
    assert hint in report.plan().notes[-1]
    report.determine_report()
    for write in (report.persist_results, report.run):
        with pytest.raises(im.DataError, match=hint):
            write()
    assert stored_bins(fleet) == BINS
    assert ran(overspeed(fleet, prefix="new", **settings)).summary.population == 0


def test_containers_that_we_computed_and_that_leave_silver_are_deleted_down_to_the_last(drives):
    overspeed(drives).run()
    for container, left in (1, {2: BINS[2]}), (2, {}):
        drives.delete(container)
        overspeed(drives).run()
        assert stored_bins(drives) == left


def test_inherited_gold_is_refused_and_then_kept(fleet, tmp_path):
    files, kept = gold_files(inherited(fleet)), rows_of(fleet, 1)
    with pytest.raises(im.DataError, match=r"1 container \('1'\) that silver lacks.*missing_containers"):
        overspeed(fleet).run()
    assert gold_files(fleet) == files
    overspeed(fleet, **KEEP, **FULL).run()
    record(fleet, 3, [120])
    report = overspeed(fleet, bins=[0, 200])
    with_entities(report, im.HistogramDuration("added", speed_of(report), [0, 1])).run()
    assert rows_of(fleet, 1) == kept
    assert sorted(fleet.gold("histogram_fact").filter(container_id=3)["hist_value"]) == [0, 1]
    assert "leaves out 1 of the kept containers" in text_of(report.to_html(tmp_path / "page.html"))


@MODES
def test_kept_rows_outlast_every_change_and_the_key(fleet, mode):
    inherited(fleet)
    kept = rows_of(fleet, 1)
    assert "gold keeps the rows of 1 container ('1')" in str(ran(overspeed(fleet, **KEEP, **mode)).summary)
    assert overspeed(fleet).plan().up_to_date
    record(fleet, 3, [120])
    record(fleet, 2, [30, 40])
    overspeed(fleet, **mode).run()
    assert stored_bins(fleet) == {1: [2, 2], 2: [2, 0], 3: [0, 1]}
    overspeed(fleet, bins=[0, 200], measurement_dimensions=["container_id", "timestamp"], **mode).run()
    assert stored_bins(fleet) == {1: [2, 2], 2: [2], 3: [1]}
    renamed = fleet.report("renamed", sink=True, **INCREMENTAL | mode)
    with_entities(renamed, im.ContainerEvent("drive")).run(take_over_prefix=True)
    assert (rows_of(fleet, 1), stored_bins(fleet)) == (kept, {1: [2, 2]})
    assert sorted(fleet.gold("event_dimension")["event_name"]) == ["drive", "fast"]
    assert fleet.gold("histogram_dimension")["name"].to_list() == ["speeds"]


@MODES
@pytest.mark.parametrize("way_out", ["delete", "come back", "delete at once"])
def test_once_nothing_is_kept_gold_is_that_of_a_fresh_run(fleet, mode, way_out):
    inherited(fleet)
    if way_out != "delete at once":
        with_entities(fleet.report(sink=True, **KEEP), im.ContainerEvent("drive")).run()
        overspeed(fleet).run()
    if way_out == "come back":
        record(fleet, 0, [1])
        record(fleet, 1, [170])
        assert overspeed(fleet).plan().lines() == ["1 new container (0)", "1 container back in silver (1)"]
    overspeed(fleet, **mode, **{} if way_out == "come back" else DELETE).run()
    assert stored_bins(fleet).get(1) == ([0, 1] if way_out == "come back" else None)
    assert_like_fresh(fleet)


def test_keep_covers_containers_that_we_computed_but_not_those_that_fail_a_filter(drives):
    def with_labels(unit, **settings):
        report = overspeed(
            drives, calculated_channels={"emit_channel_metrics": True, "attribute_columns": ["u"]}, **settings
        )
        return with_entities(report, im.CalculatedChannel("c", speed_of(report), {"name": "c"}, attributes={"u": unit}))

    record(drives, 3, [1])
    with_labels("a").run()
    kept = rows_of(drives, 1)
    drives.delete(1)
    with_labels("b", **KEEP, **where("container_id", "<", 3)).run()
    assert (rows_of(drives, 1), stored_bins(drives)) == (kept, BINS)
    assert sorted(drives.gold("calculated_channel_metrics")["container_id", "u"].rows()) == [(1, "a"), (2, "b")]


def test_a_crash_at_any_write_loses_no_kept_row(fleet, tmp_path):
    kept, start = rows_of(inherited(fleet), 1), fleet.warehouse
    for at in count(1, gold.crash_step(fleet)):
        fleet = Fleet(shutil.copytree(start, tmp_path / str(at)), fleet.spark)
        if not gold.crash(overspeed(fleet, **KEEP), at):
            break
        overspeed(fleet).run()
        assert (rows_of(fleet, 1), stored_bins(fleet)) == (kept, BINS)
        record(fleet, 1, [170])
        assert gold.crash(overspeed(fleet), at)
        overspeed(fleet).run()
        assert_like_fresh(fleet)
    assert at > 5


def test_the_page_counts_kept_containers_while_their_definitions_hold(fleet, tmp_path):
    fleet, path = inherited(fleet), tmp_path / "page.html"
    other = Fleet(shutil.copytree(fleet.warehouse, tmp_path / "other bins from the start"), fleet.spark)
    assert data_of(ran(overspeed(other, bins=[0, 50], **KEEP)).to_html(path))["pages"][0]["cards"][0]["values"] == [1]
    for bins, ticks in ([0, 100, 200], [2, 2, 1]), ([0, 200], [1]), ([0, 100, 200], [2, 2, 1]):
        data = data_of(ran(overspeed(fleet, bins=bins, **KEEP)).to_html(path))
        assert data["pages"][0]["cards"][0]["values"] == ticks
        assert "Gold keeps the results of 1 container" in text_of(path)
        assert ("leaves out" in text_of(path)) == (len(bins) == 2)
    report = with_entities(fleet.report(sink=True), im.BasicEvent("fast", speed_of(fleet.report()) > 100))
    data = data_of(ran(report).to_html(path))
    assert (data["pages"], data["events"][0]["totals"]["count"]) == ([], [2])
    assert main(["export", "fleet.gold.r", "--warehouse", str(fleet.warehouse), "-o", str(tmp_path / "out")]) == 0
    assert pl.read_csv(tmp_path / "out/histogram_fact.csv")["name", "hist_value"].rows() == [("speeds", 2)] * 2


def test_what_cannot_be_kept_is_refused_before_anything_is_written(fleet):
    inherited(fleet)
    edit(fleet, "histogram_fact", lambda rows: rows.with_columns(pl.col("bin_id") + 0.5))
    before = gold_files(fleet)
    with pytest.raises(im.DataError, match="must list container_id"):
        overspeed(fleet, measurement_dimensions=["stop_ts"], **KEEP).run()
    with pytest.raises(im.DataError, match="bin_id is of type Float64"):
        overspeed(fleet, **KEEP).run()
    assert gold_files(fleet) == before


def test_a_change_by_hand_cannot_be_undone_for_kept_containers_and_the_run_says_so(fleet):
    overspeed(inherited(fleet), **KEEP).run()
    DeltaTable(fleet.path("r_histogram_fact", "gold")).delete("bin_id = 0")
    with pytest.warns(im.ImpulseWarning, match="'histogram_fact'.*cannot be computed again"):
        overspeed(fleet).run()
    assert stored_bins(fleet) == {1: [2], 2: [1, 0]}


@pytest.mark.usefixtures("scripts")
def test_kept_containers_do_not_fail_a_check(drives):
    path = script(drives, 'page.add_aggregation(impulse.Limit("slow", speed.max() < 100))', **KEEP)
    check = ["run", str(path), "--check", *engine_options(drives)]
    assert main(check) == 1
    drives.delete(1)
    assert main(check) == 0
