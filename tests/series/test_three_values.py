"""Conditions are true, false or unknown. The reference is a list with one of the three for every tick."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from impulse import DefinitionError, Intervals, PointsInTime, SampleSeries
from impulse.expr.calls import SERIES_TYPES, lazy_methods
from impulse.series.base import Series
from tests.support.signals import channel, evaluate, signal, spans

TICKS = 12
READINGS = st.lists(st.sampled_from([0.0, 0.0, 1.0, 1.0, math.nan, None]), min_size=TICKS, max_size=TICKS)


def series(readings):
    """None is a gap."""
    return signal(*((at, at + 1, value) for at, value in enumerate(readings) if value is not None))


def states(readings):
    return [None if value is None or value != value else value > 0 for value in readings]


def ticks(intervals):
    return sorted({at for start, end in intervals.get_data() for at in range(start, end)})


def check(condition, expected):
    assert ticks(~condition) == [at for at, state in enumerate(expected) if state is False]
    assert ticks(~~condition) == [at for at, state in enumerate(expected) if state is True]
    for points, change in ((condition.becomes_true(), [False, True]), (condition.becomes_false(), [True, False])):
        assert points.get_data() == [at for at in range(1, TICKS) if expected[at - 1 : at + 1] == change]


def kleene(settling, *operands):
    return settling if settling in operands else None if None in operands else not settling


@given(a=READINGS, b=READINGS)
def test_and_or_and_not(a, b):
    for x, y in ((series(a) > 0, series(b) > 0), (series(a) != 0, series(b) != 0)):
        check(x, states(a))
        check(x & y, [kleene(False, *pair) for pair in zip(states(a), states(b), strict=True)])
        check(x | y, [kleene(True, *pair) for pair in zip(states(a), states(b), strict=True)])
        assert (~(x & y)).get_data() == (~x | ~y).get_data()
        assert (~(x | y)).get_data() == (~x & ~y).get_data()


@given(a=READINGS, b=READINGS)
def test_two_signals_are_compared_where_both_are_known(a, b):
    pairs = zip(states(a), states(b), strict=True)
    check(series(a) != series(b), [None if None in pair else pair[0] != pair[1] for pair in pairs])


@given(a=READINGS)
def test_nan_still_differs_from_everything(a):
    assert ticks(series(a) != 0) == [at for at, value in enumerate(a) if value not in (0, None)]


@given(a=READINGS, width=st.integers(1, 3))
def test_a_widened_condition_is_false_only_where_its_whole_window_is(a, width):
    padded = [None] * width + states(a)
    widened = (series(a) > 0).expand_right(width)
    expected = [kleene(True, *padded[at : at + width + 1]) for at in range(TICKS)]
    assert ticks(~widened) == [at for at, state in enumerate(expected) if state is False]
    assert set(widened.becomes_false().get_data()) <= {at + width for at in (series(a) > 0).becomes_false().get_data()}


@given(a=READINGS, width=st.integers(1, 3), method=st.sampled_from(["debounce", "filter", "merge_intervals", "shrink"]))
def test_nothing_is_false_in_unknown_time_or_both_true_and_false(a, width, method):
    result = getattr(series(a) > 0, method)(width)
    known = {at for at, state in enumerate(states(a)) if state is not None}
    assert set(ticks(~result)) <= known - set(ticks(result))
    if method != "shrink":
        assert set(ticks(~result)) == known - set(ticks(result))


def test_the_last_reading_can_be_an_edge_but_the_end_of_the_file_is_none():
    stopping, driving = (SampleSeries.from_timestamps([0, 1, 2], values) > 1 for values in ([9, 9, 0], [9, 9, 8]))
    assert [one.becomes_false().get_data() for one in (stopping, stopping.debounce(1))] == [[2], [2]]
    assert [one.becomes_false().get_data() for one in (driving, driving.debounce(1), driving.shrink(0.5))] == [[]] * 3


def test_intervals_that_a_user_builds_are_false_during_the_rest_of_the_recording():
    speed, window = signal((0, 10, 50)), spans((2, 4))
    assert (window.becomes_true().get_data(), window.becomes_false().get_data()) == ([2], [4])
    assert (~(window & (speed >= 0))).get_data() == [[0, 2], [4, 10]]
    with pytest.raises(DefinitionError, match=r"~\(windows & \(speed >= 0\)\)"):
        _ = ~window


def test_the_time_away_from_edges():
    gear = signal((0, 5, 1), (5, 12, 2))
    assert (~gear.rising_edges().expand_right(2)).get_data() == [[2, 5], [7, 12]]


def test_intervals_that_a_function_builds_are_false_where_its_arguments_are_known():
    built = channel("x").apply(lambda x: Intervals(x.tstarts[x.values > 0], x.tends[x.values > 0]))
    false, stops = evaluate([~built, built.becomes_false()], {"x": series([0, 1, None, 1, 0, math.nan])})
    assert (false.get_data(), stops.get_data()) == ([[0, 1], [4, 5]], [4])


ARGUMENTS = {"where": [spans((0, 1))], "synchronized": [signal((0, 1, 1))], "synchronized_all": [[]]}


@pytest.mark.parametrize("values", [[], [math.nan] * 2])
def test_every_method_remembers_that_a_channel_is_lacking(values):
    lacking = SampleSeries.from_timestamps(range(len(values)), values, time_unit="s")
    sources, checked = [lacking, lacking > 0, lacking.rising_edges(), lacking.where(PointsInTime([0]))], 0
    for kind, source in zip(SERIES_TYPES, sources, strict=True):
        for name in lazy_methods([kind]):
            for arguments in (ARGUMENTS.get(name, []), [1]):
                try:
                    result = getattr(source, name)(*arguments)
                except (TypeError, ValueError):
                    continue
                for one in result if isinstance(result, tuple) else [result]:
                    if isinstance(one, Series):
                        checked += 1
                        assert math.isnan((one > 0 if hasattr(one, "values") else one).count()), name
    assert checked > 40
