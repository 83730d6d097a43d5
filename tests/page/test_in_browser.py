"""Pages of made-up fleets in Chromium."""

import math

import numpy as np
import polars as pl
import pytest

import impulse
from tests.page.drives import record, speeding, two_drives

MARKUP = '</script><b>&amp; <a href="x">%{x}</a><!--'


def test_names_stay_text_and_what_is_empty_says_so(fleet, browse, tmp_path):
    two_drives(fleet, (MARKUP, "=1+1"))
    report = fleet.report(MARKUP, measurement_dimensions=["container_id", "vehicle"])
    speed, page = report.query.channel(channel_name="speed"), impulse.Page(3)
    report.add_event(never := impulse.BasicEvent("never", speed > 999, desc=MARKUP))
    report.add_page(page)
    page.add_aggregation(impulse.HistogramDuration(MARKUP, speed, [0, math.inf], channel_name=MARKUP))
    page.add_aggregation(impulse.HistogramDuration("zeros", speed, [0, 100], never))
    page.add_aggregation(impulse.StatsAggregator("no rows", [speed], ["speed"], ["max"], never))
    page.add_aggregation(impulse.StatsAggregator("whole", [speed], [MARKUP], ["max"]))
    report.run()
    tab = browse(report.to_html(tmp_path / "page.html"))
    tab.compare("vehicle")

    assert tab.page.title() == tab.page.inner_text("h1") == MARKUP
    assert tab.card(MARKUP).locator(".xtitle").text_content() == f"{MARKUP} (km/h)"
    assert tab.card(MARKUP).locator(".xtick > text").all_text_contents() == ["0", "∞"]
    tab.card(MARKUP).locator(".point").first.hover(force=True)
    assert MARKUP in tab.card(MARKUP).locator(".hovertext").text_content()
    assert tab.page.locator("main b, main a").count() == 0
    assert "This event has no instances." in tab.card("never").inner_text()
    assert "Every bin is zero." in tab.card("zeros").inner_text()
    assert "There are no statistics" in tab.card("no rows").inner_text()
    assert tab.rows("whole", ".rows") == [["Container 1", 130], ["Container 2", 160]]
    assert "1 min 40 s" in tab.page.inner_text("#tiles")
    tab.choose("no such thing")
    assert "No container is chosen." in tab.card(MARKUP).inner_text()


def test_limits_and_durability(fleet, browse, tmp_path):
    record(fleet, 1, "van", -2, 1, -3, 5, -1, 3, -4, 4, -2)  # The example of ASTM E1049.
    record(fleet, 2, "car", 1)
    record(fleet, 3, "bus", math.nan)
    report = fleet.report(sink=True, measurement_dimensions=["container_id", "vehicle"])
    load, page = report.query.channel(channel_name="speed"), impulse.Page(1)
    report.add_page(page)
    page.add_aggregation(impulse.RainflowHistogram("spectrum", load, [0, 5, 10]))
    page.add_aggregation(impulse.RainflowHistogram("matrix", load, [0, 5, 10], mean_bins=[-5, 5]))
    page.add_aggregation(impulse.LevelCrossings("crossings", load, [0, 2, 4.5]))
    page.add_aggregation(impulse.DamageAggregator("damage", [load], ["load"], slope=5))
    page.add_aggregation(impulse.Limit("peak", load.max() < 4))
    report.run()
    tab = browse(report.to_html(tmp_path / "page.html"))

    assert tab.card("peak").bounding_box()["y"] < tab.card("spectrum").bounding_box()["y"]
    assert "1 of 1 failed" in tab.page.inner_text("#tiles")
    assert "speed.max() < 4" in tab.card("peak").inner_text()
    assert tab.rows("peak") == [["Container 1", "fail", 5, 1], ["Container 3", "no_data", None, 0]]
    assert tab.traces("spectrum")[0]["y"] == [2, 2]
    tab.card("matrix").get_by_text("Numbers").click()
    tab.card("matrix").locator("table").wait_for()
    assert [row[2] for row in tab.rows("matrix")] == [2, 2]
    assert [tab.traces("crossings")[0][axis] for axis in "xy"] == [[0, 2, 4.5], [4, 3, 1]]
    assert tab.rows("damage", ".rows")[0] == ["Container 1", 67_838]
    tab.choose("car")
    assert "1 of 1 passed" in tab.page.inner_text("#tiles")
    assert "also fails in 1 container" in tab.card("peak").inner_text()


