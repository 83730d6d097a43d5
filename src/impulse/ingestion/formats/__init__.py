"""One reader per file format. A file's content tells which, never its suffix."""

from collections.abc import Sequence

from impulse.errors import IngestError
from impulse.ingestion.formats.mdf.reader import MdfReader
from impulse.ingestion.formats.parquet import FrameReader, ParquetReader
from impulse.ingestion.formats.tdms.reader import TdmsReader
from impulse.ingestion.formats.text.reader import TextReader
from impulse.ingestion.formats.traces.reader import TRACE_READERS
from impulse.ingestion.reader import HEAD_BYTES, Reader
from impulse.ingestion.sources import LogSource

_BUILT_IN: tuple[Reader, ...] = (MdfReader(), TdmsReader(), ParquetReader(), *TRACE_READERS, TextReader())
_FOREIGN = {
    (b"PK\x03\x04",): "It is a ZIP archive or a workbook. Unpack it, or save the sheet as CSV.",
    (b"\xd0\xcf\x11\xe0",): "It is an Office document. Save the sheet as CSV.",
    (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh9", b"7z\xbc\xaf", b"Rar!"): "It is compressed. Unpack it.",
    (b"%PDF",): "It is a PDF document, not a log.",
}


def reader_for(source: LogSource, own: Sequence[Reader] = ()) -> Reader:
    if source.frame is not None:
        return FrameReader(source.frame)
    with source.file.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise IngestError("It is empty.")
    foreign = [message for starts, message in _FOREIGN.items() if head.startswith(starts)]
    for reader in own if foreign else (*own, *_BUILT_IN):
        if reader.sniff(head):
            return reader
    raise IngestError(foreign[0] if foreign else "It is a binary file, but not MDF, BLF, TDMS or Parquet.")
