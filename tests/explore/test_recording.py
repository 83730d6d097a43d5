import re
from datetime import datetime, timedelta, timezone
from math import nan
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from deltalake import DeltaTable
from numpy.testing import assert_array_equal
from polars.testing import assert_frame_equal

import impulse
from impulse.errors import DataError, DefinitionError, ImpulseWarning, OperandError
from tests.explore.silver import NOON, SECOND, foreign, look, record
from tests.ingestion.test_value_tables import dbc_log
from tests.support.fleet import Fleet


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    fleet = Fleet(tmp_path_factory.mktemp("warehouse"))
    others = {"Oil Temp": [90, 90, 91], "time": [7], "<b>$x$": [1, 2]}
    record(fleet, 1, "a.csv", {"speed": "km/h", "<b>$x$": "<i>"}, speed=[0, 60, 70, None, nan, 80, 90, 0], **others)
    record(fleet, 2, "twice.csv", rpm=[1])
    record(fleet, 3, "twice.csv", rpm=[2])
    record(fleet, 4, "1", rpm=[3])
    return look(fleet)


def shaded(shape):
    return [(float(start), float(end)) for start, end in re.findall(r"M([\d.]+),0V1H([\d.]+)V0Z", shape.path)]


def test_a_frame_is_null_in_gaps(fleet):
    record(fleet, 1, "a.csv", speed=[0, 60, None, nan, 80], **{"Oil Temp": [None, 90]})
    frame = look(fleet)["a.csv"].frame("speed", "Oil Temp", "speed > 50")
    assert frame.columns == ["time", "seconds", "speed", "Oil Temp", "speed > 50"]
    assert frame["time"].dt.epoch("ns").to_list() == [NOON + at * SECOND for at in range(5)]
    assert frame.schema["speed > 50"] == pl.Boolean
    assert frame.drop("time").rows() == [
        (0, 0, None, False),
        (1, 60, 90, True),
        (2, None, None, None),
        (3, None, None, None),
        (4, 80, None, True),
    ]


def test_a_step_takes_the_value_that_holds(db):
    for step in (1.5, "1500ms", timedelta(seconds=1.5)):
        rows = db[1].frame("speed", "speed.rising_edges()", step=step).drop("time").rows()
        assert rows == [
            (0, 0, True),
            (1.5, 60, True),
            (3, None, None),
            (4.5, None, None),
            (6, 90, True),
            (7.5, 0, False),
        ]
    assert db[1].frame("speed", step=1 / 3)["seconds"].gather_every(3).to_list() == list(range(8))


@pytest.mark.parametrize(
    "start",
    [
        1.5,
        "1500ms",
        timedelta(seconds=1.5),
        datetime(2024, 3, 1, 12, 0, 1, 500_000),
        datetime(2024, 3, 1, 14, 0, 1, 500_000, timezone(timedelta(hours=2))),
        np.datetime64("2024-03-01T12:00:01.5"),
        "2024-03-01 12:00:01.5",
    ],
)
def test_ways_to_say_when(db, start):
    assert db[1].frame("speed", start=start, end=3)["seconds", "speed"].rows() == [(1.5, 60), (2, 70)]


def test_a_cut_is_exact(db):
    for start in (pd.Timestamp(NOON + 1), "2024-03-01T12:00:00.000000001Z", "1ns", 1e-9):
        assert db[1].frame("speed", start=start)["time"].dt.epoch("ns")[0] == NOON + 1


def test_a_cut_changes_no_result(db):
    signals = "(speed > 50).filter('2s')", "speed - speed.max()"
    assert db[1].frame(*signals, start=2.5, end=3).drop("time").rows() == [(2.5, True, -20)]
    whole = db[1].frame(*signals, step=0.4)
    part = db[1].frame(*signals, step=0.4, start=1, end=6)
    assert_frame_equal(part, whole.filter(pl.col("seconds").is_between(1, 6, "left")))
    assert_frame_equal(db[1].frame(*signals, step=0.4, start=-1e30, end="2min"), whole)
    assert shaded(db[1].plot(*signals, start=2.5, end=5.5).layout.shapes[0]) == [(2.5, 3), (5, 5.5)]


def test_column_names(db):
    speed = db.channel("speed")
    frame = db[1].frame("time", speed, "speed", speed * 2, (speed / 3.6).alias("seconds"))
    assert frame.columns == ["time", "seconds", "time_2", "speed", "speed_2", "speed * 2", "seconds_2"]
    assert db[2].frame().columns == ["time", "seconds", "rpm"]


def test_a_channel_that_only_others_have(db):
    with pytest.warns(ImpulseWarning, match="csv has no data for 'Oil Temp', 'speed > 1'"):
        assert db[2].frame("rpm", "Oil Temp", "speed > 1").drop("time").rows() == [(0, 1, None, None)]
    with pytest.warns(ImpulseWarning):
        assert db[2].plot("speed").layout.annotations[0].text == "speed: no data"


