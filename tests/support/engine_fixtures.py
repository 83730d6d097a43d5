"""Fleets on each engine."""

import pytest

from tests.support.fleet import Fleet


@pytest.fixture(scope="module", params=["embedded", pytest.param("spark", marks=pytest.mark.spark)])
def session(request):
    """None for the embedded engine, then a SparkSession: a test that uses this runs once on each engine."""
    return request.getfixturevalue("spark") if request.param == "spark" else None


@pytest.fixture
def fleet(session, tmp_path):
    return Fleet(tmp_path / "warehouse", session)


@pytest.fixture(scope="module")
def module_fleet(session, tmp_path_factory):
    """For silver, and results, that the tests of a module share."""
    return Fleet(tmp_path_factory.mktemp("warehouse"), session)


@pytest.fixture
def embedded_fleet(tmp_path):
    """For what is decided before an engine is asked, or needs more runs than Spark has time for."""
    return Fleet(tmp_path / "warehouse")
