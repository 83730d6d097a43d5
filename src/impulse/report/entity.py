"""What a report knows about an event, an aggregation or a calculated channel."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar

import pyarrow as pa

from impulse.errors import DefinitionError, OperandError
from impulse.expr import TimeSeriesExpression
from impulse.expr.fingerprint import fingerprint
from impulse.query.calculated import crc31
from impulse.query.rows import Columns, Container
from impulse.series.ticks import Tick


@dataclass(frozen=True)
class Setting:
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


@dataclass(frozen=True)
class Facts:
    """An entity's part in one fact table."""

    columns: pa.Schema  # In order, from container_id on and without _created_at.
    # Text columns that hold one value for all of the entity's rows, and that are rewritten without recomputing.
    # Entities of one table may have different ones: the table gets them all, right after the id column.
    labels: Mapping[str, str | None] = field(default_factory=dict)


class Entity(ABC):
    """Declares its expressions and its tables, and turns evaluated series into rows."""

    kind: str  # Its key in the result attributes, such as HISTOGRAM.
    id_column: ClassVar[str]  # The column of its tables that holds get_id().
    dimension_table: str
    dimension_columns: pa.Schema

    report_id: int = -1
    setting: Setting = Setting()  # That of the last pass.

    def __init__(self, name: str, desc: str | None = None) -> None:
        if not isinstance(name, str) or not name:
            raise DefinitionError(f"{type(self).__name__} takes its name first, as text that is not empty.")
        self.name = name
        self.description = label(desc)

    def __repr__(self) -> str:
        return f"{type(self).__name__} {self.name!r}"

    def get_name(self) -> str:
        return self.name

    def get_id(self) -> int:
        return crc31(self.name)

    def get_expression(self) -> TimeSeriesExpression | None:
        """Return its main expression: an event's condition, or an aggregation's first signal."""
        return next(iter(self.expressions()), None)

    def get_expression_str(self) -> str:
        expression = self.get_expression()
        return "NA" if expression is None else str(expression)

    def determine_definition_hash(self) -> int:
        return definition_hash(self.hashes(self.setting))

    def as_dict(self) -> dict[str, Any]:
        """Return its row of the dimension table."""
        row = self.dimension_row(self.setting) | {"definition_hash": self.determine_definition_hash()}
        return {column: row.get(column) for column in self.dimension_columns.names}

    def hashes(self, setting: Setting) -> dict[str, str | None]:
        """Return a fingerprint of its class and of each part of its definition; None where there can be none."""
        return {name: fingerprint(part) for name, part in {"class": type(self), **self.definition(setting)}.items()}

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except (DefinitionError, OperandError) as error:
            raise type(error)(f"{self!r}: {error}") from None

    def own_attributes(self, *besides: str) -> dict[str, object]:
        """Return what a subclass has stored on the entity: the safe guess at what decides its numbers."""
        known = {"name", "description", "report_id", "setting", *besides}
        return {name: value for name, value in vars(self).items() if name not in known}

    def checked(self, expression: object, expected: type, example: str) -> TimeSeriesExpression:
        """Return an argument of the constructor, unless it is no expression that yields the `expected` type."""
        if not isinstance(expression, TimeSeriesExpression):
            raise DefinitionError(
                f"{self!r} needs an expression that yields {expected.__name__}, such as {example}, "
                f"not {type(expression).__name__}."
            )
        expression.require_evaluation_type(expected, owner=repr(self), example=example)
        return expression

    @abstractmethod
    def expressions(self) -> Sequence[TimeSeriesExpression]:
        """Return all that `rows` needs evaluated, its event's expressions included."""

    def container_columns(self) -> Sequence[str]:
        """Return the columns of container_metrics that `rows` reads."""
        return ()

    def check(self, setting: Setting) -> None:  # noqa: B027
        """Raise if the entity cannot run on this silver."""

    @abstractmethod
    def definition(self, setting: Setting) -> Mapping[str, object]:
        """Return all that decides its numbers, under names that a plan can show: "bins" gives "bins changed"."""

    @abstractmethod
    def dimension_row(self, setting: Setting) -> dict[str, Any]:
        """Return its row of the dimension table, without `definition_hash`. An absent column is null."""

    @abstractmethod
    def fact_tables(self, setting: Setting) -> Mapping[str, Facts]:
        """Return its fact tables by name, without the prefix. The first is the one in the result attributes."""

    @abstractmethod
    def rows(self, setting: Setting, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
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
