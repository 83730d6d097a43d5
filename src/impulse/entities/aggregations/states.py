"""The time in each state of a signal, and the changes between its states. Both go by label, not by code."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from impulse.entities.aggregations.aggregation import Aggregation
from impulse.entities.entity import RunContext, label
from impulse.entities.events import Event, Instances
from impulse.entities.views import LabelsView, View, ViewValue
from impulse.errors import DataError
from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Floats, Indices
from impulse.kernels.states import numbered
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import Intervals, PointsInTimeSeries, SampleSeries, TextSeries
from impulse.series.states import stretches_of
from impulse.series.value_texts import MAX_STATES, NO_TEXTS


class _FoundStates(NamedTuple):
    """Those of one container."""

    labels: NDArray[Any]
    values: Floats  # The least that has each label, or NaN if that says nothing.
    which: Indices  # For each value that was given, the place of its label.


class StateAggregation(Aggregation):
    """Gives rows per state of one signal."""

    dimension_columns = pa.schema(
        {
            "visual_id": pa.int32(),
            "report_id": pa.int32(),
            "name": pa.string(),
            "page_number": pa.int32(),
            "description": pa.string(),
            "channel_name": pa.string(),
            "signal_expression": pa.string(),
            "definition_hash": pa.int64(),
        }
    )

    def __init__(
        self,
        name: str,
        x: TimeSeriesExpression,
        event: Event | None = None,
        desc: str | None = None,
        *,
        channel_name: str | None = None,
    ) -> None:
        super().__init__(name, [x], event, desc)
        self.channel_name = label(channel_name)

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        return {}

    def describe(self, context: RunContext) -> Mapping[str, Any]:
        return {"channel_name": self.channel_name, "signal_expression": str(self.signals[0])}

    def _states(self, container: Container, signal: SampleSeries, values: Floats) -> _FoundStates:
        distinct, which = numbered(values, MAX_STATES)
        if len(distinct) > MAX_STATES:
            raise DataError(
                f"{self!r}: its signal has over {MAX_STATES:,} different values in container {container.id!r}, which "
                "is the limit. Turn a measurement into states first, as in x.classify([0, 50, 100])."
            )
        # Values that differ only past the digits of a label are one state.
        labels, firsts, places = np.unique((signal._texts or NO_TEXTS).labels(distinct), True, True)
        least = np.where(np.isinf(distinct) | isinstance(signal, TextSeries), np.nan, distinct)[firsts]
        return _FoundStates(labels, least, places[which])


def _spans(context: RunContext, instances: Instances) -> Intervals:
    return Intervals.trusted(instances.starts, instances.ends, context.tick)


class StateDuration(StateAggregation):
    """The seconds that the signal `x` spends in each state, per container.

    A state goes by its text, or by its number if it has none, so containers pool whatever their codes are. Gaps and
    NaN are in no state, and a state that does not occur has no row. With an `event`, only the time in its instances
    counts, and time that they share counts once. A container can have 1,000 states.

    It writes `state_duration_fact`. The page draws a bar per state, and `impulse export` writes the sums under its
    name.
    """

    kind = "STATE_DURATION"
    dimension_table, fact_table = "state_duration_dimension", "state_duration_fact"
    fact_columns = pa.schema(
        {"event_id": pa.int32(), "state": pa.string(), "state_value": pa.float64(), "duration_s": pa.float64()}
    )

    def check(self, context: RunContext) -> None:
        with self.named_in_errors():
            context.tick.per("s")

    def view(self, context: RunContext) -> View:
        time = ViewValue("duration_s", "Time", "s", holds="time")
        return LabelsView("state", time, order="state_value", name=self.channel_name, signal=0)

    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        signal = signals[0] if instances is None else signals[0].where(_spans(context, instances))
        starts, ends, values = stretches_of(signal._coded())
        states = self._states(container, signal, values)
        seconds = np.bincount(states.which, ends - starts) / context.tick.per("s")
        found = seconds > 0  # A last reading has no length.
        return {
            "state": states.labels[found].tolist(),
            "state_value": states.values[found],
            "duration_s": seconds[found],
        }


class Transitions(StateAggregation):
    """How often the signal `x` changes from one state to another, per container.

    States are those of `StateDuration`, and changes those of `x.changes()`: a gap or NaN between two states makes it
    none. With an `event`, a change counts once if it falls in an instance, which includes its start and not its end.
    Each state that occurs also has a row to itself with the count 0, so a container with no rows has no data.

    The page draws a matrix of the changes, and `impulse export` writes the sums under its name.
    """

    kind = "TRANSITIONS"
    dimension_table, fact_table = "transition_dimension", "transition_fact"
    fact_columns = pa.schema(
        {
            "event_id": pa.int32(),
            "from_state": pa.string(),
            "to_state": pa.string(),
            "from_value": pa.float64(),
            "to_value": pa.float64(),
            "transitions": pa.int64(),
        }
    )

    def view(self, context: RunContext) -> View:
        changes = ViewValue("transitions", "Changes", holds="count")
        return LabelsView("from_state", changes, "to_state", "from_value", self.channel_name, signal=0)

    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        stretches = stretches_of(signals[0]._coded())
        states = self._states(container, signals[0], stretches.values)
        size, (times, before, after) = len(states.labels), stretches._replace(values=states.which).changes()
        cells, occurs = before * size + after, np.ones(size, bool)
        if instances is not None:
            within = _spans(context, instances)
            cells = PointsInTimeSeries.trusted(times, cells, context.tick).where(within).values
            held = SampleSeries.trusted(*stretches[:2], states.which.astype(np.float64), context.tick).where(within)
            occurs = np.bincount(held.values.astype(np.int64), minlength=size) > 0
        counts = np.bincount(cells, minlength=size**2).reshape(size, size)
        np.fill_diagonal(counts, 0)
        left, reached = np.nonzero(counts + np.diag(occurs))
        return {
            "from_state": states.labels[left].tolist(),
            "to_state": states.labels[reached].tolist(),
            "from_value": states.values[left],
            "to_value": states.values[reached],
            "transitions": counts[left, reached],
        }
