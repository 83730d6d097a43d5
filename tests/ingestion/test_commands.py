import json
import shlex
import subprocess
import sys

import pydantic
import pytest

from impulse.cli.commands import channels
from impulse.cli.main import main
from impulse.errors import UserFunctionError
from tests.ingestion.support import write


@pytest.fixture
def impulse(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("IMPULSE_WAREHOUSE", raising=False)

    def run(line, status=0):
        assert main(shlex.split(line, comments=True)) == status
        return capsys.readouterr()

    return run


def test_ingest_list_and_remove(impulse, site):
    site.log("a.csv", 10, 30)
    write(site.logs / "b.csv", "t,speed [km/h],[red]x\x1b[2J\n0,90,inf\n1,90,1\n2,3")
    write(site.logs / "c.csv", "")
    out, err = impulse("ingest logs --into my.silver --tag car=a=1", status=1)
    assert "2 added, 0 replaced, 0 skipped, 1 failed" in out
    assert err.splitlines() == [
        f"warning: {site.logs / 'b.csv'}: It is cut short; the incomplete last row is left out.",
        f"error: {site.logs / 'c.csv'}: It is empty.",
    ]
    assert "[red]x\\x1b[2J" in impulse("channels my.silver").out
    odd, speed = json.loads(impulse("channels my.silver --json").out, parse_constant=pytest.fail)
    assert odd["max"] == "inf"
    assert [speed[key] for key in ("unit", "containers", "sample_count", "min", "max")] == ["km/h", 2, 4, 10, 90]
    impulse("remove my.silver logs/b.csv")
    assert [(row["file_name"], row["car"]) for row in json.loads(impulse("containers my.silver --json").out)] == [
        ("a.csv", "a=1")
    ]
    assert "1970-01-01 00:00:00" in impulse("containers my.silver").out


def test_inspect_stores_nothing(impulse, site):
    write(site.logs / "a.csv", "time,v [V]\n0,1\n1,2\n2,3\n3,4\n60,5\n")
    assert impulse("inspect logs/a.csv").out.splitlines()[-1].split() == ["v", "V", "5", "0.0667", "1", "5", "1"]
    assert json.loads(impulse("inspect logs/a.csv --json --max-gap inf").out)["channels"][0]["dropout_count"] == 0
    assert not site.warehouse.exists()


def test_check(impulse, site):
    site.log("a.csv", 1, 2)
    site.log("b.csv", 1, "NaN", "NaN", 2)
    write(site.logs / "c.csv", "time,speed [mph],stuck,dead\n0,1,7,\n1,2,7,\n2,3,7,\n3,4,7,\n60,5,7,\n")
    impulse("ingest logs --into my.silver")
    keys = ["file_name", "channel_name", "gaps", "gap_time", "nan_time", "constant", "no_values", "usual_unit"]
    assert [[row[key] for key in keys] for row in json.loads(impulse("check my.silver --json").out)] == [
        ["b.csv", "speed", 0, 0, 2, None, False, None],
        ["c.csv", "speed", 1, 56, 0, None, False, "km/h"],
        ["c.csv", "stuck", 1, 56, 0, 7, False, None],
        ["c.csv", "dead", 0, 0, 0, None, True, None],
    ]
    assert "1 gap, 56 s in all; unit is mph, elsewhere km/h" in impulse("check my.silver").out


@pytest.mark.parametrize(
    "line", ["channels no.such", "remove no.such 1", "check nodot", "inspect gone.csv", "ingest x --into a.b --tag car"]
)
def test_mistakes_get_one_line(impulse, line):
    (message,) = impulse(line, status=1).err.splitlines()
    assert message.startswith("error: ")


def failing_udf(_):
    try:
        json.loads("{")
    except ValueError as error:
        raise UserFunctionError("The UDF failed.") from error


def interrupted(_):
    raise KeyboardInterrupt


def test_how_errors_are_shown(impulse, monkeypatch):
    def shown(run, status=1):
        monkeypatch.setattr(channels, "run", run)
        return impulse("channels a.b", status).err

    assert 'json.loads("{")' in shown(failing_udf)
    assert "decoder.py" not in shown(failing_udf)
    assert shown(interrupted, 130).startswith("error: Interrupted")
    assert shown(lambda _: pydantic.create_model("M", size=int)()) == "error: size: Field required\n"
    with pytest.raises(ZeroDivisionError):
        shown(lambda _: 1 / 0)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "impulse.cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "ingest" in done.stdout
    assert "argparse" in imported
    assert not imported & {"numpy", "polars", "pyarrow", "pydantic", "rich", "deltalake"}


def test_the_demo_keeps_edits_and_its_next_steps_work(impulse, tmp_path, monkeypatch):
    out = impulse("demo").out
    assert "9 added" in out
    assert [line.split()[1] for line in out.splitlines() if line.startswith("hot ")] == ["van"]
    script = tmp_path / "impulse-demo/report.py"
    script.write_bytes(script.read_bytes().replace(b'"hot"', b'"boiling"'))
    assert "\nboiling " in impulse("demo").out
    assert (tmp_path / "impulse-demo/report.html").exists()
    change_folder, app, *steps = out.partition("Try next\n")[2].partition("\n\n")[0].splitlines()[::2]
    monkeypatch.chdir(shlex.split(change_folder)[1])
    assert shlex.split(app)[1:3] == ["app", "demo.silver"]
    assert len(steps) == 5
    for step in steps:
        impulse(shlex.join(shlex.split(step)[1:]))
