"""A failure of the machine ends a run with a short message, and a rerun puts everything right."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from deltalake import DeltaTable

from impulse.cli.main import main

SCRIPT = """
import impulse
report = impulse.Report("r", config={config!r})
speed = report.query.channel(channel_name="speed")
{extra}
report.add_calculated_channel(impulse.CalculatedChannel("double", speed * 2, {{"channel_name": "double"}}))
"""
SLOW_UDF = """
import pathlib, time
def slowly(series):
    if len(series):
        with open("calls", "a") as calls:
            calls.write("x")
        time.sleep(0.5)
    return series
speed = speed.apply(slowly)
"""


@pytest.fixture
def script(embedded_fleet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(extra="", **sections):
        config = embedded_fleet.config(sink=True, incremental={"enabled": True}, **sections)
        (tmp_path / "report.py").write_text(SCRIPT.format(config=config, extra=extra))
        return ["run", "report.py", "--warehouse", str(embedded_fleet.warehouse)]

    return write


def command(arguments):
    return [sys.executable, "-m", "impulse.cli", *arguments]


def total(fleet):
    return fleet.gold("calculated_channel_fact")["value"].sum()


@pytest.mark.parametrize("way", ["direct", "general"])
@pytest.mark.parametrize("damage", ["missing", "garbage", "cut short"])
def test_damaged_data_file(embedded_fleet, script, capsys, damage, way):
    embedded_fleet.record(1, speed=[1, 2])
    reshaping = """
@impulse.register_measurement_db("Reshaping", impulse.MeasurementDBConfig)
class Reshaping(impulse.MeasurementDB):
    def channels(self, spark):
        return super().channels(spark)
report.db.__class__ = Reshaping
"""
    arguments = script(reshaping if way == "general" else "")
    assert main(arguments) == 0
    before = set(embedded_fleet.path("channels").glob("*.parquet"))
    embedded_fleet.record(2, speed=[10, 20])
    [file] = set(embedded_fleet.path("channels").glob("*.parquet")) - before
    content = file.read_bytes()
    file.unlink()
    if damage != "missing":
        file.write_bytes(b"x" * len(content) if damage == "garbage" else content[:-20])
    capsys.readouterr()

    assert main(arguments) == 1
    [message] = [line for line in capsys.readouterr().err.splitlines() if not line.startswith("warning")]
    assert message.startswith("error: Cannot read") and "channels" in message
    assert file.name in message
    assert total(embedded_fleet) == 6

    file.write_bytes(content)
    assert main(arguments) == 0
    assert total(embedded_fleet) == 66


@pytest.mark.parametrize("table", ["silver/channel_metrics", "gold/r_run_state"])
def test_a_truncated_file_gives_one_line_and_no_backtrace(embedded_fleet, script, table):
    embedded_fleet.record(1, speed=[1, 2])
    assert main(script()) == 0
    file = Path(DeltaTable(embedded_fleet.warehouse / "fleet" / table).file_uris()[0])
    os.truncate(file, file.stat().st_size // 2)
    done = subprocess.run(command(script()), capture_output=True, text=True, env=os.environ | {"RUST_BACKTRACE": "1"})
    [message] = done.stderr.splitlines()
    assert done.returncode == 1 and message.startswith(f"error: Cannot read {file.name} of") and table in message


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_full_disk(embedded_fleet, script):
    import resource

    embedded_fleet.record(1, speed=[1, 2])
    assert main(script()) == 0
    embedded_fleet.record(2, speed=list(range(50_000)))
    full = subprocess.run(
        command(script()),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )
    assert full.returncode == 1
    assert full.stderr.splitlines()[-1].startswith("error: Cannot write fleet.gold.r_calculated_channel_fact")
    assert "File too large" in full.stderr and "Traceback" not in full.stderr

    assert main(script()) == 0
    assert total(embedded_fleet) == 6 + 49_999 * 50_000


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c(embedded_fleet, script, tmp_path):
    ids = list(range(400))
    embedded_fleet.write("container_metrics", {"container_id": ids, "start_ts": ids, "stop_ts": ids})
    keys = {"container_id": ids, "channel_id": [1] * 400}
    embedded_fleet.write("channel_metrics", keys | {"channel_name": ["speed"] * 400})
    embedded_fleet.write("channels", keys | {"tstart": [0] * 400, "tend": [1] * 400, "value": [1.0] * 400})
    with subprocess.Popen(
        command(script(SLOW_UDF)),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        while not (tmp_path / "calls").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert process.returncode == 130
    assert errors.splitlines()[-1].startswith("error: Interrupted") and "Traceback" not in errors
    assert len((tmp_path / "calls").read_text()) < 40  # It did not finish the containers that it had been handed.

    assert main(script()) == 0
    assert total(embedded_fleet) == 800
