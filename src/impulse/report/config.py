"""A report's configuration.

## How a config is read

Most reports need only `source=` and `sink=`. Further keys go in a dict (`config=`), a JSON file (`config_path=`) or the
`[config]` of a report file. A config can also stand alone. Then it names each table, and only its `source` is required:

```python
import impulse

config = {
    "source": {
        "container_metrics_table": "demo.silver.container_metrics",
        "channel_metrics_table": "demo.silver.channel_metrics",
        "channels_uri": "demo.silver.channels",
        "container_tags_table": "demo.silver.container_tags",
    },
    "unity_sink": {"catalog": "demo", "schema": "gold", "table_prefix": "vans"},
    "container_filters": {"tag_filters": [[{"tag_name": "vehicle", "comparator": "==", "value": "van"}]]},
    "measurement_dimensions": ["container_id", "vehicle", "start_ts", "stop_ts"],
}
report = impulse.Report("vans", config=config)
```

A config is checked as it is loaded. A fault raises Pydantic's `ValidationError`, a `ValueError`, which names the key.
An unknown key is a fault at every level. To check a config without a report, call
`ImpulseConfig.model_validate(config)` or `ImpulseConfig.from_json(path)`. Each section is also a class, such as
`Source` or `SolverConfig`.

A file is plain JSON in UTF-8 or UTF-16, with no comments and no key twice in one object. For completion in an editor,
save the [JSON Schema](../impulse-config.schema.json), which `impulse schema` prints, beside it.
"""

import operator
import os
import warnings
from datetime import date, datetime
from enum import StrEnum
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from impulse.engines.warehouse import split_name
from impulse.entities.calculated import KPIS
from impulse.errors import DefinitionError, ImpulseDeprecationWarning, listing, warn
from impulse.expr import MetricSelector, TagSelector
from impulse.expr.cast_types import CAST_TYPES
from impulse.query.config import RawEncoder, Section, SolverConfig, check_raw_settings
from impulse.query.db import MeasurementDBConfig
from impulse.query.json_file import read_json
from impulse.query.registry import OLD_SOLVER_NAMES, build_db_config, resolve_measurement_db, resolve_solver
from impulse.query.silver.literals import in_utc


def _table_name(name: str) -> str:
    split_name(name)
    return name


def _no_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("It takes a number, not true or false.")
    return value


TableName = Annotated[str, AfterValidator(_table_name)]
NamePart = Annotated[str, AfterValidator(lambda name: split_name(name, "name")[0])]
Cap = Annotated[int, Field(ge=1), BeforeValidator(_no_flag)]
Name = Annotated[str, Field(min_length=1)]


class DataType(StrEnum):
    """How samples are stored: RLE rows have tstart and tend, RAW rows a timestamp."""

    RLE = "RLE"
    RAW = "RAW"


class Solvers(StrEnum):
    """The names of the built-in solver. The last two are old ones."""

    DEFAULT_SOLVER = "DefaultSolver"
    DELTA_SOLVER = "DeltaSolver"
    KEY_VALUE_STORE_SOLVER = "KeyValueStoreSolver"


class Comparator(StrEnum):
    """How a filter compares."""

    EQ = "=="
    NE = "!="
    GT = ">"
    GE = ">="
    LT = "<"
    LE = "<="

    def apply(self, left: Any, right: Any) -> Any:
        """Return the comparison of the two."""
        return getattr(operator, self.name.lower())(left, right)


class CastType(StrEnum):
    """The cast types that a config may name."""

    STRING = "string"
    INT = "int"
    DOUBLE = "double"
    TIMESTAMP = "timestamp"


class Source(Section):
    """The silver tables, each named catalog.schema.table."""

    container_metrics_table: TableName
    """The table with a row per container."""
    channel_metrics_table: TableName
    """The table with a row per channel of a container."""
    channels_uri: TableName
    """The table of samples."""
    poi_channels_uri: TableName | None = None
    """The table of points, for `poi_channel`."""
    container_tags_table: TableName | None = None
    """The table of keys and values per container, for tag filters."""
    channel_tags_table: TableName | None = None
    """The table of keys and values per channel. With it, selectors go by these tags and ignore the columns of
    `channel_metrics`."""
    channel_mapping_table: TableName | None = None
    """The table of aliases, for `channel_with_alias`."""
    unit_conversion_table: TableName | None = None
    """The table of factors and offsets that convert the units of aliases."""


