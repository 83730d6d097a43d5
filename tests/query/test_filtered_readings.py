"""Through ingest and storage, filters and windows give what SciPy gives on the original readings."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.signal import butter, sosfiltfilt

import impulse
from impulse import SampleSeries
from tests.support.fleet import Fleet
from tests.support.shared import SHARED, needs_shared

S, EPOCH, RATE, COUNT = 10**9, 1_750_000_000 * 10**9, 5120, 30_000
DROPOUT, MISSING = 10_000, slice(20_000, 20_040)  # The first reading after 100 s of silence; the NaN ones.
TIMES = EPOCH + np.rint(np.arange(COUNT) * S / RATE).astype(np.int64) + 100 * S * (np.arange(COUNT) >= DROPOUT)
VALUES = np.round(3 * np.sin(np.arange(COUNT) / 300) + np.random.default_rng(0).normal(0, 0.02, COUNT))
VALUES[MISSING], VALUES[[500, 25_000]] = np.nan, 40
STRETCHES = [slice(0, DROPOUT), slice(DROPOUT, MISSING.start), slice(MISSING.stop, COUNT)]

FILTERS = {
    "lowpass('50Hz')": (4, 50, "lowpass"),
    "highpass('1.5 kHz', order=2)": (2, 1500, "highpass"),
    "bandpass(2, '30Hz')": (4, [2, 30], "bandpass"),
    "cfc(60)": (2, 124.65, "lowpass"),
}
OTHERS = [
    *(f"moving_{name}('30ms')" for name in ("mean", "rms", "min", "max", "median")),
    "moving_mean('30ms', align='trailing')",
    "despike('5ms', 10)",
    "derivative(over='10ms')",
    "resample('700Hz', 'linear')",
    "resample('700Hz', method='linear')",
    "resample('700Hz', method='mean')",
    "resample('700Hz')",
    "fill_gaps('1s').lowpass('50Hz')",
    "lowpass('50Hz', rate='1kHz')",
]


def ingested(folder):
    frame = pl.DataFrame({"time": pl.Series(TIMES).cast(pl.Datetime("ns")), "x": VALUES})
    impulse.ingest({"run": frame}, "fleet.silver", warehouse=folder)
    return {}


def raw(folder):
    """A reading that is not plausible begins the dropout."""
    fleet, good = Fleet(folder), pl.DataFrame({"timestamp": TIMES, "value": VALUES, "is_plausible": True})
    bad = good[[DROPOUT - 1]].with_columns(pl.col("timestamp") + S // RATE, is_plausible=False)
    fleet.write("channels", pl.concat([good, bad]).with_columns(container_id=1, channel_id=1))
    fleet.write("channel_metrics", [{"container_id": 1, "channel_id": 1, "channel_name": "x"}])
    fleet.write("container_metrics", {"container_id": [1]})
    return {"data_type": "RAW", "drop_implausible_data": True, "solver_config": {"channel_time_unit": "ns"}}


@pytest.fixture(scope="module", params=[ingested, raw])
def solved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("warehouse")
    settings = request.param(folder)
    report = Fleet(folder).report(query_engine=settings)
    return lambda text: report.query.select(impulse.formula(text).alias("y")).toPandas()["y"][0]


def filtered(design, values=VALUES, rate=RATE, stretches=STRETCHES):
    expected = np.full(len(values), np.nan)
    for stretch in stretches:
        expected[stretch] = sosfiltfilt(butter(*design, fs=rate, output="sos"), values[stretch])
    return expected


@pytest.mark.parametrize("call", FILTERS)
def test_a_coarse_signal_filters_as_its_readings_do(solved, call):
    assert len(solved("x")) < COUNT / 20
    found = solved(f"x.{call}")
    assert_array_equal(found.tstarts, TIMES)
    assert_allclose(found.values, filtered(FILTERS[call]), atol=1e-11)


@pytest.mark.parametrize("call", OTHERS)
def test_joined_readings_change_no_result(solved, call):
    ends = np.append(TIMES[1:], TIMES[-1])
    ends[DROPOUT - 1] = solved("x").tends[solved("x").continuous_interval_indices[0][1]]
    expected, found = eval(f"x.{call}", {"x": SampleSeries(TIMES, ends, VALUES, time_unit="ns")}), solved(f"x.{call}")
    assert_array_equal([found.tstarts, found.tends], [expected.tstarts, expected.tends])
    assert_allclose(found.values, expected.values, atol=1e-9)


@pytest.mark.parametrize("call", [*FILTERS, *OTHERS])
def test_a_printed_formula_has_the_same_hash(call):
    built = eval(f"x.{call}", {"x": impulse.formula("x")})
    assert impulse.formula(built.formula()).digest == built.digest


def test_a_report_filters_and_names_a_container_that_is_too_slow(fleet):
    frames = {
        name: pl.DataFrame({"time": pl.Series(EPOCH + np.arange(4000) * S // rate).cast(pl.Datetime("ns"))})
        for name, rate in (("fast", 100), ("slow", 8))
    }
    frames = {name: frame.with_columns(x=VALUES[:4000]) for name, frame in frames.items()}
    impulse.ingest(frames, "fleet.silver", warehouse=fleet.warehouse)
    query = fleet.report().query
    x = query.channel(channel_name="x")
    peaks = query.select(x.despike("1s", 10).lowpass("1Hz").max().alias("peak")).toPandas().sort_values("container_id")
    clean = np.where(VALUES[:4000] == 40, 3, VALUES[:4000])
    assert_allclose(peaks["peak"], [filtered((4, 1), clean, rate, [slice(4000)]).max() for rate in (100, 8)])
    with pytest.raises(impulse.DefinitionError, match=r"In lowpass, for container 2: .* of 4 Hz .* rate of 8 Hz"):
        query.select(x.lowpass("4Hz").max().alias("peak")).toPandas()


@needs_shared
def test_recorded_accelerations_filter_as_in_scipy(tmp_path):
    from nptdms import TdmsFile

    path = SHARED / "data" / "tdms" / "acceleration-30hz.tdms"
    impulse.ingest(path, "fleet.silver", warehouse=tmp_path)
    for recorded in [one for group in TdmsFile.read(path).groups() for one in group.channels()]:
        query, values = Fleet(tmp_path).report().query, recorded[:].astype(float)
        x = query.channel(channel_name=recorded.name)
        results = {"low": x.lowpass("2Hz"), "band": x.bandpass(0.2, 1), "same": x.resample("30Hz")}
        results["top"] = x.moving_max("1s")
        row = query.select(*(one.alias(name) for name, one in results.items())).toPandas().iloc[0]
        assert_allclose(row["low"].values, filtered((4, 2), values, 30, [slice(None)]), atol=1e-14)
        assert_allclose(row["band"].values, filtered((4, [0.2, 1], "bandpass"), values, 30, [slice(None)]), atol=1e-14)
        assert_array_equal(row["same"].values, values)
        assert_array_equal(row["top"].values, ndimage.maximum_filter1d(values, 30, mode="nearest"))


def test_defining_a_filter_does_not_import_scipy():
    script = "impulse.HistogramDuration('h', impulse.formula('x.lowpass(5, rate=100).cfc(6)'), [0, 1])"
    subprocess.run(
        [sys.executable, "-c", f"import impulse, sys; {script}; assert 'scipy' not in sys.modules"], check=True
    )
