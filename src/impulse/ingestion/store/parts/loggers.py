"""Tells parts that follow one another from those of loggers that ran side by side."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import PurePath

import numpy as np
import polars as pl

from impulse.ingestion.normalize.clock import SECOND
from impulse.ingestion.normalize.recording import PartReadings
from impulse.ingestion.store.parts.pieces import ChannelKind, ChannelPiece, Pieces
from impulse.ingestion.store.stored_files import StoredFile

Channels = Mapping[
    StoredFile, Mapping[ChannelKind, ChannelPiece]
]  # Those with readings, of parts in the order of time.


def side_by_side(channels: Channels, pieces: Pieces) -> tuple[set[ChannelKind], dict[StoredFile, str]]:
    """Return the channels that several loggers had at once, and a name for the logger of each part."""
    read = lru_cache(64)(lambda piece: pieces.read([piece])[piece])
    clashing: set[ChannelKind] = set()
    pairs = []
    for first, second in _overlapping(list(channels)):
        shared = sorted(channels[first].keys() & channels[second].keys(), key=str)
        span = second.start, min(first.stop, second.stop)
        if not all(_repeats(read(channels[first][kind]), read(channels[second][kind]), *span) for kind in shared):
            clashing.update(shared)
            pairs.append((first, second))
    if not pairs:
        return clashing, {}
    apart = (names for names in _namings(channels) if all(names[first] != names[second] for first, second in pairs))
    return clashing, min(apart, key=lambda names: len(set(names.values())))


def _overlapping(parts: Sequence[StoredFile]) -> Iterator[tuple[StoredFile, StoredFile]]:
    """A start that is known only to the second may fall just before the end of the part before."""
    running: list[StoredFile] = []
    for part in parts:
        running = [other for other in running if other.stop > part.start]
        for other in running:
            shortest = min(other.stop - other.start, part.stop - part.start)
            if other.stop - part.start > min(SECOND, shortest / 2):
                yield other, part
        running.append(part)


def _repeats(first: PartReadings, second: PartReadings, start: int, stop: int) -> bool:
    """Tell whether one has nothing in that span that the other lacks, as when a part begins with the last one's end."""
    few, many = sorted((_within(readings, start, stop) for readings in (first, second)), key=len)
    return (
        bool(np.isin(few["time"], many["time"]).all())
        and few.join(many, few.columns, "anti", nulls_equal=True).is_empty()
    )


def _within(readings: PartReadings, start: int, stop: int) -> pl.DataFrame:
    rows = slice(np.searchsorted(readings.times, start), np.searchsorted(readings.times, stop, "right"))
    return pl.DataFrame({"time": readings.times[rows], "value": readings.values[rows]})


def _namings(channels: Channels) -> Iterator[dict[StoredFile, str]]:
    """Yield whatever may name a part's logger. The last takes each part for a logger of its own."""

    def by(name: Callable[[StoredFile], str]) -> dict[StoredFile, str]:
        return {part: name(part) for part in channels}

    for key in sorted({key for part in channels for key in part.tags}):
        yield {part: part.tags.get(key, "") for part in channels}
    yield by(lambda part: PurePath((part.path or "").removeprefix("upload:")).parent.name)
    words = {part: re.findall(r"[^\W_]+", part.name) for part in channels}
    for at in range(max(map(len, words.values()))):
        yield {part: "".join(words[part][at : at + 1]) for part in channels}
    yield by(lambda part: re.sub(r"[\W_]*\d+$", "", PurePath(part.name).stem))
    yield by(lambda part: PurePath(part.name).stem)
    yield by(lambda part: f"{part.name} {part.content.hash[:8]} {part.start}")
