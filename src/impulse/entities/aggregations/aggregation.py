"""What all aggregations share: signals, an event, and one fact table."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import pyarrow as pa

from impulse.entities.entity import Entity, Facts, RunContext
from impulse.entities.events import Event, Instances
from impulse.errors import DefinitionError
from impulse.expr import TimeSeriesExpression
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import SampleSeries

_EVENTS = {
    "intervals": ["an event of intervals"],
    "points": ["a PointsInTimeEvent"],
    "all": ["a ContainerEvent", "None"],
}


class Aggregation(Entity):
    """The base of aggregations, which turn signals into rows of a table. Subclass it for a kind of your own.

    Give `aggregate`, and set these in the body of the class. The report creates the two tables and keeps them up to
    date.

    - `kind`: its key in `Report.aggregation_dfs`.
    - `dimension_table` and `dimension_columns`: a row per aggregation. The Arrow schema needs `visual_id` and
      `report_id` (int32), `name` (string) and `definition_hash` (int64). `page_number` and `description` are filled in
      if listed.
    - `fact_table` and `fact_columns`: the columns after `container_id` and `visual_id`. An `event_id` is filled in if
      listed.

    `parameters`, `describe`, `check` and `view` are optional. It runs on both engines, and the page, the export and
    report files handle it like a built-in kind. Its code is part of its definition, so an edit recomputes its rows.
    """

    id_column = "visual_id"
    fact_table: str
    fact_columns: pa.Schema  # Those after container_id and visual_id. An event_id is filled in.
    takes: ClassVar[Sequence[str]] = ("intervals", "all")  # What its event may select; no event selects "all".

    page_number: int = -1
    page_title: str | None = None  # Set on the copy that a run takes.

    def __init__(
        self,
        name: str,
        signals: Sequence[TimeSeriesExpression],
        event: Event | None = None,
        desc: str | None = None,
    ) -> None:
        super().__init__(name, desc)
        if not isinstance(event, Event | None) or (event.selects if event else "all") not in self.takes:
            wanted = " or ".join(", ".join(text for one in self.takes for text in _EVENTS[one]).rsplit(", ", 1))
            given = repr(event) if isinstance(event, Event | None) else type(event).__name__
            raise DefinitionError(f"The event of {self!r} must be {wanted}, not {given}.")
        self.event = event
        self.signals = [self.checked_signal(signal) for signal in signals]

    def checked_signal(self, signal: object) -> TimeSeriesExpression:
        """Return an argument of the constructor, unless it is no signal."""
        return self.checked(signal, SampleSeries, "query.channel(channel_name='engine_speed')")

    def counting_rules(self) -> str | None:
        """Say how it counts. Gold has that after its description, so that it can be read without the script."""
        return None

    def get_event(self) -> Event | None:
        """Return the event whose instances it sees, or None if it has none."""
        return self.event

    def shown_expressions(self) -> Sequence[TimeSeriesExpression]:
        return self.signals

    def placement(self) -> Mapping[str, Any]:
        return {"event": self.event and self.event.name, "page": self.page_number, "page_title": self.page_title}

    def parameters(self, context: RunContext) -> Mapping[str, object]:
        """Return all that decides its numbers, apart from its signals and its event.

        By default that is every attribute that you set, also in a subclass of a built-in kind. Override it to leave
        labels out.
        """
        return self.own_attributes("signals", "event")

    def describe(self, context: RunContext) -> Mapping[str, Any]:
        """Return its dimension row, apart from the ids, `name`, `page_number` and `description`.

        A change of these values recomputes nothing.
        """
        return {}

    @abstractmethod
    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        """Return one container's rows as a dict of columns, or `{}` for none.

        A column is a NumPy array, an Arrow array, a list, or one value for all rows. NaN is stored as null. `instances`
        has the arrays `starts`, `ends` and `ids`, or is None if the whole of each signal is meant. Its arrays and those
        of the signals are read-only.

        `container.id` is the container's id, `container.warn(text)` makes the run warn, and `context.tick.ticks("2s")`
        counts a duration in ticks. It runs on several threads at once, and on Spark in other processes, so it must not
        change `self`.
        """

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [*self.signals, *(self.event.expressions() if self.event else ())]

    def container_columns(self) -> Sequence[str]:
        return self.event.container_columns() if self.event else ()

    def definition(self, context: RunContext) -> Mapping[str, object]:
        event = self.event and (type(self.event), self.event.name, dict(self.event.definition(context)))
        return {"signals": self.signals, "event": event, **self.parameters(context)}

    def dimension_row(self, context: RunContext) -> dict[str, Any]:
        rules = self.counting_rules()
        return {
            "visual_id": self.get_id(),
            "report_id": self.report_id,
            "name": self.name,
            "page_number": self.page_number,
            "description": f"{self.description}\n{rules}" if self.description and rules else rules or self.description,
            **self.describe(context),
        }

    def fact_tables(self, context: RunContext) -> Mapping[str, Facts]:
        return {self.fact_table: self._facts(context, self.fact_columns)}

    def rows(self, context: RunContext, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        signals, instances = values[: len(self.signals)], None
        if self.event and self.event.selects != "all":
            instances = self.event.instances(context, container, values[len(self.signals) :])
            self.event.review(container, instances, signals)
        columns = self.aggregate(context, container, signals, instances)
        if not columns:
            return {}
        return {self.fact_table: {"event_id": self.event.get_id(), **columns} if self.event else columns}

    def _has_simple_event(self) -> bool:
        """Tell whether it sees the whole of each signal, or else the time in which its event's `_condition` holds."""
        event = self.event
        return event is None or (event._is_ours() and (event.selects == "all" or event._condition() is not None))

    def _facts(self, context: RunContext, columns: pa.Schema) -> Facts:
        return Facts(pa.schema([("container_id", context.container_type), ("visual_id", pa.int32()), *columns]))
