"""The part of the run record that is for people. A change in it recomputes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import polars as pl

from impulse.expr import MetricOp, MetricSelector, TagOp, TagSelector, TimeSeriesExpression
from impulse.expr.nodes import walk
from impulse.expr.selectors import Leaf
from impulse.query.bindings import chain, channel_details
from impulse.query.builder import QueryBuilder
from impulse.query.conditions import equalities, terms
from impulse.query.config import SolverConfig
from impulse.query.db import MeasurementDB
from impulse.query.plan import Plan
from impulse.query.silver import CHANNEL_KEY
from impulse.query.solver import DefaultSolver
from impulse.report.aggregations import Aggregation, StatsAggregator
from impulse.report.aggregations.weights import Time
from impulse.report.config import Comparator, ImpulseConfig
from impulse.report.entity import Entity
from impulse.report.events import Event
from impulse.report.tables import key_of
from impulse.report.wording import formula


def describe(config: ImpulseConfig, query: QueryBuilder, plan: Plan, entities: Sequence[Entity]) -> dict[str, Any]:
    """Return plain JSON. The settings of custom DBs and solvers stay out, since they may hold credentials."""
    units = _units(plan)
    return {
        "source": config.source.model_dump(exclude_none=True),
        "filters": [_text(condition) for condition in query.filters],
        "project_id": plan.silver.config.project_id,
        "tick": asdict(plan.tick),
        "bounds": {"unit": _bounds_unit(plan), "origin": plan.silver.config.channel_time_origin},
        "reading": _reading(config, query.db, plan.silver.config),
        "entities": [_entity(entity, units) for entity in entities],
    }


def _bounds_unit(plan: Plan) -> str | None:
    """Return the unit in which a ContainerEvent stores its bounds, if that is certain."""
    if isinstance(plan.population.schema.get("start_ts"), pl.Datetime):
        return "s"
    return plan.silver.config.container_time_unit or (plan.tick.unit if plan.tick.declared else None)


def _reading(config: ImpulseConfig, db: MeasurementDB, settings: SolverConfig) -> dict[str, Any] | None:
    """Return what it takes to read silver as the run did, or None if that takes the user's code."""
    engine, classes = config.query_engine, (type(db), type(db.access.solver), type(settings))
    if classes != (MeasurementDB, DefaultSolver, SolverConfig) or engine.measurement_db_config:
        return None
    return {
        **engine.model_dump(mode="json", include={"data_type", "raw_encoder", "drop_implausible_data"}),
        "solver_config": settings.model_dump(mode="json", exclude_defaults=True),
    }


def _entity(entity: Entity, units: Mapping[int, str]) -> dict[str, Any]:
    own: Sequence[Any] = entity.signals if isinstance(entity, Aggregation) else entity.expressions()
    event = entity.event if isinstance(entity, Aggregation) else None
    return {
        "key": key_of(entity),
        "name": entity.name,
        "table": entity.dimension_table,
        "event": event and event.name,
        "signals": [_signal(one, units) for one in own],
        "channels": [_channel(one, units) for one in walk(own) if isinstance(entity, Event) and isinstance(one, Leaf)],
        "holds_time": isinstance(getattr(entity, "weight", None), Time),
        "built_in": entity.statistics if isinstance(entity, StatsAggregator) else None,
    }


def _signal(expression: TimeSeriesExpression, units: Mapping[int, str]) -> dict[str, Any]:
    unit = units.get(expression.selector_id) if isinstance(expression, Leaf) else None
    return {"text": formula(expression), "unit": unit}


def _channel(leaf: Any, units: Mapping[int, str]) -> dict[str, Any]:
    """`selectors` are the arguments of the calls that select it, in the order in which they are tried."""
    selectors = [
        {"keywords": equalities(one.condition), "alias": one.uses_alias, "points": one.value_type}
        for one in chain(leaf)
    ]
    plain = all(None not in one["keywords"] for one in selectors)  # type: ignore[operator]
    return {**_signal(leaf, units), "selectors": selectors if plain else None}


def _units(plan: Plan) -> dict[int, str]:
    """Return the unit of each input that has the same one wherever silver names it."""
    rows, details = plan.bindings, channel_details(plan.silver)
    unit: pl.Expr = pl.lit(None, pl.String)
    if "unit" in details.columns:
        rows = rows.join(details.select(*CHANNEL_KEY, stored_unit="unit"), on=CHANNEL_KEY, how="left")
        unit = pl.col("stored_unit").cast(pl.String)
    if "target_unit" in rows.columns:
        unit = pl.when(pl.col("scale").is_null()).then(unit).otherwise(pl.col("target_unit").cast(pl.String))
    named = rows.with_columns(unit=unit).select("input", "unit").filter(pl.col("unit") != "").unique()
    return dict(named.unique("input", keep="none").rows())


def _text(term: Any) -> str:
    if isinstance(term, TagSelector | MetricSelector):
        return term.key
    if not isinstance(term, TagOp | MetricOp):
        return repr(term) if isinstance(term, str) else str(term)
    if term.op == "and_":
        return " and ".join(f"({_text(one)})" if one.op == "or_" else _text(one) for one in terms(term, "and_"))
    if term.op == "or_":
        return " or ".join(map(_text, terms(term, "or_")))
    return f"{_text(term.left)} {Comparator[term.op.upper()]} {_text(term.right)}"
