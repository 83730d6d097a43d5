"""impulse run and impulse plan."""

import os
import shutil
import subprocess
import sys

import pytest
from deltalake import DeltaTable

from impulse.cli.main import main
from tests.report.support import BINS, capped, engine_options, gold_files, record, script, stored_bins
from tests.support import gold

ENDINGS = {
    "defines": "",
    "runs": "if __name__ == '__main__':\n    report.run()",
    "two steps": "report.determine_report()\nreport.persist_results()",
    "exits": "report.run()\nraise SystemExit(0)",
    "in a thread": """
        from concurrent.futures import ThreadPoolExecutor
        def job():
            other = impulse.Report("other", config=report.config.model_dump() | {"unity_sink": SINK})
            other.run()
        SINK = {"catalog": "fleet", "schema": "gold", "table_prefix": "other"}
        ThreadPoolExecutor().submit(job).result()
    """,
}
FIRST = "r: full run, because there are no gold tables yet\n  2 entities on 2 containers\n"
DIRECT = "  samples: the direct way, because the stored files can be opened and hold the rows as they are\n"


@pytest.fixture
def command(drives, scripts, capsys, monkeypatch):
    monkeypatch.chdir(drives.warehouse.parent)
    monkeypatch.setenv("IMPULSE_WAREHOUSE", "elsewhere")

    def command(name, path, *options):
        status = main([name, path.name, *engine_options(drives), *options])
        return status, *capsys.readouterr()

    return command


@pytest.mark.parametrize("ending", ENDINGS)
def test_plan_writes_nothing_and_run_runs_once(drives, command, ending):
    path = script(drives, ENDINGS[ending])
    status, out, err = command("plan", path)
    assert (status, out[: len(FIRST)], err) == (0, FIRST, "")
    assert not drives.path("", "gold").exists()
    status, out, err = command("run", path)
    assert (status, err) == (0, "")
    assert out.startswith(FIRST + "Gold tables: fleet.gold.r_*\n")
    assert stored_bins(drives) == BINS
    assert DeltaTable(drives.path("r_histogram_fact", "gold")).version() == 0
    assert command("plan", path)[1].startswith("r: up to date, 2 containers\n")


def test_plan_takes_the_mode_that_the_script_asks_for(drives, command):
    path = script(drives, "report.run(is_incremental=True)", incremental=None)
    command("run", path)
    record(drives, 3, [1])
    assert command("plan", path) == (0, "r: incremental run\n  1 new container (3)\n" + DIRECT, "")


def test_plan_says_where_a_script_tripped_over_its_results(drives, command):
    status, out, err = command("plan", script(drives, "report.run()\nprint(report.aggregation_dfs['HISTOGRAM'])"))
    assert (status, out) == (0, FIRST + DIRECT)
    assert "stopped at report.py, line 10, with KeyError" in err


def test_a_pass_that_the_script_does_not_persist_is_not_written(drives, command):
    assert "Nothing was written" in command("run", script(drives, "report.run(persist_results=False)"))[1]
    assert not drives.path("", "gold").exists()


def test_python_and_the_command_agree_on_definitions_whatever_the_comments(drives, command):
    classes = """
        class Top(impulse.Limit):
            def aggregate(self, *arguments):
                return super().aggregate(*arguments) | {"status": min({"pass", "seen", "skipped"})}
        page.add_aggregation(Top("top", speed.max() < 1))
    """
    path = script(drives, classes + "    report.run()")
    environment = os.environ | {"IMPULSE_WAREHOUSE": str(drives.warehouse), "PYTHONHASHSEED": "1"}
    subprocess.run([sys.executable, path], env=environment, check=True)
    script(drives, classes, udf="# It does nothing yet.\n\n    return speed")
    assert command("plan", path)[1] == "r: up to date, 2 containers\n" + DIRECT
    script(drives, classes, udf="return speed / 2")
    assert "  speeds: signals changed\n" in command("run", path)[1]
    assert stored_bins(drives) == {1: [4, 0], 2: [1, 0]}


