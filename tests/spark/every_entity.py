"""A report with every kind of entity, and a comparison of the gold that two engines made of it."""

from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
from deltalake import DeltaTable
from polars.testing import assert_frame_equal

import impulse as im

SILVER = ("container_metrics", "channel_metrics", "channels")
RPM_BINS, SPEED_BINS = [0, 1000, 2000, 5000], [0, 50, 100, 250]


def record(warehouse, *numbers):
    """Ingest a made-up drive of two minutes for each number, with the channel names of the KIT drives."""
    seconds = np.arange(0, 120, 0.5)
    for number in numbers:
        speed = np.round(60 + 55 * np.sin(seconds / (4 + number)))
        log = Path(warehouse).with_name(f"drive_{number}.csv")
        columns = {"time [s]": seconds, "Vehicle Speed Sensor [km/h]": speed, "Engine RPM [RPM]": 800 + 20 * speed}
        pl.DataFrame(columns).write_csv(log)
        im.ingest([log], "spark_catalog.silver", warehouse=warehouse)


def blank(spark, warehouse, gold, **sections):
    source = {
        f"{table}_table".replace("channels_table", "channels_uri"): f"spark_catalog.silver.{table}" for table in SILVER
    }
    config = {"source": source, "unity_sink": {"catalog": "spark_catalog", "schema": gold, "table_prefix": "r"}}
    return im.Report("all", spark, config=config | sections, warehouse=warehouse)


def add_page(report, *aggregations):
    page = im.Page(1)
    for aggregation in aggregations:
        page.add_aggregation(aggregation)
    report.add_page(page)
    return report


def one_histogram(spark, warehouse, gold, **sections):
    report = blank(spark, warehouse, gold, **sections)
    return add_page(report, im.HistogramDuration("rpm", report.query.channel(channel_name="Engine RPM"), RPM_BINS))


@im.udf
def per_second(rpm):
    return rpm / 60


def time_span(series, start, end):
    return [float(end - start)]


def every_entity(spark, warehouse, gold):
    report = blank(spark, warehouse, gold, calculated_channels={"emit_channel_metrics": True})
    rpm, speed = (report.query.channel(channel_name=name) for name in ("Engine RPM", "Vehicle Speed Sensor"))
    fast = im.BasicEvent("fast", speed > 80, attributes={"kind": "speed"})
    starts = im.PointsInTimeEvent("starts", (speed > 80).start_points())
    sequence = im.SequenceOfEvents("speeding_up", [speed <= 50, speed > 50])
    for event in (fast, starts, sequence, im.ContainerEvent("drive"), im.TimeWindowEvent("minutes", "60s")):
        report.add_event(event)
    report.add_calculated_channel(im.CalculatedChannel("turns", per_second(rpm), {"channel_name": "turns"}))
    speeds = report.query.channels(channel_name="*Speed*").to("mph")
    custom = [im.PerChannelStatistic(time_span, ["span"])]
    mapped = im.lookup2d(rpm, speed, [0, 4000], [0, 200], [[0, 500], [3000, 4000]])
    return add_page(
        report,
        im.HistogramDuration("rpm", rpm, RPM_BINS, fast),
        im.HistogramDistance("rpm_km", rpm, bins=RPM_BINS, speed_expr=speed, per="h"),
        im.HistogramCustomWeights("rpm_weighted", rpm, per_second(rpm), RPM_BINS),
        im.Histogram2DDuration("map", rpm, speed, RPM_BINS, SPEED_BINS),
        im.Histogram2DDistance("map_km", rpm, speed, x_bins=RPM_BINS, y_bins=SPEED_BINS, speed_expr=speed, per="h"),
        im.Histogram2DCustomWeights("map_weighted", rpm, speed, speed, RPM_BINS, SPEED_BINS),
        im.StatsAggregator("stats", [rpm], ["rpm"], ["min", "mean"], fast, per_channel_custom_statistics=custom),
        im.StatsAggregator("set", [speeds, speeds.average()], ["each", "average"], ["max"]),
        im.PointValueAggregator("at_start", [rpm], ["rpm"], starts),
        im.HistogramDuration("chosen", im.choose(speed.hysteresis(50, 40), mapped, rpm.shift("1s")), RPM_BINS),
        im.StepResponse("speeding", speed, 110, fast),
        im.KpiTable("drives", {"km": speed.total(per="h"), "turns": per_second(rpm).max(), "fast": speed.max() > 99}),
        im.KpiTable("legs", {"km": speed.total(per="h"), "steepest": speed.derivative().max()}, fast),
        im.StateDuration("roads", speed.classify([0, 60, 90], ["town", "country"]).stable("3s")),
        im.Transitions("shifts", speed // 20, fast),
        im.Overlay("around", rpm, (speed > 80).becomes_true(), "5s", "20s", step="1s"),
        im.Spectrum("swings", rpm, "0.25Hz", fast, rate="2Hz"),
        im.Spectrum("order", speed.order(0.005, rpm, revolutions=200), "0.05Hz", rate="1Hz"),
        im.Response("revs", (speed > 50).becomes_true(), rpm > 2400, "3s"),
        im.Always("calm", speed > 80, rpm < 2900, "2s"),
        im.Limit("top", rpm.max() < 3000, event=fast),
        im.HistogramRevolutions("turns", speed, rpm, SPEED_BINS, closed="right"),
        im.Profile("rpm_by_speed", speed, rpm, SPEED_BINS, fast),
        im.Profile2D("power", rpm, speed, rpm * speed, RPM_BINS, SPEED_BINS),
        im.Exposure("distance", speed.total(per="h"), "km", 300_000),
        im.RainflowHistogram("cycles", speed, SPEED_BINS),
        im.LevelCrossings("crossings", speed, [50, 100]),
        im.DamageAggregator("damage", [speed], ["speed"], slope=5),
    )


def assert_same_gold(folder, expected):
    """Compare two schemas' tables: their names, their Delta schemas and all values but the time of writing."""

    def tables(schema):
        logs = sorted(Path(schema).glob("r_*/_delta_log"))
        return {log.parent.name: DeltaTable(log.parent) for log in logs if not log.parent.name.startswith("r_run_")}

    def rows(table):
        frame = pl.DataFrame(pa.table(table.scan())).drop("_created_at")
        return frame.sort(name for name, kind in frame.schema.items() if not kind.is_nested())

    found, wanted = tables(folder), tables(expected)
    assert found.keys() == wanted.keys() != set()
    for name, table in wanted.items():
        assert found[name].schema().to_json() == table.schema().to_json(), name
        assert len(rows(table)), name
        assert_frame_equal(rows(found[name]), rows(table), check_exact=True)
