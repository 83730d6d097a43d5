import pytest

import impulse
from impulse.errors import IngestError
from impulse.ingestion.formats.text import lines
from impulse.ingestion.formats.text import reader as text
from tests.ingestion.support import read, utc, write

CLEAN = "Time [s],Speed [km/h],Oil [°C]\n0,1200.5,-3\n0.5,7.25,-3\n1,8,4.5\n"
ROWS = CLEAN.partition("\n")[2]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = {
    "Speed [km/h]": [(0, 0.5, 1200.5), (0.5, 1, 7.25), (1, 1, 8)],
    "Oil [°C]": [(0, 1, -3), (1, 1, 4.5)],
}
SAME = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "encoded twice": CLEAN.encode().decode("cp1252"),
    "no last line end": CLEAN.strip(),
    "zeros at the end": CLEAN + "\0" * 500,
    "decimal comma": GERMAN,
    "tabs and decimal comma": GERMAN.replace(";", "\t"),
    "blanks and decimal comma": GERMAN.replace(";", " "),
    "quoted decimal comma": "".join('"' + line.replace(";", '","') + '"\n' for line in GERMAN.splitlines()),
    "thousands point": GERMAN.replace("1200", "1.200"),
    "thousands blank": GERMAN.replace("1200", "1\xa0200"),
    "thousands comma": CLEAN.replace("1200.5", '"1,200.5"'),
    "accountant's minus": CLEAN.replace("-3", "(3)"),
    "pipes": CLEAN.replace(",", " | "),
    "blank after comma": CLEAN.replace(",", ", "),
    "aligned": "# Time [s]   Speed [km/h]   Oil [°C]\n  0   1200.5  -3\n  0.5    7.25  -3 \n  1   8  4.5\n",
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,\n  \n",
    "titles": "sep=,\nBench 4, run 17\nOperator,Kim\nChannels,2,2\n\n" + CLEAN,
    "export date": "Exported: 2025-10-23 10:00:00\n" + CLEAN,
    "round brackets": CLEAN.replace("[", "(").replace("]", ")"),
    "units row": "Time,Speed,Oil\ns,km/h,°C\n" + ROWS,
    "units row wins": "Time,Speed [mph],Oil\n[s],[km/h],[°C]\n" + ROWS,
    "units above": "s,km/h,°C\nTime,Speed,Oil\n" + ROWS,
    "four header rows": '"TOA5","CR1000","1"\n"TIMESTAMP","Speed","Oil"\n"s","km/h","°C"\n"","Avg","Smp"\n' + ROWS,
    "types and units": "Time,Speed,Oil\nf8,f4,f4\ns,km/h,°C\n" + ROWS,
    "table of events above": "Type,Event,Time\n1,storing started,0\n2,storing stopped,1\n\nData\n" + CLEAN,
    "padded signs": CLEAN.replace("-3", "-  3").replace("7.25", "+ 7.25"),
    "groups above": "Bench,Vehicle,Engine\n" + CLEAN,
    "names repeated": CLEAN.replace("1,8", CLEAN.partition("\n")[0] + "\n1,8"),
    "remark in between": CLEAN.replace("1,8", "MARK 001 by hand\n1,8"),
    "totals": CLEAN + "Total,1215.75,-1.5\n",
    "units in cells": "Time,Speed,Oil\n0 s,1200.5 km/h,-3°C\n0.5 s,7.25 km/h,-3°C\n1 s,8 km/h,4.5°C\n",
    "milliseconds": "time_ms,Speed [km/h],Oil [°C]\n0,1200.5,-3\n500,7.25,-3\n1000,8,4.5\n",
    "time last": "Speed [km/h],Oil [°C],Zeit\n1200.5,-3,0\n7.25,-3,0.5\n8,4.5,1\n",
    "latest first": "Time,Speed [km/h],Oil [°C]\n1,8,4.5\n0.5,7.25,-3\n0,1200.5,-3\n",
    "step in header": "Sample interval: 500 ms\nSpeed [km/h],Oil [°C]\n1200.5,-3\n7.25,-3\n\n8,4.5\n",
    "rate in header": "Sample Rate,2,Hz\nSpeed [km/h],Oil [°C]\n1200.5,-3\n7.25,-3\n8,4.5\n",
    "long": "SECONDS;PID;VALUE;UNITS\n0;Speed;1200,5;km/h\n0;Oil;-3;°C\n0,5;Speed;7,25;km/h\n"
    "1;Speed;8;km/h\n1;Oil;4,5;°C",
    "long, by channel": "name,t,value\nSpeed [km/h],0,1200.5\nSpeed [km/h],0.5,7.25\nSpeed [km/h],1,8\n"
    "Oil [°C],0,-3\nOil [°C],1,4.5\n",
    "long, other names": "t,what,x\n0,Speed [km/h],1200.5\n0,Oil [°C],-3\n0.5,Speed [km/h],7.25\n0.5,Oil [°C],-3\n"
    "1,Speed [km/h],8\n1,Oil [°C],4.5\n",
    "blocks": "Time [s],Speed [km/h],Time [ms],Oil [°C]\n0,1200.5,0,-3\n0.5,7.25,1000,4.5\n1,8,,\n",
    "numbered blocks": "t1,Speed [km/h],t2,Oil [°C]\n0,1200.5,0,-3\n0.5,7.25,1,4.5\n1,8\n",
    "named blocks": "Speed_time,Speed [km/h],Oil_time,Oil [°C]\n0,1200.5,0,-3\n0.5,7.25,1,4.5\n1,8,,\n",
    "blocks by bus": "Time CAN,Speed [km/h],Time LIN,Oil [°C]\n0,1200.5,0,-3\n0.5,7.25,1,4.5\n1,8,,\n",
}


