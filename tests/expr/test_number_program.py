"""Numbers per instance equal the same reduction of the series cut to each instance."""

import inspect
import math
import pickle
import typing

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import impulse as im
from impulse import Condition, Number, Points, PointSeries, Signal
from impulse.expr.calls import CallContext
from impulse.expr.number_program import NumberProgram
from impulse.series.cuts import CUTS
from impulse.series.ticks import Tick
from tests.support.signals import channel, evaluate, signal

NAN, INF, EPOCH = math.nan, math.inf, 1_700_000_000_123_456_789
TICK = Tick("s", configured=True)
X, Y, P = channel("x"), channel("y"), channel("p", "double")
SERIES = {
    Signal: [X, X * Y],
    Condition: [X > 2, (X > 1) & (Y < 4)],
    Points: [(X > 2).becomes_true()],
    PointSeries: [P, Y.where(X.rising_edges())],
}
ARGUMENTS = {"per": "min", "p": 30, "slope": 3, "cycles": 10, "curve": im.SNCurve(5, 2, 100)}
METHODS = [
    (kind, name)
    for kind in SERIES
    for name, method in inspect.getmembers(kind, inspect.isfunction)
    if name[0] != "_"
    and hasattr(method, "__wrapped__")
    and typing.get_type_hints(method.__wrapped__)["return"] is Number
]


def per_instance(numbers, data, instances, tags=None):
    program = pickle.loads(pickle.dumps(NumberProgram(numbers, per_instance=True))) if tags is None else None
    program = program or NumberProgram(numbers, per_instance=True)
    starts, ends = (np.array(column) for column in zip(*instances, strict=True))
    values = evaluate(program.inputs, data, TICK, tags)
    return [one.tolist() for one in program.of_instances(values, starts, ends, CallContext(TICK, False, 7, tags or {}))]


def recording(seed, origin):
    """Return two rates with gaps and NaN, some points, and instances that overlap, touch and lie outside."""
    random = np.random.default_rng(seed)

    def noise(step):
        starts = np.arange(0, 600, step)
        values = random.integers(0, 6, len(starts)).astype(float)
        values[random.random(len(starts)) < 0.05] = NAN
        values[(starts >= 400) & (starts < 440)] = NAN
        kept = (random.random(len(starts)) > 0.05) & ((starts < 200) | (starts >= 260))
        return im.SampleSeries(origin + starts[kept], origin + starts[kept] + step, values[kept], time_unit="s")

    times = origin + np.sort(random.integers(0, 600, 80))
    data = {"x": noise(2), "y": noise(7), "p": im.PointsInTimeSeries(times, random.normal(size=80), time_unit="s")}
    starts = random.integers(-30, 630, 40)
    instances = {*zip(starts, starts + random.integers(1, 120, 40), strict=True), (210, 250), (405, 435), (-9, 700)}
    instances |= {(start, start + 50) for start in range(0, 600, 50)}
    return data, [(origin + int(start), origin + int(end)) for start, end in sorted(instances)]


def is_known(series, window):
    if isinstance(series, im.SampleSeries):
        return not math.isnan(series.where(window).max())
    if isinstance(series, im.Intervals):
        return len((series | ~series) & window) > 0
    return True


def cut(series, window):
    return series.where(window) if hasattr(series, "where") else series & window


@pytest.mark.parametrize(("kind", "name"), METHODS, ids=lambda one: getattr(one, "__name__", one))
@pytest.mark.parametrize("origin", [0.5, EPOCH])
def test_every_method_that_gives_a_number_equals_that_of_the_cut_series(kind, name, origin):
    taken = list(inspect.signature(getattr(kind, name)).parameters.values())[1:]
    arguments = {one.name: ARGUMENTS[one.name] for one in taken if one.default is one.empty or one.name in ARGUMENTS}
    data, instances = recording(int(origin) % 7, origin)
    for expression in SERIES[kind]:
        (whole,) = evaluate([expression], data, TICK)
        number = getattr(expression, name)(**arguments)
        shift = origin if name.endswith("_time") else 0
        (found,) = per_instance([number - shift], data, instances)
        compared = 0
        for (start, end), value in zip(instances, found, strict=True):
            window = im.Intervals([start], [end], time_unit="s")
            parts = {Points: [X > 2], PointSeries: [] if expression is P else [Y, X]}.get(kind, [expression])
            known = all(is_known(part, window) for part in evaluate(parts, data, TICK))
            if name == "time_until":  # It counts from the start of the instance, and has a test of its own.
                continue
            expected = getattr(cut(whole, window)._frozen(TICK), name)(**arguments) - shift
            if not known and expected == 0 and name != "sample_count":
                expected = NAN
            assert_allclose(value, expected, rtol=1e-12, atol=1e-12, err_msg=f"{number} in {start, end}")
            compared += not math.isnan(expected)
        assert compared or name in ("time_until", "rate")


