"""A formula means what its author meant, or is an error that has a position and a way out."""

import math
import pickle
import random
import re
import warnings

import pytest

from impulse import FormulaError, TagSelector, TimeSeriesSelector, formula
from impulse.expr.formula import parse_filter
from tests.support.signals import channel, evaluate, rows, signal


def named(name):
    return TimeSeriesSelector(TagSelector("channel_name") == name)


A, B, C = map(named, "abc")
BOTH = (A > 1) & (B > 2)

MEANINGS = {
    **dict.fromkeys(["a > 1 and b > 2", "a > 1 & b > 2", "(a>1)&(b>2)", "a > 1 && b > 2", "a > 1 AND b > 2"], BOTH),
    "  a > 1  # warm\r\n  and b > 2\n": BOTH,
    "# why\na > 1 \\\n and\tb\N{NO-BREAK SPACE}> 2": BOTH,
    "\ufeff1 < a and 2 < b": BOTH,
    "a > 1 & b > 2 || c <> 3": BOTH | (C != 3),
    "c > 3 | a > 1 & b > 2": (C > 3) | BOTH,
    "~a > 1 & !(b > 2)": ~(A > 1) & ~(B > 2),
    "NOT a > 1 Or b > 2": ~(A > 1) | (B > 2),
    "10 < a <= 20": (A > 10) & (A <= 20),
    "a < b < c < 4": (A < B) & (B < C) & (C < 4),
    "2 * a^2 + 1": 2 * A**2 + 1,
    "a × 2 ≥ \N{MINUS SIGN}b ÷ 3": A * 2 >= -B / 3,
    "2 * 3 * +a / 2**10 * (1 / 4)": 6 * A / 1024 * 0.25,
    "2 * pi() * a / sqrt(4)": 2 * math.pi * A / 2.0,
    "a > 1_000 + 0x1E + .5e1": A > 1035.0,
    "power(abs(a), 2)": abs(A) ** 2,
    "(a > 1).debounce(“2s”)": (A > 1).debounce("2s"),
    "channel(„Öl temp“)": named("Öl temp"),
    "channel('nmot\\XCP:1') + channel(r'a\\t')": named("nmot\\XCP:1") + named("a\\t"),
    "lambda > 1": named("lambda") > 1,
    "(a.max() > 1) == true": (A.max() > 1) == True,  # noqa: E712
    "(d := a - b) * d": (A - B) * (A - B),
}


@pytest.mark.parametrize("text", MEANINGS)
def test_what_people_type_means_what_they_meant(text):
    assert formula(text).digest == MEANINGS[text].digest


