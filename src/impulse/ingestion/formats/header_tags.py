"""Tags from what a file's header says about its recording."""

import re
from collections.abc import Iterable, Iterator, Sequence

from impulse.ingestion.normalize.names import repair, words
from impulse.ingestion.reader import LogFile

MAX_HEADER_TAGS = 32
_LONGEST_KEY, _LONGEST_VALUE = 40, 200
# Not a time of day, a drive or a URL.
_TITLE = re.compile(rf"([^\W\d][^:=]{{1,{_LONGEST_KEY}}}?)\s*(?::(?!//|(?<=\d:)\d)|=)\s*(.*)")


def add_header_tags(file: LogFile, pairs: Iterable[tuple[str, object]]) -> None:
    """Take the first short texts. "Test ID" gives the key `test_id`."""
    for label, value in pairs:
        key, text = words(repair(label)).replace(" ", "_"), repair(str(value))
        if 0 < len(key) <= _LONGEST_KEY and 0 < len(text) <= _LONGEST_VALUE and len(file.tags) < MAX_HEADER_TAGS:
            file.tags.setdefault(key, text)


def titles(rows: Iterable[Sequence[str]], delimiter: str) -> Iterator[tuple[str, str]]:
    """Yield the keys and values of title lines. One with a value for each column is about the channels.

    >>> list(titles([["Driver: Ada", "", ""], ["Rig:", "B"], ["Gain:", "1", "2"], ["From 09:00"]], ","))
    [('Driver', 'Ada'), ('Rig', 'B')]
    """
    for row in rows:
        cells = [" ".join(row)] if delimiter == " " else list(filter(None, row))
        matches = [_TITLE.fullmatch(cell) for cell in cells]
        if all(match and match[2] for match in matches):
            yield from ((match[1], match[2]) for match in matches if match)
        elif matches[0] and matches[0][2]:  # The delimiter is part of its value.
            yield matches[0][1], {",": ", ", ";": "; "}.get(delimiter, " ").join([matches[0][2], *cells[1:]])
        elif matches[0] and len(cells) == 2 and not cells[1].endswith(":"):
            yield matches[0][1], cells[1]
