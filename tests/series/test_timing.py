"""Waits, windows and shifts, against a walk from tick to tick."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import impulse as im
from impulse import DefinitionError, Intervals, OperandError, PointsInTime, SampleSeries
from tests.support.signals import channel, evaluate, rows, signal, spans
from tests.support.tick_by_tick import AXIS, EPOCH, noisy, per_tick, states, where_known

NAN, INF, SEEDS = math.nan, math.inf, range(12)


def walked(known, start, end):
    """Return the wait from one tick, given the state at each, in a recording that lasts until `end`."""
    for time, state in zip(AXIS[start <= AXIS], known[start <= AXIS], strict=True):
        if state != 0:
            return time - start if state == 1 else INF if start < end <= time else NAN


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("level", [3, 8, 20])
def test_the_wait_from_every_tick(seed, level):
    x, y = noisy(seed, 3), noisy(seed, 7, first=2)
    a, b = per_tick(x), per_tick(y)
    for condition, known, end in (
        (x > level, where_known(a > level, a), x.end_time()),
        (np.maximum(x, level) != level, where_known(a > level, a), x.end_time()),
        (x - y > level - 4, where_known(a - b > level - 4, a, b), (x - y).end_time()),
    ):
        waits = PointsInTime(EPOCH + AXIS, time_unit="ns").time_to(condition, per="ns")
        assert_array_equal(waits.tstarts, EPOCH + AXIS)
        assert_array_equal(waits.values, [walked(known, start, end - EPOCH) for start in AXIS])
        assert_array_equal(condition.time_until(per="ns"), walked(known, AXIS[~np.isnan(known)][0], end - EPOCH))


def test_never_is_infinite_unless_the_sensor_fails_first():
    cold, failing = (signal((0, 5, 20), (5, 9, last), time_unit="s") for last in (30, NAN))
    longer = signal((0, 11, 1), time_unit="s") > 0
    for make in (
        lambda c: c,
        lambda c: ~~c & longer,
        lambda c: c | ~longer,
        lambda c: c.debounce("1s").expand("1s").shift("3s"),
        lambda c: c.shrink("1s"),
        lambda c: c.becomes_true().windows("1s", "1s"),
    ):
        assert_array_equal([make(one > 80).time_until() for one in (cold, failing)], [INF, NAN])


def test_the_last_reading_counts():
    ack = SampleSeries.from_timestamps([0, 2, 4], [0, 0, 1], time_unit="s")
    asked = PointsInTime([1, 4, 4, 5], time_unit="s")
    assert_array_equal(asked.time_to(ack > 0).values, [3, 0, 0, NAN])
    assert_array_equal(asked.time_to(ack > 1).values, [INF, INF, INF, NAN])


def test_the_wait_for_the_next_point_or_for_built_intervals():
    ack = signal((0, 2, 1), (2, 4, 0), (4, 5, 1), (5, 6, 0), (7, 8, 0), (8, 9, 1), (9, 11, 0), time_unit="s")
    asked = PointsInTime([1, 4, 5, 7, 10], time_unit="s")
    assert_array_equal(asked.time_to((ack > 0).becomes_true()).values, [3, 0, NAN, 1, INF])
    assert_array_equal(asked.time_to(PointsInTime([4, 4, 6.5]), per="ms").values, [3000, 0, 1500, INF, INF])
    assert_array_equal(asked.time_to(spans((2, 5), (3, 4), (20, 21))).values, [1, 0, 15, 13, 10])
    assert_array_equal(asked.time_to(Intervals.empty()).values, [INF] * 5)


def test_a_missing_channel_gives_no_wait():
    x, missing = channel("x"), channel("missing")
    data = {"x": signal((0, 2, 0), (2, 4, 1), time_unit="s")}
    asked = (x > 0).becomes_true()
    numbers = [(missing > 0).time_until(), ((missing > 0) | (x > 0)).time_until(), asked.time_to(missing > 0).max()]
    numbers += [(asked.time_to(missing > 0) > 1).count(), (missing > 0).becomes_true().windows("1s", "1s").count()]
    assert np.isnan(evaluate(numbers, data, data["x"].tick)).all()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("before", "after"), [(2, 9), (0, 1), (-3, 8), (6, -1)])
def test_windows(seed, before, after):
    x = noisy(seed, 3)
    known = where_known(per_tick(x) > 4, per_tick(x))
    edges = AXIS[1:][(known[:-1] == 0) & (known[1:] == 1)]
    windows = (x > 4).becomes_true().windows(f"{before}ns", f"{after}ns")
    assert windows.get_data() == [[EPOCH + int(edge) - before, EPOCH + int(edge) + after] for edge in edges]
    assert windows.count() == len(edges)

    def state(time):
        if ((edges - before <= time) & (time < edges + after)).any():
            return 1
        reaching = ((time - after <= AXIS) & (time + before >= AXIS)) | (time == AXIS)
        return NAN if np.isnan(known[reaching]).any() else 0

    assert_array_equal(states(windows), list(map(state, AXIS)))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("by", [-13, 0, 5])
def test_a_shift_moves_all_that_is_known(seed, by):
    x, d = noisy(seed, 3), f"{by}ns"
    moved = np.roll(per_tick(x), by)
    assert_array_equal(per_tick(x.shift(d)), moved)
    assert_array_equal(per_tick(x.shift(d) - x), moved - per_tick(x))
    assert_array_equal(states((x != 4).shift(d)), where_known(moved != 4, moved))
    edges, expected = (x > 4).becomes_true().shift(d), (x.shift(d) > 4).becomes_true()
    assert edges.get_data() == expected.get_data() == [time + by for time in (x > 4).becomes_true().get_data()]
    assert_array_equal(states(edges.expand("2ns")), states(expected.expand("2ns")))
    assert rows(x.where(x.rising_edges()).shift(d)) == [(t + by, v) for t, v in rows(x.where(x.rising_edges()))]


def test_a_shift_leaves_the_original_alone():
    x = signal((0, 2, 1), time_unit="s")
    x.shift("0s").values[0] = x.shift("0s").tstarts[0] = 9
    assert rows(x) == [(0, 2, 1)]


def test_a_shift_keeps_the_texts_of_states():
    classes = signal((0, 2, 1), (2, 4, 7), time_unit="s").classify([0, 5, 9], ["low", "high"])
    assert (classes.shift("1s") == "high").get_data() == [[3, 5]]


def test_fractions_of_a_tick():
    x = signal((0, 2, 0), (2, 4, 1), time_unit="s")
    assert rows(x.shift("500ms")) == [(0.5, 2.5, 0), (2.5, 4.5, 1)]
    assert (~(x > 0).shift("500ms")).get_data() == [[0.5, 2.5]]
    windows = (x > 0).becomes_true().windows("1s", "500ms")
    assert (windows.get_data(), (~windows).get_data()) == ([[1, 2.5]], [[0.5, 1], [2.5, 3]])
    with pytest.raises(DefinitionError, match="would lose precision"):
        (noisy(0, 3) > 99).shift("0.5ns")


EDGES = channel("x").rising_edges()


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: EDGES.windows("-2s", "2s"), DefinitionError, "from -2s before to 2s after has no length"),
        (lambda: EDGES.windows(INF, "2s"), DefinitionError, "must be finite"),
        (lambda: EDGES.shift(-INF), DefinitionError, "must be finite"),
        (lambda: EDGES.shift("soon"), DefinitionError, "'soon' is not a duration"),
        (lambda: EDGES.time_to(per="s", condition=channel("x")), OperandError, "not Signal. Compare it first"),
        (lambda: EDGES.time_to(channel("x").apply(abs)), OperandError, "takes a condition"),
        (lambda: EDGES.time_to(EDGES, per="km"), DefinitionError, "unit of time"),
        (lambda: (channel("p", "double") > 0).expand("1s").time_until(), DefinitionError, "time_until needs to know"),
    ],
)
def test_a_wrong_argument_is_found_without_data(build, error, message):
    with pytest.raises(error, match=message):
        build().evaluation_type()


def test_formulas():
    text = '(a > 0).becomes_true().shift("-1s").time_to(b > 0, per="ms").max() + (a > 1).time_until()'
    assert im.formula(text).formula() == text and isinstance(im.formula(text), im.Number)
