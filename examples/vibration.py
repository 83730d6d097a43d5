"""Find out why gearboxes are loud: a spectrum per speed range, and two orders over the speed of a run-up.

python examples/vibration_rig.py run-ups
impulse ingest run-ups --into gearboxes.silver
impulse run examples/vibration.py --html vibration.html
"""

import impulse

config = {"measurement_dimensions": ["container_id", "file_name"]}
report = impulse.Report("vibration", source="gearboxes.silver", sink="gearboxes.gold.vibration", config=config)
housing, rpm = report.query.channel(channel_name="housing"), report.query.channel(channel_name="speed").to("rpm")

report.add_page(spectra := impulse.Page(1, title="Spectra"))
for low, high in ((1000, 3000), (3000, 5000)):
    report.add_event(within := impulse.BasicEvent(f"{low} to {high} rpm", (rpm >= low) & (rpm < high)))
    spectra.add_aggregation(impulse.Spectrum(f"Housing from {low} rpm", housing, resolution="2Hz", event=within))

report.add_page(orders := impulse.Page(2, title="Orders"))
for name, n in {"Second order": 2, "Gear mesh": 11.5}.items():
    amplitude, bins = housing.order(n, rpm), range(1000, 5601, 100)
    orders.add_aggregation(impulse.Profile(name, rpm, amplitude, bins, values_name="Amplitude", values_unit="m/s²"))
