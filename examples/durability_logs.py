"""Simulate a drive shaft's torque on a proving ground, for durability.py.

python examples/durability_logs.py shaft-logs
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

RATE, SECONDS = 200, 120
PERIOD = 2  # Seconds per load cycle.
# The speed in km/h, and the mean and the amplitude of the torque in Nm.
DRIVES = {
    "van_highway": (120, 90, 30),
    "van_hills": (60, 60, 90),
    "van_no_sensor": (90, None, None),
    "car_highway": (150, 60, 20),
    "car_town": (30, -20, 70),
}


def simulate(seed, speed, mean, amplitude):
    time = np.arange(SECONDS * RATE + 1) / RATE
    columns = {"time [s]": time, "speed [km/h]": np.full(len(time), speed), "shaft_speed [Hz]": speed / 3.6 / 2}
    if mean is None:
        return pl.DataFrame(columns)
    torque = mean - amplitude * np.cos(2 * np.pi * time / PERIOD)
    torque += 8 * np.sin(2 * np.pi * 50 * time)  # Mains hum.
    torque[np.random.default_rng(seed).choice(range(RATE, len(time) - RATE, RATE), 5)] = 3000  # A loose contact.
    return pl.DataFrame(columns | {"shaft_torque [Nm]": torque})


def write_drives(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for seed, (name, drive) in enumerate(DRIVES.items()):
        simulate(seed, *drive).write_csv(folder / f"{name}.csv", float_precision=4)


if __name__ == "__main__":
    write_drives(Path(sys.argv[1]))
