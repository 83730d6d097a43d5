"""Decides whether a file is new, is stored already, or takes the place of a container."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from impulse.errors import IngestError, listing
from impulse.ingestion.clock import is_real
from impulse.ingestion.reader import LogFile
from impulse.ingestion.settings import Settings
from impulse.ingestion.sources import Source, file_hash


@dataclass(frozen=True)
class Entry:
    """What `container_metrics` remembers of a file."""

    container_id: int
    file_name: str
    file_path: str | None
    file_size: int
    file_hash: str
    file_start_ts: int
    read_options: str


@dataclass(eq=False)
class Task:
    """A source and what is known of it before it is read."""

    source: Source
    size: int
    hash: str
    tags: dict[str, str]
    name_date: date | None
    stored: Entry | None = None  # The container with the same content.

    @classmethod
    def of(cls, source: Source, settings: Settings) -> "Task":
        return cls(source, *source.size_and_hash(), settings.tags_for(source.path), source.date_in_name())

    def read_options(self, settings: Settings, dated_by_name: bool) -> dict[str, Any]:
        options = {**settings.fingerprint, "tags": self.tags}
        return options | {"name_date": self.name_date and self.name_date.isoformat()} if dated_by_name else options

    def log_file(self, settings: Settings) -> LogFile:
        return LogFile(self.source.path, settings.options, name_date=self.name_date)


class Ledger:
    def __init__(self, containers: pl.DataFrame, last_id: int, settings: Settings, replace: bool) -> None:
        entries = [Entry(*row) for row in containers.select(*Entry.__annotations__).iter_rows()]
        self._by_hash = {entry.file_hash: entry for entry in entries}
        self._by_name: dict[str, list[Entry]] = defaultdict(list)
        for entry in reversed(entries):
            self._by_name[entry.file_name].append(entry)
        self._last_id = max([last_id, *(entry.container_id for entry in entries)])
        self._settings, self._replace = settings, replace
        self._taken: set[int] = set()
        self._given: set[str | None] = set()
        self._new_names: Counter[str] = Counter()

    def to_read(self, tasks: Sequence[Task]) -> list[Task]:
        """Return one task for each content that is not stored as it would be read now."""
        chosen: dict[str, Task] = {}
        current = set()
        for task in tasks:
            chosen.setdefault(task.hash, task)
            task.stored = self._by_hash.get(task.hash)
            if task.stored:
                self._taken.add(task.stored.container_id)
                if self._is_current(task, json.loads(task.stored.read_options)):
                    current.add(task.hash)
        self._given = {task.source.location for task in tasks}
        paths = {entry.file_path for entry in self._by_hash.values()}
        self._new_names.update(
            task.source.name for task in chosen.values() if not task.stored and task.source.location not in paths
        )
        return [task for task in chosen.values() if task.hash not in current]

    def claim(self, task: Task, start: int) -> tuple[int, bool]:
        """Return the task's container id, and whether that replaces one. Calls must not overlap."""
        if entry := task.stored or self._predecessor(task, start):
            self._taken.add(entry.container_id)
            return entry.container_id, True
        self._last_id += 1
        return self._last_id, False

    def _is_current(self, task: Task, stored: dict[str, Any]) -> bool:
        if task.name_date is None and stored.get("name_date"):
            task.name_date = date.fromisoformat(stored["name_date"])  # A copy without the date is no correction.
        return task.read_options(self._settings, "name_date" in stored) == stored

    def _predecessor(self, task: Task, start: int) -> Entry | None:
        named = [entry for entry in self._by_name[task.source.name] if entry.container_id not in self._taken]
        here = [entry for entry in named if entry.file_path and entry.file_path == task.source.location]
        for entry in here:
            if entry.file_start_ts == start and is_real(start):
                return entry
        # A log that is still being written is the last one under its path, or a copy of it.
        copies = [entry for entry in named[:1] if json.loads(entry.read_options)["tags"] == task.tags]
        for entry in [*here[:1], *copies] if task.source.frame is None else []:
            if entry.file_size < task.size and file_hash(task.source.path, entry.file_size) == entry.file_hash:
                return entry
        if not self._replace or task.source.location is None:
            return None
        return here[0] if here else self._namesake(task, named)

    def _namesake(self, task: Task, named: Sequence[Entry]) -> Entry | None:
        """Return the container that a file from another folder corrects. One whose own file is given too is not it."""
        found = [entry for entry in reversed(named) if entry.file_path and entry.file_path not in self._given]
        if len(found) > 1 or (found and self._new_names[task.source.name] > 1):
            which = listing([f"{entry.container_id}: {entry.file_path}" for entry in found])
            raise IngestError(
                f"Its name is not unique, so it is unclear whether it replaces container {which}. "
                "Delete the old one with `impulse remove`, and ingest without --replace."
            )
        return found[0] if found else None