def test_the_walk_finds_the_methods_and_the_kernels_take_their_arguments():
    assert {(Signal, "total"), (Signal, "trapz"), (Condition, "count"), (PointSeries, "mean")} <= set(METHODS)
    for eager, cuts in CUTS.items():
        for name in (name for name in dir(cuts) if name[0] != "_" and hasattr(eager, name)):
            ours, theirs = (inspect.signature(getattr(one, name)).parameters.values() for one in (cuts, eager))
            assert [(one.name, one.default) for one in ours] == [(one.name, one.default) for one in theirs], name


def test_signals_are_computed_before_they_are_cut():
    data = {"x": signal((0, 2, 0), (2, 4, 10), (4, 6, 20), (6, 8, 50))}
    numbers = [X.diff().first(), (X - X.first()).max(), X.max() - X.first(), (X - X.mean()).mean()]
    assert per_instance(numbers, data, [(2, 6), (4, 8)]) == [[10, 10], [20, 50], [10, 30], [-5, 15]]


def test_a_point_on_a_bound_belongs_to_the_instance_that_starts_there():
    data = {"x": signal((0, 2, 0), (2, 3, 9), (3, 4, 0), (4, 6, 9))}
    numbers = [(X > 1).becomes_true().count(), X.where(X.rising_edges()).sum(), (X > 1).count()]
    found = per_instance(numbers, data, [(0, 2), (2, 4), (4, 5), (5, 6)])
    assert_array_equal(found, [[0, 1, 1, 0], [NAN, 9, 9, NAN], [0, 1, 1, 1]])


def test_instances_between_the_ticks_of_an_integer_axis():
    data = {"x": signal((0, 2, 0), (2, 4, 10))}
    numbers = [X.total(), (X > 1).duration(), (X > 1).time_until(), X.rising_edges().count(), X.trapz()]
    assert per_instance(numbers, data, [(0.5, 2.5)]) == [[5], [0.5], [1.5], [1], [7.5]]


def test_nothing_qualifying_is_zero_and_unknown_time_is_not():
    data = {"x": signal((0, 10, 5), (10, 20, NAN), (30, 40, 100), (40, 50, 100)), "y": signal((0, 40, 2))}
    fast = X > 90
    numbers = [Y.where(fast).total(), (Y.where(fast) > 1).duration(), (X.where(fast) * Y).duration()]
    numbers += [fast.count(), fast.becomes_true().count(), (X != 5).duration(), X.trapz(), X.sample_count()]
    found = per_instance(numbers, data, [(0, 10), (10, 20), (20, 30), (30, 40), (40, 50)])
    expected = [[0, NAN, NAN, 20, NAN], [0, NAN, NAN, 10, NAN], [0, NAN, NAN, 10, NAN]]
    expected += [[0, NAN, NAN, 1, 1], [0, NAN, NAN, 0, 0], [0, NAN, NAN, 10, 10], [0, NAN, NAN, 0, 0], [1, 1, 0, 1, 1]]
    assert_array_equal(found, expected)


def test_a_missing_channel_is_unknown_in_every_instance():
    numbers = [Y.total(), (Y > 1).count(), ((X > 1) | (Y > 1)).duration(), Y.rising_edges().count(), Y.max() > 1]
    assert np.isnan(per_instance(numbers, {"x": signal((0, 9, 5))}, [(0, 3), (3, 9)])).all()


def test_truths_have_three_values():
    data = {"x": signal((0, 1, 1), (1, 2, 9), (2, 3, NAN)), "y": signal((0, 3, 5))}
    low, true, false = X.max() < 5, Y.max() == 5, Y.max() != 5
    numbers = [low, ~low, low & true, low & false, low | true, low | false, low + true, X.max() != 1, low & True]
    expected = [[1, 0, NAN], [0, 1, NAN], [1, 0, NAN], [0, 0, 0], [1, 1, 1], [1, 0, NAN], [2, 1, NAN], [0, 1, NAN]]
    assert_array_equal(per_instance(numbers, data, [(0, 1), (1, 2), (2, 3)]), [*expected, [1, 0, NAN]])
    program = NumberProgram(numbers, per_instance=False)
    values = evaluate(program.inputs, {"y": data["y"]}, TICK)
    whole = np.concatenate(program.of_whole(values, CallContext(TICK, False)))
    assert_array_equal(whole, [NAN, NAN, NAN, 0, 1, NAN, NAN, NAN, NAN])


