"""What a report knows about an event, an aggregation or a calculated channel."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import pyarrow as pa

from impulse.expr import TimeSeriesExpression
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

    kind: ClassVar[str]  # Its key in the result attributes, such as HISTOGRAM.
    id_column: ClassVar[str]  # The column of its tables that holds get_id().
    dimension_table: ClassVar[str]
    dimension_columns: ClassVar[pa.Schema]

    name: str
    report_id: int = -1

    @abstractmethod
    def get_id(self) -> int: ...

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
    def dimension_row(self, setting: Setting) -> dict[str, Any]: ...

    @abstractmethod
    def fact_tables(self, setting: Setting) -> Mapping[str, Facts]:
        """Return its fact tables by name, without the prefix. The first is the one in the result attributes."""

    @abstractmethod
    def rows(self, setting: Setting, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        """Return one container's rows per fact table, given the values of `expressions()`.

        The report fills in `container_id`, the id column and the labels. Runs on several threads at once.
        """
