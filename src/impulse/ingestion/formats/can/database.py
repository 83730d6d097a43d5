"""Which message of the user's CAN databases a CAN identifier stands for."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from impulse.errors import IngestError
from impulse.ingestion.formats.can.dbc import parse_dbc
from impulse.ingestion.formats.can.messages import EXTENDED, Message
from impulse.ingestion.formats.can.other_databases import format_of, parse_other

_ANY_SOURCE = 0xFE
_DIAGNOSTIC_PGNS = (0xDA00, 0xDB00)
_loading = threading.Lock()


class Database:
    """The messages of some CAN databases."""

    def __init__(self, paths: Iterable[Path], encoding: str | None) -> None:
        self._exact: dict[int, list[Message]] = defaultdict(list)
        self._by_pgn: dict[int, list[Message]] = defaultdict(list)
        for message in (message for path in paths for message in _read(path, encoding)):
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


def _read(path: Path, encoding: str | None) -> tuple[Message, ...]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise IngestError(f"The CAN database {path} cannot be read: {error.strerror}.") from error
    with _loading:
        return _parse(content, path.name, encoding)


@lru_cache(maxsize=16)
def _parse(content: bytes, name: str, encoding: str | None) -> tuple[Message, ...]:
    kind = format_of(content)
    return parse_other(kind, content, name, encoding) if kind else parse_dbc(content, name, encoding)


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
