"""One file on its way into silver."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from impulse.errors import IngestError
from impulse.ingestion.content import Content
from impulse.ingestion.reader import LogFile
from impulse.ingestion.settings import Settings, can_be_tag
from impulse.ingestion.sources import LogSource, name_date
from impulse.ingestion.store.stored_files import READER_REVISION, Grouping, StoredFile
from impulse.ingestion.summary import FileResult, Reason, Status, cause


@dataclass(eq=False)
class Task:
    """A source to store: as a new container, or in place of the one that it `replaces`."""

    source: LogSource
    content: Content
    name: str
    path: str | None
    name_date: str | None
    attempts: list[Settings]  # If the file is refused with the first, the next is tried.
    given_tags: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    replaces: StoredFile | None = None
    reason: Reason | None = None
    keeps_options: bool = False
    group_by: str | None = None  # The tag, in lower case, by which it is a part of a container.

    @classmethod
    def of(cls, source: LogSource, settings: Settings) -> "Task":
        task = cls(source, source.content(), source.name, source.location, name_date(source.name), [settings])
        task.group_by = settings.group_by
        with suppress(IngestError):  # Only the name of a new file has to fit the pattern.
            task.tags = task.given_tags = settings.tags_for(source)
        return task

    def may_be_of(self, day: str | None) -> bool:
        """Tell whether its name gives no other date, nor another time on that day."""
        own, other = self.name_date or "", day or ""
        return own.startswith(other) or other.startswith(own)

    def dates(self, file: StoredFile) -> bool:
        """Tell whether its name gives the date that the stored file's name lacked."""
        return self.name_date is not None and file.options.get("name_date", "") is None and file.name_date is None

    def take_over(self, file: StoredFile, reason: Reason, settings: Settings, replace: bool) -> None:
        """Without `replace`, the container's options, date and tags stay."""
        self.replaces, self.reason = file, reason
        if self.content.hash == file.content.hash and self.name != file.name and self.path != file.path and not replace:
            self.name, self.path = file.name, file.path
        elif self.source.copy and self.name == file.name:  # So that an ingest of its folder still knows it.
            self.path = file.path or self.path
        self.group_by = (self.group_by if replace else None) or (file.grouping and file.grouping.tag) or None
        if replace:
            self.tags, self.name_date = file.stated_tags | self.given_tags, self.name_date or file.name_date
            return
        self.tags, self.given_tags = file.tags, file.options.get("tags", {})
        self.attempts = [settings.with_stored(file.options)]
        self.name_date, self.keeps_options = file.date_to_read_with, True
        # A refusal names an option. Giving it must be enough, so it is added if the stored ones do not do.
        if not self.attempts[0].reads_like(both := settings.to_stored() | file.options):
            self.attempts.append(settings.with_stored(both))

    def header_tags(self, file: LogFile) -> dict[str, str]:
        """Return those that no other tag overrules. A stored container gains none without --replace."""
        taken = {key.lower() for key in self.tags}
        found = {key: str(value) for key, value in file.tags.items() if can_be_tag(key) and key.lower() not in taken}
        return {} if self.keeps_options else found

    def grouping(self, file: LogFile) -> Grouping:
        for key, value in (self.header_tags(file) | self.tags).items():
            if key.lower() == self.group_by:
                return Grouping(key.lower(), value)
        raise IngestError(
            f"It has no tag {self.group_by!r} for --group-by. Give it one with --name-pattern, --tags-from or --tag."
        )

    def read_options(self, settings: Settings, file: LogFile) -> dict[str, Any]:
        """Return what is stored with the container, so that its file can be read the same way again."""
        options = settings.to_stored() | {"tags": self.given_tags, "revision": READER_REVISION}
        if file.name_date_used:
            options["name_date"] = self.name_date if file.name_time_used else file.name_date and str(file.name_date)
        before = self.replaces.options if self.replaces and not self.replaces.removed else {}
        if found := before.get("header_tags") if self.keeps_options else self.header_tags(file):
            options["header_tags"] = found
        if self.group_by:
            options |= {"group": self.grouping(file), "senders": file.senders}
            if self.replaces and before:
                options["was_container"] = self.replaces.id if self.replaces.id > 0 else before.get("was_container")
        return options

    def result(self, status: Status, container_id: int | None = None, **details: Any) -> FileResult:
        return FileResult(self.source.path, status, container_id, name=self.source.name, **details)

    def failure(self, error: Exception) -> FileResult:
        lines = [cause(error)]
        if self.replaces and not self.replaces.removed:
            which = f"Container {self.replaces.id}" if self.replaces.id > 0 else "This part"
            lines.append(f"{which} stays as it was stored.")
        if self.keeps_options:
            lines[-1] += " To change an option that it was stored with, give them all, and --replace."
        return self.result("failed", error=("\n" if "\n" in lines[0] else " ").join(lines))
