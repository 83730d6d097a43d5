import math

import pytest

import impulse as im
from tests.support.entities import channels, outcome_of

BINS = [0, 10, 20]
NAN = math.nan
NS = 1_735_689_600_000_000_001


@pytest.fixture(scope="module")
def outcome(module_fleet):
    base, weights = [(0, 4, 5), (4, 8, 15)], [(0, 2, 100), (2, 6, 102), (6, 8, 107)]
    module_fleet.record(1, base=base, w=weights, y=[(0, 5, 1), (5, 7, 2)], on=[(3, 8, 1)], b=[(4, 5, 1), (6, 7, 1)])
    module_fleet.record(2, base=[-1, 0, 10, 20, 21, NAN], w=[1, NAN, 3, 4, 5, 6])
    module_fleet.record(3, other=[1])
    module_fleet.record(4, base=[(NS, NS + 3, 5)])
    module_fleet.record(5, base=[(0, 9, 5)], w=[(0, 1, 10), (1, 2, 13), (4, 5, 50), (5, 6, 49)])
    report = module_fleet.report()
    base, w, y, on, b = channels(report, "base", "w", "y", "on", "b")
    late, chain = im.BasicEvent("late", on > 0), im.SequenceOfEvents("chain", [on > 0, b > 0])
    return outcome_of(
        report,
        im.HistogramDuration("duration", base, BINS, None, "Why", "own", "Base", "ticks", "rpm"),
        im.HistogramDuration("in_late", base, BINS, late),
        im.HistogramDuration("in_chain", base, BINS, chain),
        im.HistogramDuration(
            "in_container", base.apply(lambda _: im.SampleSeries([-9], [99], [5])), BINS, im.ContainerEvent("c")
        ),
        im.HistogramDuration("odd_edges", base, [-math.inf, -10, -9.5, 2.5e-4, 5, 5, 1e7, math.inf]),
        im.HistogramCustomWeights("weights", base, w, BINS, weights_channel_name="W"),
        im.HistogramCustomWeights("timed", base, w, BINS, weight_type="time"),
        im.HistogramCustomWeights("timed_diff", base, w, BINS, math_fct_for_weights="diff", weight_type="time"),
        im.HistogramDistance("distance", base, w, BINS),
        im.HistogramDistance("late_distance", base, w, BINS, late),
        im.Histogram2DDuration("duration2d", base, y, BINS, [0, 2, 4, 6], x_channel_name="X", y_bins_unit="Nm"),
        im.Histogram2DDuration("late2d", base, y, BINS, [0, 2, 4], late),
        im.Histogram2DCustomWeights("weights2d", base, y, w, BINS, [0, 2, 4], weight_type="time"),
        im.Histogram2DDistance("distance2d", base, y, w, BINS, [0, 2, 4]),
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("duration", [4, 4]),
        ("weights", [202, 209]),
        ("timed", [404, 418]),
        ("distance", [2, 5]),
        ("late_distance", [0, 5]),
        ("timed_diff", [4, 10]),
        ("in_late", [1, 4]),
    ],
)
def test_each_way_of_weighing(outcome, name, expected):
    assert outcome.bins(name) == expected


def test_two_axes_count_the_time_that_both_cover(outcome):
    assert outcome.cells("duration2d") == {(0, 0): 4, (1, 0): 1, (1, 1): 2}
    assert outcome.cells("late2d") == {(0, 0): 1, (1, 0): 1, (1, 1): 2}
    assert outcome.cells("weights2d") == {(0, 0): 404, (1, 0): 102, (1, 1): 209}
    assert outcome.cells("distance2d") == {(0, 0): 2, (1, 1): 5}


def test_the_last_bin_is_closed_and_nan_counts_nowhere(outcome):
    assert outcome.bins("duration", 2) == [1, 2]
    assert outcome.bins("weights", 2) == [0, 7]


def test_time_that_instances_share_counts_once(outcome):
    assert outcome.spans("chain") == [(3, 5), (3, 7)]
    assert outcome.bins("in_chain") == [1, 3]


def test_a_container_event_cuts_nothing(outcome):
    assert outcome.bins("in_container") == [108, 0]


def test_no_channel_or_no_instance_gives_zeros(outcome):
    assert outcome.bins("duration", 3) == outcome.bins("distance", 3) == outcome.bins("in_late", 2) == [0, 0]
    assert outcome.rows("histogram2d_fact", "duration2d", 3)["hist_value"].to_list() == [0] * 6


def test_durations_are_exact_at_epoch_nanoseconds(outcome):
    assert outcome.bins("duration", 4) == [3, 0]


def test_an_odometer_adds_nothing_across_a_gap_or_by_going_back(outcome):
    assert outcome.bins("distance", 5) == [3, 0]


