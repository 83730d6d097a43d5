"""Scaled figures and profiles on the page and in the export, against arithmetic on gold."""

import openpyxl
import polars as pl
import pytest

from impulse.cli.main import main
from impulse.html import containers
from tests.support.fleet import Fleet
from tests.support.lifetimes import DAMAGE, DRIVES, KM, TARGET, lifetime_report, record_drives

COUNTING = [1, 2, 3, 7]  # They have a load and a distance.
FACTOR = TARGET / sum(KM[number] for number in COUNTING)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    record_drives(fleet := Fleet(tmp_path_factory.mktemp("warehouse")))
    (report := lifetime_report(fleet)).run()
    report.fleet = fleet
    return report


def facts(report, table, name):
    [entity] = [one for one in report.pages[0].aggregations if one.name == name]
    return report.fleet.gold(table).filter(visual_id=entity.get_id())


def scaled_bins(report, name, numbers):
    rows = facts(report, "histogram_fact", name).filter(pl.col("container_id").is_in(numbers))
    km = facts(report, "exposure_fact", "Distance").filter(pl.col("container_id").is_in(numbers))["exposure"].sum()
    return pytest.approx(
        (rows.group_by("bin_id").agg(pl.sum("hist_value")).sort("bin_id")["hist_value"] / km * TARGET).to_list()
    )


def switch(tab, label):
    tab.page.get_by_label(label, exact=True).check()
    tab.settle()


@pytest.mark.parametrize("slots", [2500, 4], ids=["each container", "pooled"])
def test_the_switch_scales_what_adds_up(report, browse, tmp_path, monkeypatch, slots):
    monkeypatch.setattr(containers, "MAX_SLOTS", slots)
    tab = browse(report.to_html(tmp_path / "page.html"))
    assert (tab.figure("Measured", "Distance"), tab.figure("Containers", "Distance")) == (sum(KM.values()), 7)
    assert tab.traces("cycles")[0]["y"] == [2, 2.5]
    unscaled = {name: tab.rows(name) or tab.traces(name) for name in ("levels", "profile", "profile map")}

    switch(tab, "Per 300,000 km")
    for name in ("cycles", "crossings", "time"):
        assert tab.traces(name)[0]["y"] == scaled_bins(report, name, COUNTING)
        assert "Scaled from 260 km in 4 containers. Left out: 4 containers" in tab.card(name).inner_text()
    assert tab.card("cycles").locator(".ytitle").text_content() == "Cycles per 300,000 km"
    assert f"In no bin: {int(FACTOR):,} h 51 min (7.14 %) above 200 Nm" in tab.card("time").inner_text()
    assert tab.traces("map")[0]["z"] == [pytest.approx([12 * FACTOR, FACTOR])]
    assert tab.traces("states")[0]["x"] == pytest.approx([10 * FACTOR, 4 * FACTOR])
    assert tab.traces("changes")[0]["z"] == [[None, pytest.approx(4 * FACTOR)], [pytest.approx(4 * FACTOR), None]]
    assert tab.rows("peaks", ".scaled") == [
        pytest.approx(["Instances", 4 * FACTOR, 4, 260, 4, 4]),
        pytest.approx(["Total time", 14_400 * FACTOR, 14_400, 260, 4, 4]),
    ]
    assert [row[:2] + row[-1:] for row in tab.rows("damage", ".scaled")] == [
        pytest.approx(["load: pseudo_damage", DAMAGE * FACTOR, 4]),
        pytest.approx(["load: equivalent_load", (DAMAGE * FACTOR / 1000) ** (1 / 3), 4]),
        ["speed: pseudo_damage", 0, 1],
        ["speed: equivalent_load", 0, 1],
    ]
    assert [row[0] for row in tab.rows("numbers", ".scaled")] == ["peaks", "km"]
    for name, before in unscaled.items():
        assert str(tab.rows(name) or tab.traces(name)) == str(before)
        assert "Not scaled" in tab.card(name).inner_text()

    tab.compare("vehicle")
    drawn = {one["name"]: one["y"] for one in tab.traces("cycles")}
    assert drawn == {"car": scaled_bins(report, "cycles", [2]), "van": scaled_bins(report, "cycles", [1, 3])}
    assert [one["z"][0][1] for one in tab.traces("changes")] == pytest.approx([TARGET / 150, 2 * TARGET / 110])
    assert f"{8 * FACTOR:,.0f} changes in all" in tab.card("changes").inner_text()
    assert "Nothing can be scaled for bus, rig." in tab.card("cycles").inner_text()
    assert f"{4 * FACTOR:,.0f} cycles in all bins" in tab.card("cycles").inner_text()
    assert [row[1:3] for row in tab.rows("peaks", ".scaled")[:4]] == [
        ["bus", None],
        ["car", TARGET / KM[2]],
        ["rig", None],
        ["van", pytest.approx(2 * TARGET / (KM[1] + KM[3]))],
    ]
    tab.choose("car")
    switch(tab, "Per 8,000 h")  # The car with no speed now counts.
    assert tab.traces("cycles")[0]["y"] == pytest.approx([0, 1.5 / 5 * 8000])
    tab.choose("bus")
    assert "nothing to scale" in tab.card("cycles").inner_text()


def pooled(report, table, name, keys, vehicle=None):
    numbers = [number for number, drive in DRIVES.items() if vehicle in (None, drive[0])]
    rows = facts(report, table, name).filter(pl.col("container_id").is_in(numbers)).group_by(keys)
    mean = (pl.sum("integral") / pl.sum("duration")).fill_nan(None).alias("mean")
    return rows.agg(mean, pl.min("min"), pl.max("max"), pl.sum("duration")).sort(keys)


