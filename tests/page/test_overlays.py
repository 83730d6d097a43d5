"""An overlay's median and envelope, on the page and in the export, are those of the chosen instances."""

import zipfile

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import impulse as im
from impulse.html import write_gold_html
from tests.page.drives import data_of
from tests.support.entities import outcome_of

pytestmark = pytest.mark.filterwarnings("ignore:All-NaN")

TRIGGER = im.formula("(flag > 0).becomes_true()")


def run(fleet, instances, before, *others):
    """Record each container's rows of readings one after the other, with a trigger `before` seconds into each."""
    for container, rows in instances.items():
        length = rows.shape[1]
        bounds = [(at, at + before, at + length) for at in range(0, rows.size, length)]
        flag = [one for start, trigger, end in bounds for one in ((start, trigger, 0), (trigger, end, 1))]
        fleet.record(container, {"car": "ab"[container % 2]}, {"x": "bar"}, x=rows.ravel().tolist(), flag=flag)
    report = fleet.report(
        sink=True,
        query_engine={"solver_config": {"channel_time_unit": "s"}},
        measurement_dimensions=["container_id", "car"],
    )
    overlay = im.Overlay("Pressure", im.formula("x"), TRIGGER, f"{before}s", f"{length - before}s", step="1s")
    return outcome_of(report, overlay, *others).report


def drawn(tab, part):
    return [trace for trace in tab.traces("Pressure") if trace["meta"] == part]


def medians(tab):
    return np.array([trace["y"][:-1] for trace in drawn(tab, "median")], float)


def few_instances():
    random = np.random.default_rng(1)
    instances = {at: random.normal(10 * at, 8, (count, 6)) for at, count in enumerate([1, 2, 9, 4], 1)}
    instances[3][:4, 1] = instances[1][:, 0] = np.nan
    instances[4][2, 2] = 900
    for rows in instances.values():
        rows[:, 4] = np.nan
    return instances


def test_the_chart_follows_the_choice(fleet, browse, tmp_path):
    instances = few_instances()
    never = im.Overlay("Never", im.formula("x"), im.formula("(flag > 5).becomes_true()"), "1s", "1s")
    blank = im.Overlay("Blank", im.formula("x.where(x > 1000)"), TRIGGER, "1s", "1s")
    tab = browse(run(fleet, instances, 2, never, blank).to_html(tmp_path / "page.html"))
    assert "There are no triggers." in tab.card("Never").inner_text()
    assert "not known around 16 triggers" in tab.card("Blank").inner_text()

    def check(*groups):
        stacked = [np.vstack([instances[one] for one in group]) for group in groups]
        assert_allclose(medians(tab), [np.nanmedian(rows, axis=0) for rows in stacked], rtol=1e-14)
        for outline, rows in zip(drawn(tab, "envelope"), stacked, strict=True):
            corners = {
                (at - 2 + side, extreme(rows[:, at]))
                for at in np.flatnonzero(~np.isnan(rows).all(axis=0))
                for side in (0, 1)
                for extreme in (np.nanmin, np.nanmax)
            }
            assert set(zip(outline["x"], outline["y"], strict=True)) == {*corners, (None, None)}
            assert outline["x"].count(None) == 2  # An outline on either side of the gap.
        singles = [dict(zip(one["x"], one["y"], strict=True)) for one in drawn(tab, "instance")]
        chosen = np.vstack([instances[one] for one in sorted(sum(groups, ()))])
        assert_array_equal([list(one.values())[:-1] for one in singles], chosen)

    check((1, 2, 3, 4))
    assert all(text in tab.card("Pressure").inner_text() for text in ("16 instances. Each is a thin line", "x (bar)"))
    tab.compare("car")
    check((2, 4), (1, 3))
    tab.choose("Container 3")
    check((3,))
    tab.card("Pressure").get_by_text("Numbers").click()
    tab.page.wait_for_selector("[data-name=Pressure] tbody")
    known = instances[3][4:, 1]
    assert tab.rows("Pressure")[1] == [-1, 5, known.min(), np.median(known), known.max()]


