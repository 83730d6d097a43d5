"""Evaluating some of a report's entities on some of its containers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import narwhals as nw

from impulse import arrow
from impulse.engines.protocol import Frame, Id, Staging
from impulse.entities.entity import Entity
from impulse.query.evaluation.batching import by_channels
from impulse.query.evaluation.execution import execute
from impulse.report.run.consumer import EntityConsumer
from impulse.report.run.overrides import overrides, through_calculated, through_solve
from impulse.report.run.resolve import ResolvedReport


def compute(
    resolved: ResolvedReport, work: Sequence[tuple[Sequence[Entity], Sequence[Id]]], staging: Staging | None
) -> dict[str, Frame]:
    """Return the new rows of every fact table, without labels."""
    parts = defaultdict(list)
    for entities, containers in work:
        for table, frame in _frames(resolved, entities, containers, staging) if entities and containers else ():
            parts[table].append(frame)
    engine = resolved.query_plan.silver.engine
    return {
        name: concat(parts[name]) if parts[name] else engine.from_arrow(arrow.no_rows(table.columns))
        for name, table in resolved.facts.items()
    }


def concat(frames: Sequence[Frame]) -> Frame:
    return frames[0] if len(frames) == 1 else nw.concat([nw.from_native(frame) for frame in frames]).to_native()


def _frames(
    resolved: ResolvedReport, entities: Sequence[Entity], containers: Sequence[Id], staging: Staging | None
) -> Iterator[tuple[str, Frame]]:
    report, plan = resolved.report, resolved.query_plan.only(containers)
    plan = replace(plan, options=replace(plan.options, staging=staging, check_selectors=False))  # Done once.
    routes = defaultdict(list)
    for entity in entities:
        method = entity.solver_method
        custom = overrides(report.solver, method) and bool(entity.expressions())
        routes[method if custom else None].append(EntityConsumer.of(entity, resolved.context))
    for route, consumers in routes.items():
        for batch in by_channels(consumers, report.config.query_engine.max_channels_per_batch):
            arguments = plan, report.solver, resolved.query, resolved.matches.channels, batch
            if route == "solve":
                yield from through_solve(*arguments)
            elif route:
                yield from through_calculated(*arguments).items()
            else:
                outputs = {table: columns for one in batch for table, columns in one.outputs().items()}
                yield from execute(plan, batch, outputs).items()
