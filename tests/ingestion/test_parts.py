"""One container from many files. The expected silver is that of the whole file, or written out."""

import contextlib
import shutil
from datetime import datetime, timedelta
from itertools import pairwise

import can
import numpy as np
import polars as pl
import pytest
import rainflow
from polars.testing import assert_frame_equal

import impulse
from impulse.cli.main import main
from impulse.ingestion.formats.mdf import reader as mdf_reader
from tests.ingestion.failures import broken_at_each_commit
from tests.ingestion.support import Site, utc, write
from tests.ingestion.test_archives import zipped
from tests.ingestion.test_traces import DBC, written
from tests.support.shared import SHARED, needs_shared

NINE = utc("2025-03-14T09:00")
BY_TEST = {"name_pattern": "{test}_*", "group_by": "test"}


def part(site, name, second, *speeds):
    return site.log(name, *speeds, start=(datetime(2025, 3, 14, 9) + timedelta(seconds=second)).isoformat())


def series(site):
    """Return each channel's values in the order of time, by container, group and name."""
    rows = site.table("channels").join(site.table("channel_metrics"), ["container_id", "channel_id"]).sort("tstart")
    return {key: own["value"].to_list() for key, own in rows.group_by("container_id", "group", "channel_name")}


def signals(site, name):
    db = impulse.open("my.silver", warehouse=site.warehouse)
    return db.query.select(db.channel(name).alias("it")).toPandas()["it"]


def assert_like_whole(site, whole):
    (other := Site(site.logs.parent / "whole")).ingest(whole)
    for name in ("channels", "poi_channels", "channel_metrics"):
        assert_frame_equal(site.table(name), other.table(name), check_exact=True)
    span = ["container_id", "start_ts", "stop_ts", "duration_ms", "num_channels"]
    assert site.table("container_metrics")[span].rows() == other.table("container_metrics")[span].rows()


def ingest_in_turns(site, heading, rows, cuts, turns, rng, day=""):
    """The parts of each turn are gone by the next."""
    spans = list(pairwise([0, *sorted(cuts), len(rows)]))
    for turn in np.array_split(rng.permutation(len(spans)), turns):
        for at in turn:
            write(site.logs / f"t_{day}_{at:03}.csv", "".join([heading, *rows[slice(*spans[at])]]))
        site.ingest(**BY_TEST)
        shutil.rmtree(site.logs)


@needs_shared
@pytest.mark.parametrize(("drive", "turns"), [("2017-07-13*", 1), ("2018-02-20*", 3)])
def test_a_real_drive_in_any_order_equals_the_whole_file(site, drive, turns):
    [whole], rng = (SHARED / "data/kit-obd").glob(drive), np.random.default_rng(turns)
    heading, *rows = whole.read_bytes().decode().splitlines(keepends=True)
    ingest_in_turns(site, heading, rows, [4, *rng.choice(len(rows), 6, replace=False)], turns, rng, whole.name[:10])
    assert_like_whole(site, whole)
    cycles = signals(site, "Vehicle Speed Sensor").item().rainflow()
    cycles = pl.DataFrame({"range": cycles.ranges, "count": cycles.counts})
    speeds = pl.read_csv(whole, infer_schema_length=None).to_series(4).drop_nulls().cast(float)
    assert cycles.group_by("range").agg(pl.sum("count")).sort("range").rows() == rainflow.count_cycles(speeds)


