"""Time overlays and step responses with few and many triggers, in processor time."""

import json
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.signal import lfilter

import impulse

CONTAINERS, READINGS, STEP = 50, 180_000, 300  # Half an hour at 100 Hz, and a step every 3 s.


def record(warehouse: Path) -> None:
    """Ingest controllers of differing damping, with noise. `count` numbers the steps."""
    random, count = np.random.default_rng(0), np.arange(READINGS) // STEP
    times = np.datetime64("2025-01-01", "ms") + np.arange(READINGS) * np.timedelta64(10, "ms")
    for at in range(CONTAINERS):
        radius, setpoint = random.uniform(0.9, 0.97), 100.0 * (count % 2)
        poles = [1, -2 * radius * np.cos(0.1), radius**2]
        actual = lfilter([sum(poles)], poles, setpoint) + random.normal(0, 0.3, READINGS)
        log = pl.DataFrame({"time": times, "actual": actual, "setpoint": setpoint, "count": count})
        impulse.ingest({f"bench {at}": log}, "bench.silver", warehouse=warehouse)


def run(warehouse: Path, kind: str, every: int, after: str = "2s") -> dict[str, float]:
    """Run a report on one in `every` steps, and write its page."""
    shutil.rmtree(warehouse / "bench" / "gold", ignore_errors=True)
    report = impulse.Report("responses", source="bench.silver", sink="bench.gold.r", warehouse=warehouse)
    actual, setpoint, steps = map(impulse.formula, ("actual", "setpoint", f"(count // {every}).changes()"))
    report.add_page(page := impulse.Page(1))
    if kind == "overlay":
        page.add_aggregation(impulse.Overlay("overlay", actual, steps, 0, after))
    else:
        report.add_event(event := impulse.PointsInTimeEvent("step", steps))
        page.add_aggregation(impulse.StepResponse("steps", actual, setpoint, event))
    began = time.process_time()
    report.run()
    ran = time.process_time()
    size = report.to_html(warehouse / "page.html").stat().st_size
    return {"seconds": ran - began, "page_seconds": time.process_time() - ran, "page_bytes": size}


if __name__ == "__main__":
    folder = Path(sys.argv[1], "responses")
    if not (folder / "bench").exists():
        record(folder)
    for name in ("overlay", "steps"):
        run(folder, name, 200)  # Loads the kernels.
    figures = {f"{name} {every}": run(folder, name, every) for name in ("steps", "overlay") for every in (10, 1)}
    print(json.dumps(figures | {"long overlay": run(folder, "overlay", 1, "200s")}))
