"""Vector's Binary Logging Format: a header, and blocks of objects such as frames.

python-can parses the objects. The blocks are unpacked here, since it would pass over a cut or an unknown compression in
silence, and unpack any size.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain
from typing import IO, Any

from impulse.errors import IngestError
from impulse.ingestion.formats.extras import require
from impulse.ingestion.formats.traces.frames import ERROR, Trace
from impulse.ingestion.reader import MAX_UNPACKED_BYTES

MAX_BLOCK_BYTES = 64 * 2**20

_FILE_HEADER_BYTES, _BLOCK, _STORED, _DEFLATED = 72, 10, 0, 2
_OBJECT = struct.Struct("<4s4xLL")  # Signature, size, type.
_PACKING = struct.Struct("<H14x")
# Objects that python-can does not cope with: it never gets past one of no size, and skips two kinds of error frame.
_ODD_OBJECT = re.compile(rb"LOBJ....(?:(\0\0\0\0)|....[\x02\x68]\0\0\0)", re.DOTALL)
_MOST_ZEROS = 256  # At the end of a whole file, whose last frame may be empty.
_CUT_SHORT = "It is cut short or damaged; the frames up to that place are read."


class _BrokenError(Exception):
    """Nothing can be read from here on."""


def is_blf(head: bytes) -> bool:
    return head.startswith(b"LOGG") and head[6:8] in (b"\0\0", b"\0", b"")  # Unlike a text that begins with LOGGER.


def read_blf(trace: Trace) -> Iterator[Any]:
    trace.first_bus = 1
    return chain.from_iterable(_messages_by_block(trace))


def _messages_by_block(trace: Trace) -> Iterator[Iterator[Any]]:
    size = trace.file.path.stat().st_size
    with trace.file.path.open("rb") as stream:
        if not _FILE_HEADER_BYTES <= int.from_bytes(stream.read(8)[4:], "little") <= size:
            raise IngestError("It is cut short or damaged before its first frame. Copy it again.")
        stream.seek(0)
        reader = require("can", "can").BLFReader(stream)
        if reader.start_timestamp:  # python-can takes it for UTC, but it is the logger's wall clock.
            trace.start = datetime.fromtimestamp(reader.start_timestamp, UTC).replace(tzinfo=None)
        reader.start_timestamp = 0.0
        try:
            for block in _blocks(stream, _written_size(stream, size, reader.file_size)):
                yield _messages(reader, block, trace)
                if _CUT_SHORT in trace.file.warnings or len(reader._tail) > MAX_BLOCK_BYTES:
                    raise _BrokenError
            if size < reader.file_size or reader._tail.strip(b"\0"):
                raise _BrokenError
        except _BrokenError:
            trace.file.warn(_CUT_SHORT)


def _written_size(stream: IO[bytes], size: int, declared: int) -> int:
    """A card that lost power leaves zeros after the last byte. They must not pass for the rest of a frame."""
    position, end = stream.tell(), size
    while end > position:
        start = stream.seek(max(end - 2**20, position))
        if (end := start + len(stream.read(end - start).rstrip(b"\0"))) > start:
            break
    stream.seek(position)
    return size if size == declared and size - end <= _MOST_ZEROS else end


def _messages(reader: Any, block: bytes, trace: Trace) -> Iterator[Any]:
    """`_tail` is where python-can keeps the beginning of an object that goes on in the next block."""
    data, reader._tail = reader._tail + block, b""
    odd = list(_ODD_OBJECT.finditer(data))
    end = next((found.start() for found in odd if found[1]), len(data))
    try:
        yield from reader._parse_container(data[:end])
    except require("can.io.blf", "can").BLFParseError:
        end = reader._pos
    if end < len(data):
        trace.file.warn(_CUT_SHORT)
    trace.left_out[ERROR] += sum(found.start() < reader._pos for found in odd if not found[1])


def _blocks(stream: IO[bytes], end: int) -> Iterator[bytes]:
    total = 0
    while header := stream.read(_OBJECT.size):
        signature, size, kind = _OBJECT.unpack(header.ljust(_OBJECT.size, b"\0"))
        if signature != b"LOBJ" or size < _OBJECT.size + _PACKING.size:
            raise _BrokenError
        body = stream.read(min(_within_limit(size) - _OBJECT.size, max(end - stream.tell(), 0)))
        stream.read(size % 4)
        # Old files have their frames outside of any block.
        block = _unpacked(body) if kind == _BLOCK else header + body
        if (total := total + len(block)) > MAX_UNPACKED_BYTES:
            raise IngestError(f"It unpacks to over {MAX_UNPACKED_BYTES // 2**30} GiB, which is the limit.")
        yield block
        if len(header) + len(body) < size:
            raise _BrokenError


def _unpacked(body: bytes) -> bytes:
    (method,), data = _PACKING.unpack(body[: _PACKING.size].ljust(_PACKING.size, b"\0")), body[_PACKING.size :]
    if method == _STORED:
        return data
    if method != _DEFLATED:
        raise IngestError(f"It is damaged, or compressed in a way that is not known (method {method}).")
    try:
        block = zlib.decompressobj().decompress(data, MAX_BLOCK_BYTES + 1)
    except zlib.error:
        raise _BrokenError from None
    _within_limit(len(block))
    return block


def _within_limit(size: int) -> int:
    if size > MAX_BLOCK_BYTES:
        raise IngestError(f"It is damaged, or has a block of over {MAX_BLOCK_BYTES // 2**20} MiB, which is the limit.")
    return size
