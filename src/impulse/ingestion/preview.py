"""Reads a file as an ingest would, and stores nothing."""

from collections import deque
from pathlib import Path
from typing import Any

from impulse.errors import IngestError
from impulse.ingestion.formats import reader_for
from impulse.ingestion.normalize.recording import Recording
from impulse.ingestion.settings import Settings
from impulse.ingestion.sources import LogSource, name_date
from impulse.ingestion.summary import cause


def preview(path: str | Path, **options: Any) -> dict[str, Any]:
    """Return what would be stored, as plain data. The options are those of `ingest`."""
    settings, source = Settings.of(**options), LogSource(Path(path).expanduser().absolute())
    try:
        tags = settings.tags_for(source.path)
        reader, file = reader_for(source), source.log_file(settings.options, name_date(source.name))
        recording = Recording(file, reader.read(file), settings.max_gap)
        deque(recording.rows(), maxlen=0)
    except Exception as error:
        raise IngestError(f"{path}: {cause(error)}") from error
    return {
        "file_name": source.name,
        "format": reader.name,
        "start_ts": recording.start,
        "stop_ts": recording.stop,
        "tags": file.tags | tags,
        "notes": file.notes,
        "warnings": file.warnings,
        "channels": [vars(channel) for channel in recording.channels],
    }
