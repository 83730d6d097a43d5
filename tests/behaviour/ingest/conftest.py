import pytest

from tests.behaviour.ingest.support import Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)
