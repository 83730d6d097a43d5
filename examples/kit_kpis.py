"""Key figures of each drive in the Automotive OBD-II Dataset (Marc Weber, KIT, DOI 10.5445/IR/1000085073, CC BY 4.0).

impulse ingest path/to/the/csv/files --into kit.silver
impulse run examples/kit_kpis.py --html kpis.html

The page draws each column against the date, against another column, or against the distance so far.
"""

import impulse

report = impulse.Report(
    "kit_kpis",
    source="kit.silver",
    sink="kit.gold.kpis",
    config={"measurement_dimensions": ["container_id", "file_name", "start_ts", "stop_ts"]},
)

speed = report.query.channel(channel_name="Vehicle Speed Sensor")
rpm = report.query.channel(channel_name="Engine RPM")
coolant = report.query.channel(channel_name="Engine Coolant Temperature")

km = speed.total(per="h")
standing, running = speed < 1, rpm > 400
acceleration = (speed / 3.6).derivative(over="2s")  # The logger renews the speed only about once a second.
hard_braking = (acceleration < -3).debounce("200ms")

page = impulse.Page(1, title="Key figures")
report.add_page(page)
columns = {
    "distance": km,
    "stops per km": impulse.ratio(standing.becomes_true().count(), km),
    "idle share": 100 * impulse.ratio((standing & running).duration(), running.duration()),
    "warm-up time": (coolant >= 80).time_until(per="min"),
    "hard braking": hard_braking.count(),
}
page.add_aggregation(impulse.KpiTable("Drives", columns, units={"distance": "km", "idle share": "%"}))

if __name__ == "__main__":
    report.run()
