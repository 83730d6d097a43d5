"""The signals in the frames of one CAN message."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from impulse.ingestion.formats.can.database import is_diagnostic
from impulse.ingestion.formats.can.frames import Payloads
from impulse.ingestion.formats.can.messages import CanSignal, Message
from impulse.ingestion.formats.value_tables import says_no_value, without_value
from impulse.series.value_texts import TextRow, ValueTexts


class Decoded(NamedTuple):
    """One signal's readings. Signals from the same frames come one after another and share their `times`."""

    signal: CanSignal
    times: NDArray[np.float64]
    values: NDArray[Any]
    invalid: NDArray[np.bool_] | None
    texts: ValueTexts | None


def decode(message: Message, frames: Payloads) -> Iterator[Decoded]:
    """Yield each signal that is in at least one frame."""
    has_codes = message.is_j1939 and not is_diagnostic(message.identifier)
    branches: dict[str | None, dict[Any, list[CanSignal]]] = defaultdict(lambda: defaultdict(list))
    for signal in decodable(message):
        branches[signal.switch][signal.cases].append(signal)
    waiting = [(branches[None][()], frames)]
    while waiting:
        signals, present = waiting.pop(0)
        shortest = present.lengths.min(initial=2**16 - 1)
        for signal in signals:
            place = signal.place
            rows = present if place.stop <= shortest else present[present.lengths >= place.stop]
            if not len(rows):
                continue
            raw = place.unpack(rows.data[:, place.start : place.stop])
            texts = _texts(signal, raw.dtype, has_codes) if signal.labels else None
            yield Decoded(signal, rows.times, _scaled(signal, raw), _invalid(signal, raw, has_codes), texts)
            for cases, members in branches.pop(signal.name, {}).items():
                chosen = np.logical_or.reduce([(raw >= low) & (raw <= high) for low, high in cases])
                waiting.append((members, rows[chosen]))


def decodable(message: Message) -> list[CanSignal]:
    """Leave out the signals that are no number, and those whose switch is unknown or can never select them."""
    largest = {signal.name: 2**signal.place.bits - 1 for signal in message.signals if signal.place.is_number}
    return [
        signal
        for signal in message.signals
        if signal.place.is_number and (not signal.cases or min(signal.cases)[0] <= largest.get(signal.switch or "", -1))
    ]


def _scaled(signal: CanSignal, raw: NDArray[Any]) -> NDArray[Any]:
    if (signal.factor, signal.offset) == (1, 0):
        return raw  # Integers stay whole, so that ingest can tell if a double cannot hold them.
    with np.errstate(all="ignore"):
        return raw.astype(np.float64) * signal.factor + signal.offset


def _texts(signal: CanSignal, kind: np.dtype[Any], has_j1939_codes: bool) -> ValueTexts:
    """Decode the table's codes as readings are decoded, so that each text gets exactly the number that is stored."""
    labels = sorted((code, text) for code, text in signal.labels if text and signal.place.holds(code))
    codes = np.array([code for code, _ in labels], kind)
    invalid = _invalid(signal, codes, has_j1939_codes)
    rows = (
        TextRow(value, value, text) for value, (_, text) in zip(_scaled(signal, codes).tolist(), labels, strict=True)
    )
    return ValueTexts(rows if invalid is None else compress(rows, ~invalid))


def _invalid(signal: CanSignal, raw: NDArray[Any], has_j1939_codes: bool) -> NDArray[np.bool_] | None:
    flagged = _reserved(signal, raw) if has_j1939_codes else None
    missing = without_value(signal.labels, signal.unit, signal.place.bits, signal.factor != 1)
    for code, _ in compress(signal.labels, missing):
        flagged = raw == code if flagged is None else flagged | (raw == code)
    for first, last in signal.invalid:
        inside = (raw >= first) & (raw <= last)
        flagged = inside if flagged is None else flagged | inside
    return flagged


def _reserved(signal: CanSignal, raw: NDArray[Any]) -> NDArray[np.bool_] | None:
    """Mark the codes that J1939 keeps at the top of a range for "not available", "error" and the like."""
    bits = signal.place.bits
    if signal.place.kind != "u" or bits == 1:
        return None
    # In whole bytes the highest byte tells: FB to FD are reserved, FE is an error, FF not available.
    step = 2 ** (bits - 8) if bits % 8 == 0 else 1
    lowest, error = 2**bits - (5 if bits % 8 == 0 else 2) * step, 2**bits - 2 * step
    in_range = -1.0
    if signal.maximum is not None and signal.factor > 0:
        in_range = (signal.maximum - signal.offset) / signal.factor + 0.5
    flagged: NDArray[np.bool_] = (raw >= lowest) & (raw > in_range)
    if bits > 8 or (bits == 8 and signal.unit):
        flagged |= raw >= error
        return flagged
    # Addresses, counters and states may use every code, if the DBC's range or texts say so.
    for code, label in signal.labels:
        if code >= lowest:
            flagged[raw == code] = says_no_value(label)
    return flagged
