"""Simulate a pack of 96 cells in series on a cycler, with one weak cell, and ingest the log.

python examples/pack_logs.py
"""

import numpy as np
import polars as pl

import impulse

CYCLES, CELLS, WEAK_CELL = 3, 96, 57
STEPS = [("charge", 50, 3600), ("rest", 0, 600), ("discharge", -98, 1800), ("rest", 0, 600)]  # With A and s.
CAPACITY, RESISTANCE = 60, 0.001  # Ah and ohms. The weak cell has a tenth less of one, and twice the other.


def simulate() -> pl.DataFrame:
    """Return a row per second. The side reactions of a cycle use up what it charges more than it discharges."""
    modes, amperes, seconds = zip(*STEPS * CYCLES, strict=True)
    step = np.repeat(np.arange(len(modes)), seconds)
    step = np.append(step, step[-1])  # The last reading ends the last second.
    current = np.array(amperes, float)[step]
    stored = np.cumsum(np.where(current > 0, 0.98 * current, current)) / 3600
    capacity, resistance = np.full(CELLS, float(CAPACITY)), np.full(CELLS, RESISTANCE)
    capacity[WEAK_CELL - 1], resistance[WEAK_CELL - 1] = 0.9 * CAPACITY, 2 * RESISTANCE
    offset = np.random.default_rng(1).uniform(-0.003, 0.003, CELLS)  # Of each cell's sensor.
    volts = 3.3 + offset + 0.8 * stored[:, None] / capacity + current[:, None] * resistance
    columns = {"time [s]": np.arange(len(step)), "Cycle": step // len(STEPS) + 1, "Step": step % len(STEPS) + 1}
    columns |= {"Current [A]": current, "Voltage [V]": volts.sum(axis=1).round(2)}
    return pl.DataFrame(columns | {f"Cell_{at} [mV]": (1000 * one).round() for at, one in enumerate(volts.T, 1)})


if __name__ == "__main__":
    print(impulse.ingest(simulate(), "cycler.silver"))
