"""Lazy expressions, functions and the program that evaluates them."""

import functools
import gc
import operator
import weakref
from concurrent.futures import ThreadPoolExecutor
from math import inf, isnan

import cloudpickle
import numpy as np
import pytest

from impulse.errors import UserFunctionError
from impulse.expr import MetricSelector, Program, TagSelector, TimeSeriesExpression, TimeSeriesSelector, udf
from impulse.expr.nodes import MAX_DEPTH
from impulse.series import Intervals, PointsInTime, PointsInTimeSeries, SampleSeries
from impulse.series.ticks import Tick
from tests.support.signals import channel, evaluate, rows, signal, spans

A, B, CODES = channel("a"), channel("b"), channel("codes", "string")
DATA = {"a": signal((0, 3, 2), (3, 4, 6)), "b": signal((1, 9, 5)), "codes": PointsInTimeSeries([1], ["x"])}
YEAR, MASS = TagSelector("year"), MetricSelector("mass")


def one(expression, data=DATA, **options):
    return evaluate([expression], data, **options)[0]


def run(program, read):
    return program.evaluate(read, tick=Tick(), container_id=7, tags={}, metrics={})


@udf
def scale(series, factor):
    return series * factor


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (A, "§A"),
        (A.with_alias(B), "TimeSeriesAliasSelector<§A, §B>"),
        (A > 5, "TimeSeriesOp<gt(§A, 5)>"),
        (np.int64(5) < A, "TimeSeriesOp<gt(§A, 5)>"),
        (2 - A, "TimeSeriesOp<sub(2, §A)>"),
        ((A / 1e6).alias("x"), "TimeSeriesOp<truediv(§A, 1000000.0)>"),
        (A.apply(abs) == "on", "TimeSeriesOp<eq(TimeSeriesUDF<abs(§A)>, on)>"),
        (A.synchronized(B), "TimeSeriesOp<synchronized(§A, §B)>"),
        (A.resample(sample_rate=2), "TimeSeriesOp<resample(§A, sample_rate=2)>"),
        (A.synchronized_all([B, A]), "TimeSeriesOp<synchronized_all(§A, [§B, §A])>"),
        (scale(A, 1.5), "TimeSeriesUDF<scale(§A, 1.5)>"),
        (A.apply(lambda s: s), "TimeSeriesUDF<<lambda>(§A)>"),
        ((MASS > 1) | (MASS == MASS), "MetricOp<or_(MetricOp<gt(§M,1)>,MetricOp<eq(§M,§M)>)>"),
    ],
    ids=lambda value: "",
)
def test_text(expression, text):
    for name in "ab":
        text = text.replace(f"§{name.upper()}", f"TimeSeriesSelector<TagOp<eq(TagSelector<name>,{name})>>")
    assert str(expression) == text.replace("§M", "MetricSelector<mass>")