@pytest.mark.parametrize(
    ("signal", "options", "error", "message"),
    [
        ("sped", {}, DataError, "Did you mean 'speed'"),
        ("speed.max()", {}, DefinitionError, "no time axis"),
        (["speed"], {}, OperandError, r"\*signals"),
        ("speed", {"step": 0}, DefinitionError, "at least 1 ns"),
        ("speed", {"step": "1ns"}, DataError, "8,000,000,000 rows, and with 3 columns the limit is 33,333,333"),
        ("speed", {"start": 3, "end": 2}, DefinitionError, "later than start"),
        ("speed", {"start": "1min"}, DataError, "starts at 2024-03-01 12:00:00 UTC and lasts 8 s"),
        ("speed", {"end": "noon"}, DefinitionError, "end takes seconds from the recording's start"),
    ],
)
def test_mistakes(db, signal, options, error, message):
    with pytest.raises(error, match=message):
        db[1].frame(signal, **options)


def test_choosing_a_recording(db):
    assert [db[key].container_id for key in (1, np.int64(2), "1", "2", "a.csv", "a")] == [1, 2, 4, 2, 1, 1]
    assert ([one.container_id for one in db], len(db), "a.csv" in db, 9 in db) == ([1, 2, 3, 4], 4, True, False)
    with pytest.raises(DataError, match=r"2 recordings are called 'twice.csv'.* 2 .* 3 "):
        db["twice.csv"]
    with pytest.raises(DataError, match=r"Did you mean .a\.csv"):
        db["A.CSV"]
    with pytest.raises(DataError, match="The ids are 1, 2, 3, 4"):
        db[9]


def test_a_recording_is_read_anew_and_alone(embedded_fleet):
    record(embedded_fleet, 1, "a.csv", v=[1])
    [other] = DeltaTable(embedded_fleet.path("channels")).file_uris()
    record(embedded_fleet, 2, "b.csv", v=[2])
    recording = look(embedded_fleet)[2]
    record(embedded_fleet, 2, "b.csv", v=[3])
    Path(other).write_bytes(b"")  # Reading the other recording would now fail.
    assert recording.frame("v")["v"].to_list() == [3]
    embedded_fleet.write("container_metrics", {"container_id": [1]})
    with pytest.raises(DataError, match="no longer has the container 2"):
        recording.frame("v")


@pytest.mark.parametrize(
    "bounds",
    [{}, {"start_ts": 1_709_294_400, "stop_ts": 1_709_294_402}, {"start_ts": datetime.min, "stop_ts": datetime.max}],
)
def test_the_samples_tell_the_start_if_the_bounds_do_not(embedded_fleet, bounds):
    foreign(embedded_fleet, [(5000, 6000, 1.0), (6000, 7000, 2.0)], **bounds)
    db = look(embedded_fleet, time_unit="ms")
    assert db["x"].frame("v.where(v > 1)", step=1).drop("time").rows() == [(0, None), (1, 2)]
    assert db.find("v.max() > 1").select(pl.col("start").dt.epoch("ms"), "duration_s").rows() == [(5000, 2)]


def test_aliases_and_points(embedded_fleet):
    fleet, key = embedded_fleet, {"container_id": 1, "channel_id": 2}
    record(fleet, 1, "a.csv", {"v": "km/h"}, v=[36, 72], peak=[])
    fleet.write("poi_channels", key | {"timestamp": [NOON + 5, NOON + 7], "value_double": [1.0, 2.0]})
    alias = {"channel_alias": "speed", "source_channel": "v", "source_unit": "km/h", "target_unit": "m/s"}
    fleet.write("channel_mapping", [alias])
    fleet.write("unit_conversion", {"group_id": "v", "unit": ["km/h", "m/s"], "conversion_factor": [1.0, 3.6]})
    keys = {"join_keys": [{"mapping_col": "source_channel", "metrics_col": "channel_name"}]}
    db = look(fleet, config={"query_engine": {"solver_config": {"channel_mapping": keys}}})
    signals = db.query.channel_with_alias(channel_alias="speed"), db.query.poi_channel(channel_name="peak")
    assert db[1].frame(signals[1])["seconds", "peak"].rows() == [(5e-9, 1), (7e-9, 2)]
    assert db[1].frame(*signals, step=1).drop("time").rows() == [
        (0, pytest.approx(10), 2),
        (1, pytest.approx(20), None),
    ]
    assert [(one.name, one.mode) for one in db[1].plot(*signals).data] == [
        ("speed [m/s]", "lines"),
        ("peak", "markers"),
    ]
    assert len(db.find(signals[1].max() > 1)) == 1


