"""Reading channels again, from the silver versions that a run read."""

import operator
import os
import pickle
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, TypeAlias, TypeVar

import polars as pl
import pyarrow as pa

from impulse.engines.protocol import Engine, Id, Snapshot
from impulse.errors import DataError, ImpulseWarning, StorageError, TableNotFoundError
from impulse.expr import MetricSelector, Program, TagSelector, TimeSeriesExpression, TimeSeriesSelector
from impulse.expr.formula import parse
from impulse.gold.container_hashes import container_states
from impulse.gold.freshness import channel_comparison, has_same_rows, is_same_table, sample_changes, version_to_read
from impulse.gold.record import RunState
from impulse.query.adhoc.cells import Cell
from impulse.query.builder import QueryBuilder
from impulse.query.config import RawEncoder, SolverConfig
from impulse.query.db import MeasurementDB, MeasurementDBConfig
from impulse.query.evaluation.rows import Container
from impulse.query.planning.context import QueryOptions
from impulse.query.planning.plan import QueryPlan, make_plan, run_stages
from impulse.query.silver.tables import Silver
from impulse.query.solver import DefaultSolver, QuerySolver
from impulse.series import SeriesValueType

T = TypeVar("T")
Window: TypeAlias = tuple[int | float, int | float]
Cutter: TypeAlias = Callable[[Sequence[Any], Window], Any]  # From a container's series to what is wanted of a window.


def rebuilt_reader(
    description: Mapping[str, Any], spark: Any, warehouse: str | os.PathLike[str] | None
) -> tuple[MeasurementDB, QuerySolver] | None:
    """Return a DB and a solver like those of the run, unless it had custom ones."""
    if not (reading := description.get("reading")):
        return None
    config = MeasurementDBConfig(**description["source"], table_locations="unity_catalog", warehouse=warehouse)
    config.direct_reads = description.get("direct_reads")  # Traces must not go around a catalog if the run did not.
    raw, encoder = reading["data_type"] == "RAW", reading["raw_encoder"] or RawEncoder.RLE
    settings = SolverConfig.from_dict(reading["solver_config"])
    return MeasurementDB(config), DefaultSolver(spark, settings, raw, reading["drop_implausible_data"], encoder)


def can_be_read(channel: Mapping[str, Any]) -> bool:
    """Tell whether the run record says enough of a channel for `selector_of`."""
    return bool(channel["selectors"]) or "formula" in channel


def selector_of(channel: Mapping[str, Any]) -> TimeSeriesExpression:
    """Return the selector for a channel as the run record describes it."""
    if "formula" in channel:
        return parse(channel["formula"])
    first, *others = (
        TimeSeriesSelector(
            reduce(operator.and_, (TagSelector(key) == text for key, text in one["keywords"])),
            one["alias"],
            value_type=one["points"] and SeriesValueType(one["points"]),
        )
        for one in channel["selectors"]
    )
    return first.with_alias(*others) if others else first


