"""Report's methods and attributes, and what it refuses."""

import json
import zlib

import polars as pl
import pytest

import impulse as im
from tests.report.support import (
    BINS,
    bins_in,
    gold_files,
    overspeed,
    ran,
    record,
    speed_of,
    stored_bins,
    with_entities,
)
from tests.support import gold
from tests.support.fleet import eager

DICTS = [
    *("event_dfs", "aggregation_dfs", "calculated_channel_dfs", "calculated_channel_metrics_dfs"),
    *("event_metadata_dfs", "aggregation_metadata_dfs", "calculated_channel_metadata_dfs"),
]


def test_config_wins_over_its_path_and_one_is_needed(drives, tmp_path):
    (path := tmp_path / "config.json").write_text(json.dumps(drives.config(sink=True, prefix="from_file")))
    assert im.Report("r", None, None, {}, path).get_sink_config().table_prefix == "from_file"
    assert im.Report("r", None, None, drives.config(sink=True), path).get_sink_config().table_prefix == "r"
    assert im.Report.load_config_from_file(path) == im.Report.load_config_from_dict(json.loads(path.read_text()))
    for nothing in (None, {}):
        with pytest.raises(ValueError, match="needs config"):
            im.Report("r", config=nothing)


def test_tag_filters_need_their_table(drives):
    with pytest.raises(ValueError, match="container_tags_table"):
        drives.report(container_filters={"tag_filters": [[{"tag_name": "a", "comparator": "==", "value": "b"}]]})


def test_getters_and_attributes_before_a_pass(drives):
    report = drives.report("five_min", sink=True)
    speed, early, late = speed_of(report), im.Page(1), im.Page(2)
    events = [im.BasicEvent("b", speed > 1), im.ContainerEvent("a")]
    channel = im.CalculatedChannel("twice", speed * 2, {"channel_name": "twice"})
    first, second = (im.HistogramDuration(name, speed, [0, 1]) for name in "xy")
    early.add_aggregation(first)
    assert {one.report_id for one in (*events, channel, first, early)} == {-1}
    with_entities(report, *events, channel)
    report.add_page(early)
    report.add_page(late)
    late.add_aggregation(second)
    late.set_page_number(7)
    assert {one.report_id for one in (*events, channel, first, second, report)} == {report.get_id()} == {745910964}
    assert (late.get_page_number(), second.as_dict()["page_number"]) == (7, 7)
    assert report.get_events() == events
    assert list(report.get_events_dict().items()) == [("b", events[0]), ("a", events[1])]
    assert report.get_calculated_channels() == [channel]
    assert (report.get_db(), report.get_solver(), report.ws) == (report.db, report.solver, None)
    assert report.spark is drives.spark
    sink = report.get_sink_config()
    assert (sink.catalog_name, sink.schema_name, sink.table_prefix) == ("fleet", "gold", "r")
    assert [getattr(report, name) for name in DICTS] == [{}] * len(DICTS)
    assert report.container_dimension_df is report.channel_mapping_resolution_dimension_df is report.summary is None


def test_the_query_has_the_filters(drives):
    only = {"metric_filters": [[{"column_name": "stop_ts", "comparator": ">", "value": 2}]]}
    report = drives.report(container_filters=only)
    assert eager(report.query.select(speed_of(report).max().alias("top")).solve()).rows() == [(1, 150)]


def test_events_that_cannot_be_added(drives):
    report = with_entities(drives.report(), im.ContainerEvent("Drive"))
    with pytest.raises(ValueError, match="only one ContainerEvent"):
        report.add_event(im.ContainerEvent("another"))
    with pytest.raises(ValueError, match="'Drive' already"):
        report.add_event(im.BasicEvent("dRIVE", speed_of(report) > 1))


