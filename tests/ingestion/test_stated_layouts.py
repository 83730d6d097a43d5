"""Text logs that are refused as not understood, and the options that then read them."""

import pytest

from impulse.errors import DefinitionError, IngestError
from tests.ingestion.support import read, utc, write

ROWS = "0,5,70\n1,6,71\n2,7,72\n"
CLEAN = "time [s],Force [kN],Oil [°C]\n" + ROWS
NAMES = "time [s],Force [kN],Oil [°C]"
FORCE, OIL = [(0, 1, 5), (1, 2, 6), (2, 2, 7)], [(0, 1, 70), (1, 2, 71), (2, 2, 72)]
EXPECTED = {"Force [kN]": FORCE, "Oil [°C]": OIL}


@pytest.fixture
def load(tmp_path):
    return lambda content, **options: read(write(tmp_path / "log.csv", content), **options)[1]


UNDERSTOOD = {
    "wrapped cells": '"time\n[s]","Force\r\n[kN]","Oil \n [°C]"\n' + ROWS,
    "an inch mark in a title": 'Pipe 2",rig\n' + CLEAN,
    "whole lines in quotes": "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
    "quotes within those": '"""time [s]"",""Force [kN]"",Oil [°C]";\n"0,5,70";\n"1,6,71";\n"2,7,72";',
    "only the readings in quotes": NAMES.replace(",", ";") + '\n"0;5,0;70"\n"1;6,0;71"\n"2;7,0;72"\n',
    "no-break spaces": CLEAN.replace(" ", "\xa0").replace(",7", ",\xa07"),
    "units after a slash": "t/s,Force/kN,Oil / °C\n" + ROWS,
    "names over two rows": ",Force,\ntime,,Oil\ns,kN,°C\n" + ROWS,
    "padded, with aliases": "Rig at 9600 baud\nrun 4 of 12\ntime , Force , Oil\ns , kN , °C\nTIME,F,T\n"
    + ROWS.replace(",", "   , "),
    "another section above": "[cards]\n"
    + "17 - AMP - 4 0 1\n" * 30
    + "[names]\nt Force[kN] Oil[°C]\n[data]\n"
    + ROWS.replace(",", " "),
    "names repeated among blanks": "% time [s]  Force [kN]  Oil [°C]\n".join(["", "0 5 70\n1 6 71\n", "2 7 72\n"]),
    "cut inside a character": CLEAN.encode("utf-16") + b"3",
}


@pytest.mark.parametrize("content", UNDERSTOOD.values(), ids=UNDERSTOOD)
def test_understood_without_options(load, content):
    assert load(content) == EXPECTED


NOT_UNDERSTOOD = {
    "no names": (ROWS, "no row of column names", {"names": NAMES}),
    "names down the header": ("Signal: Force\nSignal: Oil\n" + ROWS, "no row of column names", {"names": NAMES}),
    "numbers for names": ("time,101,102\n" + ROWS, "names are numbers", {"names": NAMES}),
    "no names but the time": ("time,,?\n" + ROWS, "names are numbers or missing", {"names": NAMES}),
    "settings beside": (
        "Points,3,0,5,70\nProbe,x10,1,6,71\n,,2,7,72\n",
        "names are numbers",
        {"columns": "3-5", "names": NAMES},
    ),
    "all alike": (
        "No,Force,Oil,Oil\nUnit,kN,°C,°F\ntime,Mean,Mean,Mean\n" + ROWS.replace("\n", ",0\n"),
        "all alike",
        {"names_row": 1, "units_row": 2, "columns": [1, "Force", 3], "names": ["time", "Force", "Oil"]},
    ),
    "rows of steps": (
        "Step,Kind,Length,Peak\n,time,Force [kN],Oil [°C]\n"
        "1,Ramp,00:00:02,6\n,0,5,70\n,1,6,71\n2,Hold,00:00:01,7\n,2,7,72\n",
        "differ in shape, as line 3",
        {"keep_rows": "^,"},
    ),
    "short rows of another kind": (
        NAMES + "\n0,5,70\n0.5,12\n1,6,71\n1.5,13\n2,7,72\n",
        "differ in shape: '0.5 | 12'",
        {"keep_rows": ",.*,"},
    ),
    "another table above": (
        "time,Mode\n" + "00:00:01,00:00:02\n" * 12 + CLEAN,
        "another table of readings, from line 2",
        {"names_row": 14},
    ),
    "UTF-16 without its mark": (CLEAN.encode("utf-16-le"), "UTF-16", {"encoding": "utf-16-le"}),
    "DOS degrees": (CLEAN.encode("cp850"), "another code page", {"encoding": "cp850"}),
}


