"""One unit of work: what it computes, which rows it replaces, and the run record before and after."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import narwhals as nw
import pyarrow as pa

from impulse.engines.protocol import Frame, Id, Scope
from impulse.report.compute import compute, concat
from impulse.report.gold import Gold
from impulse.report.plan import RunPlan
from impulse.report.state import EMPTY, ContainerState, EntityState, RunState, TableState
from impulse.report.survey import Survey
from impulse.report.tables import FactTable, key_of


class Write(NamedTuple):
    table: str
    rows: Frame | pa.Table
    scope: Scope | None


@dataclass(frozen=True)
class Batch:
    """The first batch of a run also does all that is not about single containers."""

    survey: Survey
    plan: RunPlan
    before: RunState  # What gold held when the run began.
    containers: Sequence[str]
    later: Sequence[str]  # Those that wait for further batches.
    is_first: bool

    @classmethod
    def all_of(cls, survey: Survey, plan: RunPlan, before: RunState) -> Iterator["Batch"]:
        queue = list(plan.containers)
        size = (None if plan.full else survey.report.config.query_engine.max_containers_per_batch) or len(queue) or 1
        for at in range(0, len(queue) or 1, size):
            yield cls(survey, plan, before, queue[at : at + size], queue[at + size :], is_first=at == 0)

    @cached_property
    def _redone(self) -> set[str]:
        """The entities whose rows are all replaced."""
        return set(self.survey.state.entities if self.plan.full else self.plan.entities) if self.is_first else set()

    @cached_property
    def _bystanders(self) -> list[Id]:
        """The containers in gold that are not in this batch."""
        chosen = set(self.containers)
        return [one for key, one in self.survey.ids.items() if key in self.before.containers and key not in chosen]

    @property
    def ids(self) -> list[Id]:
        return [self.survey.ids[key] for key in self.containers]

    def compute(self) -> dict[str, Frame]:
        entities = self.survey.report.entities
        redone = [entity for entity in entities if key_of(entity) in self._redone]
        if len(redone) == len(entities):
            return compute(self.survey, [(entities, [*self.ids, *self._bystanders])] if redone else [])
        return compute(self.survey, [(entities, self.ids), (redone, self._bystanders)])

    def writes(self, gold: Gold, facts: Mapping[str, Frame]) -> list[Write]:
        """Return the writes in order: facts, then what describes them."""
        writes = [self._fact_write(gold, name, table, facts[name]) for name, table in self.survey.facts.items()]
        for name in self.plan.tables if self.is_first else ():
            if name not in self.survey.state.tables:
                columns = gold.engine.schema(gold.scan(name))
                writes.append(Write(name, pa.schema(c for c in columns if c.name != "_created_at").empty_table(), None))
        writes += [Write(name, rows, None) for name, rows in self.survey.dimensions.items() if self._is_rewritten(name)]
        for name, table in reversed(list(self.survey.container_tables.items())):
            if self._is_rewritten(name):
                writes.append(Write(name, table.of([*self.ids, *self._bystanders]), None))
            elif (scope := self._scope({})) and scope.any_of and "container_id" not in table.rows.columns:
                waiting = set(self.later) - self.before.containers.keys()
                writes.append(
                    Write(name, table.of([one for key, one in self.survey.ids.items() if key not in waiting]), None)
                )
            elif scope:
                writes.append(Write(name, table.of(self.ids), scope))
        return [write for write in writes if write]

    def _is_rewritten(self, table: str) -> bool:
        return self.is_first and (bool(self.plan.full) or table in self.plan.tables)

    def _scope(self, entities: Mapping[str, Sequence[int]]) -> Scope | None:
        """Return what this batch replaces in a table, or None if it leaves the table alone."""
        removed = self.plan.removed_containers if self.is_first else []
        if not (any(entities.values()) or removed or any(key in self.before.containers for key in self.containers)):
            return Scope() if self.containers else None
        as_id = int if pa.types.is_integer(self.survey.setting.container_type) else str
        return Scope({**entities, "container_id": [*self.ids, *map(as_id, removed)]})

    def _fact_write(self, gold: Gold, name: str, table: FactTable, rows: Frame) -> Write | None:
        now = self.survey.state.entities
        if all(key in self._redone for key, entity in now.items() if name in entity.tables):
            return Write(name, table.labelled(gold.engine, rows), None)
        stale = {*self._redone, *(self.plan.removed_entities if self.is_first else ())}
        known = [*self.before.entities.items(), *now.items()]
        scope = self._scope(
            {table.id_column: sorted({one.id for key, one in known if key in stale and name in one.tables})}
        )
        if not self._is_rewritten(name):
            return scope and Write(name, table.labelled(gold.engine, rows), scope)
        kept = nw.from_native(gold.scan(name)).select(table.columns.names)
        for column, ids in scope.any_of.items() if scope else ():
            kept = kept.filter(~nw.col(column).is_in(ids)) if ids else kept
        return Write(name, table.labelled(gold.engine, concat([kept.to_native(), rows])), None)

    def state_ahead(self, tables: Mapping[str, TableState], written: Sequence[str]) -> RunState:
        """Return the record that makes a rerun redo all that the run may have begun."""
        now = self.survey.state
        entities: dict[str, EntityState] = dict(now.entities)
        for key in (*self._redone, *(self.plan.removed_entities if self.is_first else ())):
            versions = [state.entities[key] for state in (self.before, now) if key in state.entities]
            entities[key] = replace(
                versions[-1], tables=sorted({name for one in versions for name in one.tables}), pending=True
            )
        pending = [*self.containers, *self.later, *(self.plan.removed_containers if self.is_first else ())]
        marks = {name: TableState(None if self._is_rewritten(name) else tables[name].layout) for name in written}
        containers = {**now.containers, **dict.fromkeys(pending, ContainerState())}
        return replace(now, entities=entities, containers=containers, tables={**tables, **marks})

    def state_after(self, tables: Mapping[str, TableState]) -> RunState:
        containers = {**self.survey.state.containers, **dict.fromkeys(self.later, ContainerState())}
        return replace(self.survey.state, containers=containers, tables=tables)

    def layout(self, table: str) -> str | None:
        return self.survey.state.tables.get(table, TableState(EMPTY)).layout
