"""Files that are written into a table's folder first, and made part of the table later."""

import io
import json
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq
from deltalake.transaction import AddAction

_PIECE_BYTES = 1 << 19


@dataclass(frozen=True)
class NewFile:
    """A Parquet file in a table's folder that is not part of the table yet."""

    table: str
    path: str
    size: int
    rows: int
    first_id: int
    last_id: int

    def action(self) -> AddAction:
        bounds = {"minValues": self.first_id, "maxValues": self.last_id, "nullCount": 0}
        stats = {"numRecords": self.rows} | {key: {"container_id": value} for key, value in bounds.items()}
        return AddAction(self.path, self.size, {}, time.time_ns() // 10**6, True, json.dumps(stats))


class Output(io.RawIOBase):
    """A new file in a table's store. It appears only when it is closed."""

    def __init__(self, store: pyarrow.fs.FileSystem, path: str) -> None:
        self.path, self.size = path, 0
        self._stream = store.open_output_stream(path, compression=None, buffer_size=2 * _PIECE_BYTES)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        # delta-rs takes only `bytes`, which Arrow makes of what has passed through its buffer, and of nothing else.
        view = memoryview(data)
        for at in range(0, len(view), _PIECE_BYTES):
            self._stream.write(view[at : at + _PIECE_BYTES])
        self.size += len(view)
        return len(view)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._stream.close()


@contextmanager
def read_back(
    store: pyarrow.fs.FileSystem, files: Sequence[NewFile], columns: pa.Schema
) -> Iterator[pa.RecordBatchReader]:
    """Stream the files' rows in a table's columns. They are copied first: delta-rs cannot read while it writes."""

    def batches(folder: Path) -> Iterator[pa.RecordBatch]:
        for file in files:
            with pq.ParquetFile(folder / file.path) as parquet:
                for batch in parquet.iter_batches():
                    rows = pa.concat_tables([columns.empty_table(), pa.table(batch)], promote_options="permissive")
                    yield from rows.cast(columns).to_batches()

    with tempfile.TemporaryDirectory() as folder:
        for file in files:
            with store.open_input_file(file.path) as source, (Path(folder) / file.path).open("wb") as copy:
                shutil.copyfileobj(source, copy, 16 * _PIECE_BYTES)
        yield pa.RecordBatchReader.from_batches(columns, batches(Path(folder)))
