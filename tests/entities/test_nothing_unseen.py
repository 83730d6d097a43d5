"""What a result leaves out is recorded, or refused."""

import math
from datetime import UTC, datetime

import polars as pl
import pytest

import impulse
from impulse import BasicEvent, DataError, DefinitionError, HistogramDistance, Limit
from impulse.units.spellings import usual_spelling
from tests.support.entities import channels, outcome_of
from tests.support.fleet import eager

NAN = math.nan


def verdicts(gold, name):
    return gold.rows("limit_fact", name).sort("container_id").select("status", "coverage").rows()


def test_a_limit_passes_only_on_enough_of_the_recording(fleet):
    hour = {"start_ts": 0, "stop_ts": 3600}
    fleet.record(1, hour, oil=[(0, 3600, 90)], rpm=[(0, 3600, 1)])
    fleet.record(2, hour, oil=[(0, 5, 90)], rpm=[(0, 3600, 1)])
    fleet.record(3, hour, oil=[(0, 5, 150)])
    fleet.record(4, hour, oil=[(0, 1800, 90), (1800, 3600, NAN)], rpm=[(0, 3600, 1)])
    fleet.record(5, hour, oil=[(0, 3240, 90)], rpm=[(0, 900, 1)])
    fleet.record(6, {"start_ts": 10**9, "stop_ts": 10**9 + 9}, oil=[(0, 2, 90), (9, 10, 90)], rpm=[(0, 10, 1)])
    oil, rpm = channels(report := fleet.report(), "oil", "rpm")
    cool = oil.max() < 110
    limits = Limit("cool", cool), Limit("half", cool, min_coverage=0.5), Limit("both", cool & ~(rpm.max() > 5))
    gold = outcome_of(report, *limits)
    assert verdicts(gold, "cool") == [
        ("pass", 1),
        ("no_data", 5 / 3600),
        ("fail", 5 / 3600),
        ("no_data", 0.5),
        ("pass", 0.9),
        ("no_data", 0.3),  # These bounds are on another axis.
    ]
    assert [status for status, _ in verdicts(gold, "half")] == ["pass", "no_data", "fail", "pass", "pass", "no_data"]
    assert verdicts(gold, "both")[2:5] == [("fail", 0), ("no_data", 0.5), ("no_data", 0.25)]


@pytest.mark.parametrize(
    ("bounds", "settings", "expected"),
    [
        ({}, {}, 1),
        ({"start_ts": 0, "stop_ts": 20}, {"container_time_unit": "s"}, 0.25),
        ({"start_ts": 10**6, "stop_ts": 10**6 + 10_000}, {"channel_time_origin": "container_start"}, 0.5),
        ({"start_ts": datetime.fromtimestamp(0, UTC), "stop_ts": datetime.fromtimestamp(50, UTC)}, {}, 0.1),
        ({"start_ts": "early", "stop_ts": "late"}, {}, 1),
    ],
)
def test_the_recording_of_a_limit(embedded_fleet, bounds, settings, expected):
    embedded_fleet.record(1, oil=[(0, 5000, 90)])
    embedded_fleet.write("container_metrics", [{"container_id": 1, **bounds}])
    engine = {"solver_config": {"channel_time_unit": "ms", **settings}}
    report = embedded_fleet.report(query_engine=engine, measurement_dimensions=["container_id"])
    assert verdicts(outcome_of(report, Limit("cool", channels(report, "oil")[0].max() < 110)), "cool")[0][1] == expected


def test_min_coverage_is_a_share(embedded_fleet):
    embedded_fleet.record(1, oil=[1])
    with pytest.raises(DefinitionError, match="min_coverage is a share from 0 to 1"):
        Limit("cool", channels(embedded_fleet.report(), "oil")[0].max() < 110, min_coverage=90)


def test_gold_has_the_weight_outside_the_edges(fleet):
    x = [(0, 1, -5), (1, 3, 0), (3, 7, 20), (7, 15, 21), (15, 31, NAN), (31, 63, math.inf)]
    fleet.record(1, x=x, y=[(0, 2, 1), (2, 62, 9), (62, 63, NAN)])
    x, y = channels(report := fleet.report(), "x", "y")
    gold = outcome_of(
        report,
        impulse.HistogramDuration("time", x, [0, 10, 20]),
        impulse.HistogramDuration("open", x, [-math.inf, 10, math.inf]),
        impulse.HistogramCustomWeights("weighed", x, y, [0, 10, 20], BasicEvent("late", y > 5), weight_type="time"),
        impulse.Histogram2DDuration("map", x, y, [0, 10, 20], [0, 5]),
    )
    found = {name: gold.rows("histogram_outside_fact", name) for name in ("time", "open", "weighed", "map")}
    assert {name: rows.select("below", "above", "outside").rows() for name, rows in found.items()} == {
        "time": [(1, 40, 41)],
        "open": [(0, 0, 0)],
        "weighed": [(0, 9 * 39, 9 * 39)],
        "map": [(None, None, 1 + 1 + 4 + 8 + 31)],
    }
    assert (gold.bins("time"), gold.cells("map")) == ([2, 4], {(0, 0): 1})


