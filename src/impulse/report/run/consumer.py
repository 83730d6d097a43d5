"""An entity as the evaluator sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from impulse.entities.entity import Entity, RunContext
from impulse.entities.measured import MEASURED_TABLES
from impulse.expr import TimeSeriesExpression
from impulse.query.evaluation.rows import Columns, Container


@dataclass(frozen=True)
class EntityConsumer:
    entity: Entity
    context: RunContext
    inputs: Sequence[TimeSeriesExpression]
    key: Mapping[str, int]
    measured_table: str | None = None  # Set if an exposure may scale the entity.

    @classmethod
    def of(cls, entity: Entity, context: RunContext) -> "EntityConsumer":
        measured = MEASURED_TABLES.get(entity.id_column)
        measured = measured if context.has_exposure and measured in entity.stored_tables(context) else None
        return cls(entity, context, entity.expressions(), {entity.id_column: entity.get_id()}, measured)

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return self.inputs

    def container_columns(self) -> Sequence[str]:
        optional = (name for name in self.entity.optional_columns if name in self.context.container_columns.names)
        return [*self.entity.container_columns(), *optional]

    def needs_readings(self) -> bool:
        return self.entity.needs_readings()

    def outputs(self) -> dict[str, pa.Schema]:
        return {name: facts.columns for name, facts in self.entity.stored_tables(self.context).items()}

    def rows(self, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        made = self.entity.rows(self.context, container, values)
        if self.measured_table and (channels := self.entity.measured_channels(values)):
            made = {**made, self.measured_table: {"channel_name": channels}}
        return {table: {**columns, **self.key} for table, columns in made.items()}
