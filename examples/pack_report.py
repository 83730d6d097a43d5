"""Charge and energy per step, efficiency per cycle, and the weakest of a pack's 96 cells.

python examples/pack_logs.py
impulse run examples/pack_report.py --html pack.html
"""

import impulse

report = impulse.Report("pack", source="cycler.silver", sink="cycler.gold.pack")
query = report.query
current, voltage = query.channel(channel_name="Current"), query.channel(channel_name="Voltage")
kilowatts = current * voltage / 1000
cells = query.channels(channel_name="Cell_*").to("mV")
spread = cells.highest(min_count=96) - cells.lowest(min_count=96)

report.add_event(step := impulse.BasicEvent("step", query.channel(channel_name="Step").runs()))
report.add_event(cycle := impulse.BasicEvent("cycle", query.channel(channel_name="Cycle").runs()))

per_step = {"charge": current.total(per="h"), "energy": kilowatts.total(per="h"), "greatest spread": spread.max()}
per_cycle = {
    f"{name} efficiency": 100 * impulse.ratio(-x.where(current < 0).total(), x.where(current > 0).total())
    for name, x in {"coulombic": current, "energy": kilowatts}.items()
}
units = {"charge": "Ah", "energy": "kWh", "greatest spread": "mV"}

report.add_page(page := impulse.Page(1, title="Cycling"))
page.add_aggregation(impulse.KpiTable("Steps", per_step, step, units=units))
page.add_aggregation(impulse.KpiTable("Cycles", per_cycle, cycle, units=dict.fromkeys(per_cycle, "%")))
page.add_aggregation(impulse.StatsAggregator("Cells", [cells], ["Cell voltages"], ["min", "max"], cycle))
page.add_aggregation(impulse.Limit("Balance", spread.max() < 50, "The cells stay within 50 mV of each other"))

if __name__ == "__main__":
    report.run()
    print(report.kpis("Steps").select("duration_s", *per_step), report.kpis("Cycles").select(*per_cycle), sep="\n")
