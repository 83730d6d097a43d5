"""CAN traces: written by python-can and decoded by cantools, or written out here as other tools write them."""

import re
import struct
import time
import zlib

import can
import cantools
import numpy as np
import pytest

from impulse.errors import IngestError
from impulse.ingestion.formats.can import long_messages
from impulse.ingestion.formats.traces import frames as trace_frames
from tests.ingestion.support import Site, read, utc, write

NINE = utc("2025-03-14T09:00:00")
SUFFIXES = ["blf", "asc", "trc", "log", "csv"]
DBC = """VERSION ""
BO_ 416 Pump: 2 X
 SG_ flow : 0|16@1+ (1,0) [0|0] "" X
BO_ 2147484064 Valve: 8 X
 SG_ little : 3|13@1- (0.25,-7) [0|0] "" X
 SG_ big : 21|19@0+ (1,0) [0|0] "" X
BO_ 2566848768 Paged: 8 X
 SG_ page M : 0|1@1+ (1,0) [0|0] "" X
 SG_ even m0 : 8|24@1+ (1,0) [0|0] "" X
 SG_ odd m1 : 15|32@0- (0.5,0) [0|0] "" X
BO_ 80 Long: 64 X
 SG_ first : 0|16@1+ (1,0) [0|0] "" X
 SG_ last : 496|16@1- (1,0) [0|0] "" X
"""
ASC = "date Fri Mar 14 09:00:00.000 am 2025\nbase hex  timestamps absolute\ninternal events logged\n"
TRC = ";$FILEVERSION={}\n;$STARTTIME=45730.375\n"


@pytest.fixture
def dbc(tmp_path):
    return write(tmp_path / "bus.dbc", DBC)


@pytest.fixture
def load(tmp_path, dbc):
    """Return the file, and each channel's readings with their seconds since nine o'clock."""

    def run(content, **options):
        path = write(tmp_path / "trace", content) if isinstance(content, str | bytes) else content
        recording, rows = read(path, **{"dbc": dbc, "max_gap": "inf"} | options)
        return recording.file, {name: changes((row[0] - NINE, row[2]) for row in own) for name, own in rows.items()}

    return run


