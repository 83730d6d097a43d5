"""Files in the manner of particular kinds of loggers. Each holds the same three readings."""

import pytest

from impulse.errors import IngestError
from tests.ingestion.support import read, utc, write

START = utc("2024-08-16 14:15:59")
CLOCKS = ["14:15:59", "14:16:00", "14:16:01"]


def table(head, row):
    """Return a row for each clock. `row` may use h, m, s, the count n and the value x."""
    parts = (dict(zip("hms", clock.split(":"), strict=True)) for clock in CLOCKS)
    return head + "\n" + "".join(row.format(**each, n=n, x=n + 5) + "\n" for n, each in enumerate(parts))


def samples(start, step=1):
    return [(start, start + step, 5), (start + step, start + 2 * step, 6), (start + 2 * step, start + 2 * step, 7)]


@pytest.fixture
def load(tmp_path):
    return lambda content, **options: read(write(tmp_path / "log.csv", content), **options)[1]


DATED = {
    "six parts": ("Year,Month,Day,Hour,Minute,Second,x", "2024,8,16,{h},{m},{s},{x}"),
    "short parts": ("YY MM DD hh mm ss x", "24 08 16 {h} {m} {s} {x}"),
    "day of the year": ("Year,DOY,Hour,Min,Sec,x", "2024,229,{h},{m},{s},{x}"),
    "date and parts": ("Datum;Stunde;Minute;Sekunde;x", "16.08.2024;{h};{m};{s},0;{x}"),
    "parts and clock": ("Year,Month,Day,Time,x", "2024,8,16,{h}:{m}:{s},{x}"),
    "parts under a date": ("Date: 2024-08-16\nHour,Minute,Second,x", "{h},{m},{s},{x}"),
    "packed date": ("Date,Time,x", "20240816,{h}:{m}:{s},{x}"),
    "packed date and clock": ("Date,Time,x", "20240816,{h}{m}{s},{x}"),
    "packed stamp": ("timestamp,x", "20240816{h}{m}{s},{x}"),
    "basic ISO": ("Timestamp;x", "20240816T{h}{m}{s}000;{x}"),
    "packed clock": ("File created on 16/08/2024 @ 14:15\n\n[column names]\ntime x\n\n[data]", "{h}{m}{s}.00 00{x}"),
    "French clock": ("Date;Heure;x", "16/08/2024;{h}h{m}m{s};{x}"),
    "French month": ("Date;x", "16 août 2024 {h}:{m}:{s};{x}"),
    "Finnish clock": ("Aika;x", "16.8.2024 {h}.{m}.{s};{x}"),
    "Chinese date": ("时间,x", "2024年8月16日 {h}:{m}:{s},{x}"),
    "PM apart": ("Date,Time,AM/PM,x", "8/16/2024,2:{m}:{s},PM,{x}"),
    "PM among blanks": ("Date Time x", "8/16/2024 2:{m}:{s} PM {x}"),
    "zone above stamps": ("Time zone,UTC+02:00\nTime,x", "2024-08-16 16:{m}:{s},{x}"),
    "zone above a start": ("Time zone: -01:00\nStart: 2024-08-16 13:15:59\nTime,x", "{n},{x}"),
    "since 1904": ("Time,x", f"{int(START + 2_082_844_800) // 10}" + "9.{n},{x}"),
    "stale GPS clock": ("GPS Time,Device Time,x", "2024-08-16 09:00:00,2024-08-16 {h}:{m}:{s},{x}"),
    "coarse clock beside": ("Date,Time,Elapsed (s),x", "16.08.2024,14:15:59,1{n},{x}"),
}


@pytest.mark.parametrize("name", DATED)
def test_dated(load, name):
    step = 0.1 if name == "since 1904" else 1
    assert load(table(*DATED[name]))["x"] == [pytest.approx(row, abs=1e-5, rel=0) for row in samples(START, step)]


@pytest.mark.parametrize(
    ("head", "row", "start", "step"),
    [
        ("Time (10ms),x", "{n},{x}", 0, 0.01),
        ("Time [0.5 s],x", "{n},{x}", 0, 0.5),
        ("Time,x\n1/100 s,", "{n},{x}", 0, 0.01),
        ("Time [ps],x", "{n}000,{x}", 0, 1e-9),
        ("time,x", "1 days 00:00:0{n}.500000,{x}", 86_400.5, 1),
        ("X,x,Start,Increment,\nSequence,,-2.0e+00,5.0e-01", "{n},{x},", -2, 0.5),
        ("Lap time (s),Session time (s),x", "0,{n},{x}", 0, 1),
        ("Time (s),Hour,Minute,x", "{n},1,2,{x}", 0, 1),
        ("Time,x", "{n},0x0{x}", 0, 1),
    ],
)
def test_undated(load, head, row, start, step):
    assert load(table(head, row))["x"] == samples(start, step)


