"""Parquet files and frames, wide or long."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from impulse.errors import IngestError
from impulse.ingestion.formats.tabular.channels import table_channels
from impulse.ingestion.formats.tabular.dates import is_stamp
from impulse.ingestion.formats.tabular.table import Column, Table, check_width
from impulse.ingestion.reader import MAX_UNPACKED_BYTES, Channel, LogFile

# A column is held whole, and a tiny file can claim any number of rows.
MAX_ROWS = 500_000_000


class ParquetReader:
    name = "Parquet"

    def sniff(self, head: bytes) -> bool:
        return head.startswith(b"PAR1") and not head[4:8].isalnum()

    def read(self, file: LogFile) -> Iterator[Channel]:
        with file.path.open("rb") as stream:
            try:
                parquet = pq.ParquetFile(stream)
            except (pa.ArrowInvalid, OSError):
                raise IngestError("It is a Parquet file that is cut short or damaged.") from None
            schema, rows = parquet.schema_arrow, parquet.metadata.num_rows
            check_width(len(schema))
            if rows > MAX_ROWS or 8 * rows * len(schema) > MAX_UNPACKED_BYTES:
                limits = f"{MAX_ROWS:,} rows and {MAX_UNPACKED_BYTES >> 30} GiB"
                raise IngestError(f"It unpacks to {rows:,} rows of {len(schema)} columns; the limits are {limits}.")

            def load(position: int) -> pl.Series:
                return pl.Series(parquet.reader.read_column(position))

            columns = []
            for position, field in enumerate(schema):
                unit = (field.metadata or {}).get(b"unit", b"").decode(errors="replace") or None
                dtype = pl.Series(pa.array([], field.type)).dtype
                label = "" if field.name.startswith("__index_level_") else field.name
                columns.append(_column(position, label, unit, dtype, partial(load, position)))
            yield from table_channels(Table(columns), file)


class FrameReader:
    name = "frame"

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame

    def sniff(self, head: bytes) -> bool:
        return False

    def read(self, file: LogFile) -> Iterator[Channel]:
        check_width(self._frame.width)
        columns = [_column(at, cells.name, None, cells.dtype, cells.clone) for at, cells in enumerate(self._frame)]
        return table_channels(Table(columns), file)


def _column(position: int, label: str, unit: str | None, dtype: pl.DataType, load: Callable[[], pl.Series]) -> Column:
    first = load().drop_nulls().first() if dtype == pl.String else None
    return Column(position, label, unit, dtype, load, dtype.is_temporal() or is_stamp(str(first or "")))
