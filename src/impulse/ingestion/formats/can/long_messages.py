"""Decoding a message that has too many frames for memory, a signal and a part at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from impulse.ingestion.formats.can.frames import Payloads
from impulse.ingestion.formats.can.messages import CanSignal, Message
from impulse.ingestion.formats.can.signals import Decoded, decode

PART_FRAMES = 2**20


def parts_of(signal: CanSignal, message: Message, parts: Callable[[], Iterator[Payloads]]) -> Iterator[Decoded]:
    """Yield a signal's readings in parts, each of which begins with the last reading of the one before."""
    alone = replace(message, signals=tuple(one for one in message.signals if one is signal or one.is_switch))
    held: Decoded | None = None
    has_news = False
    for part in (part for frames in parts() for part in decode(alone, frames) if part.signal is signal):
        held, has_news = part if held is None else _joined(held, part), True
        if len(held.times) >= PART_FRAMES // 2:  # A rare signal is gathered, so that its rate can be judged.
            yield held
            held, has_news = _last(held), False
    if held and has_news:
        yield held


def _joined(first: Decoded, second: Decoded) -> Decoded:
    return first._replace(
        times=np.append(first.times, second.times),
        values=np.append(first.values, second.values),
        invalid=None if first.invalid is None or second.invalid is None else np.append(first.invalid, second.invalid),
    )


def _last(part: Decoded) -> Decoded:
    invalid = None if part.invalid is None else part.invalid[-1:]
    return part._replace(times=part.times[-1:], values=part.values[-1:], invalid=invalid)
