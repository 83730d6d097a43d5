"""ISO-TP (ISO 15765-2), which carries OBD and UDS answers in one frame or in several."""

from collections.abc import Iterator

import numpy as np

from impulse.ingestion.formats.can.database import is_diagnostic
from impulse.ingestion.formats.can.frames import Payloads
from impulse.ingestion.formats.can.messages import EXTENDED, Message

_SINGLE, _FIRST, _CONSECUTIVE, _FLOW_CONTROL = range(4)
_READ_ANSWERS = (0x41, 0x61, 0x62)
_LONGEST_PAUSE = 1.0  # Seconds between the frames of an answer, after which the standard gives up on it.


def is_answer(message: Message) -> bool:
    """Tell whether a message is a diagnostic one, by its identifier or by the services that it switches on."""
    if is_diagnostic(message.identifier):
        return True
    switch = message.main_switch
    services = {
        case[0] for signal in message.signals if switch and signal.switch == switch.name for case in signal.cases
    }
    return 0x600 <= message.identifier < EXTENDED and not services.isdisjoint(_READ_ANSWERS) and len(services) < 16


def service_byte(message: Message, frames: Payloads) -> int | None:
    """Return the byte at which a message has the start of a joined answer, or None if these frames are not ISO-TP."""
    switch = message.main_switch
    if switch is None or np.mean(frames.data[:, 0] >> 4 <= _FLOW_CONTROL) < 0.9:
        return None
    if message.size <= 8:
        # It describes a single frame, where the length comes first; or, if it switches on that byte, any raw frame.
        return 1 if is_answer(message) and switch.place.start > 0 else None
    return (
        switch.place.start if switch.place.start <= 2 and (is_answer(message) or _is_split(message, frames)) else None
    )


def _is_split(message: Message, frames: Payloads) -> bool:
    """Under other identifiers, only whole answers of several frames show that the protocol is ISO-TP."""
    if message.is_fd or message.is_j1939 or frames.lengths.max() > 8:
        return False
    return any(len(answer or b"") > 8 for _, answer in _answers(frames))


def join(frames: Payloads, lead: int, width: int) -> tuple[Payloads, int]:
    """Return the whole answers, each at the time of its first frame, and the number of incomplete ones.

    A row has `width` bytes. Its first `lead` bytes are the last of the answer's header, which gives its length.
    """
    answers = list(_answers(frames))
    whole = [(time, answer) for time, answer in answers if answer is not None]
    rows = [(0x1000 * (len(answer) > 7) + len(answer)).to_bytes(2)[2 - lead :] + answer for _, answer in whole]
    data = np.frombuffer(b"".join(row[:width].ljust(width, b"\0") for row in rows), np.uint8).reshape(-1, width)
    times = np.array([time for time, _ in whole], np.float64)
    return Payloads(times, np.array([min(len(row), width) for row in rows], np.uint16), data), len(answers) - len(whole)


def _answers(frames: Payloads) -> Iterator[tuple[float, bytes | None]]:
    """Yield each answer that was begun, with None for the bytes if a frame of it is missing."""
    begun: float | None = None
    answer, size, sequence, latest = b"", 0, 0, 0.0
    for time, length, row in zip(frames.times.tolist(), frames.lengths.tolist(), frames.data, strict=True):
        frame = row[:length].tobytes()
        if length < 2 or (kind := frame[0] >> 4) >= _FLOW_CONTROL:
            continue
        low = frame[0] & 0xF
        if begun is not None and (kind != _CONSECUTIVE or low != sequence % 16 or time - latest > _LONGEST_PAUSE):
            yield begun, None
            begun = None
        if kind == _SINGLE:
            # On CAN FD, a longer single frame has its length in the second byte.
            size, body = (frame[1], frame[2:]) if low == 0 and length > 8 else (low, frame[1:])
            yield time, body[:size] if 0 < size <= len(body) else None
        elif kind == _FIRST:
            begun, answer, size, sequence, latest = time, frame[2:], low << 8 | frame[1], 1, time
        elif begun is not None:
            answer, sequence, latest = answer + frame[1:], sequence + 1, time
            if len(answer) >= size:
                yield begun, answer[:size] or None
                begun = None
    if begun is not None:
        yield begun, None