def test_many_instances_keep_spikes_and_medians(fleet, browse, tmp_path, monkeypatch):
    for name, room in {"MAX_EXACT": 1000, "MAX_ROUNDED": 32_000}.items():
        monkeypatch.setattr(f"impulse.html.cards.overlays.{name}", room)
    random = np.random.default_rng(2)
    instances = {at: random.normal(at, 1, (count, 100)) for at, count in enumerate([400, 250, 100], 1)}
    instances[1][7, 50], instances[2][3, 52] = 1e9, -1e9
    tab = browse(run(fleet, instances, 11).to_html(tmp_path / "page.html"))
    text, times = tab.card("Pressure").inner_text(), drawn(tab, "median")[0]["x"][:-1]
    assert "750 instances. The thin lines show only 60 of them" in text and "the median is rounded" in text
    assert times == [-11, *range(-10, 89, 2)]
    assert {1e9, -1e9} <= set(drawn(tab, "envelope")[0]["y"])

    def check(*groups):
        expected = [np.median(np.vstack([instances[one] for one in group]), axis=0) for group in groups]
        assert_allclose(medians(tab), np.array(expected)[:, np.add(times, 11)], atol=0.006)  # 0.2 % of 3.

    check((1, 2, 3))
    tab.compare("car")
    check((2,), (1, 3))


def test_pooled_containers_keep_the_median(fleet, browse, tmp_path, monkeypatch):
    monkeypatch.setattr("impulse.html.cards.overlays.MAX_SLOT_CELLS", 80)
    instances = few_instances()
    tab = browse(run(fleet, instances, 2).to_html(tmp_path / "page.html"))
    tab.choose("b")
    assert_allclose(medians(tab), [np.nanmedian(np.vstack([instances[1], instances[3]]), axis=0)], rtol=1e-14)
    assert [one["text"] for one in drawn(tab, "instance")][:2] == ["Container 1, trigger 1", "Container 3, trigger 1"]


@pytest.mark.spark
def test_spark_makes_the_same_card(fleet, spark, tmp_path, monkeypatch):
    for name, room in {"MAX_EXACT": 10, "MAX_ROUNDED": 3000}.items():
        monkeypatch.setattr(f"impulse.html.cards.overlays.{name}", room)
    random = np.random.default_rng(3)
    run(fleet, {at: random.normal(at, 1, (count, 100)) for at, count in enumerate([30, 21, 4], 1)}, 11)
    pages = (
        write_gold_html("fleet.gold.r", tmp_path / f"{at}.html", spark=session, warehouse=fleet.warehouse)
        for at, session in enumerate([None, spark])
    )
    ours, sparks = (data_of(page)["pages"][0]["cards"][0] for page in pages)
    assert len(ours["edges"]) == 52 and "rises" in ours["values"]
    assert repr(sparks) == repr(ours)  # NaN equals nothing.


def test_the_export_has_the_curves_and_the_instances(fleet, command, tmp_path):
    run(fleet, instances := few_instances(), 2)
    command("export fleet.gold.r -o out")
    rows, curves = np.vstack(list(instances.values())), pl.read_csv(tmp_path / "out" / "Pressure.csv")
    assert curves.columns == ["offset_s", "instances", "lowest", "median", "highest"]
    reduced = [reduce(rows, axis=0) for reduce in (np.nanmin, np.nanmedian, np.nanmax)]
    assert_allclose(curves.to_numpy().T, [range(-2, 4), np.isfinite(rows).sum(axis=0), *reduced], rtol=1e-14)
    stored = pl.read_csv(tmp_path / "out" / "overlay_fact.csv").sort("container_id", "instance", "cell")
    assert_array_equal(stored["value"], rows.ravel())
    assert set(stored["name"]) == {"Pressure"}
    command("export fleet.gold.r -o out.xlsx")
    sheets = zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/workbook.xml").decode()
    assert '"Pressure"' in sheets and "overlay_fact" not in sheets
