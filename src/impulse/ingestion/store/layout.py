"""Whether ingest can write a table as it is laid out now. Users may partition silver, or turn on Delta's features.

## Laying silver out anew

You may compact the tables and add columns, as long as they keep their properties. Before it changes anything, a writer
checks that it can write them all.

- **Partitions** may be by an id or a text column of ingest's, or by a tag in `container_metrics`. Others are refused,
  and so is clustering.
- **Delta's features:** deletion vectors and the change data feed are written. Column mapping, row tracking,
  `delta.appendOnly` and other writer features are refused.
- **Further columns** may stand in any order. Those of `container_metrics` keep their values when a container is
  replaced. Refused are a column that is gone or has another type, constraints, generated columns, and `NOT NULL` except
  on ids and sample times.
"""

from collections.abc import Iterator

import polars as pl
import pyarrow as pa
from deltalake import DeltaTable

from impulse.errors import DataError
from impulse.ingestion.tables import ADDED_COLUMNS
from impulse.schema import FORMAT_PROPERTY

# delta-rs writes tables that have these. Some ask something of a writer only once a property or a column uses them.
_FEATURES = {"appendOnly", "changeDataFeed", "checkConstraints", "deletionVectors", "generatedColumns", "invariants"}
_FEATURES |= {"timestampNtz"}
_NEVER_NULL = {"container_id", "channel_id", "tstart", "tend", "timestamp"}


def check_layout(name: str, table: DeltaTable, columns: pa.Schema, takes_tags: bool) -> None:
    """Refuse a table that ingest could not fill with these columns, or could not delete from."""
    if FORMAT_PROPERTY not in table.metadata().configuration:
        raise DataError(
            f"{name} was not written by `impulse ingest`, or has lost its property {FORMAT_PROPERTY}. "
            "Use a schema of its own for logs."
        )
    if faults := [*_features(table), *_columns(table, columns, takes_tags)]:
        raise DataError(
            f"Impulse cannot write {name}, which has {', and '.join(faults)}. Nothing was changed. "
            "Write the table anew without that, keeping its properties, or ingest into another schema."
        )


def _features(table: DeltaTable) -> Iterator[str]:
    protocol, properties = table.protocol(), table.metadata().configuration
    features = set(protocol.writer_features or ["columnMapping"] * (protocol.min_writer_version in (5, 6)))
    if others := sorted(features - _FEATURES):
        yield f"the Delta feature{'s' * (len(others) > 1)} {', '.join(others)}"
    if properties.get("delta.appendOnly", "").lower() == "true":
        yield "the property delta.appendOnly"
    yield from (
        f"the constraint {key.rpartition('.')[2]}" for key in properties if key.startswith("delta.constraints.")
    )


def _columns(table: DeltaTable, columns: pa.Schema, takes_tags: bool) -> Iterator[str]:
    stored, own = pl.Schema(pa.schema(table.schema())), pl.Schema(columns)
    for name, kind in own.items():
        if name in stored and stored[name] != kind:
            yield f"the column {name} as {stored[name]}, not {kind}"
        elif name not in stored and name not in ADDED_COLUMNS:
            yield f"no column {name}"
    for column in table.schema().fields:
        if column.metadata.keys() & {"delta.invariants", "delta.generationExpression"}:
            yield f"a rule on the column {column.name}"
        elif not column.nullable and column.name not in _NEVER_NULL & own.keys():
            yield f"NOT NULL on the column {column.name}"
    for name in table.metadata().partition_columns:
        if not (name in own or takes_tags) or not (name.endswith("_id") or stored[name] == pl.String):
            yield f"partitions by {name}"
