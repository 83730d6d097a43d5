"""The layer between stored tables and everything that reads them."""

import os
from collections.abc import Mapping
from typing import Any

from impulse.engines.protocol import Frame
from impulse.errors import DefinitionError, OperandError, suggest
from impulse.query.access import Access
from impulse.query.builder import QueryBuilder
from impulse.query.silver.tables import REQUIRED_TABLES, TABLE_SETTINGS

_LOCATIONS = ("external_locations", "unity_catalog", "debug")


class MeasurementDBConfig:
    """Names the silver tables: by path, as `catalog.schema.table`, or as keys of `debug_tables`.

    `direct_reads` is as in a report's `query_engine`.
    """

    def __init__(
        self,
        container_tags_table: str | None = None,
        container_metrics_table: str | None = None,
        channel_tags_table: str | None = None,
        channel_metrics_table: str | None = None,
        channels_uri: str | None = None,
        poi_channels_uri: str | None = None,
        channel_mapping_table: str | None = None,
        unit_conversion_table: str | None = None,
        table_locations: str = "external_locations",
        *,
        warehouse: str | os.PathLike[str] | None = None,
        direct_reads: bool | None = None,
    ) -> None:
        if table_locations not in _LOCATIONS:
            raise DefinitionError(
                f"Unknown table_locations {table_locations!r}. {suggest(table_locations, _LOCATIONS)}"
            )
        self.container_tags_table = container_tags_table
        self.container_metrics_table = container_metrics_table
        self.channel_tags_table = channel_tags_table
        self.channel_metrics_table = channel_metrics_table
        self.channels_uri = channels_uri
        self.poi_channels_uri = poi_channels_uri
        self.channel_mapping_table = channel_mapping_table
        self.unit_conversion_table = unit_conversion_table
        self.table_locations = table_locations
        self.warehouse = warehouse
        self.direct_reads = direct_reads
        self.debug_tables: Mapping[str, Any] | None = None
        self.pinned_versions: dict[str, int] = {}

    def configured_table_uris(self) -> list[str]:
        """Return the tables to pin. A subclass adds its own."""
        return [uri for setting in TABLE_SETTINGS.values() if (uri := getattr(self, setting))]

    @staticmethod
    def for_unity_catalog(
        catalog_name: str,
        core_schema_name: str = "core",
        channel_mapping_table: str | None = None,
        unit_conversion_table: str | None = None,
        poi_channels_uri: str | None = None,
        *,
        warehouse: str | os.PathLike[str] | None = None,
        direct_reads: bool | None = None,
    ) -> "MeasurementDBConfig":
        """Name the three required tables and both tag tables as `{catalog}.{schema}.{table}`."""
        tables = (*REQUIRED_TABLES, "container_tags", "channel_tags")
        return MeasurementDBConfig(
            **{TABLE_SETTINGS[table]: f"{catalog_name}.{core_schema_name}.{table}" for table in tables},
            channel_mapping_table=channel_mapping_table,
            unit_conversion_table=unit_conversion_table,
            poi_channels_uri=poi_channels_uri,
            table_locations="unity_catalog",
            warehouse=warehouse,
            direct_reads=direct_reads,
        )

    @staticmethod
    def for_debug(debug_tables: Mapping[str, Any]) -> "MeasurementDBConfig":
        """Take the tables from frames in memory, keyed by names such as `channels`."""
        settings: dict[str, Any] = {
            setting: table for table, setting in TABLE_SETTINGS.items() if table in debug_tables
        }
        config = MeasurementDBConfig(**settings, table_locations="debug")
        config.debug_tables = debug_tables
        return config


