"""One reader per file format. A file's content tells which, never its suffix."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from impulse.errors import IngestError
from impulse.ingestion.formats.arrays.reader import ARRAY_READERS
from impulse.ingestion.formats.mdf.reader import MdfReader
from impulse.ingestion.formats.parquet import FrameReader, ParquetReader
from impulse.ingestion.formats.plug_ins import plug_ins
from impulse.ingestion.formats.tdms.reader import TdmsReader
from impulse.ingestion.formats.text.reader import TextReader
from impulse.ingestion.formats.traces.reader import TRACE_READERS
from impulse.ingestion.formats.workbook.reader import WorkbookReader
from impulse.ingestion.options import ReadOptions
from impulse.ingestion.reader import HEAD_BYTES, LogFile, Reader
from impulse.ingestion.sources import LogSource

_BUILT_IN: tuple[Reader, ...] = (
    *(MdfReader(), TdmsReader(), ParquetReader(), WorkbookReader()),
    *(*ARRAY_READERS, *TRACE_READERS, TextReader()),
)
_OTHER_PACKING = (b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh9", b"7z\xbc\xaf", b"Rar!")
_UNKNOWN = "It is a binary file, but no workbook, and not MDF, BLF, TDMS, MATLAB, HDF5 or Parquet."


def is_own_format(head: bytes, own: Sequence[Reader] = ()) -> bool:
    """Tell whether one of the user's readers, or an installed one, takes a file that begins so."""
    return any(reader.sniff(head) for reader in (*own, *plug_ins()))


@contextmanager
def opened(
    source: LogSource, options: ReadOptions, name_date: str | None, own: Sequence[Reader] = ()
) -> Iterator[tuple[Reader, LogFile]]:
    """Hand over a source as a file on the disk, with the reader of its format."""
    with source.log_file(options, name_date) as file:
        yield _reader_for(file, own) if source.frame is None else FrameReader(source.frame), file


def _reader_for(file: LogFile, own: Sequence[Reader]) -> Reader:
    with file.path.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    if not head:
        raise IngestError("It is empty.")
    foreign = _foreign(head)
    for reader in (*own, *plug_ins(), *(() if foreign else _BUILT_IN)):
        if reader.sniff(head):
            return reader
    raise IngestError(foreign or _UNKNOWN)


def _foreign(head: bytes) -> str | None:
    if head.startswith(_OTHER_PACKING) or head.startswith((b"ustar\0", b"ustar  \0"), 257):
        return "It is an archive, but neither gzip nor ZIP. Unpack it."
    return "It is a PDF document, not a log." if head.startswith(b"%PDF") else None
