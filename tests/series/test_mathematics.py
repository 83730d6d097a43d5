"""Bounds, choices, tables and hysteresis, against NumPy, SciPy and a walk from tick to tick."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import RegularGridInterpolator, interp1d

import impulse as im
from impulse import DefinitionError, OperandError, PointsInTimeSeries, SampleSeries, choose, lookup2d
from impulse.fingerprint import fingerprint
from tests.support.signals import channel, evaluate, rows, signal, spans
from tests.support.tick_by_tick import AXIS, noisy, per_tick, states, where_known

NAN, INF = math.nan, math.inf
X, Y, Z, P, MISSING = channel("x"), channel("y"), channel("z"), channel("p", "double"), channel("missing")
XS, YS = [1, 2.5, 4, 8], [2, 3, 7.5]
TABLE = np.random.default_rng(0).normal(size=(4, 3))


class Recording:
    """Three rates. Calling it computes a function of its signals, at once and as an expression, which must agree."""

    def __init__(self, seed):
        self.signals = {"x": noisy(seed, 3), "y": noisy(seed, 7, first=2), "z": noisy(seed, 2, first=9)}
        self.x, self.y, self.z = map(per_tick, self.signals.values())

    def __call__(self, function):
        eager = function(*self.signals.values())
        (lazy,) = evaluate([pickle.loads(pickle.dumps(function(X, Y, Z)))], self.signals, eager.tick)
        assert rows(lazy) == rows(eager) == rows(type(eager)(*eager._arrays()))  # Which checks the order, too.
        return eager


@pytest.fixture(params=range(8))
def of(request):
    return Recording(request.param)


def test_clip(of):
    assert_array_equal(per_tick(of(lambda x, y, z: x.clip(2, 6.5))), np.clip(of.x, 2, 6.5))
    assert_array_equal(per_tick(of(lambda x, y, z: x.clip(high=y))), np.minimum(of.x, of.y))
    assert_array_equal(per_tick(of(lambda x, y, z: x.clip(y, z))), np.clip(of.x, of.y, of.z))
    assert_array_equal(per_tick(of(lambda x, y, z: x.clip(y.max() - 4))), np.clip(of.x, np.nanmax(of.y) - 4, None))


def test_choose(of):
    def expected(known, a, b):
        return np.where(known == 1, a, np.where(known == 0, b, NAN))

    high = where_known(of.x > 4, of.x)
    assert_array_equal(per_tick(of(lambda x, y, z: choose(x > 4, y, z))), expected(high, of.y, of.z))
    assert_array_equal(per_tick(of(lambda x, y, z: choose(x > 4, 1, x.max()))), expected(high, 1, np.nanmax(of.x)))
    differ = where_known(of.x != of.y, of.x, of.y)
    assert_array_equal(per_tick(of(lambda x, y, z: choose(x != y, -1, z))), expected(differ, -1, of.z))
    either = np.where((of.x > 4) | (of.y > 4), 1, where_known(0, of.x, of.y))
    assert_array_equal(per_tick(of(lambda x, y, z: choose((x > 4) | (y > 4), z, 0))), expected(either, of.z, 0))


def test_choose_keeps_gaps_and_nan_apart():
    x = signal((0, 1, NAN), (1, 2, 5), (2, 3, NAN), (5, 6, -5), (6, 7, NAN))
    assert rows(choose(x > 0, x, 0)) == [(0, 1, "nan"), (1, 2, 5), (2, 3, "nan"), (5, 6, 0), (6, 7, "nan")]
    assert rows(choose(x > 0, 1, 0)) == [(0, 1, "nan"), (1, 2, 1), (2, 5, "nan"), (5, 6, 0), (6, 7, "nan")]
    assert rows(choose(signal((0, 2, 1)) > 0, signal((1, 9, 7)), 0)) == [(1, 2, 7)]
    assert rows(choose(spans((2, 3)), 0, signal((1, 9, 7)))) == [(1, 2, 7), (2, 3, 0), (3, 9, 7)]


def test_choose_with_readings_that_have_no_length():
    last = SampleSeries.from_timestamps([0, 1, 2], [5, 5, -5])
    assert rows(choose(last > 0, last, 0)) == [(0, 1, 5), (1, 2, 5), (2, 2, 0)]
    lone = signal((0, 1, 0), (3, 3, 1), (5, 6, 0))
    assert rows(choose(lone > 0, 1, 0)) == [(0, 1, 0), (1, 5, "nan"), (5, 6, 0)]


def test_a_choice_has_the_readings_of_its_condition():
    heat = SampleSeries.from_timestamps(range(5), [0, 7, 8, 9, 0], time_unit="s")
    timer = choose(heat > 5, 1, 0).integral()
    assert rows(timer) == [(0, 1, 0), (1, 2, 1), (2, 3, 2), (3, 4, 3), (4, 4, 3)]
    early = choose((heat > 5).expand_left("500ms"), 1, 0)
    assert early.readings().tstarts.tolist() == [0, 0.5, 1, 2, 3]
    with pytest.raises(DefinitionError, match="Give a window"):
        early.derivative()


def test_only_the_chosen_branch_is_needed():
    data = {"x": signal((0, 2, 1), (2, 4, 3), time_unit="s")}
    branches = [(X > 0, X, MISSING), (X > 2, X, MISSING), (MISSING > 0, X, 0), (X > 2, MISSING.mean(), 1)]
    branches += [(X > 9, MISSING.mean(), 1), (X > 2, NAN, 1)]
    totals = evaluate([choose(*one).total() for one in branches], data, data["x"].tick)
    assert_array_equal(totals, [8, NAN, NAN, NAN, 4, 2])


def test_lookup(of):
    ys = TABLE[:, 0]
    expected = interp1d(XS, ys, bounds_error=False, fill_value=(ys[0], ys[-1]))(of.x)
    assert_allclose(per_tick(of(lambda x, y, z: x.lookup(XS, ys))), expected)
    assert_allclose(per_tick(of(lambda x, y, z: x.lookup(XS[::-1], ys[::-1]))), expected)


def test_lookup2d(of):
    def expected(x, y):
        inside = np.broadcast_arrays(np.clip(x, XS[0], XS[-1]), np.clip(y, YS[0], YS[-1]))
        return RegularGridInterpolator((XS, YS), TABLE, bounds_error=False)(np.stack(inside, axis=-1))

    for function, x, y in (
        (lambda x, y, z: lookup2d(x, y, XS, YS, TABLE), of.x, of.y),
        (lambda x, y, z: lookup2d(x, y, XS[::-1], YS[::-1], TABLE[::-1, ::-1].tolist()), of.x, of.y),
        (lambda x, y, z: lookup2d(x, 2.7, XS, YS, TABLE), of.x, 2.7),
        (lambda x, y, z: lookup2d(x.first(), y, XS, YS, TABLE), of.x[~np.isnan(of.x)][0], of.y),
    ):
        assert_allclose(per_tick(of(function)), expected(x, y))


def test_an_empty_entry_of_a_table_spoils_only_what_it_has_weight_in():
    x = SampleSeries.from_timestamps(range(7), [-INF, 0, 0.5, 1, 1.5, 2, INF])
    expected = [3, 3, 4, 5, NAN, NAN, NAN]
    assert_array_equal(x.lookup([0, 1, 2], [3, 5, NAN]).values, expected)
    assert_array_equal(lookup2d(x, 0, [0, 1, 2], [0, 1], [[3, NAN], [5, NAN], [None, 0]]).values, expected)


def test_tables_and_bounds_on_points_and_numbers():
    data = {"x": signal((0, 4, 1)), "p": PointsInTimeSeries([1, 2, 9], [0.5, 3, 0])}
    table = [0, 1], [0, 1], [[0, 10], [100, 110]]
    expressions = [lookup2d(X, P, *table), lookup2d(P, X, *table), P.lookup([0, 1], [0, 8]), P.clip(X)]
    assert all(isinstance(one, im.PointSeries) for one in expressions)
    assert [one.values.tolist() for one in evaluate(expressions, data)] == [[105, 110], [60, 110], [4, 8, 0], [1, 3]]
    numbers = [lookup2d(X.max(), 0.5, *table), lookup2d(MISSING.max(), 0.5, *table)]
    numbers.append((lookup2d(X, MISSING.max(), *table) > 0).count())
    assert all(isinstance(one, im.Number) for one in numbers)
    assert_array_equal([*evaluate(numbers, data), lookup2d(1, 0.5, *table)], [105, NAN, NAN, 105])


@pytest.mark.parametrize(("on", "off"), [(6, 3), (3, 6), (4.5, 4)])
def test_hysteresis(of, on, off):
    expected, state = np.empty(len(AXIS)), NAN
    for at, value in enumerate(of.x):  # A gap is NaN here too.
        reached = [value >= on, value <= off] if on > off else [value <= on, value >= off]
        expected[at] = state = 1 if reached[0] else 0 if reached[1] else NAN if math.isnan(value) else state
    switched = of(lambda x, y, z: x.hysteresis(on, off))
    assert_array_equal(states(switched), expected)
    assert switched.becomes_true().count() == ((expected[:-1] == 0) & (expected[1:] == 1)).sum()


def test_a_state_that_is_never_known_has_no_duration():
    data = {"x": signal((0, 2, 4), (2, 4, 5), time_unit="s")}
    switched = [X.hysteresis(6, 3), X.hysteresis(MISSING.mean(), 4), X.hysteresis(6, 4), X.hysteresis(X.max(), X.min())]
    assert_array_equal(evaluate([one.duration() for one in switched], data, data["x"].tick), [NAN, NAN, 0, 2])


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: X.clip(5, 1), DefinitionError, "they are 5 and 1. Swap them"),
        (lambda: X.clip(P), OperandError, "takes Signal or Number as low, not PointSeries"),
        (lambda: X.clip(high=P.apply(abs)), OperandError, "cannot be clipped at PointsInTimeSeries"),
        (lambda: channel("p", "string").clip(0), OperandError, "of strings"),
        (lambda: choose(X, 1, 0), OperandError, "takes Condition as condition, not Signal. Compare it first"),
        (lambda: choose(X.max() > 1, X, 0), OperandError, "takes Condition as condition, not Boolean"),
        (lambda: choose(X > 1, "on", 0), OperandError, "takes Signal or Number as a, not str"),
        (lambda: choose(X > 1, 0, P.apply(abs)), OperandError, "a signal or a number as b"),
        (lambda: choose(X.apply(abs), 0, 1), OperandError, "takes a condition on signals first"),
        (lambda: choose(X > 1, 0), OperandError, r"choose\(condition, a, b\): missing a required argument: 'b'"),
        (lambda: choose((P > 1).expand("1s"), 1, 0), DefinitionError, "between two numbers needs to know when"),
        (lambda: X.lookup([1, 3, 2], [0, 0, 0]), DefinitionError, "rise throughout or fall throughout, but has 3, 2"),
        (lambda: X.lookup([1, 1], [0, 0]), DefinitionError, "but has 1, 1"),
        (lambda: X.lookup([1, NAN], [0, 0]), DefinitionError, "but has 1, nan"),
        (lambda: X.lookup([1], [0]), DefinitionError, "at least two numbers"),
        (lambda: X.lookup([1, 2], [0, 0, 0]), DefinitionError, "each of the 2 in xs, but has 3"),
        (lambda: X.lookup([1, INF], [0, 0]), DefinitionError, "infinite"),
        (lambda: X.lookup(["1", "2"], [0, 0]), OperandError, "xs must hold only numbers"),
        (lambda: X.lookup([1, 2], Y), OperandError, "ys must hold only numbers"),
        (lambda: lookup2d(X, Y, XS, YS, TABLE.T), DefinitionError, "but has 3 × 4. Transpose it"),
        (lambda: lookup2d(X, Y, [0, 1], [0, 1], [[1, 2], [3]]), OperandError, "in rows of one length"),
        (lambda: lookup2d(X, Y > 1, XS, YS, TABLE), OperandError, "as y, not Condition"),
        (lambda: X.hysteresis(3, 3), DefinitionError, "both are 3"),
        (lambda: X.hysteresis(Y, 3), OperandError, "takes a number as on"),
    ],
)
def test_a_wrong_argument_is_found_without_data(build, error, message):
    with pytest.raises(error, match=message):
        build().evaluation_type()


A, B = im.formula("a"), im.formula("b")
FORMULAS = {
    "choose(a > 1 and b < 2, a.clip(high=b), -1)": choose((A > 1) & (B < 2), b=-1, a=A.clip(high=B)),
    "lookup2d(a, b.max(), [0, 1], range(0, 2), array([[1, 2], [3, 4]]))": lookup2d(
        A, B.max(), [0, 1], range(2), np.array([[1, 2], [3, 4]])
    ),
    "a.lookup([0, 1.5], (2, nan)).hysteresis(on=5, off=b.mean())": A.lookup([0, 1.5], (2, NAN)).hysteresis(
        on=5, off=B.mean()
    ),
}


@pytest.mark.parametrize("text", FORMULAS)
def test_a_formula_has_the_hash_of_the_script(text):
    assert FORMULAS[text].formula() == text
    assert fingerprint(im.formula(text)) == fingerprint(FORMULAS[text])


def test_every_argument_is_in_the_hash_as_it_was_at_the_call():
    table = TABLE.copy()
    before = lookup2d(A, B, XS, YS, table)
    table[1, 1] += 1
    others = [lookup2d(A, B, XS, YS, table), lookup2d(B, A, XS, YS, TABLE), choose(A > 1, 1, 0), choose(A > 1, 0, 1)]
    assert len({fingerprint(one) for one in [before, *others]}) == 5
    assert fingerprint(before) == fingerprint(lookup2d(A, B, XS, YS, TABLE))


def test_a_function_of_the_user_is_not_read_back_as_ours():
    def choose(signal):
        return signal

    assert A.apply(choose).formula() == "<choose>(a)"


def test_an_operand_of_unknown_type_leaves_the_result_open_unless_only_one_is_possible():
    assert isinstance(choose(A.apply(abs) > 1, B.apply(abs), 0), im.Signal)
    assert isinstance(lookup2d(A.apply(abs), P, XS, YS, TABLE), im.PointSeries)
    assert not isinstance(lookup2d(A.apply(abs), B, XS, YS, TABLE), im.Signal | im.PointSeries)
