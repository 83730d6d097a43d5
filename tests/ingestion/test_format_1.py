"""Silver that the release of format 1 ingested: see make_format_1.py."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from deltalake import DeltaTable

import impulse
from impulse.cli.main import main
from impulse.ingestion import remove, tag
from tests.ingestion.failures import broken_at_each_commit
from tests.ingestion.support import TABLES, utc, write

S = 10**9
RATES, UNIT, BARE, DAY, BERLIN, BUS, FRAME = range(1, 8)


@pytest.fixture
def site(site, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1_logs.tar.xz"), tmp_path)
    return site


def formats(site):
    return {DeltaTable(site.path(name)).metadata().configuration["impulse.silver.format"] for name in TABLES}


def container(site, id_):
    return site.table("container_metrics").row(by_predicate=pl.col("container_id") == id_, named=True)


def test_reading_changes_nothing(site):
    commits = site.commits()
    for command in ("containers", "channels", "check"):
        assert main([command, "my.silver", "--warehouse", str(site.warehouse)]) == 0
    assert (site.commits(), formats(site)) == (commits, {"1"})


def test_an_upgrade_that_fails_at_any_commit_is_finished_and_keeps_every_row(site, monkeypatch):
    before = site.content()
    before["channels"] = [row | {"repeats": None, "repeat_steps": None} for row in before["channels"]]
    before["channel_metrics"] = [row | {"value_texts": None} for row in before["channel_metrics"]]

    def upgrade():
        remove("my.silver", [], warehouse=site.warehouse)

    for _ in broken_at_each_commit(site, monkeypatch, upgrade):
        upgrade()
        assert (site.content(), formats(site)) == (before, {"2"})


def test_a_replace_that_format_1_left_pending_is_finished(site):
    assert tag("my.killed", 1, {"car": "x"}, warehouse=site.warehouse) == [1]
    tables = {name: pl.read_delta(str(site.warehouse / "my/killed" / name)) for name in TABLES}
    assert tables["channels"].select("value", "repeats").rows() == [(1, None), (2, None)]
    assert tables["container_metrics"].select("rig", "car").rows() == [("b", "x")]


def test_one_more_ingest_reads_each_file_again_with_its_stored_options(site):
    tags = site.table("container_tags")
    assert container(site, UNIT)["duration_ms"] == 5_000_000
    summary = site.ingest(strict=False, tags={"rig": "new"}, tz="Asia/Tokyo", dbc=site.logs / "pump.dbc")
    assert {file.name: file.container_id for file in summary.files if file.reason == "outdated"} == {
        "rates.csv": RATES,
        "unit.csv": UNIT,
        "day 2025-06-03.csv": DAY,
        "berlin.csv": BERLIN,
        "bus.mf4": BUS,
    }
    assert site.table("container_tags").equals(tags)
    samples = site.table("channels").with_columns(seconds=(pl.col("tend") - pl.col("tstart")) // S)
    assert samples.filter(container_id=RATES).select("seconds", "value").rows() == [(20, 0), (121, 30), (18, 0)]
    assert samples.filter(container_id=BERLIN)["repeats"].to_list() == [1, 0]
    assert container(site, UNIT)["duration_ms"] == 5000
    assert container(site, DAY)["start_ts"] == utc("2025-06-03 10:00") * S
    assert container(site, BERLIN)["start_ts"] == utc("2025-06-04 08:00") * S
    assert {status for status, _ in site.outcomes()} == {"skipped", "failed"}


@pytest.mark.parametrize(
    ("name", "id_", "option", "duration_ms"), [("bare.csv", BARE, "time_unit", 45), ("bus.mf4", BUS, "dbc", 1000)]
)
def test_a_file_that_is_refused_now_keeps_its_container_until_the_named_option_is_given(
    site, name, id_, option, duration_ms
):
    before = site.speeds()
    with pytest.raises(impulse.IngestError, match=f"(?s){name}: .*--{option.replace('_', '-')}.*Container {id_} stays"):
        site.ingest(site.logs / name)
    assert site.speeds() == before
    value = {"time_unit": "ms", "dbc": site.logs / "pump.dbc"}[option]
    assert site.outcomes(site.logs / name, **{option: value}) == [("replaced", id_)]
    assert container(site, id_)["duration_ms"] == duration_ms
    assert site.outcomes(site.logs / name) == [("skipped", id_)]


def test_a_frame_gets_its_whole_name(site):
    assert site.outcomes({"rig/1": pl.DataFrame({"time [s]": [0, 1], "x": [8, 9]})}) == [("replaced", FRAME)]
    assert container(site, FRAME)["file_name"] == "rig/1"


def test_its_files_are_known_when_grown_or_removed(site):
    grown = (site.logs / "berlin.csv").read_text() + "2025-06-04 10:00:03,3\n"
    assert site.outcomes(write(site.logs / "rotated.csv", grown)) == [("replaced", BERLIN)]
    assert container(site, BERLIN)["stop_ts"] == utc("2025-06-04 08:00:03") * S
    remove("my.silver", RATES, warehouse=site.warehouse)
    assert site.outcomes(site.logs / "rates.csv") == [("skipped", None)]
