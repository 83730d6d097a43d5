"""The four eager types, on cases small enough to work out by hand."""

import operator
import pickle
import warnings
from math import inf, isnan, nan

import numpy as np
import pytest

from impulse.series import Intervals, PointsInTime, PointsInTimeSeries, SampleSeries
from tests.support.signals import rows, signal, spans

EPOCH = 1_700_000_000_000_000_001
GAPPED = signal((0, 2, 4), (2, 3, 8), (5, 6, 2), (6, 6, 6))
STEPS = signal((0, 3, 1), (3, 5, 7), (5, 5, 9))
BURSTS = spans((0, 1), (2, 6), (7, 8), (12, 13))
CODES = PointsInTimeSeries([1, 2, 3], ["a", None, "A"])
READINGS = PointsInTimeSeries([1, 4, 6], [1, nan, 3])
POINTS = PointsInTime([1, 5])


@pytest.fixture(autouse=True)
def no_warnings():
    with warnings.catch_warnings(action="error"):
        yield


def test_constructors_sort_stably_and_keep_what_they_are_given():
    assert rows(signal((1, 3, 6), (1, 1, 9), (1, 1, None), (0, 1, True))) == [
        (0, 1, 1),
        (1, 1, 9),
        (1, 1, "nan"),
        (1, 3, 6),
    ]
    assert PointsInTime([3, 1, 3]).get_data() == [1, 3, 3]
    assert rows(PointsInTimeSeries([2, 1, 1], ["c", "b", "a"])) == [(1, "b"), (1, "a"), (2, "c")]
    assert rows(SampleSeries.from_timestamps([3, 0, 1], [7, 5, 5])) == [(0, 1, 5), (1, 3, 5), (3, 3, 7)]


def test_intervals_are_tidied():
    given = [4, 2, 0, 8, 9, 5], [6, 2, 1, 7, 9, 7]
    assert rows(Intervals(*given)) == [(0, 1), (4, 6), (5, 7), (9, 9)]
    assert rows(Intervals(*given, merge_overlaps=True)) == [(0, 1), (4, 7), (9, 9)]
    assert rows(Intervals(*given, del_last_empty=True)) == [(0, 1), (4, 6), (5, 7)]


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: signal((2, 1, 0)), ValueError, "ends before"),
        (lambda: signal((0, 4, 0), (3, 5, 0)), ValueError, r"\[0, 4\) and \[3, 5\) overlap"),
        (lambda: signal((0, 4, 0), (2, 2, 0)), ValueError, "overlap"),
        (lambda: SampleSeries([0], [1], [1, 2]), ValueError, "values has 2"),
        (lambda: Intervals([0], []), ValueError, "one length"),
        (lambda: PointsInTime([nan]), ValueError, "NaN"),
        (lambda: PointsInTime([1, None]), ValueError, "NaN"),
        (lambda: PointsInTime([[1]]), ValueError, "one-dimensional"),
        (lambda: PointsInTime([2**63]), ValueError, "64-bit"),
        (lambda: PointsInTime(["1"]), TypeError, "Times must be"),
        (lambda: signal((0, 1, "1")), TypeError, "must be numbers"),
        (lambda: PointsInTimeSeries([0, 1], ["a", 1]), TypeError, "all numbers or all strings"),
        (lambda: BURSTS.debounce(-1), ValueError, "negative"),
        (lambda: BURSTS.filter(nan), ValueError, "NaN"),
        (lambda: BURSTS.expand(2**63), ValueError, "64-bit"),
        (lambda: STEPS.resample(0), ValueError, "finite and positive"),
        (lambda: STEPS.rolling_average(inf), ValueError, "finite and positive"),
        (lambda: signal((0, 10**12, 1)).resample(1), ValueError, "100,000,000 cells.*ticks"),
        (lambda: signal((1e18, 1e18 + 1024, 1)).resample(1), ValueError, "too fine"),
        (lambda: signal((EPOCH, EPOCH + 9, 1)).resample(0.5), ValueError, "lose precision"),
        (lambda: spans((EPOCH, EPOCH + 9)) | spans((0.5, 1)), ValueError, "lose precision"),
        (lambda: STEPS.histogram([1]), ValueError, "two edges"),
        (lambda: STEPS.histogram([1, 0]), ValueError, "decrease"),
        (lambda: STEPS.histogram([0, nan]), ValueError, "NaN"),
        (lambda: STEPS.histogram(range(10**12)), ValueError, "10,000,000 bins"),
        (lambda: STEPS.histogram2d(STEPS, range(10**4), range(10**4)), ValueError, "10,000,000 bins"),
        (lambda: STEPS.histogram([0, 1], STEPS, "distance"), ValueError, "weight_type"),
        (lambda: STEPS.histogram([0, 1], READINGS), TypeError, "PointsInTimeSeries"),
        (lambda: STEPS.where(STEPS), TypeError, "not SampleSeries"),
        (lambda: STEPS.synchronized(BURSTS), TypeError, "no values"),
        (lambda: CODES.synchronized(POINTS), TypeError, "no values"),
        (lambda: POINTS | BURSTS, TypeError, "PointsInTime and Intervals"),
        (lambda: STEPS + None, TypeError, "SampleSeries and NoneType"),
    ],
)
def test_bad_input_is_named(build, error, message):
    with pytest.raises(error, match=message):
        build()


