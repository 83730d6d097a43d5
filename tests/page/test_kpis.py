"""Tables of numbers on the page and in the export."""

import math

import numpy as np
import openpyxl
import polars as pl
import pytest

import impulse
from impulse.html.cards import kpis as cards
from tests.page.drives import SECOND, START, data_of

DAY = 86_400 * SECOND
SPEEDS = {  # Each holds for an hour, so that km/h are km.
    1: ("van", [10, 0, 10]),
    2: ("van", [20, 0, 5, 0]),
    3: ("car", [0, 0]),
    4: ("van", [30]),
    5: ("car", [math.nan]),
    6: ("van", [12, 10]),
    7: ("van", [200, 0, 200]),
}


def drives(fleet):
    """The last container is the earliest, and they are a day apart."""
    for number, (vehicle, speeds) in SPEEDS.items():
        start, hour = START + (7 - number) * DAY, 3600 * SECOND
        rows = [(start + at * hour, start + (at + 1) * hour, speed) for at, speed in enumerate(speeds)]
        fleet.record(number, {"vehicle": vehicle, "time_unit": "ns"}, {"speed": "km/h"}, speed=rows)
    report = fleet.report(sink=True, measurement_dimensions=["container_id", "vehicle", "start_ts", "stop_ts"])
    report.add_page(page := impulse.Page(1))
    return report, page, report.query.channel(channel_name="speed")


def plot(tab, name, column, against):
    tab.card(name).get_by_label("Column", exact=True).select_option(label=column)
    tab.card(name).get_by_label("Against").select_option(label=against)
    return {
        (one["name"], one["marker"]["symbol"]): list(zip(one["x"], one["y"], strict=True)) for one in tab.traces(name)
    }


def test_the_table_its_figures_and_its_chart(fleet, browse, tmp_path):
    report, page, speed = drives(fleet)
    page.add_aggregation(
        impulse.KpiTable("Drives", {"km": speed.total(per="h"), "top": speed.max()}, units={"km": "km"})
    )
    report.run()
    tab = browse(report.to_html(tmp_path / "page.html"))

    assert tab.card("Drives").locator(".rows th small").all_text_contents() == ["km/h"]  # Not "km" twice.
    rows = tab.rows("Drives", ".rows")
    assert [row[0] for row in rows] == [f"Container {number}" for number in range(7, 0, -1)]
    assert [row[3:] for row in rows] == [[400, 200], [22, 12], [None, None], [30, 30], [0, 0], [25, 20], [20, 10]]
    assert tab.rows("Drives", ".summary") == [
        ["Sum", 497, None],
        ["Average", 497 / 6, 272 / 6],
        ["Highest", 400, 200],
        ["Lowest", 0, 0],
        ["Unknown", 1, 1],
    ]
    tab.card("Drives").locator(".rows").get_by_role("button", name="km").click()
    assert [row[3] for row in tab.rows("Drives", ".rows")] == [400, 30, 25, 22, 20, 0, None]
    low, high = np.percentile([400, 30, 25, 22, 20, 0], [25, 75])
    assert 0 < low - 1.5 * (high - low) < 20
    assert tab.card("Drives").locator("td:nth-child(4) mark").all_text_contents() == ["400", "0"]

    outliers = [("2023-11-14T22:13:20.000Z", 400), ("2023-11-18T22:13:20.000Z", 0)]
    assert plot(tab, "Drives", "km", "start time")["All", "diamond-open"] == outliers
    assert plot(tab, "Drives", "top", "km")["All", "circle"] == [(22, 12), (30, 30), (0, 0), (25, 20), (20, 10)]
    plot(tab, "Drives", "top", "running sum of km")
    tab.compare("vehicle")
    drawn = {(one["name"], one["marker"]["symbol"]): one["x"] for one in tab.traces("Drives")}
    assert drawn == {("car", "circle"): [0], ("van", "circle"): [422, 452, 477, 497], ("van", "diamond-open"): [400]}
    tab.choose("car")
    assert tab.rows("Drives", ".summary")[0] == ["Sum", "car", 0, None]


def test_instances_and_names_that_stay_text(fleet, browse, tmp_path):
    report, page, speed = drives(fleet)
    report.add_event(moving := impulse.BasicEvent("moving", speed > 0))
    report.add_event(never := impulse.BasicEvent("never", speed > 999))
    markup = '<b>&amp; <a href="x">%{x}</a>'
    page.add_aggregation(impulse.KpiTable("Legs", {markup: speed.total(per="h"), "h": speed.duration("h")}, moving))
    page.add_aggregation(impulse.KpiTable("None", {"top": speed.max()}, never))
    report.run()
    tab = browse(report.to_html(tmp_path / "page.html"))

    rows = tab.rows("Legs", ".rows")
    assert [row[3] for row in rows] == [200, 200, 22, 30, 20, 5, 10, 10]
    assert rows[1][1:3] == [pytest.approx(START / SECOND + 7200, abs=1e-3), 3600]
    assert tab.card("Legs").locator(".ytitle").text_content() == markup
    assert tab.page.locator("main b, main a").count() == 0
    assert "There are no rows, because there are no instances." in tab.card("None").inner_text()


