"""States by their text, from the logs to a query or a report: text columns, MDF tables and DBC tables alike."""

import math

import polars as pl
import pytest
from deltalake import DeltaTable

import impulse as im
from tests.ingestion.test_value_tables import dbc_log, mdf_4
from tests.support.fleet import Fleet, eager

# A reading a second, in every kind of log. The last one closes the recording.
STATES = ["Off", "Run", "Run", "FAULT", "FAULT", "FAULT", "Run", "FAULT", "Off"]
UNKNOWN = None


def ingest(fleet, source, **options):
    im.ingest(source, "fleet.silver", warehouse=fleet.warehouse, **options)


def column(fleet, name, texts, times=None, **options):
    ingest(fleet, {name: pl.DataFrame({"time [s]": times or range(len(texts)), "x": texts})}, **options)


def binary(fleet, folder, write, table, codes, **options):
    folder.mkdir(exist_ok=True)
    path, more = write(folder, table, codes)
    ingest(fleet, path, **more, **options)


def solved(fleet, make, where=None, **solver):
    """Return per container the numbers that `make` gives for the channel x."""
    query = fleet.report(query_engine={"solver_config": solver}).query
    numbers = [one.alias(f"n{at}") for at, one in enumerate(make(query.channel(channel_name="x")))]
    query = query.where(where and query.metric("container_id") == where).select(*numbers)
    return {row[0]: row[1:] for row in eager(query.solve(fleet.spark)).rows()}


def faults(x):
    return [(x == "FAULT").duration(), (x != "FAULT").duration(), x.changes(to="FAULT").count(), x.runs().count()]


def test_a_text_means_the_same_whatever_its_codes_are(fleet, tmp_path):
    column(fleet, "column", STATES)
    binary(fleet, tmp_path / "a", dbc_log, {0: "Off", 1: "Run", 2: "FAULT", 9: "Limp"}, [0, 1, 1, 2, 2, 2, 1, 2, 0])
    table = {1: "FAULT", 2: "Off", 4: "FAULT"}  # Two codes share a text, and 7 has none.
    binary(fleet, tmp_path / "b", mdf_4(lambda mdf: 0), table, [2, 7, 7, 1, 4, 1, 7, 4, 2])
    column(fleet, "no table", [0, 1, 1, 2, 2, 2, 1, 2, 0])
    assert solved(fleet, lambda x: [*faults(x), (x == "Limp").duration()]) == {
        **dict.fromkeys([1, 2, 3], (4, 4, 2, 5, 0)),
        4: (UNKNOWN, UNKNOWN, UNKNOWN, 5, UNKNOWN),
    }
    with pytest.raises(im.DataError, match=r"has the text 'Fault' in no container. Did you mean 'FAULT'"):
        solved(fleet, lambda x: [x.stable("1s").changes(from_="Fault").count()])
    with pytest.raises(im.OperandError, match=r"In mean, for container 1: channel\(.*x.\) holds text, not numbers"):
        solved(fleet, lambda x: [x.mean()])


def test_a_text_is_held_until_the_next_but_not_through_a_dropout_or_an_invalid_reading(embedded_fleet):
    fleet, times = embedded_fleet, [*range(20), *range(100, 120)]
    column(fleet, "dropout", ["Run"] * 15 + ["FAULT"] * 10 + ["Run"] * 15, times)
    column(fleet, "on change", ["Run", None, None, "FAULT", None, "Run"])
    column(fleet, "invalid", ["Run", "?", "FAULT", "FAULT", "?", "Run", "Run"], no_value=["?"])
    column(fleet, "stated gap", ["Run", "FAULT", "FAULT", "Run", "Run"], [0, 1, 4, 5, 6], max_gap="2s")
    for name, first in (("last change", None), ("ends early", "Run")):
        ingest(fleet, {name: pl.DataFrame({"time [s]": range(6), "x": ["Run", first, "FAULT", *[None] * 3], "y": 1})})
    assert solved(fleet, faults) == {
        1: (10, 29, 1, 4),
        2: (2, 3, 1, 2),
        3: (2, 2, 0, 3),
        4: (2, 2, 1, 4),
        5: (3, 2, 1, 2),
        6: (0, 2, 1, 1),
    }
    query = fleet.report().query
    assert query.series(query.poi_channel("string", channel_name="x"), 3).values.tolist().count("FAULT") == 2
    assert query.series(query.channel(channel_name="x"), 2).get_data() == [
        [0, 3 * 10**9, "Run"],
        [3 * 10**9, 5 * 10**9, "FAULT"],
        [5 * 10**9, 5 * 10**9, "Run"],
    ]


def test_a_text_that_only_other_containers_have_is_no_mistake(embedded_fleet):
    fleet = embedded_fleet
    column(fleet, "faulty", STATES)
    column(fleet, "sound", ["Off", "Run", "Run"])
    assert solved(fleet, faults, where=2) == {2: (0, 2, 0, 2)}
    with pytest.raises(im.DataError, match=r"'Limp' in no container. Known: 'FAULT', 'Off', 'Run'. .*unknown_texts"):
        solved(fleet, lambda x: [x.apply(lambda own: own == "Limp").count()], where=2)
    assert solved(fleet, lambda x: [(x != "Limp").duration()], unknown_texts="allow") == {1: (8,), 2: (2,)}