with warnings.catch_warnings():
    warnings.filterwarnings("ignore", 'Field name "schema"')  # It hides a method that Pydantic has deprecated.

    class UnitySink(Section):
        """Where the gold tables go, as catalog.schema.{table_prefix}_{table}."""

        catalog: NamePart
        """The first part of each table's name."""
        schema: NamePart = Field()  # type: ignore[assignment]
        """The second part."""
        table_prefix: NamePart
        """What the third part starts with. A prefix belongs to one report."""
        cleanup_temp_tables: bool = False
        """On Spark, drop the report's `__impulse_temp_*` tables after a successful write."""


def _typed(value: Any, kind: CastType | None, key: str) -> Any:
    if kind == CastType.TIMESTAMP and isinstance(value, str):
        try:
            value = datetime.fromisoformat(value.strip())
        except ValueError:
            raise ValueError(f"value {value!r} is not an ISO 8601 timestamp, such as 2025-04-27T05:20:54Z.") from None
    types = (str, int, float, date) if kind is None else (int, float) if kind == CastType.DOUBLE else CAST_TYPES[kind]
    if not isinstance(value, types) or (kind and isinstance(value, bool)):
        raise ValueError(
            f"value {value!r} does not match {key} '{kind}'." if kind else "value must be text or a number."
        )
    return in_utc(value) if isinstance(value, datetime) else value


class TagFilter(Section):
    """Compares a tag of the container. A container without that tag fails it."""

    tag_name: Name
    """A key in `container_tags`."""
    comparator: Comparator
    """How the tag is compared with `value`."""
    value: Any
    """It must be of the `cast_type`. A timestamp is ISO 8601 text, in UTC unless it has a zone."""
    cast_type: CastType = CastType.STRING
    """The type that the tag's text is read as."""

    @model_validator(mode="after")
    def _value_has_its_type(self) -> Self:
        self.value = _typed(self.value, self.cast_type, "cast_type")
        return self

    def condition(self) -> Any:
        """Return the filter as a condition for `query.where`."""
        return self.comparator.apply(TagSelector(self.tag_name, self.cast_type.value), self.value)


class MetricFilter(Section):
    """Compares a column of container_metrics, named as it is after the renames. A null fails it."""

    column_name: Name
    """A column of `container_metrics`, named as it is after the renames."""
    comparator: Comparator
    """How the column is compared with `value`."""
    value: Any
    """Text or a number. A timestamp is ISO 8601 text, in UTC unless it has a zone."""
    value_type: CastType | None = None
    """The type that `value` must have."""

    @model_validator(mode="after")
    def _value_has_its_type(self) -> Self:
        self.value = _typed(self.value, self.value_type, "value_type")
        self.value = float(self.value) if self.value_type == CastType.DOUBLE else self.value
        return self

    def condition(self) -> Any:
        """Return the filter as a condition for `query.where`."""
        return self.comparator.apply(MetricSelector(self.column_name), self.value)


class ContainerFilters(Section):
    """In each family, a container must meet all filters of at least one inner list."""

    tag_filters: list[list[TagFilter]] = []
    """Groups of filters on tags. A missing tag fails every comparison, `!=` included."""
    metric_filters: list[list[MetricFilter]] = []
    """Groups of filters on the columns of `container_metrics`. A null fails every comparison, `!=` included."""

    def conditions(self) -> list[Any]:
        """Return the filters as conditions for `query.where`, one for each family that has any."""
        families = [
            [reduce(operator.and_, (one.condition() for one in group)) for group in groups if group]
            for groups in (self.tag_filters, self.metric_filters)
        ]
        return [reduce(operator.or_, groups) for groups in families if groups]


