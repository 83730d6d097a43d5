"""DBC files: which message a CAN identifier stands for, and the signals in it."""

import io
import re
import threading
from collections import defaultdict
from collections.abc import Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from impulse.errors import IngestError
from impulse.ingestion.formats.bit_fields import BitField
from impulse.ingestion.formats.extras import require

EXTENDED = 1 << 31  # Marks a 29-bit identifier, as in a DBC.

_ANY_SOURCE = 0xFE
_DIAGNOSTIC_PGNS = (0xDA00, 0xDB00)
_NEEDED_LINES = ("BO_ ", "SG_ ", "SG_MUL_VAL_ ", "SIG_VALTYPE_ ")
_loading = threading.Lock()


@dataclass(frozen=True)
class Signal:
    """With a `switch`, the signal is only in the frames where that signal's raw value lies in one of the `cases`."""

    name: str
    place: BitField
    factor: float
    offset: float
    unit: str
    maximum: float | None
    labels: tuple[tuple[int, str], ...]
    is_switch: bool
    switch: str | None
    cases: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Message:
    """Two messages are equal if they are decoded alike."""

    name: str = field(compare=False)
    identifier: int = field(compare=False)
    size: int
    signals: tuple[Signal, ...]
    is_j1939: bool
    is_fd: bool = field(compare=False)

    @property
    def main_switch(self) -> Signal | None:
        return next((signal for signal in self.signals if signal.is_switch and not signal.cases), None)


