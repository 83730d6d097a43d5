"""Faults that users of other tools have met with MDF, CAN and TDMS files, from the file to silver."""

import math
import time
from datetime import datetime

import numpy as np
import pytest

import impulse
from tests.support.binary_logs import START, START_NS, Ingested, signal, write_can, write_mdf, write_tdms


@pytest.fixture
def ingest(tmp_path):
    return lambda paths, **options: Ingested(paths, tmp_path / "warehouse", **options)


@pytest.mark.parametrize("zone", ["UTC", "Asia/Shanghai"])
def test_the_computers_zone_does_not_move_a_start_time(tmp_path, ingest, zone):
    x, wall_clock = [signal("x", [1, 2])], datetime(2024, 5, 6, 7, 8, 9)
    timing = {"wf_increment": 0.5, "wf_start_time": np.datetime64(wall_clock)}
    paths = [write_mdf(tmp_path / f"v{v[::2]}", x, version=v, start=START) for v in ("3.10", "3.30", "4.10")]
    paths += [write_mdf(tmp_path / "local", x, start=wall_clock)]
    paths += [write_tdms(tmp_path / "a.tdms", [("g", "x", np.ones(2), timing)])]
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            silver = ingest(paths)
    finally:
        time.tzset()
    assert silver.table("container_metrics")["start_ts"].to_list() == [START_NS] * 5


def test_a_loggers_wall_clock_is_in_the_given_zone(tmp_path, ingest):
    path = write_mdf(tmp_path / "a", [signal("x", [1, 2])], start=datetime(2024, 5, 6, 9, 8, 9))
    assert ingest(path, tz="Europe/Berlin").facts("x")["start_ts"] == START_NS


def test_two_groups_with_one_name_stay_two_channels(tmp_path, ingest):
    silver = ingest(write_mdf(tmp_path / "a", [signal("nEngine", [1000, 1100])], [signal("nEngine", [3000, 3100])]))
    metrics = silver.table("channel_metrics").sort("channel_id")
    assert metrics.select("channel_name", "min", "max").rows() == [("nEngine", 1000, 1100), ("nEngine", 3000, 3100)]
    assert metrics["group"].n_unique() == 2


def test_an_invalid_reading_is_no_value(tmp_path, ingest):
    flagged = signal("x", [10, 99, 30, 30], invalidation_bits=np.array([False, True, False, False]))
    silver = ingest(write_mdf(tmp_path / "a", [flagged, signal("never", [1] * 4, invalidation_bits=np.ones(4, bool))]))
    assert silver.facts("x")["max"] == 30
    assert sum(end - start for start, end, value in silver.samples("x") if not math.isnan(value)) == 2
    assert (silver.facts("never")["sample_count"], silver.facts("never")["max"]) == (4, None)


def test_a_can_flag_keeps_its_ones_while_not_available_is_nan(tmp_path, ingest):
    (dbc := tmp_path / "truck.dbc").write_text(
        'BO_ 2364540158 EEC1: 8 X\n SG_ flag : 0|1@1+ (1,0) [0|1] "" X\n SG_ speed : 8|16@1+ (0.125,0) [0|0] "rpm" X\n'
        'BA_DEF_ BO_ "VFrameFormat" ENUM "StandardCAN","ExtendedCAN","reserved","J1939PG";\n'
        'BA_DEF_DEF_ "VFrameFormat" "J1939PG";\n'
    )
    frames = [(time, 0x0CF00400, data) for time, data in enumerate(["00401f", "00ffff", "01401f", "01401f"])]
    silver = ingest(write_can(tmp_path / "a.mf4", frames), dbc=dbc)
    assert silver.samples("flag") == [(0, 2, 0), (2, 3, 1)]
    np.testing.assert_equal(silver.samples("speed"), [(0, 1, 1000), (1, 2, math.nan), (2, 3, 1000)])


def test_a_channel_has_no_value_before_its_first_reading(tmp_path, ingest):
    early, late = signal("early", range(10), np.arange(10) / 100), signal("late", [1, 2, 3], [0.07, 0.08, 0.09])
    silver = ingest(write_mdf(tmp_path / "a", [early], [late]))
    assert silver.samples("late") == [(0.07, 0.08, 1), (0.08, 0.09, 2), (0.09, 0.09, 3)]


def test_bytes_infinity_and_nan_are_stored_as_they_are(tmp_path, ingest):
    odd = [1, math.inf, math.nan, 2]
    silver = ingest(write_mdf(tmp_path / "a", [signal("byte", [0, 133, 255], dtype="u1")], [signal("odd", odd)]))
    assert [value for *_, value in silver.samples("byte")] == [0, 133, 255]
    np.testing.assert_equal([value for *_, value in silver.samples("odd")], odd)


@pytest.mark.spark
def test_spark_reads_infinity_and_nan_back(tmp_path, ingest, spark):
    odd = [1, math.inf, math.nan, 2]
    silver = ingest(write_mdf(tmp_path / "a", [signal("odd", odd)]))
    rows = spark.read.format("delta").load(str(silver.folder / "channels")).select("tstart", "value").collect()
    np.testing.assert_equal([value for _, value in sorted(rows)], odd)


def test_bad_files_get_one_line_each_and_stop_no_other(tmp_path, capfd):
    good = write_mdf(tmp_path / "good", [signal("x", [1, 2])])
    contents = {
        "cut.mf4": (good.read_bytes()[:300].replace(b"4.10", b"4.00", 1), "cut short"),
        "stub.mf4": (b"MDF     4.11", "cut short"),
        "litter.mf4": (good.read_bytes()[:64] + bytes(range(256)) * 9, "damaged"),
        "future.mf4": (b"MDF     9.00".ljust(200), "unknown MDF version '9.00'"),
        "stub.tdms": (b"TDSm\x06", "cut short"),
        "litter.tdms": (b"TDSm\x0e\0\0\0\x69\x12\0\0" + b"\x40".ljust(8, b"\0") * 2 + b"\x07" * 64, "damaged"),
    }
    for name, (content, _) in contents.items():
        (tmp_path / name).write_bytes(content)
    summary = impulse.ingest(tmp_path, "lab.silver", warehouse=tmp_path / "warehouse", strict=False)
    assert [file.path for file in summary.files if file.status == "added"] == [good]
    assert {f.path.name: contents[f.path.name][1] in f.error for f in summary.failed} == dict.fromkeys(contents, True)
    assert capfd.readouterr() == ("", "")


def test_a_channel_that_is_read_in_parts_is_stored_the_same(tmp_path, monkeypatch):
    times = np.append(np.arange(150) / 8, 100 + np.arange(151) / 8)
    steps = signal("steps", np.arange(301) // 70, times, invalidation_bits=np.arange(301) // 30 == 3)
    path = write_mdf(tmp_path / "a", [steps, signal("ramp", range(301), times), signal("flat", [1] * 301, times)])
    whole = Ingested(path, tmp_path / "whole")
    monkeypatch.setattr("impulse.ingestion.formats.mdf.reader.PART_READINGS", 51)
    parts = Ingested(path, tmp_path / "parts")
    assert parts.samples("flat") == [(0, 18.75, 1), (100, 118.75, 1)]
    for table in ("channels", "channel_metrics"):
        assert parts.table(table).equals(whole.table(table))
