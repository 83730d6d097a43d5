import uuid
from pathlib import Path

import pytest

from impulse.engines import engine_for


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.spark)


@pytest.fixture
def in_folder(spark, tmp_path):
    return engine_for(spark, tmp_path)


@pytest.fixture
def in_catalog(spark):
    return engine_for(spark)


@pytest.fixture
def schema():
    """A name that is new both in a warehouse folder and in Spark's own catalog."""
    return f"spark_catalog.s{uuid.uuid4().hex[:8]}"


@pytest.fixture
def settings(spark):
    """Return a function that changes the session's settings for one test."""
    before = {}

    def change(values):
        for key, value in values.items():
            before.setdefault(key, spark.conf.get(key, None))
            spark.conf.set(key, value)

    yield change
    for key, value in before.items():
        spark.conf.unset(key) if value is None else spark.conf.set(key, value)
