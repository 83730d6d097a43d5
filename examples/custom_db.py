"""Report on a wide table, with a column per signal, without copying it into the silver layout.

    python examples/custom_db.py

The DB is written in Narwhals, so the same class serves the embedded engine and Spark.
"""

import tempfile
from pathlib import Path

import narwhals as nw
import polars as pl

from impulse import HistogramDuration, MeasurementDB, MeasurementDBConfig, Page, Report, register_measurement_db


class BenchConfig(MeasurementDBConfig):
    def __init__(self, *, session_table, signals, **base_kwargs):
        super().__init__(**base_kwargs)
        self.session_table = session_table
        self.signals = list(signals)

    def configured_table_uris(self):
        return [*super().configured_table_uris(), self.session_table]


@register_measurement_db("BenchDB", BenchConfig)
class BenchDB(MeasurementDB):
    """Reads rows of `session_id`, `time` and one column per signal. A null means that it was not measured then."""

    def container_metrics(self, spark):
        wide = nw.from_native(super().container_metrics(spark))
        sessions = nw.from_native(self._read_table(spark, self.config.session_table))
        bounds = wide.group_by("session_id").agg(start_ts=nw.col("time").min(), stop_ts=nw.col("time").max())
        return sessions.join(bounds, on="session_id").rename({"session_id": "container_id"})

    def channel_metrics(self, spark):
        channels = self._readings(super().channel_metrics(spark)).select("container_id", "channel_id").unique()
        return channels.with_columns(channel_name=nw.col("channel_id"))

    def channels(self, spark):
        return self._readings(super().channels(spark))

    def _readings(self, wide):
        signals = self.config.signals
        rows = nw.from_native(wide).select(
            nw.col(*signals).cast(nw.Float64), container_id=nw.col("session_id"), timestamp=nw.col("time")
        )
        return rows.unpivot(signals, index=["container_id", "timestamp"], variable_name="channel_id").drop_nulls(
            "value"
        )


CONFIG = {
    "source": dict.fromkeys(["container_metrics_table", "channel_metrics_table", "channels_uri"], "bench.raw.readings"),
    "query_engine": {
        "data_type": "RAW",
        "measurement_db": "BenchDB",
        "measurement_db_config": {"session_table": "bench.raw.sessions", "signals": ["rpm", "torque"]},
        "solver_config": {"channel_time_unit": "s"},
    },
    "container_filters": {"metric_filters": [[{"column_name": "rig", "comparator": "==", "value": "north"}]]},
}


def main(warehouse):
    readings = {
        "session_id": [1, 1, 1, 1, 2, 2],
        "time": [0, 10, 20, 60, 0, 30],
        "rpm": [900, None, 3100, 800, 2500, 800],
        "torque": [5.0, 40.0, 180.0, 0.0, 90.0, 0.0],
    }
    pl.DataFrame(readings).write_delta(warehouse / "bench/raw/readings")
    pl.DataFrame({"session_id": [1, 2], "rig": ["north", "south"]}).write_delta(warehouse / "bench/raw/sessions")

    report = Report("bench", config=CONFIG, warehouse=warehouse)
    page = Page(1)
    page.add_aggregation(HistogramDuration("time_at_rpm", report.query.channel(channel_name="rpm"), [0, 2000, 4000]))
    report.add_page(page)
    report.run()
    for container, span, seconds in report.table("histogram_fact")["container_id", "bin_name", "hist_value"].rows():
        print(f"session {container}: {seconds:g} s at {span} rpm")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
