"""A file whose rows are written, and what it adds to the other tables."""

import json
from dataclasses import dataclass

from impulse.ingestion.normalize.parts import PartRecording
from impulse.ingestion.normalize.recording import Recording
from impulse.ingestion.settings import Settings
from impulse.ingestion.store.batch import NewContainer, container_row
from impulse.ingestion.store.new_files import NewFile
from impulse.ingestion.store.tasks import Task
from impulse.ingestion.store.writer import HeldRows
from impulse.ingestion.summary import FileResult


@dataclass
class WrittenContainer:
    task: Task
    settings: Settings
    recording: Recording
    id: int
    file_start: int
    files: list[NewFile]
    unwritten: HeldRows | None

    def rows(self) -> NewContainer:
        task, recording, old = self.task, self.recording, self.task.replaces
        row = container_row(self.id, task.name, recording, task.read_options(self.settings, recording.file))
        row |= {"file_path": task.path, "file_size": task.content.size, "file_hash": task.content.hash}
        row["file_start_ts"] = self.file_start
        file_row, found = (
            {"file_hash": task.content.hash, "marks": task.content.marks},
            task.header_tags(recording.file),
        )
        cleared = [old.id] if old and (old.removed or old.id == self.id) else []
        if not isinstance(recording, PartRecording):
            described = row, recording.channels, task.tags, found
            return NewContainer(self.id, cleared, self.files, file_row, *described, self.unwritten)
        channels = [
            [
                one.channel_name,
                one.group,
                one.unit,
                one.value_type,
                one.value_texts,
                one.sample_count,
                one.channel_id in recording.sparse,
            ]
            for one in recording.channels
        ]
        file_row |= {"part": json.dumps(row | {"tags": found | task.tags}), "part_channels": json.dumps(channels)}
        return NewContainer(self.id, cleared, self.files, file_row)

    def result(self) -> FileResult:
        task, file = self.task, self.recording.file
        told = {"notes": file.notes, "warnings": file.warnings, "reason": task.reason}
        return task.result("replaced" if task.reason else "added", self.id, **self.recording.counts(), **told)
