"""A report's configuration."""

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
    channel_metrics_table: TableName
    channels_uri: TableName
    poi_channels_uri: TableName | None = None
    container_tags_table: TableName | None = None
    channel_tags_table: TableName | None = None
    """If it is set, channels are selected by their tags and not by columns of channel_metrics."""
    channel_mapping_table: TableName | None = None
    unit_conversion_table: TableName | None = None


with warnings.catch_warnings():
    warnings.filterwarnings("ignore", 'Field name "schema"')  # It hides a method that Pydantic has deprecated.

    class UnitySink(Section):
        """Where the gold tables go, as catalog.schema.{table_prefix}_{table}."""

        catalog: NamePart
        schema: NamePart = Field()  # type: ignore[assignment]
        table_prefix: NamePart
        cleanup_temp_tables: bool = False
        """Drop the report's staging tables on Spark after a successful write."""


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
    comparator: Comparator
    value: Any
    cast_type: CastType = CastType.STRING
    """The type that the tag's text is read as. The value must have it; a timestamp is ISO 8601 text."""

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
    comparator: Comparator
    value: Any
    value_type: CastType | None = None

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
    metric_filters: list[list[MetricFilter]] = []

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
    """The name of a registered solver."""
    data_type: DataType = DataType.RLE
    """RLE: a row of channels has tstart and tend. RAW: it has a timestamp."""
    raw_encoder: RawEncoder | None = None
    """For RAW data. RLE, the default, joins equal neighbours; INTERVAL keeps every reading."""
    drop_implausible_data: bool = False
    """For RAW data: a reading whose is_plausible is false or null leaves a gap."""
    max_channels_per_batch: Cap = 500
    """The number of distinct selectors to read in one pass. It bounds memory and changes no result."""
    max_containers_per_batch: Cap | None = None
    """The number of containers to hold at once, and to commit at once in an incremental run."""
    direct_reads: bool | None = None
    """Whether to open the files of a table of samples without the engine. By default that is done for tables in a
    folder or in spark_catalog. True allows it in any catalog, and false never."""
    enable_pushdown: bool | None = None
    """Has no effect: only the wanted containers and channels are ever read."""
    solver_config: SerializeAsAny[SolverConfig] | None = Field(default=None, validate_default=True)
    measurement_db: str = "MeasurementDB"
    """The name of a registered MeasurementDB."""
    measurement_db_config: dict[str, Any] | None = Field(default=None, repr=False)
    """Keyword arguments for that DB's config class."""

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
    """The column of container_metrics that tells when a container was last changed."""
    gold_last_modified_column: str = "_created_at"
    """The column of measurement_dimension to compare it with."""


class FullRecalculation(Section):
    """Names of entities that an incremental run recomputes for every container."""

    aggregations: list[str] = []
    events: list[str] = []
    calculated_channels: list[str] = []


class CalculatedChannels(Section):
    """What is stored about calculated channels besides their samples."""

    emit_channel_metrics: bool = False
    """Write calculated_channel_metrics, so that the calculated channels can be another report's source."""
    attribute_columns: list[str] = []
    kpis: list[Annotated[str, Field(json_schema_extra={"enum": list(KPIS)})]] = ["duration", "min", "max", "mean"]

    @field_validator("kpis")
    @classmethod
    def _are_known(cls, names: list[str]) -> list[str]:
        if unknown := [name for name in names if name not in KPIS]:
            raise ValueError(f"Unknown KPI {listing(unknown)}. Valid: {listing(KPIS)}.")
        return list(dict.fromkeys(names))


class ImpulseConfig(Section):
    """All settings of a report."""

    source: Source
    unity_sink: UnitySink | None = None
    """Without it, results stay on the report object."""
    container_filters: ContainerFilters | None = None
    query_engine: QueryEngine = Field(default_factory=QueryEngine)
    incremental: IncrementalConfig | None = None
    full_recalculation: FullRecalculation | None = None
    calculated_channels: CalculatedChannels = Field(default_factory=CalculatedChannels)
    measurement_dimensions: list[str] = Field(default=["container_id", "start_ts", "stop_ts"], min_length=1)
    """Columns of container_metrics to copy into measurement_dimension."""
    missing_containers: Literal["keep", "delete"] | None = None
    """What becomes of the rows in gold of containers that silver lacks. "delete" also lets filters empty gold."""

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
