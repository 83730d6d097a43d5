"""Workload W as an ordinary report, and the other reports that the benchmark times."""

import math
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl

from benchmarks.checksums import CHANNELS, EVENTS, OIL, POWER, RPM, SPEED, THROTTLE, TORQUE, Edges, Results
from impulse import (
    BasicEvent,
    Histogram2DDuration,
    HistogramDuration,
    MeasurementDB,
    MeasurementDBConfig,
    Page,
    Report,
    StatsAggregator,
    TimeWindowEvent,
    register_measurement_db,
)

IN_CRUISE = ["engine_speed", "engine_torque", "coolant_temp"]
FIVE_OF_MANY = [f"signal_{at}" for at in range(0, 2000, 400)]


@register_measurement_db("Reshaping", MeasurementDBConfig)
class Reshaping(MeasurementDB):
    """Its samples are not provably those in the files, so an engine must read them the general way."""

    def channels(self, spark: Any = None) -> Any:
        return nw.from_native(super().channels(spark)).with_columns(nw.col("value") * 1.0)


def register(spark: Any, warehouse: Path) -> str:
    """Put a fleet's silver into the session's catalog, and return its schema there."""
    spark.sql(f"CREATE SCHEMA {(schema := 'spark_catalog.' + warehouse.name.replace('-', '_'))}")
    for table in (warehouse / "fleet" / "silver").iterdir():
        spark.sql(f"CREATE TABLE {schema}.{table.name} USING delta LOCATION '{table}'")
    return schema


def blank_report(
    warehouse: Path | None, spark: Any = None, sink: bool = False, silver: str = "fleet.silver", **query_engine: Any
) -> Report:
    config: dict[str, Any] = {
        "source": {
            "container_metrics_table": f"{silver}.container_metrics",
            "channel_metrics_table": f"{silver}.channel_metrics",
            "channels_uri": f"{silver}.channels",
        },
        "query_engine": {"solver_config": {"channel_time_unit": "ns"}, **query_engine},
        "measurement_dimensions": ["container_id", "vehicle_key", "start_ts", "stop_ts"],
        "incremental": {"enabled": True},
    }
    if sink:
        config["unity_sink"] = {"catalog": "fleet", "schema": "gold", "table_prefix": "w"}
    report = Report("W", spark, config=config, warehouse=warehouse)
    report.add_page(Page(1))
    return report


def edges(bins: Edges) -> list[float]:
    """W's last bin is open at the top, where ours is closed."""
    first, last, step = bins
    return [*range(first, last, step), math.nextafter(last, -math.inf)]


def workload_w(report: Report) -> None:
    signal = {name: report.query.channel(channel_name=name) for name in CHANNELS}
    rpm, speed, torque, coolant, throttle, brake, accel, oil = signal.values()
    cruise = BasicEvent("cruise", (rpm > 2000) & (speed > 50))
    hot = BasicEvent("hot", coolant > 92)
    braking = BasicEvent("braking", (brake > 5) | (accel < -0.5))
    for event in (cruise, hot, braking):
        report.add_event(event)
    for aggregation in (
        HistogramDuration("rpm", rpm, edges(RPM), values_unit="ns"),
        HistogramDuration("speed", speed, edges(SPEED), values_unit="ns"),
        HistogramDuration("torque", torque, edges(TORQUE), values_unit="ns"),
        HistogramDuration("throttle_cruise", throttle, edges(THROTTLE), cruise, values_unit="ns"),
        HistogramDuration("oil_hot", oil, edges(OIL), hot, values_unit="ns"),
        HistogramDuration("speed_braking", speed, edges(SPEED), braking, values_unit="ns"),
        HistogramDuration("power", rpm * torque, edges(POWER), values_unit="ns"),
        Histogram2DDuration("rpm_torque", rpm, torque, edges(RPM), edges(TORQUE), values_unit="ns"),
        Histogram2DDuration(
            "speed_throttle_cruise", speed, throttle, edges(SPEED), edges(THROTTLE), cruise, values_unit="ns"
        ),
        StatsAggregator("stats", [signal[name] for name in IN_CRUISE], IN_CRUISE, ["min", "max", "mean"], cruise),
    ):
        report.pages[0].add_aggregation(aggregation)


def five_channels(report: Report) -> None:
    for name in FIVE_OF_MANY:
        report.pages[0].add_aggregation(
            HistogramDuration(name, report.query.channel(channel_name=name), range(-40, 41, 4))
        )


def histograms(report: Report, count: int) -> None:
    for at in range(count):
        signal = report.query.channel(channel_name=CHANNELS[at % len(CHANNELS)])
        report.pages[0].add_aggregation(HistogramDuration(f"h{at}", signal, range(at, at + 2001, 100)))


def windows(report: Report, milliseconds: int) -> None:
    event = TimeWindowEvent("window", f"{milliseconds}ms")
    report.add_event(event)
    rpm = report.query.channel(channel_name="engine_speed")
    report.pages[0].add_aggregation(StatsAggregator("stats", [rpm], ["rpm"], ["min", "max", "mean"], event))


def cell_balance(report: Report) -> None:
    cells = report.query.channels(channel_name="Cell_*")
    spread = cells.highest() - cells.lowest()
    signals = {"highest": cells.highest(), "lowest": cells.lowest(), "average": cells.average(), "spread": spread}
    report.add_event(BasicEvent("unbalanced", spread > 0.02))
    for aggregation in (
        StatsAggregator("cells", list(signals.values()), list(signals), ["min", "max", "mean"]),
        HistogramDuration("spread", spread, [at / 500 for at in range(51)]),
    ):
        report.pages[0].add_aggregation(aggregation)


def results_of_w(report: Report) -> Results:
    """Return W's rows in the form that the baselines give."""
    instances = report.table("event_instance_fact").join(report.table("event_dimension"), on="event_id")
    results = {
        name: instances.filter(event_name=name)["container_id", "start_ts_exact", "end_ts_exact"].rows()
        for name in EVENTS
    }
    cell = pl.col("x_bin_id") * (pl.col("y_bin_id").max() + 1) + pl.col("y_bin_id")
    for kind, index in (("histogram", pl.col("bin_id")), ("histogram2d", cell)):
        facts = report.table(f"{kind}_fact")
        for visual, name in report.table(f"{kind}_dimension")["visual_id", "name"].rows():
            results[name] = (
                facts.filter(visual_id=visual).select("container_id", index, pl.col("hist_value").cast(int)).rows()
            )
    statistics = report.table("stats_aggregator_fact").pivot(
        "aggregation_label", index=["event_instance_id", "channel_name"], values="statistic_value"
    )
    for name in IN_CRUISE:
        results[f"stats_{name}"] = statistics.filter(channel_name=name).drop_nulls()["min", "max", "mean"].rows()
    return results
