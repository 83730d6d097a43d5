"""Three small drives, and what to type into the form of each kind of entity."""

from itertools import pairwise
from pathlib import Path

import impulse
from tests.app.logs import ingest
from tests.entities.test_arguments import EDGE, EVERY_KIND, HIGH

HEAD = 'name = "r"\nsource = "fleet.silver"\nsink = "fleet.gold.r"\n'
# A reading per second. The last one of a drive lasts no time.
SPEEDS = {"a.csv": [0, 30, 60, 120, 120, 60, 0, 0], "b.csv": [10, 110, 10, 130, 10, 0], "c.csv": [5, 15, 25, 5]}
AS_IN_A_FILE = {"attributes": {"k": "v"}, "required_channels": ["a"], "window_length": "3s"}
BUILT_IN = [kind for kind in EVERY_KIND if kind.__module__.startswith("impulse.")]


def three_drives(folder):
    for name, speeds in SPEEDS.items():
        swings = [(at % 4) * 1.0 for at in range(len(speeds))]
        ingest(folder, name, speed=speeds, rpm=[800 + 20 * one for one in speeds], a=swings, b=swings[::-1])
    return folder / "warehouse"


def seconds_in_bins(edges, drives=SPEEDS):
    readings = [one for name in drives for one in SPEEDS[name][:-1]]
    return [sum(low <= one < high for one in readings) for low, high in pairwise(edges)]


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def in_python(kind, warehouse):
    """Return a report that a script has made with the kind, named x, and the events that it may use."""
    report = impulse.Report("r", source="fleet.silver", warehouse=warehouse)
    arguments = {key: one for key, one in EVERY_KIND[kind].items() if not key.endswith("custom_statistics")}
    arguments |= {key: one for key, one in AS_IN_A_FILE.items() if key in arguments}
    entity, page = kind("x", **arguments), impulse.Page(1)
    for event in (HIGH, EDGE):
        report.add_event(event)
    report.add_page(page)
    adders = {impulse.Event: report.add_event, impulse.CalculatedChannel: report.add_calculated_channel}
    next((add for base, add in adders.items() if issubclass(kind, base)), page.add_aggregation)(entity)
    return report, entity


def what_to_type(report, folder):
    """Return the list that x belongs in, and by each field's label what it shows of x."""
    report.save(path := folder / "x.toml")
    draft = impulse.ReportDraft.open(path)
    path.unlink()
    [item] = [one for one in draft.items() if one.name == "x"]
    return item.keys[:-1], {one.label: (one, typed) for one in draft.fields(item.keys) if (typed := draft.typed(one))}


FOR_EVERY_KIND = (
    'name = "r"\nsource = "fleet.silver"\n'
    '[[events]]\nkind = "BasicEvent"\nname = "high"\nexpr = "a > 1"\n'
    '[[events]]\nkind = "PointsInTimeEvent"\nname = "e"\nexpr = "a.rising_edges()"\n'
    "[[pages]]\n"
)
