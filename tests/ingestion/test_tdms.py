import sys

import numpy as np
import pytest
from nptdms import ChannelObject, GroupObject, RootObject, TdmsWriter

from impulse.errors import IngestError
from tests.support.binary_logs import read, readings, values, write_tdms

NOON = np.datetime64("2024-05-06T12:00:00", "us")
SECOND = np.timedelta64(1, "s")
RAMP = np.array([1.0, 2.0, 3.0])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.tdms"


def waveform(step=0.5, start=NOON, **more):
    return {"wf_increment": step, "wf_start_time": start, **more}


def test_each_waveform_has_its_own_start_step_and_scale(path):
    scale = {"NI_Number_Of_Scales": 1, "NI_Scale[0]_Scale_Type": "Linear", "NI_Scaling_Status": "unscaled"}
    scale |= {"NI_Scale[0]_Linear_Slope": 10.0, "NI_Scale[0]_Linear_Y_Intercept": 1.0}
    late = waveform(2.0, NOON + SECOND, wf_start_offset=0.25, unit_string="bar", **scale)
    _, channels = read(write_tdms(path, [("g", "a", RAMP, waveform()), ("g", "b", RAMP, late)]))
    assert (readings(channels["a"]), channels["a"].axis.start) == ([(0, 1), (0.5, 2), (1, 3)], NOON)
    assert (readings(channels["b"]), channels["b"].axis.start) == ([(0.25, 11), (2.25, 21), (4.25, 31)], NOON + SECOND)
    assert (channels["b"].unit, channels["b"].group) == ("bar", "g")


def test_a_waveform_goes_on_until_it_is_given_a_new_start(path):
    segments = [
        [("g", "a", RAMP[:2], timing)] for timing in (waveform(), waveform(), waveform(start=NOON + 60 * SECOND))
    ]
    axis = read(write_tdms(path, *segments))[1]["a"].axis
    assert (axis.times.tolist(), axis.start) == ([0, 0.5, 1, 1.5, 60, 60.5], NOON)


def test_a_large_file_is_read_a_channel_at_a_time_to_the_same_effect(path, monkeypatch):
    write_tdms(path, *[[("g", "Time", RAMP + n), ("g", "a", RAMP * n)] for n in (0, 3)])
    monkeypatch.setattr("impulse.ingestion.formats.tdms.reader._WHOLE_FILE_BYTES", 0)
    assert readings(read(path)[1]["a"]) == [(1, 0), (2, 0), (3, 0), (4, 3), (5, 6), (6, 9)]


def test_labviews_zero_is_no_start_time(path):
    unset = waveform(start=np.datetime64("1904-01-01", "us"))
    assert read(write_tdms(path, [("g", "a", RAMP, unset)]))[1]["a"].axis.start is None


@pytest.mark.parametrize(
    ("name", "times", "properties", "options", "expected"),
    [
        ("Time", [0.0, 1.5, 4.0], {}, {}, [0, 1.5, 4]),
        ("Time (ms)", [0, 500, 750], {}, {}, [0, 0.5, 0.75]),
        ("zeit", [0, 1, 2], {"unit_string": "min"}, {}, [0, 60, 120]),
        ("tick", [0, 500, 750], {}, {"time_column": "tick", "time_unit": "ms"}, [0, 0.5, 0.75]),
        ("Timestamp", 3_800_000_000 + RAMP, {}, {}, (3_800_000_000 - 2_082_844_800 + RAMP).tolist()),
        ("When", NOON + np.arange(3) * SECOND, {}, {}, (NOON + np.arange(3) * SECOND).tolist()),
    ],
)
def test_a_channel_of_times_is_the_axis(path, name, times, properties, options, expected):
    untimed = {"wf_increment": 1.0, "wf_start_offset": 0.0}
    _, channels = read(
        write_tdms(path, [("g", "a", RAMP, untimed), ("g", name, np.array(times), properties)]), **options
    )
    assert (list(channels), [time for time, _ in readings(channels["a"])]) == (["a"], expected)


def test_a_channel_takes_the_times_before_it_or_those_of_another_group(path):
    first, second = NOON + np.arange(3) * SECOND, NOON + np.arange(5, 8) * SECOND
    pairs = [("g", "t1", first), ("g", "a", RAMP), ("g", "t2", second), ("g", "b", RAMP)]
    _, channels = read(write_tdms(path, [*pairs, ("clock", "Time", RAMP[:2]), ("h", "c", ["on", "off"])]))
    assert (channels["a"].axis.times[0], channels["b"].axis.times[0]) == (first[0], second[0])
    assert readings(channels["c"]) == [(1, "on"), (2, "off")]


def test_times_that_no_channel_needs_are_a_channel(path):
    segment = [("g", "Stamp", NOON + np.arange(3) * SECOND), ("g", "Test time", RAMP), ("g", "a", RAMP)]
    _, channels = read(write_tdms(path, segment))
    assert {name: channel.axis.times[0] for name, channel in channels.items()} == {"Test time": NOON, "a": NOON}


