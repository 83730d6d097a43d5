"""Spectra equal SciPy's, at any rate and around whatever is unknown."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import welch

import impulse as im
from tests.support.vibration import pooled, read_at

NOISE = np.random.default_rng(0).normal(5, 2, 150_000)


def at_rate(rate, values, **options):
    return read_at(np.arange(len(values)) / rate, values, **options)


def rms(found):
    return np.sqrt(found.density.sum() * found.frequency[1])


@pytest.mark.parametrize(("rate", "resolution"), [(1000, 1), (5120, 2.5), (30, 0.1), (101, 1), (1000, 0.01), (10, 2.5)])
def test_a_steady_signal_has_the_density_of_scipy(rate, resolution):
    length = round(rate / resolution)
    frequency, density, segments = at_rate(rate, NOISE).spectrum(f"{resolution}Hz")
    assert_allclose([frequency, density], welch(NOISE, rate, nperseg=length), rtol=1e-9)
    assert segments == (len(NOISE) - length // 2) // (length - length // 2)


def test_no_segment_holds_a_gap_nan_or_infinity():
    values = NOISE[:3000].copy()
    values[[700, 760, 1999]] = np.nan, np.inf, np.nan
    found = at_rate(100, values, gaps_after=[1234, 2099]).spectrum()
    expected = pooled(
        [values[a:b] for a, b in [(0, 700), (761, 1235), (1235, 1999), (2000, 2100), (2100, 3000)]], 100, 100
    )
    assert_allclose(found[:2], expected[:2], rtol=1e-9)
    assert found.segments == expected[2] == 13 + 8 + 14 + 1 + 17


@pytest.mark.parametrize(("rate", "resolution", "finer"), [(1000, 3, 3), (102.4, 1, 5), (250, 4, 2), (30, 0.7, 7)])
def test_the_lines_are_multiples_of_a_resolution_that_does_not_divide_the_rate(rate, resolution, finer):
    """SciPy reaches the same lines by padding with zeros, among `finer` times as many."""
    found = at_rate(rate, NOISE).spectrum(resolution)
    frequency, density = welch(NOISE, rate, nperseg=round(rate / resolution), nfft=round(finer * rate / resolution))
    assert_array_equal(found.frequency, np.round(np.arange(len(frequency[::finer])) * resolution, 9))
    assert_allclose(found.density, density[::finer], rtol=1e-7)
    assert rms(found) == pytest.approx(2, rel=0.02)


def test_a_clock_that_runs_a_little_fast_keeps_a_tone_on_its_line():
    seconds = np.arange(100_000) / 1003.7
    found = read_at(seconds, 4 * np.sin(2 * np.pi * 400 * seconds)).spectrum()
    assert found.frequency[found.density.argmax()] == 400
    assert (found.density.max(), rms(found)) == pytest.approx((8 / 1.5, 8**0.5), rel=1e-3)  # Hann is 1.5 lines wide.


def jittered(count, rate):
    return (np.arange(count) + np.append(0, np.random.default_rng(1).uniform(-0.2, 0.2, count - 1))) / rate


def test_a_clock_with_jitter_is_read_linearly():
    seconds = jittered(5000, 100)
    signal = read_at(seconds, NOISE[:5000])
    grid = np.arange(0, seconds[-1], 0.01)
    expected = welch(np.interp(grid, seconds, NOISE[:5000]), 100, nperseg=100)
    assert_allclose(signal.spectrum(rate="100Hz")[:2], expected, rtol=1e-5)
    tone = read_at(seconds, np.sin(2 * np.pi * 3 * seconds)).spectrum()
    assert (tone.frequency[tone.density.argmax()], rms(tone)) == pytest.approx((3, 0.5**0.5), rel=0.01)


@pytest.mark.parametrize("seconds", [np.arange(20_000) / 1000, jittered(20_000, 1000)])
def test_a_rate_neither_folds_frequencies_down_nor_makes_any_up(seconds):
    signal = read_at(seconds, np.sin(2 * np.pi * 10 * seconds) + np.sin(2 * np.pi * 130 * seconds))
    low = signal.spectrum(rate="100Hz")
    assert low.frequency[-1] == 50 and low.density[30] < 1e-4 * low.density[10]
    assert rms(low) == pytest.approx(0.5**0.5, rel=0.002)
    assert signal.spectrum(rate="8kHz").frequency[-1] in (499, 500)


def test_a_signal_with_no_steady_rate_needs_one():
    seconds = np.random.default_rng(2).exponential(0.002, 20_000).cumsum()
    signal = read_at(seconds, np.sin(2 * np.pi * 5 * seconds))
    with pytest.raises(im.DefinitionError, match="no steady rate"):
        signal.spectrum()
    assert rms(signal.spectrum(rate="50Hz")) == pytest.approx(0.5**0.5, rel=0.01)


@pytest.mark.parametrize("rate", [None, "100Hz"])
@pytest.mark.parametrize(
    "signal",
    [at_rate(100, NOISE[:99]), at_rate(100, [np.nan] * 500), read_at([0, 0.001, 0.1], [1, 2, 3]), read_at([0], [1])],
)
def test_no_whole_segment_gives_no_lines(signal, rate):
    frequency, density, segments = signal.spectrum(rate=rate)
    assert (len(frequency), len(density), segments) == (0, 0, 0)


def test_an_overflow_is_infinite():
    assert np.isposinf(at_rate(10, [1.7e308, 1.7e308, -1.7e308] * 9).spectrum().density).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["50Hz"], "50 Hz must be below half the signal's rate of 100 Hz"),
        (["0.00001Hz"], "more than 2,000,000 lines"),
        (["0.001Hz", "1MHz"], "more than 2,000,000 lines"),
        (["1s"], "resolution must be a number and Hz"),
        ([0], "above 0"),
    ],
)
def test_a_resolution_that_cannot_be_had_is_refused(arguments, message):
    with pytest.raises(im.DefinitionError, match=message):
        at_rate(100, NOISE[:500]).spectrum(*arguments)


def test_the_segments_of_a_long_signal_are_not_held_at_once():
    signal = at_rate(1000, np.tile(NOISE, 10))
    signal.spectrum()
    tracemalloc.start()
    signal.spectrum()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.5 * signal.values.nbytes  # The segments and their transforms would take four times the values.