@pytest.mark.parametrize(("content", "cause", "options"), NOT_UNDERSTOOD.values(), ids=NOT_UNDERSTOOD)
def test_refused_and_then_read_with_the_options_that_are_named(load, content, cause, options):
    with pytest.raises(IngestError) as refusal:
        load(content)
    assert cause in str(refusal.value)
    assert all(f"--{key.replace('_', '-')}" in str(refusal.value) for key in options)
    assert load(content, **options) == EXPECTED


def test_a_refusal_shows_the_lines_as_they_were_taken(load):
    with pytest.raises(IngestError) as refusal:
        load("Rig 4\n\ntime,101,102\ns,kN,°C\n" + ROWS)
    assert [line.split(maxsplit=2) for line in str(refusal.value).splitlines()[1:5]] == [
        ["1", "title", "Rig 4"],
        ["3", "names", "time | 101 | 102"],
        ["4", "units", "s | kN | °C"],
        ["5", "reading", "0 | 5 | 70"],
    ]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp932", "トルク"), ("gbk", "压力"), ("cp949", "온도"), ("cp1251", "Ток"), ("cp1250", "Przepływ")],
)
def test_another_code_page(load, encoding, name):
    as_name, as_reading = f"t,{name}\n0,5\n".encode(encoding), f"t,x,note\n0,5,{name}\n".encode(encoding)
    for content in (as_name, as_reading):
        with pytest.raises(IngestError, match="--encoding"):
            load(content)
    assert list(load(as_name, encoding=encoding)) == [name]
    assert load(as_reading, encoding=encoding)["note"] == [(0, name)]


def test_western_names_are_words(load):
    names = ["Größe", "Pääjännite", "Pressão", "Débit [m³/h]", "Ø [µm²]"]
    assert list(load(f"t,{','.join(names)}\n0,1,2,3,4,5\n".encode("cp1252"))) == names


@pytest.mark.parametrize("options", [{}, {"encoding": "utf-8"}])
def test_no_byte_is_replaced(load, options):
    content = ("t,Öl,note\n" + "".join(f"{second},1,a\n" for second in range(9000))).encode() + b"9000,1,z\xe4h\n"
    with pytest.raises(IngestError, match=r"not utf-8.*z\\xe4h.*--encoding"):
        load(content, **options)
    rows = load(content, encoding="cp1252")
    assert (list(rows), rows["note"][-1]) == (["Öl", "note"], (9000, "zäh"))


def test_shapes_and_names_are_checked_to_the_end(load):
    start = "t,a,b\n" + "".join(f"{second},1,2\n" for second in range(3000))
    with pytest.raises(IngestError, match="differ in shape"):
        load(start + "3000,2\n3001,1,2\n")
    with pytest.raises(IngestError, match="names change"):
        load(start + "Zeit,c,d\n3001,1,2\n")
    with pytest.raises(IngestError, match="names change"):
        load("t,CH10\n0,1\n1,1\nt,CH1\n2,1\n")


def test_a_logger_that_leaves_cells_empty_may_drop_the_last(load):
    assert load("t,a,b\n0,1,2\n1,3\n2,,4\n") == {"a": [(0, 1, 1), (1, 1, 3)], "b": [(0, 2, 2), (2, 2, 4)]}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("time,Fo,Oi\nx,rce,l\ns,kN,°C\n" + ROWS, {"names": "time,Force,Oil", "units_row": 3}),
        (NAMES + "\nraw,A7,B2\n" + ROWS, {"units_row": 0}),
        (NAMES + "\n9,9,9\n" + ROWS, {"data_row": 3}),
        ("Remark 1,2,3\n" * 2500 + CLEAN, {"names_row": 2501}),
        ("time,Force,Oil\nx,y,z\n[s],[kN],[°C]\n" + ROWS, {"names_row": [1]}),
        ("n,time,Force [kN],Oil [°C]\n1,0,5,70,9\n2,1,6,71\n3,2,7,72\n", {"columns": "TIME,Oil [°C],3"}),
        ("5,0,70\n6,1,71\n7,2,72\n", {"columns": "2,1,3", "names": NAMES}),
        ("A,0,5,70\nB,0,1\nA,1,6,71\nA,2,7,72", {"keep_rows": "^A", "columns": "2-4", "names": NAMES}),
    ],
)
def test_options_state_the_layout(load, content, options):
    assert load(content, **options) == EXPECTED


