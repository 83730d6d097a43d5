"""Classes, runs, changes and texts, against a plain walk over the samples."""

import math
import pickle
from itertools import pairwise

import numpy as np
import pytest

import impulse as im
from impulse.series.text_series import as_text
from impulse.series.value_texts import texts_from_json
from tests.support.signals import channel, evaluate, rows, signal, spans

NAN, INF, EPOCH = math.nan, math.inf, 1_700_000_000 * 10**9 + 1
TABLE = '{"0": "Off", "1": "Run", "2..3": "Fault", "5": "Fault", "9": "Never"}'  # 4 has no text.
STATE_OF = {0: "Off", 1: "Run", 2: "Fault", 3: "Fault", 4: "4", 5: "Fault"}


def seeded(seed):
    """Samples of two rates with gaps and NaN, whose times a double cannot hold."""
    random, time, samples = np.random.default_rng(seed), EPOCH, []
    for _ in range(120):
        value, step = random.choice([0, 1, 2, 3, 4, 5, NAN]), int(random.choice([10, 100]))
        time += 55 * int(random.random() < 0.1)
        for _ in range(random.integers(1, 4)):
            samples.append((time, time := time + step, float(value)))
    return samples


def labelled(samples, table=TABLE):
    return signal(*samples, time_unit="ns")._with_texts(texts_from_json(table))


def text(samples, *texts):
    return as_text(labelled(samples, str({str(at): one for at, one in enumerate(texts)}).replace("'", '"')), "mode")


def walked(samples, state_of):
    """Return [start, end, state, samples] per run."""
    found = []
    for start, end, value in (one for one in samples if one[2] == one[2]):
        if not found or found[-1][1:3] != [start, state_of(value)]:
            found.append([start, end, state_of(value), []])
        found[-1][1] = end
        found[-1][3].append((start, end, value))
    return found


KINDS = {"numbers": (lambda samples: signal(*samples, time_unit="ns"), float), "texts": (labelled, STATE_OF.get)}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("make", "state_of"), KINDS.values(), ids=KINDS)
def test_runs_changes_and_stable_equal_a_walk(seed, make, state_of):
    x, runs = make(samples := seeded(seed)), walked(samples, state_of)
    changes = [(a[1], a[2], b[2]) for a, b in pairwise(runs) if a[1] == b[0]]
    assert x.runs().get_data() == [run[:2] for run in runs]
    assert x.changes().get_data() == [time for time, _, _ in changes]
    a, b = state_of(1), state_of(2)
    assert x.changes(to=b).get_data() == [time for time, _, after in changes if after == b] != []
    assert x.changes(from_=b).get_data() == [time for time, before, _ in changes if before == b]
    assert x.changes(a, b).get_data() == [time for time, *pair in changes if pair == [a, b]]

    expected, last = {}, (None, NAN)
    for start, end, _, members in runs:
        for member in members:
            expected[member[0]] = member[2] if end - start >= 100 else last[1] if last[0] == start else NAN
        last = end, expected[members[-1][0]]
    assert rows(x.stable("100ns")) == rows(
        signal(*((start, end, expected.get(start, NAN)) for start, end, _ in samples))
    )
    assert x.stable("100ns").runs().durations().min() >= 100


@pytest.mark.parametrize("seed", range(3))
def test_a_text_is_true_false_or_unknown(seed):
    x, runs = labelled(samples := seeded(seed)), walked(samples, lambda value: STATE_OF[value] == "Fault")
    true, false = ([run[:2] for run in runs if run[2] == side] for side in (True, False))
    assert (x == "Fault").get_data() == (~(x != "Fault")).get_data() == true
    assert (x != "Fault").get_data() == (~(x == "Fault")).get_data() == false
    assert (x == "Fault").becomes_true().get_data() == x.changes(to="Fault").get_data()
    assert ((x == "Never").count(), (x != "Never").duration()) == (0, x.duration())


