"""The scan floor: decode the rows that a workload needs, and compute nothing.

Usage: python -m benchmarks.scan_floor WAREHOUSE [CHANNEL...]. The last line printed is JSON with `seconds` and `rows`.
"""

import json
import os
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
from deltalake import DeltaTable

from benchmarks.checksums import CHANNELS


def scan(silver: Path, channels: Sequence[str]) -> int:
    """Read the wanted rows and count them. A name has one channel_id throughout these fleets."""
    metrics = pl.scan_delta(str(silver / "channel_metrics")).filter(pl.col("channel_name").is_in(channels))
    wanted = pl.col("channel_id").is_in(metrics.collect()["channel_id"].unique().to_list())

    unused = "container_id", "repeats", "repeat_steps"  # Only ingested silver has the last two.

    def read(files: list[str]) -> int:
        return len(pl.scan_parquet(files).filter(wanted).drop(unused, strict=False).collect())

    files = DeltaTable(silver / "channels").file_uris()
    step = (
        max(1, 8_000_000 // Path(files[0]).stat().st_size) if len(files) > 1000 else 1
    )  # Tiny files read faster together.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return sum(pool.map(read, (files[at : at + step] for at in range(0, len(files), step))))


if __name__ == "__main__":
    began = time.perf_counter()
    rows = scan(Path(sys.argv[1]) / "fleet" / "silver", sys.argv[2:] or CHANNELS)
    print(json.dumps({"seconds": time.perf_counter() - began, "rows": rows}))