def test_a_pass_names_all_offenders_before_it_opens_a_table(fleet):
    source = dict.fromkeys(("container_metrics_table", "channel_metrics_table", "channels_uri"), "no.such.table")
    report = fleet.report(source=source, full_recalculation={"events": ["fsat"], "aggregations": ["fast"]})
    speed = speed_of(report)
    with_entities(
        report,
        im.BasicEvent("fast", speed > 1),
        im.HistogramDuration("stray", speed, [0, 1], im.BasicEvent("fast", speed > 1)),
        *(im.HistogramDuration(name, speed, [0, 1]) for name in ("twin", "TWIN", "plumless", "buckeroo")),
        *(im.BasicEvent(name, speed > 1) for name in ("codding", "gnu")),
        *(im.CalculatedChannel(name, speed, {"channel_name": "same"}) for name in ("one", "two")),
        *(im.CalculatedChannel(name, speed, {"k": name}) for name in ("plumless", "buckeroo")),
    )
    with pytest.raises(ValueError, match="stray") as error:
        report.determine_report()
    faults = str(error.value).splitlines()
    named = [
        ("stray", "add_event"),
        ("'fsat'", "Did you mean 'fast'"),
        ("aggregations lists", "'fast'"),
        ("'twin'", "'TWIN'"),
        ("Duration 'plumless'", "'buckeroo'"),
        ("'codding'", "'gnu'"),
        ("'one'", "'two'"),
        ("k=plumless", "k=buckeroo"),
    ]
    assert [sum(a in fault and b in fault for fault in faults) for a, b in named] == [1] * len(faults)


def test_an_event_may_share_a_name_with_an_aggregation(drives):
    report = drives.report(sink=True)
    event = im.BasicEvent("fast", speed_of(report) > 100)
    ran(with_entities(report, event, im.HistogramDuration("fast", speed_of(report), [0, 200], event)))
    assert stored_bins(drives) == {1: [2], 2: [0]}
    assert report.plan(is_incremental=True).up_to_date


def test_a_sinkless_report_keeps_its_results(drives):
    report = overspeed(drives, sink=False)
    assert report.run() is None
    report.persist_results()
    assert report.sink is None
    with pytest.raises(ValueError, match="no sink"):
        report.get_sink_config()
    assert not drives.path("", "gold").exists()
    assert report.aggregation_dfs.keys() == report.aggregation_metadata_dfs.keys() == {"HISTOGRAM"}
    assert report.aggregation_dfs["HISTOGRAM"]["unchanged"] is None
    assert (
        bins_in(eager(report.aggregation_dfs["HISTOGRAM"]["changed"]))
        == bins_in(report.table("histogram_fact"))
        == BINS
    )
    assert sorted(eager(report.event_dfs["BASIC_EVENT"]["changed"])["start_ts"]) == [1, 3]
    assert eager(report.event_metadata_dfs["BASIC_EVENT"])["event_name"].to_list() == ["fast"]
    assert report.container_dimension_df.columns == ["container_id", "start_ts", "stop_ts", "config_hash"]
    assert report.calculated_channel_dfs == report.calculated_channel_metrics_dfs == {}
    assert report.channel_mapping_resolution_dimension_df is None
    with pytest.raises(ValueError, match="Did you mean 'histogram_fact'"):
        report.table("histogram_facts")


def test_a_pass_is_written_only_when_asked(drives):
    report = overspeed(drives)
    with pytest.raises(ValueError, match="nothing to persist"):
        report.persist_results()
    report.run(persist_results=False)
    report.determine_report()
    assert gold_files(drives) == {}
    record(drives, 3, [1])  # After the pins.
    report.persist_results()
    assert stored_bins(drives) == BINS
    written = gold_files(drives)
    report.persist_results()
    assert gold_files(drives) == written
    assert ran(report).summary.lines() == ["1 new container (3)"]


def test_frames_of_an_incremental_pass_hold_what_it_recomputed(drives):
    overspeed(drives).run()
    record(drives, 3, [120])
    report = overspeed(drives)
    with_entities(report, im.HistogramDuration("added", speed_of(report), [0, 200])).determine_report()
    frames = report.aggregation_dfs["HISTOGRAM"]
    assert bins_in(eager(frames["changed"])) == {1: [4], 2: [1], 3: [1]}
    assert bins_in(eager(frames["unchanged"])) == {3: [0, 1]}
    assert report.event_dfs["BASIC_EVENT"]["changed"] is None
    assert len(eager(report.aggregation_metadata_dfs["HISTOGRAM"])) == 2


