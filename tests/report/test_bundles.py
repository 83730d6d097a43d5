"""Bundles give the very same rows as the plain evaluation, however containers, blocks, slices and files are cut.

A user's subclass always takes the plain way, whose own tests hold it against arithmetic.
"""

import operator
import random

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import impulse as im
from impulse.demo import fleet as demo
from impulse.query.evaluation import bundle, source_rows
from tests.query.support import store
from tests.report.support import with_entities

FACTS = ["event_instance_fact", "histogram_fact", "histogram2d_fact", "histogram_outside_fact", "stats_aggregator_fact"]
OURS = [im.BasicEvent, im.HistogramDuration, im.Histogram2DDuration, im.StatsAggregator]
USERS = [type(f"Plain{kind.__name__}", (kind,), {"__module__": __name__}) for kind in OURS]
NAMES = ["a", "b", "c", "d"]
VALUES = [-2, -0.0, 0, 0.1, 1, 1, 2, 2.5, 3, 7, np.nan, np.inf, -np.inf]
NUMBERS = [-1, 0, 0.1, 1, 2, 2.5, np.float64(3), np.inf, -np.inf]
EDGES = [[0, 1, 2, 3], [-np.inf, 0, 0, 2.5, np.inf], [1, 1], [-3, 0.1, 0.2, 2, 2], np.arange(-8, 8, 0.1)]
COMPARISONS = [operator.gt, operator.ge, operator.lt, operator.le, operator.eq, operator.ne]
CUTS = {
    "as usual": {},
    "a sample per block": {"BLOCK_ROWS": 1},
    "in slices": {"BLOCK_ROWS": 40, "LONG_ROWS": 0},
}


def channel_rows(rng, origin):
    """Samples with gaps and instants, whose values change at once or stay for long."""
    count = rng.choice([0, 1, 2, 30, 400], p=[0.05, 0.05, 0.05, 0.25, 0.6])
    lengths = rng.integers(1, rng.choice([2, 4, 30]), count) * (rng.random(count) > rng.choice([0, 0.1]))
    gaps = rng.integers(1, 9, count) * (rng.random(count) < rng.choice([0, 0.01, 0.3]))
    gaps[1:] += (lengths[1:] == 0) & (lengths[:-1] == 0)
    ends = origin + np.cumsum(gaps + lengths)
    values = rng.choice(VALUES, count + 1)[np.cumsum(rng.random(count) < rng.choice([0.02, 0.5, 1]))]
    return {"tstart": ends - lengths, "tend": ends, "value": values + rng.choice([0, 0.01]) * rng.random(count)}


def random_silver(rng):
    keys = [(container, at) for container in range(1, 13) for at in range(len(NAMES)) if rng.random() > 0.08]
    origins = rng.choice([-500, 0, 1_735_689_600_000_000_001], 13)
    samples = pl.concat(
        pl.DataFrame(channel_rows(rng, origins[container])).with_columns(container_id=container, channel_id=at)
        for container, at in keys
    )
    channels = [(container, at, NAMES[at], "m" if container == 5 else "km") for container, at in keys]
    return {
        "container_metrics": pl.DataFrame({"container_id": range(1, 13), "start_ts": 0, "stop_ts": 9}),
        "channel_metrics": pl.DataFrame(channels, ["container_id", "channel_id", "channel_name", "unit"], orient="row"),
        "channels": samples,
    }


def random_signal(draw, channels, depth):
    if not depth or draw.random() < 0.3:
        return draw.choice(channels)
    signal = random_signal(draw, channels, depth - 1)
    if draw.random() < 0.2:
        return draw.choice([operator.neg, abs])(signal)
    operands = [signal, draw.choice([draw.choice(NUMBERS), random_signal(draw, channels, depth - 1)])]
    return draw.choice([operator.add, operator.sub, operator.mul, operator.truediv])(*draw.sample(operands, 2))


def random_condition(draw, channels, depth):
    if not depth or draw.random() < 0.2:
        other = draw.choice([*[draw.choice(NUMBERS)] * 2, random_signal(draw, channels, 1)])
        return draw.choice(COMPARISONS)(*draw.sample([random_signal(draw, channels, 1), other], 2))
    a, b = (random_condition(draw, channels, depth - 1) for _ in range(2))
    return draw.choice([lambda: ~a, lambda: a & b, lambda: a | b])()


