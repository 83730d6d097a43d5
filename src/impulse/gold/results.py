"""A report's results at one moment, for reading: its gold tables, or a pass that was not written."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, cached_property
from typing import Any

import narwhals as nw
import polars as pl

from impulse.engines import engine_for
from impulse.engines.protocol import CREATED_AT, Engine, Frame, Snapshot
from impulse.engines.warehouse import split_name
from impulse.errors import DataError, DefinitionError, StorageError, TableNotFoundError, listing, suggest
from impulse.gold.freshness import is_same_table, version_to_read
from impulse.gold.pinned_silver import PinnedSilver, rebuilt_reader
from impulse.gold.record import EMPTY, STATE_TABLE, RunState
from impulse.gold.store import Gold, SinkConfig
from impulse.gold.tables import MEASUREMENTS, USUAL_TABLES
from impulse.series.ticks import Tick


@dataclass(frozen=True)
class Results:
    """The tables and the run record that a page or an export is made from."""

    name: str
    engine: Engine
    tables: Collection[str]
    frame: Callable[[str], Frame]
    state: RunState | None  # None for gold without a run record.
    location: str | None = None  # Of the gold tables, if the results are read from there.
    written: datetime | None = None
    pinned_silver: PinnedSilver | None = None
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

    def on_driver(self) -> "Results":
        """Return them as frames of the embedded engine. From Spark, a table comes here whole when it is first read."""
        if isinstance(self.frame(next(iter(self.tables))), pl.LazyFrame):
            return self
        here = engine_for(by_path=True)
        collected = cache(lambda table: here.from_arrow(self.engine.to_arrow(self.frame(table))))
        return replace(self, engine=here, frame=collected)

    def with_tick(self, unit: str | None) -> "Results":
        """Take the user's word for the tick, unless the record says otherwise."""
        if Tick(unit).unit and self.tick not in (None, unit):
            raise DefinitionError(f"The times of {self.name} are in {self.tick!r}, not {unit!r}. Leave the unit out.")
        return replace(self, given_tick=unit)


def stored_results(prefix: str, warehouse: str | os.PathLike[str] | None = None, spark: Any = None) -> Results:
    """Open the gold tables `catalog.schema.prefix`."""
    config = SinkConfig(*split_name(prefix, "catalog.schema.prefix"))
    return results_in(Gold(engine_for(spark, warehouse), config), spark, warehouse)


def results_in(gold: Gold, spark: Any, warehouse: str | os.PathLike[str] | None) -> Results:
    record, state = gold.read_state()
    if record is None or state is None:
        return _unrecorded(gold)
    if not state.is_settled:
        raise DataError(
            f"A run is writing {gold.config}_*, or stopped before it had finished, so the tables may not agree with "
            "each other. Wait for it, or run the report again."
        )
    # A table that the report no longer uses is empty, but for the rows of kept containers.
    used = {
        name: one.snapshot for name, one in state.tables.items() if one.snapshot and (state.kept or one.layout != EMPTY)
    }
    now = gold.pins(used)
    versions = {name: _version(gold, name, snapshot, now.get(name)) for name, snapshot in used.items()}
    reader = rebuilt_reader(state.description, spark, warehouse)
    return Results(
        state.report_name,
        gold.engine,
        list(versions),
        lambda table: gold.scan(table, versions[table]),
        state,
        str(gold.config),
        _last_write(gold, STATE_TABLE, record.version),
        reader and PinnedSilver(*reader, spark, state),
        notes=_notes_on_kept(state.kept_ids),
    )


def _notes_on_kept(kept: Sequence[str]) -> list[str]:
    note = (
        f"Gold keeps the results of {len(kept):,} container{'s' * (len(kept) > 1)} ({listing(kept, 5)}) that silver "
        "lacks. They are as earlier runs computed them, and have no traces."
    )
    return [note] if kept else []


def _version(gold: Gold, table: str, then: Snapshot, now: Snapshot | None) -> int:
    """Return a version that holds what the run wrote."""
    if now is None or not is_same_table(then, now):
        raise DataError(f"{gold.name(table)} was dropped or replaced after the last run. Run the report again.")
    try:
        return version_to_read(gold.engine, gold.name(table), then, now)
    except StorageError:
        return then.version


def _unrecorded(gold: Gold) -> Results:
    pins = gold.pins(USUAL_TABLES)
    if MEASUREMENTS not in pins:
        folder = gold.engine.folder(gold.name(MEASUREMENTS))
        beside = folder.parent.glob(f"*_{MEASUREMENTS}") if folder else ()
        prefixes = [path.name.removesuffix(f"_{MEASUREMENTS}") for path in beside]
        hint = suggest(gold.config.table_prefix, prefixes) if prefixes else "Check the warehouse, or run the report."
        raise TableNotFoundError(f"There are no gold tables {gold.config}_*. {hint}")
    versions = {name: snapshot.version if snapshot else None for name, snapshot in pins.items()}
    return Results(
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
