"""The blocks of an MDF 4 file, and which of them hold a group's data.

The links are followed here, not by asammdf's `MDF`, which maps or copies the whole file, drops a data block that is
cut short, and passes over missing blocks without a word.
"""

import bisect
import struct
from collections.abc import Iterable, Iterator
from typing import IO, Literal, NamedTuple

from impulse.errors import IngestError
from impulse.ingestion.formats.byte_streams import Packing, Piece, Stream
from impulse.ingestion.formats.mdf.layout import broken_link, chain
from impulse.ingestion.reader import MAX_UNPACKED_BYTES

HEADER_ADDRESS = 64
MAX_BLOCK_BYTES = 512 * 2**20

_HEAD = struct.Struct("<2s2s4xQQ")
_ZIPPED = struct.Struct("<2xBxIQQ")
_PLAIN_DATA = (b"DT", b"DV", b"DI", b"SD")
_CODECS: tuple[Literal["gzip", "zstd", "lz4"], ...] = ("gzip", "zstd", "lz4")


class V4Block(NamedTuple):
    address: int
    kind: bytes
    length: int
    links: tuple[int, ...]

    @property
    def body(self) -> int:
        return self.address + _HEAD.size + 8 * len(self.links)


class Blocks:
    """Every block that can be reached from the header. With `open_ended`, last data blocks have no true length."""

    def __init__(self, file: IO[bytes], open_ended: bool) -> None:
        self.file, self.size, self._open_ended = file, file.seek(0, 2), open_ended
        self._unpacked = 0
        self._blocks: dict[int, V4Block | None] = {0: None}
        waiting = [HEADER_ADDRESS]
        while waiting:
            if (address := waiting.pop()) not in self._blocks:
                block = self._blocks[address] = self._read(address)
                waiting.extend(block.links if block else ())
        self._starts = [*sorted(address for address, block in self._blocks.items() if block), self.size]

    def kind(self, address: int) -> bytes | None:
        block = self._blocks.get(address)
        return block.kind if block else None

    def need(self, address: int, *kinds: bytes) -> V4Block:
        """Return a block without which the file cannot be understood."""
        block = self._blocks.get(address)
        if block is None or block.kind not in kinds:
            raise broken_link(address, self.size)
        return block

    def linked(self, address: int, kind: bytes) -> Iterator[V4Block]:
        return chain(address, lambda at: self.need(at, kind), lambda block: block.links[0])

    def fields(self, block: V4Block, layout: str) -> tuple[int, ...]:
        self.file.seek(block.body)
        return struct.unpack(layout, self.file.read(struct.calcsize(layout)))

    def text(self, address: int) -> bytes:
        """Return the bytes of a text block, or none if it is not there."""
        block = self._blocks.get(address)
        if block is None or block.kind not in (b"TX", b"MD"):
            return b""
        self.file.seek(block.body)
        return self.file.read(address + block.length - block.body)

    def data(self, address: int) -> Stream:
        """Return the bytes of a data block or of a list of them, up to the first that is missing."""
        addresses = [data for data, _ in self._listed(address)]
        return Stream(self.file, self._pieces(addresses))

    def flags(self, address: int, data_bytes: int, flag_bytes: int) -> Stream | None:
        """Return a group's invalidation bits if they are stored apart from its values, as MDF 4.2 allows."""
        if not flag_bytes or self.kind(self._first_list(address)) not in (b"LD", b"DV"):
            return None
        pieces: list[Piece] = []
        for data, flags in self._listed(address):
            values, stored = self._piece(data, False), self._piece(flags, False)
            if values is None or (flags and stored is None):
                break
            pieces.append(stored or Piece(None, values.size // data_bytes * flag_bytes))
        return Stream(self.file, pieces)

    def _read(self, address: int) -> V4Block | None:
        if not 0 < address <= self.size - _HEAD.size:
            return None
        self.file.seek(address)
        mark, kind, length, link_count = _HEAD.unpack(self.file.read(_HEAD.size))
        if mark != b"##" or _HEAD.size + 8 * link_count > min(length, self.size - address):
            return V4Block(address, kind, _HEAD.size, ()) if mark == b"##" and kind in _PLAIN_DATA else None
        if address + length > self.size and kind not in _PLAIN_DATA:
            return None
        return V4Block(address, kind, length, struct.unpack(f"<{link_count}Q", self.file.read(8 * link_count)))

    def _first_list(self, address: int) -> int:
        return self.need(address, b"HL").links[0] if self.kind(address) == b"HL" else address

    def _listed(self, address: int) -> Iterator[tuple[int, int]]:
        """Yield the address of each data block, and of its invalidation block or 0."""
        address = self._first_list(address)
        if self.kind(address) not in (b"DL", b"LD"):
            yield address, 0
            return
        for block in chain(address, self._blocks.get, lambda block: block.links[0] if block else 0):
            if block is None:
                return
            links = block.links[1:]
            if block.kind == b"LD" and self.fields(block, "<I")[0] >> 31:
                yield from zip(links, links[len(links) // 2 :], strict=False)
            else:
                yield from ((link, 0) for link in links if link)

    def _pieces(self, addresses: list[int]) -> Iterable[Piece]:
        for address in addresses:
            piece = self._piece(address, self._open_ended and address == addresses[-1])
            if piece is None:
                return
            self._unpacked += piece.size
            if self._unpacked > MAX_UNPACKED_BYTES:
                raise IngestError(f"It unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB. Split it into parts.")
            yield piece
            if piece.packing is None and (piece.address or 0) + piece.size == self.size:
                return

    def _piece(self, address: int, open_ended: bool) -> Piece | None:
        block = self._blocks.get(address)
        if block is None:
            return None
        if block.kind == b"DZ":
            return self._zipped(block)
        if block.kind not in _PLAIN_DATA:
            raise broken_link(address, self.size)
        following = self._starts[bisect.bisect_right(self._starts, address)]
        end = following if open_ended and block.kind == b"DT" else min(address + block.length, self.size)
        return Piece(block.body, end - block.body)

    def _zipped(self, block: V4Block) -> Piece:
        method, columns, size, packed_size = self.fields(block, _ZIPPED.format)
        codec, transposed = divmod(method, 2)
        if codec >= len(_CODECS):
            raise IngestError(f"It is compressed by an unknown method (number {method}). Save it with Deflate.")
        if size > MAX_BLOCK_BYTES:
            raise IngestError(f"One of its blocks unpacks to more than {MAX_BLOCK_BYTES >> 20} MiB. Save it again.")
        packing = Packing(_CODECS[codec], min(packed_size, block.length), columns if transposed else 0)
        return Piece(block.body + _ZIPPED.size, size, packing)
