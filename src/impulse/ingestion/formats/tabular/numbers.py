"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable

import polars as pl

from impulse.errors import IngestError
from impulse.ingestion.normalize.names import looks_like_unit
from impulse.ingestion.reader import LogFile

# These patterns serve both `re` and Polars.
NO_VALUE = r"(?i)^(?:-+|—|–|\?+|\*+|n/?a|n\.a\.?|k\.a\.?|<na>|null|none|nil|[+-]?nan|-?1\.#\w+|#[\w/!?#]+|err:\d+)$"
IN_QUOTES = r'^"+([^"]*)"+$'  # Any other quotation mark belongs to the text, as in 17".
_OTHER = {".": ",", ",": "."}
_GROUPED = {
    ".": r"^[+-]?[1-9][0-9]{0,2}(?:[,' ’][0-9]{3})+(?:\.[0-9]*)?$",
    ",": r"^[+-]?[1-9][0-9]{0,2}(?:[.' ’][0-9]{3})+(?:,[0-9]*)?$",
}
_WITH_MARK = {mark: rf"^[+-]?[0-9{other}' ’]*\{mark}[0-9]+(?:[eE][+-]?[0-9]+)?$" for mark, other in _OTHER.items()}
_EITHER = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_WITH_UNIT = r"^([+-]?[0-9][0-9.,]*) ?([^0-9 .,:/+-][^ ]*)$"
_NEGATIVE = r"^(?:\(([0-9][0-9., ]*)\)|([0-9][0-9., ]*)-)$"  # As accountants write it.
_FLAGS = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0, "vrai": 1.0, "faux": 0.0}


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the marks that can only be decimal marks in these cells.

    >>> decimal_marks(["1,234", "7"]), decimal_marks(["1.234,5"]), decimal_marks(["0.125"])
    (set(), {','}, {'.'})
    """
    cells = set(cells)
    return {
        mark
        for mark, other in _OTHER.items()
        if any(
            mark in cell and re.match(_WITH_MARK[mark], cell) and not re.match(_GROUPED[other], cell) for cell in cells
        )
    }


def trimmed(cells: pl.Series) -> pl.Series:
    """Return text without outer blanks, and null for an empty cell."""
    return cells.cast(pl.String).str.strip_chars().str.replace(IN_QUOTES, "${1}").replace("", None)


def to_numbers(cells: pl.Series, name: str, decimal: str | None, file: LogFile) -> tuple[pl.Series, str | None]:
    """Return trimmed cells as floats, null where they are no numbers, and the unit that is written beside them."""
    text = cells.str.normalize("NFKC").str.replace_many({"\u2212": "-", "∞": "inf"})
    text = text.str.replace(r"^'?([+-]?) *", "${1}")
    text, unit = _without_unit(text.str.replace(_NEGATIVE, "-${1}${2}"))
    mark = file.options.decimal or _decimal_mark(text, name, decimal)
    if (grouped := text.str.contains(_GROUPED[mark])).any():
        text = text.str.replace_all(f"[{_OTHER[mark]}' ’]", "").zip_with(grouped.fill_null(False), text)
    numbers = text.str.replace(",", ".", literal=True) if mark == "," else text
    numbers = numbers.cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count():
        flags = text.str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Float64)
        codes = text.str.extract(r"^0[xX]([0-9a-fA-F]{1,13})$").str.to_integer(base=16)
        numbers = numbers.fill_null(flags).fill_null(codes.cast(pl.Float64))
    return numbers, unit


def to_values(cells: pl.Series, name: str, decimal: str | None, file: LogFile) -> tuple[pl.Series, str | None]:
    """Return a column of text as numbers if most of it is, else as text. Other cells among numbers become NaN."""
    cells = trimmed(cells)
    numbers, unit = to_numbers(cells, name, decimal, file)
    others = cells.is_not_null() & numbers.is_null()
    if not others.any():
        return numbers, unit
    words = cells.filter(others & ~cells.str.contains(NO_VALUE) & ~cells.is_in(file.options.no_value))
    if len(words) > numbers.count():
        return cells, None
    if len(words):
        file.warn(f"In {name!r}, cells that are no numbers become NaN: {len(words)}, such as {words[0][:40]!r}.")
    return numbers.set(others, float("nan")), unit


def _without_unit(text: pl.Series) -> tuple[pl.Series, str | None]:
    units = text.str.extract(_WITH_UNIT, 2).drop_nulls().unique()
    if len(units) != 1 or not looks_like_unit(units[0]):
        return text, None
    return text.str.replace(_WITH_UNIT, "${1}"), units[0]


def _decimal_mark(text: pl.Series, name: str, usual: str | None) -> str:
    marked = text.filter(text.str.contains("[.,]"))
    if marked.is_empty():
        return "."
    proof = {
        mark: marked.filter(marked.str.contains(_WITH_MARK[mark]) & ~marked.str.contains(_GROUPED[other]))
        for mark, other in _OTHER.items()
    }
    either = marked.filter(marked.str.contains(_EITHER))
    shown = [mark for mark in proof if len(proof[mark])]
    if len(shown) == 2:
        examples = f"{proof['.'][0]!r} and {proof[','][0]!r}"
        raise IngestError(f"Column {name!r} has both {examples}. Say which is the decimal mark with --decimal.")
    if shown or usual:
        return shown[0] if shown else str(usual)
    if len(either):
        raise IngestError(
            f'In column {name!r}, {either[0]!r} may have a decimal mark or a thousands mark. Give --decimal "." or ",".'
        )
    return "," if marked.str.contains(_GROUPED[","]).any() else "."
