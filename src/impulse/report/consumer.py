"""An entity as the evaluator sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from impulse.expr import TimeSeriesExpression
from impulse.query.rows import Columns, Container
from impulse.report.entity import Entity, Setting


@dataclass(frozen=True)
class EntityConsumer:
    entity: Entity
    setting: Setting
    inputs: Sequence[TimeSeriesExpression]
    key: Mapping[str, int]

    @classmethod
    def of(cls, entity: Entity, setting: Setting) -> "EntityConsumer":
        return cls(entity, setting, entity.expressions(), {entity.id_column: entity.get_id()})

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return self.inputs

    def container_columns(self) -> Sequence[str]:
        return self.entity.container_columns()

    def outputs(self) -> dict[str, pa.Schema]:
        return {name: facts.columns for name, facts in self.entity.fact_tables(self.setting).items()}

    def rows(self, container: Container, values: Sequence[Any]) -> Mapping[str, Columns]:
        made = self.entity.rows(self.setting, container, values)
        return {table: {**columns, **self.key} for table, columns in made.items()}
