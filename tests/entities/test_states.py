"""The time per state and the changes between states, against counting one step at a time."""

import json
from collections import Counter

import numpy as np
import polars as pl
import pytest

import impulse as im
from tests.support.entities import channels, outcome_of

EPOCH, STEP = 1_700_000_000 * 10**9 + 1, 10**8
TABLES = {1: {0: "Off", 1: "Run", 2: "Fault", 3: "Fault"}, 2: {0: "Fault", 1: "Off", 3: "Run"}, 3: {}}


def samples(values, steps=1):
    """None is a gap."""
    spans = ((EPOCH + at * steps * STEP, EPOCH + (at + 1) * steps * STEP, one) for at, one in enumerate(values))
    return [span for span in spans if span[2] is not None]


def with_tables(fleet, tables):
    stored = {key: json.dumps(table) for key, table in tables.items() if table}
    texts = pl.col("container_id").replace_strict(stored, default=None)
    rows = pl.read_delta(str(fleet.path("channel_metrics")))
    fleet.write("channel_metrics", rows.with_columns(value_texts=pl.when(channel_name="x").then(texts)))


def test_durations_and_transitions_equal_a_count(fleet):
    random, labels, during = np.random.default_rng(5), {}, {}
    for container, table in TABLES.items():
        codes = np.repeat(random.choice(np.array([0, 1, 2, 3, 4, np.nan, None]), 150), random.integers(1, 5, 150))[:300]
        load = random.integers(0, 2, 43)
        fleet.record(container, {"time_unit": "ns"}, x=samples(codes), load=samples(load.tolist(), 7))
        labels[container] = [None if one is None or one != one else table.get(one, str(one)) for one in codes]
        during[container] = np.repeat(load, 7)
    fleet.record(4, {"time_unit": "ns"}, load=samples([1]))
    with_tables(fleet, TABLES)
    x, load = channels(report := fleet.report(), "x", "load")
    loaded = im.BasicEvent("loaded", load > 0)
    made = [
        kind(f"{kind.__name__} {at}", x, event)
        for kind in (im.StateDuration, im.Transitions)
        for at, event in enumerate([None, loaded])
    ]
    found = outcome_of(report, *made, steps := im.BasicEvent("step", x.runs()))

    for container, states in labels.items():
        for at, counted in enumerate([np.ones(300), during[container]]):
            times = Counter(state for state, counts in zip(states, counted, strict=False) if state and counts)
            rows = found.rows("state_duration_fact", f"StateDuration {at}", container)
            assert dict(rows["state", "duration_s"].rows()) == {state: count / 10 for state, count in times.items()}
            pairs = zip(states, states[1:], counted[1:], strict=False)
            changes = Counter((a, b) for a, b, counts in pairs if a and b and a != b and counts)
            rows = found.rows("transition_fact", f"Transitions {at}", container)
            assert {(a, b): n for a, b, n in rows["from_state", "to_state", "transitions"].rows()} == {
                **{(state, state): 0 for state in times},
                **changes,
            }
        begins = sum(bool(state) and state != before for before, state in zip([None, *states], states, strict=False))
        assert len(found.rows("event_instance_fact", steps.name, container)) == begins
    assert 4 not in {
        *found.table("state_duration_fact")["container_id"],
        *found.table("transition_fact")["container_id"],
    }
    values = found.rows("state_duration_fact", "StateDuration 0", 1)["state", "state_value"].rows()
    assert dict(values) == {"Off": 0, "Run": 1, "Fault": 2, "4": 4}


def test_overlapping_instances_count_once_and_a_text_channel_has_no_values(embedded_fleet):
    log = pl.DataFrame({"time [s]": range(7), "mode": ["a", "b", "b", "a", "c", "c", "d"]})
    im.ingest(log, "fleet.silver", warehouse=embedded_fleet.warehouse)
    [mode] = channels(report := embedded_fleet.report(), "mode")
    around = im.BasicEvent("around", mode.changes(from_="a").windows("1s", "3s"))  # [0, 4) and [3, 7)
    found = outcome_of(
        report,
        im.StateDuration("time", mode, around),
        im.Transitions("changes", mode, around),
        im.Limit("short", (mode == "b").duration() < 3),
        im.KpiTable(
            "runs",
            {"c": (mode.where(mode != "a") == "c").duration(), "known": mode.duration()},
            im.BasicEvent("run", mode.runs()),
        ),
    )
    rows = found.table("state_duration_fact").sort("state")["state", "state_value", "duration_s"].rows()
    assert rows == [("a", None, 2), ("b", None, 2), ("c", None, 2)]
    changes = found.table("transition_fact").filter(pl.col("transitions") > 0)["from_state", "to_state", "transitions"]
    assert sorted(changes.rows()) == [("a", "b", 1), ("a", "c", 1), ("b", "a", 1), ("c", "d", 1)]
    assert found.table("limit_fact")["status", "coverage"].rows() == [("pass", 1)]
    assert report.kpis("runs")["c", "known"].rows() == [(0, 1), (0, 2), (0, 1), (2, 2)]


@pytest.mark.parametrize("kind", [im.StateDuration, im.Transitions])
def test_a_measurement_is_refused_until_it_is_classified(embedded_fleet, kind):
    embedded_fleet.record(1, {"time_unit": "s"}, x=list(range(1001)))
    with pytest.raises(
        im.DataError, match=r"'a': its signal has over 1,000 different values in container 1.*x.classify"
    ):
        outcome_of(embedded_fleet.report(), kind("a", im.formula("x")))
    entity = kind("a", im.formula("x.classify([0, 400, 900], ['low', 'high'])"))
    assert set(outcome_of(embedded_fleet.report(), entity).table(entity.fact_table)[:, 3]) == {
        "low",
        "high",
        "above 900",
    }


def test_mistakes_are_found_before_anything_is_computed(embedded_fleet):
    with pytest.raises(ValueError, match="StateDuration 'a' needs an expression that gives SampleSeries"):
        im.StateDuration("a", im.formula("x > 1"))
    with pytest.raises(ValueError, match="must be an event of intervals"):
        im.Transitions("a", im.formula("x"), im.PointsInTimeEvent("p", im.formula("x.changes()")))
    embedded_fleet.record(1, x=[1])
    with pytest.raises(ValueError, match=r"StateDuration 'a': .*channel_time_unit"):
        outcome_of(embedded_fleet.report(), im.StateDuration("a", im.formula("x")))


def test_as_many_states_as_the_limit_allows(embedded_fleet):
    random = np.random.default_rng(2)
    values = random.permutation(np.r_[random.normal(0, 1e6, 499), 1:501].repeat(3)).tolist()
    embedded_fleet.record(1, {"time_unit": "s"}, x=[*values, 0.0, -0.0, 0.0])
    rows = outcome_of(embedded_fleet.report(), im.StateDuration("a", im.formula("x"))).table("state_duration_fact")
    assert dict(rows["state_value", "duration_s"].rows()) == dict.fromkeys([*values, 0], 3)
    assert {"0", "500"} < set(rows["state"])
