"""Worked cases for readings, edges and totals, on stored data."""

import math

import numpy as np
import polars as pl
import pytest

import impulse
from impulse import DefinitionError, SampleSeries
from tests.support.entities import channels, outcome_of
from tests.support.fleet import Fleet, eager

S = 10**9
_WAVE = np.round(2 * np.sin(np.arange(51_200) / 3000))
_ON_CHANGE = np.tile([1, 1, 1, 40, 1, 1], 10)
READINGS = {
    "launch": (np.arange(700) / 10, [0] * 600 + [90] * 100),
    "braking": (np.arange(3660), [100] * 60 + [60] * 3600),
    "ten": (np.arange(10), [0] * 9 + [100]),
    "wave": (np.arange(51_200) / 5120, _WAVE),
    "fast": (np.arange(2001) / 100, np.arange(2001) / 100),
    "slow": (np.arange(201) / 10 + 0.001, np.arange(201) / 10 + 0.001),
    "cycler": (np.append(np.arange(60), 60 + 30 * np.arange(20)), [0] * 70 + [3] * 10),
    "gear": (np.cumsum(_ON_CHANGE), np.tile([1, 2, 3, 4, 3, 2], 10)),
}


class Logs:
    name = "readings"

    def sniff(self, head):
        return True

    def read(self, file):
        for name, (times, values) in READINGS.items():
            yield impulse.Channel(name, impulse.Axis(np.asarray(times, float)), np.asarray(values, float))


@pytest.fixture(scope="module", params=["ingested", "raw"])
def stored(request, session, tmp_path_factory):
    fleet, settings = Fleet(tmp_path_factory.mktemp("warehouse"), session), {}
    if request.param == "ingested":
        (log := fleet.warehouse / "log.bin").write_bytes(b"log")
        impulse.ingest(log, "fleet.silver", warehouse=fleet.warehouse, readers=[Logs()], max_gap="inf")
    else:
        parts = [
            pl.DataFrame({"timestamp": np.rint(np.multiply(times, S)).astype(int), "value": np.asarray(values, float)})
            for times, values in READINGS.values()
        ]
        fleet.write("channels", pl.concat(p.with_columns(container_id=1, channel_id=at) for at, p in enumerate(parts)))
        names = [{"container_id": 1, "channel_id": at, "channel_name": name} for at, name in enumerate(READINGS)]
        fleet.write("channel_metrics", names)
        fleet.write("container_metrics", [{"container_id": 1, "time_unit": "ns", "start_ts": 0, "stop_ts": 3659 * S}])
        settings = {"data_type": "RAW"}
    return fleet.report(query_engine=settings)


def solved(report, **expressions):
    """Return each container's values by name."""
    rows = report.query.select(*(one.alias(name) for name, one in expressions.items())).solve()
    return eager(rows).sort("container_id").drop("container_id").to_dicts()


def test_the_readings_inside_a_constant_stretch_count(stored):
    launch, braking, ten, wave, _, _, cycler, gear = channels(stored, *READINGS)
    [found] = solved(
        stored,
        steepest=launch.derivative().max(),
        rising=(launch.derivative() > 0).duration(),
        slope=braking.derivative() < -10,
        step=braking.diff() < -10,
        average=ten.rolling_average("10s", evenly_spaced=True).max(),
        rate=wave.rate(),
        readings=wave.readings().sample_count(),
        samples=wave.sample_count(),
        one_km=(braking.integral(per="h") >= 1).becomes_true(),
        ramp=cycler.derivative().max(),
        no_rate=cycler.rate(),
        shifting=(gear.derivative() != 0).duration(),
    )
    assert found == {
        "steepest": pytest.approx(900),
        "rising": pytest.approx(0.1),
        "slope": [[59 * S, 60 * S]],
        "step": [[60 * S, 61 * S]],
        "average": 10,
        "rate": 5120,
        "readings": 51_200,
        "samples": 1 + np.count_nonzero(np.diff(_WAVE)),
        "one_km": [35 * S],
        "ramp": pytest.approx(3 / 30),
        "no_rate": None,
        "shifting": 59,  # Logged on change: each change takes one usual step.
    }


def test_a_sum_of_two_clocks_asks_for_a_window(stored):
    fast, slow = channels(stored, "fast", "slow")
    slope = (fast + slow).derivative(over="1s")
    [found] = solved(stored, low=slope.min(), high=slope.max(), known=slope.duration())
    assert found == {"low": pytest.approx(2, 0.01), "high": pytest.approx(2, 0.01), "known": pytest.approx(19, 0.01)}
    with pytest.raises(DefinitionError, match=r'container 1.*derivative\(over="1s"\)'):
        solved(stored, slope=(fast + slow).derivative().max())


def test_entities_that_call_the_users_code_get_the_readings(stored):
    steepest = impulse.PerChannelStatistic(lambda one, start, end: [one.derivative().min()], ["slope"])
    statistics = impulse.StatsAggregator(
        "s", channels(stored, "braking"), ["v"], ["max"], per_channel_custom_statistics=[steepest]
    )
    assert outcome_of(stored, statistics).statistics("s") == {"v": {"max": [100], "slope": [-40]}}


def timed(fleet):
    return fleet.report(query_engine={"solver_config": {"channel_time_unit": "s"}})


