"""Holds Arrow tables in memory up to a budget, and on disk beyond it."""

import mmap
import tempfile
import threading
import weakref
from collections.abc import Callable
from functools import cached_property, partial
from typing import IO

import pyarrow as pa

from impulse.engines.delta import storage_errors


class Spool:
    """Its file has no name, so nothing is left behind even after a kill."""

    def __init__(self, budget: int = 32 << 20) -> None:
        self._room = budget
        self._lock = threading.Lock()

    def put(self, table: pa.Table) -> Callable[[], pa.Table]:
        """Keep a table, and return a function that gives it back."""
        with self._lock:
            self._room -= table.get_total_buffer_size()
            if self._room >= 0:
                return lambda: table
            with storage_errors(f"write a temporary file in {tempfile.gettempdir()} (set TMPDIR to move it)"):
                start = self._file.seek(-self._file.tell() % mmap.ALLOCATIONGRANULARITY, 1)
                with pa.ipc.new_stream(self._file, table.schema) as writer:
                    writer.write(table)
                self._file.flush()
            return partial(self._map, start, self._file.tell() - start)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def _map(self, start: int, size: int) -> pa.Table:
        # A map of its own for each call, so that the pages leave the process with the table.
        view = mmap.mmap(self._file.fileno(), size, offset=start, access=mmap.ACCESS_READ)
        return pa.ipc.open_stream(pa.py_buffer(view)).read_all()
