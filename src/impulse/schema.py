"""The silver tables' usual columns, as Spark `StructType`s. They are a reference: other types and columns also work.

Each is built on first use, so this module imports without PySpark.
"""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql.types import StructType

# The table property in which ingest notes the version of silver's format, and the newest that this release knows.
FORMAT_PROPERTY = "impulse.silver.format"
FORMAT = 2
# A property of container_metrics. It is "true" while containers are taken out to be put back changed.
CHANGING_PROPERTY = "impulse.silver.changing"

_CONTAINER = {"container_id": "long"}
_CHANNEL = _CONTAINER | {"channel_id": "integer"}
_TAG = {"key": "string", "value": "string"}
_NEVER_NULL = {"container_id", "channel_id", "tstart", "tend", "timestamp"}

_COLUMNS = {
    "CONTAINER_TAGS": _CONTAINER | _TAG,
    "CONTAINER_METRICS": _CONTAINER
    | {"start_dt": "timestamp", "stop_dt": "timestamp", "duration_ms": "integer", "num_channels": "integer"},
    "CHANNEL_TAGS": _CHANNEL | _TAG,
    "CHANNEL_METRICS": _CHANNEL
    | {"value_type": "string", "sample_count": "integer", "nan_ratio": "float", "begin_s": "float", "end_s": "float"}
    | {"duration_ms": "integer", "original_sample_count": "integer"}
    | dict.fromkeys(["original_sr", "min", "max", "mean", "std", "pz1", "pz10", "pz90", "pz99"], "float"),
    "CHANNELS_SCHEMA": _CHANNEL | {"tstart": "long", "tend": "long", "value": "double"},
    "CHANNELS_SCHEMA_WITHOUT_RLE": _CHANNEL | {"timestamp": "long", "value": "double"},
    "POI_CHANNELS_SCHEMA": _CHANNEL | {"timestamp": "long", "value_double": "double", "value_string": "string"},
}

__all__ = list(_COLUMNS)


@cache
def __getattr__(name: str) -> "StructType":
    if name not in _COLUMNS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from pyspark.sql.types import StructType

    fields = [
        {"name": column, "type": kind, "nullable": column not in _NEVER_NULL, "metadata": {}}
        for column, kind in _COLUMNS[name].items()
    ]
    return StructType.fromJson({"fields": fields})
