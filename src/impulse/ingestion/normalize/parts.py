"""A recording in parts. The rules that look at a reading's neighbours wait until the parts are joined."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from impulse.ingestion.normalize.clock import Rows
from impulse.ingestion.normalize.recording import ChannelFacts, Chunk, PartReadings, Recording, SharedAxis
from impulse.ingestion.normalize.timeline import Timeline
from impulse.ingestion.normalize.values import invalid_readings
from impulse.ingestion.reader import Axis, Channel, LogFile


class PartRecording(Recording):
    """Yields each channel's readings in order, as they are. `sparse` has the channels that leave cells empty."""

    def __init__(self, file: LogFile, source: Iterable[Channel], max_gap: float | None) -> None:
        super().__init__(file, source, max_gap)
        self.sparse: set[int] = set()

    def _rows(self, channel: Channel, facts: ChannelFacts) -> Iterator[Chunk]:
        if channel.absent is not None and channel.absent.any():
            self.sparse.add(facts.channel_id)
        for part in chain([channel], channel.rest):
            values, invalid = np.asarray(part.values), invalid_readings(part, self.file)
            is_text = facts.value_type == "string"
            values = values.astype(object if is_text else np.float64, copy=False)
            if invalid is not None:
                values = np.where(invalid, np.array(None if is_text else np.nan), values)
            times, values, _ = self._axis_of(part).present(values, part.absent)
            times, values = (times, values) if part is channel else (times[1:], values[1:])
            if len(times):
                facts.sample_count += len(times)
                facts.start_ts, facts.stop_ts = int(times[0]) if part is channel else facts.start_ts, int(times[-1])
                yield PartReadings(times, pl.Series(values.tolist(), dtype=pl.String) if is_text else pl.Series(values))


@dataclass(frozen=True, eq=False)
class JoinedAxis(Axis):
    """Ascending epoch nanoseconds. If they are some of a table's, `rows` has their places, and `end` its last."""

    rows: Rows | None = None
    end: int | None = None


class JoinedRecording(Recording):
    """Of channels on a `JoinedAxis`, whose names and times their parts have put right already."""

    def _name_and_unit(self, channel: Channel) -> tuple[str, str | None]:
        return channel.name, channel.unit

    def _new_axis(self, axis: Axis) -> SharedAxis:
        assert isinstance(axis, JoinedAxis)
        return SharedAxis(axis, Timeline(axis.times, None), self.file, self._max_gap, axis.rows, axis.end)