def test_asking_whether_a_number_is_known_has_an_answer():
    numbers = [np.isnan(X.max()), np.isfinite(X.max()), np.isinf(X.max())]
    found = per_instance(numbers, {"x": signal((0, 1, 1), (1, 2, NAN), (2, 3, INF))}, [(0, 1), (1, 2), (2, 3)])
    assert_array_equal(found, [[0, 1, 0], [1, 0, 0], [0, NAN, 1]])


def test_the_wait_counts_from_the_start_of_each_instance():
    data = {"x": signal((0, 4, 0), (4, 5, 9), (5, 7, 0), (8, 9, 9), (9, 12, 0))}
    instances = [(-1, 6), (1, 4), (1, 6), (4, 9), (5, 7), (5, 9), (9, 20)]
    assert_array_equal(per_instance([(X > 1).time_until()], data, instances), [[NAN, INF, 3, 0, INF, NAN, INF]])
    failing = {"x": signal((0, 4, 0), (4, 9, NAN))}
    assert_array_equal(per_instance([(X > 1).time_until()], failing, [(0, 3), (0, 9)]), [[INF, NAN]])


def test_a_number_as_an_argument_is_that_of_the_instance():
    data = {"x": signal(*((at, at + 1, at) for at in range(10))), "y": signal((0, 4, 50), (4, 8, 100))}
    assert_array_equal(per_instance([X.percentile(Y.max())], data, [(0, 4), (4, 8), (8, 10)]), [[1, 7, NAN]])


def test_a_function_that_gives_a_number_gets_the_cut_series():
    @im.udf(container_tags=["mass"])
    def work(force, moving, container_tags):
        return force.where(moving).total() * float(container_tags["mass"] or 0)

    data = {"x": signal((0, 2, 1), (2, 4, 3), (4, 8, 9)), "y": signal((0, 3, 1), (3, 8, 0))}
    numbers = [
        work(X, Y > 0),
        X.apply(lambda x: (x - x.mean()).rms()),
        X.durations().apply(lambda lengths: lengths.max(initial=0)),
        X.rolling_stats(4).apply(lambda stats: stats[1].max()),
        X.sample_count().apply(lambda count: len(range(count))),
        (X > 2).apply(lambda high: (~high).duration()),
        (X > 2).starts().apply(sum),
    ]
    found = per_instance(numbers, data, [(0, 4), (3, 5)], tags={"mass": "10"})
    assert found == [[50, 0], [1, 3], [2, 1], [3, 9], [2, 2], [2, 0], [2, 3]]


def test_a_function_must_give_a_number_in_every_instance():
    number = X.apply(lambda x: x if len(x) else 0)
    with pytest.raises(im.OperandError, match="returned SampleSeries for container 7"):
        per_instance([number], {"x": signal((0, 2, 1))}, [(0, 1)], tags={})


def test_a_million_instances():
    count = 1_000_000
    data = {"x": im.SampleSeries(np.arange(count + 2), np.arange(count + 2) + 1, np.arange(count + 2) % 2)}
    numbers = [im.ratio(X.total(), (X > 0).count()) + (X > 0).becomes_true().count() * X.last()]
    program, starts = NumberProgram(numbers, per_instance=True), np.arange(count)
    (found,) = program.of_instances(evaluate(program.inputs, data, TICK), starts, starts + 3, CallContext(TICK, False))
    assert_array_equal(found, np.where(starts % 2, 3, 1))


@pytest.mark.parametrize("origin", [0, EPOCH])
def test_a_wait_counts_from_the_start_of_the_instance(origin):
    data, instances = recording(3, origin)
    by_second = {time: value for start, end, value in data["y"].get_data() for time in range(start, end)}

    def wait(start, end):
        for time in range(start, end):
            value = by_second.get(time, NAN)
            if value > 4:
                return time - start
            if math.isnan(value):
                return INF if start < time == max(by_second) + 1 else NAN
        return INF

    expected = [wait(*one) for one in instances]
    assert_array_equal(per_instance([(Y > 4).time_until()], data, instances), [expected])
    assert {0, INF} < set(expected) and np.isnan(expected).any() and len(set(expected)) > 8