class QueryEngine(Section):
    """How silver is read, and how much of it at once."""

    solver: str = "DefaultSolver"
    """The name of a registered solver. `DeltaSolver` and `KeyValueStoreSolver` are old names of the default one, and
    work with a warning."""
    data_type: DataType = DataType.RLE
    """With `RLE`, a row of `channels` has `tstart` and `tend`. With `RAW`, it has a `timestamp`."""
    raw_encoder: RawEncoder | None = None
    """For RAW data. `RLE`, the default, joins equal neighbours; `INTERVAL` keeps every reading."""
    drop_implausible_data: bool = False
    """For RAW data: a reading whose `is_plausible` is false or null leaves a gap. With RLE data it is an error."""
    max_channels_per_batch: Cap = 500
    """The number of distinct selectors to read in one pass. An entity that needs more gets a pass of its own. It bounds
    memory and changes no result."""
    max_containers_per_batch: Cap | None = None
    """The number of containers to hold at once, and to commit at once in an incremental run. By default there is no
    cap. It bounds memory and changes no result."""
    direct_reads: bool | None = None
    """Whether the files of a table of samples may be opened without the engine. By default that is done for tables in a
    folder or in `spark_catalog`. `true` allows it in any catalog. `false` reads samples the general way, on either
    engine."""
    enable_pushdown: bool | None = None
    """Accepted for the configs of Databricks' Impulse. It changes nothing, since only the wanted rows are ever read."""
    solver_config: SerializeAsAny[SolverConfig] | None = Field(default=None, validate_default=True)
    """How the silver tables are read. Each table has a section for renames and filters, and everything else in a config
    or a selector uses the names after the renames. A custom solver can add keys."""
    measurement_db: str = "MeasurementDB"
    """The name of a registered `MeasurementDB`."""
    measurement_db_config: dict[str, Any] | None = Field(default=None, repr=False)
    """Keyword arguments for that DB's config class. None may repeat a key of `source`."""

    @classmethod
    def _respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        if "batch_size" in data:
            if "max_channels_per_batch" in data:
                raise ValueError("batch_size is the old name of max_channels_per_batch. Set only the latter.")
            warn("batch_size is deprecated. Rename it to max_channels_per_batch.", ImpulseDeprecationWarning)
            data["max_channels_per_batch"] = data.pop("batch_size")
        return data

    @field_validator("solver", "measurement_db")
    @classmethod
    def _is_registered(cls, name: str, info: ValidationInfo) -> str:
        try:
            (resolve_solver if info.field_name == "solver" else resolve_measurement_db)(name)
        except KeyError as error:
            raise ValueError(error.args[0]) from None
        if info.field_name == "solver" and name in OLD_SOLVER_NAMES:
            warn(f"The solver name {name} is deprecated. It means DefaultSolver.", ImpulseDeprecationWarning)
        return str(name)

    @field_validator("solver_config", mode="before")
    @classmethod
    def _in_the_solvers_class(cls, given: Any, info: ValidationInfo) -> Any:
        if "solver" not in info.data:  # That key has failed already.
            return None
        config_cls = resolve_solver(info.data["solver"]).config_cls
        if isinstance(given, config_cls) or (given is None and config_cls is SolverConfig):
            return given
        settings = given.model_dump(exclude_unset=True) if isinstance(given, SolverConfig) else given
        return config_cls.model_validate({} if settings is None else settings)

    @model_validator(mode="after")
    def _raw_settings_agree(self) -> Self:
        is_raw = self.data_type == DataType.RAW
        check_raw_settings(self.solver_config, is_raw, self.drop_implausible_data)
        if is_raw:
            self.raw_encoder = self.raw_encoder or RawEncoder.RLE
        if is_raw and self.solver_config and (filters := self.solver_config.channels.filters):
            warn(
                f"With RAW data, channels.filters ({listing(filters)}) apply before encoding, so the time of a removed "
                "reading goes to the one before it. Use them only to keep or drop whole channels."
            )
        return self


class IncrementalConfig(Section):
    """Whether a run recomputes only what has changed, and the columns that tell."""

    enabled: bool = False
    """Recompute only the containers and the definitions that have changed."""
    silver_last_modified_column: str = "timestamp"
    """The column of `container_metrics` that tells when a container was last changed."""
    gold_last_modified_column: str = "_created_at"
    """The column of `measurement_dimension` to compare it with."""


