"""A run: decide what to do, compute it, and write it so that a crash at any point leaves nothing stale."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from impulse.engines.lock import exclusive
from impulse.engines.protocol import Frame, Staging
from impulse.errors import BusyError, listing, warn
from impulse.query.calculated import crc31
from impulse.report import evidence
from impulse.report.batch import Batch
from impulse.report.gold import MEASUREMENTS, Found, Gold
from impulse.report.plan import Evidence, RunPlan, decide
from impulse.report.state import STATE_TABLE, RunState, TableState
from impulse.report.survey import Definition, survey


class Run:
    """Making one pins silver and plans, and writes nothing."""

    def __init__(self, report: Definition, gold: Gold | None, is_incremental: bool | None, forced: set[str]) -> None:
        self.survey, self.gold = survey(report), gold
        blank = RunState(report.report_id, report.name)
        self.found = gold.inspect(blank, self.survey.state.tables) if gold else Found(None, blank, {}, (), ())
        if MEASUREMENTS not in self.found.existing:
            self.found = replace(self.found, state=replace(blank, tables=self.found.state.tables))
        self.plan = self._decide(is_incremental, forced)
        self._batches = Batch.all_of(self.survey, self.plan, self.found.state)
        self.batch: Batch | None = None
        self.facts: Mapping[str, Frame] = {}
        self.is_written = False  # Whether gold has the current batch.
        self._record = self.found.record
        self._tables = {
            name: TableState(table.layout, self.found.existing[name]) for name, table in self.found.state.tables.items()
        }
        self._check_lock: Callable[[], None] | None = None

    def _decide(self, is_incremental: bool | None, forced: set[str]) -> RunPlan:
        full = self._why_full(is_incremental)
        seen = Evidence(forced, self.found.damaged)
        if self.gold and not full:
            seen = evidence.gather(self.survey, self.gold, self.found, seen)
        return decide(self.found.state, self.survey.state, seen, full)

    def _why_full(self, is_incremental: bool | None) -> str | None:
        config = self.survey.report.config
        enabled = config.incremental.enabled if config.incremental else is_incremental
        if self.gold is None:
            return "the report has no sink"
        if MEASUREMENTS not in self.found.existing:
            in_batches = config.incremental and enabled and config.query_engine.max_containers_per_batch
            return None if in_batches else "there are no gold tables yet"
        return None if enabled else "incremental runs are not enabled"

    @property
    def _staging(self) -> Staging | None:
        sink = self.gold and self.gold.config
        owner = sink and f"{self.survey.report.report_id}_{crc31(sink.table_prefix.casefold())}"
        return sink and Staging(f"{sink.catalog_name}.{sink.schema_name}", str(owner))

    def drop_staging(self) -> None:
        if self.gold and self._staging:
            self.gold.engine.drop_staging(self._staging)

    def compute_next(self, staged: bool) -> bool:
        """Compute the next batch, if there is one."""
        if (batch := next(self._batches, None)) is None:
            return False
        if staged and not self.plan.up_to_date:
            self.drop_staging()
            self.survey.plan.silver.staging = self._staging
        self.facts, self.batch, self.is_written = batch.compute(), batch, False
        return True

    @contextmanager
    def writing(self, take_over: bool) -> Iterator[None]:
        """Be the one writer of the prefix, unless there is nothing to write."""
        assert self.gold is not None
        self.gold.require_own(
            self.found, self.survey.state.sources, [*self.survey.state.tables, *self._tables], take_over
        )
        if self.plan.up_to_date and replace(self.survey.state, tables=self._tables) == self.found.state:
            yield
            return
        with exclusive(self.gold.engine, self.gold.name("run_lock"), f"{self.gold.config}_*") as self._check_lock:
            if self.gold.pins([STATE_TABLE]).get(STATE_TABLE) != self._record:
                raise BusyError(f"Another run wrote {self.gold.config}_* after this one had begun. Run it again.")
            try:
                yield
            finally:
                self._check_lock = None

    def write(self) -> None:
        """Write the current batch, inside `writing`."""
        assert self.gold is not None
        assert self.batch is not None
        gold, batch = self.gold, self.batch
        if self._check_lock and not self.is_written:
            writes = batch.writes(gold, self.facts)
            names = [write.table for write in writes]
            if writes:
                self._write_state(batch.state_ahead(self._tables, names))
            for table, rows, scope in writes:
                self._check_lock()
                gold.engine.replace(gold.name(table), rows, scope)
                if scope is not None or self._is_due_for_upkeep(table):
                    gold.engine.compact(gold.name(table))
            self._tables |= {
                name: TableState(batch.layout(name), snapshot) for name, snapshot in gold.pins(names).items()
            }
            self._write_state(batch.state_after(self._tables), upkeep=True)
        self.is_written = True

    def _is_due_for_upkeep(self, table: str) -> bool:
        """A table that is replaced whole has no small files, but in time it has many unused ones."""
        snapshot = self._record if table == STATE_TABLE else self.found.existing.get(table)
        return snapshot is not None and snapshot.version % 16 >= 14

    def _write_state(self, state: RunState, upkeep: bool = False) -> None:
        assert self.gold is not None
        assert self._check_lock is not None
        self._check_lock()
        self.gold.engine.replace(self.gold.name(STATE_TABLE), state.to_arrow(), None)
        if upkeep:
            if self._is_due_for_upkeep(STATE_TABLE):
                self.gold.engine.compact(self.gold.name(STATE_TABLE))
            self._record = self.gold.pins([STATE_TABLE])[STATE_TABLE]

    def warn_if_stuck(self) -> None:
        """Warn of containers that are flagged again right after they were written."""
        size = self.survey.report.config.query_engine.max_containers_per_batch
        if self.gold and size and self.plan.containers and not self.plan.full:
            _, stamped = evidence.compare_stamps(self.survey, self.gold, (), quiet=True)
            if again := [one for key, one in self.survey.ids.items() if key in stamped][:size]:
                warn(
                    f"Stopping, because there is no forward progress: a batch of {len(again)} containers "
                    f"({listing(again, 10)}) is still stamped later than gold after it was written. Gold is complete. "
                    "Check silver_last_modified_column and gold_last_modified_column."
                )
