import numpy as np
import pytest

from impulse.errors import IngestError
from tests.ingestion.support import read, utc, write


@pytest.fixture
def samples(tmp_path):
    def load(times, values=None, name="log.csv", **options):
        rows = "".join(f"{time},{value}\n" for time, value in zip(times, values or range(len(times)), strict=True))
        return read(write(tmp_path / name, "time [s],x\n" + rows), **options)[1]["x"]

    return load


def starts(rows):
    return [(start, value) for start, _, value in rows]


def gaps(rows):
    return [(before[1], after[0]) for before, after in zip(rows, rows[1:], strict=False) if before[1] != after[0]]  # noqa: RUF007


def test_a_small_backward_step_is_sorted(samples):
    assert starts(samples([0, 0.1, 0.3, 0.2, 0.4])) == [(0, 0), (0.1, 1), (0.2, 3), (0.3, 2), (0.4, 4)]


@pytest.mark.parametrize("step", [1, 1 / 64])
def test_laps_follow_one_another(samples, step):
    lap = [step * count for count in range(20)]
    assert starts(samples(lap * 3)) == [(step * count, count) for count in range(60)]


def test_laps_keep_the_channels_of_a_long_table_together(tmp_path):
    lap = "0,a,{0}\n1,a,{0}\n1,b,{0}\n2,a,{0}\n"
    rows = read(write(tmp_path / "log.csv", "t,name,value\n" + lap.format(1) + lap.format(2)))[1]
    assert rows == {"a": [(0, 3, 1), (3, 5, 2)], "b": [(1, 4, 1), (4, 4, 2)]}


def test_one_wild_stamp_is_no_restart(samples):
    assert starts(samples([100, 101, 0, 103, 104])) == [(100, 0), (101, 1), (103, 3), (104, 4)]


def test_the_last_of_equal_stamps_holds(samples):
    assert samples([0, 1, 1, 2, 3], [5, 6, 9, 7, 7]) == [(0, 1, 5), (1, 1, 6), (1, 2, 9), (2, 3, 7)]


def test_a_coarse_clock_spreads_its_readings(samples):
    assert [start for start, *_ in samples([0, 0, 1, 1, 1, 1, 2, 2])] == [0, 0.5, 1, 1.25, 1.5, 1.75, 2, 2.5]


def test_midnight_moves_to_the_next_day(samples):
    midnight = utc("2024-03-01")
    rows = samples(["23:59:59.5", "00:00:00.0", "23:59:59.75", "00:00:00.5"], name="2024-02-29.csv")
    assert starts(rows) == [(midnight - 0.5, 0), (midnight - 0.25, 2), (midnight, 1), (midnight + 0.5, 3)]


def test_midnight_may_pass_between_the_header_and_the_first_row(tmp_path):
    recording, _ = read(write(tmp_path / "log.csv", "Start: 2024-02-29 23:59:58\nt,x\n00:00:03,1\n"))
    assert recording.start == utc("2024-03-01 00:00:03") * 10**9


def test_a_time_of_day_without_a_date_counts_from_zero(samples):
    assert starts(samples(["08:00:00", "08:00:01"])) == [(0, 0), (1, 1)]


def test_file_order_settles_the_repeated_hour(samples):
    clock = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    rows = samples([f"2024-10-27 {time}:00" for time in clock], tz="Europe/Berlin")
    assert starts(rows) == [(utc("2024-10-26 23:30") + 1800 * count, count) for count in range(6)]


def test_a_skipped_hour_is_no_pause_and_a_time_in_it_is_refused(samples):
    first, second = samples(["2024-03-31 01:59:59", "2024-03-31 03:00:00"], tz="Europe/Berlin")
    assert second[0] - first[0] == 1
    with pytest.raises(IngestError, match="--tz"):
        samples(["2024-03-31 02:30:00"], tz="Europe/Berlin")


@pytest.mark.parametrize("values", [None, [7] * 8])
@pytest.mark.parametrize(
    ("max_gap", "expected"), [(None, [(2, 60)]), ("inf", []), ("2min", []), ("2s", [(2, 60), (61, 64)])]
)
def test_a_dropout_is_a_gap(samples, values, max_gap, expected):
    assert gaps(samples([0, 0.5, 1, 1.5, 60, 60.5, 64, 64.5], values, max_gap=max_gap)) == expected


def test_a_pause_under_a_second_is_no_dropout(samples):
    assert gaps(samples([0, 0.01, 0.02, 0.03, 0.9, 0.91])) == []


def test_a_channel_logged_on_change_holds_its_value(samples):
    assert gaps(samples([0, 2, 5, 9, 300, 303])) == []
    random = np.random.default_rng(1)
    irregular = np.cumsum([*random.exponential(2, 200), 900, 1]).round(3)
    assert gaps(samples(irregular)) == []
    polled = np.cumsum([*random.choice([0.1, 0.2, 0.5], 500, p=[0.85, 0.1, 0.05]), 60, 0.1]).round(1)
    assert gaps(samples(polled, [count % 40 for count in range(len(polled))])) == []


def test_a_channel_has_no_value_before_its_first_reading(tmp_path):
    rows = read(write(tmp_path / "log.csv", "t,a,b\n0,1,\n0.07,1,5\n0.08,1,6\n0.09,1,6\n0.2,1,\n"))[1]
    assert rows == {"a": [(0, 0.2, 1)], "b": [(0.07, 0.08, 5), (0.08, 0.09, 6)]}
