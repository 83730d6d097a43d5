import math
import struct
import sys
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

from impulse.errors import IngestError
from tests.support.binary_logs import START, START_NS, Mdf4, one_channel, read, readings, signal, values, write_mdf


@pytest.mark.parametrize(
    ("version", "compression"), [("2.14", 0), ("3.30", 0), ("4.10", 0), ("4.10", 1), ("4.11", 2), ("4.20", 2)]
    + [("4.30", method) for method in (3, 4, 5, 6)],
)  # fmt: skip
def test_every_version_and_compression_gives_what_was_written(tmp_path, version, compression):
    written = {kind: (np.arange(300) % 251 - 120).astype(kind) for kind in ("u1", "i1", ">i2", "u4", "i8", "f4", ">f8")}
    signals = [signal(kind, data, unit="V") for kind, data in written.items()]
    file, channels = read(write_mdf(tmp_path / "a", signals, version=version, compression=compression, block_bytes=999))
    assert {name: values(channel) for name, channel in channels.items()} == {k: v.tolist() for k, v in written.items()}
    assert {(channel.unit, channel.axis.times[-1]) for channel in channels.values()} == {("V", 299)}
    assert not file.warnings


def test_a_group_too_large_for_memory_gives_the_same_values(tmp_path):
    count = 1_000_000
    ramp, flagged = np.arange(count), np.arange(count) % 1000 == 7
    signals = [signal("a", ramp, dtype="f8"), signal("b", ramp, dtype="u4", invalidation_bits=flagged)]
    _, channels = read(write_mdf(tmp_path / "a", signals))
    assert all(
        np.array_equal(got, ramp) for got in (channels["a"].values, channels["b"].values, channels["b"].axis.times)
    )
    assert np.array_equal(channels["b"].invalid, flagged)


@pytest.mark.parametrize(
    ("layout", "raws", "channel", "expected"),
    [
        ("<H", [0xFFF0, 0x0125], {"bits": 12, "shift": 4, "data_type": 2}, [-1, 0x12]),
        (">H", [0x0FF8, 0xF007], {"bits": 9, "shift": 3, "data_type": 1}, [511, 0]),
        ("3s", [b"\x01\x02\x83"], {"data_type": 2}, [0x830201 - 2**24]),
        ("3s", [b"\x01\x02\x83"], {"data_type": 1}, [0x010283]),
        ("<e", [1.5, -0.25], {"data_type": 4}, [1.5, -0.25]),
        ("<B", [9, 9], {"flags": 1}, [None, None]),
    ],
)
def test_numbers_of_odd_size_and_place(tmp_path, layout, raws, channel, expected):
    assert values(read(one_channel(tmp_path, layout, raws, **channel))[1]["x"]) == expected


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (lambda m: m.rule(1, [-40, 2]), [-40, -20, 0, 470]),
        (lambda m: m.rule(2, [1, 0, 0, 0, 0, 5]), [0, 20, 80, 13005]),
        (lambda m: m.rule(3, refs=[m.text("X^2 - pow(X, 1)")]), [0, 90, 380, 64770]),
        (lambda m: m.rule(4, [0, 0, 20, 100]), [0, 50, 100, 100]),
        (lambda m: m.rule(5, [0, 1, 12, 2, 100, 3]), [1, 2, 2, 3]),
        (lambda m: m.rule(6, [0, 10, 1, 11, 20, 2, -1]), [1, 1, 2, -1]),
        (lambda m: m.rule(7, [0, 10], [m.text("off"), m.text("on"), 0]), [0, 10, 20, 255]),
        (lambda m: m.rule(7, [0], [m.text("neutral"), m.rule(1, [0, 1])]), [0, 10, 20, 255]),
        (lambda m: m.rule(7, [255], [m.text("not available"), m.rule(1, [0, 0.5])]), [0, 5, 10, None]),
        (lambda m: m.rule(8, [0, 10, 250, 255], [m.rule(1, [1, 2]), m.text("error"), m.rule(0)]), [1, 21, 20, None]),
    ],
)
def test_conversions_of_0_10_20_255(tmp_path, rule, expected):
    assert values(read(one_channel(tmp_path, "<B", [0, 10, 20, 255], rule))[1]["x"]) == expected


@pytest.mark.parametrize(
    ("conversion", "expected"), [({"a": 0.5, "b": 1}, [1, 101]), ({"formula": "X * X"}, [0, 40_000])]
)
def test_conversions_in_mdf_3(tmp_path, conversion, expected):
    path = write_mdf(tmp_path / "a", [signal("x", [0, 200], dtype="u1", conversion=conversion)], version="3.30")
    assert values(read(path)[1]["x"]) == expected