# The part at fault stands between two §.
MISTAKES = {
    "§§": "empty",
    "gear §=§ 3": "Write ==",
    "§=§a + b": "Leave it out",
    "a.where(§gear§ = 3)": "Write ==",
    "a §=>§ 3": "Write >=",
    "a > 2§,§5": "decimal point",
    "(a > 2,5) §and§ b > 1": "decimal point",
    "a > 0,§05§": "decimal point",
    "a.§percentile§(99,5)": "decimal point",
    "§maximum§(a, 0,5)": "decimal point",
    "Engine §Oil§ Temp > 90": 'channel("Engine Oil Temp")',
    "CAN1.§Speed§ > 5": 'channel("CAN1.Speed")',
    "§Cell[3]§ > 4": 'channel("Cell[3]")',
    "§Temp°C§ > 4": 'channel("Temp°C")',
    "§Sensor#1§ > 4": 'channel("Sensor#1")',
    '"Vehicle Speed" §>§ 50': 'channel("Vehicle Speed")',
    '§"Vehicle Speed"§': 'channel("Vehicle Speed")',
    "§channel§(bus=CAN1)": "in quotes",
    "a.§total§(per=h)": "in quotes",
    "§a²§": "x ** 2",
    "(a > 1) §^§ (b > 1)": "^ is a power",
    "(a.max() > 1) §^§ (b.max() > 1)": "^ is a power",
    "(a > 1).debounce(2§s§)": '"2s"',
    "a > 50 §km§/h": "no unit",
    "a > 50§%§": "percentage",
    "2§(§a + 1)": "operator is missing",
    "a > 1\n§b§ > 2": "Join them",
    "a > 1 §and§": "missing after",
    "a > §>§ 1": "missing before",
    "§(§a > 1": "never closed",
    "a§)§ + (b": "no opening",
    'channel(§"§a)': "not closed",
    "gear §in§ (3, 4)": "x == 1 or x == 2",
    "gear == 3 §or§ 4": "in full",
    "§not§ a": "takes conditions",
    "not a > 1 §&§ b > 2": "add brackets",
    "a > 1 | b > 2 §and§ c > 3": "add brackets",
    "a §if§ b > 1 else c": "x.where",
    'µ + ä.§resampel§("1s")': "Did you mean 'resample'?",
    'a.resample(§sampel_rate§="1s")': "Did you mean 'sample_rate'?",
    'a.total(per="s", §per§="h")': "twice",
    "§sqr§(a)": "Did you mean 'sqrt'",
    "§mean§(a)": "x.mean(",
    "§max§(a, b)": "maximum(x, y)",
    "np.§sqrt§(a)": "sqrt(x)",
    "a * np.§pi§": "pi()",
    "a.§mean§ > 1": "needs brackets",
    'a > 1 and\n  b.§debounce§("2s")': "(x > 0).debounce",
    'a > 5.§debounce§("2s")': "in brackets",
    '(a > 1).§debounce§("2 parsec")': "not a duration",
    "(a > 1).§debounce§()": "missing a required argument",
    "a §+§ (b > 1)": "not defined for Signal and Condition",
    "§sqrt§(a > 1)": "not defined for Condition",
    "(a + 1).§with_alias§(b)": "joins channel selectors",
    "§1 + 2§": "needs a channel",
    "a + 1 §/§ 0": "no finite value",
    "a + (-8) §**§ 0.5": "no finite value",
    "a + (§a§ := b)": "has a meaning",
    # Nothing outside the language is reached.
    '§__import__§("os")': "no function",
    '§open§("x").read()': "no function",
    "a.§__class__§": "no attributes",
    "a.§_state§()": "no method",
    'a.§to_pickle§("x")': "no method",
    "a.§evaluation_type§()": "no method",
    "a.§apply§(b)": "your own Python functions",
    '"{0.digest}".§format§(a)': "cannot be called on text",
    'f§"{a}"§': "operator is missing",
    "lambda§:§ a": "no meaning",
    "[a §for§ a in b]": "no statements",
    # Costs are limited.
    "a + 9 §**§ 9 ** 9": "no finite value",
    "a + 10**200 §*§ 10**200": "no finite value",
    "'a' §*§ 10**9": "not text",
    "a.histogram([0] §*§ 10**9)": "not list",
    "a.histogram(§range§(10**30))": "2,000,000 values",
    "a.histogram(§arange§(0, 1, 1e-12))": "2,000,000 values",
    "a.histogram(§linspace§(0, 1, 10**12))": "2,000,000 values",
    "a.§histogram2d§(b, range(3000), range(3000))": "2,000,000 values",
    "a.histogram(§array§([b, c]))": "only numbers",
    "[arange(10**6), arange(10**6), §arange§(10**6)]": "2,000,000 values",
}


@pytest.mark.parametrize("marked", MISTAKES)
def test_a_mistake_is_placed_and_has_a_way_out(marked):
    before, culprit, after = marked.split("§")
    with pytest.raises(FormulaError) as caught:
        formula(before + culprit + after)
    assert MISTAKES[marked] in caught.value.reason
    assert (caught.value.start, caught.value.end) == (len(before), len(before + culprit))


def test_an_error_shows_its_line_and_survives_pickling():
    with pytest.raises(ValueError) as caught:
        formula("a > 1 and\n  µ.maen() > 2")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.line, error.column) == (2, 5)
    assert str(error).splitlines()[1:] == ["At line 2, column 5 of the formula:", "      µ.maen() > 2", "        ^^^^"]