def test_evaluation_types():
    expressions = [A.diff(), A > B, A.rising_edges(), A.where(CODES == "x"), A.synchronized(B), A.mean() + 1]
    types = [SampleSeries, Intervals, PointsInTime, PointsInTimeSeries, tuple, np.float64]
    assert [expression.evaluation_type() for expression in expressions] == types
    with pytest.raises(ValueError, match=r"BasicEvent.*Intervals.*SampleSeries.*rpm > 0"):
        A.require_evaluation_type(Intervals, owner="BasicEvent", example="rpm > 0")


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: A.resampel(1), AttributeError, "Did you mean 'resample'"),
        (lambda: A.apply(abs).debounce(1), AttributeError, "SampleSeries has no .*belongs to Intervals"),
        (lambda: A.synchronized(B).mean(), AttributeError, "apply"),
        (lambda: A.apply(len).max(), AttributeError, "int has no method 'max'"),
        (lambda: A.serialize(), AttributeError, "no method"),
        (lambda: A.from_timestamps([], []), AttributeError, "no method"),
        (lambda: A.apply(abs) & B, TypeError, "SampleSeries and SampleSeries"),
        (lambda: A.mean().apply(abs) & B.mean(), TypeError, "float64 and float64"),
        (lambda: A + None, TypeError, "NoneType"),
        (lambda: CODES > 1, TypeError, "strings"),
        (lambda: A.resample(step=1), TypeError, "step"),
        (lambda: A.resample(-1), ValueError, "positive"),
        (lambda: (A > 1).expand(float("nan")), ValueError, "NaN"),
        (lambda: A.histogram([2, 1]), ValueError, "decrease"),
        (lambda: 1 < A < 5, TypeError, r"& and \|"),
        (lambda: (A > 1) and (B > 1), TypeError, r"& and \|"),
        (lambda: A.with_alias(CODES), TypeError, "one type"),
        (lambda: A.with_alias(B + 1), TypeError, "selectors"),
        (lambda: A.apply(lambda s: [1]), TypeError, "<lambda>.*list"),
        (lambda: A.apply(len, container_tags="vin"), TypeError, "list of names"),
        (lambda: channel("a", "int"), ValueError, "dtype"),
        (lambda: TimeSeriesSelector(MASS > 1), TypeError, "MetricOp"),
        (lambda: (YEAR > 1) & (MASS > 1), TypeError, "TagOp and MetricOp"),
        (lambda: (YEAR > 1) & (A > 1), TypeError, "TagOp and Condition"),
        (lambda: YEAR == MASS, TypeError, "TagSelector and MetricSelector"),
        (lambda: YEAR == [1, 2], TypeError, "one value"),
        (lambda: YEAR + 1, TypeError, "only be compared"),
        (lambda: 1 < YEAR < 5, TypeError, r"& and \|"),
        (lambda: TagSelector("year", "integer"), ValueError, "Did you mean 'int'"),
    ],
)
def test_mistakes_surface_before_any_data(build, error, message):
    with pytest.raises(error, match=message):
        build().evaluation_type()


def test_conditions_are_plain_data():
    both = (np.int64(2020) <= YEAR) & (TagSelector("sold", "int") != YEAR)
    assert (both.op, both.left.op, both.left.left.key, both.left.right) == ("and_", "ge", "year", 2020)
    assert (both.right.left.cast_type, both.required_tags()) == ("int", {"year", "sold"})


def test_an_alias_names_a_copy():
    first, second = A.alias("x"), A.alias("y")
    assert [e.alias_name for e in (A, first, second, first + 1)] == [None, "x", "y", None]
    assert first.digest == A.digest


def test_what_an_expression_needs():
    inner = A.apply(lambda s, **_: s, ["vin"], ["mass"])
    expression = (B.with_alias(TimeSeriesSelector(YEAR == 1)) + inner * B).apply(lambda s, **_: s, ["make"])
    assert [selector.condition.right for selector in expression.get_selectors()] == ["b", 1, "a"]
    assert expression.required_tags() == {"name", "year"}
    program = Program([expression])
    assert expression.required_container_tags() == program.container_tags == {"vin", "make"}
    assert expression.required_container_metrics() == program.container_metrics == {"mass"}
    assert len(program.inputs) == 3


def test_selectors_that_read_alike_are_told_apart():
    selectors = [A, channel("a", "double"), channel("a", "string"), TimeSeriesSelector(A.condition, True)]
    ids = {selector.selector_id for selector in [*selectors, A.with_alias(B), B.with_alias(A), channel("a")]}
    assert len(ids) == 6 and all(0 <= number < 2**63 for number in ids)
    assert len(A.with_alias(B).with_alias(A.with_alias(B)).selectors) == 4


def test_functions_that_read_alike_are_told_apart():
    assert evaluate([A.apply(lambda s, k=k: k) for k in range(3)], DATA) == [0, 1, 2]
    assert len({A.apply(lambda s: s).digest for _ in range(100)}) == 100  # Though their addresses are reused.
    assert scale(A, 2).digest == scale(A, 2).digest != scale(A, 3).digest