def test_what_lies_outside_the_bins_or_the_coverage_shows(fleet, browse, tmp_path):
    record(fleet, 1, "van", 10, 50, 50, 150)
    record(fleet, 2, "car", 150, math.nan, math.nan, math.nan)
    report = fleet.report(sink=True, measurement_dimensions=["container_id", "vehicle"])
    speed, page = report.query.channel(channel_name="speed"), impulse.Page(1)
    report.add_page(page)
    page.add_aggregation(impulse.HistogramDuration("speeds", speed, [20, 100]))
    page.add_aggregation(impulse.Histogram2DDuration("map", speed, speed, [0, 100], [20, 200]))
    page.add_aggregation(impulse.Limit("top", speed.max() < 200))
    report.run()
    tab = browse(report.to_html(tmp_path / "page.html"))

    assert "10 s (20 %) below 20 km/h, and 20 s (40 %) above 100 km/h" in tab.card("speeds").inner_text()
    assert "30 s (60 %) outside the grid" in tab.card("map").inner_text()
    assert "least coverage 25 %, and 90 % is needed" in tab.card("top").inner_text()
    assert tab.rows("top") == [["Container 2", "no_data", 150, 0.25]]
    tab.shares()
    assert tab.traces("speeds")[0]["y"] == [40]
    tab.card("speeds").get_by_text("Numbers").click()
    tab.card("speeds").locator("table").first.wait_for()
    assert tab.rows("speeds") == [[0, 0.4], ["below 20 km/h", 0.2], ["above 100 km/h", 0.4]]
    tab.choose("car")
    assert "10 s (100 %) above 100 km/h" in tab.card("speeds").inner_text()


def sawtooth(fleet, lengths):
    """Container `i` is fast for each of `lengths[i]` seconds, with a second between. Its vehicle is `v{i % 3}`."""
    steps = [np.column_stack([some, np.ones_like(some)]).ravel() for some in lengths]
    rows = pl.DataFrame({"container_id": np.repeat(range(len(steps)), list(map(len, steps))), "step": np.hstack(steps)})
    end, fast = pl.col("step").cum_sum().over("container_id"), pl.int_range(pl.len()) % 2 == 0
    rows = rows.with_columns(channel_id=1, tstart=end - pl.col("step"), tend=end, value=50.0 + 100 * fast)
    fleet.write("channels", rows.drop("step"))
    ids = rows.group_by("container_id").agg(start_ts=0, stop_ts=pl.col("tend").max())
    fleet.write("channel_metrics", ids.select("container_id", channel_id=1, channel_name=pl.lit("speed")))
    vehicle = pl.format("v{}", pl.col("container_id") % 3)
    fleet.write("container_metrics", ids.with_columns(vehicle=vehicle, time_unit=pl.lit("s")))


def test_windows_that_overlap_are_given_no_share_of_the_recorded_time(fleet, browse, tmp_path):
    sawtooth(fleet, [np.full(5, 3)])  # It slows down at 3, 7, 11, 15 and 19 s, of 20.
    report = fleet.report()
    slowing = (report.query.channel(channel_name="speed") > 100).becomes_false()
    report.add_event(impulse.BasicEvent("apart", slowing.windows("9s", "1s").shift("1s")))
    report.add_event(impulse.BasicEvent("joined", slowing.windows("3s", "1s").merge_overlaps()))
    report.run()
    tab = browse(report.to_html(tmp_path / "page.html"))
    assert (tab.figure("Total time", "apart"), tab.figure("Of recorded time", "joined")) == (50, 1)
    text = tab.card("apart").inner_text()
    assert "Instances may overlap" in text and "Of recorded time" not in text


def test_very_many_instances_are_all_counted_and_the_page_says_what_it_leaves_out(fleet, browse, tmp_path):
    lengths = [np.random.default_rng(at).permutation(np.arange(1, 4001)) * (at + 1) for at in range(3)]
    sawtooth(fleet, lengths)
    (report := speeding(fleet)).run()
    tab = browse(report.to_html(tmp_path / "page.html"))
    assert tab.figure("Instances", "fast") == 12_000
    assert tab.figure("Total time", "fast") == 6 * 4000 * 4001 / 2
    assert "only 4,998 of the 12,000 instances" in tab.card("peaks").inner_text()
    tab.choose("v0")
    assert [row[2] for row in tab.rows("fast", ".longest")] == list(range(4000, 3990, -1))
    marks = tab.card("fast").locator(".lane desc").all_text_contents()
    assert len(marks) <= 500
    assert sum(int(mark.split()[0]) for mark in marks) == 4000


def test_a_fleet_too_large_to_list_is_pooled_with_exact_totals(fleet, browse, tmp_path):
    sawtooth(fleet, [np.array([at + 1]) for at in range(2502)])
    (report := speeding(fleet)).run()
    tab = browse(report.to_html(tmp_path / "page.html"))
    assert "2,502 containers are too many" in tab.page.inner_text("main")
    assert "timelines of 200 of 2,502 containers" in tab.card("fast").inner_text()
    assert tab.rows("fast", ".longest")[0] == ["Container 2501", 0, 2502]
    tab.compare("vehicle")
    hours = [trace["y"][1] for trace in tab.traces("speeds")]
    assert hours == pytest.approx([sum(range(first, 2503, 3)) / 3600 for first in (1, 2, 3)])


def test_report_without_containers(fleet, browse, tmp_path):
    two_drives(fleet)
    filters = {"metric_filters": [[{"column_name": "vehicle", "comparator": "==", "value": "bus"}]]}
    report = speeding(fleet, container_filters=filters)
    report.pages[0].add_aggregation(impulse.Limit("peak", report.query.channel(channel_name="speed").max() < 4))
    report.run()
    tab = browse(report.to_html(tmp_path / "page.html"))
    assert "There are no containers." in tab.card("speeds").inner_text()
    assert "1 of 1 without data" in tab.page.inner_text("#tiles")
