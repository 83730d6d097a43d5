"""Spectra on the page and in the export are SciPy's, pooled over the chosen containers."""

import zipfile

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import impulse as im
from impulse.html import write_gold_html
from tests.page.drives import data_of
from tests.support.entities import outcome_of
from tests.support.vibration import pooled, rows_at

X, RANDOM = im.formula("x"), np.random.default_rng(0)
# By container: its car, its rate and its readings. The last is too short for a segment.
LOGS = {
    at: (car, rate, RANDOM.normal(9, at, count))
    for at, (car, rate, count) in enumerate(
        [("a", 200, 9000), ("a", 200, 1300), ("b", 200, 2000), ("b", 50, 900), ("b", 200, 30)], 1
    )
}


def run(fleet, *others):
    for container, (car, rate, values) in LOGS.items():
        fleet.record(container, {"car": car, "time_unit": "ns"}, {"x": "m/s²"}, x=rows_at(rate, values))
    report = fleet.report(sink=True, measurement_dimensions=["container_id", "car"])
    return outcome_of(report, im.Spectrum("Housing", X, "0.5Hz"), *others).report


def expected(*containers):
    """Return the density and the segments at each line."""
    power, weight = np.zeros((2, 201))
    for _, rate, values in map(LOGS.get, containers):
        _, density, segments = pooled([values], rate, 2 * rate)
        power[: len(density)] += density * segments
        weight[: len(density)] += segments
    return power[weight > 0] / weight[weight > 0], weight[weight > 0]


def check_figures(tab, *groups):
    curves = [expected(*group) for group in groups]
    figures = [
        (len(group), weight[0], np.sqrt(density.sum() / 2))
        for group, (density, weight) in zip(groups, curves, strict=True)
    ]
    assert_allclose([(row[-4], row[-3], row[-1]) for row in tab.rows("Housing")], figures, rtol=1e-6)


def check(tab, *groups):
    check_figures(tab, *groups)
    for trace, row, group in zip(tab.traces("Housing"), tab.rows("Housing"), groups, strict=True):
        density = expected(*group)[0][1:]
        assert_allclose([trace["x"], trace["y"]], [np.arange(1, len(density) + 1) / 2, density], rtol=1e-6)
        assert row[-2] == (density.argmax() + 1) / 2


def test_the_chart_follows_the_choice(fleet, browse, tmp_path):
    others = im.Spectrum("Fine", X, "0.01Hz"), im.Spectrum("Still", X * 0, values_unit="<b>g</b>")
    tab = browse(run(fleet, *others).to_html(tmp_path / "page.html"))
    assert "None of the 5 containers has a whole segment of 1 min 40 s." in tab.card("Fine").inner_text()
    assert all(text in tab.card("Still").inner_text() for text in ("The density is zero", "<b>g</b>"))
    check(tab, (1, 2, 3, 4))
    for text in ("Density ((m/s²)²/Hz)", "1 of 5 containers has no whole segment of 2 s", "Above 25 Hz"):
        assert text in tab.card("Housing").inner_text()
    chart = tab.card("Housing").locator(".chart")
    assert chart.evaluate("({layout}) => [layout.xaxis.type, layout.yaxis.type]") == ["log", "log"]
    tab.compare("car")
    check(tab, (1, 2), (3, 4))
    tab.choose("Container 4")
    check(tab, (4,))
    assert not any(text in tab.card("Housing").inner_text() for text in ("left out", "Above"))
    tab.card("Housing").get_by_text("Numbers").click()
    tab.page.wait_for_selector("[data-name=Housing] details tbody")
    assert_allclose(tab.rows("Housing", "details"), np.c_[np.arange(50) / 2, expected(4)[0][:50]], rtol=1e-6)
    tab.choose("Container 5")
    assert "The container has no whole segment" in tab.card("Housing").inner_text()


@pytest.fixture
def little_room(monkeypatch):
    def leave(numbers):
        monkeypatch.setattr("impulse.html.cards.spectra.MAX_NUMBERS", numbers)
        monkeypatch.setattr("impulse.html.cards.spectra.MIN_BANDS", 30)

    return leave


@pytest.mark.parametrize(("room", "slots"), [(210, 4), (100, 2)])
def test_a_page_with_little_room_joins_lines_and_keeps_the_rms(fleet, browse, tmp_path, little_room, room, slots):
    little_room(room)
    page = run(fleet).to_html(tmp_path / "page.html")
    [card] = data_of(page)["pages"][0]["cards"]
    assert 0.8 * room < len(card["bySlot"]["roots"]) <= room and len(card["bySlot"]["slot"]) == slots
    tab = browse(page)
    (check if room > 201 else check_figures)(tab, (1, 2, 3, 4))  # The whole fleet has all its lines if they fit.
    tab.compare("car")
    check_figures(tab, (1, 2), (3, 4))
    assert "neighbouring lines are averaged" in tab.card("Housing").inner_text()
    bands = np.split(expected(3, 4)[0], card["bySlot"]["edges"][1:-1])
    assert_allclose(tab.traces("Housing")[1]["y"], [band.mean() for band in bands[1:]], rtol=1e-6)


@pytest.mark.spark
def test_spark_makes_the_same_card(fleet, spark, tmp_path, little_room):
    little_room(210)
    run(fleet)
    pages = (
        write_gold_html("fleet.gold.r", tmp_path / f"{at}.html", spark=session, warehouse=fleet.warehouse)
        for at, session in enumerate([None, spark])
    )
    ours, sparks = (data_of(page)["pages"][0]["cards"][0] for page in pages)
    assert ours["totals"] == sparks["totals"]
    for part in ("bySlot", "ofAll"):
        for name, numbers in ours[part].items():
            assert_allclose(sparks[part][name], numbers, rtol=1e-6)


def test_the_export_has_the_pooled_curves(fleet, command, tmp_path):
    run(fleet, im.Spectrum("Filtered", X.despike("1s", 9).highpass(2)), im.Spectrum("Squared", X * X))
    command("export fleet.gold.r -o out")
    units = [set(pl.read_csv(tmp_path / "out" / f"{name}.csv")["density_unit"]) for name in ("Filtered", "Squared")]
    assert units == [{"(m/s²)²/Hz"}, {None}]
    curve = pl.read_csv(tmp_path / "out" / "Housing.csv")
    assert_allclose(curve["frequency", "density", "segments"].to_numpy().T, [np.arange(201) / 2, *expected(1, 2, 3, 4)])
    assert (curve["containers"].to_list(), set(curve["density_unit"])) == ([4] * 51 + [3] * 150, {"(m/s²)²/Hz"})
    assert len(pl.read_csv(tmp_path / "out" / "spectrum_fact.csv").filter(name="Housing")) == 3 * 201 + 51
    command("export fleet.gold.r -o cars --by car")
    assert_allclose(pl.read_csv(tmp_path / "cars" / "Housing.csv").filter(car="b")["density"], expected(3, 4)[0])
    command("export fleet.gold.r -o out.xlsx")
    sheets = zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/workbook.xml").decode()
    assert '"Housing"' in sheets and "spectrum_fact" not in sheets
