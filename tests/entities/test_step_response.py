"""Step responses equal closed forms, and a plain calculation on the original readings."""

import math

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq

import impulse as im
from tests.support.entities import channels, outcome_of
from tests.support.signals import signal, spans

INF, NAN, MS, EPOCH = math.inf, math.nan, 10**6, 1_750_000_000 * 10**9
FIGURES = ("rise_time", "overshoot", "settling_time")
SECONDS = {"solver_config": {"channel_time_unit": "s"}}
Y, SETPOINT = im.formula("y"), im.formula("setpoint")
STEP = im.BasicEvent("step", SETPOINT > 0)


def figures(y, setpoint, steps):
    """Return the three figures of each step."""
    return np.transpose([getattr(y, name)(setpoint, steps).values for name in FIGURES])


def each_second(*values):
    """None is a gap."""
    return signal(*((at, at + 1, one) for at, one in enumerate(values) if one is not None), time_unit="s")


def sampled(response, initial, size):
    """Return 10 s at 1 kHz of a response to a step after 1 s, and that step."""
    ticks = np.arange(10_000)
    values = initial + size * response(np.maximum(ticks / 1000 - 1, 0))
    step = im.PointsInTime([EPOCH + 1000 * MS], time_unit="ns")
    return im.SampleSeries.from_timestamps(EPOCH + ticks * MS, values, time_unit="ns"), step


@pytest.mark.parametrize(("initial", "size"), [(0, 1), (800, 2200), (50, -80), (-3, -0.01)])
def test_first_order(initial, size):
    y, step = sampled(lambda t: 1 - np.exp(-t / 0.4), initial, size)
    assert_allclose(figures(y, initial + size, step), [[0.4 * math.log(9), 0, 0.4 * math.log(50)]], atol=1e-6)
    assert_allclose(y.rise_time(initial + size, step, (0, 0.5), per="ms").values, [400 * math.log(2)], atol=1e-3)
    assert_allclose(y.settling_time(initial + size, step, 0.05).values, [0.4 * math.log(20)], atol=1e-6)


@pytest.mark.parametrize("size", [40, -40])
@pytest.mark.parametrize("damping", [0.2, 0.5, 0.9])
def test_second_order(damping, size):
    root = math.sqrt(1 - damping**2)

    def response(t):
        return 1 - np.exp(-damping * 6 * t) / root * np.sin(6 * root * t + math.acos(damping))

    half_period, excess = math.pi / (6 * root), math.exp(-math.pi * damping / root)
    low, high = (brentq(lambda t, level=level: response(t) - level, 0, half_period) for level in (0.1, 0.9))
    last = math.floor(math.log(0.02) / math.log(excess))  # Peak k is excess**k away from the setpoint.
    edge = 1 - 0.02 * (-1) ** last
    settling = brentq(lambda t: response(t) - edge, last * half_period, (last + 1) * half_period)
    y, step = sampled(response, 10, size)
    assert_allclose(figures(y, 10 + size, step), [[high - low, 100 * excess, settling]], rtol=1e-4)


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ([0, 0, 50, 100, 100, 100], [1.6, 0, 1.96]),
        ([0, 100, 100, 100, 100, 100], [0, 0, 0]),  # It follows within the step's own reading.
        ([0, 0, 0, 0, 100, 100], [0.8, 0, 2.98]),  # Dead time is no part of the rise.
        ([0, 0, -100, 100, 100, 100], [0.4, 0, 1.99]),
        ([0, 0, 98, 98, 98, 98], [80 / 98, 0, 1]),  # The band's edge is inside.
        ([0, 0, 80, 80, 80, 80], [INF, 0, INF]),
        ([0, 0, 100, 130, 100, 90], [0.8, 30, INF]),
        ([100, 100, 100, 130, 100, 100], [NAN, NAN, NAN]),
        ([None, 0, 100, 100, 100, 100], [0.8, 0, 0.98]),
        ([None, None, 0, 100, 100, 100], [NAN, NAN, NAN]),
        *(
            case
            for unknown in (None, NAN, INF)
            for case in [
                ([0, 0, unknown, 50, 100, 100], [NAN, NAN, 2.96]),
                ([0, 0, 100, unknown, 100, 100], [0.8, NAN, NAN]),
                ([0, 0, 100, unknown, 100, 50], [0.8, NAN, INF]),
                ([0, 0, 50, 50, 50, unknown, 50], [NAN, NAN, NAN]),
            ]
        ),
        ([0, 0, 100, 100, 100], [0.8, 0, 0.98]),  # It stops one reading early, as channels of two rates do.
        ([0, 0, 100, 100], [0.8, NAN, NAN]),
        ([], [NAN, NAN, NAN]),
    ],
)
def test_a_step_to_100_from_1_to_6_seconds(readings, expected):
    for setpoint in (100, each_second(0, 100, 100, 100, 100, 100)):
        assert_allclose(figures(each_second(*readings), setpoint, spans((1, 6))), [expected])


