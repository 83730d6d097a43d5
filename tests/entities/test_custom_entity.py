"""Kinds of entity that users define, with the public names alone."""

import numpy as np
import pyarrow as pa
import pytest

import impulse as im
from tests.support.entities import channels, outcome_of


def kinds(descending=True):
    """Define the classes anew, as each run of a script does. Executors could not import them from this module."""

    class Peaks(im.Aggregation):
        kind = "PEAKS"
        dimension_table, fact_table = "peaks_dimension", "peaks_fact"
        dimension_columns = pa.schema(
            {"visual_id": "i4", "report_id": "i4", "name": "string", "count": "i4", "definition_hash": "i8"}
        )
        fact_columns = pa.schema({"rank": "i4", "value": "f8"})

        def __init__(self, name, signal, count, event=None):
            super().__init__(name, [signal], event)
            self.count = count

        def describe(self, setting):
            return {"count": self.count}

        def aggregate(self, setting, container, signals, instances):
            [signal] = signals
            if instances is not None:
                signal = signal.where(im.Intervals(instances.starts, instances.ends))
            values = np.sort(signal.values)[:: -1 if descending else 1][: self.count]
            return {"rank": np.arange(len(values)), "value": values}

    class Ends(im.Event):
        kind = "ENDS"

        def __init__(self, name, signal, width):
            super().__init__(name)
            self.signal, self.width = signal, width

        def expressions(self):
            return [self.signal]

        def spans(self, setting, container, values):
            if not len(values[0]):
                return [], []
            first, last = values[0].start_time(), values[0].end_time()
            return [last - self.width, first, first], [last, first + self.width, first + self.width]

    return Peaks, Ends


def run(report, count=2, width=1, descending=True):
    [x], (peaks, ends) = channels(report, "x"), kinds(descending)
    event = ends("ends", x, width)
    return outcome_of(report, peaks("peaks", x, count, event), im.StatsAggregator("stats", [x], ["x"], ["max"], event))


def peaks_of(outcome):
    return outcome.table("peaks_fact").sort("container_id", "rank")["value"].to_list()


def test_own_kinds_get_tables_and_work_with_the_built_in_ones(fleet):
    fleet.record(1, x=[1, 8, 9, 2])
    fleet.record(2, other=[1])
    outcome = run(fleet.report())
    assert outcome.spans("ends") == [(0, 1), (3, 4)]
    assert outcome.statistics("stats") == {"x": {"max": [1, 2]}}
    assert peaks_of(outcome) == [2, 1]
    assert (outcome.dimension("peaks")["count"], outcome.dimension("ends")["event_type"]) == (2, "ENDS")
    assert set(outcome.report.aggregation_dfs) == {"PEAKS", "STATS_AGGREGATOR"}


@pytest.mark.parametrize(
    ("change", "expected"), [({"count": 1}, [2]), ({"width": 2}, [9, 8]), ({"descending": False}, [1, 2]), ({}, [2, 1])]
)
def test_a_changed_argument_or_class_is_recomputed_and_nothing_else(embedded_fleet, change, expected):
    embedded_fleet.record(1, x=[1, 8, 9, 2])
    run(embedded_fleet.report(sink=True))
    written = embedded_fleet.gold("peaks_fact")["_created_at"][0]
    assert peaks_of(run(embedded_fleet.report(sink=True, incremental={"enabled": True}), **change)) == expected
    assert (embedded_fleet.gold("peaks_fact")["_created_at"][0] != written) == bool(change)
