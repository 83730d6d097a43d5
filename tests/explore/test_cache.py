"""What a cache keeps, and for how long."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from impulse.errors import DataError
from impulse.explore import SignalCache
from tests.explore.silver import NOON, foreign, look, record
from tests.support.fleet import Fleet


@pytest.fixture
def tables(tmp_path):
    record(fleet := Fleet(tmp_path), 1, "a.csv", {"v": "V"}, v=[1, 2], w=[3, 4], x=[5, 6])
    return fleet


def test_a_signal_is_read_once_until_its_own_recording_changes(fleet):
    record(fleet.embedded(), 1, "a.csv", v=[1, 2])
    cache = SignalCache(look(fleet))
    [first] = cache[1].signals("v")
    record(fleet.embedded(), 2, "b.csv", v=[7])
    assert cache["a.csv"].signals("v")[0] is first
    record(fleet.embedded(), 1, "a.csv", v=[1, 9])
    assert (cache[1].signals("v")[0].at(1), first.at(1)) == (9, 2)


def test_what_is_kept_needs_no_file(tables):
    cache = SignalCache(look(tables))
    drive = cache[1]
    drive.signals("v", "w")
    for file in tables.path("channels").glob("*.parquet"):
        file.unlink()
    assert [one.thinned(0, 2, 10).values[:2].tolist() for one in drive.signals("w", "v")] == [[3, 4], [1, 2]]


def test_any_table_can_make_it_stale(tables):
    cache = SignalCache(look(tables))
    assert cache[1].signals("v.to('mV')")[0].at(0) == 1000
    tables.write("channel_metrics", pl.read_delta(tables.path("channel_metrics")).with_columns(unit=pl.lit("kV")))
    assert cache[1].signals("v.to('mV')")[0].at(0) == 1e6
    tables.delete(1)
    with pytest.raises(DataError, match="has no recording 1"):
        cache[1]


def test_tables_that_are_made_anew_are_not_taken_for_the_old(tables):
    cache = SignalCache(look(tables))
    cache[1].signals("v")
    size = cache.nbytes
    shutil.rmtree(tables.warehouse / "fleet")
    record(tables, 1, "a.csv", v=[8, 9])
    assert (cache[1].signals("v")[0].at(0), cache.nbytes) == (8, size)


def test_the_signal_that_was_used_longest_ago_makes_room(tables):
    sizing = SignalCache(look(tables))
    sizing[1].signals("v", "w")
    cache = SignalCache(look(tables), max_bytes=sizing.nbytes)
    drive = cache[1]
    v, w = drive.signals("v", "w")
    drive.signals("v")
    drive.signals("x")
    assert cache.nbytes == cache.max_bytes
    assert drive.signals("v")[0] is v and drive.signals("w")[0] is not w
    tiny = SignalCache(look(tables), max_bytes=10)
    assert ([one.at(0) for one in tiny[1].signals("v", "w", "v")], tiny.nbytes) == ([1, 3, 1], 0)


def test_memory_is_counted_by_the_samples(tables):
    record(tables, 2, "b.csv", v=range(10_000))
    cache = SignalCache(look(tables))
    cache[2].signals("v")
    assert 24 * 10_000 < cache.nbytes < 25 * 10_000


def test_threads_share_one_reading(tables):
    drive = SignalCache(look(tables))[1]
    with ThreadPoolExecutor(4) as pool:
        assert len({id(found[0]) for found in list(pool.map(drive.signals, ["v + w"] * 4))}) == 1


@pytest.mark.parametrize("bounds", [{}, {"start_ts": 1e9, "stop_ts": 1e9 + 2}])
def test_times_count_from_the_first_sample_if_the_bounds_do_not_fit(tmp_path, bounds):
    foreign(fleet := Fleet(tmp_path), [(10.0, 10.3, 1.0), (10.3, 12.0, 2.0)], **bounds)
    drive = SignalCache(look(fleet, time_unit="s"))["x"]
    [v] = drive.signals(*drive.channels()["signal"])
    assert (drive.start_ns, drive.duration, v.unit, v.at(0.299), v.at(0.3)) == (None, 2, "V", 1, 2)


def test_channels_that_share_a_name_are_told_apart(tables):
    listed = {"container_id": 1, "channel_id": [1, 2, 3], "channel_name": ["v", "v", "A b"], "group": ["p", "q", "p"]}
    tables.write("channel_metrics", listed)
    drive = SignalCache(look(tables))[1]
    assert (drive.start_ns, drive.channels()["name"].to_list()) == (NOON, ["A b", "v (p)", "v (q)"])
    found = drive.signals(*drive.channels()["signal"])
    assert [(one.name, one.at(0)) for one in found] == [("A b", 5), ("v (p)", 1), ("v (q)", 3)]
    assert [one.at(0) for one in drive.signals(*(f"{one.formula} + 1" for one in found))] == [6, 2, 4]
    [named] = drive.signals(typed := "channel('A b').alias('mine')")
    assert (named.name, named.formula) == ("mine", typed)
