"""From raw CAN frames to channels, by the user's databases. Each message of each sender on each bus is a group."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from impulse.errors import listing
from impulse.ingestion.formats.byte_streams import Stream, scratch_file
from impulse.ingestion.formats.can import long_messages
from impulse.ingestion.formats.can.database import Database, pgn
from impulse.ingestion.formats.can.frames import CanFrames, Payloads
from impulse.ingestion.formats.can.messages import EXTENDED, Message
from impulse.ingestion.formats.can.signals import Decoded, decodable, decode
from impulse.ingestion.formats.can.transport import is_answer, join, service_byte
from impulse.ingestion.reader import Axis, Channel, LogFile, SenderName

NEEDS_DATABASE = "It holds raw CAN frames and no signals. Give the file that describes them with --dbc."

_J1939_TRANSFER, _FIRST_NMEA_PGN = 0xEB00, 0x1F000


@dataclass
class _Sender:
    """The frames that one node has sent of one message, kept in a scratch file."""

    message: Message
    bus: int | str
    address: int
    stream: Stream

    @property
    def row(self) -> np.dtype[Any]:
        width = 64 if is_answer(self.message) else min(max(self.message.size, 8), 64)
        return np.dtype([("time", "f8"), ("length", "u2"), ("data", "u1", (width,))])

    def add(self, frames: Payloads) -> None:
        rows = np.zeros(len(frames), self.row)
        width = min(rows["data"].shape[1], frames.data.shape[1])
        rows["time"], rows["length"] = frames.times, np.minimum(frames.lengths, width)
        rows["data"][:, :width] = frames.data[:, :width]
        self.stream.write(rows.view(np.uint8))

    @property
    def name(self) -> SenderName:
        return self.message.name, _hex(self.address), _bus(self.bus)

    def frames(self, sort: bool) -> Payloads:
        rows = self.stream.read().view(self.row)
        return _payloads(rows[np.argsort(rows["time"], kind="stable")] if sort else rows)

    def parts(self) -> Iterator[Payloads]:
        step = long_messages.PART_FRAMES * self.row.itemsize
        return (_payloads(self.stream.read(at, at + step).view(self.row)) for at in range(0, self.stream.size, step))

    def is_decoded_in_parts(self) -> bool:
        """It is if the frames are many, unless they must be joined, or put in order as a whole."""
        if self.stream.size <= 2 * long_messages.PART_FRAMES * self.row.itemsize:
            return False
        latest = -np.inf
        for frames in self.parts():
            steps, latest = np.diff(frames.times, prepend=latest), frames.times[-1]
            is_joined = service_byte(self.message, frames) is not None or _spans_frames(self.message, frames)
            if is_joined or not np.all(steps >= 0) or np.mean(steps == 0) >= 0.1:
                return False
        return True


def _payloads(rows: NDArray[Any]) -> Payloads:
    return Payloads(np.ascontiguousarray(rows["time"]), rows["length"], rows["data"])


def can_channels(
    file: LogFile, logs: Iterable[Iterable[CanFrames]], start: datetime | np.datetime64 | None
) -> Iterator[Channel]:
    """Decode some logs of frames, each in the order of recording, that share a clock."""
    with scratch_file() as scratch:
        sorter = _Sorter(file, scratch)
        for number, log in enumerate(logs):
            for frames in log:
                sorter.add(frames, number)
        sorter.report()
        senders = sorted(sorter.senders.items(), key=lambda item: (isinstance(item[1].bus, str), item[0]))
        groups = group_names([sender.name for _, sender in senders])
        file.senders = {group: name for name, group in groups.items()}
        for key, sender in senders:
            group = groups[sender.name]
            if sender.is_decoded_in_parts():
                yield from _long_channels(file, sender, group, start)
            else:
                yield from _channels(file, sender.message, sender.frames(len(sorter.logs[key]) > 1), group, start)


_Key = tuple[int | str, str, int, int]


class _Sorter:
    """Deals frames out to their senders."""

    def __init__(self, file: LogFile, scratch: IO[bytes]) -> None:
        self._file, self._scratch = file, scratch
        self._database = Database(file.options.dbc, file.options.encoding)
        self._unknown: Counter[int] = Counter()
        self.senders: dict[_Key, _Sender] = {}
        self.logs: dict[_Key, set[int]] = {}

    def add(self, frames: CanFrames, log: int) -> None:
        keys = frames.buses << 32 | frames.identifiers
        order = np.argsort(keys, kind="stable")
        found: dict[_Key, list[Any]] = {}
        for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else ():
            bus, identifier = divmod(int(keys[rows[0]]), 2**32)
            if key := self._sender(frames.bus_names[bus] if frames.bus_names else bus, identifier, len(rows)):
                found.setdefault(key, []).append(rows)
        for key, parts in found.items():
            # A J1939 message has an id for each priority, and must stay in order across them.
            self.senders[key].add(frames.payloads[np.sort(np.concatenate(parts), kind="stable")])
            self.logs.setdefault(key, set()).add(log)

    def report(self) -> None:
        if self._unknown:
            names = listing((_hex(identifier) for identifier, _ in self._unknown.most_common()), 5).replace("'", "")
            self._file.note(f"No CAN database describes {self._unknown.total()} CAN frames, with the ids {names}.")

    def _sender(self, bus: int | str, identifier: int, count: int) -> _Key | None:
        if identifier & EXTENDED and pgn(identifier) == _J1939_TRANSFER:
            self._file.note("J1939 messages that span several frames are not decoded.")
        match self._database.find(identifier):
            case []:
                self._unknown[identifier] += count
            case [message]:
                address = identifier & 0x3FFFFFF if message.is_j1939 else identifier
                key = bus, message.name, message.identifier, address
                self.senders.setdefault(key, _Sender(message, bus, address, Stream(self._scratch)))
                return key
            case several:
                names = listing(message.name for message in several)
                self._file.warn(f"CAN id {_hex(identifier)} is not decoded, since {names} describe it differently.")
        return None


def group_names(senders: Collection[SenderName]) -> dict[SenderName, str]:
    """Name a group by its message, and by its sender and bus only where those differ.

    >>> list(group_names([("Pump", "0x1A0", "CAN1"), ("Pump", "0x1A0", "CAN2"), ("Fan", "0x7", "CAN1")]).values())
    ['Pump on CAN1', 'Pump on CAN2', 'Fan']
    """
    buses = Counter(name for name, _ in {(name, bus) for name, _, bus in senders})
    addresses = Counter(name for name, _ in {(name, address) for name, address, _ in senders})
    return {
        (name, address, bus): name + f" {address}" * (addresses[name] > 1) + f" on {bus}" * (buses[name] > 1)
        for name, address, bus in senders
    }


def _channels(
    file: LogFile, message: Message, frames: Payloads, group: str, start: datetime | np.datetime64 | None
) -> Iterator[Channel]:
    if (lead := service_byte(message, frames)) is not None:
        frames, incomplete = join(frames, lead, min(max(message.size, 8), 4097))
        if incomplete:
            file.warn(f"{incomplete} answers of {group} lack a frame and are not decoded.")
    elif _spans_frames(message, frames):
        file.warn(f"{group} is not decoded: its {message.size} bytes span several frames in a way that is not known.")
        return
    _name_undecodable(file, message)
    axis = None
    for readings in decode(message, frames):
        axis = axis if axis and axis.times is readings.times else Axis(readings.times, start)
        yield _channel(readings, axis, group)


def _long_channels(
    file: LogFile, sender: _Sender, group: str, start: datetime | np.datetime64 | None
) -> Iterator[Channel]:
    _name_undecodable(file, sender.message)
    for signal in decodable(sender.message):
        parts = long_messages.parts_of(signal, sender.message, sender.parts)
        channels = (_channel(part, Axis(part.times, start), group) for part in parts)
        if first := next(channels, None):
            yield replace(first, rest=channels)


def _channel(readings: Decoded, axis: Axis, group: str) -> Channel:
    signal, _, values, invalid, texts = readings
    return Channel(signal.name, axis, values, signal.unit or None, group, invalid, texts=texts)


def _name_undecodable(file: LogFile, message: Message) -> None:
    if not message.signals:
        file.skip(message.name, "messages with no signals, or with several PDUs")
    usable = {signal.name for signal in decodable(message)}
    for signal in message.signals:
        if signal.name not in usable:
            file.skip(signal.name, "not decodable as the database describes it")


def _spans_frames(message: Message, frames: Payloads) -> bool:
    if message.size <= 8 or frames.lengths.max() > 8:
        return False
    if message.is_j1939 and not is_answer(message):
        # Under its own id, J1939 sends a long message only when it fits one frame. NMEA 2000 splits it there.
        return pgn(message.identifier) >= _FIRST_NMEA_PGN
    return is_answer(message) or not message.is_fd


def _bus(bus: int | str) -> str:
    return bus if isinstance(bus, str) else f"CAN{bus}"


def _hex(identifier: int) -> str:
    return f"0x{identifier & ~EXTENDED:X}"
