import math
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

import impulse
from impulse.errors import DataError, DefinitionError, IngestError
from impulse.ingestion import remove
from impulse.ingestion.reader import Axis, Channel
from tests.ingestion.support import utc, write

S = 10**9


def test_the_five_tables(site):
    write(site.logs / "a.csv", "time,speed [km/h],gear,odd\n0,10,N,1\n3,10,D,inf\n4,50,,NaN\n5,90,,2\n")
    site.ingest(tags={"car": 7})
    assert site.table("channels").rows()[:3] == [
        (1, 1, 0, 4 * S, 10, 1, [3 * S]),
        (1, 1, 4 * S, 5 * S, 50, 0, []),
        (1, 1, 5 * S, 5 * S, 90, 0, []),
    ]
    assert site.table("channels")["tstart", "tend", "value"].rows()[3:5] == [(0, 3 * S, 1), (3 * S, 5 * S, 0)]
    assert site.table("channel_metrics")["value_texts"].to_list() == [None, '{"0": "D", "1": "N"}', None]
    np.testing.assert_equal(site.table("channels")["value"].to_list()[5:], [1, math.inf, math.nan, 2])
    assert site.table("poi_channels").rows() == [(1, 2, 0, None, "N"), (1, 2, 3 * S, None, "D")]
    assert site.table("container_tags").rows() == [(1, "car", "7")]
    metrics = site.table("channel_metrics").select("channel_name", "unit", "sample_count", "min", "max", "mean")
    assert metrics.rows() == [
        ("speed", "km/h", 4, 10, 90, 18),
        ("gear", None, 2, None, None, None),
        ("odd", None, 4, 1, math.inf, math.inf),
    ]
    container = site.table("container_metrics").select("file_name", "start_ts", "stop_ts", "time_unit", "car")
    assert container.rows() == [("a.csv", 0, 5 * S, "ns", "7")]


def test_unused_sample_files_are_deleted_after_the_retention_time(site):
    site.ingest([site.log("1.csv", 1), site.log("2.csv", 2)])
    remove("my.silver", 1, warehouse=site.warehouse)
    write(site.path("channels") / "part-of-a-killed-run.parquet", "")
    site.ingest(site.log("3.csv", 3))
    assert len(list(site.path("channels").glob("*.parquet"))) == 4
    retention = {"delta.deletedFileRetentionDuration": "interval 0 seconds"}
    DeltaTable(site.path("channels")).alter.set_table_properties(retention)
    site.ingest(site.log("4.csv", 4))
    assert len(list(site.path("channels").glob("*.parquet"))) == 3
    assert site.speeds() == {2: [2], 3: [3], 4: [4]}


def test_others_files_stay_and_ids_are_never_reused(site):
    for number in (1, 2, 3):
        site.log(f"{number}.csv", number)
    site.ingest(tags={"car": "a"})
    before = set(DeltaTable(site.path("channels")).file_uris())
    with pytest.raises(DefinitionError, match="no container '9'"):
        remove("my.silver", [1, 9], warehouse=site.warehouse)
    assert remove("my.silver", [3, "2.csv"], warehouse=site.warehouse) == [2, 3]
    assert len(kept := set(DeltaTable(site.path("channels")).file_uris())) == 1
    assert kept < before
    site.ingest(site.log("4.csv", 4), tags={"driver": "b"})
    assert site.speeds() == {1: [1], 4: [4]}
    assert site.table("channel_metrics")["container_id"].to_list() == [1, 4]
    assert site.table("container_metrics").select("car", "driver").rows() == [("a", None), (None, "b")]


def test_a_bad_file_stops_no_other(site):
    write(site.logs / "a.csv", "")
    with pytest.raises(IngestError, match=r"a\.csv: It is empty"):
        site.ingest()
    assert not site.path("channels").exists()
    site.log("b.csv", 1)
    write(site.logs / ".DS_Store", b"\0\1")
    assert site.outcomes([site.logs, site.logs / "gone.csv"]) == [("failed", None), ("added", 1), ("failed", None)]


def test_a_warehouse_among_the_logs_is_passed_over(site):
    site.ingest(site.log("a.csv", 1))
    assert site.outcomes(site.logs.parent) == [("skipped", 1)]


