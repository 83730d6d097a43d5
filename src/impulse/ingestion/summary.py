"""What an ingest did."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from impulse.errors import ImpulseError

Status = Literal["added", "replaced", "skipped", "failed"]


@dataclass
class FileResult:
    path: Path
    status: Status
    container_id: int | None = None
    channels: int = 0
    readings: int = 0
    dropouts: int = 0
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None


@dataclass
class IngestSummary:
    """One result per file, in the order of the files. `str()` gives the text that the command prints."""

    schema: str
    files: list[FileResult]

    @property
    def failed(self) -> list[FileResult]:
        return [file for file in self.files if file.status == "failed"]

    def __str__(self) -> str:
        counts = Counter(file.status for file in self.files)
        parts = [f"{counts['added']} added", f"{counts['replaced']} replaced", f"{counts['skipped']} skipped"]
        parts[-1] += " (already stored)" if counts["skipped"] else ""
        lines = [f"{self.schema}: {', '.join(parts)}, {counts['failed']} failed."]
        if stored := [file for file in self.files if file.channels]:
            channels, readings = sum(file.channels for file in stored), sum(file.readings for file in stored)
            dropouts = sum(file.dropouts for file in stored)
            lines.append(
                f"Stored {counted(readings, 'reading')} of {counted(channels, 'channel')}, "
                f"with {counted(dropouts, 'dropout')}."
            )
        noted: dict[str, list[str]] = defaultdict(list)
        for file in stored:
            for note in file.notes:
                noted[note].append(file.path.name)
        for note, names in noted.items():
            lines.append(note if len(names) == len(stored) else f"{_which(names)}: {note}")
        return "\n".join(lines)


def _which(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cause(error: BaseException) -> str:
    """Return one line on why a file could not be read."""
    if isinstance(error, ImpulseError):
        return " ".join(str(error).split())
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    first_line = str(error).strip().partition("\n")[0][:300]
    return f"It cannot be read; it may be damaged or cut short ({type(error).__name__}: {first_line})."
