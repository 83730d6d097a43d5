"""Every release opens the tables of all earlier ones, and carries on from them."""

import shutil
from pathlib import Path

import pytest

import impulse
from impulse.gold.record import FORMAT_VERSION, RESULTS_VERSION
from tests.formats.make_warehouse import SPEEDS, analysis, ingest, report
from tests.page.drives import data_of

STORED = {1: 1, 2: 2}  # For each format version, the results version that its archive was made with.
FACTS = [
    *("event_instance_fact", "histogram_fact", "histogram2d_fact", "stats_aggregator_fact", "limit_fact"),
    *("calculated_channel_fact", "calculated_channel_metrics"),
]


def rows(report, table, *without):
    return sorted(map(repr, report.table(table).drop(without).to_dicts()))


def seconds(report):
    return report.table("histogram_fact").sort("container_id", "bin_id")["hist_value"].to_list()


def test_the_current_format_is_among_them():
    assert FORMAT_VERSION in STORED


@pytest.fixture(params=STORED)
def version(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"format_{request.param}.tar.xz"), tmp_path)
    return request.param


def test_a_stored_warehouse_gives_its_page_and_one_run_corrects_it(version, tmp_path):
    page = impulse.write_gold_html("kept.gold.r", tmp_path / "page.html", warehouse=tmp_path)
    assert sum(data_of(page)["pages"][0]["cards"][0]["values"]) == 7
    assert data_of(page)["events"][0]["traces"]

    kept = report(tmp_path)
    speed = kept.query.channel(channel_name="speed")
    slopes = kept.query.select(speed.derivative().max().alias("most")).solve().sort("container_id")
    assert slopes["most"].to_list() == [60, 90]  # The second holds 30 for two readings, and then is at 120.
    kept.run()
    assert kept.table("limit_fact").sort("container_id")["status", "coverage"].rows() == [("fail", 1), ("pass", 1)]
    assert kept.table("histogram_outside_fact")["outside"].to_list() == [0] * 4


def test_a_stored_warehouse_opens_and_continues_incrementally(version, tmp_path):
    kept = report(tmp_path)
    assert seconds(kept) == [2, 2, 2, 1]
    before = {table: rows(kept, table) for table in FACTS}

    ingest(tmp_path, {"third": [110, 110, 110, 0]})
    kept.run()
    assert seconds(kept) == [2, 2, 2, 1, 0, 3]
    if STORED[version] == RESULTS_VERSION:  # Otherwise a fix has changed numbers, and all are rightly recomputed.
        assert (list(kept.summary.containers.values()), kept.summary.entities) == (["new"], {})
        assert [table for table in FACTS if not set(before[table]) < set(rows(kept, table))] == []

    assert [file.status for file in ingest(tmp_path, SPEEDS).files] == ["replaced"] * 2  # By newer readers.
    kept.run()
    assert seconds(kept) == [2, 2, 2, 1, 0, 3]
    (fresh := report(tmp_path, "fresh")).run()
    for table in [*FACTS, "measurement_dimension", "event_dimension", "histogram_dimension"]:
        assert rows(kept, table, "_created_at") == rows(fresh, table, "_created_at")


@pytest.mark.parametrize("version", [2], indirect=True)
def test_stored_analyses_open_and_continue_incrementally(version, tmp_path):
    page = data_of(impulse.write_gold_html("kept.gold.analysis", tmp_path / "page.html", warehouse=tmp_path))
    assert {"figures", "profile", "states", "spectrum", "overlay"} < {one["name"] for one in page["pages"][0]["cards"]}

    ingest(tmp_path, {"third": [110, 110, 110, 0]})
    (kept := analysis(tmp_path)).run()
    if STORED[version] == RESULTS_VERSION:
        assert (list(kept.summary.containers.values()), kept.summary.entities) == (["new"], {})
    ingest(anew := tmp_path / "anew", SPEEDS)
    ingest(anew, {"third": [110, 110, 110, 0]})
    (fresh := analysis(anew)).run()
    tables = [name.removeprefix("analysis_") for name in impulse.table_versions("kept.gold", anew) if "_fact" in name]
    assert {"spectrum_fact", "measured_fact"} < set(tables)
    for table in tables:
        assert rows(kept, table, "_created_at") == rows(fresh, table, "_created_at")
