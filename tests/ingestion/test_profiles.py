"""Reading options in a profile, and as they are stored with a container."""

import json
import tomllib
from pathlib import Path

import pytest

from impulse.cli.main import main
from impulse.errors import DefinitionError, IngestError
from impulse.ingestion.settings import Settings
from tests.ingestion.support import read, write

LOG = "Probe;0;5,5\nx10;250;-99\n;500;7,5\n"
FLAGS = ["--columns", "2-3", "--names", "time,Force [kN]", "--time-unit", "ms", "--no-value", "-99", "--max-gap", "inf"]
EXPECTED = {"Force [kN]": [(0, 0.25, 5.5), (0.25, 0.5, "NaN"), (0.5, 0.5, 7.5)]}


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path / "logs" / "a.csv", LOG)


def test_a_saved_profile_reads_the_folder(site):
    assert main(["inspect", "logs/a.csv", *FLAGS, "--save-profile", "logs/rig.toml"]) == 0
    assert tomllib.loads(Path("logs/rig.toml").read_text()) == {
        "version": 1,
        "columns": ["2-3"],
        "names": ["time", "Force [kN]"],
        "time_unit": "ms",
        "no_value": ["-99"],
        "max_gap": "inf",
    }
    assert (
        main(["ingest", "logs", "--into", "my.silver", "--warehouse", "warehouse", "--profile", "logs/rig.toml"]) == 0
    )
    facts = site.table("channel_metrics").select("channel_name", "unit", "min", "max", "stop_ts")
    assert facts.rows() == [("Force", "kN", 5.5, 7.5, 500_000_000)]


def test_a_profile_as_typed_in_notepad_and_a_flag_that_wins(log):
    text = '# Rig 4\r\ncolumns = [2, 3]\r\nnames = "time, Force [kN]"\r\ntime-unit = "s"\r\nno_value = -99\r\n'
    write(Path("rig.toml"), text.encode("utf-8-sig"))
    assert read(log, profile="rig.toml")[0].stop == 500 * 10**9
    assert read(log, profile="rig.toml", time_unit="ms")[1] == EXPECTED
    assert main(["inspect", str(log), "--profile", "rig.toml", "--time-unit", "ms", "--save-profile", "rig.toml"]) == 0
    assert read(log, profile="rig.toml")[1] == EXPECTED
    assert Path("rig.toml").read_text().startswith("# Rig 4\ncolumns = [2, 3]\n")


def test_saving_harms_no_other_file_and_needs_a_file_that_is_read(log):
    assert main(["inspect", str(log), *FLAGS, "--save-profile", str(log)]) == 1
    assert log.read_text() == LOG
    assert main(["inspect", str(log), "--save-profile", "rig.toml"]) == 1
    assert not Path("rig.toml").exists()


def test_a_profile_finds_its_dbc_from_its_own_folder(log, tmp_path):
    write(Path("rig/bus.dbc"), 'VERSION ""\n')
    assert main(["inspect", str(log), *FLAGS, "--dbc", "rig/bus.dbc", "--save-profile", "rig/rig.toml"]) == 0
    Path("rig").rename("moved")
    assert Settings.of(profile="moved/rig.toml").options.dbc == [Path("moved/bus.dbc")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name_rows = 4", "rig.toml.*Did you mean 'names_row'"),
        ("version = 2", "version 2"),
        ("decimal = ';'", "--decimal must be one of"),
        ("names_row = true", "--names-row must be"),
        ("tz = 2", "--tz must be"),
        ("tz = Europe/Berlin", "no profile.*line 1"),
        ("profile = 'rig.toml'", "another profile"),
        (None, "cannot be read"),
    ],
)
def test_a_bad_profile_is_refused(log, text, message):
    if text:
        write(Path("rig.toml"), text)
    with pytest.raises(DefinitionError, match=message):
        read(log, profile="rig.toml")


def test_stored_options_come_back_as_they_were():
    given = Settings.of(names_row="4-5", units_row=0, no_value=-99, sample_rate=2, max_gap="10us", delimiter="tab")
    stored = json.loads(json.dumps(given.to_stored() | {"tags": {"rig": "B"}}))
    again = Settings.of(tz="Asia/Tokyo").with_stored(stored)
    assert (again.options, again.max_gap) == (given.options, pytest.approx(10_000))
    assert (given.reads_like(stored), again.reads_like(stored), Settings.of().reads_like(stored)) == (True, True, False)


def test_a_stored_dbc_is_found_by_its_content():
    dbc = write(Path("bus.dbc"), 'VERSION ""\n')
    stored = Settings.of(dbc=dbc).to_stored()
    assert Settings.of().with_stored(stored).options.dbc == [dbc.resolve()]
    copy = write(Path("copy.dbc"), dbc.read_text())
    write(dbc, 'VERSION "2"\n')
    with pytest.raises(IngestError, match=r"bus\.dbc.*--dbc"):
        Settings.of().with_stored(stored)
    format_1 = {"tz": "Asia/Tokyo", "dbc": stored["dbc"], "max_gap": "infs", "tags": {}}
    again = Settings.of(dbc=copy).with_stored(format_1)
    assert (again.options.dbc, again.options.tz, again.max_gap) == ([copy], "Asia/Tokyo", float("inf"))
