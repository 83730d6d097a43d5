"""A DB's way to its stored tables: the engines, the pins, and a record of what was read."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from impulse.engines import engine_for
from impulse.engines.protocol import Engine, Frame, Snapshot
from impulse.errors import BusyError, TableNotFoundError, suggest, warn
from impulse.query.frames import Frames

if TYPE_CHECKING:
    from impulse.query.db import MeasurementDB
    from impulse.query.solver import QuerySolver

_PIN_ATTEMPTS = 10


class Access:
    """For queries and reports. It is kept apart from the DB, whose other names are left to subclasses."""

    def __init__(self, db: "MeasurementDB") -> None:
        self._db = db
        self._engines: dict[Any, Engine] = {}
        self.snapshots: dict[str, Snapshot] = {}
        self.tables_read: set[str] = set()  # Shows which tables an override draws on.
        self.solver: QuerySolver | None = None  # That of the report that made the DB.

    def engine(self, spark: Any) -> Engine:
        if spark not in self._engines:
            config = self._db.config
            self._engines[spark] = engine_for(spark, config.warehouse, config.table_locations == "external_locations")
        return self._engines[spark]

    def read(self, spark: Any, uri: str) -> Frame:
        config, engine = self._db.config, self.engine(spark)
        self.tables_read.add(uri)
        if config.table_locations != "debug":
            return engine.scan(str(uri), config.pinned_versions.get(uri))
        tables = config.debug_tables or {}
        if uri not in tables:
            raise TableNotFoundError(f"debug_tables has no {uri!r}. {suggest(uri, tables)}")
        return Frames(engine, spark).native(tables[uri])

    def pin(self, spark: Any, required: Collection[str]) -> dict[str, int]:
        """Return the current version of each configured table. A missing one is an error if `required`."""
        # An ingest lists a container after writing it and unlists it before changing it. So if the list is pinned
        # first and has lost no row by the end, the other pins have all of each listed container.
        engine, config = self.engine(spark), self._db.config
        listing, uris = config.container_metrics_table, config.configured_table_uris()
        order = sorted(dict.fromkeys(uris), key=lambda uri: uri != listing)
        for _ in range(_PIN_ATTEMPTS):
            snapshots = {uri: _snapshot(engine, uri, uri in required) for uri in order}
            if not listing or not (first := snapshots.get(listing)) or not _lost_rows(engine, str(listing), first):
                self.snapshots = {uri: snapshot for uri in uris if (snapshot := snapshots[uri])}
                return {uri: snapshot.version for uri, snapshot in self.snapshots.items()}
        raise BusyError(f"{listing} keeps changing. Try again when whatever rewrites it has finished.")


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