def test_series_share_no_arrays_that_could_be_written_to():
    times = np.array([0, 1])
    first = SampleSeries(times, times + 1, [1, 2])
    for derived in (first + 1, first.diff(), *first.synchronized(first), first.where(spans((0, 9)))):
        derived.tstarts += 5
        derived.values[:] = 0
    times += 5
    assert rows(first) == [(0, 1, 1), (1, 2, 2)]


def test_the_axis_is_integer_until_something_is_fractional():
    def kind(series):
        return series.tstarts.dtype.kind

    assert [kind(BURSTS.expand(width)) for width in (1, 1e6, np.float32(2), 0.5)] == ["i", "i", "i", "f"]
    assert kind(BURSTS.filter(0.5)) == "i"
    assert kind(STEPS + signal((0.0, 1.0, 1))) == "f"
    assert rows(spans((EPOCH, EPOCH + 1)) | spans((0.5, 1)).filter(9)) == [(EPOCH, EPOCH + 1)]
    assert signal((EPOCH, EPOCH + 3, 2)).sum() == 6


def test_descriptive_members():
    assert (len(GAPPED), GAPPED.sample_count(), GAPPED.start_time(), GAPPED.end_time()) == (4, 4, 0, 6)
    assert GAPPED.durations().tolist() == [2, 1, 1, 0]
    assert GAPPED.unique_times().tolist() == [0, 2, 3, 5, 6]
    assert (GAPPED.duration_ms(), GAPPED.sample_rate()) == (6000, 1)
    assert GAPPED.continuous_interval_indices == [(0, 1), (2, 3)]
    assert signal((0, 1, nan), (5, 8, 1)).nan_ratio() == 0.25
    assert spans((0, 10), (2, 4)).end_time() == 10
    assert (BURSTS.starts().tolist(), BURSTS.ends().tolist()) == ([0, 2, 7, 12], [1, 6, 8, 13])
    assert str(signal((0, 2, 1), (2, 5, 1))) == "<SampleSeries(0..cnt:2..5)>"
    assert repr(PointsInTimeSeries.empty()) == "<PointsInTimeSeries(nan..cnt:0..nan)>"


@pytest.mark.parametrize("name", "start_time end_time duration_ms sample_rate nan_ratio min max sum mean".split())  # noqa: SIM905
def test_numbers_of_an_empty_series_are_nan(name):
    assert isnan(getattr(SampleSeries.empty(), name)())


def test_reductions_of_only_nan_and_of_instants():
    missing = signal((0, 1, nan), (1, 2, nan))
    assert all(map(isnan, [missing.min(), missing.max(), missing.sum(), missing.mean()]))
    assert missing.trapz() == SampleSeries.empty().trapz() == 0
    assert signal((0, 2, 3), (2, 2, inf)).sum() == 6
    assert (READINGS.sum(), READINGS.mean(), READINGS.min(), READINGS.max(), READINGS.count()) == (4, 2, 1, 3, 3)
    assert isnan(PointsInTimeSeries([1], [nan]).sum())


def test_bytes_and_files_round_trip(tmp_path):
    for series in (signal((EPOCH, EPOCH + 1, nan), time_unit="ns"), signal((0.1, 0.2, -inf)), SampleSeries.empty()):
        series.to_pickle(tmp_path / "new" / "file")
        for back in (SampleSeries.deserialize(series.serialize()), SampleSeries.from_pickle(tmp_path / "new" / "file")):
            assert (rows(back), back.tstarts.dtype, back.tick) == (rows(series), series.tstarts.dtype, series.tick)
    for data in (b"", GAPPED.serialize()[:-1], pickle.dumps(GAPPED)):
        with pytest.raises(ValueError, match="serialize"):
            SampleSeries.deserialize(data)