@pytest.mark.parametrize("seed", range(6))
def test_random_cuts_near_dropouts_with_empty_cells_and_texts(site, seed):
    rng = np.random.default_rng(seed)
    steps = rng.normal(0.1, 0.01 * (seed % 2), 300)
    steps[pauses := rng.choice(np.arange(20, 280), 3, replace=False)] = 30
    times = np.floor(steps.cumsum() + 0.01) if seed == 4 else steps.cumsum().round(3)  # One has a coarse clock.
    slow = [f"{rng.normal():.2f}" if at % 3 == 0 and not 90 < at < 200 else "" for at in range(300)]
    state = [["idle", "run"][at // 70 % 2] if at % 70 == 0 else "" for at in range(300)]
    levels = rng.choice(["1", "1", "1", "2", "NaN"], 300)
    rows = [",".join(row) + "\n" for row in zip(map(str, NINE + times), levels, slow, state, strict=True)]
    heading, cuts = "time [s],level,slow,state\n", {pauses[0], pauses[1] + 2, *rng.choice(74, 4) * 4 + 4}
    ingest_in_turns(site, heading, rows, cuts, 2, rng)
    assert_like_whole(site, write(site.logs / "whole.csv", "".join([heading, *rows])))
    assert site.table("channel_metrics")["dropout_count"][0] == 3


def test_a_part_that_is_late_twice_grown_or_corrected(site):
    first, _ = part(site, "a_1.csv", 0, 1, 2), part(site, "a_3.csv", 5, 6, 7)
    part(site, "b_1.csv", 0, 8, 9)
    summary = site.ingest(**BY_TEST, tags={"car": "van"})
    assert [file.container_id for file in summary.files] == [1, 1, 2] and "1 (a) has 2 parts" in str(summary)
    impulse.tag("my.silver", "a_3.csv", {"car": "bus"}, warehouse=site.warehouse)
    site.report().run()
    shutil.copy(first, site.logs / "a_copy.csv")
    late = part(site, "a_2.csv", 2, 3, 4)
    assert site.outcomes(**BY_TEST) == [("skipped", 1), ("added", 1), ("skipped", 1), ("skipped", 1), ("skipped", 2)]
    part(site, "a_2.csv", 2, 3, 4, 5)
    assert site.outcomes(late) == [("replaced", 1)]  # It stays a part, though no option says so.
    part(site, "a_3.csv", 5, 60, 70, 80)
    assert site.outcomes(site.logs / "a_3.csv", **BY_TEST) == [("failed", None)]
    assert "Give --group-by test again" in site.ingest(site.logs / "a_3.csv", replace=True, strict=False).files[0].error
    site.ingest(site.logs / "a_3.csv", **BY_TEST, replace=True)
    assert series(site) == {(1, None, "speed"): [1, 2, 3, 4, 5, 60, 70, 80], (2, None, "speed"): [8, 9]}
    assert site.table("container_metrics").select("file_name", "car").rows() == [("a", "bus"), ("b", "van")]
    (report := site.report()).run()
    assert report.table("histogram_fact").sort("container_id")["hist_value"].to_list() == [7, 1]
    commits = site.commits()
    assert {status for status, _ in site.outcomes()} == {"skipped"} and site.commits() == commits


def test_only_the_tags_that_all_parts_share_are_the_containers(site):
    for at in (1, 2):
        site.ingest(part(site, f"a_{at}.csv", 2 * at, 1, 2), name_pattern="{test}_{part}", group_by="TEST")
    assert site.table("container_tags").rows() == [(1, "test", "a")]
    assert site.table("container_metrics")["part"].to_list() == [None]


def test_removing_a_part_or_the_whole(site, capsys):
    for at in range(3):
        part(site, f"a_{at}.csv", 2 * at, 2 * at, 2 * at + 1)
    site.ingest(**BY_TEST)
    assert main(["remove", "my.silver", "a_2.csv", "--warehouse", str(site.warehouse)]) == 0
    assert capsys.readouterr().out == "Removed from my.silver: parts of container 1.\n"
    site.ingest(**BY_TEST)
    assert site.speeds() == {1: [0, 1, 2, 3]}
    impulse.remove("my.silver", "a", warehouse=site.warehouse)
    assert site.outcomes(**BY_TEST) == [("skipped", None)] * 3
    assert site.table("_ingest_parts").is_empty() and site.table("channels").is_empty()
    site.ingest(**BY_TEST, replace=True)
    assert site.speeds() == {2: [0, 1, 2, 3, 4, 5]}


def test_containers_become_parts_only_with_replace_and_no_report_misses_them(site, monkeypatch):
    part(site, "a_1.csv", 0, 1, 2), part(site, "a_2.csv", 2, 3, 4)
    site.ingest(tags={"car": "van"})
    assert "2 files stored with other options" in str(site.ingest(**BY_TEST))
    for _ in broken_at_each_commit(site, monkeypatch, lambda: site.ingest(**BY_TEST, replace=True)):
        with contextlib.suppress(impulse.BusyError):
            assert sorted(value for one in signals(site, "speed") for value in one.values) == [1, 2, 3, 4]
        site.ingest(**BY_TEST, replace=True)
        assert site.table("channels").select("container_id", "value").rows() == [(1, value) for value in (1, 2, 3, 4)]
        assert site.table("container_metrics").select("container_id", "car").rows() == [(1, "van")]


def test_a_late_part_is_neither_lost_nor_doubled_by_a_failure(site, monkeypatch):
    site.ingest(part(site, "a_1.csv", 0, 1, 2), **BY_TEST)
    part(site, "a_1.csv", 0, 1, 2, 3), part(site, "a_2.csv", 3, 4, 5)
    for _ in broken_at_each_commit(site, monkeypatch, lambda: site.ingest(**BY_TEST)):
        site.ingest(**BY_TEST)
        assert site.table("channels").select("container_id", "value").rows() == [(1, at) for at in range(1, 6)]
        assert site.table("channel_metrics")["sample_count"].to_list() == [5]


def test_readings_that_two_parts_have_count_once(site):
    part(site, "a_1.csv", 0, 1, 2, 3, 4, 5), part(site, "a_2.csv", 2, 3, 4, 5, 6), part(site, "a_3.csv", 5, 6, 7)
    assert "count once" in str(site.ingest(**BY_TEST))
    assert site.speeds() == {1: [1, 2, 3, 4, 5, 6, 7]} and site.table("channel_metrics")["sample_count"].item() == 7


@pytest.mark.parametrize("name", ["a_{}_{}.csv", "{}/a_{}.csv"])
def test_loggers_side_by_side_keep_their_own_parts(site, name):
    for logger, level in (("front", 10), ("rear", 20)):
        for at in (0, 1, 2):
            part(site, name.format(logger, at), 3 * at, *range(level + 3 * at, level + 3 * at + 3))
    write(site.logs / "a_gps.csv", f"time [s],height\n{NINE},5\n{NINE + 9},6\n")
    with pytest.warns(impulse.ImpulseWarning, match="side by side"):
        site.ingest(**BY_TEST, keep_both=True)
    assert series(site) == {
        (1, "front", "speed"): list(range(10, 19)),
        (1, "rear", "speed"): list(range(20, 29)),
        (1, None, "height"): [5, 6],
    }


def test_another_unit_is_another_channel(site):
    part(site, "a_1.csv", 0, 1, 2)
    write(site.logs / "a_2.csv", f"time [s],speed [mph]\n{NINE + 2},5\n{NINE + 3},6\n")
    with pytest.warns(impulse.ImpulseWarning, match="differ in the unit"):
        site.ingest(**BY_TEST)
    assert site.table("channel_metrics").select("unit", "max").rows() == [("km/h", 2), ("mph", 6)]


def test_parts_need_a_date_and_the_tag(site, capsys):
    write(site.logs / "1.csv", "Test: a\ntime [s],speed\n0,1\n1,2\n")
    write(site.logs / "2.csv", "Test: a\ntime [s],speed\n2,3\n3,4\n")
    command = ["ingest", str(site.logs), "--into", "my.silver", "--warehouse", str(site.warehouse), "--group-by"]
    assert main([*command, "test"]) == 1 and "Give --start" in capsys.readouterr().err
    assert main([*command, "rig", "--start", "2025-03-14 09:00"]) == 1 and "no tag 'rig'" in capsys.readouterr().err
    assert main([*command, "test", "--start", "2025-03-14 10:00", "--tz", "Europe/Berlin"]) == 0
    assert site.table("channels")["tstart"].to_list() == [int(NINE + at) * 10**9 for at in range(4)]


def test_a_zip_of_traces_with_tags_from_a_sheet(site, tmp_path):
    members = {}
    for first in (0, 2):
        frames = (can.Message(NINE + at, 416, False, data=[at, 0]) for at in (first, first + 1))
        members[f"{first}.blf"] = written(tmp_path / "a.blf", frames).read_bytes()
    write(site.logs / "day.zip", zipped(members))
    sheet = write(site.logs / "runs.csv", "file;test\nday/0;7\n2.blf;7\n")
    site.ingest(dbc=write(tmp_path / "bus.dbc", DBC), tags_from=sheet, group_by="test")
    assert series(site) == {(1, "Pump", "flow"): [0, 1, 2, 3]}


def test_a_message_keeps_its_bus_in_a_part_that_has_it_on_one_only(site, tmp_path):
    write(site.logs / "a_1.log", f"({NINE}) can0 1A0#0100\n({NINE + 1}) can0 1A0#0200\n")
    write(site.logs / "a_2.log", f"({NINE + 2}) can0 1A0#0300\n({NINE + 2}) can1 1A0#0900\n")
    site.ingest(dbc=write(tmp_path / "bus.dbc", DBC), **BY_TEST)
    assert series(site) == {(1, "Pump on can0", "flow"): [1, 2, 3], (1, "Pump on can1", "flow"): [9]}


def test_a_part_that_is_itself_read_in_pieces(site, monkeypatch):
    from asammdf import MDF, Signal

    monkeypatch.setattr(mdf_reader, "PART_READINGS", 16)
    site.logs.mkdir()
    with MDF() as mdf:
        mdf.append([Signal(np.arange(100) // 7, np.arange(100) / 10, name="a")])
        mdf.save(site.logs / "a_1.mf4")
    site.ingest(**BY_TEST)
    assert site.table("channels")["value"].to_list() == list(range(15))
    assert site.table("channel_metrics")["sample_count"].item() == 100
