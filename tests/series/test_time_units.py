"""Durations with units, and the calculus that needs to know the tick."""

from datetime import timedelta
from math import nan

import numpy as np
import pandas as pd
import pytest

from impulse.series import Intervals, PointsInTimeSeries, SampleSeries, SeriesValueType
from impulse.series.ticks import ANY_TICK, Tick
from tests.support.signals import channel, evaluate, rows, signal, spans

DECLARED = Tick("ms", declared=True)
CONFIRMED = Tick("ms", declared=True, configured=True)
A = channel("a")
DATA = {"a": signal((0, 1000, 1), (1000, 4000, 3))}


@pytest.mark.parametrize(
    ("duration", "unit", "ticks"),
    [
        ("250ms", "us", 250_000),
        ("250ms", "s", 0.25),
        ("5min", "s", 300),
        ("1.5h", "ms", 5_400_000),
        ("0.3s", "ns", 300_000_000),
        (" 2 Seconds", "ms", 2000),
        ("-3µs", "ns", -3000),
        ("9007199254740993ns", "ns", 2**53 + 1),
        (timedelta(days=200, microseconds=1), "ns", 200 * 86_400 * 10**9 + 1000),
        (pd.Timedelta(1001, "ns"), "ns", 1001),
        (np.timedelta64(2, "m"), "s", 120),
        (1e6, "s", 1_000_000),
    ],
)
def test_durations_convert_exactly(duration, unit, ticks):
    result = Tick(unit).ticks(duration)
    assert (result, type(result)) == (ticks, type(ticks))


@pytest.mark.parametrize("duration", ["2", "s", "5m", "1,5s", "1e999999999s", "", nan, np.timedelta64("NaT", "s")])
def test_unclear_durations_are_refused(duration):
    with pytest.raises(ValueError):
        ANY_TICK.ticks(duration)


@pytest.mark.parametrize("duration", [None, True, [1]])
def test_other_types_are_no_durations(duration):
    with pytest.raises(TypeError, match="duration"):
        ANY_TICK.ticks(duration)


@pytest.mark.parametrize("expression", [(A > 0).expand("2s"), A.resample(timedelta(1)), A.integral(), A.derivative()])
def test_a_unit_needs_a_known_tick(expression):
    assert expression.evaluation_type() in (Intervals, SampleSeries)
    with pytest.raises(ValueError, match="channel_time_unit"):
        evaluate([expression], DATA)


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ((A > 0).debounce(2), '"2s"'),
        (A.rising_edges().expand(2e6), '"2s"'),
        (A.resample(), '"2s"'),
        (A.sum(), "integral"),
        (A.trapz(), "integral"),
        (A.cumtrapz(), "integral"),
        (A.histogram_custom_weights([0, 9], A, weight_type="time"), "integral"),
        (A.apply(lambda s: s.sum()), "integral"),
    ],
)
def test_declared_silver_refuses_ticks_until_the_author_confirms_them(expression, advice):
    with pytest.raises(ValueError, match=advice):
        evaluate([expression], {}, DECLARED)
    for tick in (CONFIRMED, Tick()):
        assert isinstance(evaluate([expression], DATA, tick)[0], expression.evaluation_type())


def test_what_does_not_depend_on_the_tick_needs_no_confirming():
    points = channel("p", SeriesValueType.DOUBLE)
    data = DATA | {"p": PointsInTimeSeries([0, 1], [2, 3])}
    results = evaluate([(A > 0).debounce(0).end_time(), A.mean(), points.sum()], data, DECLARED)
    assert results == [4000, 2.5, 5]


def test_all_series_in_a_run_have_its_tick():
    built = A.apply(lambda s: Intervals(s.tstarts[:1], s.tends[:1]).expand_right("1s"))
    results = evaluate([built.expand_left("1s"), (spans((0, 500)) & (A > 0)).expand_right("1s")], DATA, DECLARED)
    assert [rows(result) for result in results] == [[(-1000, 2000)], [(0, 1500)]]
    assert Intervals.empty().tick == Tick()


def test_series_in_different_units_do_not_combine():
    with pytest.raises(ValueError, match="'s'.*'ms'"):  # noqa: RUF043
        spans((0, 1), time_unit="s") | spans((0, 1), time_unit="ms")
    with pytest.raises(ValueError, match="cannot be combined"):
        evaluate([A.where(spans((0, 1), time_unit="s"))], DATA, DECLARED)
    with pytest.raises(ValueError, match="time unit"):
        spans(time_unit="h")


def test_integral_skips_gaps_and_nan():
    speed = signal((0, 1800, 100), (1800, 2000, nan), (5400, 9000, 60), (9000, 9000, np.inf), time_unit="s")
    assert speed.integral(per="h").values.tolist() == [50, 50, 110, 110]


def test_derivative_runs_to_the_touching_successor():
    level = signal((0, 500, 1), (500, 2500, 4), (2500, 3000, 0), (4000, 5000, 9), (5000, 5000, 10), time_unit="ms")
    assert level.derivative().values.tolist() == [6, -2, 0, 1, 0]
    assert level.derivative(per="min").values[0] == pytest.approx(360)


def test_derivative_aims_at_the_last_of_tied_readings():
    tied = signal((0, 1, 5), (1, 1, 9), (1, 3, 6), time_unit="s")
    assert tied.derivative().values.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("tick", "expected"), [(DECLARED, 4000), (CONFIRMED, 4000), (Tick("ms", configured=True), 4e6), (Tick(), 4e6)]
)
def test_duration_ms_is_milliseconds_where_the_tick_is_declared(tick, expected):
    assert list(evaluate([A.duration_ms()], DATA, tick=tick)) == [expected]


def test_a_series_built_with_a_unit_knows_its_milliseconds():
    assert Intervals([0], [1500], time_unit="us").duration_ms() == 1.5
