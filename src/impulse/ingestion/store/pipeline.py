"""Reads files on several threads, and gives them ids in file order whichever finishes first."""

import os
import threading
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeAlias

import polars as pl

from impulse.errors import BusyError, IngestError, StorageError
from impulse.ingestion.formats import opened
from impulse.ingestion.normalize.parts import PartRecording
from impulse.ingestion.normalize.recording import Recording
from impulse.ingestion.reader import SMALL_BYTES, Reader
from impulse.ingestion.settings import Settings
from impulse.ingestion.store.container_ids import ContainerIds
from impulse.ingestion.store.silver import SilverWriter
from impulse.ingestion.store.tasks import Task
from impulse.ingestion.store.writer import ContainerWriter
from impulse.ingestion.store.written import WrittenContainer
from impulse.ingestion.summary import cause

Outcome: TypeAlias = WrittenContainer | Exception

WORKERS = min(8, os.cpu_count() or 1)
# Files are read side by side only while their sizes add up to less than this.
_BYTES_AT_ONCE = 512 << 20
MANY_FILES = 100  # From here on, tiny containers share Parquet files.


class Pipeline:
    def __init__(self, silver: SilverWriter, container_ids: ContainerIds, readers: Sequence[Reader]) -> None:
        self._silver, self._container_ids, self._readers = silver, container_ids, readers
        self._stopped = self._are_many = False

    def run(self, tasks: Sequence[Task]) -> Generator[tuple[Task, Outcome], None, None]:
        """Yield each task with its written container, or with what was wrong with its file."""
        running: deque[tuple[Task, Future[Outcome]]] = deque()
        turn = threading.Event()
        turn.set()
        self._are_many = len(tasks) >= MANY_FILES
        with ThreadPoolExecutor(WORKERS) as pool:
            try:
                for task in tasks:
                    while running and (
                        len(running) >= 4 * WORKERS
                        or running[0][1].done()
                        or task.content.size + sum(other.content.size for other, _ in running) > _BYTES_AT_ONCE
                    ):
                        yield _finished(*running.popleft())
                    if not running and task.content.size <= SMALL_BYTES:  # Threads would only slow it down.
                        yield task, self._store(task, turn, turn)
                        continue
                    previous, turn = turn, threading.Event()
                    running.append((task, pool.submit(self._store, task, previous, turn)))
                while running:
                    yield _finished(*running.popleft())
            finally:
                self._stopped = True

    def _store(self, task: Task, my_turn: threading.Event, next_turn: threading.Event) -> Outcome:
        try:
            for settings in task.attempts:
                if isinstance(written := self._read(task, settings, my_turn, next_turn), WrittenContainer):
                    break
            return written
        finally:
            my_turn.wait()
            next_turn.set()

    def _read(self, task: Task, settings: Settings, my_turn: threading.Event, next_turn: threading.Event) -> Outcome:
        claimed: list[tuple[int, int]] = []

        def claim() -> tuple[int, int]:
            if not claimed:
                my_turn.wait()
                self._check_stopped()
                claimed.append((self._container_ids.claim(task, recording.start, recording.stop), recording.start))
                next_turn.set()
            return claimed[0]

        writer = ContainerWriter(self._silver, lambda: claim()[0])
        try:
            self._check_stopped()
            with opened(task.source, settings.options, task.name_date, self._readers) as (reader, file):
                recording = (PartRecording if task.group_by else Recording)(file, reader.read(file), settings.max_gap)
                for channel_id, rows in recording.rows():
                    self._check_stopped()
                    writer.add(channel_id, rows)
            if task.group_by:
                task.grouping(file)
            id_, start = claim()
            unwritten = writer.tiny_rows() if self._are_many and id_ > 0 and not task.replaces else None
            return WrittenContainer(
                task, settings, recording, id_, start, [] if unwritten else writer.finish(), unwritten
            )
        except (Exception, pl.exceptions.PanicException) as error:
            writer.abandon()
            if isinstance(error, StorageError | BusyError):
                raise
            return IngestError(cause(error))

    def _check_stopped(self) -> None:
        if self._stopped:
            raise CancelledError


def _finished(task: Task, future: Future[Outcome]) -> tuple[Task, Outcome]:
    return task, future.result()
