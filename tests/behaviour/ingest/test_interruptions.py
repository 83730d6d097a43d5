import itertools
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from deltalake import DeltaTable

from impulse.errors import DefinitionError, StorageError
from impulse.ingestion.silver import Output
from tests.behaviour.ingest.support import TABLES, Site, write

KILLED_MIDWAY = """
import os, sys, deltalake, impulse
from impulse.ingestion import batch
batch.COMMIT_SECONDS, commit, commits = 0, deltalake.DeltaTable.create_write_transaction, []

def commit_or_die(*arguments, **options):
    commits.append(commit(*arguments, **options))
    if len(commits) == 8:
        os.kill(os.getpid(), 9)

deltalake.DeltaTable.create_write_transaction = commit_or_die
impulse.ingest(sys.argv[1], "my.silver", warehouse=sys.argv[2], strict=False)
"""


def fail_at(monkeypatch, step):
    """Make that commit to any table fail."""
    steps = itertools.count()
    for name in ("delete", "create_write_transaction"):

        def commit(*arguments, real=getattr(DeltaTable, name), **options):  # noqa: B008
            if next(steps) == step:
                raise OSError("No space left on device")
            return real(*arguments, **options)

        monkeypatch.setattr(DeltaTable, name, commit)


def rows_of(content, container_id):
    return {name: [row for row in content[name] if row["container_id"] == container_id] for name in TABLES}


def test_a_failure_at_any_commit_shows_whole_containers_and_a_rerun_completes(site, tmp_path, monkeypatch):
    write(site.logs / "a.csv", "t,x,gear\n0,1,N\n")
    site.ingest(tags={"car": "a"})
    before, saved = site.content(), shutil.copytree(site.warehouse, tmp_path / "saved")
    write(site.logs / "a.csv", "t,x,gear\n0,1,N\n1,2,D\n")
    site.log("b.csv", 5)
    site.ingest(tags={"car": "b"})
    after = site.content()
    for step in range(2 * len(TABLES)):
        site.warehouse = shutil.copytree(saved, tmp_path / str(step))
        with monkeypatch.context() as patch, pytest.raises(StorageError, match="No space"):
            fail_at(patch, step)
            site.ingest(tags={"car": "b"})
        seen = site.content()
        for row in seen["container_metrics"]:
            assert rows_of(seen, row["container_id"]) == rows_of(before, row["container_id"])
        site.ingest(tags={"car": "b"})
        assert site.content() == after


@pytest.mark.parametrize("step", [1, 6])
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
        fail_at(patch, 1)
        site.ingest()
    for unused in site.path("container_metrics").glob("*.parquet"):
        unused.unlink()
    site.ingest()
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
