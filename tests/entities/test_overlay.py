"""The cells of an overlay equal what a loop over the readings finds."""

import math
from datetime import timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import impulse as im
from tests.support.entities import outcome_of

NAN, MS, EPOCH = math.nan, 10**6, 1_750_000_000 * 10**9
X, TRIGGER = im.formula("x"), im.formula("(flag > 0).becomes_true()")
CELL = ("value", "lowest", "highest", "complete")
UNKNOWN = (None, None, None, False)


def ticks_of(unit):
    return {"solver_config": {"channel_time_unit": unit}}


def cells(found, name, container=1, columns=CELL):
    return found.rows("overlay_fact", name, container).sort("instance", "cell").select(columns).rows()


def by_hand(starts, ends, values, start, end):
    """Return a cell, from samples that may have no length."""
    inside = (starts < end) & ((ends > start) | (starts >= start))
    known = inside & np.isfinite(values)
    if not known.any():
        return UNKNOWN
    holding = values[inside & (starts <= start)][-1:]
    time = (np.minimum(ends[known], end) - np.maximum(starts[known], start)).sum()
    value = holding[0] if np.isfinite(holding).any() else None
    return value, values[known].min(), values[known].max(), time == end - start


def test_seeded_signals_with_gaps_nan_two_rates_and_epoch_times(fleet):
    random = np.random.default_rng(5)
    starts = EPOCH + np.cumsum(random.choice([MS, MS + 1, 3 * MS], 6000))
    ends = np.append(np.where(random.random(5999) < 0.003, starts[:-1] + 1, starts[1:]), starts[-1])
    values = np.where(random.random(6000) < 0.003, random.choice([NAN, math.inf], 6000), random.normal(0, 1, 6000))
    values[2000:2700] = NAN
    beats, flags = EPOCH + np.arange(-5, 110) * 100 * MS + 1, random.integers(0, 2, 114)
    samples = zip(starts.tolist(), ends.tolist(), values.tolist(), strict=True)
    fleet.record(1, x=list(samples), flag=[(*one, int(flags[at])) for at, one in enumerate(pairwise(beats.tolist()))])
    windows = {
        "fine": (("5ms", "7ms", "1ms"), range(-5, 8)),
        "coarse": (("1.1s", "2.5s", "700ms"), [-1100, -700, 0, 700, 1400, 2100, 2500]),
    }
    overlays = [im.Overlay(name, X, TRIGGER, *given[:2], step=given[2]) for name, (given, _) in windows.items()]
    found, triggers = outcome_of(fleet.report(query_engine=ticks_of("ns")), *overlays), beats[1:-1][np.diff(flags) > 0]
    for name, (_, edges) in windows.items():
        places = [(at, one, *cell) for at, one in enumerate(triggers.tolist()) for cell in pairwise(edges)]
        expected = [by_hand(starts, ends, values, one + low * MS, one + high * MS) for _, one, low, high in places]
        assert cells(found, name) == expected
        assert UNKNOWN in expected and {cell[3] for cell in expected if cell[0] is not None} == {True, False}
        keys = cells(found, name, columns=("instance", "trigger_ts_exact", "offset_s"))
        assert keys == [(at, one, low / 1000) for at, one, low, _ in places]


def test_a_spike_a_gap_and_missing_channels(embedded_fleet):
    embedded_fleet.record(1, x=[(0, 3, 1), (3, 3, 99), (3, 5, 2), (7, 9, 3)], flag=[0, 0, 1])
    embedded_fleet.record(2, flag=[0, 1])
    embedded_fleet.record(3, x=[1, 2])
    found = outcome_of(
        embedded_fleet.report(query_engine=ticks_of("s")), im.Overlay("o", X, TRIGGER, "4s", "6s", step="2s")
    )
    assert cells(found, "o") == [UNKNOWN, (1, 1, 1, True), (1, 1, 99, True), (2, 2, 2, False), (None, 3, 3, False)]
    assert (cells(found, "o", 2), cells(found, "o", 3)) == ([UNKNOWN] * 5, [])


@pytest.mark.parametrize("last", [5, 6])
def test_the_last_reading_counts_whether_or_not_storage_joins_it(embedded_fleet, last):
    times = pl.Series(EPOCH + np.arange(4) * 1000 * MS).cast(pl.Datetime("ns"))
    log = pl.DataFrame({"time": times, "x": [4, 5, 5, last], "flag": [0, 0, 1, 1]})
    im.ingest({"log": log}, "fleet.silver", warehouse=embedded_fleet.warehouse)
    found = outcome_of(embedded_fleet.report(), im.Overlay("o", X, TRIGGER, 0, "3s", step="1s"))
    assert cells(found, "o") == [(5, 5, 5, True), (last, last, last, False), UNKNOWN]


def test_cells_may_be_shorter_than_a_tick(embedded_fleet):
    embedded_fleet.record(1, x=[1, 2, 3], flag=[0, 1])
    found = outcome_of(embedded_fleet.report(query_engine=ticks_of("s")), im.Overlay("o", X, TRIGGER, "1s", "1s"))
    assert cells(found, "o") == [(1, 1, 1, True)] * 100 + [(2, 2, 2, True)] * 100


@pytest.mark.parametrize(
    ("before", "after", "step", "count"), [("1s", "4s", 0.025, 200), ("0s", "1min", 0.5, 120), ("30ms", 0, 0.0002, 150)]
)
def test_the_step_is_round(before, after, step, count):
    edges = im.Overlay("o", X, TRIGGER, before, after).as_dict()["edges_s"]
    assert np.diff(edges) == pytest.approx([step] * count) and 0 in edges


def test_only_the_window_and_the_expressions_are_in_the_hash():
    def hashed(*arguments, **keywords):
        return im.Overlay("o", *arguments, **keywords).determine_definition_hash()

    first = hashed(X, TRIGGER, "1s", "1s")
    assert first == hashed(X, TRIGGER, "1000ms", timedelta(seconds=1), "Why", step="10ms", values_unit="V")
    assert first not in (hashed(X, X.rising_edges(), "1s", "1s"), hashed(X, TRIGGER, "1s", "1s", step="20ms"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"trigger": X > 0}, r"becomes_true\(\)"),
        ({"signal": X > 0}, "SampleSeries"),
        ({"before": 2}, 'before must be a duration with its unit, such as "2s"'),
        ({"before": "-2s"}, "before must be from 0 to"),
        ({"after": "1e30h"}, "after must be from 0 to"),
        ({"after": "soon"}, "not a duration"),
        ({"before": 0, "after": "0s"}, "the window is empty"),
        ({"step": "1ns"}, "limit is 2,000 cells"),
        ({"step": 0}, "limit is 2,000 cells"),
    ],
)
def test_a_wrong_argument_is_an_error_when_it_is_defined(arguments, message):
    with pytest.raises(im.ImpulseError, match=f"Overlay 'o'.*{message}"):
        im.Overlay("o", **{"signal": X, "trigger": TRIGGER, "before": "1s", "after": "1s"} | arguments)


def test_times_of_an_unknown_unit_are_refused(embedded_fleet):
    embedded_fleet.record(1, x=[0, 1], flag=[0, 1])
    with pytest.raises(im.DefinitionError, match=r"Overlay 'o'.*channel_time_unit"):
        outcome_of(embedded_fleet.report(), im.Overlay("o", X, TRIGGER, "1s", "1s"))
