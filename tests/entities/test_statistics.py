import math

import numpy as np
import pytest

import impulse as im
from tests.support.entities import channels, instance_id, outcome_of

NAN = math.nan
SIX = ["min", "max", "mean", "median", "start", "end"]


@pytest.fixture(scope="module")
def outcome(module_fleet):
    on, b = [(1, 5, 1), (20, 22, 1)], [(2, 3, 1), (4, 8, 1)]
    module_fleet.record(1, x=[(0, 2, 1), (2, 3, 7), (4, 8, 3)], y=[(3, 4, 10), (4, 12, 20)], on=on, b=b)
    module_fleet.record(2, x=[10, NAN], y=[NAN])
    module_fleet.record(3, x=[1, 2, (2, 2, 9)], y=[(0, 0, 5)])
    module_fleet.record(4, x=[1, 3])
    module_fleet.record(5, other=[1])
    module_fleet.record(6, x=[(1, 1, 50), (1, 2, 1), (2, 2, 9), (2, 3, 1), (3, 3, 60)], on=[(1, 3, 1)])
    report = module_fleet.report()
    x, y, on, b = channels(report, "x", "y", "on", "b")
    active = im.BasicEvent("active", on > 0)

    def shape(series, t_start, t_end, scale):
        series.values *= scale  # It is the function's own copy.
        return np.array([len(series), t_end - t_start, series.sum()])

    def gap(series, t_start, t_end):
        return (series[0].max() - series[1].max(),)

    return outcome_of(
        report,
        im.StatsAggregator("whole", [x, y], ["x", "y"], [*SIX, "min"]),
        im.StatsAggregator("drive", [x, y], ["x", "y"], SIX, im.ContainerEvent("container")),
        im.StatsAggregator("cut", [x, y], ["x", "y"], SIX, active),
        im.StatsAggregator("chained", [x], ["x"], ["mean", "median"], im.SequenceOfEvents("chain", [on > 0, b > 0])),
        im.StatsAggregator("newer", [x], ["x"], ["std", "rms", "p25", "p95", "integral", "duration"]),
        im.StatsAggregator("nothing", [x], ["x"], []),
        im.StatsAggregator(
            "custom",
            [x, y],
            ["x", "y"],
            ["max"],
            active,
            per_channel_custom_statistics=[im.PerChannelStatistic(shape, ["n", "span", "integral"], {"scale": 2})],
            cross_channel_custom_statistics=[
                im.CrossChannelStatistic(gap, ["gap"]),
                im.CrossChannelStatistic(gap, ["lead"], inputs=["y", "x"], channel_name="y"),
            ],
        ),
        im.PointValueAggregator("points", [x, y], ["x", "y"], im.PointsInTimeEvent("starts", (b > 0).start_points())),
    )


def six(outcome, name, container, channel="x"):
    """Return a tuple of the six statistics per instance."""
    found = outcome.statistics(name, container)[channel]
    return list(zip(*(found[label] for label in SIX), strict=True))


def test_gaps_do_not_count(outcome):
    assert six(outcome, "whole", 1) == [(1, 7, 3, 3, 1, 3)]


def test_nan_time_does_not_count(outcome):
    assert six(outcome, "whole", 2) == [(10, 10, 10, 10, 10, None)]


def test_the_whole_series_includes_the_closing_sample(outcome):
    assert six(outcome, "whole", 3) == [(1, 9, 1.5, 1, 1, 9)]
    assert six(outcome, "whole", 3, "y") == [(5, 5, None, 5, 5, 5)]


def test_the_median_is_not_interpolated(outcome):
    assert outcome.statistics("whole", 4)["x"]["median"] == [1]


def test_an_input_with_no_reading_gets_nulls_unless_all_are_empty(outcome):
    assert six(outcome, "whole", 2, "y") == six(outcome, "whole", 4, "y") == [(None,) * 6]
    assert outcome.statistics("whole", 5) == outcome.statistics("drive", 5) == outcome.statistics("nothing") == {}


def test_each_input_is_cut_to_each_instance(outcome):
    assert six(outcome, "cut", 1) == [(1, 7, 11 / 3, 3, 1, 3), (None,) * 6]
    assert six(outcome, "cut", 1, "y") == [(10, 20, 15, 10, 10, 20), (None,) * 6]


def test_a_zero_length_sample_counts_only_strictly_inside(outcome):
    assert six(outcome, "cut", 6) == [(1, 9, 1, 1, 1, 1)]