def test_profiles_pool_the_chosen_containers(report, browse, tmp_path):
    tab = browse(report.to_html(tmp_path / "page.html"))
    band, line = tab.traces("profile")
    assert line["y"] == pooled(report, "profile_fact", "profile", "bin_id")["mean"].to_list() == [50, 7, None]
    assert list(zip(band["x"], band["y"], strict=True))[:8] == [
        *[(0, 200), (1, 200), (1, 7), (2, 7)],
        *[(2, 7), (1, 7), (1, 0), (0, 0)],
    ]
    assert "In no bin: 3 h (21.4 %) above 45 km/h" in tab.card("profile").inner_text()
    tab.card("time").get_by_text("Numbers").click()
    cells = tab.card("time").locator("td:first-child")
    cells.first.wait_for()
    assert cells.all_text_contents()[:2] == ["0 up to 100 Nm", "over 100 up to 200 Nm"]

    for label, column in (("Mean", "mean"), ("Greatest", "max"), ("Least", "min")):
        tab.card("profile map").get_by_label(label).check()
        expected = pooled(report, "profile2d_fact", "profile map", ["y_bin_id", "x_bin_id"])[column].to_list()
        assert [cell for row in tab.traces("profile map")[0]["z"] for cell in row] == pytest.approx(expected)
    tab.compare("vehicle")
    lines = {one["name"]: one["y"] for one in tab.traces("profile") if one["meta"] == "mean"}
    assert lines == {one: pooled(report, "profile_fact", "profile", "bin_id", one)["mean"].to_list() for one in lines}
    assert len(lines) == 4
    assert tab.traces("profile map")[-1]["z"] == [[0, 14], [400, None]]  # Still the least, now of the vans.
    tab.card("profile").get_by_text("Numbers").click()
    tab.card("profile").locator("td").first.wait_for()
    assert [row[-4:] for row in tab.rows("profile")] == [[60, 0, 200, 18_000], [7, 7, 7, 10_800], [None] * 4]


def export(report, folder, *options, status=0):
    line = ["export", "fleet.gold.r", "-o", str(folder), "--warehouse", str(report.fleet.warehouse), *options]
    assert main(line) == status


def test_the_export_scales_per_group(report, tmp_path):
    export(report, tmp_path, "--exposure", "Distance", "--by", "vehicle")
    names = ["changes", "crossings", "cycles", "damage", "in_peaks", "map", "numbers", "peaks", "states", "time"]
    assert sorted(path.name for path in tmp_path.iterdir()) == [f"scaled_{name}.csv" for name in names]
    rows = pl.read_csv(tmp_path / "scaled_cycles.csv").drop_nulls("bin_id")
    assert rows.filter(vehicle="van")["scaled"].to_list() == scaled_bins(report, "cycles", [1, 3])
    assert rows.filter(vehicle="bus")["measured", "scaled", "left_out"].rows() == [(None, None, 1)] * 2
    cells = pl.read_csv(tmp_path / "scaled_map.csv").filter(vehicle="car")
    assert cells["x_bin_name", "scaled"].rows() == [("0.0-150.0", 4000), ("150.0-250.0", 0), ("outside", 2000)]

    export(report, tmp_path / "one.xlsx", "--exposure", "Hours", "--table", "peaks")
    header, first, _ = openpyxl.load_workbook(tmp_path / "one.xlsx")["scaled_peaks"].values
    assert dict(zip(header, first, strict=True)) == {
        "figure": "instances",
        "measured": 5,
        "scaled": 2500,
        "values_unit": None,
        "exposure": 16,
        "target": 8000,
        "exposure_unit": "h",
        "containers": 5,
        "left_out": 3,
    }


def test_the_export_pools_profiles(report, tmp_path):
    export(report, tmp_path, "--format", "parquet")
    rows = pl.read_parquet(tmp_path / "profile.parquet")
    assert rows["bin_name", "mean", "min", "max", "duration", "values_unit"].rows() == [
        ("0.0-15.0", 50, 0, 200, 8 * 3600, "Nm"),
        ("15.0-25.0", 7, 7, 7, 3 * 3600, "Nm"),
        ("25.0-45.0", None, None, None, 0, "Nm"),
        ("below", None, None, None, 0, "Nm"),
        ("above", None, None, None, 3 * 3600, "Nm"),
    ]
    stored = pl.read_parquet(tmp_path / "profile_fact.parquet")
    assert set(stored["name", "bins_unit", "values_unit", "duration_unit"].rows()) == {("profile", "km/h", "Nm", "s")}
    export(report, tmp_path, "--table", "profile map", "--by", "vehicle")
    vans = pl.read_csv(tmp_path / "profile_map.csv").filter(vehicle="van")
    assert vans["mean"].to_list() == [50, 400, 14, None, None]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--exposure distanse", "Did you mean 'Distance'"),
        ("--exposure Distance --table levels", "nothing named 'levels' that adds up"),
        ("--exposure Distance --by driver", "without 'driver' among its measurement_dimensions"),
        ("--exposure Distance --event peaks", "do not apply"),
    ],
)
def test_a_wrong_option_writes_nothing(report, tmp_path, capsys, options, message):
    export(report, tmp_path / "out", *options.split(), status=1)
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
