"""One channel under several names and in several units."""

import math
import pickle
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import impulse
from impulse import DataError, DefinitionError, OperandError
from impulse.expr.formula import parse
from impulse.fingerprint.hashing import fingerprint
from tests.query.support import as_tags, constants, in_memory, maxima, query_of, solved, solver, store, table
from tests.support.entities import outcome_of

MILE = 1.609344
LOGGERS = constants(
    "channel_name unit",
    (1, 1, 100, "Speed", "kph"),
    (1, 2, 7, "VehSpd", "furlong"),
    (1, 3, 212, "Coolant", "°F"),
    (2, 1, 50, "VehSpd", "MPH"),
    (2, 3, 90, "Coolant", "Grd C"),
    (3, 1, 10, "Speed", "m/s"),
    (3, 3, 373.15, "Coolant", "K"),
    (4, 9, 1, "Other", None),
)
QUERY = in_memory(LOGGERS)
SPEED = QUERY.channel(channel_name=["Speed", "VehSpd"])


def one_channel(*units):
    query = in_memory(constants("channel_name unit", *((at, 1, 10, "x", unit) for at, unit in enumerate(units, 1))))
    return query, query.channel(channel_name="x")


@pytest.mark.parametrize("layout", [lambda _: {}, as_tags], ids=["columns", "tags"])
def test_each_container_gives_the_first_name_that_it_has_in_one_unit(embedded_fleet, layout):
    query = query_of(store(embedded_fleet, LOGGERS | layout(LOGGERS["channel_metrics"])))
    coolant = query.channel(channel_name="Coolant").to("°C")
    expected = {1: (100, 100), 2: (pytest.approx(50 * MILE), 90), 3: (36, 100), 4: (None, None)}
    assert maxima(query, SPEED.to("km/h"), coolant) == expected


def test_a_list_is_a_chain_of_fallbacks():
    first, second = (QUERY.channel(channel_name=name) for name in ("Speed", "VehSpd"))
    assert fingerprint(SPEED) == fingerprint(first.with_alias(second))
    assert fingerprint(QUERY.channel(channel_name=["Speed"])) == fingerprint(first)
    assert maxima(QUERY, SPEED, solver=solver(mixed_units="allow")) == {1: 100, 2: 50, 3: 10, 4: None}
    with pytest.raises(
        DataError,
        match=r"\"VehSpd\"\]\) has different units: 'kph' in container 1, 'MPH' in container 2.*\.to\(\"kph\"\)",
    ):
        maxima(QUERY, SPEED)
    with pytest.raises(DataError, match=r"matches no channel in any container.*Did you mean 'Speed'"):
        maxima(QUERY, QUERY.channel(channel_name=["Sped", "v"]).to("km/h"))


def test_a_round_reading_does_not_cross_a_limit_by_rounding():
    query = in_memory(constants("channel_name unit", (1, 1, 3300, "cell", "mV"), (2, 1, 3.3, "cell", "V")))
    assert maxima(query, query.channel(channel_name="cell").to("V")) == {1: 3.3, 2: 3.3}


@pytest.mark.parametrize(
    ("unit", "cause", "assume"),
    [
        (None, r'It has no unit\. .* to\("V", assume="\.\.\."\)', "mV"),
        ("-", "It has no unit", "mV"),
        ("ADC", r"""'ADC' is not a known unit\. .* to\("V", assume=\{"ADC": "\.\.\."\}\)""", {"ADC": "0.001 V"}),
        ("MV", "'MV' can mean megavolt or millivolt", {"MV": "millivolt"}),
        ("mA", "'mA' .* and 'V' .* measure different things", {"mA": "mV"}),
    ],
)
def test_a_unit_that_cannot_be_converted_is_named_with_the_way_out(unit, cause, assume):
    query, x = one_channel("V", unit)
    with pytest.raises(DataError, match=rf"\.to\(\"V\"\) cannot convert channel 'x' of container 2\. {cause}"):
        maxima(query, x.to("V"))
    assert maxima(query, x.to("V", assume=assume)) == {1: 10, 2: 0.01}
    assert maxima(query, x.to("V", assume=assume).to("mV")) == {1: 10_000, 2: 10}
    assert maxima(query.where(query.metric("container_id") == 1), x.to("V")) == {1: 10}


def test_a_target_means_one_thing_in_all_containers():
    query, x = one_channel("g", "m/s²")
    assert maxima(query, x.to("g")) == {1: 10, 2: pytest.approx(10 / 9.80665)}
    query, x = one_channel("g", "m/s²", "kg")
    with pytest.raises(DataError, match=r"container 3\. It is in 'kg', and channel 'x' of container 2 is in 'm/s²'"):
        maxima(query, x.to("g"))


def test_the_unit_table_comes_first_and_an_alias_is_converted_further():
    tables = constants("channel_name data_key unit", (1, 1, 10, "v", "k", "clicks"), (2, 1, 10, "v", "k", "m/s"))
    tables["unit_conversion"] = table(
        "group_id unit conversion_factor", (1, "km/h", 1.0), (1, "clicks", 2.0), (1, "m/s", 3.6)
    )
    tables["channel_mapping"] = table(
        "channel_alias source_channel data_key source_unit target_unit", ("speed", "v", "k", None, "km/h")
    )
    query = in_memory(tables)
    direct, aliased = query.channel(channel_name="v"), query.channel_with_alias(channel_alias="speed")
    expected = {1: (20, 20, 20 / MILE), 2: (36, 36, 36 / MILE)}
    found = maxima(query, direct.to("km/h"), aliased, aliased.to("mph"))
    assert found == {container: pytest.approx(values) for container, values in expected.items()}


