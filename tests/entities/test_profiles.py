"""Profiles, revolutions and bins that are closed on the right, against sums over each millisecond."""

import math

import numpy as np
import polars as pl
import pytest

import impulse as im
from tests.support.entities import channels, outcome_of
from tests.support.fleet import eager
from tests.support.random_drives import each_millisecond, in_bins, random_rows
from tests.support.signals import signal

X_BINS, Y_BINS, SIDES = [0, 30, 60, 61, 62, 90], [-5, 0, 5], ["left", "right"]
RNG = np.random.default_rng(6)
ROWS = {
    number: {
        "x": random_rows(RNG, 10, [-10, 0, 15, 30, 60, 75, 90, 95]),
        "y": random_rows(RNG, 33, [-5, -1, 0, 5, 6]),
        "z": random_rows(RNG, 7, RNG.normal(0, 1000, 500)),
        "on": random_rows(RNG, 250, [0, 1, 1]),
    }
    for number in (1, 2)
}
SIGNALS = {number: {name: each_millisecond(rows) for name, rows in own.items()} for number, own in ROWS.items()}


@pytest.fixture(scope="module")
def outcome(module_fleet):
    for number, rows in ROWS.items():
        module_fleet.record(number, {"time_unit": "ns"}, **rows)
    module_fleet.record(3, {"time_unit": "ns"}, x=ROWS[1]["x"])
    report = module_fleet.report()
    x, y, z, on = channels(report, "x", "y", "z", "on")
    active = im.BasicEvent("active", on > 0)
    kinds = {
        "line": (im.Profile, x, z, X_BINS),
        "line in event": (im.Profile, x, z, X_BINS, active),
        "map": (im.Profile2D, x, y, z, X_BINS, Y_BINS),
        "map in event": (im.Profile2D, x, y, z, X_BINS, Y_BINS, active),
        "turns": (im.HistogramRevolutions, x, z, X_BINS, active),
        "time": (im.HistogramDuration, x, X_BINS),
        "time map": (im.Histogram2DDuration, x, y, X_BINS, Y_BINS),
    }
    distance = {"speed_expr": z, "per": "s"}
    entities = [
        one
        for side in SIDES
        for one in (
            *(kind(f"{name} {side}", *arguments, closed=side) for name, (kind, *arguments) in kinds.items()),
            im.HistogramDistance(f"distance {side}", x, bins=X_BINS, **distance, closed=side),
            im.Histogram2DDistance(f"distance map {side}", x, y, None, X_BINS, Y_BINS, **distance, closed=side),
        )
    ]
    return outcome_of(report, *entities)


def cells(signals, name, closed):
    """Return a mask of the milliseconds in each cell, and one of all that count."""
    counts = ~np.isnan(signals["x"])
    counts &= signals["on"] > 0 if "event" in name or name == "turns" else True
    counts &= True if name.startswith("time") else ~np.isnan(signals["z"])
    masks = in_bins(signals["x"], X_BINS, closed)
    if "map" in name:
        counts &= ~np.isnan(signals["y"])
        masks = [one & other for one in masks for other in in_bins(signals["y"], Y_BINS, closed)]
    return [mask & counts for mask in masks], counts


def figures(values):
    found = [values.mean(), values.min(), values.max()] if len(values) else [None] * 3
    return pytest.approx((*found, len(values) / 1000))


def table_of(kind, name):
    return (f"{kind}2d_fact", ["x_bin_id", "y_bin_id"]) if "map" in name else (f"{kind}_fact", ["bin_id"])


@pytest.mark.parametrize("closed", SIDES)
@pytest.mark.parametrize("name", ["line", "line in event", "map", "map in event"])
def test_each_container_and_both_together(outcome, name, closed):
    table, keys = table_of("profile", name)
    rows = outcome.rows(table, f"{name} {closed}").sort(keys)
    for number, signals in SIGNALS.items():
        masks, counts = cells(signals, name, closed)
        found = rows.filter(container_id=number)["mean", "min", "max", "duration"].rows()
        assert found == [figures(signals["z"][mask]) for mask in masks]
        assert any(row[0] is None for row in found)
        [outside] = outcome.rows("profile_outside_fact", f"{name} {closed}", number).to_dicts()
        assert outside["outside"] == pytest.approx((counts.sum() - np.sum(masks)) / 1000)
        if "line" in name:
            assert outside["below"] == pytest.approx((counts & (signals["x"] < 0)).sum() / 1000)
    assert set(rows.filter(container_id=3)["mean", "min", "max", "integral", "duration"].rows()) == {(None,) * 4 + (0,)}

    both = {key: np.concatenate([own[key] for own in SIGNALS.values()]) for key in SIGNALS[1]}
    mean = (pl.sum("integral") / pl.sum("duration")).fill_nan(None)
    pooled = rows.group_by(keys).agg(mean, pl.min("min"), pl.max("max"), pl.sum("duration")).sort(keys).drop(keys)
    assert pooled.rows() == [figures(both["z"][mask]) for mask in cells(both, name, closed)[0]]


