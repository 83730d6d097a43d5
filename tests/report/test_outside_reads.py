"""A function that reads from outside leaves no stale gold."""

import sqlite3
import zipfile
from contextlib import closing

import pytest

import impulse as im
from tests.report.support import INCREMENTAL, ran, record, speed_of, with_entities


def store_gain(path, gain):
    if path.endswith(".zip"):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("gain", str(gain))
    else:
        with closing(sqlite3.connect(path)) as database:
            database.execute(f"PRAGMA user_version = {gain}")


def report(fleet, path, **version):
    def from_database(speed):
        with closing(sqlite3.connect(path)) as database:
            return speed * database.execute("PRAGMA user_version").fetchone()[0]

    def from_archive(series, t_start, t_end):
        with zipfile.ZipFile(f"{path}.zip") as archive:
            return [int(archive.read("gain"))]

    made = fleet.report(sink=True, **INCREMENTAL)
    speed = speed_of(made)
    per_channel = [im.PerChannelStatistic(from_archive, ["gain"], **version)]
    cross_channel = [im.CrossChannelStatistic(from_archive, ["cross"], **version)]
    return with_entities(
        made,
        im.StatsAggregator("scaled", [speed.apply(from_database, **version)], ["v"], ["max"]),
        im.StatsAggregator("per", [speed], ["v"], [], per_channel_custom_statistics=per_channel),
        im.StatsAggregator("cross", [speed], ["v"], [], cross_channel_custom_statistics=cross_channel),
        im.StatsAggregator("pure", [speed.apply(lambda one: one + 1)], ["v"], ["min"]),
    )


def run_with(fleet, gain, **version):
    """Return the plan's lines and the statistics in gold."""
    path = str(fleet.warehouse / "gain.db")
    store_gain(path, gain)
    store_gain(f"{path}.zip", gain)
    lines = ran(report(fleet, path, **version)).summary.lines()
    return lines, dict(fleet.gold("stats_aggregator_fact").select("aggregation_label", "statistic_value").rows())


@pytest.mark.always_on_spark
def test_it_is_recomputed_on_every_run_and_the_plan_says_why(fleet):
    record(fleet, 1, [10])
    run_with(fleet, 2)
    with pytest.warns(im.ImpulseWarning, match="Every run recomputes .* pass `version=`"):
        lines, statistics = run_with(fleet, 3)
    assert statistics == {"max": 30, "gain": 3, "cross": 3, "min": 11}
    assert sorted(line.removesuffix(", which is not known to be pure") for line in lines) == [
        "cross: recomputed on every run, because from_archive uses zipfile.ZipFile",
        "per: recomputed on every run, because from_archive uses zipfile.ZipFile",
        "scaled: recomputed on every run, because from_database uses sqlite3.connect",
    ]


def test_with_a_version_it_is_recomputed_when_that_changes(fleet):
    record(fleet, 1, [10])
    run_with(fleet, 2, version="a")
    assert run_with(fleet, 3, version="a") == ([], {"max": 20, "gain": 2, "cross": 2, "min": 11})
    assert run_with(fleet, 3, version="b")[1] == {"max": 30, "gain": 3, "cross": 3, "min": 11}