def test_points_are_converted_too():
    tables = constants("channel_name unit", (1, 1, 0, "x", None), (1, 2, 0, "peak", "mbar"))
    tables["channels"] = tables["channels"].head(1)
    tables["poi_channels"] = table("container_id channel_id timestamp value_double", (1, 2, 5, 1500.0))
    query = in_memory(tables)
    assert maxima(query, query.poi_channel(channel_name=["top", "peak"]).to("bar")) == {1: 1.5}


def test_the_law_of_readings_holds_after_a_conversion(embedded_fleet):
    seconds = np.arange(700) / 10
    frame = pl.DataFrame({"time [s]": seconds, "v [m/s]": np.where(seconds < 60, 0, 25)})
    impulse.ingest(frame, "fleet.silver", warehouse=embedded_fleet.warehouse)
    query = embedded_fleet.report().query
    speed = query.channel(channel_name="v").to("km/h")
    numbers = speed.derivative().max(), (speed.derivative() > 0).duration(), speed.readings().sample_count()
    assert solved(query, *numbers) == {1: pytest.approx((900, 0.1, 700))}


@pytest.mark.parametrize("in_tags", [False, True])
def test_only_a_container_whose_unit_changes_is_recomputed(embedded_fleet, in_tags):
    def run(second_unit):
        listed = LOGGERS["channel_metrics"].with_columns(pl.col("unit").replace("MPH", second_unit))
        store(embedded_fleet, as_tags(listed) if in_tags else {"channel_metrics": listed})
        report = embedded_fleet.report(sink=True, incremental={"enabled": True})
        gold = outcome_of(report, impulse.StatsAggregator("top", [SPEED.to("km/h")], ["v"], ["max"]))
        return gold.statistics("top", 2)["v"]["max"], str(report.summary)

    stamped = LOGGERS["container_metrics"].with_columns(timestamp=pl.datetime(2020, 1, 1, time_zone="UTC"))
    store(embedded_fleet, LOGGERS | {"container_metrics": stamped})
    assert run("MPH")[0] == [pytest.approx(50 * MILE)]
    assert "up to date" in run("MPH")[1]
    top, summary = run("m/s")
    assert top == [180]
    assert "1 container with changed channels, aliases or units" in summary


@pytest.mark.parametrize(
    ("text", "expression"),
    [
        ('Speed.with_alias(VehSpd).to("km/h")', SPEED.to("km/h")),
        ('Speed.to("km/h", assume="mph")', QUERY.channel(channel_name="Speed").to("km/h", "mph")),
        ('x.to("V", assume={"": "V", "MV": "mV"})', QUERY.channel(channel_name="x").to("V", {"MV": "mV", "": "V"})),
    ],
)
def test_formulas_keep_the_hash(text, expression):
    assert expression.formula() == text
    assert fingerprint(parse(text)) == fingerprint(expression) == fingerprint(pickle.loads(pickle.dumps(expression)))


def test_all_that_decides_the_values_is_in_the_hash():
    assert fingerprint(parse('channel(["Speed", "VehSpd"])')) == fingerprint(SPEED)
    backwards = QUERY.channel(channel_name=["VehSpd", "Speed"])
    different = [SPEED, SPEED.to("km/h"), SPEED.to("mph"), SPEED.to("mph", "km/h"), backwards.to("mph")]
    assert len(set(map(fingerprint, different))) == len(different)


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: QUERY.channel(channel_name=[]), DefinitionError, "a list of names"),
        (lambda: QUERY.channel(channel_name=[SPEED]), DefinitionError, "a list of names"),
        (lambda: QUERY.channel(channel_name=[*range(10_001)]), DefinitionError, "takes 10,000 names"),
        (lambda: QUERY.channel(channel_name={"a", "b"}), OperandError, "a set has no order"),
        (lambda: QUERY.channel(channel_name=["a"], group=["b"]), DefinitionError, "not for both"),
        (lambda: SPEED.to("km/hh"), DefinitionError, "'km/hh' is not a known unit"),
        (lambda: SPEED.to(""), DefinitionError, "'' is not a known unit"),
        (lambda: SPEED.to("gal"), DefinitionError, "can mean US_liquid_gallon or imperial_gallon"),
        (lambda: SPEED.to("km/h", assume="kmhh"), DefinitionError, "'kmhh' is not a known unit"),
        (lambda: SPEED.to(math.pi), OperandError, "as text"),
        (lambda: SPEED.to("km/h", assume=["mph"]), OperandError, "assume takes a unit"),
        (lambda: (SPEED * 2).to("km/h"), OperandError, "Convert each channel first"),
        (lambda: SPEED.to("km/h").with_alias(SPEED), OperandError, "Convert last"),
        (lambda: QUERY.poi_channel("string", channel_name="a").to("V"), OperandError, "reads text"),
        (lambda: (SPEED.to("km/h") == "on").evaluation_type(), OperandError, "holds numbers"),
    ],
)
def test_mistakes_are_errors_where_they_are_typed(build, error, message):
    with pytest.raises(error, match=message):
        build()


def test_a_worker_needs_no_pint():
    code = "import pickle, sys; pickle.load(sys.stdin.buffer).evaluation_type(); assert 'pint' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], input=pickle.dumps(SPEED.to("furlong/h").max()), check=True)
