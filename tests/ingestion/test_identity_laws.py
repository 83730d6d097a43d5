"""Whatever happens to logs and to ingests, no stored reading or tag is lost or doubled unless the user asks for it."""

import itertools
import random
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl
import pytest

from impulse.errors import StorageError
from impulse.ingestion import remove, tag
from tests.ingestion.failures import fail_at
from tests.ingestion.support import Site, utc, write

pytestmark = pytest.mark.filterwarnings("ignore::impulse.errors.ImpulseWarning")

ZONES = {"UTC": 0, "+02:00": 7200, "-05:00": -18000}
NAMES = [f"{folder}/{name}" for folder in "ab" for name in ("log.csv", "log.1.csv", "run.csv")]


@dataclass(frozen=True)
class Log:
    """The first rows of one version of a recording. Each value tells all three, and each recording has its own day."""

    recording: int
    version: int
    rows: int

    @property
    def start(self):
        return datetime(2024, 3, 1, 9) + timedelta(days=2 * self.recording)

    @property
    def values(self):
        return [self.recording * 10**6 + self.version * 1000 + row for row in range(self.rows)]

    def text(self):
        rows = (f"{self.start + timedelta(seconds=at)},{value}\n" for at, value in enumerate(self.values))
        return "time,speed\n" + "".join(rows)


@dataclass(frozen=True)
class Stored:
    log: Log
    offset: float
    tags: dict


class World:
    def __init__(self, folder, seed, monkeypatch):
        self.site, self.random, self.monkeypatch = Site(folder), random.Random(seed), monkeypatch
        self.numbers = itertools.count(1)
        self.logs = {}
        self.stored, self.removed, self.last_id = {}, set(), 0

    def put(self, name, log):
        self.logs[name] = log
        write(self.site.logs / name, log.text())

    def some_log(self):
        return self.random.choice(sorted(self.logs.items()))

    def write(self):
        self.put(self.random.choice(NAMES), Log(next(self.numbers), 0, self.random.randint(2, 6)))

    def grow(self):
        name, log = self.some_log()
        self.put(name, Log(log.recording, log.version, log.rows + self.random.randint(1, 4)))

    def truncate(self):
        name, log = self.some_log()
        self.put(self.random.choice([name, *NAMES]), Log(log.recording, log.version, self.random.randint(1, log.rows)))

    def rename(self):
        name, log = self.some_log()
        (self.site.logs / name).unlink()
        del self.logs[name]
        self.put(self.random.choice(NAMES), log)

    def correct(self):
        name, log = self.some_log()
        self.put(name, Log(log.recording, next(self.numbers), log.rows))

    def remove(self):
        if self.stored:
            log = self.stored.pop(id_ := self.random.choice(sorted(self.stored))).log
            self.removed.add((log.recording, log.version))
            self.perhaps_killed(lambda: remove("my.silver", id_, warehouse=self.site.warehouse))
            assert self.read() == self.stored

    def tag(self):
        if self.stored:
            old = self.stored[id_ := self.random.choice(sorted(self.stored))]
            tags = {self.random.choice(["car", "driver"]): self.random.choice("xyz")}
            self.stored[id_] = Stored(old.log, old.offset, old.tags | tags)
            self.perhaps_killed(lambda: tag("my.silver", id_, tags, warehouse=self.site.warehouse))
            assert self.read() == self.stored

    def ingest(self):
        way = self.random.choice([{}, {}, {}, {"replace": True}, {"keep_both": True}])
        tz, tags = self.random.choice([*ZONES]), self.random.choice([{}, {"car": "x"}, {"car": "y"}, {"rig": "z"}])
        names = sorted(self.logs) if self.random.random() < 0.7 else [self.some_log()[0]]
        paths = [self.site.logs / name for name in names]
        summary = self.perhaps_killed(lambda: self.site.ingest(paths, tz=tz, tags=tags, strict=False, **way))
        before, now = self.stored, self.read()

        versions = [(one.log.recording, one.log.version) for one in now.values()]
        assert len(set(versions)) == len(versions), "A recording is stored twice."
        assert before.keys() <= now.keys()
        for id_, one in now.items():
            if (old := before.get(id_)) is None:
                assert id_ > self.last_id
                assert (one.offset, one.tags) == (ZONES[tz], tags)
            elif "replace" in way:
                assert one.log.recording == old.log.recording
                assert one.tags in (old.tags, old.tags | tags)
            else:
                assert one.log.values[: old.log.rows] == old.log.values
                assert (one.offset, one.tags) == (old.offset, old.tags)
        if "replace" in way:
            self.removed -= set(versions)
        assert not self.removed & set(versions)
        for name, file in zip(names, summary.files, strict=True) if summary else ():
            log = self.logs[name]
            if file.status == "failed":
                assert "keep_both" not in way
                assert any(recording == log.recording for recording, _ in versions), file.error
            elif "replace" in way and file.reason == "beginning":  # Another file may have corrected it since.
                assert now[file.container_id].log.recording == log.recording
            elif (log.recording, log.version) not in self.removed:
                assert now[file.container_id].log.values[: log.rows] == log.values
        self.stored, self.last_id = now, max([self.last_id, *now])

    def perhaps_killed(self, change):
        """Once the tables exist, one change in three fails at some commit, and the next writer finishes it."""
        with self.monkeypatch.context() as patch, suppress(StorageError):
            if self.last_id and self.random.random() < 1 / 3:
                fail_at(patch, self.random.randrange(12))
            return change()
        remove("my.silver", [], warehouse=self.site.warehouse)
        return None

    def read(self):
        samples, tags, containers = map(self.site.table, ("channels", "container_tags", "container_metrics"))
        assert containers["container_id"].is_unique().all()
        assert self.site.table("channel_metrics")["container_id"].equals(containers["container_id"])
        assert {*samples["container_id"], *tags["container_id"]} <= set(containers["container_id"])
        found = {}
        for row in containers.iter_rows(named=True):
            own = pl.col("container_id") == row["container_id"]
            values = samples.filter(own)["value"].to_list()
            log = Log(int(values[0] // 10**6), int(values[0] // 1000 % 1000), len(values))
            assert values == log.values
            pairs = tags.filter(own).select("key", "value").rows()
            assert pairs == [(key, row[key]) for key in ("car", "driver", "rig") if row.get(key)]
            found[row["container_id"]] = Stored(log, utc(str(log.start)) - row["start_ts"] / 10**9, dict(pairs))
        return found


@pytest.mark.parametrize("seed", range(3))
def test_no_reading_or_tag_is_lost_or_doubled(tmp_path, monkeypatch, seed):
    world = World(tmp_path, seed, monkeypatch)
    world.write()
    steps = [
        world.write,
        world.grow,
        world.truncate,
        world.rename,
        world.correct,
        world.remove,
        world.tag,
        world.ingest,
    ]
    for step in world.random.choices(steps, [3, 3, 2, 2, 2, 1, 1, 7], k=50):
        step()
    assert world.last_id > 1
