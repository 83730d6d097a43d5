"""Where a page's numbers come from, and what it does when they cannot be trusted."""

import json
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from deltalake import DeltaTable

import impulse
from impulse.errors import DataError, DefinitionError
from impulse.gold.record import ContainerState
from impulse.html import write_gold_html
from tests.page.drives import data_of, record, speeding, text_of, two_drives


@pytest.fixture
def report(fleet):
    two_drives(fleet)
    (report := speeding(fleet)).run()
    return report


@pytest.fixture
def path(tmp_path):
    return tmp_path / "page.html"


def check_numbers(path, traces=True):
    data = data_of(path)
    (speeds, peaks), [fast] = sorted(data["pages"][0]["cards"], key=lambda card: card["kind"]), data["events"]
    assert speeds["values"] == [20, 20, 20, 40]
    assert peaks["values"] == [130, 110, 160]
    assert (fast["totals"]["count"], fast["totals"]["time"]) == ([1, 2], pytest.approx([20, 40]))
    assert fast["longest"]["length"] == pytest.approx([30, 20, 10])
    if traces:
        [line] = fast["traces"]["0"]["lines"]
        assert (line["x"][:5], line["y"][:5]) == ([-7.5, 0, 10, 20, 30], [20, 140, 150, 160, 160])
    else:
        assert (fast["traces"], fast["trace_note"][:20]) == ({}, "There are no traces.")
    return data


def test_command_shows_filters_and_versions(fleet, command, tmp_path):
    two_drives(fleet)
    record(fleet, 3, "bus", 200)
    filters = {"metric_filters": [[{"column_name": "vehicle", "comparator": "!=", "value": "bus"}]]}
    speeding(fleet, container_filters=filters).run()
    assert command("html fleet.gold.r") == "Page: r.html\n"
    assert check_numbers(tmp_path / "r.html")["containers"]["seconds"] == pytest.approx([40, 60])
    text = text_of(tmp_path / "r.html")
    assert "vehicle != &#39;bus&#39;" in text
    assert f"fleet.silver.channels</code> version {DeltaTable(fleet.path('channels')).version()}" in text
    (tmp_path / "report.py").write_text("mine")
    assert "left as it is" in command("html fleet.gold.r -o report.py", 1)
    assert "Did you mean 'r'?" in command("html fleet.gold.rr", 1)
    assert "are in 'ns', not 'us'" in command("html fleet.gold.r --time-unit us", 1)


def test_sinkless_run(fleet, path):
    two_drives(fleet)
    report = speeding(fleet, sink=False, measurement_dimensions=["vehicle"])
    with pytest.raises(DefinitionError, match="has not run yet"):
        report.to_html(path)
    report.run()
    assert check_numbers(report.to_html(path))["containers"]["seconds"] == pytest.approx([40, 60])
    assert report.table("histogram_fact")["hist_value"].sum() == 100


@pytest.mark.spark
def test_facts_are_added_up_and_traces_are_read_on_spark(spark, fleet, report, path):
    check_numbers(write_gold_html("fleet.gold.r", path, spark=spark, warehouse=fleet.warehouse))


def test_later_changes_to_gold_and_silver_do_not_reach_the_page(fleet, report, path):
    assert "Silver has changed" not in text_of(report.to_html(path))
    DeltaTable(fleet.path("r_histogram_fact", "gold")).delete("container_id = 1")
    record(fleet, 2, "car", 1, 2, 3, 4, 5, 6)
    report.db.pin_versions()
    for written in (report.to_html(path), write_gold_html("fleet.gold.r", f"{path}2", warehouse=fleet.warehouse)):
        check_numbers(written)
        assert "Silver has changed" in text_of(written)

    DeltaTable(fleet.path("channels")).vacuum(0, dry_run=False, enforce_retention_duration=False)
    check_numbers(report.to_html(path), traces=False)
    shutil.rmtree(fleet.warehouse / "fleet" / "silver")
    check_numbers(report.to_html(path), traces=False)
    for _ in range(3):  # New tables under the old names, with as many versions.
        two_drives(fleet)
    check_numbers(report.to_html(path), traces=False)


@pytest.mark.filterwarnings("ignore:Last-modified")
def test_gold_that_cannot_be_trusted_is_refused_and_the_old_page_stays(fleet, report, path):
    before = report.to_html(path).read_bytes()
    with pytest.raises(DataError, match="hold the report 'r', not 'other'"):
        fleet.report("other", sink=True).to_html(path)
    record(fleet, 3, "bus", 200)
    (later := speeding(fleet)).determine_report(is_incremental=True)
    with pytest.raises(DefinitionError, match="persist_results"):
        later.to_html(path)
    shutil.rmtree(fleet.path("r_histogram_fact", "gold"))
    with pytest.raises(DataError, match="histogram_fact was dropped or replaced"):
        report.to_html(path)
    state = replace(report.sink.read_state()[1], containers={"1": ContainerState()})
    report.sink.engine.replace("fleet.gold.r_run_state", state.to_arrow(), None)
    with pytest.raises(DataError, match="stopped before it had finished"):
        report.to_html(path)
    assert path.read_bytes() == before


