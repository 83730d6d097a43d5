"""The general way begins on a container once the stream has moved on, and is still right if it had not."""

import tempfile

import polars as pl
import pyarrow as pa
import pytest

from impulse.engines import engine_for
from impulse.engines.embedded import general
from impulse.engines.protocol import Job, SampleSource
from impulse.engines.spool import Spool
from impulse.errors import StorageError

IDS = range(1, 21)
# Container k has 100 rows of each of two channels, all of the value k.
ROWS = pl.DataFrame(
    [(k, c, float(k)) for k in IDS for c in (1, 2) for _ in range(100)],
    ["container_id", "channel_id", "value"],
    orient="row",
)
ORDERS = {
    "grouped": ROWS,
    "backwards": ROWS.reverse(),
    "one row late": pl.concat([ROWS[:650], ROWS[651:], ROWS[650]]),
    "by channel": ROWS.sort("channel_id", maintain_order=True),
    "shuffled": ROWS.sample(fraction=1, shuffle=True, seed=1),
}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for name, size in {"_BATCH_ROWS": 150, "_FEWEST_ROWS": 1, "_HELD_ROWS": 1500}.items():
        monkeypatch.setattr(general, name, size)
    monkeypatch.setattr(general, "Spool", lambda: Spool(0))


def sums(rows, check=lambda container, count: None):
    def add_up(parts):
        for jobs, frames in parts:
            for job in jobs:
                own = frames["samples"]
                own = own.filter(container_id=job.container_id) if "container_id" in own else own
                check(job.container_id, len(own))
                yield "sums", pa.table({"sum": [own["value"].sum()]})

    jobs, sources = [Job(k, {"samples": [1, 2]}, None) for k in IDS], {"samples": SampleSource(rows.lazy())}
    found = engine_for(None).map_containers(jobs, sources, add_up, {"sums": pa.schema({"sum": pa.float64()})})
    return found["sums"].collect()["sum"].to_list()


@pytest.mark.parametrize("order", ORDERS)
def test_any_order_gives_each_container_once_and_whole(order):
    assert sums(ORDERS[order]) == [200 * k for k in IDS]


@pytest.mark.parametrize("order", ["one row late", "by channel"])
def test_an_error_for_lack_of_rows_does_not_count(order):
    short = []

    def needs_all(container, count):
        if count < 200:
            short.append(container)
            raise ValueError("too few")

    assert sums(ORDERS[order], needs_all) == [200 * k for k in IDS]
    assert short


@pytest.mark.parametrize("order", ORDERS)
def test_a_true_error_is_raised(order):
    with pytest.raises(ZeroDivisionError):
        sums(ORDERS[order], lambda container, count: 1 / (container - 4))


def test_only_mixed_rows_wait_on_disk(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert sums(ORDERS["grouped"]) == sums(ORDERS["backwards"]) == [200 * k for k in IDS]
    with pytest.raises(StorageError, match="TMPDIR"):
        sums(ORDERS["shuffled"])
