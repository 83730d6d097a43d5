"""What an engine does: read tables, fan work out over containers, and write tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypeVar

import polars as pl
import pyarrow as pa

from impulse.engines.crossed import CrossedRows

Frame: TypeAlias = Any  # The engine's own lazy frame: a Polars LazyFrame or a Spark DataFrame.
Id: TypeAlias = int | str
T = TypeVar("T")

CREATED_AT = "_created_at"


@dataclass(frozen=True)
class Snapshot:
    """One version of a Delta table. The id tells a table from one that was dropped and created again."""

    table_id: str
    version: int


@dataclass(frozen=True)
class Changes:
    """What happened to a table's rows between two snapshots. Compaction is no change."""

    containers: frozenset[Id] | None = frozenset()  # Those with rows added or removed; None if they are not known.
    appends_only: bool = True

    def __bool__(self) -> bool:
        return self.containers is None or bool(self.containers)


@dataclass(frozen=True)
class Stored:
    """The Delta table behind a source whose frame only renames and filters it, so its files may be read directly."""

    table: str
    version: int | None
    columns: Mapping[str, str]  # From each column of the frame to its name in the table.
    filters: Sequence[tuple[str, object]]  # A column of the table and the value that it must equal.


@dataclass(frozen=True)
class SampleSource:
    """Rows of samples or points: `container_id`, `channel_id`, and just the columns that are needed."""

    frame: Frame
    stored: Stored | None = None
    why_general: str = "the rows are not those of a stored table"  # If there is no `stored`.


@dataclass(frozen=True)
class Job:
    """One container to evaluate."""

    container_id: Id
    channels: Mapping[str, Sequence[Id]]  # Per source, the channels to read. A source may be absent.
    payload: Any  # Whatever else the evaluator needs; it can be pickled.


# Some jobs and, for every source, all their rows in any order, perhaps with others. With a single job, `container_id`
# may be left out if all rows are that job's.
Part: TypeAlias = tuple[Sequence[Job], Mapping[str, pl.DataFrame]]
# Gets parts, each read when it is asked for, and gives their rows. Those come with the name of their output.
Evaluator: TypeAlias = Callable[[Iterable[Part]], Iterable[tuple[str, pa.Table | CrossedRows]]]


@dataclass(frozen=True)
class Staging:
    """Where an engine may keep a pass's results: tables named `{schema}.__impulse_temp_{owner}_*`."""

    schema: str  # catalog.schema
    owner: str


@dataclass(frozen=True)
class Scope:
    """The rows in which any of these columns has one of its values. With no values, no rows."""

    any_of: Mapping[str, Sequence[Id]] = field(default_factory=dict)


class Engine(Protocol):
    """Tables are named `catalog.schema.table`, or by path if the engine was made `by_path`."""

    def pin(self, table: str) -> Snapshot | None:
        """Return the latest snapshot, or None for a view or another format. Raises `TableNotFoundError`."""

    def scan(self, table: str, at: int | None = None) -> Frame:
        """Return the table at that version, else the latest. Raises `TableNotFoundError`."""

    def changes(self, table: str, since: Snapshot, until: Snapshot, column: str | None) -> Changes:
        """Tell what changed, by the values of `column`. Naming too many containers is allowed, except for appends."""

    def from_arrow(self, rows: pa.Table) -> Frame: ...

    def to_arrow(self, frame: Frame) -> pa.Table:
        """Collect a small frame. Instants come back in UTC."""

    def schema(self, frame: Frame) -> pa.Schema: ...

    def result(self, frame: Frame) -> Any:
        """Return the frame as users get it: a Polars DataFrame or a Spark DataFrame."""

    def why_general(
        self, jobs: Sequence[Job], sources: Mapping[str, SampleSource], max_containers: int | None = None
    ) -> str | None:
        """Say why `map_containers` would stream the frames, or return None if it would read their files directly."""

    def map_containers(
        self,
        jobs: Sequence[Job],
        sources: Mapping[str, SampleSource],
        fn: Evaluator,
        outputs: Mapping[str, pa.Schema],
        *,
        max_containers: int | None = None,
        staging: Staging | None = None,
    ) -> dict[str, Frame]:
        """Evaluate every job now, and return a frame per output. Raises what `fn` raised.

        If a task is tried again, or was begun before all its rows had come, only its last results count.
        """

    def replace(self, table: str, rows: Frame | pa.Table, scope: Scope | None) -> None:
        """Swap the scope's rows for `rows` in one commit, adding the time as the last column, `_created_at`.

        With `scope=None` the content and the columns are replaced, and an empty scope appends; both create the table
        and its schema if need be. With any other scope, the table has these columns and `rows` lie in the scope.
        A row that has a `_created_at` keeps it.
        """

    def side_by_side(self, writes: Sequence[Callable[[], T]]) -> list[T]:
        """Call functions that each write another table, at once if that is safe. None outlasts an error."""

    def compact(self, table: str) -> None:
        """Merge small files if there are many. Cheap when there are few."""

    def drop_staging(self, staging: Staging) -> None: ...

    def folder(self, table: str) -> Path | None:
        """Return the table's folder if it is on this machine's file system, whether or not it exists yet."""
