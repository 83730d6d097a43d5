"""An engineer's first questions about the real drives, against a calculation straight from the CSV files."""

import csv

import numpy as np
import pytest

import impulse
from tests.support.fleet import Fleet
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared
FOLDER = SHARED / "data" / "kit-obd"


def directly(path):
    """A step of over 1 s is a dropout, and the reading before it holds for one usual step."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = [(row["Time"].split(":"), row["Vehicle Speed Sensor [km/h]"]) for row in csv.DictReader(file)]
    readings = [(round(1000 * (3600 * int(h) + 60 * int(m) + float(s))), float(v)) for (h, m, s), v in rows if v]
    times, speeds = np.array(sorted(readings, key=lambda reading: reading[0])).T
    steps, before, after = np.diff(times) / 1000, speeds[:-1], speeds[1:]
    follows = steps <= 1
    return {
        "km": pytest.approx(
            before @ np.where(follows, steps, np.median(steps)) / 3600, abs=0.001 * sum(~follows) + 1e-9
        ),
        "stops": np.count_nonzero((before > 1) & (after <= 1) & follows),
        "accelerating": pytest.approx(steps[(after > before) & follows].sum(), abs=1e-6),
        "readings": len(speeds),
    }


def test_distance_stops_and_time_spent_accelerating(tmp_path):
    files = sorted(FOLDER.glob("*.csv"))
    impulse.ingest(files, "fleet.silver", warehouse=tmp_path)
    query = Fleet(tmp_path).report().query
    speed = query.channel(channel_name="Vehicle Speed Sensor")
    found = query.select(
        speed.total(per="h").alias("km"),
        (speed > 1).becomes_false().count().alias("stops"),
        (speed.derivative() > 0).duration().alias("accelerating"),
        speed.readings().sample_count().alias("readings"),
    ).solve()
    assert len(files) == 11
    assert found.sort("container_id").drop("container_id").to_dicts() == list(map(directly, files))
