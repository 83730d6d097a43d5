"""Every release opens the tables of all earlier ones, and carries on from them."""

import tarfile
from pathlib import Path

import pytest

from impulse.report.state import FORMAT_VERSION, RESULTS_VERSION
from tests.formats.make_warehouse import SPEEDS, ingest, report

STORED = {1: 1}  # For each format version, the results version that its archive was made with.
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


@pytest.mark.parametrize("version", STORED)
def test_a_stored_warehouse_opens_and_continues_incrementally(version, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"format_{version}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    kept = report(tmp_path)
    assert seconds(kept) == [2, 2, 2, 1]
    before = {table: rows(kept, table) for table in FACTS}

    outcome = ingest(tmp_path, SPEEDS | {"third": [110, 110, 110, 0]})
    assert [file.status for file in outcome.files] == ["skipped", "skipped", "added"]
    kept.run()
    assert seconds(kept) == [2, 2, 2, 1, 0, 3]
    assert list(kept.summary.containers.values()) == ["new"]
    if STORED[version] == RESULTS_VERSION:  # Otherwise a fix has changed numbers, and all are rightly recomputed.
        assert not kept.summary.entities
        assert [table for table in FACTS if not set(before[table]) < set(rows(kept, table))] == []

    (fresh := report(tmp_path, "fresh")).run()
    for table in [*FACTS, "measurement_dimension", "event_dimension", "histogram_dimension"]:
        assert rows(kept, table, "_created_at") == rows(fresh, table, "_created_at")
