"""The stages of a query, as methods that a custom solver can override."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from impulse.engines import engine_for
from impulse.engines.protocol import Frame
from impulse.errors import OperandError
from impulse.expr import MetricOp, Program, TagOp, TimeSeriesSelector
from impulse.query.adhoc.selections import calculated_program, cells_of, program_of, solve_cells, solve_samples
from impulse.query.config import RawEncoder, SolverConfig, check_raw_settings
from impulse.query.planning import channels, containers
from impulse.query.planning.aliases import match_aliases
from impulse.query.planning.context import StageContext
from impulse.query.planning.plan import ChannelMatches, QueryPlan, find_population, make_plan
from impulse.query.silver.frames import FrameConverter
from impulse.query.silver.tables import Silver

if TYPE_CHECKING:
    from impulse.query.builder import QueryBuilder
    from impulse.query.db import MeasurementDB

Selectors = Sequence[TimeSeriesSelector]


@dataclass(frozen=True)
class SolverBuildContext:
    """The session and the settings that a report passes to its solver's `from_config`."""

    spark: Any
    solver_config: SolverConfig | None = None
    is_raw_data: bool = False
    drop_implausible_data: bool = False
    raw_encoder: RawEncoder = RawEncoder.RLE


class QuerySolver(ABC):
    """The base of solvers, which choose a query's containers and channels and compute its results.

    For one of your own, subclass `DefaultSolver`, register it with `register_solver`, and name it in
    `query_engine.solver`. Its settings are the fields of a `SolverConfig` subclass. They are given in `solver_config`,
    checked when the config is loaded, and read as `self.config`.

    You can override any stage. They run in this order: `filter_container_tags`, `filter_container_metrics`,
    `filter_channel_tags`, `filter_channel_metrics`, with aliases `filter_aliased_channel_metrics` and
    `resolve_channel_selections`, and last `solve` or `solve_calculated_channels`.

    - Frames are as for a custom `MeasurementDB`, but with internal column names. Each selector has an integer
      `selector_id`.
    - Several matches of one selector are kept until the last stage, so an override can choose among them.
    - Threads may share a solver, so keep nothing about one query on `self`. Call the stage of `super()` on the thread
      that called yours: that is how it finds the query's tables and options.
    """

    def __init__(self, config: SolverConfig | None = None) -> None:
        if not isinstance(config, SolverConfig | None):
            raise OperandError(f"config must be a SolverConfig, not {type(config).__name__}. See its from_dict().")
        self.config = SolverConfig() if config is None else config

    @classmethod
    def from_config(cls, ctx: SolverBuildContext) -> Self:
        """Build a report's solver."""
        return cls(config=ctx.solver_config)

    @abstractmethod
    def filter_container_tags(self, spark: Any, query: "QueryBuilder") -> Frame:
        """Apply the tag filters, and return a frame of container_id. Without a tag table, the result is ignored."""

    @abstractmethod
    def filter_container_metrics(
        self, spark: Any, query: "QueryBuilder", container_df: Frame, pre_filtered_containers_df: Frame | None = None
    ) -> Frame:
        """Return the population, with all the columns of container_metrics."""

    @abstractmethod
    def filter_channel_tags(self, spark: Any, db: "MeasurementDB", container_df: Frame, selectors: Selectors) -> Frame:
        """Return container_id, channel_id and selector_id; without a channel tag table, `container_df`."""

    @abstractmethod
    def filter_channel_metrics(self, spark: Any, db: "MeasurementDB", channel_df: Frame, selectors: Selectors) -> Frame:
        """Return container_id, channel_id and selector_ids."""

    def filter_aliased_channel_metrics(
        self, spark: Any, db: "MeasurementDB", container_df: Frame, selectors: Selectors
    ) -> Frame:
        """Return the columns of channel_mapping_resolution_dimension, and selector_ids."""
        context = StageContext.of(db, spark, self.config)
        return _returned(context, match_aliases(context.silver, selectors, _ids(context.silver, container_df)))

    def resolve_channel_selections(
        self, spark: Any, channel_metrics_df: Frame, aliased_channel_metrics_df: Frame
    ) -> Frame:
        """Return the direct and the aliased matches in one frame."""
        frames = FrameConverter(engine_for(spark, by_path=True), spark)
        both = [frames.collect(frame) for frame in (channel_metrics_df, aliased_channel_metrics_df)]
        return frames.of(pl.concat(both, how="diagonal_relaxed"))

    @abstractmethod
    def solve(
        self, query: "QueryBuilder", channels_df: Frame, selections: Sequence[Any], dtypes: Sequence[Any]
    ) -> Frame:
        """Return container_id and a column per selection.

        In a report, those columns are opaque: keep them all, and remove a container's row to give it no facts.
        """

    def solve_calculated_channels(self, query: "QueryBuilder", channels_df: Frame, selections: Sequence[Any]) -> Frame:
        """Return a row per sample of each calculated channel."""
        return solve_samples(self._plan(query, channels_df, calculated_program(selections)), selections)

    def _plan(self, query: "QueryBuilder", channels_df: Frame, program: Program) -> QueryPlan:
        context = StageContext.of(query.db, getattr(self, "spark", None), self.config)
        silver, population = context.silver, context.population
        if population is None:  # The stages are being called by hand.
            population = find_population(silver, self, query)
        matches = ChannelMatches(population, channels_df, None, context.channel_details())
        return make_plan(silver, self, matches, program.inputs, context.options)


