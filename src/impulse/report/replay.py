"""Reading channels again, from the silver versions that a run read."""

import copy
import operator
import os
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, TypeAlias

import pyarrow as pa

from impulse.engines.protocol import Id, Snapshot
from impulse.errors import DataError, StorageError, TableNotFoundError
from impulse.expr import TagSelector, TimeSeriesExpression, TimeSeriesSelector
from impulse.query.cells import Cell
from impulse.query.config import RawEncoder, SolverConfig
from impulse.query.db import MeasurementDB, MeasurementDBConfig
from impulse.query.rows import Container
from impulse.query.solver import DefaultSolver, QuerySolver
from impulse.series import SeriesValueType

Window: TypeAlias = tuple[int | float, int | float]
Cutter: TypeAlias = Callable[[Sequence[Any], Window], Any]  # From a container's series to what is wanted of a window.


def rebuilt_reader(
    description: Mapping[str, Any], spark: Any, warehouse: str | os.PathLike[str] | None
) -> tuple[MeasurementDB, QuerySolver] | None:
    """Return a DB and a solver like those of the run, unless it had custom ones."""
    if not (reading := description.get("reading")):
        return None
    config = MeasurementDBConfig(**description["source"], table_locations="unity_catalog", warehouse=warehouse)
    raw, encoder = reading["data_type"] == "RAW", reading["raw_encoder"] or RawEncoder.RLE
    settings = SolverConfig.from_dict(reading["solver_config"])
    return MeasurementDB(config), DefaultSolver(spark, settings, raw, reading["drop_implausible_data"], encoder)


def selector_of(channel: Mapping[str, Any]) -> TimeSeriesExpression:
    """Return the selector for a channel as the run record describes it."""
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
class Replay:
    db: MeasurementDB
    solver: QuerySolver
    spark: Any
    sources: Mapping[str, Snapshot | None]

    @cached_property
    def _now(self) -> dict[str, Snapshot | None]:
        found = {}
        for uri in self.sources:
            try:
                found[uri] = self.db.access.engine(self.spark).pin(uri)
            except (TableNotFoundError, StorageError):
                found[uri] = None
        return found

    def changed_sources(self) -> list[str]:
        """Return the tables whose rows are no longer those that the run read."""
        return [uri for uri, then in self.sources.items() if then and self._has_changed(uri, then)]

    def _has_changed(self, uri: str, then: Snapshot) -> bool:
        if (now := self._now[uri]) is None or now == then:
            return False
        return not _descends(now, then) or bool(self.db.access.engine(self.spark).changes(uri, then, now, None))

    @cached_property
    def pinned_db(self) -> MeasurementDB:
        """The DB as the run saw it. Raises `DataError` if that cannot be had."""
        versions = {}
        for uri, then in self.sources.items():
            if then is None:
                raise DataError(f"{uri} has no versions, so the rows that the run read cannot be told from later ones.")
            if (now := self._now[uri]) is None or not _descends(now, then):
                raise DataError(f"Version {then.version} of {uri}, which the run read, is not at hand.")
            versions[uri] = then.version if self._has_changed(uri, then) else now.version
        db = copy.copy(self.db)
        db.config = copy.copy(db.config)
        db.config.pinned_versions = versions
        return db

    def cut(
        self, channels: Sequence[TimeSeriesExpression], windows: Mapping[Id, Sequence[Window]], cutter: Cutter
    ) -> dict[Id, list[Any]]:
        """Return what `cutter` makes of each window. It runs where the samples are."""
        query, cell = self.pinned_db.query, _Cuts(channels, windows, cutter)
        query.where(reduce(operator.or_, (query.metric("container_id") == one for one in windows))).select(cell)
        silver, solver = query._open(self.spark, self.solver, None)
        rows = silver.collect(query._solve(silver, solver)[0])
        return {one: pickle.loads(cuts) for one, cuts in rows.select("container_id", cell.name).rows()}


def _descends(now: Snapshot, then: Snapshot) -> bool:
    return now.table_id == then.table_id and now.version >= then.version


class _Cuts(Cell):
    """The bytes never leave the one call that makes and reads them."""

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
