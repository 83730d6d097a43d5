"""`impulse run --check` and `--junit`, and `Verdicts`."""

import json
import signal

import pytest
from junitparser import JUnitXml

import impulse as im
from impulse.cli.main import main
from tests.support.entities import outcome_of
from tests.support.requirements import A, B, answers, record, timed

REPORT = """
name = "rig"
source = "fleet.silver"
sink = "fleet.gold.rig"

[config.query_engine.solver_config]
channel_time_unit = "s"

[[pages]]

[[pages.aggregations]]
kind = "Response"
name = "R1"
trigger = "(a > 0).becomes_true()"
response = "b > 0"
within = "2s"
"""
NEVER = """
[[pages.aggregations]]
kind = "Always"
name = "R2"
when = "a > 5"
holds = "b > 0"
"""
GOOD, IDLE = {"a": "0100010000", "b": "0010001000"}, {"a": "0000000000", "b": "0000000000"}
LATE, SILENT = {"a": "0100010001", "b": "0000100000"}, {"a": "01________", "b": "1111111111"}


@pytest.fixture
def command(embedded_fleet, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*options, text=REPORT):
        (tmp_path / "rig.toml").write_text(text)
        status = main(["run", "rig.toml", "--warehouse", str(embedded_fleet.warehouse), *options])
        return status, capsys.readouterr().out

    return run


def cases(path):
    """Return the kind of each case's result, by its suite and name. The counts in the file must fit them."""
    suites = list(root := JUnitXml.fromfile(str(path)))
    stated = [(one.tests, one.failures, one.errors, one.skipped) for one in (root, *suites)]
    root.update_statistics()
    assert stated == [(one.tests, one.failures, one.errors, one.skipped) for one in (root, *suites)]
    return {(case.classname, case.name): next(iter(case.result), None) for suite in suites for case in suite}


def kinds(path):
    return {name: type(result).__name__ for (_, name), result in cases(path).items()}


def test_one_container_need_not_trigger_a_requirement_but_some_must(embedded_fleet, command, tmp_path):
    record(embedded_fleet, GOOD, IDLE)
    status, out = command("--check")
    assert (status, out.splitlines()[-1]) == (0, "Limits of rig: 1 of 1 passed, and 1 was not triggered")
    status, out = command("--check", "--junit", "out.xml", text=REPORT + NEVER)
    assert (status, out.splitlines()[-1]) == (1, "R2: No container triggers it, so it was never tested.")
    assert {key: type(result).__name__ for key, result in cases(tmp_path / "out.xml").items()} == {
        ("rig.R1", "container 1"): "NoneType",
        ("rig.R1", "container 2"): "Skipped",
        ("rig.R2", "container 1"): "Skipped",
        ("rig.R2", "container 2"): "Skipped",
        ("rig.R2", "Triggered at least once"): "Failure",
    }


def test_the_check_says_what_failed_where_and_when(embedded_fleet, command, tmp_path):
    record(embedded_fleet, SILENT, LATE, GOOD, start=1_700_000_000)
    status, out = command("--check", "--junit", "out.xml")
    assert status == 1
    assert out.splitlines()[-5:] == [
        "R1 in container 2: 2 of 3 instances failed.",
        "  fail at 1 s (2023-11-14 22:13:21.000 UTC): delay 3 s",
        "  fail at 5 s (2023-11-14 22:13:25.000 UTC): no response",
        "  no data at 9 s (2023-11-14 22:13:29.000 UTC): known for 50 % of the instance",
        "R1 in container 1: No data, because what triggers it is known for only 20 % of the recording, and 90 % is "
        "needed.",
    ]
    assert kinds(tmp_path / "out.xml") == {"container 1": "Error", "container 2": "Failure", "container 3": "NoneType"}
    failure = cases(tmp_path / "out.xml")["rig.R1", "container 2"]
    assert failure.message == "2 of 3 instances failed."
    assert "b > 0 within 2s of (a > 0).becomes_true()\nfail at 1 s" in failure.text


