import shlex

import pytest

from impulse.cli.main import main
from tests.page.browser import Tab
from tests.support.fleet import Fleet


@pytest.fixture
def browse(chromium):
    """Opens a file. Afterwards, no page may have asked for anything or logged anything."""
    tabs = []

    def open_tab(path, width=1360):
        tabs.append(Tab(chromium, path, width))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.close()
    assert [fault for tab in tabs for fault in tab.faults] == []


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path / "warehouse")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a line of the command in the folder that holds `fleet`, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("IMPULSE_WAREHOUSE", raising=False)

    def run(line, status=0):
        assert main(shlex.split(line)) == status, capsys.readouterr().err
        return "".join(capsys.readouterr())

    return run
