"""Four drives, one report on them, and its facts as worked out from the readings."""

import polars as pl

from impulse import BasicEvent, CalculatedChannel, HistogramDuration, Page, StatsAggregator
from tests.query.support import KEY, table

READINGS = table(
    "container_id channel_id timestamp value",
    *[(1, 1, *reading) for reading in [(0, 1000.0), (2, 3000.0), (5, 1500.0), (9, 1000.0)]],
    *[(1, 2, *reading) for reading in [(0, 10.0), (3, 40.0), (9, 0.0)]],
    *[(2, 2, *reading) for reading in [(10, 2500.0), (14, 500.0), (15, 600.0)]],
    *[(3, 1, *reading) for reading in [(0, 5.0), (4, 6.0)]],
    *[(4, 1, *reading) for reading in [(0, 3500.0), (2, 100.0), (3, 2200.0), (7, 0.0)]],
    *[(4, 2, *reading) for reading in [(0, 20.0), (5, 60.0), (7, 0.0)]],
)
CHANNELS = table(
    "container_id channel_id channel_name",
    *[(1, 1, "rpm"), (1, 2, "speed"), (2, 2, "rpm"), (3, 1, "speed"), (4, 1, "rpm"), (4, 2, "speed")],
)
SAMPLES = READINGS.select(
    *KEY, "value", tstart="timestamp", tend=pl.col("timestamp").shift(-1).over(KEY).fill_null(pl.col("timestamp"))
)
TABLES = {
    "container_metrics": table("container_id start_ts stop_ts", (1, 0, 9), (2, 10, 15), (3, 0, 4), (4, 0, 7)),
    "channel_metrics": CHANNELS,
    "channels": SAMPLES,
}
FACTS = {
    "time": [(1, 0, 6), (1, 1, 3), (2, 0, 1), (2, 1, 4), (3, 0, 0), (3, 1, 0), (4, 0, 1), (4, 1, 6)],
    "high": [(1, 2, 5), (2, 10, 14), (4, 0, 2), (4, 3, 7)],
    "mean speed": [(1, 30), (2, None), (4, 20), (4, 40)],
    "bounds": [(1, 0, 9), (2, 10, 15), (3, 0, 4), (4, 0, 7)],
}


def define(report, rpm=None):
    rpm = report.query.channel(channel_name="rpm") if rpm is None else rpm
    speed = report.query.channel(channel_name="speed")
    report.add_event(high := BasicEvent("high", rpm > 2000))
    report.add_page(page := Page(1))
    page.add_aggregation(HistogramDuration("time", rpm, [0, 2000, 4000]))
    page.add_aggregation(StatsAggregator("mean speed", [speed], ["speed"], ["mean"], event=high))
    return report


def with_double_speed(report):
    doubled = report.query.channel(channel_name="speed") * 2
    report.add_calculated_channel(CalculatedChannel("double", doubled, {"channel_name": "double"}, None, {"unit": "u"}))
    return report


def facts(report, number=int):
    """Run the report and return what `FACTS` lists. `number` turns a stored container id into the drive's number."""

    def rows(name, *columns):
        found = report.table(name).select("container_id", *columns).rows()
        return sorted((number(container), *rest) for container, *rest in found)

    report.run()
    return {
        "time": rows("histogram_fact", "bin_id", "hist_value"),
        "high": rows("event_instance_fact", "start_ts", "end_ts"),
        "mean speed": rows("stats_aggregator_fact", "statistic_value"),
        "bounds": rows("measurement_dimension", "start_ts", "stop_ts"),
    }


def facts_of(*containers):
    return {name: [row for row in rows if row[0] in containers] for name, rows in FACTS.items()}
