"""One unit of work: what it computes, which rows it replaces, and the run record before and after."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import narwhals as nw
import pyarrow as pa

from impulse.engines.protocol import CREATED_AT, Frame, Scope, Snapshot, Staging
from impulse.gold.kept_rows import sparing_kept
from impulse.gold.record import EMPTY, ContainerState, RunState, TableState
from impulse.gold.store import Gold, Write
from impulse.gold.tables import MEASUREMENTS, ContainerTable, FactTable, key_of
from impulse.report.run.compute import compute, concat
from impulse.report.run.decide import RunPlan
from impulse.report.run.resolve import ResolvedReport


class Batch:
    """The containers that are computed and committed together. The first batch also redoes changed entities."""

    def __init__(self, resolved: ResolvedReport, plan: RunPlan, before: RunState) -> None:
        self.resolved, self.plan, self.before = resolved, plan, before
        queue = list(plan.containers)
        size = (None if plan.full else resolved.report.config.query_engine.max_containers_per_batch) or len(queue)
        self.containers, self.later = queue[:size], queue[size:]
        self.ids = [resolved.ids[key] for key in self.containers]
        others = before.containers.keys() - set(self.containers)
        self._others_in_gold = [one for key, one in resolved.ids.items() if key in others]  # The rest of those in gold.
        self._redone = set(resolved.state.entities if plan.full else plan.entities)  # All their rows are computed.
        self._stale = self._redone | set(plan.removed_entities)  # All their rows go.

    def following(self, state: RunState) -> "Batch":
        """Return the next batch, given the record that this one has left."""
        later = {key: self.plan.containers[key] for key in self.later}
        rest = replace(self.plan, entities={}, removed_entities=(), containers=later, removed_containers=(), tables=())
        return Batch(self.resolved, rest, state)

    def compute(self, staging: Staging | None) -> dict[str, Frame]:
        entities = self.resolved.report.entities
        redone = [entity for entity in entities if key_of(entity) in self._redone]
        if len(redone) == len(entities):
            return compute(self.resolved, [(entities, [*self.ids, *self._others_in_gold])], staging)
        return compute(self.resolved, [(entities, self.ids), (redone, self._others_in_gold)], staging)

    def writes(self, gold: Gold, facts: Mapping[str, Frame]) -> list[list[Write]]:
        """Return the writes in three phases: facts, then what describes them, and measurement_dimension last."""
        resolved, whole = self.resolved, self.plan.tables
        by_container = {name: self._container_write(name, table) for name, table in resolved.container_tables.items()}
        last = by_container.pop(MEASUREMENTS)
        phases: list[list[Write | None]] = [
            [self._fact_write(gold, name, table, facts[name]) for name, table in resolved.facts.items()],
            [
                *(_emptying(gold, name) for name in whole if name not in resolved.state.tables),
                *(Write(name, rows) for name, rows in resolved.dimensions.items() if name in whole),
                *by_container.values(),
            ],
            [last],
        ]
        with_kept = self.before.tables if resolved.state.kept else ()
        return [
            [sparing_kept(one, gold, resolved.state) if one.table in with_kept else one for one in writes if one]
            for writes in phases
        ]

    def _scope(self, entities: Mapping[str, Sequence[int]]) -> Scope | None:
        """Return what this batch replaces in a table, or None if it leaves the table alone."""
        removed = self.plan.removed_containers
        if not (any(entities.values()) or removed or any(key in self.before.containers for key in self.containers)):
            return Scope() if self.containers else None
        are_numbers = pa.types.is_integer(self.resolved.context.container_type)
        return Scope({**entities, "container_id": [*self.ids, *(int(key) if are_numbers else key for key in removed)]})

    def _fact_write(self, gold: Gold, name: str, table: FactTable, rows: Frame) -> Write | None:
        now = self.resolved.state.entities
        if all(key in self._redone for key, entity in now.items() if name in entity.tables):
            return Write(name, table.labelled(gold.engine, rows))
        known = [*self.before.entities.items(), *now.items()]
        stale = sorted({entity.id for key, entity in known if key in self._stale and name in entity.tables})
        scope = self._scope({table.id_column: stale})
        if name not in self.plan.tables:
            return Write(name, table.labelled(gold.engine, rows), scope) if scope else None
        kept = nw.from_native(gold.scan(name)).select(table.columns.names)  # Only their labels change.
        for column, ids in scope.any_of.items() if scope else ():
            kept = kept.filter(~nw.col(column).is_in(ids)) if ids else kept
        return Write(name, table.labelled(gold.engine, concat([kept.to_native(), rows])))

    def _container_write(self, name: str, table: ContainerTable) -> Write | None:
        if name not in self.plan.tables:
            if (scope := self._scope({})) is None:
                return None
            if not scope.any_of or "container_id" in table.rows.columns:  # Which measurement_dimensions may omit.
                return Write(name, table.of(self.ids), scope)
        return Write(name, table.of([*self.ids, *self._others_in_gold]))

    def state_ahead(self, written: Collection[str]) -> RunState:
        """Return the record that makes a rerun redo all that this batch may have begun."""
        state = self.state_after({})
        entities = dict(state.entities)
        for key in sorted(self._stale):
            versions = [one.entities[key] for one in (self.before, state) if key in one.entities]
            tables = sorted({name for entity in versions for name in entity.tables})
            entities[key] = replace(versions[-1], tables=tables, pending=True)
        pending = dict.fromkeys([*self.containers, *self.plan.removed_containers], ContainerState())
        layouts = {name: None if name in self.plan.tables else self._layout(name) for name in written}
        marks = {name: TableState(layout, None, self.before.snapshot_of(name)) for name, layout in layouts.items()}
        return replace(
            state, entities=entities, containers={**state.containers, **pending}, tables={**state.tables, **marks}
        )

    def state_after(self, written: Mapping[str, Snapshot | None]) -> RunState:
        """Containers of later batches stay pending if they have rows in gold, and unknown if not."""
        later, now = set(self.later), self.resolved.state
        containers = {
            key: ContainerState() if key in later else state
            for key, state in now.containers.items()
            if key not in later or key in self.before.containers
        }
        tables = {name: TableState(self._layout(name), snapshot) for name, snapshot in written.items()}
        return replace(now, containers=containers, waiting=len(later), tables={**self.before.tables, **tables})

    def _layout(self, table: str) -> str | None:
        return self.resolved.state.tables.get(table, TableState(EMPTY)).layout


def _emptying(gold: Gold, table: str) -> Write:
    columns = gold.engine.schema(gold.scan(table))
    return Write(table, pa.schema(column for column in columns if column.name != CREATED_AT).empty_table())
