"""What holds for a channel's name and values in every format."""

import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.ingestion.support import read, utc, write


@pytest.mark.parametrize(
    ("label", "key"),
    [
        ("Ubat/V", "Ubat [V]"),
        ("v / km/h", "v [km/h]"),
        ("a/(m/s²)", "a [m/s²]"),
        ("n/1/min", "n [1/min]"),
        ("charge/discharge/mA.h", "charge/discharge [mA.h]"),
        ("step time/ms", "step time [ms]"),
        ("Oil\xa0level\u202f[mm]", "Oil level [mm]"),
        ("Ã–l [Â°C]", "Öl [°C]"),
        ("Î» [Âµm]", "λ [µm]"),
        *((label, label) for label in ("motor/rpm_max", "pedal/gas", "/imu/m", "A/F", "S/N", "dV/dt", "Pulses/s")),
        *((label, label) for label in ("km/h", "Wh/km", "Sun W/m2", "Größe", "Скорость")),
    ],
)
def test_name_and_unit(tmp_path, label, key):
    assert list(read(write(tmp_path / "log.csv", f"time,{label}\n0,1\n"))[1]) == [key]


def test_ftfy_is_imported_only_for_text_that_may_need_it(tmp_path):
    script = "import sys; from impulse.ingestion.normalize.names import repair\nfor text in ('Öl [°C]', 'Â°C'):\n"
    script += "    repair(text); print('ftfy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "True"]


def parquet(tmp_path, **columns):
    length = len(next(iter(columns.values())))
    pq.write_table(pa.table({"time": np.arange(length, dtype=float), **columns}), tmp_path / "log.parquet")
    return tmp_path / "log.parquet"


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_overload_codes_are_nan(tmp_path, dtype):
    values = np.array([1, 9.9e37, -9.9e37, 9.91e37, 2.0**126], dtype)
    assert read(parquet(tmp_path, x=values))[1] == {"x": [(0, 1, 1), (1, 4, "NaN"), (4, 4, 2.0**126)]}


def test_codes_that_the_user_names_are_nan(tmp_path):
    text = write(tmp_path / "log.csv", "t;a;b;mode\n0;OPEN;-999,90;?!\n1;OPEN;65535;run\n2;3;4;run\n")
    recording, rows = read(text, no_value=["OPEN", "-999,9", "0xFFFF", "?!"])
    assert rows == {"a": [(0, 2, "NaN"), (2, 2, 3)], "b": [(0, 2, "NaN"), (2, 2, 4)], "mode": [(1, "run"), (2, "run")]}
    assert recording.file.warnings == []
    binary = parquet(tmp_path, x=np.array([-999.9, 1], np.float32))
    assert read(binary, no_value=-999.9)[1] == {"x": [(0, 1, "NaN"), (1, 1, 1)]}


@pytest.mark.parametrize(("count", "noted"), [(2**53 + 1, True), (-(2**62) - 1, True), (2**53 - 1, False)])
def test_integers_that_a_double_cannot_hold_are_noted(tmp_path, count, noted):
    for path in (parquet(tmp_path, count=[0, count]), write(tmp_path / "log.csv", f"t,count\n0,0\n1,{count}\n")):
        assert any("'count' has whole numbers above 2^53" in note for note in read(path)[0].file.notes) == noted


@pytest.mark.parametrize("zone", ["+05:30", "-03:00", "Asia/Kolkata"])
def test_a_parquet_column_with_a_zone(tmp_path, zone):
    times = pa.array([datetime(2024, 3, 14, 8, tzinfo=UTC)], pa.timestamp("ms", zone))
    pq.write_table(pa.table({"time": times, "x": [1]}), tmp_path / "log.parquet")
    assert read(tmp_path / "log.parquet", tz="Asia/Tokyo")[0].start == utc("2024-03-14 08:00") * 10**9


def test_columns_and_names_apply_to_parquet_and_frames(site, tmp_path):
    options = {"columns": "time,b", "names": "t [ms],Force [kN]"}
    assert read(parquet(tmp_path, a=[1, 2], b=[3, 4]), **options)[1] == {
        "Force [kN]": [(0, 0.001, 3), (0.001, 0.001, 4)]
    }
    site.ingest({"run": pl.read_parquet(tmp_path / "log.parquet")}, **options)
    assert site.table("channel_metrics").select("channel_name", "unit", "max").rows() == [("Force", "kN", 4)]