class DefaultSolver(QuerySolver):
    """The built-in solver. It selects channels by columns or by tags, and reads RLE and RAW samples.

    `enable_pushdown` has no effect: only the wanted containers and channels are ever read.
    """

    def __init__(
        self,
        spark: Any = None,
        config: SolverConfig | None = None,
        is_raw_data: bool = False,
        drop_implausible_data: bool = False,
        raw_encoder: RawEncoder = RawEncoder.RLE,
        enable_pushdown: bool = True,
    ) -> None:
        super().__init__(config)
        check_raw_settings(self.config, is_raw_data, drop_implausible_data)
        self.spark = spark
        self.is_raw_data = is_raw_data
        self.drop_implausible_data = drop_implausible_data
        self.raw_encoder = RawEncoder(raw_encoder or RawEncoder.RLE)
        self.enable_pushdown = enable_pushdown

    @classmethod
    def from_config(cls, ctx: SolverBuildContext) -> Self:
        """Build a report's solver, with the report's session and its settings for RAW data."""
        return cls(
            ctx.spark,
            config=ctx.solver_config,
            is_raw_data=ctx.is_raw_data,
            drop_implausible_data=ctx.drop_implausible_data,
            raw_encoder=ctx.raw_encoder,
        )

    def filter_container_tags(self, spark: Any, query: "QueryBuilder") -> Frame:
        """Return the container_id of the containers that pass the tag filters."""
        silver = StageContext.of(query.db, spark, self.config).silver
        return silver.frame(containers.passing_tags(silver, [one for one in query.filters if isinstance(one, TagOp)]))

    def filter_container_metrics(
        self, spark: Any, query: "QueryBuilder", container_df: Frame, pre_filtered_containers_df: Frame | None = None
    ) -> Frame:
        """Return the rows of container_metrics that also pass the metric filters."""
        silver = StageContext.of(query.db, spark, self.config).silver
        if pre_filtered_containers_df is not None and pre_filtered_containers_df is not silver.given_containers:
            silver = Silver(query.db, spark, self.config, pre_filtered_containers_df)
        among = _ids(silver, container_df) if silver.has("container_tags") else None
        conditions = [one for one in query.filters if isinstance(one, MetricOp)]
        return silver.frame(containers.passing_metrics(silver, conditions, among))

    def filter_channel_tags(self, spark: Any, db: "MeasurementDB", container_df: Frame, selectors: Selectors) -> Frame:
        """Match the selectors to channel tags. Without that table, return `container_df`."""
        silver = StageContext.of(db, spark, self.config).silver
        if not silver.has("channel_tags"):
            return container_df
        among = _ids(silver, container_df)
        return silver.frame(channels.match_tags(silver, silver.table("channel_tags"), selectors, among))

    def filter_channel_metrics(self, spark: Any, db: "MeasurementDB", channel_df: Frame, selectors: Selectors) -> Frame:
        """Return the listed channels that the selectors match, each with its selector_ids."""
        context = StageContext.of(db, spark, self.config)
        silver = context.silver
        if silver.has("channel_tags"):
            tagged = silver.collect(channel_df)["container_id", "channel_id", "selector_id"]
            return _returned(context, channels.only_listed(silver, tagged))
        among = _ids(silver, channel_df)
        return _returned(context, channels.match_wide(silver, silver.table("channel_metrics"), selectors, among))

    def solve(
        self, query: "QueryBuilder", channels_df: Frame, selections: Sequence[Any], dtypes: Sequence[Any]
    ) -> Frame:
        """Evaluate the selections, and return a row per container."""
        plan = self._plan(query, channels_df, program_of(selections))
        return solve_cells(plan, cells_of(selections, plan.tick, plan.encoding.float_axis, plan.options.for_pandas))


DeltaSolver = KeyValueStoreSolver = DefaultSolver  # Its former names.


def _returned(context: StageContext, matched: channels.Matched) -> Frame:
    """Return a stage's frame, and hand the channels' details to the query."""
    context.matched.append(matched.details)
    return context.silver.frame(channels.grouped(matched.found))


def _ids(silver: Silver, frame: Frame) -> pl.DataFrame:
    return silver.collect(frame).select("container_id")
