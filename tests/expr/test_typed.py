"""The typed expressions are equal to the eager series, and behave as expressions always have."""

import copy
import inspect
import itertools
import operator
import pickle
import pydoc
import re
import textwrap
import typing

import numpy as np
import pytest

import impulse as im
from impulse import Boolean, Condition, Number, Points, PointSeries, Signal
from impulse.expr.calls import lazy_methods
from impulse.series.operators import ARITHMETIC, COMPARISONS, operate
from tests.support.signals import channel, evaluate, signal, spans

TWINS = {
    im.SampleSeries: Signal,
    im.Intervals: Condition,
    im.PointsInTime: Points,
    im.PointsInTimeSeries: PointSeries,
}
DATA = {
    "a": signal((0, 2, 1), (2, 4, 9), (4, 6, 3), (6, 6, 8), time_unit="s"),
    "b": signal((1, 9, 5), time_unit="s"),
    "p": im.PointsInTimeSeries([1, 3], [4, 7], time_unit="s"),
}
A, B, P, UNKNOWN = channel("a"), channel("b"), channel("p", "double"), channel("b").apply(abs)
LAZY = {Signal: A, Condition: A > 2, Points: P > 0, PointSeries: P, Number: A.max(), Boolean: A.max() > 2}
# What to pass for a parameter: by its name, or else for each class in its annotation.
BY_NAME = {"others": [B, P], "per": "min"}
BY_NAME |= {"edges": [0, 5, 9], "labels": ["low", "high"]}
BY_NAME |= {"rise": (0.2, 0.8), "band": 0.05}
BY_NAME |= {"xs": [0, 9], "ys": [5, 1], "off": 3, "high": B}
BY_NAME |= {"method": "linear", "align": "trailing", "order": 2, "rate": "100Hz"}
BY_METHOD = {"bandpass": {"high": 30}, "spectrum": {"resolution": "0.1Hz"}}
BY_NAME |= {"bins": [0, 5, 9], "x_bins": [0, 9], "y_bins": [0, 9], "closed": "right", "mean_stress_sensitivity": 0.3}
BY_CLASS = LAZY | {float: 2.0, bool: True, im.SNCurve: im.SNCurve(5, 2, 100)}
HISTOGRAMS = {"histogram", "histogram2d"}  # On expressions they have other parameters.
METHODS = [(eager, name) for eager in TWINS for name in sorted(lazy_methods([eager]) - HISTOGRAMS)]


def value_of(expression):
    return evaluate([expression], DATA, DATA["a"].tick)[0]


def twin_of(value):
    """Return the class of the expressions that give such a value, or None for a tuple, an array and the like."""
    if isinstance(value, bool | np.bool_):
        return Boolean
    return Number if isinstance(value, int | float | np.number) else TWINS.get(type(value))


def type_of(expression):
    return next((kind for kind in type(expression).__mro__ if kind in LAZY), None)


def prose(method):
    return inspect.getdoc(method).partition("\n\n>>>")[0]


def declaration(method):
    """Return the lines that declare an eager method in `typed`."""
    parameters, _, result = inspect.getsource(method).partition('"""')[0].rstrip().rpartition(" -> ")
    results = {eager.__name__: twin.__name__ for eager, twin in TWINS.items()}
    taken = {eager: f"{twin}Like" for eager, twin in results.items()} | {"Duration": "Length", "float": "Amount"}
    parameters = re.sub(r': "(.+?)"', r": \1", parameters)
    parameters = re.sub(r"\w+", lambda word: taken.get(word[0], word[0]), parameters)
    results["Self"] = "Self"
    result = (results | {"np.float64": "Number", "int": "Number"}).get(result.strip(':"'), "TimeSeriesExpression")
    return f"{parameters} -> {result}:\n" + textwrap.indent(f'"""{prose(method)}"""', " " * 8)


@pytest.mark.parametrize(("eager", "name"), METHODS)
def test_each_method_of_a_series_is_declared_alike(eager, name):
    def outline(method):
        return [(one.name, one.kind, one.default) for one in inspect.signature(method).parameters.values()]

    method, declared = getattr(eager, name), getattr(TWINS[eager], name, None)
    if declared is None or (outline(declared), prose(declared)) != (outline(method), prose(method)):
        pytest.fail(f"In expr/typed.py, {TWINS[eager].__name__} needs:\n\n{declaration(method)}", pytrace=False)


