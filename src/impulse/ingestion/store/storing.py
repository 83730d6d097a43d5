"""One ingest: compare the files with what is stored, read those that are needed, and commit them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from impulse.errors import IngestError
from impulse.ingestion.reader import Reader
from impulse.ingestion.settings import Settings
from impulse.ingestion.sources import LogSource
from impulse.ingestion.store.batch import PendingContainers, WrittenContainer
from impulse.ingestion.store.container_ids import ContainerIds
from impulse.ingestion.store.file_index import FileIndex
from impulse.ingestion.store.pipeline import WORKERS, Pipeline
from impulse.ingestion.store.silver import SilverWriter
from impulse.ingestion.store.stored_files import stored_files
from impulse.ingestion.store.tasks import Task
from impulse.ingestion.summary import FileResult, cause
from impulse.progress import progress


def store(
    sources: Sequence[LogSource],
    silver: SilverWriter,
    settings: Settings,
    readers: Sequence[Reader],
    *,
    replace: bool,
    keep_both: bool,
) -> list[FileResult]:
    """Return a result for each source, in their order."""
    silver.check_tag_columns([*settings.tags, *(settings.name_pattern.groupindex if settings.name_pattern else ())])
    tasks = _prepare_all(sources, settings)
    waiting = [task for task in tasks if isinstance(task, Task)]
    results: dict[Task, FileResult] = {}
    given: set[int] = set()
    while waiting:
        stored = stored_files(silver)
        index = FileIndex(stored, waiting, settings, replace, given)
        container_ids = ContainerIds(
            stored, index.to_read, silver.last_id(), settings, replace=replace, keep_both=keep_both, given=given
        )
        read = _read_all(index.to_read, Pipeline(silver, container_ids, readers), PendingContainers(silver))
        results |= index.settled | read | _refused_copies(index.waiting, read)
        waiting = [task for task in index.waiting if task not in results]
    if any(result.status in ("added", "replaced") for result in results.values()):
        silver.tidy()
    return [results[task] if isinstance(task, Task) else task for task in tasks]


def _prepare_all(sources: Sequence[LogSource], settings: Settings) -> list[Task | FileResult]:
    tasks = []
    with progress("Comparing", len(sources)) as advance, ThreadPoolExecutor(WORKERS) as pool:
        for task in pool.map(partial(_prepare, settings=settings), sources):
            tasks.append(task)
            advance(1)
    return tasks


def _prepare(source: LogSource, settings: Settings) -> Task | FileResult:
    try:
        return Task.of(source, settings)
    except (OSError, IngestError) as error:
        return FileResult(source.path, "failed", error=cause(error), name=source.name)


def _read_all(tasks: Sequence[Task], pipeline: Pipeline, batch: PendingContainers) -> dict[Task, FileResult]:
    results = {}
    try:
        with progress("Ingesting", len(tasks)) as advance, closing(pipeline.run(tasks)) as finished:
            for task, written in finished:
                if isinstance(written, WrittenContainer):
                    batch.add(written)
                results[task] = _result(written) if isinstance(written, WrittenContainer) else task.failure(written)
                advance(1)
        batch.commit()
    finally:
        batch.abandon()
    return results


def _refused_copies(waiting: Sequence[Task], read: dict[Task, FileResult]) -> dict[Task, FileResult]:
    """A copy of a file that was just refused is not read to be refused again."""
    errors = {(task.content.hash, task.name_date): result.error for task, result in read.items()}
    return {
        task: task.result("failed", error=error)
        for task in waiting
        if (error := errors.get((task.content.hash, task.name_date)))
    }


def _result(container: WrittenContainer) -> FileResult:
    task, file, channels = container.task, container.recording.file, container.recording.channels
    return task.result(
        "replaced" if task.reason else "added",
        container.id,
        channels=len(channels),
        readings=sum(channel.sample_count for channel in channels),
        dropouts=sum(channel.dropout_count for channel in channels),
        notes=file.notes,
        warnings=file.warnings,
        reason=task.reason,
    )
