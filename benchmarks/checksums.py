"""What all implementations of workload W share: its channels, its bins and its checksums."""

import math
from typing import Any

Results = dict[str, list[tuple[Any, ...]]]
Edges = tuple[int, int, int]  # First, last and step.

MODULUS = 2**61 - 1
CHANNELS = [
    "engine_speed", "vehicle_speed", "engine_torque", "coolant_temp",
    "throttle", "brake_pressure", "accel_long", "oil_temp",
]  # fmt: skip
RPM, SPEED, TORQUE, THROTTLE = (0, 5000, 250), (0, 220, 10), (-50, 450, 25), (0, 100, 5)
OIL, POWER = (60, 130, 2), (-200_000, 1_600_000, 50_000)
EVENTS = ("cruise", "hot", "braking")


def checksums(results: Results) -> dict[str, list[float]]:
    """Rows are (container, start, end), (container, bin, nanoseconds), or end in a minimum, a maximum and a mean."""
    return {name: _checksum(name, rows) for name, rows in results.items()}


def _checksum(name: str, rows: list[tuple[Any, ...]]) -> list[float]:
    if name.startswith("stats_"):
        return [len(rows), *(sum(row[i] for row in rows) for i in (-3, -2, -1))]
    if name in EVENTS:
        return [len(rows), sum(e - s for _, s, e in rows), sum(c * s for c, s, _ in rows) % MODULUS]
    return [sum(ns for *_, ns in rows), sum(c * (index + 1) * ns for c, index, ns in rows) % MODULUS]


def disagreements(ours: dict[str, list[float]], theirs: dict[str, list[float]]) -> list[str]:
    """Integers must be equal, and floats equal to a relative 1e-9."""

    def agree(a: float, b: float) -> bool:
        return a == b if isinstance(a, int) and isinstance(b, int) else math.isclose(a, b, rel_tol=1e-9)

    both = ours.keys() & theirs.keys()
    return sorted(
        name for name in {*ours, *theirs} if name not in both or not all(map(agree, ours[name], theirs[name]))
    )
