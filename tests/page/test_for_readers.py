"""The page on paper and on a phone, with long names, many groups and many failures; and what stays as it was set."""

import io
import re
import unicodedata
from datetime import datetime

import numpy as np
import openpyxl
import polars as pl
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

import impulse
from tests.page.drives import SECOND, START, record, speeding, two_drives
from tests.support.fleet import Fleet

COUNT, FAILING = 216, 204
FILES = [f"{at:03}_endurance_run_on_the_high_speed_oval_with_trailer".ljust(56, "x") + ".mf4" for at in range(COUNT)]
STEMS = ["Versuchsträger_Größe_Überprüfung_", "Испытательный автомобиль для прицепов ", "Δοκιμαστικόόχημα"]
VEHICLES = [(f"{at:02}" + STEMS[at % 3] * 4)[:59] + "z" for at in range(12)]
CHANNEL, LIMIT, EVENT, HISTOGRAM = (
    f"{word}_of_the_front_left_wheel_hub_bearing".ljust(60, "w") for word in ("speed", "peak", "fast", "time")
)
STATES = [f"{word} with the trailer attached and the air conditioning on".ljust(60, "!") for word in ("Slow", "Fast")]
# Finds what reaches beyond the screen, or beyond its chart. A wide table may scroll within its own box.
BEYOND = """() => [...document.querySelectorAll("body *")].filter((element) => {
    const [box, chart] = [element.getBoundingClientRect(), element.closest(".chart")];
    const unseen = ".scroll > *, #js-plotly-tester, details:not([open]) > :not(summary)";
    if (!box.width || element.closest(unseen)) return false;
    if (chart && !element.matches("text, .main-svg")) return false;
    const { left, right, top, bottom } = chart?.getBoundingClientRect() ?? { left: 0, right: innerWidth };
    const isBox = !chart && element.clientWidth && !element.matches(".scroll, select, svg, svg *, .ruler");
    const isCut = isBox && element.scrollWidth > element.clientWidth + 1;
    return box.left < left - 1 || box.right > right + 1 || box.top < top - 1 || box.bottom > bottom + 1 || isCut;
}).map((element) => `${element.tagName} ${element.getAttribute("class")} ${element.textContent.slice(0, 40)}`)"""


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Container `i` is at 50 km/h, and from 10 to 20 s at 101 + i. The last twelve stay below 100."""
    fleet, ids = Fleet(tmp_path_factory.mktemp("crowded")), np.arange(COUNT)
    values = np.column_stack([np.full(COUNT, 50.0), np.where(ids < FAILING, 101.0 + ids, 60), np.full(COUNT, 50.0)])
    starts = START + np.tile(np.arange(3), COUNT) * 10 * SECOND
    samples = {"container_id": ids.repeat(3), "channel_id": 1, "tstart": starts, "tend": starts + 10 * SECOND}
    fleet.write("channels", samples | {"value": values.ravel()})
    fleet.write("channel_metrics", {"container_id": ids, "channel_id": 1, "channel_name": CHANNEL, "unit": "km/h"})
    about = {"file_name": FILES, "vehicle": VEHICLES * (COUNT // 12), "time_unit": "ns"}
    fleet.write("container_metrics", {"container_id": ids, "start_ts": START, "stop_ts": START + 30 * SECOND, **about})
    report = fleet.report(sink=True, measurement_dimensions=["container_id", "file_name", "vehicle"])
    speed, page = report.query.channel(channel_name=CHANNEL), impulse.Page(1)
    report.add_event(fast := impulse.BasicEvent(EVENT, speed > 100))
    report.add_page(page)
    for aggregation in (
        impulse.Limit(LIMIT, speed.max() < 100),
        impulse.Always("slow enough", speed > 0, speed < 100),
        impulse.HistogramDuration(HISTOGRAM, speed, range(0, 401, 50)),
        impulse.Histogram2DDuration("map", speed, speed * speed * speed, range(0, 401, 100), [0, 1e6, 1e8]),
        impulse.StatsAggregator("peaks", [speed], [CHANNEL], ["min", "max", "mean"], fast),
        impulse.StateDuration("states", speed.classify([0, 100, 999], STATES)),
        impulse.KpiTable("figures", {CHANNEL: speed.max()}),
    ):
        page.add_aggregation(aggregation)
    report.run()
    return report.to_html(fleet.warehouse / "page.html")


def joined(text):
    return re.sub(r"\s", "", unicodedata.normalize("NFKC", text))


def test_a_printout_has_every_name_and_every_failure(crowded, browse):
    tab = browse(crowded)
    tab.compare("vehicle")
    pdf = tab.page.pdf(format="A4")
    crowded.with_suffix(".pdf").write_bytes(pdf)
    text = joined("".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages))
    assert [name for name in (*VEHICLES, CHANNEL, LIMIT, EVENT, HISTOGRAM, *STATES) if joined(name) not in text] == []
    assert [name for at, name in enumerate(FILES[:FAILING]) if f"{name}Fail{101 + at}100%" not in text] == []
    assert [name for name in FILES[:FAILING] if f"{name}10.000sFail" not in text] == []
    assert len(tab.rows(LIMIT, ".containers")) == 5  # The screen is as it was.


def test_nothing_reaches_beyond_a_phone_or_a_chart(crowded, browse):
    tab = browse(crowded)
    tab.compare("vehicle")
    assert tab.page.evaluate(BEYOND) == []
    tab.page.set_viewport_size({"width": 390, "height": 800})
    expect(tab.page.locator(".main-svg:not([width^='3'])")).to_have_count(0)
    assert tab.page.evaluate(BEYOND) == []
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 390
    failures = tab.card(LIMIT).locator(".containers .scroll")
    assert failures.evaluate("(box) => box.scrollWidth <= box.clientWidth")
    plots = tab.page.locator(".nsewdrag").evaluate_all(
        "(plots) => plots.map((one) => one.getBoundingClientRect().width)"
    )
    assert min(plots) > 130


def test_colours_sorting_sections_and_the_instance_outlast_a_choice(crowded, browse):
    tab = browse(crowded)
    tab.compare("vehicle")

    def colours():
        return {trace["name"]: trace["marker"]["color"] for trace in tab.traces(HISTOGRAM)}

    before = colours()
    assert len(set(before.values())) == 12
    tab.card(LIMIT).locator(".containers").get_by_role("button", name="Measured").click()
    tab.card(HISTOGRAM).get_by_text("Numbers").click()
    tab.card(EVENT).locator(".longest tbody tr").filter(has_text=FILES[4]).click()
    tab.choose("Испытательный")  # Those of the containers 1, 4, 7 and so on.
    assert colours() == {name: before[name] for name in VEHICLES[1::3]}
    assert [row[2] for row in tab.rows(LIMIT, ".containers")] == [101 + at for at in (202, 199, 196, 193, 190)]
    assert tab.card(HISTOGRAM).locator("table").is_visible()
    assert FILES[4] in tab.card(EVENT).locator(".trace h4").inner_text()


def test_with_more_groups_than_a_chart_holds_each_keeps_a_colour_of_its_own(crowded, browse):
    tab = browse(crowded)
    tab.compare("file_name")
    tab.choose("10_")
    before = {trace["name"]: trace["marker"]["color"] for trace in tab.traces(HISTOGRAM)}
    assert list(before) == [FILES[10], FILES[110], FILES[210]] and len(set(before.values())) == 3
    tab.choose("210_")
    assert [trace["marker"]["color"] for trace in tab.traces(HISTOGRAM)] == [before[FILES[210]]]


def pointed(tab, locator, share):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    for _ in range(2):  # Scrolling hides the label.
        tab.page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2 + _)
        tab.page.wait_for_timeout(50)
    return tab.page.inner_text("#pointed").splitlines()


@pytest.mark.parametrize("origin", ["epoch", "container_start"])
def test_pointing_gives_the_clock_time_and_the_value(fleet, browse, tmp_path, origin):
    record(fleet, 1, "van", 50, 120, 130, 40)  # From 22:13:20, and fast from 10 to 30 s.
    if origin == "container_start":
        fleet.write("channels", pl.read_delta(fleet.path("channels")).with_columns(pl.col("tstart", "tend") - START))
    (report := speeding(fleet, query_engine={"solver_config": {"channel_time_origin": origin}})).run()
    tab = browse(report.to_html(tmp_path / "page.html"))
    # The trace goes from 5 to 35 s, and the timeline from 0 to 40 s.
    clock, since, value = pointed(tab, tab.card("fast").locator(".nsewdrag"), 19.5 / 30)
    assert re.fullmatch(r"2023-11-14 22:13:44\.\d{3} UTC", clock)
    assert since.startswith("14.") and value == "speed: 130 km/h"
    clock, _, mark = pointed(tab, tab.card("fast").locator(".lane svg"), 15.5 / 40)
    assert re.fullmatch(r"2023-11-14 22:13:35\.\d{3} UTC", clock)
    assert mark == "1 instance, 20 s, from +10 s"


def test_no_label_has_float_noise(fleet, browse, tmp_path):
    for container, load in enumerate([0.1 + 0.2, float(np.float32(0.1)), 0.1234567890123456], 1):
        fleet.record(container, {"load": load, "time_unit": "s"}, speed=[0.1 + 0.2, 0.7 + 0.1, 0.1 + 0.2])
    report = fleet.report(sink=True, measurement_dimensions=["container_id", "load"])
    speed, page = report.query.channel(channel_name="speed"), impulse.Page(1)
    report.add_event(impulse.BasicEvent("over", speed > 3 * 0.1))
    report.add_calculated_channel(impulse.CalculatedChannel("part", speed * (1.1 * 3), {"channel_name": "part"}))
    report.add_page(page)
    page.add_aggregation(impulse.HistogramDuration("bins", speed, np.arange(0, 1, 0.1)))
    page.add_aggregation(impulse.StateDuration("states", speed))
    report.run()
    tab = browse(report.to_html(tmp_path / "page.html"))
    tab.compare("load")
    tab.card("bins").get_by_text("Numbers").click()
    tab.card("bins").locator("table").wait_for()
    shown = tab.page.text_content("main") + str([trace["hovertext"] for trace in tab.traces("states")])
    assert set(re.findall(r"\d\.\d{9}", shown)) == {"0.123456789"} and "0.1234567890123456" in shown
    assert "speed > 0.3" in shown and "0.3 to 0.4" in shown


def test_a_workbook_has_dates_beside_the_bounds(fleet, command, tmp_path):
    two_drives(fleet)
    speeding(fleet).run()
    command("export fleet.gold.r -o all.xlsx")
    book = openpyxl.load_workbook(tmp_path / "all.xlsx")
    for sheet, start in (("measurement_dimension", "start_ts"), ("stats_aggregator_fact", "container_start_ts")):
        head, *rows = book[sheet].values
        at = head.index(start)
        assert head[at : at + 4] == (start, f"{start}_utc", "stop_ts", "stop_ts_utc")
        begin = datetime(2023, 11, 14, 22, 13, 20)
        stops = datetime(2023, 11, 14, 22, 14), datetime(2023, 11, 14, 22, 14, 20)
        assert {(row[at + 1], row[at + 3]) for row in rows} == {(begin, stop) for stop in stops}
