"""One silver table under its internal column names, and the checks on its columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import narwhals as nw
import polars as pl
import pyarrow as pa

from impulse.engines.protocol import Frame
from impulse.errors import DataError, listing, suggest
from impulse.query.config import INTERNAL_NAMES
from impulse.query.silver.frames import with_names
from impulse.query.silver.literals import parse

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


def _internal_names(label: str, columns: Sequence[str], renames: Mapping[str, str]) -> list[str]:
    names = list(columns)
    for old, new in renames.items():
        if (found := find_column(old, names)) is None:
            continue
        if find_column(new, set(names) - {found}):
            raise DataError(f"{label}: cannot rename {old!r} to {new!r}, which is in use. Rename that one first.")
        names[names.index(found)] = new
    for name in INTERNAL_NAMES:
        if found := find_column(name, names):
            names[names.index(found)] = name
    return names


def _literal(value: Any) -> nw.Expr:
    if isinstance(value, datetime) and value.tzinfo is None:  # Spark would take it for this machine's local time.
        whole = nw.lit(value.isoformat(" ", "seconds")).str.to_datetime("%Y-%m-%d %H:%M:%S")
        return whole.dt.offset_by(f"{value.microsecond}us") if value.microsecond else whole
    return nw.lit(value)


def _handle(name: str) -> str:
    """Return a name that no engine takes for a path or a pattern."""
    return name if name.isascii() and name.isidentifier() else f"_hex_{name.encode().hex()}"


@dataclass(frozen=True)
class SilverTable:
    """Its frame has the internal names only where they are plain, so use `col` for a name that a user gave."""

    label: str
    frame: nw.LazyFrame[Any]
    arrow_schema: pa.Schema
    stored_names: Mapping[str, str]  # From each internal name to the column as the DB gave it.
    filters: Sequence[tuple[str, object]] = ()  # Those applied so far, by stored name.

    @classmethod
    def of(cls, label: str, frame: Frame, schema: pa.Schema, renames: Mapping[str, str]) -> "SilverTable":
        if repeated := [name for name, count in Counter(schema.names).items() if count > 1]:
            raise DataError(f"{label} has several columns named {listing(repeated)}. Keep one of each.")
        names = _internal_names(label, schema.names, renames)
        handles = list(map(_handle, names))
        lazy = nw.from_native(frame if handles == schema.names else with_names(frame, handles))
        types = [pa.string() if pa.types.is_dictionary(kind) else kind for kind in schema.types]
        if coded := [name for name, kind in zip(handles, schema.types, strict=True) if pa.types.is_dictionary(kind)]:
            lazy = lazy.with_columns(nw.col(*coded).cast(nw.String))
        return cls(label, lazy, pa.schema(zip(names, types, strict=True)), dict(zip(names, schema.names, strict=True)))

    def has(self, name: str) -> bool:
        return find_column(name, self.stored_names) is not None

    def column(self, name: str, purpose: str) -> str:
        if (found := find_column(name, self.stored_names)) is None:
            raise DataError(f"{self.label} has no column {name!r} for {purpose}. {suggest(name, self.stored_names)}")
        return found

    def type(self, name: str) -> pl.DataType:
        return pl.Series(pa.nulls(0, self.arrow_schema.field(self.column(name, "this query")).type)).dtype

    def col(self, name: str) -> nw.Expr:
        return nw.col(_handle(self.column(name, "this query")))

    def select(self, *names: str) -> "SilverTable":
        columns = list(dict.fromkeys(self.column(name, "this query") for name in names))
        schema, stored = (
            pa.schema(map(self.arrow_schema.field, columns)),
            {one: self.stored_names[one] for one in columns},
        )
        return SilverTable(self.label, self.frame.select(list(map(_handle, columns))), schema, stored, self.filters)

    def apply(self, step: Callable[[nw.LazyFrame[Any]], nw.LazyFrame[Any]]) -> "SilverTable":
        """Return the table after a step that keeps its columns."""
        return replace(self, frame=step(self.frame))

    def where(self, name: str, text: str, purpose: str) -> "SilverTable":
        column = self.column(name, purpose)
        value = parse(text, self.type(column), f"{self.label}, {purpose} on {name!r}")
        frame = self.frame.filter(self.col(column) == _literal(value))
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
