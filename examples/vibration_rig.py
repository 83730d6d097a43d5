"""Simulate run-ups of three gearboxes, for vibration.py. One has a softer mount, and one a gear that whines.

python examples/vibration_rig.py run-ups
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

RATE, SPEED_EVERY, SECONDS = 4096, 256, 50  # The speed is read 16 times a second.
FIRST_RPM, RPM_PER_SECOND, MESH = 800, 100, 11.5
RUNS = {"good": {}, "soft_mount": {"resonance": 85}, "whine": {"mesh": 1.5}}


def second_order(rpm, resonance):
    """Return its amplitude in m/s², which is greatest where it meets the mount's resonance in Hz."""
    return 1 + 4 * np.exp(-(((2 * rpm / 60 - resonance) / 15) ** 2))


def simulate(seed, resonance=125, mesh=0.3):
    random, reading = np.random.default_rng(seed), np.arange(SECONDS * RATE + 1)
    time = reading / RATE
    rpm = FIRST_RPM + RPM_PER_SECOND * time
    angle = 2 * np.pi * (FIRST_RPM + rpm) / 2 / 60 * time
    orders = 0.5 * np.sin(angle) + second_order(rpm, resonance) * np.sin(2 * angle) + mesh * np.sin(MESH * angle)
    columns = {
        "time [s]": time,
        "housing [m/s²]": 9.81 + orders + random.normal(0, 0.05, len(time)),
        "speed [rad/s]": pl.Series(np.where(reading % SPEED_EVERY, np.nan, rpm * np.pi / 30), nan_to_null=True),
    }
    return pl.DataFrame(columns)


def write_runs(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for seed, (name, fault) in enumerate(RUNS.items()):
        simulate(seed, **fault).write_csv(folder / f"{name}.csv", float_precision=6)


if __name__ == "__main__":
    write_runs(Path(sys.argv[1]))