@pytest.mark.parametrize("text", ["gamma(X)", "X +", "__import__('os').getpid()", "X.real"])
def test_a_formula_that_is_not_understood_never_leaves_raw_values(tmp_path, text):
    signals = [signal("x", [1, 2], conversion={"formula": text}), signal("y", [3, 4])]
    file, channels = read(write_mdf(tmp_path / "a", signals))
    assert list(channels) == ["y"]
    assert file.warnings == [f"'x' is not stored: the formula {text!r} is not understood."]


@pytest.mark.parametrize("compression", [0, 2])
def test_texts_are_kept_and_arrays_are_named(tmp_path, compression):
    signals = [
        signal("state", ["aus".encode(), "läuft".encode()], encoding="utf-8"),  # noqa: UP012
        signal("image", np.zeros((2, 5), "u1")),
        signal("map", np.zeros(2, [("map", "f8", (2, 3))])),
    ]
    file, channels = read(write_mdf(tmp_path / "a", signals, compression=compression))
    assert {name: values(channel) for name, channel in channels.items()} == {"state": ["aus", "läuft"]}
    assert file.skipped == {"raw bytes": ["image"], "arrays": ["map"]}


def test_a_conversion_that_is_not_for_numbers_never_leaves_raw_values(tmp_path):
    with pytest.raises(IngestError, match=r"'x' is not stored: its kind of conversion \(number 9\)"):
        read(one_channel(tmp_path, "<B", [1], lambda m: m.rule(9, [0])))


@pytest.mark.parametrize("copies", [1, 3], ids=["in memory", "spilled"])
def test_a_channel_of_maximum_length_ends_where_its_size_channel_says(tmp_path, monkeypatch, copies):
    monkeypatch.setattr("impulse.ingestion.formats.mdf.records._CHUNK_BYTES", 3 * 14)
    mdf = Mdf4()
    size = mdf.channel("size", 13, 8)
    text, number = mdf.channel("text", 8, 40, 7, kind=5, pool=size), mdf.channel("number", 8, 24, kind=5, pool=size)
    records = struct.pack("<" + "d5sB" * 3, 0, b"start", 5, 1, b"onart", 2, 2, b"onart", 0) * copies
    mdf.data(mdf.data_group([mdf.group([mdf.time(), text, number, size], 14, 3 * copies)]), records)
    _, channels = read(mdf.save(tmp_path / "a"))
    assert values(channels["text"]) == ["start", "on", ""] * copies
    assert values(channels["number"]) == [int.from_bytes(b"sta", "little"), None, None] * copies


def test_a_can_payload_of_maximum_length_ends_there_too(tmp_path):
    mdf = Mdf4()
    size = mdf.channel("used", 11, 8)
    parts = [mdf.channel("CAN_DataFrame.ID", 8, 8), mdf.channel("CAN_DataFrame.DataBytes", 9, 16, 10, 5, pool=size)]
    records = struct.pack("<d4Bd4B", 0, 1, 5, 6, 2, 1, 1, 7, 6, 1)
    mdf.data(mdf.data_group([mdf.group([mdf.time(), *parts, size], 12, 2)]), records)
    (dbc := tmp_path / "a.dbc").write_text('BO_ 1 M: 2 X\n SG_ second : 8|8@1+ (1,0) [0|0] "" X')
    assert readings(read(mdf.save(tmp_path / "a"), dbc=[dbc])[1]["second"]) == [(0, 6)]


@pytest.mark.parametrize("version", ["3.30", "4.10"])
@pytest.mark.parametrize(
    ("word", "saved", "given"), [("Öl‰", "cp1252", None), ("Öl‰", "utf-8", None), ("温度", "cp932", "cp932")]
)
def test_texts_in_another_encoding_than_the_standard_says(tmp_path, version, word, saved, given):
    data = word.encode(saved)
    mark = "Q" * len(data)
    path = write_mdf(
        tmp_path / "a", [signal(mark, [data], encoding="utf-8"), signal("x", [1], unit=mark)], version=version
    )
    path.write_bytes(path.read_bytes().replace(mark.encode(), data))
    _, channels = read(path, encoding=given)
    assert (values(channels[word]), channels["x"].unit) == ([word], word)
    with pytest.raises(IngestError, match=r"not ascii.*--encoding"):
        read(path, encoding="ascii")


def test_bytes_after_a_text_do_not_count_but_broken_ones_within_do(tmp_path):
    assert values(read(one_channel(tmp_path, "4s", [b"\xc3\xa4\0\xff"], data_type=7))[1]["x"]) == ["ä"]
    assert values(read(one_channel(tmp_path, "8s", [b"a\0\0\1\0\0\0\xd8"], data_type=8))[1]["x"]) == ["aĀ"]
    with pytest.raises(IngestError, match="'x' is not stored: one of its texts is not utf-16-le"):
        read(one_channel(tmp_path, "4s", [b"\0\xd8a\0"], data_type=8))


