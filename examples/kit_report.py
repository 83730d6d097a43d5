"""A report on the Automotive OBD-II Dataset (Marc Weber, KIT, DOI 10.5445/IR/1000085073, CC BY 4.0).

impulse ingest path/to/the/csv/files --into kit.silver
impulse run examples/kit_report.py
"""

import impulse

report = impulse.Report(
    "kit_drives",
    config={
        "source": {
            "container_metrics_table": "kit.silver.container_metrics",
            "channel_metrics_table": "kit.silver.channel_metrics",
            "channels_uri": "kit.silver.channels",
        },
        "unity_sink": {"catalog": "kit", "schema": "gold", "table_prefix": "drives"},
        "measurement_dimensions": ["container_id", "file_name", "start_ts", "stop_ts"],
        "calculated_channels": {"emit_channel_metrics": True, "attribute_columns": ["unit"]},
    },
)

rpm = report.query.channel(channel_name="Engine RPM")
speed = report.query.channel(channel_name="Vehicle Speed Sensor")
coolant = report.query.channel(channel_name="Engine Coolant Temperature")
warming = coolant - report.query.channel(channel_name="Intake Air Temperature")

drive = impulse.ContainerEvent("drive")
high_rpm = impulse.BasicEvent("high_rpm", rpm > 2000)
slow_down = impulse.PointsInTimeEvent("slow_down", (speed > 100).becomes_false(), desc="Back to 100 km/h or less")
fast_then_high_rpm = impulse.SequenceOfEvents("fast_then_high_rpm", [speed > 100, rpm > 3000])
five_min = impulse.TimeWindowEvent("five_min", "5min")
for event in (drive, high_rpm, slow_down, fast_then_high_rpm, five_min):
    report.add_event(event)

page = impulse.Page(1)
report.add_page(page)
page.add_aggregation(
    impulse.HistogramDuration(
        "rpm_histogram", rpm, range(0, 5001, 500), high_rpm, channel_name="Engine RPM", bins_unit="rpm"
    )
)
page.add_aggregation(
    impulse.Histogram2DDuration(
        "rpm_speed_histogram",
        rpm,
        speed,
        range(2000, 5001, 500),
        range(0, 201, 20),
        high_rpm,
        x_channel_name="Engine RPM",
        y_channel_name="Vehicle Speed Sensor",
        x_bins_unit="rpm",
        y_bins_unit="km/h",
    )
)
page.add_aggregation(
    impulse.HistogramDistance(
        "distance_by_speed",
        speed,
        bins=range(0, 221, 20),
        speed_expr=speed,
        per="h",
        channel_name="Vehicle Speed Sensor",
        values_unit="km",
        bins_unit="km/h",
    )
)
page.add_aggregation(
    impulse.StatsAggregator(
        "drive_stats",
        [rpm, speed, coolant, warming],
        ["Engine RPM", "Vehicle Speed Sensor", "Engine Coolant Temperature", "coolant_minus_intake"],
        ["min", "mean", "max", "integral"],
        drive,
    )
)
page.add_aggregation(impulse.StatsAggregator("rpm_per_five_min", [rpm], ["Engine RPM"], ["mean", "max"], five_min))
page.add_aggregation(
    impulse.PointValueAggregator("at_slow_down", [rpm, speed], ["Engine RPM", "Vehicle Speed Sensor"], slow_down)
)

report.add_calculated_channel(
    impulse.CalculatedChannel("warming", warming, {"channel_name": "coolant_minus_intake"}, attributes={"unit": "K"})
)

if __name__ == "__main__":
    report.run()
