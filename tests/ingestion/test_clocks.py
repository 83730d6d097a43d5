"""Several clocks in one file, stamps that do not fit, and times that need a second look."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import impulse
from impulse.errors import IngestError
from tests.ingestion.support import read, utc, write
from tests.support.binary_logs import signal, write_mdf, write_tdms

START = utc("2024-06-20 10:00:00")
GPS_START = int(START) - 315_964_800 + 18
TENTHS = np.arange(200) / 10
SECONDS = np.arange(20)


def wall(seconds, pattern="%Y-%m-%d %H:%M:%S"):
    first = datetime.fromtimestamp(START, UTC)
    return [(first + timedelta(seconds=float(second))).strftime(pattern) for second in seconds]


def fine(seconds):
    return wall(seconds, "%Y-%m-%d %H:%M:%S.%f")


def of_day(seconds):
    return wall(seconds, "%H:%M:%S")


def near(times):
    return pytest.approx(list(times), abs=1e-5, rel=0)


def changed(times, **rows):
    return [rows.get(f"_{row}", time) for row, time in enumerate(times)]


@pytest.fixture
def load(tmp_path):
    """Read a log with these columns. Unless it is among them, `x` counts the rows."""

    def load(columns, name="log.csv", above="", **options):
        columns = {**columns, "x": columns.get("x", range(len(next(iter(columns.values())))))}
        lines = [columns, *zip(*columns.values(), strict=True)]
        return read(
            write(tmp_path / name, above + "".join(",".join(map(str, line)) + "\n" for line in lines)), **options
        )

    return load


@pytest.fixture
def times(load):
    return lambda *log, **options: [row[0] for row in load(*log, **options)[1]["x"]]


AGREEING = {
    "test time and wall clock": {"Test Time [s]": 70 + TENTHS, "Date Time": wall(TENTHS)},
    "a name that says little": {"Stamp": wall(TENTHS), "Prog (s)": TENTHS},
    "Unix time": {"unixtime": (START + TENTHS).astype(int), "elapsed": TENTHS},
    "Unix milliseconds": {"timestamp": (START + TENTHS).astype(int) * 1000, "time [s]": TENTHS},
    "GPS seconds": {"GPS time [s]": (GPS_START + TENTHS).astype(int), "time [s]": TENTHS},
    "GPS seconds by another name": {"timestamp": GPS_START + TENTHS, "Date Time": wall(TENTHS)},
    "GPS seconds beside Unix time": {"time": GPS_START + TENTHS, "epoch": (START + TENTHS).astype(int)},
    "GPS week": {"GPS week": [GPS_START // 604_800] * 200, "TOW": GPS_START % 604_800 + TENTHS},
    "milliseconds called seconds": {"Time [s]": np.arange(200) * 100, "Date Time": wall(TENTHS)},
    "seconds called milliseconds": {"Time [ms]": TENTHS, "Date Time": wall(TENTHS)},
    "seconds called hours": {"Time [h]": TENTHS, "Date Time": wall(TENTHS)},
    "Unix milliseconds called seconds": {"Time [s]": int(START) * 1000 + np.arange(200) * 100, "Date": wall(TENTHS)},
    "a spreadsheet's days": {"Test Time [s]": TENTHS, "Date Time": (START + TENTHS // 1) / 86_400 + 25_569},
    "no unit": {"Time": np.arange(200) * 100, "Date Time": wall(TENTHS)},
    "zone in the coarse clock": {"Time": fine(TENTHS + 7200), "GPS time": wall(TENTHS, "%Y-%m-%dT%H:%M:%SZ")},
    "zone in the fine clock": {"Time": wall(TENTHS - 3600), "GPS time": wall(TENTHS, "%Y-%m-%dT%H:%M:%S.%fZ")},
    "zone in Unix time": {"Time": fine(TENTHS - 19_800), "epoch": (START + TENTHS).astype(int)},
    "wall clock set forward": {"Time [s]": TENTHS, "Date Time": wall(TENTHS + 500 * (TENTHS >= 12))},
    "wall clock set back": {"Time [s]": TENTHS, "Date Time": fine(TENTHS - 3600 * (TENTHS >= 12))},
    "wall clock set late": {"Time [s]": TENTHS, "Date Time": wall(TENTHS - 1.7e9 * (TENTHS < 15))},
    "wall clock stands": {"Time [s]": TENTHS, "GPS time": wall(np.where((TENTHS > 5) & (TENTHS < 15), 5, TENTHS))},
    "wall clock now and then": {
        "Time [s]": TENTHS,
        "UTC": [t if n % 10 == 0 else "" for n, t in enumerate(wall(TENTHS))],
    },
    "counter restarts": {"Time [s]": TENTHS % 7, "Date Time": fine(TENTHS)},
    "counter leaps": {"Time [s]": TENTHS + 900 * (TENTHS >= 12), "Date Time": fine(TENTHS)},
    "step time and total time": {"Time [s]": TENTHS % 7, "Total [s]": TENTHS, "Date": wall(TENTHS)},
    "other things in seconds": {"Date Time": fine(TENTHS), "Heater on [s]": TENTHS / 2, "Delay [ms]": TENTHS},
}


@pytest.mark.parametrize("columns", AGREEING.values(), ids=AGREEING)
def test_the_finest_even_clock_is_the_axis_and_the_absolute_one_dates_it(times, columns):
    assert times(columns) == near(START + TENTHS)


def test_a_test_time_is_steadier_than_a_spreadsheets_rounded_days(times):
    seconds = SECONDS * 10.003
    days = ((utc("2024-06-20 09:00") + seconds) / 86_400 + 25_569).round(6)
    assert times({"Date Time": days, "Test Time [s]": seconds}) == near(utc("2024-06-20 09:00") + seconds)


def test_the_rows_may_run_backward_in_both_clocks(times):
    assert times({"Time [s]": TENTHS[::-1], "Date Time": wall(TENTHS)[::-1]}) == near(START + TENTHS)


def test_a_time_of_day_misses_the_days_that_a_counter_shows(times):
    seconds = np.append(SECONDS, SECONDS + 2 * 86_400 + 60)
    assert times({"Time": of_day(seconds), "Elapsed [s]": seconds}, name="2024-06-20.csv") == near(START + seconds)


def test_a_fine_time_of_day_takes_its_days_from_a_coarse_clock(times):
    seconds = TENTHS + 86_400 * (TENTHS > 7.25)
    assert times({"Time": wall(seconds, "%H:%M:%S.%f"), "unix": (START + seconds).astype(int)}) == near(START + seconds)


def test_a_counter_shows_that_a_clock_has_hours_and_minutes(times):
    columns = {"Time": wall(SECONDS * 20, "%H:%M"), "Elapsed [s]": SECONDS * 20}
    assert times(columns, name="2024-06-20.csv") == near(START + SECONDS * 20)


def test_a_time_of_day_that_falls_by_hours_is_on_the_next_day(times):
    seconds = np.append(SECONDS, SECONDS + 21 * 3600)
    assert times({"Time": of_day(seconds)}, name="2024-06-20.csv") == near(START + seconds)


def test_an_hour_meter_does_not_close_a_pause(times):
    seconds = SECONDS + 500 * (SECONDS > 9)
    assert times({"Time": wall(seconds), "Running [s]": SECONDS + 0.5}) == near(START + seconds)


def test_summer_time_ends_in_one_clock_only(times):
    seconds = np.arange(0, 7200, 600.5)
    local = utc("2024-10-27 02:00") - START + seconds % 3600
    assert times({"Time [s]": seconds, "Date": wall(local)}, tz="Europe/Berlin") == near(utc("2024-10-27") + seconds)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"Test Time [s]": TENTHS * 1.5}, {"Date Time": wall(TENTHS)}, START + TENTHS * 1.5),
        ({"Device Time": fine(TENTHS)}, {"PC Time": fine(TENTHS + 400)}, START + TENTHS),
        ({"Time [s]": TENTHS}, {"Elapsed [ms]": TENTHS}, TENTHS),
        (
            {"Test Time [s]": TENTHS + 100 * (TENTHS > 9)},
            {"Date Time": wall(TENTHS + 900 * (TENTHS > 9))},
            START + TENTHS + 100 * (TENTHS > 9),
        ),
    ],
)
def test_clocks_that_disagree_are_refused_until_one_is_named(times, first, second, expected):
    with pytest.raises(IngestError, match="--time-column") as refusal:
        times(first | second)
    names = [label.partition(" [")[0] for label in first | second]
    assert all(repr(name) in str(refusal.value) for name in names)
    assert times(first | second, time_column=names[0]) == near(expected)


@pytest.mark.parametrize("seed", range(15))
def test_a_test_time_with_jitter_and_changing_rates_is_kept_exactly(times, seed):
    random = np.random.default_rng(seed)
    steps = np.repeat(random.choice([0.05, 0.4, 1, 30, 600], 8), random.integers(5, 60, 8))
    seconds = np.cumsum(steps * random.uniform(0.8, 1.2, len(steps))).round(3)
    true = random.uniform(0, 1) + seconds
    unit = random.choice([1, 1000])
    found = np.array(times({"Test Time [s]": seconds * unit, "Date Time": wall(true * (1 + 5e-5))}))
    assert found - found[0] == near(seconds - seconds[0])
    assert found[0] == pytest.approx(START + true[0], abs=1)


@pytest.mark.parametrize(
    ("label", "first", "options"),
    [
        ("GPS seconds", GPS_START, {}),
        ("gps_time", int(START), {"name": "2024-06-20.csv"}),
        ("time", GPS_START, {"above": "Date: 2024-06-20\n"}),
        ("time", GPS_START, {"time_unit": "gps"}),
        ("gps_time", int(START), {"time_unit": "unix"}),
        ("", int(START), {}),
    ],
)
def test_seconds_since_an_epoch(times, label, first, options):
    assert times({label: first + SECONDS}, **options) == near(START + SECONDS)


def test_gps_time_had_fewer_leap_seconds_before_2017(times):
    assert times({"GPS time": [1_000_000_000, 1_000_000_001]})[0] == utc("2011-09-14 01:46:25")


@pytest.mark.parametrize(
    ("numbers", "above"), [([0, 4, 7, 12, 15, 21], ""), ([0, 5, 10, 15], "Sample interval: 5 ms\n")]
)
def test_bare_numbers_that_may_be_no_seconds_are_refused(times, numbers, above):
    with pytest.raises(IngestError, match="--time-unit"):
        times({"Time": numbers}, above=above)
    assert times({"Time": numbers}, above=above, time_unit="ms") == near(np.array(numbers) / 1000)


def test_bare_numbers_are_seconds_unless_the_header_names_a_unit(times):
    assert times({"Time": [0, 1, 2, 3, 5, 6, 7, 90, 91]}) == [0, 1, 2, 3, 5, 6, 7, 90, 91]
    assert times({"Time": [0, 2, 4]}, above="Time unit: ms\n") == [0, 0.002, 0.004]


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("rig 2024-06-20 12-00-00.csv", START),
        ("rig_20240620_120000_b.csv", START),
        ("20240620120000.csv", START),
        ("2024-06-20T100000Z.csv", START),
        ("2024.06.20 12h00.csv", START),
        ("2024-06-20 at 02.30.00 PM.csv", START + 9000),
        ("2024-06-20_0012.csv", 0),
        ("2024-06-20_126100.csv", 0),
    ],
)
def test_a_name_may_give_the_start(times, name, start):
    assert times({"Time [s]": [0, 1]}, name=name, tz="Europe/Berlin") == [start, start + 1]


def test_the_file_knows_better_than_its_name(times):
    name = "2020-02-02 02-02-02.csv"
    assert times({"Time [s]": [0]}, name=name, above="Start: 2024-06-20 10:00:00\n") == [START]
    assert times({"Time": wall([0])}, name=name) == [START]
    assert times({"Time": ["00:00:00", "00:00:01"]}, name="2024-06-20 10-00-00.csv") == [START, START + 1]


STRAYS = {
    "first": (changed(wall(SECONDS), _0="2000-01-01 00:00:07"), [0]),
    "first, a day off": (changed(wall(SECONDS), _0="2024-06-19 10:00:00"), [0]),
    "first, late": (changed(wall(SECONDS), _0="2080-01-06 00:00:00"), [0]),
    "last": (changed(wall(SECONDS), _19="2099-12-31 23:59:59"), [19]),
    "last, early": (changed(wall(SECONDS), _19="1970-01-01 00:00:00"), [19]),
    "beyond nanoseconds": (changed(wall(SECONDS), _4="9999-12-31 23:59:59", _9="2200-01-01 00:00:00"), [4, 9]),
    "an hour off": (changed(wall(SECONDS), _7="2024-06-20 11:00:07"), [7]),
    "some rows on a wrong day": (wall(SECONDS + 9e6 * np.isin(SECONDS, [7, 8, 9])), [7, 8, 9]),
    "set back after some rows": (wall(SECONDS + 4e7 * (SECONDS < 3)), range(3)),
    "set after some rows": (wall(SECONDS[:6] - START) + wall(SECONDS[6:]), range(6)),
    "zeros in Unix time": (changed(START + SECONDS, _0=0, _5=0, _6=0, _19=0), [0, 5, 6, 19]),
    "all bits set": (changed(START + SECONDS, _3=2**32 - 1, _8=2.0**64), [3, 8]),
    "zeros in a time of day": (changed(of_day(SECONDS), _0="00:00:00", _5="00:00:00", _9="23:00:00"), [0, 5, 9]),
}


@pytest.mark.parametrize(("stamps", "wild"), STRAYS.values(), ids=STRAYS)
def test_a_stamp_that_does_not_fit_is_left_out_with_a_warning(load, stamps, wild):
    recording, rows = load({"Time": stamps}, name="2024-06-20.csv")
    assert [(row[0], row[2]) for row in rows["x"]] == [(START + row, row) for row in SECONDS if row not in wild]
    assert recording.file.warnings


def test_a_zero_among_seconds_is_no_restart(times):
    assert times({"Time [s]": [0, 5, 0, 15, 0, 0, 30, 35, 0]}) == [0, 5, 15, 30, 35]
    assert times({"Time [s]": [-2, -1, 0, 1, 0, 3]}) == [-2, -1, 0, 1, 3]
    assert times({"Time [s]": [0, 700, 701, 702, 703, 704]}) == [700, 701, 702, 703, 704]


def test_a_clock_that_was_mostly_not_set_is_refused(times):
    with pytest.raises(IngestError, match=r"not set.*2024-06-20 10:00:15"):
        times({"Time": wall(SECONDS[:15] - START) + wall(SECONDS[15:])})


@pytest.mark.parametrize(
    "seconds",
    [[0, 20_000, 20_001, 20_050, 20_052], [*SECONDS, *(SECONDS + 6e7)], [*SECONDS[:15], *SECONDS[16:], 15]],
    ids=["logged on change", "years apart", "a late row"],
)
def test_stamps_that_fit_are_all_kept(load, seconds):
    recording, rows = load({"Time": wall(seconds)})
    assert ([row[0] for row in rows["x"]], recording.file.warnings) == (near(START + np.sort(seconds)), [])


@pytest.mark.parametrize("spell", [wall, lambda seconds: START + seconds])
@pytest.mark.parametrize(
    "parts", [[(0, 14), (6, 20)], [(10, 20), (0, 10)], [(0, 20), (0, 20)], [(12, 20), (0, 8), (4, 15)]]
)
def test_dated_rows_are_sorted_and_a_repeat_counts_once(load, spell, parts):
    seconds = np.concatenate([np.arange(*part) for part in parts])
    recording, rows = load({"Time": spell(seconds), "x": seconds, "state": [f"s{second // 5}" for second in seconds]})
    assert [(row[0], row[2]) for row in rows["x"]] == [(START + second, second) for second in SECONDS]
    assert [channel.sample_count for channel in recording.channels] == [20, 20]


def test_overlapping_exports_with_a_coarse_clock(times):
    rows = np.r_[0:125, 83:200]
    assert times({"Time": wall(TENTHS[rows]), "x": rows}) == near(START + TENTHS)
    assert times({"Time": wall(TENTHS[rows]), "Test Time": TENTHS[rows], "x": rows}) == near(START + TENTHS)


def test_rows_that_are_doubled_count_once(times):
    assert times({"Time": wall(SECONDS.repeat(2)), "x": SECONDS.repeat(2)}) == near(START + SECONDS)


def test_of_two_values_for_one_time_the_later_holds(load):
    rows = load({"Time": wall([0, 1, 2] * 2)})[1]["x"]
    assert [row for row in rows if row[1] > row[0]] == [(START, START + 1, 3), (START + 1, START + 2, 4)]


def test_the_end_of_summer_time_needs_the_zone(times):
    stamps = [f"2024-10-27 02:{minute:02}:00" for minute in range(0, 60, 10)] * 2
    with pytest.raises(IngestError, match="--tz"):
        times({"Time": stamps})
    assert times({"Time": stamps}, tz="Europe/Berlin") == near(utc("2024-10-27") + 600 * np.arange(12))


@pytest.mark.parametrize("label", ["Time", "Hour_Minute", "CET"])
def test_hours_and_minutes_in_one_number(times, label):
    found = times({"Year": [2023] * 3 + [2024], "DOY": [365] * 3 + [1], label: [2330, 2345, 2400, 15]})
    assert found == near(utc("2023-12-31 23:30") + 900 * np.arange(4))


def test_a_time_of_day_may_name_its_zone(times):
    assert times({"Date": ["2024-06-20"], "Time": ["12:00:00+02:00"]}, tz="Asia/Tokyo") == [START]


def test_a_column_may_name_the_zone(times):
    assert times({"Time": wall([7200, 3601]), "Time zone": ["+02:00", "CET"]}, tz="Asia/Tokyo") == [START, START + 1]


def test_the_name_is_better_than_a_wall_clock_that_was_never_set(times):
    columns = {"Time [s]": TENTHS, "Date Time": wall(TENTHS - START)}
    assert times(columns, name="2024-06-20 10-00-00.csv") == near(START + TENTHS)


def test_parts_of_a_second_may_be_constant(times):
    assert times({"Stamp": wall(SECONDS), "Time [us]": [250_000] * 20}) == near(START + SECONDS + 0.25)


@pytest.mark.parametrize("kind", ["frame", "Parquet"])
def test_typed_columns_check_each_other(tmp_path, kind):
    stamps = pl.Series(wall(TENTHS + 7200)).str.to_datetime(time_zone="Europe/Berlin")
    source = pl.DataFrame({"when": stamps, "time [s]": np.arange(200) * 100, "x": range(200)})
    if kind == "Parquet":
        source.write_parquet(source := tmp_path / "log.parquet")
    impulse.ingest(source, "my.silver", warehouse=tmp_path / "warehouse")
    samples, listed = (
        pl.read_delta(f"{tmp_path}/warehouse/my/silver/{one}") for one in ("channels", "channel_metrics")
    )
    starts = samples.join(listed.filter(channel_name="x"), on="channel_id")["tstart"].sort()
    assert starts.to_list() == [int(START) * 10**9 + row * 10**8 for row in range(200)]


@pytest.mark.parametrize(
    "clocks",
    [
        {"Stamp": np.array(wall(TENTHS), "datetime64[us]"), "Time": TENTHS},
        {"Stamp": np.array(wall(TENTHS), "datetime64[us]"), "Time": np.arange(200) * 100},
        {"GPS time": GPS_START + TENTHS},
    ],
)
def test_clocks_in_tdms(tmp_path, clocks):
    channels = [("g", name, values) for name, values in (clocks | {"x": np.arange(200)}).items()]
    assert [row[0] for row in read(write_tdms(tmp_path / "log.tdms", channels))[1]["g/x"]] == near(START + TENTHS)


def test_gps_time_dates_an_mdf_file_whose_clock_was_not_set(tmp_path):
    gps = np.where(TENTHS < 3, 0, GPS_START + TENTHS // 1)
    groups = [signal("GPS_Time", gps, TENTHS)], [signal("x", SECONDS, SECONDS + 0.5)]
    rows = read(write_mdf(tmp_path / "log", *groups, start=datetime(1980, 1, 1, tzinfo=UTC)))[1]
    assert [row[0] for name in rows if name.endswith("x") for row in rows[name]] == near(START + SECONDS + 0.5)


def test_a_stray_zero_and_a_change_of_rate_in_mdf(tmp_path):
    seconds = np.r_[1:9, 0, 10:20, 50:200:30].astype(float)
    recording, rows = read(
        write_mdf(tmp_path / "log", [signal("x", seconds, seconds)], start=datetime.fromtimestamp(START, UTC))
    )
    assert [(row[0] - START, row[2]) for row in next(iter(rows.values()))] == [(at, at) for at in seconds if at]
    assert (recording.channels[0].dropout_count, len(recording.file.warnings)) == (0, 1)
