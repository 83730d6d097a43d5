"""NumPy's functions of one or two numbers, on series and on expressions."""

import operator

import numpy as np
import pytest

from impulse import OperandError, PointsInTimeSeries, Signal
from tests.support.signals import channel, evaluate, rows, signal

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
    ],
)
def test_operands_are_aligned_as_for_an_operator(compute, function, expected):
    assert rows(compute(function)) == expected
    assert rows(X) == [(0, 2, 9), (2, 4, -4), (6, 8, 16)]


def test_a_function_of_a_number(compute):
    assert compute(lambda x, **_: np.sqrt(x.max())) == 4


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, **_: np.sqrt(x > 0), "sqrt is not defined for (Intervals|Condition)"),
        (lambda codes, **_: np.sqrt(codes), "of strings"),
        (lambda x, **_: np.maximum(x, np.arange(3)), "maximum is not defined for .* and ndarray"),
        (lambda x, **_: np.isnan(x), "isnan is not defined.*apply"),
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