def test_junit_covers_what_an_incremental_run_did_not_compute(embedded_fleet, command, tmp_path):
    record(embedded_fleet, LATE, GOOD)
    command()
    embedded_fleet.record(3, a=[0, 0], b=[0, 0])
    for summary in ("1 new container", "up to date"):
        status, out = command("--junit", "out.xml")
        assert (status, summary in out) == (0, True)
        assert list(kinds(tmp_path / "out.xml").values()) == ["Failure", "NoneType", "Skipped"]
    embedded_fleet.delete(1)
    keeping = REPORT.replace("[config.", '[config]\nmissing_containers = "keep"\n[config.')
    assert command("--check", "--junit", "out.xml", text=keeping)[0] == 0
    assert "Its last verdict was fail" in cases(tmp_path / "out.xml")["rig.R1", "container 1"].message


@pytest.mark.always_on_spark
def test_verdicts_in_python(fleet, tmp_path):
    many = {"a": "01000" * 30, "b": "00000" * 29 + "00100"}
    record(fleet, GOOD, many, {"b": "1"})
    entities = answers(), im.Always("on", A > 0, B < 1), im.Limit("low", B.max() < 1)
    with pytest.raises(im.DefinitionError, match="has no Limit"):
        im.Verdicts(timed(fleet))
    found = im.Verdicts(report := outcome_of(timed(fleet), *entities).report)
    assert (bool(found), found.passed, found.untriggered) == (False, False, [])
    assert found.containers.filter(name="r")["status", "instances", "failed", "undecided"].rows() == [
        ("pass", 2, 0, 0),
        ("fail", 30, 29, 0),
        ("no_data", None, None, None),
    ]
    assert found.missed["name", "container_id"].rows() == [
        ("r", 2),
        *(("low", n) for n in (1, 2, 3)),
        ("r", 3),
        ("on", 3),
    ]
    told = found.explain(found.missed.row(0, named=True), most=99)
    assert told[1:] == [*(f"  fail at {1 + 5 * n} s: delay {146 - 5 * n} s" for n in range(20)), told[-1]]
    assert told[-1] == "  and 9 more in limit_instance_fact"
    assert "low in container 2: It fails, with 1.\n" in repr(found)
    assert "on in container 3: No data, because what triggers it is missing" in repr(found)
    assert json.dumps(["Container 2"] * 29, separators=",:") in report.to_html(tmp_path / "out.html").read_text("utf-8")


def test_a_requirement_that_has_not_run_is_not_left_out(embedded_fleet):
    record(embedded_fleet, GOOD)
    report = outcome_of(timed(embedded_fleet), answers()).report
    assert im.Verdicts(report)
    report.pages[0].add_aggregation(im.Limit("low", B.max() < 1))
    with pytest.raises(im.DefinitionError, match="added after its run"):
        im.Verdicts(report)


def test_many_failures_of_one_requirement_do_not_hide_another(embedded_fleet):
    record(embedded_fleet, *[LATE] * 30, {"a": "1", "b": "7"})
    lines = repr(im.Verdicts(outcome_of(timed(embedded_fleet), answers(), im.Limit("low", B.max() < 5)).report))
    assert lines.splitlines()[-2:] == ["low in container 31: It fails, with 7.", "and 11 more"]


def test_any_name_stays_text(embedded_fleet, tmp_path):
    odd = '<a b="c">&amp; ]]> \x00\x1b[2J\r\n\ufffe ü😀'
    spelled = '<a b="c">&amp; ]]> \\x00\\x1b[2J\\r\n\\ufffe ü😀'
    record(embedded_fleet, LATE, LATE, metrics={"file_name": odd})
    requirement = im.Response(odd, (A > 0).becomes_true(), B > 0, "2s", desc=odd)
    path = im.Verdicts(outcome_of(timed(embedded_fleet), requirement).report).to_junit(tmp_path / "new" / "out.xml")
    found = cases(path)
    assert list(found) == [(f"r.{spelled}", f"{spelled} (container {number})") for number in (1, 2)]
    assert all(spelled in result.text for result in found.values())


def test_a_failed_write_leaves_the_old_file(embedded_fleet, tmp_path):
    resource = pytest.importorskip("resource")
    record(embedded_fleet, LATE)
    found = im.Verdicts(outcome_of(timed(embedded_fleet), answers()).report)
    (folder := tmp_path / "out").mkdir()
    for name in ("old.xml", "script.py"):
        (folder / name).write_text("old")
    with pytest.raises(im.StorageError, match="not named like XML"):
        found.to_junit(folder / "script.py")
    handler, limits = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(im.StorageError, match=r"old\.xml"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
            found.to_junit(folder / "old.xml")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"old.xml": "old", "script.py": "old"}
