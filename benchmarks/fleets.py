"""The fleets that the benchmark reads. Each is made once, and then kept in the benchmark's folder."""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, convert_to_deltalake, write_deltalake

from benchmarks.make_fleet import (
    CHANNELS,
    FIRST_START,
    SECOND,
    list_containers,
    make_fleet,
    planned,
    readings,
    recording,
)
from benchmarks.packs import AS_INGESTED, CELLS, packs

Recording = tuple[pa.Table, int, int]
STRAY = -99999.0
MANY_CHANNELS = [(f"signal_{at}", "V") for at in range(2000)]


def linked_copy(source: Path, target: Path) -> Path:
    """Copy a fleet's silver without copying its bytes. Delta never changes a file in place."""
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source / "fleet" / "silver", target / "fleet" / "silver", copy_function=os.link)
    return target


def _in_one_commit(
    out: Path, recordings: Iterable[Recording], encodings: Mapping[str, Any] = {}, **names: list[tuple[str, str]]
) -> None:
    silver, spans = out / "fleet" / "silver", {}
    (silver / "channels").mkdir(parents=True)
    for container_id, (samples, start, stop) in enumerate(recordings, 1):
        pq.write_table(samples, silver / "channels" / f"{container_id}.parquet", **encodings)
        spans[container_id] = start, stop
    convert_to_deltalake(silver / "channels")
    DeltaTable(silver / "channels").create_checkpoint()
    list_containers(silver, spans, **names)


def _wide(container_id: int, length: int = 2500) -> Recording:
    rng, start = np.random.default_rng(container_id), FIRST_START + container_id * 3600 * SECOND
    count = len(MANY_CHANNELS)
    times = start + np.arange(length + 1) * SECOND // 10 + rng.integers(0, SECOND // 100, (count, length + 1))
    columns = {
        "container_id": np.full(count * length, container_id),
        "channel_id": np.repeat(np.arange(count, dtype="i4"), length),
        "tstart": times[:, :-1].ravel(),
        "tend": times[:, 1:].ravel(),
        "value": rng.normal(0, 1, (count, length)).cumsum(axis=1).round(1).ravel(),
    }
    return pa.table(columns), start, int(times.max())


def _ingested(out: Path, count: int, minutes: float, seed: int) -> None:
    """The drives of `make_fleet` as a logger gives them, stored by Impulse."""
    import polars as pl

    import impulse

    for at in range(1, count + 1):
        channels = zip(CHANNELS, readings(*planned(at, minutes, seed, 0.5)), strict=True)
        log = pl.concat(
            pl.DataFrame({"time": ticks[:-1][kept].view("M8[ns]"), "channel": name, "value": values[kept]})
            for (name, *_), (ticks, values, kept) in channels
        )
        tags = {"vehicle_key": f"vehicle_{at % 10}"}
        impulse.ingest({f"drive_{at}": log}, "fleet.silver", warehouse=out, tags=tags)


def _as_readings(container_id: int, minutes: float, seed: int = 0) -> Recording:
    samples, start, stop = recording(container_id, minutes, seed)
    return samples.drop_columns("tend").rename_columns({"tstart": "timestamp"}), start, stop


class Fleets:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder = folder

        def tiny(out: Path, count: int) -> None:
            _in_one_commit(out, (recording(at + 1, 1 / 6, seed, spread=0) for at in range(count)))

        self._makers: dict[str, Callable[[Path], object]] = {
            "w": lambda out: make_fleet(out, 100, 25, seed),
            "ingested": lambda out: _ingested(out, 100, 25, seed),
            "ingested-warm-up": lambda out: _ingested(out, 2, 10, seed),
            "warm-up": lambda out: make_fleet(out, 2, 10, seed),
            "hundred": lambda out: make_fleet(out, 100, 10, seed),
            "thousand": lambda out: make_fleet(out, 1000, 10, seed),
            "few-tiny": lambda out: tiny(out, 1500),
            "tiny": lambda out: tiny(out, 20_000),
            "huge": lambda out: make_fleet(out, 2, 1250, seed, spread=0),
            "wide": lambda out: _in_one_commit(out, map(_wide, range(1, 21)), names=MANY_CHANNELS),
            "wide-warm-up": lambda out: _in_one_commit(out, [_wide(1, 10)], names=MANY_CHANNELS),
            "raw": lambda out: _in_one_commit(out, (_as_readings(at + 1, 25, seed) for at in range(100))),
            "raw-warm-up": lambda out: _in_one_commit(out, [_as_readings(1, 10)]),
            "packs": lambda out: _in_one_commit(out, packs(40, 30), AS_INGESTED, names=CELLS),
            "packs-dictionary": lambda out: _in_one_commit(out, packs(40, 30), names=CELLS),
            "packs-in-turn": lambda out: _in_one_commit(out, packs(40, 30, 24), AS_INGESTED, names=CELLS),
            "packs-warm-up": lambda out: _in_one_commit(out, packs(2, 1, 24), names=CELLS),
            "compacted": self._compacted,
            "with-deletes": self._with_deletes,
        }

    def __getitem__(self, name: str) -> Path:
        if not (fleet := self.folder / name).exists():
            print(f"Making the fleet {name!r} in {self.folder}", file=sys.stderr)
            unfinished = self.folder / f"{name}.unfinished"
            shutil.rmtree(unfinished, ignore_errors=True)
            self._makers[name](unfinished)
            unfinished.rename(fleet)
        return fleet

    def _compacted(self, out: Path) -> None:
        table = DeltaTable(linked_copy(self["w"], out) / "fleet" / "silver" / "channels")
        table.optimize.compact(target_size=256 << 20)

    def _with_deletes(self, out: Path) -> None:
        """W's fleet with one stray row per thousand, which Spark then deletes: each file gets a deletion vector."""
        import impulse

        silver = linked_copy(self["w"], out) / "fleet" / "silver"
        files = sorted(DeltaTable(silver / "channels").file_uris())
        (silver / "channels").rename(silver / "clean")
        for file in files:
            rows = pq.read_table(silver / "clean" / Path(file).name)
            order = np.sort(np.r_[np.arange(len(rows)), np.arange(0, len(rows), 1000)])
            rows = rows.take(order)
            values = np.where(np.diff(order, prepend=-1) == 0, STRAY, rows["value"].to_numpy())
            write_deltalake(silver / "channels", rows.set_column(4, "value", [values]).combine_chunks(), mode="append")
        shutil.rmtree(silver / "clean")
        spark = impulse.local_spark()
        for table in silver.iterdir():
            spark.sql(f"ALTER TABLE delta.`{table}` SET TBLPROPERTIES (delta.enableDeletionVectors = true)")
        spark.sql(f"DELETE FROM delta.`{silver / 'channels'}` WHERE value = {STRAY}")
        spark.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("name")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--copy", help="name of a copy to make")
    parser.add_argument("--add", nargs=2, type=int, metavar=("ID", "MINUTES"), help="append one container")
    options = parser.parse_args()
    found = Fleets(options.folder, options.seed)[options.name]
    if options.copy:
        found = linked_copy(found, options.folder / options.copy)
    if options.add:
        make_fleet(found, 1, options.add[1], first=options.add[0], spread=0)
    print(json.dumps(str(found)))
