"""A report's gold tables: what they hold now, whose they are, and one write to them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import narwhals as nw
import pyarrow as pa

from impulse.engines.protocol import Engine, Frame, Scope, Snapshot
from impulse.errors import DataError, TableNotFoundError, listing
from impulse.report.state import STATE_TABLE, RunState, TableState

MEASUREMENTS = "measurement_dimension"
RESOLUTIONS = "channel_mapping_resolution_dimension"
LOCK_TABLE = "run_lock"
_UPKEEP_EVERY = 8  # Commits of a table.
# Without a run record, as on gold that Databricks' Impulse wrote, these are the tables to look for.
_USUAL_TABLES = [
    MEASUREMENTS,
    RESOLUTIONS,
    "event_dimension",
    "event_instance_fact",
    "calculated_channel_metrics",
    *(
        f"{kind}_{role}"
        for kind in ("histogram", "histogram2d", "stats_aggregator", "calculated_channel", "limit")
        for role in ("dimension", "fact")
    ),
]


@dataclass(frozen=True)
class SinkConfig:
    catalog_name: str
    schema_name: str
    table_prefix: str

    def __str__(self) -> str:
        return f"{self.catalog_name}.{self.schema_name}.{self.table_prefix}"


@dataclass(frozen=True)
class Found:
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

    def inspect(self, stored: RunState | None, blank: RunState, wanted: Collection[str]) -> Found:
        """Hold the stored record against the tables, for the report that `blank` names."""
        known = stored.tables if stored else {}
        existing = self.pins(sorted({*wanted, *(known or _USUAL_TABLES)}))
        damaged = {name for name in {*known, *existing} if not self._is_intact(name, known, existing)}
        owners = {f"the report {stored.report_name!r}"} if stored and stored.report_id != blank.report_id else set()
        for table in sorted(damaged & existing.keys()):
            owners |= {f"the report with id {one}" for one in self._report_ids(table) - {blank.report_id}}
        if stored is None or owners or MEASUREMENTS not in existing:
            stored, damaged = blank, set(existing)
        tables = {
            name: TableState(None if name in damaged else known[name].layout, now) for name, now in existing.items()
        }
        return Found(replace(stored, tables=tables), damaged, sorted(owners))

    def _is_intact(self, table: str, known: Mapping[str, TableState], existing: Mapping[str, Snapshot | None]) -> bool:
        if table not in known or (now := existing.get(table)) is None:
            return False
        # Without a snapshot a run was writing it, and has marked all that it may have changed.
        return self.has_same_rows(table, known[table].snapshot or now, now)

    def has_same_rows(self, table: str, since: Snapshot, now: Snapshot | None) -> bool:
        return now is not None and (since == now or not self.engine.changes(self.name(table), since, now, None))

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

    def require_unclaimed(self, found: Found) -> None:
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
