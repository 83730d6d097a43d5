"""Distance and driving dynamics per speed range, as the rules for emission tests on the road ask for them.

impulse ingest path/to/wltc_class3b.csv --into wltc.silver
impulse run examples/wltc.py --html wltc.html

The relative positive acceleration (RPA) is speed times acceleration, summed where that is over 0.1 m/s², per metre.
"""

import math

import impulse

report = impulse.Report("wltc", source="wltc.silver", sink="wltc.gold.dynamics")

speed = report.query.channel(channel_name="vehicle_speed").to("km/h")
v = speed / 3.6
a = v.derivative(over="2s")
ranges = {"urban": speed <= 60, "rural": (speed > 60) & (speed <= 90), "motorway": speed > 90}
edges = [0, 60, 90, math.inf]

columns = {"distance": v.total(), "greatest acceleration": a.max()}
units = {"distance": "m", "greatest acceleration": "m/s²"}
for name, within in ranges.items():
    columns[f"RPA {name}"] = impulse.ratio((v * a).where(within & (a > 0.1)).total(), v.where(within).total())
    units[f"RPA {name}"] = "m/s²"

page = impulse.Page(1, title="Driving dynamics")
report.add_page(page)
for aggregation in (
    impulse.KpiTable("Cycle", columns, units=units),
    impulse.HistogramDistance("Distance", speed, bins=edges, speed_expr=v, per="s", values_unit="m", closed="right"),
    impulse.Profile("Acceleration", speed, a, edges, closed="right", values_name="Acceleration", values_unit="m/s²"),
):
    page.add_aggregation(aggregation)

if __name__ == "__main__":
    report.run()
