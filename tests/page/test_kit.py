"""The page of the KIT report in Chromium, against its gold tables as delta-rs reads them."""

import runpy

import polars as pl
import pytest
from deltalake import DeltaTable

import impulse
from impulse.html import write_gold_html
from tests.support.shared import ROOT, SHARED, needs_shared

pytestmark = needs_shared


class Kit:
    def __init__(self, folder):
        impulse.ingest(SHARED / "data" / "kit-obd", "kit.silver")
        report = runpy.run_path(str(ROOT / "examples" / "kit_report.py"), run_name="__main__")["report"]
        self.folder, self.path = folder, write_gold_html("kit.gold.drives", folder / "kit.html")
        self.ids = {one.name: one.get_id() for one in (*report.events, *report.pages[0].aggregations)}

    def facts(self, table, name, word=""):
        """Return an entity's rows for the files with that word in their name."""
        facts, files = (
            pl.scan_delta(DeltaTable(self.folder / "kit" / "gold" / f"drives_{one}")).collect()
            for one in (f"{table}_fact", "measurement_dimension")
        )
        rows = facts.filter(pl.col("visual_id" if "visual_id" in facts else "event_id") == self.ids[name])
        return rows.join(files["container_id", "file_name"], on="container_id").filter(
            pl.col("file_name").str.contains(word)
        )

    def bins(self, name, word=""):
        totals = self.facts("histogram", name, word).group_by("bin_id").agg(pl.col("hist_value").sum())
        return totals.sort("bin_id")["hist_value"]

    def seconds(self, name, word=""):
        rows = self.facts("event_instance", name, word)
        return ((rows["end_ts_exact"] - rows["start_ts_exact"]) / 1e9).sort(descending=True)


@pytest.fixture(scope="module")
def kit(tmp_path_factory, chromium):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IMPULSE_WAREHOUSE", str(folder := tmp_path_factory.mktemp("kit")))
        return Kit(folder)


def test_numbers_equal_gold_for_all_and_for_a_choice(kit, browse):
    tab = browse(kit.path)
    for word, containers in (("", 11), ("Stau", 4)):
        tab.choose(word)
        assert tab.figure("Containers") == containers
        assert tab.figure("Recorded time") == pytest.approx(kit.seconds("drive", word).sum())
        assert tab.traces("distance_by_speed")[0]["y"] == pytest.approx(kit.bins("distance_by_speed", word).to_list())
        assert tab.traces("rpm_histogram")[0]["y"] == pytest.approx((kit.bins("rpm_histogram", word) / 60).to_list())
        assert "Time (min)" in tab.card("rpm_histogram").text_content()

        [heat] = tab.traces("rpm_speed_histogram")
        cells = kit.facts("histogram2d", "rpm_speed_histogram", word).group_by("x_bin_id", "y_bin_id")
        for x, y, seconds in cells.agg(pl.col("hist_value").sum()).rows():
            assert (heat["z"][y][x] or 0) == pytest.approx(seconds / 60)

        seconds = kit.seconds("high_rpm", word)
        assert tab.figure("Instances", "high_rpm") == len(seconds)
        assert tab.figure("Total time", "high_rpm") == pytest.approx(seconds.sum())
        assert [row[2] for row in tab.rows("high_rpm", ".longest")] == pytest.approx(seconds[:10].to_list())
        assert tab.figure("Instances", "slow_down") == len(kit.seconds("slow_down", word))

        peaks = kit.facts("stats_aggregator", "rpm_per_five_min", word).filter(aggregation_label="max")
        values = peaks["statistic_value"]
        summary = [row[2] for row in tab.rows("rpm_per_five_min", ".summary")]
        assert summary == pytest.approx([values.max(), values.mean(), values.min()])


def test_comparison_sorting_and_traces(kit, browse):
    tab = browse(kit.path)
    stats = kit.facts("stats_aggregator", "drive_stats").filter(channel_name="Engine RPM", aggregation_label="max")
    tab.card("drive_stats").locator(".rows").get_by_role("button", name="max").first.click()
    expected = stats.sort("statistic_value", descending=True)["file_name", "statistic_value"].rows()
    assert [(row[0], row[5]) for row in tab.rows("drive_stats", ".rows")[:11]] == expected

    tab.card("high_rpm").locator(".longest tbody tr").nth(2).click()
    [trace], length = tab.traces("high_rpm"), kit.seconds("high_rpm")[2]
    size = 60 if "instance (min)" in tab.card("high_rpm").text_content() else 1
    inside = [y for x, y in zip(trace["x"], trace["y"], strict=True) if 0 <= x * size < length - 0.01]
    assert (
        min(inside) > 2000 >= next(y for x, y in zip(trace["x"], trace["y"], strict=True) if x * size > length - 0.01)
    )

    tab.choose("KA_KA_Frei")
    tab.compare("file_name")
    totals = {trace["name"]: trace["y"] for trace in tab.traces("distance_by_speed")}
    counts = {row[0]: row[1] for row in tab.rows("high_rpm")[:3]}
    tab.shares()
    shares = {trace["name"]: trace["y"] for trace in tab.traces("distance_by_speed")}
    assert len(totals) == 3
    for name in totals:
        bins = kit.bins("distance_by_speed", name)
        assert totals[name] == pytest.approx(bins.to_list())
        assert shares[name] == pytest.approx((100 * bins / bins.sum()).to_list())
        assert counts[name] == len(kit.seconds("high_rpm", name))


def test_it_fits_a_phone_and_a_sheet_of_paper(kit, browse):
    page = browse(kit.path, width=375).page
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.set_viewport_size({"width": 1360, "height": 850})
    widest = "Math.max(...[...document.querySelectorAll('.main-svg, table')].map(e => e.getBoundingClientRect().right))"
    page.evaluate(f"addEventListener('beforeprint', () => window.printed = {widest})")
    page.pdf(format="A4")
    assert 690 < page.evaluate("printed") < 703  # A4 less its margins.
