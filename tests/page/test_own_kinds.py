"""Kinds that a user defines are run, drawn and exported by what they declare, with no code of ours that knows them."""

import json

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import impulse as im
from tests.page.drives import data_of
from tests.support.entities import channels, outcome_of

NAMES = pa.schema({"visual_id": "i4", "report_id": "i4", "name": "string", "definition_hash": "i8"})


class Extremes(im.Aggregation):
    """The highest reading of each instance. It declares no view, and its tables follow no convention."""

    kind, dimension_table, dimension_columns, fact_table = "EXTREMES", "extreme_names", NAMES, "extremes"
    fact_columns = pa.schema({"event_instance_id": "i8", "label": "string", "slot": "f8", "long": "i8"})

    def __init__(self, name, signal, event=None, desc=None):
        super().__init__(name, [signal], event, desc)

    def aggregate(self, context, container, signals, instances):
        spans = zip(instances.starts, instances.ends, strict=True)
        peaks = [signals[0].where(im.Intervals([start], [end])).max() for start, end in spans]
        return {"event_instance_id": instances.ids, "label": "<b>peak", "slot": peaks, "long": 2**60 + 1}


class Steps(im.Aggregation):
    """Each reading by its place, for whichever view it is given."""

    kind, dimension_table, dimension_columns, fact_table = "STEPS", "steps_dimension", NAMES, "steps_fact"
    fact_columns = pa.schema({"at": "i4", "odd": "i4", "reading": "f8", "share": "f8", "status": "string"})

    def __init__(self, name, signal, shown):
        super().__init__(name, [signal])
        self.shown = shown

    def parameters(self, context):
        return {}

    def view(self, context):
        return self.shown

    def aggregate(self, context, container, signals, instances):
        values = signals[0].values
        at, status = np.arange(len(values)), ["pass" if one < 9 else "fail" for one in values]
        return {"at": at, "odd": at % 2, "reading": values, "share": float(container.id), "status": status}


AT, READING = im.ViewAxis("at", [0, 1, 2, np.inf], "Place"), im.ViewValue("reading", "Reading", "V")


@pytest.fixture
def report(fleet):
    fleet.record(1, x=[1, 8, 2])
    fleet.record(7, x=[5, 0, 6])
    return fleet.report(sink=True, incremental={"enabled": True})


def run_every_view(report):
    [x], page = channels(report, "x"), im.Page(2, title="<i>Own</i> kinds")
    report.add_event(high := im.BasicEvent("high", x > 3))
    report.add_page(page)
    page.add_aggregation(Extremes("extremes", x, high, "Why"))
    for name, view in {
        "bars": im.BarsView(AT, READING),
        "map": im.HeatMapView(AT, im.ViewAxis("odd", [0, 1, 2]), READING),
        "curve": im.CurveView(im.ViewAxis("at"), READING),
        "weighted": im.CurveView(im.ViewAxis("at"), READING, weight="share"),
        "table": im.TableView(["reading"], {"reading": "V"}),
    }.items():
        page.add_aggregation(Steps(name, x, view))
    report.run()


def test_own_kinds_are_drawn_and_exported_from_gold_alone(report, command, browse, tmp_path):
    run_every_view(report)
    command("html fleet.gold.r -o page.html")
    tab = browse(tmp_path / "page.html")
    assert tab.page.inner_text("#page-2 h2") == tab.page.inner_text("[href='#page-2']") == "<i>Own</i> kinds"
    assert [row[:5] for row in tab.rows("extremes")] == [
        ["Container 1", 1, 1, "<b>peak", 8],
        ["Container 7", 0, 1, "<b>peak", 5],
        ["Container 7", 2, 1, "<b>peak", 6],
    ]
    assert all(text in tab.card("extremes").inner_text() for text in ("Why", "During high", str(2**60 + 1)))
    assert tab.traces("bars")[0]["y"] == [6, 8, 8]
    assert tab.traces("map")[0]["z"] == [[6, None, 8], [None, 8, None]]
    assert tab.traces("curve")[0]["y"] == [3, 4, 4]
    assert tab.traces("weighted")[0]["y"] == [(1 + 7 * 5) / 8, 8 / 8, (2 + 7 * 6) / 8]
    tab.choose("Container 7")
    assert (tab.traces("curve")[0]["y"], [row[1] for row in tab.rows("table")]) == ([5, 0, 6], [0, 5, 6])

    command("export fleet.gold.r -o out")
    rows = pl.read_csv(tmp_path / "out" / "extremes.csv").sort("container_id", "start_ts")
    assert rows["name", "start_ts", "slot"].rows() == [("extremes", 1, 8), ("extremes", 0, 5), ("extremes", 2, 6)]


