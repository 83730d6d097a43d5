"""Adding containers to silver, and removing them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from functools import partial
from typing import Any

import polars as pl

from impulse.engines.warehouse import Warehouse, local_path
from impulse.errors import DefinitionError, IngestError, TableNotFoundError, listing, suggest, warn
from impulse.ingestion.batch import Batch, Container
from impulse.ingestion.ledger import Ledger, Task
from impulse.ingestion.pipeline import WORKERS, Pipeline
from impulse.ingestion.reader import Reader
from impulse.ingestion.settings import Settings
from impulse.ingestion.silver import Change, Silver, writing
from impulse.ingestion.sources import Source, find_sources
from impulse.ingestion.summary import FileResult, IngestSummary, cause, counted
from impulse.progress import progress


def ingest(
    paths: Any,
    into: str,
    *,
    warehouse: str | os.PathLike[str] | None = None,
    tags: Mapping[str, object] | None = None,
    tz: str = "UTC",
    max_gap: str | timedelta | float | None = None,
    dbc: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None = None,
    name_pattern: str | None = None,
    replace: bool = False,
    time_column: str | None = None,
    time_unit: str | None = None,
    time_format: str | None = None,
    date_order: str | None = None,
    sample_rate: float | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    readers: Sequence[Reader] = (),
    strict: bool = True,
) -> IngestSummary:
    """Store each file as a container in the schema `into`, which is `catalog.schema`.

    `paths` is a file, a folder or a frame, a list of those, or a dict from names to frames. Content that is already
    stored is skipped. The options are those of `impulse ingest`; `readers` are tried before the built-in formats.

    A file that cannot be read stops no other. Once those are stored, `IngestError` names each such file and its cause;
    with `strict=False` they are only listed in the summary's `failed`.
    """
    settings = Settings.of(
        tags=tags,
        max_gap=max_gap,
        name_pattern=name_pattern,
        dbc=dbc,
        tz=tz,
        time_column=time_column,
        time_unit=time_unit,
        time_format=time_format,
        date_order=date_order,
        sample_rate=sample_rate,
        delimiter=delimiter,
        decimal=decimal,
        encoding=encoding,
    )
    with writing(into, warehouse) as silver:  # First, so that a killed run is finished even if its files are gone.
        sources = find_sources(paths, leave_out=local_path(Warehouse.at(warehouse).root))
        summary = IngestSummary(silver.schema, _ingest(sources, silver, settings, replace, readers))
    for file in summary.files:
        for warning in file.warnings:
            warn(f"{file.path}: {warning}")
    if strict and summary.failed:
        lines = [f"{file.path}: {file.error}" for file in summary.failed]
        others = len(summary.files) - len(lines)
        raise IngestError("\n".join(lines + [f"The rest ({counted(others, 'file')}) is stored."] * bool(others)))
    return summary


def remove(
    schema: str, containers: int | str | Iterable[int | str], *, warehouse: str | os.PathLike[str] | None = None
) -> list[int]:
    """Delete containers, each given by its id or its file's name or path, and return their ids.

    If one is unknown or ambiguous, nothing is deleted. Their ids are never used again.
    """
    wanted = [containers] if isinstance(containers, int | str | os.PathLike) else list(containers)
    with writing(schema, warehouse) as silver:
        if not silver.exists:
            raise TableNotFoundError(f"Nothing has been ingested into {schema} in {Warehouse.at(warehouse).root}.")
        stored = silver.containers()
        ids = sorted({_container_id(str(container), stored) for container in wanted})
        if ids:
            silver.commit(Change(ids))
            silver.tidy()
    return ids


def _container_id(text: str, stored: pl.DataFrame) -> int:
    if text.isdecimal() and len(text) < 19 and int(text) in stored["container_id"]:
        return int(text)
    path = os.path.realpath(text)
    ids = stored.filter((pl.col("file_name") == text) | pl.col("file_path").is_in([text, path]))["container_id"]
    if len(ids) > 1:
        raise DefinitionError(f"{text!r} is the file of containers {listing(ids)}. Give the id.")
    if ids.is_empty():
        hint = "`impulse containers` lists them." if text.isdecimal() else suggest(text, stored["file_name"])
        raise DefinitionError(f"There is no container {text!r}. {hint}")
    return int(ids[0])


def _ingest(
    sources: Sequence[Source], silver: Silver, settings: Settings, replace: bool, readers: Sequence[Reader]
) -> list[FileResult]:
    stored = silver.containers()
    ledger, batch = Ledger(stored, silver.last_id(), settings, replace), Batch(silver, stored.columns, settings)
    tasks = _prepare_all(sources, settings)
    todo = ledger.to_read([task for task in tasks if isinstance(task, Task)])
    results: dict[str, FileResult] = {}
    outcomes = Pipeline(silver, ledger, settings, readers).run(todo)
    try:
        with progress("Ingesting", len(todo)) as advance, closing(outcomes):
            for task, outcome in outcomes:
                if isinstance(outcome, Container):
                    batch.add(outcome)
                results[task.hash] = _result(task.source, outcome)
                advance(1)
        batch.commit()
    finally:
        batch.abandon()
    if any(result.status != "failed" for result in results.values()):
        silver.tidy()
    read = set(todo)
    return [
        task if isinstance(task, FileResult) else results[task.hash] if task in read else _unread(task, results)
        for task in tasks
    ]


def _prepare_all(sources: Sequence[Source], settings: Settings) -> list[Task | FileResult]:
    tasks = []
    with progress("Comparing", len(sources)) as advance, ThreadPoolExecutor(WORKERS) as pool:
        for task in pool.map(partial(_prepare, settings=settings), sources):
            tasks.append(task)
            advance(1)
    return tasks


def _prepare(source: Source, settings: Settings) -> Task | FileResult:
    try:
        return Task.of(source, settings)
    except (OSError, IngestError) as error:
        return _result(source, error)


def _unread(task: Task, results: Mapping[str, FileResult]) -> FileResult:
    """Return the result for content that was stored before, or that another file of this run has too."""
    twin = results.get(task.hash)
    if twin and twin.error:
        return FileResult(task.source.path, "failed", error=twin.error)
    same = twin or task.stored
    return FileResult(task.source.path, "skipped", same.container_id if same else None)


def _result(source: Source, outcome: Container | Exception) -> FileResult:
    if isinstance(outcome, Exception):
        return FileResult(source.path, "failed", error=cause(outcome))
    file, channels = outcome.recording.file, outcome.recording.channels
    return FileResult(
        source.path,
        "replaced" if outcome.replaces else "added",
        outcome.id,
        len(channels),
        sum(channel.sample_count for channel in channels),
        sum(channel.dropout_count for channel in channels),
        file.notes,
        file.warnings,
    )
