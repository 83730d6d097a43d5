"""Signals in memory, against brute force on their samples."""

from dataclasses import astuple
from math import nan

import numpy as np
import openpyxl
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal

import impulse
from impulse.errors import DataError, DefinitionError
from impulse.explore import RangeStatistics, SignalCache, export_signals, position_track, signals_frame
from tests.explore.silver import NOON, SECOND, look, record
from tests.support.fleet import Fleet

COUNT, SPIKE, DIP = 50_000, 31_337, 777


@pytest.fixture(scope="module")
def noise():
    """Uneven samples with NaN, brief gaps, a long gap, a long held value, a spike and a dip, in ns from the start."""
    random = np.random.default_rng(1)
    lengths = random.integers(1, 2_000_000, COUNT)
    pauses = np.where(random.random(COUNT) < 0.001, 1000, 0)
    lengths[20_000], pauses[10_000], pauses[0] = 5 * SECOND, 4 * SECOND, 0
    ends = np.cumsum(lengths + pauses)
    values = np.where(random.random(COUNT) < 0.001, nan, 1e6 + random.normal(0, 1, COUNT))
    values[[0, -1, 20_000, SPIKE, DIP]] = 1e6, 1e6, 1e6, 1e6 + 50, 1e6 - 50
    return ends - lengths, ends, values


@pytest.fixture(scope="module")
def long(noise, tmp_path_factory):
    fleet, (starts, ends, values) = Fleet(tmp_path_factory.mktemp("long")), noise
    rows = list(zip((NOON + starts).tolist(), (NOON + ends).tolist(), values.tolist(), strict=True))
    fleet.record(1, {"time_unit": "ns"}, v=rows)
    return SignalCache(look(fleet))[1]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    fleet = Fleet(tmp_path_factory.mktemp("short"))
    place = {"GPS_Lat": [0, 48.1, 48.2, None, 48.4, 99], "GPS_Long": [0, 11.1, 11.2, 11.3, 11.4, 11.5]}
    others = {"LatAcc": [1, 2], "Long": [3, 4], "=1+1": [1, 2], **place}
    units = {"speed": "km/h", "Long": "m/s^2", "GPS_Lat": "deg", "=1+1": "V"}
    record(fleet, 1, "a.csv", units, speed=[0, 60, 70, None, nan, 80, 90, 0], **others)
    record(fleet, 2, "b.csv", {"lat": "rad", "Pos lon": "rad"}, rpm=[1, 2, 3], lat=[0.5], **{"Pos lon": [0.25]})
    return SignalCache(look(fleet))


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """100 s at 100 Hz, in which the mode is "b" for one reading, and the last two readings are equal."""
    warehouse, mode = tmp_path_factory.mktemp("modes"), ["a"] * 3000 + ["b"] + ["c"] * 7000
    times = np.datetime64("2024-03-01T12:00", "ms") + np.arange(len(mode)) * 10
    log = pl.DataFrame({"time": times, "mode": mode, "idle_speed": 7, "level": np.minimum(np.arange(len(mode)), 9000)})
    impulse.ingest({"log": log}, "fleet.silver", warehouse=warehouse)
    return impulse.open("fleet.silver", warehouse=warehouse)


@pytest.fixture(scope="module")
def modes(logs):
    return SignalCache(logs)["log"]


@pytest.mark.parametrize(
    ("start", "end", "columns"), [(-1, 70, 1), (0, 60, 7), (0, 64, 640), (8, 16, 100), (3, 3.125, 500)]
)
def test_each_column_keeps_its_first_lowest_highest_and_last_sample(noise, long, start, end, columns):
    starts, _, values = noise
    line = long.signals("v")[0].thinned(start, end, columns)
    drawn = set(zip(np.rint(line.times * SECOND).astype(int).tolist(), line.values.tolist(), strict=True))
    column = (starts - int(start * SECOND)) * columns // int((end - start) * SECOND)
    for at in np.unique(column[(column >= 0) & (column < columns)]):
        inside = np.flatnonzero(column == at)
        known = inside[~np.isnan(values[inside])]
        wanted = [
            inside[0],
            inside[-1],
            *([known[values[known].argmin()], known[values[known].argmax()]] if len(known) else []),
        ]
        assert {(starts[k], values[k]) for k in wanted if k in known} <= drawn
    real = set(zip(starts.tolist(), values.tolist(), strict=True))
    assert all(point in real or np.isnan(point[1]) or point[0] == start * SECOND for point in drawn)
    assert len(line.times) <= 8 * columns + 2 and (np.diff(line.times) >= 0).all()


