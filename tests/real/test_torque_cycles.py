"""The motor torque of a real trip, from its log file to gold, against what the rainflow package counted in it."""

import math

import pytest

import impulse as im
from tests.support.entities import channels, outcome_of
from tests.support.fleet import Fleet
from tests.support.shared import SHARED, needs_shared


@needs_shared
def test_cycles_largest_range_and_damage(tmp_path):
    im.ingest(SHARED / "data" / "logger-csv" / "bmw-i3-TripA04.csv", "fleet.silver", warehouse=tmp_path)
    report = Fleet(tmp_path).report(sink=True)
    [torque] = channels(report, "Motor Torque")
    outcome = outcome_of(
        report,
        im.RainflowHistogram("spectrum", torque, [0, 277.679, 277.681, math.inf]),
        im.DamageAggregator("damage", [torque], ["torque"], slope=5),
    )
    [container] = outcome.table("measurement_dimension")["container_id"]
    smaller, largest, larger = outcome.bins("spectrum", container)
    assert (smaller + largest, largest > 0, larger) == (329, True, 0)
    assert outcome.statistics("damage", container)["torque"]["pseudo_damage"] == [pytest.approx(1.6218268e12, rel=1e-7)]
