"""The JSON Schema of a config file."""

from typing import Any

from impulse.report.config import ImpulseConfig, Solvers


def config_schema() -> dict[str, Any]:
    """Return Pydantic's schema, with what the validators accept beyond the declared fields."""
    schema = ImpulseConfig.model_json_schema()
    schema["properties"]["$schema"] = {
        "description": "For editors: the path of this schema, such as `./impulse-config.schema.json`.",
        "type": "string",
    }
    engine, settings = schema["$defs"]["QueryEngine"], schema["$defs"]["SolverConfig"]
    engine["properties"]["batch_size"] = {
        "description": "The old name of `max_channels_per_batch`. It works, with a warning.",
        "deprecated": True,
        "minimum": 1,
        "type": "integer",
    }
    # A custom solver brings settings of its own, so unknown keys are refused only for the built-in one.
    del settings["additionalProperties"]
    engine["if"] = {"properties": {"solver": {"enum": [name.value for name in Solvers]}}}
    engine["then"] = {"properties": {"solver_config": {"propertyNames": {"enum": list(settings["properties"])}}}}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
