"""After any changes, and after a crash at any point, a run leaves gold equal to a fresh full run's.

Set LAW_EXAMPLES for a longer search, and LAW_SEED for other examples.
"""

import os
import shutil

import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from impulse import Aggregation, BasicEvent, formula
from impulse.entities.kinds import kinds_of
from tests.support import gold
from tests.support.further_kinds import FURTHER_KINDS, SETTINGS, Parts
from tests.support.world import CHOICES, GOLD_CHANGES, SILVER_CHANGES, World

pytestmark = pytest.mark.filterwarnings("ignore::impulse.ImpulseWarning")

numbers = st.integers(0, 13)
edits = st.tuples(st.sampled_from(list(CHOICES)), numbers)
changes = st.lists(st.tuples(st.sampled_from(SILVER_CHANGES), numbers) | edits, min_size=1, max_size=4)


class Law(RuleBasedStateMachine):
    def __init__(self, world):
        super().__init__()
        self.world, self.is_checked = world, True

    def apply(self, steps):
        self.is_checked = False
        for step in steps:
            self.world.change(*step)

    def check(self):
        self.world.run_and_check()
        self.is_checked = True

    @rule(steps=changes)
    def run(self, steps):
        self.apply(steps)
        self.check()

    @rule(steps=changes, at=st.integers(1, 14), revert=st.booleans())
    def crash(self, steps, at, revert):
        before = dict(self.world.chosen)
        self.apply(steps)
        gold.crash(self.world.report(), at)
        if revert:
            self.world.chosen = before
            self.check()

    @rule(steps=changes)
    def persist_one_pass(self, steps):
        self.apply(steps)
        report = self.world.report()
        report.determine_report()
        report.persist_results()

    @rule(step=st.tuples(st.sampled_from(GOLD_CHANGES), numbers), steps=changes)
    def change_gold_from_outside(self, step, steps):
        self.apply([step, *steps])


@pytest.mark.parametrize(
    ("number", "options"),
    list(enumerate([{}, {"custom_db": True}, {"text_ids": True, "further_kinds": True}])),
    ids=["plain", "custom", "text"],
)
def test_the_law(tmp_path, number, options):
    start = World(tmp_path / "start", **options).start()
    start.report().run()

    @seed(f"{os.environ.get('LAW_SEED')} {number}")
    class Machine(Law):
        def __init__(self):
            shutil.rmtree(tmp_path / "example", ignore_errors=True)
            super().__init__(start.copy(tmp_path / "example"))

        def teardown(self):
            if not self.is_checked:
                self.check()

    examples = int(os.environ.get("LAW_EXAMPLES", 2 if options else 3))
    # An example takes seconds, so shrinking one would take hours.
    run_state_machine_as_test(
        Machine, settings=settings(max_examples=examples, stateful_step_count=6, phases=[Phase.generate])
    )


def test_every_kind_of_aggregation_takes_part(tmp_path):
    world = World(tmp_path, further_kinds=True).start()
    reports = [world.report(spread=one, other_event="points") for one in CHOICES["spread"]]
    used = {type(one) for report in reports for one in report.pages[0].aggregations}
    ours = {kind for kind in kinds_of(Aggregation).values() if kind.__module__.startswith("impulse.")}
    assert not ours - used, "Add a line to FURTHER_KINDS."


@pytest.mark.parametrize("name", FURTHER_KINDS)
def test_each_edit_of_a_further_kind_changes_its_hash(name):
    speed, rpm, hashes = formula("speed"), formula("rpm"), []
    for edits in range(SETTINGS + 1):
        entity = FURTHER_KINDS[name](name, parts := Parts(speed, rpm, BasicEvent("fast", speed > 50), edits))
        if parts.edits <= 0:  # Otherwise it has fewer arguments to edit.
            hashes.append(entity.determine_definition_hash())
    assert len(set(hashes)) == len(hashes)


def test_further_kinds_follow_their_arguments_and_silver(tmp_path):
    world = World(tmp_path, further_kinds=True).start()
    (report := world.report()).run()
    for one in report.pages[0].aggregations[-len(FURTHER_KINDS) :]:
        assert one.get_id() in world.fleet.gold(one.fact_table)["visual_id"], f"{one!r} has no rows to compare"
    for steps in [("append", 0), ("edit", 1), ("delete", 2)], [("further", SETTINGS), ("threshold", 1)]:
        for step in steps:
            world.change(*step)
        assert not world.run_and_check().full


# Spark is too slow for a search, so it gets many changes at once. The number is a write at which a first try crashes.
SCENARIOS = [
    (["append", "edit", ("shorten", 2), ("retag", 0), "udf", "compact", "label"], None),
    ([("delete", 1), "event_name", "spread", "calculated", ("remap", 3), "dimensions"], 4),
    ([("extend", 3), ("spread", 4), "filter", "reconvert", ("relabel_unit", 0), "metrics"], None),
    ([("append", 2), ("append", 0), ("max_containers", 2), ("filter", 3), "bins", ("statistics", 2), "alias"], None),
]


def play(world, sessions):
    for (steps, crash_at), spark in zip(SCENARIOS, sessions, strict=False):
        for step in steps:
            world.change(*([step] if isinstance(step, str) else step))
        world.fleet.spark = spark
        if crash_at:
            assert gold.crash(world.report(), crash_at)
        assert not world.run_and_check().full


@pytest.mark.spark
@pytest.mark.parametrize(
    "custom_db", [pytest.param(False, marks=pytest.mark.only_in_full), True], ids=["plain", "custom"]
)
def test_scenarios_on_spark(tmp_path, spark, custom_db):
    world = World(tmp_path, custom_db, spark=None if custom_db else spark).start()
    world.report().run()
    play(world, [spark] * (1 if custom_db else 3))


@pytest.mark.spark
@pytest.mark.only_in_full
def test_engines_take_turns_on_the_same_gold(tmp_path, spark):
    world = World(tmp_path).start()
    world.report().run()
    play(world, [spark, None, spark, None])
    world.change("append")
    world.fleet.spark = spark
    assert world.run_and_check().lines() == ["1 new container (6)"]
