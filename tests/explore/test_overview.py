from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

import impulse
from impulse.explore import FleetOverview
from tests.support.fleet import Fleet

NAN = float("nan")


def log(start, seconds, **channels):
    times = [start + timedelta(seconds=one) for one in seconds] if start else list(map(float, seconds))
    return pl.DataFrame({"time" if start else "time [s]": times, **channels})


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    warehouse, night = tmp_path_factory.mktemp("overview"), datetime(2025, 3, 1, 23, 59, 30, tzinfo=UTC)
    holed = [*range(20), *range(100, 120), *range(200, 220)]
    rising = [float(one) for one in range(60)]
    frames = {
        "Night.csv": log(night, holed, **{"speed [km/h]": rising, "rpm": rising}),
        "stuck.csv": log(night + timedelta(days=3), range(3), **{"speed [km/h]": [5.0] * 3, "rpm": [1.0, NAN, 3.0]}),
        "bench (a+b)": log(None, range(3), **{"speed [mph]": [1.0, 2, 3], "gear": ["N", "Drive", "N"]}),
    }
    impulse.ingest(frames, "f.silver", warehouse=warehouse, tags={"name": "Leon"})
    impulse.tag("f.silver", [1, 2], {"driver": "Ada"}, warehouse=warehouse)
    impulse.tag("f.silver", 2, {"name": "Golf"}, warehouse=warehouse)
    return impulse.open("f.silver", warehouse=warehouse)


def test_it_lists_times_tags_gaps_and_faults(db):
    overview = FleetOverview(db)
    rows = overview.recordings()
    assert rows["name", "tag:name", "gaps", "faults"].rows() == [
        ("Night.csv", "Leon", 2, 0),
        ("stuck.csv", "Golf", 0, 1),
        ("bench (a+b)", "Leon", 0, 1),
    ]
    assert [one and one.day for one in rows["start"]] == [1, 4, None]
    assert rows["duration_s"].to_list() == [(b - a) / 1e9 for a, b in db.containers()["start_ts", "stop_ts"].rows()]
    overview.check()
    assert overview.recordings()["gaps", "faults"].rows() == [(2, 0), (0, 2), (0, 1)]
    assert overview.findings_of(2)["findings"].to_list() == ["never changes from 5", "NaN for 1 s"]
    assert overview.findings_of(3)["findings"].to_list() == ["unit is mph, elsewhere km/h"]


def test_filters(db):
    overview = FleetOverview(db)

    def ids(*text, **filters):
        return overview.recordings(*text, **filters)["container_id"].to_list()

    assert (ids("ADA night"), ids("(a+b"), ids(".*"), ids("  ")) == ([1], [3], [], [1, 2, 3])
    assert ids(tags={"name": ["Leon", "Golf"], "driver": ["Ada"]}) == [1, 2]
    assert ids(tags={"unknown": ["x"]}) == ids(among=[]) == []
    assert ids(first_day=date(2025, 3, 2), last_day=date(2025, 3, 2)) == [1]  # It runs past midnight.
    assert (ids(first_day=date(2025, 3, 3)), ids(last_day=date(2025, 3, 4))) == ([2], [1, 2])
    assert ids(among=["3", 1]) == [1, 3]
    assert overview.shared_tags([1, 3]) == {"name": "Leon", "driver": None}
    assert overview.shared_tags([3]) == {"name": "Leon"}
    assert overview.tag_values(most=1) == {"name": ["Leon"], "driver": ["Ada"]}


def test_each_channel_names_a_recording_that_has_it(db):
    overview = FleetOverview(db)
    assert overview.channels().drop("container_id").equals(db.channels())
    assert overview.channels("SPEED")["unit", "container_id"].rows() == [("km/h", 2), ("mph", 3)]
    assert overview.channels("speed", prefer=[1])["container_id"].to_list() == [1, 3]
    assert overview.channels("drive")["channel_name"].to_list() == ["gear"]
    assert overview.channels_of(3).equals(db[3].channels())


def test_of_silver_from_elsewhere_nothing_is_claimed_until_it_is_checked(tmp_path):
    fleet = Fleet(tmp_path)
    fleet.record(1, x=[(0, 10, 1.0), (20, 30, 2.0)])
    overview = FleetOverview(impulse.open("fleet.silver", warehouse=tmp_path))
    assert overview.recordings()["name", "start", "gaps", "faults"].rows() == [("Container 1", None, None, None)]
    assert "does not say what its timestamps count" in overview.warnings[0]
    overview.check()
    assert overview.recordings()["gaps", "faults"].rows() == [(1, 0)]
