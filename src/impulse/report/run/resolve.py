"""The first half of a pass: pin silver, resolve the report against it, and say what gold should then record."""

import json
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import pyarrow as pa

from impulse.engines.protocol import Id
from impulse.entities.entity import Entity, RunContext
from impulse.expr import MetricOp, Program, TagOp
from impulse.fingerprint.hashing import fingerprint
from impulse.gold import tables
from impulse.gold.container_hashes import container_states
from impulse.gold.manifest import describe
from impulse.gold.record import RESULTS_VERSION, EntityState, RunState, TableState
from impulse.gold.tables import MEASUREMENTS, RESOLUTIONS, ContainerTable, FactTable, key_of, layout_of
from impulse.query.builder import QueryBuilder
from impulse.query.config import SolverConfig
from impulse.query.db import MeasurementDB
from impulse.query.evaluation.execution import columns_for
from impulse.query.evaluation.jobs import container_metadata
from impulse.query.planning.bindings import chain
from impulse.query.planning.context import QueryOptions
from impulse.query.planning.plan import ChannelMatches, QueryPlan, make_plan, run_stages
from impulse.query.planning.texts import require_known_texts
from impulse.query.silver.tables import Silver
from impulse.query.solver import QuerySolver
from impulse.report.config import ImpulseConfig
from impulse.report.run import checks
from impulse.report.run.consumer import EntityConsumer
from impulse.report.run.measuring import Measuring
from impulse.report.run.overrides import solves_itself

_ENCODING = {"data_type", "raw_encoder", "drop_implausible_data"}
_NO_EFFECT_ON_ROWS: Any = {
    "unity_sink": True,
    "incremental": True,
    "full_recalculation": True,
    "missing_containers": True,
    "query_engine": {"max_channels_per_batch", "max_containers_per_batch", "direct_reads", "enable_pushdown"},
}


@dataclass(frozen=True)
class ReportDefinition:
    """What a run takes from its report when it starts."""

    name: str
    report_id: int
    config: ImpulseConfig
    db: MeasurementDB
    filters: Sequence[TagOp | MetricOp]
    stated: Sequence[TagOp | MetricOp]  # Those of them that come from statements such as `report.query.where(...)`.
    solver: QuerySolver
    spark: Any
    entities: Sequence[Entity]
    forced: Collection[str]  # The keys of those in full_recalculation.


@dataclass(frozen=True)
class ResolvedReport:
    """A report with its containers and channels found in silver, and the tables that it will write."""

    report: ReportDefinition
    query: QueryBuilder  # The report's filters, on a copy of its DB that holds the pins of this pass.
    query_plan: QueryPlan
    matches: ChannelMatches
    context: RunContext
    ids: Mapping[str, Id]  # Of the population, by their text, in ascending order.
    facts: Mapping[str, FactTable]
    dimensions: Mapping[str, pa.Table]
    container_tables: Mapping[str, ContainerTable]
    state: RunState