def test_overlapping_instances_are_independent(outcome):
    assert outcome.spans("chain") == [(1, 3), (1, 8)]
    assert outcome.statistics("chained") == {"x": {"mean": [4, 20 / 6], "median": [1, 3]}}


def test_a_container_event_gives_the_numbers_of_no_event_under_its_own_ids(outcome):
    def ids(name):
        return set(outcome.rows("stats_aggregator_fact", name, 1).select("event_id", "event_instance_id").rows())

    assert all(outcome.statistics("drive", n) == outcome.statistics("whole", n) for n in range(1, 7))
    assert ids("drive") == {(outcome.entities["container"].get_id(), instance_id("1"))}
    assert ids("whole") == {(None, instance_id("1::0.0::12.0"))}


def test_the_newer_statistics(outcome):
    found = {label: value for label, [value] in outcome.statistics("newer")["x"].items()}
    expected = {"std": (24 / 7) ** 0.5, "rms": (87 / 7) ** 0.5, "p25": 1, "p95": 7, "integral": 21, "duration": 7}
    assert found == pytest.approx(expected)


def test_custom_statistics(outcome):
    assert outcome.statistics("custom") == {
        "x": {"max": [7, None], "n": [3, 0], "span": [4, 2], "integral": [22, None]},
        "y": {"max": [20, None], "n": [2, 0], "span": [4, 2], "integral": [60, None], "lead": [13, None]},
        "gap": {"gap": [-13, None]},
    }
    assert outcome.dimension("custom")["statistics"] == ["max", "n", "span", "integral", "gap", "lead"]


def test_a_point_value_is_the_new_one_and_has_no_row_in_a_gap(outcome):
    assert outcome.statistics("points") == {"x": {"value": [7, 3]}, "y": {"value": [20]}}
    assert outcome.rows("stats_aggregator_fact", "points").filter(channel_name="y")["event_instance_id"].to_list() == [
        instance_id("1::starts::4.0::4.0")
    ]
    assert outcome.dimension("points")["statistics"] == ["value"]


def test_duration_and_integral_are_in_seconds_if_the_tick_is_known(embedded_fleet):
    embedded_fleet.record(1, {"time_unit": "ms"}, x=[(0, 1500, 4), (1500, 9000, NAN)])
    report = embedded_fleet.report()
    outcome = outcome_of(report, im.StatsAggregator("s", channels(report, "x"), ["x"], ["duration", "integral"]))
    assert outcome.statistics("s") == {"x": {"duration": [1.5], "integral": [6]}}


@pytest.mark.parametrize(
    ("result", "error", "message"),
    [
        (lambda: 1.0, TypeError, "must return a list"),
        (lambda: np.float64(1), TypeError, "must return a list"),
        (lambda: "1", TypeError, "must return a list"),
        (lambda: [None], TypeError, "numbers only"),
        (lambda: ["high"], TypeError, "numbers only"),
        (lambda: [1, 2], ValueError, "returned 2 numbers"),
        (lambda: 1 / 0, im.UserFunctionError, "ZeroDivisionError"),
    ],
)
def test_a_faulty_statistic_is_named_with_its_container(embedded_fleet, result, error, message):
    def faulty(series, t_start, t_end):
        return result()

    embedded_fleet.record(7, x=[1])
    report, custom = embedded_fleet.report(), [im.PerChannelStatistic(faulty, ["own"])]
    with pytest.raises(error, match=f"'faulty' of StatsAggregator 's', in container 7.*{message}"):
        outcome_of(
            report, im.StatsAggregator("s", channels(report, "x"), ["x"], [], per_channel_custom_statistics=custom)
        )


def test_a_custom_statistic_works_in_the_tick_of_the_run(embedded_fleet):
    def run(function):
        report, custom = embedded_fleet.report(), [im.PerChannelStatistic(function, ["own"])]
        inputs = channels(report, "x")
        return outcome_of(report, im.StatsAggregator("s", inputs, ["x"], [], per_channel_custom_statistics=custom))

    embedded_fleet.record(1, {"time_unit": "ms"}, x=[(0, 1000, 9), (1000, 3000, 4)])
    settled = run(lambda series, start, end: [series.where(im.Intervals([start], [end]).shrink_left("1s")).mean()])
    assert settled.statistics("s") == {"x": {"own": [4]}}
    with pytest.raises(ValueError, match=r"in container 1.*integral"):
        run(lambda series, start, end: [series.sum()])
