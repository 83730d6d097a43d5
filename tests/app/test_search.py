"""Search, against hits that can be counted by eye."""

from pathlib import Path
from urllib.parse import urlencode

import polars as pl
import pytest
from playwright.sync_api import expect

import impulse
from tests.app.harness import MARKUP, type_over
from tests.app.logs import ingest
from tests.app.viewer import Viewer
from tests.support.fleet import Fleet

ODD_NAME = MARKUP.replace("/", "") + ".csv"
HITS = [
    ["a.csv", "2025-03-01 12:00:01.000", "1.000", "2.000"],
    ["a.csv", "2025-03-01 12:00:20.000", "20.000", "1.000"],
    [ODD_NAME, "2025-03-01 12:00:02.000", "2.000", "3.000"],
]


@pytest.fixture(scope="module")
def server(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    ingest(folder, "a.csv", speed=[0, 60, 70, *[0] * 17, 80, *[0] * 9], gear=[1] * 15 + [2] * 15)
    ingest(folder, ODD_NAME, speed=[0, 0, 90, 90, 90, 0], gear=[1] * 6)
    ingest(folder, "slow.csv", speed=[0, 10, 0], gear=[1] * 3)
    ingest(folder, "blind.csv", gear=[1, 1, 1])
    return serve(folder, "--import", Path(__file__).with_name("gate.py"))


def search(tab, condition):
    type_over(tab.part.get_by_label("Condition"), condition)
    tab.part.get_by_role("button", name="Search", exact=True).click()


def searching(condition, schema="fleet.silver"):
    return f"/search?{urlencode({'schema': schema, 'condition': condition})}"


def expect_rows(tab, rows, panel=".search-hits"):
    if not rows:
        return expect(tab.part.locator(f"{panel} .ag-row").filter(visible=True)).to_have_count(0)
    for at, row in enumerate(rows):
        expect(tab.part.locator(f"{panel} .ag-row[row-index='{at}'] .ag-cell")).to_have_text(row)
    expect(tab.part.locator(f"{panel} .ag-row")).to_have_count(len(rows))


def expect_figures(tab, *values):
    expect(tab.part.locator(".search-figure .figures").filter(visible=True)).to_have_text(list(values))


def test_hits_are_summed_sorted_narrowed_and_exported(server, visit):
    tab = visit(server, "/search?schema=fleet.silver")
    expect(tab.part.locator(".search-examples a").first).to_have_text("speed > 70")
    search(tab, "speed > 50")
    expect_rows(tab, HITS)
    expect_rows(tab, [["a.csv", "2", "3 s"], [ODD_NAME, "1", "3 s"]], ".search-recordings")
    expect_figures(tab, "3", "2", "6 s", "3 s")
    expect(tab.part.locator(".search-remarks .chip").filter(visible=True)).to_have_text(
        ["A channel has no data in 1 recording"]
    )
    tab.part.get_by_text("Duration (s)").click()
    expect_rows(tab, [HITS[2], HITS[0], HITS[1]])
    tab.part.locator(".search-recordings").get_by_text(ODD_NAME).click()
    expect_rows(tab, [HITS[2]])
    expect(tab.part.locator(".search-remarks")).to_contain_text(f"Only {ODD_NAME}")
    tab.page.go_back()
    expect_rows(tab, [HITS[2], HITS[0], HITS[1]])
    tab.button("Export").click()
    saved = pl.read_csv(tab.download("CSV"))
    found = impulse.open("fleet.silver", warehouse=server.warehouse).find("speed > 50")
    assert saved["file_name", "duration_s"].rows() == found["file_name", "duration_s"].rows()


def test_a_hit_opens_in_signals_back_finds_the_list_and_the_condition_becomes_an_event(server, visit):
    tab = visit(server, searching(condition := "speed > 50 and gear == 2"))
    tab.part.locator(".search-hits .ag-cell", has_text="a.csv").click()
    viewer = Viewer(tab)
    assert (viewer.layout, viewer.span) == ([[condition], ["speed"], ["gear"]], (15, 26))
    tab.page.go_back()
    expect(tab.part.locator(".search-hits .ag-row.marked .ag-cell")).to_have_text(HITS[1])
    expect(tab.part.locator(".search-hits .ag-cell").first).to_be_focused()
    tab.button("Add as event").click()
    expect(tab.page.locator(".report-screen").get_by_label("Formula", exact=True)).to_have_text(condition)


def test_a_mistake_and_a_draft_outlast_a_reload(server, visit):
    tab = visit(server, searching("speed > 50 and gaer == 1"))
    expect(tab.part.locator(".formula-wrong")).to_have_text("gaer")
    expect(tab.part.locator(".formula-mistake")).to_contain_text("Did you mean 'gear'?")
    search(tab, "speed + 1")
    expect(tab.error).to_contain_text("A search needs a condition")
    search(tab, "speed > 500")
    expect(tab.part.locator(".empty-title")).to_have_text("No hits")
    expect(tab.error).to_have_count(0)
    type_over(tab.part.get_by_label("Condition"), "speed > 500 or (")
    tab.reload()
    expect(tab.part.locator(".empty-title")).to_have_text("No hits")
    expect(tab.part.get_by_label("Condition")).to_have_text("speed > 500 or (")


def test_instants_whole_recordings_and_the_choice(server, visit):
    tab = visit(server, searching("gear.rising_edges()"))
    expect_rows(tab, [["a.csv", "2025-03-01 12:00:15.000", "15.000"]])
    search(tab, "speed.max() > 85")
    expect(tab.part.locator(".search-hits .ag-cell").first).to_have_text(ODD_NAME)
    expect(tab.button("Add as event")).to_have_count(0)
    tab.button("Choose these").click()
    expect(tab.page.locator("[data-role=choice]")).to_contain_text("1 recording chosen")
    search(tab, "speed > 50")
    expect_rows(tab, [HITS[2]])
    tab.button("Use all recordings again").click()
    expect_rows(tab, HITS)


def test_hits_come_as_they_are_found_and_a_stopped_search_says_so(server, visit):
    (gate := server.folder / "gate").touch()
    try:
        tab = visit(server, searching("speed > 50"))
        expect_rows(tab, HITS[:2])
        expect(tab.part.locator(".work-progress").first).to_contain_text("1 of 4")
        expect(tab.button("Export")).to_be_disabled()
    finally:
        gate.unlink()
    expect_rows(tab, HITS)
    many = Fleet(server.folder / "many")
    many.write("container_metrics", {"container_id": range(1, 501), "time_unit": "s"})
    keys = {"container_id": range(1, 501), "channel_id": 1}
    many.write("channel_metrics", keys | {"channel_name": "on"})
    many.write("channels", keys | {"tstart": 0, "tend": 1, "value": 1.0})
    (server.folder / "many/fleet/silver").rename(server.warehouse / "fleet/many")
    gate.touch()
    try:
        tab = visit(server, searching("on > 0", "fleet.many"))
        expect(tab.part.locator(".work-progress").first).to_contain_text("0 of 500")
        tab.button("Stop").click()
        expect(tab.part.locator(".work-progress").first).to_contain_text("Stopping")
    finally:
        gate.unlink()
    expect(tab.part.locator(".search-remarks")).to_contain_text("Stopped after")
    expect(tab.button("Export")).to_be_disabled()


def test_an_ingest_from_a_terminal_shows_up(server, visit):
    ingest(server.folder, "1.csv", "growing.silver", speed=[0, 60, 0])
    tab = visit(server, searching("speed > 50", "growing.silver"))
    expect_figures(tab, "1", "1", "1 s")
    ingest(server.folder, "2.csv", "growing.silver", speed=[70, 60, 0])
    expect_figures(tab, "2", "2", "3 s", "2 s")
    expect(tab.part.locator(".search-remarks")).to_be_hidden()


def test_past_a_million_hits_all_are_counted_and_each_recording_can_still_be_listed(server, visit):
    large, count = Fleet(server.folder / "large"), 1_000_001
    large.write("container_metrics", {"container_id": [1, 2], "time_unit": "s", "start_ts": 0, "stop_ts": 2 * count})
    large.write("channel_metrics", {"container_id": [1, 2], "channel_id": 1, "channel_name": "on"})
    at = pl.int_range(2 * count + 2)
    samples = {"channel_id": 1, "tstart": at % (2 * count), "tend": at % (2 * count) + 1, "value": at % 2 * 1.0}
    large.write("channels", pl.select(container_id=1 + at // (2 * count), **samples).cast({"channel_id": pl.Int64}))
    (server.folder / "large/fleet/silver").rename(server.warehouse / "fleet/large")
    tab = visit(server, searching("on > 0", "fleet.large") + "&sort=-offset_s")
    expect(tab.part.locator("[data-figure=hits] .figures")).to_have_text("1,000,002")
    expect(tab.part.locator(".search-remarks")).to_contain_text("the first 1,000,000 hits")
    expect(tab.part.locator(".search-hits .ag-row[row-index='0'] .ag-cell").nth(2)).to_have_text("1,999,999.000")
    tab.part.locator(".search-recordings").get_by_text("Container 2").click()
    expect_rows(tab, [["Container 2", "no date", "1.000", "1.000"]])
