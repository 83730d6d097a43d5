"""What all events share: their two tables, and instances that are found once per container."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from impulse.entities.entity import Entity, Facts, RunContext, text_map
from impulse.entities.ids import span_ids
from impulse.entities.views import EventView, View
from impulse.errors import DefinitionError
from impulse.expr import TimeSeriesExpression
from impulse.kernels._jit import Indices, Times, read_only
from impulse.kernels.segments import distinct_spans
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import SampleSeries
from impulse.series.arrays import as_times, check_lengths, distinct, sort_spans

INSTANCE_TABLE = "event_instance_fact"
BOUND_COLUMNS = {
    "start_ts": pa.float64(),
    "end_ts": pa.float64(),
    "start_ts_exact": pa.int64(),
    "end_ts_exact": pa.int64(),
}


class Instances(NamedTuple):
    """An event's instances in one container: distinct, and sorted by start and then by end."""

    starts: Times
    ends: Times
    ids: Indices


NO_INSTANCES = Instances(*np.empty((3, 0), np.int64))


class Event(Entity):
    """The base of events, which say when something happened. Subclass it for a kind of your own.

    Set `kind`, its `event_type` in gold, and give two methods: `expressions()` lists what it needs evaluated, and
    `spans` gets their values and returns the instances. For instants, set `selects = "points"` in the body of the
    class.

    Its instances go to the usual tables, the page shows it like any event, and any aggregation can use it. Its code and
    every attribute that you set are part of its definition, so an edit recomputes its rows.
    """

    # What an aggregation sees of a signal: the time in the instances, the values at their starts, or all of it.
    selects: ClassVar[Literal["intervals", "points", "all"]] = "intervals"
    one_per_report: ClassVar[bool] = False
    _role: ClassVar[str] = "event"  # That of a parameter which takes one.

    id_column = "event_id"
    dimension_table = "event_dimension"
    dimension_columns = pa.schema(
        {
            "event_id": pa.int32(),
            "report_id": pa.int32(),
            "event_type": pa.string(),
            "event_name": pa.string(),
            "event_description": pa.string(),
            "required_channels": pa.list_(pa.string()),
            "event_expression": pa.string(),
            "definition_hash": pa.int64(),
            "attributes": pa.map_(pa.string(), pa.string()),
        }
    )

    def __init__(
        self,
        name: str,
        desc: str | None = None,
        required_channels: Sequence[str] | None = None,
        attributes: Mapping[Any, Any] | None = None,
    ) -> None:
        super().__init__(name, desc)
        if isinstance(required_channels, str):
            required_channels = [required_channels]
        self.required_channels = None if required_channels is None else list(map(str, required_channels))
        self.attributes = text_map(attributes)

    def require_fit(self, others: Iterable["Event"]) -> None:
        """Raise unless it can be in one report with these."""
        for other in others:
            if other.name.casefold() == self.name.casefold():
                raise DefinitionError(f"The report has {other!r} already. Event names must differ, case ignored.")
            if self.one_per_report and other.one_per_report:
                raise DefinitionError(f"A report can have only one ContainerEvent, and this one has {other!r}.")

    def get_event_type_str(self) -> str:
        """Return its `event_type` in gold."""
        return self.kind

    def view(self, context: RunContext) -> View:
        return EventView(instants=self.selects == "points")

    @abstractmethod
    def spans(self, context: RunContext, container: Container, values: Sequence[Any]) -> tuple[Times, Times]:
        """Return the starts and the ends of the instances, in any order. Repeats and empty intervals are dropped."""

    def definition(self, context: RunContext) -> Mapping[str, object]:
        return self.own_attributes("required_channels", "attributes")

    def instance_ids(self, container: Container, starts: Times, ends: Times) -> Indices:
        """Return the `event_instance_id` of each instance."""
        return span_ids(f"{container.id}::{self.name}", starts, ends)

    def instances(self, context: RunContext, container: Container, values: Sequence[Any]) -> Instances:
        """Return its instances in one container, given the values of `expressions()`."""
        key = Instances, self.name
        if key not in container.memo:
            starts, ends = self.spans(context, container, values)
            container.memo[key] = NO_INSTANCES  # The usual case in a short recording.
            if len(starts):
                starts, ends = map(read_only, self._tidied(starts, ends))  # Aggregations share them.
                container.memo[key] = Instances(starts, ends, read_only(self.instance_ids(container, starts, ends)))
        found: Instances = container.memo[key]
        return found

    def _tidied(self, starts: Times, ends: Times) -> tuple[Times, Times]:
        if self.selects == "all":  # Nothing is cut at these, and they may be null.
            return starts, ends
        starts, ends = as_times(starts, ends)
        if self.selects == "points":
            instants = distinct(starts)
            return instants, instants
        check_lengths(starts=starts, ends=ends)
        return distinct_spans(*sort_spans(starts, ends))

    def _condition(self) -> TimeSeriesExpression | None:
        """Return the condition, if its instances are just the stretches in which one holds."""
        return None

    def review(self, container: Container, instances: Instances, signals: Sequence[SampleSeries]) -> None:
        """Warn if the instances cannot be meant for the signals that an aggregation applies them to."""

    def dimension_row(self, context: RunContext) -> dict[str, Any]:
        return {
            "event_id": self.get_id(),
            "report_id": self.report_id,
            "event_type": self.kind,
            "event_name": self.name,
            "event_description": self.description,
            "required_channels": self.required_channels,
            "event_expression": self.get_expression_str(),
            "attributes": self.attributes,
        }

    def fact_tables(self, context: RunContext) -> Mapping[str, Facts]:
        ids = {"container_id": context.container_type, "event_instance_id": pa.int64(), "event_id": pa.int32()}
        return {INSTANCE_TABLE: Facts(pa.schema(ids | BOUND_COLUMNS))}

    def rows(self, context: RunContext, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        starts, ends, ids = self.instances(context, container, values)
        return {INSTANCE_TABLE: {"event_instance_id": ids, **bound_columns(starts, ends)}}


def bound_columns(starts: Times, ends: Times) -> Columns:
    """Return the values of `BOUND_COLUMNS`."""
    return {"start_ts": starts, "end_ts": ends, "start_ts_exact": _whole(starts), "end_ts_exact": _whole(ends)}


def _whole(times: Times) -> Times:
    """Keep the times that a long can hold, and make the others NaN."""
    if times.dtype.kind == "i":
        return times
    return np.where((times == np.floor(times)) & (np.abs(times) < 2.0**63), times, np.nan)
