"""The tables that ingest writes.

## The tables that ingest writes

- **`channels`**: `container_id`, `channel_id`, `tstart`, `tend`, `value`, and `repeats` and `repeat_steps`, which tell
  the equal readings that a row joins.
- **`poi_channels`**: `container_id`, `channel_id`, `timestamp`, `value_double`, `value_string`.
- **`channel_metrics`**: `container_id`, `channel_id`, `channel_name`, `group`, `unit`, `value_type`, `sample_count`
  (readings in the file), `start_ts`, `stop_ts`, `min`, `max`, `mean` (weighted by duration), `dropout_count`,
  `value_texts` (its [value table](series.md#which-texts-a-signal-has), as JSON).
- **`container_tags`**: `container_id`, `key`, `value`.
- **`container_metrics`**: `container_id`, `file_name`, `start_ts`, `stop_ts`, `time_unit`, `duration_ms`,
  `num_channels`, `timestamp` (when it was ingested), and a column per tag. `file_path`, `file_size`, `file_hash`,
  `file_start_ts` and `read_options` serve to recognise the file.

A text channel has the `value_type` "string", and its readings are in `poi_channels`. With up to 1,000 different texts
it is also in `channels`, as codes that mean nothing but through that container's `value_texts`.

`_ingest_files` and `_ingest_parts` are ingest's own. They recognise copies that broke off, and remember removed files
and the [parts](#one-container-from-many-files) of containers.

Each container has Parquet files of its own. Only in an ingest of 100 files or more do tiny ones share a file, up to 128
of them. Replacing or removing one then makes the next incremental run compute the others in that file too.

The table property `impulse.silver.format` holds the format's version, now 2. Reports read format 1 as it is. The first
`ingest`, `tag` or `remove` upgrades it without rewriting a row, and earlier releases refuse the tables from then on.
Ingest leaves tables untouched that have a newer format, or none.
"""

import polars as pl
import pyarrow as pa

CHANNELS = "channels"
POINTS = "poi_channels"
CHANNEL_METRICS = "channel_metrics"
TAGS = "container_tags"
CONTAINERS = "container_metrics"
FILES = "_ingest_files"
PARTS = "_ingest_parts"

_CHANNEL_KEY = {"container_id": pa.int64(), "channel_id": pa.int32()}
_SPAN = {"start_ts": pa.int64(), "stop_ts": pa.int64()}

# In the order of writing. A container exists once it has its row in the last table.
SCHEMAS = {
    CHANNELS: pa.schema(
        {
            **_CHANNEL_KEY,
            **dict.fromkeys(["tstart", "tend"], pa.int64()),
            "value": pa.float64(),
            "repeats": pa.int64(),
            "repeat_steps": pa.list_(pa.field("element", pa.int64())),
        }
    ),
    POINTS: pa.schema(
        {**_CHANNEL_KEY, "timestamp": pa.int64(), "value_double": pa.float64(), "value_string": pa.string()}
    ),
    CHANNEL_METRICS: pa.schema(
        {
            **_CHANNEL_KEY,
            **dict.fromkeys(["channel_name", "group", "unit", "value_type"], pa.string()),
            "sample_count": pa.int64(),
            **_SPAN,
            **dict.fromkeys(["min", "max", "mean"], pa.float64()),
            "dropout_count": pa.int64(),
            "value_texts": pa.string(),
        }
    ),
    TAGS: pa.schema({"container_id": pa.int64(), "key": pa.string(), "value": pa.string()}),
    # Each tag adds a column to these.
    CONTAINERS: pa.schema(
        {
            "container_id": pa.int64(),
            "file_name": pa.string(),
            **_SPAN,
            "time_unit": pa.string(),
            "duration_ms": pa.int64(),
            "num_channels": pa.int32(),
            "timestamp": pa.timestamp("us", "UTC"),
            "file_path": pa.string(),
            "file_size": pa.int64(),
            "file_hash": pa.string(),
            "file_start_ts": pa.int64(),
            "read_options": pa.string(),
        }
    ),
}
# Tables that lack one get it when they are next written.
ADDED_COLUMNS = ("repeats", "repeat_steps", "value_texts", "part", "part_channels")
# Only ingest reads these two. Once a container is removed, `removed` has what its row said of the file, as JSON.
# A part of a container has a negative id, such a row in `part`, and its readings in `PARTS`, made for the first.
WRITTEN = {
    PARTS: SCHEMAS[POINTS],
    FILES: pa.schema(
        {"container_id": pa.int64(), "file_hash": pa.string(), "marks": pa.binary()}
        | dict.fromkeys(["removed", "part", "part_channels"], pa.string())
    ),
    **SCHEMAS,
}


def polars_schema(table: str) -> pl.Schema:
    return pl.Schema(WRITTEN[table])
