"""What `impulse.open` returns."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import polars as pl

from impulse.engines.protocol import Id
from impulse.errors import OperandError
from impulse.explore import display, names
from impulse.explore.formula_help import FormulaHelp
from impulse.explore.reading import OpenSchema
from impulse.explore.recording import RecordingView
from impulse.explore.search import MAX_HITS, Search
from impulse.expr import MetricOp, Signal, TagOp, TimeSeriesExpression
from impulse.query.builder import QueryBuilder

Filters: TypeAlias = TagOp | MetricOp | Sequence[TagOp | MetricOp]


def open(
    schema: str,
    spark: Any = None,
    *,
    warehouse: str | os.PathLike[str] | None = None,
    time_unit: str | None = None,
    config: Mapping[str, Any] | None = None,
) -> "Explorer":
    """Open the recordings in `catalog.schema`, to list, search and plot them. Nothing is written.

    It finds the tables as a report's `source` does, and `spark`, `warehouse` and `config` are those of a `Report`. So
    it also reads [tables of your own](queries.md#the-tables-that-a-report-reads). Results are Polars frames, also on
    Spark.

    - `time_unit` is the unit of the timestamps ("s", "ms", "us" or "ns"), for silver that has no column `time_unit`.
    - If sample times count from the recording's start, set `channel_time_origin` in `solver_config` to get dates.
    - Without a `file_name` column, that of a hit is null.
    - If `start_ts` and `stop_ts` are missing or lie apart from the samples, `plot` and `frame` count from the
      recording's first sample, and a hit of a whole recording spans its channels.
    """
    return Explorer(OpenSchema(schema, spark, warehouse, time_unit, config or {}))


class Explorer:
    """The recordings of a silver schema, as `impulse.open` returns them. Each call reads the latest tables.

    `db["drive.csv"]` or `db[7]` is one recording, by its file's name or its `container_id`. A loop gives them all.

    Text is tried as a file name, a `file_path`, an id, and a file name without its suffix, in that order. If ids are
    text, they come first. A name that several recordings share is an error that lists their ids.

    A signal or a condition is a channel's name (`"Vehicle Speed"`), a formula (`"vehicle_speed > 50"`) or an expression
    (`db.channel("Vehicle Speed") > 50`). Text that is a channel's name is never read as a formula.
    """

    def __init__(self, schema: OpenSchema) -> None:
        self._schema = schema

    @property
    def query(self) -> QueryBuilder:
        """A new query on these recordings, for a result per container."""
        return self._schema.query()

    def channel(self, name: str | list[str] | None = None, /, **keywords: object) -> Signal:
        """Select a channel by its name, and by any keywords of `query.channel`, such as `group="CAN1"`."""
        if name is not None and "channel_name" in keywords:
            raise OperandError("channel() takes the name once: first, or as channel_name=.")
        return self._schema.selectors.channel(**({} if name is None else {"channel_name": name}), **keywords)

    def containers(self) -> pl.DataFrame:
        """Return a row per recording: the columns of `container_metrics`, and one for each tag."""
        return self._schema.read().containers_with_tags()

    def channels(self) -> pl.DataFrame:
        """Return a row per channel name, group and unit, with its range or texts, and how many recordings have it."""
        return self._schema.read().channel_totals()

    def find(
        self, condition: TimeSeriesExpression | str, *, where: Filters = (), recordings: Iterable[Id] | None = None
    ) -> pl.DataFrame:
        """Return a row per hit of an expression or a formula: `container_id`, `file_name`, `start` and `duration_s`.

        A hit is an interval (`speed > 100`), which a dropout ends; an instant (`gear.rising_edges()`), with a duration
        of 0; or a whole recording (`speed.max() > 100`). `start` is in UTC, to the nanosecond. `where` chooses
        recordings by a condition of `query.where` or a list of them, and `recordings` by their `container_id`.

        Where a recording lacks a channel, a comparison with it is neither true nor false, so it gives no hit, even
        under `not`. A channel that no recording has is an error. Recordings are read a few at a time, and only hits are
        kept.
        """
        return self.search(condition, where=where, recordings=recordings, limit=None).run().hits().drop("offset_s")

    def search(
        self,
        condition: TimeSeriesExpression | str,
        *,
        where: Filters = (),
        recordings: Iterable[Id] | None = None,
        limit: int | None = MAX_HITS,
    ) -> Search:
        """Prepare what `find` does, to follow it while it runs, or for totals of more hits than a list should hold."""
        reading = self._schema.read(*(where if isinstance(where, list | tuple) else [where]))
        expression = names.expression_of(condition, reading)
        return Search(reading if recordings is None else reading.among(recordings), expression, limit)

    def formula_help(self) -> FormulaHelp:
        """Return what completes and checks formulas against these recordings' channels, as the app's fields do."""
        return FormulaHelp(self._schema.read())

    def __getitem__(self, name_or_id: Id) -> RecordingView:
        return RecordingView(self._schema, names.container_of(name_or_id, self._schema.read()))

    def __contains__(self, name_or_id: Id) -> bool:
        return not names.containers_called(name_or_id, self._schema.read().containers).is_empty()

    def __iter__(self) -> Iterator[RecordingView]:
        return (RecordingView(self._schema, row) for row in self._schema.read().containers.iter_rows(named=True))

    def __len__(self) -> int:
        return len(self._schema.read().containers)

    def __repr__(self) -> str:
        return f"<Explorer {self._schema.name}>"

    def _repr_html_(self) -> str:
        return display.as_html(self._schema.name, self._schema.read())
