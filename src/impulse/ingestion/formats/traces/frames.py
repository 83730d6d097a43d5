"""From python-can's messages to arrays of frames, with one clock."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, count, islice, pairwise
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impulse.ingestion.formats.bit_fields import Bytes
from impulse.ingestion.formats.can.frames import CanFrames, Payloads
from impulse.ingestion.formats.can.messages import EXTENDED
from impulse.ingestion.normalize.clock import SECOND, UNIX_FROM
from impulse.ingestion.reader import LogFile

BATCH_FRAMES = 2**16
ERROR, REMOTE = "error frame", "remote frame"

_FIELDS = ("timestamp", "channel", "arbitration_id", "is_extended_id", "is_error_frame", "is_remote_frame", "data")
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
    # A flat list, filled without a Python loop, costs a fraction of what python-can takes to make the messages.
    rows = map(attrgetter(*_FIELDS), trace.messages)
    buses: dict[int | str | None, int] = defaultdict(count().__next__)
    while cells := list(chain.from_iterable(islice(rows, BATCH_FRAMES))):
        times, channels, numbers, *flags, data = (cells[at :: len(_FIELDS)] for at in range(len(_FIELDS)))
        extended, error, remote = (np.frombuffer(bytes(column), np.bool_) for column in flags)
        trace.left_out.update({ERROR: int(error.sum()), REMOTE: int((remote & ~error).sum())})
        identifiers = np.fromiter(numbers, np.int64)
        identifiers[extended | (identifiers > 0x7FF)] |= EXTENDED
        places, kept = np.fromiter(map(buses.__getitem__, channels), np.int64), ~(error | remote)
        payloads = Payloads(np.fromiter(times, np.float64), *_padded(data))
        names = [bus if isinstance(bus, str) else (bus or 0) + trace.first_bus for bus in buses]
        yield CanFrames(places[kept], identifiers[kept], payloads if kept.all() else payloads[kept], names)


def _padded(data: list[bytearray]) -> tuple[NDArray[np.uint16], Bytes]:
    lengths = np.fromiter(map(len, data), np.uint16)
    rows = np.zeros((len(data), max(int(lengths.max()), 1)), np.uint8)
    rows[np.arange(rows.shape[1], dtype=np.uint16) < lengths[:, None]] = np.frombuffer(b"".join(data), np.uint8)
    return lengths, rows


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
        latest |= {bus: own[buses == bus][-1] for bus in np.flatnonzero(np.bincount(buses)).tolist()}
        before = times[-3:-1]
        yield frames
