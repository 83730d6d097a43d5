"""One ingest: compare the files with what is stored, read those that are needed, and commit them."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from impulse.errors import IngestError
from impulse.ingestion.reader import Reader
from impulse.ingestion.settings import Settings
from impulse.ingestion.sources import LogSource
from impulse.ingestion.store.batch import PendingContainers
from impulse.ingestion.store.container_ids import ContainerIds
from impulse.ingestion.store.file_index import FileIndex
from impulse.ingestion.store.parts.containers import join_parts, joined_containers
from impulse.ingestion.store.pipeline import WORKERS, Pipeline
from impulse.ingestion.store.silver import SilverWriter
from impulse.ingestion.store.stored_files import stored_files, stored_parts
from impulse.ingestion.store.tasks import Task
from impulse.ingestion.store.written import WrittenContainer
from impulse.ingestion.summary import FileResult, IngestSummary, cause
from impulse.ingestion.tables import CONTAINERS
from impulse.progress import progress


def store(
    sources: Sequence[LogSource],
    silver: SilverWriter,
    settings: Settings,
    readers: Sequence[Reader],
    *,
    replace: bool,
    keep_both: bool,
) -> IngestSummary:
    if settings.sheet:
        settings.sheet.spell_like(silver.columns(CONTAINERS))
    silver.check_tag_columns(settings.tag_keys)
    joined = join_parts(silver)  # Those that a killed ingest left.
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
        joined += join_parts(silver)
    if joined or any(result.status in ("added", "replaced") for result in results.values()):
        silver.tidy()
    _name_owners(silver, results.values())
    for task, result in results.items():
        if result.status == "added" and settings.sheet and settings.sheet_tags(task.source) is None:
            result.warnings.append(f"It has no row in {settings.sheet.path.name}, and so no tags from there.")
    files = [results[task] if isinstance(task, Task) else task for task in tasks]
    return IngestSummary(silver.schema, files, list({one.container_id: one for one in joined}.values()))


def _name_owners(silver: SilverWriter, results: Iterable[FileResult]) -> None:
    """To users, a part's container is the one that it is a part of."""
    containers = joined_containers(silver)
    owners = {part.id: containers[part.grouping][0] for part in stored_parts(silver) if part.grouping}
    for result in (result for result in results if (result.container_id or 0) < 0):
        result.container_id = owners.get(result.container_id or 0)


def _prepare_all(sources: Sequence[LogSource], settings: Settings) -> list[Task | FileResult]:
    tasks: list[Task | FileResult] = []
    with progress("Comparing", len(sources)) as advance, ThreadPoolExecutor(WORKERS) as pool:
        started = [None if source.is_small else pool.submit(_prepare, source, settings) for source in sources]
        try:
            for source, future in zip(sources, started, strict=True):
                tasks.append(future.result() if future else _prepare(source, settings))
                advance(1)
        finally:
            pool.shutdown(cancel_futures=True)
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
                    batch.add(written.rows())
                results[task] = written.result() if isinstance(written, WrittenContainer) else task.failure(written)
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
