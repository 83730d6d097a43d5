"""The small logs whose layout is odd, against the right reading that their README gives."""

import pytest

from impulse.errors import IngestError
from tests.ingestion.support import read, utc
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared
CASES = SHARED / "cases"
NINE = utc("2025-03-14 09:00:00")

# The options that a refusal must lead to, and each channel's readings, least and greatest value, start and length.
RIGHT = {
    "nested-rows.csv": ({"keep_rows": r"^,,\d"}, {"Cell [V]": (9, 3.61, 3.74, NINE, 70)}),
    "settings-beside-readings.csv": (
        {"columns": "4-5", "names": "time [s],CH2 [V]"},
        {"CH2 [V]": (12, 2.5, 5.25, 0, 0.022)},
    ),
    "attribute-rows.GTD": (
        {"names_row": "4,8"},
        {
            "0001 Min [V]": (5, 1, 1.4, NINE - 3600, 240),
            "0001 Max [V]": (5, 2, 2.4, NINE - 3600, 240),
            "0002 Min [kPa]": (5, 100, 104, NINE - 3600, 240),
            "0002 Max [kPa]": (5, 110, 114, NINE - 3600, 240),
        },
    ),
    "names-over-two-rows.csv": (
        {},
        {
            "Pump [/min]": (5, 900, 904, 0.25, 2),
            "Inlet pressure [bar]": (5, 1, 1.4, 0.25, 2),
            "Bath temperature [°C]": (5, 40, 44, 0, 2),
        },
    ),
    "shift-jis-names.csv": ({"encoding": "cp932"}, {"流量 [l/min]": (5, 10, 14, 0, 4), "水温 [℃]": (5, 40, 44, 0, 4)}),
    "unit-after-slash.txt": ({}, {"Ucell [V]": (5, 3.1, 3.5, 1, 4), "I [mA]": (5, 10, 50, 1, 4)}),
    "overload.csv": ({}, {"Bath [°C]": (5, 40.1, 40.5, 0, 4)}),
    "line-breaks-in-names.csv": ({}, {"Pump speed [rpm]": (5, 900, 904, 0, 4), "Flow [l/min]": (5, 10, 14, 0, 4)}),
    "whole-lines-quoted.csv": ({}, {"Flow [l/s]": (5, 0.5, 4.5, NINE, 4)}),
    "padded-commas.csv": ({}, {"boost_w [mbar]": (3, 1000, 1002, NINE, 0.1)}),
    "sections.txt": ({}, {"level": (5, 20.5, 24.5, NINE + 58.5, 4)}),
    "end-header-names.csv": ({"encoding": "cp932"}, {"(1)HA-CH01 [V]": (6, 1, 1.5, NINE + 0.25, 5)}),
    "names-down-the-header.csv": (
        {"names": "time,Pump Speed,Rail Pressure"},
        {"Pump Speed": (5, 900, 904, NINE, 0.08)},
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_right_reading(name):
    options, expected = RIGHT[name]
    if options:
        with pytest.raises(IngestError, match="first lines were taken as") as refusal:
            read(CASES / name)
        assert all(f"--{key.replace('_', '-')}" in str(refusal.value) for key in options)
    recording, rows = read(CASES / name, **options)
    found = {
        key: (one.sample_count, one.min, one.max, one.start_ts / 1e9, (one.stop_ts - one.start_ts) / 1e9)
        for key, one in zip(rows, recording.channels, strict=True)
    }
    assert {key: found.get(key) for key in expected} == {
        key: pytest.approx(facts, abs=1e-6, rel=0) for key, facts in expected.items()
    }


def test_the_overload_is_one_nan():
    assert [row for row in read(CASES / "overload.csv")[1]["Bath [°C]"] if row[2] == "NaN"] == [(2, 3, "NaN")]


@pytest.mark.parametrize("name", ["busmaster.log", "candump.log", "gvret.csv", "peak.trc", "vector.asc"])
@pytest.mark.parametrize("options", [{}, {"time_unit": "us"}, {"sample_rate": 2}])
def test_frames_are_no_channels(name, options):
    with pytest.raises(IngestError, match="CAN frames"):
        read(CASES / f"frames-{name}", **options)


@pytest.mark.parametrize("name", ["candump.log", "peak.trc", "vector.asc"])
def test_traces(name):
    rows = read(CASES / f"frames-{name}", dbc=CASES / "pump.dbc")[1]["Pump/flow [l/min]"]
    assert [(start - 1_741_942_800, value) for start, _, value in rows] == [(0, 10), (0.5, 20), (1, 30), (1.5, 40)]
