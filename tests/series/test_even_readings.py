"""What filters and spectra are given: the readings as they are where the clock is steady, and else read linearly."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from impulse import ImpulseError, Intervals, SampleSeries
from impulse.series.even import even_readings
from impulse.series.frequencies import hertz

S, EPOCH = 10**9, 1_750_000_000 * 10**9
NOISE = np.random.default_rng(0).normal(size=3000)
STEPS = np.arange(len(NOISE))


def at(times, values=NOISE, unit="ns"):
    return SampleSeries.from_timestamps(times, values, time_unit=unit)


def stretches(even):
    return [even.values[first:stop] for first, stop in zip(even.firsts, even.stops, strict=True)]


def test_frequencies_are_read_exactly():
    written = ["5Hz", " 1.5 kHz ", "2KHZ", "100mHz", "1MHz", "1e3 hz", 0.1, 7, np.float32(2.5), Fraction(1, 4)]
    assert [hertz(one) for one in written] == [
        5,
        1500,
        2000,
        Fraction(1, 10),
        10**6,
        1000,
        Fraction(1, 10),
        7,
        2.5,
        0.25,
    ]


@pytest.mark.parametrize("wrong", ["5", "5s", "Hz", "0Hz", "-1Hz", 0, -2, np.nan, np.inf, 10**400, True, None, [5]])
def test_what_is_no_frequency_is_refused(wrong):
    with pytest.raises(ImpulseError, match=r"^The cutoff must be"):
        hertz(wrong, "The cutoff")


@pytest.mark.parametrize(
    ("rate", "grain"),
    [(100, 1), (30, 1), (5120, 1), (5120, 10**3), (30, 10**6), (300, 10**6), (512, 10**6), (800, 10**6)],
)
def test_rounded_stamps_are_taken_as_they_are(rate, grain):
    stamps = np.rint(STEPS * S / rate / grain + 0.3).astype(np.int64) * grain
    for signal in (at(EPOCH + stamps), at(stamps / S, unit="s"), at(stamps / S + 1.75e9, unit="s")):
        for given in (None, rate):
            even = even_readings(signal, given)
            assert even.rate == rate
            assert_array_equal(*stretches(even), NOISE)


def test_a_rate_need_not_be_a_whole_number():
    assert even_readings(at(STEPS * 80, unit="ms")).rate == 12.5
    assert even_readings(at(STEPS * 10, unit="s")).rate == pytest.approx(0.1, rel=1e-12)


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_jitter_is_read_linearly_at_the_usual_rate(unit):
    tick = 1 if unit == "ms" else 10**6
    times = np.cumsum(np.random.default_rng(1).integers(9 * tick, 12 * tick, len(NOISE)))
    even = even_readings(at(times + (EPOCH if unit == "ns" else 0), unit=unit))
    assert even.rate == pytest.approx((len(times) - 1) / (times[-1] - times[0]) * 1000 * tick, rel=1e-12)
    assert_allclose(*stretches(even), np.interp(np.linspace(times[0], times[-1], len(times)), times, NOISE), atol=1e-9)


def test_a_missed_reading_is_no_rounding():
    even = even_readings(at(np.delete(STEPS, 1000) * 10, np.delete(NOISE, 1000), "ms"))
    assert even.rate == 100
    assert_allclose(*stretches(even), np.where(STEPS == 1000, (NOISE[999] + NOISE[1001]) / 2, NOISE), atol=1e-15)


def test_stretches_end_at_gaps_nan_and_infinities():
    values = NOISE.copy()
    values[[100, 105, 900]] = np.nan, np.nan, np.inf
    cut = at(STEPS * 10, values, "ms").where(Intervals([0, 20_003], [15_004, 25_000], time_unit="ms"))
    found = stretches(even_readings(cut, fewest=5))
    assert [one.tolist() for one in found] == [
        NOISE[first:stop].tolist() for first, stop in [(0, 100), (106, 900), (901, 1501), (2000, 2500)]
    ]


def test_of_readings_at_one_instant_the_last_counts():
    signal = at(np.insert(STEPS, 50, 50), np.insert(NOISE, 50, np.nan), "ms")
    assert_array_equal(*stretches(even_readings(signal)), NOISE)


def test_no_steady_rate_needs_a_rate():
    times = np.cumsum(np.random.default_rng(2).integers(1, 100, len(NOISE)))
    with pytest.raises(ValueError, match=r'no steady rate.*rate="20Hz"'):
        even_readings(at(times, unit="ms"))
    with pytest.raises(ValueError, match=r"not read at the same times.*rate="):
        even_readings(at(STEPS * 10, unit="ms") + at(STEPS * 10 + 1, unit="ms"))
    expected = np.interp(np.arange(times[0], times[-1], 100 / 3), times, NOISE)
    assert_allclose(stretches(even_readings(at(times, unit="ms"), "30Hz"))[0][: len(expected)], expected, atol=1e-9)


def test_too_little_to_tell_is_no_stretch_and_no_error():
    for signal in (at([], []), at([5], [1]), at([0, 1, 9], [1, 2, 3]), at(STEPS**2, NOISE * np.nan)):
        even = even_readings(signal, fewest=4)
        even.require_below_half(1e9, "The cutoff")
        assert not stretches(even)


def test_half_the_rate_is_refused():
    even = even_readings(at(STEPS * 80, unit="ms"))
    even.require_below_half(6.24, "The cutoff")
    with pytest.raises(ValueError, match=r"The cutoff of 6\.25 Hz must be below half the signal's rate of 12\.5 Hz"):
        even.require_below_half(6.25, "The cutoff")