@pytest.fixture
def load(tmp_path):
    return lambda content, name="log.csv", **options: read(write(tmp_path / name, content), **options)


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_every_way_to_save_a_log_gives_the_same_samples(load, content):
    recording, rows = load(content)
    assert rows == EXPECTED
    assert recording.file.warnings == []


def test_a_quotation_mark_that_encloses_no_cell_is_kept(tmp_path):
    log = write(tmp_path / "log.csv", 'time [s],Pipe 2",mode\n0,1,"first ""low"""\n1,2,"""x"" or ""y"""\n2,3, "z"\n')
    impulse.ingest(log, "rig.silver", warehouse=tmp_path)
    frame = impulse.open("rig.silver", warehouse=tmp_path)[1].frame('Pipe 2"', "mode")
    assert frame[:, 2:].rows() == [(1, 'first "low"'), (2, '"x" or "y"'), (3, "z")]


@pytest.mark.parametrize("content", [CLEAN, SAME["thousands point"], SAME["quoted decimal comma"]])
def test_blocks_and_spilling_change_nothing(load, monkeypatch, content):
    monkeypatch.setattr(lines, "BLOCK", 5)
    monkeypatch.setattr(text, "_HELD_BYTES", 30)
    assert load(content)[1] == EXPECTED


@pytest.mark.parametrize(
    ("above", "first", "second", "options"),
    [
        ("", "2024-03-14T13:30:00", "2024-03-14T13:30:01", {}),
        ("", "2024-03-14 13:30:00,000", "2024-03-14 13:30:01,000", {}),
        ("", "2024-03-14T15:30:00+02:00", "2024-03-14T13:30:01Z", {"tz": "Asia/Tokyo"}),
        ("", "2024/3/14 14:30:00", "2024/3/14 14:30:01", {"tz": "Europe/Berlin"}),
        ("", "14.03.2024 08:00:00", "14.03.2024 08:00:01", {"tz": "-05:30"}),
        ("", "3/14/2024 1:30:00 PM", "3/14/2024 1:30:01 PM", {}),
        ("", "14/03/24 13:30", "14/03/24 13:30:01", {}),
        ("", "14-Mar-2024 13:30:00.000", "14-Mar-2024 13:30:01.000", {}),
        ("", "Thu Mar 14 09:30:00 EDT 2024", "Thu Mar 14 09:30:01 EDT 2024", {}),
        ("", "1710423000", "1710423001", {"tz": "Asia/Tokyo"}),
        ("", "1710423000000", "1710423001000", {}),
        ("", "1710423000000000000", "1710423001000000000", {}),
        ("Start: 2001-02-03 04:05:06\n", "1710423000.0", "1710423001.0", {}),
        ("Start: 14.03.2024 13:29:50\n", "10", "11", {}),
        ("Date;2024-03-14\nTime;13:30:00\n", "0", "1", {}),
        ("Date;Thursday, March 14, 2024\nTime;1:30 PM\nBest lap time;0:01:23\n", "0", "1", {}),
        ("Track day of 14.03.2024\n", "13:30:00", "13:30:01", {}),
        ("Rig built 2019-01-01\nRules of 2020-01-01\n", "13:30:00", "13:30:01", {"name": "2024-03-14.csv"}),
        ("Start: 2024-03-14 13:30:00\n", "00:00:00", "00:00:01", {}),
        ("Start: 2024-03-14 13:30:00\n", "00:00.0", "00:01.0", {}),
        ("Log date: 2024-03-14\n", "13:30:00", "13:30:01", {"name": "2020-01-01.csv"}),
        ("", "13:30:00:000", "13:30:01:000", {"name": "car_2024-03-14_b.csv"}),
        ("", "133000.00", "133001.00", {"name": "20240314_1330.csv", "time_format": "%H%M%S%.f"}),
        ("", "20240314133000", "20240314133001", {"time_format": "%Y%m%d%H%M%S"}),
        ("", "24/03/14 13:30:00", "24/03/14 13:30:01", {"date_order": "ymd"}),
        ("", "45365.5625", "45365.56251157407", {"time_unit": "excel"}),
    ],
)
def test_spellings_of_one_instant(load, above, first, second, options):
    start = utc("2024-03-14 13:30:00")
    rows = load(f"{above}time;x\n{first};1\n{second};2\n", **options)[1]
    assert rows == {"x": [(start, start + 1, 1), (start + 1, start + 1, 2)]}


