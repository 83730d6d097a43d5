"""What an ingest did."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from impulse.errors import ImpulseError

Status = Literal["added", "replaced", "skipped", "failed"]
Reason = Literal["grown", "corrected", "options", "tags", "outdated", "stored", "differs", "beginning", "removed"]

_WHY_REPLACED = {
    "grown": "the file has grown",
    "corrected": "the file has changed (--replace)",
    "options": "the options or the date in the name differ (--replace)",
    "tags": "the tags differ (--replace)",
    "outdated": "this release reads files differently",
}


@dataclass
class FileResult:
    """What became of one file. `reason` says why it was replaced or skipped."""

    path: Path
    status: Status
    container_id: int | None = None
    channels: int = 0
    readings: int = 0
    dropouts: int = 0
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    reason: Reason | None = None
    name: str = ""
    parts: int = 0  # Of a container that is joined from files.


@dataclass
class IngestSummary:
    """One result per file, in the order of the files. `str()` gives the text that the command prints.

    `joined` has a result for each container whose parts have changed, under `group_by`.

    A result's `status` is "added", "replaced", "skipped" or "failed", and its `reason` says why it was replaced or
    skipped. `channels` and `readings` count what was stored, and `error` is the cause of a failure.
    """

    schema: str
    files: list[FileResult]
    joined: list[FileResult] = field(default_factory=list)

    @property
    def failed(self) -> list[FileResult]:
        """The files that could not be stored."""
        return [file for file in self.files if file.status == "failed"]

    def __str__(self) -> str:
        counts = Counter(file.status for file in self.files)
        parts = [f"{counts['added']} added", f"{counts['replaced']} replaced", f"{counts['skipped']} skipped"]
        reasons = {file.reason for file in self.files if file.status == "skipped"}
        parts[-1] += " (already stored)" if reasons and "removed" not in reasons else ""
        lines = [f"{self.schema}: {', '.join(parts)}, {counts['failed']} failed."]
        if stored := [file for file in self.files if file.channels]:
            joined = {one.container_id for one in self.joined}
            whole = [*self.joined, *(file for file in stored if file.container_id not in joined)]
            channels, readings = sum(file.channels for file in whole), sum(file.readings for file in stored)
            dropouts = sum(file.dropouts for file in whole)
            lines.append(
                f"Stored {counted(readings, 'reading')} of {counted(channels, 'channel')}, "
                f"with {counted(dropouts, 'dropout')}."
            )
        noted: dict[str, list[str]] = defaultdict(list)
        for file in stored:
            for note in file.notes:
                noted[note].append(file.name)
        for note, names in noted.items():
            lines.append(note if len(names) == len(stored) else f"{_which(names)}: {note}")
        told = {note for file in stored for note in file.notes}
        for one in self.joined:
            size = f"Container {one.container_id} ({one.name}) has {counted(one.parts, 'part')}"
            lines.append(
                " ".join(
                    [
                        f"{size} and {counted(one.channels, 'channel')}.",
                        *(note for note in one.notes if note not in told),
                    ]
                )
            )
        return "\n".join([*lines, *self.reasons()])

    def reasons(self) -> Iterator[str]:
        """Yield the sentences that say why files were replaced, or stayed as they were."""
        files: dict[str | None, list[FileResult]] = defaultdict(list)
        for file in sorted(self.files, key=lambda file: file.container_id or 0):
            files[file.reason].append(file)
        for reason, why in _WHY_REPLACED.items():
            if which := ", ".join(f"container {file.container_id} ({file.name})" for file in files[reason]):
                yield f"Replaced because {why}: {which}."
        if differing := [file.name for file in files["differs"]]:
            yield (
                f"{counted(len(differing), 'file')} stored with other options or tags stayed that way "
                f"({_which(differing)}). --replace reads files again, and `impulse tag` changes tags."
            )
        if removed := [file.name for file in files["removed"]]:
            yield (
                f"{counted(len(removed), 'file')} removed with `impulse remove` stayed out ({_which(removed)}). "
                "--replace stores files again."
            )


def _which(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cause(error: BaseException) -> str:
    """Return why a file could not be read."""
    if isinstance(error, ImpulseError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    first_line = str(error).strip().partition("\n")[0][:300]
    return f"It cannot be read; it may be damaged or cut short ({type(error).__name__}: {first_line})."
