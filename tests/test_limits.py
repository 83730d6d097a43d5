"""Each limit is enforced before the memory that it guards is asked for."""

import subprocess
import sys

import pytest

CASES = """
import functools, operator, resource, sys
import impulse
from impulse import *
from tests.support.entities import outcome_of
from tests.support.fleet import Fleet

fleet = Fleet(sys.argv[1])
fleet.record(1, x=[(0, 10**15, 1.0)], flag=[at % 2 for at in range(20_000)])
x, flag = (fleet.report().query.channel(channel_name=name) for name in ("x", "flag"))

def run(event):
    report = fleet.report()
    report.add_event(event)
    report.run()

def overlay(triggers):
    entity = Overlay("o", x, triggers, 0, "2s", step="1ms")
    outcome_of(fleet.report(query_engine={"solver_config": {"channel_time_unit": "s"}}), entity)

def doubled(condition):
    for _ in range(40):
        condition = condition | condition

def overlapping(series):
    return Intervals(series.tstarts, series.tends + 10**6)

run(SequenceOfEvents("warm up", [flag > 0, flag < 1]))
with open("/proc/self/status") as status:
    [used] = [int(line.split()[1]) << 10 for line in status if line.startswith("VmData")]
resource.setrlimit(resource.RLIMIT_DATA, (used + 2**30, used + 2**30))

for name, attempt in {
    "100,000": lambda: functools.reduce(operator.add, range(10**9), x),
    "100,000 comparisons": lambda: doubled(TagSelector("a") == "b"),
    "100,000,000": lambda: run(BasicEvent("grid", x.resample(1) > 0)),
    "10,000,000 bins": lambda: x.histogram(range(10**12)).evaluation_type(),
    "1,000,000": lambda: Histogram2DDuration("cells", x, x, range(10**5), range(10**5)),
    "max_windows_per_container": lambda: run(TimeWindowEvent("windows", 1)),
    "10,000,000": lambda: run(SequenceOfEvents("chains", [flag.apply(overlapping)] * 3)),
    "20,000,000 cells": lambda: overlay(flag.rising_edges() | flag.falling_edges()),
}.items():
    try:
        attempt()
    except ImpulseError as error:
        assert name in str(error), error
    else:
        sys.exit(f"The limit of {name} was not enforced.")
print("All were refused.")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory the Linux way")
def test_limits_refuse_with_one_gibibyte_to_spare(tmp_path, pytestconfig):
    done = subprocess.run(
        [sys.executable, "-c", CASES, tmp_path], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert done.stdout == "All were refused.\n", done.stderr