@dataclass(frozen=True)
class PinnedSilver:
    """Silver as a run saw it, for reading traces and cuts afterwards."""

    db: MeasurementDB
    solver: QuerySolver
    spark: Any
    state: RunState

    @property
    def _engine(self) -> Engine:
        return self.db.access.engine(self.spark)

    @cached_property
    def _now(self) -> dict[str, Snapshot | None]:
        found = {}
        for uri in self.state.sources:
            try:
                found[uri] = self._engine.pin(uri)
            except (TableNotFoundError, StorageError):
                found[uri] = None
        return found

    def changed_sources(self) -> list[str]:
        """Return the tables whose rows are no longer those that the run read."""
        return [
            uri
            for uri, then in self.state.sources.items()
            if then and self._now[uri] and not has_same_rows(self._engine, uri, then, self._now[uri])
        ]

    @cached_property
    def pinned_db(self) -> MeasurementDB:
        """The DB as the run saw it. Raises `DataError` if that cannot be had."""
        versions = {}
        for uri, then in self.state.sources.items():
            if then is None:
                raise DataError(f"{uri} has no versions, so the rows that the run read cannot be told from later ones.")
            if (now := self._now[uri]) is None or not is_same_table(then, now):
                raise DataError(f"Version {then.version} of {uri}, which the run read, is not at hand.")
            versions[uri] = version_to_read(self._engine, uri, then, now)
        return self.db.access.copy_db(versions)

    @cached_property
    def _latest_db(self) -> MeasurementDB:
        return self.pinned_db.access.copy_db({uri: now.version for uri, now in self._now.items() if now})

    def _read(self, read: Callable[[MeasurementDB], T]) -> T:
        """Read the run's versions of silver, or the latest ones if those have been vacuumed."""
        pinned = self.pinned_db
        try:
            return read(pinned)
        except Exception:  # Each engine and catalog has its own errors for that. Any other fault comes up again.
            if pinned.config.pinned_versions == self._latest_db.config.pinned_versions:
                raise
        return read(self._latest_db)

    def containers(self) -> pl.DataFrame:
        """Return the rows of container_metrics."""
        return self._read(lambda db: Silver(db, self.spark, self.solver.config).containers)

    def cut(
        self, channels: Sequence[TimeSeriesExpression], windows: Mapping[Id, Sequence[Window]], cutter: Cutter
    ) -> dict[Id, list[Any]]:
        """Return what `cutter` makes of each window, without the containers whose samples of then are gone.

        It runs where the samples are.
        """
        cell = _Cuts(channels, windows, cutter)

        def read(db: MeasurementDB) -> dict[Id, list[Any]]:
            ids = [one for one in windows if str(one) in self.state.containers]
            if ids and db is not self.pinned_db:
                ids = self._unchanged(_among(db, ids), channels)
            if not ids:
                return {}
            query = _among(db, ids).select(cell)
            silver, solver = query._open(self.spark, self.solver, None)
            with warnings.catch_warnings(action="ignore", category=ImpulseWarning):  # The run has given them.
                rows = silver.collect(query._solve(silver, solver)[0])
            return {one: pickle.loads(cuts) for one, cuts in rows.select("container_id", cell.name).rows()}

        return self._read(read)

    def _unchanged(self, query: QueryBuilder, channels: Sequence[TimeSeriesExpression]) -> list[Id]:
        """Return those of the query's containers whose channels are still the ones that the run read."""
        silver, inputs = Silver(query.db, self.spark, self.solver.config), Program(channels).inputs
        options = QueryOptions(check_selectors=False)  # A channel may have left silver with its container.
        found = run_stages(silver, self.solver, query, inputs)
        plan = make_plan(silver, self.solver, found, inputs, options, strict=False)
        ids = [one.selector_id for one in inputs]
        states, rewritten = container_states(plan, ids), self._rewritten(plan)
        same_channels = channel_comparison(self.state.inputs, ids)

        def is_same(key: str) -> bool:
            then, now = self.state.containers[key], states[key]
            if not same_channels(then, now):
                return False
            if rewritten is not None:
                return key not in rewritten
            # No log tells. But an ingest that changes a container's samples changes the hash among its metrics too.
            return "file_hash" in plan.population.columns and then.fingerprint == now.fingerprint

        return [one for one in plan.population["container_id"] if is_same(str(one))]

    def _rewritten(self, plan: QueryPlan) -> set[str] | None:
        """Return the containers whose samples have changed since the run, or None if the logs do not tell."""
        found = set[str]()
        for table in sample_changes(plan, self.state.sources, self._now):
            if table.changes is None or table.changes.containers is None:
                return None
            found.update(map(str, table.changes.containers))
        return found


def _among(db: MeasurementDB, containers: Sequence[Id]) -> QueryBuilder:
    return db.query.where(reduce(operator.or_, (MetricSelector("container_id") == one for one in containers)))


class _Cuts(Cell):
    """A container's cuts, pickled. That is safe, since they are unpickled in the same call and never stored."""

    name, type = "cuts", pa.binary()

    def __init__(
        self, channels: Sequence[TimeSeriesExpression], windows: Mapping[Id, Sequence[Window]], cutter: Cutter
    ) -> None:
        self._channels, self._windows, self._cutter = channels, windows, cutter

    def expressions(self) -> Sequence[TimeSeriesExpression]:
        return self._channels

    def value(self, container: Container, values: Sequence[Any]) -> pa.Array:
        cuts = [self._cutter(values, window) for window in self._windows.get(container.id, ())]
        return pa.array([pickle.dumps(cuts)], self.type)
