import json
from datetime import UTC, datetime

import polars as pl
import pytest

import impulse
from impulse.cli.main import main
from impulse.errors import DataError, DefinitionError, TableNotFoundError
from impulse.expr.formula import FormulaError
from tests.explore.silver import NOON, SECOND, foreign, look, record


@pytest.fixture
def drives(embedded_fleet):
    record(embedded_fleet, 1, "a.csv", speed=[0, 60, 70, 0, 80], gear=[1, 2, 2, 3, 3], **{"Oil Temp": [90] * 5})
    record(embedded_fleet, 2, "b.csv", speed=[10, 20])
    record(embedded_fleet, 3, "c.csv", gear=[1, 1])
    return look(embedded_fleet)


def spans(hits):
    """Return each hit's container, its start in seconds after noon, and its length."""
    return hits.select("container_id", (pl.col("start").dt.epoch("ns") - NOON) // SECOND, "duration_s").rows()


def test_hits_are_exact_and_a_later_recording_is_seen(fleet):
    fleet.record(1, {"file_name": "a.csv", "time_unit": "ns"}, v=[(NOON + 1, NOON + 4, 9), (NOON + 4, NOON + 9, 0)])
    db = look(fleet)
    record(fleet, 2, "b.csv", v=[0, 9, 9])
    hits = db.find("v > 5")
    assert hits.columns == ["container_id", "file_name", "start", "duration_s"]
    assert hits.schema["start"] == pl.Datetime("ns", "UTC")
    assert hits.cast({"start": pl.Int64}).rows() == [(1, "a.csv", NOON + 1, 3e-9), (2, "b.csv", NOON + SECOND, 2)]
    assert db.query.select(db.channel("v").max().alias("top")).toPandas()["top"].tolist() == [9, 9]


def test_intervals_instants_and_verdicts(drives):
    assert spans(drives.find(drives.channel("speed") > 50)) == [(1, 1, 2), (1, 4, 1)]
    assert spans(drives.find("(speed > 50).filter('2s')")) == [(1, 1, 2)]
    assert spans(drives.find("gear.rising_edges()")) == [(1, 1, 0), (1, 3, 0)]
    assert spans(drives.find("speed.max() > 15")) == [(1, 0, 5), (2, 0, 2)]
    assert spans(drives.find("speed > 15", where=drives.query.metric("file_name") == "b.csv")) == [(2, 1, 1)]


def test_a_recording_that_lacks_the_channel_is_no_hit(drives):
    assert spans(drives.find("not speed.max() > 50")) == spans(drives.find("not speed > 50").tail(1)) == [(2, 0, 2)]
    assert spans(drives.find("speed.max() != 80")) == [(2, 0, 2)]
    assert spans(drives.find("speed.max() > 50 or gear.max() == 1")) == [(1, 0, 5), (3, 0, 2)]


@pytest.mark.parametrize("formula", ["speed > 500", "speed.max() > 500", "(speed > 500).becomes_true()"])
def test_no_hits_still_have_their_columns(drives, formula):
    for none in (drives.find(formula), drives.find(formula, where=drives.query.metric("file_name") == "x")):
        assert none.is_empty()
        assert none.schema == drives.find("speed > 0").schema


@pytest.mark.parametrize(
    ("formula", "error", "message"),
    [
        ("sped > 1", DataError, "Did you mean 'speed'"),
        ("Oil Tmp", FormulaError, "Did you mean 'Oil Temp'"),
        ("speed > 1 and Oil Temp > 1", FormulaError, r'(?s)write this channel as channel\(.*"Oil Temp"\).*column 15'),
        ("Oil Temp", DefinitionError, "needs a condition, and Oil Temp is none"),
        ("speed.max()", DefinitionError, "needs a condition"),
        ("speed >", FormulaError, "column"),
    ],
)
def test_mistakes(drives, formula, error, message):
    with pytest.raises(error, match=message):
        drives.find(formula)


@pytest.mark.parametrize(
    ("unit", "start", "end"),
    [("ms", 1_709_294_400_100, 1_709_294_400_400), ("s", 1_709_294_400.1, 1_709_294_400.4)],
)
def test_other_units_of_time(embedded_fleet, unit, start, end):
    foreign(embedded_fleet, [(start, end, 9.0)])
    with pytest.raises(DataError, match="time_unit= to"):
        look(embedded_fleet).find("v > 5")
    hits = look(embedded_fleet, time_unit=unit).find("v > 5")
    assert hits.cast({"start": pl.Int64}).rows() == [("x", None, NOON + SECOND // 10, 0.3)]


def test_a_wrong_unit_does_not_wrap_around(embedded_fleet):
    foreign(embedded_fleet, [(NOON, NOON + 1, 9.0)])
    with pytest.raises(DataError, match="Is 'ms' the unit"):
        look(embedded_fleet, time_unit="ms").find("v > 5")


def test_silver_with_tags_text_ids_and_relative_time(fleet):
    foreign(fleet, [(0, 2000, 0.0), (2000, 2500, 9.0)], start_ts=datetime(2024, 3, 1, 12, tzinfo=UTC))
    settings = {"solver_config": {"channel_time_origin": "container_start"}}
    db = look(fleet, time_unit="ms", config={"query_engine": settings})
    assert spans(db.find("v > 5")) == [("x", 2, 0.5)]
    assert spans(db.find("v.max() > 5")) == [("x", 0, 2.5)]
    assert db.containers().select("container_id", "car").rows() == [("x", "red, van")]
    assert db.channels().select("channel_name", "unit", "containers").rows() == [("v", "V", 1)]
    [line] = db["x"].plot("v", start=datetime(2024, 3, 1, 12, 0, 1)).data
    assert (line.name, list(line.x[:3]), list(line.y[:3])) == ("v [V]", [1, 2, 2.5], [0, 9, 9])


def test_raw_readings_need_no_setting(embedded_fleet):
    foreign(embedded_fleet, [(0, 1, 0.0)])
    readings = {"container_id": "x", "channel_id": 1, "timestamp": [0, 4, 7], "value": [0.0, 9.0, 0.0]}
    embedded_fleet.write("channels", readings)
    db = look(embedded_fleet, time_unit="s")
    assert db.find("v > 5").select("start", "duration_s").rows() == [(datetime(1970, 1, 1, 0, 0, 4, tzinfo=UTC), 3)]
    assert db["x"].frame("v")["seconds", "v"].rows() == [(0, 0), (4, 9), (7, 0)]


def test_the_command(drives, embedded_fleet, capsys):
    def run(*words, status=0):
        assert main(["find", "fleet.silver", *words, "--warehouse", str(embedded_fleet.warehouse)]) == status
        return capsys.readouterr()

    embedded_fleet.record(4, {"file_name": "d.csv", "time_unit": "ns"}, speed=[(NOON + 1, NOON + 3, 99)])
    assert json.loads(run("speed > 75", "--json").out) == [
        {"container_id": 1, "file_name": "a.csv", "start": "2024-03-01T12:00:04Z", "duration_s": 1},
        {"container_id": 4, "file_name": "d.csv", "start": "2024-03-01T12:00:00.000000001Z", "duration_s": 2e-9},
    ]
    _, first, _, total = run("speed > 75").out.splitlines()
    assert (first.split(), total) == (["1", "a.csv", "2024-03-01", "12:00:04.000", "1"], "2 hits in 2 recordings.")
    assert (run("speed > 500").out, run("speed > 500", "--json").out) == ("There are no hits.\n", "[]\n")
    assert "Did you mean 'speed'" in run("sped > 5", status=1).err


def test_opening(drives, embedded_fleet, monkeypatch, tmp_path):
    with pytest.raises(TableNotFoundError, match=r"Did you mean .fleet\.silver"):
        impulse.open("fleet.silvr", warehouse=embedded_fleet.warehouse)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("IMPULSE_WAREHOUSE", raising=False)
    db = impulse.open("fleet.silver")
    monkeypatch.chdir(tmp_path.parent)
    embedded_fleet.write("container_tags", {"container_id": [2], "key": ["car"], "value": ["<b>van"]})
    assert spans(db.find("speed > 15", where=db.query.tag("car") == "<b>van")) == [(2, 1, 1)]
    shown = db._repr_html_()
    assert all(text in shown for text in ("3 recordings", "2024-03-01 12:00:00", "&lt;b&gt;van", "Oil Temp"))
    assert "Oil Temp" not in db[2]._repr_html_()


def test_a_script_that_looks_still_has_one_report(drives, embedded_fleet, tmp_path, capsys):
    script = tmp_path / "report.py"
    script.write_text(
        "from impulse import *\nimport impulse\n"
        "open(__file__).close()\n"
        "report = Report('mine', source='fleet.silver', sink='fleet.gold.mine')\n"
        "report.add_event(BasicEvent('fast', impulse.open('fleet.silver').channel('speed') > 50))\n"
    )
    assert main(["run", str(script), "--warehouse", str(embedded_fleet.warehouse)]) == 0
    assert len(embedded_fleet.gold("event_instance_fact", "mine")) == 2
    assert "look" not in capsys.readouterr().out
