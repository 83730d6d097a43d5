"""Suggested bins, previews and runs have the numbers that the readings give."""

import shutil

import polars as pl
import pytest

import impulse
from tests.app.logs import ingest
from tests.draft.support import HEAD, files_in, seconds_in_bins

PAGE = ("pages", 0, "aggregations")
EDGES = [0, 50, 100, 150]
FAST = '[[events]]\nkind = "BasicEvent"\nname = "fast"\nexpr = "speed > 100"\n'


def with_histogram(warehouse, formula="speed", kind="HistogramDuration", head=HEAD):
    draft = impulse.ReportDraft(f"{head}{FAST}[[pages]]\n", warehouse=warehouse)
    item = draft.add(PAGE, kind, base_expr=formula, bins=EDGES)
    return draft, item, next(one for one in draft.fields(item) if one.label == "Bins")


def totals(report):
    return (
        report.table("histogram_fact")
        .group_by("bin_id")
        .agg(pl.sum("hist_value"))
        .sort("bin_id")["hist_value"]
        .to_list()
    )


@pytest.fixture
def own(drives, tmp_path):
    return shutil.copytree(drives, tmp_path / "warehouse")


@pytest.mark.parametrize(
    ("formula", "kind", "among", "bins"),
    [
        ("rpm", "HistogramDuration", [3], "800 to 3400 step 200"),  # Of all drives: 800 to 3400.
        ("rpm * 1", "HistogramDuration", [3], "900 to 1300 step 20"),
        ("rpm", "RainflowHistogram", None, "0 to 2600 step 200"),
        ("600 / speed", "HistogramDuration", [1], "5 to 20 step 1"),  # Infinite at a standstill.
    ],
)
def test_suggested_bins(drives, formula, kind, among, bins):
    draft, _, field = with_histogram(drives, formula, kind)
    assert draft.suggest_bins(field, among) == bins


def test_a_rare_spike_of_a_formula_does_not_stretch_the_bins(tmp_path):
    ingest(tmp_path, "a.csv", speed=[*[10, 30] * 300, 9000, 10, 10])
    draft, _, field = with_histogram(tmp_path / "warehouse", "speed * 1")
    assert draft.suggest_bins(field) == "10 to 30 step 1"


def test_a_preview_takes_a_few_recordings_and_writes_nothing(drives):
    draft, item, _ = with_histogram(drives)
    draft.add(PAGE, "Limit", condition="broken(")
    before = files_in(drives)
    assert totals(draft.preview(item).report) == seconds_in_bins(EDGES)
    assert totals(draft.preview(item, count=2).report) == seconds_in_bins(EDGES, ["a.csv", "c.csv"])
    draft.set(("where",), 'metric("container_id") > 1')
    preview = draft.preview(item, among=[1, 2])
    assert (totals(preview.report), preview.population) == (seconds_in_bins(EDGES, ["b.csv"]), 2)
    assert files_in(drives) == before
    with pytest.raises(impulse.DataError, match="No chosen recording passes"):
        draft.preview(item, among=[1])
    draft.set(("where",), "metric(")
    with pytest.raises(impulse.DefinitionError):
        draft.preview(item)


def test_a_preview_prefers_recordings_that_have_the_channel(own, tmp_path):
    ingest(tmp_path, "d.csv", rare=[1, 2, 3])
    draft, item, _ = with_histogram(own, "rare")
    assert draft.preview(item, count=2).recordings["file_name"].to_list() == ["d.csv"]


@pytest.mark.parametrize(
    ("formula", "cards"),
    [
        ("speed / 3.6", ["histogram", "statistics"]),
        ("speed > 1", ["event"]),
        ("speed.rising_edges()", ["event"]),
        ("speed.max()", ["kpis"]),
        ("speed.max() > 1", ["kpis"]),
        ("speed.where(speed.rising_edges())", ["kpis"]),
    ],
)
def test_a_signal_of_any_type_has_a_preview(drives, formula, cards):
    data = impulse.ReportDraft(f'{HEAD}signals.s = "{formula}"', warehouse=drives).preview(("signals", "s")).page.data
    assert [
        one["kind"] for one in [*data["events"], *(one for page in data["pages"] for one in page["cards"])]
    ] == cards


def test_an_empty_report_is_filled_as_by_init_and_keeps_its_settings(own):
    draft = impulse.ReportDraft.new("fleet.silver", warehouse=own)
    assert (draft.items(), draft.mistakes()) == ([], [])
    draft.set(("name",), "mine")
    draft.add_starter()
    assert {"speed", "high_rpm", "time_at_speed"} < {one.name for one in draft.items()}
    assert draft.check().plan.report == "mine"
    draft.report().run()
    assert (draft.sink, impulse.ReportDraft.new("fleet.silver", warehouse=own).sink) == (
        "fleet.gold.report",
        "fleet.gold.report_2",
    )


def test_a_stopped_run_leaves_gold_whole_and_the_plan_tells_what_is_left(own):
    draft, item, _ = with_histogram(own)
    draft.report().run()
    before = draft.results().data
    draft.set((*item, "bins"), [0, 100, 150])
    assert draft.check().plan.lines() == ["Time histogram: bins changed"]
    with impulse.Watch() as watch, pytest.raises(impulse.StoppedError):
        watch.stop()
        draft.report().run()
    assert draft.results().data == before
    with impulse.Watch() as watch:
        (report := draft.report()).run()
    assert (watch.done, watch.total, totals(report)) == (3, 3, seconds_in_bins([0, 100, 150]))
    assert draft.check().plan.up_to_date
    draft.set(("name",), "another")
    assert draft.check().plan.other_owners == ["the report 'r'"]


def test_a_row_of_the_page_leads_to_its_signals(own):
    draft, item, _ = with_histogram(own, "rpm")
    draft.set((*item, "event"), "fast")
    draft.report().run()
    page = draft.results()
    event, histogram = page.data["events"][0]["key"], page.data["pages"][0]["cards"][0]["key"]
    assert page.place(event, "Container 2", 3, 1) == impulse.InstancePlace(2, -2, 9, ["speed > 100", "speed"])
    assert page.place(histogram, "Container 1", None, None).formulas == ["rpm", "speed > 100", "speed"]
    draft.set(("events", 0, "expr"), "rpm > 1")
    assert draft.results().place(event, "Container 2", 3, 1).formulas == ["speed"]
