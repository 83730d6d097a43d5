"""One reader per file format. A file's content tells which, never its suffix.

## Text logs

Text may be separated by commas, semicolons, tabs, pipes or blanks. It may have decimal commas, thousands marks, title
lines, a row of units, empty rows and totals, and each line may be one quoted cell. Names may have line breaks inside
quotes, and may span two rows if the lower one leaves a column unnamed. A last row without its line end is left out,
with a warning, if it lacks cells or digits.

These layouts are recognised, in Parquet and frames too:

| Layout | Example of its names |
|---|---|
| A column per channel | `Time, Speed, Torque` or `Date, Time, Speed` |
| The time in parts | `Year, Month, Day, Hour, Minute, Second, Speed` |
| A row per reading | `time, signal, value, unit, quality`; a quality of `Bad` gives NaN |
| A time column per block | `t1, Speed, t2, Torque` |

Text is Unicode or Western European. Another code page needs `--encoding`, and so does UTF-16 without a byte order mark.
No character is ever replaced: a byte that does not fit refuses the file. Names in a code page close to the Western one,
such as Czech, can pass for Western words, so check them with `inspect`.

A file is refused if its names are numbers, all alike or no words, if its rows differ in shape, if its names change
partway through, or if it holds raw CAN frames in a form that is not [read as a trace](#can-traces).

## Stating a layout

Lines and columns count from 1, and empty lines count too, as in an editor. What you leave out is still worked out.

- `--names-row 2` is the line of names. The cells of several lines, such as `4-5` or `4,8`, are joined with a blank.
  It also confirms names that are numbers.
- `--units-row 3` is the line of units, or `0` if there is none.
- `--data-row 4` is the line of the first reading. It is needed if over 2,000 lines come before that.
- `--keep-rows "^DATA,"` takes only the lines that match this regular expression, from a file that mixes rows of several
  kinds. `.` accepts them all.
- `--columns "1,4-6,Flow"` takes only these columns, by number or name. The time must be among them.
- `--names "time [s],Flow"` names each column that is taken, in the order of `--columns`. A name that has a comma stands
  in double quotes of its own, which is easiest in a profile.
- `--decimal` is needed for `1.234`, where no other number shows what the point means.

`--columns` and `--names` apply to Parquet and frames too, and `--no-value` to every format.

## Names and texts in binary files

Names, units and strings in MDF, TDMS, DBC and SYM files are read as UTF-8, or as Western European text if they are not
that. For another code page give `--encoding`, such as `cp932`; it applies to the log and those databases alike. No
character is replaced: a file that does not fit `--encoding` is refused, and an MDF channel of strings that do not fit
it, or are broken UTF-16, is left out with a warning.
"""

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