def test_a_number_picks_its_own_code_among_those_of_one_text():
    x = labelled([(0, 1, 1), (1, 2, 2), (2, 3, 3), (3, 4, 5)])
    assert (x.changes(to=3).get_data(), x.changes(2, 3).get_data(), x.changes(2, "Fault").get_data()) == ([2], [2], [])
    assert ((x + 0).runs().count(), x.runs().count()) == (4, 2)


def test_a_last_reading_is_a_change_but_no_run_and_a_reading_of_no_length_is_neither():
    x = im.SampleSeries.from_timestamps([0, 2, 2, 4, 6], [1, 9, 1, 2, 3], time_unit="s")
    assert (x.runs().get_data(), x.runs().count(), x.changes().get_data()) == ([[0, 4], [4, 6], [6, 6]], 2, [4, 6])
    assert x.where(x.runs()).last() == 3
    assert x.stable("1s").values.tolist() == [1, 1, 1, 2, 2]


def test_unknown_time_is_neither_a_run_nor_false():
    x = signal((0, 5, 1), (5, 6, 2), (6, 7, NAN), (9, 12, 2), time_unit="s")
    assert (len(~x.runs()), (~x.runs().filter("2s")).get_data()) == (0, [[5, 6]])
    for missing in (signal(), signal((0, 1, NAN))):
        assert np.isnan([missing.runs().count(), missing.changes().count(), missing.stable(1).runs().count()]).all()
    assert np.isnan(x.changes(to=NAN).count())


def test_classes_equal_numpy_and_nothing_falls_outside():
    values = np.r_[np.random.default_rng(1).uniform(-20, 140, 300), 0, 60, 90, 120, NAN]
    x = im.SampleSeries(range(len(values)), range(1, len(values) + 1), values)
    road = x.classify([0, 60, 90, 120], ["urban", "rural", "motorway"])
    expected = np.r_[np.digitize(values[:-2], [0, 60, 90, 120]) - 1, 2, NAN]
    np.testing.assert_array_equal(road.values, expected)
    for number, label in enumerate(["below 0", "urban", "rural", "motorway", "above 120"], -1):
        assert (road == label).durations().sum() == (expected == number).sum() > 0
    assert (x.classify([-INF, 0.5, INF]) == "0.5 to inf").durations().sum() == (values >= 0.5).sum()
    assert x.classify([-INF, 0, 60, INF], ["out", "in", "out"]).changes().count() == (np.diff(expected[:-1] == 0)).sum()


KEEPING = {
    "where": lambda x: x.where(spans((0, 9))),
    "stable": lambda x: x.stable("1ns"),
    "resample": lambda x: x.resample("1ns"),
    "shift": lambda x: x.shift("3ns").shift("-3ns"),
    "sparse": lambda x: x.sparse(),
    "readings": lambda x: x.readings(),
    "bytes": lambda x: im.SampleSeries.deserialize(x.serialize()),
    "pickle": lambda x: pickle.loads(pickle.dumps(x)),
}


@pytest.mark.parametrize("step", KEEPING.values(), ids=KEEPING)
def test_texts_stay_with_values_that_are_only_moved(step):
    samples = [(0, 2, 0), (2, 4, 1), (4, 5, 1), (5, 6, NAN)]
    for x in (labelled(samples), mode := text(samples, "Off", "Run")):
        assert (step(x) == "Run").get_data() == [[2, 5]]
        assert (step(x).where(im.PointsInTime([1, 3, 5])) != "Run").get_data() == [1]
    assert step(labelled(samples)).max() == 1
    with pytest.raises(TypeError, match=r'^mode holds text, not numbers. Compare it with a text, as in == "Off"'):
        step(mode).max()


