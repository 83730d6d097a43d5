"""A report's results at one moment, for reading: its gold tables, or a pass that was not written."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import narwhals as nw
import polars as pl

from impulse.engines import engine_for
from impulse.engines.protocol import CREATED_AT, Engine, Frame, Snapshot
from impulse.engines.warehouse import split_name
from impulse.errors import DataError, DefinitionError, StorageError, TableNotFoundError, suggest
from impulse.report.gold import _USUAL_TABLES, MEASUREMENTS, Gold, SinkConfig
from impulse.report.replay import Replay, rebuilt_reader
from impulse.report.results import computed_table
from impulse.report.state import EMPTY, STATE_TABLE, RunState
from impulse.series.ticks import Tick

if TYPE_CHECKING:
    from impulse.report.report import Report


@dataclass(frozen=True)
class Outcome:
    name: str
    engine: Engine
    tables: Collection[str]
    frame: Callable[[str], Frame]
    state: RunState | None  # None for gold without a run record.
    location: str | None = None  # Of the gold tables, if the results are read from there.
    written: datetime | None = None
    replay: Replay | None = None
    given_tick: str | None = None
    notes: Sequence[str] = field(default=())
    _dimensions: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    @property
    def description(self) -> Mapping[str, Any]:
        return self.state.description if self.state else {}

    @property
    def tick(self) -> str | None:
        return self.description.get("tick", {}).get("unit") or self.given_tick

    @cached_property
    def entities(self) -> dict[str, Mapping[str, Any]]:
        """What the record says of each entity, in the order of the script."""
        return {one["key"]: one for one in self.description.get("entities", ())}

    def about(self, id_column: str, row: Mapping[str, Any]) -> Mapping[str, Any]:
        return self.entities.get(f"{id_column}:{row[id_column]}", {})

    def scan(self, table: str) -> nw.LazyFrame[Any]:
        if table not in self.tables:
            raise TableNotFoundError(f"{self.name} has no table {table!r}. {suggest(table, self.tables)}")
        frame: nw.LazyFrame[Any] = nw.from_native(self.frame(table))
        return frame

    def collect(self, frame: nw.LazyFrame[Any]) -> pl.DataFrame:
        return pl.DataFrame(self.engine.to_arrow(frame.to_native()))

    def joined(self, frame: nw.LazyFrame[Any], rows: pl.DataFrame, on: Sequence[str]) -> nw.LazyFrame[Any]:
        """Join a few rows from here to a frame on the engine."""
        return frame.join(nw.from_native(self.engine.from_arrow(rows.to_arrow())), on=list(on))

    def dimension(self, table: str) -> list[dict[str, Any]]:
        if table not in self._dimensions:
            self._dimensions[table] = self.collect(self.scan(table)).to_dicts() if table in self.tables else []
        return self._dimensions[table]

    def with_tick(self, unit: str | None) -> "Outcome":
        """Take the user's word for the tick, unless the record says otherwise."""
        if Tick(unit).unit and self.tick not in (None, unit):
            raise DefinitionError(f"The times of {self.name} are in {self.tick!r}, not {unit!r}. Leave the unit out.")
        return replace(self, given_tick=unit)


def stored_outcome(prefix: str, warehouse: str | os.PathLike[str] | None = None, spark: Any = None) -> Outcome:
    """Open the gold tables `catalog.schema.prefix`."""
    config = SinkConfig(*split_name(prefix, "catalog.schema.prefix"))
    return _of_gold(Gold(engine_for(spark, warehouse), config), spark, warehouse)


def outcome_of(report: "Report") -> Outcome:
    run = report._run
    if run and run.plan.full and not run.is_written:
        state, engine = run.survey.state, run.survey.plan.silver.engine
        replay = Replay(report.db, report.solver, report.spark, state.sources)
        return Outcome(report.name, engine, list(state.tables), lambda t: computed_table(run, t), state, replay=replay)
    if report.sink is None:
        raise DefinitionError("This report has no sink and has not run yet. Call run() first.")
    if run and not run.is_written and not run.plan.up_to_date:
        raise DefinitionError("The last pass was incremental and is not in gold yet. Call persist_results() first.")
    found = _of_gold(report.sink, report.spark, report.db.config.warehouse)
    if found.state and found.state.report_id != report.report_id:
        raise DataError(f"{found.location}_* hold the report {found.name!r}, not {report.name!r}.")
    if run is None:
        note = "The script has not run its report. These are the results that an earlier run stored."
        return replace(found, name=report.name, notes=[*found.notes, note])
    if found.state and found.state.settings == run.survey.state.settings:  # So its DB and solver are the ones that ran.
        return replace(found, replay=Replay(report.db, report.solver, report.spark, found.state.sources))
    return found


def _of_gold(gold: Gold, spark: Any, warehouse: str | os.PathLike[str] | None) -> Outcome:
    record, state = gold.read_state()
    if record is None or state is None:
        return _unrecorded(gold)
    if not state.is_settled:
        raise DataError(
            f"A run is writing {gold.config}_*, or stopped before it had finished, so the tables may not agree with "
            "each other. Wait for it, or run the report again."
        )
    kept = {name: table.snapshot for name, table in state.tables.items() if table.snapshot and table.layout != EMPTY}
    now = gold.pins(kept)
    versions = {name: _version(gold, name, snapshot, now.get(name)) for name, snapshot in kept.items()}
    reader = rebuilt_reader(state.description, spark, warehouse)
    return Outcome(
        state.report_name,
        gold.engine,
        list(versions),
        lambda table: gold.scan(table, versions[table]),
        state,
        str(gold.config),
        _last_write(gold, STATE_TABLE, record.version),
        reader and Replay(*reader, spark, state.sources),
    )


def _version(gold: Gold, table: str, then: Snapshot, now: Snapshot | None) -> int:
    """Return a version that holds what the run wrote: the latest if it can be, since old files get deleted."""
    if now is None or now.table_id != then.table_id or now.version < then.version:
        raise DataError(f"{gold.name(table)} was dropped or replaced after the last run. Run the report again.")
    try:
        return then.version if now != then and gold.engine.changes(gold.name(table), then, now, None) else now.version
    except StorageError:
        return then.version


def _unrecorded(gold: Gold) -> Outcome:
    pins = gold.pins([*_USUAL_TABLES, "limit_dimension", "limit_fact"])
    if MEASUREMENTS not in pins:
        folder = gold.engine.folder(gold.name(MEASUREMENTS))
        beside = folder.parent.glob(f"*_{MEASUREMENTS}") if folder else ()
        prefixes = [path.name.removesuffix(f"_{MEASUREMENTS}") for path in beside]
        hint = suggest(gold.config.table_prefix, prefixes) if prefixes else "Check the warehouse, or run the report."
        raise TableNotFoundError(f"There are no gold tables {gold.config}_*. {hint}")
    versions = {name: snapshot.version if snapshot else None for name, snapshot in pins.items()}
    return Outcome(
        gold.config.table_prefix,
        gold.engine,
        list(versions),
        lambda table: gold.scan(table, versions[table]),
        None,
        str(gold.config),
        _last_write(gold, MEASUREMENTS, versions[MEASUREMENTS]),
        notes=[
            "These tables have no run record, so their filters and sources are not known, nor whether the run that "
            "wrote them finished."
        ],
    )


def _last_write(gold: Gold, table: str, version: int | None) -> datetime | None:
    frame = nw.from_native(gold.scan(table, version))
    if CREATED_AT not in frame.collect_schema().names():
        return None
    latest: datetime | None = gold.engine.to_arrow(frame.select(nw.col(CREATED_AT).max()).to_native())[0][0].as_py()
    return latest
