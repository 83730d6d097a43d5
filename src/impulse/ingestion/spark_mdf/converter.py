"""Registering the MDF data sources, and saving what they read as Delta tables."""

import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from impulse.errors import DefinitionError
from impulse.ingestion.spark_mdf.options import Options
from impulse.ingestion.spark_mdf.rows import channel_ids
from impulse.ingestion.spark_mdf.shares import open_named, shares, signals


def register_mdf_datasources(spark: Any, ws: object = None) -> None:
    """Make the formats `mdf_signals`, `mdf_metadata` and `mdf_masters` known to a session. `ws` is not used."""
    from impulse.ingestion.spark_mdf.sources import Masters, Metadata, Signals

    for source in (Signals, Metadata, Masters):
        spark.dataSource.register(source)


@dataclass(frozen=True)
class ConversionResult:
    """What one file's conversion wrote. `total_samples` counts its readings, before any run-length encoding."""

    file_uri: str
    num_channels: int
    total_samples: int
    num_partitions: int
    duration_seconds: float
    signals_table: str
    metadata_table: str


class MDFToDeltaConverter:
    """Saves the formats `mdf_signals` and `mdf_metadata` in two tables of the session's catalog.

    It takes [their options](ingest.md#mdf-on-spark), apart from `path` and `files`. It appends by default, so a file
    that is converted twice is there twice.
    """

    def __init__(self, spark: Any, signals_table: str, metadata_table: str, **options: object) -> None:
        if {"path", "files"} & options.keys():
            raise DefinitionError("Give the files to convert() or convert_batch(), not as an option.")
        self.spark, self.signals_table, self.metadata_table = spark, signals_table, metadata_table
        self._options = Options.of(options)
        register_mdf_datasources(spark)

    def convert(self, file_path: str | os.PathLike[str], mode: str = "append") -> ConversionResult:
        """Save one file. `mode` is Spark's: "append" or "overwrite"."""
        began, path = time.monotonic(), Path(file_path).absolute()
        with open_named(path) as recording:
            channels = len(channel_ids(recording))
            readings = sum(group.count * len(signals(group)) for group in recording.groups)
        partitions = len(shares(path, self._options))
        options = self._options.model_dump(exclude_defaults=True)
        for source, table in (("mdf_signals", self.signals_table), ("mdf_metadata", self.metadata_table)):
            writer = self.spark.read.format(source).options(**options).load(str(path)).write.format("delta")
            writer.mode(mode).option("overwriteSchema", mode == "overwrite").saveAsTable(table)
        seconds = time.monotonic() - began
        return ConversionResult(
            str(path), channels, readings, partitions, seconds, self.signals_table, self.metadata_table
        )

    def convert_batch(
        self, file_paths: Iterable[str | os.PathLike[str]], mode: str = "append"
    ) -> list[ConversionResult]:
        """Save several files. "overwrite" replaces what the tables held before, and keeps all of these."""
        return [self.convert(path, "append" if number else mode) for number, path in enumerate(file_paths)]
