import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from impulse.errors import BusyError, DefinitionError, ImpulseWarning, StorageError
from impulse.ingestion import remove, tag
from impulse.ingestion.store.new_files import Output
from tests.ingestion.failures import broken_at_each_commit, fail_at
from tests.ingestion.support import Site, write

KILLED_MIDWAY = """
import os, sys, deltalake, impulse
from impulse.ingestion.store import batch
batch.COMMIT_SECONDS, commit, commits = 0, deltalake.DeltaTable.create_write_transaction, []

def commit_or_die(*arguments, **options):
    commits.append(commit(*arguments, **options))
    if len(commits) == 10:
        os.kill(os.getpid(), 9)

deltalake.DeltaTable.create_write_transaction = commit_or_die
impulse.ingest(sys.argv[1], "my.silver", warehouse=sys.argv[2], strict=False)
"""


@pytest.mark.parametrize("kind", ["ingest", "tag", "remove"])
def test_after_a_failure_at_any_commit_a_report_is_whole_or_refuses_and_the_next_writer_completes(
    site, tmp_path, monkeypatch, kind
):
    write(site.logs / "a.csv", "time [s],speed,gear\n0,1,N\n1,2,D\n")
    site.log("c.csv", 7, 0)
    site.ingest(tags={"car": "a"})
    write(site.logs / "a.csv", "time [s],speed,gear\n0,1,N\n1,2,D\n2,3,D\n")
    site.log("b.csv", 5, 0)
    change = {
        "ingest": lambda: site.ingest(tags={"car": "b"}),
        "tag": lambda: tag("my.silver", 1, {"car": "b", "rig": "x"}, warehouse=site.warehouse),
        "remove": lambda: remove("my.silver", 1, warehouse=site.warehouse),
    }[kind]
    before, saved = site.content(), shutil.copytree(site.warehouse, tmp_path / "saved")
    change()
    after, site.warehouse = site.content(), saved
    for _ in broken_at_each_commit(site, monkeypatch, change):
        try:
            site.report().plan()
        except BusyError as error:
            assert "being replaced" in str(error)
        else:
            assert site.content() == before or (kind == "remove" and site.speeds() == {2: [7, 0]})
        remove("my.silver", [], warehouse=site.warehouse)
        assert site.content() == after
        if kind == "remove":
            with pytest.warns(ImpulseWarning, match="was removed"):
                assert site.outcomes() == [("skipped", None), ("added", 3), ("skipped", 2)]
        else:
            site.report().plan()


@pytest.mark.parametrize("step", [2, 8])
def test_a_broken_replace_is_finished_even_if_the_file_is_gone(site, monkeypatch, step):
    site.ingest(site.log("a.csv", 1))
    log = site.log("a.csv", 2)
    with monkeypatch.context() as patch, pytest.raises(StorageError):
        fail_at(patch, step)
        site.ingest(replace=True)
    log.unlink()
    with pytest.raises(DefinitionError, match="no files"):
        site.ingest()
    assert site.speeds() == {1: [2]}


def test_a_vacuum_between_a_failure_and_the_rerun_loses_nothing(site, monkeypatch):
    site.log("a.csv", 1)
    with monkeypatch.context() as patch, pytest.raises(StorageError):
        fail_at(patch, 8)
        site.ingest()
    for unused in site.path("container_metrics").glob("*.parquet"):
        unused.unlink()
    site.ingest()
    assert site.speeds() == {1: [1]}


def test_a_vacuum_before_a_replace_has_begun_leaves_the_old_container(site, monkeypatch):
    site.ingest(site.log("a.csv", 1))
    before = set(site.path("channels").glob("*.parquet"))
    with monkeypatch.context() as patch, pytest.raises(StorageError):
        fail_at(patch, 0)
        site.ingest(site.log("a.csv", 1, 2))
    for unused in set(site.path("channels").glob("*.parquet")) - before:
        unused.unlink()
    remove("my.silver", [], warehouse=site.warehouse)
    assert site.speeds() == {1: [1]}


def test_a_full_disk_ends_the_run_instead_of_blaming_the_files(site, monkeypatch):
    def full(self, data):
        raise OSError(28, "No space left on device")

    site.ingest(site.log("a.csv", 1))
    site.log("b.csv", 2)
    with monkeypatch.context() as patch, pytest.raises(StorageError, match="No space"):
        patch.setattr(Output, "write", full)
        site.ingest(strict=False)
    assert site.speeds() == {1: [1]}
    assert site.outcomes() == [("skipped", 1), ("added", 2)]


def test_a_kill_and_a_rerun_give_what_an_unbroken_ingest_does(site, tmp_path):
    for number in range(6):
        write(site.logs / f"{number}.csv", "no readings" if number == 1 else f"t,x\n2024-01-05 10:00:0{number},1\n")
    command = [sys.executable, "-c", KILLED_MIDWAY, site.logs, site.warehouse]
    # The computer's own zone differs too, and must not matter.
    assert subprocess.run(command, env=os.environ | {"TZ": "Asia/Shanghai"}).returncode == -9
    assert list(site.speeds()) == [1, 2]
    site.ingest(strict=False)
    unbroken = Site(tmp_path / "unbroken")
    unbroken.ingest(site.logs, strict=False)
    assert site.content() == unbroken.content()


def test_ingests_at_once_share_no_id_and_store_nothing_twice(site):
    logs = [site.log(f"{number}.csv", number) for number in range(6)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(site.ingest, [logs[:3], logs[2:5], logs[4:]]))
    assert sorted(site.speeds().values()) == [[number] for number in range(6)]
