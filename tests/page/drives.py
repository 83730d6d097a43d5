"""A small fleet whose numbers can be worked out by hand, and a way to read a page without a browser."""

import base64
import json
import re
import zlib

import numpy as np

import impulse

SECOND, START = 10**9, 1_700_000_000_000_000_001  # 2023-11-14 22:13:20 UTC; no double holds it.


def record(fleet, container, vehicle, *speeds):
    """Each speed holds for ten seconds."""
    rows = [(START + 10 * at * SECOND, START + 10 * (at + 1) * SECOND, speed) for at, speed in enumerate(speeds)]
    fleet.record(container, {"vehicle": vehicle, "time_unit": "ns"}, {"speed": "km/h"}, speed=rows)


def two_drives(fleet, vehicles=("van", "car")):
    record(fleet, 1, vehicles[0], 50, 120, 130, 40)
    record(fleet, 2, vehicles[1], 110, 20, 20, 140, 150, 160)


def speeding(fleet, sink=True, event="fast", **sections):
    sections.setdefault("measurement_dimensions", ["container_id", "vehicle", "start_ts", "stop_ts"])
    report = fleet.report(sink=sink, **sections)
    speed, page = report.query.channel(channel_name="speed"), impulse.Page(1)
    report.add_event(fast := impulse.BasicEvent(event, speed > 100))
    report.add_page(page)
    page.add_aggregation(impulse.HistogramDuration("speeds", speed, [0, 100, 200]))
    page.add_aggregation(impulse.StatsAggregator("peaks", [speed], ["speed"], ["max"], fast))
    return report


def data_of(path):
    def unpacked(node):
        if "$packed" not in node:
            return node
        return np.frombuffer(zlib.decompress(base64.b64decode(node["bytes"])), node["$packed"]).tolist()

    return json.loads(re.search('id="data"[^>]*>(.*?)</script>', path.read_text("utf-8"))[1], object_hook=unpacked)


def text_of(path):
    return path.read_text("utf-8").partition("<body>")[2].partition("<script")[0]
