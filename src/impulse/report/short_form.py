"""`source=` and `sink=`, which stand for keys of the config.

## The short form

- `source="demo.silver"` stands for the three required tables of [`source`](#source), and for each optional one that the
  schema has under its usual name: `poi_channels`, `container_tags`, `channel_tags`, `channel_mapping` and
  `unit_conversion`.
- `sink="demo.gold.vans"` stands for `catalog`, `schema` and `table_prefix` of [`unity_sink`](#unity_sink), and for
  `incremental.enabled` unless the config sets that.

To give a required table or a part of the sink in the config as well is an error. The config's `source` can name an
optional table that lies elsewhere, or leave one out with `None` (`false` in a report file).

The tables are looked for again at each run, so a report can be made before the first ingest. A short form and a config
that names the same tables find each other's gold up to date. If the set of tables differs, as when one appears in the
schema, the next run recomputes everything once, because a table can change what a selector finds.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from impulse.engines.warehouse import split_name
from impulse.errors import DefinitionError, OperandError
from impulse.query.json_file import read_json
from impulse.query.silver.discovery import required_tables
from impulse.report.config import ImpulseConfig

_SINK_KEYS = ("catalog", "schema", "table_prefix")


class GivenTwiceError(DefinitionError):
    """The config has a key that `source=` or `sink=` gives too."""

    keys: tuple[str, ...] = ()


@dataclass(frozen=True)
class ShortForm:
    source: str | None = None  # catalog.schema
    sink: str | None = None  # catalog.schema.prefix
    named: Mapping[str, Any] = field(default_factory=dict)  # Tables that the config adds to `source`, or leaves out.

    @classmethod
    def of(cls, source: str | None, sink: str | None, config: Mapping[str, Any]) -> "ShortForm":
        for key, name, example in (("source", source, "fleet.silver"), ("sink", sink, "fleet.gold.cruising")):
            if not isinstance(name, str | None):
                raise OperandError(f'{key} takes a name such as "{example}", not {type(name).__name__}.')
        return cls(source, sink, {} if source is None else _section(config, "source"))

    def expand(self, config: Mapping[str, Any]) -> dict[str, Any]:
        """Return the whole config, but for the optional tables, which must be looked for."""
        whole = dict(config)
        if self.source is not None:
            named = {key: None if table is False else table for key, table in self.named.items()}  # TOML has no null.
            whole["source"] = _joined("source", "source", required_tables(self.source), named)
        if self.sink is not None:
            parts = dict(zip(_SINK_KEYS, split_name(self.sink, "catalog.schema.prefix"), strict=True))
            whole["unity_sink"] = _joined("sink", "unity_sink", parts, _section(config, "unity_sink"))
            whole["incremental"] = {"enabled": True} | _section(config, "incremental")
        return whole

    def shorten(self, whole: Mapping[str, Any]) -> dict[str, Any]:
        """Return what is left to say in the config. `whole` leaves out the keys that are at their default."""
        rest: dict[str, Any] = {}
        if self.source is not None:
            rest["source"] = {key: table or False for key, table in self.named.items()}
        if self.sink is not None:
            rest["unity_sink"] = {
                key: one for key, one in _section(whole, "unity_sink").items() if key not in _SINK_KEYS
            }
            rest["incremental"] = {"enabled": False} | _section(whole, "incremental")
            if rest["incremental"]["enabled"]:
                del rest["incremental"]["enabled"]
        return {key: one for key, one in {**whole, **rest}.items() if one or key not in rest}


def configure(
    source: str | None, sink: str | None, config: Any, path: str | os.PathLike[str] | None = None
) -> tuple[ImpulseConfig, ShortForm]:
    """Return the config that these arguments of `Report` add up to, and how it was given."""
    if not (source is not None or config or path):
        raise DefinitionError('A Report needs config (a dict), config_path (a JSON file) or source="catalog.schema".')
    given = config or (read_json(Path(path)) if path else {})
    if source is None and sink is None:
        return ImpulseConfig.model_validate(given), ShortForm()
    if isinstance(given, ImpulseConfig):
        given = {key: getattr(given, key) for key in given.model_fields_set}
    if not isinstance(given, Mapping):
        raise OperandError(f"config takes a dict, not {type(given).__name__}.")
    short_form = ShortForm.of(source, sink, given)
    return ImpulseConfig.model_validate(short_form.expand(given)), short_form


def _section(config: Mapping[str, Any], key: str) -> dict[str, Any]:
    section = config.get(key)
    if isinstance(section, BaseModel):
        return section.model_dump(exclude_unset=True)
    if not isinstance(section, Mapping | None):
        raise OperandError(f"{key} in the config takes keys and values, not {type(section).__name__}.")
    return dict(section or {})


def _joined(argument: str, section: str, given: Mapping[str, str], further: Mapping[str, Any]) -> dict[str, Any]:
    if key := next((key for key in given if key in further), None):
        error = GivenTwiceError(f"{section}.{key} is given twice: by {argument}, and in the config. Keep one.")
        error.keys = (section, key)
        raise error
    return {**given, **further}
