"""The example report on eleven real drives, against the numbers that Databricks Labs' Impulse recorded for them."""

import json
import runpy
from unittest.mock import ANY

import polars as pl
import pytest

import impulse
from tests.support.entities import Tables
from tests.support.shared import ROOT, SHARED, needs_shared

pytestmark = needs_shared


@pytest.fixture(scope="module")
def gold(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IMPULSE_WAREHOUSE", str(tmp_path_factory.mktemp("warehouse")))
        impulse.ingest(SHARED / "data" / "kit-obd", "kit.silver", max_gap="inf")
        return Tables(runpy.run_path(str(ROOT / "examples" / "kit_report.py"), run_name="__main__")["report"])


@pytest.fixture(scope="module")
def drives(gold):
    """Per drive: its container's id, its first and last time, and the recorded results."""
    recorded = json.loads((SHARED / "data" / "kit-obd-impulse-results.json").read_text())["drives"]
    rows = gold.table("measurement_dimension").select("container_id", "start_ts", "stop_ts", "file_name").rows()
    assert len(rows) == len(recorded) == 11
    return [(*row[:3], recorded[row[3]]) for row in rows]


def times(expected):
    return pytest.approx(expected, abs=0.001)


def values(expected):
    """A null stands where Impulse's number is wrong, such as a mean that counts the time of NaN readings."""
    return [ANY if value is None else pytest.approx(value, rel=1e-4) for value in expected]


def seconds(gold, event, container, start):
    spans = gold.spans(event, container, ("start_ts_exact", "end_ts_exact"))
    return [[(bound - start) / 1e9 for bound in span] for span in spans]


def test_histograms(gold, drives):
    for container, _, _, recorded in drives:
        assert gold.bins("rpm_histogram", container) == times(recorded["rpm_histogram"])
        if cells := recorded.get("rpm_speed_histogram"):
            assert gold.cells("rpm_speed_histogram", container) == times({(x, y): time for x, y, time in cells})


def test_point_values(gold, drives):
    for container, start, _, recorded in drives:
        instants, rpm, speed = ([row[column] for row in recorded["slow_down"]] for column in range(3))
        assert [at for at, _ in seconds(gold, "slow_down", container, start)] == times(instants)
        expected = {"Engine RPM": {"value": rpm}, "Vehicle Speed Sensor": {"value": speed}} if instants else {}
        assert gold.statistics("at_slow_down", container) == expected


def test_sequences(gold, drives):
    for container, start, _, recorded in drives:
        assert seconds(gold, "fast_then_high_rpm", container, start) == list(map(times, recorded["fast_then_high_rpm"]))


def test_windows(gold, drives):
    for container, _, _, recorded in drives:
        means, peaks = zip(*recorded["five_min"], strict=True)
        assert gold.statistics("rpm_per_five_min", container) == {
            "Engine RPM": {"mean": values(means), "max": values(peaks)}
        }


def test_whole_drive_statistics(gold, drives):
    for container, start, stop, recorded in drives:
        found = gold.statistics("drive_stats", container)
        for signal, expected in recorded["drive_stats"].items():
            assert [found[signal][label][0] for label in ("min", "mean", "max")] == values(expected)
        for signal, expected in recorded["sum_over_length"].items():
            assert [found[signal]["integral"][0] / ((stop - start) / 1e9)] == values([expected])


def test_calculated_channel_metrics(gold, drives):
    for container, _, _, recorded in drives:
        [row] = gold.rows("calculated_channel_metrics", "warming", container).select("min", "max", "mean").rows()
        assert list(row) == values(recorded["coolant_minus_intake_kpis"][kpi] for kpi in ("min", "max", "mean"))


def test_distance(gold):
    [container] = gold.table("measurement_dimension").filter(pl.col("file_name").str.contains("07-05"))["container_id"]
    assert sum(gold.bins("distance_by_speed", container)) == pytest.approx(54.327, abs=0.0005)
