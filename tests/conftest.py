import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.spark_fixtures"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Keep all Spark tests in one worker, and so one session, and each other module's shared fixtures in one too."""
    for item in items:
        on_spark = item.get_closest_marker("spark") or "spark_installed" in item.fixturenames
        item.add_marker(pytest.mark.xdist_group("spark" if on_spark else item.path.stem))
    return (yield)
