"""Gathers containers whose files are written, and commits many at once."""

import json
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import polars as pl

from impulse.ingestion.normalize.recording import Recording
from impulse.ingestion.settings import Settings, can_be_tag
from impulse.ingestion.store.new_files import NewFile
from impulse.ingestion.store.silver import Change, SilverWriter
from impulse.ingestion.store.tasks import Task
from impulse.ingestion.tables import CHANNEL_METRICS, CONTAINERS, FILES, TAGS, polars_schema

# What a kill can cost, and what is held in memory.
COMMIT_SECONDS = 20.0
_COMMIT_CHANNELS = 200_000


@dataclass
class WrittenContainer:
    task: Task
    settings: Settings
    recording: Recording
    id: int
    file_start: int
    files: list[NewFile]


class PendingContainers:
    def __init__(self, silver: SilverWriter) -> None:
        self._silver, self._stored = silver, silver.rows(CONTAINERS)
        self._spelling = {column.lower(): column for column in self._stored.columns}
        self._containers: list[WrittenContainer] = []
        self._channels, self._since = 0, time.monotonic()

    def add(self, container: WrittenContainer) -> None:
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
        cleared = [container.task.replaces.id for container in containers if container.task.replaces]
        # A replaced container keeps what users have put into columns of their own.
        before = self._stored.filter(pl.col("container_id").is_in(cleared)).rows_by_key(
            "container_id", named=True, unique=True
        )
        rows = {
            FILES: [
                {"container_id": one.id, "file_hash": one.task.content.hash, "marks": one.task.content.marks}
                for one in containers
            ],
            CHANNEL_METRICS: [
                {"container_id": container.id, **vars(channel)}
                for container in containers
                for channel in container.recording.channels
            ],
            TAGS: [{"container_id": id_, "key": key, "value": own[key]} for id_, own in tags.items() for key in own],
            CONTAINERS: [before.get(one.id, {}) | self._row(one) | tags[one.id] for one in containers],
        }
        schemas = {name: polars_schema(name) for name in rows}
        schemas[CONTAINERS].update({**self._stored.schema, **dict.fromkeys(keys, pl.String())})
        files = [file for container in containers for file in container.files]
        files += [
            self._silver.write_rows(name, pl.from_dicts(rows[name], schemas[name])) for name in rows if rows[name]
        ]
        self._silver.commit(Change(cleared, files, keys))
        self._channels, self._since = 0, time.monotonic()

    def abandon(self) -> None:
        for file in (file for container in self._containers for file in container.files):
            self._silver.discard(file.table, file.path)

    def _tags(self, container: WrittenContainer) -> dict[str, str]:
        own = {key: str(value) for key, value in container.recording.file.tags.items() if can_be_tag(key)}
        given = {self._spelling.setdefault(key.lower(), key): value for key, value in container.task.tags.items()}
        return {self._spelling.setdefault(key.lower(), key): value for key, value in own.items()} | given

    def _row(self, container: WrittenContainer) -> dict[str, Any]:
        task, recording = container.task, container.recording
        return {
            "container_id": container.id,
            "file_name": task.name,
            "start_ts": recording.start,
            "stop_ts": recording.stop,
            "time_unit": "ns",
            "duration_ms": (recording.stop - recording.start) // 10**6,
            "num_channels": len(recording.channels),
            "timestamp": datetime.now(UTC),
            "file_path": task.path,
            "file_size": task.content.size,
            "file_hash": task.content.hash,
            "file_start_ts": container.file_start,
            "read_options": json.dumps(task.read_options(container.settings, recording.file)),
        }