@pytest.mark.parametrize("content", ["Date,Time,x\n{},{},1\n", "stamp x\n{} {} 1\n", ",x\n{} {},1\n"])
def test_date_and_time_apart_or_unnamed(load, content):
    start = utc("2024-03-14 13:30:00")
    assert load(content.format("2024-03-14", "13:30:00"))[1] == {"x": [(start, start, 1)]}


def test_a_heading_may_name_the_zone_and_milliseconds_may_stand_apart(load):
    start = utc("2024-03-14 13:30:00")
    content = '"Date Time, GMT+01:00",ms,x\n2024-03-14 14:30:00,750,1\n2024-03-14 14:30:01,250,1\n'
    assert load(content, tz="Asia/Tokyo")[1] == {"x": [(start + 0.75, start + 1.25, 1)]}


def test_a_lap_time_beside_the_lap_is_no_second_axis(load):
    assert load("Time,Lap,Lap time,x\n10,1,0,5\n11,1,1,5\n")[1]["x"] == [(10, 11, 5)]


def test_a_state_that_keeps_changing_is_no_channel_name(load):
    rows = [f"{second},{['idle', 'run'][second % 2]}," for second in range(30)]
    assert list(load("t,mode,x\n" + "".join(f"{row}{at}\n" for at, row in enumerate(rows)))[1]) == ["mode", "x"]
    assert list(load("t,what,x\n" + "".join(f"{row}{at % 2}\n" for at, row in enumerate(rows)))[1]) == ["idle", "run"]


def test_day_and_month_are_settled_by_midnight_the_name_or_the_option(load):
    content = "time,x\n01/02/2024 23:59:59,1\n"
    assert load(content + "02/02/2024 00:00:00,2\n")[0].start == utc("2024-02-01 23:59:59") * 10**9
    assert load(content, name="2024-01-02.csv")[0].start == utc("2024-01-02 23:59:59") * 10**9
    assert load(content, date_order="dmy")[0].start == utc("2024-02-01 23:59:59") * 10**9


def test_epoch_nanoseconds_stay_exact(load):
    assert load("time,x\n1710423000000000001,1\n\n1710423000000000003,2\n")[0].stop == 1710423000000000003


def test_a_measured_time_is_a_channel_not_an_axis(load):
    rows = load("T [°C],Time,Injection time [ms],Run time [s],x\n20,0,2,50,1\n21,1,3,51,1\n")[1]
    assert list(rows) == ["T [°C]", "Injection time [ms]", "Run time [s]", "x"]
    assert rows["x"] == [(0, 1, 1)]


def test_empty_invalid_and_text_cells(load):
    recording, rows = load('t,a,b,gear,on,c\n0,,n/a,N,TRUE,1\n1,5,#DIV/0!,"D,\n2",false,oops\n2,,NaN,,true,inf\n')
    assert rows == {
        "a": [(1, 1, 5)],
        "b": [(0, 2, "NaN")],
        "gear": [(0, "N"), (1, "D,\n2")],
        "on": [(0, 1, 1), (1, 2, 0), (2, 2, 1)],
        "c": [(0, 1, 1), (1, 2, "NaN"), (2, 2, float("inf"))],
    }
    assert recording.file.warnings == ["In 'c', cells that are no numbers become NaN: 1, such as 'oops'."]


