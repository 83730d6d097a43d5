"""A run: decide what to do, compute it, and write it so that a crash at any point leaves nothing stale."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from impulse.engines.lock import exclusive
from impulse.engines.protocol import Frame, Snapshot, Staging
from impulse.errors import BusyError, DataError, listing, warn
from impulse.expr import Program
from impulse.gold.freshness import has_same_rows
from impulse.gold.record import STATE_TABLE, RunState
from impulse.gold.store import LOCK_TABLE, Gold, InspectedGold, Write
from impulse.gold.tables import MEASUREMENTS
from impulse.query.adhoc.calculated import crc31
from impulse.report.run import changes
from impulse.report.run.batch import Batch
from impulse.report.run.decide import ObservedChanges, RunPlan, decide
from impulse.report.run.missing import MissingContainers, find_missing
from impulse.report.run.resolve import ReportDefinition, resolve

_Check = Callable[[], None]  # Raises if the lock was lost.


class Run:
    """One run of a report. Creating it pins silver and decides what to recompute, but writes nothing."""

    def __init__(self, report: ReportDefinition, gold: Gold | None, is_incremental: bool | None) -> None:
        self._report, self._is_incremental, self.gold = report, is_incremental, gold
        self.facts: Mapping[str, Frame] = {}  # The rows of the current batch, once it is computed.
        self.is_written = False  # Whether gold has them.
        self._prepare()

    def _prepare(self) -> None:
        # The record comes first, so that the pins of silver are no older than those in it.
        self._record, self._stored = self.gold.read_state() if self.gold else (None, None)
        self.resolved = resolve(self._report)
        blank = RunState(self._report.report_id, self._report.name)
        self.found = (
            self.gold.inspect(self._stored, blank, self.resolved.state.tables) if self.gold else InspectedGold(blank)
        )
        tables = self.found.state.tables
        self._missing = (
            find_missing(self.resolved, self.gold, self._stored, tables) if self.gold else MissingContainers()
        )
        self.resolved = replace(self.resolved, state=replace(self.resolved.state, kept=list(self._missing.kept)))
        self._warn_of_damage_to_kept()
        self.plan = self._decide()
        self.batch = Batch(self.resolved, self.plan, self.found.state)

    def _decide(self) -> RunPlan:
        full, seen = self._why_full(), ObservedChanges(self._report.forced, self.found.damaged)
        if self.gold and not full:
            seen = changes.gather(self.resolved, self.gold, self.found.state, seen)
        seen = replace(seen, notes=[*seen.notes, *self._missing.notes])
        return decide(self.found.state, self.resolved.state, seen, full)

    def _warn_of_damage_to_kept(self) -> None:
        recorded = [name for name in self.found.damaged if self._stored and self._stored.snapshot_of(name)]
        if recorded and self._missing.kept and not self.found.other_owners:
            warn(
                f"Something else has changed or dropped tables of {self._sink.config}_* ({listing(sorted(recorded))}). "
                "The containers that silver lacks cannot be computed again, so their rows stay as they are now."
            )

    def _why_full(self) -> str | None:
        config = self._report.config
        enabled = config.incremental.enabled if config.incremental else self._is_incremental
        if self.gold is None:
            return "the report has no sink"
        if MEASUREMENTS not in self.found.state.tables:
            in_batches = config.incremental and enabled and config.query_engine.max_containers_per_batch
            return None if in_batches else "there are no gold tables yet"
        return None if enabled else "incremental runs are not enabled"

    @property
    def replaces_gold(self) -> bool:
        """Whether readers get this pass's rows instead of gold's: it has all results, and they are not written."""
        return bool(self.plan.full) and not self.is_written

    @property
    def summary(self) -> RunPlan:
        """The plan, without the containers that the run has not reached."""
        if not (waiting := set(self.batch.later)):
            return self.plan
        reached = {key: reason for key, reason in self.plan.containers.items() if key not in waiting}
        note = f"max_containers_per_batch leaves {len(waiting):,} more for another pass; run() takes them all"
        return replace(self.plan, containers=reached, notes=[*self.plan.notes, note])

    def way_of_reading(self) -> str | None:
        """Say how the samples of the containers to compute would be read; if there are none, those of all."""
        plan = self.resolved.query_plan
        plan = plan.only(self.batch.ids) if self.batch.ids and not self.plan.entities else plan
        expressions = [expression for entity in self._report.entities for expression in entity.expressions()]
        return plan.way_of_reading(Program(expressions).inputs)

    @property
    def _sink(self) -> Gold:
        assert self.gold is not None
        return self.gold

    def require_writable(self, take_over: bool) -> None:
        """Raise unless the report may write its tables."""
        self._sink.require_apart(self.resolved.state.sources, {*self.resolved.state.tables, *self.found.state.tables})
        if not take_over:
            self._sink.require_unclaimed(self.found)
        if self._missing.refusal:
            raise DataError(self._missing.refusal)

    @property
    def _staging(self) -> Staging:
        sink = self._sink.config
        owner = f"{self._report.report_id}_{crc31(sink.table_prefix.casefold())}"
        return Staging(f"{sink.catalog_name}.{sink.schema_name}", owner)

    def drop_staging(self) -> None:
        self._sink.engine.drop_staging(self._staging)

    def compute(self, staged: bool) -> None:
        """Compute the current batch. If `staged`, an engine may keep the rows in tables beside gold."""
        staging = self._staging if staged and self.gold and not self.plan.up_to_date else None
        if staging:
            self.drop_staging()
        self.facts, self.is_written = self.batch.compute(staging), False

    def persist(self, take_over: bool) -> None:
        """Write the batch that was computed."""
        if not self.is_written:
            with self._locked(take_over) as check:
                if check and self._another_run_wrote():
                    raise BusyError(f"{self._sink.config}_* was written after this pass had begun. Compute it again.")
                self._write(check)

    def drain(self, take_over: bool) -> None:
        """Compute and write one batch after another."""
        with self._locked(take_over) as check:
            if check and self._another_run_wrote():
                self._prepare()
                self.require_writable(take_over)
            while True:
                self.compute(staged=True)
                state = self._write(check)
                if not self.batch.later:
                    break
                self.batch = self.batch.following(state)
        self._warn_if_stuck()

    @contextmanager
    def _locked(self, take_over: bool) -> Iterator[_Check | None]:
        """Be the one writer of the prefix. Yields None, and takes no lock, if there is nothing to write."""
        self.require_writable(take_over)
        if self.plan.up_to_date and self.batch.state_after({}) == self._stored:
            yield None
        else:
            with exclusive(self._sink.engine, self._sink.name(LOCK_TABLE), f"{self._sink.config}_*") as check:
                yield check

    def _another_run_wrote(self) -> bool:
        return self._sink.pin(STATE_TABLE) != self._record

    def _write(self, check: _Check | None) -> RunState:
        """Return the new record."""
        state = self._commit(self._sink, self.batch, check) if check else self.batch.before
        self.is_written = True
        return state

    def _commit(self, gold: Gold, batch: Batch, check: _Check) -> RunState:
        """Mark what is about to change as pending, change it, and clear the marks."""
        phases, record, snapshots = batch.writes(gold, self.facts), self._record, dict[str, Snapshot | None]()
        if names := [write.table for writes in phases for write in writes]:
            self._require_untouched(names)
            record = gold.write(Write(STATE_TABLE, batch.state_ahead(names).to_arrow()), record, check)
        for writes in phases:
            calls = [partial(gold.write, write, batch.before.snapshot_of(write.table), check) for write in writes]
            snapshots |= zip((write.table for write in writes), gold.engine.side_by_side(calls), strict=True)
        state = batch.state_after(snapshots)
        # Not before now: after a failure, a second try must not append the same rows again.
        self._record = gold.write(Write(STATE_TABLE, state.to_arrow()), record, check)
        return state

    def _require_untouched(self, tables: Collection[str]) -> None:
        """Refuse tables that someone else has changed since the plan was made. The new record would hide that."""
        known = {name: snapshot for name in tables if (snapshot := self.batch.before.snapshot_of(name))}
        for name, snapshot in () if self.plan.full else known.items():
            if not has_same_rows(self._sink.engine, self._sink.name(name), snapshot, self._sink.pin(name)):
                raise BusyError(f"{self._sink.name(name)} was changed from outside during this run. Run it again.")

    def _warn_if_stuck(self) -> None:
        """Warn of containers that are flagged again right after they were written."""
        size = self._report.config.query_engine.max_containers_per_batch
        if size and self.plan.containers and not self.plan.full:
            stamped = changes.compare_stamps(self.resolved, self._sink).later
            if again := [one for key, one in self.resolved.ids.items() if key in stamped][:size]:
                warn(
                    f"Stopping, because there is no forward progress: a batch of {len(again)} containers "
                    f"({listing(again, 10)}) is still stamped later than gold after it was written. Gold is complete. "
                    "Check silver_last_modified_column and gold_last_modified_column."
                )
