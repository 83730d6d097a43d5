"""A schema's tables as one call reads them: at their latest versions, and with the settings of a report."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import narwhals as nw
import polars as pl

from impulse.engines.protocol import Frame, Id, Snapshot
from impulse.errors import DataError, DefinitionError, OperandError, listing
from impulse.expr import MetricOp, MetricSelector, TagOp, TimeSeriesSelector
from impulse.ingestion.catalog import with_usual_columns
from impulse.query.adhoc.cells import Cell
from impulse.query.builder import QueryBuilder
from impulse.query.db import MeasurementDB
from impulse.query.planning.containers import tick_of
from impulse.query.planning.context import StageContext
from impulse.query.silver.table import find_column
from impulse.query.silver.tables import CHANNEL_KEY, Silver
from impulse.report.command_context import CommandContext
from impulse.report.short_form import configure
from impulse.report.source import ConfiguredSource
from impulse.series.ticks import Tick
from impulse.series.value_texts import texts_from_json

_NAMING = ("channel_name", "group", "unit", "value_type")
_BY_CONTAINER = ("container_metrics", "container_tags", "channel_metrics", "channel_tags", "channels", "poi_channels")


class OpenSchema(ConfiguredSource):
    """A schema with the settings to read it by. Each reading sees the tables as they are then."""

    def __init__(
        self,
        name: str,
        spark: Any,
        warehouse: str | os.PathLike[str] | None,
        time_unit: str | None,
        config: Mapping[str, Any],
    ) -> None:
        if not isinstance(name, str):
            raise OperandError(f'open() takes a schema such as "fleet.silver", not {type(name).__name__}.')
        if isinstance(spark, str | Mapping | os.PathLike):
            raise OperandError("The second argument of open() is the Spark session. Name warehouse= and config=.")
        if not isinstance(config, Mapping):
            raise OperandError(f"config takes a dict with keys of a report's config, not {type(config).__name__}.")

        self.name = name
        spark, warehouse = CommandContext.current().place(spark, warehouse)
        self._open(spark, None, warehouse, *configure(name, None, _with_unit(config, time_unit)))
        if "query_engine" not in config and self._holds_readings():
            raw = {**config, "query_engine": {"data_type": "RAW"}}
            self._open(spark, None, warehouse, *configure(name, None, _with_unit(raw, time_unit)))
        self.selectors = self.query()

    def _holds_readings(self) -> bool:
        db, spark = self.query().db, self.spark
        columns = {name.casefold() for name in db.access.engine(spark).schema(db.channels(spark)).names}
        return "timestamp" in columns and "tstart" not in columns

    def query(self) -> QueryBuilder:
        self._find_tables()  # Some may have been written since.
        return self.db.access.copy_db().query.where(*self._configured_filters())

    def read(self, *conditions: TagOp | MetricOp) -> "SilverReading":
        query = self.query().where(*conditions)
        query.db.pin_versions(self.spark)
        return SilverReading(self, query.db, query.filters)

    def read_one(self, container_id: Id) -> "SilverReading":
        reading = self.read(MetricSelector("container_id") == container_id)
        if reading.containers.is_empty():
            raise DataError(f"{self.name} no longer has the container {container_id!r}.")
        return reading


def _with_unit(config: Mapping[str, Any], time_unit: str | None) -> Mapping[str, Any]:
    if time_unit is None:
        return config
    engine = config.get("query_engine") or {}
    solver = engine.get("solver_config") or {}
    if solver.get("channel_time_unit"):
        raise DefinitionError("time_unit and the config's channel_time_unit are the same setting. Give one of them.")
    solver = {**solver, "channel_time_unit": Tick(time_unit).unit}  # Tick refuses an unknown unit.
    return {**config, "query_engine": {**engine, "solver_config": solver}}


class SilverReading:
    """The containers that meet some conditions, and their channels, all at one version of the tables."""

    def __init__(
        self, schema: OpenSchema, db: MeasurementDB, conditions: Sequence[TagOp | MetricOp], given: Frame | None = None
    ) -> None:
        self.name, self.selectors = schema.name, schema.selectors
        self._schema, self._db, self._conditions = schema, db, conditions
        self._spark, self._solver = schema.spark, schema.solver
        self.settings = self._solver.config
        self._silver = Silver(db, self._spark, self.settings, given)

    def _query(self) -> QueryBuilder:
        return self._db.query.where(*self._conditions)

    def narrowed(self, container_id: Id) -> "SilverReading":
        """Return the reading of one of its containers, at the same versions."""
        is_it = MetricSelector("container_id") == container_id
        return SilverReading(self._schema, self._db, [*self._conditions, is_it])

    def among(self, container_ids: Iterable[Id]) -> "SilverReading":
        """Return the reading of those of its containers that have these ids, at the same versions."""
        if isinstance(container_ids, str) or not isinstance(container_ids, Iterable):
            raise OperandError(f"recordings takes a list of container ids, not {type(container_ids).__name__}.")
        ids, known = list(container_ids), set(self._silver.containers["container_id"])
        if unknown := [one for one in ids if one not in known]:
            raise DataError(f"{self.name} has no recording with the container_id {listing(unknown, 5)}.")
        column = self._silver.unscoped("container_metrics").stored_names["container_id"]
        rows = nw.from_native(self._silver.native(self._db.container_metrics(self._spark)))
        given = rows.filter(nw.col(column).is_in(ids) if ids else nw.col(column).is_null()).to_native()
        return SilverReading(self._schema, self._db, self._conditions, given)

    @cached_property
    def snapshots(self) -> dict[str, Snapshot | None]:
        """The version of each table, or None if it has none."""
        return {uri: self._db.access.snapshot(self._spark, uri) for uri in self._db.config.configured_table_uris()}

    def has_changed(self, container_id: Id, since: Mapping[str, Snapshot | None]) -> bool:
        """Tell whether anything that decides a container's signals may differ from what it was at those versions."""
        if not since or since.keys() != self.snapshots.keys():
            return True
        plain = {self._silver.uri(name): name for name in _BY_CONTAINER if type(self._db) is MeasurementDB}
        for uri, now in self.snapshots.items():
            if now is None or (then := since[uri]) is None:
                return True
            if now != then:
                column = self._silver.unscoped(plain[uri]).stored_names["container_id"] if uri in plain else None
                changed = self._silver.engine.changes(uri, then, now, column).containers
                if changed is None or container_id in changed:
                    return True
        return False

    @cached_property
    def containers(self) -> pl.DataFrame:
        """The rows of container_metrics, sorted by id."""
        with StageContext(self._silver).active():
            tagged = self._solver.filter_container_tags(self._spark, query := self._query())
            rows = self._solver.filter_container_metrics(self._spark, query, tagged)
        return self._silver.collect(rows).sort("container_id")

    def tags(self) -> pl.DataFrame:
        """Return `container_id`, `key` and `value`."""
        if self._silver.has("container_tags"):
            return self._silver.container_tags.drop_nulls()
        return self.containers.clear().select("container_id", key=pl.lit(""), value=pl.lit(""))

    def containers_with_tags(self) -> pl.DataFrame:
        rows, tags = self.containers, self.tags()
        keys = [key for key in tags["key"].unique().sort() if not find_column(key, rows.columns)]  # Ingest stores both.
        texts = tags.filter(pl.col("key").is_in(keys)).group_by("container_id", "key")
        texts_of = texts.agg(pl.col("value").unique().sort().str.join(", ")).partition_by("key", as_dict=True)
        ids = rows.select("container_id")
        columns = (ids.join(texts_of[key,], on="container_id", how="left", maintain_order="left") for key in keys)
        return rows.hstack([column["value"].alias(key) for key, column in zip(keys, columns, strict=True)])

    @cached_property
    def time_unit(self) -> str:
        if (unit := tick_of(self._silver, self.containers).unit) is None:
            raise DataError(
                f"{self.name} does not say what its timestamps count, since container_metrics has no time_unit. Give "
                '"s", "ms", "us" or "ns", as time_unit= to impulse.open or as --time-unit to the command.'
            )
        return unit

    @cached_property
    def _channels(self) -> nw.LazyFrame[Any]:
        """A row per container and channel, still on the engine. Where there are channel tags, they name it."""
        table = self._silver.table("channel_metrics")
        texts = {
            name: (table.col(name) if table.has(name) else nw.lit(None)).cast(nw.String)
            for name in (*_NAMING, "value_texts")
        }
        numbers = {name: table.col(name) for name in ("sample_count", "min", "max") if table.has(name)}
        frame = table.frame.select(*CHANNEL_KEY, **texts, **numbers)
        for name in _NAMING if self._silver.has("channel_tags") else ():
            tags = self._silver.table("channel_tags").frame.filter(nw.col("key").cast(nw.String) == name)
            tags = tags.select(*CHANNEL_KEY, tag=nw.col("value").cast(nw.String)).unique()
            frame = frame.join(tags, on=CHANNEL_KEY, how="left").with_columns(nw.coalesce("tag", name).alias(name))
            frame = frame.drop("tag")
        return frame

    def _of_containers(self, frame: nw.LazyFrame[Any]) -> nw.LazyFrame[Any]:
        if len(ids := self.containers.select("container_id")) == 1:  # A filter lets the engine skip files.
            return frame.filter(nw.col("container_id") == nw.lit(ids.item()))
        return frame.join(nw.from_native(self._silver.frame(ids)), on="container_id", how="semi")

    @cached_property
    def channels(self) -> pl.DataFrame:
        """A row per container and channel."""
        return with_usual_columns(self._silver.collect(self._of_containers(self._channels))).unique().sort(CHANNEL_KEY)

    def channel_totals(self) -> pl.DataFrame:
        if len(self.channels) and self.channels["channel_name"].is_null().all():
            columns = listing(self._silver.table("channel_metrics").stored_names)
            raise DataError(f"{self.name} has no column or tag 'channel_name'. channel_metrics has {columns}.")
        totals = self.channels.group_by(_NAMING).agg(
            containers=pl.col("container_id").n_unique(),
            sample_count=pl.when(pl.col("sample_count").count() > 0).then(pl.col("sample_count").sum()),
            min=pl.col("min").min(),
            max=pl.col("max").max(),
            texts=pl.col("value_texts").drop_nulls().unique(maintain_order=True),
        )
        totals = totals.with_columns(
            texts=pl.Series(map(_texts_of, totals["texts"].to_list()), dtype=pl.List(pl.String))
        )
        return totals.sort(pl.col("channel_name").str.to_lowercase(), *_NAMING)

    @cached_property
    def channel_names(self) -> dict[str, bool]:
        """The names in all of silver, each with whether it is read as points. In one container, its channel decides."""
        has_readings = (
            nw.col("sample_count") != 0 if "sample_count" in self._channels.collect_schema() else nw.lit(True)
        )
        kinds = self._channels.select(
            "channel_name", "value_type", is_held=~nw.col("value_texts").is_null(), has_readings=has_readings
        )
        names = _are_points(self._silver.collect(kinds.unique()))
        if len(self.containers) != 1:
            return names
        own = self.channels.with_columns(is_held=pl.col("value_texts").is_not_null(), has_readings=True)
        return names | _are_points(own)

    def units(self, selectors: Sequence[TimeSeriesSelector]) -> dict[int, str | None]:
        """Return by `selector_id` the unit of each selector that finds a channel. It is meant for one container."""
        direct, aliased = ([one for one in selectors if one.uses_alias == wanted] for wanted in (False, True))
        solver, tables, ids = self._solver, (self._spark, self._db), self._silver.frame(self.containers)
        with StageContext(self._silver).active():
            found = [solver.filter_channel_metrics(*tables, solver.filter_channel_tags(*tables, ids, direct), direct)]
            found += [solver.filter_aliased_channel_metrics(*tables, ids, aliased)] if aliased else []
        stored = dict(self.channels["channel_id", "unit"].rows())
        return {
            selector: row.get("target_unit") or stored.get(row["channel_id"])
            for frame in found
            for row in self._silver.collect(frame).iter_rows(named=True)
            for selector in row["selector_ids"]
        }

    def sample_bounds(self) -> tuple[Any, Any]:
        """Return the first and the last time among the containers' samples, in ticks."""
        table = self._silver.table("channels")
        first, last = ("tstart", "tend") if table.has("tstart") else ("timestamp", "timestamp")
        bounds = self._of_containers(table.frame).select(first=nw.col(first).min(), last=nw.col(last).max())
        return self._silver.collect(bounds).row(0)

    def solve(self, cells: Sequence[Cell]) -> pl.DataFrame:
        """Return a row per container. The engine takes the containers in turn, and only the cells come back."""
        query = self._query().select(*cells)
        return self._silver.collect(query.solve(self._spark, None, self._silver.given_containers))


def _are_points(channels: pl.DataFrame) -> dict[str, bool]:
    """Text is read as states, unless a container has it as points only."""
    held = pl.col("is_held")
    is_points = pl.col("value_type").eq_missing("string").all() & (~held.any() | (~held & pl.col("has_readings")).any())
    return dict(channels.drop_nulls("channel_name").group_by("channel_name").agg(is_points).rows())


def _texts_of(tables: Sequence[str]) -> list[str] | None:
    return list({text: None for table in tables for text in texts_from_json(table).names}) or None
