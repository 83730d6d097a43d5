"""The cells of a line of text, and what kind of thing each holds."""

import csv
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, TypeAlias

from impulse.ingestion.formats.tabular.dates import is_stamp
from impulse.ingestion.formats.tabular.numbers import IN_QUOTES, NO_VALUE
from impulse.ingestion.normalize.names import looks_like_unit

Row: TypeAlias = list[str]
Kind: TypeAlias = Literal["empty", "number", "stamp", "text"]
VALUES = ("number", "stamp")

_NUMBER = re.compile(
    r"'?[+\u2212-]? *(?:[.,]?\d[\d.,'’]*+(?> \d{3}(?:[.,]\d*)?)*+(?:e[+-]?\d+)?|inf(?:inity)?)", re.IGNORECASE
)
HALF_DAY = r"(:\d\d(?:\.\d+)?) ([AP]M)\b"  # This blank separates no cells.
_WORD = re.compile(r'"[^"]*"|[^\s\[(]\S*(?:\s+[\[(][^\])]{0,40}[\])](?=\s|$))?|[\[(][^\])]{0,40}[\])]|\S+')


def kind_of(cell: str) -> Kind:
    if cell.removeprefix("-").replace(".", "", 1).isdecimal():
        return "number"
    if not cell or re.match(NO_VALUE, cell):
        return "empty"
    return "text" if len(cell) > 60 else _kind_of_short(cell)


@lru_cache(maxsize=4096)
def _kind_of_short(cell: str) -> Kind:
    if is_stamp(cell):
        return "stamp"
    number, _, unit = cell.partition(" ")
    is_number = _NUMBER.fullmatch(cell) or (_NUMBER.fullmatch(number) and looks_like_unit(unit))
    return "number" if is_number else "text"


def split(line: str, delimiter: str) -> Row:
    if delimiter == " ":
        cells = _WORD.findall(re.sub(HALF_DAY, r"\1\2", line))
    elif '"' in line:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    else:
        cells = line.split(delimiter)
    return [re.sub(IN_QUOTES, r"\1", cell.strip()) if '"' in cell else cell.strip() for cell in cells]


def cell_at(row: Sequence[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def values_of(row: Row) -> list[str]:
    return [cell for cell in row if kind_of(cell) in VALUES]