def test_members_of_a_structure_are_channels(tmp_path):
    position = signal("gps", np.array([(48.5, 3), (48.75, 4)], [("gps.lat", "f8"), ("gps.fix", "u1")]))
    _, channels = read(write_mdf(tmp_path / "a", [position]))
    assert {name: values(c) for name, c in channels.items()} == {"gps.lat": [48.5, 48.75], "gps.fix": [3, 4]}


def test_a_master_that_is_not_stored_counts_records(tmp_path):
    mdf = Mdf4()
    master = mdf.channel("t", 0, 0, kind=3, sync=1, rule=mdf.rule(1, [2, 0.25]))
    mdf.data(mdf.data_group([mdf.group([master, mdf.channel("x", 0, 8)], 1, 3)]), b"\5\6\7")
    assert readings(read(mdf.save(tmp_path / "a"))[1]["x"]) == [(2, 5), (2.25, 6), (2.5, 7)]


def test_columns_that_are_stored_apart_share_their_master(tmp_path):
    mdf = Mdf4()
    leader = mdf.group([mdf.time()], 8, 4)
    mdf.link(mdf.data_group([leader]), 2, mdf.block(b"DV", body=np.arange(4.0).tobytes()))
    column = mdf.group([mdf.channel("x", 0, 8, flags=2)], 1, 4, flags=8, flag_bytes=1, leader=leader)
    blocks = [mdf.block(b"DV", body=b"\5\6"), mdf.block(b"DV", body=b"\7\x08"), 0, mdf.block(b"DI", body=b"\1\0")]
    mdf.link(mdf.data_group([column]), 2, mdf.block(b"LD", [0, *blocks], struct.pack("<IIQ", 1 << 31 | 1, 2, 2)))
    assert readings(read(mdf.save(tmp_path / "a"))[1]["x"]) == [(0, 5), (1, 6), (2, None), (3, 8)]


def test_an_angle_is_not_taken_for_time(tmp_path):
    over_angle = {"times": [0, 360, 720], "master_metadata": ("crank", 2)}
    pressure = signal("pressure", [1, 50, 2], **over_angle)
    file, channels = read(write_mdf(tmp_path / "a", [pressure], [signal("speed", [3, 4])]))
    assert list(channels) == ["speed"]
    assert [(reason[:19], names) for reason, names in file.skipped.items()] == [
        ("recorded over angle", ["crank", "pressure"])
    ]
    alone = write_mdf(tmp_path / "b", [pressure, signal("stamp", [0, 20, 40], unit="ms", **over_angle)])
    with pytest.raises(IngestError, match=r"over angle.*--time-column or --sample-rate"):
        read(alone)
    assert readings(read(alone, time_column="stamp")[1]["crank"]) == [(0, 0), (0.02, 360), (0.04, 720)]
    assert readings(read(alone, sample_rate=2)[1]["pressure"]) == [(0, 1), (0.5, 50), (1, 2)]


def test_start_times(tmp_path):
    def start(path):
        return read(path)[1]["x"].axis.start

    x, in_berlin = [signal("x", [1])], START.astimezone(timezone(timedelta(hours=1)))
    assert start(write_mdf(tmp_path / "a", x, start=in_berlin)) == np.datetime64(START_NS, "ns")
    assert start(write_mdf(tmp_path / "a", x, start=datetime(2024, 5, 6, 7, 8))) == datetime(2024, 5, 6, 7, 8)
    assert start(write_mdf(tmp_path / "a", x, start=in_berlin, version="3.10")) == datetime(2024, 5, 6, 8, 8, 9)
    path = write_mdf(tmp_path / "a", x, start=in_berlin, version="3.30")
    assert start(path) == np.datetime64(START_NS, "ns")
    # Other writers of MDF 3 follow its standard, where the stamp is local time.
    path.write_bytes(path.read_bytes().replace(b"amdf", b"MCD1", 1))
    assert start(path) == np.datetime64(START_NS - 3600 * 10**9, "ns")


