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
    """Selects channels and filters containers, and computes ad-hoc results on them.

    The selectors that it makes can be used in any query or report on the same DB.
    """

    def __init__(self, db: "MeasurementDB") -> None:
        self.db = db
        self.filters: list[TagOp | MetricOp] = []
        self.selections: list[Any] = []

    def tag(self, key: str, cast_type: str | None = None) -> TagSelector:
        """Refer to a container tag in a filter. `cast_type`, such as `"int"`, says how to read its text."""
        return TagSelector(key, cast_type)

    def metric(self, name: str) -> MetricSelector:
        """Refer to a column of container_metrics in a filter."""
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
        """
        return ChannelSetSelector(keywords)

    def poi_channel(self, /, dtype: SeriesValueType | str = "double", **keywords: object) -> PointSeries:
        """Select a channel of points, whose values are `"double"` or `"string"`."""
        if dtype not in list(SeriesValueType):
            raise DefinitionError(f'dtype must be "double" or "string", not {dtype!r}.')
        return cast(PointSeries, first_found("poi_channel", keywords, value_type=SeriesValueType(dtype)))

    def channel_with_alias(self, /, **keywords: object) -> Signal:
        """Select through the rows of channel_mapping that have these values, in the alias's unit."""
        if not self.db.config.channel_mapping_table:
            raise DefinitionError("channel_with_alias() needs source.channel_mapping_table.")
        return cast(Signal, first_found("channel_with_alias", keywords, uses_alias=True))

    def where(self, *conditions: TagOp | MetricOp | None) -> Self:
        """Keep the containers that meet every condition."""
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
        """Set the expressions to compute, in place of any earlier ones."""
        self._begin_looking()
        self.selections = list(expressions)
        return self

    def solve(
        self, spark: Any = None, solver: QuerySolver | None = None, pre_filtered_containers_df: Frame | None = None
    ) -> Any:
        """Return a row per container and a column per selection, as a Polars or a Spark DataFrame."""
        silver, solver = self._open(spark, solver, pre_filtered_containers_df)
        return silver.engine.result(self._solve(silver, solver)[0])

    def solve_calculated_channels(
        self, spark: Any = None, solver: QuerySolver | None = None, pre_filtered_containers_df: Frame | None = None
    ) -> Any:
        """Return a row per sample of each selected calculated channel."""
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