@pytest.mark.filterwarnings("ignore:Last-modified")
def test_an_own_kind_goes_through_a_report_file_and_back(report, fleet, command, tmp_path):
    [x], page = channels(report, "x"), im.Page(1, title="Own")
    report.add_event(high := im.BasicEvent("high", x > 3))
    page.add_aggregation(extremes := Extremes("extremes", x * 2, high))
    report.add_page(page)
    extremes.description = "Set later"
    report.save(tmp_path / "own.toml")
    loaded = im.Report.load(tmp_path / "own.toml", warehouse=fleet.warehouse)
    loaded.run()
    assert report.plan().up_to_date
    [shown] = data_of(loaded.to_html(tmp_path / "page.html"))["pages"]
    [card] = shown["cards"]
    assert (shown["title"], card["description"], card["columns"][1]["values"]) == ("Own", "Set later", [16, 10, 12])
    command("export fleet.gold.r -o out --table extremes")
    assert sorted(pl.read_csv(tmp_path / "out" / "extremes.csv")["slot"]) == [10, 12, 16]


@pytest.mark.spark
def test_spark_adds_up_the_same_cards(report, fleet, spark, tmp_path):
    run_every_view(report)
    on_spark = im.write_gold_html("fleet.gold.r", tmp_path / "spark.html", spark=spark, warehouse=fleet.warehouse)
    cards = [data_of(page)["pages"] for page in (on_spark, report.to_html(tmp_path / "page.html"))]
    assert json.dumps(cards[0]) == json.dumps(cards[1])  # As text, in which NaN equals NaN.


@pytest.mark.filterwarnings("ignore:Last-modified")
def test_another_view_or_title_is_stored_and_recomputes_nothing(report, tmp_path):
    steps = Steps("s", *channels(report, "x"), None)
    outcome_of(report, steps)
    steps.shown, report.pages[0].title = im.BarsView(AT, READING), "Later"
    report.run()
    assert report.summary.up_to_date
    [page] = data_of(report.to_html(tmp_path / "page.html"))["pages"]
    assert (page["title"], page["cards"][0]["kind"]) == ("Later", "histogram")
    json.dumps(report.sink.read_state()[1].description, allow_nan=False)  # An infinite edge is still plain JSON.


@pytest.mark.parametrize(("limit", "status"), [(9, 0), (7, 1)])
def test_own_verdicts_decide_the_exit_code(report, fleet, command, tmp_path, limit, status):
    script = f"""
import impulse, pyarrow as pa

class Below(impulse.Aggregation):
    kind, dimension_table, fact_table = "BELOW", "below_names", "below"
    dimension_columns = pa.schema({dict(zip(NAMES.names, map(str, NAMES.types), strict=True))})
    fact_columns = pa.schema({{"status": "string"}})

    def view(self, context):
        return impulse.VerdictsView("x stays low")

    def aggregate(self, context, container, signals, instances):
        return {{"status": "pass" if signals[0].max() < {limit} else "fail"}}

report, page = impulse.Report("r", config={fleet.config(sink=True)}), impulse.Page(1)
page.add_aggregation(Below("low", [report.query.channel(channel_name="x")]))
report.add_page(page)
"""
    (tmp_path / "own.py").write_text(script)
    assert f"{2 - status} of 2 passed" in command("run own.py --check --html page.html", status)
    [card] = data_of(tmp_path / "page.html")["limits"]
    assert (card["condition"], card["missed"]["label"]) == ("x stays low", ["Container 1"] * status)


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ("bars", "must return one of 'BarsView'"),
        (im.EventView(), "must return one of 'BarsView'"),
        (im.TableView(["raeding"]), "steps_fact lacks. Did you mean 'reading'"),
        (im.CurveView(im.ViewAxis("status"), READING), "needs numbers in the column 'status'"),
        (im.BarsView(im.ViewAxis("at"), READING), "needs edges"),
    ],
)
def test_a_view_that_does_not_fit_is_refused_before_the_run(report, fleet, view, message):
    with pytest.raises(im.DefinitionError, match=f"Steps 's': .*{message}"):
        outcome_of(report, Steps("s", *channels(report, "x"), view))
    assert not fleet.path("r_steps_fact", "gold").exists()


def test_a_bin_that_the_view_lacks_is_not_left_out_in_silence(report, tmp_path):
    outcome_of(report, Steps("s", *channels(report, "x"), im.BarsView(im.ViewAxis("at", [0, 1, 2]), READING)))
    with pytest.raises(im.DataError, match=r"steps_fact\.at must be from 0 to 1"):
        report.to_html(tmp_path / "page.html")


def test_long_tables_and_curves_are_cut_down(fleet, tmp_path):
    fleet.record(1, x=(np.arange(60_000) % 2).tolist())
    [x] = channels(report := fleet.report(), "x")
    outcome_of(report, Steps("table", x, None), Steps("curve", x, im.CurveView(im.ViewAxis("at"), READING)))
    table, curve = data_of(report.to_html(tmp_path / "page.html"))["pages"][0]["cards"]
    assert (len(table["rows"]["label"]), list(table["totals"]["count"])) == (5000, [60_000])
    assert [len(curve["points"]["x"]), sum(curve["points"]["weight"]), sum(curve["points"]["y"])] == [
        50_000,
        60_000,
        30_000,
    ]
