import numpy as np
import pytest

from impulse.errors import IngestError
from tests.support.binary_logs import read, readings, signal, values, write_can, write_mdf

J1939 = 'BA_DEF_ "ProtocolType" STRING ;\nBA_ "ProtocolType" "J1939";\n'


def message(identifier, name, *signals, size=8):
    """Each signal is given up to its layout, and may go on with its scale, range and unit."""
    lines = [f" SG_ {text}" + ("" if "(" in text else ' (1,0) [0|0] ""') + " Vector__XXX\n" for text in signals]
    return f"BO_ {identifier | (identifier > 0x7FF) << 31} {name}: {size} Vector__XXX\n{''.join(lines)}\n"


@pytest.fixture
def decode(tmp_path):
    def run(frames, *databases, **layout):
        paths = [tmp_path / f"{number}.dbc" for number in range(len(databases))]
        for path, text in zip(paths, databases, strict=True):
            path.write_text(text)
        timed = [frame if isinstance(frame[1], int) else (time / 8, *frame) for time, frame in enumerate(frames)]
        return read(write_can(tmp_path / "can.mf4", timed, **layout), dbc=tuple(paths))

    return run


def all_values(channels):
    return {name: values(channel) for name, channel in channels.items()}


@pytest.mark.parametrize("undone", [1 | 4 | 32, 1 | 4 | 32 | 64], ids=["linked", "unlinked"])
def test_byte_orders_signs_floats_and_short_frames(decode, undone):
    signals = ['little : 4|12@1+ (0.5,-1) [0|0] "V"', "big : 3|12@0-", "real : 32|32@1-"]
    dbc = message(0x10, "M", *signals) + "SIG_VALTYPE_ 16 real : 1;\n"
    _, channels = decode([(0x10, "1ffe00000000c03f"), (0x10, "2001"), (0x10, "20")], dbc, undone=undone)
    assert all_values(channels) == {"little": [0xFE1 / 2 - 1, 0x012 / 2 - 1], "big": [-2, 1], "real": [1.5]}
    assert (channels["little"].unit, channels["little"].group) == ("V", "M")


def test_frames_of_fixed_size_as_asammdf_writes_them(tmp_path):
    parts = [("ID", "<u4"), ("DLC", "u1"), ("DataBytes", "u1", (64,))]
    frames = np.zeros(3, [(f"CAN_DataFrame.{name}", *rest) for name, *rest in parts])
    frames["CAN_DataFrame.ID"], frames["CAN_DataFrame.DLC"] = 5, [15, 8, 15]
    frames["CAN_DataFrame.DataBytes"][:, 63] = [7, 8, 9]
    (dbc := tmp_path / "a.dbc").write_text(message(5, "Long", "last : 504|8@1+", size=64))
    path = write_mdf(tmp_path / "a", [signal("CAN_DataFrame", frames)], [signal("analog", [1, 2])])
    assert readings(read(path, dbc=(dbc,))[1]["last"]) == [(0, 7), (2, 9)]
    file, channels = read(path)
    assert (list(channels), file.skipped) == (["analog"], {"raw CAN frames (give --dbc)": ["CAN_DataFrame"]})


def test_nested_multiplexing_with_ranges(decode):
    signals = ["page m1M : 8|8@1+", "mode M : 0|8@1+", "a m0 : 16|8@1+", "b m2 : 16|8@1+", "c m2 : 16|8@1+"]
    dbc = message(1, "M", *signals) + "SG_MUL_VAL_ 1 page mode 1-1;\nSG_MUL_VAL_ 1 b page 2-3, 9-9;\n"
    _, channels = decode([(1, "00020a"), (1, "01020b"), (1, "01040c"), (1, "01090d"), (1, "02030e")], dbc)
    assert [values(channels[name]) for name in ("a", "b", "c", "page")] == [[10], [11, 13], [14], [2, 4, 9]]


def test_one_name_in_several_messages_and_on_several_buses(decode):
    dbc = message(1, "Front", "speed : 0|8@1+") + message(2, "Rear", "speed : 0|8@1+")
    file, channels = decode([(1, "01", 1), (2, "02", 1), (2, "03", 2), (0x7AB, "04", 1)], dbc)
    assert all_values(channels) == {"Front/speed": [1], "Rear on CAN1/speed": [2], "Rear on CAN2/speed": [3]}
    assert file.notes == ["No CAN database describes 1 CAN frames, with the ids 0x7AB."]


def test_j1939_matches_by_parameter_group_and_keeps_senders_apart(decode):
    dbc = message(0x0CF004FE, "EEC1", "x : 0|8@1+") + message(0x18FF1000, "Own", "y : 0|8@1+") + J1939
    frames = [(0x0CF00400, "01"), (0x18F00400, "02"), (0x0CF00401, "03"), (0x0CF00400, "04"), (0x18FF1005, "05")]
    assert all_values(decode(frames, dbc)[1]) == {"EEC1 0xF00400/x": [1, 2, 4], "EEC1 0xF00401/x": [3]}


