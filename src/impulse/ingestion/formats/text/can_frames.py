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
_CRTD = re.compile(r"[\d.]+ \d?[RT](?:11|29) [0-9A-Fa-f]+\b")  # 0.5 R11 1A0 64 00
_PAYLOAD = re.compile(r"(?i)\b(?:(?:0x)?(?:[0-9a-f]{2} ?){7}[0-9a-f]{2}|0x(?:[0-9a-f]{2}){2,})\b")
_CAN_ID_NAME = r"(?:can|can data frame|arb|arbitration) ?id(?: hex| dec)?|id(?:entifier)? hex"
_ID_NAME = rf"(?:(?:can|frame|message|msg) ?)?id(?:entifier)?(?: hex)?|{_CAN_ID_NAME}"
_DATA_NAME = r"(?:can data frame )?(?:data(?: ?bytes?)?(?: hex)?|payload|message)|(?:d|b|byte|data) ?[01]"
_LENGTH_NAME = r"dlc|len|(?:data ?|message )?length"
_ID_AND_DLC = re.compile(r"(?i)\bid(?:entifier)?\b.*\bdlc\s+(?:d[01]|data)")  # Names that only blanks set apart.


def refuse_can_frames(lines: Sequence[Line]) -> None:
    last = [line.text[:300] for line in lines[-10:] if re.search(r"\d", line.text)]
    with_id = [line.text[:500] for line in lines[:40] if re.search("(?i)id|addr", line.text[:500])]
    headings = [[_CAN_ID_NAME, _DATA_NAME], [_ID_NAME, _DATA_NAME, _LENGTH_NAME]]
    if with_id and any(map(_PAYLOAD.search, last)):
        headings += [[_ID_NAME, _DATA_NAME], ["addr(?:ess)?", "bus", _DATA_NAME]]
    if 2 * sum(map(_is_frame, last)) > len(last) or any(_has_names(line, headings) for line in with_id):
        raise IngestError(
            "It holds raw CAN frames in a form that is not read. Save them as BLF, ASC, TRC, MF4 or a candump log, and "
            "give --dbc. If it is a table of readings after all, give --names-row."
        )


def _is_frame(line: str) -> bool:
    """An id and its bytes; where they stand apart, after their count and beside a word of the bus."""
    if _JOINED.search(line) or _CRTD.match(line):
        return True
    matches = _SPACED.finditer(line) if _BUS_WORD.search(line) else ()
    return any(int(match[1]) == len(re.findall(r"\w+", match[2])) for match in matches)


def _has_names(line: str, headings: Sequence[Sequence[str]]) -> bool:
    """Tell whether the line has all the names of one of the headings."""
    names = [words(cell) for cell in re.split(r"[,;\t|]", line)]
    return bool(_ID_AND_DLC.search(line)) or any(
        all(any(re.fullmatch(pattern, name) for name in names) for pattern in heading) for heading in headings
    )
