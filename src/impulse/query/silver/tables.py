"""The silver tables as one query sees them: renamed, scoped, checked, and each opened once."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Final

import polars as pl

from impulse.engines.protocol import Frame
from impulse.errors import DataError
from impulse.query.config import SolverConfig
from impulse.query.silver.frames import FrameConverter
from impulse.query.silver.table import ANY, ID, NUMBER, SCALAR, TEXT, Accepts, SilverTable, is_text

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


class Silver:
    """Opens each silver table when it is first asked for, and keeps it.

    With `given_containers`, that frame is read in place of container_metrics.
    """

    def __init__(
        self, db: "MeasurementDB", spark: Any, config: SolverConfig, given_containers: Frame | None = None
    ) -> None:
        self.db: Final = db
        self.spark: Final = spark
        self.config: Final = config
        self.given_containers: Final = given_containers
        self.engine: Final = db.access.engine(spark)
        self._frames = FrameConverter(self.engine, spark)
        self._opened: dict[str, tuple[SilverTable, frozenset[str]]] = {}

    def uri(self, name: str) -> str:
        return getattr(self.db.config, TABLE_SETTINGS[name]) or ""

    def has(self, name: str) -> bool:
        return self.db.has_poi_channels() if name == "poi_channels" else bool(self.uri(name))

    def unscoped(self, name: str) -> SilverTable:
        """Return a table renamed, but with every row."""
        return self._open(name)[0]

    def origins(self, name: str) -> frozenset[str]:
        """Return the stored tables behind a silver table. For a custom DB's, this needs a DB from `copy_db`."""
        return self._open(name)[1]

    def _open(self, name: str) -> tuple[SilverTable, frozenset[str]]:
        if name not in self._opened:
            given = self.given_containers if name == "container_metrics" else None
            frame, read = self.db.access.traced(lambda: getattr(self.db, name)(self.spark) if given is None else given)
            frame = self.native(frame)
            label = f"{name} ({self.uri(name)})" if self.uri(name) not in ("", name) else name
            table = SilverTable.of(
                label, frame, self.engine.schema(frame), getattr(self.config, name).column_name_mapping
            )
            table.require(_COLUMNS[name])
            self._opened[name] = table, frozenset({*read, self.uri(name)} - {""})
            self._check_ids(name, table)
        return self._opened[name]

    def _check_ids(self, name: str, table: SilverTable) -> None:
        for column, home in ID_HOMES.items():
            if column in _COLUMNS[name] and is_text(table.type(column)) != is_text(self.unscoped(home).type(column)):
                other = self.unscoped(home)
                raise DataError(
                    f"{column} is of type {table.type(column)} in {table.label}, but {other.type(column)} in "
                    f"{other.label}. It must be an integer in all tables, or a string in all."
                )

    def table(self, name: str) -> SilverTable:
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

    def rows(self, table: SilverTable) -> pl.DataFrame:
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
