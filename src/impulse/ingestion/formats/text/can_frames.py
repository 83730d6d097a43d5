"""Tells a trace of raw CAN frames from a table of readings, so that ids and bytes are not stored as channels."""

import re
from collections.abc import Sequence

from impulse.errors import IngestError
from impulse.ingestion.formats.text.lines import Line
from impulse.ingestion.normalize.names import words

_ID = r"(?:0x)?[0-9a-f]{3,8}[xh]?"
_JOINED = re.compile(rf"(?i)\b{_ID}##?(?:[0-9a-f]*|r\d?)(?:\s|$)")  # 1A0#6400
_SPACED = re.compile(rf"(?i)\b{_ID}\b.{{0,30}}?[\s,;\[](\d\d?)\]?((?:[\s,;]+[0-9a-f]{{2}}\b(?![.:]))+)")  # 1A0 2 64 00
_BUS_WORD = re.compile(r"(?i)\b(?:[rt]x|v?can\d*|dt)\b")
_PAYLOAD = re.compile(r"(?i)\b(?:0x)?(?:[0-9a-f]{2} ?){7}[0-9a-f]{2}\b")
_ID_NAME = r"(?:(?:can|frame|message|msg|arbitration) ?)?id(?:entifier)?(?: hex)?"
_DATA_NAME = r"data(?: ?bytes?| hex)?|payload|(?:d|b|byte|data) ?[01]"
_LENGTH_NAME = r"dlc|len|(?:data ?)?length"


def refuse_can_frames(lines: Sequence[Line]) -> None:
    last = [line.text[:300] for line in lines[-10:] if re.search(r"\d", line.text)]
    with_id = [line.text[:300] for line in lines[:40] if "id" in line.text[:300].lower()]
    headings = [_ID_NAME, _DATA_NAME] if any(map(_PAYLOAD.search, last)) else [_ID_NAME, _DATA_NAME, _LENGTH_NAME]
    if 2 * sum(map(_is_frame, last)) > len(last) or any(_has_names(line, headings) for line in with_id):
        raise IngestError(
            "It holds raw CAN frames, which are decoded only from MDF. Convert it to MF4 and give --dbc. "
            "If it is a table of readings after all, give --names-row."
        )


def _is_frame(line: str) -> bool:
    """An id and its bytes; where they stand apart, after their count and beside a word of the bus."""
    if _JOINED.search(line):
        return True
    matches = _SPACED.finditer(line) if _BUS_WORD.search(line) else ()
    return any(int(match[1]) == len(re.findall(r"\w+", match[2])) for match in matches)


def _has_names(line: str, headings: Sequence[str]) -> bool:
    names = [words(cell) for cell in re.split(r"[,;\t|]", line)]
    return all(any(re.fullmatch(heading, name) for name in names) for heading in headings)
