"""Evaluating some of a report's entities on some of its containers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import narwhals as nw

from impulse.engines.protocol import Frame, Id
from impulse.query.batching import by_channels
from impulse.query.execution import execute
from impulse.report.calculated import CalculatedChannel
from impulse.report.consumer import EntityConsumer
from impulse.report.entity import Entity
from impulse.report.overrides import overrides, through_calculated, through_solve
from impulse.report.survey import Survey


def compute(survey: Survey, work: Sequence[tuple[Sequence[Entity], Sequence[Id]]]) -> dict[str, Frame]:
    """Return the new rows of every fact table, without labels."""
    parts = defaultdict(list)
    for entities, containers in work:
        for table, frame in _frames(survey, entities, containers) if entities and containers else ():
            parts[table].append(frame)
    engine = survey.plan.silver.engine
    return {
        name: concat(parts[name]) if parts[name] else engine.from_arrow(table.columns.empty_table())
        for name, table in survey.facts.items()
    }


def concat(frames: Sequence[Frame]) -> Frame:
    return frames[0] if len(frames) == 1 else nw.concat([nw.from_native(frame) for frame in frames]).to_native()


def _frames(survey: Survey, entities: Sequence[Entity], containers: Sequence[Id]) -> Iterator[tuple[str, Frame]]:
    report, plan = survey.report, survey.plan.only(containers)
    routes = defaultdict(list)
    for entity in entities:
        method = "solve_calculated_channels" if isinstance(entity, CalculatedChannel) else "solve"
        custom = overrides(report.solver, method) and bool(entity.expressions())
        routes[method if custom else None].append(EntityConsumer.of(entity, survey.setting))
    for route, consumers in routes.items():
        for batch in by_channels(consumers, report.config.query_engine.max_channels_per_batch):
            arguments = plan, report.solver, report.query, survey.matches.channels, batch
            if route == "solve":
                yield from through_solve(*arguments)
            elif route:
                yield from through_calculated(*arguments).items()
            else:
                outputs = {table: columns for one in batch for table, columns in one.outputs().items()}
                yield from execute(plan, batch, outputs).items()
