"""A planted order has its amplitude, and what cannot be measured is NaN."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import impulse as im
from tests.support.vibration import EPOCH, read_at

RATE = 2000
SECONDS = np.arange(20 * RATE) / RATE
SLOW = np.arange(-1, 210) / 10 + 0.013  # The clock of the speed.


def run_up(seconds, start=600, slope=240):
    """Return the speed in rpm and the angle in radians."""
    return start + slope * seconds, 2 * np.pi * (start * seconds + slope * seconds**2 / 2) / 60


def shaft(**ramp):
    return read_at(SLOW, run_up(SLOW, **ramp)[0])


def known(found):
    """Return the middle, in seconds, and the value of each sample that is not NaN."""
    valid = ~np.isnan(found.values)
    return ((found.tstarts - EPOCH + found.durations() / 2) / 1e9)[valid], found.values[valid]


def stretches(found):
    return (np.array((found >= 0).get_data()).reshape(-1, 2) - EPOCH) / 1e9


ANGLE = run_up(SECONDS)[1]


@pytest.mark.parametrize(("n", "amplitude"), [(0.5, 0.7), (1, 3), (2, 1.5), (4.37, 1), (9, 2)])
def test_an_order_in_a_run_up_beside_others_and_noise(n, amplitude):
    planted = {0.5: 0.7, 1: 3, 2: 1.5, 4.37: 1, 9: 2}
    x = sum(size * np.sin(order * ANGLE + order) for order, size in planted.items())
    found = read_at(SECONDS, 981 + x + np.random.default_rng(0).normal(0, 0.03, len(x))).order(n, shaft())
    assert_allclose(known(found)[1], amplitude, rtol=0.02)
    assert found.duration() > 19.3 and found.tstarts.dtype == np.int64


def test_it_follows_a_resonance_without_delay():
    def size(seconds):
        return 1 + 2 * np.exp(-(((seconds - 8) / 1.5) ** 2))

    seconds, values = known(read_at(SECONDS, size(SECONDS) * np.cos(2 * ANGLE)).order(2, shaft()))
    assert_allclose(values, size(seconds), rtol=0.002)


def test_it_equals_resampling_in_angle_and_a_fourier_sum():
    random = np.random.default_rng(1)
    tones = random.uniform([0.1, 5, 0], [1, 150, 6], (40, 3))

    def x(seconds):
        return sum(size * np.sin(2 * np.pi * hz * seconds + phase) for size, hz, phase in tones)

    found = known(read_at(SECONDS, x(SECONDS)).order(1.5, shaft(), revolutions=18))[1]
    expected = []
    for first in 2 * np.arange(len(found)):
        turns = first + np.arange(1800) / 100
        at = (np.sqrt(600**2 + 2 * 240 * 60 * turns) - 600) / 240
        expected.append(abs(np.fft.rfft(x(at) * np.hanning(1801)[:-1])[27]) / 450)
    assert len(found) > 480
    assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(("n", "revolutions"), [(2, 10), (0.13, 10), (1.25, 1)])
def test_an_offset_has_no_effect(n, revolutions):
    found = read_at(SECONDS, 1e6 + 0.01 * np.sin(n * ANGLE)).order(n, shaft(), revolutions)
    assert_allclose(known(found)[1], 0.01, rtol=1e-5)


def test_high_frequencies_are_not_folded_into_it():
    """Whatever the number of samples per revolution, one of these would come down on order 1."""
    x = sum(np.sin(2 * np.pi * 10 * order * SECONDS) for order in range(3, 100))
    assert read_at(SECONDS, x).order(1, 600).max() < 1e-6


def test_it_is_nan_from_half_the_rate_on():
    found = read_at(SECONDS, np.sin(20 * ANGLE)).order(20, shaft())
    [(_, end)] = stretches(found)
    assert 2940 < run_up(end)[0] < 3000  # Order 20 reaches 1,000 Hz there.
    assert_allclose(known(found)[1], 1, rtol=1e-4)
    nothing = read_at(SECONDS, np.sin(ANGLE)).order(100, shaft())
    assert np.isnan([*nothing.values, nothing.total(), (nothing > 1).duration()]).all()


def test_no_window_reaches_a_gap_or_nan_of_either_signal():
    x, rpm = np.sin(2 * ANGLE), run_up(SLOW)[0]
    x[4 * RATE], rpm[121] = np.nan, np.nan
    kept, polled = (SECONDS <= 8) | (SECONDS >= 9), (SLOW < 16.02) | (SLOW > 17)
    signal = read_at(SECONDS[kept], x[kept], gaps_after=[8 * RATE])
    found = signal.order(2, read_at(SLOW[polled], rpm[polled], gaps_after=[161]))
    bounds = np.array([(0, 4), (4, 8), (9, 11.913), (12.113, 16.013), (17.013, 20)])
    margins = (run_up(stretches(found))[1] - run_up(bounds)[1]) / (2 * np.pi) * [1, -1]
    assert ((margins > 4.4) & (margins < 5.7)).all()  # In revolutions.
    assert_allclose(known(found)[1], 1, rtol=1e-4)
    assert not len(found.where(im.PointsInTime([EPOCH + 8_500_000_000])))


def test_a_reversal_is_nan_and_either_direction_counts():
    found = read_at(SECONDS, 2 * np.sin(3 * run_up(SECONDS, 1200, -120)[1] + 1)).order(3, shaft(start=1200, slope=-120))
    (_, before), (after, _) = stretches(found)
    assert before < 8 and after > 12
    assert_allclose(known(found)[1], 2, rtol=1e-4)


@pytest.mark.parametrize("at_rest", [0, 0.5])
def test_a_standstill_is_nan(at_rest):
    rpm = np.interp(SECONDS, [5, 6, 14, 15], [1200, at_rest, at_rest, 1200])
    angle = 2 * np.pi * (rpm.cumsum() - rpm / 2) / 60 / RATE
    found = read_at(SECONDS, np.sin(angle)).order(1, read_at(SECONDS[::100], rpm[::100]))
    (_, before), (after, _) = stretches(found)
    assert 5 < before < 6 and 14 < after < 15
    assert_allclose(known(found)[1], 1, rtol=1e-4)


def test_jitter_a_change_of_rate_and_rounded_stamps_lose_nothing():
    uneven = SECONDS + np.random.default_rng(2).uniform(0, 0.4, len(SECONDS)) / RATE
    for seconds in (uneven, np.append(SECONDS[:9000:4], SECONDS[9000:])):
        found = read_at(seconds, np.sin(6 * run_up(seconds)[1])).order(6, shaft())
        assert_allclose(known(found)[1], 1, rtol=1e-4)
        assert len(stretches(found)) == 1
    seconds = np.arange(16_000) / 800
    rounded = read_at(seconds.round(3), np.sin(3 * run_up(seconds)[1]))
    assert_allclose(known(rounded.order(3, shaft()))[1], 1, rtol=1e-3)


def test_a_signal_of_two_clocks_needs_a_rate():
    signal = read_at(SECONDS, np.sin(ANGLE)) * read_at(SLOW + 1e-4, np.full(len(SLOW), 2))
    with pytest.raises(im.DefinitionError, match="Give the rate"):
        signal.order(1, shaft())
    assert_allclose(known(signal.order(1, shaft(), rate="2kHz"))[1], 2, rtol=0.01)


def test_float_times_and_a_speed_that_is_one_sample():
    x = im.SampleSeries.from_timestamps(SECONDS, 3 * np.sin(2 * np.pi * 50 * SECONDS), time_unit="s")
    for rpm in (im.SampleSeries([0], [20], [1500]), 1500, -1500):
        found = x.order(2, rpm)
        assert (found.min(), found.max(), found.duration()) == pytest.approx((3, 3, 19.6), rel=0.003)


@pytest.mark.parametrize("rpm", [im.SampleSeries.empty(), 0, np.nan, np.inf, 1e300])
def test_no_usable_speed_gives_no_number(rpm):
    found = read_at(SECONDS, np.sin(ANGLE)).order(1, rpm)
    assert np.isnan([found.max(), found.total()]).all()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x.order(0, rpm)", "n must be finite and above 0"),
        ("x.order('2', rpm)", "n must be a number"),
        ("x.order(2, rpm, revolutions=-1)", "revolutions must be finite"),
        ("x.order(0.05, rpm)", "less than one period of order 0.05. Give revolutions=40"),
        ("x.order(2, rpm > 0)", "takes Signal"),
        ("x.order(2, rpm, rate='1s')", "rate must be a number and Hz"),
    ],
)
def test_a_wrong_argument_is_refused_without_data(formula, message):
    with pytest.raises(im.ImpulseError, match=message):
        im.formula(formula).evaluation_type()
