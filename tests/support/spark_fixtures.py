"""The one Spark session that all tests share."""

import os

import pytest

from impulse.engines.spark import local_spark
from impulse.engines.spark.jars import delta_jars
from impulse.errors import ImpulseError

# Tests run thousands of tiny queries, where compiling and replanning cost more than they save.
TINY_DATA = {
    "spark.driver.memory": "2g",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.ui.explainMode": "simple",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
}


@pytest.fixture(scope="session")
def spark_installed():
    try:
        delta_jars()
    except ImpulseError as error:
        problem = str(error)
    else:
        return
    if os.environ.get("CI"):
        pytest.fail(problem, pytrace=False)
    pytest.skip(problem)


@pytest.fixture(scope="session")
def spark(spark_installed, tmp_path_factory):
    """A session whose time zone is far from UTC, so that a result that depends on it shows."""
    session = local_spark(
        TINY_DATA
        | {
            "spark.master": "local[2,2]",  # A failed task gets a second try, as on a cluster.
            "spark.sql.session.timeZone": "Pacific/Chatham",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("spark-warehouse")),
        }
    )
    yield session
    session.stop()
