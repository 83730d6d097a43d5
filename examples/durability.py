"""Will the drive shaft last 300,000 km? Despike and filter its torque, count the cycles, correct and scale the damage.

python examples/durability_logs.py shaft-logs
impulse ingest shaft-logs --into shaft.silver --name-pattern "{vehicle}_{route}.csv"
impulse run examples/durability.py --html shaft.html
impulse export shaft.gold.life -o life.xlsx --exposure Distance --by vehicle

On the page, switch to "Per 300,000 km" and compare by vehicle. The shaft is used up at a `miner_damage` of 1.
"""

import math

import impulse

SHAFT = impulse.SNCurve(slope=5, amplitude=150, cycles=1e6)  # It lasts a million cycles of ±150 Nm.

report = impulse.Report(
    "shaft_life",
    source="shaft.silver",
    sink="shaft.gold.life",
    config={"measurement_dimensions": ["container_id", "file_name", "vehicle", "route"]},
)

measured, speed, shaft_speed = (
    report.query.channel(channel_name=name) for name in ("shaft_torque", "speed", "shaft_speed")
)
torque = measured.despike("50ms", threshold=100).lowpass("10Hz")
labels = {"channel_name": "Torque", "bins_unit": "Nm"}

page = impulse.Page(1, title="Drive shaft")
report.add_page(page)
for aggregation in (
    impulse.Exposure("Distance", speed.total(per="h"), "km", 300_000),
    impulse.RainflowHistogram("Load spectrum", torque, [*range(5, 226, 20), math.inf], gate=5, **labels),
    impulse.HistogramRevolutions("Revolutions at load", torque, shaft_speed, range(-100, 201, 20), **labels),
    impulse.DamageAggregator(
        "Damage", [torque], ["Torque"], curve=SHAFT, equivalent_cycles=1e6, gate=5, mean_stress_sensitivity=0.3
    ),
):
    page.add_aggregation(aggregation)

if __name__ == "__main__":
    report.run()
    lives = report.scaled("Damage", by="vehicle").filter(figure="miner_damage")
    print(lives.select("vehicle", "scaled", "exposure", "containers", "left_out"))
