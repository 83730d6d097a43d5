"""What mypy says of users' scripts."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import impulse

HEAD = """
from typing import assert_type

import numpy as np

import impulse
from impulse import Boolean, Condition, Number, Points, PointSeries, Signal

report = impulse.Report("typed", source="fleet.silver", sink="fleet.gold.typed")
rpm = report.query.channel(channel_name="rpm")
speed = report.query.channel(channel_name="speed").with_alias(report.query.channel(channel_name="v"))
codes = report.query.poi_channel(channel_name="codes", dtype="string")
"""
RIGHT = """
@impulse.udf
def doubled(signal: impulse.SampleSeries) -> impulse.SampleSeries:
    return impulse.SampleSeries(signal.tstarts, signal.tends, signal.values * 2)

def mean_of(anything: impulse.TimeSeriesExpression) -> impulse.TimeSeriesExpression:
    mean: impulse.TimeSeriesExpression = (anything * 2).resample("1s").mean() + anything.mean()
    return mean

rpm = rpm.resample("1s") * 1.02
fast = assert_type(((rpm > 2000) & ~(50 >= speed)).debounce("2s"), Condition)
starts = assert_type(fast.becomes_true() | (codes == "P0301"), Points)
assert_type(fast & starts, Points)
assert_type(rpm == 0, Condition)
assert_type(rpm.where(fast) - rpm.mean(), Signal)
assert_type(rpm.where(impulse.Intervals([0], [9])).alias("early"), Signal)
assert_type(2 * abs(-rpm.where(starts)) / speed, PointSeries)
assert_type(rpm.max() - rpm, Signal)
assert_type(fast.expand(rpm.sample_rate()).count() / speed.total(per="h"), Number)
safe = assert_type((rpm.max() < 5000) & ~(speed.percentile(99) > 130), Boolean)
assert_type(impulse.choose(fast.shift("1s"), rpm.clip(0, speed), 0).lookup([0, 1], [2, 3]).hysteresis(3, 2), Condition)
assert_type(impulse.choose(impulse.Intervals([0], [9]), impulse.SampleSeries.empty(), 0), impulse.SampleSeries)
assert_type(impulse.lookup2d(rpm, speed.max(), [0, 1], [0, 1], [[1, 2], [3, 4]]), Signal)
assert_type(impulse.lookup2d(rpm.max(), 5, [0, 1], [0, 1], np.eye(2)), Number)
assert_type(starts.time_to(fast).clip(high=5), PointSeries)
root: Signal = np.sqrt(rpm)
unknown = rpm.where(doubled(rpm).resample("1s") > speed.apply(abs).mean()).max()

event, edge = impulse.BasicEvent("fast", fast), impulse.PointsInTimeEvent("starts", starts)
page = impulse.Page(1)
page.add_aggregation(impulse.HistogramDuration("rpm", root, [0, 50, 100], event=event))
page.add_aggregation(impulse.Histogram2DDuration("map", rpm, doubled(speed), [0, 5000], [0, 200]))
page.add_aggregation(impulse.StatsAggregator("stats", [rpm, speed], ["rpm", "speed"], ["max"], event=event))
page.add_aggregation(impulse.PointValueAggregator("at starts", [rpm], ["rpm"], edge))
page.add_aggregation(impulse.Limit("safe", safe))
report.add_event(event)
report.add_event(edge)
report.add_page(page)
report.add_calculated_channel(impulse.CalculatedChannel("ratio", rpm / speed, {"channel_name": "ratio"}))
report.query.select(rpm.histogram([0, 5000]).alias("rpm"), unknown, mean_of(rpm))
"""
WRONG = {
    'rpm.resampel("1s")': '"Signal" has no attribute "resampel"; maybe "resample"',
    'rpm.debounce("2s")': '"Signal" has no attribute "debounce"',
    'rpm.resample(step="1s")': 'Unexpected keyword argument "step"',
    "(rpm > 1).debounce()": 'Missing positional argument "d"',
    "(rpm > 1).mean()": '"Condition" has no attribute "mean"',
    "rpm.where(speed)": 'No overload variant of "where"',
    "rpm.percentile('99')": 'incompatible type "str"',
    "rpm > 2000 & speed": r'Unsupported operand types for & \("int" and "Signal"\)',
    "(rpm > 1) + 1": 'incompatible type "int"',
    "impulse.choose(rpm, 1, 0)": 'No overload variant of "choose"',
    "~rpm": "not callable",
    "codes.histogram([0, 1])": '"PointSeries" has no attribute "histogram"',
}


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    """Check all scripts in one go, as a user's project does: the package is installed, so it needs its py.typed."""
    folder = tmp_path_factory.mktemp("scripts")
    for number, body in enumerate([RIGHT, *WRONG]):
        (folder / f"script{number}.py").write_text(HEAD + body, encoding="utf-8")
    # Reading the other libraries takes most of the time, and these scripts do not use them.
    settings = "[mypy]\nstrict = True\nfollow_imports = skip\n[mypy-impulse.*,numpy.*]\nfollow_imports = normal\n"
    (folder / "mypy.ini").write_text(settings, encoding="utf-8")
    command = [sys.executable, "-m", "mypy", "--no-incremental", "."]
    environment = os.environ | {"PYTHONPATH": str(Path(impulse.__file__).parents[1])}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    return [re.findall(rf"^script{number}.py:\d+: error: (.*)", done.stdout, re.M) for number in range(1 + len(WRONG))]


def test_a_right_script_passes_and_runs(errors, tmp_path, monkeypatch):
    assert errors[0] == []
    monkeypatch.chdir(tmp_path)
    exec(HEAD + RIGHT, {})


@pytest.mark.parametrize(("number", "line"), list(enumerate(WRONG, 1)))
def test_a_mistake_is_found(errors, number, line):
    assert len(errors[number]) == 1 and re.search(WRONG[line], errors[number][0]), errors[number]
