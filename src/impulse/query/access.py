"""How a DB reaches its stored tables: through which engine, and at which versions."""

import copy
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from impulse.engines import engine_for
from impulse.engines.protocol import Engine, Frame, Snapshot
from impulse.errors import BusyError, TableNotFoundError, suggest, warn
from impulse.query.silver.frames import FrameConverter

if TYPE_CHECKING:
    from impulse.query.db import MeasurementDB
    from impulse.query.solver import QuerySolver

_PIN_ATTEMPTS = 10


class PinnedVersions(dict[str, int]):
    """A config's `pinned_versions`, with the snapshots that they were taken from."""

    def __init__(self, snapshots: Mapping[str, Snapshot]) -> None:
        super().__init__({uri: snapshot.version for uri, snapshot in snapshots.items()})
        self.snapshots = snapshots


@dataclass(frozen=True, eq=False)
class Access:
    """What queries and reports need of a DB. It is kept apart, so that the DB's other names are left to subclasses."""

    _db: "MeasurementDB"
    solver: "QuerySolver | None" = None  # That of the report that made the DB.
    _engines: dict[Any, Engine] = field(default_factory=dict)
    _reads: list[str] | None = None  # Only a copy logs them, since it has one owner.

    def with_solver(self, solver: "QuerySolver") -> "Access":
        """Return the access for a report's DB, whose queries use that report's solver."""
        return replace(self, solver=solver)

    def copy_db(self, pinned_versions: Mapping[str, int] = {}) -> "MeasurementDB":
        """Return the DB for one run, with pins of its own that change nothing for other readers."""
        db = copy.copy(self._db)
        db.config = copy.copy(db.config)
        db.config.pinned_versions = dict(pinned_versions)
        db.access = replace(self, _db=db, _reads=[])
        return db

    def traced(self, call: Callable[[], Frame]) -> tuple[Frame, list[str]]:
        """Return the result of a DB's method and, if the DB is from `copy_db`, the tables that it read."""
        reads = [] if self._reads is None else self._reads
        start = len(reads)
        return call(), reads[start:]

    def engine(self, spark: Any) -> Engine:
        if spark not in self._engines:
            config = self._db.config
            by_path = config.table_locations == "external_locations"
            self._engines[spark] = engine_for(spark, config.warehouse, by_path, config.direct_reads)
        return self._engines[spark]

    def read(self, spark: Any, uri: str) -> Frame:
        config, engine = self._db.config, self.engine(spark)
        if self._reads is not None:
            self._reads.append(uri)
        if config.table_locations != "debug":
            return engine.scan(str(uri), config.pinned_versions.get(uri))
        tables = config.debug_tables or {}
        if uri not in tables:
            raise TableNotFoundError(f"debug_tables has no {uri!r}. {suggest(uri, tables)}")
        return FrameConverter(engine, spark).native(tables[uri])

    def pin(self, spark: Any, required: Collection[str]) -> PinnedVersions:
        """Return the current version of each configured table. A missing one is an error if `required`."""
        # An ingest lists a container after writing it and unlists it before changing it. So if the list is pinned
        # first and has lost no row by the end, the other pins have all of each listed container.
        engine, config = self.engine(spark), self._db.config
        listing, uris = config.container_metrics_table, config.configured_table_uris()
        order = sorted(dict.fromkeys(uris), key=lambda uri: uri != listing)
        for _ in range(_PIN_ATTEMPTS):
            snapshots = {uri: _snapshot(engine, uri, uri in required) for uri in order}
            if not listing or not (first := snapshots.get(listing)) or not _lost_rows(engine, str(listing), first):
                return PinnedVersions({uri: snapshot for uri in uris if (snapshot := snapshots[uri])})
        raise BusyError(f"{listing} keeps changing. Try again when whatever rewrites it has finished.")

    def snapshot(self, spark: Any, uri: str) -> Snapshot | None:
        """Return the snapshot at which a table is pinned, or None if it is not."""
        pins = self._db.config.pinned_versions
        if (version := pins.get(uri)) is None:
            return None
        known = pins.snapshots.get(uri) if isinstance(pins, PinnedVersions) else None
        found = known or self.engine(spark).pin(str(uri))  # A custom DB may pin in its own way.
        return found and Snapshot(found.table_id, version)


def _snapshot(engine: Engine, uri: str, required: bool) -> Snapshot | None:
    try:
        snapshot = engine.pin(str(uri))
    except TableNotFoundError:
        if required:
            raise
        warn(f"Cannot pin {uri}: there is no such Delta table.")
        return None
    if snapshot is None:
        warn(f"Cannot pin {uri}: it is a view or not a Delta table. Each read sees its latest state.")
    return snapshot


def _lost_rows(engine: Engine, uri: str, since: Snapshot) -> bool:
    now = engine.pin(uri)
    return now is not None and now != since and not engine.changes(uri, since, now, None).appends_only
