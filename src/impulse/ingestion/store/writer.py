"""Writes one container's samples and points, each to a Parquet file of its own."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from impulse.engines.failures import storage_errors
from impulse.ingestion.normalize.recording import Texts
from impulse.ingestion.normalize.samples import CHUNK_ROWS, Samples
from impulse.ingestion.store.new_files import NewFile
from impulse.ingestion.store.silver import SilverWriter
from impulse.ingestion.tables import CHANNELS, POINTS, SCHEMAS

Chunk: TypeAlias = tuple[int, Samples | Texts]  # A channel's id and some of its rows.

_HELD_BYTES = 32 << 20
# A report skips the row groups of channels that it does not use, so only small channels share one.
_SMALL_GROUP_ROWS = 16_384
_STEPS = "repeat_steps.list.element"


class ContainerWriter:
    """Writes one container. It buffers rows before it asks for the id, so that most bad files use none up.

    A full buffer is written by another thread, while the next one fills.
    """

    def __init__(self, silver: SilverWriter, container_id: Callable[[], int]) -> None:
        self._silver, self._container_id = silver, container_id
        self._held: dict[str, list[Chunk]] = {}
        self._bytes = 0
        self._files: dict[str, _ParquetOutput] = {}
        self._writing: Future[None] | None = None

    def add(self, channel_id: int, rows: Samples | Texts) -> None:
        self._held.setdefault(CHANNELS if isinstance(rows, Samples) else POINTS, []).append((channel_id, rows))
        self._bytes += _size(rows)
        if self._bytes > _HELD_BYTES:
            self._wait()
            thread = ThreadPoolExecutor(1)
            self._writing = thread.submit(self._write, self._held, self._container_id())
            thread.shutdown(wait=False)
            self._held, self._bytes = {}, 0

    def finish(self) -> list[NewFile]:
        self._wait()
        self._write(self._held, self._container_id())
        with storage_errors(f"write {self._silver.schema}"):
            return [file.close() for file in self._files.values()]

    def abandon(self) -> None:
        with suppress(Exception):
            self._wait()
        for file in self._files.values():
            file.abandon()

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write(self, held: dict[str, list[Chunk]], container_id: int) -> None:
        with storage_errors(f"write {self._silver.schema}"):
            for table, chunks in held.items():
                if table not in self._files:
                    self._files[table] = _ParquetOutput(self._silver, table, container_id)
                for group in _row_groups(chunks):
                    self._files[table].write(group)


class _ParquetOutput:
    def __init__(self, silver: SilverWriter, table: str, container_id: int) -> None:
        self._silver, self._table, self._container_id, self._rows = silver, table, container_id, 0
        self._stream = silver.new_file(table)
        names = SCHEMAS[table].names
        self._writer = pq.ParquetWriter(
            self._stream,
            SCHEMAS[table],
            compression="snappy",
            use_dictionary=[name for name in names if name.endswith(("_id", "_string", "repeats"))] + [_STEPS],
            column_encoding={name: "DELTA_BINARY_PACKED" for name in names if name.startswith("t")},
            write_statistics=names[:2],
            write_batch_size=16_384,
            store_schema=False,
        )

    def write(self, chunks: Sequence[Chunk]) -> None:
        ids = np.repeat(np.array([id_ for id_, _ in chunks], np.int32), [len(rows.values) for _, rows in chunks])
        columns = [_arrow([np.full(len(ids), self._container_id, np.int64)]), _arrow([ids])]
        if samples := [rows for _, rows in chunks if isinstance(rows, Samples)]:
            *plain, counts, steps = ([getattr(rows, part) for rows in samples] for part in vars(samples[0]))
            offsets = np.concatenate([[0], *counts]).cumsum(dtype=np.int32)
            columns += [*map(_arrow, plain), pa.ListArray.from_arrays(_arrow([offsets]), _arrow(steps))]
        if texts := [rows for _, rows in chunks if isinstance(rows, Texts)]:
            values = pl.concat(rows.values for rows in texts).to_arrow()
            columns += [_arrow([rows.times for rows in texts]), pa.nulls(len(ids), pa.float64()), values]
        self._writer.write_table(pa.Table.from_arrays(columns, schema=SCHEMAS[self._table]), CHUNK_ROWS)
        self._rows += len(ids)

    def close(self) -> NewFile:
        self._writer.close()
        self._stream.close()
        container = self._container_id
        return NewFile(self._table, self._stream.path, self._stream.size, self._rows, container, container)

    def abandon(self) -> None:
        for part in (self._writer, self._stream):
            with suppress(Exception):
                part.close()
        self._silver.discard(self._table, self._stream.path)


def _size(rows: Samples | Texts) -> int:
    return 40 * len(rows.values) + (rows.steps.nbytes if isinstance(rows, Samples) else 0)


def _row_groups(chunks: Sequence[Chunk]) -> Iterator[Sequence[Chunk]]:
    first = rows = 0
    for at, (_, chunk) in enumerate(chunks):
        if rows and max(rows, len(chunk.values)) >= _SMALL_GROUP_ROWS:
            yield chunks[first:at]
            first, rows = at, 0
        rows += len(chunk.values)
    yield chunks[first:]


def _arrow(parts: Sequence[NDArray[Any]]) -> pa.Array:
    """`pa.array` would import pandas, which takes longer than ingesting most files."""
    joined = np.concatenate(parts) if len(parts) > 1 else np.ascontiguousarray(parts[0])
    return pa.Array.from_buffers(pa.from_numpy_dtype(joined.dtype), len(joined), [None, pa.py_buffer(joined)])