def random_entities(seed, channels, kinds):
    draw, (event, histogram, histogram2d, statistics) = random.Random(seed), kinds
    events = [event(f"e{at}", random_condition(draw, channels, at % 4)) for at in range(16)]
    yield from [*events, whole := im.ContainerEvent("whole")]
    for at, within in enumerate([None, None, whole, *events]):
        x, y = (random_signal(draw, channels, 2) for _ in range(2))
        closed = draw.choice(["left", "right"])
        yield histogram(f"h{at}", x, draw.choice(EDGES), within, closed=closed)
        yield histogram2d(f"m{at}", x, y, draw.choice(EDGES), draw.choice(EDGES[:-1]), within, closed=closed)
        labels = ["min", "max", "mean", "integral", "duration"]
        yield statistics(f"s{at}", draw.sample(channels, 2), ["one", "two"], labels, within)


def facts_of(report, entities):
    with_entities(report, *entities).run()
    return {name: report.table(name).pipe(lambda rows: rows.sort(rows.columns)) for name in FACTS}


def random_facts(fleet, seed, kinds, **query_engine):
    report = fleet.report(query_engine={"solver_config": {"channel_time_unit": "ms"}, **query_engine})
    channels = [report.query.channel(channel_name=name).to("km") for name in NAMES]
    return facts_of(report, random_entities(seed, channels, kinds))


def assert_same(found, expected):
    for name in FACTS:
        assert len(expected[name]) > 0
        assert_frame_equal(found[name], expected[name], check_exact=True)


@pytest.fixture
def only_bundles(monkeypatch):
    """Fail if one of our own kinds takes the plain way after all."""
    for ours, users in zip(OURS, USERS, strict=True):
        monkeypatch.setattr(users, "rows", ours.rows, raising=False)
        monkeypatch.setattr(ours, "rows", None)


@pytest.mark.parametrize("seed", range(6))
def test_random_reports_on_random_drives(embedded_fleet, monkeypatch, only_bundles, seed):
    rng = np.random.default_rng(seed)
    fleet = store(embedded_fleet, tables := random_silver(rng))
    expected = random_facts(fleet, seed, USERS)
    for sizes in CUTS.values():
        for name, size in sizes.items():
            monkeypatch.setattr(bundle, name, size)
        assert_same(random_facts(fleet, seed, OURS, max_containers_per_batch=1 if sizes else 100), expected)

    # The same rows in files of any order, which cut channels anywhere. Some are out of order, or there twice.
    rows, fleet = tables["channels"], type(fleet)(fleet.warehouse.with_name("scattered"))
    odd = (pl.col("container_id") == 3) & (pl.col("tstart") < pl.col("tend"))
    files = [rows.filter(odd).sample(fraction=1, shuffle=True, seed=seed), *rows.iter_slices(len(rows) // 9)]
    store(fleet, tables | {"channels": rows.clear()})
    for at in rng.permutation(len(files)):
        fleet.write("channels", files[at], "append")
    monkeypatch.setattr(source_rows, "_SHORT_CHUNK", 0)
    for size in (1, 100):
        assert_same(random_facts(fleet, seed, OURS, max_containers_per_batch=size), expected)


def test_ingested_logs_whose_last_readings_are_joined(tmp_path, only_bundles):
    demo.load(tmp_path / "logs", tmp_path)

    def facts(event, histogram, histogram2d, statistics):
        report = im.Report("r", source="demo.silver", warehouse=tmp_path)
        rpm, speed, torque = (
            report.query.channel(channel_name=name) for name in ("engine_speed", "vehicle_speed", "engine_torque")
        )
        pulling = event("pulling", (rpm * torque > 1e5) & ~(speed <= 30) | (speed == 0))
        return facts_of(
            report,
            [
                pulling,
                histogram("power", rpm * torque / 9549, range(0, 100, 5), pulling, values_unit="min"),
                histogram2d("map", rpm, torque, range(500, 4000, 250), range(0, 300, 25)),
                statistics("pulls", [rpm, speed], ["rpm", "speed"], ["min", "mean", "max"], pulling),
                statistics("all", [torque], ["torque"], ["integral", "max"]),
            ],
        )

    assert_same(facts(*OURS), facts(*USERS))


def test_more_instances_than_there_was_room_for(embedded_fleet):
    embedded_fleet.record(1, speed=[0, 1] * 5000)
    report = embedded_fleet.report()
    with_entities(report, im.BasicEvent("on", report.query.channel(channel_name="speed") > 0)).run()
    assert report.table("event_instance_fact")["start_ts_exact"].to_list() == list(range(1, 10_000, 2))
