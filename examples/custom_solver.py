"""Report on each vehicle's latest drives, a choice that no container filter can express.

    python examples/custom_solver.py

The solver is written in Narwhals, so the same class serves the embedded engine and Spark.
"""

import tempfile
from pathlib import Path

import narwhals as nw
import polars as pl
from pydantic import PositiveInt

from impulse import DefaultSolver, Report, SolverConfig, register_solver


class LatestConfig(SolverConfig):
    drives_per_vehicle: PositiveInt


@register_solver("LatestDrives", LatestConfig)
class LatestDrives(DefaultSolver):
    def filter_container_metrics(self, spark, query, container_df, pre_filtered_containers_df=None):
        population = super().filter_container_metrics(spark, query, container_df, pre_filtered_containers_df)
        age = nw.col("start_ts").rank("min", descending=True).over("vehicle")
        return nw.from_native(population).filter(age <= self.config.drives_per_vehicle)


CONFIG = {
    "source": {
        "container_metrics_table": "fleet.silver.container_metrics",
        "channel_metrics_table": "fleet.silver.channel_metrics",
        "channels_uri": "fleet.silver.channels",
    },
    "query_engine": {"solver": "LatestDrives", "solver_config": {"drives_per_vehicle": 1}},
}


def main(warehouse):
    drives = pl.DataFrame({"container_id": [1, 2, 3], "vehicle": ["A", "A", "B"], "start_ts": [0, 100, 50]})
    speed = drives.select("container_id", channel_id=1, tstart="start_ts", tend=pl.col("start_ts") + 10)
    tables = {
        "container_metrics": drives,
        "channel_metrics": speed.select("container_id", "channel_id", channel_name=pl.lit("speed")),
        "channels": speed.with_columns(value=pl.Series([50.0, 80.0, 120.0])),
    }
    for name, rows in tables.items():
        rows.write_delta(warehouse / "fleet/silver" / name)

    query = Report("latest", config=CONFIG, warehouse=warehouse).query
    for container, top in query.select(query.channel(channel_name="speed").max()).solve().sort("container_id").rows():
        print(f"drive {container}: up to {top:g} km/h")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
