"""Recognises a file by its bytes, also when it has grown or was cut short."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Generic, TypeVar

import numpy as np
import polars as pl
import xxhash

T = TypeVar("T")

# Marks are stored, so these must not change.
_MARK_BYTES = 4
_LINE_MARKS, _LINE_BYTES = 128, 32
_GROWTH = 16


@dataclass(frozen=True)
class Content:
    """A size and a hash. `marks` are short hashes of ever longer beginnings, the longest of `marked` bytes.

    The marks of a file begin with those of any file that it begins with. Frames have none, nor has format 1.
    """

    size: int
    hash: str
    marks: bytes = b""
    marked: int = 0

    @classmethod
    def of_file(cls, path: Path) -> "Content":
        with path.open("rb") as file:
            return cls.of_stream(file)

    @classmethod
    def of_stream(cls, file: IO[bytes]) -> "Content":
        """Mark each of the first lines, and from then on whenever the length has grown by a sixteenth."""
        digest, marks, marked = xxhash.xxh3_128(), bytearray(), 0
        for _ in range(_LINE_MARKS):
            digest.update(line := file.readline(_LINE_BYTES))
            if len(line) < _LINE_BYTES and line[-1:] != b"\n":
                break
            marks += digest.digest()[:_MARK_BYTES]
            marked += len(line)
        else:
            while _feed(digest, file, marked // _GROWTH):
                marks += digest.digest()[:_MARK_BYTES]
                marked = file.tell()
        return cls(file.tell(), digest.hexdigest(), bytes(marks), marked)

    @classmethod
    def of_frame(cls, frame: pl.DataFrame) -> "Content":
        """Polars' own hashes and file formats change between its versions."""
        digest = xxhash.xxh3_128()
        for column in frame:
            digest.update(column.name.encode() + column.is_null().to_numpy().tobytes())
            if column.dtype.is_numeric() or column.dtype.is_temporal():
                wide = pl.Float64 if column.dtype.is_float() or column.dtype.is_decimal() else pl.Int64
                numbers = column.drop_nulls().cast(wide, wrap_numerical=True).to_numpy()
                digest.update(np.ascontiguousarray(numbers).data)
            else:
                digest.update(repr(column.to_list()).encode())
        return cls(int(frame.estimated_size()), digest.hexdigest())


def hashes_of_beginnings(opened: AbstractContextManager[IO[bytes]], sizes: Iterable[int]) -> dict[int, str]:
    """Return the hash of the file's first bytes for each size that it reaches, in one pass."""
    digest, hashes = xxhash.xxh3_128(), {}
    with opened as file:
        for size in sorted(set(sizes)):
            if _feed(digest, file, size - file.tell()):
                hashes[size] = digest.hexdigest()
    return hashes


def _feed(digest: xxhash.xxh3_128, file: IO[bytes], count: int) -> bool:
    """Hash the next `count` bytes, and tell whether there were that many."""
    while count and (block := file.read(min(count, 1 << 20))):
        digest.update(block)
        count -= len(block)
    return count == 0


class ContentIndex(Generic[T]):
    """Finds items by their content. `shorter` and `longer` go by the marks, so they only give candidates."""

    def __init__(self, items: Iterable[T], content: Callable[[T], Content]) -> None:
        self._content = content
        self._by_hash: dict[str, list[T]] = defaultdict(list)
        self._by_marks: dict[bytes, list[T]] = defaultdict(list)
        for item in items:
            self._by_hash[content(item).hash].append(item)
            self._by_marks[content(item).marks].append(item)
        self._marks, self._lengths = sorted(self._by_marks), sorted(set(map(len, self._by_marks)))

    def equal(self, content: Content) -> list[T]:
        return self._by_hash.get(content.hash, [])

    def shorter(self, content: Content) -> Iterator[T]:
        """Yield the items that this content may begin with."""
        for end in self._lengths[: bisect.bisect_right(self._lengths, len(content.marks))]:
            for item in self._by_marks.get(content.marks[:end], ()):
                if self._content(item).size < content.size:
                    yield item

    def longer(self, content: Content) -> Iterator[T]:
        """Yield the items that may begin with this content."""
        at = bisect.bisect_left(self._marks, content.marks)
        while content.marks and at < len(self._marks) and self._marks[at].startswith(content.marks):
            yield from (item for item in self._by_marks[self._marks[at]] if self._content(item).size > content.size)
            at += 1
