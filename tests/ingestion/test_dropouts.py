"""A dropout is judged by the rate around it."""

from itertools import pairwise

import numpy as np
import pytest

from tests.ingestion.support import read, write


@pytest.fixture
def gaps(tmp_path):
    def load(steps, missing=(), **options):
        """Return the gaps of a channel that is logged after each step, but not in the `missing` rows."""
        times = np.append(0, np.cumsum(steps))
        lines = (f"{time:.4f},{'' if row in missing else row // 2},1\n" for row, time in enumerate(times))
        rows = read(write(tmp_path / "log.csv", "time [s],x,other\n" + "".join(lines)), **options)[1]["x"]
        return [(round(left[1], 4), round(right[0], 4)) for left, right in pairwise(rows) if left[1] != right[0]]

    return load


BURST = [0.1] * 10
OWN_PACE = {
    "slower": [1] * 50 + [30] * 4,
    "quicker": [60] * 3 + [0.5] * 100,
    "two slow steps": [1] * 50 + [30] * 2 + [1] * 50,
    "quick after each step": (BURST + [30] * 4 + [17]) * 5,
    "steps of any length": [*BURST, 30, 30, 4, *BURST, 30, 30, 30, *BURST, 30, *BURST, 30, 12, *BURST, 19, *BURST],
    "slower by degrees": ([0.1] * 30 + [0.5, 2, 10, 60, 300]) * 3,
    "readings in pairs": [0.01, 5] * 40,
}


@pytest.mark.parametrize("steps", OWN_PACE.values(), ids=OWN_PACE)
def test_a_logger_that_changes_its_rate_has_no_dropout(gaps, steps):
    assert gaps(steps) == []


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([60] * 200 + [0.1] * 50 + [20] + [0.1] * 50, [(12_005.1, 12_025)]),
        ([1] * 200 + [30] * 6 + [900] + [30] * 6, [(410, 1280)]),
        ([1] * 200 + [1.5] * 6 + [12] + [1.5] * 6, [(210, 221)]),
        ([1] * 200 + [2] * 6 + [50] + [2] * 6, [(214, 262)]),
        ([1] * 20 + [900] + [30] * 20, [(21, 920)]),
        ([30] * 20 + [900] + [1] * 200, [(630, 1500)]),
        ([1] * 20 + [100, 40] + [1] * 20, [(21, 120), (121, 160)]),
        (([0.5] * 20 + [50]) * 2 + [0.5] * 20, [(10.5, 60), (70.5, 120)]),
        ((BURST + [30] * 3) * 3 + [3600] + (BURST + [30] * 3) * 3, [(303, 3873)]),
    ],
)
def test_a_pause_in_steady_logging_is_one_and_the_reading_before_lasts_a_step(gaps, steps, expected):
    assert gaps(steps) == expected


def test_max_gap_overrides_the_rate(gaps):
    assert gaps([1] * 9 + [30] * 2, max_gap="20s") == [(10, 39), (59, 69)]


def test_one_channel_may_fall_silent_among_uneven_rows(gaps):
    steps = np.random.default_rng(3).exponential(2, 400).round(2) + 0.01
    assert gaps(steps) == []
    [(start, end)] = gaps(steps, missing=range(100, 300))
    assert (start, end) == (pytest.approx(steps[:99].sum() + 2, abs=2), pytest.approx(steps[:300].sum()))


def test_a_silence_as_long_as_the_slow_rate_is_a_dropout_if_the_others_go_on(gaps):
    assert gaps(([1] * 100 + [30] * 4) * 3, missing=range(21, 50)) == [(21, 50)]


@pytest.mark.parametrize("seed", range(25))
def test_exactly_the_pauses_are_found_among_changing_rates_with_jitter(gaps, seed):
    random, steps, pauses = np.random.default_rng(seed), [], []
    for rate in random.choice([0.02, 0.1, 1, 5, 30, 120], 12):
        for part in range(random.integers(1, 3)):
            if part:
                # None is as long as one of the rates, since it could then be that rate.
                pauses.append((sum(steps), rate, length := max(2, rate * random.choice([17, 70, 400]))))
                steps.append(length)
            steps += list(rate * random.uniform(0.9, 1.1, random.integers(8, 200)))
    assert gaps(steps) == [
        (pytest.approx(start + rate, abs=0.2 * rate), pytest.approx(start + length, abs=1e-3))
        for start, rate, length in pauses
    ]


@pytest.mark.parametrize("seed", range(10))
def test_readings_at_random_times_have_no_dropouts(gaps, seed):
    assert gaps(np.random.default_rng(seed).lognormal(0, 1.5, 2000) + 0.001) == []