def test_a_channel_may_end_early_but_another_rate_is_not_guessed(path):
    segment = [("g", name, np.arange(float(count))) for name, count in (("Time", 100), ("a", 99), ("slow", 50))]
    file, channels = read(write_tdms(path, segment))
    assert (list(channels), readings(channels["a"])[-1], list(file.skipped.values())) == (["a"], (98, 98), [["slow"]])


def test_what_cannot_be_stored_is_named(path):
    unknown_scale = waveform(NI_Number_Of_Scales=1, **{"NI_Scale[0]_Scale_Type": "Reciprocal"})
    segment = [("g", "a", RAMP, waveform()), ("g", "fft", RAMP, waveform(wf_xunit_string="Hz"))]
    segment += [("g", "z", RAMP * 1j, waveform()), ("g", "raw", RAMP, unknown_scale), ("g", "setup", RAMP)]
    file, channels = read(write_tdms(path, segment))
    assert (list(channels), list(file.skipped.values())) == (["a"], [["fft"], ["z"], ["raw"], ["setup"]])


UNKNOWN = {"NI_Scale[0]_Scale_Type": "Reciprocal"}
DOUBLE = {"NI_Scale[0]_Scale_Type": "Linear", "NI_Scale[0]_Linear_Slope": 2.0, "NI_Scale[0]_Linear_Y_Intercept": 0.0}


@pytest.mark.parametrize("level", ["group", "file"])
@pytest.mark.parametrize(("above", "inherited"), [(UNKNOWN, {}), (DOUBLE, {"bare": [2, 4, 6]})])
def test_the_nearest_scale_counts(path, level, above, inherited):
    own = {"bare": {}, "own": DOUBLE, "done": {"NI_Scaling_Status": "scaled"}, "odd": UNKNOWN}
    with TdmsWriter(path) as writer:
        channels = [ChannelObject("g", name, RAMP, waveform(**scale)) for name, scale in own.items()]
        writer.write_segment([GroupObject("g", above) if level == "group" else RootObject(above), *channels])
    file, channels = read(path)
    assert {name: values(c) for name, c in channels.items()} == {"own": [2, 4, 6], "done": [1, 2, 3], **inherited}
    assert file.skipped == {"a kind of scaling that is not supported": [name for name in own if name not in channels]}


def test_raw_counts_are_not_taken_for_times(path):
    with pytest.raises(IngestError, match="no time axis"):
        read(write_tdms(path, [("g", "Time", RAMP, UNKNOWN), ("g", "a", RAMP)]))


@pytest.mark.parametrize(("words", "saved", "given"), [("äö", "cp1252", None), ("温度", "cp932", "cp932")])
def test_texts_in_a_code_page_keep_their_characters(path, words, saved, given):
    marks = [letter * len(words[0].encode(saved)) * 3 for letter in "QZ"]
    content = write_tdms(path, [("g", mark, [mark], waveform(unit_string=mark)) for mark in marks]).read_bytes()
    for mark, word in zip(marks, words, strict=True):
        content = content.replace(mark.encode(), word.encode(saved) * 3)
    path.write_bytes(content)
    got = [(name, c.unit, *values(c)) for name, c in read(path, encoding=given)[1].items()]
    assert got == [(word * 3,) * 3 for word in words]
    with pytest.raises(IngestError, match=r"not utf-8.*--encoding"):
        read(path, encoding="utf-8")


def test_without_times_it_needs_an_option(path):
    write_tdms(path, [("g", "T", RAMP)])
    with pytest.raises(IngestError, match=r"--time-column.*--sample-rate"):
        read(path)
    with pytest.raises(IngestError, match="no channel 'clock'"):
        read(path, time_column="clock")
    assert readings(read(path, sample_rate=4)[1]["T"]) == [(0, 1), (0.25, 2), (0.5, 3)]


def test_wherever_a_file_is_cut_nothing_is_invented_or_printed(path, capfd):
    segments = [[("g", "Time", RAMP + n), ("g", "a", RAMP + n)] for n in (0, 3)]
    boundary = len(write_tdms(path, segments[0]).read_bytes())
    whole = write_tdms(path, *segments).read_bytes()
    for size in set(range(4, len(whole), 3)) - {boundary}:
        path.write_bytes(whole[:size])
        try:
            file, channels = read(path)
        except IngestError as error:
            assert "cut short" in str(error)
            assert size < boundary
        else:
            assert readings(channels["a"]) == [(n, n) for n in range(1, 7)][: len(channels["a"].values)]
            assert "cut short" in file.warnings[0]
    assert capfd.readouterr() == ("", "")


def test_neither_zeros_at_the_end_nor_a_stale_index_lose_readings(path):
    whole = write_tdms(path, [("g", "a", RAMP, waveform())]).read_bytes()
    path.write_bytes(whole + bytes(500))
    path.with_suffix(".tdms_index").write_bytes(b"TDSh")
    assert values(read(path)[1]["a"]) == [1, 2, 3]


def test_a_missing_library_names_the_install_command(path, monkeypatch):
    write_tdms(path, [("g", "a", RAMP)])
    monkeypatch.setitem(sys.modules, "nptdms", None)
    with pytest.raises(IngestError, match=r'package nptdms.*pip install "\.\[tdms\]"'):
        read(path)
