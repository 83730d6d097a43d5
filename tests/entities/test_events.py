import math
from datetime import UTC, date, datetime
from itertools import pairwise

import pytest

import impulse as im
from tests.support.entities import channels, instance_id, outcome_of

NS = 1_735_689_600_000_000_001  # No double holds it.
EXACT = ("start_ts_exact", "end_ts_exact")


@pytest.fixture(scope="module")
def outcome(module_fleet):
    module_fleet.record(1, a=[(0, 10, 1)], b=[(2, 4, 1), (10, 15, 1)], saw=[1, 2, 1, 2, (4, 4, 3), (4, 4, 4)])
    module_fleet.record(2, a=[(NS, NS + 1, 1), (NS + 2, NS + 3, 1), (NS + 4, NS + 4, 1)])
    module_fleet.record(58, {"start_ts": 100, "stop_ts": 108})
    module_fleet.record(4, {"stop_ts": None}, b=[(5, 6, 1)])
    report = module_fleet.report()
    a, b, saw = channels(report, "a", "b", "saw")
    return outcome_of(
        report,
        im.BasicEvent("on", a > 0, "Switched on", ["a"], {"priority": 1}),
        im.BasicEvent("teeth", saw.intervals_between_falling_edges()),
        im.BasicEvent("repeats", a.apply(lambda _: im.Intervals([3, 1, 1], [4, 5, 5]))),
        im.ContainerEvent("drive"),
        im.PointsInTimeEvent("up", saw.rising_edges()),
        im.SequenceOfEvents("chain", [a > 0, b > 0]),
        im.SequenceOfEvents("handover", [a > 0, b > 0], max_overlap=5),
        im.TimeWindowEvent("windows", 4),
    )


def test_a_basic_event_has_an_instance_per_interval(outcome):
    assert outcome.spans("on") == [(0, 10)]
    assert outcome.spans("on", 58) == []
    assert outcome.spans("teeth") == [(0, 2), (2, 4)]
    assert outcome.spans("repeats") == [(1, 5), (3, 4)]


def test_epoch_nanoseconds_stay_exact_and_a_closing_instant_is_no_instance(outcome):
    assert outcome.spans("on", 2, EXACT) == [(NS, NS + 1), (NS + 2, NS + 3)]
    assert outcome.spans("windows", 2, EXACT) == outcome.spans("drive", 2, EXACT) == [(NS, NS + 4)]


def test_a_container_event_needs_neither_samples_nor_bounds(outcome):
    assert outcome.spans("drive", 58) == [(100, 108)]
    assert outcome.spans("drive", 4) == outcome.spans("drive", 4, EXACT) == [(5, None)]


def test_equal_instants_are_one_instance(outcome):
    assert outcome.spans("up") == [(1, 1), (3, 3), (4, 4)]


def test_chains(outcome):
    assert outcome.spans("chain") == [(0, 4), (0, 15)]
    assert outcome.spans("handover") == [(0, 15)]
    assert outcome.spans("chain", 2) == outcome.spans("chain", 4) == []


def test_windows_tile_the_container(outcome):
    assert outcome.spans("windows") == [(0, 4), (4, 8), (8, 12), (12, 15)]
    assert outcome.spans("windows", 58) == [(100, 104), (104, 108)]
    assert outcome.spans("windows", 4) == []


def test_instance_ids(outcome):
    def ids(name, container):
        return set(outcome.rows("event_instance_fact", name, container)["event_instance_id"])

    assert ids("drive", 58) == {1432421368744511818}
    assert ids("on", 1) == {instance_id("1::on::0.0::10.0")}
    assert ids("windows", 2) == {instance_id(f"2::windows::{NS}::{NS + 4}")}


def test_the_tables_have_the_documented_columns(outcome):
    assert " ".join(outcome.table("event_instance_fact").columns) == (
        "container_id event_instance_id event_id start_ts end_ts start_ts_exact end_ts_exact"
    )
    assert outcome.dimension("on") == outcome.entities["on"].as_dict()
    assert outcome.dimension("on")["report_id"] == outcome.report.get_id()
    assert {row["event_type"] for row in outcome.table("event_dimension").to_dicts()} == {
        "BASIC_EVENT",
        "CONTAINER_EVENT",
        "POINTS_IN_TIME_EVENT",
        "SEQUENCE_OF_EVENTS",
        "TIME_WINDOW_EVENT",
    }


def with_bounds(fleet, start, stop, **solver_config):
    fleet.record(1, a=[(0, 1, 1)])
    fleet.write("container_metrics", [{"container_id": 1, "start_ts": start, "stop_ts": stop}])
    return fleet.report(query_engine={"solver_config": solver_config})


def moment(seconds):
    return datetime.fromtimestamp(seconds, UTC)


