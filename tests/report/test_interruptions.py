"""Crashes, kills and runs at the same time."""

import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import impulse as im
from impulse.engines import lock
from impulse.engines.embedded.engine import EmbeddedEngine
from impulse.engines.spark.engine import SparkEngine
from impulse.engines.warehouse import Warehouse
from tests.report.support import BINS, capped, overspeed, ran, record, stored_bins
from tests.support import gold
from tests.support.shared import ROOT

EDITS = ["udf", "event_name", "spread", "label", "calculated", "alias", "dimensions"]


def test_a_failure_at_every_write_and_then_a_rerun_or_a_revert(world, tmp_path):
    changed, chosen = world, dict(world.chosen)
    for change in ["append", "delete", "remap", *EDITS]:
        changed.change(change)
    # Taking it all back includes silver: the new container shrinks, and the mapping is as it was.
    reverted = changed.copy(tmp_path / "reverted")

    def revert(world):
        world.chosen = chosen
        world.change("remap", 0)
        world.change("shorten", 3)

    revert(reverted)
    fresh, fresh_reverted = changed.fresh(), reverted.fresh()
    writes = len(fresh) + 2  # Each table, and the record before and after.
    for at in range(0, writes, gold.crash_step(changed.fleet)):
        world = changed.copy(tmp_path / f"rerun_{at}")
        assert gold.crash(world.report(), at)
        revert(other := world.copy(tmp_path / f"revert_{at}"))
        for one, expected in (world, fresh), (other, fresh_reverted):
            one.report().run()
            gold.assert_same(gold.content(one.fleet), expected)
    assert not gold.crash(changed.report(), writes)


@pytest.mark.parametrize(("settings", "writes"), [({}, 8), (capped(1), 14)], ids=["full", "in batches"])
def test_a_failure_at_every_write_of_a_first_run(drives, settings, writes):
    overspeed(drives.embedded(), prefix="fresh", bins=[0, 200]).run()
    for at in range(0, writes, gold.crash_step(drives)):
        assert gold.crash(overspeed(drives, prefix=f"r{at}", **settings), at)
        overspeed(drives, prefix=f"r{at}", bins=[0, 200], **settings).run()
        found, fresh = gold.content(drives, f"r{at}"), gold.content(drives, "fresh")
        gold.assert_same(found, fresh)
    assert not gold.crash(overspeed(drives, **settings), writes)


def test_a_pass_that_was_half_written_is_not_written_again(drives, monkeypatch):
    overspeed(drives).run()
    record(drives, 3, [1])
    (report := overspeed(drives)).determine_report()
    replace = (engine_class := type(report.sink.engine)).replace

    def fail_on_the_last(engine, table, rows, scope):
        if table.endswith("measurement_dimension"):
            raise gold.CrashError
        replace(engine, table, rows, scope)

    with monkeypatch.context() as patch, pytest.raises(gold.CrashError):
        patch.setattr(engine_class, "replace", fail_on_the_last)
        report.persist_results()
    with pytest.raises(im.BusyError, match="Compute it again"):
        report.persist_results()
    assert ran(report).summary.lines() == ["1 container not finished by the last run (3)"]
    assert stored_bins(drives) == BINS | {3: [1, 0]}


# Says when its first write begins, and then keeps turning the report into another, until it is killed.
VICTIM = """
import itertools, sys
from tests.support.world import World

world = World(sys.argv[1])
world.chosen["max_containers"] = 2
for edit in itertools.cycle(sys.argv[2:]):
    world.change(edit)
    world.change("bins")
    (report := world.report()).determine_report()
    print(flush=True)
    report.persist_results()
"""


def test_kill_9_at_random_moments(world):
    """Set KILLS for more of them. The victim is embedded, and each engine takes over from it."""
    chance = random.Random(9)
    for _ in range(int(os.environ.get("KILLS", 2))):
        world.change(chance.choice(["append", "edit", "retag"]), chance.randrange(9))
        began = time.monotonic()
        fresh = world.fresh()
        length = time.monotonic() - began  # So that the kill falls among the writes, however fast the machine is.
        command = [sys.executable, "-c", VICTIM, str(world.fleet.warehouse), *chance.sample(EDITS, 3)]
        with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as victim:
            assert victim.stdout.readline()
            time.sleep(chance.uniform(0, length / 3))
            victim.kill()
        assert victim.returncode == -signal.SIGKILL
        world.run_and_check(fresh=fresh)


@pytest.fixture(params=["file", "lease"])
def kind_of_lock(request, session, monkeypatch):
    """Without a folder, as in an object store or a catalog, the lock is a lease in a table."""
    if request.param == "lease":
        monkeypatch.setattr(EmbeddedEngine, "folder", lambda engine, table: None)
        monkeypatch.setattr(SparkEngine, "folder", lambda engine, table: None)
        monkeypatch.setattr(lock, "LEASE_SECONDS", 10.0 if session else 3.0)
    return request.param


def held(fleet):
    return lock.exclusive(EmbeddedEngine(Warehouse.at(fleet.warehouse)), "fleet.gold.r_run_lock", "the tables")


def test_a_second_writer_fails_clearly_and_the_next_gets_in(drives, kind_of_lock):
    with held(drives) as check:
        with pytest.raises(im.BusyError, match=r"is writing fleet\.gold\.r_\*"):
            overspeed(drives).run()
        check()
        assert gold.content(drives) == {}
    overspeed(drives).run()
    assert stored_bins(drives) == BINS


def test_runs_at_the_same_time_never_corrupt(drives, kind_of_lock, monkeypatch):
    if kind_of_lock == "lease":
        monkeypatch.setattr(lock, "LEASE_SECONDS", 30.0)

    def attempt(report):
        try:
            return ran(report).summary
        except im.BusyError:
            return None

    for container in (3, 4):
        record(drives, container, [1])
        with ThreadPoolExecutor(3) as pool:
            assert any(list(pool.map(attempt, [overspeed(drives, **capped(2)) for _ in range(3)])))
        assert stored_bins(drives) == BINS | dict.fromkeys(range(3, container + 1), [1, 0])  # noqa: RUF024
        assert overspeed(drives).plan().up_to_date


def test_a_run_that_is_overtaken_plans_again_and_a_pass_is_refused(drives, monkeypatch):
    overspeed(drives).run()
    record(drives, 3, [1])
    (two_steps := overspeed(drives)).determine_report()
    exclusive = lock.exclusive

    def after_another_run(*arguments):
        monkeypatch.setattr("impulse.report.run.commit.exclusive", exclusive)
        overspeed(drives).run()
        return exclusive(*arguments)

    monkeypatch.setattr("impulse.report.run.commit.exclusive", after_another_run)
    assert ran(overspeed(drives)).summary.up_to_date
    with pytest.raises(im.BusyError, match="after this pass had begun"):
        two_steps.persist_results()
    assert stored_bins(drives) == BINS | {3: [1, 0]}


@pytest.mark.parametrize("kind_of_lock", ["lease"], indirect=True)
def test_a_lease_that_is_not_renewed_lapses_and_its_holder_may_not_commit(drives, kind_of_lock, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(lock._Lease, "_keep", lambda lease, stop: None)  # As if its process were stopped or killed.
        check = (stalled := held(drives)).__enter__()
    overspeed(drives).run()
    assert stored_bins(drives) == BINS
    for _ in range(2):
        with pytest.raises(im.BusyError, match="took over"):
            check()
    stalled.__exit__(None, None, None)
    assert drives.gold("run_lock").is_empty()
