"""The facts that the recordings' README gives for each text file."""

import polars as pl
import pytest

import impulse
from tests.ingestion.support import read, utc
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared
DATA = SHARED / "data"

# First and last time; readings, minimum and maximum of the engine speed; readings and maximum of the speed.
KIT = {
    "2017-07-05_RT_S_Stau": ("07:16:30.444", "08:22:15.794", 46347, 0, 2689, 46346, 126),
    "2017-07-10_KA_KA_Stau": ("08:57:05.521", "09:17:48.634", 14568, 0, 3109, 14567, 65),
    "2017-07-13_RT_KA_Stau_Messfehler": ("07:00:41.381", "08:30:40.063", 59632, 0, 3658, 59631, 217),
    "2017-07-14_KA_KA_Frei": ("08:19:47.605", "08:31:58.887", 6827, 0, 2562, 6826, 100),
    "2017-07-27_KA_KA_2_Normal": ("21:11:18.386", "21:35:26.419", 16959, 0, 2616, 16958, 89),
    "2017-08-01_KA_KA_Frei": ("08:42:52.043", "09:03:31.280", 14508, 0, 2534, 14507, 103),
    "2018-02-20_KA_KA_Frei": ("19:23:27.775", "19:43:32.760", 8901, 188, 2785, 8900, 91),
    "2018-02-21_KA_KA_Normal": ("08:30:28.118", "08:52:16.445", 15370, 0, 2818, 15369, 102),
    "2018-02-23_RT_RT_Frei_Beschleunigung": ("17:58:02.288", "18:12:24.651", 10174, 0, 3632, 10173, 118),
    "2018-02-23_S_RT_Normal": ("17:27:02.010", "17:57:55.632", 20411, 353, 2923, 20410, 107),
    "2018-03-26_S_RT_Stau": ("18:06:33.150", "18:37:08.294", 19508, 0, 2902, 19507, 128),
}


def kit_file(trip):
    return f"{trip[:10]}_Seat_Leon{trip[10:]}.csv"


@pytest.fixture(scope="module")
def channels(tmp_path_factory):
    warehouse = tmp_path_factory.mktemp("warehouse")
    summary = impulse.ingest([DATA / "kit-obd", DATA / "logger-csv"], "real.silver", warehouse=warehouse)
    assert not any(file.warnings for file in summary.files)
    containers, metrics = (pl.read_delta(f"{warehouse}/real/silver/{of}_metrics") for of in ("container", "channel"))
    return metrics.join(containers, "container_id", suffix="_of_file")


def facts(channels, file, name):
    return channels.filter(file_name=file, channel_name=name).select("sample_count", "min", "max").row()


def span(channels, file):
    return channels.filter(file_name=file).select(pl.col("start_ts_of_file", "stop_ts_of_file") / 1e9).row(0)


@pytest.mark.parametrize("trip", KIT)
def test_kit_trip(channels, trip):
    first, last, *rpm, readings, fastest = KIT[trip]
    expected = [utc(f"{trip[:10]} {time}") for time in (first, last)]
    assert span(channels, kit_file(trip)) == pytest.approx(expected, abs=1e-6)
    assert facts(channels, kit_file(trip), "Engine RPM") == tuple(rpm)
    assert facts(channels, kit_file(trip), "Vehicle Speed Sensor") == (readings, 0, fastest)


def test_kit_sensors_have_one_name_and_unit_in_both_years(channels):
    sensors = channels.filter(pl.col("file_name").str.contains("Seat")).group_by("channel_name", "unit").len()
    assert sensors["len"].to_list() == [11] * 10
    assert (sensors["unit"] == "°C").sum() == 3


@pytest.mark.parametrize(
    ("trip", "max_gap", "km"),
    [
        ("2017-07-05_RT_S_Stau", None, 54.327),
        ("2017-07-14_KA_KA_Frei", "inf", 8.790),
        ("2017-07-14_KA_KA_Frei", None, 7.057),
    ],
)
def test_kit_distance(trip, max_gap, km):
    rows = read(DATA / "kit-obd" / kit_file(trip), max_gap=max_gap)[1]["Vehicle Speed Sensor [km/h]"]
    assert sum((end - start) * speed for start, end, speed in rows) / 3600 == pytest.approx(km, abs=5e-4)


def test_kit_dropouts(channels):
    assert channels.filter(file_name=kit_file("2017-07-14_KA_KA_Frei"))["dropout_count"].to_list() == [7] * 10


@pytest.mark.parametrize(
    ("file", "name", "expected"),
    [
        ("bmw-i3-TripA04.csv", "Velocity", (4124, 0, 136.94)),
        ("bmw-i3-TripA04.csv", "Battery Current", (4124, -357.02, 136.01)),
        ("bmw-i3-TripA04.csv", "Motor Torque", (4124, -87, 190.68)),
        ("bmw-i3-TripB13.csv", "SoC", (3532, 55.1, 57)),
        ("bmw-i3-TripB13.csv", "Velocity", (3545, 0, 72.63)),
        ("megasquirt.msl", "RPM", (7977, 0, 5611)),
        ("megasquirt.msl", "MAP", (7977, 18, 98)),
        ("labview-decimal-comma.lvm", "Excitation (Trigger)", (10, 0.39407, 1.046658)),
    ],
)
def test_logger_channel(channels, file, name, expected):
    assert facts(channels, file, name) == expected


def test_logger_names_units_and_times(channels):
    first, second = (channels.filter(file_name=f"bmw-i3-Trip{trip}.csv") for trip in ("A04", "B13"))
    units = dict(first.select("channel_name", "unit").rows())
    assert (len(first), len(second), span(channels, "bmw-i3-TripA04.csv")) == (22, 47, (0, 412.3))
    assert [units[name] for name in ("max. SoC", "Regenerative Braking Signal", "Battery Temperature")] == [
        "%",
        None,
        "°C",
    ]
    assert second.filter(channel_name="Temperature Vent right")["group"].n_unique() == 2
    assert 47 * 3545 - second["sample_count"].sum() == 112
    captured = utc("2015-12-27 00:53:12")
    assert span(channels, "megasquirt.msl") == pytest.approx((captured + 26853.346, captured + 27392.92), abs=1e-6)
    assert channels.filter(channel_name="MAP")["unit"].item() == "kpa"
    labview = channels.filter(file_name="labview-decimal-comma.lvm").sort("channel_id")
    assert labview["unit"].to_list() == ["Newtons", "m/s^2"]
    assert labview["stop_ts"][0] - labview["start_ts"][0] == pytest.approx(9 * 39062.5, abs=1)
