"""Scaling to a lifetime, through `Report.scaled`."""

import math

import numpy as np
import pytest

import impulse as im
from tests.page.drives import data_of
from tests.support import gold
from tests.support.entities import channels, outcome_of
from tests.support.fleet import Fleet
from tests.support.lifetimes import CYCLES, DAMAGE, KM, TARGET, lifetime_report, record_drives

NAN = math.nan
IN_SECONDS = {"solver_config": {"channel_time_unit": "s"}}


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    record_drives(fleet := Fleet(tmp_path_factory.mktemp("warehouse")))
    lifetime_report(fleet).run()
    return fleet.warehouse


@pytest.fixture
def report(warehouse):
    return lifetime_report(Fleet(warehouse))


def figures(report, name, *columns, **options):
    table = report.scaled(name, options.pop("exposure", "Distance"), **options)
    return table.select(*columns, "scaled", "containers", "left_out").rows()


def approx(*rows):
    return [pytest.approx(row) for row in rows]


def test_a_true_zero_counts_and_a_missing_channel_or_exposure_does_not(report):
    factor = TARGET / (KM[1] + KM[2] + KM[3] + KM[7])
    assert figures(report, "peaks", "figure", "measured", "exposure") == approx(
        ("instances", 4, TARGET / factor, 4 * factor, 4, 4),
        ("duration", 4 * 3600, TARGET / factor, 14_400 * factor, 4, 4),
    )
    assert figures(report, "cycles", "bin_name") == approx(
        ("0.0-150.0", CYCLES[0] * factor, 4, 4),
        ("150.0-400.0", CYCLES[1] * factor, 4, 4),
        ("below", 0, 4, 4),
        ("above", 0, 4, 4),
    )
    assert figures(report, "states", "state") == approx(("high", 14_400 * factor, 4, 4), ("low", 36_000 * factor, 4, 4))
    assert figures(report, "changes", "from_state", "to_state")[2] == pytest.approx(("low", "high", 4 * factor, 4, 4))
    assert figures(report, "crossings", "lower_bound") == approx((50, 4 * factor, 4, 4), (250, factor, 4, 4))
    assert figures(report, "time", "bin_name", "values_unit") == approx(
        ("[0.0, 100.0]", "h", 12 * factor, 4, 4),
        ("(100.0, 200.0]", "h", factor, 4, 4),
        ("below", "h", 0, 4, 4),
        ("above", "h", factor, 4, 4),
    )


def test_each_group_has_its_own_exposure(report):
    assert figures(report, "peaks", "vehicle", "figure", by="vehicle")[::2] == approx(
        ("bus", "instances", None, 0, 1),
        ("car", "instances", TARGET / KM[2], 1, 2),
        ("rig", "instances", None, 1, 0),
        ("van", "instances", 2 * TARGET / (KM[1] + KM[3]), 2, 1),
    )


def test_each_input_and_column_has_its_own_containers_and_only_sums_are_scaled(report):
    load = TARGET / (KM[1] + KM[2] + KM[3] + KM[7])
    assert figures(report, "damage", "channel_name", "figure") == approx(
        ("load", "pseudo_damage", DAMAGE * load, 4, 4),
        ("load", "equivalent_load", (DAMAGE * load / 1000) ** (1 / 3), 4, 4),
        ("speed", "pseudo_damage", 0, 7, 1),
        ("speed", "equivalent_load", 0, 7, 1),
    )
    assert figures(report, "numbers", "channel_name") == approx(("peaks", 4 * load, 4, 4), ("km", TARGET, 7, 1))
    # Only three containers have an instance. Those that lack the event's channel do not count as having none.
    assert figures(report, "in peaks", "channel_name") == approx(("km", (10 + 10 + 50) * load, 4, 4))
    assert figures(report, "numbers", "channel_name", exposure="Hours")[0] == pytest.approx(
        ("peaks", 5 / 16 * 8000, 5, 3)
    )
    for name in ("levels", "profile", "minutes", "Distance", "cycle"):
        with pytest.raises(im.DefinitionError, match="adds up"):
            report.scaled(name, "Distance")


