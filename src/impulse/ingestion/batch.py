"""Gathers containers whose files are written, and commits many at once."""

import json
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import polars as pl

from impulse.errors import DefinitionError
from impulse.ingestion.ledger import Task
from impulse.ingestion.recording import Recording
from impulse.ingestion.settings import Settings, can_be_tag
from impulse.ingestion.silver import Change, DataFile, Silver
from impulse.ingestion.tables import CHANNEL_METRICS, CONTAINERS, TAGS, polars_schema

# What a kill can cost, and what is held in memory.
COMMIT_SECONDS = 20.0
_COMMIT_CHANNELS = 200_000


@dataclass
class Container:
    task: Task
    recording: Recording
    id: int
    replaces: bool
    file_start: int
    files: list[DataFile]


class Batch:
    def __init__(self, silver: Silver, columns: list[str], settings: Settings) -> None:
        self._silver, self._settings = silver, settings
        self._spelling = {column.lower(): column for column in columns}
        self._containers: list[Container] = []
        self._channels, self._since = 0, time.monotonic()
        for key in [*settings.tags, *(settings.name_pattern.groupindex if settings.name_pattern else ())]:
            if (stored := self._spelling.setdefault(key.lower(), key)) != key:
                raise DefinitionError(f"{silver.schema} has the tag {stored!r}. Spell {key!r} that way too.")

    def add(self, container: Container) -> None:
        self._containers.append(container)
        self._channels += len(container.recording.channels)
        if self._channels >= _COMMIT_CHANNELS or time.monotonic() - self._since >= COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        containers, self._containers = sorted(self._containers, key=lambda container: container.id), []
        if not containers:
            return
        tags = {container.id: self._tags(container) for container in containers}
        keys = list(dict.fromkeys(key for own in tags.values() for key in own))
        rows = {
            CHANNEL_METRICS: [
                {"container_id": container.id, **vars(channel)}
                for container in containers
                for channel in container.recording.channels
            ],
            TAGS: [{"container_id": id_, "key": key, "value": own[key]} for id_, own in tags.items() for key in own],
            CONTAINERS: [self._row(container) | tags[container.id] for container in containers],
        }
        schemas = {name: polars_schema(name) for name in rows}
        schemas[CONTAINERS].update(dict.fromkeys(keys, pl.String()))
        files = [file for container in containers for file in container.files]
        files += [
            self._silver.write_rows(name, pl.from_dicts(rows[name], schemas[name])) for name in rows if rows[name]
        ]
        self._silver.commit(Change([container.id for container in containers if container.replaces], files, keys))
        self._channels, self._since = 0, time.monotonic()

    def abandon(self) -> None:
        for file in (file for container in self._containers for file in container.files):
            self._silver.discard(file.table, file.path)

    def _tags(self, container: Container) -> dict[str, str]:
        own = {key: str(value) for key, value in container.recording.file.tags.items() if can_be_tag(key)}
        return {self._spelling.setdefault(key.lower(), key): value for key, value in own.items()} | container.task.tags

    def _row(self, container: Container) -> dict[str, Any]:
        task, recording = container.task, container.recording
        return {
            "container_id": container.id,
            "file_name": task.source.name,
            "start_ts": recording.start,
            "stop_ts": recording.stop,
            "time_unit": "ns",
            "duration_ms": (recording.stop - recording.start) // 10**6,
            "num_channels": len(recording.channels),
            "timestamp": datetime.now(UTC),
            "file_path": task.source.location,
            "file_size": task.size,
            "file_hash": task.hash,
            "file_start_ts": container.file_start,
            "read_options": json.dumps(task.read_options(self._settings, recording.file.name_date_used)),
        }
