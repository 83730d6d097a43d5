"""A table of numbers with a formula per column."""

from collections.abc import Mapping, Sequence
from typing import Any

from impulse.entities.aggregations.per_instance.labelled import Labelled
from impulse.entities.entity import RunContext
from impulse.entities.events import Event, Instances
from impulse.entities.ids import container_instance_id
from impulse.entities.measured import are_measured
from impulse.entities.views import KpiColumn, KpiView, View
from impulse.errors import DefinitionError, suggest
from impulse.expr import Number, TimeSeriesExpression, pooling
from impulse.expr.calls import CallContext
from impulse.expr.formula import label
from impulse.expr.nodes import walk
from impulse.expr.number_program import NumberProgram
from impulse.expr.numbers import is_number
from impulse.query.evaluation.rows import Columns, Container
from impulse.series import SampleSeries


class KpiTable(Labelled):
    """Key figures: a table with a formula for each column, and a row per recording or per instance of `event`.

    `columns` has the formulas by name. Each gives a number, such as `speed.total(per="h")`, or a truth, which is
    stored as 1 or 0. What is not known is null, and a wait that never ends is infinite. `units` has labels by column;
    without one, a duration shows its `per` and a statistic of a channel shows the channel's unit.

    With an event, signals, conditions and points are computed on the whole recording, and cut to each instance just
    before they are reduced, so a filter has no edges at the bounds. In detail:

    - An instance has the point at its start, and not the one at its end. An interval counts in each that it reaches.
    - A total, duration or count is 0 where nothing qualifies, and null where all of the instance is unknown time.
    - `time_until` counts from the start of the instance, and is infinite if the instance ends first.
    - A number inside a signal is that of the whole recording: `(x - x.first()).max()` is the peak above the first
      reading of the recording, and `x.max() - x.first()` that above the first of the instance.
    - Your own function gets the cut series if it gives a number, and whole ones if it gives a series.

    It writes the statistics tables, with the column as `channel_name` and "value" as `aggregation_label`. A `ratio`
    also has the labels "numerator" and "denominator". `Report.kpis` returns the table with a column per formula.

    The page has the figures of each group, the sortable table, and a chart of any column against the start time,
    another column, or the running sum of one. A value is marked as an outlier if it lies more than 1.5 interquartile
    ranges outside the quartiles of its group, given at least five finite values. `impulse export` writes the table
    under its name, with the units in its headers.
    """

    kind = "KPI_TABLE"

    def __init__(
        self,
        name: str,
        columns: Mapping[str, Number],
        event: Event | None = None,
        desc: str | None = None,
        *,
        units: Mapping[str, str] | None = None,
    ) -> None:
        if not isinstance(columns, Mapping) or not columns or not all(isinstance(key, str) and key for key in columns):
            raise DefinitionError(
                f"The columns of KpiTable {name!r} must be a dict of at least one name and its formula, as in "
                '{"km": speed.total(per="h")}.'
            )
        super().__init__(name, list(columns.values()), list(columns), event, desc, "kpi_table", None)
        for column, number in columns.items():
            self._check_column(column, number)
        self.units = self._checked_units(units)
        fractions = {column: parts for column, number in columns.items() if (parts := pooling.fraction(number))}
        self.set_labels(["value"], [(column, part) for column in fractions for part in KpiColumn.FRACTION])
        self.labels = list(dict.fromkeys(self.labels))
        numbers = [*self.signals, *(part for parts in fractions.values() for part in parts)]
        self._numbers = NumberProgram(numbers, per_instance=self._is_per_instance())
        self._inputs_by_column = list(map(self._inputs_of, self.signals))

    def checked_signal(self, signal: Any) -> Any:
        return signal  # See `_check_column`, which knows its name.

    def _check_column(self, column: str, number: object) -> None:
        with self.named_in_errors():
            if not isinstance(number, TimeSeriesExpression) or not is_number(number):
                given = number.evaluation_type() if isinstance(number, TimeSeriesExpression) else type(number)
                advice = " Pass a text through impulse.formula()." if isinstance(number, str) else ""
                raise DefinitionError(
                    f"The column {column!r} needs an expression that gives one number, such as speed.max() or "
                    f"(speed > 90).duration(), not {given.__name__}.{advice}"
                )

    def _checked_units(self, units: object) -> dict[str, str]:
        units = {} if units is None else units
        if not isinstance(units, Mapping) or not all(isinstance(unit, str) for unit in units.values()):
            raise DefinitionError(f'The units of {self!r} must be a dict of texts by column, as in {{"km": "km"}}.')
        for column in units:
            if column not in self.channel_names:
                hint = suggest(str(column), self.channel_names)
                raise DefinitionError(f"{self!r} has {column!r} in its units, but no such column. {hint}")
        return dict(units)

    def _inputs_of(self, number: TimeSeriesExpression) -> list[int]:
        places = {one.digest: at for at, one in enumerate(self._numbers.inputs)}
        parts = walk([number], lambda node: () if node.digest in places else node._children)
        return [places[node.digest] for node in parts if node.digest in places]

    def measured_channels(self, values: Sequence[Any]) -> list[str | None]:
        if not are_measured(values[len(self._numbers.inputs) :]):  # Those of its event.
            return []
        columns = zip(self.channel_names, self._inputs_by_column, strict=True)
        return [name for name, inputs in columns if are_measured(values[at] for at in inputs)]

    def _is_per_instance(self) -> bool:
        return self.event is not None and self.event.selects != "all"

    def counting_rules(self) -> str | None:
        inner = pooling.numbers_inside(self._numbers.inputs) if self._is_per_instance() else []
        return f"Inside a signal, these are of the whole recording: {', '.join(map(label, inner))}." if inner else None

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [*self._numbers.inputs, *(self.event.expressions() if self.event else ())]

    def shown_expressions(self) -> Sequence[TimeSeriesExpression]:
        channels = map(pooling.measured_channel, self.signals)
        return [number if channel is None else channel for number, channel in zip(self.signals, channels, strict=True)]

    def needs_readings(self) -> bool:
        return self._numbers.needs_readings or super().needs_readings()

    def check(self, context: RunContext) -> None:
        with self.named_in_errors():
            self._numbers.check(context.tick)

    def view(self, context: RunContext) -> View:
        return KpiView([self._shown(at, column) for at, column in enumerate(self.channel_names)])

    def _shown(self, at: int, column: str) -> KpiColumn:
        number = self.signals[at]
        unit = self.units.get(column, pooling.time_unit(number))
        return KpiColumn(column, column, "value", unit, at, pooling.pooled_as(number), label(number))

    def rows(self, context: RunContext, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        count, instances = len(self._numbers.inputs), None
        if self.event and self._is_per_instance():
            instances = self.event.instances(context, container, values[count:])
            self.event.review(container, instances, [one for one in values[:count] if isinstance(one, SampleSeries)])
        if not (columns := self.aggregate(context, container, values[:count], instances)):
            return {}
        return {self.fact_table: {"event_id": self.event.get_id(), **columns} if self.event else columns}

    def aggregate(
        self, context: RunContext, container: Container, signals: Sequence[Any], instances: Instances | None
    ) -> Columns:
        calls = CallContext(context.tick, False, container.id, container.tags, container.metrics)
        if instances is None:
            ids, numbers = container_instance_id(container.id), self._numbers.of_whole(signals, calls)
        else:
            ids, numbers = instances.ids, self._numbers.of_instances(signals, instances.starts, instances.ends, calls)
        return self.as_rows([ids] * len(numbers), numbers)
