"""What entities say about themselves, and refuse, before there is a run."""

import math

import cloudpickle
import numpy as np
import pytest

import impulse as im
from impulse.entities.aggregations import Aggregation
from tests.support.signals import channel

A, B = channel("a"), channel("b")
HIGH = im.BasicEvent("high", A > 1)
EDGES = im.PointsInTimeEvent("edges", A.rising_edges())


def lowest(series, t_start, t_end):
    return [np.min(series.values)]


def highest(series, t_start, t_end):
    return [np.max(series.values)]


def stats(statistics=("min",), names=("a",), **options):
    return im.StatsAggregator("s", [A], names, statistics, **options)


def per_channel(func=lowest, labels=("own",), statistics=(), **options):
    return stats(statistics, per_channel_custom_statistics=[im.PerChannelStatistic(func, labels, **options)])


def cross_channel(**options):
    return stats(cross_channel_custom_statistics=[im.CrossChannelStatistic(lowest, ["own"], **options)])


def weighted(**options):
    return im.HistogramCustomWeights("h", A, B, [0, 1], **options)


REFUSED = [
    (ValueError, "name first", lambda: im.BasicEvent(A > 1, "high")),
    (ValueError, "BasicEvent 'e' .* Intervals", lambda: im.BasicEvent("e", A)),
    (ValueError, "not str", lambda: im.BasicEvent("e", "a > 1")),
    (TypeError, "attributes", lambda: im.BasicEvent("e", A > 1, attributes=["a"])),
    (ValueError, "PointsInTime", lambda: im.PointsInTimeEvent("e", A > 1)),
    (ValueError, "at least one", lambda: im.SequenceOfEvents("e", [])),
    (ValueError, "Intervals", lambda: im.SequenceOfEvents("e", [A > 1, B])),
    (ValueError, "negative", lambda: im.SequenceOfEvents("e", [A > 1], max_overlap="-1s")),
    (ValueError, "positive", lambda: im.TimeWindowEvent("e", 0)),
    (ValueError, "finite", lambda: im.TimeWindowEvent("e", math.inf)),
    (ValueError, "NaN", lambda: im.TimeWindowEvent("e", math.nan)),
    (ValueError, "not a duration", lambda: im.TimeWindowEvent("e", "5 m")),
    (ValueError, "positive integer", lambda: im.TimeWindowEvent("e", 1, max_windows_per_container=True)),
    (ValueError, "positive integer", lambda: im.TimeWindowEvent("e", 1, max_windows_per_container=0)),
    (ValueError, "'h'.* two edges", lambda: im.HistogramDuration("h", A, [1])),
    (ValueError, "NaN or decrease", lambda: im.HistogramDuration("h", A, [0, math.nan])),
    (ValueError, "NaN or decrease", lambda: im.Histogram2DDuration("h", A, B, [0, 1], [1, 0])),
    (ValueError, "1,000,000", lambda: im.Histogram2DDuration("h", A, B, range(1002), range(1001))),
    (ValueError, "bins", lambda: im.HistogramDuration("h", A, range(10**12))),
    (ValueError, "SampleSeries", lambda: im.HistogramDuration("h", A > 1, [0, 1])),
    (ValueError, "SampleSeries", lambda: im.HistogramCustomWeights("h", A, None, [0, 1])),
    (ValueError, "event of intervals", lambda: im.HistogramDuration("h", A, [0, 1], EDGES)),
    (ValueError, "event of intervals", lambda: im.HistogramDuration("h", A, [0, 1], A > 1)),
    (ValueError, "weight_type", lambda: weighted(weight_type="distance")),
    (ValueError, "Did you mean 'diff'", lambda: weighted(math_fct_for_weights="dif")),
    (ValueError, "speed_expr", lambda: im.HistogramDistance("h", A, bins=[0, 1])),
    (ValueError, "speed_expr and per", lambda: im.HistogramDistance("h", A, bins=[0, 1], speed_expr=B)),
    (ValueError, "either", lambda: im.HistogramDistance("h", A, B, [0, 1], speed_expr=B, per="h")),
    (ValueError, "at least one", lambda: im.StatsAggregator("s", [], [], ["min"])),
    (ValueError, "one name per input", lambda: stats(names=["a", "b"])),
    (ValueError, "list of strings", lambda: stats("min")),
    (ValueError, "Did you mean 'mean'", lambda: stats(["maen"])),
    (ValueError, "no statistic 'p101'", lambda: stats(["p101"])),
    (ValueError, "more than once", lambda: im.PointValueAggregator("p", [A, B], ["a", "a"], EDGES)),
    (ValueError, "PointsInTimeEvent", lambda: im.PointValueAggregator("p", [A], ["a"], HIGH)),
    (ValueError, "PointsInTimeEvent", lambda: im.PointValueAggregator("p", [A], ["a"], None)),
    (TypeError, "list of PerChannelStatistic", lambda: stats(per_channel_custom_statistics=[lowest])),
    (TypeError, "callable", lambda: per_channel(func="min")),
    (TypeError, "aggregation_labels", lambda: per_channel(labels="own")),
    (TypeError, "aggregation_labels", lambda: per_channel(labels=[])),
    (TypeError, "aggregation_labels", lambda: per_channel(labels=[""])),
    (TypeError, "identifiers", lambda: per_channel(params={"a b": 1})),
    (ValueError, "'own' twice", lambda: per_channel(labels=["own", "own"])),
    (ValueError, "'median'", lambda: per_channel(labels=["median"])),
    (ValueError, "'std' twice", lambda: per_channel(labels=["std"], statistics=["std"])),
    (ValueError, "no input 'b'", lambda: cross_channel(inputs=["b"])),
    (ValueError, "channel_name", lambda: cross_channel(channel_name="")),
    (ValueError, "SampleSeries", lambda: im.CalculatedChannel("c", A.max(), {"channel_name": "c"})),
    (ValueError, "identity", lambda: im.CalculatedChannel("c", A, {})),
    (TypeError, "add_event", lambda: im.Page(1).add_aggregation(HIGH)),
    (TypeError, "integer", lambda: im.Page("one")),
    (ValueError, "gate", lambda: im.RainflowHistogram("r", A, [0, 1], gate=-1)),
    (ValueError, "gate", lambda: im.RainflowHistogram("r", A, [0, 1], gate=math.nan)),
    (ValueError, "levels", lambda: im.LevelCrossings("l", A, [])),
    (ValueError, "direction", lambda: im.LevelCrossings("l", A, [0], direction="up")),
    (ValueError, "'d': slope", lambda: im.DamageAggregator("d", [A], ["a"])),
    (ValueError, "SNCurve", lambda: im.DamageAggregator("d", [A], ["a"], curve=(5, 100, 1e6))),
    (ValueError, "amplitude", lambda: im.SNCurve(5, 0, 1e6)),
    (ValueError, "needs knee_cycles", lambda: im.SNCurve(5, 100, 1e6, knee_slope=9)),
    (ValueError, "beyond the knee", lambda: im.SNCurve(5, 100, 1e6, knee_cycles=1e5)),
    (ValueError, "Reduce each signal", lambda: im.Limit("l", A < 110)),
    (ValueError, "true or false", lambda: im.Limit("l", A.max())),
]


