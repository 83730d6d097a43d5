"""Sets of channels, resolved per container."""

import math
import pickle

import numpy as np
import polars as pl
import pytest

import impulse
from impulse import DataError, DefinitionError, ImpulseWarning, OperandError
from impulse.expr.formula import parse
from impulse.fingerprint.hashing import fingerprint
from tests.query.support import as_tags, constants, in_memory, maxima, query_of, solved, solver, store
from tests.support.entities import outcome_of

PACKS = constants(
    "channel_name group unit",
    *((1, at, 3 + at / 8, f"Cell_{at}", "A", "V") for at in (1, 2, 10)),
    (1, 20, 400, "Pack_Cell_1", "A", "V"),
    (1, 21, 30, "cell_1", "A", "°C"),
    *((2, at, 3000 + 250 * at, f"Cell_{at}", "A", "mV") for at in (1, 2, 3)),
    *((3, at, at, f"U[{at}]", "A", "V") for at in (1, 2)),
    *((3, 10 + at, 10 * at, "Temp", f"Module {at}", "°C") for at in (1, 2)),
    (3, 30, 9, "U1", "A", "V"),
)
QUERY = in_memory(PACKS)
CELLS = QUERY.channels(channel_name="Cell_*").to("V")


def members(expression, container, query=QUERY):
    return {name: one.max() for name, one in query.series(expression, container).members.items()}


@pytest.mark.parametrize("layout", [lambda _: {}, as_tags], ids=["columns", "tags"])
def test_a_set_is_resolved_in_each_container(fleet, layout):
    query = query_of(store(fleet, PACKS | layout(PACKS["channel_metrics"])))
    signals = CELLS.highest(), CELLS.lowest(), CELLS.average(), CELLS.highest() - CELLS.lowest(), CELLS.lowest(4)
    expected = {1: (4.25, 3.125, 10.625 / 3, 1.125, None), 2: (3.75, 3.25, 3.5, 0.5, None), 3: (None,) * 5}
    assert maxima(query, *signals) == expected


def test_patterns_lists_and_the_names_of_members():
    assert list(members(CELLS, 1)) == ["Cell_1", "Cell_2", "Cell_10"]
    assert list(members(QUERY.channels(channel_name="Cell_?"), 1)) == ["Cell_1", "Cell_2"]
    assert members(QUERY.channels(channel_name="U[*]"), 3) == {"U[1]": 1, "U[2]": 2}
    assert members(QUERY.channels(channel_name=["U[*]", "U*]", "U1"]), 3) == {"U1": 9, "U[1]": 1, "U[2]": 2}
    assert members(QUERY.channels(group="Module ?"), 3) == {"Temp (Module 1)": 10, "Temp (Module 2)": 20}
    assert list(members(QUERY.channels(group="A", unit="°C"), 1)) == ["cell_1"]
    assert members(CELLS, 3) == {}
    unnamed = in_memory(constants("name bank", (1, 7, 1, "a1", 1), (1, 8, 2, "a2", 1)))
    assert members(unnamed.channels(name="*"), 1, unnamed) == {"a1": 1, "a2": 2}
    assert members(unnamed.channels(bank=1), 1, unnamed) == {"7": 1, "8": 2}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"channel_name": "Cel_*"}, r"""^channels\(channel_name="Cel_\*"\) matches no channel.*Did you mean 'Cell_"""),
        ({"channel_name": ["U[*]", "V*"]}, r'^channels\(channel_name="V\*"\) matches no channel'),
        ({"channel_nam": "Cell_*"}, "has no column 'channel_nam'"),
        ({"channel_name": "Cell_*"}, r"'V' in 'Cell_1' of container 1, 'mV' in 'Cell_1' of container 2.*\.to\("),
        ({"channel_name": "*_1"}, "'V' in 'Cell_1' of container 1, '°C' in 'cell_1' of container 1"),
        ({"channel_name": "T*"}, "matches 2 channels called 'Temp' in container 3.*Module 1"),
    ],
)
def test_what_would_give_a_wrong_set_is_refused(keywords, message):
    with pytest.raises(DataError, match=message):
        maxima(QUERY, QUERY.channels(**keywords).highest())


