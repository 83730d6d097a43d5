"""Reads files on several threads, and gives them ids in file order whichever finishes first."""

import os
import threading
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import cache

import polars as pl

from impulse.errors import BusyError, IngestError, StorageError
from impulse.ingestion.formats import reader_for
from impulse.ingestion.normalize.recording import Recording
from impulse.ingestion.reader import Reader
from impulse.ingestion.settings import Settings
from impulse.ingestion.store.batch import WrittenContainer
from impulse.ingestion.store.container_ids import ContainerIds
from impulse.ingestion.store.silver import SilverWriter
from impulse.ingestion.store.tasks import Task
from impulse.ingestion.store.writer import ContainerWriter
from impulse.ingestion.summary import cause

WORKERS = min(8, os.cpu_count() or 1)
# Files are read side by side only while their sizes add up to less than this.
_BYTES_AT_ONCE = 512 << 20


class Pipeline:
    def __init__(self, silver: SilverWriter, container_ids: ContainerIds, readers: Sequence[Reader]) -> None:
        self._silver, self._container_ids, self._readers = silver, container_ids, readers
        self._stopped = False

    def run(self, tasks: Sequence[Task]) -> Generator[tuple[Task, WrittenContainer | Exception], None, None]:
        """Yield each task with its written container, or with what was wrong with its file."""
        running: deque[tuple[Task, Future[WrittenContainer | Exception]]] = deque()
        turn = threading.Event()
        turn.set()
        with ThreadPoolExecutor(WORKERS) as pool:
            try:
                for task in tasks:
                    while running and (
                        len(running) >= 4 * WORKERS
                        or task.content.size + sum(other.content.size for other, _ in running) > _BYTES_AT_ONCE
                    ):
                        yield _finished(*running.popleft())
                    previous, turn = turn, threading.Event()
                    running.append((task, pool.submit(self._store, task, previous, turn)))
                while running:
                    yield _finished(*running.popleft())
            finally:
                self._stopped = True

    def _store(self, task: Task, my_turn: threading.Event, next_turn: threading.Event) -> WrittenContainer | Exception:
        try:
            for settings in task.attempts:
                if isinstance(written := self._read(task, settings, my_turn, next_turn), WrittenContainer):
                    break
            return written
        finally:
            my_turn.wait()
            next_turn.set()

    def _read(
        self, task: Task, settings: Settings, my_turn: threading.Event, next_turn: threading.Event
    ) -> WrittenContainer | Exception:
        @cache
        def claim() -> tuple[int, int]:
            my_turn.wait()
            self._check_stopped()
            container_id = self._container_ids.claim(task, recording.start, recording.stop)
            next_turn.set()
            return container_id, recording.start

        writer = ContainerWriter(self._silver, lambda: claim()[0])
        try:
            self._check_stopped()
            file = task.source.log_file(settings.options, task.name_date)
            recording = Recording(file, reader_for(task.source, self._readers).read(file), settings.max_gap)
            for channel_id, rows in recording.rows():
                self._check_stopped()
                writer.add(channel_id, rows)
            return WrittenContainer(task, settings, recording, *claim(), writer.finish())
        except (Exception, pl.exceptions.PanicException) as error:
            writer.abandon()
            if isinstance(error, StorageError | BusyError):
                raise
            return IngestError(cause(error))

    def _check_stopped(self) -> None:
        if self._stopped:
            raise CancelledError


def _finished(task: Task, future: Future[WrittenContainer | Exception]) -> tuple[Task, WrittenContainer | Exception]:
    return task, future.result()