@pytest.mark.parametrize(
    ("setpoint", "expected"),
    [
        ([0, 100, 100, 100, 0, 0], [0.8, 0, 0.98]),  # The next step ends this one.
        ([0, 100, 101, 99, 0, 0], [0.8, 0, 0.98]),
        ([0, 100, 100, None, 100, 100], [0.8, NAN, NAN]),
        ([0, 100, 100, NAN, 100, 100], [0.8, NAN, NAN]),
        ([0, NAN, 100, 100, 100, 100], [NAN, NAN, NAN]),
        ([0, 200, 200, 200, 0, 0], [INF, 0, INF]),
        ([0, 25, 50, 75, 100, 100], [NAN, NAN, NAN]),  # A ramp.
        ([1, 1, 1, 1, 1, 100], [NAN, NAN, NAN]),  # The signal's distance of 1 is noise.
        ([], [NAN, NAN, NAN]),
    ],
)
def test_a_setpoint_that_changes(setpoint, expected):
    assert_allclose(figures(each_second(0, 0, 100, 100, 100, 0), each_second(*setpoint), spans((1, 6))), [expected])


@pytest.mark.parametrize("steps", [SETPOINT > 0, SETPOINT.runs()], ids=["condition", "runs"])
@pytest.mark.parametrize(("before", "rise_time"), [(50, None), (100, 0.8)])
def test_a_dropout_neither_ends_a_step_nor_starts_one(embedded_fleet, steps, before, rise_time):
    embedded_fleet.record(1, y=[0, 0, before, (5, 6, 99), (6, 9, 101)], setpoint=[0, (1, 3, 9), (5, 9, 9)])
    response = im.StepResponse("steps", Y, 100, im.BasicEvent("step", steps))
    limit = im.Limit("no overshoot", Y.overshoot(100, SETPOINT > 0).max() < 1, min_coverage=0)
    found = outcome_of(embedded_fleet.report(query_engine=SECONDS), response, limit)
    stored = found.statistics("steps")["response"]
    assert [stored[name][-2:] for name in FIGURES] == [[pytest.approx(rise_time), None], [None, None], [None, None]]
    assert found.rows("limit_fact", "no overshoot")["status"].item() == "no_data"