def test_the_line_holds_a_value_and_ends_at_a_gap(noise, long):
    (starts, ends, _), [signal] = noise, long.signals("v")
    line = signal.thinned(0, 60, 100)

    def drawn_at(tick):
        return line.values[np.searchsorted(line.times, tick / SECOND) - 1]

    assert [drawn_at(starts[20_000] + after) for after in (1000, 5 * SECOND - 1000)] == [1e6, 1e6]
    assert np.isnan([drawn_at(ends[9_999] + 1000), drawn_at(starts[10_000] - 1000)]).all()
    within = starts[20_000] / SECOND + 1
    assert_array_equal(signal.thinned(within, within + 1, 10).values, [1e6, nan])
    in_gap = signal.thinned(after := ends[9_999] / SECOND + 1, after + 1, 10)
    assert len(in_gap.times) == 0
    assert_allclose(in_gap.gaps, [[after, after + 1]])


def test_every_gap_and_nan_is_marked_however_brief(noise, long):
    starts, ends, values = noise
    gaps = long.signals("v")[0].thinned(0, 64, 640).gaps
    unknown = np.append(starts[np.isnan(values)], ends[:-1][starts[1:] > ends[:-1]]) / SECOND + 1e-10
    assert len(unknown) > 50 and all(((gaps[:, 0] <= one) & (one < gaps[:, 1])).any() for one in unknown)
    assert all(np.isclose(unknown, start, rtol=0, atol=1e-9).any() for start in gaps[:, 0])


def test_a_brief_truth_and_a_brief_falsehood_show_in_one_column(noise, long):
    for condition, value in zip(long.signals("v > 1000040", "v < 1000040"), (1, 0), strict=True):
        line = condition.thinned(0, 60, 1)
        assert line.times[line.values == value].tolist() == [noise[0][SPIKE] / SECOND]


def test_values_at_an_instant_are_exact_to_the_nanosecond(noise, long):
    (starts, ends, values), [signal] = noise, long.signals("v")
    for k in (SPIKE, DIP, 10_000):
        assert signal.at(starts[k] / SECOND) == signal.at((ends[k] - 1) / SECOND) == values[k]
        assert signal.at((starts[k] - 1) / SECOND) != values[k]
        assert signal.next_change(starts[k] / SECOND) == starts[k + 1] / SECOND
        assert signal.next_change(starts[k] / SECOND, backwards=True) == starts[k - 1] / SECOND
    unknown = [-1, ends[9_999], starts[np.isnan(values)][0], ends[-1]]
    assert [signal.at(tick / SECOND) for tick in unknown] == [None] * 4
    assert signal.next_change(0, backwards=True) is signal.next_change(99) is None


@pytest.mark.parametrize(("start", "end"), [(-5, 99), (0.7, 0.8), (9, 26.5), (30.25, 30.2500005)])
def test_statistics_weigh_every_sample_by_its_time(noise, long, start, end):
    starts, ends, values = noise
    seconds = (np.minimum(ends, round(end * SECOND)) - np.maximum(starts, round(start * SECOND))) / SECOND
    inside = (seconds > 0) & ~np.isnan(values)
    times, seconds, values = np.maximum(starts[inside] / SECOND, start), seconds[inside], values[inside]
    mean, found = np.average(values, weights=seconds), long.signals("v")[0].statistics(start, end)
    assert astuple(found)[:4] == (values.min(), values.max(), times[values.argmin()], times[values.argmax()])
    spread, rms = (np.sqrt(np.average(one**2, weights=seconds)) for one in (values - mean, values))
    assert astuple(found)[4:9] == pytest.approx(
        (mean, spread, rms, values @ seconds, seconds.sum()), rel=1e-9, abs=1e-9
    )


def test_a_condition_is_true_false_or_unknown(cache):
    fast, overlapping = cache[1].signals("speed > 65", "(speed > 65).expand('2s')")
    assert fast.kind == "condition"
    assert [fast.at(time + 0.5) for time in range(9)] == [False, False, True, None, None, True, True, False, None]
    assert fast.thinned(0, 8, 100).gaps.tolist() == [[3, 5]]
    assert fast.statistics(0.5, 6.5) == RangeStatistics(duration=4, count=2, durations={"true": 2.5, "false": 1.5})
    assert fast.statistics(3, 5) == fast.statistics(1.5, 1.5) == RangeStatistics()
    assert astuple(overlapping.statistics(0, 9))[-2:] == (1, {"true": 9})


def test_points_and_instants(cache):
    edges, values = cache[1].signals("speed.rising_edges()", "speed.where(speed.rising_edges())")
    assert (edges.kind, values.kind) == ("instants", "points")
    assert edges.thinned(0, 8, 100).times.tolist() == [1, 2, 6]
    assert [(edges.at(time), values.at(time)) for time in (0.5, 1, 5)] == [(0, None), (1, 60), (2, 70)]
    assert values.statistics(1, 6) == RangeStatistics(60, 70, 1, 2, count=2)


