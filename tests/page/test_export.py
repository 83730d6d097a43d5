import csv
from datetime import UTC, datetime

import numpy as np
import openpyxl
import polars as pl
import pytest

import impulse
from impulse.errors import DataError
from impulse.export.files import write_workbook
from tests.page.drives import SECOND, START, record, speeding, two_drives


@pytest.fixture(autouse=True)
def gold(fleet):
    two_drives(fleet, ("=1+1", "Škoda"))
    report = speeding(fleet, event="../fast")
    report.add_event(impulse.BasicEvent("never", report.query.channel(channel_name="speed") > 999))
    report.add_event(impulse.ContainerEvent("drive", attributes={"by": "me"}))
    report.run()


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_tables_have_names_and_text_stays_text(fleet, command, tmp_path):
    command("export fleet.gold.r -o out")
    rows = read_csv(tmp_path / "out" / "histogram_fact.csv")
    assert sorted((row["name"], row["vehicle"], row["bin_name"], float(row["hist_value"])) for row in rows) == [
        ("speeds", "'=1+1", "0.0-100.0", 20),
        ("speeds", "'=1+1", "100.0-200.0", 20),
        ("speeds", "Škoda", "0.0-100.0", 20),
        ("speeds", "Škoda", "100.0-200.0", 40),
    ]
    assert read_csv(tmp_path / "out" / "histogram_dimension.csv")[0]["bins"] == "[0.0, 100.0, 200.0]"

    command("export fleet.gold.r -o exact --format parquet --table stats_aggregator_fact")
    [file] = (tmp_path / "exact").iterdir()
    first = pl.read_parquet(file).filter(container_id=1)
    assert first["name", "event_name", "vehicle", "statistic_value", "duration_s", "start_time"].rows() == [
        ("peaks", "../fast", "=1+1", 130, 20, datetime(2023, 11, 14, 22, 13, 30, tzinfo=UTC))
    ]

    command("export fleet.gold.r -o all.xlsx")
    head, *rows = openpyxl.load_workbook(tmp_path / "all.xlsx")["event_instance_fact"].rows
    columns = {title.value: [row[at] for row in rows] for at, title in enumerate(head)}
    assert {(cell.value, cell.data_type) for cell in columns["vehicle"]} == {("=1+1", "s"), ("Škoda", "s")}
    ids = fleet.gold("event_instance_fact")["event_instance_id"]
    assert sorted(int(cell.value) for cell in columns["event_instance_id"]) == sorted(ids)
    assert sorted(cell.value for cell in columns["duration_s"]) == [10, 20, 30, 40, 60]


def test_cuts_come_from_the_silver_that_the_run_read(fleet, command, tmp_path):
    record(fleet, 1, "van", 1, 2, 3, 4)
    assert "3 files" in command("export fleet.gold.r -o cuts --event ../fast --margin 5s")
    listed = read_csv(tmp_path / "cuts" / "instances.csv")
    assert sorted(path.name for path in (tmp_path / "cuts").iterdir()) == [
        *(row["file"] for row in listed),
        "instances.csv",
    ]
    assert pl.read_csv(tmp_path / "cuts" / listed[0]["file"]).to_dict(as_series=False) == {
        "tstart": [START + at * SECOND for at in (5, 10, 20, 30)],
        "tend": [START + at * SECOND for at in (10, 20, 30, 35)],
        "seconds": [-5, 0, 10, 20],
        "in_event": [False, True, True, False],
        "speed [km/h]": [50, 120, 130, 40],
    }
    command("export fleet.gold.r -o top --event ../fast --longest 1 --format parquet")
    assert pl.read_parquet(tmp_path / "top" / "fast_1_container_2.parquet")["speed [km/h]"].to_list() == [140, 150, 160]
    assert "no instances" in command("export fleet.gold.r -o none --event never")


def test_cuts_of_points_further_channels_and_gaps(fleet, command, tmp_path):
    fleet.record(3, {"time_unit": "ns"}, speed=[(0, 4, 1), (6, 10, 2)], gear=[(0, 20, 5)])
    fleet.write("channel_metrics", [{"container_id": 3, "channel_id": 9, "channel_name": "code"}], "append")
    fleet.write("poi_channels", [{"container_id": 3, "channel_id": 9, "timestamp": 5, "value_string": "@P0301"}])
    report = fleet.report("codes", sink=True, prefix="codes")
    report.add_event(
        impulse.PointsInTimeEvent("code", report.query.poi_channel("string", channel_name="code") == "@P0301")
    )
    report.run()
    command("export fleet.gold.codes -o cuts --event code --margin 3ns --channel speed --channel gear")
    assert pl.read_csv(tmp_path / "cuts" / "code_1_container_3.csv").drop("seconds").rows() == [
        (2, 4, False, None, 1, 5),
        (4, 5, False, None, None, 5),
        (5, 6, True, "'@P0301", None, 5),
        (6, 8, False, None, 2, 5),
    ]


def test_mistakes_are_named(command, tmp_path):
    for line, message in {
        "-o out --table histogram": "Did you mean 'histogram_fact'",
        "-o out --event fast": "Did you mean '../fast'?",
        "-o out --event ../fast --margin 5": "has no unit",
        "-o out --event ../fast --channel sped": "Did you mean 'speed'?",
        "-o out --event drive": "nothing to cut",
        "-o warehouse --event ../fast": "is not empty",
        "-o out.csv": "must name a folder",
        "-o out --margin 5s": "need --event",
    }.items():
        assert message in command(f"export fleet.gold.r {line}", 1)
    with pytest.raises(DataError, match="a sheet holds 1,048,575"):
        write_workbook({"big": pl.LazyFrame({"n": np.arange(2**20)})}, tmp_path / "big.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["warehouse"]
