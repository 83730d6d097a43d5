"""Applies the rules that hold for every format to the channels that a reader yields."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from impulse.errors import IngestError, listing
from impulse.ingestion.normalize.clock import Mask, Rows, Times
from impulse.ingestion.normalize.dropouts import Pauses, find_pauses
from impulse.ingestion.normalize.names import name_and_unit, repair
from impulse.ingestion.normalize.samples import Samples, encode, stitched
from impulse.ingestion.normalize.texts import numbered_texts
from impulse.ingestion.normalize.timeline import Timeline, is_coarse, repeated, spread, timeline
from impulse.ingestion.normalize.values import invalid_readings
from impulse.ingestion.reader import MAX_CHANNELS, Axis, Channel, LogFile

_TAME = 1e200  # Smaller values can be weighted by any duration and stay finite.


@dataclass(frozen=True)
class Texts:
    times: Times
    values: pl.Series


@dataclass(frozen=True)
class PartReadings:
    """Of a part of a recording. A text that is invalid is null."""

    times: Times
    values: pl.Series


Chunk: TypeAlias = Samples | Texts | PartReadings


@dataclass
class ChannelFacts:
    """What is known of a channel once it is read. The mean is weighted by duration; statistics ignore NaN."""

    channel_id: int
    channel_name: str
    group: str | None
    unit: str | None
    value_type: str
    sample_count: int
    start_ts: int | None = None
    stop_ts: int | None = None
    min: float | None = None
    max: float | None = None
    mean: float | None = None
    dropout_count: int = 0
    value_texts: str | None = None


class Recording:
    """One file's channels. `rows()` reads them, and fills in `channels` as it goes."""

    def __init__(self, file: LogFile, source: Iterable[Channel], max_gap: float | None) -> None:
        self.file = file
        self.channels: list[ChannelFacts] = []
        self._source, self._max_gap = source, max_gap
        self._axis: SharedAxis | None = None

    @property
    def start(self) -> int:
        return min(channel.start_ts for channel in self.channels if channel.start_ts is not None)

    @property
    def stop(self) -> int:
        return max(channel.stop_ts for channel in self.channels if channel.stop_ts is not None)

    def counts(self) -> dict[str, Any]:
        """Return how many channels, readings and dropouts it has."""
        return {
            "channels": len(self.channels),
            "readings": sum(channel.sample_count for channel in self.channels),
            "dropouts": sum(channel.dropout_count for channel in self.channels),
        }

    def rows(self) -> Iterator[tuple[int, Chunk]]:
        """Yield each channel's id and its rows, in order and in chunks."""
        for channel in self._source:
            if len(self.channels) == MAX_CHANNELS:
                raise IngestError(f"It has over {MAX_CHANNELS:,} channels, which is the limit. Split it.")
            yield from self._read(channel)
            del channel  # Or it stays in memory while the reader decodes the next.
        self._axis = None
        for reason, names in self.file.skipped.items():
            self.file.note(f"Not stored ({reason}): {listing(names, 10)}.")
        if not any(channel.sample_count for channel in self.channels):
            raise IngestError(" ".join(["It has no readings.", *self.file.warnings, *self.file.notes]))
        if texts := [channel.channel_name for channel in self.channels if channel.value_type == "string"]:
            self.file.note(f"Stored as text: {listing(texts, 5)}.")
        self._tell_apart()

    def _read(self, channel: Channel) -> Iterator[tuple[int, Chunk]]:
        name, unit = self._name_and_unit(channel)
        values = np.asarray(channel.values)
        if values.ndim != 1 or values.dtype.kind not in "biufUOT":
            return self.file.skip(name, "neither numbers nor text")
        if len(values) != len(channel.axis.times):
            raise IngestError(f"Channel {name!r} has {len(values)} values for {len(channel.axis.times)} times.")
        kind = "string" if values.dtype.kind in "UOT" else "double"
        facts = ChannelFacts(len(self.channels) + 1, name, repair(channel.group or "") or None, unit, kind, 0)
        facts.value_texts = channel.texts.to_json() if channel.texts and channel.texts.names else None
        self.channels.append(facts)
        yield from ((facts.channel_id, rows) for rows in self._rows(channel, facts))

    def _rows(self, channel: Channel, facts: ChannelFacts) -> Iterator[Chunk]:
        times, values, pauses = self._readings(channel)
        if len(times) == 0:
            return
        facts.sample_count, facts.start_ts, facts.stop_ts = len(times), int(times[0]), int(times[-1])
        if facts.value_type == "string":
            yield Texts(times, pl.Series(values.tolist(), dtype=pl.String))
            yield from self._as_states(channel, facts)
        else:
            chunks = self._encoded(times, values, pauses, facts)
            yield from _measured(self._with_rest(chunks, channel.rest, facts), facts)

    def _as_states(self, channel: Channel, facts: ChannelFacts) -> Iterator[Samples]:
        """Store text as numbers with a table too, so that it is held, and has dropouts, by the rules for numbers."""
        if (numbered := numbered_texts(channel, self.file)) is None:
            return
        axis, facts.value_texts = self._axis_of(channel), numbered[1].to_json()
        times, codes, pauses = axis.readings(numbered[0], channel.absent)
        dropouts = pauses.dropouts(codes)
        facts.dropout_count = len(dropouts.after)
        # In a column that is filled in only when it changes, the last text holds for the rest of the table.
        if 0 < axis.end - times[-1] <= (self._max_gap or math.inf) and not (codes[1:] == codes[:-1]).any():
            times, codes = np.append(times, axis.end), np.append(codes, codes[-1])
        yield from encode(times, codes, dropouts)

    def _axis_of(self, channel: Channel) -> "SharedAxis":
        if self._axis is None or self._axis.axis is not channel.axis:
            self._axis = None
            self._axis = self._new_axis(channel.axis)
        return self._axis

    def _new_axis(self, axis: Axis) -> "SharedAxis":
        return SharedAxis(axis, timeline(axis, self.file), self.file, self._max_gap)

    def _name_and_unit(self, channel: Channel) -> tuple[str, str | None]:
        return name_and_unit(channel.name, channel.unit)

    def _readings(self, channel: Channel) -> tuple[Times, NDArray[Any], Pauses]:
        axis = self._axis_of(channel)
        values, absent = np.asarray(channel.values), channel.absent
        if (invalid := invalid_readings(channel, self.file)) is not None:
            if values.dtype.kind in "UOT":
                absent = invalid if absent is None else absent | invalid
            else:
                values = np.where(invalid, np.nan, values)
        return axis.readings(values, absent)

    def _encoded(self, times: Times, values: NDArray[Any], pauses: Pauses, facts: ChannelFacts) -> Iterator[Samples]:
        dropouts = pauses.dropouts(values)
        facts.dropout_count += len(dropouts.after)
        return encode(times, values, dropouts)

    def _with_rest(self, chunks: Iterator[Samples], rest: Iterable[Channel], facts: ChannelFacts) -> Iterator[Samples]:
        for part in rest:
            times, values, pauses = self._readings(part)
            facts.sample_count += len(times) - 1
            facts.stop_ts = int(times[-1])
            chunks = yield from stitched(chunks, self._encoded(times, values, pauses, facts))
        yield from chunks

    def _tell_apart(self) -> None:
        """Give channels that share a name different groups."""
        names = Counter(channel.channel_name for channel in self.channels)
        if len(names) == len(self.channels):
            return
        pairs = Counter((channel.channel_name, channel.group) for channel in self.channels)
        seen: Counter[tuple[str, str | None]] = Counter()
        for channel in self.channels:
            key = channel.channel_name, channel.group
            seen[key] += 1
            if pairs[key] > 1 or (channel.group is None and names[channel.channel_name] > 1):
                channel.group = f"{channel.group} #{seen[key]}" if channel.group else str(seen[key])
        shared = [name for name, count in names.items() if count > 1]
        self.file.note(f"Several channels are called {listing(shared, 5)}; `group` tells them apart.")


