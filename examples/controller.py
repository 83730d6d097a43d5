"""Check each run of a pressure controller against its requirements, and give the verdicts to a build server.

python examples/controller_rig.py rig-logs
impulse ingest rig-logs --into rig.silver
impulse run examples/controller.py --check --junit controller.xml --html controller.html
"""

import impulse

config = {"measurement_dimensions": ["container_id", "file_name"]}
report = impulse.Report("controller", source="rig.silver", sink="rig.gold.controller", config=config)
request, ack, setpoint, pressure, load, supply = (
    report.query.channel(channel_name=name) for name in ("request", "ack", "setpoint", "pressure", "load", "supply")
)

raised = setpoint > 25
step = impulse.BasicEvent("step", raised, "The setpoint is at 50 bar")
report.add_event(step)

page = impulse.Page(1, title="Pressure control")
report.add_page(page)
for requirement in (
    impulse.Response("R1 Acknowledge", trigger=(request > 0).becomes_true(), response=ack > 0, within="500ms"),
    impulse.Always("R2 Supply", when=(load > 80).shrink_left("2s"), holds=(supply >= 11) & (supply <= 15)),
    impulse.Limit("R3 Overshoot", pressure.overshoot(setpoint, raised).max() < 10, "In percent", event=step),
    impulse.Limit("R4 Settling", pressure.settling_time(setpoint, raised).max() < 3, "In seconds", event=step),
):
    page.add_aggregation(requirement)
page.add_aggregation(impulse.StepResponse("Steps", pressure, setpoint, step))