class MeasurementDB:
    """Reads the silver tables, each in its latest version unless you call `pin_versions()`.

    If your tables need a join, a union or an unpivot, subclass it, override the method of each table that needs
    reshaping, and register the class. A config names it in `query_engine.measurement_db`. This one joins a second
    table, which `measurement_db_config` names:

    ```python
    import narwhals as nw

    import impulse

    class RunsConfig(impulse.MeasurementDBConfig):
        def __init__(self, *, driver_table, **base_kwargs):
            super().__init__(**base_kwargs)
            self.driver_table = driver_table

        def configured_table_uris(self):
            return [*super().configured_table_uris(), self.driver_table]

    @impulse.register_measurement_db("RunsDB", RunsConfig)
    class RunsDB(impulse.MeasurementDB):
        def container_metrics(self, spark):
            runs = nw.from_native(super().container_metrics(spark))
            return runs.join(nw.from_native(self._read_table(spark, self.config.driver_table)), on="run")
    ```

    - Frames are Polars LazyFrames when `spark` is `None`, else Spark DataFrames. You may return a Narwhals frame, so a
      DB written in Narwhals serves both engines.
    - `super()` gives a table under its stored names. Renames, filters and checks apply to what you return.
    - List each extra table in `configured_table_uris()` and read it with `_read_table`. A run then sees one version of
      it, and an incremental run notices its changes. A view or a table of another format cannot be pinned, which is a
      warning.
    - An optional table's method is called only if `source` sets that table; for points, if `has_poi_channels()` is
      true.
    - The config class is built more than once, so give it no side effects. If you override the DB's `__init__`, keep
      the signature `(config, ws)` and call `super().__init__(config, ws)`.
    - Overriding `channels` or `_read_table` sends all samples through your frame, which is slower than reading the
      files.
    - Threads may share a DB, so keep nothing about one query on `self`.
    """

    def __init__(self, config: MeasurementDBConfig, ws: Any = None) -> None:
        self.config = config
        self._ws = ws
        self.access = Access(self)

    @property
    def ws(self) -> Any:
        """The workspace client that was passed in. Impulse itself never calls it."""
        if not hasattr(self, "_ws"):
            raise OperandError(f"{type(self).__name__}.__init__ must call super().__init__(config, ws).")
        return self._ws

    @property
    def query(self) -> QueryBuilder:
        """A new, empty query."""
        _ = self.ws
        return QueryBuilder(self)

    def container_metrics(self, spark: Any = None) -> Frame:
        """Return the table with a row per container."""
        return self._read_configured(spark, "container_metrics")

    def container_tags(self, spark: Any = None) -> Frame:
        """Return the containers' tags, a row per key."""
        return self._read_configured(spark, "container_tags")

    def channel_metrics(self, spark: Any = None) -> Frame:
        """Return the table with a row per channel of each container."""
        return self._read_configured(spark, "channel_metrics")

    def channel_tags(self, spark: Any = None) -> Frame:
        """Return the channels' tags, a row per key."""
        return self._read_configured(spark, "channel_tags")

    def channels(self, spark: Any = None) -> Frame:
        """Return the samples of all channels."""
        return self._read_configured(spark, "channels")

    def poi_channels(self, spark: Any = None) -> Frame:
        """Return the points of the channels that hold single points in time."""
        return self._read_configured(spark, "poi_channels")

    def channel_mapping(self, spark: Any = None) -> Frame:
        """Return the table that maps aliases to channels."""
        return self._read_configured(spark, "channel_mapping")

    def unit_conversion(self, spark: Any = None) -> Frame:
        """Return the table of units and their conversion factors."""
        return self._read_configured(spark, "unit_conversion")

    def has_poi_channels(self) -> bool:
        """Tell whether there is a table of points."""
        return self.config.poi_channels_uri is not None

    def channel_uri(self) -> str | None:
        """Return the name or path of the table of samples."""
        return self.config.channels_uri

    def pin_versions(self, spark: Any = None) -> None:
        """Fix every configured table at its current version, so that later reads agree with each other."""
        if self.config.table_locations != "debug":
            # A report would fail on these next. A custom DB, though, may never read what its config names.
            sure = self.access.solver is not None and type(self) is MeasurementDB
            required = [getattr(self.config, TABLE_SETTINGS[table]) for table in REQUIRED_TABLES] if sure else []
            self.config.pinned_versions = self.access.pin(spark, required)

    def reads_as_stored(self, table: str) -> bool:
        """Whether the table's method is sure to return the stored Delta table as it is."""
        return self.config.table_locations != "debug" and all(
            getattr(getattr(self, method), "__func__", None) is getattr(MeasurementDB, method)
            for method in (table, "_read_table")
        )

    def _read_table(self, spark: Any, uri: str) -> Frame:
        """Return a table at its pinned version, else the latest. For subclasses."""
        return self.access.read(spark, uri)

    def _read_configured(self, spark: Any, table: str) -> Frame:
        uri = getattr(self.config, TABLE_SETTINGS[table])
        if not uri:
            raise DefinitionError(f"The table {table} is needed, but {TABLE_SETTINGS[table]} is not set.")
        return self._read_table(spark, uri)