def test_each_engine_adds_gold_up(warehouse, session, tmp_path):
    report = lifetime_report(Fleet(warehouse, session))
    assert figures(report, "crossings", "vehicle", by="vehicle")[2] == ("car", TARGET / KM[2], 1, 2)
    cards = {card["name"]: card for card in data_of(report.to_html(tmp_path / "page.html"))["pages"][0]["cards"]}
    cycles, bases = cards["cycles"], cards["cycles"]["scaling"]["bases"]
    # Slots count from 0. The car with no speed counts for the second exposure only.
    assert dict(zip(cycles["slots"], cycles["counted"], strict=True)) == {0: 0b11, 1: 0b11, 5: 0b10, 6: 0b11}
    assert (bases["slot"][:4], bases["amount"][:4]) == ([0, 1, 2, 6], [KM[1], KM[2], KM[3], KM[7]])
    assert cards["profile"]["highest"] == [200, 7, 100]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exposures 'Distance', 'Hours'. Name one"),
        ({"exposure": "distanze"}, "Did you mean 'Distance'"),
        ({"exposure": "Distance", "by": ["vehicel"]}, "Did you mean 'vehicle'"),
    ],
)
def test_a_wrong_name_is_an_error(report, options, message):
    with pytest.raises(im.DefinitionError, match=message):
        report.scaled("cycles", **options)


def test_members_of_a_set_and_an_exposure_that_cannot_be(embedded_fleet):
    embedded_fleet.record(1, {"time_unit": "s"}, odometer=[0, 10], cell_1=[1, 1], cell_2=[2, 2])
    embedded_fleet.record(2, {"time_unit": "s"}, odometer=[10, 40], cell_1=[3, 3])
    embedded_fleet.record(3, {"time_unit": "s"}, odometer=[40, 0], cell_1=[9, 9])
    report = embedded_fleet.report()
    [odometer], cells = channels(report, "odometer"), report.query.channels(channel_name="cell_*")
    with pytest.warns(im.ImpulseWarning, match="negative or infinite"):
        exposure = im.Exposure("Distance", odometer.last() - odometer.first(), "km", 100)
        outcome_of(report, exposure, im.StatsAggregator("charge", [cells], ["cells"], ["max", "integral"]))
    assert figures(report, "charge", "channel_name") == approx(("cell_1", 20, 2, 1), ("cell_2", 40, 1, 2))


def test_an_exposure_can_leave_out_dropouts_and_a_signal_of_only_nan_is_lacking(embedded_fleet, tmp_path):
    embedded_fleet.record(1, {"time_unit": "s"}, speed=[1] * 4, load=[(0, 1, 9), (1, 2, NAN), (3, 4, 4)])
    embedded_fleet.record(2, {"time_unit": "s"}, speed=[1] * 4, load=[-9] * 4)
    report = embedded_fleet.report(measurement_dimensions=["start_ts"])
    load, speed = channels(report, "load", "speed")
    exposure = im.Exposure("Distance", speed.where(~np.isnan(load)).total(), "m", 100)
    nowhere = im.HistogramDuration("nowhere", np.sqrt(-abs(load)), [0, 9])
    outcome_of(report, exposure, im.HistogramDuration("roots", np.sqrt(load), [0, 9]), nowhere)
    assert figures(report, "roots", "exposure")[0] == (2, 100, 1, 1)
    assert figures(report, "nowhere", "exposure")[0] == (None, None, 0, 2)
    assert data_of(report.to_html(tmp_path / "page.html"))["pages"][0]["cards"][2]["scaling"]["bases"]["slot"] == []


@pytest.mark.filterwarnings("ignore:Last-modified")
def test_runs_stay_incremental_and_a_report_without_one_stores_nothing_more(embedded_fleet):
    def run(target, prefix="r"):
        report = embedded_fleet.report(sink=True, prefix=prefix, incremental={"enabled": True})
        load, speed = channels(report, "load", "speed")
        exposure = [im.Exposure("Distance", speed.total(per="s"), "m", target)] if target else []
        entities = im.BasicEvent("peaks", load > 5), im.Profile("profile", speed, load, [0, 99])
        return outcome_of(report, *entities, *exposure).report

    embedded_fleet.record(1, {"time_unit": "s"}, load=[0, 9], speed=[5, 5])
    with pytest.raises(im.DefinitionError, match="has no Exposure"):
        run(None).scaled("peaks")
    assert not [name for name in gold.folders(embedded_fleet) if "measured" in name]
    report = run(100)
    assert {report.summary.names[key] for key in report.summary.entities} == {"peaks", "Distance"}
    assert figures(report, "peaks")[0] == (10, 1, 0)
    embedded_fleet.record(2, {"time_unit": "s"}, load=[0, 0], speed=[5, 5])
    report = run(1000)
    assert report.summary.lines() == ["1 new container (2)"]
    assert figures(report, "peaks")[0] == (50, 2, 0)
    embedded_fleet.record(2, {"time_unit": "s"}, speed=[5, 5])
    assert figures(run(1000), "peaks")[0] == (100, 1, 1)
    run(None), run(None, "fresh")
    gold.assert_same(gold.content(embedded_fleet), gold.content(embedded_fleet, "fresh"))