def test_lost_readings_are_one_usual_step_apart(fleet):
    """The step shows in the shortest samples, or in the number of readings that the metadata gives."""
    fleet.record(1, speed=[(0, 1, 98), (1, 2, 99), (2, 62, 100), (62, 3662, 60)])
    fleet.record(2, speed=[(0, 62, 100), (62, 3662, 60)])
    fleet.record(3, speed=[(0, 100, 10)])
    counts = {"container_id": [1, 2, 3], "channel_id": 1, "channel_name": "speed", "sample_count": [4, 3663, 1]}
    fleet.write("channel_metrics", counts)
    [speed] = channels(report := timed(fleet), "speed")
    found = solved(report, braking=speed.derivative() < -10, drop=speed.diff() < -10, area=speed.trapz())
    assert [(row["braking"], row["drop"]) for row in found] == [([[61, 62]], [[62, 63]])] * 2 + [([], [])]
    assert [row["area"] for row in found[1:]] == [6100 + 80 + 60 * 3600, 1000]


def test_lost_readings_of_two_channels_share_a_clock_or_ask_for_a_window(embedded_fleet):
    def ramp(step, offset):
        return [(at + offset, at + offset + step, at) for at in range(0, 2000, step)]

    held = [(0, 10, 0), (10, 20, 1), (20, 1000, 2), (1000, 2000, 52)]
    embedded_fleet.record(1, fast=ramp(10, 0), held=held, slow=ramp(100, 1), late=ramp(10, 1))
    fast, held, *others = channels(report := timed(embedded_fleet), "fast", "held", "slow", "late")
    assert solved(report, slope=(fast + held).derivative().max()) == [{"slope": 6}]
    for other in others:
        with pytest.raises(DefinitionError, match="over="):
            solved(report, slope=(fast + other).derivative().max())


def test_an_endless_stretch_of_lost_readings_costs_little(embedded_fleet):
    embedded_fleet.record(1, x=[(0, 1, 0), (1, 10**12, 1), (10**12, 10**12 + 1, 5)])
    [x] = channels(report := timed(embedded_fleet), "x")
    assert solved(report, steep=x.derivative() > 2) == [{"steep": [[10**12 - 1, 10**12]]}]


def test_a_series_that_the_user_builds_is_taken_as_it_is():
    built = SampleSeries([0, 60], [60, 3660], [100, 40], time_unit="s")
    assert (built.derivative().get_data(), built.trapz()) == ([[0, 60, -1], [60, 3660, 0]], 4200)


def test_a_cut_does_not_steepen_a_slope():
    ramp = SampleSeries.from_timestamps([0, 10, 20, 30], [0, 10, 20, 30], time_unit="s")
    assert ramp.where(impulse.Intervals([9, 15], [15, 25])).derivative().values.tolist() == [1, 1, 1, 0]


def test_a_slope_over_a_window_is_unknown_near_unknown_time():
    squares = SampleSeries.from_timestamps(range(9), [0, 1, 4, 9, math.nan, 25, 36, 49, 64], time_unit="s")
    expected = [math.nan, 2, 4, math.nan, math.nan, math.nan, 12, 14, math.nan]
    np.testing.assert_array_equal(squares.derivative(over="2s").values, expected)


def test_edges_and_totals(fleet):
    fleet.record(1, speed=[(0, 1800, 80), (1800, 1900, 0), (1900, 2000, 36), (2100, 2200, 36), (2200, 2300, math.nan)])
    fleet.record(2, speed=[(0, 10, math.nan)])
    fleet.record(3, other=[1])
    [speed] = channels(report := timed(fleet), "speed")
    moving = speed > 1
    drive, *lacking = solved(
        report,
        km=speed.total(per="h"),
        fast_km=speed.where(speed > 90).total(per="h"),
        minutes=speed.duration(per="min"),
        first=speed.first(),
        last=speed.last(),
        std=speed.std(),
        rms=speed.rms(),
        p10=speed.percentile(10),
        stretches=moving.count(),
        never=(speed > 90).count(),
        standing=(~moving).duration(),
        either=(moving | (speed > 50)).duration(),
        stops=moving.becomes_false().count(),
        starts=moving.becomes_true().count(),
    )
    seconds = np.repeat([80, 0, 36], [1800, 100, 200])
    assert drive == pytest.approx(
        {"km": 42, "fast_km": 0, "minutes": 35, "first": 80, "last": 36, "p10": 36}
        | {"std": seconds.std(), "rms": math.sqrt(np.mean(seconds**2))}
        | {"stretches": 3, "never": 0, "standing": 100, "either": 2000, "stops": 1, "starts": 1}
    )
    assert lacking == [dict.fromkeys(drive)] * 2


def test_shared_time_counts_once():
    assert impulse.Intervals([0, 30], [60, 120], time_unit="s").duration(per="min") == 2


def test_a_function_keeps_apart_nothing_left_and_a_missing_channel(embedded_fleet):
    embedded_fleet.record(1, speed=[50], spare=[7])
    embedded_fleet.record(2, spare=[7])
    speed, spare = channels(report := timed(embedded_fleet), "speed", "spare")
    rebuilt = speed.where(speed > 90).apply(lambda one: SampleSeries(one.tstarts, one.tends, one.values))
    fallback = impulse.udf(lambda one, other: one if len(one) else other)(speed, spare)
    found = solved(report, rebuilt=rebuilt.total(), fallback=fallback.total())
    assert found == [{"rebuilt": 0, "fallback": 50}, {"rebuilt": None, "fallback": 7}]
