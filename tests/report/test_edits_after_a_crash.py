"""The next run restores a gold table that was edited while a crashed run had it marked as being written."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from deltalake import DeltaTable

import impulse as im
from impulse.html import write_gold_html
from tests.formats import make_warehouse
from tests.report.support import BINS, overspeed, ran, record, stored_bins
from tests.support import gold


def append(folder, **cells):
    rows = pl.read_delta(folder).filter(container_id=1)
    types = {name: rows.schema.get(name) for name in cells}
    rows = rows.with_columns(**{name: pl.lit(cell, types[name]) for name, cell in cells.items()})
    rows.write_delta(folder, mode="append", delta_write_options={"schema_mode": "merge"})


EDITS = {
    "update": ("histogram_fact", lambda at: DeltaTable(at).update({"hist_value": "7"}, predicate="container_id = 1")),
    "delete": ("event_instance_fact", lambda at: DeltaTable(at).delete("container_id = 1")),
    "other container": ("histogram_fact", lambda at: append(at, container_id=9)),
    "no container": ("histogram_fact", lambda at: append(at, container_id=None)),
    "other entity": ("histogram_fact", lambda at: append(at, visual_id=9)),
    "new column": ("histogram_fact", lambda at: append(at, remark="mine")),
    "dimension": ("measurement_dimension", lambda at: DeltaTable(at).update({"stop_ts": "7"})),
}


def crash_and_edit(fleet, at, *edits):
    record(fleet, 3, [120])
    assert gold.crash(overspeed(fleet), at)
    for table, edit in edits:
        edit(fleet.path(f"r_{table}", "gold"))


@pytest.mark.always_on_spark
def test_the_engine_that_reruns_need_not_be_the_one_that_crashed(fleet):
    record(fleet, 1, [90, 140, 90, 150])
    overspeed(embedded := fleet.embedded()).run()
    crash_and_edit(embedded, 3, EDITS["update"])
    overspeed(fleet).run()
    assert stored_bins(fleet) == {1: [2, 2], 3: [0, 1]}


@pytest.mark.parametrize("at", [1, 4], ids=["before its write", "after its write"])
@pytest.mark.parametrize("edit", EDITS)
def test_every_kind_of_edit(drives, edit, at):
    overspeed(drives.embedded()).run()
    fresh = gold.content(drives)
    crash_and_edit(drives.embedded(), at, EDITS[edit])
    drives.delete(3)
    overspeed(drives).run()
    gold.assert_same(gold.content(drives), fresh)


def test_a_second_crash_does_not_hide_the_edit(drives):
    overspeed(drives).run()
    crash_and_edit(drives, 3, EDITS["update"])
    assert gold.crash(overspeed(drives), 1)
    overspeed(drives).run()
    assert stored_bins(drives) == BINS | {3: [0, 1]}


def test_gold_of_format_1_that_a_crash_left_pending(tmp_path):
    """The first release made the archive: it ran on two drives, and crashed after writing the histogram of a third."""
    shutil.unpack_archive(Path(make_warehouse.__file__).with_name("format_1_crashed.tar.xz"), tmp_path)
    with pytest.raises(im.DataError, match="stopped before it had finished"):
        write_gold_html("kept.gold.r", tmp_path / "page.html", warehouse=tmp_path)
    DeltaTable(tmp_path / "kept/gold/r_histogram_fact").delete("container_id = 1")
    report = ran(make_warehouse.report(tmp_path))
    assert report.table("histogram_fact").sort("container_id", "bin_id")["hist_value"].to_list() == [2, 2, 2, 1, 0, 3]
    assert report.plan().up_to_date
    assert report.to_html(tmp_path / "page.html").exists()