@pytest.mark.parametrize("pattern", ["{car}/*_{road}", r"(?P<car>\w+)/.*_(?P<road>[a-z]+)"])
def test_tags_from_names(site, pattern):
    site.log("van/2024_city.csv", 1)
    site.log("van/odd.csv", 2)
    assert site.outcomes(name_pattern=pattern) == [("added", 1), ("failed", None)]
    assert site.table("container_tags").rows() == [(1, "car", "van"), (1, "road", "city")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tz": "Europe/Berln"}, "Europe/Berlin"),
        ({"max_gap": 2}, "such as 2s"),
        ({"tags": {"Start_TS": 1}}, "cannot be a tag"),
        ({"tags": {"a b": 1}}, "cannot be a tag"),
        ({"name_pattern": "*.csv"}, "names no tag"),
        ({"sample_rate": 0}, "above zero"),
        ({"encoding": "klingon"}, "name of a code page"),
        ({"dbc": "gone.dbc"}, "does not exist"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(site, options, message):
    with pytest.raises(DefinitionError, match=message):
        site.ingest(site.log("a.csv", 1), **options)
    assert not site.warehouse.exists()


def test_foreign_and_newer_tables_are_left_untouched(site):
    site.ingest(site.log("a.csv", 1))
    newer = {"impulse.silver.format": "99"}
    DeltaTable(site.path("channels")).alter.set_table_properties(newer, raise_if_not_exists=False)
    commits = site.commits()
    with pytest.raises(DataError, match="Upgrade"):
        site.ingest(site.log("b.csv", 2))
    assert site.commits() == commits
    write_deltalake(site.warehouse / "my/own/channels", pa.table({"x": [1]}))
    with pytest.raises(DataError, match="not written by"):
        impulse.ingest(site.logs, "my.own", warehouse=site.warehouse)


def test_many_files_take_one_commit_and_keep_a_file_each(site):
    for number in range(1, 61):
        site.log(f"{number:02}.csv", number)
    site.ingest()
    assert site.speeds() == {number: [number] for number in range(1, 61)}
    assert max(site.commits().values()) == 2
    files = pl.DataFrame(DeltaTable(site.path("channels")).get_add_actions(flatten=True))
    assert sorted(files["min.container_id"]) == sorted(files["max.container_id"]) == list(range(1, 61))


def test_frames_and_parquet_wide_and_long(site):
    times = [datetime(2024, 1, 5, 10, 0, second) for second in range(2)]
    in_berlin = pl.Series(times).dt.replace_time_zone("Europe/Berlin")
    long = pl.DataFrame({"at": in_berlin, "signal": "v", "value": [1, 2], "unit": "V"})
    schema = pa.schema([("when", pa.timestamp("ms")), pa.field("v", pa.uint8(), metadata={"unit": "V"})])
    pq.write_table(pa.table([times, [1, 2]], schema), write(site.logs / "a.bin", ""))
    inputs = [site.logs, long, pd.DataFrame({"v [V]": [1.0, 2.0]}, index=pd.to_datetime(times))]
    assert site.outcomes(inputs, tz="+01:00") == [("added", 1), ("added", 2), ("added", 3)]
    start = int(utc("2024-01-05 09:00")) * S
    assert (
        site.table("channels").select("channel_id", "tstart", "tend", "value").rows()
        == [(1, start, start + S, 1), (1, start + S, start + S, 2)] * 3
    )
    assert site.table("channel_metrics").select("channel_name", "unit").rows() == [("v", "V")] * 3
    assert site.outcomes({"named": long.lazy()}, tz="+01:00") == [("skipped", 2)]


@pytest.mark.parametrize("convert", [pd.DataFrame, pa.table])
def test_a_frame_whose_zone_is_an_offset(site, convert):
    site.ingest(convert({"time": pd.Series(pd.to_datetime(["2024-01-05T10:00:00+05:30"])), "x": [1]}))
    assert site.table("container_metrics")["start_ts"].to_list() == [utc("2024-01-05 04:30") * S]


def test_a_reader_of_ones_own(site):
    class Bytes:
        name = "bytes"

        def sniff(self, head):
            return head.startswith(b"RAW")

        def read(self, file):
            values = np.frombuffer(file.path.read_bytes()[3:], np.uint8)
            axis = Axis(np.arange(len(values)))
            file.tags["logger"] = "raw"
            yield Channel("n", axis, values, invalid=values == 99)
            yield Channel("n", axis, values)
            yield Channel("image", axis, np.zeros((4, 2)))

    summary = site.ingest(write(site.logs / "a", b"RAW" + bytes([10, 99, 30, 30])), readers=[Bytes()])
    assert site.table("channel_metrics").select("group", "max", "mean").rows() == [("1", 30, 20), ("2", 99, 139 / 3)]
    assert site.table("container_tags").rows() == [(1, "logger", "raw")]
    assert "'image'" in str(summary)


def test_a_channel_in_parts_is_stored_as_one(site):
    class Parts:
        name = "parts"

        def sniff(self, head):
            return True

        def read(self, file):
            values = np.array([1, 2, 2, 2, 2, 3, 3])
            first, *rest = (Channel("n", Axis(np.arange(at, at + 3)), values[at : at + 3]) for at in (0, 2, 4))
            yield replace(first, rest=rest)

    assert site.ingest(write(site.logs / "a", "x"), readers=[Parts()]).files[0].readings == 7
    assert site.table("channels").select("tstart", "tend", "value").rows() == [
        (0, S, 1),
        (S, 5 * S, 2),
        (5 * S, 6 * S, 3),
    ]


def test_spark_reads_infinity_and_nan_back(site, spark):
    site.ingest(site.log("a.csv", 1, "inf", "NaN", 2))
    rows = spark.read.format("delta").load(str(site.path("channels"))).collect()
    np.testing.assert_equal([row.value for row in rows], [1, math.inf, math.nan, 2])
    assert [row.tstart for row in rows] == [0, S, 2 * S, 3 * S]
