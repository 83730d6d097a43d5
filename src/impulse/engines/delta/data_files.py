"""Reads a Delta table's Parquet files as the rows of the table.

`polars.scan_delta` misses deletion vectors under a path with a blank, trusts bounds of text that were cut short, and
panics on a truncated file. Both it and delta-rs give nulls for a column that a file spells in another letter case.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl
from deltalake import DeltaTable
from numpy.typing import NDArray

from impulse.engines.delta import features
from impulse.engines.delta.listing import DataFile, FileListing
from impulse.engines.delta.locations import open_parquet
from impulse.engines.failures import storage_errors
from impulse.engines.streams import Narrowing
from impulse.engines.tasks import TASK_ROWS
from impulse.errors import StorageError

_ROW = "\0row"  # The position in its file.
_ROWS_AT_ONCE = 2 * TASK_ROWS
_FEW_VALUES = 256
_FEW_ROWS = 16_000  # In such a file, looking for row groups to skip costs more than it saves.
_CASTS = pl.ScanCastOptions(
    integer_cast="upcast",
    float_cast=["upcast", "downcast"],
    datetime_cast=["nanosecond-downcast", "millisecond-upcast", "convert-timezone"],
    missing_struct_fields="insert",
    extra_struct_fields="ignore",
    categorical_to_string="allow",
)


@dataclass(frozen=True)
class FileReader:
    """Gives files the columns of their table, with nulls for those that a file lacks. It can be pickled."""

    table: str  # For messages.
    types: Mapping[str, pl.DataType]
    stored_names: Mapping[str, str]  # They differ from the table's under column mapping.
    field_ids: Mapping[str, int] | None = None  # If a file's columns go by these, and not by their names.
    is_widened: bool = False

    @classmethod
    def of(cls, table: DeltaTable, name: str) -> "FileReader":
        mode, fields = features.column_mapping(table), table.schema().fields
        stored_names = {
            field.name: field.name if mode == "none" else field.metadata["delta.columnMapping.physicalName"]
            for field in fields
        }
        ids = {field.name: int(field.metadata["delta.columnMapping.id"]) for field in fields} if mode == "id" else None
        return cls(name, pl.Schema(table.schema()), stored_names, ids, features.is_widened(table))

    def read(self, files: Sequence[DataFile], narrow: Narrowing) -> pl.DataFrame:
        """Return the rows that `narrow` picks."""
        if not files:
            return narrow(pl.LazyFrame(schema=self.types)).collect()
        if self.field_ids is None:
            with suppress(StorageError, pl.exceptions.SchemaError), storage_errors(f"read {self.table}"):
                groups = (
                    list(alike) for _, alike in groupby(files, lambda file: (file.partition, file.deleted and file))
                )
                scans = [_without_deleted(self._scan(alike, self.stored_names), _kept(alike[0])) for alike in groups]
                return narrow(pl.concat(scans)).collect()
        # Some file is damaged, and Polars does not say which, or its columns are not the table's as they stand.
        return pl.concat(self._read_alone(file, narrow) for file in files)

    def _read_alone(self, file: DataFile, narrow: Narrowing) -> pl.DataFrame:
        with self.errors(file):
            return narrow(_without_deleted(self._scan_alone(file), _kept(file))).collect()

    def read_in_parts(self, file: DataFile, narrow: Narrowing) -> Iterator[pl.DataFrame]:
        """Yield the rows that `narrow` picks, of a file that may be too large to hold."""
        with self.errors(file):
            rows, kept = self._scan_alone(file), _kept(file)
            for start in range(0, _parquet([file]).select(pl.len()).collect().item() or 1, _ROWS_AT_ONCE):
                yield narrow(_without_deleted(rows.slice(start, _ROWS_AT_ONCE), kept)).collect()

    def spelling(self, file: DataFile) -> dict[str, str]:
        """Return the name that the file has for each column. Letter case means nothing in Delta."""
        with self.errors(file):
            if self.field_ids is not None:
                return self._by_field_ids(file, self.field_ids)
            found = _parquet([file]).collect_schema()
        by_lower = {name.lower(): name for name in found}
        return {
            column: name if name in found else by_lower.get(name.lower(), name)
            for column, name in self.stored_names.items()
        }

    def _by_field_ids(self, file: DataFile, wanted: Mapping[str, int]) -> dict[str, str]:
        with open_parquet(file.location) as parquet:
            ids = {field.name: (field.metadata or {}).get(b"PARQUET:field_id") for field in parquet.schema_arrow}
        if not (names := {int(one): name for name, one in ids.items() if one}):
            raise OSError("the table maps its columns by id, and this file has no field ids")
        return {column: names.get(one, f"\0absent {one}") for column, one in wanted.items()}

    def errors(self, file: DataFile) -> AbstractContextManager[None]:
        return storage_errors(f"read {file.path} of {self.table}")

    def _scan_alone(self, file: DataFile) -> pl.LazyFrame:
        own_types = _parquet([file]).collect_schema() if self.is_widened else {}
        return self._scan([file], self.spelling(file), "ignore", own_types)

    def _scan(
        self,
        files: Sequence[DataFile],
        names: Mapping[str, str],
        extra_columns: str = "raise",
        own_types: Mapping[str, pl.DataType] = {},
    ) -> pl.LazyFrame:
        """Scan files of one partition. One with a deletion vector comes alone, and gets the column `_ROW`."""
        schema = {
            names[column]: kind if kind.is_nested() else own_types.get(names[column], kind)
            for column, kind in self.types.items()
        }
        options = {"missing_columns": "insert", "extra_columns": extra_columns, "cast_options": _CASTS}
        options["use_statistics"] = any(file.rows > _FEW_ROWS for file in files)
        row = _ROW if files[0].deleted else None
        frame = _parquet(files, schema=schema, row_index_name=row, **options)
        if not (row or files[0].partition) and list(schema.items()) == list(self.types.items()):
            return frame
        found = {column: pl.nth(at) for at, column in enumerate([*filter(None, [row]), *self.types])}
        found |= {
            column: found[column].cast(kind) for column, kind in self.types.items() if schema[names[column]] != kind
        }
        found |= {column: pl.lit(value, self.types[column]) for column, value in files[0].partition}
        return frame.select(value.alias(column) for column, value in found.items())


def _parquet(files: Sequence[DataFile], **options: Any) -> pl.LazyFrame:
    return pl.scan_parquet([file.location for file in files], glob=False, hive_partitioning=False, **options)


def _kept(file: DataFile) -> NDArray[np.bool_] | None:
    return file.deleted.kept() if file.deleted else None


def _without_deleted(rows: pl.LazyFrame, kept: NDArray[np.bool_] | None) -> pl.LazyFrame:
    if kept is None:
        return rows

    def is_kept(positions: pl.Series) -> pl.Series:
        return pl.Series(kept.take(positions.to_numpy(), mode="clip"))

    # As an elementwise condition, it lets the others through to the scan, which then skips row groups.
    return rows.filter(pl.col(_ROW).map_batches(is_kept, pl.Boolean, is_elementwise=True)).drop(_ROW)


def batches(
    table: DeltaTable, reader: FileReader, narrow: Narrowing, condition: pl.Expr | None
) -> Iterator[pl.DataFrame]:
    """Yield the table's rows that `narrow` picks. Files in which no row can meet `condition` may be left out."""
    with storage_errors(f"read {reader.table}"):
        listing = FileListing(table)
        files = listing.files
    useless = {at for part in _conjuncts(condition) for at in _ruled_out(listing, reader, part)}
    waiting: list[DataFile] = []
    count = 0
    for file in (file for at, file in enumerate(files) if at not in useless):
        alone = file.rows > _ROWS_AT_ONCE
        if waiting and (alone or count + file.rows > _ROWS_AT_ONCE):
            yield reader.read(waiting, narrow)
            waiting, count = [], 0
        if alone:
            yield from reader.read_in_parts(file, narrow)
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
