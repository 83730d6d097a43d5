"""The Report part, in a browser."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import expect

import impulse
from tests.app.harness import MARKUP, PATIENCE, type_over
from tests.draft.support import BUILT_IN, FOR_EVERY_KIND, files_in, in_python, seconds_in_bins, three_drives

EDGES = [0, 50, 100, 150]
FILE = """# Ours.
name = "{name}"
source = "fleet.silver"
sink = "fleet.gold.{name}"
config.measurement_dimensions = ["container_id", "file_name"]

[[events]]
kind = "BasicEvent"
name = "fast"
expr = "speed > 100"  # km/h

[[pages]]

[[pages.aggregations]]
kind = "HistogramDuration"
name = "usage"
base_expr = "speed"
bins = [0, 50, 100, 150]
"""
PATIENT = '[[pages.aggregations]]\nkind = "Patient"\nname = "slow"\nsignal = "speed"\n'


@pytest.fixture(scope="module")
def server(serve, tmp_path_factory):
    three_drives(folder := tmp_path_factory.mktemp("report"))
    return serve(folder, "fleet.silver", "--import", Path(__file__).with_name("own_kinds.py"))


@pytest.fixture
def opened(server, visit):
    def open_file(name, more="", item="pages/0/aggregations/0", text=FILE):
        (path := server.folder / f"{name}.toml").write_text(text.format(name=name) + more)
        return Builder(visit(server, f"/report?file={path.name}&item={item}")), path

    return open_file


class Builder:
    def __init__(self, tab):
        self.tab, self.page, self.part, self.button = tab, tab.page, tab.part, tab.button
        self.status = self.part.locator(".report-status")
        self.preview, self.results = (self.part.frame_locator(f"[title={one}]") for one in ("Preview", "Results"))

    def field(self, label):
        return self.part.locator(".report-form").get_by_label(label, exact=True)

    def message(self, label):
        return self.part.locator(f'[data-field="{label}"] .formula-mistake:not(:empty)')

    def row(self, name):
        return self.part.get_by_role("option").filter(has=self.page.get_by_text(name, exact=True))

    def names(self):
        return self.part.locator(".report-name")

    def shows(self, item):
        expect(self.part.locator(".report-form")).to_have_attribute("data-item", item)

    def add(self, noun, item, kind=None, **typed):
        self.button(f"Add {noun}").click()
        if kind:
            self.page.locator(".report-kind-title").get_by_text(kind, exact=True).click()
        self.shows(item)
        expect(self.page.locator(".report-picker")).to_have_count(0)
        for label, text in typed.items():
            type_over(self.field(label), text)

    def choose(self, label, option):
        self.part.locator(f'[data-field="{label}"] .q-field').click()
        self.page.locator(".q-menu").get_by_text(option, exact=True).click()

    def menu(self, title):
        self.button("File").click()
        self.page.locator(".q-menu").get_by_text(title).click()

    def has_bars(self, frame, name, heights):
        chart = frame.locator(f'.histogram[data-name="{name}"] .js-plotly-plot')

        def is_drawn():
            with suppress(PlaywrightError):  # A newer frame has replaced it.
                return chart.evaluate("chart => Array.from(chart.data?.[0].y ?? [])") == heights

        until(is_drawn)


def until(is_true):
    deadline = time.monotonic() + PATIENCE
    while not is_true():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def in_terminal(server, *arguments):
    subprocess.run([sys.executable, *map(str, arguments)], cwd=server.folder, check=True, capture_output=True)


def gold(report):
    tables = ("histogram_fact", "histogram_dimension", "event_instance_fact", "stats_aggregator_fact")
    return {name: sorted(map(repr, report.table(name).drop("_created_at").rows())) for name in tables}


def test_a_clicked_report_its_file_and_its_script_write_the_same_gold(server, visit, tmp_path):
    app = Builder(visit(server, "/report"))
    app.add("signal", "signals/signal", Formula="speed * 1")
    app.add("event", "events/0", "Condition", Formula="signal > 100", Name="fast")
    app.add("page", "pages/0", Title="Usage")
    app.add("aggregation", "pages/0/aggregations/0", "Time histogram", Signal="signal")
    app.button("Suggest").click()
    expect(app.field("Bins")).to_have_value("0 to 130 step 10")
    type_over(app.field("Bins"), "0 to 150 step 50")
    app.has_bars(app.preview, "Time histogram", seconds_in_bins(EDGES))
    app.add("aggregation", "pages/0/aggregations/1", "Key figures", **{"Columns 1": "rpm.max()"})
    app.choose("Event", "fast")
    expect(app.preview.locator(".kpis tbody").last).to_contain_text("3,400")
    app.row("signal").click()
    app.shows("signals/signal")
    type_over(app.field("Name"), "kmh")  # Run takes it, though the field is not left.
    app.page.keyboard.press("Control+Enter")
    app.has_bars(app.results, "Time histogram", seconds_in_bins(EDGES))
    expect(app.status).to_have_text("Up to date")

    app.button("Save").click()
    app.page.get_by_role("textbox", name="File").fill("mine/clicked")
    app.button("Save file").click()
    app.tab.wait_for_key("file", "mine/clicked.toml")
    app.button("File").click()
    script = app.tab.download("Export script").read_text()
    path = server.folder / "mine" / "clicked.toml"
    assert 'expr = "kmh > 100"' in path.read_text()
    clicked = gold(impulse.Report.load(path, warehouse=server.warehouse))
    assert all(clicked.values())
    from_file = impulse.Report.load(path, warehouse=three_drives(tmp_path))
    from_file.run()
    (tmp_path / "other").mkdir()
    from_script = {}
    exec(script.replace("source=", f"warehouse={str(three_drives(tmp_path / 'other'))!r}, source="), from_script)
    from_script["report"].run()
    assert gold(from_file) == gold(from_script["report"]) == clicked


def test_a_bad_value_stays_with_its_message_through_a_reload_and_in_its_own_tab(opened, server, visit):
    app, _ = opened("bad", '[[pages.aggregations]]\nkind = "Limit"\nname = "limit"\ncondition = "speed.max() < 1"\n')
    typed = {"Bins": "0 to 1 step 0.3", "Signal": "speed.maxx()", "Name": "LIMIT"}
    for label, text in typed.items():
        type_over(app.field(label), text)
    app.field("Name").press("Enter")
    for _ in range(2):
        for label, message in {"Bins": "End at 0.9 or 1.2", "Signal": "Did you mean 'max'", "Name": "differ"}.items():
            expect(app.message(label)).to_contain_text(message)
        expect(app.status).to_have_text("2 mistakes")
        expect(app.part.locator(".report-preview")).to_have_attribute("data-shows", "advice")
        app.tab.reload()
        expect(app.field("Signal")).to_have_text(typed["Signal"])
        assert [app.field(label).input_value() for label in ("Bins", "Name")] == [typed["Bins"], typed["Name"]]
    type_over(app.field("Signal"), "sped")
    type_over(app.field("Bins"), "0, 1")
    expect(app.message("Signal")).to_contain_text("Did you mean 'speed'")
    other = Builder(visit(server, "/report?file=bad.toml&item=pages/0/aggregations/0"))
    other.has_bars(other.preview, "usage", seconds_in_bins(EDGES))


def test_items_are_copied_moved_and_deleted_after_asking(opened):
    app, path = opened("order", 'event = "fast"\n')
    app.button("Duplicate").click()
    app.shows("pages/0/aggregations/1")
    app.part.get_by_role("listbox", name="Outline").press("Alt+ArrowUp")
    expect(app.names()).to_have_text(["Settings", "fast", "Page 1", "usage 2", "usage"])
    app.row("usage 2").drag_to(app.row("usage"))
    expect(app.names()).to_have_text(["Settings", "fast", "Page 1", "usage", "usage 2"])
    app.row("fast").click()
    app.page.keyboard.press("Delete")
    expect(app.page.locator(".dialog")).to_contain_text("'usage', 'usage 2' will need another event")
    app.page.locator(".dialog").get_by_text("Delete", exact=True).click()
    expect(app.status).to_have_text("2 mistakes")
    app.button("Undo").click()
    expect(app.status).to_have_text("Ready to run")
    app.tab.go("/report", add_event="(speed > 5).becomes_true()")
    app.shows("events/1")
    assert app.tab.address[1] == {"file": ["order.toml"], "item": ["events/1"]}
    app.button("Save").click()
    until(lambda: "PointsInTimeEvent" in path.read_text())
    assert path.read_text().startswith(FILE.format(name="order").partition("[[pages]]")[0])


def test_stopping_a_run_or_closing_the_tab_leaves_gold_whole(opened, server):
    hold, reached = server.folder / "hold", server.folder / "reached"
    app, _ = opened("stop", PATIENT)
    app.button("Run").click()
    expect(app.status).to_have_text("Up to date")
    before = files_in(server.warehouse / "fleet" / "gold" / "stop_histogram_fact")
    app.button("Build").click()
    app.row("slow").click()
    app.part.get_by_text("More", exact=True).click()
    type_over(app.field("Top"), "50")
    app.has_bars(app.preview, "slow", seconds_in_bins([0, 50]))

    def run_and(interrupt):
        hold.touch()
        app.button("Run").click()
        until(reached.exists)
        interrupt()
        hold.unlink()

    def stop():
        app.button("Stop").click()
        expect(app.part.get_by_text("Stopping")).to_be_visible()

    run_and(stop)
    expect(app.part.get_by_text("The run was stopped")).to_be_visible()
    expect(app.part.locator(".report-plan")).to_contain_text("slow: bins changed")
    app.has_bars(app.results, "slow", seconds_in_bins([0, 200]))
    assert files_in(server.warehouse / "fleet" / "gold" / "stop_histogram_fact") == before

    reached.unlink()
    run_and(lambda: app.page.goto("about:blank"))
    again, _ = opened("stop", PATIENT + "top = 100\n", text=FILE)
    expect(again.status).to_have_text("1 item to update")
    again.button("Results").click()
    again.has_bars(again.results, "usage", seconds_in_bins(EDGES))


def test_a_file_that_has_changed_on_disk_is_followed_and_never_replaced_unasked(opened, server):
    app, path = opened("disk")
    expect(app.field("Name")).to_have_value("usage")
    path.write_text(path.read_text().replace("usage", "first"))
    expect(app.field("Name")).to_have_value("first")
    type_over(app.field("Bins"), "0, 7")
    expect(app.part.get_by_text("Not saved")).to_be_visible()
    path.write_text(theirs := path.read_text().replace("first", "second"))
    expect(app.part.locator(".report-disk")).to_contain_text("has changed on disk")
    app.button("Save").click()
    app.button("Cancel").click()
    expect(app.page.locator(".dialog")).to_have_count(0)
    (server.folder / "out").symlink_to(server.folder.parent)
    app.menu("Save as")
    for name in ("../escaped.toml", "out/escaped.toml"):
        app.page.get_by_role("textbox", name="File").fill(name)
        app.button("Save file").click()
        expect(app.tab.error).to_contain_text(f"{name} is not below")
    app.button("Cancel").click()
    expect(app.page.locator(".dialog")).to_have_count(0)
    assert path.read_text() == theirs and not (server.folder.parent / "escaped.toml").exists()
    app.button("Save").click()
    app.button("Replace").click()
    until(lambda: "bins = [0, 7]" in path.read_text())
    assert path.read_text() == FILE.format(name="disk").replace("usage", "first").replace("50, 100, 150", "7")
    app.tab.go("/report", file="../escaped.toml")
    expect(app.tab.error).to_contain_text("is not below")


def test_a_run_from_a_terminal_shows_up_and_a_failure_leads_to_its_signals(opened, server):
    limit = '[[pages.aggregations]]\nkind = "Limit"\nname = "l"\ncondition = "rpm.max() < 3300"\nevent = "fast"\n'
    app, path = opened("terminal", limit)
    app.button("Results").click()
    expect(app.part.get_by_text("There are no results yet")).to_be_visible()
    in_terminal(server, "-m", "impulse.cli", "run", path, "--html", mailed := server.folder / "mailed.html")
    app.has_bars(app.results, "usage", seconds_in_bins(EDGES))
    expect(app.status).to_have_text("Up to date")
    app.button("File").click()
    exported = app.tab.download("Export page").read_text()
    assert "Show its signals" not in exported + mailed.read_text() and "<h1>terminal</h1>" in exported
    app.results.locator(".limit .longest").get_by_label("Show its signals").click()
    app.page.wait_for_url("**/signals?*")
    _, keys = app.tab.address
    assert (keys["recording"], keys["show"]) == (["2"], ["rpm", "speed", "speed > 100"])
    assert float(keys["from"][0]) <= 3 and float(keys["to"][0]) >= 4  # b.csv has 130 km/h from 3 s to 4 s.


def test_a_run_asks_before_it_deletes_results(opened):
    app, path = opened("asks")
    app.button("Run").click()
    expect(app.status).to_have_text("Up to date")
    path.write_text(path.read_text().replace("usage", "other"))
    expect(app.status).to_have_text("2 items to update")
    app.button("Run").click()
    expect(app.page.locator(".dialog")).to_contain_text("results for 'usage'")
    app.button("Delete and run").click()
    app.has_bars(app.results, "other", seconds_in_bins(EDGES))


def test_markup_in_names_stays_text(opened):
    app, _ = opened("markup", 'event = "fast"\n', item="events/0")
    type_over(app.field("Name"), MARKUP)
    app.field("Name").press("Enter")
    expect(app.preview.locator("h3")).to_have_text(MARKUP)
    app.row("usage").click()
    app.shows("pages/0/aggregations/0")
    expect(app.part.locator('[data-field="Event"]')).to_contain_text(MARKUP)
    type_over(app.field("Name"), MARKUP)
    app.button("Delete").click()
    expect(app.page.locator(".dialog-title")).to_have_text(f"Delete {MARKUP}?")
    app.button("Cancel").click()
    app.button("Run").click()
    expect(app.results.locator(".histogram h3")).to_have_text(MARKUP)
    expect(app.names().filter(has_text=MARKUP)).to_have_count(2)
    assert app.page.locator("img[src=x], b").count() == app.results.locator("img[src=x]").count() == 0


def test_a_broken_file_is_repaired_as_text_and_an_empty_report_gets_a_start(opened):
    app, _ = opened("broken", text='name = "{name}"\nsource = fleet.silver\n')
    expect(app.tab.error).to_contain_text("Line 2: This is not valid TOML")
    type_over(app.part.locator(".report-text .cm-content"), 'name = "r"\nsource = "fleet.silver"\n')
    expect(app.status).to_have_text("Empty")
    app.button("Build").click()
    expect(app.field("Source")).to_have_value("fleet.silver")
    app.button("Start from the channels").click()
    expect(app.preview.locator("h3")).to_have_text("time_at_rpm")
    app.button("Run").click()  # It has no sink.
    expect(app.results.locator('[data-name="time_at_speed"]')).to_be_visible()
    app.menu("New")
    expect(app.button("Start from the channels")).to_be_visible()


def test_every_kind_has_its_form_and_its_card(opened, server, tmp_path):
    whole = impulse.ReportDraft(FOR_EVERY_KIND)
    for kind in BUILT_IN:
        in_python(kind, server.warehouse)[0].save(path := tmp_path / f"{kind.__name__}.toml")
        draft = impulse.ReportDraft.open(path)
        [keys] = [one.keys for one in draft.items() if one.name == "x"]
        whole.add(keys[:-1], kind.__name__, **draft.get(keys) | {"name": kind.__name__})
    app, _ = opened("kinds", whole.text, text="", item="settings")
    for item in whole.items():
        if item.kind:
            app.row(item.name).click()
            expect(app.field("Name")).to_have_value(item.name)
            expect(app.preview.locator(f'[data-name="{item.name}"]')).to_be_visible()
    expect(app.status).to_have_text("Ready to run")
