"""One silver table under its internal column names, and the checks on its columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import polars as pl
import pyarrow as pa

from impulse.errors import DataError, listing, suggest
from impulse.query.config import INTERNAL_NAMES
from impulse.query.literals import parse

Accepts = tuple[str, Callable[[pl.DataType], bool]]

ANY: Accepts = ("anything", lambda kind: True)
ID: Accepts = ("an integer or a string", lambda kind: kind.is_integer() or is_text(kind))
TIME: Accepts = ("an integer or a float", lambda kind: kind.is_integer() or kind.is_float())
NUMBER: Accepts = ("a number", lambda kind: kind.is_numeric() or kind in (pl.Boolean, pl.Null))
FLAG: Accepts = ("a boolean", lambda kind: kind in (pl.Boolean, pl.Null))
TEXT: Accepts = ("a string", lambda kind: is_text(kind) or kind == pl.Null)
SCALAR: Accepts = ("a single value", lambda kind: not kind.is_nested())


def is_text(kind: pl.DataType) -> bool:
    return isinstance(kind, pl.String | pl.Categorical | pl.Enum)


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """Return the column of that name, case ignored."""
    alike = [column for column in columns if column.casefold() == name.casefold()]
    return name if name in alike else next(iter(alike), None)


def unique_rows(rows: pl.DataFrame, key: Sequence[str], table: str) -> pl.DataFrame:
    """Let equal rows count once, and refuse different rows under one key."""
    if not rows.select(key).is_duplicated().any():
        return rows
    rows = rows.unique(maintain_order=True)
    clashes = rows.filter(rows.select(key).is_duplicated()).sort(key)
    if clashes.is_empty():
        return rows
    first = clashes.join(clashes.select(key).head(1), on=key, nulls_equal=True)
    named = ", ".join(f"{name} {first[name][0]!r}" for name in key)
    raise DataError(f"{table} has different rows for {named}: {differences(first)}. Keep one of them.")


def differences(rows: pl.DataFrame, limit: int = 4) -> str:
    parts = [f"{column.name} is {listing(column, 5)}" for column in rows if column.n_unique() > 1]
    return "; ".join(parts[:limit])


@dataclass(frozen=True)
class Table:
    label: str
    frame: nw.LazyFrame[Any]
    arrow_schema: pa.Schema
    stored_names: Mapping[str, str]  # From each internal name to the column as the DB gave it.
    filters: Sequence[tuple[str, object]] = ()  # Those applied so far, by stored name.

    @classmethod
    def of(cls, label: str, frame: Any, schema: pa.Schema, renames: Mapping[str, str]) -> "Table":
        stored = {name: name for name in schema.names}
        for old, new in renames.items():
            if (found := find_column(old, stored)) is None:
                continue
            if find_column(new, stored.keys() - {found}):
                raise DataError(f"{label}: cannot rename {old!r} to {new!r}, which is in use. Rename that one first.")
            stored = {new if name == found else name: source for name, source in stored.items()}
        for name in INTERNAL_NAMES - stored.keys():
            if found := find_column(name, stored):
                stored = {name if known == found else known: source for known, source in stored.items()}
        lazy = nw.from_native(frame)
        if any(name != source for name, source in stored.items()):
            lazy = lazy.select(nw.col(source).alias(name) for name, source in stored.items())
        renamed = pa.schema(pa.field(name, field.type) for name, field in zip(stored, schema, strict=True))
        table = cls(label, lazy, renamed, stored)
        coded = [field.name for field in renamed if pa.types.is_dictionary(field.type)]
        return table._as_text(coded) if coded else table

    def _as_text(self, columns: Sequence[str]) -> "Table":
        schema = pa.schema(pa.field(f.name, pa.string()) if f.name in columns else f for f in self.arrow_schema)
        return replace(self, frame=self.frame.with_columns(nw.col(*columns).cast(nw.String)), arrow_schema=schema)

    def has(self, name: str) -> bool:
        return find_column(name, self.stored_names) is not None

    def column(self, name: str, purpose: str) -> str:
        if (found := find_column(name, self.stored_names)) is None:
            raise DataError(f"{self.label} has no column {name!r} for {purpose}. {suggest(name, self.stored_names)}")
        return found

    def type(self, name: str) -> pl.DataType:
        return pl.Series(pa.array([], self.arrow_schema.field(self.column(name, "this query")).type)).dtype

    def where(self, name: str, text: str, purpose: str) -> "Table":
        column = self.column(name, purpose)
        value = parse(text, self.type(column), f"{self.label}, {purpose} on {name!r}")
        frame = self.frame.filter(nw.col(column) == nw.lit(value))
        return replace(self, frame=frame, filters=[*self.filters, (self.stored_names[column], value)])

    def require(self, required: Mapping[str, Accepts], optional: Mapping[str, Accepts] = {}, hint: str = "") -> None:
        faults = [f"lacks the column {name!r}" for name in required if not self.has(name)]
        faults += [
            f"has {name!r} of type {self.type(name)}, where {wanted} is needed"
            for name, (wanted, accepts) in {**required, **optional}.items()
            if self.has(name) and not accepts(self.type(name))
        ]
        if faults:
            raise DataError(
                f"{self.label} {' and '.join(faults)}. Its columns are {listing(self.stored_names, 60)}. "
                + (hint or "To rename columns, use column_name_mapping in query_engine.solver_config.")
            )
