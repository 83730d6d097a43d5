"""Resampling, moving windows, filters and repairs, against brute force, NumPy and SciPy."""

import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import butter, sosfiltfilt

import impulse
from impulse import ImpulseError, Intervals, SampleSeries
from tests.support.signals import channel, evaluate, rows, signal

S, MS, EPOCH, NAN = 10**9, 10**6, 1_750_000_000 * 10**9, math.nan
NOISE = np.random.default_rng(0).normal(size=4000)


def at_100_hz(values):
    return SampleSeries.from_timestamps(EPOCH + np.arange(len(values)) * 10 * MS, values, time_unit="ns")


def rough(seed):
    """A signal with two rates, jitter, equal neighbours, NaN, gaps and a closing sample."""
    random = np.random.default_rng(seed)
    steps = np.repeat(random.choice([10 * MS, 70 * MS], 10), 25) + random.integers(0, MS, 250) * (seed % 2)
    gaps = (random.random(250) < 0.03) * random.choice([5 * MS, 40 * MS, S], 250)
    starts = EPOCH + np.cumsum(steps + gaps) - steps
    values = np.round(random.normal(size=250) * random.choice([1, 100]))
    values[np.repeat(random.random(125) < 0.08, 2)] = NAN
    return SampleSeries(starts, np.append((starts + steps)[:-1], starts[-1]), values, time_unit="ns")


def median_nearest(own, values, weights):
    order = np.argsort(values)
    middle = [np.searchsorted(2 * np.cumsum(weights[order]), weights.sum(), side) for side in ("left", "right")]
    lower, upper = values[order][middle]
    return np.fmin(np.fmax(own, lower), upper)