def test_the_settings_for_selectors_hold_for_sets():
    lenient = solver(unknown_channels="empty", ambiguous_channels="lowest_id")
    signals = (QUERY.channels(channel_name=pattern).highest() for pattern in ("nothing*", "T*"))
    assert maxima(QUERY, *signals, solver=lenient)[3] == (None, 10)
    with pytest.raises(DataError, match=r"use channels\(\.\.\.\)"):
        maxima(QUERY, QUERY.channel(channel_name="Cell_*"))


def test_all_means_the_members_that_a_container_has(embedded_fleet, recwarn):
    embedded_fleet.record(1, {"time_unit": "s"}, c1=[4, 4], c2=[3, 3], c3=[2, 2])
    embedded_fleet.record(2, {"time_unit": "s"}, c1=[4, 4], c2=[3, 3])
    embedded_fleet.record(3, {"time_unit": "s"}, c1=[4, 4], c2=[3, 3], c3=[])
    embedded_fleet.record(4, {"time_unit": "s"}, c1=[4, 4], c2=[3, 3], c3=[2, math.nan])
    cells = (report := embedded_fleet.report()).query.channels(channel_name="c?")
    gold = outcome_of(report, *(impulse.Limit(f"{n}", cells.lowest(min_count=n).min() > 1) for n in (2, 3)))
    assert gold.rows("limit_fact", "2")["status"].to_list() == ["pass"] * 4
    assert sorted(gold.rows("limit_fact", "3")["container_id", "status", "coverage"].rows()) == [
        (1, "pass", 1),
        (2, "no_data", 0),
        (3, "no_data", 0),
        (4, "no_data", 0.5),
    ]
    assert not recwarn.list
    with pytest.warns(ImpulseWarning, match="3 members in container 1, but fewer in 2. .* min_count=3"):
        assert solved(embedded_fleet.report().query, cells.lowest().total()) == {1: 4, 2: 6, 3: None, 4: 2}


def test_the_law_of_readings(embedded_fleet):
    """Coarse cells at 10 Hz that mostly repeat, with a pause of the logger, some NaN and a channel of text."""
    rng = np.random.default_rng(5)
    seconds = np.delete(np.arange(600), slice(300, 400)) / 10
    volts = 3.5 + (rng.random((12, len(seconds))) < 0.05).cumsum(axis=1) / 64
    volts[3, 50:60] = np.nan
    columns = {f"Cell_{at} [V]": one for at, one in enumerate(volts)} | {"Cell_State": "ok"}
    frame = pl.DataFrame({"time [s]": 1_700_000_000 + seconds} | columns)
    impulse.ingest(frame, "fleet.silver", warehouse=embedded_fleet.warehouse)
    query = embedded_fleet.report().query
    cells = query.channels(channel_name="Cell_*")
    signals = {"max": cells.highest(), "mean": cells.average(), "nanmin": cells.lowest(min_count=11)}
    found = query.select(*(one.readings().alias(name) for name, one in signals.items())).toPandas()
    for name in signals:
        np.testing.assert_allclose(found[name][0].values, getattr(np, name)(volts, axis=0), rtol=1e-15)
    steps = np.delete(np.diff(volts.max(axis=0)), 299)
    numbers = cells.highest().derivative().max(), cells.highest().rate(), cells.highest().duration()
    assert solved(query, *numbers) == {1: pytest.approx((np.nanmax(steps) * 10, 10, 48.9), rel=1e-4)}


def test_a_set_of_only_text_is_refused(embedded_fleet):
    frame = pl.DataFrame({"time [s]": [0, 1], "State_1": ["a", "b"], "v": [1, 2]})
    impulse.ingest(frame, "fleet.silver", warehouse=embedded_fleet.warehouse)
    with pytest.raises(DataError, match="only channels of text"):
        maxima(embedded_fleet.report().query, QUERY.channels(channel_name="State_*").highest())


