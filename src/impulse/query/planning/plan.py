"""Planning: all that is decided on the metadata tables, before a sample is read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import narwhals as nw
import polars as pl
import pyarrow as pa

from impulse.engines.protocol import Frame, Job, SampleSource, Stored
from impulse.errors import DataError, listing, warn
from impulse.query.config import RawEncoder
from impulse.query.planning import bindings, checks, members
from impulse.query.planning.bindings import Input, selectors_of
from impulse.query.planning.bounds import BOUNDS, stored_bounds
from impulse.query.planning.containers import tick_of
from impulse.query.planning.context import QueryOptions, StageContext
from impulse.query.planning.encoding import Encoding
from impulse.query.planning.typos import require_known
from impulse.query.silver.table import FLAG, NUMBER, TEXT, TIME, Accepts, find_column, unique_rows
from impulse.query.silver.tables import CHANNEL_KEY, ID_HOMES, Silver
from impulse.series import SeriesValueType
from impulse.series.ticks import Tick

if TYPE_CHECKING:
    from impulse.query.builder import QueryBuilder
    from impulse.query.solver import QuerySolver

_REPEATS = ("repeats", "repeat_steps")
_POINT_VALUES = {"value_double": NUMBER, "value_string": TEXT}
_POLARS_PATTERN = re.compile(r"\*|\^.*\$")  # Reading files directly would take such a column name for a pattern.


@dataclass(frozen=True)
class ChannelMatches:
    """What the solver's stages found."""

    population: pl.DataFrame
    channels: Frame  # As `solve` takes it.
    aliased: Frame | None
    details: pl.DataFrame  # The matched rows of channel_metrics.

    def context(self, silver: Silver, options: QueryOptions) -> StageContext:
        """Return the context for the solver's last stage."""
        return StageContext(silver, options, self.population, [self.details])


@dataclass(frozen=True)
class QueryPlan:
    """Which channel each input reads in each container, and how."""

    silver: Silver
    options: QueryOptions
    population: pl.DataFrame  # Sorted by container_id.
    tick: Tick
    encoding: Encoding
    sources: Mapping[str, SampleSource]
    candidates: pl.DataFrame  # container_id, input, member, channel_id and more, ties included.
    bindings: pl.DataFrame  # One of those per container, input and member, with scale and offset.
    channel_details: pl.DataFrame  # The matched rows of channel_metrics.
    channel_type: pa.DataType
    time_type: pa.DataType

    @property
    def container_type(self) -> pa.DataType:
        return self.population.select("container_id").clear().to_arrow().schema[0].type

    def container_bounds(self) -> list[tuple[Any, Any] | None]:
        """Return each container's start and stop in ticks, or None where silver does not tell them in those."""
        columns = [column for name in BOUNDS if (column := find_column(name, self.population.columns))]
        if len(columns) < len(BOUNDS):
            return [None] * len(self.population)
        config = self.silver.config
        rows = self.population[columns]
        are_ticks = config.container_time_unit in (None, self.tick.unit) and config.channel_time_origin == "epoch"
        if are_ticks and all(column.dtype.is_integer() and not column.has_nulls() for column in rows):
            return [row if row[0] < row[1] else None for row in rows.rows()]  # The same, for many tiny containers.
        axes = SimpleNamespace(
            tick=self.tick,
            container_time_unit=config.container_time_unit,
            channel_time_origin=config.channel_time_origin,
        )
        return [stored_bounds(axes, dict(zip(BOUNDS, row, strict=True))) for row in rows.iter_rows()]

    def with_readings(self) -> SampleSource:
        """Return `channels` with the columns that tell the joined readings, if it has them."""
        if not self.encoding.has_repeats:
            return self.sources["channels"]
        return _source(self.silver, "channels", [*_sample_columns(raw=False), *_REPEATS])

    def sources_of(self, inputs: Sequence[Input]) -> dict[str, SampleSource]:
        return {name: self.sources[name] for name in map(source_name, inputs) if name in self.sources}

    def way_of_reading(self, inputs: Sequence[Input]) -> str | None:
        """Say how the engine would get the samples of these inputs, and why. None if there are none to get."""
        sources = self.sources_of(inputs)
        if not (sources and (jobs := [Job(one, {}, None) for one in self.population["container_id"]])):
            return None
        if reason := self.silver.engine.why_general(jobs, sources, self.options.max_containers):
            return f"the general way, because {reason}"
        return "the direct way, because the stored files can be opened and hold the rows as they are"

    def only(self, containers: Sequence[Any]) -> "QueryPlan":
        """Return the plan for some of the containers."""
        chosen = pl.col("container_id").is_in(containers)
        return replace(self, population=self.population.filter(chosen), bindings=self.bindings.filter(chosen))


def find_population(silver: Silver, solver: "QuerySolver", query: "QueryBuilder") -> pl.DataFrame:
    tagged = solver.filter_container_tags(silver.spark, query)
    tagged = silver.native(tagged) if silver.has("container_tags") else tagged
    rows = silver.collect(solver.filter_container_metrics(silver.spark, query, tagged, silver.given_containers))
    _require_columns(rows, ["container_id"], "filter_container_metrics")
    return unique_rows(rows, ["container_id"], "The population").sort("container_id")


def run_stages(silver: Silver, solver: "QuerySolver", query: "QueryBuilder", inputs: Sequence[Input]) -> ChannelMatches:
    """Choose containers and match channels through the solver's methods, so that overrides take effect."""
    spark, db = silver.spark, silver.db
    selectors = selectors_of(inputs)
    direct, by_alias = ([one for one in selectors if one.uses_alias == wanted] for wanted in (False, True))
    with StageContext(silver).active() as context:
        population = find_population(silver, solver, query)
        containers = silver.frame(population)  # An override's own frame could give other rows each time it is read.
        tagged = silver.native(solver.filter_channel_tags(spark, db, containers, direct))
        channels, aliased = silver.native(solver.filter_channel_metrics(spark, db, tagged, direct)), None
        if by_alias:
            aliased = silver.native(solver.filter_aliased_channel_metrics(spark, db, containers, by_alias))
            channels = silver.native(solver.resolve_channel_selections(spark, channels, aliased))
    return ChannelMatches(population, channels, aliased, context.channel_details())