@pytest.mark.parametrize(
    ("layout", "frames", "expected"),
    [
        ('0|16@1+ (0.125,0) [0|8031.875] "rpm"', "fffa 00fb 12fe ffff", [8031.875, None, None, None]),
        ('0|16@1+ (1,0) [0|65535] ""', "00fb ffff", [0xFB00, None]),
        ("0|32@1+", "fffffffa ffffffff", [0xFAFFFFFF, None]),
        ('0|8@1+ (1,-40) [-40|210] "degC"', "fa fe ff", [210, None, None]),
        ('0|8@1+ (1,0) [0|255] ""', "00 85 ff", [0, 133, 255]),
        ('0|4@1+ (1,0) [0|15] ""', "0e 0f", [14, 15]),
        ("0|2@1+", "00 01 02 03", [0, 1, None, None]),
        ("0|16@1-", "ffff", [-1]),
    ],
)
def test_j1939_codes_for_no_value(decode, layout, frames, expected):
    _, channels = decode(
        [(0x18FEEE00, data) for data in frames.split()], message(0x18FEEE00, "M", f"x : {layout}") + J1939
    )
    assert values(channels["x"]) == expected


def test_the_codes_hold_only_in_j1939_and_texts_can_name_them(decode):
    state = (
        message(0x18FEF100, "M", 'brake : 0|2@1+ (1,0) [0|3] ""')
        + 'VAL_ 2566844672 brake 2 "Held" 3 "Not available";\n'
    )
    _, channels = decode(
        [(0x18FEF100, "02"), (0x18FEF100, "03"), (9, "ffff")], state + message(9, "N", "x : 0|16@1+") + J1939
    )
    assert all_values(channels) == {"brake": [2, None], "x": [65535]}
    assert values(decode([(0x18FEEE00, "ffff")], message(0x18FEEE00, "M", "x : 0|16@1+"))[1]["x"]) == [65535]


@pytest.mark.parametrize("lead", [0, 1, 2])
def test_answers_over_several_frames_are_joined_or_left_out(decode, lead):
    dbc = message(0x7EC, "Cell", f"service M : {8 * lead}|8@1+", f"volts m98 : {8 * (lead + 14)}|8@1+", size=20)
    first, second = (0x7EC, "100f620101000000"), (0x7EC, "2100000000000000")
    frames = [first, (0x7EC, "300000"), second, (0x7EC, "22002aaaaaaaaaaa")]  # Whole.
    frames += [first, (0x7EC, "2200550000000000"), first, second]  # A frame is lost; then the end is.
    frames += [first, second, (9.0, 0x7EC, "2200550000000000"), (9.5, 0x7EC, "037f2231aaaaaaaa")]  # Late; refused.
    file, channels = decode(frames, dbc)
    assert readings(channels["volts"]) == [(0, 42)]
    assert file.warnings == ["3 answers of Cell lack a frame and are not decoded."]


def test_neither_later_frames_nor_padding_nor_requests_pass_for_obd_answers(decode):
    signals = ["service M : 8|6@1+", "pid m1M : 16|8@1+", 'speed m13 : 24|8@1+ (1,0) [0|255] "km/h"']
    dbc = message(0x18DAF115, "OBD", *signals) + J1939 + "SG_MUL_VAL_ 2564485397 speed pid 13-13;\n"
    frames = [(0x18DAF101, data) for data in ("03410dffaaaaaaaa", "21410d5500000000", "02410daaaaaaaaaa")]
    assert values(decode([*frames, (0x18DA01F1, "03010d55aaaaaaaa")], dbc)[1]["speed"]) == [255]


def test_a_long_message_in_an_unknown_protocol_is_not_decoded(decode):
    dbc = message(0x1F80500, "Position", "latitude : 8|16@1+", size=43) + message(1, "M", "x : 0|8@1+") + J1939
    file, channels = decode([(0x1F80500, "402b000000000000"), (1, "01")], dbc)
    assert list(channels) == ["x"]
    assert file.warnings[0].startswith("Position is not decoded")


def test_under_other_ids_only_a_whole_answer_shows_iso_tp(decode):
    dbc = message(0x123, "Long", "page M : 0|8@1+", "x m1 : 8|8@1+", size=12) + message(1, "M", "y : 0|8@1+")
    assert list(decode([(0x123, "0201050000000000"), (1, "01")], dbc)[1]) == ["y"]
    assert values(decode([(0x123, "100c010500000000"), (0x123, "2100000000000000")], dbc)[1]["x"]) == [5]


def test_databases_that_contradict_each_other_decode_nothing_of_that_id(decode):
    both = message(2, "Same", "y : 0|8@1+")
    file, channels = decode(
        [(1, "01"), (2, "02")], message(1, "A", "x : 0|8@1+") + both, message(1, "B", "x : 0|4@1+") + both
    )
    assert all_values(channels) == {"y": [2]}
    assert file.warnings == ["CAN id 0x1 is not decoded, since 'A', 'B' describe it differently."]


def test_a_dbc_as_people_type_it(decode, capfd):
    dbc = '\ufeffBO_ 419360256 M: 8 X\r\n\tSG_ s M : 0|8@1+ (1,0) [0|0] "" X\r\n'
    dbc += '\tSG_\tx m1 : 8|8@1+ ( 2, 1 ) [0 | 9]"V" X\r\nBA_ 7\r\n'
    assert values(decode([(419360256, "0104")], dbc)[1]["x"]) == [9]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("databases", "cause"),
    [
        ([], "raw CAN frames and no signals.*--dbc"),
        ([message(2, "M", "x : 0|8@1+")], "No CAN database describes 1 CAN frames, with the ids 0x1"),
        (["time,speed\n"], r"0\.dbc describes no CAN message"),
        ([message(1, "M", "x : 0|eight@1+")], r"Line 2 of the DBC file 0\.dbc"),
    ],
)
def test_frames_that_cannot_be_decoded_are_refused_with_the_cause(decode, databases, cause):
    with pytest.raises(IngestError, match=cause):
        decode([(1, "01")], *databases)