def test_spark_types():
    pytest.importorskip("pyspark")
    assert [
        series.dtype().simpleString() for series in (GAPPED, BURSTS, POINTS.expand(0.5), POINTS, READINGS, CODES)
    ] == [
        "binary",
        "array<array<bigint>>",
        "array<array<double>>",
        "array<bigint>",
        "array<array<double>>",
        "array<struct<tstart:bigint,value:string>>",
    ]


OPERANDS = {"S": GAPPED, "I": BURSTS, "P": POINTS, "V": READINGS, "T": CODES, "n": np.float64(2), "t": "a"}
ORDERED = {"SS": "I", "Sn": "I", "VV": "P", "SV": "P", "Vn": "P"}
RESULTS = {
    "add sub mul truediv mod floordiv pow": {"SS": "S", "Sn": "S", "VV": "V", "SV": "V", "Vn": "V"},
    "gt ge lt le": ORDERED,
    "eq ne": ORDERED | {"TT": "P", "Tt": "P"},
    "and_": {"II": "I", "IP": "P", "PP": "P"},
    "or_": {"II": "I", "PP": "P"},
}


@pytest.mark.parametrize("emptied", [False, True])
@pytest.mark.parametrize(("name", "results"), [(name, table) for key, table in RESULTS.items() for name in key.split()])
def test_every_pairing_has_its_result_type_or_is_refused(name, results, emptied):
    operands = OPERANDS | {key: OPERANDS[key]._take(slice(0)) for key in "SIPVT" if emptied}
    for pair in {a + b for a in "SIPVT" for b in operands} | {b + a for a in "SIPVT" for b in operands}:
        left, right = operands[pair[0]], operands[pair[1]]
        if expected := results.get(pair) or results.get(pair[::-1]):
            assert type(getattr(operator, name)(left, right)) is type(OPERANDS[expected])
        elif (name, pair[0]) != ("mod", "t"):  # That is string formatting.
            with pytest.raises(TypeError) as caught:
                getattr(operator, name)(left, right)
            assert type(left).__name__ in str(caught.value) and type(right).__name__ in str(caught.value)