def _require_columns(rows: pl.DataFrame, names: Sequence[str], method: str) -> None:
    if missing := [name for name in names if name not in rows.columns]:
        raise DataError(f"The solver's {method} must return {listing(missing)}, but gave {listing(rows.columns)}.")


def source_name(one: Input) -> str:
    return "channels" if one.value_type is None else "poi_channels"


def make_plan(
    silver: Silver,
    solver: "QuerySolver",
    matches: ChannelMatches,
    inputs: Sequence[Input],
    options: QueryOptions,
    strict: bool = True,
) -> QueryPlan:
    """Unless `strict`, a selector with several matches is no error, because an override will choose."""
    population, details = matches.population, matches.details
    encoding = encoding_of(silver, solver)
    sources = {"channels": _source(silver, "channels", list(_sample_columns(encoding.raw, encoding.drop_implausible)))}
    if kinds := {kind for one in inputs if (kind := one.value_type)}:
        sources |= _point_source(silver, kinds)
    table = silver.table("channels")
    times = [table.arrow_schema.field(name).type for name in (["timestamp"] if encoding.raw else ["tstart", "tend"])]
    found = silver.collect(matches.channels)
    _require_columns(found, [*CHANNEL_KEY, "selector_ids"], "filter_channel_metrics")
    matched = bindings.candidates(found.join(population, on="container_id", how="semi"), inputs)
    found = members.with_members(silver, matched, details, inputs)
    if options.check_selectors:
        require_known(silver, matched, [one for one in inputs if source_name(one) in sources])
        members.require_numbers(matched, found, inputs)
    bound = bindings.bind(silver, found, details, inputs, strict)
    if strict and options.check_selectors:
        checks.require_right_kind(silver, bound, details, inputs)
        checks.require_one_unit(silver, bound, details, inputs)
    return QueryPlan(
        silver,
        options,
        population,
        tick_of(silver, population),
        encoding,
        sources,
        found,
        bound,
        details,
        channel_type=table.arrow_schema.field("channel_id").type,
        time_type=times[0] if times[0] == times[-1] else pa.float64() if encoding.float_axis else pa.int64(),
    )


def _sample_columns(raw: bool, drop_implausible: bool = False) -> dict[str, Accepts]:
    times = {"timestamp": TIME} if raw else {"tstart": TIME, "tend": TIME}
    return times | {"value": NUMBER} | ({"is_plausible": FLAG} if drop_implausible else {})


def encoding_of(silver: Silver, solver: "QuerySolver") -> Encoding:
    """Check `channels` against the solver's settings."""
    raw, drop = getattr(solver, "is_raw_data", False), getattr(solver, "drop_implausible_data", False)
    table, own = silver.table("channels"), _sample_columns(raw)
    fits_other = all(map(table.has, _sample_columns(not raw))) and not all(map(table.has, own))
    table.require(own, hint=f'It fits query_engine.data_type "{"RLE" if raw else "RAW"}".' if fits_other else "")
    table.require(_sample_columns(raw, drop), hint="drop_implausible_data needs that column.")
    float_axis = any(table.type(name).is_float() for name in own if name != "value")
    join_equal = getattr(solver, "raw_encoder", None) != RawEncoder.INTERVAL
    has_repeats = not raw and not float_axis and all(map(table.has, _REPEATS))
    has_repeats = has_repeats and [table.type(name) for name in _REPEATS] == [pl.Int64, pl.List(pl.Int64)]
    return Encoding(float_axis, raw, join_equal, drop, checks.is_ingested(silver), has_repeats)


def _point_source(silver: Silver, kinds: set[SeriesValueType]) -> dict[str, SampleSource]:
    if not silver.has("poi_channels"):
        warn("poi_channel() gives empty series, because poi_channels_uri is not set.")
        return {}
    table = silver.table("poi_channels")
    needed = {name: _POINT_VALUES[name] for name in sorted(f"value_{kind.value}" for kind in kinds)}
    table.require({"timestamp": TIME} | needed, _POINT_VALUES)
    return {"poi_channels": _source(silver, "poi_channels", ["timestamp", *filter(table.has, _POINT_VALUES)])}


def _source(silver: Silver, name: str, columns: Sequence[str]) -> SampleSource:
    table, uri = silver.table(name).select(*CHANNEL_KEY, *columns), silver.uri(name)
    frame = table.frame
    for key, home in ID_HOMES.items():  # The engine looks for ids that this table's own type may be too small for.
        if table.type(key) not in (silver.table(home).type(key), pl.Int64, pl.UInt64):
            frame = frame.with_columns(nw.col(key).cast(nw.Int64))
    stored = Stored(str(uri), silver.db.config.pinned_versions.get(uri), table.stored_names, table.filters)
    names = [*stored.columns.values(), *(column for column, _ in stored.filters)]
    if silver.db.config.direct_reads is False:
        why = "direct_reads is off"
    elif not silver.db.reads_as_stored(name):
        why = f"{type(silver.db).__name__}.{name} may give other rows than a stored table's"
    elif odd := next(filter(_POLARS_PATTERN.fullmatch, names), None):
        why = f"the column name {odd!r} reads like a pattern"
    else:
        return SampleSource(frame.to_native(), stored)
    return SampleSource(frame.to_native(), why_general=why)
