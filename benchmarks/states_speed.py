"""Time a report on states beside a histogram of the same channel, in processor time."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

import impulse

CONTAINERS, READINGS = 20, 1_000_000
TEXTS = pl.Series(["Off", "Init", "Idle", "Run", "Derate", "Fault"])


def record(warehouse: Path) -> None:
    """Ingest a state that changes at every reading, as numbers and as text, and one that changes a tenth as often."""
    random, times = np.random.default_rng(0), np.datetime64("2025-01-01", "ms") + np.arange(READINGS) * 10
    for at in range(CONTAINERS):
        codes = random.integers(1, len(TEXTS), READINGS).cumsum() % len(TEXTS)
        slow = TEXTS.gather(codes[: READINGS // 10].repeat(10))
        log = pl.DataFrame({"time": times, "numbers": codes, "texts": TEXTS.gather(codes), "slow": slow})
        impulse.ingest({f"bench {at}": log}, "bench.silver", warehouse=warehouse)


def run(warehouse: Path, channel: str, states: bool = True) -> dict[str, float]:
    report, x = impulse.Report("states", source="bench.silver", warehouse=warehouse), impulse.formula(channel)
    report.add_page(page := impulse.Page(1))
    if states:
        page.add_aggregation(impulse.StateDuration("time", x))
        page.add_aggregation(impulse.Transitions("changes", x))
    else:
        page.add_aggregation(impulse.HistogramDuration("time", x, range(len(TEXTS) + 1)))
    began = time.process_time()
    report.determine_report()
    return {"seconds": time.process_time() - began}


if __name__ == "__main__":
    folder = Path(sys.argv[1], "states")
    if not (folder / "bench").exists():
        record(folder)
    for with_states in (True, False):
        run(folder, "numbers", with_states)  # Loads the kernels.
    figures = {channel: run(folder, channel) for channel in ("numbers", "texts", "slow")}
    print(json.dumps(figures | {"histogram": run(folder, "numbers", states=False)}))
