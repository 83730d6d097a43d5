"""Gathers containers whose files are written, and commits many at once."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import polars as pl

from impulse.errors import listing, warn
from impulse.ingestion.normalize.recording import ChannelFacts, Recording
from impulse.ingestion.store.new_files import NewFile
from impulse.ingestion.store.silver import Change, SilverWriter
from impulse.ingestion.store.writer import HeldRows, write_together
from impulse.ingestion.tables import CHANNEL_METRICS, CONTAINERS, FILES, TAGS, polars_schema

# What a kill can cost, and what is held in memory.
COMMIT_SECONDS = 20.0
_COMMIT_CHANNELS, _COMMIT_ROWS = 200_000, 4_000_000
MAX_COLUMNS_FOR_HEADERS = 200


@dataclass
class NewContainer:
    """What a container adds to the tables, once the ids `cleared` are deleted. A part has only its `file_row`."""

    id: int
    cleared: Sequence[int]
    files: list[NewFile]
    file_row: dict[str, Any] | None
    row: dict[str, Any] | None = None
    channels: Sequence[ChannelFacts] = ()
    tags: dict[str, str] = field(default_factory=dict)
    header_tags: dict[str, str] = field(default_factory=dict)
    unwritten: HeldRows | None = None


def container_row(id_: int, name: str, recording: Recording, options: dict[str, Any]) -> dict[str, Any]:
    start, stop = recording.start, recording.stop
    return {
        "container_id": id_,
        "file_name": name,
        "start_ts": start,
        "stop_ts": stop,
        "time_unit": "ns",
        "duration_ms": (stop - start) // 10**6,
        "num_channels": len(recording.channels),
        "file_start_ts": start,
        "read_options": json.dumps(options),
    }


class PendingContainers:
    def __init__(self, silver: SilverWriter) -> None:
        self._silver, self._stored = silver, silver.rows(CONTAINERS)
        self._spelling = {column.lower(): column for column in self._stored.columns}
        self._no_text = {name.lower() for name, kind in self._stored.schema.items() if kind != pl.String}
        self._containers: list[NewContainer] = []
        self._channels, self._rows, self._since = 0, 0, time.monotonic()

    def add(self, container: NewContainer) -> None:
        self._containers.append(container)
        self._channels += len(container.channels)
        self._rows += sum(len(rows.values) for chunks in (container.unwritten or {}).values() for _, rows in chunks)
        is_full = self._channels >= _COMMIT_CHANNELS or self._rows >= _COMMIT_ROWS
        if is_full or time.monotonic() - self._since >= COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        containers, self._containers = sorted(self._containers, key=lambda container: container.id), []
        if not containers:
            return
        tags = self._tags(containers)
        keys = list(dict.fromkeys(key for own in tags.values() for key in own))
        cleared, now = [id_ for container in containers for id_ in container.cleared], datetime.now(UTC)
        # A replaced container keeps what users have put into columns of their own, but no tag that it has lost.
        kept = self._stored.filter(pl.col("container_id").is_in(cleared))
        before = kept.rows_by_key("container_id", named=True, unique=True)
        if before:
            lost = self._silver.rows(TAGS).filter(pl.col("container_id").is_in(list(before)))
            for id_, key in lost.select("container_id", "key").iter_rows():
                before[id_].pop(key, None)
        rows = {
            FILES: [{"container_id": one.id, **one.file_row} for one in containers if one.file_row],
            CHANNEL_METRICS: [{"container_id": one.id, **vars(own)} for one in containers for own in one.channels],
            TAGS: [{"container_id": id_, "key": key, "value": own[key]} for id_, own in tags.items() for key in own],
            CONTAINERS: [
                before.get(one.id, {}) | one.row | {"timestamp": now} | tags[one.id] for one in containers if one.row
            ],
        }
        schemas = {name: polars_schema(name) for name in rows}
        schemas[CONTAINERS].update({**self._stored.schema, **dict.fromkeys(keys, pl.String())})
        files = [file for container in containers for file in container.files]
        files += write_together(self._silver, [(one.id, one.unwritten) for one in containers if one.unwritten])
        files += [
            self._silver.write_rows(name, pl.from_dicts(rows[name], schemas[name])) for name in rows if rows[name]
        ]
        self._silver.commit(Change(cleared, files, keys))
        self._channels, self._rows, self._since = 0, 0, time.monotonic()

    def abandon(self) -> None:
        for file in (file for container in self._containers for file in container.files):
            self._silver.discard(file.table, file.path)

    def _tags(self, containers: Sequence[NewContainer]) -> dict[int, dict[str, str]]:
        """A key is spelled as its column is. Headers add columns only while there are few."""
        tags, left_out = {}, set()
        for container in containers:
            own = {self._spelling.setdefault(key.lower(), key): value for key, value in container.tags.items()}
            for key, value in container.header_tags.items():
                has_room = key.lower() in self._spelling or len(self._spelling) < MAX_COLUMNS_FOR_HEADERS
                if has_room and key.lower() not in self._no_text:
                    own.setdefault(self._spelling.setdefault(key.lower(), key), value)
                else:
                    left_out.add(key)
            tags[container.id] = own
        if left_out:
            warn(
                f"The headers' {listing(sorted(left_out), 5)} did not become tags, since {CONTAINERS} has over "
                f"{MAX_COLUMNS_FOR_HEADERS} columns, or such a column that is not text. `impulse tag` sets tags."
            )
        return tags
