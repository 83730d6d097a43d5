"""What a report knows about an event, an aggregation or a calculated channel."""

import copy
import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import pyarrow as pa

from impulse.entities.argument_attributes import LOCAL, PLACEMENT, ArgumentAttributes, attributes_of
from impulse.entities.arguments import GivenArguments, copied, current_arguments
from impulse.entities.measured import MEASURED_TABLES, are_measured
from impulse.entities.parameters import Parameter, parameters_of
from impulse.entities.views import View
from impulse.errors import DefinitionError, OperandError
from impulse.expr import TimeSeriesExpression
from impulse.fingerprint.hashing import fingerprint
from impulse.query.adhoc.calculated import crc31
from impulse.query.evaluation.bundle import BundleRequest
from impulse.query.evaluation.bundled import Bundled
from impulse.query.evaluation.rows import Columns, Container
from impulse.series.ticks import Tick


@dataclass(frozen=True)
class RunContext:
    """What a run knows of silver and of its config before any sample is read. The defaults stand for no run."""

    tick: Tick = field(default_factory=Tick)
    container_type: pa.DataType = field(default_factory=pa.int64)
    channel_type: pa.DataType = field(default_factory=pa.int64)
    time_type: pa.DataType = field(default_factory=pa.int64)
    container_columns: pa.Schema = field(default_factory=lambda: pa.schema([]))  # Those of container_metrics.
    channel_time_unit: str | None = None
    container_time_unit: str | None = None
    channel_time_origin: str = "epoch"
    kpis: Sequence[str] | None = None  # None unless calculated_channel_metrics is asked for.
    attribute_columns: Sequence[str] = ()
    has_exposure: bool = False  # The report has one, so what adds up also records which containers have its channels.
    # The exposures' signals, each with the share of its known time in which a scaled figure's channels must be known.
    exposure_signals: Sequence[tuple[TimeSeriesExpression, float]] = ()


Setting = RunContext  # The name under which the manual of 0.1.0 lists it.


@dataclass(frozen=True)
class Facts:
    """An entity's part in one fact table."""

    columns: pa.Schema  # In order, from container_id on and without _created_at.
    # Text columns that hold one value for all of the entity's rows, and that are rewritten without recomputing.
    # Entities of one table may have different ones: the table gets them all, right after the id column.
    labels: Mapping[str, str | None] = field(default_factory=dict)
    leading: Sequence[str] = ()  # The labels that come before those in `attribute_columns`, even if listed there.


DEFINED_KINDS: list[type["Entity"]] = []  # Every subclass, in the order in which they were defined.