def test_gold_without_a_record_or_exact_bounds(fleet, report, command, path):
    shutil.rmtree(fleet.path("r_run_state", "gold"))
    rows = fleet.gold("event_instance_fact").drop("start_ts_exact", "end_ts_exact")
    rows.write_delta(
        fleet.path("r_event_instance_fact", "gold"), mode="overwrite", delta_write_options={"schema_mode": "overwrite"}
    )
    command("html fleet.gold.r -o page.html")
    [fast] = data_of(path)["events"]
    assert (fast["timed"], fast["totals"]["time"]) == (False, [20e9, 40e9])
    assert "no run record" in text_of(path)
    command("html fleet.gold.r -o page.html --time-unit ns")
    check_numbers(path, traces=False)


def test_bounds_in_another_unit_give_no_recorded_time(fleet, path):
    start = 1_700_000_000_000
    fleet.record(1, {"start_ts": start, "stop_ts": start + 9000}, speed=[(start * 1000, (start + 9000) * 1000, 120)])
    reading = {"solver_config": {"channel_time_unit": "us"}}
    (report := speeding(fleet, False, query_engine=reading, measurement_dimensions=["container_id"])).run()
    data = data_of(report.to_html(path))
    assert (data["containers"]["measured"], data["events"][0]["totals"]["time"]) == ([0], [9])


class LockedConfig(impulse.MeasurementDBConfig):
    def __init__(self, token, **tables):
        super().__init__(**tables)


@impulse.register_measurement_db("LockedDB", LockedConfig)
class LockedDB(impulse.MeasurementDB):
    pass


def test_settings_of_a_custom_db_are_not_stored_so_only_its_script_draws_traces(fleet, path):
    two_drives(fleet)
    engine = {"measurement_db": "LockedDB", "measurement_db_config": {"token": "made-up-token"}}
    (report := speeding(fleet, query_engine=engine)).run()
    check_numbers(report.to_html(path))
    assert "made-up-token" not in path.read_text("utf-8") + json.dumps(report.sink.read_state()[1].description)
    check_numbers(write_gold_html("fleet.gold.r", path, warehouse=fleet.warehouse), traces=False)


def test_traces_are_read_as_the_run_read_them(fleet, path):
    """Raw readings under other column names, through an alias that converts their unit."""
    keys = {"container_id": 1, "channel_id": 1}
    values = np.full(5000, 30.0)
    values[1::2], values[3333] = 31, 50
    fleet.write("channels", {**keys, "t": np.arange(5000), "value": values})
    fleet.write("container_metrics", [{"container_id": 1, "time_unit": "ms"}])
    fleet.write("channel_metrics", [{**keys, "channel_name": "v", "data_key": "k", "unit": "m/s"}])
    alias = {"channel_alias": "speed", "source_channel": "v", "data_key": "k", "priority": 1}
    fleet.write("channel_mapping", [{**alias, "source_unit": "m/s", "target_unit": "km/h"}])
    fleet.write("unit_conversion", {"group_id": "speed", "unit": ["km/h", "m/s"], "conversion_factor": [1.0, 3.6]})
    engine = {"data_type": "RAW", "solver_config": {"channels": {"column_name_mapping": {"t": "timestamp"}}}}
    report = fleet.report(sink=True, query_engine=engine, measurement_dimensions=["container_id"])
    report.add_event(impulse.BasicEvent("fast", report.query.channel_with_alias(channel_alias="speed") > 100))
    report.run()
    [fast] = data_of(write_gold_html("fleet.gold.r", path, warehouse=fleet.warehouse))["events"]
    trace = fast["traces"]["0"]
    assert fast["channels"] == [{"name": "speed", "unit": "km/h"}]
    assert trace["shown"] <= 1000 < trace["total"] == 5000
    assert np.nanmax(trace["lines"][0]["y"]) == pytest.approx(180)


def test_text_ids_fractional_times_and_bounds_that_are_timestamps(fleet, command, path):
    start, keys = 1_700_000_000, {"container_id": "../a b", "channel_id": 1}
    times = {"tstart": [start + 0.0, start + 0.5], "tend": [start + 0.5, start + 2.0]}
    fleet.write("channels", {**keys, **times, "value": [50.0, 150.0]})
    fleet.write("channel_metrics", [{**keys, "channel_name": "speed"}])
    bounds = {"start_ts": datetime.fromtimestamp(start, UTC), "stop_ts": datetime.fromtimestamp(start + 3, UTC)}
    rows = [{"container_id": "../a b", "vehicle": None, **bounds}, {"container_id": "empty", "vehicle": "van"}]
    fleet.write("container_metrics", rows)
    report = speeding(fleet, query_engine={"solver_config": {"channel_time_unit": "s"}})
    report.add_event(impulse.ContainerEvent("drive"))
    report.run()
    data = data_of(report.to_html(path))
    fast, drive = data["events"]
    assert (data["containers"]["measured"], data["containers"]["seconds"]) == ([1, 0], [3, 0])
    assert (fast["longest"]["offset"], fast["longest"]["length"]) == ([0.5], [1.5])
    assert (drive["totals"]["count"], drive["totals"]["time"]) == ([1, 1], [3, 0])
    command("export fleet.gold.r -o all.xlsx")
    command("export fleet.gold.r -o cuts --event fast --margin 250ms")
    cut = pl.read_csv(path.parent / "cuts" / "fast_1_container_a_b.csv")
    assert cut["seconds", "speed"].rows() == [(-0.25, 50), (0, 150)]
