"""A fleet with each way of having or lacking a load and a distance, and a report that scales it."""

import math

import impulse as im
from tests.support.entities import channels

START, HOUR, TARGET = 1_700_000_000_000_000_001, 3600 * 10**9, 300_000
DRIVES = {  # The vehicle, its steady speed, and its load in each hour.
    1: ("van", 10, [0, 100, 0, 200, 0]),
    2: ("car", 50, [0, 300, 0]),
    3: ("van", 20, [7, 7, 7]),  # Nothing happens.
    4: ("van", 30, None),
    5: ("car", 40, [math.nan] * 3),
    6: ("car", None, [0, 390]),
    7: ("rig", 0, [0, 100, 0]),
    8: ("bus", 60, None),
}
KM = {number: speed * len(load or "123") for number, (_, speed, load) in DRIVES.items() if speed is not None}
# Of the containers 1, 2, 3 and 7, which have both. Their cycles have the ranges 100, 200, 300 and 100.
CYCLES, DAMAGE = [2, 2], 2 * 100**3 + 200**3 + 300**3


def record_drives(fleet):
    for number, (vehicle, speed, load) in DRIVES.items():
        signals = {"load": load, "speed": None if speed is None else [speed] * len(load or "123")}
        rows = {
            name: [(START + at * HOUR, START + (at + 1) * HOUR, value) for at, value in enumerate(values)]
            for name, values in signals.items()
            if values
        }
        fleet.record(number, {"vehicle": vehicle, "time_unit": "ns"}, {"load": "Nm", "speed": "km/h"}, **rows)


def lifetime_report(fleet):
    report = fleet.report(sink=True, measurement_dimensions=["container_id", "vehicle"])
    load, speed = channels(report, "load", "speed")
    report.add_event(peaks := im.BasicEvent("peaks", load > 50))
    report.add_event(im.TimeWindowEvent("minutes", "90min"))
    report.add_page(page := im.Page(1))
    km, level = speed.total(per="h"), load.classify([0, 50, 400], ["low", "high"])
    numbers = {"peaks": (load > 50).count(), "km": km, "top": load.max(), "per km": im.ratio(load.total(), km)}
    for aggregation in (
        im.Exposure("Distance", km, "km", TARGET),
        im.Exposure("Hours", load.duration("h"), "h", 8000),
        im.RainflowHistogram("cycles", load, [0, 150, 400]),
        im.LevelCrossings("crossings", load, [50, 250]),
        im.HistogramDuration("time", load, [0, 100, 200], values_unit="h", closed="right"),
        im.Histogram2DDuration("map", load, speed, [0, 150, 250], [0, 100], values_unit="h"),
        im.DamageAggregator("damage", [load, speed], ["load", "speed"], 3, equivalent_cycles=1000),
        im.StateDuration("states", level),
        im.Transitions("changes", level),
        im.KpiTable("numbers", numbers),
        im.KpiTable("in peaks", {"km": km}, peaks),
        im.StatsAggregator("levels", [load], ["load"], ["mean", "max"]),
        im.Profile("profile", speed, load, [0, 15, 25, 45]),
        im.Profile2D("profile map", speed, load, load * 2, [0, 15, 100], [0, 150, 250]),
    ):
        page.add_aggregation(aggregation)
    return report
