"""The part of the run record that is for people. A change in it recomputes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import polars as pl

from impulse.entities.aggregations.verdicts.requirement import VERDICT_TABLE
from impulse.entities.entity import Entity, RunContext
from impulse.entities.views import VIEW_TYPES, BinnedView, EventView, VerdictsView, View, view_to_json
from impulse.errors import DefinitionError, listing
from impulse.expr import TimeSeriesExpression
from impulse.expr.formula import label, write
from impulse.expr.nodes import walk
from impulse.expr.selectors import ConvertedSelector, Leaf, is_source, leaf_behind
from impulse.gold.tables import key_of
from impulse.query.builder import QueryBuilder
from impulse.query.config import SolverConfig
from impulse.query.db import MeasurementDB
from impulse.query.planning.bindings import chain
from impulse.query.planning.members import in_natural_order
from impulse.query.planning.plan import QueryPlan
from impulse.query.planning.units import units_of
from impulse.query.silver.conditions import equalities
from impulse.query.solver import DefaultSolver
from impulse.units.spellings import usual_spelling


def describe(
    source: Mapping[str, Any],
    engine: Mapping[str, Any] | None,
    query: QueryBuilder,
    plan: QueryPlan,
    entities: Sequence[Entity],
    context: RunContext,
) -> dict[str, Any]:
    """Return plain JSON. The settings of custom DBs and solvers stay out, since they may hold credentials.

    `source` and `engine` are from the config. The latter says how samples are encoded, or is None if a DB has settings.
    """
    inputs = _inputs(plan)
    return {
        "source": source,
        "filters": [label(condition) for condition in query.filters],
        "project_id": plan.silver.config.project_id,
        "tick": asdict(plan.tick),
        "bounds": {"unit": _bounds_unit(plan), "origin": plan.silver.config.channel_time_origin},
        "reading": _reading(engine, query.db, plan.silver.config),
        **({} if query.db.config.direct_reads is None else {"direct_reads": query.db.config.direct_reads}),
        "entities": [_entity(entity, context, inputs) for entity in entities],
    }


def _bounds_unit(plan: QueryPlan) -> str | None:
    """Return the unit in which a ContainerEvent stores its bounds, if that is certain."""
    if isinstance(plan.population.schema.get("start_ts"), pl.Datetime):
        return "s"
    return plan.silver.config.container_time_unit or (plan.tick.unit if plan.tick.declared else None)


def _reading(engine: Mapping[str, Any] | None, db: MeasurementDB, settings: SolverConfig) -> dict[str, Any] | None:
    """Return what it takes to read silver as the run did, or None if that takes the user's code."""
    classes = type(db), type(db.access.solver), type(settings)
    if engine is None or classes != (MeasurementDB, DefaultSolver, SolverConfig):
        return None
    return {**engine, "solver_config": settings.model_dump(mode="json", exclude_defaults=True)}


def _entity(entity: Entity, context: RunContext, inputs: Mapping[int, Mapping[str, Any]]) -> dict[str, Any]:
    """`contents.StoredEntity` reads this back."""
    own, view = entity.shown_expressions(), _checked_view(entity, context)
    has_traces = isinstance(view, EventView) or (isinstance(view, VerdictsView) and view.per_instance)
    traced = walk([*own, *entity.expressions()]) if has_traces else ()
    return {
        "key": key_of(entity),
        "name": entity.name,
        "description": entity.description,
        "table": entity.dimension_table,
        "facts": list(entity.stored_tables(context)),
        "view": view and view_to_json(view),
        "holds_time": isinstance(view, BinnedView) and view.value.holds == "time",
        "event": None,
        **entity.placement(),
        "signals": [_signal(one, inputs) for one in own],
        "channels": [_channel(one, inputs) for one in traced if is_source(one)],
    }


def _checked_view(entity: Entity, context: RunContext) -> View | None:
    """Find a mistake before the run, and not when its page is drawn."""
    if (view := entity.view(context)) is None:
        return None
    table, facts = next(iter(entity.fact_tables(context).items()))
    fitting = {kind: kind.__name__ for kind in VIEW_TYPES.values() if kind.id_column == entity.id_column}
    with entity.named_in_errors():
        if type(view) not in fitting:
            raise DefinitionError(f"view() must return one of {listing(fitting.values())}, not {view!r}.")
        view.check(table, facts.columns)
        if isinstance(view, VerdictsView) and view.per_instance and VERDICT_TABLE not in entity.fact_tables(context):
            raise DefinitionError(f"Its view is per_instance, but it has no rows in {VERDICT_TABLE}.")
    return view


def _signal(expression: TimeSeriesExpression, inputs: Mapping[int, Mapping[str, Any]]) -> dict[str, Any]:
    """A set also has its `members`."""
    if (leaf := leaf_behind(expression)) is None:
        return {"text": label(expression), "unit": None}
    known = inputs.get(leaf.selector_id, {})
    members = {"members": known.get("members", [])} if leaf is expression and leaf.is_set else {}
    text = label(expression)
    if isinstance(leaf, ConvertedSelector):  # The unit stands beside the text.
        text = text.replace(label(leaf), label(leaf.source))
    return {"text": text, "unit": leaf.target_unit or known.get("unit"), **members}


def _channel(source: Any, inputs: Mapping[int, Mapping[str, Any]]) -> dict[str, Any]:
    """`selectors` are the arguments of the calls that select it, in the order in which they are tried.

    What is converted, or sums up a set, has a `formula` instead.
    """
    if not isinstance(source, Leaf) or source.target_unit:
        return {**_signal(source, inputs), "selectors": None, "formula": write(source)}
    selectors = [
        {"keywords": equalities(one.condition), "alias": one.uses_alias, "points": one.value_type}
        for one in chain(source)
    ]
    plain = all(None not in one["keywords"] for one in selectors)  # type: ignore[operator]
    return {**_signal(source, inputs), "selectors": selectors if plain else None}


def _inputs(plan: QueryPlan) -> dict[int, dict[str, Any]]:
    """Return each input's `members`, and its `unit` if that is the same wherever silver names it."""
    rows = plan.bindings.with_columns(unit=units_of(plan.silver, plan.bindings, plan.channel_details))
    distinct = rows.group_by("input").agg(pl.col("unit", "member").drop_nulls().unique())
    return {
        key: {
            "unit": min(units) if len(set(map(usual_spelling, units))) == 1 else None,
            "members": in_natural_order(names),
        }
        for key, units, names in distinct.iter_rows()
    }