@pytest.mark.parametrize(("error", "message", "make"), REFUSED, ids=[message for _, message, _ in REFUSED])
def test_a_bad_definition_is_refused_at_once(error, message, make):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.parametrize("label", ["std", "rms", "p95", "integral", "duration"])
def test_a_custom_statistic_may_have_the_label_of_a_newer_built_in(label):
    assert per_channel(labels=[label], statistics=["min", "min"]).as_dict()["statistics"] == ["min", label]


def test_ids_come_from_names_and_identities():
    assert im.TimeWindowEvent("five_min", 300).get_id() == 745910964
    assert im.CalculatedChannel("any", A, {"channel_name": "delta"}).get_id() == 730878555
    assert im.CalculatedChannel("any", A, {"b": 2, "a": 1}).canonical_identity() == "a=1::b=2"


def test_an_event_describes_itself():
    event = im.BasicEvent("five_min", A > 1, "Why", ["a"], {1: 2.5})
    assert event.as_dict() == {
        "event_id": 745910964,
        "report_id": -1,
        "event_type": "BASIC_EVENT",
        "event_name": "five_min",
        "event_description": "Why",
        "required_channels": ["a"],
        "event_expression": str(A > 1),
        "definition_hash": event.determine_definition_hash(),
        "attributes": {"1": "2.5"},
    }
    assert im.ContainerEvent("c").get_expression() is None
    assert im.ContainerEvent("c").as_dict()["event_expression"] == "NA"
    assert im.TimeWindowEvent("w", 300).as_dict()["attributes"] == {"window_length": "300.0"}
    assert im.TimeWindowEvent("w", 300).attributes == {"window_length": "300.0"}
    assert im.TimeWindowEvent("w", "5min").get_expression().evaluation_type() is im.Intervals


