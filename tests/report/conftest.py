import sys

import pytest

from tests.report.support import record
from tests.support.world import World


@pytest.fixture
def drives(fleet):
    """Two drives, on each engine. With bins of 0, 100 and 200, they have 2 and 2, and 1 and 0 ticks."""
    record(fleet, 1, [90, 140, 90, 150])
    record(fleet, 2, [30])
    return fleet


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("world")).start()
    world.report().run()
    return world


@pytest.fixture
def world(first_run, session, tmp_path):
    """A world after its first run, whose further runs are on each engine."""
    return first_run.copy(tmp_path / "warehouse", session)


@pytest.fixture
def scripts(session, monkeypatch):
    """Lets the command run scripts in this process."""
    monkeypatch.setattr("impulse.engines.spark.local_spark", lambda: session)  # One JVM is enough.
    monkeypatch.setattr(sys, "path", list(sys.path))
