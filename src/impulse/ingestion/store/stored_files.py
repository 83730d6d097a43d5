"""What silver remembers of the file behind each container, also after the container is removed."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import polars as pl

from impulse.ingestion.content import Content
from impulse.ingestion.normalize.clock import DAY
from impulse.ingestion.sources import name_date
from impulse.ingestion.store.silver import SilverWriter
from impulse.ingestion.tables import CONTAINERS, FILES, PARTS, TAGS, polars_schema

# Raise this with any fix that changes what is stored for some file. The next ingest of its folder then reads it again.
READER_REVISION = 4

_COLUMNS = ("container_id", "file_name", "file_path", "file_size", "file_hash", "start_ts", "stop_ts")


class Grouping(NamedTuple):
    """The tag, in lower case, and the value that the parts of one container share."""

    tag: str
    value: str


@dataclass(eq=False)
class StoredFile:
    """`options` is the container's `read_options`: how it was read, by which revision, and the tags given then.

    A file that is only a part of a container has a negative id of its own.
    """

    id: int
    name: str
    path: str | None
    content: Content
    start: int
    stop: int
    options: dict[str, Any]
    tags: dict[str, str]
    removed: bool = False

    @classmethod
    def of(cls, row: Mapping[str, Any], marks: bytes | None, tags: dict[str, str], removed: bool) -> "StoredFile":
        content, span = Content(row["file_size"], row["file_hash"], marks or b""), (row["start_ts"], row["stop_ts"])
        options = json.loads(row["read_options"])
        return cls(row["container_id"], row["file_name"], row["file_path"], content, *span, options, tags, removed)

    @property
    def grouping(self) -> Grouping | None:
        return Grouping(*self.options["group"]) if "group" in self.options else None

    @property
    def stated_tags(self) -> dict[str, str]:
        """Its tags, without those that are still as its header gave them."""
        found = {key.lower(): value for key, value in self.options.get("header_tags", {}).items()}
        return {key: value for key, value in self.tags.items() if found.get(key.lower()) != value}

    @property
    def is_outdated(self) -> bool:
        """Whether earlier readers stored it. Format 1 names no revision."""
        return bool(self.options.get("revision", 1) < READER_REVISION)

    @property
    def is_dated(self) -> bool:
        return is_dated(self.start)

    @property
    def name_date(self) -> str | None:
        """The date in its name, if that is all that tells it from another recording with the same content."""
        return self.options.get("name_date") or (None if self.is_dated else name_date(self.name))

    @property
    def date_to_read_with(self) -> str | None:
        """A rotated log keeps the date that its first name gave. Format 1 did not look for a time in the name."""
        named = name_date(self.name)
        return self.options.get("name_date", named) if "revision" in self.options else named

    def at(self, name: str, path: str | None) -> "StoredFile":
        return replace(self, name=name, path=path)

    def __str__(self) -> str:
        return f"{f'container {self.id}' if self.id > 0 else 'a stored part'} ({self.path or self.name})"


def is_dated(start: int) -> bool:
    """A recording without a date counts from 1970, and none lasts twenty years."""
    return start > 20 * 365 * DAY


def stored_files(silver: SilverWriter) -> list[StoredFile]:
    """Return the files, the earliest first. A container that was added by other means has none."""
    tags, files, found = stored_tags(silver), silver.rows(FILES), {}
    for marks, text in files.drop_nulls("removed").select("marks", "removed").iter_rows():
        row = json.loads(text)
        found[row["container_id"]] = StoredFile.of(row, marks, {}, removed=True)
    for row, marks in _with_marks(silver.rows(CONTAINERS), files):
        found[row["container_id"]] = StoredFile.of(row, marks, tags[row["container_id"]], removed=False)
    found |= {part.id: part for part in stored_parts(silver)}
    return [found[id_] for id_ in sorted(found, key=abs)]


def stored_parts(silver: SilverWriter) -> list[StoredFile]:
    if not silver.has(PARTS):
        return []
    rows = silver.rows(FILES).drop_nulls("part").select("marks", "part").iter_rows()
    return [StoredFile.of(row := json.loads(text), marks, row["tags"], removed=False) for marks, text in rows]


def stored_tags(silver: SilverWriter) -> dict[int, dict[str, str]]:
    tags: dict[int, dict[str, str]] = defaultdict(dict)
    for id_, key, value in silver.rows(TAGS).select("container_id", "key", "value").iter_rows():
        tags[id_][key] = value
    return tags


def removal_rows(silver: SilverWriter, containers: pl.DataFrame, parts: Collection[int]) -> pl.DataFrame:
    """Return the rows of `FILES` that keep these containers and parts from coming back with the next ingest."""
    files = silver.rows(FILES)
    rows = [
        {"container_id": row["container_id"], "file_hash": row["file_hash"], "marks": marks, "removed": json.dumps(row)}
        for row, marks in _with_marks(containers, files)
    ]
    of_parts = files.filter(pl.col("container_id").is_in(parts)).with_columns(removed="part")
    rows += of_parts.select("container_id", "file_hash", "marks", "removed").to_dicts()
    return pl.DataFrame(rows, polars_schema(FILES)).sort("container_id")


def _with_marks(containers: pl.DataFrame, files: pl.DataFrame) -> list[tuple[dict[str, Any], bytes | None]]:
    marks = {(id_, hash_): own for id_, hash_, own in files.select("container_id", "file_hash", "marks").iter_rows()}
    rows = containers.select(*_COLUMNS, "read_options").drop_nulls(["file_hash", "read_options"])
    return [(row, marks.get((row["container_id"], row["file_hash"]))) for row in rows.iter_rows(named=True)]
