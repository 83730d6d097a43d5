"""Reads a Delta table's Parquet files as the rows of the table.

`polars.scan_delta` misses deletion vectors under a path with a blank, trusts bounds of text that were cut short, and
panics on a truncated file. Both it and delta-rs give nulls for a column that a file spells in another letter case.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import unquote

import polars as pl
import pyarrow as pa
from deltalake import DeltaTable

from impulse.engines.failures import storage_errors
from impulse.engines.streams import Narrowing
from impulse.engines.tasks import TASK_ROWS
from impulse.errors import StorageError

_ROWS_AT_ONCE = 2 * TASK_ROWS
_FEW_VALUES = 256
_CASTS = pl.ScanCastOptions(
    integer_cast="upcast",
    float_cast=["upcast", "downcast"],
    datetime_cast=["nanosecond-downcast", "millisecond-upcast", "convert-timezone"],
    missing_struct_fields="insert",
    extra_struct_fields="ignore",
    categorical_to_string="allow",
)


class DataFile(NamedTuple):
    uri: str
    path: str  # Within the table's folder.
    rows: int  # An estimate, if the log has no count.
    partition: tuple[tuple[str, Any], ...]


class FileListing:
    """What the log says about the data files of one version."""

    def __init__(self, table: DeltaTable) -> None:
        self._table = table
        self._actions = pa.table(table.get_add_actions(flatten=False))

    @cached_property
    def files(self) -> list[DataFile]:
        partitions = {name: self.values("partition", name) for name in self._table.metadata().partition_columns}
        facts = (self._actions[name].to_pylist() for name in ("path", "size_bytes", "num_records"))
        files = []
        for at, (uri, path, size, rows) in enumerate(zip(self._table.file_uris(), *facts, strict=True)):
            if not unquote(uri).endswith(unquote(path := unquote(path))):
                raise OSError(f"its log lists {path} where {uri} was expected")
            partition = tuple((name, values[at]) for name, values in partitions.items())
            files.append(DataFile(uri, path, size // 8 if rows is None else rows, partition))
        return files

    def values(self, part: str, column: str) -> list[Any]:
        """Return the "min", "max", "null_count" or "partition" of each file; None where the log has none."""
        if part not in self._actions.column_names or (at := self._actions[part].type.get_field_index(column)) < 0:
            return [None] * len(self._actions)
        return list(self._actions[part].flatten()[at].to_pylist())

    def kept_rows(self) -> dict[str, pl.Series]:
        """Return a mask for the path of each file that has a deletion vector."""
        if "deletionVectors" not in (self._table.protocol().reader_features or ()):
            return {}
        vectors, root = pl.DataFrame(self._table.deletion_vectors()), unquote(self._table.table_uri).rstrip("/") + "/"
        paths = [unquote(uri).removeprefix(root) for uri in vectors["filepath"]]
        if strays := set(paths) - {file.path for file in self.files}:
            raise OSError(f"it has a deletion vector for {min(strays)}, which is none of its files")
        return dict(zip(paths, vectors["selection_vector"], strict=True))


@dataclass(frozen=True)
class FileReader:
    """Gives files the columns of their table, with nulls for those that a file lacks. It can be pickled."""

    table: str  # For messages.
    types: Mapping[str, pl.DataType]
    stored_names: Mapping[str, str]  # They differ from the table's under column mapping.

    @classmethod
    def of(cls, table: DeltaTable, name: str) -> "FileReader":
        is_mapped = table.metadata().configuration.get("delta.columnMapping.mode", "none") != "none"
        stored_names = {
            field.name: field.metadata["delta.columnMapping.physicalName"] if is_mapped else field.name
            for field in table.schema().fields
        }
        return cls(name, pl.Schema(table.schema()), stored_names)

    def read(self, files: Sequence[DataFile], narrow: Narrowing) -> pl.DataFrame:
        """Return the rows that `narrow` picks, deleted ones too."""
        if not files:
            return narrow(pl.LazyFrame(schema=self.types)).collect()
        with suppress(StorageError, pl.exceptions.SchemaError), storage_errors(f"read {self.table}"):
            partitions = groupby(files, lambda file: file.partition)
            scans = [self._scan(list(alike), self.stored_names, "raise") for _, alike in partitions]
            return narrow(pl.concat(scans)).collect()
        # Some file is damaged, and Polars does not say which, or it has a column that the table does not spell so.
        return pl.concat(rows for file in files for rows in self.read_in_parts(file, narrow))

    def read_in_parts(self, file: DataFile, narrow: Narrowing, kept: pl.Series | None = None) -> Iterator[pl.DataFrame]:
        """Yield the rows that `narrow` picks of those that are `kept`. Rows past the end of that mask are kept."""
        with self.errors(file):
            rows = self._scan([file], self.spelling(file), "ignore")
            for start in range(0, _parquet([file]).select(pl.len()).collect().item() or 1, _ROWS_AT_ONCE):
                part = rows.slice(start, _ROWS_AT_ONCE)
                if kept is not None:
                    deleted = (~kept.slice(start, _ROWS_AT_ONCE)).arg_true().implode()
                    part = part.with_row_index("\0").filter(~pl.col("\0").is_in(deleted)).drop("\0")
                yield narrow(part).collect()

    def spelling(self, file: DataFile) -> dict[str, str]:
        """Return the name that the file has for each column. Letter case means nothing in Delta."""
        with self.errors(file):
            found = _parquet([file]).collect_schema()
        by_lower = {name.lower(): name for name in found}
        return {
            column: name if name in found else by_lower.get(name.lower(), name)
            for column, name in self.stored_names.items()
        }

    def errors(self, file: DataFile) -> AbstractContextManager[None]:
        return storage_errors(f"read {file.path} of {self.table}")

    def _scan(self, files: Sequence[DataFile], names: Mapping[str, str], extra_columns: str) -> pl.LazyFrame:
        """Scan files of one partition."""
        schema = {names[column]: kind for column, kind in self.types.items()}
        frame = _parquet(
            files, schema=schema, missing_columns="insert", extra_columns=extra_columns, cast_options=_CASTS
        )
        constants = {column: pl.lit(value, self.types[column]) for column, value in files[0].partition}
        return frame.select(constants.get(column, pl.nth(at)).alias(column) for at, column in enumerate(self.types))


def _parquet(files: Sequence[DataFile], **options: Any) -> pl.LazyFrame:
    return pl.scan_parquet([file.uri for file in files], glob=False, hive_partitioning=False, **options)


def batches(
    table: DeltaTable, reader: FileReader, narrow: Narrowing, condition: pl.Expr | None
) -> Iterator[pl.DataFrame]:
    """Yield the table's rows that `narrow` picks. Files in which no row can meet `condition` may be left out."""
    with storage_errors(f"read {reader.table}"):
        listing = FileListing(table)
        files, kept = listing.files, listing.kept_rows()
    useless = {at for part in _conjuncts(condition) for at in _ruled_out(listing, reader, part)}
    waiting: list[DataFile] = []
    count = 0
    for file in (file for at, file in enumerate(files) if at not in useless):
        alone = file.rows > _ROWS_AT_ONCE or file.path in kept
        if waiting and (alone or count + file.rows > _ROWS_AT_ONCE):
            yield reader.read(waiting, narrow)
            waiting, count = [], 0
        if alone:
            yield from reader.read_in_parts(file, narrow, kept.get(file.path))
        else:
            waiting.append(file)
            count += file.rows
    yield reader.read(waiting, narrow)


