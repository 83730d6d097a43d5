"""How `impulse app` starts, and what it refuses."""

import socket
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from impulse.app.setup import AppSetup
from impulse.cli.main import main
from tests.app.harness import PATIENCE


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    (tmp_path / "inside").mkdir()
    monkeypatch.chdir(tmp_path / "inside")

    def run(*arguments):
        assert main(["app", "--no-browser", *arguments]) == 1
        return capsys.readouterr().err

    return run


def test_a_missing_extra_gives_the_command_that_installs_it(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "nicegui", None)
    assert 'pip install ".[app]"' in refusal()


def test_what_cannot_be_opened_is_named(refusal, tmp_path):
    (tmp_path / "outside.toml").write_text('name = "r"\nsource = "fleet.silver"\n')
    Path("broken.toml").write_text('name = "r"\nsorce = "fleet.silver"\n')
    assert "not of the form catalog.schema" in refusal("fleet")
    assert "only files below the folder" in refusal("../outside.toml")
    assert "not report.py" in refusal("report.py")
    assert "Did you mean 'source'?" in refusal("broken.toml")
    head = f'name = "r"\nsource = "fleet.silver"\n%s = "{tmp_path}"\n'
    Path("far.toml").write_text(head % "warehouse")
    Path("config.toml").write_text(head % "config.query_engine.measurement_db_config.warehouse")
    assert f"add --warehouse {tmp_path}" in refusal("far.toml")
    assert "can name any folder or host" in refusal("config.toml")
    assert "up to 65535" in refusal("--port", "70000")


def test_a_port_that_is_taken_is_named(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Cannot use port {port}" in refusal("--port", str(port))


def test_a_report_file_gives_the_schema_and_the_warehouse(tmp_path):
    (file := tmp_path / "r.toml").write_text('name = "r"\nsource = "rig.silver"\nwarehouse = "tables"\n')
    setup = AppSetup.for_report(file, tmp_path, None, None)
    assert (setup.schema, setup.warehouse, setup.file) == ("rig.silver", str(tmp_path / "tables"), Path("r.toml"))
    assert AppSetup.for_report(file, tmp_path, str(tmp_path / "other"), None).warehouse == str(tmp_path / "other")


def test_the_browser_gets_the_token_in_a_private_file_and_an_empty_warehouse_opens(serve, tmp_path, browser_context):
    (browser := tmp_path / "browser").write_text('#!/bin/sh\necho "$@" > opening && mv opening opened\n')
    browser.chmod(0o700)
    server = serve(tmp_path, environment={"BROWSER": str(browser)})
    deadline = time.monotonic() + PATIENCE
    while not (tmp_path / "opened").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    address = (tmp_path / "opened").read_text().strip()
    assert server.token not in address
    assert Path(urlsplit(address).path).parent.stat().st_mode & 0o077 == 0
    with browser_context.new_page() as page:
        page.goto(address, wait_until="commit")
        page.locator("[data-role=schema]", has_text="fleet.silver").wait_for(timeout=PATIENCE * 1000)