@pytest.mark.parametrize("closed", SIDES)
@pytest.mark.parametrize("name", ["turns", "time", "time map", "distance", "distance map"])
def test_histograms_on_either_side(outcome, name, closed):
    signals, (table, keys) = SIGNALS[1], table_of("histogram", name)
    weights = {"turns": abs(signals["z"]) / 60, "time": np.ones_like(signals["z"]), "distance": signals["z"]}
    weights, (masks, counts) = weights[name.split()[0]] / 1000, cells(signals, name, closed)
    expected = [weights[mask].sum() for mask in masks]
    assert outcome.rows(table, f"{name} {closed}", 1).sort(keys)["hist_value"].to_list() == pytest.approx(expected)
    outside = outcome.rows("histogram_outside_fact", f"{name} {closed}", 1)["outside"].item()
    assert outside == pytest.approx(weights[counts].sum() - sum(expected))


@pytest.mark.parametrize("closed", SIDES)
def test_the_methods_of_a_signal_eager_and_lazy(outcome, closed):
    def results(x, y, z):
        return [
            x.profile(z, X_BINS, closed=closed),
            x.profile2d(y, z, X_BINS, Y_BINS, closed=closed),
            x.histogram(X_BINS, closed=closed),
            x.histogram2d(y, X_BINS, Y_BINS, closed=closed),
        ]

    line, grid, time, times = results(*(signal(*ROWS[1][name]) for name in "xyz"))
    for name, found in (("line", line), ("map", grid)):
        rows = pl.DataFrame([one.ravel() for one in (found.mean, found.min, found.max, found.ticks / 1e9)])
        masks, _ = cells(SIGNALS[1], name, closed)
        assert rows.fill_nan(None).rows() == [figures(SIGNALS[1]["z"][mask]) for mask in masks]
    for name, found in (("time", time), ("time map", times)):
        assert (found[0].ravel() / 1e6).tolist() == [mask.sum() for mask in cells(SIGNALS[1], name, closed)[0]]

    x, y, z = channels(outcome.report, "x", "y", "z")
    weighted = x.histogram_custom_weights(X_BINS, z, closed=closed)
    lazy = [*results(x, y, z), weighted, x.histogram2d_custom_weights(y, z, X_BINS, Y_BINS, closed=closed)]
    assert [im.formula(one.formula()).digest for one in lazy] == [one.digest for one in lazy]
    assert (weighted.digest == x.histogram_custom_weights(X_BINS, z).digest) == (closed == "left")
    solved = eager(outcome.report.query.select(*(one.alias(f"c{at}") for at, one in enumerate(lazy))).solve())
    [row] = solved.filter(container_id=1).to_dicts()
    pieces = signal(*ROWS[1]["x"]).histogram(X_BINS, signal(*ROWS[1]["z"]), closed=closed)
    np.testing.assert_equal(
        [row["c0"]["mean"], row["c1"]["max"], row["c2"]["H"], row["c3"]["H"], row["c4"]["H"]],
        [line.mean, grid.max, time[0], times[0], pieces[0]],
    )


def test_gold_tells_which_side_is_closed(outcome):
    left, right = (outcome.rows("profile_fact", f"line {side}", 1).sort("bin_id").head(2) for side in SIDES)
    assert left["bin_name"].to_list() == ["0.0-30.0", "30.0-60.0"]
    assert right["lower_bound", "upper_bound", "bin_name"].rows() == [(0, 30, "[0.0, 30.0]"), (30, 60, "(30.0, 60.0]")]
    assert outcome.dimension("time left")["description"] is None
    assert outcome.dimension("time right")["description"] == "A value on an edge counts in the bin below it."
    assert outcome.dimension("time right")["bins"] == X_BINS