BAD_INPUT = {
    "table": (lambda fleet: shutil.rmtree(fleet.path("channels")), {}, ["fleet.silver.channels", "no Delta table"]),
    "column": (lambda fleet: fleet.write("channels", {"container_id": [1], "channel_id": [1]}), {}, ["tstart"]),
    "dimension": (None, {"measurement_dimensions": ["stop"]}, ["'stop'", "Did you mean 'stop_ts'"]),
    "setting": (None, {"incremental": {"enabeld": True}}, ["enabeld"]),
    "channel": (
        None,
        {"body": "report.add_event(impulse.BasicEvent('x', report.query.channel(channel_name='sped') > 1))"},
        ["'sped'", "Did you mean 'speed'"],
    ),
    "overlap": (lambda fleet: record(fleet, 3, [(0, 5, 1), (3, 9, 2)]), {}, ["container 3", "overlap"]),
    "function": (
        None,
        {"udf": "return speed * (1 // (len(speed) - 1))"},
        ["shaped", "container 2", "ZeroDivisionError", 'File "report.py", line 4'],
    ),
    "argument": (None, {"body": "impulse.HistogramDuration('h', speed, [2, 1])"}, ["report.py, line 9: ", "'h'"]),
}


@pytest.mark.parametrize("case", BAD_INPUT)
def test_bad_input_gets_a_short_message_and_gold_stays_as_it_was(drives, command, case):
    damage, edits, words = BAD_INPUT[case]
    source = drives.config()["source"]
    command("run", script(drives))
    before = gold_files(drives)
    record(drives, 4, [1, 2])
    if damage:
        damage(drives)
    status, out, err = command("run", script(drives, source=source, **edits))
    assert (status, out, err[:7]) == (1, "", "error: ")
    err = err.replace("<dynamic-code>", "report.py")  # A function travels to Spark without the name of its file.
    assert [word for word in words if word not in err] == []
    assert len(err.splitlines()) < 6
    assert gold_files(drives) == before


@pytest.mark.parametrize("name", ["run", "plan"])
def test_a_fault_in_the_script_keeps_its_traceback(drives, command, name):
    with pytest.raises(NameError, match="typo"):
        command(name, script(drives, "typo"))
    with pytest.raises(SystemExit, match="3"):
        command(name, script(drives, "raise SystemExit(3)"))


def test_a_script_that_is_missing_or_makes_no_report(command, tmp_path):
    path = tmp_path / "empty.py"
    assert "There is no file empty.py" in command("run", path)[2]
    path.touch()
    assert "makes no Report" in command("plan", path)[2]


def test_take_over_prefix(drives, command):
    drives.report("other", sink=True).run()
    path = script(drives, "report.run()")
    assert "--take-over-prefix" in command("run", path)[2]
    assert command("run", path, "--take-over-prefix")[0] == 0
    assert stored_bins(drives) == BINS


def limited(fleet, top, ending="", **sections):
    return script(fleet, f"page.add_aggregation(impulse.Limit('top', speed.max() < {top}))\n{ending}", **sections)


def test_check(drives, command):
    status, out, _ = command("run", limited(drives, 200), "--check")
    assert (status, out.splitlines()[-1]) == (0, "Limits of r: 2 of 2 passed")
    for sink in (True, True, False):  # The second run recomputes nothing.
        status, out, _ = command("run", limited(drives, 100, sink=sink), "--check")
        assert (status, out.splitlines()[-1].split()) == (1, ["top", "1", "fail", "150", "1"])
    drives.record(3, other=[1])
    status, out, _ = command("run", limited(drives, 200), "--check")
    assert (status, out.splitlines()[-1].split()) == (1, ["top", "3", "no_data", "0"])


def test_check_does_not_pass_on_nothing_or_on_old_results(drives, command):
    assert "needs a Limit" in command("run", script(drives), "--check")[2]
    assert gold.folders(drives) == {}
    command("run", limited(drives, 200))
    record(drives, 3, [1])
    record(drives, 4, [300])
    for ending in ("report.determine_report()", ENDINGS["two steps"]):
        status, _, err = command("run", limited(drives, 200, ending, **capped(1)), "--check")
        assert (status, "needs all results" in err) == (1, True)
    nobody = {"metric_filters": [[{"column_name": "stop_ts", "comparator": "<", "value": 0}]]}
    assert command("run", limited(drives, 200, container_filters=nobody), "--check")[0] == 1


@pytest.mark.always_on_spark
@pytest.mark.usefixtures("scripts")
def test_run_finds_the_tables_in_the_warehouse_of_the_environment(drives, monkeypatch):
    monkeypatch.setenv("IMPULSE_WAREHOUSE", str(drives.warehouse))
    given = "report.spark is spark is not None" if drives.spark else "report.spark is None"
    ending = f"assert {given}\nreport.run(cleanup_temp_tables=True)"
    assert main(["run", str(script(drives, ending)), *engine_options(drives)[2:]]) == 0
    assert stored_bins(drives) == BINS
    assert not list(drives.path("", "gold").glob("__impulse_temp_*"))
