import pytest

from tests.behaviour.runs.support import record
from tests.world import World


@pytest.fixture
def drives(embedded_fleet):
    """Two drives on the embedded engine. With bins of 0, 100 and 200, they have 2 and 2, and 1 and 0 ticks."""
    record(embedded_fleet, 1, [90, 140, 90, 150])
    record(embedded_fleet, 2, [30])
    return embedded_fleet


@pytest.fixture(scope="session")
def world_after_a_run(tmp_path_factory):
    """To be copied, not changed."""
    world = World(tmp_path_factory.mktemp("world")).start()
    world.report().run()
    return world
