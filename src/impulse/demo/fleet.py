"""Simulates the logs of a small test fleet. The same seed always gives the same files."""

import os
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from impulse.ingestion import IngestSummary, ingest

SCHEMA = "demo.silver"
NAME_PATTERN = "{vehicle}_*_{route}"

_STEP = 0.2  # Seconds between rows.
_FIRST_DAY = datetime(2025, 3, 3, 7, 30)
# The speeds in km/h that a driver aims for, and the seconds that each holds.
_ROUTES = {
    "city": ([0, 0, 30, 50, 50, 60], (15, 50)),
    "country": ([0, 50, 70, 90, 100, 100], (30, 80)),
    "motorway": ([80, 110, 120, 130, 150], (40, 120)),
}
_RPM_PER_KMH = np.array([115, 64, 43, 32, 26, 22])


@dataclass(frozen=True)
class _Vehicle:
    name: str
    mass: float  # kg
    drag: float  # N per (m/s)²
    power: float  # W
    haste: float  # How much faster than others it is driven.
    cooling: float  # W per kelvin that the thermostat is open.


_VEHICLES = [
    _Vehicle("compact", 1250, 0.38, 70e3, 1.0, 3000),
    _Vehicle("estate", 1600, 0.42, 110e3, 1.12, 4000),
    _Vehicle("van", 2400, 0.75, 95e3, 0.95, 2300),  # Its radiator is too small, which the report finds.
]


def write_logs(folder: str | os.PathLike[str]) -> list[Path]:
    """Write a CSV file for each vehicle and route into `folder`, keeping files that are there."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = []
    for number, vehicle in enumerate(_VEHICLES):
        for day, route in enumerate(_ROUTES):
            start = _FIRST_DAY + timedelta(days=day, minutes=50 * number)
            paths.append(Path(folder, f"{vehicle.name}_{start:%Y-%m-%d}_{route}.csv"))
            if not paths[-1].exists():
                log = _drive(vehicle, route, start, np.random.default_rng([number, day]))
                log.write_csv(paths[-1], datetime_format="%Y-%m-%dT%H:%M:%S%.3fZ")
    return paths


def load(folder: str | os.PathLike[str], warehouse: str | os.PathLike[str] | None = None) -> IngestSummary:
    """Write the logs into `folder`, and ingest them into `demo.silver`."""
    return ingest(write_logs(folder), SCHEMA, warehouse=warehouse, name_pattern=NAME_PATTERN)


def _drive(vehicle: _Vehicle, route: str, start: datetime, random: np.random.Generator) -> pl.DataFrame:
    speed = _speed(vehicle, _targets(route, random) * vehicle.haste / 3.6)
    force = vehicle.mass * (np.gradient(speed, _STEP) + 0.11 * (speed > 0)) + vehicle.drag * speed**2
    kmh = speed * 3.6
    gear = np.searchsorted(np.array([18, 34, 52, 70, 92]) * vehicle.haste, kmh)
    rpm = np.maximum(kmh * _RPM_PER_KMH[gear], 800) + random.normal(0, 8, len(kmh))
    torque = np.maximum(force * speed / 0.9 / (rpm * np.pi / 30) + 12, -35) + random.normal(0, 1.5, len(kmh))
    log = pl.DataFrame(
        {
            "time": np.datetime64(start, "ms") + np.arange(len(kmh)) * np.timedelta64(round(_STEP * 1000), "ms"),
            "engine_speed [rpm]": rpm.round().astype(np.int64),
            "vehicle_speed [km/h]": kmh.round(1),
            "engine_torque [Nm]": torque.round(1),
            "coolant_temp [°C]": _coolant(vehicle, np.maximum(torque, 0) * rpm * np.pi / 30).round(1),
        }
    )
    # On the country road, every logger drops out for 20 seconds.
    return pl.concat([log[:2000], log[2100:]]) if route == "country" else log


def _targets(route: str, random: np.random.Generator) -> NDArray[np.float64]:
    speeds, (shortest, longest) = _ROUTES[route]
    legs = 2 * 1200 // (shortest + longest)
    targets = np.concatenate([[0], random.choice(speeds, legs) * random.uniform(0.93, 1.05, legs), [0]])
    seconds = np.concatenate([[10], random.uniform(shortest, longest, legs), [40]])
    return np.repeat(targets, (seconds / _STEP).astype(np.int64))


def _speed(vehicle: _Vehicle, targets: NDArray[np.float64]) -> NDArray[np.float64]:
    speeds, speed = [], 0.0
    for target in targets.tolist():
        most = min(2.0, (0.7 * vehicle.power / max(speed, 1) - vehicle.drag * speed**2) / vehicle.mass)
        speed = max(0.0, speed + _STEP * min(max((target - speed) / 4 - 0.3 * (target == 0), -2.5), most))
        speeds.append(speed)
    return np.array(speeds)


def _coolant(vehicle: _Vehicle, powers: NDArray[np.float64]) -> NDArray[np.float64]:
    temperatures, temperature = [], 18.0
    for power in powers.tolist():
        temperature += _STEP * (8000 + 0.9 * power - vehicle.cooling * max(temperature - 85, 0)) / 70e3
        temperatures.append(temperature)
    return np.array(temperatures)
