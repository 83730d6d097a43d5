"""Reads a file as an ingest would, and stores nothing."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from impulse.errors import IngestError, StoppedError, listing
from impulse.ingestion.archives import Unpacker
from impulse.ingestion.formats import is_own_format, opened
from impulse.ingestion.normalize.recording import Recording
from impulse.ingestion.settings import Settings, can_be_tag
from impulse.ingestion.sources import LogSource, logs_at, name_date
from impulse.ingestion.summary import cause
from impulse.series.value_texts import texts_from_json


def preview(path: str | Path, **options: Any) -> dict[str, Any]:
    """Return what would be stored, as plain data. The options are those of `ingest`."""
    settings, file = Settings.of(**options), Path(path).expanduser().absolute()
    source, *others = logs = logs_at(file, Unpacker(is_own_format))
    try:
        if others:
            names = [log.path.relative_to(file).as_posix() for log in logs]
            raise IngestError(f"It holds the logs {listing(names, 10)}. Name one, as in {Path(path, names[0])}.")
        return preview_source(source, settings)
    except IngestError as error:
        raise IngestError(f"{path}: {error}") from error


def preview_source(source: LogSource, settings: Settings, step: Callable[[], None] = lambda: None) -> dict[str, Any]:
    """`step` is called again and again, and may raise `StoppedError`."""
    try:
        tags = settings.tags_for(source)
        with opened(source, settings.options, name_date(source.name)) as (reader, file):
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
        "tags": {key: file.tags[key] for key in file.tags if can_be_tag(key) and key not in map(str.lower, tags)}
        | tags,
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
