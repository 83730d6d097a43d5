"""ARXML, KCD and SYM databases."""

import json

import cantools
import numpy as np
import pytest

from impulse.errors import IngestError
from impulse.ingestion.uploads import Uploads
from tests.ingestion.support import Site, read, write

DBC = """VERSION ""
BU_: X
BO_ 2566848768 Paged: 8 X
 SG_ page M : 0|1@1+ (1,0) [0|0] "" X
 SG_ even m0 : 11|21@1- (0.25,-7) [0|0] "bar" X
 SG_ odd m1 : 13|19@0+ (0.5,0) [0|0] "" X
 SG_ gear : 56|2@1+ (1,0) [0|0] "" X
VAL_ 2566848768 gear 0 "Park" 1 "Reverse" 2 "Neutral" 3 "Drive";
"""
SYM_6 = """FormatVersion=6.0
{ENUMS}
Enum=Gears(0="Park", 1="Reverse", 2="Neutral", 3="Drive")
{SIGNALS}
Sig=gear unsigned 2 /e:Gears
{SEND}
[Paged]
ID=18FF0100h
Len=8
Mux=page 0,1 0
Var=even signed 11,21 /u:bar /f:0.25 /o:-7
Sig=gear 56
[Paged]
Len=8
Mux=page 0,1 1
Var=odd unsigned 10,19 -m /f:0.5
Sig=gear 56
"""
SYM_5 = """FormatVersion=5.0 // Do not edit this line!
Title="Pump"

{ENUMS}
enum Modes(0="Off", 1="On",
  3="SNA")

{SENDRECEIVE}

[Pump]
ID=1A0h
DLC=3
Mux=Low 0,8 0Ah
Var=flow unsigned 8,8 /u:l/min /f:0.5
Var=mode unsigned 16,2 /e:Modes

[Pump]
ID=1A0h
DLC=3
Mux=High 0,8 FFh
Var=mode unsigned 16,2 /e:Modes
"""
KCD = """<NetworkDefinition xmlns="http://kayak.2codeornot2code.org/1.0"><Bus name="B"><Message id="0x1A0" name="Pump">
<Signal name="flow" offset="0" length="8"><Value slope="0.5" unit="l/min"/><LabelSet><Label name="Dry" value="0"/>
<LabelGroup name="Broken" type="error" from="200" to="255"/></LabelSet></Signal></Message></Bus></NetworkDefinition>"""


def element(tag, name, *content):
    return f"<{tag}><SHORT-NAME>{name}</SHORT-NAME>{''.join(content)}</{tag}>"


def nested(path, content):
    tags = path.split("/")
    return "".join(f"<{tag}>" for tag in tags) + str(content) + "".join(f"</{tag}>" for tag in reversed(tags))


def ref(tag, name, kind=None):
    return f'<{tag}-REF DEST="{kind or tag}">/P/{name}</{tag}-REF>'


def scale(low, high, *coefficients, text=None):
    numerator = nested("COMPU-NUMERATOR", "".join(nested("V", value) for value in coefficients))
    line = nested("COMPU-RATIONAL-COEFFS", numerator + nested("COMPU-DENOMINATOR/V", 1))
    limits = nested("LOWER-LIMIT", low) + nested("UPPER-LIMIT", high)
    return nested("COMPU-SCALE", limits + (nested("COMPU-CONST/VT", text) if text else line))