@pytest.fixture
def computer_zone(monkeypatch):
    def change(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield change
    monkeypatch.undo()
    time.tzset()


def changes(readings):
    rows = [(round(second, 5), value) for second, value in readings]
    return [row for row, before in zip(rows, [(None, None), *rows], strict=False) if row[1] != before[1]]


def written(path, messages, **options):
    with can.Logger(path, **options) as writer:
        for message in messages:
            writer.on_message_received(message)
    return path


def flows(count, start=NINE):
    common = {"arbitration_id": 416, "is_extended_id": False, "channel": 0}
    return [can.Message(start + n / 2, data=(4369 + 257 * n).to_bytes(2, "little"), **common) for n in range(count)]


def random_frames(suffix, count=600):
    """python-can writes neither CAN FD to TRC, nor the bus to CSV."""
    random, kinds = np.random.default_rng(18), cantools.database.load_string(DBC).messages[: 3 + (suffix != "trc")]
    for number in range(count):
        kind, odd = kinds[random.integers(len(kinds))], random.integers(20) if number and suffix != "trc" else 2
        frame = can.Message(
            timestamp=NINE + 0.005 + number / 64,
            arbitration_id=kind.frame_id,
            is_extended_id=kind.is_extended_frame,
            is_error_frame=odd == 0,
            is_remote_frame=odd == 1,
            is_fd=kind.length > 8 and odd > 1,
            channel=int(random.integers(2)) * (suffix != "csv"),
            data=random.bytes(kind.length) if odd > 1 else b"",
        )
        yield kind, frame


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_random_frames_equal_cantools_decoding(tmp_path, load, computer_zone, monkeypatch, suffix):
    monkeypatch.setattr(trace_frames, "BATCH_FRAMES", 97)
    pairs, expected = list(random_frames(suffix)), {}
    for kind, frame in pairs:
        bus = {"csv": "", "log": f" on can{frame.channel}"}.get(suffix, f" on CAN{frame.channel + 1}")
        for name, value in kind.decode(bytes(frame.data)).items() if frame.data else ():
            expected.setdefault(f"{kind.name}{bus}/{name}", []).append((frame.timestamp - NINE, value))
    computer_zone("UTC")
    path = written(tmp_path / f"a.{suffix}", [frame for _, frame in pairs]).rename(tmp_path / "no suffix")
    errors, remotes = (sum(getattr(frame, f"is_{kind}_frame") for _, frame in pairs) for kind in ("error", "remote"))
    for zone in ("America/Los_Angeles", "Asia/Kolkata"):
        computer_zone(zone)
        file, channels = load(path)
        assert channels.keys() == expected.keys()
        for name, readings in expected.items():
            np.testing.assert_allclose(channels[name], changes(readings), rtol=0, atol=1.1e-5)
        assert not file.warnings
        assert suffix == "trc" or f"Left out: {errors} error frames, {remotes} remote frames." in file.notes


@pytest.mark.parametrize(("suffix", "hours"), [("blf", -1), ("asc", -1), ("trc", 0), ("log", 0), ("csv", 0)])
def test_tz_applies_only_to_a_start_with_no_zone(tmp_path, load, computer_zone, suffix, hours):
    computer_zone("UTC")
    _, channels = load(written(tmp_path / f"a.{suffix}", flows(2)), tz="Europe/Berlin")
    assert channels["Pump/flow"][0] == (3600 * hours, 4369)


@pytest.mark.parametrize(
    ("date", "expected"),
    [
        ("Fri Mar 14 12:30:00.250 am 2025", "2025-03-14T00:30:00.25"),
        ("Fri Mar 14 12:30:00 PM 2025", "2025-03-14T12:30"),
        ("Fri Mar 14 09:00:00 pm 2025", "2025-03-14T21:00"),
        ("Fri Mar 14 21:00:00.005 pm 2025", "2025-03-14T21:00:00.005"),
        ("Fre Mär 14 21:00:00 2025", "2025-03-14T21:00"),
        ("Fr Mrz 14 21:00:00 2025", "2025-03-14T21:00"),
        ("Mit Okt  1 9:00:00 2025", "2025-10-01T09:00"),
        ("Mo. Dez. 1 09:00:00.120 2025", "2025-12-01T09:00:00.12"),
    ],
)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
def test_dates_of_asc(load, date, expected, encoding):
    text = f"date {date}\r\nbase hex  timestamps absolute\r\n 0.000000 1 1A0 Rx d 2 01 00\r\n"
    assert load(text.encode(encoding))[1] == {"Pump/flow": [(round(utc(expected) - NINE, 5), 1)]}


WRITTEN_BY_OTHERS = {
    "relative": ASC.replace("absolute", "relative")
    + "1.0 1 1A0 Rx d 2 0A 00\n0.2 1 Statistic: D 0 R 0\n0.1 1 ErrorFrame\n0.2 1 1A0 Rx d 2 00 01\n",
    "decimal": ASC.replace("hex", "dec") + "1.0 1 416 Rx d 2 10 0\n1.5 CANFD 1 Rx 416 Pump 1 0 2 2 0 1 130 0\n",
    "requests": ASC + "0.9 1 1A0 TxRq d 2 0A 00\n1.0 1 1A0 Tx d 2 0A 00\n1.5 1 1a0 rx d 2 00 01",
    "names": ASC + "1.0 1 Pump Rx d 2 0A 00 Length = 1 ID = 416\n1,5 1 ACC Rx d 2 00 01 Length = 1 ID = 416\n",
    "other buses": ASC + "1.0 1 1A0 Rx d 2 0A 00\n1.2 L1 2d Rx 2 00 f0 checksum = 70\n1.5 1 1A0 Rx d 2 00 01\n",
    "blocks that count on": ASC
    + "Begin Triggerblock Fri Mar 14 09:00:01.000 am 2025\n1.0 1 1A0 Rx d 2 0A 00\n1.5 1 1A0 Rx d 2 00 01\n"
    "End TriggerBlock\n",
    "two in one": f"{ASC}1.0 1 1A0 Rx d 2 0A 00\n{ASC.replace(':00.000', ':01.000')}0.5 1 1A0 Rx d 2 00 01\n",
    "1.0": ";###\n; Start time: 14.03.2025 09:00:00.000\n;----+- ---+--- ----+--- + -+ -- -- ...\n"
    " 1) 1000 01A0 2 0A 00\n 2) 1100 FFFFFFFF 4 00 00 00 04 -- BUSLIGHT\n 3) 1200 01A0 2 RTR\n 4) 1500 01A0 2 00 01\n",
    "1.1": TRC.format(1.1) + "1) 1000.0 Rx 01A0 2 0A 00\n2) 1100.0 Error 0001 4 00 19 08 08\n3) 1500.0 Tx 01A0 2 00 01",
    "1.2": TRC.format(1.2) + "1) 1000.000 1 Rx 01A0 2 0A 00\n2) 1500.000 1 Rx 01A0 2 00 01\n",
    "1.3": TRC.format(1.3) + "1) 1000.000 1 Rx 01A0 - 2 0A 00\n2) 1500.000 1 Rx 01A0 - 2 00 01\n",
    "2.0": TRC.format(2.0)
    + ";$COLUMNS=N,O,T,I,d,l,D\n1 1000.0 DT 01A0 Rx 2 0A 00\n2 1100.0 ST Rx 00 00 00 04\n3 1200 ER Rx 04 00 02 00 00\n"
    f"4 1500.0 FB 01A0 Rx 12 00 01{' 00' * 10}\n",
    "2.1": TRC.format(2.1)
    + ";$COLUMNS=N,O,T,B,I,d,R,L,D\n1 1000.0 DT 1 01A0 Rx - 2 0A 00\n2 1100.0 EV 1 Lid up\n3 1200.0 RR 1 01A0 Rx - 2\n"
    f"4 1500.0 FD 1 01A0 Rx - 9 00 01{' 00' * 10}\n",
    "candump's log": f"({NINE + 1}) can0 1A0#0A00\n({NINE + 1.2}) can0 20000050#0004000000000000\n"
    f"({NINE + 1.5}) can0 1A0##D0001 R\n",
    "candump's screen": f" ({NINE + 1})  can0  1A0   [2]  0A 00\n ({NINE + 1.2})  can0  1A0   [2]  remote request\n"
    f" ({NINE + 1.5})  can0  1A0  [02]  00 01   '..'\n",
}


@pytest.mark.parametrize("form", WRITTEN_BY_OTHERS)
def test_forms_that_python_can_does_not_write(load, form):
    file, channels = load(WRITTEN_BY_OTHERS[form])
    assert (channels, file.warnings) == ({"Pump/flow": [(1, 10), (1.5, 256)]}, [])
    assert not any("describes" in note for note in file.notes)


def test_a_request_to_send_is_no_second_frame(load):
    assert "Left out: 1 transmit request." in load(WRITTEN_BY_OTHERS["requests"])[0].notes


@pytest.mark.parametrize("line", ["1 1A0 Rx d 2 0B", "1 1A0 Rx d 2 0B Length = 1", "1 Pump Rx d 2 0B 00", "CANFD 1 Rx"])
def test_a_damaged_line_is_named_and_the_rest_is_read(load, line):
    file, channels = load(f"{ASC}1.0 1 1A0 Rx d 2 0A 00\n1.2 {line}\n1.5 1 1A0 Rx d 2 00 01\n")
    assert channels == {"Pump/flow": [(1, 10), (1.5, 256)]}
    assert file.warnings == [f"1 line is not understood and left out, starting with line 5: '1.2 {line}'."]


def test_reading_goes_on_after_a_line_that_stops_python_can(load):
    rows = [
        f"{stamp},0x1a0,0,0,0,2,{data}\n" for stamp, data in [(NINE, "CgA="), ("1.2.3", "CwA="), (NINE + 1, "AAE=")]
    ]
    file, channels = load("timestamp,arbitration_id,extended,remote,error,dlc,data\n" + "".join(rows))
    assert channels == {"Pump/flow": [(0, 10), (1, 256)]}
    assert "line 3" in file.warnings[0]


@pytest.mark.parametrize("zeros", [0, 600], ids=["cut", "filled with zeros"])
@pytest.mark.parametrize("suffix", [*SUFFIXES, "stored.blf"])
def test_a_trace_that_is_cut_anywhere_has_no_wrong_value(tmp_path, load, computer_zone, suffix, zeros):
    computer_zone("UTC")
    options = {"max_container_size": 100, "compression_level": int(suffix == "blf")} if "blf" in suffix else {}
    whole = written(tmp_path / f"a.{suffix}", flows(4), **options).read_bytes()
    expected, counts = [(n / 2, 4369 + 257 * n) for n in range(4)], set()
    for size in sorted({*range(1, len(whole), 11), *range(len(whole) - 70, len(whole))}):
        try:
            file, channels = load(whole[:size] + bytes(zeros))
        except IngestError:
            continue
        readings = channels.pop("Pump/flow")
        assert (readings, channels) == (expected[: len(readings)], {})
        ends_with_a_line = suffix in ("trc", "log", "csv") and re.search(
            rb"[\r\n] *$", whole[:size] + b"\n" * (whole[size] in b"\r\n")
        )
        assert file.warnings or len(readings) == 4 or ends_with_a_line
        counts.add(len(readings))
    assert counts >= {2, 3}


def blf(*blocks, method=2):
    start = (2025, 3, 5, 14, 9, 0, 0, 0)
    content = struct.pack("<4sL32x8H88x", b"LOGG", 144, *start)
    for block in blocks:
        data = zlib.compress(block) if method else block
        content += struct.pack("<4sHHLLH6xL4x", b"LOBJ", 16, 1, 32 + len(data), 10, method, len(block))
        content += data + bytes(len(data) % 4)
    return content


def blf_object(second, value, kind=86, size=48):
    return struct.pack("<4sHHLLLHHQHBBLQ", b"LOBJ", 32, 1, size, kind, 1, 0, 0, second * 10**5, 1, 0, 2, 416, value)


def test_blf_with_other_objects_and_with_no_blocks(load):
    objects = blf_object(1, 10) + blf_object(2, 0, kind=2) + blf_object(2, 0, kind=104) + blf_object(3, 0, kind=65)
    objects += blf_object(4, 20)
    for content in (blf(objects[:70], objects[70:]), blf() + objects):
        file, channels = load(content[:16] + len(content).to_bytes(8, "little") + content[24:])
        assert (channels, file.warnings) == ({"Pump/flow": [(1, 10), (4, 20)]}, [])
        assert "Left out: 2 error frames." in file.notes


@pytest.mark.parametrize("damage", [blf_object(2, 11, size=0), blf_object(2, 11, size=2**31), b"nonsense" * 6])
def test_a_damaged_blf_is_read_up_to_the_damage(load, damage):
    file, channels = load(blf(blf_object(1, 10) + damage, blf_object(3, 12)))
    assert channels == {"Pump/flow": [(1, 10)]}
    assert "cut short or damaged" in file.warnings[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: blf(bytes(64 * 2**20 + 1)), "over 64 MiB"),
        (lambda: blf(blf_object(1, 10), method=7), "method 7"),
        (lambda: ASC + "1.0 1 ErrorFrame\n", "no CAN frames that can be decoded. Left out: 1 error frame"),
        (lambda: ASC + "1.0 1 7FF Rx d 0\n", "No CAN database describes 1 CAN frames, with the ids 0x7FF"),
        (lambda: ASC.replace("Mar", "Xyz") + "1.0 1 1A0 Rx d 2 0A 00\n", "date 'Fri Xyz.*Write it like"),
        (lambda: f"{ASC}9.0 1 1A0 Rx d 2 0A 00\n{ASC}1.0 1 1A0 Rx d 2 0A 00\n", "several traces.*Split"),
        (lambda: TRC.format(3.0), "version 3.0. Convert"),
    ],
)
def test_refusals(load, content, message):
    with pytest.raises(IngestError, match=message):
        load(content())


