"""The statistics of all instances at once, against plain arithmetic on one instance at a time."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from impulse.series import SampleSeries
from impulse.series.statistics import STATISTICS, Segments, find_statistic

EPOCH = 1_735_689_600_000_000_001
SHARES = {"median": Fraction(1, 2), "p0": 0, "p10": Fraction(1, 10), "p97.5": Fraction(39, 40), "p100": 1}


@st.composite
def cases(draw):
    """Samples with gaps, NaN, ties and zero lengths, and sorted spans that may overlap."""
    time = origin = draw(st.sampled_from([0, 0.5, EPOCH]))
    values = st.sampled_from([math.nan, -2.5, 0.0, 1.0, 3.0, 40.0])
    samples = []
    for gap, length, value in draw(st.lists(st.tuples(st.sampled_from([0, 0, 2]), st.integers(0, 4), values))):
        samples.append((time + gap, time + gap + length, value))
        time += gap + length
    spans = draw(st.lists(st.tuples(st.integers(-2, 25), st.integers(1, 25)), min_size=1))
    return samples, sorted((origin + start, origin + start + length) for start, length in spans)


def by_hand(samples):
    known = [(end - start, value) for start, end, value in samples if not math.isnan(value)]
    if not known:
        return {}
    time, area = sum(length for length, _ in known), sum(length * value for length, value in known)
    values = [value for _, value in known]
    found = {"min": min(values), "max": max(values), "start": samples[0][2], "end": samples[-1][2]}
    for name, share in SHARES.items():
        found[name] = min(v for v in values if sum(n for n, other in known if other <= v) >= share * Fraction(time))
    if time:
        found["mean"] = area / time
        found["std"] = math.sqrt(sum(length * (value - area / time) ** 2 for length, value in known) / time)
        found["rms"] = math.sqrt(sum(length * value**2 for length, value in known) / time)
    return found | {"integral": area, "duration": time}


def check(samples, spans, inside, whole):
    series = SampleSeries(*([sample[column] for sample in samples] for column in range(3)))
    cut = Segments(series, *np.array(spans).T, whole)
    expected = list(map(by_hand, inside))
    for name in {*STATISTICS, *SHARES}:
        numbers = [one.get(name, math.nan) for one in expected]
        assert find_statistic(name)(cut).tolist() == pytest.approx(numbers, nan_ok=True), name
    for piece, wanted in zip(cut, inside, strict=True):
        np.testing.assert_equal(piece.get_data(), list(map(list, wanted)))


@given(cases())
def test_each_instance_is_cut_on_its_own(case):
    samples, spans = case
    inside = [
        [(max(a, start), min(b, end), value) for a, b, value in samples if b > start and a < end]
        for start, end in spans
    ]
    check(samples, spans, inside, whole=False)


@given(cases().filter(lambda case: case[0]))
def test_the_whole_series_includes_samples_at_its_bounds(case):
    samples, _ = case
    check(samples, [(samples[0][0], samples[-1][1])], [samples], whole=True)


def test_std_survives_a_large_offset():
    cut = Segments(SampleSeries([0, 1], [1, 2], [1e12 - 1, 1e12 + 1]), np.array([0]), np.array([2]))
    assert find_statistic("std")(cut) == [1]


def test_an_infinite_reading_of_no_length_leaves_the_mean_alone():
    cut = Segments(SampleSeries([0, 1], [1, 1], [4, math.inf]), np.array([0]), np.array([1]), whole=True)
    assert [find_statistic(name)(cut)[0] for name in ("mean", "std", "max")] == [4, 0, math.inf]


@pytest.mark.parametrize("shape", ["noise", "few values", "periodic", "one long sample", "mostly NaN"])
def test_quantiles_of_long_spans_do_not_depend_on_the_guess_from_a_few_samples(shape):
    random, count = np.random.default_rng(0), 16 * 1024
    values, lengths = random.normal(size=count), random.integers(0, 4, count)
    if shape == "few values":
        values = values.round()
    elif shape == "periodic":
        values += 100 * (np.arange(count) % 16)
    elif shape == "one long sample":
        values[5], lengths[5] = 9, 30_000
    elif shape == "mostly NaN":
        values[np.arange(count) % 4 != 1] = math.nan
    ends = EPOCH + lengths.cumsum()
    spans = [(EPOCH - 1, ends[-1] + 1), (ends[3000] + 1, ends[-99])]
    cut = Segments(SampleSeries(ends - lengths, ends, values), *np.array(spans).T)
    by_tick = [values.repeat(lengths)[max(start - EPOCH, 0) : end - EPOCH] for start, end in spans]
    for percent in (1, 10, 50, 75, 99):
        expected = [np.nanpercentile(ticks, percent, method="inverted_cdf") for ticks in by_tick]
        assert find_statistic(f"p{percent}")(cut).tolist() == expected
