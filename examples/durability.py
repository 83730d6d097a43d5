"""Rank a fleet's drives by the damage that the engine's torque does to the drive shaft per 1,000 km.

impulse demo
IMPULSE_WAREHOUSE=impulse-demo/warehouse python examples/durability.py
"""

import math

import impulse

SHAFT = impulse.SNCurve(slope=5, amplitude=200, cycles=1e6)  # It lasts a million cycles of ±200 Nm.

report = impulse.Report(
    "durability",
    config={
        "source": {
            "container_metrics_table": "demo.silver.container_metrics",
            "channel_metrics_table": "demo.silver.channel_metrics",
            "channels_uri": "demo.silver.channels",
        },
        "unity_sink": {"catalog": "demo", "schema": "gold", "table_prefix": "durability"},
        "measurement_dimensions": ["container_id", "file_name", "vehicle"],
    },
)

torque = report.query.channel(channel_name="engine_torque")
kilometres = report.query.channel(channel_name="vehicle_speed").total(per="h")
damage_per_1000_km = torque.miner_damage(SHAFT) / kilometres * 1000

page = impulse.Page(1)
report.add_page(page)
page.add_aggregation(
    impulse.RainflowHistogram(
        "torque_spectrum", torque, [*range(0, 601, 25), math.inf], gate=5, channel_name="Torque", bins_unit="Nm"
    )
)
page.add_aggregation(impulse.DamageAggregator("shaft", [torque], ["Torque"], curve=SHAFT, equivalent_cycles=1e6))
page.add_aggregation(impulse.Limit("shaft_life", damage_per_1000_km < 1 / 300, "The shaft lasts 300,000 km"))

if __name__ == "__main__":
    report.run()
    drives = report.query.select(kilometres.alias("km"), damage_per_1000_km.alias("damage_per_1000_km")).solve()
    drives = report.table("measurement_dimension").select("container_id", "file_name").join(drives, on="container_id")
    ranking = drives.filter(drives["km"] > 0).sort("damage_per_1000_km", descending=True, nulls_last=True)
    print(ranking)