AS_NUMBER = [
    *(lambda x: x + 1, lambda x: 2 * x, lambda x: -x, lambda x: x > 0, lambda x: x == 1, np.sqrt, lambda x: x.values),
    *(lambda x: signal((0, 9, 1)) + x, lambda x: signal((0, 9, 1)) == x, lambda x: x.changes(to=1)),
    *(lambda x: x.histogram([0, 1]), lambda x: signal((0, 9, 1)).histogram([0, 1], x), lambda x: x.classify([0, 1])),
    *(lambda x: x.clip(0, 1), lambda x: x.lookup([0, 1], [0, 1]), lambda x: im.choose(x == "Run", x, 0)),
    *(lambda x: x.rolling_average("1ns"), lambda x: x.where(im.PointsInTime([1])).mean()),
    *(
        getattr(im.SampleSeries, name)
        for name in ("mean", "min", "total", "first", "std", "derivative", "rising_edges")
    ),
]


@pytest.mark.parametrize("compute", AS_NUMBER)
def test_a_text_signal_gives_no_number(compute):
    with pytest.raises(im.OperandError, match=r"holds text|of strings"):
        compute(text([(0, 2, 0), (2, 4, 1)], "Off", "Run"))


def test_two_signals_of_texts_are_compared_by_their_texts():
    asked = text([(0, 2, 0), (2, 4, 1), (4, 6, 1), (6, 7, NAN), (7, 8, 0)], "Run", "Wait")
    actual = labelled([(0, 1, 0), (1, 3, 1), (3, 7, 4), (7, 8, 1)])
    assert asked.get_data()[::3] == [[0, 2, "Run"], [6, 7, None]]
    assert (asked == actual).get_data() == (actual == asked).get_data() == [[1, 2], [7, 8]]
    assert (asked != actual).get_data() == [[0, 1], [2, 6]]
    assert (asked == text([(0, 3, 1), (3, 8, 2)], "Off", "Run", "Wait")).get_data() == [[0, 2], [3, 6]]


def test_a_channel_without_texts_is_unknown_and_not_false():
    x = channel("x")
    asked = [(x == "Run").count(), (x != "Run").count(), x.changes(to="Run").count(), x.changes().count()]
    np.testing.assert_equal(evaluate(asked, {"x": signal((0, 1, 0), (1, 2, 1))}), [NAN, NAN, NAN, 1])


X = channel("x")


@pytest.mark.parametrize(
    ("expression", "error", "message"),
    [
        (X * 2 == "Run", TypeError, "arithmetic drops them"),
        (X.diff().changes(to="Run"), TypeError, "arithmetic drops them"),
        (X.classify([0, 1, 2], ["slow", "fast"]).stable("1s") == "fsat", ValueError, "no state 'fsat'.*mean 'fast'"),
        (X.classify([0, 1, 2], ["slow", "fast"]).changes("Slow"), ValueError, "no state 'Slow'.*mean 'slow'"),
        (X.classify([60, 90], ["a", "b", "c"]), ValueError, "2 edges need a label .* not 3. For open classes"),
        (X.classify([0, 1, 2], "ab"), TypeError, "labels must be a list of texts"),
        (X.classify([0, 1, 2], [1, 2]), TypeError, "labels must be a list of texts"),
        (X.classify([2, 1]), ValueError, "cannot be NaN or decrease"),
        (X.classify(range(1002)), ValueError, "at most 1,000 classes"),
        (X.stable("-1s"), ValueError, "cannot be negative"),
        (X.changes(to=[1, 2]), TypeError, "takes a number or a text"),
    ],
)
def test_a_mistake_shows_before_there_is_data(expression, error, message):
    with pytest.raises(error, match=message):
        expression.evaluation_type()


@pytest.mark.parametrize(
    "formula",
    ['mode.stable("2s") != "run"', 'mode.changes(from_="idle", to=3)', 'x.classify([-inf, 0, inf], ["a", "b"]).runs()'],
)
def test_formulas_have_them(formula):
    assert im.formula(formula).formula() == formula