def test_rows_of_names_are_joined(load):
    content = "time,Left,Right\nGain,2,2\n,wheel,wheel\n" + ROWS
    assert load(content, names_row="1,3", units_row=0) == {"Left wheel": FORCE, "Right wheel": OIL}


def test_a_title_is_not_taken_for_the_names_that_are_given(load):
    rows = load("Start: 2024-03-14 13:30:00,\nType: load,\n0,5\n1,5\n", names="time [s],Force")
    assert rows == {"Force": [(utc("2024-03-14 13:30:00"), utc("2024-03-14 13:30:01"), 5)]}


def test_choosing_columns_by_name_does_not_hide_cells_that_are_too_many(load):
    with pytest.raises(IngestError, match="more cells"):
        load("time,x\n0,1,5\n1,2,5\n", columns="time,x")


def test_first_readings_are_never_taken_for_a_header(load):
    nan = {"Force [kN]": [(-1, 0, "NaN"), *FORCE], "Oil [°C]": [(-1, 0, "NaN"), *OIL]}
    assert load(f"{NAMES}\n-1,OPEN,OPEN\n{ROWS}") == load(f"-1,OPEN,OPEN\n{ROWS}", names=NAMES) == nan
    with pytest.raises(IngestError, match="Line 1 may be a reading"):
        load("Probe,0,5,70\n,1,6,71\n,2,7,72\n", names="setting," + NAMES)


@pytest.mark.parametrize(
    ("above", "start"),
    [
        ("Time Zone,330\nStart: 2024-03-14 13:30:00", "08:00"),
        ("Time Zone,-60\nStart: 2024-03-14 13:30:00", "14:30"),
        ("Log: 20240314 13:30:00", "13:30"),
        ("Written on 14.03.2024 at 13:30:00", "13:30"),
    ],
)
def test_a_start_among_the_titles(load, above, start):
    assert load(f"{above}\n{CLEAN}")["Force [kN]"][0][0] == utc(f"2024-03-14 {start}")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"names": "Force,Oil"}, IngestError, "2 names for 3 columns"),
        ({"columns": "Force"}, IngestError, "leaves out the time"),
        ({"columns": "time,Froce"}, IngestError, "Did you mean 'Force'"),
        ({"columns": "1-4"}, IngestError, "column 4, and it has 3"),
        ({"names_row": 9}, IngestError, "past its end"),
        ({"names_row": 2, "data_row": 2}, IngestError, "must come after"),
        ({"keep_rows": "^DATA"}, IngestError, "no rows of readings that match"),
        ({"keep_rows": "("}, DefinitionError, "regular expression"),
        ({"names_row": 0}, DefinitionError, "from 1"),
        ({"name_row": 1}, DefinitionError, "Did you mean 'names_row'"),
    ],
)
def test_options_that_do_not_fit(load, options, error, message):
    with pytest.raises(error, match=message):
        load(CLEAN, **options)


@pytest.mark.parametrize(
    "content",
    [
        "(12.500000) vcan1 18FEF100#0102030405060708\n(12.600000) vcan1 123#R\n",
        "Time Bus Id Dir Len A B\n0.1 2 3E8 Tx 2 10 20\n0.2 2 3E8 Tx 2 11 20\n",
        "time,arbitration_id,dlc,b0,b1\n0.1,256,2,10,20\n0.2,256,2,11,20\n",
        "Timestamp;Type;ID;Data\n0.1;0;7e8;03410d00aaaaaaaa\n0.2;0;7e8;03410d01aaaaaaaa\n",
    ],
)
def test_can_frames_are_no_channels(load, content):
    with pytest.raises(IngestError, match="CAN frames"):
        load(content)


def test_a_table_with_an_id_is_no_can_trace(load):
    assert list(load("time,id,type,data\n0,100,2,10\n1,100,2,11\n")) == ["id", "type", "data"]
