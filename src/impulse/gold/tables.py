"""The gold tables that a report's entities and config call for.

## Formats

All tables are Delta tables, which any Delta reader can open. Tables that one release wrote open in every later one. A
release refuses tables of a newer format than it knows, and leaves them untouched. The columns of silver are listed
under [Reading log files](ingest.md) as ingest writes them, and under [Queries](queries.md) as a report needs them.

## Gold

A report's tables are named `{catalog}.{schema}.{table_prefix}_{table}`. A table is created when the report first has
something of its kind. A *dimension* table has a row per definition, and a *fact* table the results.

- Each table ends in `_created_at`, the timestamp at which the row was written.
- `container_id` has silver's type, and so have `channel_id`, `tstart` and `tend` of calculated channels.
- A NaN result is stored as null. `event_id` is null for an aggregation without an event. Bin ids start at 0.
- Times are in the unit of the channels. A double cannot hold epoch nanoseconds exactly, so use the `*_exact` columns;
  they are null where a bound is not a whole number.
- The `*_expression` columns are for display.

## How ids and hashes are spelled

[Ids](entities.md#ids) depend on names, not on definitions, so they survive an edit and are equal on both engines. A
name is taken in UTF-8, and a calculated channel's identity as `a=1::b=2` with the keys in order.

>>> import zlib, impulse
>>> impulse.ContainerEvent("five_min").get_id() == zlib.crc32(b"five_min") & 0x7FFFFFFF
True

`event_instance_id` is XXH64 with seed 42, as a signed long, of `{container_id}::{event name}::{start}::{end}`. For a
`ContainerEvent`, and a `KpiTable` without an event, it is that of `{container_id}`. For other statistics without an
event, it is that of `{container_id}::{start}::{end}`. Bounds in ids and edges in bin names are spelled as Java spells a
double: `300.0`, `1.0E7`, `2.5E-4`. An integer that no double can hold is written as it is.

`definition_hash` has 64 bits that change with whatever decides the entity's numbers. `config_hash` has 32 bits of the
config, without `unity_sink`, `incremental`, `full_recalculation`, `missing_containers` and the batch caps. Both may
differ between releases.
"""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import narwhals as nw
import polars as pl
import pyarrow as pa

from impulse import arrow
from impulse.engines.protocol import Engine, Frame
from impulse.entities.aggregations.binned.tables import ONE_AXIS, OUTSIDE_TABLE, TWO_AXES
from impulse.entities.aggregations.per_instance.labelled import Labelled
from impulse.entities.aggregations.verdicts.requirement import VERDICT_TABLE, Requirement
from impulse.entities.calculated import FACT_TABLE, METRICS_TABLE, CalculatedChannel
from impulse.entities.entity import Entity, Facts, RunContext, definition_hash
from impulse.entities.events.event import INSTANCE_TABLE, Event
from impulse.errors import DataError, DefinitionError, listing, suggest
from impulse.query.planning.plan import ChannelMatches, QueryPlan
from impulse.query.silver.table import find_column

MEASUREMENTS = "measurement_dimension"
RESOLUTIONS = "channel_mapping_resolution_dimension"
# A run record names its tables. In gold without one, as Databricks' Impulse writes it, these are the ones to look for:
# the fact tables by their dimension table. So a new kind of entity needs no entry.
USUAL_FACTS: Mapping[str, Sequence[str]] = {
    Event.dimension_table: [INSTANCE_TABLE],
    ONE_AXIS.dimension_table: [ONE_AXIS.fact_table, OUTSIDE_TABLE],
    TWO_AXES.dimension_table: [TWO_AXES.fact_table, OUTSIDE_TABLE],
    Labelled.dimension_table: [Labelled.fact_table],
    Requirement.dimension_table: [Requirement.fact_table, VERDICT_TABLE],
    CalculatedChannel.dimension_table: [FACT_TABLE, METRICS_TABLE],
}
USUAL_TABLES = sorted({MEASUREMENTS, RESOLUTIONS, *USUAL_FACTS}.union(*USUAL_FACTS.values()))


def layout_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@lru_cache(maxsize=64)
def column_types(schema: pa.Schema) -> list[tuple[str, str]]:
    """Return names and types in a form that is the same on both engines."""
    in_delta = {pl.UInt8: pl.Int16, pl.UInt16: pl.Int32, pl.UInt32: pl.Int64, pl.UInt64: pl.Int64}
    return [(name, str(kind)) for name, kind in pl.DataFrame(arrow.no_rows(schema)).cast(in_delta).schema.items()]  # type: ignore[arg-type]


def key_of(entity: Entity) -> str:
    return f"{entity.id_column}:{entity.get_id()}"


