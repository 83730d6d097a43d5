"""The formats `mdf_signals`, `mdf_metadata` and `mdf_masters`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from impulse.ingestion.spark_mdf import rows
from impulse.ingestion.spark_mdf.options import Options
from impulse.ingestion.spark_mdf.shares import Share, shares


@dataclass
class _Reader(DataSourceReader):
    options: Options
    shares: list[Share]
    rows: Callable[[Share, Options], Iterator[pa.RecordBatch]]

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(share) for share in self.shares]

    def read(self, partition: InputPartition | None) -> Iterator[pa.RecordBatch]:
        # Spark reads the partition None where there are none.
        return self.rows(partition.value, self.options) if partition else iter(())


class _Source(DataSource):
    def __init__(self, options: dict[str, str]) -> None:
        super().__init__(options)
        self.settings = Options.of(options)
        self.paths = self.settings.find_files()

    def shares(self, masters: bool) -> list[Share]:
        return [share for path in self.paths for share in shares(path, self.settings, masters)]


class Signals(_Source):
    @classmethod
    def name(cls) -> str:
        return "mdf_signals"

    def schema(self) -> StructType:
        return from_arrow_schema(rows.signals_schema(self.settings))

    def reader(self, schema: StructType) -> DataSourceReader:
        return _Reader(self.settings, self.shares(masters=False), rows.signals_rows)


class Metadata(_Source):
    @classmethod
    def name(cls) -> str:
        return "mdf_metadata"

    def schema(self) -> StructType:
        return from_arrow_schema(rows.METADATA)

    def reader(self, schema: StructType) -> DataSourceReader:
        return _Reader(self.settings, [Share(path) for path in self.paths], rows.metadata_rows)


class Masters(_Source):
    @classmethod
    def name(cls) -> str:
        return "mdf_masters"

    def schema(self) -> StructType:
        return from_arrow_schema(rows.masters_schema(self.settings))

    def reader(self, schema: StructType) -> DataSourceReader:
        return _Reader(self.settings, self.shares(masters=True), rows.masters_rows)
