import polars as pl
import pytest

import impulse
from tests.page.drives import data_of


def histogram_totals(path):
    return {card["name"]: sum(card["values"]) for card in data_of(path)["pages"][0]["cards"] if "axes" in card}


@pytest.mark.parametrize(("file", "twin"), [("report.py", "twin.toml"), ("report.toml", "twin.py")])
def test_it_runs_as_written_whatever_the_channels_are_called(file, twin, command, tmp_path):
    odd = 'a"""\\ {{ 1 }}\n🚗'
    common = {"time [s]": [0, 1, 2, 3], "class": [0.01, 0.02, 0.07, 0.3], odd: [-5, 7, 10**7, 3], "code": list("abcd")}
    logs = {
        "one": pl.DataFrame({**common, "1st speed [km/h]": [0, 50, 100, 100], "report": 1}),
        "two": pl.DataFrame({**common, "1st speed [mph]": [0, 30, 60, 60], "report": 1}),
    }
    impulse.ingest(logs, "my.silver", warehouse=tmp_path / "elsewhere", tags={"rig": "B"}, max_gap="inf")
    assert f"impulse run {file}" in command(f"init my.silver --warehouse elsewhere -o {file}")
    command(f"run {file} --html report.html")
    command(f"init my.silver --warehouse elsewhere -o {twin}")
    assert "up to date" in command(f"plan {twin}")

    data = data_of(tmp_path / "report.html")
    recorded, totals = sum(data["containers"]["seconds"]), histogram_totals(tmp_path / "report.html")
    assert len(totals) == 5
    assert totals.pop("time_at_channel_1st_speed") == pytest.approx(recorded / 2)  # Only one of its units.
    assert list(totals.values()) == pytest.approx([recorded] * 4)
    assert data["pages"][0]["cards"][-1]["columns"][1]["pooled"] == "ratio"
    assert "rig" in [one["name"] for one in data["containers"]["dimensions"]]

    (tmp_path / "report.py").write_text("mine")
    assert "exists already" in command("init my.silver --warehouse elsewhere", 1)
    assert (tmp_path / "report.py").read_text() == "mine"


@pytest.mark.parametrize("file", ["report.py", "report.toml"])
def test_raw_silver_without_a_tick_or_ranges(file, fleet, command, tmp_path):
    assert "ingest first" in command("init fleet.silver", 1)
    fleet.record(1, rpm=[800, 2000, 4321])
    fleet.write("channels", {"container_id": 1, "channel_id": 1, "timestamp": [0, 1, 3], "value": [800.0, 4321, 900]})
    fleet.write("channel_tags", {"container_id": 1, "channel_id": 1, "key": "sensor", "value": "hall"})
    command(f"init fleet.silver -o {file}")
    command(f"run {file} --html report.html")
    assert histogram_totals(tmp_path / "report.html") == {"time_at_rpm": 3}
