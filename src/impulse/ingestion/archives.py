"""Logs in gzip and ZIP files. They are read as streams, so a member's name never becomes a path on the disk.

## Archives

Any format may be in gzip or ZIP. `run.csv.gz` is the log `run.csv`, and `day.zip` is a folder called `day`, whose
members have paths such as `day.zip/run.csv`. A log is known by its unpacked content, so packing it later stores nothing
twice. Each is unpacked to `TMPDIR` while it is read. An archive that is cut short, damaged or encrypted is refused, as
is a method other than Deflate, and one that exceeds the [limits](limits.md).
"""

import gzip
import io
import re
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NoReturn

from impulse.errors import IngestError
from impulse.ingestion.file_names import is_companion, name_parts
from impulse.ingestion.reader import HEAD_BYTES, MAX_UNPACKED_BYTES
from impulse.ingestion.summary import cause

MAX_MEMBERS = 100_000
MAX_NESTING = 4
MAX_GROWTH = 2_000  # One layer of compression reaches about 1,030.
ALWAYS_ALLOWED_BYTES = 256 * 2**20

_GZIP, _ZIP = b"\x1f\x8b\x08", (b"PK\x03\x04", b"PK\x05\x06")
_DOCUMENT = re.compile(rb"PK\x03\x04.{26}(?:\[Content_Types]\.xml|_rels/|docProps/|xl/|mimetype)", re.DOTALL)
_OPEN_ARCHIVES = 16
_DAMAGED = "The archive is damaged or cut short. Copy it again, or unpack what is left of it and ingest that."


@dataclass(frozen=True, eq=False)
class Packed:
    """A log in an archive. `path` leads through it, as day.zip/run.csv.gz does, and `unpacked` is day/run.csv."""

    path: Path
    unpacked: Path
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    room: float  # The bytes that it may unpack to.
    depth: int = 0


def is_document(head: bytes) -> bool:
    """Tell a workbook, which is a ZIP file too, by its first member."""
    return _DOCUMENT.match(head) is not None


class Unpacker:
    """Lists archives. `is_log` tells by its first bytes that one is a format of its own, and stays packed."""

    def __init__(
        self, is_log: Callable[[bytes], bool] = lambda _: False, passes_over: Callable[[str], bool] = is_companion
    ) -> None:
        self._is_log, self._passes_over = is_log, passes_over
        # Opening a ZIP file reads its whole directory, which must not happen for each member.
        self._zip = lru_cache(_OPEN_ARCHIVES)(_open_zip)

    def logs_in(self, file: Path, path: Path) -> list[Packed] | None:
        """Return the logs in a file that goes by `path`, or None if it is no archive. A refused one fails to open."""
        if not file.is_file():
            return None
        room = max(ALWAYS_ALLOWED_BYTES, MAX_GROWTH * file.stat().st_size)
        whole = Packed(path, path, lambda: file.open("rb"), room)
        logs = list(islice(self._within(whole), MAX_MEMBERS + 1))
        if len(logs) > MAX_MEMBERS:
            return [_refused(whole, f"It has over {MAX_MEMBERS:,} members, which is the limit. Split it.")]
        return None if logs == [whole] else logs or [_refused(whole, "It is an archive with no log in it.")]

    def _within(self, file: Packed) -> Iterator[Packed]:
        try:
            members = self._members(file)
        except (OSError, IngestError) as error:
            yield _refused(file, cause(error))
            return
        if members is None:
            yield file
        for member in members or ():
            yield from self._within(member)

    def _members(self, file: Packed) -> list[Packed] | None:
        with file.open() as stream:
            if not (head := stream.read(4)).startswith((_GZIP, *_ZIP)):
                return None
            if is_document(head := head + stream.read(HEAD_BYTES - len(head))) or self._is_log(head):
                return None
        if file.depth == MAX_NESTING:
            raise IngestError(f"It lies in over {MAX_NESTING} archives within each other, the limit. Unpack some.")
        if head.startswith(_GZIP):
            unpacked = _without_suffix(file.unpacked, ".gz", ".gzip")
            return [replace(file, unpacked=unpacked, open=partial(_open_gzip, file), depth=file.depth + 1)]
        return list(self._zip_members(file))

    def _zip_members(self, file: Packed) -> Iterator[Packed]:
        members = self._zip(file).infolist()
        if (size := sum(member.file_size for member in members)) > min(file.room, MAX_UNPACKED_BYTES):
            raise _too_large(size)
        folder, packed_bytes = _without_suffix(file.unpacked, ".zip"), sum(one.compress_size + 1 for one in members)
        for member in sorted(members, key=lambda member: member.filename):
            parts = name_parts(member.filename) or ["unnamed"]
            if not member.filename.endswith(("/", "\\")) and not any(map(self._passes_over, parts)):
                room = max(member.file_size, file.room * (member.compress_size + 1) / packed_bytes)
                opener = partial(self._open_member, file, member)
                yield Packed(file.path.joinpath(*parts), folder.joinpath(*parts), opener, room, file.depth + 1)

    @contextmanager
    def _open_member(self, file: Packed, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
        if member.flag_bits & 1:
            raise IngestError("It is encrypted. Unpack it with its password, and ingest that.")
        # The standard library unpacks a block of the other methods whole, however large it gets.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise IngestError(f"It is packed by method {member.compress_type}, not Deflate. Unpack it first.")
        archive = self._zip(file)
        with _damage_named():
            stream = archive.open(member)
        with stream:
            yield io.BufferedReader(_Guarded(stream, member.file_size))


def _open_zip(file: Packed) -> zipfile.ZipFile:
    if file.depth:  # A ZIP file is read from its end, and a stream can only start over.
        source: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        with file.open() as stream:
            shutil.copyfileobj(stream, source)
    else:
        source = file.open().__enter__()
    try:
        with _damage_named():
            archive = zipfile.ZipFile(source)
        # Of a file that is cut short, the directory of a workbook or an archive in it may be what is found.
        if min((member.header_offset for member in archive.infolist()), default=0):
            raise IngestError(_DAMAGED)
    except BaseException:
        source.close()
        raise
    weakref.finalize(archive, source.close)
    return archive


@contextmanager
def _open_gzip(file: Packed) -> Iterator[IO[bytes]]:
    with file.open() as packed, gzip.GzipFile(fileobj=packed, mode="rb") as stream:
        yield io.BufferedReader(_Guarded(stream, file.room))


class _Guarded(io.RawIOBase):
    """Unpacked bytes, up to a limit."""

    def __init__(self, stream: Any, room: float) -> None:
        self._stream, self._room, self._position = stream, min(room, MAX_UNPACKED_BYTES), 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        with _damage_named():
            count = int(self._stream.readinto(buffer))
        self._position += count
        if self._position > self._room:
            raise _too_large(self._position)
        return count


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile, NotImplementedError, UnicodeError):
        raise IngestError(_DAMAGED) from None


def _too_large(size: int) -> IngestError:
    limit = f"{MAX_UNPACKED_BYTES >> 30} GiB" if size > MAX_UNPACKED_BYTES else f"{MAX_GROWTH:,} times its size"
    return IngestError(f"It unpacks to over {limit}, which is the limit. Unpack it yourself if it is sound.")


def _refused(file: Packed, why: str) -> Packed:
    def refuse() -> NoReturn:
        raise IngestError(why)

    return replace(file, open=refuse)


def _without_suffix(path: Path, *suffixes: str) -> Path:
    return path.with_suffix("") if path.suffix.lower() in suffixes else path
