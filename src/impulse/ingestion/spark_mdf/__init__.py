"""MDF files as Spark DataFrames and Delta tables. PySpark is imported only once a session is given.

## MDF on Spark

Three data sources give the readings of MDF 4 files as they are, without the rules of ingest. The executors need Impulse
with the `mdf` extra, and must reach the files under the same path as the driver.

```text
impulse.register_mdf_datasources(spark)
signals = spark.read.format("mdf_signals").option("path", "/data/logs").option("absolute_time", "true").load()
names = spark.read.format("mdf_metadata").option("path", "/data/logs").load()
signals.join(names, ["file_uri", "channel_id"]).groupBy("channel_name").max("value").show()
```

- `mdf_signals` has a row per reading or run: `file_uri`, `channel_id`, `time` (for runs `tstart` and `tend`), `value`.
- `mdf_metadata` has a row per channel that is no master: `file_uri`, `channel_id`, `group_idx`, `channel_idx`,
  `channel_name`, `unit`, `header_datetime`, `md_comment`.
- `mdf_masters` has a row per record: `file_uri`, `group_idx`, `timestamp`.

All numbering is from 0 in file order; `channel_idx` counts masters and `channel_id` does not. Times are the master's
values, or record numbers in a group that has none. Values are [converted as in ingest](#mdf), and only numeric channels
have readings. A start time with no zone is taken as UTC. A file that is cut short, or a channel that cannot be
converted, fails the query. The options are:

- `path`, required: a file, or a folder that is searched at any depth for `.mf4` in any letter case.
- `files`: paths to read instead, separated by commas, absolute or within `path`.
- `time_dtype`, `value_dtype`: `float64`, the default, or `float32`.
- `absolute_time`: `true` gives epoch seconds, always as `float64`. A file with no start time is then an error, and Unix
  times stay as they are.
- `run_length_encoding`: `true` joins equal neighbours. Each channel ends in a sample of zero length.
- `partitioning`: `group`, the default, fills a partition up to `target_partition_mb` (64) of rows and
  `max_groups_per_partition` (64); `stripe` up to `stripe_target_mb` (128). The rows are the same either way.
"""

from impulse.ingestion.spark_mdf.converter import ConversionResult, MDFToDeltaConverter, register_mdf_datasources

__all__ = ["ConversionResult", "MDFToDeltaConverter", "register_mdf_datasources"]
