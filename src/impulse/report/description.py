"""The part of the run record that is for people. A change in it recomputes nothing."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from impulse.expr import MetricOp, MetricSelector, TagOp, TagSelector
from impulse.query.builder import QueryBuilder
from impulse.query.conditions import terms
from impulse.query.plan import Plan
from impulse.report.config import Comparator, ImpulseConfig
from impulse.report.entity import Entity


def describe(config: ImpulseConfig, query: QueryBuilder, plan: Plan, entities: Sequence[Entity]) -> dict[str, Any]:
    """Return plain JSON. The settings of custom DBs and solvers stay out, since they may hold credentials."""
    return {
        "source": config.source.model_dump(exclude_none=True),
        "filters": [_text(condition) for condition in query.filters],
        "project_id": plan.silver.config.project_id,
        "tick": asdict(plan.tick),
    }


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
