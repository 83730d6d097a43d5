"""The silver tables as one query sees them: renamed, scoped, checked, and each opened once."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from impulse.engines.protocol import Frame, Staging
from impulse.errors import DataError
from impulse.query.config import SolverConfig
from impulse.query.frames import Frames
from impulse.query.table import ANY, ID, NUMBER, SCALAR, TEXT, Accepts, Table, is_text

if TYPE_CHECKING:
    from impulse.query.db import MeasurementDB

TABLE_SETTINGS = {
    "container_tags": "container_tags_table",
    "container_metrics": "container_metrics_table",
    "channel_tags": "channel_tags_table",
    "channel_metrics": "channel_metrics_table",
    "channels": "channels_uri",
    "poi_channels": "poi_channels_uri",
    "channel_mapping": "channel_mapping_table",
    "unit_conversion": "unit_conversion_table",
}
REQUIRED_TABLES = ("container_metrics", "channel_metrics", "channels")
ID_HOMES = {"container_id": "container_metrics", "channel_id": "channel_metrics"}  # The tables that list the ids.
CHANNEL_KEY = list(ID_HOMES)

_PROJECT_TABLES = ("container_metrics", "container_tags", "channel_mapping")
_CHANNEL: dict[str, Accepts] = {"container_id": ID, "channel_id": ID}
_COLUMNS: dict[str, dict[str, Accepts]] = {
    "container_tags": {"container_id": ID, "key": TEXT, "value": SCALAR},
    "container_metrics": {"container_id": ID},
    "channel_tags": _CHANNEL | {"key": TEXT, "value": SCALAR},
    "channel_metrics": _CHANNEL,
    "channels": _CHANNEL,
    "poi_channels": _CHANNEL,
    "channel_mapping": {"channel_alias": ANY},
    "unit_conversion": {"group_id": SCALAR, "unit": TEXT, "conversion_factor": NUMBER},
}
_current: ContextVar["Silver | None"] = ContextVar("silver", default=None)


class Silver:
    """What the solver's stages share. Their signatures are fixed, so they find it with `Silver.of`."""

    def __init__(self, db: "MeasurementDB", spark: Any, config: SolverConfig, stand_in: Frame | None = None) -> None:
        self.db, self.spark, self.config, self.stand_in = db, spark, config, stand_in
        self.engine = db.access.engine(spark)
        self._frames = Frames(self.engine, spark)
        self.population: pl.DataFrame | None = None
        self.max_containers: int | None = None  # A report sets this and the next, for every evaluation of its pass.
        self.staging: Staging | None = None
        self.for_pandas = False  # Whether the result is on its way to `toPandas`.
        self.checked = False  # Whether the selectors are known to match something, as in a report's later batches.
        self.channel_rows: list[pl.DataFrame] = []  # The rows of channel_metrics that were matched.
        self.origins: dict[str, set[str]] = {}  # The stored tables behind each silver table.
        self._unscoped: dict[str, Table] = {}

    @classmethod
    def of(cls, db: "MeasurementDB", spark: Any, config: SolverConfig) -> "Silver":
        current = _current.get()
        return current if current and current.db is db and current.config is config else cls(db, spark, config)

    @contextmanager
    def shared(self) -> Iterator["Silver"]:
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)

    def uri(self, name: str) -> str:
        return getattr(self.db.config, TABLE_SETTINGS[name]) or ""

    def has(self, name: str) -> bool:
        return self.db.has_poi_channels() if name == "poi_channels" else bool(self.uri(name))

    def unscoped(self, name: str) -> Table:
        """Return a table renamed, but with every row."""
        if name not in self._unscoped:
            self.db.access.tables_read.clear()
            given = self.stand_in if name == "container_metrics" else None
            frame = self.native(getattr(self.db, name)(self.spark) if given is None else given)
            self.origins[name] = {*self.db.access.tables_read, self.uri(name)} - {""}
            label = f"{name} ({self.uri(name)})" if self.uri(name) not in ("", name) else name
            table = Table.of(label, frame, self.engine.schema(frame), getattr(self.config, name).column_name_mapping)
            table.require(_COLUMNS[name])
            self._unscoped[name] = table
            self._check_ids(name, table)
        return self._unscoped[name]

    def _check_ids(self, name: str, table: Table) -> None:
        for column, home in ID_HOMES.items():
            if column in _COLUMNS[name] and is_text(table.type(column)) != is_text(self.unscoped(home).type(column)):
                other = self.unscoped(home)
                raise DataError(
                    f"{column} is of type {table.type(column)} in {table.label}, but {other.type(column)} in "
                    f"{other.label}. It must be an integer in all tables, or a string in all."
                )

    def table(self, name: str) -> Table:
        table = self.unscoped(name)
        if self.config.project_id is not None and name in _PROJECT_TABLES:
            if table.has("project_id"):
                table = table.where("project_id", self.config.project_id, "project_id")
            elif not any(self.has(other) and self.unscoped(other).has("project_id") for other in _PROJECT_TABLES):
                raise DataError(f"project_id is set, but none of {', '.join(_PROJECT_TABLES)} has such a column.")
        for column, text in getattr(self.config, name).filters.items():
            table = table.where(column, text, "the filter")
        return table

    def native(self, frame: Any) -> Frame:
        return self._frames.native(frame)

    def collect(self, frame: Any) -> pl.DataFrame:
        return self._frames.collect(frame)

    def frame(self, rows: pl.DataFrame) -> Frame:
        return self._frames.of(rows)

    def rows(self, table: Table) -> pl.DataFrame:
        """Return the rows of a metadata table, under its internal column names."""
        return pl.DataFrame(self.engine.to_arrow(table.frame.to_native()).rename_columns(table.arrow_schema.names))

    @cached_property
    def containers(self) -> pl.DataFrame:
        table = self.table("container_metrics")
        rows = self.rows(table)
        if rows["container_id"].has_nulls():
            raise DataError(f"{table.label} has a row without a container_id. Give it one, or delete it.")
        return rows

    @cached_property
    def container_tags(self) -> pl.DataFrame:
        """The tags of the listed containers, as text."""
        rows = self.rows(self.table("container_tags").select("container_id", "key", "value"))
        return rows.cast({"key": pl.String, "value": pl.String}).join(self.containers, on="container_id", how="semi")