class Bench:
    """A coarse response at 100 Hz with jitter, NaN and a dropout, to a setpoint at 10 Hz."""

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        self.set_times = EPOCH + np.arange(400) * 100 * MS
        self.setpoint = np.repeat(np.cumsum(random.choice([-300, -100, 200], 20)), 20).astype(float)
        times = EPOCH + np.arange(3990) * 10 * MS + random.integers(0, 2 * MS, 3990)
        values, level, slope = [], self.setpoint[0], 0.0
        for at, wanted in enumerate(self.setpoint[(times - EPOCH) // (100 * MS)]):
            if at % 200 == 0:
                stiffness, damping = random.choice([1, 40, 200]), random.uniform(2, 25)
            slope += 0.01 * (stiffness * (wanted - level) - damping * slope)
            values.append(round(level := level + 0.01 * slope))
        values = np.where(random.random(3990) < 0.001, NAN, values)
        kept = np.abs(np.arange(3990) - random.integers(500, 3500)) > 130
        self.times, self.values = times[kept], values[kept]

    def expected(self, start, end, target):
        """Go through the readings as a script would, with NaN in the place of the dropout."""
        gap = np.diff(self.times).argmax() + 1
        times = np.insert(self.times, gap, self.times[gap - 1] + 10 * MS)
        values = np.insert(self.values, gap, NAN)
        before, inside = values[times < start][-1], (times >= start) & (times < end)
        if math.isnan(before) and start in times:
            before = values[inside][0]
        t, p = np.append(0, (times[inside] - start) / 1e9), (np.append(before, values[inside]) - before)
        if not abs(target - before) > 0.02 * abs(target - self.setpoint[self.set_times < start][-1]):
            return [NAN] * 3
        p /= target - before

        def crossing(at, level):
            return t[at - 1] + (t[at] - t[at - 1]) * (level - p[at - 1]) / (p[at] - p[at - 1])

        def first(level):
            found = np.flatnonzero(~(p < level))
            return crossing(found[0], level) if len(found) else INF

        last = np.flatnonzero(~(np.abs(p - 1).round(9) <= 0.02))[-1]
        never = NAN if math.isnan(p[last]) else INF
        settling = never if last == len(p) - 1 else crossing(last + 1, 1 + math.copysign(0.02, p[last] - 1))
        return [INF if first(0.9) == INF else first(0.9) - first(0.1), 100 * np.maximum(p.max() - 1, 0), settling]


def test_ingested_steps_equal_a_calculation_on_the_readings(embedded_fleet, tmp_path):
    benches = [Bench(seed) for seed in range(4)]
    for at, bench in enumerate(benches):
        y = pl.DataFrame({"time": bench.times, "y": bench.values})
        setpoint = pl.DataFrame({"time": bench.set_times, "setpoint": bench.setpoint})
        rows = y.join(setpoint, on="time", how="full", coalesce=True).sort("time").cast({"time": pl.Datetime("ns")})
        im.ingest({f"bench {at}": rows}, "fleet.silver", warehouse=embedded_fleet.warehouse)
    y, setpoint = channels(report := embedded_fleet.report(), "y", "setpoint")
    changes = (setpoint.diff() != 0).becomes_true()
    found = outcome_of(report, im.StepResponse("steps", y, setpoint, im.PointsInTimeEvent("changes", changes)))
    every = []
    for container, bench in enumerate(benches, 1):
        starts, targets = bench.set_times[20::20], bench.setpoint[20::20]
        ends = [*starts[1:], bench.set_times[-1]]
        expected = np.array([bench.expected(*step) for step in zip(starts, ends, targets, strict=True)])
        stored = found.statistics("steps", container)["response"]
        assert_allclose(np.array([stored[name] for name in FIGURES], float).T, expected, atol=1e-9)
        assert stored["setpoint"] == list(targets)
        every.append(expected)
    for kind in (np.isfinite, np.isinf, np.isnan):
        assert kind(np.concatenate(every)[:, [0, 2]]).any(axis=0).all()


def test_instances_of_intervals_and_a_missing_channel(fleet):
    fleet.record(1, y=[0, 0, 50, 120, 100, 100, 20, 20, 20, 20], setpoint=[0, 9, 9, 9, 9, 0, 0, 0, 9, 9])
    fleet.record(2, setpoint=[0, 9])
    fleet.record(3, y=[0, 0], setpoint=[0, 0])
    steps = im.StepResponse("steps", Y, 100, STEP, (0, 0.5), 0.1, "Why", channel_name="y")
    limit = im.Limit("settles", Y.settling_time(100, SETPOINT > 0).max() < 10)
    found = outcome_of(fleet.report(query_engine=SECONDS), steps, limit)
    expected = {"rise_time": [1, INF], "overshoot": [20, 0], "settling_time": [2.5, INF], "initial": [0, 20]}
    for label, numbers in expected.items():
        assert found.statistics("steps")["y"][label] == pytest.approx(numbers)
    assert found.statistics("steps", 2) == {"y": {label: [None] for label in expected} | {"setpoint": [100]}}
    assert found.statistics("steps", 3) == {}
    assert found.rows("limit_fact", "settles").sort("container_id")["status"].to_list() == ["fail", *["no_data"] * 2]
    rules = "Why\nRise from 0 % to 50 % of the step. Settled within 10 % of it."
    assert found.dimension("steps")["description"] == rules


def test_a_figure_goes_through_a_formula():
    figure = Y.rise_time(SETPOINT, SETPOINT > 0, rise=(0.05, 0.95), per="ms").max()
    assert figure.formula() == 'y.rise_time(setpoint, setpoint > 0, rise=(0.05, 0.95), per="ms").max()'
    assert im.formula(figure.formula()).digest == figure.digest


@pytest.mark.parametrize(("setpoint", "line"), [(90, "setpoint = 90"), (SETPOINT, 'setpoint = "setpoint"')])
def test_a_report_file_has_the_setpoint_as_a_number_or_a_formula(tmp_path, setpoint, line):
    report = im.Report("r", source="fleet.silver", warehouse=tmp_path)
    report.add_event(STEP)
    report.add_page(page := im.Page(1))
    page.add_aggregation(response := im.StepResponse("s", Y, setpoint, STEP))
    report.save(tmp_path / "r.toml")
    assert line in (tmp_path / "r.toml").read_text().splitlines()
    assert im.Report.load(tmp_path / "r.toml").pages[0].aggregations[0].as_dict() == response.as_dict()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: im.StepResponse("s", Y, 1, STEP, rise=(10, 90)), "'s': rise is two ascending shares"),
        (lambda: im.StepResponse("s", Y, 1, STEP, rise=(0.9, 0.1)), "rise is two ascending shares"),
        (lambda: im.StepResponse("s", Y, 1, STEP, rise=0.9), "rise is two ascending shares"),
        (lambda: im.StepResponse("s", Y, 1, STEP, band=2), "band is a share"),
        (lambda: im.StepResponse("s", Y, NAN, STEP), "a signal or a finite number"),
        (lambda: im.StepResponse("s", Y, "100", STEP), "a signal or a finite number"),
        (lambda: im.StepResponse("s", Y, Y > 1, STEP), "SampleSeries"),
        (lambda: im.StepResponse("s", Y, 1, None), "must be an event of intervals or a PointsInTimeEvent, not None"),
        (lambda: im.Limit("l", Y.overshoot(1, SETPOINT).max() < 1), "takes Condition or Points as steps"),
        (lambda: im.Limit("l", Y.overshoot(Y > 1, Y > 1).max() < 1), "takes Signal or Number as setpoint"),
        (lambda: im.Limit("l", Y.settling_time(1, Y > 1, band=0).max() < 1), "band is a share"),
    ],
)
def test_a_wrong_argument_is_an_error_when_it_is_defined(build, message):
    with pytest.raises(im.ImpulseError, match=message):
        build()


def test_times_of_an_unknown_unit_are_refused(embedded_fleet):
    embedded_fleet.record(1, y=[0, 1], setpoint=[0, 1])
    with pytest.raises(im.DefinitionError, match=r"StepResponse 's'.*channel_time_unit"):
        outcome_of(embedded_fleet.report(), im.StepResponse("s", Y, 1, STEP))
