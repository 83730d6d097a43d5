"""Through storage, spectra and orders are those of the original readings."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import welch

import impulse as im
from tests.support.entities import outcome_of
from tests.support.fleet import Fleet
from tests.support.vibration import EPOCH, lines_of, pooled, read_at, rows_at, stamps

X, FLAG = im.formula("x"), im.formula("flag")
NANOSECONDS = {"solver_config": {"channel_time_unit": "ns"}}
NOISE = np.random.default_rng(0).normal(3, 1, 3000)


def ingested(fleet, seconds, **columns):
    frame = pl.DataFrame({"time": stamps(seconds), **columns}).cast({"time": pl.Datetime("ns")})
    im.ingest({"rig": frame}, "fleet.silver", warehouse=fleet.warehouse)
    return {}


def raw(fleet, seconds, **columns):
    parts = [
        pl.DataFrame({"container_id": 1, "channel_id": at, "timestamp": stamps(seconds), "value": values})
        for at, values in enumerate(columns.values())
    ]
    fleet.write("channels", pl.concat(parts))
    fleet.write("channel_metrics", {"container_id": 1, "channel_id": range(len(parts)), "channel_name": list(columns)})
    fleet.write("container_metrics", {"container_id": [1], "start_ts": [EPOCH], "stop_ts": stamps(seconds[-1:])})
    return {"data_type": "RAW", **NANOSECONDS}


@pytest.mark.parametrize("store", [ingested, raw])
def test_a_coarsely_quantised_signal_is_taken_reading_by_reading(tmp_path, store):
    fleet = Fleet(tmp_path)
    seconds = np.arange(51_200) / 5120
    x, rpm = np.round(2.4 * np.sin(2 * np.pi * (10 * seconds + seconds**2))), 20 * np.floor(30 + 6 * seconds)
    assert (np.diff(x) == 0).mean() > 0.9 and x[-1] == x[-2]
    report = fleet.report(query_engine=store(fleet, seconds, x=x, rpm=rpm))
    order = im.KpiTable("order", {"mean": X.order(1, im.formula("rpm")).mean()})
    found = outcome_of(report, im.Spectrum("x", X, "2Hz"), im.Spectrum("half", X / 2, 2), order)
    frequency, density = welch(x, 5120, nperseg=2560)
    assert_allclose(lines_of(found, "x"), [frequency, density, [39] * 1281], rtol=1e-8)
    assert_allclose(lines_of(found, "half")[1], density / 4, rtol=1e-8)
    expected = read_at(seconds, x).order(1, read_at(seconds, rpm)).mean()
    assert report.kpis("order")["mean"].item() == pytest.approx(expected, rel=1e-9)


class Spans(im.Event):
    kind = "SPANS"

    def __init__(self, name, *seconds):
        super().__init__(name)
        self.seconds = seconds

    def expressions(self):
        return []

    def spans(self, context, container, values):
        return stamps(self.seconds).T


def test_segments_lie_inside_the_instances(fleet):
    x = NOISE.copy()
    x[450] = np.nan
    flag = [
        (*stamps(span).tolist(), value) for *span, value in [(0, 1.005, 0), (1.005, 9, 1), (9, 9.5, 0), (9.5, 10.4, 1)]
    ]
    rows = rows_at(100, x)
    fleet.record(1, x=rows[:700] + rows[720:], flag=flag)
    fleet.record(2, x=rows, flag=[(EPOCH, EPOCH + 1, 0)])
    events = {
        "flag": (im.BasicEvent("on", FLAG > 0), [(101, 450), (451, 700), (720, 900)]),
        "touching": (Spans("touching", (10, 11.7), (11.7, 13.4)), [(1000, 1170), (1170, 1340)]),
        "overlapping": (Spans("overlapping", (10, 14), (11, 12), (13, 15.5)), [(1000, 1550)]),
        "closing": (Spans("closing", (28, 29.99)), [(2800, 3000)]),
        "whole": (im.ContainerEvent("whole"), [(0, 450), (451, 700), (720, 3000)]),
    }
    spectra = (im.Spectrum(name, X, event=event) for name, (event, _) in events.items())
    found = outcome_of(fleet.report(query_engine=NANOSECONDS), *spectra)
    for name, (_, stretches) in events.items():
        frequency, density, segments = pooled([x[first:stop] for first, stop in stretches], 100, 100)
        assert_allclose(lines_of(found, name, 1), [frequency, density, [segments] * 51], rtol=1e-9, err_msg=name)
    assert found.rows("spectrum_fact", "flag", 2).is_empty()


def test_pooling_two_containers_equals_both_together(tmp_path):
    fleet = Fleet(tmp_path)
    first, second = rows_at(100, NOISE[:2150]), rows_at(100, 5 * NOISE[2150:], start=60)
    for container, rows in enumerate([first, second, first + second, first[:99]], 1):
        fleet.record(container, x=rows)
    fleet.record(5, flag=first)
    found = outcome_of(fleet.report(query_engine=NANOSECONDS), im.Spectrum("x", X))
    (_, a, of_a), (_, b, of_b), (_, both, of_both) = (lines_of(found, "x", container) for container in (1, 2, 3))
    assert_allclose((a * of_a + b * of_b) / (of_a + of_b), both, rtol=1e-12)
    assert_array_equal([of_a, of_b, of_both], [[42] * 51, [16] * 51, [58] * 51])
    assert set(found.table("spectrum_fact")["container_id"]) == {1, 2, 3}


def test_a_container_that_is_too_slow_is_named(tmp_path):
    fleet = Fleet(tmp_path)
    fleet.record(7, x=rows_at(2, NOISE[:50]))
    with pytest.raises(im.ImpulseError, match=r"Spectrum 'x', for container 7: .* 1 Hz must be below half .* of 2 Hz"):
        outcome_of(fleet.report(query_engine=NANOSECONDS), im.Spectrum("x", X))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"resolution": "1s"}, "resolution must be a number and Hz"),
        ({"resolution": None}, "resolution must be text"),
        ({"rate": "2Hz"}, "below half"),
        ({"resolution": "1mHz", "rate": "100kHz"}, "more than 2,000,000 lines"),
        ({"event": im.PointsInTimeEvent("e", X.rising_edges())}, "must be an event of intervals"),
    ],
)
def test_a_wrong_argument_is_refused_when_it_is_defined(arguments, message):
    with pytest.raises(im.ImpulseError, match=message):
        im.Spectrum("x", X, **arguments)


def test_the_spelling_of_a_resolution_is_in_no_hash():
    hashes = [im.Spectrum("x", X, one).determine_definition_hash() for one in ("500mHz", 0.5, "1Hz")]
    assert hashes[0] == hashes[1] != hashes[2]


def record_shaft(fleet, container, unit, per_rpm):
    speed = [(EPOCH, EPOCH + 10**10, 600 * per_rpm)]
    fleet.record(container, units={"n": unit}, x=rows_at(200, 3 * np.sin(np.arange(600) * np.pi / 5)), n=speed)


def second_order(fleet, speed):
    query = fleet.report(query_engine=NANOSECONDS).query
    return query.select(im.formula(f"x.order(2, {speed}).mean()").alias("a")).toPandas()["a"].tolist()


def test_an_order_converts_each_containers_speed(fleet):
    for container, unit in enumerate([("rpm", 1), ("U/min", 1), (None, 1), ("rad/s", np.pi / 30), ("Hz", 1 / 60)], 1):
        record_shaft(fleet, container, *unit)
    assert second_order(fleet, "n") == pytest.approx([3] * 5)
    record_shaft(fleet, 6, "km/h", 1)
    with pytest.raises(im.ImpulseError, match="km/h"):
        second_order(fleet, "n")


@pytest.mark.parametrize(
    "speed", ["rpm=n", "n.to('Hz')", "abs(n).clip(60, 70)", "n.to('rpm') * 1", "n * 30 / 3.14159265"]
)
def test_a_speed_is_converted_once_however_it_is_written(tmp_path, speed):
    fleet = Fleet(tmp_path)
    record_shaft(fleet, 1, "rad/s", np.pi / 30)
    assert second_order(fleet, speed) == pytest.approx([3])
    written = im.formula(f"x.order(2, {speed})")
    assert written.formula() == f"x.order(2, {speed})".replace("'", '"').replace("Hz", "rpm")
    assert im.formula(written.formula()).digest == written.digest
