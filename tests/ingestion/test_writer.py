"""A large container's rows are written while more are read."""

import numpy as np
import pytest

from impulse.errors import IngestError, StorageError
from impulse.ingestion.reader import Axis, Channel
from impulse.ingestion.store import writer
from tests.ingestion.support import Site, write


class Ramps:
    """Twenty channels, and then a refusal if the file says so."""

    name = "ramps"

    def sniff(self, head):
        return True

    def read(self, file):
        for number in range(20):
            yield Channel(f"ramp {number}", Axis(np.arange(3.0)), 3 * number + np.arange(3.0))
        if file.path.read_text() == "bad":
            raise IngestError("It is bad.")


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_HELD_BYTES", 200)
    return Site(tmp_path)


def test_every_buffer_is_stored_once_and_a_late_refusal_leaves_no_file(site):
    write(site.logs / "a", "good")
    write(site.logs / "b", "bad")
    assert site.outcomes(readers=[Ramps()]) == [("added", 1), ("failed", None)]
    assert site.speeds() == {1: list(range(60))}
    assert len(list(site.path("channels").glob("*.parquet"))) == 1


def test_a_full_disk_in_an_early_buffer_is_not_lost(site, monkeypatch):
    def fail_once(*_):
        monkeypatch.setattr(writer._ParquetOutput, "write", working)
        raise OSError(28, "No space left on device")

    working = writer._ParquetOutput.write
    monkeypatch.setattr(writer._ParquetOutput, "write", fail_once)
    with pytest.raises(StorageError, match="No space"):
        site.ingest(write(site.logs / "a", "good"), readers=[Ramps()])
