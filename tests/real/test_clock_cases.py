"""The small logs whose trouble is their time, against the readings that their README gives."""

from itertools import pairwise

import polars as pl
import pytest

import impulse
from impulse.errors import IngestError
from tests.ingestion.support import read, utc
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared
CASES = SHARED / "cases"
BARE = "bare-milliseconds 2025-03-14 09-15-30.csv"


@pytest.mark.parametrize(
    ("file", "channel", "start", "seconds", "readings", "warns"),
    [
        ("test-seconds.txt", "Amps", "09:00:00.8", 0.4, 5, False),
        ("unix-beside-test-time.csv", "Volts", "09:00:00", 2.8, 8, False),
        ("wrong-time-unit.csv", "Flow", "09:00:00", 6, 13, False),
        ("zone-in-other-clock.csv", "Flow", "07:00:00.25", 5, 6, False),
        ("wild-first-stamp.csv", "Flow", "09:00:00", 9, 10, True),
        ("pasted-exports.csv", "Flow", "09:00:00", 9, 10, False),
        ("unnamed-unix-time.csv", "Bath", "09:00:00", 40, 5, False),
        ("year-day-hhmm.csv", "Wind", "08:58:00", 240, 5, False),
    ],
)
def test_evenly_spaced_readings(file, channel, start, seconds, readings, warns):
    recording, rows = read(CASES / file)
    [own] = [own for name, own in rows.items() if name.startswith(channel)]
    expected = [utc(f"2025-03-14 {start}") + seconds * count / (readings - 1) for count in range(readings)]
    assert [row[0] for row in own] == pytest.approx(expected, abs=1e-6, rel=0)
    assert [row[2] for row in own] == sorted({row[2] for row in own})
    assert bool(recording.file.warnings) == warns


def test_two_rates_keep_the_whole_charge():
    rows = read(CASES / "two-rates.csv")[1]["load [A]"]
    assert sum(end - start for start, end, _ in rows) == 157
    assert sum((end - start) * amperes for start, end, amperes in rows) / 3600 == 0.5


def test_zero_stamps():
    recording, rows = read(CASES / "zero-stamps.csv")
    assert [row for row in rows["load [A]"] if row[1] > row[0]] == [
        (0, 40, 0),
        (40, 70, -30),
        (70, 100, 0),
        (100, 110, 20),
    ]
    assert recording.file.warnings


def test_bare_milliseconds(tmp_path):
    with pytest.raises(IngestError, match="--time-unit"):
        impulse.ingest(CASES / BARE, "my.silver", warehouse=tmp_path)
    impulse.ingest(CASES / BARE, "my.silver", warehouse=tmp_path, time_unit="ms")
    start, stop = pl.read_delta(f"{tmp_path}/my/silver/container_metrics").select("start_ts", "stop_ts").row(0)
    assert (start, stop - start) == (utc("2025-03-14 09:15:30") * 10**9, 52 * 10**6)


@pytest.mark.parametrize("trip", ["2017-07-13_Seat_Leon_RT_KA_Stau_Messfehler", "2017-07-14_Seat_Leon_KA_KA_Frei"])
def test_every_step_over_a_second_is_a_dropout_in_a_stuttering_drive(trip):
    path = SHARED / "data" / "kit-obd" / f"{trip}.csv"
    times = [utc(f"{trip[:10]} {line[:12]}") for line in path.read_text("utf-8").splitlines()[1:]]
    expected = [time for left, right in pairwise(times) if right - left > 1 for time in (left + 0.09, right)]
    rows = read(path)[1]["Engine RPM [RPM]"]
    gaps = [time for left, right in pairwise(rows) if left[1] != right[0] for time in (left[1], right[0])]
    assert gaps == pytest.approx(expected, abs=1e-6, rel=0)
