"""Simulate a pressure controller on a test rig, for controller.py. Most runs have one planted fault.

python examples/controller_rig.py rig-logs
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

RATE, SECONDS = 100, 60
STEPS, HOLD = (5, 25, 45), 10  # The setpoint is at 50 bar from each of these seconds on, for so long.
RUNS = {
    "01_good": {},
    "02_late_ack": {"ack_delays": (0.12, 0.72, 0.12)},
    "03_no_ack": {"ack_delays": (0.12, 0.12, np.inf)},
    "04_supply_dip": {"dip_at": 31.0},
    "05_overshoot": {"dampings": (0.3, 0.8, 0.8)},
    "06_sluggish": {"frequencies": (6, 6, 1)},
    "07_idle": {"steps": ()},
}


def step_response(seconds, damping, frequency):
    """Return the answer of a second-order lag to a step from 0 to 1 at second 0."""
    since, root = np.maximum(seconds, 0) * frequency, np.sqrt(1 - damping**2)
    return 1 - np.exp(-damping * since) * np.sin(root * since + np.arccos(damping)) / root


def simulate(seed, steps=STEPS, ack_delays=(0.12,) * 3, dampings=(0.8,) * 3, frequencies=(6,) * 3, dip_at=np.inf):
    random, time = np.random.default_rng(seed), np.arange(SECONDS * RATE) / RATE

    def during(start, end):
        return (time > start - 1e-6) & (time < end - 1e-6)

    request, ack, pressure, sag = np.zeros((4, len(time)))
    for start, delay, damping, frequency in zip(steps, ack_delays, dampings, frequencies, strict=False):
        request += during(start, start + HOLD)
        ack += during(start + delay, start + HOLD)
        pressure += 50 * (step_response(time - start, damping, frequency) - step_response(time - start - HOLD, 0.8, 6))
        sag += 3 * during(start + 0.2, start + 0.8)  # The pump starts. This is allowed.
    columns = {
        "time [s]": time,
        "request": request,
        "ack": ack,
        "setpoint [bar]": 50 * request,
        "pressure [bar]": pressure + random.normal(0, 0.05, len(time)),
        "load [%]": 20 + 70 * request + random.normal(0, 0.5, len(time)),
        "supply [V]": 13.6 - 0.6 * request - sag - 3 * during(dip_at, dip_at + 0.3) + random.normal(0, 0.03, len(time)),
    }
    return pl.DataFrame(columns)


def write_runs(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for seed, (name, fault) in enumerate(RUNS.items()):
        simulate(seed, **fault).write_csv(folder / f"{name}.csv", float_precision=3)


if __name__ == "__main__":
    write_runs(Path(sys.argv[1]))
