"""Decides from its bytes whether a file is new, is stored already, or takes the place of a container."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from impulse.errors import IngestError
from impulse.ingestion.content import ContentIndex, hashes_of_beginnings
from impulse.ingestion.settings import Settings
from impulse.ingestion.store.stored_files import StoredFile
from impulse.ingestion.store.tasks import Task
from impulse.ingestion.summary import FileResult, Reason


class FileIndex:
    """Sorts tasks into those that are `settled` unread, those `to_read`, and those that are `waiting`.

    A task waits if it is a copy of one to be read, or its beginning, or wants the same container. A new index decides
    it once that one is stored. `given` collects the ids of the containers whose own file this ingest has met.
    """

    def __init__(
        self, stored: Sequence[StoredFile], tasks: Sequence[Task], settings: Settings, replace: bool, given: set[int]
    ) -> None:
        self._settings, self._replace, self._given = settings, replace, given
        self._index = ContentIndex(stored, lambda file: file.content)
        self._unmarked: dict[str, list[StoredFile]] = defaultdict(list)
        for old in (file for file in stored if not file.content.marks):
            self._unmarked[old.name].append(old)
        self._dated_by_name: set[Task] = set()
        self._claims: dict[StoredFile, Task] = {}
        self.settled: dict[Task, FileResult] = {}

        # Of several files that could be one container's, the one at its path comes first.
        paths = {file.path for file in stored}
        ordered = sorted(tasks, key=lambda task: (task.path not in paths, -task.content.size, task.name_date is None))
        equal = {task: self._best(task, self._index.equal(task.content)) for task in ordered}
        self._unchanged = {file for file in equal.values() if file}
        new = []
        for task in sorted(ordered, key=lambda task: equal[task] is not None):
            try:
                if file := equal[task]:
                    self._place_equal(task, file)
                elif file := self._best(task, self._begun_with(task)):
                    self._place_grown(task, file)
                elif file := self._best(task, self._cut_from(task)):
                    self._place_beginning(task, file)
                else:
                    settings.tags_for(task.source)
                    new.append(task)
            except (OSError, IngestError) as error:
                self.settled[task] = task.failure(error)
        chosen = {*self._claims.values(), *self._distinct(new)}
        self.to_read = [task for task in tasks if task in chosen]
        self.waiting = [task for task in tasks if task not in chosen and task not in self.settled]

    def _best(self, task: Task, files: Iterable[StoredFile]) -> StoredFile | None:
        fitting = []
        for file in files:
            if task.may_be_of(file.name_date):
                fitting.append(file)
            else:
                self._dated_by_name.add(task)
        return min(fitting, key=lambda file: (file.removed, file.path != task.path, -file.content.size), default=None)

    def _begun_with(self, task: Task) -> list[StoredFile]:
        if task.source.frame is not None:
            return []
        # Many logs without a date begin alike, so a removed stub must not keep them all out.
        files = [
            file
            for file in self._index.shorter(task.content)
            if not file.removed or file.is_dated or file.name == task.name
        ]
        if not files:
            return []
        hashes = hashes_of_beginnings(task.source.open(), (file.content.size for file in files))
        return [file for file in files if hashes.get(file.content.size) == file.content.hash]

    def _cut_from(self, task: Task) -> list[StoredFile]:
        unmarked = [file for file in self._unmarked[task.name] if file.content.size > task.content.size]
        files = [*self._index.longer(task.content), *unmarked] if task.content.marks else []
        return [file for file in files if _is_beginning(task, file)]

    def _place_equal(self, task: Task, file: StoredFile) -> None:
        is_first = file.id not in self._given
        other_options = not self._settings.reads_like(file.options) or task.dates(file)
        other_options |= self._settings.group_by not in (None, file.grouping and file.grouping.tag)
        other_tags = not task.given_tags.items() <= file.tags.items()
        if file.removed:
            self._place_removed(task, file)
        elif file in self._claims:
            return  # It waits.
        elif is_first and self._replace and (other_options or other_tags or file.is_outdated):
            self._claim(task, file, "options" if other_options else "tags" if other_tags else "outdated")
        elif is_first and file.is_outdated:
            self._claim(task, file, "outdated")
        else:
            left_out = (file.options.get("tags", {}).keys() & file.tags.keys()) - task.given_tags.keys()
            differs = is_first and not self._replace and (other_options or other_tags or left_out)
            self._skip(task, file, "differs" if differs else "stored")
            self._given.add(file.id)

    def _place_grown(self, task: Task, file: StoredFile) -> None:
        if file.removed:
            self._place_removed(task, file)
        elif file not in self._claims:
            self._claim(task, file, "grown")

    def _place_beginning(self, task: Task, file: StoredFile) -> None:
        if file.removed:
            self._place_removed(task, file)
        elif self._replace and file.name == task.name and file.id not in self._given and file not in self._unchanged:
            self._claim(task, file, "corrected")
        else:
            warning = f"It is the beginning of {file}, like a copy that broke off, and is skipped."
            self._skip(task, file, "beginning", warning)

    def _place_removed(self, task: Task, file: StoredFile) -> None:
        if not self._replace:
            has_grown = task.content.size > file.content.size and task.content.hash != file.content.hash
            warning = f"It has grown since {file} was removed, and is skipped. --replace stores it."
            self._skip(task, file, "removed", *[warning] * has_grown)
        elif file not in self._claims:
            self._settings.tags_for(task.source)
            self._claims[file], task.replaces = task, file

    def _claim(self, task: Task, file: StoredFile, reason: Reason) -> None:
        self._given.add(file.id)
        task.take_over(file, reason, self._settings, self._replace)
        self._claims[file] = task

    def _skip(self, task: Task, file: StoredFile, reason: Reason, *warnings: str) -> None:
        container_id = None if file.removed else file.id
        self.settled[task] = task.result("skipped", container_id, reason=reason, warnings=list(warnings))

    def _distinct(self, new: Sequence[Task]) -> set[Task]:
        """Return the new files but those that may be a copy of another, or its beginning."""
        index, kept = ContentIndex(new, lambda task: task.content), set[Task]()
        for task in sorted(new, key=lambda task: -task.content.size):
            alike = (*index.equal(task.content), *index.longer(task.content))
            if not any(
                (task not in self._dated_by_name or task.may_be_of(other.name_date)) and _is_start_of(task, other)
                for other in alike
                if other in kept
            ):
                kept.add(task)
        return kept


def _is_start_of(task: Task, other: Task) -> bool:
    if (own := task.content).hash == other.content.hash:
        return True
    with suppress(OSError, IngestError):  # Then reading the other file fails too, and says why.
        return own.hash in hashes_of_beginnings(other.source.open(), [own.size]).values()
    return False


def _is_beginning(task: Task, file: StoredFile) -> bool:
    """The stored file decides if it is still there. Otherwise its marks do, which leave the last few bytes open."""
    own, whole = task.content, file.content
    with suppress(OSError):
        if file.path and (path := Path(file.path)).is_file():
            hashes = hashes_of_beginnings(path.open("rb"), [own.size, whole.size])
            if hashes.get(whole.size) == whole.hash:
                return hashes[own.size] == own.hash
    return bool(whole.marks) and 2 * own.marked > own.size
