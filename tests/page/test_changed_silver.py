"""Traces and cuts after containers were removed, replaced or vacuumed."""

import polars as pl
import pytest
from deltalake import DeltaTable

import impulse
from impulse.html import write_gold_html
from tests.page.drives import data_of, record, speeding, two_drives

PEAKS = {1: 110, 2: 120, 3: 130}


def ingest(fleet, peaks, **options):
    """Container n is fast for n seconds."""
    speeds = {f"drive_{one}": [0, *[peak] * one, 0, 0] for one, peak in peaks.items()}
    frames = {name: pl.DataFrame({"time [s]": range(len(one)), "speed": one}) for name, one in speeds.items()}
    impulse.ingest(frames, into="fleet.silver", warehouse=fleet.warehouse, **options)


def vacuum(fleet):
    for log in fleet.path("").glob("*/_delta_log"):
        DeltaTable(log.parent).vacuum(0, dry_run=False, enforce_retention_duration=False)


def traced(fleet, spark=None):
    """Return the peak of each trace, the note on the others, and each container's recorded time."""
    data = data_of(write_gold_html("fleet.gold.r", fleet.warehouse / "p.html", spark=spark, warehouse=fleet.warehouse))
    [fast] = data["events"]
    peaks = sorted(pl.Series(trace["lines"][0]["y"]).max() for trace in fast["traces"].values())
    return peaks, fast["trace_note"], data["containers"]["seconds"]


def cut(command, folder):
    """Return the peak in each container's file, and what was printed."""
    printed = command(f"export fleet.gold.r --event fast -o {folder.name}")
    listed = pl.read_csv(folder / "instances.csv")["container_id", "file"].rows()
    return {one: file and pl.read_csv(folder / file)["speed"].max() for one, file in listed}, printed


@pytest.fixture
def changed(fleet, command):
    """After the run, container 1 is removed and 2 is replaced."""
    ingest(fleet, PEAKS)
    speeding(fleet, measurement_dimensions=["container_id"]).run()
    command("remove fleet.silver 1")
    ingest(fleet, {2: 199}, replace=True)
    return fleet


@pytest.mark.parametrize("engine", ["embedded", pytest.param("spark", marks=pytest.mark.spark)])
def test_traces_are_those_of_the_run_and_after_a_vacuum_those_that_remain(changed, engine, request):
    spark = request.getfixturevalue("spark") if engine == "spark" else None
    assert traced(changed, spark) == ([110, 120, 130], None, [3, 4, 5])
    vacuum(changed)
    peaks, note, seconds = traced(changed, spark)
    assert (peaks, seconds[2]) == ([130], 5)
    assert "no longer has the samples that the run read of containers 1, 2." in note


def test_cuts_are_those_of_the_run_and_after_a_vacuum_those_that_remain(changed, command, tmp_path):
    assert cut(command, tmp_path / "before")[0] == PEAKS
    vacuum(changed)
    peaks, printed = cut(command, tmp_path / "after")
    assert peaks == {1: None, 2: None, 3: 130}
    assert "containers 1, 2. Those instances are listed without a file.\n1 file," in printed
    command("remove fleet.silver 2 3")
    vacuum(changed)
    assert "nothing to cut" in command("export fleet.gold.r --event fast -o none", 1)


def test_samples_that_changed_without_their_metrics_are_not_passed_off_as_the_runs(fleet):
    two_drives(fleet)
    speeding(fleet).run()
    DeltaTable(fleet.path("channels")).update({"value": "value + 1"}, predicate="container_id = 2")
    vacuum(fleet)
    assert traced(fleet)[0] in ([], [130])  # The log need not tell whose rows a vacuumed file held.


@pytest.mark.filterwarnings("ignore:Last-modified")
def test_kept_containers_are_listed_without_samples(fleet, command, tmp_path):
    two_drives(fleet)
    speeding(fleet).run()
    fleet.delete(2)
    record(fleet, 3, "bus", 200)
    speeding(fleet, missing_containers="keep").run()
    assert traced(fleet)[0] == [130, 200]
    assert "note: Gold keeps the results of 1 container ('2')" in command("export fleet.gold.r --event fast -o cuts")
    assert pl.read_csv(tmp_path / "cuts/instances.csv").drop_nulls("file")["container_id"].to_list() == [1, 3]
