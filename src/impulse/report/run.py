"""A run: decide what to do, compute it, and write it so that a crash at any point leaves nothing stale."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from impulse.engines.lock import exclusive
from impulse.engines.protocol import Frame, Staging
from impulse.errors import BusyError, listing, warn
from impulse.query.calculated import crc31
from impulse.report import evidence
from impulse.report.batch import Batch
from impulse.report.gold import LOCK_TABLE, MEASUREMENTS, Found, Gold, Write
from impulse.report.plan import Evidence, RunPlan, decide
from impulse.report.state import STATE_TABLE, RunState
from impulse.report.survey import Definition, survey

_Check = Callable[[], None]  # Raises if the lock was lost.


class Run:
    """Making one pins silver and plans, and writes nothing."""

    def __init__(self, report: Definition, gold: Gold | None, is_incremental: bool | None) -> None:
        self._report, self._is_incremental, self.gold = report, is_incremental, gold
        self.facts: Mapping[str, Frame] = {}  # The rows of the current batch, once it is computed.
        self.is_written = False  # Whether gold has them.
        self._prepare()

    def _prepare(self) -> None:
        # The record comes first, so that the pins of silver are no older than those in it.
        self._record, self._stored = self.gold.read_state() if self.gold else (None, None)
        self.survey = survey(self._report)
        blank = RunState(self._report.report_id, self._report.name)
        self.found = self.gold.inspect(self._stored, blank, self.survey.state.tables) if self.gold else Found(blank)
        self.plan = self._decide()
        self.batch = Batch(self.survey, self.plan, self.found.state)

    def _decide(self) -> RunPlan:
        full, seen = self._why_full(), Evidence(self._report.forced, self.found.damaged)
        if self.gold and not full:
            seen = evidence.gather(self.survey, self.gold, self.found.state, seen)
        return decide(self.found.state, self.survey.state, seen, full)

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
    def summary(self) -> RunPlan:
        """The plan, without the containers that the run has not reached."""
        if not (waiting := set(self.batch.later)):
            return self.plan
        reached = {key: reason for key, reason in self.plan.containers.items() if key not in waiting}
        note = f"max_containers_per_batch leaves {len(waiting):,} more for another pass; run() takes them all"
        return replace(self.plan, containers=reached, notes=[*self.plan.notes, note])

    @property
    def _sink(self) -> Gold:
        assert self.gold is not None
        return self.gold

    def require_own(self, take_over: bool) -> None:
        """Raise unless the report may write its tables."""
        self._sink.require_apart(self.survey.state.sources, {*self.survey.state.tables, *self.found.state.tables})
        if not take_over:
            self._sink.require_unclaimed(self.found)

    @property
    def _staging(self) -> Staging:
        sink = self._sink.config
        owner = f"{self._report.report_id}_{crc31(sink.table_prefix.casefold())}"
        return Staging(f"{sink.catalog_name}.{sink.schema_name}", owner)

    def drop_staging(self) -> None:
        self._sink.engine.drop_staging(self._staging)

    def compute(self, staged: bool) -> None:
        """Compute the current batch. If `staged`, an engine may keep the rows in tables beside gold."""
        if staged and self.gold and not self.plan.up_to_date:
            self.drop_staging()
            self.survey.plan.silver.staging = self._staging
        self.facts, self.is_written = self.batch.compute(), False

    def persist(self, take_over: bool) -> None:
        """Write the batch that was computed."""
        if not self.is_written:
            with self._locked(take_over) as check:
                if check and self._is_overtaken():
                    raise BusyError(f"{self._sink.config}_* was written after this pass had begun. Compute it again.")
                self._write(check)

    def drain(self, take_over: bool) -> None:
        """Compute and write one batch after another."""
        with self._locked(take_over) as check:
            if check and self._is_overtaken():
                self._prepare()
                self.require_own(take_over)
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
        self.require_own(take_over)
        if self.plan.up_to_date and self.batch.state_after({}) == self._stored:
            yield None
        else:
            with exclusive(self._sink.engine, self._sink.name(LOCK_TABLE), f"{self._sink.config}_*") as check:
                yield check

    def _is_overtaken(self) -> bool:
        return self._sink.pin(STATE_TABLE) != self._record

    def _write(self, check: _Check | None) -> RunState:
        """Return the new record."""
        state = self._commit(self._sink, self.batch, check) if check else self.batch.before
        self.is_written = True
        return state

    def _commit(self, gold: Gold, batch: Batch, check: _Check) -> RunState:
        """Mark what is about to change as pending, change it, and clear the marks."""
        writes, record = batch.writes(gold, self.facts), self._record
        if names := [write.table for write in writes]:
            self._require_untouched(names)
            record = gold.write(Write(STATE_TABLE, batch.state_ahead(names).to_arrow()), record, check)
        snapshots = {write.table: gold.write(write, batch.before.snapshot_of(write.table), check) for write in writes}
        state = batch.state_after(snapshots)
        # Not before now: after a failure, a second try must not append the same rows again.
        self._record = gold.write(Write(STATE_TABLE, state.to_arrow()), record, check)
        return state

    def _require_untouched(self, tables: Collection[str]) -> None:
        """The new record would vouch for whatever someone else has done to these since the plan was made."""
        known = {name: snapshot for name in tables if (snapshot := self.batch.before.snapshot_of(name))}
        for name, snapshot in () if self.plan.full else known.items():
            if not self._sink.has_same_rows(name, snapshot, self._sink.pin(name)):
                raise BusyError(f"{self._sink.name(name)} was changed from outside during this run. Run it again.")

    def _warn_if_stuck(self) -> None:
        """Warn of containers that are flagged again right after they were written."""
        size = self._report.config.query_engine.max_containers_per_batch
        if size and self.plan.containers and not self.plan.full:
            stamped = evidence.compare_stamps(self.survey, self._sink).later
            if again := [one for key, one in self.survey.ids.items() if key in stamped][:size]:
                warn(
                    f"Stopping, because there is no forward progress: a batch of {len(again)} containers "
                    f"({listing(again, 10)}) is still stamped later than gold after it was written. Gold is complete. "
                    "Check silver_last_modified_column and gold_last_modified_column."
                )
