"""Ingest against its floor, for CSV, MDF and many tiny logs, and the peak memory on a large MDF file.

The floor decodes the file with `polars.read_csv` or asammdf, and writes the finished rows as Parquet. Each figure is
the least of three runs in a fresh process, without its imports.

    python -m benchmarks.ingest_speed FOLDER [--scale 0.1]
"""

import argparse
import json
import resource
import shutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import impulse

CHANNELS, TINY_LOGS = 20, 5_000
CSV_ROWS, MDF_ROWS, LARGE_MDF_ROWS = 1_000_000, 2_000_000, 12_000_000


def signals(rows):
    """Yield random walks at a sensor's resolution: some change with every reading, others seldom."""
    for number in range(CHANNELS):
        steps = np.random.default_rng(number).normal(0, 10.0 ** -(number % 4), rows)
        yield f"signal_{number}", np.cumsum(steps).round(2)


def write_csv(path, rows):
    pl.DataFrame({"time [s]": np.arange(rows) / 100, **dict(signals(rows))}).write_csv(path, float_precision=2)


def write_tiny_logs(folder, count):
    """As a bench writes them: five signals for 5 to 15 s at 10 Hz, each log with values of its own."""
    folder.mkdir()
    for number in range(count):
        rng = np.random.default_rng(number)
        rows = rng.integers(50, 150)
        walks = {f"signal_{at}": rng.normal(0, 10.0 ** -(at % 4), rows).cumsum() for at in range(5)}
        frame = pl.DataFrame({"time [s]": np.arange(rows) / 10, **walks})
        frame.write_csv(folder / f"run_{number:04}.csv", float_precision=2)


def write_mdf(path, rows):
    from asammdf import MDF, Signal

    times = np.arange(rows) / 100
    channels = signals(rows)
    with MDF(version="4.10") as mdf:
        for _ in range(2):
            group = [Signal(values, times, name=name) for _, (name, values) in zip(range(10), channels, strict=False)]
            mdf.append(group, common_timebase=True)
            del group
        mdf.save(path, overwrite=True)


def decode(path):
    if path.is_dir():
        return [pl.read_csv(file) for file in sorted(path.iterdir())]
    if path.suffix == ".csv":
        return pl.read_csv(path)
    from asammdf import MDF

    with MDF(path) as mdf:
        return mdf.select([f"signal_{number}" for number in range(CHANNELS)], copy_master=False)


def timed(work):
    start, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - start, time.process_time() - cpu


def time_ingest(path, warehouse):
    if path.suffix == ".mf4":
        import asammdf  # noqa: F401
    ingest = impulse.ingest
    shutil.rmtree(warehouse, ignore_errors=True)
    return timed(lambda: ingest(path, "bench.silver", warehouse=warehouse))


def time_floor(path, warehouse):
    if path.suffix == ".mf4":
        import asammdf  # noqa: F401
    rows = pl.read_delta(str(warehouse / "bench/silver/channels"))
    return timed(lambda: (decode(path), rows.write_parquet(warehouse / "floor.parquet")))


def peak_mib(path, warehouse):
    time_ingest(path, warehouse)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def fresh(function, *arguments):
    # A spawned process would inherit its parent's peak memory; a fork server's children do not.
    with ProcessPoolExecutor(1, mp_context=get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def compare(path, warehouse):
    runs = [(fresh(time_ingest, path, warehouse), fresh(time_floor, path, warehouse)) for _ in range(3)]
    (seconds, cpu), (floor, floor_cpu) = np.min(runs, axis=0).tolist()
    return {
        "file_mb": round(path.stat().st_size / 1e6),
        "seconds": round(seconds, 3),
        "floor_seconds": round(floor, 3),
        "ratio": round(seconds / floor, 2),
        "cpu_ratio": round(cpu / floor_cpu, 2),
    }


def run(folder, scale=1.0):
    """Return the figures. It needs about 5 GB in `folder` for a while, and leaves nothing there."""
    work = Path(folder) / "ingest_speed"
    work.mkdir(parents=True, exist_ok=True)
    csv, mdf, warehouse = work / "log.csv", work / "log.mf4", work / "warehouse"
    try:
        fresh(write_csv, csv, int(CSV_ROWS * scale))
        fresh(write_mdf, mdf, int(MDF_ROWS * scale))
        results = {"csv": compare(csv, warehouse), "mdf": compare(mdf, warehouse)}
        fresh(write_tiny_logs, work / "tiny", int(TINY_LOGS * scale))
        results["tiny"] = compare(work / "tiny", warehouse)
        fresh(write_mdf, mdf, int(LARGE_MDF_ROWS * scale))
        peak = round(fresh(peak_mib, mdf, warehouse))
        return results | {"large_mdf": {"file_mb": round(mdf.stat().st_size / 1e6), "peak_mib": peak}}
    finally:
        shutil.rmtree(work)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, help="factor on the files' sizes")
    options = parser.parse_args()
    print(json.dumps(run(options.folder, options.scale)))
