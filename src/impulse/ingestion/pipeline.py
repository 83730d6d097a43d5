"""Reads files on several threads, and gives them ids in file order whichever finishes first."""

import os
import threading
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import cache

import polars as pl

from impulse.errors import BusyError, IngestError, StorageError
from impulse.ingestion.batch import Container
from impulse.ingestion.formats import reader_for
from impulse.ingestion.ledger import Ledger, Task
from impulse.ingestion.reader import Reader
from impulse.ingestion.recording import Recording
from impulse.ingestion.settings import Settings
from impulse.ingestion.silver import Silver
from impulse.ingestion.summary import cause
from impulse.ingestion.writer import ContainerWriter

WORKERS = min(8, os.cpu_count() or 1)
# Files are read side by side only while their sizes add up to less than this.
_BYTES_AT_ONCE = 512 << 20


class Pipeline:
    def __init__(self, silver: Silver, ledger: Ledger, settings: Settings, readers: Sequence[Reader]) -> None:
        self._silver, self._ledger, self._settings, self._readers = silver, ledger, settings, readers
        self._stopped = False

    def run(self, tasks: Sequence[Task]) -> Generator[tuple[Task, Container | Exception], None, None]:
        """Yield each task with its written container, or with what was wrong with its file."""
        running: deque[tuple[Task, Future[Container | Exception]]] = deque()
        turn = threading.Event()
        turn.set()
        with ThreadPoolExecutor(WORKERS) as pool:
            try:
                for task in tasks:
                    while running and (
                        len(running) >= 4 * WORKERS
                        or task.size + sum(other.size for other, _ in running) > _BYTES_AT_ONCE
                    ):
                        yield _outcome(*running.popleft())
                    previous, turn = turn, threading.Event()
                    running.append((task, pool.submit(self._store, task, previous, turn)))
                while running:
                    yield _outcome(*running.popleft())
            finally:
                self._stopped = True

    def _store(self, task: Task, my_turn: threading.Event, next_turn: threading.Event) -> Container | Exception:
        @cache
        def claim() -> tuple[int, bool, int]:
            my_turn.wait()
            self._check_stopped()
            start = recording.start
            claimed = self._ledger.claim(task, start)
            next_turn.set()
            return *claimed, start

        writer = ContainerWriter(self._silver, lambda: claim()[0])
        try:
            self._check_stopped()
            file = task.log_file(self._settings)
            recording = Recording(file, reader_for(task.source, self._readers).read(file), self._settings.max_gap)
            for channel_id, rows in recording.rows():
                self._check_stopped()
                writer.add(channel_id, rows)
            return Container(task, recording, *claim(), writer.finish())
        except (Exception, pl.exceptions.PanicException) as error:
            writer.abandon()
            if isinstance(error, StorageError | BusyError):
                raise
            return IngestError(cause(error))
        finally:
            my_turn.wait()
            next_turn.set()

    def _check_stopped(self) -> None:
        if self._stopped:
            raise CancelledError


def _outcome(task: Task, future: Future[Container | Exception]) -> tuple[Task, Container | Exception]:
    return task, future.result()
