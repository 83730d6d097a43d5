"""Finds the containers and parts that a user names."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from impulse.engines.warehouse import Warehouse
from impulse.errors import DefinitionError, TableNotFoundError, listing, suggest
from impulse.ingestion.store.parts.containers import joined_containers
from impulse.ingestion.store.silver import SilverWriter
from impulse.ingestion.store.stored_files import stored_parts
from impulse.ingestion.tables import CONTAINERS


class Chosen(NamedTuple):
    ids: list[int]  # The containers that are named, or of which a part is.
    whole: pl.DataFrame  # The rows of those that are named themselves.
    parts: list[int]  # Their parts, and those that are named.


def chosen(silver: SilverWriter, names: Sequence[str], warehouse: str | os.PathLike[str] | None) -> Chosen:
    """Each name is a container's id, or a file's name or path."""
    if not silver.exists:
        raise TableNotFoundError(f"Nothing has been ingested into {silver.schema} in {Warehouse.at(warehouse).root}.")
    stored, parts, joined = silver.rows(CONTAINERS), stored_parts(silver), joined_containers(silver)
    owners = {part.id: joined[part.grouping][0] for part in parts if part.grouping in joined}
    files = stored.select("container_id", "file_name", "file_path")
    files = pl.concat(
        [files, pl.DataFrame([(one.id, one.name, one.path) for one in parts], files.schema, orient="row")]
    )
    listed = set(stored["container_id"])
    found = {
        int(name) if name.isdecimal() and len(name) < 19 and int(name) in listed else _id(name, files) for name in names
    }
    return Chosen(
        sorted(listed.intersection(owners.get(id_, id_) for id_ in found)),
        stored.filter(pl.col("container_id").is_in(list(found))),
        [part.id for part in parts if part.id in found or owners.get(part.id) in found],
    )


def _id(text: str, files: pl.DataFrame) -> int:
    names, paths = [text, text.removesuffix(".gz")], [text, os.path.realpath(text)]
    rows = files.filter(pl.col("file_name").is_in(names) | pl.col("file_path").is_in(paths))
    if len(rows) > 1 and (rows["container_id"] < 0).any():
        raise DefinitionError(f"{text!r} is the name of {listing(rows['file_path'].drop_nulls())}. Give the path.")
    if len(rows) > 1:
        raise DefinitionError(f"{text!r} is the file of containers {listing(rows['container_id'])}. Give the id.")
    if rows.is_empty():
        hint = "`impulse containers` lists them." if text.isdecimal() else suggest(text, files["file_name"])
        raise DefinitionError(f"There is no container {text!r}. {hint}")
    return int(rows["container_id"][0])
