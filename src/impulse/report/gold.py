"""A report's gold tables as they are now."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import narwhals as nw

from impulse.engines.protocol import Engine, Frame, Snapshot
from impulse.errors import DataError, TableNotFoundError, listing
from impulse.report.state import STATE_TABLE, RunState, TableState

MEASUREMENTS = "measurement_dimension"
RESOLUTIONS = "channel_mapping_resolution_dimension"
# Without a run record, as on gold that Databricks' Impulse wrote, these are the tables to look for.
_USUAL_TABLES = [
    MEASUREMENTS,
    RESOLUTIONS,
    "event_dimension",
    "event_instance_fact",
    "calculated_channel_metrics",
    *(
        f"{kind}_{role}"
        for kind in ("histogram", "histogram2d", "stats_aggregator", "calculated_channel")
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

    record: Snapshot | None  # Of the run record, which no one else may change before this pass is written.
    state: RunState  # Blank, but for the tables, unless the record is this report's.
    existing: Mapping[str, Snapshot | None]
    damaged: Collection[str]
    other_owners: Collection[str]


@dataclass(frozen=True)
class Gold:
    """Takes table names without the prefix."""

    engine: Engine
    config: SinkConfig

    def name(self, table: str) -> str:
        return f"{self.config}_{table}"

    def scan(self, table: str, at: int | None = None) -> Frame:
        return self.engine.scan(self.name(table), at)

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
        if (record := self.pins([STATE_TABLE]).get(STATE_TABLE)) is None:
            return None, None
        rows = self.engine.to_arrow(self.scan(STATE_TABLE, record.version))
        return record, RunState.from_arrow(rows, self.name(STATE_TABLE))

    def inspect(self, blank: RunState, wanted: Collection[str]) -> Found:
        """Look at the record and at the tables, for the report that `blank` names."""
        record, state = self.read_state()
        existing = self.pins({*wanted, *(_USUAL_TABLES if state is None else state.tables)})
        known = state.tables if state else {}
        damaged = {name for name in {*known, *existing} if not self._is_intact(name, known.get(name), existing)}
        owners = {f"the report {state.report_name!r}"} if state and state.report_id != blank.report_id else set()
        for table in sorted(damaged & existing.keys()):
            owners |= {f"the report with id {one}" for one in self._report_ids(table) - {blank.report_id}}
        if state is None or owners:
            state, damaged = blank, set(existing)
        tables = {name: state.tables.get(name, TableState()) for name in existing}
        return Found(record, replace(state, tables=tables), existing, damaged, sorted(owners))

    def _is_intact(self, table: str, known: TableState | None, existing: Mapping[str, Snapshot | None]) -> bool:
        if known is None or (now := existing.get(table)) is None:
            return False
        return known.snapshot in (None, now) or not self.engine.changes(
            self.name(table), known.snapshot or now, now, None
        )

    def _report_ids(self, table: str) -> set[int]:
        frame = self.scan(table)
        if table == MEASUREMENTS or "report_id" not in self.engine.schema(frame).names:
            return set()
        ids = nw.from_native(frame).select("report_id").drop_nulls().unique().to_native()
        return set(self.engine.to_arrow(ids)["report_id"].to_pylist())

    def require_own(self, found: Found, sources: Collection[str], tables: Collection[str], take_over: bool) -> None:
        written = {self.name(table).casefold() for table in tables}
        if read := [uri for uri in sources if str(uri).replace("`", "").casefold() in written]:
            raise DataError(f"The report would overwrite its own source {listing(read)}. Choose another table_prefix.")
        if found.other_owners and not take_over:
            raise DataError(
                f"The tables {self.config}_* belong to {' and '.join(found.other_owners)}. Choose another "
                "table_prefix, or replace them with take_over_prefix=True (impulse run --take-over-prefix)."
            )