def test_bin_names(outcome):
    assert outcome.rows("histogram_fact", "odd_edges", 1).sort("bin_id")["bin_name"].to_list() == [
        *("-Infinity--10.0", "-10.0--9.5", "-9.5-2.5E-4", "2.5E-4-5.0", "5.0-5.0", "5.0-1.0E7", "1.0E7-Infinity")
    ]
    assert outcome.bins("odd_edges") == [0, 0, 0, 0, 0, 8, 0]


def test_fact_rows(outcome):
    ids = {name: entity.get_id() for name, entity in outcome.entities.items()}
    row = outcome.rows("histogram_fact", "in_late", 1).filter(bin_id=1).row(0)
    assert row == (1, ids["in_late"], ids["late"], 1, 4, 10, 20, "10.0-20.0")
    row = outcome.rows("histogram2d_fact", "duration2d", 1).filter(x_bin_id=1, y_bin_id=0).row(0)
    assert row == (1, ids["duration2d"], None, 1, 0, 1, 10, 20, 0, 2, "10.0-20.0", "0.0-2.0")


def test_dimension_rows(outcome):
    base, w = map(str, channels(outcome.report, "base", "w"))
    row = list(outcome.dimension("duration").values())
    assert row[2:-1] == ["duration", 1, "Why", "own", BINS, "Base", base, None, None, "ticks", "rpm"]
    assert outcome.dimension("weights").items() >= {"weights_channel_name": "W", "weights_expression": w}.items()
    expected = {"x_channel_name": "X", "y_channel_name": None, "y_bins_unit": "Nm", "y_bins": [0, 2, 4, 6]}
    assert {key: outcome.dimension("duration2d")[key] for key in expected} == expected
    assert [outcome.dimension(name)["agg_type"] for name in ("distance", "duration2d", "weights2d", "distance2d")] == [
        *("histogram_distance", "histogram_duration", "histogram2d_custom_weights", "histogram2d_distance")
    ]


def ninety_seconds(fleet, declared=None, configured=None):
    """Return a report on a drive of 90 s at 120 km/h, timed in ms, and the speed."""
    start = 1_735_689_600_000
    fleet.record(1, declared and {"time_unit": declared}, speed=[(start, start + 90_000, 120)])
    report = fleet.report(query_engine={"solver_config": {"channel_time_unit": configured}})
    return report, *channels(report, "speed")


@pytest.mark.parametrize(
    ("declared", "configured", "given", "total", "stored"),
    [
        ("ms", None, None, 90, "s"),
        ("ms", None, "min", 1.5, "min"),
        ("ms", "ms", "s", 90, "s"),
        (None, "ms", "s", 90_000, "ms"),
        (None, None, "anything", 90_000, "anything"),
    ],
)
def test_the_unit_of_a_duration_is_true(embedded_fleet, declared, configured, given, total, stored):
    report, speed = ninety_seconds(embedded_fleet, declared, configured)
    outcome = outcome_of(report, im.HistogramDuration("h", speed, [0, 200], values_unit=given))
    assert (outcome.bins("h"), outcome.dimension("h")["values_unit"]) == ([total], stored)


def test_ticks_that_cannot_be_seconds_draw_a_warning(embedded_fleet):
    report, speed = ninety_seconds(embedded_fleet)
    with pytest.warns(im.ImpulseWarning, match="channel_time_unit"):
        assert outcome_of(report, im.HistogramDuration("h", speed, [0, 200], values_unit="s")).bins("h") == [90_000]


def test_speed_times_time_is_distance_and_a_unit_that_converts_is_hashed(embedded_fleet):
    report, speed = ninety_seconds(embedded_fleet, "ms")
    times = [im.HistogramDuration(f"in {unit}", speed, [0, 200], values_unit=unit) for unit in (None, "s", "h")]
    outcome = outcome_of(
        report,
        im.HistogramDistance("km", speed, bins=[0, 100, 200], speed_expr=speed, per="h"),
        im.Histogram2DDistance("km2d", speed, speed, x_bins=[0, 200], y_bins=[0, 200], speed_expr=speed, per="h"),
        *times,
    )
    assert (outcome.bins("km"), outcome.cells("km2d")) == ([0, 3], {(0, 0): 3})
    default, seconds, hours = (histogram.determine_definition_hash() for histogram in times)
    assert default == seconds != hours


@pytest.mark.parametrize(
    ("declared", "make", "message"),
    [
        ("ms", lambda v: im.HistogramDuration("h", v, BINS, values_unit="Stunden"), "'min'"),
        ("ms", lambda v: im.HistogramCustomWeights("h", v, v, BINS, weight_type="time"), "integral"),
        (None, lambda v: im.HistogramDistance("h", v, bins=BINS, speed_expr=v, per="h"), "channel_time_unit"),
    ],
)
def test_a_unit_that_cannot_be_honoured_is_refused(embedded_fleet, declared, make, message):
    report, speed = ninety_seconds(embedded_fleet, declared)
    with pytest.raises(ValueError, match=f"'h'.*{message}"):
        outcome_of(report, make(speed))
