"""Stored hashes do not depend on where our code lies, or on what its private classes are called."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import impulse
from tests.support.shared import ROOT

SCRIPT = """
import sys, numpy as np, pyarrow as pa
import impulse as im
from tests.support.fleet import Fleet

assert im.__file__.startswith(sys.argv[2])
fleet = Fleet(sys.argv[1])
if not fleet.warehouse.exists():
    fleet.record(1, x=[1, 5, 2, 8], y=[3, 3, 4, 1])
report, page = fleet.report(sink=True, incremental={"enabled": True}), im.Page(1)
x, y = (report.query.channel(channel_name=name) for name in "xy")
built = im.SampleSeries([0], [9], [2])

@im.udf(version=1)
def clipped(signal, others, low=0):
    return im.SampleSeries(signal.tstarts, signal.tends, np.maximum(signal.values, low)) + others[0] * built

class Peak(im.Aggregation):
    kind, dimension_table, fact_table = "PEAK", "peak_dimension", "peak_fact"
    dimension_columns = pa.schema({"visual_id": "i4", "report_id": "i4", "name": "str", "definition_hash": "i8"})
    fact_columns = pa.schema({"value": "f8"})

    def aggregate(self, setting, container, signals, instances):
        return {"value": signals[0].max()}

high, edge = im.BasicEvent("high", ((x > 2) & ~(y < 0)).debounce(d=1)), im.PointsInTimeEvent("edge", x.rising_edges())
chain = im.SequenceOfEvents("s", [x > 2, y > 3])
for event in (high, edge, chain, im.ContainerEvent("all"), im.TimeWindowEvent("w", 2)):
    report.add_event(event)
swing = im.PerChannelStatistic(lambda one, start, end: [one.max() - one.min()], ["swing"])
for aggregation in (
    im.HistogramDuration("a", x.with_alias(y) * built, [0, 9], high),
    im.HistogramDistance("b", x, y, [0, 9]),
    im.Histogram2DCustomWeights("c", x, y, clipped(x, [y], low=2), [0, 9], [0, 9], weight_type="time"),
    im.StatsAggregator("d", [x.apply(abs)], ["x"], ["max"], high, per_channel_custom_statistics=[swing]),
    im.PointValueAggregator("e", [x], ["x"], edge),
    im.DamageAggregator("f", [x], ["x"], curve=im.SNCurve(5, 2, 100)),
    im.RainflowHistogram("g", x, [0, 9]),
    im.LevelCrossings("h", x, [3]),
    im.Limit("i", x.miner_damage(im.SNCurve(5, 2, 100)) < 1),
    im.Limit("j", x.histogram([0, 9]).apply(lambda binned: binned.H.sum()) > 0),
    Peak("k", [x]),
):
    page.add_aggregation(aggregation)
report.add_page(page)
report.add_calculated_channel(im.CalculatedChannel("l", x - y, {"channel_name": "l"}))
plan = report.plan()
print(current := not (plan.full or plan.entities or plan.containers))
current or report.run()
"""


def rearranged(source, target):
    """Copy the package with another name for each private class, and for some modules."""
    shutil.copytree(source / "impulse", target / "impulse", ignore=shutil.ignore_patterns("__pycache__"))
    files = [path for path in (target / "impulse").rglob("*") if path.suffix in (".py", ".pyi")]
    modules = ("calls", "histogram", "event", "cycles", "db", "solver")
    moved = [path for path in files if path.stem in modules]
    private = ("OperatorCall", "MethodCall", "HistogramCall", "FunctionCall", "Arguments", "Slot", "Nest", "Weighting")
    private += ("Vouched", "Weighted", "Labelled", "SingleExpressionEvent")
    for path in files:
        path.write_text(re.sub(rf"\b({'|'.join(private)})\b", r"\1Renamed", path.read_text("utf-8")), "utf-8")
    for path in moved:
        path.rename(path.with_stem(f"{path.stem}_moved"))
        module = ".".join(path.relative_to(target).with_suffix("").parts)
        path.write_text(f"import sys, {module}_moved as moved\nsys.modules[__name__] = moved\n")


def test_nothing_is_recomputed_when_our_code_is_rearranged(tmp_path):
    def was_up_to_date(source):
        environment = os.environ | {"PYTHONPATH": str(source)}
        command = [sys.executable, "-W", "ignore", "-c", SCRIPT, tmp_path / "warehouse", source]
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    rearranged(source := Path(impulse.__file__).parents[1], tmp_path)
    assert [was_up_to_date(source), was_up_to_date(tmp_path)] == ["False", "True"]