@pytest.mark.parametrize("batch", [1, 3, 100])
def test_messages_stay_together_when_the_clock_restarts(load, monkeypatch, batch):
    monkeypatch.setattr(trace_frames, "BATCH_FRAMES", batch)
    lap = "".join(f"{second}.0 1 1A0 Rx d 2 0{second} 00\n" for second in range(5))
    _, channels = load(ASC + lap + lap + f"4.5 1 1A0x Rx d 8{' 00' * 8}\n")
    assert channels["Pump/flow"] == [(second, second % 5) for second in range(10)]
    assert channels["Valve/big"] == [(9.5, 0)]


def test_buses_that_are_written_by_turns_are_no_restart(load):
    lines = [f"{second}.0 {bus} 1A0 Rx d 2 0{second} 00\n" for bus in (1, 2) for second in range(5)]
    assert list(load(ASC + "".join(lines))[1].values()) == [[(second, second) for second in range(5)]] * 2


def test_a_long_message_is_the_same_in_parts(tmp_path, dbc, monkeypatch):
    path = written(tmp_path / "a.blf", [frame for _, frame in random_frames("blf", 3000)])
    whole, rows = read(path, dbc=dbc, max_gap="inf")
    monkeypatch.setattr(long_messages, "PART_FRAMES", 50)
    monkeypatch.setattr("impulse.ingestion.formats.can.channels._channels", None)  # No message is decoded whole.
    in_parts, same_rows = read(path, dbc=dbc, max_gap="inf")
    assert same_rows == rows
    assert [one.sample_count for one in in_parts.channels] == [one.sample_count for one in whole.channels]


