"""Silver tables for tests, written with delta-rs and none of the product's code."""

import copy
from pathlib import Path

import polars as pl
import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

from impulse import Report
from impulse.engines import engine_for

SAMPLES = pa.schema({"container_id": "i8", "channel_id": "i4", "tstart": "i8", "tend": "i8", "value": "f8"})
CHANNELS = pa.schema({"container_id": "i8", "channel_id": "i4", "channel_name": "string", "unit": "string"})
TABLES = ["container_metrics", "channel_metrics", "channels", "poi_channels", "container_tags", "channel_tags"]
TABLES += ["channel_mapping", "unit_conversion"]
SETTINGS = {"channels": "channels_uri", "poi_channels": "poi_channels_uri"}


def eager(frame):
    """Return a Polars or Spark frame as a Polars DataFrame."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    return pl.DataFrame(engine_for(frame.sparkSession).to_arrow(frame))


class Fleet:
    """A warehouse with silver in `fleet.silver` and gold in `fleet.gold`, and the session to use, if any."""

    def __init__(self, warehouse, spark=None):
        self.warehouse, self.spark = Path(warehouse), spark
        self._channel_ids = {}

    def embedded(self):
        """Return the same tables on the embedded engine, which sets a scene or gives a reference much sooner."""
        other = copy.copy(self)
        other.spark = None
        return other

    def path(self, table, schema="silver"):
        return self.warehouse / "fleet" / schema / table

    def write(self, table, rows, mode="overwrite", **options):
        """Store rows, given as a dict of columns, a list of dicts, or an Arrow or Polars table."""
        rows = rows if isinstance(rows, pa.Table) else pl.DataFrame(rows).to_arrow()
        schema_mode = "overwrite" if mode == "overwrite" else "merge"
        write_deltalake(self.path(table), rows, mode=mode, schema_mode=schema_mode, **options)

    def record(self, container_id, metrics=None, units=None, **channels):
        """Add or replace a container. A channel is a list of `(tstart, tend, value)`, or of values of one tick each."""
        self.delete(container_id)
        samples, listed = [], []
        for name, rows in channels.items():
            key = (container_id, self._channel_ids.setdefault(name, len(self._channel_ids) + 1))
            listed.append((*key, name, (units or {}).get(name)))
            samples += [(*key, *(row if isinstance(row, tuple) else (at, at + 1, row))) for at, row in enumerate(rows)]
        for table, schema, rows in (("channels", SAMPLES, samples), ("channel_metrics", CHANNELS, listed)):
            dicts = [dict(zip(schema.names, row, strict=True)) for row in rows]
            self.write(table, pa.Table.from_pylist(dicts, schema), "append")
        bounds = {
            "start_ts": min((row[2] for row in samples), default=0),
            "stop_ts": max((row[3] for row in samples), default=0),
        }
        self.write("container_metrics", [{"container_id": container_id, **bounds, **(metrics or {})}], "append")

    def delete(self, container_id):
        for table in ("container_metrics", "channel_metrics", "channels"):
            if self.path(table).exists():
                DeltaTable(self.path(table)).delete(f"container_id = {container_id}")

    def config(self, sink=False, prefix="r", **sections):
        """Return a config whose source lists every silver table that has been written."""
        tables = [table for table in TABLES if self.path(table).exists()]
        config = {"source": {SETTINGS.get(table, f"{table}_table"): f"fleet.silver.{table}" for table in tables}}
        if sink:
            config["unity_sink"] = {"catalog": "fleet", "schema": "gold", "table_prefix": prefix}
        return config | copy.deepcopy(sections)

    def report(self, name="r", sink=False, prefix="r", **sections):
        return Report(name, self.spark, config=self.config(sink, prefix, **sections), warehouse=self.warehouse)

    def gold(self, table, prefix="r"):
        return pl.DataFrame(pa.table(DeltaTable(self.path(f"{prefix}_{table}", "gold")).scan()))