def test_a_table_too_long_for_the_page_has_a_sample_and_the_figures_of_all(fleet, browse, tmp_path, monkeypatch):
    values = np.random.default_rng(1).normal(size=24_000)
    values[12_345] = 50
    fleet.record(1, {"time_unit": "s"}, x=values.tolist())
    report = fleet.report()
    report.add_event(seconds := impulse.TimeWindowEvent("seconds", "1s"))
    report.add_page(page := impulse.Page(1))
    page.add_aggregation(impulse.KpiTable("Seconds", {"x": report.query.channel(channel_name="x").total()}, seconds))
    report.run()
    tab = browse(report.to_html(tmp_path / "all.html"))
    drawn = [y for one in tab.traces("Seconds") for y in one["y"]]
    assert 1000 < len(drawn) <= 4000 and 50 in drawn and set(drawn) <= set(values)

    monkeypatch.setattr(cards, "MAX_CELLS", 4000)
    held = data_of(report.to_html(tmp_path / "sample.html"))["pages"][0]["cards"][0]
    assert 900 < len(held["values"]) < 1100
    assert held["values"] == [values[int(start)] for start in held["rows"]["start"]]
    tab = browse(tmp_path / "sample.html")
    assert tab.rows("Seconds", ".summary")[0] == ["Sum", pytest.approx(values.sum())]
    assert "an even sample" in tab.card("Seconds").inner_text()
    assert "running sum" not in tab.card("Seconds").inner_text()


@pytest.mark.parametrize("form", ["csv", "parquet", "xlsx"])
def test_the_export_is_wide(fleet, command, tmp_path, form):
    report, page, speed = drives(fleet)
    columns = {"km": speed.total(per="h"), "vehicle": speed.max() > 15, "=pace": 1 / speed.max()}
    page.add_aggregation(impulse.KpiTable("../Drives: all", columns, units={"km": "km"}))
    page.add_aggregation(impulse.KpiTable("Measurement dimension", {"top": speed.max()}))
    report.run()
    command(f"export fleet.gold.r -o out --format {form} --warehouse warehouse")
    if form == "xlsx":
        header, *rows = openpyxl.load_workbook(tmp_path / "out" / "report.xlsx")["Drives_all"].values
        table = pl.DataFrame({name: [row[at] for row in rows] for at, name in enumerate(header)}, strict=False)
    else:
        table = (pl.read_csv if form == "csv" else pl.read_parquet)(tmp_path / "out" / f"Drives_all.{form}")
        assert {f"Measurement_dimension_.{form}", f"measurement_dimension.{form}"} < {
            path.name for path in (tmp_path / "out").iterdir()
        }
    bounds = ["start_ts", "start_ts_utc", "stop_ts", "stop_ts_utc"] if form == "xlsx" else ["start_ts", "stop_ts"]
    assert table.columns[:-1] == ["container_id", "vehicle_", *bounds, "start_time", "km [km]", "vehicle"]
    assert table["km [km]"].to_list() == [20, 25, 0, 30, None, 22, 400]
    assert table["vehicle"].to_list() == [0, 1, 0, 1, None, 0, 1]
    assert float(table[2, -1]) == math.inf
    assert str(table["start_time"][6]).replace("T", " ").startswith("2023-11-14 22:13:20")


def test_one_table_is_exported_by_its_name(fleet, command):
    report, page, speed = drives(fleet)
    page.add_aggregation(impulse.KpiTable("Top speeds", {"top": speed.max()}))
    report.run()
    line = "export fleet.gold.r -o out --warehouse warehouse --table"
    assert command(f"{line} 'Top speeds'").split() == ["out/Top_speeds.csv"]
    assert "Did you mean 'Top speeds'" in command(f"{line} 'Top speed'", status=1)


def test_a_ratio_of_a_group_is_one_sum_over_the_other_and_a_wait_may_be_endless(fleet, browse, tmp_path):
    report, page, speed = drives(fleet)
    standing = impulse.ratio((speed < 1).duration("h"), speed.total(per="h"))
    page.add_aggregation(impulse.KpiTable("Drives", {"h/100 km": 100 * standing, "wait": (speed < 1).time_until("h")}))
    report.run()
    tab = browse(report.to_html(tmp_path / "page.html"))

    rows = [row[3:] for row in tab.rows("Drives", ".rows")]
    assert rows == [[0.25, 1], [0, math.inf], [None, None], [0, math.inf], [None, 0], [8, 1], [5, 1]]
    assert fleet.gold("stats_aggregator_fact")["statistic_value"].is_infinite().sum() == 2
    # The car that only stood has no ratio of its own, and yet its two hours count.
    assert tab.rows("Drives", ".summary")[:2] == [["Average", 600 / 497, math.inf], ["Highest", 8, math.inf]]
    assert len(plot(tab, "Drives", "wait", "start time")["All", "triangle-up"]) == 2
    tab.compare("vehicle")
    assert tab.rows("Drives", ".summary")[:2] == [["Average", "car", None, 0], ["Average", "van", 400 / 497, math.inf]]
