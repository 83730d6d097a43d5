"""States on the page and in the export: pooled by label, whatever each container's codes are."""

import polars as pl
import pytest

import impulse as im
from impulse.html import write_gold_html
from tests.page.drives import data_of
from tests.support.entities import outcome_of

ODD = "=<b>$1$"
LOGS = {  # A reading a second, of which the last has no length.
    "a1": ["Run", "Run", "Off", "Run", ODD, ODD, "Off"],
    "a2": ["Off", "Run", "Run", "Run", "Off"],
    "b1": ["Run", "Run", "Run"],
    "c1": None,
}


@pytest.fixture
def report(fleet):
    for name, modes in LOGS.items():
        log = pl.DataFrame({"time [s]": range(len(modes or "ab")), "speed": 1} | ({"mode": modes} if modes else {}))
        im.ingest({name: log}, "fleet.silver", warehouse=fleet.warehouse, tags={"car": f"car-{name[0]}"})
    report = fleet.report(sink=True, measurement_dimensions=["container_id", "car"])
    mode, classes = im.formula("mode"), im.formula("speed.classify([0, 1, 2, 3], ['z', 'y', 'x'])")
    mixed = im.StateDuration("Classes", im.formula("choose(mode == 'Run', 2, 0).classify([0, 1, 3], ['z', 'y'])"))
    never = im.Transitions("Never", classes)
    unknown = im.Transitions("Unknown", mode.stable("1h"))
    odd = im.BasicEvent("odd", mode == ODD)
    return outcome_of(
        report, im.StateDuration("Time", mode), im.Transitions("Changes", mode), mixed, never, unknown, odd
    ).report


def labels(tab, name):
    return tab.card(name).locator(".chart").first.locator(".ytick text").all_text_contents()


def test_the_charts_follow_the_choice(report, browse, tmp_path):
    tab = browse(report.to_html(tmp_path / "page.html"))
    assert (labels(tab, "Time"), labels(tab, "Changes")) == ([ODD, "Off", "Run"],) * 2
    assert labels(tab, "Classes") == ["z", "y"]
    assert [one["x"] for one in tab.traces("Time")] == [[2, 2, 8]]
    assert tab.traces("Changes")[0]["z"] == [[None, 1, None], [None, None, 2], [1, 2, None]]
    assert "12 s in all. 1 container has no data." in tab.card("Time").inner_text()
    assert "There are no changes." in tab.card("Never").inner_text()
    [trace] = tab.traces("odd")
    assert (trace["mode"], set(trace["y"])) == ("lines", {"Off", "Run", "=&lt;b&gt;&#36;1&#36;", None})

    tab.compare("car")
    assert [one["x"] for one in tab.traces("Time")] == [[2, 2, 6], [0, 0, 2], [None] * 3]
    assert all(text in tab.card("Changes").inner_text() for text in ("There are no changes.", "There is no data."))
    tab.shares()
    tab.card("Changes").get_by_text("Numbers").click()
    tab.page.wait_for_selector("[data-name=Changes] tbody")
    assert tab.rows("Changes")[1][:3] == ["Off", "Run", 2 / 6]
    assert tab.traces("Time")[0]["x"] == [20, 20, 60]
    tab.choose("car-b")
    assert (labels(tab, "Time"), tab.traces("Time")[0]["x"]) == (["Run"], [100])
    tab.choose("car-c")
    assert "There is no data." in tab.card("Time").inner_text()


def test_the_smallest_of_many_states_are_shown_as_one(report, browse, tmp_path, monkeypatch):
    monkeypatch.setattr("impulse.html.cards.labels.MAX_LABELS", 1)
    tab = browse(report.to_html(tmp_path / "page.html"))
    assert (labels(tab, "Time"), tab.traces("Time")[0]["x"]) == (["Run", "(2 more)"], [8, 4])
    assert tab.traces("Changes")[0]["z"] == [[None, 2], [3, 1]]


def test_the_export_has_them_pooled_and_cuts_have_the_texts(report, command, tmp_path):
    command("export fleet.gold.r --format parquet -o out")
    time, changes = (pl.read_parquet(tmp_path / f"out/{name}.parquet") for name in ("Time", "Changes"))
    assert time.rows() == [
        (ODD, 2, pytest.approx(2 / 12)),
        ("Off", 2, pytest.approx(2 / 12)),
        ("Run", 8, pytest.approx(8 / 12)),
    ]
    assert changes.columns == ["from_state", f"to {ODD}", "to Off", "to Run"]
    assert changes.rows() == [(ODD, 0, 1, 0), ("Off", 0, 0, 2), ("Run", 1, 2, 0)]
    assert pl.read_parquet(tmp_path / "out/Unknown.parquet").is_empty()
    command("export fleet.gold.r --format parquet --by car --table Time -o cars")
    cars = pl.read_parquet(tmp_path / "cars/Time.parquet").filter(state="Run")
    assert cars.rows() == [("car-a", "Run", 6, 0.6), ("car-b", "Run", 2, 1)]
    command("export fleet.gold.r --event odd --margin 1s -o cuts")
    assert pl.read_csv(next(tmp_path.glob("cuts/odd*.csv")))["mode"].to_list() == ["Run", f"'{ODD}", "Off"]


@pytest.mark.spark
def test_spark_makes_the_same_cards(report, fleet, spark, tmp_path, monkeypatch):
    monkeypatch.setattr("impulse.html.cards.labels.MAX_LABELS", 2)
    pages = (
        write_gold_html("fleet.gold.r", tmp_path / f"{at}.html", spark=session, warehouse=fleet.warehouse)
        for at, session in enumerate([None, spark])
    )
    ours, sparks = (data_of(page)["pages"][0]["cards"] for page in pages)
    assert ours == sparks and ours[0]["labels"][-1] == "(1 more)"
