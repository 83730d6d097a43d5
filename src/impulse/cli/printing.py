"""Text, tables and JSON for the terminal. Whatever comes from data is shown as it is, never obeyed."""

import argparse
import json
import math
import os
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

_TEXTS = 6
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def plain(text: object) -> str:
    """Spell out control characters, which a terminal would obey.

    >>> print(plain("a\\x1b[2J"))
    a\\x1b[2J
    """
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], str(text))


def as_argument(text: object) -> str:
    """Quote it for this system's shell."""
    import shlex
    import subprocess

    return subprocess.list2cmdline([str(text)]) if os.name == "nt" else shlex.quote(str(text))


def complain(level: str, message: str) -> None:
    print(f"{level}: {plain(message)}", file=sys.stderr)


def print_json(data: Any) -> None:
    print(json.dumps(_finite(data), indent=2, default=str))


def print_table(rows: Sequence[Mapping[str, Any]], title: str | None = None) -> None:
    """Print rows under their keys, one line each and never shortened. Columns without any value are left out."""
    from rich.cells import cell_len

    if title:
        print(plain(title))
    columns = []
    for key in rows[0] if rows else ():
        values = [row[key] for row in rows]
        if any(value is not None for value in values):
            cells = [_cell(key), *map(_cell, values)]
            width, right = max(map(cell_len, cells)), any(isinstance(value, int | float) for value in values)
            pads = [" " * (width - cell_len(cell)) for cell in cells]
            columns.append([pad + cell if right else cell + pad for pad, cell in zip(pads, cells, strict=True)])
    for line in zip(*columns, strict=True):
        print("  ".join(line).rstrip())


def duration(seconds: float) -> str:
    """Return a length of time for people.

    >>> duration(0.25), duration(3725.4)
    ('0.25 s', '1:02:05')
    """
    if seconds < 60:
        return f"{seconds:.3g} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def some_texts(texts: Sequence[str] | None) -> str | None:
    """Return the first of a channel's texts, for a cell.

    >>> some_texts(list("abcdefgh")), some_texts([])
    ('a, b, c, d, e, f and 2 more', None)
    """
    if not texts:
        return None
    shown = [text if len(text) <= 30 else f"{text[:29]}…" for text in texts[:_TEXTS]]
    return ", ".join(shown) + f" and {len(texts) - _TEXTS} more" * (len(texts) > _TEXTS)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.7g}"
    return "" if value is None else plain(value).replace("\n", "\\n")


def _finite(data: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(data, Mapping):
        return {key: _finite(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_finite(value) for value in data]
    if isinstance(data, float) and not math.isfinite(data):
        return None if math.isnan(data) else str(data)
    return data
