"""What is printed reads as an engineer would type it, and parses to the same expression."""

import inspect
import operator
import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from math import inf, nan

import numpy as np
import pandas as pd
import pytest

import impulse
from impulse import FormulaError, MetricSelector, SNCurve, TagOp, TagSelector, TimeSeriesSelector, formula
from impulse.expr.calls import lazy_methods
from impulse.expr.formula import label, parse_filter, parse_value, selector_call, write, write_value
from impulse.expr.formula.functions import UFUNCS
from impulse.fingerprint import fingerprint, why_unknown

TABLES = ("container_metrics", "channel_metrics", "channel_mapping")
SOURCE = {f"{name}_table": f"a.b.{name}" for name in TABLES} | {"channels_uri": "a.b.channels"}
QUERY = impulse.Report("formulas", config={"source": SOURCE}).query
YEAR, BUS = TagSelector("year", "int"), TagSelector("bus")


def named(name, **keywords):
    return QUERY.channel(channel_name=name, **keywords)


A, B, C = map(named, "abc")


def assert_reads_back(expression, signals={}):  # noqa: B006
    text = write(expression, signals)
    again = formula(text, signals)
    assert (again.digest, again.alias_name) == (expression.digest, expression.alias_name), text
    assert fingerprint(again) == fingerprint(expression), text
    assert write(again, signals) == text


TEXTS = {
    "a * b / 9549": A * B / 9549,
    "a - (b - c)": A - (B - C),
    "a + (b + c)": A + (B + C),
    "(a + b) * c": (A + B) * C,
    "2 - a % 3 // b": 2 - A % 3 // B,
    "-a ** 2": -(A**2),
    "(-a) ** 2": (-A) ** 2,
    "(-2) ** a": (-2) ** A,
    "a ** b ** -c": A ** (B ** (-C)),
    "(a ** b) ** c": (A**B) ** C,
    "abs(a - b).max()": abs(A - B).max(),
    "a > 5": 5 < A,  # noqa: SIM300
    "a > 1 and b > 2 or not c > 3": (A > 1) & (B > 2) | ~(C > 3),
    "a > 1 and (b > 2 and c > 3)": (A > 1) & ((B > 2) & (C > 3)),
    "not (a > 1 or b > 2)": ~((A > 1) | (B > 2)),
    "(a.max() > 1) == (b.max() > 2)": (A.max() > 1) == (B.max() > 2),
    "True and a.max() > 1": True & (A.max() > 1),
    '(a > 1).debounce("2s")': (A > 1).debounce("2s"),
    "a.resample(sample_rate=timedelta(seconds=2))": A.resample(sample_rate=timedelta(seconds=2)),
    "a.synchronized_all((b,))": A.synchronized_all((B,)),
    "a * -0.0 + inf - nan": A * -0.0 + inf - nan,
    "a * 2.5 > 3": A * np.float64(2.5) > np.int32(3),
    "a.miner_damage(SNCurve(slope=5, amplitude=90, cycles=1000000.0))": A.miner_damage(SNCurve(5, 90, 1e6)),
    "a.histogram(arange(0, 200, 10))": A.histogram(np.arange(0, 200, 10)),
    "a.histogram(linspace(0.0, 1.0, 101))": A.histogram(np.linspace(0, 1, 101)),
    'a.histogram(array([0.0, 1.5], dtype="float32"))': A.histogram(np.array([0, 1.5], np.float32)),
    "a.histogram2d(b, [-inf, 0, inf], range(0, 5))": A.histogram2d(B, [-inf, 0, inf], range(5)),
    'a.histogram_custom_weights([0, 1], b, weight_type="time")': A.histogram_custom_weights(
        [0, 1], B, weight_type="time"
    ),
    'a.histogram2d_custom_weights(b, c, [0, 1], [2, 3], math_fct_for_weights="integral", math_fct_kwargs={"per": "h"})': (  # noqa: E501
        A.histogram2d_custom_weights(
            B, C, [0, 1], [2, 3], math_fct_for_weights="integral", math_fct_kwargs={"per": "h"}
        )
    ),
    '(a + b).alias("sum")': (A.alias("unseen") + B).alias("sum"),
    'channel("Vehicle Speed", group="1")': named("Vehicle Speed", group=1),
    'channel(group="1", channel_name="a")': QUERY.channel(group=1, channel_name="a"),
    'channel(name="rpm", names="x")': QUERY.channel(name="rpm", names="x"),
    'channel_with_alias("speed")': QUERY.channel_with_alias(channel_alias="speed"),
    'poi_channel("dtc", dtype="string") == "P0301"': QUERY.poi_channel("string", channel_name="dtc") == "P0301",
    'poi_channel("knock")': QUERY.poi_channel(channel_name="knock"),
    'a.with_alias(b, channel("c d"))': A.with_alias(B).with_alias(named("c d")),
    "a.with_alias()": A.with_alias(),
    'channel(tag("my key") == "x")': QUERY.channel(**{"my key": "x"}),
    'channel(tag("year", "int") > 2020 or tag("bus") != None)': TimeSeriesSelector((YEAR > 2020) | (BUS != None)),  # noqa: E711
    'channel(tag("bus") == "1" and tag("bus") == "2")': TimeSeriesSelector((BUS == "1") & (BUS == "2")),
    'channel(TagOp("lt", 5, tag("bus")))': TimeSeriesSelector(TagOp("lt", 5, BUS)),
    'poi_channel(tag("dtype") == "x")': TimeSeriesSelector(TagSelector("dtype") == "x", value_type="double"),
    'TimeSeriesSelector(tag("bus") == "1", uses_alias=True, value_type="string")': TimeSeriesSelector(
        BUS == "1", True, value_type="string"
    ),
    'channel("lambda") + channel("inf") + channel("OR")': named("lambda") + named("inf") + named("OR"),
    "sqrt + channel + _x": named("sqrt") + named("channel") + named("_x"),
    "µ_road + ﬁlter": named("µ_road") + named("ﬁlter"),
    'channel(µ="1")': QUERY.channel(**{"µ": 1}),  # noqa: PIE804
}