@dataclass(frozen=True)
class FactTable:
    id_column: str
    columns: pa.Schema  # Without the labels.
    labels: Mapping[int, Mapping[str, str | None]]  # By id, for each entity that has rows here.
    label_names: Sequence[str]

    @property
    def layout(self) -> str:
        labelled = sorted((one, list(labels.items())) for one, labels in self.labels.items() if labels)
        return layout_of(column_types(self.columns), self.label_names, labelled)

    def labelled(self, engine: Engine, rows: Frame) -> Frame:
        if not (names := self.label_names):
            return rows
        schema = pa.schema([self.columns.field(self.id_column), *((name, pa.string()) for name in names)])
        table = arrow.from_rows([{self.id_column: one, **labels} for one, labels in self.labels.items()], schema)
        at = self.columns.names.index(self.id_column) + 1
        joined = nw.from_native(rows).join(nw.from_native(engine.from_arrow(table)), on=self.id_column)
        return joined.select(*self.columns.names[:at], *names, *self.columns.names[at:]).to_native()


def fact_tables(entities: Sequence[Entity], context: RunContext) -> dict[str, FactTable]:
    members: dict[str, list[tuple[Entity, Facts]]] = defaultdict(list)
    for entity in entities:
        for name, facts in entity.stored_tables(context).items():
            members[name].append((entity, facts))
    tables = {}
    for name, ((first, its), *others) in members.items():
        for entity, facts in others:
            if facts.columns != its.columns or entity.id_column != first.id_column:
                raise DefinitionError(f"{first!r} and {entity!r} declare different columns for the table {name}.")
        labels = {entity.get_id(): facts.labels for entity, facts in members[name]}
        tables[name] = FactTable(first.id_column, its.columns, labels, _label_names(members[name], context))
    return tables


def _label_names(members: Sequence[tuple[Entity, Facts]], context: RunContext) -> list[str]:
    """Identity keys come first, and then the attribute columns in their configured order."""
    keys = {key for _, facts in members for key in facts.leading}
    place = {name: at for at, name in enumerate(context.attribute_columns) if name not in keys}
    names = sorted(
        {name for _, facts in members for name in facts.labels}, key=lambda name: (place.get(name, -1), name)
    )
    if len({name.casefold() for name in names}) < len(names):
        raise DefinitionError(f"The columns {listing(names)} must differ by more than their case.")
    return names


def dimension_tables(
    entities: Sequence[Entity], context: RunContext, hashes: Mapping[str, Mapping[str, str | None]]
) -> dict[str, pa.Table]:
    rows = defaultdict(list)
    firsts: dict[str, Entity] = {}
    for entity in entities:
        name = entity.dimension_table
        if (first := firsts.setdefault(name, entity)).dimension_columns != entity.dimension_columns:
            raise DefinitionError(f"{first!r} and {entity!r} declare different columns for the table {name}.")
        rows[name].append(entity.dimension_row(context) | {"definition_hash": definition_hash(hashes[key_of(entity)])})
    return {name: arrow.from_rows(rows[name], first.dimension_columns) for name, first in firsts.items()}


def dimension_layout(rows: pa.Table) -> str:
    """A dimension table is small, and is rewritten for any change."""
    return layout_of(column_types(rows.schema), sorted(map(repr, rows.to_pylist())))


@dataclass(frozen=True)
class ContainerTable:
    """Rows that follow from the metadata of each container."""

    rows: pl.DataFrame
    owners: pl.Series  # The container of each row.
    layout: str

    def of(self, containers: Sequence[object]) -> pa.Table:
        return self.rows.filter(self.owners.is_in(containers)).to_arrow()


def measurement_table(plan: QueryPlan, dimensions: Sequence[str], config_hash: int) -> ContainerTable:
    columns = {name: find_column(name, plan.population.columns) for name in dimensions}
    if missing := [name for name, column in columns.items() if column is None]:
        raise DataError(
            f"measurement_dimensions lists {listing(missing)}, which container_metrics lacks (after its renames). "
            + suggest(missing[0], plan.population.columns)
        )
    rows = pl.DataFrame({name: plan.population[column or ""] for name, column in columns.items()})
    rows = rows.with_columns(pl.selectors.by_dtype(pl.Null).cast(pl.String), config_hash=pl.lit(config_hash, pl.Int32))
    layout = layout_of(
        column_types(rows.clear().to_arrow().schema), config_hash, pa.types.is_integer(plan.container_type)
    )
    return ContainerTable(rows, plan.population["container_id"], layout)


def resolution_table(plan: QueryPlan, matches: ChannelMatches, aliases: Sequence[int]) -> ContainerTable:
    """`aliases` are the ids of the inputs that go through the mapping."""
    schema = plan.silver.collect(matches.aliased).schema
    columns = {name: kind for name, kind in schema.items() if name in plan.bindings.columns}
    rows = plan.bindings.drop_nulls("channel_alias").select(list(columns)).cast(columns)  # type: ignore[arg-type]
    rows = rows.cast({"container_id": plan.population.schema["container_id"]}).sort(rows.columns, nulls_last=True)
    rows = rows.unique(["container_id", "channel_id", "channel_alias"], keep="first", maintain_order=True)
    return ContainerTable(rows, rows["container_id"], layout_of(column_types(rows.clear().to_arrow().schema), aliases))
