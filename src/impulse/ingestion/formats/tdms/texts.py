"""The names, properties and strings of a TDMS file, which older LabVIEW writes in the computer's code page."""

import io
from functools import lru_cache

from impulse.ingestion.normalize.encoding import decode


def with_texts_in(encoding: str | None, file: io.RawIOBase) -> io.BufferedReader:
    """Return a stream whose bytes decode by our rules. npTDMS asks them for UTF-8, and replaces what is not."""
    known = lru_cache(maxsize=4096)(decode)  # Each segment may repeat its names and units.

    class TextBytes(bytes):
        def decode(self, *_: object, **__: object) -> str:
            return known(bytes(self), encoding)

    class TextStream(io.BufferedReader):
        def read(self, size: int | None = -1, /) -> bytes:
            data = io.BufferedReader.read(self, size)
            return data if data.isascii() else TextBytes(data)

    return TextStream(file)
