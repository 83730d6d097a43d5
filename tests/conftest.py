import zlib

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.support.spark_fixtures", "tests.support.engine_fixtures", "tests.support.chromium"]
pytest_plugins += ["tests.support.object_store"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SPARK_SHARE = 32  # A run on Spark takes seconds, so only one in so many tests of runs goes there by default.


def pytest_addoption(parser):
    parser.addoption("--all-on-spark", action="store_true", help="run every test of runs on Spark, not a fixed share")


def is_beyond_the_share(item):
    if item.get_closest_marker("only_in_full"):
        return True
    on_each_engine = item.get_closest_marker("spark") and "session" in item.fixturenames
    is_of_runs = item.path.parent.name in ("report", "entities")
    if not (on_each_engine and is_of_runs) or item.get_closest_marker("always_on_spark"):
        return False
    return zlib.crc32(item.name.encode()) % SPARK_SHARE != 0


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """Keep each module's shared fixtures in one worker, and the usual share of Spark tests in one, with one session."""
    everything = config.getoption("--all-on-spark")
    if not everything:
        config.hook.pytest_deselected(items=list(filter(is_beyond_the_share, items)))
        items[:] = [item for item in items if not is_beyond_the_share(item)]
    for item in items:
        on_spark = item.get_closest_marker("spark") or "spark_installed" in item.fixturenames
        item.add_marker(pytest.mark.xdist_group("spark" if on_spark and not everything else item.path.stem))
    return (yield)