def test_states_have_their_texts_and_a_brief_one_shows(modes):
    [mode] = modes.signals("mode")
    line = mode.thinned(0, 100, 1)
    assert (mode.kind, [mode.texts[int(place)] for place in line.values[:3]]) == ("states", ["a", "b", "c"])
    assert [mode.at(time) for time in (29.999, 30, 30.01, 100)] == ["a", "b", "c", "c"]
    assert list(mode.statistics(20, 50).durations.items()) == [("c", 19.99), ("a", 10), ("b", 0.01)]


def test_the_last_reading_has_its_value(modes):
    level, high = modes.signals("level", "level > 5")
    assert (modes.duration, level.at(100), high.at(100), level.at(100.001)) == (100, 9000, True, None)
    assert high.statistics(0, 200).count == 1


def test_units_and_what_is_missing(cache):
    signals = cache[1].signals("speed", "speed.to('m/s')", "speed * 2", "rpm > speed", "rpm.rising_edges()")
    assert [one.unit for one in signals[:3]] == ["km/h", "m/s", None]
    assert signals[1].at(6) == pytest.approx(25)
    assert [one.missing for one in signals] == [(), (), (), ("rpm",), ("rpm",)]
    for lacking in signals[3:]:
        assert (lacking.span, lacking.at(1), lacking.statistics(0, 8)) == (None, None, RangeStatistics())
        assert len(lacking.thinned(0, 8, 10).times) == 0


def test_one_bad_formula_leaves_the_others(cache):
    good, typo, number = cache[1].signals_or_errors("speed + 1", "sped + 1", "speed.max()")
    assert good.at(1) == 61
    assert "Did you mean 'speed'" in str(typo) and "no time axis" in str(number)
    with pytest.raises(DataError, match="Did you mean 'speed'"):
        cache[1].signals("speed", "sped + 1")


@pytest.mark.parametrize(("start", "end", "columns"), [(2, 1, 5), (0, nan, 5), (0, 1e300, 5), (0, 1, 0), (0, 1, 10**9)])
def test_a_range_that_makes_no_sense_is_refused(cache, start, end, columns):
    with pytest.raises(DefinitionError):
        cache[1].signals("speed")[0].thinned(start, end, columns)


def test_what_to_show_first_varies(cache, modes):
    assert cache[1].suggested_signals()[:2] == ["speed", "=1+1"]
    assert modes.suggested_signals() == ["level", "mode", "idle_speed"]


def test_a_position_is_found_by_name_and_has_no_false_fixes(cache, modes):
    assert cache[1].position_signals() == ("GPS_Lat", "GPS_Long")
    track = position_track(*cache[1].signals("GPS_Lat", "GPS_Long"), 0, 5, 6)
    assert track.drop_nulls().rows() == [(1, 48.1, 11.1), (2, 48.2, 11.2), (4, 48.4, 11.4)]
    in_degrees = cache[2].signals(*cache[2].position_signals())
    assert [one.at(0) for one in in_degrees] == pytest.approx(np.degrees([0.5, 0.25]))
    assert modes.position_signals() is None
    with pytest.raises(DefinitionError, match="mode has no numbers"):
        position_track(*modes.signals("mode", "level"), 0, 1)


def test_a_table_is_that_of_frame(logs, modes):
    shown = ["mode", "level", "level > 2999"]
    signals = dict(zip(shown, modes.signals(*shown), strict=True))
    for step in (None, "25ms"):
        expected = logs["log"].frame(*shown, start=29.955, end=30.1, step=step)
        assert_frame_equal(signals_frame(signals, 29.955, 30.1, step), expected)


def test_another_recording_lies_over_it_with_an_offset(cache, tmp_path):
    [speed], (rpm, high) = cache[1].signals("speed"), cache[2].signals("rpm", "rpm > 1")
    signals = {"=A1": speed, "rpm": rpm.shifted(0.5), "high": high.shifted(0.5)}
    assert (signals["rpm"].at(0.25), signals["rpm"].span, rpm.at(0.25)) == (None, (0.5, 3.5), 1)
    rows = [(1, 60, 1, False), (1.5, 60, 2, True), (2, 70, 2, True), (2.5, 70, 3, True), (3, None, 3, True)]
    assert pl.read_csv(export_signals(tmp_path / "a.csv", signals, 1, 3.25)).drop("time").rows() == rows
    sheet = openpyxl.load_workbook(export_signals(tmp_path / "a.xlsx", signals, 1, 3.25)).active
    assert (sheet["C1"].value, sheet["C1"].data_type, sheet["C2"].value) == ("=A1", "s", 60)
    with pytest.raises(DefinitionError, match="must end in"):
        export_signals(tmp_path / "a.txt", signals, 1, 3)
