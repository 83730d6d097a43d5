"""The run record: what the gold tables were computed from, and what is still being written.

## The run record

`{table_prefix}_run_state` tells the next incremental run what gold was computed from. Only its `format_version` is
meant for other programs. Without the record, as on gold that Databricks' Impulse wrote, the next run recomputes
everything, and asks about [containers that silver lacks](reports.md#containers-that-silver-lacks).

It has one row of the `kind` "run", and one of the kind "container" for each container.

- `format_version`, an int, is 2. It stands for the gold tables and the record.
- `key` is the report's name, or the container's id as text.
- `fingerprint`, a long, is a hash of the container's metrics and tags. It is null while the container is pending.
- `bindings`, binary, has a hash for each selector of the channel that it read in the container.
- `detail` of the run is JSON: the source tables with their versions, the filters, the time unit, fingerprints of the
  reading settings and of each definition, each entity's view, the version of each gold table, the containers that are
  kept, and what is pending.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from impulse import arrow
from impulse.engines.protocol import Snapshot
from impulse.errors import DataError

STATE_TABLE = "run_state"
FORMAT_VERSION = 2  # Of the gold tables and of this record.
RESULTS_VERSION = 2  # Raise it with any fix that changes numbers, so that incremental runs recompute them.
EMPTY = "empty"  # The layout of a table that is no longer used.

_COLUMNS = pa.schema(
    {
        "format_version": pa.int32(),
        "kind": pa.string(),
        "key": pa.string(),
        "fingerprint": pa.int64(),
        "bindings": pa.binary(),
        "detail": pa.string(),
    }
)


@dataclass(frozen=True)
class EntityState:
    name: str
    id_column: str
    id: int
    parts: Mapping[str, str | None]  # A fingerprint for each part of the definition. Format 1 has None if unknown.
    tables: Sequence[str]  # The fact tables that may hold its rows.
    pending: bool = False


class ContainerState(NamedTuple):
    fingerprint: int | None = None  # Of its metadata. None while it is pending.
    bindings: bytes = b""  # Eight bytes for each of the run's inputs, which stand for the channel that it read.


@dataclass(frozen=True)
class TableState:
    layout: str | None = None  # Stands for all that only a rewrite of the table can change. None while pending.
    snapshot: Snapshot | None = None  # As the last run left it. None while it is being written.
    before_write: Snapshot | None = None  # While it is being written, as it was before.


@dataclass(frozen=True)
class KeptGroup:
    """Containers that silver lacks and whose rows stay in gold, all computed with the same definitions."""

    containers: Sequence[str]
    definitions: Mapping[str, str | None]  # See `RunState.definitions`.


@dataclass(frozen=True)
class RunState:
    """Entities are keyed by their id column and id, and containers by their id as text."""

    report_id: int
    report_name: str
    settings: Mapping[str, str | None] = field(default_factory=dict)  # Fingerprints of what affects reading.
    sources: Mapping[str, Snapshot | None] = field(default_factory=dict)
    inputs: Sequence[int] = ()
    entities: Mapping[str, EntityState] = field(default_factory=dict)
    containers: Mapping[str, ContainerState] = field(default_factory=dict)
    tables: Mapping[str, TableState] = field(default_factory=dict)
    description: Mapping[str, Any] = field(default_factory=dict)  # For people and the HTML page; plain JSON.
    waiting: int = 0  # The number of containers that were left for later batches.
    kept: Sequence[KeptGroup] = field(default_factory=list)  # These are not among `containers`.

    @property
    def kept_ids(self) -> list[str]:
        return [one for group in self.kept for one in group.containers]

    @property
    def definitions(self) -> dict[str, str | None]:
        """For each entity, a hash that is equal if rows can be added up. None while it is pending."""

        def digest(entity: EntityState) -> str:
            parts = {**entity.parts, "columns": None, "tick": self.description["tick"]["unit"]}
            return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]

        return {key: None if entity.pending else digest(entity) for key, entity in self.entities.items()}

    @property
    def is_settled(self) -> bool:
        """False while a run is writing, after a crash, and between the batches of a run."""
        return not (
            self.waiting
            or any(entity.pending for entity in self.entities.values())
            or any(container.fingerprint is None for container in self.containers.values())
            or any(table.snapshot is None for table in self.tables.values())
        )

    def entities_in(self, table: str) -> list[EntityState]:
        return [entity for entity in self.entities.values() if table in entity.tables]

    def snapshot_of(self, table: str) -> Snapshot | None:
        return self.tables.get(table, TableState()).snapshot

    def to_arrow(self) -> pa.Table:
        count, containers = len(self.containers), self.containers.values()
        detail = json.dumps(vars(self) | {"containers": count}, default=asdict)
        columns: list[list[Any]] = [
            [FORMAT_VERSION] * (count + 1),
            ["run"] + ["container"] * count,
            [self.report_name, *self.containers],
            [None, *(container.fingerprint for container in containers)],
            [None, *(container.bindings for container in containers)],
            [detail] + [None] * count,
        ]
        return arrow.from_columns(columns, _COLUMNS)

    @classmethod
    def from_arrow(cls, rows: pa.Table, table: str) -> "RunState | None":
        """Return None if rows of the record are missing, since the others would then mislead."""
        if "format_version" not in rows.column_names:
            raise DataError(f"{table} is not a run record. Rename it, or choose another table_prefix.")
        if (version := max(rows["format_version"].drop_null().to_pylist(), default=0)) > FORMAT_VERSION:
            raise DataError(
                f"{table} has format version {version}, and this release knows up to {FORMAT_VERSION}. Nothing was "
                "changed. Upgrade impulse-analytics, or choose another table_prefix."
            )
        details = rows["detail"].drop_null().to_pylist()
        if len(details) != 1 or (run := json.loads(details[0]))["containers"] != len(rows) - 1:
            return None
        columns = zip(*(rows[name].to_pylist() for name in ("kind", "key", "fingerprint", "bindings")), strict=True)
        run["containers"] = {key: ContainerState(*rest) for kind, key, *rest in columns if kind == "container"}
        run["sources"] = {uri: _snapshot(stored) for uri, stored in run["sources"].items()}
        run["entities"] = {key: EntityState(**stored) for key, stored in run["entities"].items()}
        run["tables"] = {
            name: TableState(one["layout"], _snapshot(one["snapshot"]), _snapshot(one.get("before_write")))
            for name, one in run["tables"].items()
        }
        run["kept"] = [KeptGroup(**group) for group in run.get("kept", ())]  # Format 1 has neither.
        return cls(**run)


def _snapshot(stored: Mapping[str, Any] | None) -> Snapshot | None:
    return None if stored is None else Snapshot(**stored)