def test_a_page_numbers_its_aggregations_whenever_they_are_added():
    page, early, late = im.Page(1), stats(), weighted()
    page.add_aggregation(early)
    page.set_report_id(7)
    page.set_page_number(2)
    page.add_aggregation(late)
    assert [(a.as_dict()["report_id"], a.as_dict()["page_number"]) for a in page.aggregations] == [(7, 2), (7, 2)]


def test_whatever_changes_the_numbers_changes_the_hash():
    entities = [
        HIGH,
        im.BasicEvent("high", A > 2),
        im.SequenceOfEvents("high", [A > 1]),
        im.SequenceOfEvents("high", [A > 1], max_overlap=1),
        im.TimeWindowEvent("w", 1),
        im.TimeWindowEvent("w", "1s"),
        weighted(),
        weighted(weight_type="time"),
        weighted(math_fct_for_weights="diff"),
        weighted(math_fct_for_weights="resample", math_fct_kwargs={"sample_rate": 2}),
        weighted(math_fct_for_weights="resample", math_fct_kwargs={"sample_rate": 3}),
        weighted(event=HIGH),
        weighted(event=im.BasicEvent("renamed", A > 1)),
        weighted(event=im.BasicEvent("high", A > 2)),
        im.HistogramCustomWeights("h", B, A, [0, 1]),
        im.HistogramCustomWeights("h", A, B, [0, 2]),
        im.HistogramDistance("h", A, B, [0, 1]),
        im.HistogramDistance("h", A, bins=[0, 1], speed_expr=B, per="h"),
        im.HistogramDistance("h", A, bins=[0, 1], speed_expr=B, per="s"),
        stats(),
        stats(["max"]),
        stats(names=["b"]),
        per_channel(),
        per_channel(highest),
        per_channel(params={"limit": 1}),
        per_channel(params={"limit": 1.0}),
        cross_channel(),
        cross_channel(inputs=[]),
        cross_channel(channel_name="both"),
        im.CalculatedChannel("c", A, {"name": "c"}),
        im.CalculatedChannel("c", B, {"name": "c"}),
        im.RainflowHistogram("r", A, [0, 1]),
        im.RainflowHistogram("r", A, [0, 1], gate=1),
        im.RainflowHistogram("r", A, [0, 1], mean_bins=[0, 1]),
        im.LevelCrossings("r", A, [0, 1]),
        im.LevelCrossings("r", A, [0, 1], direction="both"),
        im.DamageAggregator("d", [A], ["a"], 5),
        im.DamageAggregator("d", [A], ["a"], 5, gate=1),
        im.DamageAggregator("d", [A], ["a"], curve=im.SNCurve(5, 1, 1)),
        im.DamageAggregator("d", [A], ["a"], curve=im.SNCurve(5, 1, 1, 2)),
        im.Limit("l", A.max() < 1),
        im.Limit("l", A.max() < 2),
    ]
    hashes = [entity.determine_definition_hash() for entity in entities]
    assert len(set(hashes)) == len(entities)
    assert [twin.determine_definition_hash() for twin in cloudpickle.loads(cloudpickle.dumps(entities))] == hashes


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (HIGH, im.BasicEvent("high", (A > 1).alias("x"), "Why", ["a"], {"k": "v"})),
        (im.TimeWindowEvent("w", 1), im.TimeWindowEvent("w", 1.0, max_windows_per_container=5)),
        (im.HistogramDuration("h", A, [0, 1]), im.HistogramDuration("h", A, np.arange(2.0), values_unit="min")),
        (weighted(), weighted(desc="Why", weights_channel_name="b", channel_interp_kind="linear")),
        (stats(), stats(values_unit="rpm", agg_type="other")),
    ],
    ids=repr,
)
def test_labels_leave_the_hash_alone(one, other):
    assert one.determine_definition_hash() == other.determine_definition_hash()


def test_the_bases_cannot_be_used_as_they_are():
    for base in (Aggregation, im.Histogram, im.Histogram2D):
        with pytest.raises(TypeError, match="abstract"):
            base("h", [A])