def test_an_odometer_keeps_its_distance_in_short_instances_and_ignores_a_reset(fleet):
    km = [at * 0.02 for at in range(3600)]
    fleet.record(1, speed=[(0, 3600, 72)], odometer=km, on=[at % 4 // 2 for at in range(3600)])
    fleet.record(2, speed=[(0, 6, 72)], odometer=[7, 8, 9, 0, 1, 2], on=[(0, 6, 1)])
    speed, odometer, on = channels(report := fleet.report(), "speed", "odometer", "on")
    event = BasicEvent("on", on == 1)
    gold = outcome_of(
        report,
        HistogramDistance("km", speed, odometer, [0, 100], event),
        impulse.Histogram2DDistance("map", speed, on, odometer, [0, 100], [0, 1], event),
        impulse.HistogramCustomWeights("net", speed, odometer, [0, 100], event, math_fct_for_weights="diff"),
    )
    assert [*gold.bins("km"), gold.cells("map")[0, 0], *gold.bins("net")] == pytest.approx([36] * 3)
    assert [*gold.bins("km", 2), gold.cells("map", 2)[0, 0], *gold.bins("net", 2)] == [4, 4, -5]


def test_every_kind_of_query_refuses_mixed_units(fleet):
    fleet.record(1, units={"speed": "km/h", "rpm": "rpm"}, speed=[100], rpm=[1])
    fleet.record(2, units={"speed": "mph", "rpm": "1/min"}, speed=[62], rpm=[2])
    speed, rpm = channels(report := fleet.report(), "speed", "rpm")
    calculated = impulse.CalculatedChannel("copy", speed, {"channel_name": "copy"})
    for attempt in (
        lambda: report.query.select(speed.max()).solve(),
        lambda: report.query.select(speed.max()).toPandas(),
        lambda: report.query.select(calculated).solve_calculated_channels(),
        lambda: outcome_of(fleet.report(), calculated),
    ):
        with pytest.raises(DataError, match=r"'km/h' in container 1, 'mph' in container 2.*mixed_units"):
            attempt()
    assert sorted(eager(report.query.select(rpm.max().alias("n")).solve())["n"]) == [1, 2]
    allowing = fleet.report(query_engine={"solver_config": {"mixed_units": "allow"}})
    assert sorted(eager(allowing.query.select(speed.max().alias("v")).solve())["v"]) == [62, 100]


def test_units_in_tags_and_behind_an_alias_that_converts_nothing(embedded_fleet):
    fleet = embedded_fleet
    fleet.record(1, units={"v1": "km/h"}, v1=[100])
    fleet.record(2, units={"v2": "mph"}, v2=[62])
    fleet.write("channel_mapping", {"channel_alias": "speed", "source_channel": ["v1", "v2"]})
    joined = {"channel_mapping": {"join_keys": [{"mapping_col": "source_channel", "metrics_col": "channel_name"}]}}
    query = fleet.report(query_engine={"solver_config": joined}).query
    with pytest.raises(DataError, match="different units"):
        query.select(query.channel_with_alias(channel_alias="speed").max()).solve()
    keys = {"container_id": [1, 2], "channel_id": [1, 2]}
    fleet.write("channel_metrics", keys)
    tags = [keys | {"key": "name", "value": "speed"}, keys | {"key": "unit", "value": ["km/h", "mph"]}]
    fleet.write("channel_tags", pl.concat(map(pl.DataFrame, tags)))
    query = fleet.report().query
    with pytest.raises(DataError, match="different units"):
        query.select(query.channel(name="speed").max()).solve()


UNITS = [
    "rpm | RPM | 1/min | U/min | min^-1 | min⁻¹ | r/min | rev/min",
    "km/h | kph | KM/H | km/hr | kmh | km per hour | [km/h]",
    "mph | mi/h | miles/hour",
    "°C | degC | deg C | Deg_C | ℃ | ºC | Celsius | degrees Celsius",
    "°F | degF",
    "K | kelvin",
    "Nm | N·m | N*m | N.m | N-m | N m",
    "m/s² | m/s^2 | m/s2 | m/s/s",
    "m/s",
    "ms | msec",
    "µs | us | μs",
    "mW",
    "MW",
    "V | Volt | volts",
    "mV",
    "% | percent",
    "Hz | 1/s",
    " | - | 1",
]


def test_spellings_of_one_unit_agree_and_no_others():
    found = [{usual_spelling(spelling) for spelling in line.split(" | ")} for line in UNITS]
    assert [len(spellings) for spellings in found] == [1] * len(UNITS)
    assert len(set.union(*found)) == len(UNITS)


def test_a_selector_of_the_wrong_kind_names_the_right_one(fleet):
    frame = pl.DataFrame({"time [s]": [0.0, 1.0], "state": ["idle", "run"], "speed": [1, 2]})
    impulse.ingest(frame, "fleet.silver", warehouse=fleet.warehouse)
    query = fleet.report().query
    with pytest.raises(TypeError, match=r'channel\(channel_name="state"\) holds text, not numbers'):
        query.select(query.channel(channel_name="state").max()).solve()
    with pytest.raises(DataError, match=r'poi_channel\(channel_name="speed"\).* with channel\(\.\.\.\)'):
        query.select(query.poi_channel(channel_name="speed").count()).solve()
