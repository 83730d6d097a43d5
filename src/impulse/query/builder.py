"""Selecting channels and containers, and ad-hoc queries."""

from typing import TYPE_CHECKING, Any, Self, cast

from impulse.engines.protocol import Frame
from impulse.errors import DataError, DefinitionError, OperandError
from impulse.expr import (
    ChannelSet,
    MetricOp,
    MetricSelector,
    PointSeries,
    Signal,
    TagOp,
    TagSelector,
    TimeSeriesExpression,
)
from impulse.expr.selectors import ChannelSetSelector, first_found
from impulse.query.adhoc.cells import Cell, ObjectCell, to_pandas
from impulse.query.adhoc.selections import calculated_program, cells_of, program_of
from impulse.query.planning.containers import tick_of
from impulse.query.planning.context import QueryOptions
from impulse.query.planning.plan import encoding_of, run_stages
from impulse.query.silver.tables import Silver
from impulse.query.solver import DefaultSolver, QuerySolver
from impulse.series import SeriesValueType

if TYPE_CHECKING:
    import pandas as pd

    from impulse.query.db import MeasurementDB


class QueryBuilder:
    """Selects channels and filters containers, and computes a result for each container without a report.

    `db.query` and `report.query` are a new query each time. `report.query` has the report's filters and settings, and
    `report.db.query` only its settings. They read the latest tables; those of a report, until you call
    `report.db.pin_versions()`. `where` and `select` change the query that they are called on, and nothing else. The
    selectors that it makes can be used in any query or report on the same tables.

    A query also runs on tables by path, or on frames in memory. Build a `MeasurementDB` for them, and give settings to
    `solve` as a `DefaultSolver`. With `table_locations="unity_catalog"` the config takes names, as a report does, and
    `MeasurementDBConfig.for_debug` takes Polars, pandas, Arrow or Spark frames.

    ```python
    import impulse

    tables = impulse.MeasurementDBConfig(
        container_metrics_table="warehouse/demo/silver/container_metrics",
        channel_metrics_table="warehouse/demo/silver/channel_metrics",
        channels_uri="warehouse/demo/silver/channels",
    )
    query = impulse.MeasurementDB(tables).query
    vans = impulse.SolverConfig.from_dict({"container_metrics": {"filters": {"vehicle": "van"}}})
    top = query.channel(channel_name="vehicle_speed").max().alias("top")
    print(query.select(top).solve(solver=impulse.DefaultSolver(config=vans)))
    ```
    """

    def __init__(self, db: "MeasurementDB") -> None:
        self.db = db
        self.filters: list[TagOp | MetricOp] = []
        self.selections: list[Any] = []

    def tag(self, key: str, cast_type: str | None = None) -> TagSelector:
        """Refer to a value of container_tags in a filter. Keys and values are case-sensitive.

        Tags are text, so `"9" > "10"`. Compared with a number, a boolean or a date, a tag is read as one. `cast_type`
        says so outright: `string`, `int`, `long`, `double`, `float`, `boolean`, `date` or `timestamp`. Blanks around
        the text are ignored, and text that does not parse is an error. A tag that no container has causes a warning.
        """
        return TagSelector(key, cast_type)

    def metric(self, name: str) -> MetricSelector:
        """Refer to a column of container_metrics in a filter, in any letter case.

        Text that it is compared with is converted to the column's type. Times are ISO 8601, in UTC unless they have a
        zone.
        """
        return MetricSelector(name)

    def channel(self, /, **keywords: object) -> Signal:
        """Select the channel whose tags, or else columns of channel_metrics, have these values.

        One keyword can be a list, as in `channel_name=["Speed", "VehSpd"]`. Each container then gives the first of
        those that it has. Their units must agree, unless `to` converts them.
        """
        return cast(Signal, first_found("channel", keywords))

    def channels(self, /, **keywords: object) -> ChannelSet:
        """Select all channels of numbers that match, as in `channel_name="Cell_*"`. Each container has its own members.

        `*` stands for any text and `?` for one character. Brackets stand for themselves, and case matters. One keyword
        can be a list, and the set then has what any item matches. An item that matches in no container is an error,
        and so are members in different units, unless `to` converts them.

        In a formula, write `channels("Cell_*")`. The members may have different clocks. A `StatsAggregator` gives each
        rows under its own name, and the page draws them side by side.

        `highest()`, `lowest()` and `average()` are known only while `min_count` members are. By default that is all
        members that this container has, so a recording's result never depends on other recordings, and packs of 96 and
        of 108 cells can share a report. In a pack of 96:

        - While one cell has a gap or NaN, `lowest()` is unknown, and `lowest(min_count=90)` is that of the other 95.
        - If the container lacks one cell's channel, `lowest()` is that of the other 95, with a warning if another
          container has more. `lowest(min_count=96)` is unknown throughout, and a limit on it is `no_data`.
        """
        return ChannelSetSelector(keywords)

    def poi_channel(self, /, dtype: SeriesValueType | str = "double", **keywords: object) -> PointSeries:
        """Select a channel of points, whose values are `"double"` or `"string"`.

        Points are sorted and never merged. A `dtype` that names the empty one of a channel's two value columns is an
        error. Without a `poi_channels_uri`, points are empty, with a warning.
        """
        if dtype not in list(SeriesValueType):
            raise DefinitionError(f'dtype must be "double" or "string", not {dtype!r}.')
        return cast(PointSeries, first_found("poi_channel", keywords, value_type=SeriesValueType(dtype)))

    def channel_with_alias(self, /, **keywords: object) -> Signal:
        """Select through the rows of channel_mapping that have these values, in the alias's unit."""
        if not self.db.config.channel_mapping_table:
            raise DefinitionError("channel_with_alias() needs source.channel_mapping_table.")
        return cast(Signal, first_found("channel_with_alias", keywords, uses_alias=True))

    def where(self, *conditions: TagOp | MetricOp | None) -> Self:
        """Keep the containers that meet every condition. They are the query's *population*. `filter` is the same.

        Compare a `tag` or a `metric` with a value or with another of its kind, by `==`, `!=`, `<`, `<=`, `>` or `>=`.
        Join conditions of one kind with `&` and `|`; give tag and metric conditions separately. A missing tag, a null
        or a NaN fails every comparison, `!=` included.
        """
        given = [condition for condition in conditions if condition is not None]
        for condition in given:
            if not isinstance(condition, TagOp | MetricOp):
                raise OperandError(
                    f'where() takes conditions such as query.tag("vehicle") == "A", not {type(condition).__name__}. '
                    "To cut a signal by a condition, use signal.where(condition)."
                )
        self.filters += given
        return self

    filter = where

    def havingTag(self, /, **tags: object) -> Self:
        """Keep the containers whose tags have these values."""
        return self.where(*(self.tag(key) == value for key, value in tags.items()))

    def select(self, *expressions: Any) -> Self:
        """Set the expressions to compute, in place of any earlier ones.

        A column is named by `.alias(name)`, else by the expression's text. Names must differ in more than case.
        """
        self._begin_looking()
        self.selections = list(expressions)
        return self

    def solve(
        self, spark: Any = None, solver: QuerySolver | None = None, pre_filtered_containers_df: Frame | None = None
    ) -> Any:
        """Return `container_id` and a column per selection, as a Polars DataFrame, or on Spark as a Spark one.

        There is a row per container of the population, in no set order. `pre_filtered_containers_df` stands in for
        container_metrics. Below, `T` is a long if silver's times are integers, else a double.

        | Result | Column of `solve` | Cell of `toPandas` |
        |---|---|---|
        | Number | Double; NaN is null | Float |
        | `SampleSeries` | Bytes for `SampleSeries.deserialize` | The object |
        | `Intervals` | List of `[start, end]` in `T` | The same |
        | `PointsInTime` | List of `T` | The same |
        | `PointsInTimeSeries` of numbers | List of `[time, value]` in doubles | The same, with exact times |
        | `PointsInTimeSeries` of strings | List of structs `tstart`, `value` | List of dicts |
        | Histogram | Struct `H`, `bin_edges` | Dict |
        | 2D histogram | Struct `H` (x first), `xedges`, `yedges` | Dict |
        """
        silver, solver = self._open(spark, solver, pre_filtered_containers_df)
        return silver.engine.result(self._solve(silver, solver)[0])

    def solve_calculated_channels(
        self, spark: Any = None, solver: QuerySolver | None = None, pre_filtered_containers_df: Frame | None = None
    ) -> Any:
        """Return a row per sample of each selected calculated channel.

        Select a `CalculatedSelection` for each. The columns are `container_id`, `channel_id`, `tstart`, `tend`, `value`
        and `identity`. Silver's `channel_id` must be an int or a long.
        """
        program = calculated_program(self.selections)
        silver, solver = self._open(spark, solver, pre_filtered_containers_df)
        found = run_stages(silver, solver, self, program.inputs)
        with found.context(silver, QueryOptions()).active():
            solved = solver.solve_calculated_channels(self, found.channels, self.selections)
        return silver.engine.result(silver.native(solved))

    def toPandas(self, spark: Any = None, solver: QuerySolver | None = None) -> "pd.DataFrame":
        """Return what `solve` does as a pandas DataFrame, with series as objects and times exact."""
        silver, solver = self._open(spark, solver, None)
        frame, cells = self._solve(silver, solver, for_pandas=True)
        return to_pandas(silver.engine.to_arrow(frame), cells)

    def series(self, expression: TimeSeriesExpression, container_id: int | str, spark: Any = None) -> Any:
        """Return the expression's value in one container: one of the four types, a number or a histogram."""
        self._begin_looking()
        query = QueryBuilder(self.db).where(*self.filters, self.metric("container_id") == container_id)
        silver, solver = query._open(spark, None, None)
        cell = ObjectCell(expression)
        rows = silver.collect(query.select(cell)._solve(silver, solver)[0])
        if rows.is_empty():
            raise DataError(f"There is no container {container_id!r}, or it does not pass the filters.")
        return cell.restore(rows[cell.name][0])

    def _begin_looking(self) -> None:
        """Called once the query is used for ad-hoc results, so that its conditions do not narrow a report."""

    def _open(self, spark: Any, solver: QuerySolver | None, containers: Frame | None) -> tuple[Silver, QuerySolver]:
        self._begin_looking()
        solver = solver or self.db.access.solver or DefaultSolver(spark)
        if not isinstance(solver, QuerySolver):
            raise OperandError(f"solver must be an instance such as DefaultSolver(), not {solver!r}.")
        spark = getattr(solver, "spark", None) if spark is None else spark
        return Silver(self.db, spark, solver.config, containers), solver

    def _solve(self, silver: Silver, solver: QuerySolver, for_pandas: bool = False) -> tuple[Frame, list[Cell]]:
        program = program_of(self.selections)
        found = run_stages(silver, solver, self, program.inputs)
        tick, encoding = tick_of(silver, found.population), encoding_of(silver, solver)
        cells = cells_of(self.selections, tick, encoding.float_axis, for_pandas)
        with found.context(silver, QueryOptions(for_pandas=for_pandas)).active():
            solved = solver.solve(self, found.channels, self.selections, [cell.type for cell in cells])
        return silver.native(solved), cells
