"""One report on a fleet whose loggers differ in the names and the units of their channels.

python examples/mixed_logs.py
impulse run examples/mixed_report.py --html mixed.html
"""

import impulse

config = {"measurement_dimensions": ["container_id", "logger", "start_ts", "stop_ts"]}
report = impulse.Report("mixed", source="mixed.silver", sink="mixed.gold.fleet", config=config)
speed = report.query.channel(channel_name=["Speed", "VehSpd", "Geschw"]).to("km/h")
rpm = report.query.channel(channel_name=["omega", "EngSpd", "Drehzahl"]).to("rpm")
coolant = report.query.channel(channel_name=["T_coolant", "ECT", "T_Wasser"]).to("°C")

drives = {"distance": speed.total(per="h"), "top rpm": rpm.max(), "hottest": coolant.max()}

report.add_event(impulse.BasicEvent("overheating", coolant > 105))
report.add_page(page := impulse.Page(1, title="All loggers"))
page.add_aggregation(impulse.KpiTable("Drives", drives, units={"distance": "km"}))
page.add_aggregation(impulse.HistogramDuration("Speed", speed, [0, 50, 100, 150]))

if __name__ == "__main__":
    report.run()
    print(report.kpis("Drives").select("logger", *drives))
