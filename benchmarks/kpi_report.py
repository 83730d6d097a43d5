"""A report of 20 KPIs and 5 requirements, timed in this process. The last line printed is JSON.

Usage: python -m benchmarks.kpi_report WAREHOUSE WARM_UP
"""

import json
import math
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench, Row, at_most


def kpis(bench: Bench) -> Iterator[Row]:
    fleet, warm_up = bench.fleet("w"), bench.fleet("warm-up")
    channels = bench.call("kpi_report", warm_up, warm_up)["channels"]
    ours, floor = bench.in_turn(
        partial(bench.on_warm, "kpi_report", fleet, warm_up), partial(bench.on_warm, "scan_floor", fleet, *channels)
    )
    row = at_most("20 KPIs and 5 requirements / their scan floor", ours["seconds"], floor["seconds"], 2)
    yield row._replace(figures=f"{row.figures}, {len(channels)} channels, {ours['numbers']:,} numbers")


def define(report: Any) -> None:
    import impulse as im  # Not above: see bench.py.

    names = ["engine_speed", "vehicle_speed", "engine_torque", "fuel_rate", "gear", "brake_pressure", "accel_long"]
    names += ["accel_lat", "throttle", "coolant_temp", "oil_temp", "battery_voltage"]
    rpm, speed, torque, fuel, gear, brake, along, across, throttle, coolant, oil, battery = (
        report.query.channel(channel_name=name) for name in names
    )
    km, litres, power = speed.total(per="h"), fuel.total(per="h"), rpm * torque * (math.pi / 30_000)
    braking, minute = im.BasicEvent("braking", (brake > 5).debounce("500ms")), im.TimeWindowEvent("minute", "1min")
    per_drive = {
        "km": km,
        "l/100 km": 100 * im.ratio(litres, km),
        "stops per km": im.ratio((speed < 1).becomes_true().count(), km),
        "share above 100 km/h": im.ratio((speed > 100).duration(), speed.duration()),
        "top speed": speed.max(),
        "engine work": power.total(per="h"),
        "p95 of engine speed": rpm.percentile(95),
        "torque damage": torque.pseudo_damage(5),
        "upshifts": gear.rising_edges().count(),
        "warm-up": (coolant > 80).time_until(per="min"),
        "lateral rms": across.rms(),
        "mean throttle when warm": throttle.where(coolant > 80).mean(),
    }
    per_braking = {
        "entry speed": speed.first(),
        "speed lost": speed.first() - speed.last(),
        "peak pressure": brake.max(),
        "mean deceleration": -along.mean(),
    }
    per_minute = {
        "l/100 km": 100 * im.ratio(litres, km),
        "spread of engine speed": rpm.std(),
        "seconds above 2000 rpm": (rpm > 2000).duration(),
        "oil above coolant": (oil - coolant).max(),
    }
    for event in (braking, minute):
        report.add_event(event)
    for aggregation in (
        im.KpiTable("Drives", per_drive),
        im.KpiTable("Brakings", per_braking, braking),
        im.KpiTable("Minutes", per_minute, minute),
        im.Response("Brakes act", trigger=(brake > 10).becomes_true(), response=along < -0.4, within="500ms"),
        im.Response("Torque follows", trigger=(throttle > 50).becomes_true(), response=torque > 200, within="300ms"),
        im.Always("Supply", when=(rpm > 1000).shrink_left("2s"), holds=(battery >= 13.2) & (battery <= 14.8)),
        im.Limit("Pressure", brake.max() < 60, event=braking),
        im.Limit("Oil", oil.max() < 115),
    ):
        report.pages[0].add_aggregation(aggregation)


def channels_read(report: Any) -> list[str]:
    expressions = [one for aggregation in report.pages[0].aggregations for one in aggregation.expressions()]
    return sorted({selector.condition.right for one in expressions for selector in one.get_selectors()})


def run(warehouse: Path) -> dict[str, Any]:
    from benchmarks.workload import blank_report

    began = time.perf_counter()
    define(report := blank_report(warehouse))
    report.run()
    seconds, channels = time.perf_counter() - began, channels_read(report)
    return {"seconds": seconds, "channels": channels, "numbers": len(report.table("stats_aggregator_fact"))}


if __name__ == "__main__":
    run(Path(sys.argv[2]))  # Loads the modules and the kernels.
    print(json.dumps(run(Path(sys.argv[1]))))
