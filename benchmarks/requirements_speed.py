"""Time requirements on one recording with many triggers, and on one with ten times as many triggers and readings."""

import json
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench, Row, at_most

FEW, MANY = 200_000, 2_000_000
PERIOD = 8  # Readings, of 1 ms each, from one trigger to the next.
CASES = {
    "answered": "`Response`, answered in time",
    "never": "`Response`, never answered, in windows of a tenth of the recording",
    "always": "`Always`, in such overlapping windows",
    "limit": "`Limit` per instance",
}


def requirements(bench: Bench) -> Iterator[Row]:
    for case, (few, many) in bench.call("requirements_speed", bench.folder / "triggers", bench.repeats).items():
        yield at_most(f"{CASES[case]}: {MANY:,} triggers / {FEW:,}", many, few, 12)


def write_silver(warehouse: Path, triggers: int) -> None:
    """`request` is a square wave, `ack` follows it with a random delay, and `noise` has a NaN now and then."""
    import numpy as np
    import polars as pl

    random, count = np.random.default_rng(0), triggers * PERIOD
    phase, times = np.arange(count) % PERIOD, 1_700_000_000_000 + np.arange(count)
    values = {
        "request": phase >= 2,
        "ack": phase >= np.repeat(random.integers(3, 7, triggers), PERIOD),
        "noise": np.where(random.random(count) < 0.01, np.nan, random.random(count)),
    }
    silver = warehouse / "rig" / "silver"
    for number, value in enumerate(values.values()):
        samples = pl.DataFrame({"tstart": times, "tend": times + 1, "value": value.astype(float)})
        ids = {"container_id": pl.lit(1, pl.Int64), "channel_id": pl.lit(number, pl.Int64)}
        samples.with_columns(**ids).write_delta(silver / "channels", mode="append")
    channels = pl.DataFrame({"container_id": [1] * 3, "channel_id": range(3), "channel_name": list(values)})
    channels.write_delta(silver / "channel_metrics")
    bounds = pl.DataFrame({"container_id": [1], "start_ts": times[:1], "stop_ts": times[-1:] + 1})
    bounds.write_delta(silver / "container_metrics")


def processor_seconds(warehouse: Path, triggers: int, case: str) -> float:
    import impulse

    config = {"query_engine": {"solver_config": {"channel_time_unit": "ms"}}}
    report = impulse.Report("triggers", config=config, source="rig.silver", warehouse=warehouse)
    request, ack, noise = (report.query.channel(channel_name=name) for name in ("request", "ack", "noise"))
    rises, long = (request > 0).becomes_true(), f"{triggers * PERIOD // 10}ms"
    makers: dict[str, Any] = {
        "answered": lambda: impulse.Response("r", rises, ack > 0, "5ms"),
        "never": lambda: impulse.Response("r", rises, noise > 1, long),
        "always": lambda: impulse.Always("r", rises.windows("0s", long), noise < 0.9, "1s"),
        "limit": lambda: impulse.Limit("r", noise.max() < 0.99, event=impulse.BasicEvent("on", request > 0)),
    }
    report.add_page(page := impulse.Page(1))
    page.add_aggregation(requirement := makers[case]())
    if requirement.event:
        report.add_event(requirement.event)
    start = time.process_time()
    report.run()
    found = len(report.table("limit_instance_fact"))
    if found != triggers:
        raise SystemExit(f"{case} has {found:,} instances, not {triggers:,}.")
    return time.process_time() - start


def run(folder: Path, repeats: int) -> dict[str, list[float]]:
    warehouses = {triggers: folder / str(triggers) for triggers in (1000, FEW, MANY)}  # The first loads the kernels.
    shutil.rmtree(folder, ignore_errors=True)
    for triggers, warehouse in warehouses.items():
        write_silver(warehouse, triggers)
    figures = {}
    for case in CASES:
        rounds = [[processor_seconds(path, size, case) for size, path in warehouses.items()] for _ in range(repeats)]
        figures[case] = [min(times) for times in zip(*rounds, strict=True)][1:]
    shutil.rmtree(folder)
    return figures


if __name__ == "__main__":
    print(json.dumps(run(Path(sys.argv[1]), int(sys.argv[2]))))