def test_a_failed_pass_does_not_leave_the_last_one_to_be_persisted(drives):
    (report := overspeed(drives)).determine_report()
    record(drives, 2, [(0, 5, 1), (3, 9, 2)])
    with pytest.raises(ValueError, match="overlap"):
        report.determine_report()
    with pytest.raises(ValueError, match="nothing to persist"):
        report.persist_results()


def test_a_report_without_entities_or_without_containers(drives):
    assert ran(drives.report(sink=True, prefix="bare")).table("measurement_dimension").height == 2
    assert gold.content(drives, "bare").keys() == {"measurement_dimension"}
    nobody = {"metric_filters": [[{"column_name": "stop_ts", "comparator": "<", "value": 0}]]}
    overspeed(drives, container_filters=nobody).run()
    assert stored_bins(drives) == {}
    assert drives.gold("histogram_dimension")["name"].to_list() == ["speeds"]


def test_another_reports_tables_are_refused_unless_taken_over(drives):
    overspeed(drives).run()
    before = gold_files(drives)
    other = drives.report("other", sink=True, incremental={"enabled": True})
    with_entities(other, im.HistogramDuration("all", speed_of(other), [0, 200]))
    assert "would be refused" in str(other.plan())
    other.determine_report()
    for write in (other.persist_results, other.run):
        with pytest.raises(ValueError, match=r"belong to the report 'r'.*take_over_prefix=True"):
            write()
    assert gold_files(drives) == before
    other.run(take_over_prefix=True)
    assert stored_bins(drives) == {1: [4], 2: [1]}
    assert drives.gold("event_instance_fact").is_empty()
    assert drives.gold("event_dimension").is_empty()
    assert ran(other).summary.up_to_date
    (first := overspeed(drives)).determine_report()
    first.persist_results(take_over_prefix=True)
    assert stored_bins(drives) == BINS


def test_without_a_record_the_dimensions_tell_whose_tables_they_are(drives):
    rows = pl.DataFrame({"event_id": [1], "report_id": [zlib.crc32(b"other") & 0x7FFFFFFF]})
    rows.write_delta(drives.path("r_event_dimension", "gold"))
    with pytest.raises(ValueError, match=f"belong to the report with id {rows['report_id'][0]}"):
        overspeed(drives).run()


def test_two_reports_share_a_schema(drives):
    overspeed(drives).run()
    overspeed(drives, [0, 200], name="other", prefix="r_2").run()
    assert ran(overspeed(drives)).summary.up_to_date
    assert (stored_bins(drives), stored_bins(drives, "r_2")) == (BINS, {1: [4], 2: [1]})


def test_a_report_does_not_overwrite_its_source(drives):
    def twice(report):
        return with_entities(report, im.CalculatedChannel("x", speed_of(report) * 2, {"channel_name": "speed"}))

    metrics = {"calculated_channels": {"emit_channel_metrics": True}}
    twice(drives.report(sink=True, **metrics)).run()
    source = drives.config()["source"] | {
        "channels_uri": "fleet.gold.r_calculated_channel_fact",
        "channel_metrics_table": "fleet.gold.r_calculated_channel_metrics",
    }
    with pytest.raises(ValueError, match="its own source"):
        twice(drives.report(sink=True, source=source)).run()
    twice(drives.report(sink=True, prefix="next", source=source)).run()
    assert drives.gold("calculated_channel_fact", "next").filter(container_id=2)["value"].to_list() == [120]


def test_an_entity_cannot_take_the_name_of_another_table(drives):
    class Intruder(im.Limit):
        fact_table = "run_state"

    report = drives.report(sink=True)
    with pytest.raises(ValueError, match="'run_state' is used for two purposes"):
        with_entities(report, Intruder("x", speed_of(report).max() < 1)).run()