def test_statistics_have_a_row_per_member(fleet):
    fleet.record(1, c1=[1, 2, 3, 4], c2=[5, 6, 7, 8], on=[1, 1, 0, 1])
    fleet.record(2, c1=[9, 9], c3=[2, 4], c4=[], on=[1, 1])
    fleet.record(3, on=[1])
    query = (report := fleet.report()).query
    cells, on = query.channels(channel_name="c*"), query.channel(channel_name="on")
    count = impulse.CrossChannelStatistic(lambda cuts, *_: [len(cuts)], ["count"], inputs=["cells"])
    both = impulse.StatsAggregator("both", [cells, on], ["cells", "on"], ["max"], impulse.BasicEvent("on", on > 0))
    alone = impulse.StatsAggregator("alone", [cells], ["cells"], ["mean"], cross_channel_custom_statistics=[count])
    gold = outcome_of(report, both, alone)
    assert gold.statistics("both", 1) == {"c1": {"max": [2, 4]}, "c2": {"max": [6, 8]}, "on": {"max": [1, 1]}}
    assert gold.statistics("both", 3) == {"on": {"max": [1]}}
    means = {"c1": {"mean": [9]}, "c3": {"mean": [3]}, "c4": {"mean": [None]}}
    assert gold.statistics("alone", 2) == means | {"count": {"count": [3]}}
    assert gold.statistics("alone", 3) == {}


def test_statistics_refuse_two_rows_of_one_name(embedded_fleet):
    embedded_fleet.record(1, c1=[1], c2=[2])
    cells = QUERY.channels(channel_name="c*")
    with pytest.raises(DataError, match="two inputs called 'c1' in container 1"):
        outcome_of(embedded_fleet.report(), impulse.StatsAggregator("s", [cells, cells.lowest()], ["a", "c1"], ["max"]))


def test_searching_and_plotting(embedded_fleet):
    embedded_fleet.record(1, {"time_unit": "s"}, {"c1": "V", "c2": "mV"}, c1=[3, 4], c2=[3500, 3500])
    db = impulse.open("fleet.silver", warehouse=embedded_fleet.warehouse)
    assert db.find('channels("c*").to("V").lowest() < 3.2')["duration_s"].to_list() == [1]
    assert db.find('channels("c*").to("V").lowest().min() < 3.2')["duration_s"].to_list() == [2]
    figure = db[1].plot(
        'channels("c*").to("mV").highest()', 'channels("c1").lowest()', db.channel("c2").to("V").alias("v")
    )
    assert [one.text.rpartition(" ")[2] for one in figure.layout.annotations] == ["[mV]", "[V]", "[V]"]


@pytest.mark.parametrize(
    ("text", "expression"),
    [
        ('channels("Cell_*").to("V").lowest(min_count=90)', CELLS.lowest(min_count=90)),
        ('channels(["a*", "b"], group="CAN?")', QUERY.channels(channel_name=["a*", "b"], group="CAN?")),
        ('channels({"my key": "a*"}).highest()', QUERY.channels(**{"my key": "a*"}).highest()),
        ('channel(TagOp("matches", tag("channel_name"), "Cell_*"))', CELLS.get_selectors()[0]),
    ],
)
def test_formulas_keep_the_hash(text, expression):
    assert expression.formula() == text
    assert fingerprint(parse(text)) == fingerprint(expression) == fingerprint(pickle.loads(pickle.dumps(expression)))


def test_the_typed_set_is_declared_like_the_eager_one():
    for name in ("highest", "lowest", "average"):
        assert getattr(impulse.ChannelSet, name).__doc__ == getattr(impulse.SeriesSet, name).__doc__
        assert isinstance(getattr(CELLS, name)(), impulse.Signal)


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: QUERY.channels(), DefinitionError, "needs a keyword"),
        (lambda: CELLS.max(), AttributeError, r"ChannelSet has no method 'max'.*'highest'"),
        (lambda: CELLS > 4, OperandError, "not defined for ChannelSet"),
        (lambda: CELLS.highest(min_cout=3), OperandError, "Did you mean 'min_count'"),
        (lambda: impulse.BasicEvent("e", CELLS.highest(0) > 4), DefinitionError, "min_count is a whole number"),
        (lambda: impulse.HistogramDuration("h", CELLS, [0, 5]), DefinitionError, r"highest\(\)"),
        (lambda: QUERY.select(CELLS).solve(), OperandError, r"highest\(\)"),
        (lambda: QUERY.channel(channel_name="a").with_alias(CELLS), OperandError, "takes no sets"),
    ],
)
def test_mistakes(build, error, message):
    with pytest.raises(error, match=message):
        build()