def test_a_histogram_cannot_be_made_to_write_a_file(tmp_path):
    weighting = f'math_fct_for_weights="to_pickle", math_fct_kwargs={{"path": r"{tmp_path / "written"}"}}'
    with pytest.raises(FormulaError, match="no method 'to_pickle' to weigh with"):
        formula(f"a.histogram_custom_weights([0, 1], b, {weighting})")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("a" + " " * 50_000, "50,000 characters"),
        ("(" * 101 + "a" + ")" * 101, "100 deep"),
        ("+".join("a" * 1002), "1,000 operations"),
        ("+".join("a" * 20_000), "1,000 operations"),
        ("-" * 40_000 + "a", "1,000 operations"),
        ("**".join("a" * 10_000), "1,000 operations"),
        ("a" + ".diff()" * 7000, "1,000 operations"),
        (" or ".join(["a>1"] * 1002), "1,000 operations"),
        (f"a.histogram(['{'x' * 20_000}'{',1' * 10_000}])", "2,000,000 values"),
        (f"[(p0 := a), {', '.join(f'(p{n + 1} := p{n}.with_alias(p{n}))' for n in range(60))}]", "2,000,000 values"),
        ("a + " + "9" * 400, "too large"),
        ("a + " + "9" * 5000, "cannot be read"),
    ],
    ids=lambda text: text[:12],
)
def test_length_and_depth_have_limits(text, limit):
    with pytest.raises(FormulaError, match=limit):
        formula(text)


def test_a_signal_wins_over_a_channel_but_not_over_a_value():
    assert formula('a + channel("a")', {"a": B}).digest == (B + A).digest
    with pytest.raises(FormulaError, match="Give the signal another name"):
        formula("a < inf", {"inf": B})


@pytest.mark.parametrize(("text", "advice"), [("vehicle == 'van'", 'tag("vehicle")'), ('tag("a")', "compares a tag")])
def test_a_filter_is_a_comparison_of_tags_or_metrics(text, advice):
    with pytest.raises(FormulaError, match=re.escape(advice)):
        parse_filter(text)


def test_a_formula_computes_what_it_says():
    data = {"x": signal((0, 2, 9), (2, 4, 16), (4, 6, 1)), "y": signal((1, 6, 2))}
    expression = formula("sqrt(x).where(2 < x < 20 & not y^2 > x / 3)", {"x": channel("x"), "y": channel("y")})
    assert rows(evaluate([expression], data)[0]) == [(2, 4, 4)]


SEEDS = [*MEANINGS, *(marked.replace("§", "") for marked in MISTAKES)]
SEEDS += [
    'a.histogram2d_custom_weights(b, c, [0, 1], arange(3), math_fct_for_weights="diff", math_fct_kwargs={})',
    'channel(tag("a", "int") > date(2024, 1, 2) or tag("b") == Decimal("1")).with_alias(b).alias("x")',
    'a.miner_damage(SNCurve(5, 90, 1e6)) + a.resample(timedelta64(5, "ms")).percentile(Fraction(1, 3))',
    'poi_channel("dtc", dtype="string").where(a.rising_edges()).synchronized_all([array([1], dtype="int8")])',
]
PIECE = re.compile(r'"[^"]*"|\w+|\s+|.')
PIECES = sorted({piece for seed in SEEDS for piece in PIECE.findall(seed)} | {"\0", "\ud800", "None", "nan", "{", "}"})


def mutated(rng):
    pieces = PIECE.findall(rng.choice(SEEDS))
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(pieces))
        pieces[at : at + rng.randint(0, 1)] = rng.choice([[], [rng.choice(PIECES)], ["(", rng.choice(SEEDS), ")"]])
    return "".join(pieces)


def arbitrary(rng):
    return "".join(rng.choice([rng.choice(PIECES), chr(rng.randrange(0x3000))]) for _ in range(rng.randint(0, 8)))


@pytest.mark.parametrize("make", [mutated, arbitrary])
def test_any_text_gives_an_expression_or_a_placed_error(make):
    rng, parsed = random.Random(1), 0
    for text in (make(rng) for _ in range(6000)):
        try:
            with warnings.catch_warnings(action="error"):
                expression = formula(text)
        except FormulaError as error:
            assert 0 <= error.start <= error.end <= len(text) and f"column {error.column}" in str(error), text
        else:
            parsed += 1
            assert formula(expression.formula()).digest == expression.digest, text
    assert parsed > 100