def test_arithmetic_is_ieee():
    a = signal((0, 1, -7), (1, 2, 0))
    np.testing.assert_array_equal((1 / a).values, [-1 / 7, inf])
    np.testing.assert_array_equal((a % 0).values, [nan, nan])
    np.testing.assert_array_equal((a**0.5).values, [nan, 0])
    assert [(a // 2).values[0], (a % 3).values[0], abs(a).values[0], (-a).values[0], (2 - a).values[0]] == [
        -4,
        2,
        7,
        7,
        9,
    ]
    assert (READINGS % 2).values[[0, 2]].tolist() == [1, 1]


def test_an_empty_series_takes_none():
    assert type(SampleSeries.empty() / None) is SampleSeries
    assert type((None < SampleSeries.empty()).expand(None)) is Intervals  # noqa: SIM300
    assert type(PointsInTimeSeries.empty_string() == None) is PointsInTime  # noqa: E711


def test_neighbours():
    assert GAPPED.rising_edges().get_data() == GAPPED.rising_edge().get_data() == [2, 6]
    assert GAPPED.falling_edge().get_data() == [5]
    assert rows(signal((0, 1, nan), (1, 2, 1)).diff()) == [(0, 1, 0), (1, 2, "nan")]
    saw = signal((0, 1, 2), (1, 2, 1), (2, 3, 5), (3, 4, 0), (4, 4, -1))
    assert rows(saw.intervals_between_falling_edges()) == [(0, 1), (1, 3), (3, 4), (4, 4)]
    assert rows(GAPPED.intervals_between_falling_edges()) == []


def test_grids():
    assert [series.values.tolist() for series in STEPS.rolling_stats(2)] == [[1, 1, 7], [1, 7, 7], [1, 4, 7]]
    assert rows(signal((0, 1, 1), (5, 5, 2)).resample(2)) == [(0, 1, 1), (5, 5, 2)]
    assert rows(signal((5, 5, 2)).rolling_average(2)) == []
    assert rows(STEPS.resample(10**30)) == [(0, 5, 1)]
    start = 1.7e9
    assert signal((start, start + 1000, 1)).resample(0.1).tstarts.tolist() == [start + k * 0.1 for k in range(10_000)]


def test_histograms():
    assert [part.tolist() for part in GAPPED.histogram()] == [[4], [-inf, inf]]
    assert SampleSeries.empty().histogram2d(GAPPED, [0, 1, 2], None)[0].tolist() == [[0], [0]]
    weights = signal((0, 3, nan), (3, 5, 2), (5, 5, 10))
    assert STEPS.histogram([0, 5, 9], weights)[0].tolist() == [0, 12]
    assert STEPS.histogram2d(STEPS, [0, 5, 9], [7, 7], weights, "time")[0].tolist() == [[0], [4]]
    long = signal((0, 2**53, 1), (2**53, 2**53 + 1, 1), (2**53 + 1, 2**53 + 2, 1))
    assert long.histogram()[0].tolist() == [2**53 + 2]


def test_interval_methods():
    touching = spans((0, 2), (2, 4), (4, 4))
    assert rows(touching.merge_overlaps()) == rows(touching | Intervals.empty()) == [(0, 4), (4, 4)]
    assert rows(touching.merge_intervals(0)) == rows(touching)
    assert touching.merge_overlaps(inplace=True) is touching
    assert (touching.start_points().get_data(), touching.end_points().get_data()) == ([0], [4])
    assert spans((0, 9), (1, 2), (11, 11)).end_points().get_data() == [2, 9, 11]
    assert rows(spans((0, 2)) & spans((2, 4))) == []
    assert rows(spans((0, 10), (2, 4)).debounce(1)) == [(0, 10)]
    assert rows(BURSTS.filter(3)) == rows(BURSTS.filter(1.5)) == [(2, 6)]
    assert rows(BURSTS.merge_intervals(1)) == rows(BURSTS)
    assert rows(BURSTS.expand_left(1)) == [(-1, 8), (11, 13)]
    assert rows(BURSTS.expand_right(1)) == rows(BURSTS.shrink_right(-1)) == [(0, 9), (12, 14)]
    assert rows(BURSTS.shrink_left(1)) == [(3, 6)]
    assert rows(BURSTS.shrink(1)) == rows(BURSTS.expand(-1)) == [(3, 5)]


def test_point_methods():
    assert rows(POINTS.expand(2)) == [(-1, 7)]
    assert rows(POINTS.expand_right(2)) == [(1, 3), (5, 7)]
    assert (PointsInTime([1, 1, 2]) & BURSTS.expand(1)).get_data() == [1, 1, 2]
    assert rows(PointsInTimeSeries([1, 1, 2], [1, 2, 3]).where(PointsInTime([1, 1, 1]))) == [(1, 1), (1, 2)]
    assert READINGS.to_points_in_time().get_data() == [1, 4, 6]
    assert (READINGS < GAPPED).get_data() == [1, 6]


def test_alignment_with_points_keeps_the_order_of_the_inputs():
    aligned = GAPPED.synchronized_all([STEPS, CODES, READINGS])
    assert [rows(series) for series in aligned] == [[(1, 4)], [(1, 1)], [(1, "a")], [(1, 1)]]


def test_strings():
    assert ((CODES == "a").get_data(), (CODES != "a").get_data()) == ([1], [2, 3])
    assert ((CODES == CODES).get_data(), (CODES != CODES).get_data()) == ([1, 3], [2])
    for name in ("sum", "mean", "min", "max", "__neg__"):
        with pytest.raises(TypeError, match="strings"):
            getattr(PointsInTimeSeries.empty_string(), name)()


def test_plane_sweeps():
    assert Intervals.plane_sweep(BURSTS, spans((5, 13))) == [(1, 0), (2, 0), (3, 0)]
    assert Intervals.plane_sweep(spans((0, 3), (1, 2), (5, 6)), POINTS) == [(0, 0), (2, 1)]
    assert PointsInTimeSeries.plane_sweep(READINGS, GAPPED) == [(0, 0), (2, 3)]


@pytest.mark.parametrize("values", [np.array([True, False]), np.array([1, 0]), np.float32([1, 0]), [1, 0]])
def test_values_may_be_assigned_in_any_form(values):
    flag = signal((0, 1, 7), (1, 4, 7))
    flag.values = values
    assert ((flag + flag).values.tolist(), flag.mean()) == ([2, 0], 0.25)


def test_an_array_without_dimensions_is_a_number():
    assert (np.array(10) - STEPS * np.array(2.0)).values.tolist() == [8, -4, -8]