def test_any_argument_may_be_an_expression_or_an_eager_object():
    assert rows(one(A - A.mean())) == [(0, 3, -1), (3, 4, 3)]
    assert rows(one(DATA["b"] - A)) == [(1, 3, 3), (3, 4, -1)]
    assert rows(one(A.where(spans((2, 4))) > B.max())) == [(3, 4)]
    widened = (A > 5).expand(B.mean())
    assert (rows(one(widened)), rows(one(widened, {}))) == ([(-2, 9)], [])
    with pytest.raises(ValueError, match=r"container 7.*NaN"):
        one(widened, {"a": DATA["a"]})


def test_later_edits_to_arguments_do_not_reach_an_expression():
    edges, window = [0, 4, 8], spans((0, 4))
    expression = A.where(window).histogram(edges)
    edges[1], window.tends[0] = 7, 1
    assert one(expression).H.tolist() == [3, 1]


def test_numbers_follow_ieee_and_times_stay_exact():
    assert evaluate([A.max() / 0, (A.max() > 5) & (B.max() > 5), (A.max() > 5) | False], DATA) == [inf, False, True]
    assert isnan(one(CODES.count() / CODES.count(), {}))
    assert one(A.end_time() - A.start_time(), {"a": signal((2**60, 2**60 + 3, 1))}) == 3


def test_lazy_histograms():
    flat, weighted = evaluate(
        [A.histogram2d(B, [0, 4, 8], [0, 9]).alias("h"), A.histogram2d_custom_weights(B, B, [0, 4, 8], [0, 9])], DATA
    )
    assert (flat.H.tolist(), [edges.tolist() for edges in flat.edges]) == ([[2], [1]], [[0, 4, 8], [0, 9]])
    assert weighted.H.tolist() == [[5], [5]]


def test_a_weighting_cannot_name_a_method_that_writes(tmp_path):
    with pytest.raises(ValueError, match="no method 'to_pickle' to weigh with"):
        A.histogram_custom_weights([0, 9], B, math_fct_for_weights="to_pickle", math_fct_kwargs={"uri": tmp_path / "x"})
    assert not (tmp_path / "x").exists()


def test_a_method_added_to_a_series_is_lazy_too(monkeypatch):
    monkeypatch.setattr(SampleSeries, "spread", lambda self: self.max() - self.min(), raising=False)
    assert one(A.spread()) == 4


def test_nothing_changes_a_shared_value():
    def vandal(series, pair):
        series.values[:] = pair[0].values[:] = 0
        series.tstarts -= 1
        series.tends -= 1
        return series

    cut, pair = (A > 0) & spans((0, 1), (1, 2)), A.synchronized(B)
    expressions = [udf(vandal)(A, pair), A, pair.apply(lambda t: t[0]), cut.merge_overlaps(inplace=True), cut]
    assert [rows(result) for result in evaluate(expressions, DATA)] == [
        [(-1, 2, 0), (2, 3, 0)],
        [(0, 3, 2), (3, 4, 6)],
        [(1, 3, 2), (3, 4, 6)],
        [(0, 2)],
        [(0, 1), (1, 2)],
    ]


def test_functions_get_whole_series_and_their_other_arguments_as_they_are():
    marker = []

    @TimeSeriesExpression.udf
    def lengths(first, rest, *, named, other):
        assert other is marker
        return len(first) * 100 + len(rest[0]) * 10 + len(named["x"])

    assert one(lengths(A, [B], named={"x": A}, other=marker)) == 212


def test_functions_get_the_metadata_that_they_declare():
    seen = []

    @udf(container_tags=["vin", "absent"], container_metrics=["mass"])
    def per_mass(series, container_tags, container_metrics):
        seen.append(container_tags)
        return series / container_metrics["mass"]

    assert rows(one(per_mass(B), tags={"vin": "V", "other": "O"}, metrics={"mass": 2})) == [(1, 9, 2.5)]
    assert seen == [{"vin": None, "absent": None}, {"vin": "V", "absent": None}]


