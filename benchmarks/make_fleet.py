"""Write a seeded synthetic fleet as Delta tables under `<out>/fleet/silver/`, one container at a time."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from deltalake import write_deltalake
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SECOND = 1_000_000_000
FIRST_START = 1_735_689_600 * SECOND  # 2025-01-01T00:00Z

# name, unit, rate in Hz, quantum, sensor noise in quanta. The position is the channel_id.
CHANNELS = [
    ("engine_speed", "rpm", 100, 0.25, 8.0), ("wheel_speed_fl", "km/h", 100, 1 / 64, 2.0),
    ("vehicle_speed", "km/h", 50, 1 / 128, 1.0), ("steering_angle", "deg", 50, 0.1, 1.0),
    ("odometer", "km", 1, 0.005, 0.0), ("engine_torque", "Nm", 100, 0.125, 4.0),
    ("wheel_speed_fr", "km/h", 100, 1 / 64, 2.0), ("coolant_temp", "degC", 1, 0.25, 0.5),
    ("yaw_rate", "deg/s", 100, 0.01, 3.0), ("throttle", "%", 50, 0.125, 1.0),
    ("accel_lat", "m/s^2", 50, 0.01, 2.0), ("battery_voltage", "V", 10, 0.01, 1.0),
    ("brake_pressure", "bar", 10, 0.25, 0.5), ("fuel_rate", "l/h", 10, 0.05, 1.0),
    ("gear", "", 10, 1.0, 0.0), ("accel_long", "m/s^2", 50, 1 / 128, 2.0),
    ("boost_pressure", "kPa", 10, 0.1, 1.0), ("oil_temp", "degC", 1, 0.25, 0.5),
    ("ambient_temp", "degC", 1, 0.5, 0.2), ("fuel_level", "%", 1, 0.4, 0.5),
]  # fmt: skip


def drive(rng: np.random.Generator, t: Floats) -> dict[str, Floats]:
    """Return the true value of every channel at the seconds `t`."""

    def wander(period: float) -> Floats:
        phases = np.outer(2 * np.pi / (period * rng.uniform(0.5, 2, 6)), t) + rng.uniform(0, 7, (6, 1))
        return np.asarray(np.sin(phases).sum(axis=0) / np.sqrt(3))  # Unit variance.

    speed = np.clip(rng.uniform(45, 85) + 30 * wander(400) + 7 * wander(40), 0, 210)
    accel = np.gradient(speed / 3.6, t)
    gear = np.digitize(speed, [15, 35, 60, 85, 115])
    rpm = np.maximum(800, speed * np.array([130, 70, 44, 32, 25, 21])[gear] + 60 * wander(5))
    torque = np.clip(30 + speed + 160 * accel + 15 * wander(3), -45, 440)
    steering = 600 * wander(20) / (10 + speed)
    warm = 1 - np.exp(-t / 200)
    coolant = 20 + 70 * warm + 5 * wander(300)
    distance = np.cumsum(speed * np.gradient(t)) / 3600
    return {
        "engine_speed": rpm, "engine_torque": torque, "vehicle_speed": speed, "gear": gear + 1.0,
        "wheel_speed_fl": speed * (1 - steering / 2000), "wheel_speed_fr": speed * (1 + steering / 2000),
        "steering_angle": steering, "yaw_rate": steering * speed / 150, "accel_lat": steering * speed**2 / 30_000,
        "accel_long": accel, "throttle": np.clip(torque / 4.4, 0, 100), "boost_pressure": 100 + torque / 4,
        "brake_pressure": np.maximum(0, -40 * (accel + 0.3)), "fuel_rate": np.maximum(0, torque * rpm / 35_000),
        "coolant_temp": coolant, "oil_temp": coolant + 12 * warm, "battery_voltage": 14 + 0.2 * wander(60),
        "odometer": rng.uniform(1e3, 2e5) + distance, "fuel_level": rng.uniform(40, 95) - distance / 8,
        "ambient_temp": rng.uniform(-5, 30) + wander(900),
    }  # fmt: skip


def readings(rng: np.random.Generator, start: int, seconds: float) -> Iterator[tuple[Any, Floats, Any]]:
    """Yield for each channel its times, with one more for the end, its values, and which readings were recorded."""
    grid = np.arange(0, seconds, 0.1, dtype=np.float64)
    truth = drive(rng, grid)
    for name, _, rate, quantum, noise in CHANNELS:
        count = int(seconds * rate) - 1
        t = (np.arange(count + 1) + rng.uniform(0.05, 0.9) + rng.uniform(-0.02, 0.02, count + 1)) / rate
        ticks = start + (t * SECOND).astype(np.int64)
        values = np.round(np.interp(t[:-1], grid, truth[name]) / quantum + rng.normal(0, noise, count)) * quantum
        kept = np.ones(count, dtype=bool)
        for at in rng.integers(0, count, rng.poisson(seconds / 900)):
            kept[at : at + rate * rng.integers(1, 6)] = False  # A gap: no rows at all.
        for at in rng.integers(0, count, rng.poisson(seconds / 900)):
            values[at : at + rng.integers(1, rate + 1)] = np.nan  # A dropout: rows that hold NaN.
        yield ticks, values, kept


def record(rng: np.random.Generator, container_id: int, start: int, seconds: float) -> pa.Table:
    """Return one container's run-length encoded samples, sorted by channel and time."""
    tables = []
    for channel_id, (ticks, values, kept) in enumerate(readings(rng, start, seconds)):
        joined = kept[:-1] & kept[1:] & (values[:-1] == values[1:])
        first = np.flatnonzero(kept & np.r_[True, ~joined])
        last = np.flatnonzero(kept & np.r_[~joined, True])
        ids = {"container_id": np.full(len(first), container_id), "channel_id": np.full(len(first), channel_id, "i4")}
        tables.append(pa.table(ids | {"tstart": ticks[first], "tend": ticks[last + 1], "value": values[first] + 0.0}))
    return pa.concat_tables(tables).combine_chunks()  # delta-rs keeps row order only within one batch.