def arxml(category, *scales, at_network=False, invalid=None, pdu_at=0):
    """A frame 0x1A0 with `flow`, which has this conversion, in its first byte, and `plain` in its second."""
    props = "SW-DATA-DEF-PROPS-VARIANTS/SW-DATA-DEF-PROPS-CONDITIONAL"
    method = ref("COMPU-METHOD", "Method")
    code = nested("INVALID-VALUE/NUMERICAL-VALUE-SPECIFICATION/VALUE", invalid) if invalid else ""
    network = nested(f"NETWORK-REPRESENTATION-PROPS/{props}", method * at_network + code)
    mappings = [
        element("I-SIGNAL-TO-I-PDU-MAPPING", name, ref("I-SIGNAL", name), nested("START-POSITION", bit))
        for name, bit in [("flow", 0), ("plain", 8)]
    ]
    pdu = element("PDU-TO-FRAME-MAPPING", "M", ref("PDU", "Pdu", "I-SIGNAL-I-PDU"), nested("START-POSITION", pdu_at))
    trigger = element("CAN-FRAME-TRIGGERING", "T", ref("FRAME", "Pump", "CAN-FRAME"), nested("IDENTIFIER", 416))
    channel = element("CAN-PHYSICAL-CHANNEL", "C", nested("FRAME-TRIGGERINGS", trigger))
    steps = nested("COMPU-INTERNAL-TO-PHYS/COMPU-SCALES", "".join(scales))
    elements = [
        element("CAN-CLUSTER", "B", nested("CAN-CLUSTER-VARIANTS/CAN-CLUSTER-CONDITIONAL/PHYSICAL-CHANNELS", channel)),
        element("CAN-FRAME", "Pump", nested("FRAME-LENGTH", 2), nested("PDU-TO-FRAME-MAPPINGS", pdu)),
        element("I-SIGNAL-I-PDU", "Pdu", nested("LENGTH", 2), nested("I-SIGNAL-TO-PDU-MAPPINGS", "".join(mappings))),
        element("I-SIGNAL", "flow", nested("LENGTH", 8), network, ref("SYSTEM-SIGNAL", "Flow")),
        element("I-SIGNAL", "plain", nested("LENGTH", 8)),
        element("SYSTEM-SIGNAL", "Flow", nested(f"PHYSICAL-PROPS/{props}", method * (not at_network))),
        element("COMPU-METHOD", "Method", nested("CATEGORY", category), ref("UNIT", "Unit"), steps),
        element("UNIT", "Unit", nested("DISPLAY-NAME", "l/min")),
    ]
    package = nested("AR-PACKAGES", element("AR-PACKAGE", "P", nested("ELEMENTS", "".join(elements))))
    return f'<?xml version="1.0"?><AUTOSAR xmlns="http://autosar.org/schema/r4.0">{package}</AUTOSAR>'


def candump(*frames):
    return "".join(f"({second}.0) can0 {frame}\n" for second, frame in enumerate(frames))


@pytest.fixture
def decode(tmp_path):
    """Return the recording, and each channel's values by its name and unit. The database has no suffix."""

    def run(database, *frames):
        log = write(tmp_path / "trace", candump(*frames))
        recording, rows = read(log, dbc=write(tmp_path / "database", database), max_gap="inf")
        return recording, {name.partition("/")[2]: changes(row[2] for row in own) for name, own in rows.items()}

    return run


def changes(values):
    values = list(values)
    return [value for value, before in zip(values, [None, *values], strict=False) if value != before]


def texts(recording, name):
    return json.dumps([one.value_texts for one in recording.channels if one.channel_name == name])


@pytest.mark.parametrize("kind", ["kcd", "sym"])
def test_random_frames_equal_cantools_decoding_by_the_dbc(decode, kind):
    database, random, expected = cantools.database.load_string(DBC), np.random.default_rng(0), {}
    payloads = [random.bytes(8) for _ in range(100)]
    for payload in payloads:
        for name, value in database.messages[0].decode(payload, decode_choices=False).items():
            expected.setdefault(name, []).append(value)
    text = SYM_6 if kind == "sym" else database.as_kcd_string()
    recording, channels = decode(text, *(f"18FF0100#{payload.hex()}" for payload in payloads))
    for name, key in [("even", "even [bar]"), ("odd", "odd"), ("gear", "gear")]:
        assert channels[key] == changes(expected[name])
    assert "Reverse" in texts(recording, "gear")


def test_sym_5_with_a_signal_in_several_cases(decode):
    recording, channels = decode(SYM_5, "1A0#0A1400", "1A0#FF6301", "1A0#0A1603")
    assert channels == {"Low": [10, 255, 10], "flow [l/min]": [10, 11], "mode": [0, 1, "NaN"]}
    assert "Off" in texts(recording, "mode")


