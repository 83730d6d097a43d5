"""The first half of a pass: pin silver, resolve the report against it, and say what gold should then record."""

import json
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pyarrow as pa

from impulse.engines.protocol import Id, Snapshot
from impulse.expr import Program
from impulse.expr.fingerprint import fingerprint
from impulse.query.bindings import chain
from impulse.query.builder import QueryBuilder
from impulse.query.config import SolverConfig
from impulse.query.execution import container_metadata
from impulse.query.plan import Matches, Plan, make_plan, run_stages
from impulse.query.silver import Silver
from impulse.query.solver import QuerySolver
from impulse.report import checks, tables
from impulse.report.calculated import CalculatedChannel
from impulse.report.config import ImpulseConfig
from impulse.report.consumer import EntityConsumer
from impulse.report.description import describe
from impulse.report.entity import Entity, Setting
from impulse.report.gold import MEASUREMENTS, RESOLUTIONS
from impulse.report.overrides import solves_itself
from impulse.report.row_hashes import container_states
from impulse.report.state import RESULTS_VERSION, EntityState, RunState, TableState
from impulse.report.tables import ContainerTable, FactTable, key_of, layout_of

_NO_EFFECT_ON_ROWS: Any = {
    "unity_sink": True,
    "incremental": True,
    "full_recalculation": True,
    "query_engine": {"max_channels_per_batch", "max_containers_per_batch"},
}


@dataclass(frozen=True)
class Definition:
    """A report, as far as a pass needs it."""

    name: str
    report_id: int
    config: ImpulseConfig
    query: QueryBuilder
    solver: QuerySolver
    spark: Any
    entities: Sequence[Entity]
    forced: Collection[str]  # The keys of those in full_recalculation.


@dataclass(frozen=True)
class Survey:
    report: Definition
    plan: Plan
    matches: Matches
    setting: Setting
    ids: Mapping[str, Id]  # Of the population, by their text, in ascending order.
    facts: Mapping[str, FactTable]
    dimensions: Mapping[str, pa.Table]
    container_tables: Mapping[str, ContainerTable]
    state: RunState


def survey(report: Definition) -> Survey:
    db, solver, entities = report.query.db, report.solver, report.entities
    program = Program([expression for entity in entities for expression in entity.expressions()])
    db.pin_versions(report.spark)
    silver = Silver(db, report.spark, solver.config)
    silver.max_containers = report.config.query_engine.max_containers_per_batch
    with silver.shared():
        matches = run_stages(silver, solver, report.query, program.inputs)
        plan = make_plan(silver, solver, matches.channels, program.inputs, strict=not solves_itself(solver))
    setting = _setting(plan, report.config)
    for entity in entities:
        entity.setting = setting
        entity.check(setting)
    program.probe(plan.tick, plan.encoding.float_axis)
    container_metadata(plan.only([]), program, [EntityConsumer.of(one, setting) for one in entities])
    checks.units_agree(plan, program.inputs)

    hashes = {key_of(entity): entity.hashes(setting) for entity in entities}
    facts, dimensions = tables.fact_tables(entities, setting), tables.dimension_tables(entities, setting, hashes)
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
    state = RunState(
        report.report_id,
        report.name,
        _reading_settings(report, setting),
        {str(uri): _snapshot(silver, uri) for uri in db.config.configured_table_uris()},
        inputs,
        {key_of(entity): _entity_state(entity, setting, hashes[key_of(entity)]) for entity in entities},
        container_states(plan, inputs),
        {name: TableState(layout) for name, layout in layouts.items()},
        json.loads(json.dumps(describe(report.config, report.query, plan, entities), default=str)),
    )
    ids = {str(one): one for one in plan.population["container_id"]}
    return Survey(report, plan, matches, setting, ids, facts, dimensions, by_container, state)


def _setting(plan: Plan, config: ImpulseConfig) -> Setting:
    reading, calculated = plan.silver.config, config.calculated_channels
    return Setting(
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
    text = json.dumps(settings, sort_keys=True, default=lambda value: fingerprint(value) or type(value).__name__)
    return zlib.crc32(text.encode()) - 2**31


def _reading_settings(report: Definition, setting: Setting) -> dict[str, str | None]:
    engine, solver_config = report.config.query_engine, report.solver.config
    types = {"container": setting.container_type, "channel": setting.channel_type, "time": setting.time_type}
    settings = {
        "source": report.config.source.model_dump(exclude_none=True),
        "measurement_db": type(report.query.db),
        "measurement_db_config": [type(report.query.db.config), engine.measurement_db_config or {}],
        "solver": type(report.solver),
        "solver_config": [type(solver_config), solver_config.model_dump(exclude=_at_default(solver_config))],
        **engine.model_dump(mode="json", include={"data_type", "raw_encoder", "drop_implausible_data"}),
        "the time unit": asdict(setting.tick),
        "the type of ids or times": tables.column_types(pa.schema(types)),
        "the way that results are computed": RESULTS_VERSION,
    }
    return {name: fingerprint(value) for name, value in settings.items()}


def _at_default(config: SolverConfig) -> set[str]:
    """These stay out of the fingerprint, so that a release with a new setting recomputes nothing."""
    return {name for name, value in SolverConfig() if getattr(config, name) == value}


def _snapshot(silver: Silver, uri: str) -> Snapshot | None:
    if (version := silver.db.config.pinned_versions.get(uri)) is None:
        return None
    pinned = silver.db.access.snapshots.get(uri) or silver.engine.pin(str(uri))  # A custom DB may pin in its own way.
    return pinned and Snapshot(pinned.table_id, version)


def _entity_state(entity: Entity, setting: Setting, hashes: Mapping[str, str | None]) -> EntityState:
    facts = entity.fact_tables(setting)
    columns = layout_of([(name, tables.column_types(table.columns)) for name, table in facts.items()])
    # Two names may share an id, and a name can be part of a row's key. A calculated channel's is only a label.
    name = {} if isinstance(entity, CalculatedChannel) else {"name": entity.name}
    return EntityState(
        entity.name, entity.id_column, entity.get_id(), {**hashes, **name, "columns": columns}, list(facts)
    )