@pytest.mark.parametrize(
    ("head", "row", "names"),
    [
        ("Point,RTC,Inj PW,MAP\n,sec,msec,kPa", "{n},{n},{x},{x}", ["Point", "Inj PW [msec]", "MAP [kPa]"]),
        ("Time,Water\nTime,Temp_1\nsec,°C", "{n},{x}", ["Water [°C]"]),
        (
            "Zeit  1 - Standard\tKraft\tWeg\ns\tkN\tmm" + "\nMX840 CH 0\tMX840 CH 1\tMX840 CH 2" * 25,
            "{n}\t{x}\t{x}",
            ["Kraft [kN]", "Weg [mm]"],
        ),
        (
            ",,Engine speed,,Boost\n,TIME,(G28),TIME,\nMarker,STAMP, /min,STAMP, mbar",
            ",{n}.01,{x},{n}.31,{x}",
            ["Engine speed (G28) [/min]", "Boost [mbar]"],
        ),
        ('Time,"Temp, °F (S/N: 12)","RH, %","Cell, A"', "{n},1,2,3", ["Temp (S/N: 12) [°F]", "RH [%]", "Cell, A"]),
        ("Time,oil [°C],p\nTime of run,Oil temperature,Oil pressure", "{n},1,2", ["oil [°C]", "p"]),
        ("t,Régime (tr/min),转速\uff08rpm\uff09", "{n},1,2", ["Régime [tr/min]", "转速 [rpm]"]),
        ("time,vehicle,speed", "{n},A,1\n{n},B,2", ["A/speed", "B/speed"]),
    ],
)
def test_names_and_units(load, head, row, names):
    assert list(load(table(head, row))) == names


def test_the_points_of_a_date_are_no_decimal_marks(load):
    rows = load(table("Datum;Uhrzeit;n;p", "16.08.2024;{h}:{m}:{s};1.050;2,5"))
    assert (rows["n"][0][2], rows["p"][0][2]) == (1050, 2.5)
    with pytest.raises(IngestError, match="--decimal"):
        load(table("Datum;Uhrzeit;U", "16.08.2024;{h}:{m}:{s};1,050"))


def test_a_clock_may_be_negative_before_a_trigger(load):
    assert load("Time,x\n-00:00:01.0,5\n00:00:00.0,6\n00:00:01.0,7\n")["x"] == samples(-1)


def test_a_reading_of_bad_quality_is_nan(load):
    rows = load("time,tag,value,quality\n0,a,10,Good\n1,a,99,Bad\n2,a,30,Good\n")
    assert rows == {"a": [(0, 1, 10), (1, 2, "NaN"), (2, 2, 30)]}


@pytest.mark.parametrize(
    ("usual", "last", "kept"),
    [("205", "2", False), ("20.55", "20.5", False), ("20.55", "2", False), ("205", "99", True), ("2.5", "1.5", True)],
)
def test_a_last_number_that_is_cut_short_is_not_believed(load, usual, last, kept):
    rows = load("t,x\n" + "".join(f"{second},{usual}\n" for second in range(12)) + f"12,{last}")
    assert [row[2] for row in rows["x"]] == [float(usual)] + [float(last)] * kept


@pytest.mark.parametrize(
    ("head", "times"),
    [
        ("Time (s)", ["0.1", "0.11", "0.09"]),
        ("timestamp", ["1.71058E+12"]),
        ("Date", ["16.08.2024"]),
        ("Time [samples]", [str(count) for count in range(30)]),
    ],
)
def test_what_is_no_time_axis_is_refused_and_a_rate_settles_it(load, head, times):
    content = f"{head},x\n" + "".join(f"{times[row % len(times)]},1\n" for row in range(30))
    with pytest.raises(IngestError, match=r"--time-column.*--sample-rate"):
        load(content)
    assert load(content, sample_rate=2)["x"] == [(0, 14.5, 1)]