class Entity(ArgumentAttributes, ABC):
    """An event, an aggregation or a calculated channel.

    It declares its arguments, its expressions, its tables and its view, and turns evaluated series into rows.
    """

    kind: str  # Its key in the result attributes, such as HISTOGRAM.
    id_column: ClassVar[str]  # The column of its tables that holds get_id().
    dimension_table: str
    dimension_columns: pa.Schema
    optional_columns: ClassVar[Sequence[str]] = ()  # Those of container_metrics that `rows` reads if they are there.
    solver_method: ClassVar[str] = "solve"  # The method through which a custom solver takes part.
    name_is_label: ClassVar[bool] = False  # Whether its id and its rows stay the same under another name.

    report_id: int = -1  # Of the report that it was last added to.
    _last_context: Callable[[], RunContext] = RunContext  # Asks that report.

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        DEFINED_KINDS.append(cls)

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Self:
        entity = super().__new__(cls)
        vars(entity)["_given"] = GivenArguments(copied(args), copied(kwargs))
        return entity

    def __init__(self, name: str, desc: str | None = None) -> None:
        if not isinstance(name, str) or not name:
            raise DefinitionError(f"{type(self).__name__} takes its name first, as text that is not empty.")
        self.name = name
        self.description = label(desc)

    def __repr__(self) -> str:
        return f"{type(self).__name__} {self.name!r}"

    def __getstate__(self) -> Any:
        state = {name: value for name, value in vars(self).items() if name not in LOCAL}
        return (state, slots) if (slots := self._slots()) else state

    def _slots(self) -> dict[str, Any]:
        """Return what a user's subclass keeps in `__slots__`."""
        state = object.__getstate__(self)
        return state[1] if isinstance(state, tuple) else {}

    def __copy__(self) -> Self:
        twin = super().__new__(type(self))
        vars(twin).update(vars(self))
        for name, value in self._slots().items():
            setattr(twin, name, value)
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = copy.copy(self)
        for name, value in (vars(self) | self._slots()).items():
            if name not in LOCAL:
                object.__setattr__(twin, name, copy.deepcopy(value, memo))
        return twin

    @classmethod
    def constructor_parameters(cls) -> dict[str, Parameter]:
        """Return what the constructor takes, by name and in order."""
        return parameters_of(cls)

    def arguments(self) -> dict[str, Any]:
        """Return the arguments that make this entity again, by name and without those at their default.

        So `BasicEvent(**fast.arguments() | {"name": "slower", "expr": speed > 60})` is a changed copy. An attribute
        that was changed since counts, such as `name`, `description` or `event`. If no argument can give its new value,
        this raises `ValueError`: make a new entity instead.
        """
        return current_arguments(self, self._given, (*LOCAL, *PLACEMENT))

    def join(self, report_id: int, last_context: Callable[[], RunContext]) -> None:
        """Take note of the report that it is added to. Runs do not go by this, so several reports can share it."""
        self.report_id, self._last_context = report_id, last_context

    def get_name(self) -> str:
        """Return its name."""
        return self.name

    def get_id(self) -> int:
        """Return its id in gold."""
        return crc31(self.name)

    def get_expression(self) -> TimeSeriesExpression | None:
        """Return its main expression: an event's condition, or an aggregation's first signal."""
        return next(iter(self.expressions()), None)

    def get_expression_str(self) -> str:
        """Return its main expression as gold spells it, or "NA" if it has none."""
        expression = self.get_expression()
        return "NA" if expression is None else str(expression)

    def determine_definition_hash(self) -> int:
        """Return the number that changes with its definition, as the last run of its report would store it."""
        return definition_hash(self.hashes(self._last_context()))

    def as_dict(self) -> dict[str, Any]:
        """Return its row of the dimension table, as the last run of its report would store it.

        Units that depend on silver are right once its report has run.
        """
        row = self.dimension_row(self._last_context()) | {"definition_hash": self.determine_definition_hash()}
        return {column: row.get(column) for column in self.dimension_columns.names}

    def hashes(self, context: RunContext) -> dict[str, str | None]:
        """Return a fingerprint of its class and of each part of its definition."""
        parts = {**self._added_attributes(), "class": type(self), **self.definition(context)}
        return {name: fingerprint(part) for name, part in parts.items()}

    def _added_attributes(self) -> dict[str, object]:
        """Return what a user's subclass has added to one of our kinds, unless it says itself what counts."""
        ours = [base for base in type(self).__mro__ if base.__module__.startswith("impulse.")]
        theirs = {name for base in type(self).__mro__ if base not in ours for name in vars(base)}
        if type(self) in ours or theirs & {"definition", "parameters"}:
            return {}
        return self.own_attributes(*(name for base in ours for name in attributes_of(base)))

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Put its name before the message of a mistake that is raised within."""
        try:
            yield
        except (DefinitionError, OperandError) as error:
            raise type(error)(f"{self!r}: {error}") from None

    def own_attributes(self, *besides: str) -> dict[str, object]:
        """Return what a subclass has stored on the entity: the safe guess at what decides its numbers."""
        known = {"name", "description", *LOCAL, *PLACEMENT, *besides}
        return {name: value for name, value in (vars(self) | self._slots()).items() if name not in known}

    def checked(self, expression: object, expected: type, example: str) -> TimeSeriesExpression:
        """Return an argument of the constructor, unless it is no expression that yields the `expected` type."""
        if not isinstance(expression, TimeSeriesExpression):
            given = "a series that you have built" if isinstance(expression, expected) else type(expression).__name__
            raise DefinitionError(
                f"{self!r} needs an expression that yields {expected.__name__}, such as {example}, not {given}."
            )
        expression.require_evaluation_type(expected, owner=repr(self), example=example)
        return expression

    @abstractmethod
    def expressions(self) -> Sequence[TimeSeriesExpression]:
        """Return all that `rows` needs evaluated, its event's expressions included."""

    def shown_expressions(self) -> Sequence[TimeSeriesExpression]:
        """Return the expressions that tell a reader what it is about."""
        return self.expressions()

    def placement(self) -> Mapping[str, Any]:
        """Return its `event`, `page` and `page_title` for the run record, as far as it has them."""
        return {}

    def view(self, context: RunContext) -> View | None:
        """Return how its results are shown. With None, the page lists the rows of its first fact table.

        If that table has an `event_instance_id`, the list has each instance's start and duration.
        """
        return None

    def container_columns(self) -> Sequence[str]:
        """Return the columns of container_metrics that `rows` reads."""
        return ()

    def needs_readings(self) -> bool:
        """Tell whether `rows` may call such methods as `derivative` on its values. If not, less is read."""
        return not self._is_ours()

    def _is_ours(self) -> bool:
        return type(self).__module__.startswith("impulse.")

    def _bundled(self, context: RunContext, request: BundleRequest) -> Bundled | None:
        """Return what gives the same as `rows` for many containers at once. A user's subclass is not asked."""
        return None

    def check(self, context: RunContext) -> None:
        """Raise if the entity cannot run on this silver. A run calls it before it reads samples."""

    def measured_channels(self, values: Sequence[Any]) -> list[str | None]:
        """Given the values of `expressions()`, return each `channel_name` whose sums the container has the data for.

        None stands for all rows of an entity that has no such column. An `Exposure` leaves out the other containers.
        """
        return [None] if are_measured(values) else []

    def exposure_signals(self) -> Sequence[tuple[TimeSeriesExpression, float]]:
        """Return its part of the run's `exposure_signals`, if it scales others."""
        return ()

    def stored_tables(self, context: RunContext) -> Mapping[str, Facts]:
        """Return `fact_tables`, and the table of `measured_channels` if an exposure may scale it."""
        view = self.view(context) if context.has_exposure else None
        if not (isinstance(view, View) and view.sums()):
            return self.fact_tables(context)
        columns = {"container_id": context.container_type, self.id_column: pa.int32(), "channel_name": pa.string()}
        return {**self.fact_tables(context), MEASURED_TABLES[self.id_column]: Facts(pa.schema(columns))}

    @abstractmethod
    def definition(self, context: RunContext) -> Mapping[str, object]:
        """Return all that decides its numbers, under names that a plan can show: "bins" gives "bins changed"."""

    @abstractmethod
    def dimension_row(self, context: RunContext) -> dict[str, Any]:
        """Return its row of the dimension table, without `definition_hash`. An absent column is null."""

    @abstractmethod
    def fact_tables(self, context: RunContext) -> Mapping[str, Facts]:
        """Return its fact tables by name, without the prefix. The first is the one in the result attributes."""

    @abstractmethod
    def rows(self, context: RunContext, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        """Return one container's rows per fact table, given the values of `expressions()`.

        The report fills in `container_id`, the id column and the labels. Runs on several threads at once.
        """


def definition_hash(hashes: Mapping[str, str | None]) -> int:
    """Return the one number that stands for all the parts of a definition."""
    return int.from_bytes(hashlib.sha256(json.dumps(dict(hashes), sort_keys=True).encode()).digest()[:8], signed=True)


def label(value: object) -> str | None:
    """Return a description, a unit or the like as its text column holds it."""
    return None if value is None else str(value)


def text_map(attributes: Mapping[Any, Any] | None) -> dict[str, str]:
    if not isinstance(attributes, Mapping | None):
        raise OperandError(f"attributes must be a dict, not {type(attributes).__name__}.")
    return {str(key): str(value) for key, value in (attributes or {}).items()}