@pytest.mark.parametrize("kind", LAZY)
def test_nothing_else_is_declared(kind):
    eager = [eager for eager, twin in TWINS.items() if twin is kind]
    own = {name for name in dir(kind) if name[0] != "_"} - {*dir(im.TimeSeriesExpression), *lazy_methods(eager)}
    weighted = {"histogram_custom_weights", "histogram2d_custom_weights"}
    assert own == {Signal: {"to", "with_alias", *weighted}, PointSeries: {"to", "with_alias"}}.get(kind, set())


@pytest.mark.parametrize(("eager", "name"), METHODS)
def test_each_method_gives_the_type_that_it_declares(eager, name):
    def choices(parameter, hint):
        given = [BY_CLASS[kind] for kind in typing.get_args(hint) or [hint] if kind in BY_CLASS]
        named = BY_NAME | BY_METHOD.get(name, {})
        return [named[parameter]] if parameter in named else given

    method = getattr(LAZY[TWINS[eager]], name)
    for declared in typing.get_overloads(inspect.unwrap(method)) or [inspect.unwrap(method)]:
        hints = typing.get_type_hints(declared)
        needed = list(inspect.signature(method).parameters)
        calls = list(itertools.product(*(choices(parameter, hints[parameter]) for parameter in needed)))
        assert calls, f"Add a value for one of {needed} to BY_NAME."
        for arguments in calls:
            result = method(*arguments)
            assert type_of(result) is twin_of(value_of(result))
            gives = TWINS[eager] if hints["return"] is typing.Self else hints["return"]
            assert gives is (type_of(result) or im.TimeSeriesExpression)


@pytest.mark.parametrize(
    "name", [*ARITHMETIC, *COMPARISONS, "and_", "or_", "neg", "abs", "invert", "sqrt", "isnan", "hypot"]
)
def test_an_operator_takes_and_gives_what_it_does_on_the_series(name):
    def outcome(describe, function, *operands):
        try:
            return describe(function(*operands))
        except im.OperandError:
            return "refused"

    lazy = [(expression, value_of(expression)) for expression in LAZY.values()]
    constants = [(value, value) for value in (*(value for _, value in lazy), 2, np.int64(2), np.float32(2), np.True_)]
    pairs = [*itertools.product(lazy, lazy + constants), *itertools.product(constants, lazy)]
    for operands in [(one,) for one in lazy] if name in ("neg", "abs", "invert", "sqrt", "isnan") else pairs:
        expressions, values = zip(*operands, strict=True)
        function = getattr(operator, name, None) or getattr(np, name)
        assert outcome(type_of, function, *expressions) == outcome(twin_of, operate, name, *values), expressions


def test_strings_are_compared_for_equality_only():
    assert isinstance(channel("codes", "string") != "P0301", Points)
    assert isinstance(A == "on", Condition)
    for build in (lambda: A < "on", lambda: P > "on", lambda: P + "on"):
        with pytest.raises(TypeError, match=r"is not defined for (Signal|PointSeries) and str"):
            build()


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: A.resampel, AttributeError, r"^Signal has no method 'resampel'. Did you mean 'resample'"),
        (lambda: A.debounce, AttributeError, r"belongs to Condition. Compare it first, as in \(x > 0\).debounce"),
        (lambda: (A > 1).debounse, AttributeError, r"^Condition has no method 'debounse'. Did you mean 'debounce'"),
        (lambda: (A > 1).histogram, AttributeError, "belongs to Signal"),
        (lambda: A.max().mean, AttributeError, "^Number has no method 'mean', which belongs to Signal and PointSeries"),
        (lambda: A.derivative(ovr="1s"), TypeError, r"derivative\(per, over\): there is no argument 'ovr'.*'over'"),
        (lambda: (A > 1).debounce(duration=1), TypeError, r"Condition.debounce\(d\): there is no argument 'duration'"),
        (lambda: (A > 1).debounce(), TypeError, "missing a required argument: 'd'"),
        (lambda: A.max(1), TypeError, "too many"),
        (lambda: A.where(B), TypeError, r"takes Condition or Points, not Signal. Compare it first"),
        (lambda: P.where(other=3), TypeError, r"takes Condition or Points, not int.$"),
        (lambda: A > 1 & B, TypeError, "& is not defined for int and Signal. Put each comparison in brackets"),
        (lambda: (A + 1).with_alias(B), TypeError, "channel selectors"),
    ],
)
def test_a_mistake_is_an_error_where_it_is_typed(build, error, message):
    with pytest.raises(error, match=message) as caught:
        build()
    assert isinstance(caught.value, im.ImpulseError)


