"""Simulate the same drive as three makes of logger record it, and ingest the logs. One of the cars overheats.

python examples/mixed_logs.py
"""

import numpy as np
import polars as pl

import impulse


def simulate() -> dict[str, pl.DataFrame]:
    """Return a log per logger, of 20 minutes each at 30, 60 and 120 km/h."""
    seconds = np.arange(3601)
    speed = np.select([seconds < 1200, seconds < 2400], [30.0, 60.0], 120.0)
    rpm, coolant = 1000 + 20 * speed, np.minimum(20 + seconds / 10, 90)
    overheating = np.where((seconds >= 3000) & (seconds < 3060), 115, coolant)
    logs = {
        "german": {"Geschw [km/h]": speed, "Drehzahl [U/min]": rpm, "T_Wasser [Grd C]": coolant},
        "american": {"VehSpd [MPH]": speed / 1.609344, "EngSpd [RPM]": rpm, "ECT [degF]": overheating * 1.8 + 32},
        "rig": {"Speed [m/s]": speed / 3.6, "omega [rad/s]": rpm * np.pi / 30, "T_coolant [K]": coolant + 273.15},
    }
    return {logger: pl.DataFrame({"time [s]": seconds} | columns) for logger, columns in logs.items()}


if __name__ == "__main__":
    for logger, log in simulate().items():
        print(impulse.ingest(log, "mixed.silver", tags={"logger": logger}))