def test_what_comes_long_after_the_first_rows_is_read_as_carefully(load):
    rows = "".join(f"{second};0,5;\n" for second in range(3000))
    found = load(f"t;x;note\n{rows}3000;1.234;Öl\n".encode("cp1252"))[1]
    assert found == {"x": [(0, 3000, 0.5), (3000, 3000, 1234)], "note": [(3000, "Öl")]}


def test_rows_of_several_things_in_turn_are_kept_apart(load):
    rows = load("time,wheel,v,p\n0,FL,1,5\n0,FR,2,6\n1,FL,1,5\n1,FR,2,6\n")[1]
    assert rows == {"FL/v": [(0, 1, 1)], "FR/v": [(0, 1, 2)], "FL/p": [(0, 1, 5)], "FR/p": [(0, 1, 6)]}


def test_a_row_that_is_cut_short_is_not_believed(load):
    recording, rows = load("t,a,b\n0,100,5\n1,200,5\n2,3")
    assert rows["a"] == [(0, 1, 100), (1, 1, 200)]
    assert "cut short" in recording.file.warnings[0]


def test_options_settle_what_the_file_does_not(load):
    assert load("x\n5\n6\n", sample_rate=4)[1] == {"x": [(0, 0.25, 5), (0.25, 0.25, 6)]}
    assert load("x,clk\n5,0\n6,250\n", time_column="CLK", time_unit="ms")[1] == {"x": [(0, 0.25, 5), (0.25, 0.25, 6)]}
    assert load("t;x\n0;1,234\n", decimal=",")[1] == {"x": [(0, 0, 1.234)]}
    assert load("t;x\n0;1,234\n", decimal=".")[1] == {"x": [(0, 0, 1234)]}
    assert list(load("t,速度\n0,1\n".encode("cp932"), encoding="cp932")[1]) == ["速度"]


REFUSED = {
    "empty": ("", "empty"),
    "blank": (" \n\n", "empty"),
    "names only": ("time,x\n", "no rows of readings"),
    "prose": ("Dear all,\nthe logs follow.\n", "no rows of readings"),
    "no names": ("0,1\n1,2\n", "no row of column names"),
    "binary": (bytes(range(256)), "binary"),
    "7-Zip": (b"7z\xbc\xaf\x27\x1c", "Unpack it"),
    "cut Parquet": (b"PAR1\x15\x00\x15", "cut short"),
    "no time": ("a,b\n1,2\n3,4\n", "--time-column.*--sample-rate"),
    "seconds or milliseconds": ("time,x\n0,1\n100,2\n200,3\n", "--time-unit"),
    "microseconds since boot": ("time,x\n1122334450,1\n1122338450,2\n", "--time-unit"),
    "spreadsheet days": ("time,x\n45365.5625,1\n45365.56251,2\n", "--time-unit excel"),
    "packed clock": ("time,x\n133058,1\n133059,2\n133100,3\n133101,3\n", "--time-format"),
    "hours or minutes": ("time,x\n08:19,1\n08:20,2\n", "--time-unit"),
    "day or month": ("time,x\n01/02/2024 10:00,1\n", "--date-order"),
    "decimal or thousands": ("time;x\n0;1.234\n1;999\n", "--decimal"),
    "both marks": ("time;x\n0;1.5\n1;2,5\n", "--decimal"),
    "unquoted decimal comma": ("time,x\n0,1,5\n1,2,5\n", "more cells"),
    "open quote": ('time,x,y\n0,1,a\n1,2,"b\n2,3,c\n', "quotation mark"),
    "names change": ("time,a,b\n0,1,2\n1,1,2\ntime,b,a\n2,2,1\n", "names change"),
    "long line": ("time,x\n0," + "1" * 2**20, "1,048,576 characters"),
    "too wide": ("time" + ",x" * 20_000 + "\n0" + ",1" * 20_000, "limit is 20,000"),
    "far future": ("time [s],x\n1e15,1\n", "--time-unit"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_refusals_name_the_cause(load, content, message):
    with pytest.raises(IngestError, match=message):
        load(content)
