"""Runs of bytes that lie in pieces in a file. They are read, never mapped, so that memory stays bounded."""

import bisect
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO, Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from impulse.errors import IngestError
from impulse.ingestion.formats.bit_fields import Bytes

_SCRATCH_IN_MEMORY = 64 * 2**20


@dataclass(frozen=True)
class Packing:
    """How a piece is compressed. With `columns`, it was also transposed as rows of that many bytes."""

    codec: Literal["gzip", "zstd", "lz4"]
    size: int
    columns: int = 0


@dataclass(frozen=True)
class Piece:
    """`size` bytes, once unpacked, at `address`. Without an address they are zeros."""

    address: int | None
    size: int
    packing: Packing | None = None


class Stream:
    """The bytes of some pieces of a file, one after another."""

    def __init__(self, file: IO[bytes], pieces: Iterable[Piece] = ()) -> None:
        self._file = file
        self._pieces: list[Piece] = []
        self._starts: list[int] = []
        self._unpacked: tuple[Piece, Bytes] | None = None
        self.size = 0
        for piece in pieces:
            self._add(piece)

    def write(self, data: NDArray[Any] | bytes) -> None:
        """Add bytes at the end. The file must be a `scratch_file`, which many streams can share."""
        address = self._file.seek(0, 2)
        self._add(Piece(address, self._file.write(data if isinstance(data, bytes) else data.data)))

    def read(self, start: int = 0, stop: int | None = None) -> Bytes:
        """Return the bytes from `start` to `stop`, or as many of them as there are."""
        stop = self.size if stop is None else min(stop, self.size)
        out = np.empty(max(stop - start, 0), np.uint8)
        index, position = bisect.bisect_right(self._starts, start) - 1, start
        while position < stop:
            piece, skip = self._pieces[index], position - self._starts[index]
            count = min(piece.size - skip, stop - position)
            self._fill(out[position - start :][:count], piece, skip)
            index, position = index + 1, position + count
        return out

    def _add(self, piece: Piece) -> None:
        self._pieces.append(piece)
        self._starts.append(self.size)
        self.size += piece.size

    def _fill(self, out: Bytes, piece: Piece, skip: int) -> None:
        if piece.address is None:
            out[:] = 0
        elif piece.packing is None:
            self._file.seek(piece.address + skip)
            if self._file.readinto(out.data) < len(out):  # type: ignore[attr-defined]
                raise IngestError("It became shorter while it was read.")
        else:
            if self._unpacked is None or self._unpacked[0] is not piece:
                self._file.seek(piece.address)
                self._unpacked = piece, _unpack(self._file.read(piece.packing.size), piece.packing, piece.size)
            out[:] = self._unpacked[1][skip : skip + len(out)]
            if skip + len(out) == piece.size:
                self._unpacked = None


def scratch_file() -> IO[bytes]:
    """Return a file with no name, which stays in memory while it is small."""
    return tempfile.SpooledTemporaryFile(_SCRATCH_IN_MEMORY)


def _unpack(packed: bytes, packing: Packing, size: int) -> Bytes:
    try:
        # A stream stops after the declared size, however much the data would unfold to.
        data = np.frombuffer(pa.CompressedInputStream(pa.BufferReader(packed), packing.codec).read(size + 1), np.uint8)
    except OSError as error:
        raise IngestError("It is damaged: a compressed block cannot be unpacked.") from error
    if len(data) != size:
        raise IngestError("It is damaged: a compressed block does not have its declared size.")
    if not packing.columns:
        return data
    whole = size - size % packing.columns
    rows = np.empty(size, np.uint8)
    rows[:whole].reshape(-1, packing.columns)[:] = data[:whole].reshape(packing.columns, -1).T
    rows[whole:] = data[whole:]
    return rows
