"""Writes one container's samples and points, each to a Parquet file of its own."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from impulse.engines.delta import storage_errors
from impulse.ingestion.recording import Texts
from impulse.ingestion.samples import CHUNK_ROWS, Samples
from impulse.ingestion.silver import DataFile, Silver
from impulse.ingestion.tables import CHANNELS, POINTS, SCHEMAS

_HELD_BYTES = 32 << 20
# A report skips the row groups of channels that it does not use, so only small channels share one.
_SMALL_GROUP_ROWS = 16_384


class ContainerWriter:
    """Holds rows back for a while before it asks for the id, so that most bad files fail without using one up."""

    def __init__(self, silver: Silver, container_id: Callable[[], int]) -> None:
        self._silver, self._container_id = silver, container_id
        self._held: list[tuple[int, Samples | Texts]] = []
        self._bytes = 0
        self._files: dict[str, _File] = {}

    def add(self, channel_id: int, rows: Samples | Texts) -> None:
        self._held.append((channel_id, rows))
        self._bytes += 24 * len(rows.values)
        if self._bytes > _HELD_BYTES:
            self._flush()

    def finish(self) -> list[DataFile]:
        self._flush()
        with storage_errors(f"write {self._silver.schema}"):
            return [file.close() for file in self._files.values()]

    def abandon(self) -> None:
        for file in self._files.values():
            file.abandon()

    def _flush(self) -> None:
        container_id = self._container_id()
        with storage_errors(f"write {self._silver.schema}"):
            for channel_id, rows in self._held:
                if isinstance(rows, Samples):
                    table, columns = CHANNELS, [rows.starts, rows.ends, rows.values]
                else:
                    table, columns = POINTS, [rows.times, pa.nulls(len(rows.times)), rows.values.to_arrow()]
                if table not in self._files:
                    self._files[table] = _File(self._silver, table, container_id)
                ids = [np.full(len(rows.values), container_id), np.full(len(rows.values), channel_id, np.int32)]
                self._files[table].write(pa.record_batch([*ids, *columns], schema=SCHEMAS[table]))
        self._held.clear()


class _File:
    def __init__(self, silver: Silver, table: str, container_id: int) -> None:
        self._silver, self._table, self._container_id = silver, table, container_id
        self._stream = silver.new_file(table)
        names = SCHEMAS[table].names
        self._writer = pq.ParquetWriter(
            self._stream,
            SCHEMAS[table],
            compression="snappy",
            use_dictionary=[name for name in names if name.endswith(("_id", "_string"))],
            column_encoding={name: "DELTA_BINARY_PACKED" for name in names if name.startswith("t")},
            write_statistics=names[:2],
            write_batch_size=16_384,
            store_schema=False,
        )
        self._group: list[pa.RecordBatch] = []
        self._rows = self._written = 0

    def write(self, batch: pa.RecordBatch) -> None:
        if len(batch) >= _SMALL_GROUP_ROWS:
            self._end_group()
        self._group.append(batch)
        self._rows += len(batch)
        if self._rows - self._written >= _SMALL_GROUP_ROWS:
            self._end_group()

    def close(self) -> DataFile:
        self._end_group()
        self._writer.close()
        self._stream.close()
        return DataFile(
            self._table, self._stream.path, self._stream.size, self._rows, self._container_id, self._container_id
        )

    def abandon(self) -> None:
        for part in (self._writer, self._stream):
            with suppress(Exception):
                part.close()
        self._silver.discard(self._table, self._stream.path)

    def _end_group(self) -> None:
        if self._group:
            self._writer.write_table(pa.Table.from_batches(self._group), row_group_size=CHUNK_ROWS)
        self._group, self._written = [], self._rows
