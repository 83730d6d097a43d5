"""The fields of a draft's settings. Those of the config are read off its models."""

from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from impulse.draft.forms import Control, FormField
from impulse.entities.parameters import Parameter
from impulse.query.config import SolverConfig
from impulse.report.config import CalculatedChannels, ImpulseConfig, QueryEngine
from impulse.report.definition.layout import KeyPath

_TOP = {
    "name": ("Name", "The report's id in gold follows from it."),
    "source": ("Source", "The recordings, as catalog.schema."),
    "sink": ("Sink", "Where the results go, as catalog.schema.prefix. Without one, a run stores nothing."),
    "warehouse": ("Warehouse", "The folder of the tables, for `impulse run`. A relative path starts at the file."),
}
_MODELS: dict[KeyPath, Any] = {
    (): ImpulseConfig,
    ("query_engine",): QueryEngine,
    ("query_engine", "solver_config"): SolverConfig,
    ("calculated_channels",): CalculatedChannels,
}
_OFFERED = (
    *("missing_containers", "max_containers_per_batch", "data_type", "channel_time_unit", "ambiguous_channels"),
    *("unknown_channels", "unknown_texts", "mixed_units", "emit_channel_metrics"),
)


def settings_fields(data: Mapping[str, Any]) -> list[FormField]:
    text = Parameter("", type=str)
    fields = [
        FormField((key,), label, "text", replace(text, name=key), about.replace("`", ""))
        for key, (label, about) in _TOP.items()
    ]
    fields[2:] = [replace(one, parameter=replace(one.parameter, default=None)) for one in fields[2:]]
    fields[3] = replace(fields[3], group="more")
    key, about = "measurement_dimensions", "The tags and columns by which the page chooses and compares recordings."
    words = Parameter(key, collection="list", type=str, default=ImpulseConfig.model_fields[key].default)
    given = data["config"].get(key, []) if isinstance(data.get("config"), dict) else []
    control: Control = "words" if isinstance(given, list) and all(type(one) is str for one in given) else "text"
    fields.append(FormField(("config", key), "Dimensions", control, words, about))
    return fields + [
        _field(("config", *path, name), info)
        for path, model in _MODELS.items()
        for name, info in model.model_fields.items()
        if name in _OFFERED
    ]


def _field(keys: KeyPath, info: Any) -> FormField:
    name, options = str(keys[-1]), _choices(info.annotation)
    default = info.default.value if isinstance(info.default, Enum) else info.default
    parameter = Parameter(name, type=bool if info.annotation is bool else str if options else int, default=default)
    label = name.replace("_", " ").capitalize()
    return FormField(keys, label, "choice" if options else "text", parameter, info.description or "", "more", options)


def _choices(annotation: Any) -> list[str]:
    if annotation is bool:
        return ["true", "false"]
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [one.value for one in annotation]
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]