def test_a_value_table_shows_its_texts_unless_it_only_names_special_codes(tmp_path):
    fleet = Fleet(tmp_path / "warehouse")
    for codes in ([2, 1, 7, 2, 0], range(30)):
        path, options = dbc_log(tmp_path, {0: "Off", 1: "Run", 2: "Fault"}, codes)
        impulse.ingest(path, "fleet.silver", warehouse=fleet.warehouse, keep_both=True, **options)
    db = look(fleet)
    assert db[1].frame("x", "x + 0", "x.classify([0, 1, 9], ['off', 'on'])")[:3, 2:].rows() == [
        ("Fault", 2, "on"),
        ("Run", 1, "on"),
        ("7", 7, "on"),
    ]
    assert db[2].frame("x")["x"].to_list() == list(range(30))
    for figure in (db[1].plot("x"), db.query.series(db.channel("x"), 1).plot()):
        assert figure.layout.yaxis.categoryarray == ("Off", "Run", "Fault", "7")
        assert list(figure.data[0].y) == ["Fault", "Run", "7", "Fault", "Off", "Off", None]


def test_text_that_is_stored_as_points_only_is_shown_too(tmp_path):
    fleet, texts = Fleet(tmp_path / "warehouse"), [f"line {at}" for at in range(1001)]
    impulse.ingest(pl.DataFrame({"time [s]": range(1001), "log": texts}), "fleet.silver", warehouse=fleet.warehouse)
    assert look(fleet)[1].frame()["log"].to_list() == texts
    assert len(look(fleet).find("log == 'line 7'")) == 1


def test_an_ingested_log_with_states_and_no_date(tmp_path):
    times = [*range(40), *range(100, 140)]
    rows = [f"{time},{time // 20},{'<b>idle' if time < 110 else 'run'}" for time in times]
    (tmp_path / "log.csv").write_text("\n".join(["time [s],level,mode", *rows, ""]))
    impulse.ingest(tmp_path / "log.csv", "fleet.silver", warehouse=tmp_path / "warehouse")
    db = look(Fleet(tmp_path / "warehouse"))
    assert db["log.csv"].frame("level", "mode", step=27.8).drop("time").rows() == [
        (0, 0, "<b>idle"),
        (27.8, 1, "<b>idle"),
        (55.6, None, None),
        (83.4, None, None),
        (111.2, 5, "run"),
        (139, 6, "run"),
    ]
    hits = db.find("mode == 'run'")
    assert hits["duration_s"].to_list() == [29]
    assert db.channels()["texts"].to_list() == [None, ["<b>idle", "run"]]
    assert db[1].frame().columns == ["time", "seconds", "level", "mode"]
    assert db[1].frame('mode.stable("20s")', step=25)[:, 2].to_list() == ["<b>idle"] * 2 + [None] * 3 + ["run"]
    assert db[1].frame("level", start=hits["start"][0])["seconds"].to_list() == [110, 120, 139]
    figure = db[1].plot("mode")
    assert (set(figure.data[0].y), figure.layout.yaxis.type) == ({"&lt;b&gt;idle", "run", None}, "category")
    assert figure.layout.xaxis.title.text == "Seconds after the start"


def test_panes_and_shading(db):
    figure = db[1].plot("speed", "speed > 50", "<b>$x$", (db.channel("speed") > 500).alias("<br>"))
    speed, odd = figure.data
    assert [one.text for one in figure.layout.annotations] == ["speed [km/h]", "&lt;b&gt;&#36;x&#36; [&lt;i&gt;]"]
    assert (speed.yaxis, odd.yaxis, speed.xaxis, odd.xaxis) == ("y", "y2", None, None)
    assert figure.layout.yaxis2.domain[1] < figure.layout.yaxis.domain[0]
    assert figure.layout.xaxis.title.text == "Seconds after 2024-03-01 12:00:00 UTC"
    assert_array_equal([speed.x, speed.y], [[0, 1, 2, 3, 3, 5, 6, 7, 8, 8], [0, 60, 70, 70, nan, 80, 90, 0, 0, nan]])
    assert [(one.name, shaded(one)) for one in figure.layout.shapes] == [
        ("speed &gt; 50", [(1, 3), (5, 7)]),
        ("&lt;br&gt;: never", []),
    ]


def test_a_long_signal_is_thinned_and_keeps_its_peaks(embedded_fleet):
    foreign(embedded_fleet, [(0, 1, 0.0)])
    times = np.r_[0:100_000, 150_000, 200_000:300_000]
    values = times % 2.0
    values[[12_345, 12_346]] = 9, -9
    samples = {"container_id": "x", "channel_id": 1, "tstart": times, "tend": times + 1, "value": values}
    embedded_fleet.write("channels", samples)
    figure = look(embedded_fleet, time_unit="ms")["x"].plot("v", "v > 0")
    x, y = figure.data[0].x, figure.data[0].y
    assert len(x) < 10_010
    assert (x[np.nanargmax(y)], x[np.nanargmin(y)]) == (12.345, 12.346)
    assert x[np.isnan(y)].tolist() == [100, 150.001, 300]
    assert x[figure.data[0].marker.size > 0].tolist() == [150]
    assert shaded(figure.layout.shapes[0]) == [(0.001, 100), (200.001, 300)]
    assert "Thinned" in figure.layout.title.subtitle.text