def resolve(report: ReportDefinition) -> ResolvedReport:
    db, solver, entities = report.db.access.copy_db(), report.solver, report.entities
    query = db.query.where(*report.filters)
    program = Program([expression for entity in entities for expression in entity.expressions()])
    db.pin_versions(report.spark)
    silver = Silver(db, report.spark, solver.config)
    options = QueryOptions(report.config.query_engine.max_containers_per_batch)
    matches = run_stages(silver, solver, query, program.inputs)
    plan = make_plan(silver, solver, matches, program.inputs, options, strict=not solves_itself(solver))
    context = _context(plan, report.config)
    for entity in entities:
        entity.check(context)
    exposures = checks.exposures(entities, context)
    exposed = {(signal.digest, share): (signal, share) for one in exposures for signal, share in one.exposure_signals()}
    context = replace(context, has_exposure=bool(exposures), exposure_signals=[exposed[key] for key in sorted(exposed)])
    program.probe(plan.tick, plan.encoding.float_axis)
    require_known_texts(plan, program)
    container_metadata(plan.only([]), program, columns_for([EntityConsumer.of(one, context) for one in entities]))

    hashes = {key_of(entity): entity.hashes(context) for entity in entities}
    facts, dimensions = tables.fact_tables(entities, context), tables.dimension_tables(entities, context, hashes)
    by_container = {
        MEASUREMENTS: tables.measurement_table(plan, report.config.measurement_dimensions, _hash(report.config))
    }
    if aliases := sorted(one.selector_id for one in program.inputs if any(link.uses_alias for link in chain(one))):
        by_container[RESOLUTIONS] = tables.resolution_table(plan, matches, aliases)
    checks.tables_differ([*facts, *dimensions])
    layouts = {name: table.layout for name, table in facts.items()}
    layouts |= {name: table.layout for name, table in by_container.items()}
    layouts |= {name: tables.dimension_layout(rows) for name, rows in dimensions.items()}
    inputs = sorted(one.selector_id for one in program.inputs)
    source, engine = report.config.source.model_dump(exclude_none=True), report.config.query_engine
    encoding = None if engine.measurement_db_config else engine.model_dump(mode="json", include=_ENCODING)
    state = RunState(
        report.report_id,
        report.name,
        _reading_settings(report, context),
        {str(uri): db.access.snapshot(report.spark, uri) for uri in db.config.configured_table_uris()},
        inputs,
        {key_of(entity): _entity_state(entity, context, hashes[key_of(entity)]) for entity in entities},
        container_states(plan, inputs),
        {name: TableState(layout) for name, layout in layouts.items()},
        json.loads(json.dumps(describe(source, encoding, query, plan, entities, context), default=str)),
    )
    ids = {str(one): one for one in plan.population["container_id"]}
    return ResolvedReport(report, query, plan, matches, context, ids, facts, dimensions, by_container, state)


def _context(plan: QueryPlan, config: ImpulseConfig) -> RunContext:
    reading, calculated = plan.silver.config, config.calculated_channels
    return RunContext(
        plan.tick,
        plan.container_type,
        plan.channel_type,
        plan.time_type,
        plan.population.clear().to_arrow().schema,
        reading.channel_time_unit,
        reading.container_time_unit,
        reading.channel_time_origin,
        calculated.kpis if calculated.emit_channel_metrics else None,
        calculated.attribute_columns,
    )


def _hash(config: ImpulseConfig) -> int:
    settings = config.model_dump(exclude=_NO_EFFECT_ON_ROWS)
    text = json.dumps(settings, sort_keys=True, default=fingerprint)
    return zlib.crc32(text.encode()) - 2**31


def _reading_settings(report: ReportDefinition, context: RunContext) -> dict[str, str | None]:
    engine, solver_config = report.config.query_engine, report.solver.config
    types = {"container": context.container_type, "channel": context.channel_type, "time": context.time_type}
    settings = {
        "source": report.config.source.model_dump(exclude_none=True),
        "measurement_db": type(report.db),
        "measurement_db_config": [type(report.db.config), engine.measurement_db_config or {}],
        "solver": type(report.solver),
        "solver_config": [type(solver_config), solver_config.model_dump(exclude=_at_default(solver_config))],
        **engine.model_dump(mode="json", include=_ENCODING),
        "the time unit": asdict(context.tick),
        "the type of ids or times": tables.column_types(pa.schema(types)),
        "the way that results are computed": RESULTS_VERSION,
    }
    return {name: fingerprint(value) for name, value in settings.items()}


def _at_default(config: SolverConfig) -> set[str]:
    """These stay out of the fingerprint, so that a release with a new setting recomputes nothing."""
    return {name for name, value in SolverConfig() if getattr(config, name) == value}


def _entity_state(entity: Entity, context: RunContext, hashes: Mapping[str, str | None]) -> EntityState:
    facts = entity.stored_tables(context)
    columns = layout_of([(name, tables.column_types(table.columns)) for name, table in facts.items()])
    # Two names may share an id, and a name can be part of a row's key. A calculated channel's is only a label.
    name = {} if entity.name_is_label else {"name": entity.name}
    scaled = {"exposure": fingerprint(context.exposure_signals)} if Measuring.of(entity, context) else {}
    parts = {**hashes, **name, **scaled, "columns": columns}
    return EntityState(entity.name, entity.id_column, entity.get_id(), parts, list(facts))
