"""From python-can's messages to arrays of frames, with one clock."""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, count, islice, pairwise
from typing import Any

import numpy as np

from impulse.ingestion.formats.can.frames import CanFrames, Payloads
from impulse.ingestion.formats.can.messages import EXTENDED
from impulse.ingestion.normalize.clock import SECOND, UNIX_FROM
from impulse.ingestion.reader import LogFile

BATCH_FRAMES = 2**16
ERROR, REMOTE = "error frame", "remote frame"

_PACKED = struct.Struct("=dLL???65p")
_ROW = np.dtype(
    {
        "names": ["time", "bus", "id", "extended", "error", "remote", "length", "data"],
        "formats": ["f8", "u4", "u4", "?", "?", "?", "u1", "64u1"],
    }
)
_RESTART_SECONDS = 1.0


@dataclass
class Trace:
    """An open trace. The `messages` are timed in seconds since `start`, or in Unix time.

    `start` is known once the first is read, and `left_out` counts each kind of frame that is not decoded.
    `first_bus` is the file's number for what python-can calls channel 0.
    """

    file: LogFile
    messages: Iterable[Any] = ()
    start: datetime | None = None
    first_bus: int = 0
    left_out: Counter[str] = field(default_factory=Counter)


def frames_of(trace: Trace) -> Iterator[CanFrames]:
    """Yield the data frames, as many at a time as fit in memory."""
    return _continued(filter(lambda frames: len(frames.payloads), _batches(trace)), trace.file)


def _batches(trace: Trace) -> Iterator[CanFrames]:
    messages, pack = iter(trace.messages), _PACKED.pack
    buses: dict[int | str | None, int] = defaultdict(count().__next__)
    # One call for each message is the cheapest way from objects to arrays.
    while packed := [
        pack(
            m.timestamp,
            buses[m.channel],
            m.arbitration_id,
            m.is_extended_id,
            m.is_error_frame,
            m.is_remote_frame,
            m.data,
        )
        for m in islice(messages, BATCH_FRAMES)
    ]:
        rows = np.frombuffer(b"".join(packed), _ROW)
        if (odd := rows["error"] | rows["remote"]).any():
            trace.left_out.update({ERROR: int(rows["error"].sum()), REMOTE: int((odd & ~rows["error"]).sum())})
            rows = rows[~odd]
        identifiers, lengths = rows["id"].astype(np.int64), rows["length"].astype(np.uint16)
        identifiers[rows["extended"] | (identifiers > 0x7FF)] |= EXTENDED
        payloads = Payloads(rows["time"].copy(), lengths, rows["data"][:, : lengths.max(initial=1)].copy())
        names = [bus if isinstance(bus, str) else (bus or 0) + trace.first_bus for bus in buses]
        yield CanFrames(rows["bus"].astype(np.int64), identifiers, payloads, names)


def _continued(batches: Iterator[CanFrames], file: LogFile) -> Iterator[CanFrames]:
    """Go on after a restart of the clock. Left to the rule for channels, each message would be moved differently."""
    shift, before = 0.0, np.full(2, np.nan)
    latest: dict[int, float] = {}
    for frames, following in pairwise(chain(batches, [None])):
        assert frames is not None
        own, buses = frames.payloads.times, frames.buses
        times = np.concatenate([before, own, following.payloads.times[:1] if following else [np.nan]])
        # Two frames before the step and two after it must show it, since one may have a stray stamp.
        back = np.minimum(times[:-3], times[1:-2]) - np.maximum(times[2:-1], times[3:])
        own += shift
        for row in np.flatnonzero((back >= _RESTART_SECONDS) & (times[1:-2] < UNIX_FROM / SECOND)):
            # A logger may write its buses by turns. Then no bus steps back by itself.
            earlier = own[:row][buses[:row] == buses[row]]
            if (earlier[-1] if len(earlier) else latest.get(buses[row], -np.inf)) - own[row] >= _RESTART_SECONDS:
                step = times[row + 1] - times[row + 2] + max(times[row + 3] - times[row + 2], 1e-6)
                own[row:] += step
                shift += step
                file.note("The time axis restarts; its parts are put one after another, in file order.")
        seen, from_end = np.unique(buses[::-1], return_index=True)
        latest.update(zip(seen.tolist(), own[::-1][from_end].tolist(), strict=True))
        before = times[-3:-1]
        yield frames