def test_results_of_functions():
    assert isnan(one(A.apply(lambda s: None)))
    assert one(A.apply(lambda s: np.mean(s.values))) == 4
    strings = CODES.apply(lambda s: PointsInTimeSeries([], []) if len(s) else s)
    assert one(strings).value_type == "string"


def test_a_function_that_fails_is_named_with_its_container():
    def fickle(series):
        return series if len(series) else 0

    def broken(series):
        return len(series) and {}["missing"]

    def tangled(series):
        series.tends += 1
        return series

    with pytest.raises(TypeError, match="'fickle' returned SampleSeries for container 7, but a number"):
        one(A.apply(fickle))
    with pytest.raises(UserFunctionError, match="'broken' failed for container 7: KeyError") as caught:
        one(A.apply(broken))
    assert isinstance(caught.value.__cause__, KeyError)
    with pytest.raises(ValueError, match=r"'tangled' failed for container 7.*overlap"):
        one(A.apply(tangled))


def test_the_probe_knows_the_axis():
    fine = A.resample(0.5)
    expressions = [A > 1, fine + B, (fine > 1) | spans((0, 1)), fine.apply(lambda s: Intervals.empty())]
    assert [value.tstarts.dtype.kind for value in Program(expressions).probe(Tick(), False)] == list("ifff")
    assert Program([A > 1]).probe(Tick(), True)[0].tstarts.dtype.kind == "f"


def test_shared_work_is_done_once_and_late():
    log = []

    def noted(series):
        log.append("call")
        return series

    program = Program([A.apply(noted).max(), B.max() + (A.apply(noted) + 1).min(), A.apply(noted).max()])
    program.probe(Tick(), False)
    log.clear()

    def read(index):
        log.append(program.inputs[index].condition.right)
        return DATA[log[-1]]

    for value in run(program, read):
        log.append(value)
    assert log == ["a", "call", 6, "b", 8, 6]


def test_a_channel_is_released_after_its_last_use():
    held, most = [], 0

    def read(index):
        nonlocal most
        gc.collect(0)
        most = max(most, sum(reference() is not None for reference in held))
        series = signal((0, 1, 1))
        held.append(weakref.ref(series.values))
        return series

    total = functools.reduce(lambda rest, name: channel(name) + rest, range(50), A)
    assert list(run(Program([total.max()]), read)) == [51]
    assert most <= 1


def test_a_deep_expression_is_evaluated_printed_and_pickled():
    deep = functools.reduce(operator.add, [1] * 5000, scale(A, 2)).max()
    assert deep.evaluation_type() is np.float64
    assert str(deep).count("add(") == 5000
    program, copied = cloudpickle.loads(cloudpickle.dumps((Program([deep]), deep.alias("x"))))
    assert (copied.digest, copied.alias_name, one(copied)) == (deep.digest, "x", 5012)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda k: next(run(program, lambda _: signal((0, 1, k)))), [1, 2])) == [5002, 5004]


def test_shared_subtrees_are_visited_once():
    calls = []
    doubled = functools.reduce(lambda e, _: e + e, range(200), A.apply(lambda s: calls.append(1) or s))
    assert {(doubled > limit).evaluation_type() for limit in range(50)} == {Intervals}
    assert len(calls) == 1
    assert 1_000_000 < len(str(doubled)) < 1_001_000
    assert one(doubled.max()) == 6 * 2**200


def test_size_limits():
    with pytest.raises(ValueError, match="100,000 operations deep"):
        functools.reduce(lambda e, _: -e, range(MAX_DEPTH), A)
    with pytest.raises(ValueError, match="100,000 comparisons"):
        functools.reduce(lambda c, _: c | c, range(17), YEAR > 1)
