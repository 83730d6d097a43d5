"""How silver tables are read: renames, filters, and the meaning of their times."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from impulse.errors import DefinitionError, suggest
from impulse.query.json_file import read_json
from impulse.time_units import TimeUnit

# Filter values are text, but a config that writes 7 or true for one means the same.
Text = Annotated[
    str,
    BeforeValidator(
        lambda value: str(value).lower() if isinstance(value, int | float) else value,
        json_schema_input_type=str | float | bool,
    ),
]


class Section(BaseModel):
    """A part of a config. A key that it does not know is an error, because a typo could switch a filter off."""

    # Inputs stay out of error messages, since a custom DB's settings may hold credentials.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, hide_input_in_errors=True)

    @classmethod
    def _respell(cls, data: dict[str, Any]) -> dict[str, Any]:
        """Replace other spellings of keys."""
        return data

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        data = cls._respell(dict(data))
        known = [field.alias or name for name, field in cls.model_fields.items()]
        unknown = [key for key in data if key not in known and key not in cls.model_fields]
        if unknown and cls.model_config["extra"] == "forbid":
            raise ValueError(" ".join(f"Unknown key {key!r}. {suggest(str(key), known)}" for key in unknown))
        return data


class RawEncoder(StrEnum):
    """How RAW readings become samples: `RLE` joins neighbours of equal value, and `INTERVAL` keeps each."""

    RLE = "RLE"
    INTERVAL = "INTERVAL"


class TableConfig(Section):
    """The renames and row filters of one silver table."""

    column_name_mapping: dict[str, str] = {}
    """From stored names of columns to internal ones, applied in the order given. An absent column is skipped. A name
    that is still in use is an error."""
    filters: dict[str, Text] = {}
    """From a column, after the renames, to the value that rows must have. The text is converted to the column's type,
    so a boolean takes `true`."""


class JoinKey(Section):
    """A column of channel_mapping, and the column of channel_metrics that it must equal."""

    mapping_col: str
    """The column of `channel_mapping`."""
    metrics_col: str
    """The column of `channel_metrics` that it must equal."""


class ChannelMappingConfig(TableConfig):
    """The renames, row filters and join keys of channel_mapping."""

    join_keys: Annotated[list[JoinKey], Field(min_length=1)] | None = None
    """The columns that tie an alias to a channel. By default `source_channel` joins `channel_name`, and `data_key`
    joins `data_key`."""

    def key_pairs(self) -> list[tuple[str, str]]:
        """Return the join keys, or the default ones, as pairs of column names."""
        if self.join_keys is None:
            return [("source_channel", "channel_name"), ("data_key", "data_key")]
        return [(key.mapping_col, key.metrics_col) for key in self.join_keys]


class SolverConfig(Section):
    """How the silver tables are read. A custom solver's settings are the fields of a subclass."""

    project_id: Text | None = None
    """Keeps this project's rows in those of `container_metrics`, `container_tags` and `channel_mapping` that have a
    `project_id` column. At least one must."""
    container_tags: TableConfig = TableConfig()
    """For the containers' tags. If `filters` or `project_id` narrow them, only containers with a remaining row take
    part."""
    container_metrics: TableConfig = TableConfig()
    """For the table of containers."""
    channel_tags: TableConfig = TableConfig()
    """For the channels' tags."""
    channel_metrics: TableConfig = TableConfig()
    """For the table of channels."""
    channel_mapping: ChannelMappingConfig = ChannelMappingConfig()
    """For the aliases."""
    channels: TableConfig = TableConfig()
    """For the samples. On RLE data, a row that `filters` remove is a gap. On RAW data they apply before encoding, so
    the reading before a removed one is held across it: use them only to keep or drop whole channels. There they cause a
    warning, and one on `is_plausible` is an error."""
    poi_channels: TableConfig = TableConfig()
    """For the points."""
    unit_conversion: TableConfig = TableConfig()
    """For the table of units."""
    channel_time_unit: TimeUnit | None = None
    """The tick, which is the unit of the sample times."""
    container_time_unit: TimeUnit | None = None
    """The unit of numeric `start_ts` and `stop_ts`, for window events, if it is not the tick. It needs
    `channel_time_unit`."""
    channel_time_origin: Literal["epoch", "container_start"] = "epoch"
    """For window events: `container_start` if each container's sample times count from 0."""
    ambiguous_channels: Literal["error", "lowest_id"] = "error"
    """For a selector that matches several channels of a container: `lowest_id` takes the first."""
    unknown_channels: Literal["error", "empty"] = "error"
    """For a selector that matches no channel of any container: `empty` reads it as an empty series."""
    unknown_texts: Literal["error", "allow"] = "error"
    """`allow` lets a channel be compared with a text that it has in no container."""
    mixed_units: Literal["error", "allow"] = "error"
    """`allow` lets a selector find different units in different containers."""

    container_id_col: ClassVar[str] = "container_id"
    channel_id_col: ClassVar[str] = "channel_id"
    tstart_col: ClassVar[str] = "tstart"
    tend_col: ClassVar[str] = "tend"
    timestamp_col: ClassVar[str] = "timestamp"
    is_plausible_col: ClassVar[str] = "is_plausible"
    start_ts_col: ClassVar[str] = "start_ts"
    stop_ts_col: ClassVar[str] = "stop_ts"
    time_unit_col: ClassVar[str] = "time_unit"
    value_col: ClassVar[str] = "value"
    value_double_col: ClassVar[str] = "value_double"
    value_string_col: ClassVar[str] = "value_string"
    tag_key_col: ClassVar[str] = "key"
    tag_value_col: ClassVar[str] = "value"
    alias_priority_col: ClassVar[str] = "priority"
    project_id_col: ClassVar[str] = "project_id"
    parent_id_col: ClassVar[str] = "parent_id"
    source_channel_col: ClassVar[str] = "source_channel"
    data_key_col: ClassVar[str] = "data_key"
    channel_alias_col: ClassVar[str] = "channel_alias"
    channel_name_col: ClassVar[str] = "channel_name"
    source_unit_col: ClassVar[str] = "source_unit"
    target_unit_col: ClassVar[str] = "target_unit"
    unit_col: ClassVar[str] = "unit"
    group_id_col: ClassVar[str] = "group_id"
    conversion_factor_col: ClassVar[str] = "conversion_factor"
    conversion_offset_col: ClassVar[str] = "conversion_offset"

    @model_validator(mode="after")
    def _bounds_need_a_tick(self) -> Self:
        if self.container_time_unit and not self.channel_time_unit:
            raise ValueError("container_time_unit needs channel_time_unit, the unit to convert the bounds to.")
        return self

    @classmethod
    def from_dict(cls, d: dict[str, Any]) -> Self:
        """Check a dict of settings, and return it as a config."""
        return cls.model_validate(d)

    @classmethod
    def from_json(cls, path: str | os.PathLike[str]) -> Self:
        """Read the settings from a JSON file."""
        return cls.model_validate(read_json(Path(path)))


INTERNAL_NAMES = frozenset(getattr(SolverConfig, name) for name in SolverConfig.__class_vars__ if name.endswith("_col"))


def check_raw_settings(config: SolverConfig | None, is_raw: bool, drop_implausible: bool) -> None:
    if drop_implausible and not is_raw:
        raise DefinitionError('drop_implausible_data needs data_type "RAW". Filter RLE rows with channels.filters.')
    if is_raw and config and "is_plausible" in map(str.lower, config.channels.filters):
        raise DefinitionError(
            "With RAW data, channels.filters on is_plausible would hold the reading before an implausible one "
            "across it. Set drop_implausible_data instead."
        )