def _conjuncts(condition: pl.Expr | None) -> Iterator[pl.Expr]:
    """Yield a, b and c for `a & b & c`."""
    pending = [] if condition is None else [condition]
    while pending:
        operands = (part := pending.pop()).meta.pop()
        if len(operands) == 2 and part.meta.eq(operands[1] & operands[0]):
            pending += operands
        else:
            yield part


def _ruled_out(listing: FileListing, reader: FileReader, condition: pl.Expr) -> set[int]:
    """Return the positions of files that can hold only few values of the condition's column, and none that meets it."""
    column, *others = set(condition.meta.root_names()) or {""}
    if others or column not in reader.types or reader.types[column].is_float() or not listing.files:
        return set()
    possible: dict[int, list[Any]] = {}
    if column in dict(listing.files[0].partition):
        possible = {at: [value] for at, value in enumerate(listing.values("partition", column))}
    elif reader.types[column].is_integer():
        bounds = (listing.values(part, reader.stored_names[column]) for part in ("min", "max"))
        for at, (low, high) in enumerate(zip(*bounds, strict=True)):
            if None not in (low, high) and high - low < _FEW_VALUES:
                possible[at] = [None, *range(low, high + 1)]
    values = pl.Series(column, list({value for some in possible.values() for value in some}), reader.types[column])
    with suppress(pl.exceptions.PolarsError):  # It may fail on a value that no row has, as a strict cast does.
        meeting = set(values.to_frame().filter(condition)[column])
        return {at for at, some in possible.items() if meeting.isdisjoint(some)}
    return set()