def test_a_folder_of_traces_beside_their_database(tmp_path, computer_zone):
    site = Site(tmp_path)
    dbc = write(site.logs / "bus.dbc", DBC)
    computer_zone("UTC")
    for hour, suffix in enumerate(SUFFIXES):
        written(site.logs / f"{hour}.{suffix}", flows(2, NINE + 3600 * hour))
    assert all("--dbc" in file.error for file in site.ingest(strict=False).files)
    site.ingest(dbc=dbc)
    assert [values[:2] for values in site.speeds().values()] == [[4369, 4626]] * 5
    starts = site.table("channels").filter(value=4369)["tstart"] / 1e9
    assert starts.to_list() == pytest.approx([NINE + 3600 * hour for hour in range(5)], abs=1e-5)


@pytest.mark.parametrize(
    "content",
    [
        "TimestampEpoch;BusChannel;ID;IDE;DLC;DataLength;Dir;EDL;BRS;DataBytes\n{t};1;1A0;0;2;2;0;0;0;6400\n",
        "timestamps,CAN_DataFrame.BusChannel,CAN_DataFrame.ID,CAN_DataFrame.DLC,CAN_DataFrame.DataBytes\n"
        "{t},1,416,2,[100 0]\n",
        "time,addr,bus,data\n{t},0x1a0,0,0x6400\n",
        "Bus,MessageID,Message,MessageLength,Time\n0,0x1a0,0x6400,2,{t}\n",
        "Line,Abs Time(Sec),Network,Arb ID,Remote,Xtd,B1,B2,B3\n1,{t},HS CAN,100,F,F,64,00,10\n",
        "Chn Identifier Flg   DLC  D0...1...2...3...4...5...6..D7       Time     Dir\n"
        " 0    00000100         2  64  00                           {t} R\n",
        "Time,Identifier (hex),Format,Flags,Data (hex)\n{t},100,Std,,64 00\n",
        "Time (s),CAN ID,Byte 0,Byte 1,Byte 2\n{t},256,100,0,1\n",
        " \n ({t})  can0  100   [2]  64 00\n",
        " \n{t} R11 100 64 00\n",
    ],
)
def test_frames_of_other_tools_are_no_channels(load, content):
    names, row = content.splitlines()
    with pytest.raises(IngestError, match="CAN frames in a form that is not read"):
        load("\n".join([names, *(row.format(t=f"{second}.500") for second in range(12)), ""]))


@pytest.mark.parametrize("names", ["time,id,b1,b2", "time,bus,addr,volts", "LOGGER time,identifier,format,flags"])
def test_tables_that_are_not_frames(load, names):
    assert len(load(f"{names}\n0.5,100,2,10\n1.5,100,2,11\n")[1]) == 3