@pytest.mark.parametrize("text", TEXTS)
def test_text_and_expression_give_each_other(text):
    assert TEXTS[text].formula() == text
    assert_reads_back(TEXTS[text])


NAMES = ["a", "b", "µ", "\N{GREEK SMALL LETTER MU}", "class", "True", "true", "nan", "Not", "abs", "part1", "power"]
NAMES += [
    "",
    " a",
    "a b",
    "a.b",
    "a·b",
    "2a",
    "x²",
    "q\"uo'te",
    "“a”",
    "a\\tb\\",
    "\n\0\x7f\u2028\ud800\U000e0001😀",
    "#",
]
NUMBERS = [0, 1, -3, 2**70, 1.0, 0.1, -2.5, 1e-300, 1e22, inf, -inf, nan, -0.0, True, np.True_, Decimal("1.10")]
NUMBERS += [np.float32(0.1), np.float64(-2), np.uint8(7), np.int64(-1), np.array(2.5), Fraction(-1, 3)]
DURATIONS = ["2s", "5 µs", 3, 2.0, timedelta(days=1, microseconds=5), np.timedelta64(5, "ms"), np.timedelta64(2, "10s")]
DURATIONS += [pd.Timedelta("2s"), pd.Timedelta(5, "ns"), pd.Timedelta(np.timedelta64(3, "s"))]
BINS = [[0, 1.5], (0, np.float64(1)), range(0, 50, 5), None, np.arange(9), np.arange(0, 1, 0.1), np.arange(9.0) ** 2]
BINS += [np.linspace(-1, 1, 8), np.arange(9, dtype=np.uint8), np.array([-inf, *range(7), inf]), np.zeros(8)]
LITERALS = [*NAMES, *NUMBERS, None, b"\xff'", date(2024, 2, 29), time(12, 30), datetime(2024, 1, 2, 3, tzinfo=UTC)]
LITERALS += [timedelta(-1, 5), np.datetime64("2024-01-02"), pd.Timestamp("2024-01-02 03:04:05.000000006+01:00")]
ARITHMETIC = [getattr(operator, name) for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")]
COMPARISONS = [getattr(operator, name) for name in ("gt", "ge", "lt", "le", "eq", "ne")]


class Generator:
    """Makes expressions whose types fit. Each method picks one of its ways, and with no depth left, the first."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def way(self, depth, *ways):
        return (self.pick(ways) if depth > 0 else ways[0])()

    def either_order(self, operators, *operands):
        return self.pick(operators)(*self.random.sample(operands, 2))

    def tags(self, depth):
        tag = TagSelector(self.pick(NAMES), self.pick([None, None, "double"]))
        return self.way(
            depth,
            lambda: self.pick(COMPARISONS)(tag, self.pick([*LITERALS, BUS])),
            lambda: tag == self.pick(NAMES),
            lambda: self.pick([operator.and_, operator.or_])(self.tags(depth - 1), self.tags(depth - 1)),
        )

    def channel(self, depth):
        return self.way(
            depth,
            lambda: named(self.pick(NAMES)),
            lambda: named(self.pick(NAMES), **{self.pick(NAMES): self.pick(NAMES)}),
            lambda: QUERY.channel_with_alias(**{self.pick(["channel_alias", *NAMES]): self.pick(NAMES)}),
            lambda: TimeSeriesSelector(self.tags(2), self.pick([True, False])),
            lambda: self.channel(depth - 1).with_alias(self.channel(depth - 1)),
        )

    def signal(self, depth):
        less = depth - 1
        return self.way(
            depth,
            lambda: self.channel(self.pick([0, 0, 2])),
            lambda: self.either_order(ARITHMETIC, self.signal(less), self.signal(less)),
            lambda: self.either_order(ARITHMETIC, self.signal(less), self.pick([*NUMBERS, self.number(less)])),
            lambda: self.pick([operator.neg, abs])(self.signal(less)),
            lambda: self.signal(less).where(self.condition(less)),
            lambda: self.signal(less).resample(sample_rate=self.pick(DURATIONS)),
            lambda: self.pick([np.sqrt, np.floor, np.absolute])(self.signal(less)),
            lambda: self.either_order([np.maximum, np.arctan2], self.signal(less), self.pick([*NUMBERS[:13], A])),
        )

    def condition(self, depth):
        less = depth - 1
        return self.way(
            depth,
            lambda: self.either_order(COMPARISONS, self.signal(less), self.pick([*NUMBERS, self.signal(less)])),
            lambda: self.either_order([operator.and_, operator.or_], self.condition(less), self.condition(less)),
            lambda: ~self.condition(less),
            lambda: self.condition(less).debounce(self.pick(DURATIONS)),
            lambda: (QUERY.poi_channel("string", name="dtc") != self.pick(NAMES)).expand("1s") & (A > 0),
        )

    def number(self, depth):
        less = depth - 1
        return self.way(
            depth,
            lambda: self.signal(less).mean(),
            lambda: self.signal(less).miner_damage(SNCurve(np.float64(5), 90, 1e6, self.pick([None, 1e7])), gate=1),
            lambda: self.condition(less).duration("min"),
            lambda: self.either_order(ARITHMETIC, self.number(less), self.pick(NUMBERS)),
        )

    def any(self, depth):
        return self.way(
            1,
            lambda: self.signal(depth),
            lambda: self.condition(depth).alias(self.pick(NAMES)),
            lambda: ~(self.number(depth) > 1) | (self.number(depth) == self.number(depth)),
            lambda: self.signal(depth).histogram(self.pick(BINS)),
            lambda: self.signal(depth).histogram2d_custom_weights(A, B, self.pick(BINS), self.pick(BINS)),
        )


@pytest.mark.parametrize("seed", range(10))
def test_generated_expressions_read_back(seed):
    generator = Generator(seed)
    for _ in range(60):
        expression = generator.any(4)
        assert_reads_back(expression)
        assert_reads_back(expression, {name: generator.signal(1) for name in ("a", "power", "no name")})


@pytest.mark.parametrize("literal", LITERALS, ids=ascii)
def test_a_tag_compares_with_every_kind_of_literal(literal):
    assert_reads_back(TimeSeriesSelector(TagSelector("bus") >= literal))
    condition = (MetricSelector("m") < literal) | (MetricSelector("n") == 1)
    assert parse_filter(write(condition)).digest == condition.digest


def test_a_value_that_is_no_expression_reads_back():
    value = (None, [timedelta(seconds=2), "a"], {"curve": SNCurve(5, 90, 1e6)})
    assert parse_value(write_value(value)) == value
    assert write_value([A * B, 1], {"power": A * B}) == "[power, 1]"


def test_the_definition_hash_of_an_entity_is_kept():
    cruising = ((A > 2000) & (named("Vehicle Speed") > np.float32(50))).debounce(timedelta(seconds=2))
    first, second = (impulse.BasicEvent("cruise", one) for one in (cruising, formula(cruising.formula())))
    assert why_unknown(fingerprint(cruising)) is None
    assert first.determine_definition_hash() == second.determine_definition_hash()


def test_every_method_of_the_language_reads_back():
    """A new method that has a parameter of a new name needs a value here."""
    values = {"other": A > 1, "others": [B], "curve": SNCurve(5, 90, 1e6), "bins": [0, 1], "x_bins": [0, 1]}
    values |= {"y_bins": [0, 1], "y_series": B, "y": B, "z": B, "steps": B > 1, "edges": [0, 1]}
    values |= {"condition": B > 1, "off": 1, "xs": [0, 1], "ys": [2, 3], "high": 3}
    receivers = [A, A > 1, A.rising_edges(), QUERY.poi_channel(channel_name="knock")]
    seen = set()
    for receiver in receivers:
        kind = receiver.evaluation_type()
        for name in lazy_methods([kind]):
            parameters = list(inspect.signature(getattr(kind, name)).parameters.values())[1:]
            needed = [one.name for one in parameters if one.default is one.empty or one.name.endswith("bins")]
            args = [B] if name == "synchronized" else [values.get(one, 2) for one in needed]
            assert_reads_back(getattr(receiver, name)(*args))
            seen.add(name)
    assert seen == lazy_methods()


@pytest.mark.parametrize("name", UFUNCS)
def test_every_ufunc_reads_back(name):
    ufunc = getattr(np, name)
    expression = ufunc(*[A, 2][: ufunc.nin])
    assert formula(f"{name}({', '.join('a2'[: ufunc.nin])})").digest == expression.digest
    assert_reads_back(expression)


def test_signals_stand_for_their_parts_and_hide_channels():
    signals = {"power": A * B, "c": C * 3.6, "tagged": (A + 1).alias("one more")}
    assert write((A * B).max() + C * 3.6 + C, signals) == 'power.max() + c + channel("c")'
    assert [write(one, signals) for one in (A + 1, signals["tagged"])] == ["a + 1", "tagged"]
    for expression in (A * B, C, C * 3.6, A + 1, (A * B).alias("p"), signals["tagged"]):
        assert_reads_back(expression, signals)


def test_shared_parts_are_written_once_where_the_text_would_explode():
    short = (A - B.mean()) * (A - B.mean())
    assert short.formula() == "(a - b.mean()) * (a - b.mean())"
    doubled = reduce(lambda x, _: x * x + named("part1"), range(60), A)  # 2**60 leaves.
    assert len(doubled.formula()) < 5000
    assert_reads_back(doubled)
    assert len(label(doubled)) == 401


def test_a_very_deep_expression_prints():
    assert reduce(operator.add, [A] * 5000).formula() == " + ".join("a" * 5000)
    assert_reads_back(reduce(operator.add, (named(f"Cell {number}") for number in range(900))))


@impulse.udf
def clipped(signal, low, limits=None):
    return signal


@impulse.udf
def sqrt(signal):
    return signal


@pytest.mark.parametrize(
    ("expression", "text", "reason"),
    [
        (clipped(A, 0, limits={"a": [B]}) > 1, 'clipped(a, 0, limits={"a": [b]}) > 1', "your own Python functions"),
        (sqrt(A), "<sqrt>(a)", "<sqrt> stands for a Python object, such as your own function"),
        (A.apply(lambda x: x), "<lambda>(a)", "<lambda> stands for a Python object"),
        (A + impulse.SampleSeries([0], [5], [1]), "a + <SampleSeries(0..cnt:1..5)>", "a series that you built"),
        (A.histogram(pd.Series([0, 1])), "a.histogram(<Series>)", "<Series> stands for a Python object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_back_prints_and_says_why(expression, text, reason):
    assert expression.formula() == text
    with pytest.raises(FormulaError, match=reason):
        formula(text)


def test_labels_and_messages_name_channels():
    speed = QUERY.channel(name="Vehicle Speed", bus="CAN1")
    assert label((speed * 2 > A).alias("x")) == "Vehicle Speed (CAN1) * 2 > a"
    assert label(A.with_alias(speed)) == "a or Vehicle Speed (CAN1)"
    assert selector_call(A.with_alias(B)) == 'channel(channel_name=["a", "b"])'
    assert "a + 1" in repr(A + 1)


def test_a_filter_is_labelled_as_gold_has_stored_it():
    condition = (BUS == "it's") & (((YEAR > 2020) | (TagSelector("day") < date(2020, 1, 2))) & (BUS != "x"))
    assert label(condition) == """bus == "it's" and (year > 2020 or day < 2020-01-02) and bus != 'x'"""
