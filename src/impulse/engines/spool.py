"""Holds tables in memory up to a budget, and on disk beyond it."""

import mmap
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import IO, Any

import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from impulse.engines.failures import storage_errors


class Spool:
    """Keeps tables for later. Its file has no name, so nothing is left behind even after a kill."""

    def __init__(self, budget: int = 32 << 20) -> None:
        self._room = budget
        self._lock = threading.Lock()

    def put(self, table: pa.Table) -> Callable[[], pa.Table]:
        """Keep a table, and return a function that gives it back."""
        if self._fits(table.get_total_buffer_size()):
            return lambda: table
        return partial(self._map, *self._write(table, mmap.ALLOCATIONGRANULARITY))

    def put_columns(self, frame: pl.DataFrame) -> Callable[[int], pl.Series]:
        """Keep a frame, and return a function that gives back the column at a position without reading the others."""
        if self._fits(int(frame.estimated_size())):
            return frame.to_series
        places = [self._write(pa.table(column.to_frame())) for column in frame]
        return lambda at: pl.DataFrame(self._read(*places[at])).to_series()

    def put_arrays(self, arrays: Mapping[str, NDArray[Any]]) -> Callable[[], Mapping[str, NDArray[Any]]]:
        """Keep arrays of one length, and return a function that gives them back."""
        if self._fits(sum(array.nbytes for array in arrays.values())):
            return lambda: arrays
        place = self._write(pl.DataFrame(arrays).to_arrow())
        return lambda: {column.name: column.to_numpy() for column in pl.DataFrame(self._read(*place))}

    def _fits(self, size: int) -> bool:
        with self._lock:
            self._room -= size
            return self._room >= 0

    def _write(self, table: pa.Table, alignment: int = 1) -> tuple[int, int]:
        """Return where in the file it starts, and its size."""
        with self._lock, storage_errors(f"write a temporary file in {tempfile.gettempdir()} (set TMPDIR to move it)"):
            start = self._file.seek(-self._file.seek(0, os.SEEK_END) % alignment, os.SEEK_END)
            with pa.ipc.new_stream(self._file, table.schema) as writer:
                writer.write(table)
            self._file.flush()
            return start, self._file.tell() - start

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def _map(self, start: int, size: int) -> pa.Table:
        # A map of its own for each call, so that the pages leave the process with the table.
        view = mmap.mmap(self._file.fileno(), size, offset=start, access=mmap.ACCESS_READ)
        return pa.ipc.open_stream(pa.py_buffer(view)).read_all()

    def _read(self, start: int, size: int) -> pa.Table:
        # A column is held in many parts at once, and each map would take a file descriptor.
        with self._lock:
            self._file.seek(start)
            return pa.ipc.open_stream(self._file.read(size)).read_all()
