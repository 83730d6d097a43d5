import math

import polars as pl
import pytest

import impulse as im
from tests.support.entities import channels, outcome_of

NS = 1_735_689_600_000_000_001
FACTS, METRICS = "calculated_channel_fact", "calculated_channel_metrics"


@pytest.fixture(scope="module")
def outcome(module_fleet):
    module_fleet.record(1, a=[11, 12, math.nan, (5, 7, 5), (7, 7, 99)], b=[1, 2, 3, (3, 9, 1)])
    module_fleet.record(2, a=[(NS, NS + 1, 3)], b=[(NS, NS + 5, 1)])
    module_fleet.record(3, a=[1])
    settings = {"emit_channel_metrics": True, "attribute_columns": ["unit", "data_key"]}
    report = module_fleet.report(calculated_channels=settings)
    a, b = channels(report, "a", "b")
    return outcome_of(
        report,
        im.CalculatedChannel("delta", a - b, {"channel_name": "delta"}, "Why", {"unit": "K"}),
        im.CalculatedChannel("twice", a * 2, {"channel_name": "twice", "data_key": 7}, attributes={"data_key": "no"}),
    )


def samples(outcome, container):
    return outcome.rows(FACTS, "delta", container).sort("tstart").select("tstart", "tend", "value").rows()


def test_each_sample_is_a_row(outcome):
    assert samples(outcome, 1) == [(0, 1, 10), (1, 2, 10), (2, 3, None), (5, 7, 4), (7, 7, 98)]
    assert samples(outcome, 2) == [(NS, NS + 1, 2)]
    assert samples(outcome, 3) == []
    assert outcome.table(FACTS).dtypes == [pl.Int64, pl.Int32, pl.Int64, pl.Int64, pl.Float64]


def test_metrics_leave_nan_time_out_and_exist_only_beside_facts(outcome):
    assert outcome.rows(METRICS, "delta", 1).to_dicts() == [
        {"container_id": 1, "channel_id": 730878555, "channel_name": "delta", "data_key": None, "unit": "K"}
        | {"value_type": "double", "duration": 7, "min": 4, "max": 98, "mean": 7}
    ]
    assert dict(outcome.rows(METRICS, "delta")["container_id", "duration"].rows()) == {1: 7, 2: 1}


def test_identity_keys_come_before_attributes_and_win_over_them(outcome):
    assert outcome.table(METRICS).columns[:6] == [
        *("container_id", "channel_id", "channel_name", "data_key", "unit", "value_type")
    ]
    assert outcome.rows(METRICS, "twice", 3)["data_key", "unit"].rows() == [("7", None)]


def test_the_dimension_row(outcome):
    row, channel = outcome.dimension("delta"), outcome.entities["delta"]
    assert list(row.values())[:5] == [
        730878555,
        outcome.report.get_id(),
        "CALCULATED_CHANNEL",
        "Why",
        str(channel.expr),
    ]
    assert row == channel.as_dict()
    assert channel.get_expression() is None


def one_channel(fleet, identity, **settings):
    fleet.record(1, a=[1, 3])
    report = fleet.report(calculated_channels=settings)
    return outcome_of(report, im.CalculatedChannel("c", *channels(report, "a"), identity))


def test_kpis_are_those_configured_in_that_order(embedded_fleet):
    outcome = one_channel(embedded_fleet, {"k": "v"}, emit_channel_metrics=True, kpis=["mean", "min"])
    assert outcome.table(METRICS).drop("container_id", "channel_id").rows() == [("v", "double", 2, 1)]


@pytest.mark.parametrize(("key", "columns"), [("Max", []), ("container_id", []), ("k", ["value_type"]), ("k", ["K"])])
def test_a_key_cannot_take_the_name_of_another_column(embedded_fleet, key, columns):
    with pytest.raises(ValueError, match="Choose another key"):
        one_channel(embedded_fleet, {key: "v"}, emit_channel_metrics=True, attribute_columns=columns)


def test_without_metrics_any_key_will_do(embedded_fleet):
    assert len(one_channel(embedded_fleet, {"max": "v"}).table(FACTS)) == 2


def test_a_fractional_time_does_not_go_into_an_integer_column(embedded_fleet):
    embedded_fleet.record(1, a=[1])
    report = embedded_fleet.report()
    with pytest.raises(ValueError, match="tstart"):
        outcome_of(report, im.CalculatedChannel("c", channels(report, "a")[0].resample(0.5), {"k": "v"}))
