"""A deletion vector: the rows of a data file that no longer count, as Delta's protocol stores them."""

import base64
import struct
import uuid
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from impulse.engines.delta.locations import location_of, open_file

_MAGIC = struct.pack("<I", 1681511377)
_LETTERS = b"abcdefghijklmnopqrstuvwxyz"
_Z85_AS_BASE85 = bytes.maketrans(  # Python has Z85 itself from 3.13 on.
    b"0123456789" + _LETTERS + _LETTERS.upper() + b".-:+=^!/*?&<>()[]{}@%$#",
    b"0123456789" + _LETTERS.upper() + _LETTERS + b"!#$%&()*+-;<=>?@^_`{|}~",
)


class DeletionVector(NamedTuple):
    """It is read only by whoever reads its data file, so a plan costs the same with and without."""

    source: str | bytes  # The location of its file, or its content.
    offset: int
    size: int

    @classmethod
    def of(cls, table_uri: str, described: Mapping[str, Any]) -> "DeletionVector":
        kind, text, size = described["storageType"], described["pathOrInlineDv"], described["sizeInBytes"]
        if kind == "i":
            return cls(_from_z85(text)[:size], 0, size)
        if kind == "u":
            name = f"deletion_vector_{uuid.UUID(bytes=_from_z85(text[-20:]))}.bin"
            text = f"{quote(text[:-20])}/{name}".lstrip("/")
        return cls(location_of(table_uri, text), described.get("offset") or 1, size)

    def kept(self) -> NDArray[np.bool_]:
        """Return a mask of the file's rows. Its last entry also stands for all later rows."""
        content = self._content()
        if not content.startswith(_MAGIC):
            raise OSError("its deletion vector is in a format that the Delta protocol does not have")
        from pyroaring import BitMap64  # Slow to import.

        deleted = np.frombuffer(BitMap64.deserialize(content[len(_MAGIC) :]).to_array(), np.int64)
        kept = np.ones(deleted.max(initial=-1) + 2, np.bool_)
        kept[deleted] = False
        return kept

    def _content(self) -> bytes:
        if isinstance(self.source, bytes):
            return self.source
        with open_file(self.source) as file:
            framed: bytes = file.read_at(self.size + 8, self.offset)
        content = framed[4:-4]
        if framed[:4] + framed[-4:] != struct.pack(">II", self.size, zlib.crc32(content)):
            raise OSError(f"its deletion vector in {self.source} is damaged")
        return content


def _from_z85(text: str) -> bytes:
    return base64.b85decode(text.encode().translate(_Z85_AS_BASE85))
