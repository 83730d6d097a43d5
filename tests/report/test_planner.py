"""The planner, without any table."""

from dataclasses import replace

import numpy as np
import pytest

from impulse.engines.protocol import Snapshot
from impulse.fingerprint.hashing import fingerprint
from impulse.gold.record import EMPTY, ContainerState, EntityState, RunState, TableState
from impulse.report.run.decide import ObservedChanges, decide


def container(*bindings, fingerprint=1):
    return ContainerState(fingerprint, np.array(bindings, "<u8").tobytes())


HISTOGRAM = EntityState("rpm_hist", "visual_id", 5, {"class": "h", "signals": "s", "bins": "b"}, ["histogram_fact"])
EVENT = EntityState("fast", "event_id", 5, {"class": "e"}, ["event_instance_fact"])
STATE = RunState(
    7,
    "r",
    settings={"source": "x"},
    sources={"a.b.c": Snapshot("id", 3), "a.b.view": None},
    inputs=[10, 20],
    entities={"h": HISTOGRAM, "e": EVENT},
    containers={"2": container(1, 2), "10": container(3, 4)},
    tables={name: TableState("layout", Snapshot(name, 0)) for name in ("histogram_fact", "event_instance_fact")},
)


def lines(before=STATE, observed=None, **now):
    return decide(before, replace(STATE, **now), observed or ObservedChanges()).lines()


def with_histogram(**changes):
    return {"entities": STATE.entities | {"h": replace(HISTOGRAM, **changes)}}


def test_equal_records_leave_nothing_to_do():
    plan = decide(STATE, replace(STATE, description={"filters": ["x"]}), ObservedChanges())
    assert (plan.up_to_date, str(plan)) == (True, "r: up to date, 2 containers")


def test_a_full_run_takes_every_container_and_table():
    plan = decide(STATE, STATE, ObservedChanges(), "it was asked for")
    assert (plan.up_to_date, list(plan.containers), plan.tables) == (False, ["2", "10"], list(STATE.tables))


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ({"bins": "other"}, "bins changed"),
        ({"signals": "t", "bins": "c"}, "signals, bins changed"),
        ({"weights": "w"}, "weights changed"),
        ({"class": "2d", "bins": "c"}, "class changed"),
    ],
)
def test_a_changed_entity_names_its_parts_in_either_direction(parts, reason):
    edited = with_histogram(parts=HISTOGRAM.parts | parts)
    assert lines(**edited) == lines(replace(STATE, **edited)) == [f"rpm_hist: {reason}"]


def test_what_has_no_fingerprint_never_equals_itself():
    opaque = with_histogram(parts={"signals": fingerprint(lambda: input())})
    assert lines(replace(STATE, **opaque), **opaque) == [
        "rpm_hist: recomputed on every run, because <lambda> uses input, which is not known to be pure"
    ]


def test_other_reasons_for_entities():
    assert lines(entities={"h": HISTOGRAM, "q": replace(EVENT, name="quick")}) == ["quick: new", "fast: removed"]
    assert lines(settings={"source": "y"}) == ["rpm_hist: source changed", "fast: source changed"]
    assert lines(replace(STATE, **with_histogram(pending=True))) == ["rpm_hist: not finished by the last run"]
    assert lines(observed=ObservedChanges(forced=["e"])) == ["fast: listed in full_recalculation"]
    assert list(decide(STATE, STATE, ObservedChanges(damaged=["histogram_fact"])).entities) == ["h"]


@pytest.mark.parametrize(
    ("was", "observed", "reason"),
    [
        (ContainerState(), {}, "not finished by the last run"),
        (container(3, 4, fingerprint=2), {}, "with changed metrics or tags"),
        (container(3, 0), {}, "with changed channels, aliases or units"),
        (container(3, 4), {"absent": ["10"]}, "missing from measurement_dimension"),
        (container(3, 4), {"rewritten": ["10", "99"]}, "with changed samples"),
        (container(3, 4), {"unstamped": ["10"]}, "without a last-modified value"),
    ],
)
def test_reasons_for_a_container(was, observed, reason):
    before = replace(STATE, containers=STATE.containers | {"10": was})
    assert lines(before, ObservedChanges(**observed)) == [f"1 container {reason} (10)"]


def test_only_inputs_that_both_records_have_are_compared():
    containers = {"2": container(2, 9), "10": container(5, 9)}
    assert list(
        decide(STATE, replace(STATE, inputs=[20, 30], containers=containers), ObservedChanges()).containers
    ) == ["10"]
    shifted = replace(STATE, inputs=[20, 30])  # The same bytes, for other inputs.
    assert list(decide(STATE, shifted, ObservedChanges()).containers) == ["2", "10"]


def test_containers_keep_their_order_but_for_those_that_only_a_stamp_flags():
    now = replace(STATE, containers=STATE.containers | {str(one): container(0, 0) for one in range(11, 18)})
    plan = decide(STATE, now, ObservedChanges(stamped=["2", "10"], rewritten=["10"]))
    assert list(plan.containers) == [*map(str, range(10, 18)), "2"]
    assert plan.lines()[1] == "7 new containers (11, 12, 13, 14, 15 and 2 more)"


def test_a_pending_container_that_has_left_is_still_removed():
    assert lines(replace(STATE, containers=STATE.containers | {"it's": ContainerState()})) == [
        "1 removed container (it's)"
    ]


def test_tables_are_rewritten_for_another_layout_and_emptied_once():
    before = replace(STATE, tables=STATE.tables | {"unused": TableState("old"), "emptied": TableState(EMPTY)})
    now = replace(STATE, tables=STATE.tables | {"histogram_fact": TableState("new"), "added": TableState("x")})
    assert sorted(decide(before, now, ObservedChanges()).tables) == ["added", "histogram_fact", "unused"]


def test_a_record_survives_its_table_and_knows_when_it_is_settled():
    unsettled = [
        replace(STATE, **with_histogram(pending=True)),
        replace(STATE, containers={"run": ContainerState()}),
        replace(STATE, tables={"histogram_fact": TableState()}),
        replace(STATE, waiting=3),
    ]
    for state in (STATE, *unsettled):
        assert RunState.from_arrow(state.to_arrow(), "t") == state
        assert state.is_settled == (state is STATE)
