"""Waits, windows, choices and tables in a report: from a file and a script, on both engines, run after run."""

import numpy as np
import pytest

import impulse as im

FILE = """
name = "r"
source = "fleet.silver"
sink = "fleet.gold.r"

[config.query_engine.solver_config]
channel_time_unit = "s"

[signals]
asked = "(request > 0).becomes_true()"

[[events]]
kind = "BasicEvent"
name = "around"
expr = "asked.windows('1s', '3s')"

[[pages]]

[[pages.aggregations]]
kind = "KpiTable"
name = "per request"
event = "around"
columns = { peak = "load.max()", wait = "(load.hysteresis(5, 2)).time_until()" }

[[pages.aggregations]]
kind = "KpiTable"
name = "per run"

[pages.aggregations.columns]
delay = "asked.time_to(load.shift('1s') > 5).max()"
fuel = "choose(request > 0, lookup2d(load, request, [0, 10], [0, 1], [[0, 0], [0, 20]]), 1).total()"
"""


def numbers(fleet):
    spans = fleet.gold("event_instance_fact").select("container_id", "event_instance_id", "start_ts", "end_ts")
    facts = fleet.gold("stats_aggregator_fact").join(spans, ["container_id", "event_instance_id"], how="left")
    columns = "container_id", "channel_name", "start_ts", "end_ts", "statistic_value"
    return {row[:-1]: row[-1] for row in facts.select(columns).rows()}


@pytest.mark.filterwarnings("ignore:Last-modified values")
@pytest.mark.always_on_spark
def test_a_report_file_and_its_script(fleet, tmp_path, monkeypatch):
    def report(text):
        (tmp_path / "report.toml").write_text(text)
        return im.Report.load(tmp_path / "report.toml", fleet.spark, warehouse=fleet.warehouse)

    fleet.record(1, request=[0, 1, 0, 1, 0, 0, 0, 0], load=[0, 3, 1, 4, 6, 9, 0, 0])
    report(FILE).run()
    per_request = {("peak", 0, 4): 4, ("peak", 2, 6): 9, ("wait", 0, 4): float("inf"), ("wait", 2, 6): 2}
    per_run = {("delay", None, None): 4, ("fuel", None, None): 2 * 3 + 2 * 4 + 6}
    assert numbers(fleet) == {(1, *key): value for key, value in (per_request | per_run).items()}

    fleet.spark = None  # Planning is the same on both.
    monkeypatch.setenv("IMPULSE_WAREHOUSE", str(fleet.warehouse))
    names = {"__name__": "script"}
    exec(report(FILE).to_script(), names)
    assert not names["report"].plan().entities and not names["report"].plan().full
    for old, new in (("[0, 20]", "[0, 30]"), ("shift('1s')", "shift('2s')"), ("(5, 2)", "(5, 3)"), ("'3s'", "'4s'")):
        assert report(FILE.replace(old, new)).plan().entities, old


def test_limits_on_a_wait(fleet):
    for container, readings in enumerate(([20, 90], [20, 30], [20, np.nan]), 1):
        fleet.record(container, coolant=readings)
    report, page = fleet.report(sink=True, query_engine={"solver_config": {"channel_time_unit": "s"}}), im.Page(1)
    wait = (report.query.channel(channel_name="coolant") > 80).time_until()
    report.add_page(page)
    for limit in (im.Limit("soon", wait < 5), im.Limit("measured", ~np.isnan(wait))):
        page.add_aggregation(limit)
    report.run()
    verdicts = fleet.gold("limit_fact").join(fleet.gold("limit_dimension"), "visual_id").sort("container_id")
    assert verdicts.filter(name="soon")["status"].to_list() == ["pass", "fail", "no_data"]
    assert verdicts.filter(name="measured")["status"].to_list() == ["pass", "pass", "fail"]


@pytest.mark.parametrize(
    "wait",
    [
        lambda x: (x > 80).time_until(),
        lambda x: (x.resample("2s") * 2 > 160).debounce("1s").time_until(),
        lambda x: (im.choose(x > 0, x, 0) > 80).time_until(),
        lambda x: (x > 25).becomes_true().time_to((x > 80).becomes_true()).max(),
    ],
)
def test_a_sensor_that_falls_silent_does_not_say_never(embedded_fleet, wait):
    for container, seconds in enumerate((100, 95, 40), 1):
        embedded_fleet.record(container, coolant=[(0, 10, 20), (10, seconds, 30)], speed=[(0, 100, 50)])
    report = embedded_fleet.report(query_engine={"solver_config": {"channel_time_unit": "s"}})
    coolant, speed = (report.query.channel(channel_name=name) for name in ("coolant", "speed"))
    driving, page = im.BasicEvent("driving", speed > 0), im.Page(1)
    page.add_aggregation(im.KpiTable("whole", {"wait": wait(coolant)}))
    page.add_aggregation(im.KpiTable("each", {"wait": wait(coolant)}, event=driving))
    report.add_event(driving)
    report.add_page(page)
    report.run()
    for table in ("whole", "each"):
        assert report.kpis(table)["wait"].to_list() == [float("inf"), float("inf"), None]