@pytest.mark.parametrize(
    "database",
    [
        KCD,
        arxml("LINEAR", scale(0, 255, 0, 0.5), invalid=254),
        arxml("LINEAR", scale(0, 255, 0, 0.5), invalid=254, at_network=True),
        arxml("SCALE_LINEAR", scale(0, 255, 0, 0.5), invalid=254),
        arxml("SCALE_LINEAR_AND_TEXTTABLE", scale(0, 250, 0, 0.5), scale(253, "0xFF", text="Error")),
        arxml("SCALE_LINEAR_AND_TEXTTABLE", scale(0, 199, 0, 0.5), scale(200, 255, text="Not available")),
    ],
    ids=["KCD", "invalid value", "at the network", "scale", "few codes", "many codes"],
)
def test_scales_and_codes_that_are_no_value(decode, database):
    assert decode(database, "1A0#1400", "1A0#FE00", "1A0#1600")[1]["flow [l/min]"] == [10, "NaN", 11]


def test_a_text_for_a_range_of_codes(decode):
    recording, channels = decode(arxml("TEXTTABLE", scale(0, 0, text="Off"), scale(1, 3, text="On")), "1A0#0200")
    assert channels["flow [l/min]"] == [2]
    assert "Off" in texts(recording, "flow")
    assert "On" in texts(recording, "flow")


@pytest.mark.parametrize(
    "database",
    [
        arxml("SCALE_LINEAR_AND_TEXTTABLE", scale(0, 99, 0, 1), scale(100, 255, -100, 2)),
        arxml("RAT_FUNC", scale(0, 255, 0, 1, 2)),
    ],
    ids=["two lines", "parabola"],
)
def test_a_conversion_that_is_no_straight_line_is_named_and_not_stored(decode, database):
    recording, channels = decode(database, "1A0#1407")
    assert channels == {"plain": [7]}
    assert "Not stored (not decodable as the database describes it): 'flow'." in recording.file.notes


@pytest.mark.parametrize(
    ("database", "message"),
    [
        (arxml("LINEAR", scale(0, 255, 0, 1), pdu_at=8), "several PDUs.*'Pump'"),
        (KCD.replace('name="flow"', ""), "0x1A0, or one of its signals, has no name"),
        (KCD[:200], "KCD file database cannot be understood.*line 2"),
        ('<AUTOSAR xmlns="http://autosar.org/schema/r4.0"><AR-PACKAGES/></AUTOSAR>', "describes no CAN message"),
        (SYM_5.replace("High 0,8", "High 4,4"), r"multiplexers of \[Pump\]"),
        (SYM_5.replace("ID=1A0h", "ID=00000000h-1FFFFFFFh"), "over 65,536 ids"),
        (SYM_5.replace("8,8", "8;8"), "SYM file database cannot be understood.*line 14"),
    ],
    ids=["shifted PDU", "no name", "cut", "empty", "multiplexers", "range", "syntax"],
)
def test_refusals(decode, database, message):
    with pytest.raises(IngestError, match=message):
        decode(database, "1A0#1407")


def test_databases_beside_logs_are_no_logs(tmp_path):
    site, uploads = Site(tmp_path), Uploads(tmp_path)
    files = {"a.log": candump("1A0#14"), "b.KCD": KCD, "c.sym": SYM_5.replace("1A0", "1A1")}
    for name, text in (files | {"d.arxml": arxml("IDENTICAL").replace("416", "418")}).items():
        write(site.logs / name, text)
        uploads.add(name, write(uploads.new_file(name), text))
    assert site.outcomes(dbc=site.logs / "b.KCD") == [("added", 1)]
    assert [one.name for one in uploads.databases] == ["b.KCD", "c.sym", "d.arxml"]
    uploads.inspect()
    assert [one.name for one in uploads.ready()] == ["a.log"]