@pytest.mark.parametrize("tail", [b"", b"\1\2\3", bytes(4096)], ids=["whole", "torn", "padded"])
def test_an_unfinalised_file_is_read_to_its_end_and_left_as_it_is(tmp_path, tail):
    mdf = Mdf4(undone=1 | 4)
    data_group = mdf.data_group([mdf.group([mdf.time(), mdf.channel("x", 8, 8)], 9)])
    mdf.data(data_group, struct.pack("<dBdBdB", 0, 5, 1, 6, 2, 0) + tail, length=24)
    path = mdf.save(tmp_path / "a")
    assert readings(read(path)[1]["x"]) == [(0, 5), (1, 6), (2, 0)]
    assert path.read_bytes() == mdf.bytes
    assert list(tmp_path.iterdir()) == [path]


def test_interleaved_records_go_to_their_groups_up_to_any_damage(tmp_path):
    mdf = Mdf4(undone=1 | 4)
    groups = [mdf.group([mdf.time(), mdf.channel(name, 8, 8)], 9, record_id=n) for n, name in ((1, "a"), (300, "b"))]
    records = [(1, 0, 5), (300, 0.5, 7), (1, 1, 6), (9, 2, 9), (1, 3, 9)]
    mdf.data(mdf.data_group(groups, id_bytes=2), b"".join(struct.pack("<HdB", *r) for r in records), length=24)
    file, channels = read(mdf.save(tmp_path / "a"))
    assert (readings(channels["a"]), readings(channels["b"])) == ([(0, 5), (1, 6)], [(0.5, 7)])
    assert "last readings are missing" in file.warnings[0]


@pytest.mark.parametrize(("layout", "ids"), [("<BdB", 1), ("<BdBx", 2)])
def test_an_unfinalised_mdf_3_file_with_record_ids(tmp_path, layout, ids):
    path = write_mdf(tmp_path / "a", [signal("x", [0], dtype="u1")], version="3.30")
    content = bytearray(path.read_bytes())
    (data_group,) = struct.unpack_from("<I", content, 68)
    (group,) = struct.unpack_from("<I", content, data_group + 8)
    struct.pack_into("<IHH", content, data_group + 16, len(content), 1, ids)
    content[:8], content[60], content[group + 16] = b"UnFinMF ", 1, 7
    path.write_bytes(content + b"".join(struct.pack(layout, 7, time, 5 + time) for time in range(3)))
    assert readings(read(path)[1]["x"]) == [(0, 5), (1, 6), (2, 7)]


def test_a_file_cut_in_its_data_gives_what_it_has(tmp_path):
    path = one_channel(tmp_path, "<B", [5, 6, 7, 8])
    path.write_bytes(path.read_bytes()[:-10])
    file, channels = read(path)
    assert values(channels["x"]) == [5, 6]
    assert "cut short" in file.warnings[0]


@pytest.mark.parametrize("version", ["3.30", "4.10"])
def test_wherever_a_file_is_cut_nothing_is_invented_or_printed(tmp_path, capfd, version):
    ramp = signal("x", range(50), dtype="u2", unit="V", conversion={"a": 2, "b": 1})
    path = write_mdf(tmp_path / "a", [ramp], version=version, compression=1, block_bytes=200)
    whole = path.read_bytes()
    for size in range(8, len(whole), 7):
        path.write_bytes(whole[:size])
        try:
            file, channels = read(path)
        except IngestError as error:
            assert "cut short" in str(error)
        else:
            got = values(channels["x"])
            assert (got, channels["x"].unit) == (list(range(1, 100, 2))[: len(got)], "V")
            assert len(got) == 50 or file.warnings
    assert capfd.readouterr() == ("", "")


def test_blocks_that_link_in_a_circle_are_refused(tmp_path):
    mdf = Mdf4()
    data_group = mdf.data_group([])
    mdf.link(data_group, 0, data_group)
    with pytest.raises(IngestError, match="circle"):
        read(mdf.save(tmp_path / "a"))


@pytest.mark.parametrize(
    ("size", "copies", "cause"),
    [(2**30, 1, "more than 512 MiB"), (2**29, 600, "more than 256 GiB"), (18, 1, "declared size")],
)
def test_limits_on_unpacked_size(tmp_path, size, copies, cause):
    mdf = Mdf4()
    data_group = mdf.data_group([mdf.group([mdf.time(), mdf.channel("x", 8, 8)], 9, 2)])
    mdf.link(data_group, 2, mdf.block(b"DL", [0, *[mdf.zipped(bytes(10**6), size)] * copies], bytes(16)))
    with pytest.raises(IngestError, match=cause):
        read(mdf.save(tmp_path / "a"))


def test_a_missing_library_names_the_install_command(tmp_path, monkeypatch):
    path = one_channel(tmp_path, "<d", [math.pi], data_type=4)
    monkeypatch.setitem(sys.modules, "asammdf.blocks.v4_blocks", None)
    with pytest.raises(IngestError, match=r'package asammdf.*pip install "\.\[mdf\]"'):
        read(path)
