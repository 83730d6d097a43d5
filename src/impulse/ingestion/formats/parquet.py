"""Parquet files and frames, wide or long."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from impulse.errors import IngestError
from impulse.ingestion.formats.tabular.channels import table_channels
from impulse.ingestion.formats.tabular.dates import is_stamp
from impulse.ingestion.formats.tabular.selection import taken_columns
from impulse.ingestion.formats.tabular.table import Column, LogTable, check_width
from impulse.ingestion.normalize.encoding import decode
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
                return _series(parquet.reader.read_column(position))

            labels = ["" if name.startswith("__index_level_") else name for name in schema.names]
            units = [decode((field.metadata or {}).get(b"unit", b""), file.options.encoding) for field in schema]
            columns = [
                typed_column(at, label, unit, _series(pa.array([], schema.field(at).type)).dtype, partial(load, at))
                for at, (label, unit) in taken_columns(labels, units, file.options).items()
            ]
            yield from table_channels(LogTable(columns), file)


class FrameReader:
    name = "frame"

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame

    def sniff(self, head: bytes) -> bool:
        return False

    def read(self, file: LogFile) -> Iterator[Channel]:
        check_width(self._frame.width)
        cells = self._frame.get_columns()
        taken = taken_columns(self._frame.columns, [""] * len(cells), file.options)
        columns = [
            typed_column(at, label, unit, cells[at].dtype, cells[at].clone) for at, (label, unit) in taken.items()
        ]
        return table_channels(LogTable(columns), file)


def _series(cells: pa.Array | pa.ChunkedArray) -> pl.Series:
    """Polars knows no zone such as "+05:30". Arrow holds the times in UTC, whatever their zone."""
    has_zone = pa.types.is_timestamp(cells.type) and cells.type.tz
    return pl.Series(cells.cast(pa.timestamp(cells.type.unit, "UTC")) if has_zone else cells)


def typed_column(
    position: int, label: str, unit: str | None, dtype: pl.DataType, load: Callable[[], pl.Series]
) -> Column:
    first = load().drop_nulls().first() if dtype == pl.String else None
    return Column(position, label, unit, dtype, load, dtype.is_temporal() or is_stamp(str(first or "")))
