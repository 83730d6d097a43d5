"""Whatever storage joins, slopes and sums are those of the original readings. NumPy gives them here."""

import numpy as np
import polars as pl
import pytest

import impulse
from tests.support.fleet import Fleet

S, EPOCH, SEEDS = 10**9, 1_750_000_000 * 10**9, range(24)


class Log:
    """Two channels on one clock, with long constant stretches, NaN, changes of rate, jitter and dropouts."""

    def __init__(self, seed):
        random, steps, self.dropouts = np.random.default_rng(seed), [], []
        for _ in range(random.integers(1, 5)):
            step = random.choice([S // 5120, S // 100, S // 10, S])
            jitter = step // 10 * random.integers(2)
            for _ in range(random.integers(1, 3)):
                if len(steps) and abs(steps[-1] - step) <= step // 10 and random.random() < 0.7:
                    self.dropouts.append(len(steps))
                    steps.append(400 * S)
                steps += (step + random.integers(-jitter, jitter + 1, random.integers(60, 200))).tolist()
        self.times = EPOCH + np.cumsum([0, *steps])
        self.a, self.b = (self._values(random) for _ in range(2))
        self.follows = np.ones(len(steps), bool)  # Per step: no dropout.
        self.follows[self.dropouts] = False

    def _values(self, random):
        count = len(self.times)
        levels = np.repeat(random.integers(0, 6, count), random.choice([1, 1, 2, 7, 90], count))[:count].astype(float)
        levels[-1] += random.integers(2)
        return np.where(levels == 5, np.nan, levels)

    def expected(self, values):
        """Return each result's value at every reading."""
        steps, change = np.diff(self.times), np.diff(values)
        areas = np.nan_to_num((values[1:] + values[:-1]) / 2 * steps * self.follows)
        return {
            "readings": values,
            "derivative": np.append(np.where(self.follows, change / (steps / S), 0), 0),
            "diff": np.append(0, np.where(self.follows, change, 0)),
            "cumtrapz": np.append(0, areas.cumsum()),
        }


LOGS = [Log(seed) for seed in SEEDS]


def ingested(folder):
    frames = {f"{at}": pl.DataFrame({"time": log.times, "a": log.a, "b": log.b}) for at, log in enumerate(LOGS)}
    frames = {name: frame.cast({"time": pl.Datetime("ns")}) for name, frame in frames.items()}
    impulse.ingest(frames, "fleet.silver", warehouse=folder)
    return {}


def raw(folder):
    """A reading that is not plausible stands for each dropout."""
    fleet, parts, ids = Fleet(folder), [], range(1, len(LOGS) + 1)
    for container, log in zip(ids, LOGS, strict=True):
        for channel, values in enumerate([log.a, log.b]):
            good = pl.DataFrame({"timestamp": log.times, "value": values, "is_plausible": True})
            bad = good[log.dropouts].with_columns(pl.col("timestamp") + 1000, is_plausible=False)
            parts.append(pl.concat([good, bad]).with_columns(container_id=container, channel_id=channel))
    fleet.write("channels", pl.concat(parts))
    names = [{"container_id": at, "channel_id": one, "channel_name": "ab"[one]} for at in ids for one in (0, 1)]
    fleet.write("channel_metrics", names)
    fleet.write("container_metrics", {"container_id": list(ids)})
    return {"data_type": "RAW", "drop_implausible_data": True}


@pytest.fixture(scope="module", params=[ingested, raw])
def query(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("warehouse")
    settings = request.param(folder) | {"solver_config": {"channel_time_unit": "ns"}}
    return Fleet(folder).report(query_engine=settings).query


def doubled(signal):
    return impulse.SampleSeries(signal.tstarts, signal.tends, 2 * signal.values)


SIGNALS = {
    "a channel": lambda a, b: a,
    "a scaled channel": lambda a, b: 3 - a / 2,
    "a sum": lambda a, b: a + b,
    "a function's result": lambda a, b: 2 * a if isinstance(a, np.ndarray) else a.apply(doubled),
    "a curve": lambda a, b: np.interp(a, [1, 3], [0, 8]) if isinstance(a, np.ndarray) else a.lookup([1, 3], [0, 8]),
    "a shift there and back": lambda a, b: a if isinstance(a, np.ndarray) else a.shift("1h").shift("-60min"),
}


@pytest.mark.parametrize("name", SIGNALS)
def test_results_are_those_of_the_readings(query, name):
    signal = SIGNALS[name](query.channel(channel_name="a"), query.channel(channel_name="b"))
    methods = ["readings", "derivative", "diff", "cumtrapz"]
    selected = [getattr(signal, method)().alias(method) for method in methods]
    rows = query.select(signal.alias("stored"), signal.trapz().alias("trapz"), *selected).toPandas()
    assert sum(map(len, rows["stored"])) < sum(len(log.times) for log in LOGS) / 3
    for log, row in zip(LOGS, rows.sort_values("container_id").itertuples(), strict=True):
        expected = log.expected(SIGNALS[name](log.a, log.b))
        assert row.trapz == pytest.approx(expected["cumtrapz"][-1], rel=1e-9)
        for method, values in expected.items():
            for found in (getattr(row, method), getattr(row.stored, method)()):  # In the query, and after it.
                np.testing.assert_array_equal(found.tstarts, log.times)
                np.testing.assert_allclose(found.values, values, rtol=1e-9)


def test_edges_are_changes_between_two_known_readings(query):
    a, b = (query.channel(channel_name=name) for name in "ab")
    both = (a > 1) & (b != 2)
    rows = query.select(both.becomes_true().alias("on"), both.becomes_false().alias("off")).solve()
    for log, (_, on, off) in zip(LOGS, rows.sort("container_id").rows(), strict=True):
        true, false = (log.a > 1) & (log.b != 2) & ~np.isnan(log.b), (log.a <= 1) | (log.b == 2)
        assert on == log.times[1:][false[:-1] & true[1:] & log.follows].tolist()
        assert off == log.times[1:][true[:-1] & false[1:] & log.follows].tolist()


@pytest.mark.parametrize(
    "build",
    [
        lambda a, b: impulse.choose(b > 1, a, -a).diff(),
        lambda a, b: impulse.choose(b > 1, 1, a).derivative(),
        lambda a, b: impulse.choose(a.hysteresis(3, 1), 1, 0).cumtrapz().where(a >= 0),
        lambda a, b: impulse.choose((b > 1).expand_right("7ms"), a, 0).cumtrapz().where(b >= 0),
        lambda a, b: (a.shift("-7ms") + b).diff().where(b >= 0).max(),
        lambda a, b: impulse.lookup2d(a, b, [0, 4], [0, 4], [[0, 1], [2, 7]]).derivative(),
        lambda a, b: (a > 2).becomes_true().time_to(b > 3),
    ],
)
def test_choices_shifts_and_waits_are_those_of_the_readings(query, build):
    a, b = (query.channel(channel_name=name) for name in "ab")
    rows = query.select(a.readings().alias("a"), build(a, b).alias("found")).toPandas().sort_values("container_id")
    for log, row in zip(LOGS, rows.itertuples(), strict=True):
        ends = row.a.tends  # How long the reading before a dropout holds is up to the storage.
        expected = build(*(impulse.SampleSeries(log.times, ends, values, time_unit="ns") for values in (log.a, log.b)))
        found = row.found
        if isinstance(expected, impulse.SampleSeries):
            np.testing.assert_array_equal(found.readings().tstarts, expected.tstarts)
            found = found.readings().values
        elif isinstance(expected, impulse.PointsInTimeSeries):
            found = [value for _, value in found]
        np.testing.assert_allclose(np.array(found, float), getattr(expected, "values", expected), rtol=1e-9)


def test_a_choice_between_numbers_changes_within_one_step(query):
    chosen = impulse.choose(query.channel(channel_name="a") > 2, 1, 0)
    slopes = query.select(chosen.derivative().max().alias("slope")).solve().sort("container_id")["slope"]
    for log, found in zip(LOGS, slopes, strict=True):
        values = np.where(np.isnan(log.a), np.nan, log.a > 2)
        assert found == pytest.approx(np.nanmax(log.expected(values)["derivative"]))


def test_a_cut_signal_has_the_sum_of_the_readings_that_are_left(query):
    a, b = (query.channel(channel_name=name) for name in "ab")
    sums = query.select(a.where(b > 1).trapz().alias("sum")).solve().sort("container_id")["sum"]
    for log, found in zip(LOGS, sums, strict=True):
        assert found == pytest.approx(log.expected(np.where(log.b > 1, log.a, np.nan))["cumtrapz"][-1], rel=1e-9)


def test_the_logs_have_what_the_law_is_about():
    assert sum(bool(log.dropouts) for log in LOGS) > 5
    assert sum(log.a[-1] == log.a[-2] and log.b[-1] != log.b[-2] for log in LOGS) > 1
    assert sum(np.isnan(log.a).any() for log in LOGS) > 5
