"""A sheet with a row of tags for each log."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from impulse.errors import DefinitionError, IngestError
from impulse.ingestion.file_names import name_parts
from impulse.ingestion.formats.isolation import isolated
from impulse.ingestion.formats.workbook.cells import is_workbook, sheets
from impulse.ingestion.normalize.encoding import decode
from impulse.ingestion.normalize.names import repair, words

MAX_SHEET_BYTES = 64 * 2**20

_FILE_COLUMN = re.compile(r"(?:(?:log|data) ?)?(?:file|datei)(?: ?(?:name|path))?|path|log")
_TITLE_ROWS = 50
_Rows = Sequence[Sequence[str]]


class TagSheet:
    """Its column `file` has a log's name, with or without the suffix and with any of its folders. Case is no matter."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        heading, rows = _heading_and_rows(path, encoding)
        at = _file_column(heading)
        columns = {index: _key(label) for index, label in enumerate(heading) if label and index != at}
        self.keys = list(columns.values())
        self._spelling: dict[str, str] = {}
        self._rows: dict[str, list[dict[str, str]]] = defaultdict(list)
        for row in (row for row in rows if len(row) > (at or 0)):
            if any(row[len(heading) :]):
                raise DefinitionError(f"In {path}, the row of {row[at or 0]!r} has more cells than there are names.")
            tags = {key: row[index] for index, key in columns.items() if index < len(row) and row[index]}
            self._rows["/".join(name_parts(row[at or 0])).casefold()].append(tags)

    def spell_like(self, columns: Iterable[str]) -> None:
        """Give the keys the letter case of the tags that there are."""
        self._spelling = {column.lower(): column for column in columns}
        self.keys = [self._spelling.get(key, key) for key in self.keys]

    def tags_for(self, *paths: Path) -> dict[str, str] | None:
        """Return the tags in the row that names most of a log's path, or None if it has no row."""
        for name in sorted({name for path in paths for name in _names(path)}, key=lambda name: (-len(name), name)):
            if rows := self._rows.get(name):
                if any(row != rows[0] for row in rows):
                    raise IngestError(f"{self.path} has rows for it that differ. Keep one, or add their folders.")
                return {self._spelling.get(key, key): value for key, value in rows[0].items()}
        return None


def _names(path: Path) -> Iterator[str]:
    parts = name_parts(repair(str(path)).casefold())
    for first in range(len(parts)):
        yield (name := "/".join(parts[first:]))
        yield name.removesuffix(path.suffix.casefold())


def _key(label: str) -> str:
    return label.lower() if re.fullmatch(r"\w[\w-]*", label) else words(label).replace(" ", "_")


def _file_column(row: Sequence[str]) -> int | None:
    return next((at for at, cell in enumerate(row) if _FILE_COLUMN.fullmatch(words(cell))), None)


def _heading_and_rows(path: Path, encoding: str | None) -> tuple[Sequence[str], _Rows]:
    try:
        for table in _tables(path, encoding):
            for at, row in enumerate(table[:_TITLE_ROWS]):
                heading = list(map(repair, row))
                if _file_column(heading) is not None and sum(map(bool, heading)) > 1:
                    return heading, [list(map(repair, row)) for row in table[at + 1 :]]
    except OSError as error:
        raise DefinitionError(f"The sheet {path} cannot be read: {error.strerror}.") from None
    except (IngestError, csv.Error) as error:
        raise DefinitionError(f"The sheet {path} cannot be read. {error}") from None
    raise DefinitionError(f"The sheet {path} needs a column called 'file' for the logs' names, and one for each tag.")


def _tables(path: Path, encoding: str | None) -> Iterator[_Rows]:
    """Yield each sheet of a workbook, or a text's cells by each delimiter."""
    if path.stat().st_size > MAX_SHEET_BYTES:
        raise IngestError(f"It has over {MAX_SHEET_BYTES >> 20} MiB, which is the limit.")
    if is_workbook(content := path.read_bytes()):
        yield from isolated(_sheet_rows, path)
        return
    text = decode(content, encoding)
    for delimiter in "\t;,|":
        yield list(csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True))


def _sheet_rows(path: Path) -> list[_Rows]:
    return [cells.fill_null("").rows() for _, cells in sheets(path, as_shown=True)]
