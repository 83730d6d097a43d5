"""Converted channels and sets on the page and in exports, and the two examples that use them."""

import runpy

import numpy as np
import polars as pl
import pytest

import impulse
from tests.support.shared import ROOT

MILE = 1.609344


def run_example(name):
    logs = runpy.run_path(str(ROOT / "examples" / f"{name}_logs.py"), run_name="__main__")
    return logs, runpy.run_path(str(ROOT / "examples" / f"{name}_report.py"), run_name="__main__")["report"]


@pytest.fixture
def packs(fleet):
    """Cell 10 is weak in the vans. The car logs millivolts and miles, and has no cell 10."""
    for number, vehicle, weak in ((1, "van", 3.0), (2, "van", 3.25)):
        units = {"c2": "V", "c10": "V", "v": "kph"}
        fleet.record(number, {"vehicle": vehicle, "time_unit": "s"}, units, c2=[4, 3.5], c10=[4, weak], v=[10, 20])
    fleet.record(3, {"vehicle": "car", "time_unit": "s"}, {"c2": "mV", "v": "mph"}, c2=[4000, 3125], v=[10, 20])
    report = fleet.report(sink=True, measurement_dimensions=["container_id", "vehicle"])
    cells, speed = report.query.channels(channel_name="c*").to("V"), report.query.channel(channel_name="v").to("km/h")
    report.add_event(impulse.BasicEvent("low", (cells.lowest(min_count=1) < 3.2) & (speed > 30)))
    report.add_page(page := impulse.Page(1))
    page.add_aggregation(impulse.StatsAggregator("Cells", [cells, speed], ["cells", "speed"], ["min"]))
    page.add_aggregation(impulse.HistogramDuration("Speed", speed, [0, 50]))
    page.add_aggregation(impulse.KpiTable("Weakest", {"volts": cells.lowest(min_count=1).min()}))
    report.run()
    return report


def test_the_page_has_a_row_per_member_and_the_new_units(packs, browse, tmp_path):
    tab = browse(packs.to_html(tmp_path / "page.html"))
    assert tab.rows("Cells", ".by-member") == [["c2", 3.125, 3.375, 3.5], ["c10", 3, 3.125, 3.25]]
    [trace] = tab.traces("Cells")
    assert (trace["text"], trace["y"]) == (["c2", "c10"], [3.375, 3.125])
    assert (trace["error_y"]["arrayminus"], trace["error_y"]["array"]) == ([0.25, 0.125], [0.125, 0.125])
    assert [row[-1] for row in tab.rows("Cells", ".rows")] == pytest.approx([10, 10, 10 * MILE])
    assert set(tab.card("Cells").locator("th small").all_text_contents()) == {"V", "km/h"}
    assert "v (km/h)" in tab.card("Speed").inner_text()
    assert tab.card("Weakest").locator(".rows th small").all_text_contents() == ["V"]
    tops = [np.nanmax(np.array(list(one["y"]), float)) for one in tab.traces("low")]
    assert tops == pytest.approx([4, 20 * MILE])

    tab.card("Cells").get_by_text("Each container and channel").click()
    tab.card("Cells").locator("details table").wait_for()
    each = [(1, "c2", 3.5), (1, "c10", 3), (2, "c2", 3.5), (2, "c10", 3.25), (3, "c2", 3.125)]
    assert tab.rows("Cells", "details") == [[f"Container {number}", *rest] for number, *rest in each]
    tab.compare("vehicle")
    by_vehicle = {(row[0], row[1]): row[3] for row in tab.rows("Cells", ".by-member")}
    assert by_vehicle == {("c2", "van"): 3.5, ("c2", "car"): 3.125, ("c10", "van"): 3.125}
    tab.compare("nothing")
    tab.choose("car")
    assert tab.rows("Cells", ".by-member") == [["c2", 3.125]]


def test_exports_have_the_new_units(packs, command, tmp_path):
    command("export fleet.gold.r -o tables --format csv")
    statistics = pl.read_csv(tmp_path / "tables" / "stats_aggregator_fact.csv").filter(name="Cells")
    assert set(statistics["channel_name", "values_unit"].rows()) == {("c2", "V"), ("c10", "V"), ("speed", "km/h")}
    assert set(pl.read_csv(tmp_path / "tables" / "histogram_fact.csv")["bins_unit"]) == {"km/h"}
    command("export fleet.gold.r -o cuts --format csv --event low")
    cut = pl.read_csv(next((tmp_path / "cuts").glob("low_*")))
    assert cut["c*.lowest(min_count=1) [V]"].min() == 3.125
    assert cut["v [km/h]"].max() == pytest.approx(20 * MILE)


def test_its_report_file_and_script_recompute_nothing(packs, tmp_path):
    packs.save(tmp_path / "report.toml")
    loaded = impulse.Report.load(tmp_path / "report.toml")
    exec(loaded.to_script(), script := {"__name__": "script"})
    with pytest.warns(impulse.ImpulseWarning, match="Last-modified"):
        assert [one.plan(is_incremental=True).up_to_date for one in (loaded, script["report"])] == [True, True]


def test_the_example_of_three_loggers(tmp_path, monkeypatch):
    monkeypatch.setenv("IMPULSE_WAREHOUSE", str(tmp_path))
    _, report = run_example("mixed")
    drives = report.kpis("Drives").sort("logger")
    assert drives["logger"].to_list() == ["american", "german", "rig"]
    np.testing.assert_allclose(drives["distance", "top rpm", "hottest"], [[70, 3400, 115], *[[70, 3400, 90]] * 2])
    overheating = report.table("event_instance_fact")["container_id", "start_ts", "end_ts"].rows()
    assert overheating == [(drives["container_id"][0], 3000e9, 3060e9)]
    assert report.table("histogram_fact")["hist_value"].to_list() == [1200] * 9


def test_the_example_of_a_pack_finds_the_weak_cell(tmp_path, monkeypatch):
    monkeypatch.setenv("IMPULSE_WAREHOUSE", str(tmp_path))
    logs, report = run_example("pack")
    log = logs["simulate"]()
    cells = log.select("^Cell_.*$").to_numpy()
    firsts = np.cumsum([0, *[3600, 600, 1800, 600] * 3])[:-1]
    energy = np.add.reduceat((log["Current [A]"] * log["Voltage [V]"]).to_numpy(), firsts) / 3.6e6

    steps, cycles = report.kpis("Steps"), report.kpis("Cycles")
    np.testing.assert_allclose(steps["charge"], [50, 0, -49, 0] * 3)
    np.testing.assert_allclose(steps["energy"], energy)
    assert steps["greatest spread"].to_list() == np.maximum.reduceat(np.ptp(cells, axis=1), firsts).tolist()
    np.testing.assert_allclose(cycles["coulombic efficiency"], [98] * 3)
    np.testing.assert_allclose(cycles["energy efficiency"], -100 * energy[2::4] / energy[::4])

    # Full, the weak cell is higher by its lesser capacity and its greater resistance. The sensors add up to 7 mV.
    [(status, spread)] = report.table("limit_fact")["status", "value"].rows()
    assert (status, spread) == ("fail", pytest.approx(800 * 49 * (1 / 54 - 1 / 60) + 50, abs=7))
    lowest = report.table("stats_aggregator_fact").filter(pl.col("aggregation_label") == "min")
    assert len(lowest) == 3 * 96
    assert set(lowest.filter(pl.col("statistic_value") < 3190)["channel_name"]) == {"Cell_57"}
