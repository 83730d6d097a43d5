"""Requirements on the page and in the export, with the example of a controller."""

import polars as pl
import pytest
from junitparser import JUnitXml

import impulse as im
from tests.support.entities import outcome_of
from tests.support.examples import run_example
from tests.support.requirements import A, B, answers, record, timed

R1, R2, R3, R4 = "R1 Acknowledge", "R2 Supply", "R3 Overshoot", "R4 Settling"


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """A folder in which the example's commands have run."""
    folder = tmp_path_factory.mktemp("rig")
    assert run_example("controller.py", folder) == [0, 1]
    return folder


def shades(tab, name):
    read = "chart => chart.layout.shapes.map(shape => [shape.x0, shape.x1])"
    return tab.card(name).locator(".chart").evaluate(read)


def test_the_example_finds_exactly_the_planted_faults(rig):
    found = {
        (suite.name.removeprefix("controller."), case.name.split(".")[0]): case.result[0]
        for suite in JUnitXml.fromfile(str(rig / "controller.xml"))
        for case in suite
        if case.result
    }
    assert [type(found.pop((name, "07_idle"))).__name__ for name in (R1, R2, R3, R4)] == ["Skipped"] * 4
    assert {result.message for result in found.values()} == {"1 of 3 instances failed."}
    told = {key: result.text.splitlines()[-1] for key, result in found.items()}
    overshoot, settling = told.pop((R3, "05_overshoot")), told.pop((R4, "06_sluggish"))
    assert told == {
        (R1, "02_late_ack"): "fail at 25 s: delay 0.72 s",
        (R1, "03_no_ack"): "fail at 45 s: no response",
        (R2, "04_supply_dip"): "fail at 31 s: time violated 0.3 s",
    }
    # Of a second-order lag: 37.2 % at a damping of 0.3, and within 2 % after 3.76 / frequency at 0.8. Noise adds some.
    assert float(overshoot.removeprefix("fail at 5 s: measured ")) == pytest.approx(37.2, abs=0.4)
    assert float(settling.removeprefix("fail at 45 s: measured ")) == pytest.approx(3.76, abs=0.1)


def test_the_page_lists_failures_and_draws_them(rig, browse):
    tab = browse(rig / "controller.html")
    assert tab.figure("Requirements") == 4
    assert tab.card(R1).locator("[data-part]").all_inner_texts() == [
        "Containers: 2 fail, 1 not triggered, 4 pass",
        "Instances: 2 fail, 16 pass",
        "Longest delay: never",
    ]
    assert tab.rows(R1, ".longest") == [
        ["02_late_ack.csv", 25, "fail", 0.72, 1],
        ["03_no_ack.csv", 45, "fail", float("inf"), 1],
    ]
    request, ack = ([x for x, y in zip(line["x"], line["y"], strict=True) if y == 1] for line in tab.traces(R1))
    assert (request[0], ack[0], shades(tab, R1)) == (0, pytest.approx(720), [[0, 500], [0, 0]])
    tab.card(R1).locator("tr.opens").nth(1).click()
    assert set(tab.traces(R1)[1]["y"][:-1]) == {0}
    assert tab.rows(R2, ".longest") == [["04_supply_dip.csv", 31, "fail", 0.3, 1]]
    assert shades(tab, R2)[1] == pytest.approx([4000, 4300])
    assert len(tab.traces(R3)) == 2
    tab.choose("idle")
    assert tab.card(R1).locator(".badge").inner_text() == "Not triggered"
    assert "4 of 4 not triggered" in tab.page.locator("#tiles").inner_text()
    assert tab.rows(R1) == []


def test_the_export_names_and_times_each_instance(rig, command):
    command(f"export rig.gold.controller -o out --table limit_instance_fact --warehouse {rig / 'warehouse'}")
    rows = pl.read_csv("out/limit_instance_fact.csv").filter(name=R1, status="fail").sort("start_ts")
    assert rows["file_name", "duration_s", "value"].rows() == [
        ("02_late_ack.csv", 0.5, 0.72),
        ("03_no_ack.csv", 0.5, float("inf")),
    ]


def test_thousands_of_failures_make_a_bounded_page(fleet, browse, tmp_path):
    failing = [{"a": "01000" * count, "b": [(0, 5 * count, 0)]} for count in (3000, 4, 1500)]
    record(fleet, *failing, {"a": "0100000000", "b": "__________1"}, start=1_700_000_000)
    busy = im.BasicEvent("<b>busy</b>", A > 0)
    report = outcome_of(timed(fleet), answers(), im.Limit("high", B.max() > 0, event=busy)).report
    assert "3 fail, 1 no data (instances: 4,504 fail, 1 no data)" in report._repr_html_()
    tab = browse(report.to_html(tmp_path / "out.html"))
    text = tab.card("r").inner_text()
    assert "Instances: 4,504 fail, 1 no data" in text
    assert "The page lists 2,000 of these 4,505" in text
    assert "traces for 100 of these 2,000" in text
    assert "2023-11-14 22:13:21.000" in text
    assert "during <b>busy</b>" in tab.card("high").inner_text()
    tab.choose("22:13:40")  # The end of the second container.
    assert tab.rows("r", ".longest") == [["Container 2", 1 + 5 * n, "fail", float("inf"), 1] for n in range(4)]
    assert tab.card("r").locator("tr.opens").count() == 4


def test_a_short_failure_in_a_long_instance_is_drawn_close_up(fleet, browse, tmp_path):
    b = [(0.0, 700.25, 1), (700.25, 700.3, 0), (700.3, 1000.0, 1)]
    record(fleet, {"a": [(0.0, 1000.0, 1)], "b": b})
    idle = im.Always("idle", A > 5, B > 0)
    tab = browse(outcome_of(timed(fleet), im.Always("on", A > 0, B > 0), idle).report.to_html(tmp_path / "out.html"))
    assert tab.rows("on", ".longest") == [["Container 1", 700.25, "fail", pytest.approx(0.05), 1]]
    times = tab.traces("on")[1]["x"]
    assert times[:4] == pytest.approx([699_750, 700_250, 700_300, 700_800])
    assert "Instances: none" in tab.card("idle").inner_text()


def test_no_container_is_no_pass(fleet, browse, tmp_path):
    record(fleet, {"a": "01", "b": "11"})
    report = timed(fleet)
    report.query.where(report.query.metric("stop_ts") < 0)
    outcome_of(report, answers())
    assert im.Verdicts(report).untriggered == ["r"]
    assert browse(report.to_html(tmp_path / "out.html")).card("r").locator(".badge").inner_text() == "No data"