class FullRecalculation(Section):
    """Names of entities that an incremental run recomputes for every container."""

    aggregations: list[str] = []
    """Names of aggregations."""
    events: list[str] = []
    """Names of events."""
    calculated_channels: list[str] = []
    """Names of calculated channels."""


class CalculatedChannels(Section):
    """What is stored about calculated channels besides their samples."""

    emit_channel_metrics: bool = False
    """Also write `calculated_channel_metrics`, so that the calculated channels can be another report's source."""
    attribute_columns: list[str] = []
    """Keys of the channels' `attributes` to add to that table as columns."""
    kpis: list[Annotated[str, Field(json_schema_extra={"enum": list(KPIS)})]] = ["duration", "min", "max", "mean"]
    """The statistics that it has as columns."""

    @field_validator("kpis")
    @classmethod
    def _are_known(cls, names: list[str]) -> list[str]:
        if unknown := [name for name in names if name not in KPIS]:
            raise ValueError(f"Unknown KPI {listing(unknown)}. Valid: {listing(KPIS)}.")
        return list(dict.fromkeys(names))


class ImpulseConfig(Section):
    """All settings of a report."""

    source: Source
    """The silver tables, each named `catalog.schema.table`. A part may hold letters, digits, `_` and `-`."""
    unity_sink: UnitySink | None = None
    """Where gold goes, as `{catalog}.{schema}.{table_prefix}_{table}`. Each part may hold letters, digits, `_` and `-`.
    Without this section nothing is written, and the results stay on the report object."""
    container_filters: ContainerFilters | None = None
    """Which containers take part. A container passes a group by meeting all its filters, and a list by passing any
    group. It must pass both lists. Empty groups are skipped. A run whose filters match no container is refused if it
    would delete rows of gold."""
    query_engine: QueryEngine = Field(default_factory=QueryEngine)
    """How samples are stored, who reads them, and how many at once."""
    incremental: IncrementalConfig | None = None
    """Whether a run recomputes only what has changed, and the columns that tell."""
    full_recalculation: FullRecalculation | None = None
    """Entities that an incremental run recomputes for every container. A name that the report lacks fails the run."""
    calculated_channels: CalculatedChannels = Field(default_factory=CalculatedChannels)
    """Whether calculated channels also get a table of metrics, and its columns."""
    measurement_dimensions: list[str] = Field(default=["container_id", "start_ts", "stop_ts"], min_length=1)
    """The columns of `container_metrics` to copy into `measurement_dimension`. A list replaces the default, so include
    `container_id` to join the table to the facts. A column that is missing fails the run before anything is computed.
    `config_hash` and `_created_at` are gold's own names."""
    missing_containers: Literal["keep", "delete"] | None = None
    """What becomes of the rows in gold of containers that silver lacks.

    - Not set: they are deleted if this report computed them, and stay if an earlier run kept them. Gold without a run
      record is refused.
    - `keep`: they stay as they are.
    - `delete`: they are deleted, and filters that match no container may empty gold.
    """

    @classmethod
    def _respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        defaulted = ("query_engine", "calculated_channels", "measurement_dimensions")
        return {
            key: value for key, value in data.items() if key != "$schema" and not (key in defaulted and value is None)
        }

    @field_validator("measurement_dimensions")
    @classmethod
    def _each_once(cls, names: list[str]) -> list[str]:
        if taken := [name for name in names if name.casefold() in ("_created_at", "config_hash")]:
            raise ValueError(f"Gold has its own {listing(taken)}. Rename silver's with column_name_mapping.")
        return list({name.casefold(): name for name in names}.values())

    @model_validator(mode="after")
    def _db_accepts_its_settings(self) -> Self:
        self.db_config()
        return self

    def db_config(self) -> MeasurementDBConfig:
        """Return the settings of the report's DB."""
        tables, extra = self.source.model_dump(exclude_none=True), self.query_engine.measurement_db_config or {}
        if both := sorted(tables.keys() & extra.keys()):
            raise DefinitionError(f"{listing(both)} is in both source and query_engine.measurement_db_config.")
        return build_db_config(self.query_engine.measurement_db, tables, extra)

    @classmethod
    def from_json(cls, path: str | os.PathLike[str]) -> Self:
        """Read and check a JSON file."""
        return cls.model_validate(read_json(Path(path)))
