"""DBC files as they are found in the wild, and our decoder beside that of cantools."""

import random

import cantools
import numpy as np
import pytest

from impulse.errors import IngestError
from tests.support.binary_logs import read, values, write_can

HEAD = "BO_ 256 Pump: 8 ECU\n"
FLOW = ' SG_ flow : 0|8@1+ (0.5,0) [0|100] "l/min" ECU\n'
CLEAN = HEAD + FLOW


@pytest.fixture
def decode(tmp_path):
    def run(dbc, frames=((256, "0401"),), **options):
        (tmp_path / "a.dbc").write_bytes(dbc if isinstance(dbc, bytes) else dbc.encode())
        log = write_can(tmp_path / "a.mf4", [(time, *frame) for time, frame in enumerate(frames)])
        return read(log, dbc=[tmp_path / "a.dbc"], **options)

    return run


LOOSE = {
    "no sender or receiver": CLEAN.replace(" ECU", ""),
    "receivers apart": CLEAN.replace('" ECU', '" A B, 4WD // "B" is new'),
    "no zero before the point": CLEAN.replace("0.5", ".5"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "pasted from a web page": CLEAN.replace(" ", "\xa0"),
    "UTF-16": CLEAN.encode("utf-16"),
    "comment without its kind": CLEAN + 'CM_ 256 "Pump";',
    "comment without its end": 'CM_ BO_ 1 "Old"\n' + CLEAN,
    "statements in a comment": CLEAN + f'CM_ "It was "so":\n{HEAD}{FLOW.replace("0.5", "9")}until May";',
    "commented out": CLEAN + '// old; VAL_ 256 flow 4 "SNA";\n',
    "tables of nothing": CLEAN + 'VAL_ 256 gone 4 "SNA";\nVAL_ 7 flow 4 "SNA";\nSIG_VALTYPE_ 7 flow : 1;',
    "attributes undefined": CLEAN + 'BA_ "GenMsgCycleTime" BO_ 256 fast;\nBA_ "VFrameFormat" BO_ 256 "StandardCAN";',
    "list of keywords": "NS_ :\n\tSG_MUL_VAL_ \n\tBO_TX_BU_\n\tSIG_VALTYPE_\nBS_: 500 : 1,2\nBU_: 4WD\n" + CLEAN,
    "message twice": CLEAN + CLEAN,
    "identifier of 31 bits": CLEAN + "BO_ 1075054137 Odd: 8 ECU\n" + FLOW,
    "beyond its message": CLEAN.replace(": 8", ": 0") + FLOW.replace("flow : 0", "far : 90"),
    "signal of no bits": CLEAN + FLOW.replace("flow : 0|8", "none : 8|0"),
    "float of odd size": CLEAN + FLOW.replace("flow", "odd") + "SIG_VALTYPE_ 256 odd : 1;",
}


@pytest.mark.parametrize("dbc", LOOSE.values(), ids=LOOSE)
def test_a_loosely_written_file_reads_like_a_clean_one(decode, dbc, capfd, caplog):
    ((name, flow),) = decode(dbc)[1].items()
    assert (name, flow.group, flow.unit, values(flow)) == ("flow", "Pump", "l/min", [2])
    assert (capfd.readouterr(), caplog.text) == (("", ""), "")


@pytest.mark.parametrize("name", ["4WD_mode", "VERSION", "m1", "s1", "Öl.temp-1"])
def test_any_name_is_kept(decode, name):
    channel = decode(CLEAN.replace("flow", name).replace("Pump", name) + f'VAL_ 256 {name} 4 "SNA";')[1][name]
    assert (channel.group, values(channel)) == (name, [None])


def test_long_names_replace_short_ones_also_of_a_switch(decode):
    dbc = HEAD + FLOW.replace("flow : 0", "page M : 8") + FLOW.replace("flow", "flow m0")
    dbc += 'SG_MUL_VAL_ 256 flow page 1-4294967295;\nBA_ "SystemMessageLongSymbol" BO_ 256 "Main pump";\n'
    dbc += "".join(f'BA_ "SystemSignalLongSymbol" SG_ 256 {name} "long_{name}";\n' for name in ("page", "flow"))
    flow = decode(dbc, [(256, "0200"), (256, "04ff")])[1]["long_flow"]
    assert (flow.group, values(flow)) == ("Main pump", [2])


@pytest.mark.parametrize(
    "attributes",
    [
        'BA_ "ProtocolType" "J1939";',
        'BA_DEF_ "ProtocolType" STRING;\nBA_DEF_DEF_ "ProtocolType" "J1939";',
        'BA_DEF_ BO_ "VFrameFormat" ENUM "StandardCAN",\n"J1939PG";\nBA_ "VFrameFormat" BO_ 2364540158 1;',
        'BA_DEF_ BO_ "VFrameFormat" ENUM "StandardCAN","J1939PG";\nBA_DEF_DEF_ "VFrameFormat" "J1939PG";',
        'BA_DEF_ BO_ "VFrameFormat" INT 0 15;\nBA_ "VFrameFormat" BO_ 217056510 3;',
    ],
)
def test_the_ways_to_say_j1939(decode, attributes):
    assert values(decode(CLEAN.replace("256", "217056510") + attributes, [(0x18F00401, "04")])[1]["flow"]) == [2]


@pytest.mark.parametrize(
    ("dbc", "line"),
    [
        (FLOW + CLEAN, 1),
        (CLEAN + "BO_ 0x200 Fan: 8 ECU\n" + FLOW, 3),
        (CLEAN + FLOW.replace("0.5", "0,5"), 3),
        (CLEAN + FLOW[:30] + "\n" + FLOW, 3),
        (CLEAN + "\nSIG_VALTYPE_ 256 flaw : 1;", 4),
        (CLEAN + "SG_MUL_VAL_ 256 flow page 1;", 3),
    ],
)
def test_a_line_that_decoding_needs_is_never_passed_over(decode, dbc, line):
    with pytest.raises(IngestError, match=rf"Line {line} of the DBC file a\.dbc"):
        decode(dbc)


@pytest.mark.parametrize(
    ("unit", "saved", "given"), [("‰", "cp1252", None), ("‰", "utf-8", None), ("度", "cp932", "cp932")]
)
def test_units_in_any_encoding(decode, unit, saved, given):
    assert decode(CLEAN.replace("l/min", unit).encode(saved), encoding=given)[1]["flow"].unit == unit


def test_a_wrong_encoding_is_refused(decode):
    with pytest.raises(IngestError, match=r"a\.dbc.*--encoding"):
        decode(CLEAN.replace("l/min", "°C").encode("cp1252"), encoding="utf-8")


def random_message(rng, identifier):
    """Return a message of 64 bytes with a switch, and signals of any size, order, sign and scale, in 9 bytes each."""
    lines, more = [f"BO_ {identifier} M{identifier}: 64 ECU", ' SG_ page M : 504|2@1+ (1,0) [0|0] "" ECU'], []
    for slot in range(7):
        bits, little = rng.choice([rng.randint(1, 64), 32, 64]), rng.random() < 0.5
        first = 72 * slot + rng.randint(0, 72 - bits)
        name, case = f"s{identifier}_{slot}", f"m{slot}" if slot < 4 else ""
        layout = f"{first if little else first ^ 7}|{bits}@{little:d}{rng.choice('+-')}"
        lines.append(f' SG_ {name} {case} : {layout} {rng.choice(["(1,0)", "(0.125,-40)", "(-3,1E2)"])} [0|0] "" ECU')
        if bits in (32, 64) and rng.random() < 0.5:
            more.append(f"SIG_VALTYPE_ {identifier} {name} : {bits // 32};")
    return "\n".join([*lines, *more, f"SG_MUL_VAL_ {identifier} s{identifier}_0 page 0-0, 2-3;\n"])


def test_random_frames_decode_as_cantools_decodes_them(decode):
    rng = random.Random(13)
    dbc = "".join(random_message(rng, identifier) for identifier in range(1, 41))
    frames = [(identifier, rng.randbytes(64)) for identifier in range(1, 41) for _ in range(25)]
    library, expected = cantools.database.load_string(dbc, "dbc"), {}
    for identifier, data in frames:
        for name, value in library.decode_message(identifier, data).items():
            expected.setdefault(f"M{identifier}/page" if name == "page" else name, []).append(float(value))
    _, channels = decode(dbc, [(identifier, data.hex()) for identifier, data in frames])
    assert channels.keys() == expected.keys()
    for name, channel in channels.items():
        np.testing.assert_allclose(channel.values, expected[name], rtol=1e-15, err_msg=name)
