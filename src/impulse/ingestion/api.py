"""Adding containers to silver, tagging them, and removing them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias, Unpack

from impulse.engines.warehouse import Warehouse, local_path
from impulse.errors import DefinitionError, IngestError, warn
from impulse.ingestion.archives import Unpacker
from impulse.ingestion.formats import is_own_format
from impulse.ingestion.formats.isolation import end_idle_processes
from impulse.ingestion.options import IngestOptions
from impulse.ingestion.reader import Reader
from impulse.ingestion.settings import Settings, check_tag_keys
from impulse.ingestion.sources import find_sources
from impulse.ingestion.store.choosing import chosen
from impulse.ingestion.store.parts.containers import join_parts
from impulse.ingestion.store.silver import Change, writing
from impulse.ingestion.store.stored_files import removal_rows
from impulse.ingestion.store.storing import store
from impulse.ingestion.summary import IngestSummary, counted
from impulse.ingestion.tables import FILES

Containers: TypeAlias = int | str | os.PathLike[str] | Iterable[int | str | os.PathLike[str]]


def ingest(
    paths: Any,
    into: str,
    *,
    warehouse: str | os.PathLike[str] | None = None,
    tags: Mapping[str, object] | None = None,
    replace: bool = False,
    keep_both: bool = False,
    readers: Sequence[Reader] = (),
    strict: bool = True,
    **options: Unpack[IngestOptions],
) -> IngestSummary:
    """Store each file as a container in the schema `into`, which is `catalog.schema`.

    `paths` is a file, a folder or a frame, a list of those, or a dict from names to frames. A frame is one of Polars,
    pandas or Arrow. Its name becomes its `file_name`, slashes included. A null is an empty cell, and so is NaN in
    pandas. The options are those of `impulse ingest`; `readers` are tried before the built-in formats.

    Without `replace`, an ingest [only adds](ingest.md#ingesting-again): options and tags apply to new files, and a
    changed file that may be a stored recording is refused. With `keep_both` such a file becomes a new container.

    A file that cannot be read stops no other. Once those are stored, `IngestError` names each such file and its cause;
    with `strict=False` they are only listed in the summary's `failed`.
    """
    settings = Settings.of(tags=tags, **options)
    if replace and keep_both:
        raise DefinitionError("Give --replace or --keep-both, not both.")
    with writing(into, warehouse) as silver:  # First, so that a killed run is finished even if its files are gone.
        no_logs = [local_path(Warehouse.at(warehouse).root), settings.sheet.path if settings.sheet else None]
        sources = find_sources(paths, Unpacker(partial(is_own_format, own=readers)), list(filter(None, no_logs)))
        try:
            summary = store(sources, silver, settings, readers, replace=replace, keep_both=keep_both)
        finally:
            end_idle_processes()
    for file in summary.files:
        for warning in file.warnings:
            warn(f"{file.path}: {warning}")
    if strict and summary.failed:
        lines = [f"{file.path}: {file.error}" for file in summary.failed]
        others = len(summary.files) - len(lines)
        raise IngestError("\n".join(lines + [f"The rest ({counted(others, 'file')}) is stored."] * bool(others)))
    return summary


def remove(schema: str, containers: Containers, *, warehouse: str | os.PathLike[str] | None = None) -> list[int]:
    """Delete containers, each given by its id or its file's name or path, and return their ids.

    If one is unknown or ambiguous, nothing is deleted. Their ids are never used again, and an ingest skips their files
    unless it has `replace=True`. The name or path of one of a container's parts deletes just that part.
    """
    with writing(schema, warehouse) as silver:
        found = chosen(silver, _several(containers), warehouse)
        if cleared := [*found.whole["container_id"], *found.parts]:
            files = removal_rows(silver, found.whole, found.parts)
            silver.commit(Change(cleared, [silver.write_rows(FILES, files)] if len(files) else []))
            join_parts(silver)
            silver.tidy()
    return found.ids


def tag(
    schema: str, containers: Containers, tags: Mapping[str, object], *, warehouse: str | os.PathLike[str] | None = None
) -> list[int]:
    """Set tags of containers, each given by its id or its file's name or path, and return their ids.

    `None` or an empty text takes a tag away. Other tags stay, and no sample is rewritten. If a container is unknown or
    ambiguous, nothing is changed.

    The next incremental run sees the change.
    """
    if not tags:
        raise DefinitionError("Give at least one tag, as KEY=VALUE.")
    check_tag_keys(list(tags))
    values = {key: None if value is None else str(value) or None for key, value in tags.items()}
    with writing(schema, warehouse) as silver:
        silver.check_tag_columns(values)
        ids = chosen(silver, _several(containers), warehouse).ids
        if ids:
            silver.commit(Change([], retagged=ids, tags=values))
            silver.tidy()
    return ids


def _several(containers: Containers) -> list[str]:
    return list(map(str, [containers] if isinstance(containers, int | str | os.PathLike) else containers))