def brute_force(x, statistic, window, align):
    found = []
    for time, own in zip(x.tstarts, x.values, strict=True):
        start, end = (time - window // 2, time + window // 2) if align == "center" else (time - window, time)
        weights = (np.minimum(x.tends, end) - np.maximum(x.tstarts, start)).clip(0) * ~np.isnan(x.values)
        values, weights = x.values[weights > 0], weights[weights > 0]
        instants = [x.values[-1]] if x.tstarts[-1] < end else []
        if 2 * weights.sum() < window:
            found.append(NAN)
        elif statistic in ("min", "max"):
            found.append(getattr(np, f"nan{statistic}")([*values, own, *instants]))
        elif statistic == "median":
            found.append(median_nearest(own, values, weights))
        else:
            power = 2 if statistic == "rms" else 1
            found.append(np.average(values**power, weights=weights) ** (1 / power))
    return found


@pytest.mark.parametrize("align", ["center", "trailing"])
@pytest.mark.parametrize("statistic", ["mean", "rms", "min", "max", "median"])
def test_moving_statistics_are_those_of_each_window(statistic, align):
    for seed, window in enumerate([4, 20, 40, 50, 140, 400, 1000, 3000, 9000, 10**6]):
        x = rough(seed)
        found = getattr(x, f"moving_{statistic}")(f"{window}ms", align=align)
        assert_array_equal([found.tstarts, found.tends], [x.tstarts, x.tends])
        assert_allclose(found.values, brute_force(x, statistic, window * MS, align), rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("statistic", ["mean", "min", "max", "median"])
def test_float_times_have_the_same_windows(statistic):
    floats = SampleSeries.from_timestamps(np.arange(500) * 0.01, NOISE[:500], time_unit="s")
    expected = brute_force(at_100_hz(NOISE[:500]), statistic, 100 * MS, "center")
    assert_allclose(getattr(floats, f"moving_{statistic}")("100ms").values, expected, atol=1e-9)


def test_a_moving_mean_loses_nothing_to_an_offset_a_spike_or_an_infinity():
    values = 1e9 + np.random.default_rng(1).normal(size=400_000)
    values[[1000, 50_000, 50_001]] = 1e30, np.inf, -np.inf
    found = at_100_hz(values).moving_mean("200s").values
    for k in (11_001, 40_000, 60_002, 389_999):
        assert found[k] == pytest.approx(math.fsum(values[k - 10_000 : k + 10_000]) / 20_000, rel=3e-16)
    assert_allclose(found[[11_000, 40_001, 50_000, 60_001]], [5e25, np.inf, NAN, -np.inf])
    assert_array_equal(at_100_hz([1e200, *[3] * 9]).moving_rms("40ms").values[2:], [np.inf, *[3] * 7])


def test_the_mean_of_a_constant_is_exactly_that():
    x = rough(1) * 0 + 0.1
    for found in (x.moving_mean("333ms"), x.moving_rms("333ms"), x.resample("7Hz", method="mean")):
        assert found.min() == found.max() == 0.1


def test_a_moving_median_moves_no_step_and_no_ramp():
    values = [*[0] * 20, *[9] * 20, *range(9, 40), *[40] * 20, *range(40, 9, -1), *[0] * 20]
    assert at_100_hz(values).moving_median("100ms").values.tolist() == values


def test_despiking_changes_the_spikes_alone():
    clean = np.repeat([0.0, 50, 20, 90], 1000) + NOISE / 10
    spiky = clean.copy()
    spiky[[7, 500, 501, 1700, 2500, 3000 + 30]] = 30, -40, -40, np.inf, NAN, 0
    found = at_100_hz(spiky).despike("100ms", 2).values
    changed = np.flatnonzero(~np.isclose(found, spiky, rtol=0, atol=0, equal_nan=True))
    assert changed.tolist() == [7, 500, 501, 1700, 3030]
    assert found[changed].tolist() == [np.median([*spiky[k - 5 : k + 5], spiky[k]]) for k in changed]


def test_despiking_keeps_what_it_cannot_judge():
    assert at_100_hz([1, 99, 1]).despike("1s", 2).values.tolist() == [1, 99, 1]
    assert np.isnan(at_100_hz(NOISE).despike("1s", NAN).total())


def test_only_short_unknown_times_are_filled():
    x = signal((0, 1, NAN), (1, 2, 1), (3, 4, NAN), (5, 6, 2), (6, 10, NAN), (10, 11, 3), (15, 16, 4), (16, 17, NAN))
    assert rows(x.fill_gaps(3).sparse()) == [(0, 1, "nan"), (1, 5, 1), *rows(x)[3:]]
    assert rows(x.fill_gaps(math.inf).sparse()) == [(0, 1, "nan"), (1, 5, 1), (5, 10, 2), (10, 15, 3), *rows(x)[-2:]]
    assert rows(x.fill_gaps(0)) == rows(x)
    assert rows(x.classify([0, 2, 9], ["low", "high"]).fill_gaps(3) == "low") == [(1, 5)]


def test_a_filled_gap_has_the_readings_of_the_clock():
    whole, held = at_100_hz(NOISE), NOISE.copy()
    held[1000:2000] = held[999]
    kept = np.r_[:1000, 2000:4000]
    dropout = SampleSeries(whole.tstarts[kept], whole.tends[kept], NOISE[kept], time_unit="ns")
    for x in (dropout, whole.where(dropout > -9), at_100_hz(np.where(held == NOISE, NOISE, NAN))):
        filled = x.fill_gaps("10s")
        for twin in (filled, SampleSeries.deserialize(filled.serialize())):
            assert_array_equal(twin.readings().values, held)
            assert_allclose(twin.lowpass("5Hz").values, sosfiltfilt(butter(4, 5, fs=100, output="sos"), held))


def test_a_filled_cut_that_ends_between_readings_is_on_no_clock():
    cut = at_100_hz(NOISE).where(Intervals([EPOCH, EPOCH + 2009 * MS], [EPOCH + S, EPOCH + 3 * S], time_unit="ns"))
    filled = cut.fill_gaps("2s")
    assert filled.readings().values.tolist() == [*NOISE[:100], *[NOISE[99]] * 101, *NOISE[200:300]]
    with pytest.raises(ValueError, match="over="):
        filled.derivative()


def test_a_rate_does_not_drift():
    hours = SampleSeries([EPOCH], [EPOCH + 10 * 3600 * S], [1], time_unit="ns")
    times = hours.resample("30Hz").tstarts
    assert_array_equal(times, EPOCH + (np.arange(1_080_000) * S + 15) // 30)
    times = hours.resample("29.97Hz").tstarts
    assert [times[k] - EPOCH for k in (1, 999_999)] == [round(k * S / Fraction("29.97")) for k in (1, 999_999)]


@pytest.mark.parametrize("method", ["hold", "linear", "mean"])
def test_a_rate_and_its_step_are_one_grid(method):
    assert rows(rough(1).resample("40Hz", method)) == rows(rough(1).resample("25ms", method))
    seconds = signal((0, 2, 1), (2, 3, 5), (3, 3, 7), time_unit="s")
    assert rows(seconds.resample("4Hz", method)) == rows(seconds.resample("250ms", method))


@pytest.mark.parametrize("seed", range(4))
def test_resampling_by_each_method(seed):
    x = rough(seed)
    held, linear, mean = (x.resample("30Hz", method) for method in ("hold", "linear", "mean"))
    grid = [
        time
        for first, last in x.continuous_interval_indices
        for k in range(1000)
        if (time := x.tstarts[first] + round(k * S / 30)) < x.tends[last]
    ]
    assert mean.tstarts.tolist() == grid == held.tstarts.tolist()[: len(grid)]
    for k, (start, end, found) in enumerate(mean.get_data()):
        i = np.searchsorted(x.tstarts, start, "right") - 1
        change = x.values[i + 1] - x.values[i] if x.tstarts[i + 1] == x.tends[i] else NAN
        between = x.values[i] + np.nan_to_num(change) * (start - x.tstarts[i]) / (x.tends[i] - x.tstarts[i])
        weights = (np.minimum(x.tends, end) - np.maximum(x.tstarts, start)).clip(0) * ~np.isnan(x.values)
        average = np.average(np.nan_to_num(x.values), weights=weights) if weights.any() else NAN
        assert_allclose([held.values[k], linear.values[k], found], [x.values[i], between, average], atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_a_slope_over_a_window_reads_linearly_within_a_stretch(seed):
    x, expected = rough(seed), np.full(250, NAN)
    apart = np.flatnonzero((x.tstarts[1:] > x.tends[:-1]) | np.isnan(np.diff(x.values))) + 1
    for stretch in np.split(np.arange(250), apart):
        times, values = x.tstarts[stretch] - EPOCH, x.values[stretch]
        ends = [np.interp(times + side * 45 * MS, times, values, NAN, NAN) for side in (-1, 1)]
        expected[stretch] = (ends[1] - ends[0]) / 0.09 * 60
    assert_allclose(x.derivative("min", over="90ms").values, expected, rtol=1e-9, atol=1e-6)


def test_a_cut_between_two_readings_moves_neither():
    cut = at_100_hz(np.arange(100)).where(Intervals([EPOCH + 7 * MS], [EPOCH + 503 * MS], time_unit="ns"))
    slope = cut.derivative(over="25ms")
    assert slope.min() == slope.max() == pytest.approx(100)
    assert_allclose(cut.resample("100Hz", "linear").values, np.arange(50) + 0.7)


FILTERS = {
    "lowpass('5Hz')": (4, 5, "lowpass"),
    "lowpass(12.5, order=1)": (1, 12.5, "lowpass"),
    "highpass('500mHz', 3)": (3, 0.5, "highpass"),
    "bandpass('2Hz', '0.02kHz')": (4, [2, 20], "bandpass"),
    "bandpass(2, 20, order=3, rate='100Hz')": (3, [2, 20], "bandpass"),
    "cfc(10)": (2, 20.775, "lowpass"),
}


@pytest.mark.parametrize("call", FILTERS)
def test_each_stretch_is_filtered_alone_as_scipy_does(call):
    lengths = [*range(1, 40), *[50] * 5, 300_000, 1000]
    stretches = [100 * k + np.random.default_rng(k).normal(size=length) for k, length in enumerate(lengths)]
    sections, expected = butter(*FILTERS[call], fs=100, output="sos"), []
    for stretch in stretches:
        try:
            expected += [sosfiltfilt(sections, stretch), [NAN]]
        except ValueError:  # Too short.
            expected += [stretch * NAN, [NAN]]
    expected, x = np.concatenate(expected), at_100_hz(np.concatenate([[*stretch, NAN] for stretch in stretches]))
    found = eval(f"x.{call}")
    assert_array_equal(found.tstarts, x.tstarts)
    assert_allclose(found.values, expected, rtol=1e-12)
    x = x.where(x > -9)
    assert_allclose(eval(f"x.{call}").values, expected[np.searchsorted(found.tstarts, x.tstarts)], rtol=1e-12)


def test_a_clock_with_jitter_is_resampled_once_and_keeps_its_unknown_time():
    times = np.cumsum(np.random.default_rng(2).integers(8 * MS, 12 * MS, len(NOISE)))
    values, rate = np.where(np.arange(len(NOISE)) == 1500, NAN, NOISE), S / np.diff(times).mean()
    x = SampleSeries.from_timestamps(EPOCH + times, values, time_unit="ns")
    found, expected = x.lowpass("9Hz").highpass("1Hz"), []
    for first, stop, end in ((0, 1500, times[1500]), (1501, 4000, times[-1])):
        even = np.interp(np.arange(times[first], end, S / rate), times[first:stop], values[first:stop])
        low = sosfiltfilt(butter(4, 9, fs=rate, output="sos"), even)
        expected.extend(sosfiltfilt(butter(4, 1, "highpass", fs=rate, output="sos"), low))
    assert_allclose(found.values[~np.isnan(found.values)], expected, atol=1e-7)
    assert rows(found > -9) == [(EPOCH + times[0], EPOCH + times[1500]), (EPOCH + times[1501], EPOCH + times[-1])]


def test_a_filter_leaves_its_input_alone():
    x = at_100_hz(NOISE)
    low = x.lowpass("5Hz")
    low.tstarts += 1
    assert rows(x) == rows(at_100_hz(NOISE))


def test_the_lowest_cutoff_has_its_gain():
    assert_allclose(at_100_hz(np.full(100, 7.0)).lowpass("0.1mHz").values, 7, rtol=1e-4)


@pytest.mark.parametrize("call", ["lowpass('5Hz')", "moving_mean('1s')", "moving_max('1s')", "derivative(over='1s')"])
def test_too_short_a_recording_has_no_totals(call):
    found = eval(f"x.{call}", {"x": at_100_hz([1, 2, 3])})
    assert np.isnan([found.total(), (found > 0).duration(), (found > 0).count()]).all()


def test_arguments_may_be_numbers_of_the_container():
    x, data = channel("x"), {"x": at_100_hz(NOISE)}
    lazy = [x.lowpass(x.rate() / 20), x.despike("1s", 2 * x.std()), x.cfc(x.rate() / 10, rate=x.rate())]
    eager = [data["x"].lowpass(5), data["x"].despike("1s", 2 * NOISE[:-1].std()), data["x"].cfc(10)]
    assert list(map(rows, evaluate(lazy, data, data["x"].tick))) == list(map(rows, eager))
    assert list(map(len, evaluate(lazy, {}, data["x"].tick))) == [0, 0, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("lowpass('5s')", 'cutoff must be a number and Hz.*"5Hz"'),
        ("lowpass(0)", "above 0"),
        ("lowpass(5, order=0)", "whole number from 1 to 20"),
        ("lowpass(5, order=2.5)", "whole number"),
        ("highpass(5, order=21)", "1 to 20"),
        ("lowpass(5, rate='10Hz')", "below half the signal's rate of 10 Hz"),
        ("lowpass('1mHz', rate='50kHz')", '1,000,000 times lower.*resample\\("1Hz", method="mean"\\)'),
        ("bandpass(9, 3)", "low to be below high"),
        ("cfc('60Hz')", "class as a number"),
        ("cfc(-60)", "above 0"),
        ("cfc(1000, rate='4kHz')", "CFC 1000's cutoff of 2077.5 Hz"),
        ("moving_mean('0s')", "above 0"),
        ("moving_max('5Hz')", "not a duration"),
        ("moving_median('1s', align='centre')", "'center', 'trailing'"),
        ("despike('1s', -1)", "cannot be -1"),
        ("despike('1s', '5')", "a number as threshold"),
        ("fill_gaps('-1s')", "negative"),
        ("resample('0Hz')", "above 0"),
        ("resample('30 GHz')", "Hz, mHz, kHz or MHz"),
        ("resample('30Hz', 'cubic')", "'hold', 'linear', 'mean'"),
    ],
)
def test_a_wrong_argument_is_refused_when_the_report_is_defined(call, message):
    with pytest.raises(ImpulseError, match=message):
        impulse.HistogramDuration("h", impulse.formula(f"x.{call}"), [0, 1])


@pytest.mark.parametrize("call", ["resample('1MHz')", "resample('1e9MHz', 'mean')", "lowpass('1kHz', rate='1MHz')"])
def test_too_many_cells_are_refused(call):
    with pytest.raises(ValueError, match=r"rate of .* Hz would make more than 100,000,000 cells"):
        eval(f"x.{call}", {"x": SampleSeries([EPOCH], [EPOCH + 3600 * S], [1], time_unit="ns")})
