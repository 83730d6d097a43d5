"""An entity as the evaluator sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from impulse.entities.entity import Entity, RunContext
from impulse.expr import TimeSeriesExpression
from impulse.query.evaluation.bundle import BundleRequest
from impulse.query.evaluation.bundled import Bundled
from impulse.query.evaluation.rows import Columns, Container
from impulse.report.run.measuring import Measuring


@dataclass(frozen=True)
class EntityConsumer:
    entity: Entity
    context: RunContext
    inputs: Sequence[TimeSeriesExpression]
    key: Mapping[str, int]
    measuring: Measuring | None = None  # Set if an exposure may scale the entity.

    @classmethod
    def of(cls, entity: Entity, context: RunContext) -> "EntityConsumer":
        key = {entity.id_column: entity.get_id()}
        return cls(entity, context, entity.expressions(), key, Measuring.of(entity, context))

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return [*self.inputs, *self.measuring.signals] if self.measuring else self.inputs

    def container_columns(self) -> Sequence[str]:
        optional = (name for name in self.entity.optional_columns if name in self.context.container_columns.names)
        return [*self.entity.container_columns(), *optional]

    def needs_readings(self) -> bool:
        return self.entity.needs_readings()

    def bundled(self, request: BundleRequest) -> tuple[Bundled, Columns] | None:
        if self.measuring or not self.entity._is_ours():
            return None
        bundled = self.entity._bundled(self.context, request)
        return (bundled, self.key) if bundled else None

    def outputs(self) -> dict[str, pa.Schema]:
        return {name: facts.columns for name, facts in self.entity.stored_tables(self.context).items()}

    def rows(self, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        own, signals = values[: len(self.inputs)], values[len(self.inputs) :]
        made = self.entity.rows(self.context, container, own)
        if self.measuring and (measured := self.measuring.measured(container, own, signals)):
            made = {**made, self.measuring.table: {"channel_name": measured}}
        return {table: {**columns, **self.key} for table, columns in made.items()}