def planned(container_id: int, minutes: float, seed: int, spread: float) -> tuple[np.random.Generator, int, float]:
    """Return a container's random numbers, its start and its length in seconds."""
    rng = np.random.default_rng([seed, container_id])
    start = FIRST_START + container_id * 3600 * SECOND // (1 if minutes > 1 else 60) + int(rng.integers(SECOND))
    return rng, start, minutes * 60 * rng.uniform(1 - spread, 1 + spread)


def recording(container_id: int, minutes: float, seed: int = 0, spread: float = 0.5) -> tuple[pa.Table, int, int]:
    """Return a container's samples, its start and its stop."""
    rng, start, seconds = planned(container_id, minutes, seed, spread)
    return record(rng, container_id, start, seconds), start, start + int(seconds * SECOND)


def list_containers(
    silver: Path, spans: dict[int, tuple[int, int]], names: Sequence[tuple[Any, ...]] = CHANNELS
) -> None:
    """Append the containers' rows to the two metadata tables."""
    ids, (starts, stops) = list(spans), zip(*spans.values(), strict=True)
    modified = pa.array([stop // 1000 for stop in stops], pa.timestamp("us", "UTC"))
    columns = {
        "container_id": ids,
        "vehicle_key": [f"vehicle_{i % 10}" for i in ids],
        "start_ts": starts,
        "stop_ts": stops,
    }
    write_deltalake(silver / "container_metrics", pa.table(columns | {"timestamp": modified}), mode="append")
    schema = pa.schema({"container_id": "i8", "channel_id": "i4", "channel_name": "string", "unit": "string"})
    channels = [(i, channel_id, *channel[:2]) for i in ids for channel_id, channel in enumerate(names)]
    write_deltalake(
        silver / "channel_metrics", pa.table(list(zip(*channels, strict=True)), schema=schema), mode="append"
    )


def make_fleet(out: Path, containers: int, minutes: float, seed: int = 0, first: int = 1, spread: float = 0.5) -> int:
    """Write or extend the three tables, and return the number of new sample rows."""
    silver = out / "fleet" / "silver"
    spans, rows = {}, 0
    for container_id in range(first, first + containers):
        samples, start, stop = recording(container_id, minutes, seed, spread)
        write_deltalake(silver / "channels", samples, mode="append" if container_id > 1 else "error")
        spans[container_id], rows = (start, stop), rows + len(samples)
    list_containers(silver, spans)
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the warehouse folder")
    parser.add_argument("--containers", type=int, default=100)
    parser.add_argument("--minutes", type=float, default=25, help="mean length of a recording")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.containers < 1 or args.minutes < 0.1:
        parser.error("need --containers of at least 1 and --minutes of at least 0.1")
    print(f"{make_fleet(args.out, args.containers, args.minutes, args.seed):,} sample rows")
