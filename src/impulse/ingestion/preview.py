"""Reads a file as an ingest would, and stores nothing."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from impulse.errors import IngestError, StoppedError
from impulse.ingestion.formats import reader_for
from impulse.ingestion.normalize.recording import Recording
from impulse.ingestion.settings import Settings
from impulse.ingestion.sources import LogSource, name_date
from impulse.ingestion.summary import cause
from impulse.series.value_texts import texts_from_json


def preview(path: str | Path, **options: Any) -> dict[str, Any]:
    """Return what would be stored, as plain data. The options are those of `ingest`."""
    settings, source = Settings.of(**options), LogSource(Path(path).expanduser().absolute())
    try:
        return preview_source(source, settings)
    except IngestError as error:
        raise IngestError(f"{path}: {error}") from error


def preview_source(source: LogSource, settings: Settings, step: Callable[[], None] = lambda: None) -> dict[str, Any]:
    """`step` is called again and again, and may raise `StoppedError`."""
    try:
        tags = settings.tags_for(source.path)
        reader, file = reader_for(source), source.log_file(settings.options, name_date(source.name))
        recording = Recording(file, reader.read(file), settings.max_gap)
        for _ in recording.rows():
            step()
    except StoppedError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        raise IngestError(cause(error)) from error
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


def mean_rate(channel: dict[str, Any]) -> float | None:
    """Return the readings per second of a preview's channel, to three digits."""
    length = (channel["stop_ts"] or 0) - (channel["start_ts"] or 0)
    return float(f"{(channel['sample_count'] - 1) * 1e9 / length:.3g}") if length else None


def channel_texts(channel: dict[str, Any]) -> list[str]:
    """Return the texts in the value table of a preview's channel."""
    return list(texts_from_json(channel["value_texts"] or "{}").names)
