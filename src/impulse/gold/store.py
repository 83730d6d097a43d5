"""A report's gold tables: what they hold now, whose they are, and one write to them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import narwhals as nw
import pyarrow as pa

from impulse.engines.protocol import Engine, Frame, Scope, Snapshot
from impulse.errors import DataError, TableNotFoundError, listing
from impulse.gold.freshness import has_same_rows
from impulse.gold.record import STATE_TABLE, ContainerState, RunState, TableState
from impulse.gold.tables import MEASUREMENTS, USUAL_TABLES

LOCK_TABLE = "run_lock"
_UPKEEP_EVERY = 8  # Commits of a table.


@dataclass(frozen=True)
class SinkConfig:
    catalog_name: str
    schema_name: str
    table_prefix: str

    def __str__(self) -> str:
        return f"{self.catalog_name}.{self.schema_name}.{self.table_prefix}"


@dataclass(frozen=True)
class InspectedGold:
    """Gold at the start of a pass."""

    state: RunState  # The record as far as it can be trusted. Its tables are those that exist, as they are now.
    damaged: Collection[str] = ()  # Tables that are missing, or that the record does not vouch for.
    other_owners: Collection[str] = ()


class Write(NamedTuple):
    table: str
    rows: Frame | pa.Table
    scope: Scope | None = None  # None for the whole table.


@dataclass(frozen=True)
class Gold:
    """Takes table names without the prefix."""

    engine: Engine
    config: SinkConfig

    def name(self, table: str) -> str:
        return f"{self.config}_{table}"

    def scan(self, table: str, at: int | None = None) -> Frame:
        return self.engine.scan(self.name(table), at)

    def pin(self, table: str) -> Snapshot | None:
        """Return None if there is no such Delta table."""
        return self.pins([table]).get(table)

    def pins(self, tables: Collection[str]) -> dict[str, Snapshot | None]:
        """Return the snapshots of those tables that exist."""
        found = {}
        for table in tables:
            try:
                found[table] = self.engine.pin(self.name(table))
            except TableNotFoundError:
                continue
        return found

    def read_state(self) -> tuple[Snapshot | None, RunState | None]:
        if (record := self.pin(STATE_TABLE)) is None:
            return None, None
        rows = self.engine.to_arrow(self.scan(STATE_TABLE, record.version))
        return record, RunState.from_arrow(rows, self.name(STATE_TABLE))

    def inspect(self, stored: RunState | None, blank: RunState, wanted: Collection[str]) -> InspectedGold:
        """Hold the stored record against the tables, for the report that `blank` names."""
        known = stored.tables if stored else {}
        existing = self.pins(sorted({*wanted, *(known or USUAL_TABLES)}))
        written = {name: self._written_since(name, stored or blank, existing.get(name)) for name in {*known, *existing}}
        damaged = {name for name, containers in written.items() if containers is None}
        owners = {f"the report {stored.report_name!r}"} if stored and stored.report_id != blank.report_id else set()
        for table in sorted(damaged & existing.keys()):
            owners |= {f"the report with id {one}" for one in self._report_ids(table) - {blank.report_id}}
        if stored is None or owners or MEASUREMENTS not in existing:
            unknown = {name: TableState(None, now) for name, now in existing.items()}
            return InspectedGold(replace(blank, tables=unknown), set(existing), sorted(owners))
        # A kept container is pending too, so that its rows are replaced or deleted once it is no longer kept.
        pending = {*stored.kept_ids, *(one for containers in written.values() for one in containers or ())}
        containers = {**stored.containers, **dict.fromkeys(pending, ContainerState())}
        # Writing a table that holds no facts reads no samples, so it is simply written again after a crash.
        unsure = damaged | {name for name in known if known[name].snapshot is None and not stored.entities_in(name)}
        tables = {
            name: TableState(None if name in unsure else known[name].layout, now) for name, now in existing.items()
        }
        return InspectedGold(replace(stored, containers=containers, tables=tables), damaged)

    def _written_since(self, table: str, stored: RunState, now: Snapshot | None) -> Collection[str] | None:
        """Return the containers whose rows the record does not vouch for, or None if that is the whole table."""
        if (known := stored.tables.get(table)) is None or now is None:
            return None
        if known.snapshot:
            return () if has_same_rows(self.engine, self.name(table), known.snapshot, now) else None
        if all(entity.pending for entity in stored.entities_in(table)):
            return ()
        # A run crashed while writing it. Its commit cannot be told from someone else's, so neither is trusted.
        if (since := known.before_write) is None:
            return None
        changed = self.engine.changes(self.name(table), since, now, "container_id").containers
        if changed is None or not set(map(str, changed)) <= {*stored.containers, *stored.kept_ids}:
            return None
        return list(map(str, changed)) if since == now or self._is_regular(table, since) else None

    def _is_regular(self, table: str, since: Snapshot) -> bool:
        """Whether it has the columns that it had, and a container in every row."""
        frame = self.scan(table)
        unowned = nw.from_native(frame).select("container_id").filter(nw.col("container_id").is_null()).head(1)
        same_columns = self.engine.schema(frame).names == self.engine.schema(self.scan(table, since.version)).names
        return same_columns and not len(self.engine.to_arrow(unowned.to_native()))

    def _report_ids(self, table: str) -> set[int]:
        frame = self.scan(table)
        if table == MEASUREMENTS or "report_id" not in self.engine.schema(frame).names:
            return set()
        ids = nw.from_native(frame).select("report_id").drop_nulls().unique().to_native()
        return set(self.engine.to_arrow(ids)["report_id"].to_pylist())

    def require_apart(self, sources: Collection[str], tables: Collection[str]) -> None:
        written = {self.name(table).casefold() for table in tables}
        if read := [uri for uri in sources if uri.replace("`", "").casefold() in written]:
            raise DataError(f"The report would overwrite its own source {listing(read)}. Choose another table_prefix.")

    def require_unclaimed(self, found: InspectedGold) -> None:
        if found.other_owners:
            raise DataError(
                f"The tables {self.config}_* belong to {' and '.join(found.other_owners)}. Choose another "
                "table_prefix, or replace them with take_over_prefix=True (impulse run --take-over-prefix)."
            )

    def write(self, write: Write, before: Snapshot | None, check_lock: Callable[[], None]) -> Snapshot | None:
        """Commit it, tidy the table's files every few commits, and return the table's new snapshot."""
        check_lock()
        self.engine.replace(self.name(write.table), write.rows, write.scope)
        after = self.pin(write.table)
        if before and after and before.version // _UPKEEP_EVERY != after.version // _UPKEEP_EVERY:
            self.engine.compact(self.name(write.table))
            return self.pin(write.table)
        return after