class SharedAxis:
    """The work on an axis, done once for all its channels. `rows` and `end` are of a table that has more rows."""

    def __init__(
        self,
        axis: Axis,
        line: Timeline,
        file: LogFile,
        max_gap: float | None,
        rows: Rows | None = None,
        end: int | None = None,
    ) -> None:
        self.axis, self._line, self._file, self._max_gap = axis, line, file, max_gap
        self._rows, self._end = rows, end
        self._whole: tuple[Times, Pauses] | None = None

    @property
    def end(self) -> int:
        return self._end or int(self._line.times[-1])

    def present(self, values: NDArray[Any], absent: Mask | None) -> tuple[Times, NDArray[Any], Rows | None]:
        """Return a channel's readings in order, and their places on the axis unless it has them all."""
        if (rows := self._line.rows) is not None:
            values, absent = values[rows], None if absent is None else absent[rows]
        if (parts := self._line.parts) is not None:
            absent = repeated(self._line.times, parts, values, absent, self._file)
        if absent is None or not absent.any():
            return self._line.times, values, None
        present = np.flatnonzero(~absent)
        return self._line.times[present], values[present], present

    def readings(self, values: NDArray[Any], absent: Mask | None) -> tuple[Times, NDArray[Any], Pauses]:
        times, values, rows = self.present(values, absent)
        if rows is None:
            times, pauses = self._whole = self._whole or self._timing(times, self._rows)
        else:
            times, pauses = self._timing(times, rows)
        return times, values, pauses

    def _timing(self, times: Times, rows: Rows | None = None) -> tuple[Times, Pauses]:
        parts = self._line.parts
        if is_coarse(times, parts if parts is None or rows is None else parts[rows]):
            times = spread(times, self._file)
        return times, find_pauses(times, self._max_gap, rows)


def _measured(chunks: Iterable[Samples], facts: ChannelFacts) -> Iterator[Samples]:
    """Pass the chunks on, and put their statistics into `facts`."""
    low, high, total, time = math.inf, -math.inf, 0.0, 0.0
    for chunk in chunks:
        values, lengths = chunk.values, (chunk.ends - chunk.starts).astype(np.float64)
        least, most = float(values[values.argmin()]), float(values[values.argmax()])
        if math.isnan(least):
            valid = ~np.isnan(values)
            values, lengths = values[valid], lengths[valid]
            least, most = float(values.min(initial=math.inf)), float(values.max(initial=-math.inf))
        low, high = min(low, least), max(high, most)
        time += float(np.add.reduce(lengths))
        if least > -_TAME and most < _TAME:
            total += float(np.add.reduce(np.multiply(values, lengths, out=lengths)))
        else:
            with np.errstate(invalid="ignore", over="ignore"):
                total += float(np.multiply(values, lengths, out=lengths, where=lengths > 0).sum())
        yield chunk
    if low <= high:
        facts.min, facts.max = low, high
        mean = total / time if time else low if low == high else math.nan
        facts.mean = None if math.isnan(mean) else mean