@pytest.mark.parametrize(
    ("start", "stop", "length", "settings", "edges"),
    [
        (moment(1.5), moment(4), "2s", {"channel_time_unit": "ms"}, [1500, 3500, 4000]),
        (7, 10, 2000, {"channel_time_unit": "ms", "container_time_unit": "s"}, [7000, 9000, 10000]),
        (
            1.7e9 + 0.1,
            1.7e9 + 0.2,
            "1s",
            {"channel_time_unit": "ns", "container_time_unit": "s"},
            [1.7000000001e18, 1.7000000002e18],
        ),
        (
            NS,
            NS + 3000,
            2,
            {"channel_time_unit": "us", "container_time_unit": "ns", "channel_time_origin": "container_start"},
            [0, 2, 3],
        ),
        (0.0, 0.9, 0.3, {}, [0, 0.3, 0.6, 0.9]),
        (0, 5, 1e30, {}, [0, 5]),
        (0.0, math.inf, 1, {}, []),
        (math.nan, 1.0, 1, {}, []),
        (5, 5, 1, {}, []),
    ],
)
def test_window_bounds_become_ticks(embedded_fleet, start, stop, length, settings, edges):
    outcome = outcome_of(with_bounds(embedded_fleet, start, stop, **settings), im.TimeWindowEvent("w", length))
    assert outcome.spans("w") == list(pairwise(edges))


@pytest.mark.parametrize(
    ("start", "stop", "settings", "message"),
    [
        (moment(0), moment(1), {}, "channel_time_unit must be set"),
        (moment(0), moment(1), {"channel_time_unit": "s", "container_time_unit": "s"}, "must not be set"),
        (moment(0), 1, {"channel_time_unit": "s"}, "the other a number"),
        (datetime(2025, 1, 1), datetime(2025, 1, 2), {"channel_time_unit": "s"}, "without a time zone"),
        (date(2025, 1, 1), date(2025, 1, 2), {"channel_time_unit": "s"}, "a number or a timestamp"),
        (0, 10**18, {}, "max_windows_per_container is 1000000"),
    ],
)
def test_bounds_that_give_no_windows_are_refused(embedded_fleet, start, stop, settings, message):
    with pytest.raises(ValueError, match=message):
        outcome_of(with_bounds(embedded_fleet, start, stop, **settings), im.TimeWindowEvent("w", 1))


def test_a_missing_bound_is_named(embedded_fleet):
    embedded_fleet.record(1, a=[1])
    embedded_fleet.write("container_metrics", [{"container_id": 1, "start_ts": 0, "end_ts": 1}])
    with pytest.raises(ValueError, match="stop_ts"):
        outcome_of(embedded_fleet.report(measurement_dimensions=["container_id"]), im.ContainerEvent("drive"))


def test_timestamps_are_epoch_seconds_in_a_container_event(embedded_fleet):
    outcome = outcome_of(
        with_bounds(embedded_fleet, moment(1.5), moment(4), channel_time_unit="ms"), im.ContainerEvent("c")
    )
    assert outcome.spans("c", columns=("start_ts", "end_ts", *EXACT)) == [(1.5, 4, None, 4)]


def test_windows_that_miss_every_sample_draw_a_warning(embedded_fleet):
    report = with_bounds(embedded_fleet, 1000, 1002)
    stats = im.StatsAggregator("s", channels(report, "a"), ["a"], ["max"], im.TimeWindowEvent("w", 1))
    with pytest.warns(im.ImpulseWarning, match="container_time_unit"):
        assert outcome_of(report, stats).statistics("s") == {"a": {"max": [None, None]}}


def test_an_id_on_a_float_axis(embedded_fleet):
    embedded_fleet.record(21, a=[1])
    times = {"tstart": [1518879749.0], "tend": [1518879749.917]}
    embedded_fleet.write("channels", {"container_id": [21], "channel_id": [1], **times, "value": [1.0]})
    report = embedded_fleet.report()
    outcome = outcome_of(report, im.PointsInTimeEvent("slow_down", (channels(report, "a")[0] > 0).end_points()))
    assert outcome.spans("slow_down", 21, ("event_instance_id", *EXACT)) == [(-1261003686562807062, None, None)]


@pytest.mark.parametrize(
    "event", [lambda a, d: im.TimeWindowEvent("e", d), lambda a, d: im.SequenceOfEvents("e", [a > 0], max_overlap=d)]
)
def test_a_duration_must_fit_what_is_known_of_the_tick(embedded_fleet, event):
    for metrics, duration, message in (({}, "2s", "channel_time_unit"), ({"time_unit": "ms"}, 2, "as text")):
        embedded_fleet.record(1, metrics, a=[1])
        report = embedded_fleet.report()
        with pytest.raises(ValueError, match=f"'e'.*{message}"):
            outcome_of(report, event(*channels(report, "a"), duration))


def test_too_many_chains_are_refused(embedded_fleet):
    embedded_fleet.record(1, a=[0, 1] * 4000)
    report = embedded_fleet.report()
    pulses = channels(report, "a")[0] > 0
    nested = pulses.apply(lambda spans: im.Intervals(spans.tstarts - 10**5, spans.tends + 10**5))
    with pytest.raises(ValueError, match=r"'e', in container 1.*16,000,000 chains"):
        outcome_of(report, im.SequenceOfEvents("e", [nested, pulses]))
