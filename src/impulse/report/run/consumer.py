"""An entity as the evaluator sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from impulse.entities.entity import Entity, RunContext
from impulse.expr import TimeSeriesExpression
from impulse.query.evaluation.rows import Columns, Container


@dataclass(frozen=True)
class EntityConsumer:
    entity: Entity
    context: RunContext
    inputs: Sequence[TimeSeriesExpression]
    key: Mapping[str, int]

    @classmethod
    def of(cls, entity: Entity, context: RunContext) -> "EntityConsumer":
        return cls(entity, context, entity.expressions(), {entity.id_column: entity.get_id()})

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return self.inputs

    def container_columns(self) -> Sequence[str]:
        optional = (name for name in self.entity.optional_columns if name in self.context.container_columns.names)
        return [*self.entity.container_columns(), *optional]

    def needs_readings(self) -> bool:
        return self.entity.needs_readings()

    def outputs(self) -> dict[str, pa.Schema]:
        return {name: facts.columns for name, facts in self.entity.fact_tables(self.context).items()}

    def rows(self, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        made = self.entity.rows(self.context, container, values)
        return {table: {**columns, **self.key} for table, columns in made.items()}