@pytest.mark.filterwarnings("ignore:Last-modified")
def test_a_kept_container_counts_until_the_definition_changes(embedded_fleet):
    def run(level):
        report = embedded_fleet.report(sink=True, missing_containers="keep", incremental={"enabled": True})
        [speed] = channels(report, "speed")
        return outcome_of(report, im.BasicEvent("fast", speed > level), im.Exposure("Distance", speed.total(), "m", 60))

    embedded_fleet.record(1, {"time_unit": "s"}, speed=[10, 20])
    embedded_fleet.record(2, {"time_unit": "s"}, speed=[15, 15])
    run(15)
    embedded_fleet.delete(2)
    assert figures(run(15).report, "fast")[0] == (1, 2, 0)
    report = run(12).report
    with pytest.warns(im.ImpulseWarning, match="leaves out 1 of the kept containers"):
        assert figures(report, "fast")[0] == (2, 1, 0)


SPEED = im.formula("speed")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((SPEED, "km", 1), "one number per container"),
        ((300_000, "km", 1), "not int"),
        ((SPEED.total(), 300_000, "km"), "its unit as text"),
        ((SPEED.total(), "km", 0), "target must be a finite number above 0"),
        ((SPEED.total(), "km", NAN), "target must be"),
    ],
)
def test_a_wrong_argument_is_an_error_at_once(arguments, message):
    with pytest.raises(im.DefinitionError, match=f"Exposure 'e'.*{message}"):
        im.Exposure("e", *arguments)


def test_too_many_exposures_are_refused(embedded_fleet):
    embedded_fleet.record(1, {"time_unit": "s"}, speed=[5])
    with pytest.raises(im.DefinitionError, match="8 exposures, not 9"):
        outcome_of(embedded_fleet.report(), *(im.Exposure(f"e{at}", SPEED.total(), "m", 1) for at in range(9)))


@pytest.mark.filterwarnings("ignore:Last-modified values")
def test_distance_in_a_dropout_of_the_load_does_not_dilute_its_figure(embedded_fleet):
    hour, fleet = 3600, embedded_fleet
    fleet.record(1, speed=[(0, hour, 100)], load=[(0, hour, 5)])
    fleet.record(2, speed=[(0, hour, 100)], load=[(0, hour // 4, 5), (hour // 4, hour // 2, NAN), (3000, hour, 5)])
    pauses = [(0, hour // 2), (5 * hour, 11 * hour // 2)]  # The whole logger is silent, so no distance goes on.
    fleet.record(3, speed=[(*span, 100) for span in pauses], load=[(*span, 5) for span in pauses])

    def scaled(distance=lambda speed, load: speed, **options):
        report = fleet.report(sink=True, incremental={"enabled": True}, query_engine=IN_SECONDS)
        speed, load = channels(report, "speed", "load")
        page = im.Page(1)
        page.add_aggregation(im.Exposure("Distance", distance(speed, load).total(per="h"), "km", 1000, **options))
        page.add_aggregation(im.KpiTable("hours", {"load": load.duration(per="h"), "speed": speed.duration(per="h")}))
        report.add_page(page)
        report.run()
        return figures(report, "hours", "channel_name")

    assert scaled() == approx(("load", 10, 2, 1), ("speed", 10, 3, 0))
    assert scaled(min_coverage=0.4)[0] == pytest.approx(("load", (2 + 1500 / hour) / 300 * 1000, 3, 0))
    assert scaled(lambda speed, load: speed.where(~np.isnan(load)))[0] == pytest.approx(("load", 10, 3, 0))
