"""Gives ids, and decides from its name and dates whether a file with new content may be a stored recording."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from impulse.errors import IngestError, listing
from impulse.ingestion.normalize.clock import DAY, SECOND, zone
from impulse.ingestion.options import FLAGS, flag_of
from impulse.ingestion.settings import Settings
from impulse.ingestion.store.stored_files import StoredFile, is_dated
from impulse.ingestion.store.tasks import Task


class ContainerIds:
    """Gives each file a new container id, or that of the stored recording that it replaces.

    `given` has the ids of the containers whose own file is in this ingest. Those are never replaced.
    """

    def __init__(
        self,
        stored: Sequence[StoredFile],
        tasks: Sequence[Task],
        last_id: int,
        settings: Settings,
        *,
        replace: bool,
        keep_both: bool,
        given: set[int],
    ) -> None:
        self._settings, self._replace, self._keep_both, self._given = settings, replace, keep_both, given
        self._last_id = max([last_id, *(file.id for file in stored)])
        self._last_part = min([0, *(file.id for file in stored)])
        self._paths = {task.path for task in tasks}
        self._by_path: dict[str, list[StoredFile]] = defaultdict(list)
        self._dated: dict[str, list[StoredFile]] = defaultdict(list)  # By name, in the order of their starts.
        self._undated: dict[str, list[StoredFile]] = defaultdict(list)
        self._longest = 0
        # Zones are up to 26 hours apart.
        self._slack = 2 * DAY * any(file.options.get("tz") != settings.options.tz for file in stored)
        moved = {task.replaces: task for task in tasks if task.replaces}
        for file in (file for file in stored if not file.removed):
            task = moved.get(file)
            self._add(file.at(task.name, task.path) if task else file)
        self._new_names = Counter(task.name for task in tasks if not task.replaces and task.path not in self._by_path)

    def claim(self, task: Task, start: int, stop: int) -> int:
        """Return the task's container id, or refuse it. Calls must not overlap."""
        if task.group_by and not is_dated(start):
            raise IngestError(
                "It has no date, so its place among the parts is unknown. Give --start, from which the times of all "
                "these files then count, or put its date and time into its name, as in 'run 2025-03-14 09-15-30.csv'."
            )
        if task.replaces and not task.replaces.removed:
            return self._in_place_of(task, task.replaces)
        if task.path and not task.replaces and not self._keep_both and (file := self._corrected(task, start, stop)):
            if file.grouping and not task.group_by:
                raise IngestError(f"It would replace {file}. Give --group-by {file.grouping.tag} again.")
            task.take_over(file, "corrected", self._settings, replace=True)
            self._given.add(file.id)
            return self._in_place_of(task, file)
        id_ = self._new_id(task)
        self._add(
            StoredFile(id_, task.name, task.path, task.content, start, stop, self._settings.fingerprint, task.tags)
        )
        return id_

    def _in_place_of(self, task: Task, file: StoredFile) -> int:
        return self._new_id(task) if task.group_by and file.id > 0 else file.id

    def _new_id(self, task: Task) -> int:
        if task.group_by:
            id_ = self._last_part = self._last_part - 1
        else:
            id_ = self._last_id = self._last_id + 1
        self._given.add(id_)
        return id_

    def _add(self, file: StoredFile) -> None:
        if file.path is None:
            return
        self._by_path[file.path].append(file)
        if file.is_dated:
            bisect.insort(self._dated[file.name], file, key=_start)
            self._longest = max(self._longest, file.stop - file.start)
        elif file.id not in self._given and file.path not in self._paths:
            self._undated[file.name].append(file)

    def _corrected(self, task: Task, start: int, stop: int) -> StoredFile | None:
        """Return the container that the file replaces, or None if it is another recording."""

        def rivals(files: Sequence[StoredFile]) -> list[StoredFile]:
            return [file for file in files if not _other_tags(task, file) and not self._is_clear(file, start, stop)]

        here = rivals(self._by_path.get(task.path or "", []))[-1:]
        found = here or (rivals(self._near(task.name, start, stop)) if is_dated(start) else [])
        if not found and task.source.copy and len(task.source.path.parts) == 1:  # It may be from any folder.
            found = rivals(self._undated[task.name])
        if found and not self._replace:
            overlaps = is_dated(start) and found[0].is_dated
            where = "path" if here and not task.source.copy else "name" + " and an overlapping date" * overlaps
            raise IngestError(
                f"It has the same {where} as {found[0]}, but other content. Give --replace if it corrects that "
                f"recording, or --keep-both if it is another one.{self._left_out(found[0])}"
            )
        if found and all(file.id in self._given for file in found):
            raise IngestError(
                f"It would replace {found[0]}, whose own file is among those given. Give --replace with this file "
                "alone, or --keep-both if it is another recording."
            )
        if self._replace and not found:
            found = rivals(self._undated[task.name])
        found = [file for file in found if file.id not in self._given]
        if len(found) > 1 or (found and not here and not found[0].is_dated and self._new_names[task.name] > 1):
            which = listing([f"{file.id}: {file.path}" for file in found])
            raise IngestError(
                f"Its name is not unique, so it is unclear whether it replaces container {which}. "
                "Delete the old one with `impulse remove`, and ingest without --replace."
            )
        return found[0] if found else None

    def _left_out(self, file: StoredFile) -> str:
        """--replace reads with the options given now, so name the stored ones that are not among them."""
        given, shown = self._settings.to_stored(), file.options | {"dbc": file.options.get("dbc_paths", "FILE")}
        names = [name for name in FLAGS if name in file.options and file.options[name] != given.get(name)]
        flags = ", ".join(f"{flag_of(name)} {shown[name]!r}" for name in names)
        return flags and f" It was stored with {flags}: repeat what still applies."

    def _near(self, name: str, start: int, stop: int) -> list[StoredFile]:
        files = self._dated[name]
        first = bisect.bisect_left(files, start - self._longest - self._slack, key=_start)
        return files[first : bisect.bisect_right(files, stop + self._slack, key=_start)]

    def _is_clear(self, file: StoredFile, start: int, stop: int) -> bool:
        """Tell whether both have dates and do not overlap, also if it were read with the stored --tz."""
        if not (file.is_dated and is_dated(start)):
            return False
        zones = self._settings.options.tz, file.options.get("tz", "UTC")
        shifts = {0} if zones[0] == zones[1] else {0, _offset(zones[0], start) - _offset(zones[1], start)}
        return all(
            start + shift != file.start and (start + shift >= file.stop or stop + shift <= file.start)
            for shift in shifts
        )


def _start(file: StoredFile) -> int:
    return file.start


def _offset(name: str, time: int) -> int:
    offset = datetime.fromtimestamp(time // SECOND, UTC).astimezone(zone(name)).utcoffset() or timedelta()
    return int(offset.total_seconds()) * SECOND


def _other_tags(task: Task, file: StoredFile) -> bool:
    """The value that a tag had before `impulse tag` changed it is not another one."""
    first, now = file.options.get("tags", {}), file.stated_tags
    return any(key in now and value not in (now[key], first.get(key)) for key, value in task.tags.items())