class Database:
    """The messages of some DBC files."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._exact: dict[int, list[Message]] = defaultdict(list)
        self._by_pgn: dict[int, list[Message]] = defaultdict(list)
        for message in (message for path in paths for message in _messages(path)):
            self._exact[message.identifier].append(message)
            if message.is_j1939:
                self._by_pgn[pgn(message.identifier)].append(message)

    def find(self, identifier: int) -> list[Message]:
        """Return the best descriptions of a frame. More than one means that they contradict each other."""
        found = self._exact.get(identifier, [])
        if not found and identifier & EXTENDED:
            related = [m for m in self._by_pgn.get(pgn(identifier), []) if _may_describe(m.identifier, identifier)]
            for source in (identifier & 0xFF, _ANY_SOURCE):
                found = found or [message for message in related if message.identifier & 0xFF == source]
            found = found or related
        return list(dict.fromkeys(found))


def pgn(identifier: int) -> int:
    """Return the J1939 parameter group: a 29-bit identifier without its priority, source and any destination.

    >>> hex(pgn(0x0CF00400)), hex(pgn(0x18EA00F9))
    ('0xf004', '0xea00')
    """
    group = identifier >> 8 & 0x3FFFF
    return group if group & 0xFF00 >= 0xF000 else group & 0x3FF00


def is_diagnostic(identifier: int) -> bool:
    """Tell whether ISO 15765 reserves an identifier for OBD and UDS."""
    return pgn(identifier) in _DIAGNOSTIC_PGNS if identifier & EXTENDED else 0x7DF <= identifier <= 0x7EF


def _may_describe(described: int, seen: int) -> bool:
    if is_diagnostic(seen):
        # Requests and answers share a parameter group; only the destination tells them apart.
        return described & 0xFF00 == seen & 0xFF00
    proprietary = pgn(seen) & 0xFF00 in (0xEF00, 0xFF00)
    return not proprietary or described & 0xFF in (seen & 0xFF, _ANY_SOURCE)


def _messages(path: Path) -> tuple[Message, ...]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise IngestError(f"The DBC file {path} cannot be read: {error.strerror}.") from error
    with _loading:
        return _parse(content, path.name)


@lru_cache(maxsize=16)
def _parse(content: bytes, name: str) -> tuple[Message, ...]:
    lines = [_tidy(line) for line in content.removeprefix(b"\xef\xbb\xbf").splitlines()]
    # canmatrix prints the lines that it does not understand, and goes on without them.
    with redirect_stdout(io.StringIO()) as complaints:
        try:
            matrix = require("canmatrix.formats.dbc", "mdf").load(lines)
        except (ValueError, LookupError, ArithmeticError, AttributeError, TypeError) as error:
            raise IngestError(f"The DBC file {name} cannot be understood ({error}).") from error
    for number in map(int, re.findall(r"^error with line no: (\d+)", complaints.getvalue(), re.MULTILINE)):
        if (line := lines[number - 1].decode("latin-1")).startswith(_NEEDED_LINES):
            raise IngestError(f"Line {number} of the DBC file {name} cannot be understood: {line[:80]!r}.")
    if not matrix.frames:
        raise IngestError(f"{name} describes no CAN message. Is it a DBC file?")
    return tuple(_message(frame, matrix) for frame in matrix.frames)


def _tidy(line: bytes) -> bytes:
    """Space a line as canmatrix expects, and mark as 29-bit the identifiers that can be nothing else."""
    head, quote, rest = line.strip().partition(b'"')
    head = re.sub(rb"\s+", b" ", head)
    if head.startswith(b"SG_ "):
        head = re.sub(rb" ?([,|@]) ?|(?<=[(\[]) | (?=[)\]])", rb"\1", head).rstrip() + b" "
    return re.sub(rb"^((?:BO_|VAL_|SG_MUL_VAL_|SIG_VALTYPE_) |BA_ \S+ (?:BO_|SG_) )(\d+)", _marked, head + quote + rest)


def _marked(match: re.Match[bytes]) -> bytes:
    identifier = int(match[2])
    return b"%s%d" % (match[1], identifier | EXTENDED if identifier > 0x7FF else identifier)


def _message(frame: Any, matrix: Any) -> Message:
    extended = bool(frame.arbitration_id.extended)
    # Unlike the frame's own flags, these two heed the defaults that the file declares.
    protocol = f"{matrix.attribute('ProtocolType')} {frame.attribute('VFrameFormat', matrix)}".upper()
    return Message(
        name=frame.name,
        identifier=frame.arbitration_id.id | EXTENDED * extended,
        size=frame.size,
        signals=tuple(_signal(signal, frame) for signal in frame.signals),
        is_j1939=extended and "J1939" in protocol,
        is_fd="_FD" in protocol,
    )


def _signal(signal: Any, frame: Any) -> Signal:
    start, bits, big_endian = signal.start_bit, signal.size, not signal.is_little_endian
    # canmatrix counts a big-endian signal from the first bit on the wire to the signal's highest.
    shift = -(start + bits) % 8 if big_endian else start % 8
    cases = [(low, high) for low, high in signal.mux_val_grp]
    if not cases and signal.mux_val is not None:
        cases = [(signal.mux_val, signal.mux_val)]
    return Signal(
        name=signal.name,
        place=BitField(start // 8, shift, bits, big_endian, "f" if signal.is_float else "ui"[signal.is_signed]),  # type: ignore[arg-type]
        factor=float(signal.factor),
        offset=float(signal.offset),
        unit=signal.unit,
        maximum=float(signal.max) if signal.min != signal.max else None,
        labels=tuple(signal.values.items()),
        is_switch=signal.is_multiplexer,
        switch=_switch(signal, frame) if cases else None,
        cases=tuple(cases),
    )


def _switch(signal: Any, frame: Any) -> str | None:
    if signal.mux_val_grp:
        # The line that names the switch has its short name, cut to 32 letters and perhaps numbered.
        name = signal.muxer_for_signal
        found = [other for other in frame.signals if other.name == name] or [
            other for other in frame.signals if other.is_multiplexer and other.name[:27] == name[:27]
        ]
    else:
        found = [other for other in frame.signals if other.is_multiplexer and other.mux_val is None]
    return str(found[0].name) if len(found) == 1 else None
