"""A text file's lines: the first ones with their numbers, and the readings in blocks."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, TextIO

from impulse.errors import IngestError
from impulse.ingestion.formats.text.cells import Row, kind_of, split
from impulse.ingestion.normalize.encoding import encoding_of
from impulse.ingestion.options import ReadOptions
from impulse.ingestion.reader import LogFile

MAX_LINE = 2**20
BLOCK = 16 * 2**20
HEAD_LINES, _HEAD_CHARACTERS = 2000, 4 * 2**20
_ROWS_LIKE_THE_LAST = 10
_EMPTY = ' \t\f,;|"\n'
# A row goes on past a line's end inside a quoted cell. A quotation mark elsewhere, as in `Pipe 2"`, opens none.
_ROW = re.compile(r'(?>[^\n"]++|(?<![^\n,;\t| ])"(?>[^"]|""){0,1000}+"(?= *(?:[,;\t|\n]|$))|")*+\n')
_WHOLE_LINE_QUOTED = re.compile(r'(?m)^"((?>[^"\n]|"")*+)"[,;]*$')


@dataclass(slots=True)
class Line:
    """A line that is not empty, or several if a quoted cell has line breaks. Numbers count from 1, as in an editor."""

    number: int
    last: int
    text: str


@dataclass(frozen=True)
class Head:
    """The first lines. With `quoted`, each was one quoted cell, as a spreadsheet saves what it did not split."""

    lines: Sequence[Line]
    quoted: bool


def _drop_cut_character(error: UnicodeError) -> tuple[str, int]:
    """A file that was cut short may end inside a character."""
    if isinstance(error, UnicodeDecodeError) and re.match("unexpected end|truncated|incomplete", error.reason):
        return "", error.end
    raise error


codecs.register_error("impulse.cut_short", _drop_cut_character)


def open_text(path: Path, encoding: str | None) -> TextIO:
    return path.open(encoding=encoding or encoding_of(_sample(path)), errors="impulse.cut_short")


def _sample(path: Path) -> bytes:
    """Return the first lines that are not plain ASCII, and so tell the encoding."""
    with path.open("rb") as stream:
        chunks = iter(lambda: stream.read(32_768) + stream.readline(MAX_LINE), b"")
        sample = next((chunk for chunk in chunks if not chunk.isascii()), b"")
    # Leave out a character that is cut off. UTF-16 and UTF-32 need whole ones too.
    whole = sample.rstrip(bytes(range(128, 256)))
    sample = sample if whole.isascii() else whole
    return sample[: len(sample) // 4 * 4] if sample.startswith((b"\xff\xfe", b"\xfe\xff")) else sample


def read_head(stream: IO[str], options: ReadOptions) -> Head:
    """Read the lines that the options name, and enough beyond them to see what the readings look like."""
    lines, size = limited_lines(stream), 0
    texts = list(islice(lines, max([*(options.names_row or ()), options.units_row or 0, options.data_row or 0])))
    for text in islice(lines, HEAD_LINES):
        texts.append(text)
        if (size := size + len(text)) > _HEAD_CHARACTERS:
            break
    head = _plain_blanks("\n".join([*(text.strip("\ufeff\0\x1a\n") for text in texts), ""]))
    if head[:200].count("\0") > len(head[:200]) / 4:
        raise IngestError("It seems to be UTF-16 without a byte order mark. Give --encoding utf-16-le or utf-16-be.")
    if '"' not in head:  # The usual case, and much quicker.
        numbered = enumerate(head.split("\n"), 1)
        return Head([Line(number, number, text) for number, text in numbered if text.strip(_EMPTY)], quoted=False)
    quoted = _are_quoted_whole(head.split("\n"), options.delimiter)
    return Head(list(_numbered(_unquoted(head) if quoted else head)), quoted)


def _plain_blanks(text: str) -> str:
    return text.replace("\xa0", " ").replace("\u202f", " ")


def _are_quoted_whole(lines: Sequence[str], delimiter: str | None) -> bool:
    last = [line for line in lines[-40:] if re.search(r"\d", line)][-5:]
    if 2 * sum(bool(_WHOLE_LINE_QUOTED.fullmatch(line)) for line in last) <= len(last):
        return False
    # "1,5" may be one number, unless its name has such a comma too.
    cells = [match[1] for line in lines if (match := _WHOLE_LINE_QUOTED.fullmatch(line))]
    if delimiter:
        return delimiter in cells[-1]
    return kind_of(cells[-1]) == "text" or any(re.search(r"[^\d\s],\S|,.*,", cell) for cell in cells)


def _unquoted(text: str) -> str:
    return _WHOLE_LINE_QUOTED.sub(lambda match: match[1].replace('""', '"'), text)


def _numbered(head: str) -> Iterator[Line]:
    number = 1
    for row in _ROW.findall(head):
        count = row.count("\n")
        if row.strip(_EMPTY):
            text = row[:-1] if count == 1 else " ".join(part.strip(" ") for part in row[:-1].split("\n"))
            yield Line(number, number + count - 1, text)
        number += count


def limited_lines(stream: IO[str]) -> Iterator[str]:
    while line := stream.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE and len(line.rstrip("\0")) > MAX_LINE:
            raise IngestError(f"It has a line of over {MAX_LINE:,} characters, which is the limit.")
        yield line


def blocks(stream: IO[str], head: Head, first_line: int, delimiter: str, file: LogFile) -> Iterator[str]:
    """Yield the text from that line on, in pieces that end between rows."""
    stream.seek(0)
    lines = limited_lines(stream)
    for _ in islice(lines, first_line - 1):
        pass
    while block := stream.read(BLOCK):
        block += next(lines, "")
        if '"' in block and block.count('"') % 2:
            for line in islice(lines, 1000):
                block += line
                if line.count('"') % 2:
                    break
        block = _plain_blanks(block.replace("\0", "") if "\0" in block else block).rstrip("\x1a").removeprefix("\ufeff")
        block = _unquoted(block) if head.quoted else block
        if file.options.keep_rows:
            keeps, (*rows, rest) = re.compile(file.options.keep_rows).search, block.split("\n")
            block = "\n".join([*filter(keeps, rows), rest if keeps(rest) else ""])
        if block:
            yield block if block.endswith("\n") else _without_broken_row(block, delimiter, file)


def _without_broken_row(block: str, delimiter: str, file: LogFile) -> str:
    """A row without its line end is believed only if it has all its cells, and its last number all its digits."""
    *lines, last = ["", *block.rsplit("\n", _ROWS_LIKE_THE_LAST + 1)[-_ROWS_LIKE_THE_LAST - 1 :]]
    before, cells = [split(line, delimiter) for line in lines], split(last, delimiter)
    if len(cells) >= len(before[-1]) and last.count('"') % 2 == 0 and not _lacks_digits(cells, before[1:]):
        return block
    if re.match(r"\W*\d", last):
        file.warn("It is cut short; the incomplete last row is left out.")
    return block.removesuffix(last)


def _lacks_digits(row: Row, before: list[Row]) -> bool:
    """Whether the last cell has fewer decimals than all above it have, or is the mere beginning of the one above."""
    cell, above = "".join(row[-1:]), ["".join(other[-1:]) for other in before]
    if len(above) < _ROWS_LIKE_THE_LAST or not all(re.fullmatch(r"[+-]?\d+(?:[.,]\d+)?", other) for other in above):
        return False
    own, *usual = (len(re.sub(r"^[^.,]*", "", text)) for text in (cell, *above))
    if any(usual):
        return bool(cell) and own < min(usual) == max(usual)
    return 0 < len(cell) < min(map(len, above)) and above[-1].startswith(cell)