def test_weights_cycles_and_awkward_edges_closed_on_the_right(embedded_fleet):
    embedded_fleet.record(1, x=[0, 4, 0, 8, -math.inf, math.inf], load=[0, 4, 0, 8], w=[1, 10, 100, 1000, 2, 3])
    report = embedded_fleet.report()
    x, load, w = channels(report, "x", "load", "w")
    outcome = outcome_of(
        report,
        im.HistogramCustomWeights("open", x, w, [-math.inf, 0, 4, math.inf], closed="right"),
        im.HistogramCustomWeights("repeated", x, w, [0, 0, 4, 4, 8, 8], closed="right"),
        im.Histogram2DCustomWeights("map", x, x, w, [0, 4, 8], [0, 4, 8], closed="right"),
        im.RainflowHistogram("cycles", load, [0, 4, 8], closed="right"),
        im.Profile("infinite", w, x, [0, 2, 3, 2000], closed="right"),
    )
    assert outcome.bins("open") == [103, 10, 1003]
    assert outcome.bins("repeated") == [101, 10, 0, 1000, 0]
    assert outcome.cells("map") == {(0, 0): 111, (1, 1): 1000}
    assert outcome.bins("cycles") == [1, 0.5]
    assert outcome.rows("profile_fact", "infinite").sort("bin_id")["mean"].to_list() == [-math.inf, math.inf, 4]
    assert outcome.dimension("infinite")["duration_unit"] == "ticks"


def test_revolutions_go_by_each_containers_unit(embedded_fleet):
    speeds = {"rpm": 600, "1/min": 600, None: 600, "rad/s": 20 * math.pi, "Hz": 10}
    for number, (unit, speed) in enumerate(speeds.items()):
        signals = {"torque": [10, 10, 10, 70], "n": [0, speed, -speed, speed / 2]}
        embedded_fleet.record(number, {"time_unit": "s"}, {"n": unit}, **signals)
    embedded_fleet.record(9, {"time_unit": "s"}, {"n": "Hz"}, torque=[10], n=[0])
    report = embedded_fleet.report()
    torque, n = channels(report, "torque", "n")
    ways = {
        "channel": n,
        "converted": n.to("Hz", assume="rpm"),
        "converted and cut": n.to("rad/s", assume="rpm").clip(-100, 100),
        "computed": n.to("rpm", assume="rpm") * 3 / 3,
    }
    outcome = outcome_of(report, *(im.HistogramRevolutions(name, torque, ways[name], [0, 50, 100]) for name in ways))
    for name in ways:
        assert [outcome.bins(name, number) for number in range(len(speeds))] == [pytest.approx([20, 5])] * len(speeds)
        assert outcome.bins(name, 9) == [0, 0]


def test_a_threshold_on_the_speed_is_in_the_unit_of_its_channel(embedded_fleet):
    embedded_fleet.record(1, {"time_unit": "s"}, {"n": "Hz"}, torque=[10, 10], n=[-4, 50])
    report = embedded_fleet.report()
    torque, n = channels(report, "torque", "n")
    capped = im.HistogramRevolutions("turns", torque, abs(n).clip(0, 10).where(torque > 0), [0, 50])
    assert outcome_of(report, capped).bins("turns") == [pytest.approx(14)]


def test_a_speed_that_is_no_rotation_is_refused(embedded_fleet):
    embedded_fleet.record(1, {"time_unit": "s"}, {"v": "km/h"}, torque=[10], v=[50])
    report = embedded_fleet.report()
    torque, v = channels(report, "torque", "v")
    with pytest.raises(im.DataError, match=r"'km/h'.* measure different things"):
        outcome_of(report, im.HistogramRevolutions("turns", torque, abs(v), [0, 50]))


X = im.formula("x")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: im.Profile("p", X, X.max(), [0, 1]), "Profile 'p' needs an expression that gives SampleSeries"),
        (lambda: im.Profile("p", X, X, [1, 0]), "Profile 'p': Bin edges cannot"),
        (lambda: im.Profile2D("p", X, X, X, range(1002), range(1002)), "the limit is 1,000,000"),
        (lambda: im.Profile2D("p", X, X, 5, [0, 1], [0, 1]), "not int"),
        (lambda: im.HistogramDuration("h", X, [0, 1], closed="both"), "'h': closed must be"),
        (lambda: im.HistogramRevolutions("h", X, 1500, [0, 1]), "not int"),
        (lambda: im.HistogramRevolutions("h", X, X > 0, [0, 1]), "gives Intervals"),
        (lambda: X.histogram([0, 1], closed=True), "closed must be"),
        (lambda: X.profile(X, [0, 1], closed="up").evaluation_type(), "closed must be"),
        (lambda: im.formula("x.profile2d(x, x, range(2000), range(2000))"), "2,000,000 values"),
    ],
)
def test_a_wrong_argument_is_an_error_at_once(make, message):
    with pytest.raises(im.DefinitionError, match=message):
        make()
