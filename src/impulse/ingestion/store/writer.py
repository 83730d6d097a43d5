"""Writes a container's samples and points, each to a Parquet file of its own. Tiny containers may share files."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from impulse import arrow
from impulse.engines.failures import storage_errors
from impulse.ingestion.normalize.recording import Chunk, PartReadings, Texts
from impulse.ingestion.normalize.samples import CHUNK_ROWS, Samples
from impulse.ingestion.store.new_files import NewFile
from impulse.ingestion.store.silver import SilverWriter
from impulse.ingestion.tables import CHANNELS, PARTS, POINTS, WRITTEN

ChannelRows: TypeAlias = tuple[int, Chunk]  # A channel's id and some of its rows.
HeldRows: TypeAlias = dict[str, list[ChannelRows]]  # By table.

_HELD_BYTES = 32 << 20
# A file costs more than a tiny container's rows do, to write and to read. Replacing one rewrites its file.
_TINY_BYTES, _CONTAINERS_PER_FILE = 256 << 10, 128
# A report skips the row groups of channels that it does not use, so only small channels share one.
_SMALL_GROUP_ROWS = 16_384
_TABLES = {Samples: CHANNELS, Texts: POINTS, PartReadings: PARTS}
_FEW_VALUES = ("_id", "value", "_string", "_double", "repeats")
_STEPS = "repeat_steps.list.element"


class ContainerWriter:
    """Writes one container. It buffers rows before it asks for the id, so that most bad files use none up.

    A full buffer is written by another thread, while the next one fills.
    """

    def __init__(self, silver: SilverWriter, container_id: Callable[[], int]) -> None:
        self._silver, self._container_id = silver, container_id
        self._held: HeldRows = {}
        self._bytes = 0
        self._files: dict[str, _ParquetOutput] = {}
        self._writing: Future[None] | None = None

    def add(self, channel_id: int, rows: Chunk) -> None:
        self._held.setdefault(_TABLES[type(rows)], []).append((channel_id, rows))
        self._bytes += _size(rows)
        if self._bytes > _HELD_BYTES:
            self._wait()
            self._writing = self._thread.submit(self._write, self._held, self._container_id())
            self._held, self._bytes = {}, 0

    def tiny_rows(self) -> HeldRows | None:
        """Return all rows if they are so few that `write_together` may take the place of `finish`."""
        return self._held if self._bytes <= _TINY_BYTES and not self._writing else None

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

    @cached_property
    def _thread(self) -> ThreadPoolExecutor:
        """It ends with this writer. Each new thread would keep memory of its own."""
        return ThreadPoolExecutor(1)

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write(self, held: HeldRows, container_id: int) -> None:
        with storage_errors(f"write {self._silver.schema}"):
            for table, chunks in held.items():
                if table not in self._files:
                    self._files[table] = _ParquetOutput(self._silver, table)
                for group in _row_groups(chunks):
                    self._files[table].write(group, [container_id] * len(group))


def write_together(silver: SilverWriter, containers: Sequence[tuple[int, HeldRows]]) -> list[NewFile]:
    """Write tiny containers, whose ids ascend."""
    files = []
    with storage_errors(f"write {silver.schema}"):
        for first in range(0, len(containers), _CONTAINERS_PER_FILE):
            some = containers[first : first + _CONTAINERS_PER_FILE]
            for table in dict.fromkeys(table for _, held in some for table in held):
                output = _ParquetOutput(silver, table)
                owners = [id_ for id_, held in some for _ in held.get(table, ())]
                output.write([chunk for _, held in some for chunk in held.get(table, ())], owners)
                files.append(output.close())
    return files


class _ParquetOutput:
    def __init__(self, silver: SilverWriter, table: str) -> None:
        self._silver, self._table, self._rows = silver, table, 0
        self._containers: set[int] = set()
        self._stream = silver.new_file(table)
        names = WRITTEN[table].names
        self._writer = pq.ParquetWriter(
            self._stream,
            WRITTEN[table],
            compression="snappy",
            use_dictionary=[_STEPS, *(name for name in names if name.endswith(_FEW_VALUES))],
            dictionary_pagesize_limit=128 << 10,  # A sensor has few values. With more, a dictionary only adds bytes.
            column_encoding={name: "DELTA_BINARY_PACKED" for name in names if name.startswith("t")},
            write_statistics=names[:2],
            write_batch_size=16_384,
            store_schema=False,
        )

    def write(self, chunks: Sequence[ChannelRows], containers: Sequence[int]) -> None:
        """Write a row group. `containers` has the owner of each chunk."""
        lengths = [len(rows.values) for _, rows in chunks]
        ids = np.repeat(np.array([id_ for id_, _ in chunks], np.int32), lengths)
        columns = [_arrow([np.repeat(np.array(containers, np.int64), lengths)]), _arrow([ids])]
        self._containers.update(containers)
        if samples := [rows for _, rows in chunks if isinstance(rows, Samples)]:
            *plain, counts, steps = ([getattr(rows, part) for rows in samples] for part in vars(samples[0]))
            offsets = np.concatenate([[0], *counts]).cumsum(dtype=np.int32)
            columns += [*map(_arrow, plain), pa.ListArray.from_arrays(_arrow([offsets]), _arrow(steps))]
        if points := [rows for _, rows in chunks if not isinstance(rows, Samples)]:
            columns.append(_arrow([rows.times for rows in points]))
            for kind in (pl.Float64, pl.String):
                cells = (rows.values for rows in points)
                filled = (one if one.dtype == kind else pl.Series(dtype=kind).clear(len(one)) for one in cells)
                columns.append(pl.concat(filled).to_arrow())
        self._writer.write_table(pa.Table.from_arrays(columns, schema=WRITTEN[self._table]), CHUNK_ROWS)
        self._rows += len(ids)

    def close(self) -> NewFile:
        self._writer.close()
        self._stream.close()
        first, last = min(self._containers), max(self._containers)
        return NewFile(self._table, self._stream.path, self._stream.size, self._rows, first, last)

    def abandon(self) -> None:
        for part in (self._writer, self._stream):
            with suppress(Exception):
                part.close()
        self._silver.discard(self._table, self._stream.path)


def _size(rows: Chunk) -> int:
    return 40 * len(rows.values) + (rows.steps.nbytes if isinstance(rows, Samples) else 0)


def _row_groups(chunks: Sequence[ChannelRows]) -> Iterator[Sequence[ChannelRows]]:
    first = rows = 0
    for at, (_, chunk) in enumerate(chunks):
        if rows and max(rows, len(chunk.values)) >= _SMALL_GROUP_ROWS:
            yield chunks[first:at]
            first, rows = at, 0
        rows += len(chunk.values)
    yield chunks[first:]


def _arrow(parts: Sequence[NDArray[Any]]) -> pa.Array:
    return arrow.from_numbers(np.concatenate(parts) if len(parts) > 1 else parts[0])
