import pytest

from tests.draft.support import three_drives


@pytest.fixture(scope="session")
def drives(tmp_path_factory):
    """A warehouse that no test may change."""
    return three_drives(tmp_path_factory.mktemp("drives"))
