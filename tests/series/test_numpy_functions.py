"""NumPy's functions of one or two numbers, on series and on expressions."""

import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose

from impulse import OperandError, PointsInTimeSeries, Signal, choose
from impulse.series.operators import FUNCTIONS, TESTS
from tests.support.signals import channel, evaluate, rows, signal
from tests.support.tick_by_tick import noisy, per_tick, where_known

X, Y = signal((0, 2, 9), (2, 4, -4), (6, 8, 16)), signal((1, 7, 12))
DATA = {"x": X, "y": Y, "p": PointsInTimeSeries([1, 5], [5, 5]), "codes": PointsInTimeSeries([1], ["on"])}
CHANNELS = {"x": channel("x"), "y": channel("y"), "p": channel("p", "double"), "codes": channel("codes", "string")}


@pytest.fixture(params=["eager", "lazy"])
def compute(request):
    if request.param == "eager":
        return lambda function: function(**DATA)
    return lambda function: evaluate([function(**CHANNELS)], DATA)[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x, **_: np.sqrt(x), [(0, 2, 3), (2, 4, "nan"), (6, 8, 4)]),
        (lambda x, **_: np.maximum(0, x), [(0, 2, 9), (2, 4, 0), (6, 8, 16)]),
        (lambda x, **_: np.copysign(2, x), [(0, 2, 2), (2, 4, -2), (6, 8, 2)]),
        (lambda x, y, **_: np.minimum(x, y), [(1, 2, 9), (2, 4, -4), (6, 7, 12)]),
        (lambda x, y, **_: np.fmod(x.max(), y), [(1, 7, 4)]),
        (lambda y, **_: np.fmod(X, y), [(1, 2, 9), (2, 4, -4), (6, 7, 4)]),
        (lambda y, p, **_: np.hypot(y, p), [(1, 13), (5, 13)]),
        (lambda y, p, **_: np.fmod(y, p), [(1, 2), (5, 2)]),
        (lambda x, **_: np.greater(np.array(10), x), [(0, 4)]),
        (lambda x, y, **_: np.copysign(y, np.sqrt(x)), [(1, 2, 12), (2, 4, "nan"), (6, 7, 12)]),
        (lambda x, y, **_: np.logical_and(np.logical_not(x > 9), y > 0), [(1, 4)]),
    ],
)
def test_operands_are_aligned_as_for_an_operator(compute, function, expected):
    assert rows(compute(function)) == expected
    assert rows(X) == [(0, 2, 9), (2, 4, -4), (6, 8, 16)]


def test_a_function_of_a_number(compute):
    assert compute(lambda x, **_: np.sqrt(x.max())) == 4
    assert compute(lambda x, **_: np.isnan(x.where(x > 99).min()) & np.isfinite(x.max()))


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - TESTS.keys()))
def test_every_function_equals_numpy_on_signals_and_on_numbers(name):
    ufunc, data = getattr(np, name), {"x": noisy(0, 3) / 5 - 0.5, "y": noisy(0, 7) - 4}
    signals, series = [CHANNELS["x"], CHANNELS["y"]][: ufunc.nin], list(data.values())[: ufunc.nin]
    found, number = evaluate([ufunc(*signals), ufunc(*(one.last() for one in signals))], data, data["x"].tick)
    values, sampled = [per_tick(one) for one in series], sum(per_tick(np.fmax(one, 0)) for one in series)
    with np.errstate(all="ignore"):
        expected = where_known(ufunc(*values), sampled, *values * (name == "copysign"))
        assert_allclose(per_tick(found), expected)
        assert_allclose(number, ufunc(*(one.last() for one in series)))


@pytest.mark.parametrize(
    ("test", "true", "false"),
    [(np.isnan, [(2, 4)], [(0, 2), (6, 8)]), (np.isfinite, [(6, 8)], [(0, 4)]), (np.isinf, [(0, 2)], [(6, 8)])],
)
def test_asking_for_nan_is_unknown_only_in_a_gap(compute, test, true, false):
    assert rows(compute(lambda x, **_: test(1 / (np.sqrt(x) - 3)))) == true
    assert rows(compute(lambda x, **_: ~test(1 / (np.sqrt(x) - 3)))) == false


def test_a_channel_of_nan_is_known_to_be_nan_and_a_missing_one_is_not():
    x, y, p = (CHANNELS[name] for name in "xyp")
    data = {"x": signal((0, 4, np.nan), time_unit="s"), "p": PointsInTimeSeries([1, 2], [np.nan, 0])}
    numbers = [np.isnan(x).duration(), np.isnan(y).duration(), choose(np.isnan(x), 2, x).total(), np.isnan(p).count()]
    assert_allclose(evaluate(numbers, data, data["x"].tick), [4, np.nan, 8, 1])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, **_: np.sqrt(x > 0), "sqrt is not defined for (Intervals|Condition)"),
        (lambda codes, **_: np.sqrt(codes), "of strings"),
        (lambda x, **_: np.maximum(x, np.arange(3)), "maximum is not defined for .* and ndarray"),
        (lambda x, **_: np.signbit(x), "signbit is not defined.*apply"),
        (lambda x, **_: np.isnan(x > 0), "isnan is not defined for (Intervals|Condition)"),
        (lambda x, **_: np.clip(x, 0, 1), r"Use x.clip\(low, high\)"),
        (lambda x, **_: np.where(x > 0, 1, 0), "Use impulse.choose"),
        (lambda x, **_: np.interp(x, [0, 1], [0, 1]), "Use x.lookup"),
        (lambda x, **_: np.round(x, 1), "Use np.rint"),
        (lambda x, **_: np.add.accumulate(x), "add.accumulate is not defined"),
        (lambda x, **_: np.sqrt(x, dtype=np.float32), "sqrt with 'dtype' is not defined"),
    ],
)
def test_what_has_no_meaning_is_refused(compute, function, message):
    with pytest.raises(OperandError, match=message):
        compute(function)


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "mod", "floordiv", "pow", "lt", "ge", "eq", "ne"])
def test_a_numpy_number_on_the_left_builds_what_a_plain_one_does(name):
    function, x = getattr(operator, name), CHANNELS["x"]
    assert str(function(np.int64(5), x)) == str(function(np.array(5), x)) == str(function(5, x))


def test_the_result_is_a_signal_that_a_formula_can_hold():
    root = np.sqrt(CHANNELS["x"] * 2)
    assert isinstance(root, Signal) and root.formula() == 'sqrt(channel(name="x") * 2)'