def test_an_operand_of_unknown_type_leaves_the_result_open_unless_only_one_is_possible():
    condition = UNKNOWN > 1
    open_ones = [UNKNOWN.resample(1), condition.debounce(1), A + UNKNOWN, A.where(condition), (A > 2) & condition]
    assert [type_of(one) for one in open_ones] == [None] * 5
    assert [twin_of(value_of(one)) for one in open_ones] == [Signal, Condition, Signal, Signal, Condition]
    settled = [(A > 2) | condition, P.where(condition), A.resample(UNKNOWN.max())]
    assert [type_of(one) for one in settled] == [Condition, PointSeries, Signal]
    assert value_of(UNKNOWN.histogram([0, 9])).H.tolist() == value_of((UNKNOWN * 1).histogram([0, 9])).H.tolist() == [8]


def test_building_an_expression_calls_no_function():
    calls = []
    A.resample(A.apply(calls.append)).where(A > 1).max()
    assert calls == []


def test_operands_keep_their_order_whatever_their_classes():
    """Python tries the right side first if its class derives from the left one's. Stored hashes hold the order."""
    operands = [A, A.with_alias(B), A + 1, P, P.with_alias(P), P + 1, A.max(), A.max() > 1, UNKNOWN, UNKNOWN + 1]
    for left, right in itertools.product(operands, repeat=2):
        assert str(left > right) == f"TimeSeriesOp<gt({left}, {right})>"
        assert str(left + right) == f"TimeSeriesOp<add({left}, {right})>"


@pytest.mark.parametrize(
    ("expression", "kind", "role"),
    [
        (A, Signal, im.TimeSeriesSelector),
        (P, PointSeries, im.TimeSeriesSelector),
        (A.with_alias(B), Signal, im.TimeSeriesAliasSelector),
        (im.TimeSeriesAliasSelector(P, P), PointSeries, im.TimeSeriesAliasSelector),
        (A.where(spans((0, 3))), Signal, im.TimeSeriesOp),
        (A.rising_edge(), Points, im.TimeSeriesOp),
        (A.max() < 5, Boolean, im.TimeSeriesOp),
        (A.synchronized(B), None, im.TimeSeriesOp),
        (UNKNOWN, None, im.TimeSeriesUDF),
    ],
    ids=lambda value: "",
)
def test_copies_keep_the_type_and_impulses_class(expression, kind, role):
    for twin in (expression, expression.alias("x"), copy.deepcopy(expression), pickle.loads(pickle.dumps(expression))):
        assert (type_of(twin), twin.digest) == (kind, expression.digest)
        assert isinstance(twin, role) and isinstance(twin, im.TimeSeriesExpression)
        assert {twin: 1}[twin] == 1


def test_a_notebook_sees_the_methods():
    rpm = im.formula("rpm")
    assert {"resample", "where"} <= set(dir(rpm * 2)) and "debounce" not in dir(rpm) and not hasattr(rpm, "debounce")
    assert {"resample", "debounce", "histogram"} <= set(dir(UNKNOWN))
    assert list(inspect.signature(rpm.derivative).parameters) == ["per", "over"]
    assert re.search(r"debounce\(self, d.*\n.*Ignore flicker", pydoc.plain(pydoc.render_doc(type(rpm > 1))))
    assert (repr(rpm * 2 > 1), (rpm * 2).formula()) == ("<Condition rpm * 2 > 1>", "rpm * 2")
