"""What a table's log says about the data files of one version."""

from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
from deltalake import DeltaTable

from impulse.engines.delta.deletion_vectors import DeletionVector
from impulse.engines.delta.locations import location_of


class DataFile(NamedTuple):
    location: str
    path: str  # For messages: within the table's folder, unless it lies elsewhere.
    rows: int  # Deleted ones too. An estimate, if the log has no count.
    partition: tuple[tuple[str, Any], ...]
    deleted: DeletionVector | None


class FileListing:
    def __init__(self, table: DeltaTable) -> None:
        self._table = table
        self._actions = pa.RecordBatchReader.from_stream(table.get_add_actions(flatten=False)).read_all()

    @cached_property
    def files(self) -> list[DataFile]:
        uri, actions = self._table.table_uri, self._actions
        partitions = {name: self.values("partition", name) for name in self._table.metadata().partition_columns}
        facts = [actions[name].to_pylist() for name in ("path", "size_bytes", "num_records")]
        has_vectors = "deletionVectors" in (self._table.protocol().reader_features or ())
        vectors = actions["deletion_vector"].to_pylist() if has_vectors and len(actions) else [None] * len(actions)
        return [
            DataFile(
                location_of(uri, path),
                unquote(path),
                size // 8 if rows is None else rows,
                tuple((name, values[at]) for name, values in partitions.items()),
                vector and DeletionVector.of(uri, vector),
            )
            for at, (path, size, rows, vector) in enumerate(zip(*facts, vectors, strict=True))
        ]

    def values(self, part: str, column: str) -> list[Any]:
        """Return the "min", "max", "null_count" or "partition" of each file; None where the log has none.

        Statistics go by a column's stored name, and partitions by its name in the table.
        """
        if part not in self._actions.column_names or (at := self._actions[part].type.get_field_index(column)) < 0:
            return [None] * len(self._actions)
        values = self._actions[part].flatten()[at].to_pylist()
        return [None if value in ("", b"") else value for value in values] if part == "partition" else list(values)
