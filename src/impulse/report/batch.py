"""One unit of work: what it computes, which rows it replaces, and the run record before and after."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import narwhals as nw
import pyarrow as pa

from impulse.engines.protocol import CREATED_AT, Frame, Scope, Snapshot
from impulse.report.compute import compute, concat
from impulse.report.gold import Gold, Write
from impulse.report.plan import RunPlan
from impulse.report.state import EMPTY, ContainerState, RunState, TableState
from impulse.report.survey import Survey
from impulse.report.tables import ContainerTable, FactTable, key_of


class Batch:
    """The first containers of a plan, and all in it that is not about single containers."""

    def __init__(self, survey: Survey, plan: RunPlan, before: RunState) -> None:
        self.survey, self.plan, self.before = survey, plan, before
        queue = list(plan.containers)
        size = (None if plan.full else survey.report.config.query_engine.max_containers_per_batch) or len(queue)
        self.containers, self.later = queue[:size], queue[size:]
        self.ids = [survey.ids[key] for key in self.containers]
        others = before.containers.keys() - set(self.containers)
        self._bystanders = [one for key, one in survey.ids.items() if key in others]  # The rest of those in gold.
        self._redone = set(survey.state.entities if plan.full else plan.entities)  # All their rows are computed.
        self._stale = self._redone | set(plan.removed_entities)  # All their rows go.

    def following(self, state: RunState) -> "Batch":
        """Return the next batch, given the record that this one has left."""
        later = {key: self.plan.containers[key] for key in self.later}
        rest = replace(self.plan, entities={}, removed_entities=(), containers=later, removed_containers=(), tables=())
        return Batch(self.survey, rest, state)

    def compute(self) -> dict[str, Frame]:
        entities = self.survey.report.entities
        redone = [entity for entity in entities if key_of(entity) in self._redone]
        if len(redone) == len(entities):
            return compute(self.survey, [(entities, [*self.ids, *self._bystanders])])
        return compute(self.survey, [(entities, self.ids), (redone, self._bystanders)])

    def writes(self, gold: Gold, facts: Mapping[str, Frame]) -> list[Write]:
        """Return the writes in order: facts, then what describes them, and measurement_dimension last."""
        survey, whole = self.survey, self.plan.tables
        writes = [
            *(self._fact_write(gold, name, table, facts[name]) for name, table in survey.facts.items()),
            *(_emptying(gold, name) for name in whole if name not in survey.state.tables),
            *(Write(name, rows) for name, rows in survey.dimensions.items() if name in whole),
            *(self._container_write(name, table) for name, table in reversed(list(survey.container_tables.items()))),
        ]
        return [write for write in writes if write]

    def _scope(self, entities: Mapping[str, Sequence[int]]) -> Scope | None:
        """Return what this batch replaces in a table, or None if it leaves the table alone."""
        removed = self.plan.removed_containers
        if not (any(entities.values()) or removed or any(key in self.before.containers for key in self.containers)):
            return Scope() if self.containers else None
        are_numbers = pa.types.is_integer(self.survey.setting.container_type)
        return Scope({**entities, "container_id": [*self.ids, *(int(key) if are_numbers else key for key in removed)]})

    def _fact_write(self, gold: Gold, name: str, table: FactTable, rows: Frame) -> Write | None:
        now = self.survey.state.entities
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
        return Write(name, table.of([*self.ids, *self._bystanders]))

    def state_ahead(self, written: Collection[str]) -> RunState:
        """Return the record that makes a rerun redo all that this batch may have begun."""
        state = self.state_after({})
        entities = dict(state.entities)
        for key in sorted(self._stale):
            versions = [one.entities[key] for one in (self.before, state) if key in one.entities]
            tables = sorted({name for entity in versions for name in entity.tables})
            entities[key] = replace(versions[-1], tables=tables, pending=True)
        pending = dict.fromkeys([*self.containers, *self.plan.removed_containers], ContainerState())
        marks = {name: TableState(None if name in self.plan.tables else self._layout(name)) for name in written}
        return replace(
            state, entities=entities, containers={**state.containers, **pending}, tables={**state.tables, **marks}
        )

    def state_after(self, written: Mapping[str, Snapshot | None]) -> RunState:
        """Containers of later batches stay pending if they have rows in gold, and unknown if not."""
        later, now = set(self.later), self.survey.state
        containers = {
            key: ContainerState() if key in later else state
            for key, state in now.containers.items()
            if key not in later or key in self.before.containers
        }
        tables = {name: TableState(self._layout(name), snapshot) for name, snapshot in written.items()}
        return replace(now, containers=containers, waiting=len(later), tables={**self.before.tables, **tables})

    def _layout(self, table: str) -> str | None:
        return self.survey.state.tables.get(table, TableState(EMPTY)).layout


def _emptying(gold: Gold, table: str) -> Write:
    columns = gold.engine.schema(gold.scan(table))
    return Write(table, pa.schema(column for column in columns if column.name != CREATED_AT).empty_table())
