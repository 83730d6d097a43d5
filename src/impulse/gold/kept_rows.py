"""Carries the rows of kept containers through the writes of a run.

## Containers that silver lacks

A run deletes the results of a container that it computed and that has left silver. It refuses to write, and `plan()`
says so, where deleting is likely to be a mistake:

- The filters match no container, and rows of gold would be deleted. A value is probably misspelt, and the message names
  the closest ones. Correct it, or set `"missing_containers": "delete"`.
- Gold has no [run record](tables.md#the-run-record), and holds containers that silver lacks. Databricks' Impulse never
  deletes gold, so these may be the only results left. Set `missing_containers` to `"keep"` or `"delete"`.

With `"keep"`, every container that silver lacks keeps its rows, whoever computed them, in full runs too. A container
that is in silver and fails the filters is still deleted. Keeping needs `container_id` among the
`measurement_dimensions`. `impulse run --check` passes over kept containers.

| Afterwards | The kept rows |
|---|---|
| The key is taken out again | Stay |
| A definition changes, or an entity is added | Stay as they were computed |
| An entity is removed | Stay, and so does its row in the dimension table |
| A table gains or loses a column | Have null in a new one, and keep an old one |
| A column gets a type that cannot hold their values | Stay, since the run is refused |
| The container is in silver again | Are computed anew, or deleted if it fails the filters |
| `"missing_containers": "delete"` | Are deleted |
| Something else changes or drops the table | Cannot be restored, and the run warns |

Once a definition has changed or an entity was added, the page leaves those containers out and says so, since their
numbers no longer fit the others'. Exports have them. Without a record, nothing tells how old rows were defined. The
page counts them under the entity of the same name, unless its bins differ or it is a duration histogram on silver that
declares its tick.
"""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

import narwhals as nw
import polars as pl
import pyarrow as pa

from impulse.engines.protocol import CREATED_AT, Scope
from impulse.errors import DataError
from impulse.gold.record import RunState
from impulse.gold.store import Gold, Write
from impulse.gold.tables import MEASUREMENTS
from impulse.query.silver.table import find_column

_ID = "container_id"
_Rows = nw.LazyFrame[Any]


def id_column_of(columns: Sequence[str], state: RunState) -> str | None:
    """Return the column with the entities' ids if these are the columns of a table of entities, else None."""
    known = {"event_id", "visual_id", "channel_id", *(entity.id_column for entity in state.entities.values())}
    return None if find_column(_ID, columns) else next((name for name in columns if name in known), None)


def sparing_kept(write: Write, gold: Gold, state: RunState) -> Write:
    """Return a write that does the same to an existing table, but leaves kept containers their rows and columns."""
    engine, stored = gold.engine, gold.scan(write.table)
    columns = engine.schema(stored).names
    entity_id = id_column_of(columns, state)
    # The tables that describe containers and entities are small, and may have column names that Spark would misread.
    on_driver = write.table == MEASUREMENTS or entity_id is not None

    def lazy(rows: Any) -> _Rows:
        if isinstance(rows, pa.Table):
            rows = pl.DataFrame(rows).lazy() if on_driver else engine.from_arrow(rows)
        return nw.from_native(rows)  # type: ignore[no-any-return]

    new, scope = lazy(write.rows), write.scope
    old = _conformed(lazy(engine.to_arrow(stored) if on_driver else stored), new, gold.name(write.table))
    if entity_id:
        old = _entities_of_kept(old, new, entity_id, state)
    elif not find_column(_ID, columns):
        return write
    elif scope and not any(ids for column, ids in scope.any_of.items() if column != _ID):
        old = old.head(0)  # The scope has no kept container, but the table may have columns that only they use.
    else:
        key = find_column(_ID, new.collect_schema().names()) or _ID
        kept = lazy(pa.table({key: list(state.kept_ids)})).select(nw.col(key).cast(old.collect_schema()[key]))
        new, old, scope = new.join(kept, on=key, how="anti"), _surviving(old, kept, key, scope), None
    rows = nw.concat([new, old], how="diagonal")  # `_created_at` comes last, and is null in the new rows.
    return Write(write.table, rows.to_native().collect().to_arrow() if on_driver else rows.to_native(), scope)


def _surviving(old: _Rows, kept: _Rows, key: str, scope: Scope | None) -> _Rows:
    spared = old.join(kept, on=key, how="semi")
    if scope is None:
        return spared
    replaced = reduce(operator.or_, (nw.col(column).is_in(ids) for column, ids in scope.any_of.items() if ids))
    return nw.concat([spared.filter(replaced).select(old.collect_schema().names()), old.filter(~replaced)])


def _entities_of_kept(old: _Rows, new: _Rows, column: str, state: RunState) -> _Rows:
    """An entity that has left the report keeps its row, since the kept rows would otherwise have no name."""
    keys = {key.partition(":") for group in state.kept for key in group.definitions}
    old = old.filter(nw.col(column).is_in([int(one) for name, _, one in keys if name == column]))
    if "report_id" in (types := old.collect_schema()):  # The report may have been renamed.
        old = old.with_columns(report_id=nw.lit(state.report_id, types["report_id"]))
    return old.join(new.select(column), on=column, how="anti")


def _conformed(old: _Rows, new: _Rows, table: str) -> _Rows:
    """Give the stored columns the spelling and the types of the new ones."""
    types = new.collect_schema()
    for name, was in old.collect_schema().items():
        if name == CREATED_AT or not (ours := find_column(name, types)):
            continue
        old, kind = old.rename({name: ours}) if ours != name else old, types[ours]
        if was == kind:
            continue
        widens = (was.is_integer() and kind.is_numeric()) or (was.is_numeric() and kind == nw.Float64)
        if not (widens or (kind == nw.String and not was.is_nested())):
            raise DataError(
                f"The rows of the containers that silver lacks cannot be kept, because {name} is of type {was} in "
                f'{table} and the run writes {kind}. Choose another table_prefix, or set missing_containers: "delete".'
            )
        old = old.with_columns(nw.col(ours).cast(kind))
    return old