def test_an_alias_has_the_texts_of_its_channels(embedded_fleet):
    fleet = embedded_fleet
    column(fleet, "faulty", STATES)
    ingest(fleet, {"sound": pl.DataFrame({"time [s]": [0, 1, 2], "y": ["Off", "Run", "Run"]})})
    fleet.write("channel_mapping", {"channel_alias": "state", "source_channel": ["x", "y"]})
    keys = [{"mapping_col": "source_channel", "metrics_col": "channel_name"}]
    query = fleet.report(query_engine={"solver_config": {"channel_mapping": {"join_keys": keys}}}).query
    x, y = (query.channel(channel_name=name) for name in "xy")
    for state in (query.channel_with_alias(channel_alias="state"), y.with_alias(x)):
        assert query.series((state != "FAULT").duration(), 2) == 2
        with pytest.raises(im.DataError, match="Did you mean 'FAULT'"):
            query.series(state == "FALT", 2)


def fault_report(fleet, text="FAULT"):
    report = im.Report("r", source="fleet.silver", sink="fleet.gold.r", warehouse=fleet.warehouse)
    report.add_event(im.BasicEvent("fault", report.query.channel(channel_name="x") == text))
    return report


def test_a_run_computes_only_what_is_new_or_has_another_table(embedded_fleet, tmp_path):
    def run():
        (report := fault_report(fleet)).run()
        counts = dict(report.table("event_instance_fact")["container_id"].value_counts().rows())
        return sorted(map(int, report.summary.containers)), counts

    fleet, codes = embedded_fleet, [0, 1, 0, 1, 2, 2]
    binary(fleet, tmp_path / "a", dbc_log, {0: "Off", 1: "FAULT", 2: "Run"}, codes)
    assert run() == ([1], {1: 2})
    column(fleet, "sound", ["Off", "Run", "Run"])
    assert run() == ([2], {1: 2})
    binary(fleet, tmp_path / "a", dbc_log, {0: "Off", 1: "Run", 2: "FAULT"}, codes, replace=True)
    assert run() == ([1], {1: 1})
    edited = {"value_texts": """'{"0..1": "FAULT"}'"""}
    DeltaTable(fleet.path("channel_metrics")).update(edited, predicate="container_id = 2")
    assert run() == ([2], {1: 1, 2: 1})
    with pytest.raises(im.DataError, match="'Fault' in no container"):
        fault_report(fleet, "Fault").run()


def test_a_code_that_is_stored_as_nan_has_no_text(embedded_fleet, tmp_path):
    binary(embedded_fleet, tmp_path / "a", dbc_log, {255: "SNA"}, [7, 255, 7])
    with pytest.raises(im.DataError, match=r"no texts at all.* stores as NaN"):
        solved(embedded_fleet, lambda x: [(x == "SNA").count()])


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    fleet = Fleet(tmp_path_factory.mktemp("warehouse"))
    column(fleet, "numbers", [1, 2, 2])
    column(fleet, "texts", STATES)
    return fleet


AS_NUMBER = {
    "histogram": lambda x, at: im.HistogramDuration("a", x, [0, 9]),
    "statistics": lambda x, at: im.StatsAggregator("a", [x], ["x"], ["max"]),
    "at points": lambda x, at: im.PointValueAggregator("a", [x], ["x"], at),
    "limit": lambda x, at: im.Limit("a", x.max() < 9),
    "table": lambda x, at: im.KpiTable("a", {"last": x.last()}),
    "function": lambda x, at: im.Limit("a", x.apply(lambda own: own.values.sum()) < 9),
}


@pytest.mark.parametrize("make", AS_NUMBER.values(), ids=AS_NUMBER)
def test_no_entity_takes_text_for_numbers_even_if_other_containers_have_numbers(texts, make):
    report, page = texts.report(), im.Page(1)
    x = report.query.channel(channel_name="x")
    report.add_event(changes := im.PointsInTimeEvent("changes", x.changes()))
    page.add_aggregation(make(x, changes))
    report.add_page(page)
    with pytest.raises(im.OperandError, match=r"holds text, not numbers|needs numbers"):
        report.determine_report()


def test_a_selector_can_keep_to_the_containers_with_numbers(texts):
    query = texts.report().query
    top = query.channel(channel_name="x", value_type="double").max()
    assert query.series(top, 1) == 2 and math.isnan(query.series(top, 2))
    x = query.channel(channel_name="x")
    with pytest.raises(im.OperandError, match="gives texts"):
        query.select(x.where(x.changes())).solve()


def test_a_selected_signal_keeps_its_texts(texts):
    query = texts.report().query
    numbers, states = (
        query.select(query.channel(channel_name="x").alias("x")).toPandas().sort_values("container_id")["x"]
    )
    assert (numbers.max(), (states == "FAULT").duration(), states.get_data()[0][2]) == (2, 4, "Off")


def test_text_that_is_no_list_of_states_is_read_as_points_only(embedded_fleet):
    column(embedded_fleet, "numbers", [1, 2])
    column(embedded_fleet, "messages", [f"line {at}" for at in range(1001)])
    with pytest.raises(im.DataError, match=r"text in container 2, .* over 1,000 different texts.*poi_channel"):
        solved(embedded_fleet, lambda x: [x.max()])
    query = embedded_fleet.report().query
    assert query.series(query.poi_channel("string", channel_name="x") == "line 7", 2).get_data() == [7 * 10**9]


def test_a_broken_table_is_named(embedded_fleet):
    embedded_fleet.record(1, x=[0, 1])
    embedded_fleet.write(
        "channel_metrics", {"container_id": 1, "channel_id": 1, "channel_name": "x", "value_texts": "[0]"}
    )
    with pytest.raises(im.DataError, match=r"'\[0\]' is no table of texts"):
        solved(embedded_fleet, faults, channel_time_unit="s")
