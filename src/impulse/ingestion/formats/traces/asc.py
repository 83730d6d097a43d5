"""Vector's ASC traces. python-can would take their start in the computer's zone, and relative stamps for absolute."""

import re
from bisect import bisect_left
from datetime import datetime, timedelta
from functools import cache

from impulse.errors import IngestError
from impulse.ingestion.formats.can.frames import SIZE_BY_DLC
from impulse.ingestion.formats.traces.frames import ERROR, REMOTE, Trace
from impulse.ingestion.formats.traces.lines import CUT_SHORT, HEX_BYTE, TextFormat, parts

_EVENT = re.compile(r"\s*(-?\d+(?:[.,]\d+)?)\s+(\S.*)", re.DOTALL)
_FRAME = re.compile(r"(?i)(\d+)\s+(\S+)\s+([rt]x|txrq)\s+(?:(r)\b|d\s+([0-9a-f]{1,2})\b)(.*)", re.DOTALL)
_FD_FRAME = re.compile(
    r"(?i)CANFD\s+(\d+)\s+([rt]x|txrq)\s+(\S+)\s+(?:[a-z_]\S*\s+)?[01]\s+[01]\s+([0-9a-f]{1,2})\s+(\d+)\b(.*)",
    re.DOTALL,
)
_ERROR_FRAME = re.compile(r"(?i)(?:CANFD\s+)?\d+\s+(?:[rt]x\s+)?ErrorFrame")
# Events of other buses, such as LIN and FlexRay, begin with their own letters.
_LIKE_A_FRAME = re.compile(r"(?i)CAN(?:FD|XL)\s|(?:CAN ?)?\d+\s+\S+\s+[rt]x\b")
_NUMBER_OF_NAME = re.compile(r"\bID = (\d+)(x?)\s")
_IDENTIFIER = re.compile(r"(?i)([0-9a-f]{1,9})(x?)$")
_BASE = re.compile(r"(?i)\s*base\s+(hex|dec)\b(?:\s+timestamps\s+(relative))?")
_DATED = re.compile(r"(?i)\s*(date|begin\s+triggerblock)\b\s*(.*)")
_DATE = re.compile(
    r"(?i)(?:\S+\s+)?([^\s\d]+)\s+(\d\d?)\s+(\d\d?):(\d\d):(\d\d)(?:[.,](\d{1,6}))?\s*(?:([ap])m)?\s+(\d{4})\s*$"
)
_MONTHS = (
    "jan",
    "feb",
    "mar|mär|mrz|mae|mã¤",
    "apr",
    "may|mai",
    "jun",
    "jul",
    "aug",
    "sep",
    "oct|okt",
    "nov",
    "de[cz]",
)


class Asc(TextFormat):
    reader = "ASCReader"
    clue = b"base"
    mark = re.compile(rb"(?im)^base +(?:hex|dec)(?: +timestamps| *$)")

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        trace.first_bus = 1
        self._base, self._is_relative, self._is_in_block = 16, False, False
        self._stamp = 0  # Nanoseconds, so that relative stamps add up exactly.
        self._zero: datetime | None = None
        self._block: datetime | None = None
        self._offset: float | None = None

    def header(self) -> list[str]:
        return ["base hex  timestamps absolute", "internal events logged"]

    def tidy(self, line: str) -> str | None:
        if (event := _EVENT.match(line)) is None:
            self._heading(line)
            return None
        stamp, text = round(float(event[1].replace(",", ".")) * 1e9), event[2]
        self._stamp = self._stamp + stamp if self._is_relative else stamp
        if self._offset is None:
            self._offset = self._new_offset()
        self.time = self._offset + self._stamp / 1e9
        if frame := _FRAME.match(text):
            bus, name, direction, remote, code, rest = frame.groups("")
            size = None if remote else min(int(code, 16), 8)
            return self._frame(bus, name, direction, size, rest)
        if _ERROR_FRAME.match(text):
            self.trace.left_out[ERROR] += 1
        elif frame := _FD_FRAME.match(text):
            bus, direction, name, code, length, rest = frame.groups()
            return self._frame(bus, name, direction, None if length == "0" != code else int(length), rest)
        elif _LIKE_A_FRAME.match(text) or not line.endswith("\n"):
            raise ValueError(line)
        return None

    def finish(self) -> None:
        if self._is_in_block and CUT_SHORT not in self.trace.file.warnings:
            self.trace.file.warn("It has no 'End TriggerBlock', so it may be cut short.")

    def _frame(self, bus: str, name: str, direction: str, size: int | None, rest: str) -> str | None:
        """A remote frame has no size."""
        if len(direction) > 2 or size is None:  # A request to send is followed by the frame itself.
            self.trace.left_out["transmit request" if len(direction) > 2 else REMOTE] += 1
            return None
        (data,), identifier = parts(_data(size, self._base), rest), self._identifier(name, rest)
        if self._base == 10:
            data = bytes(map(int, data.split())).hex(" ")
        if size <= 8:
            return f"0.0 {bus} {identifier} Rx d {size} {data}"
        return f"0.0 CANFD {bus} Rx {identifier} 0 0 {bisect_left(SIZE_BY_DLC, size):x} {size} {data}"

    def _identifier(self, name: str, rest: str) -> str:
        """A trace with the names of messages has their ids at the ends of its lines."""
        given = None if name[0].isdigit() else _NUMBER_OF_NAME.search(rest)
        digits, extended = given.groups() if given else parts(_IDENTIFIER, name)
        if (number := int(digits, 10 if given else self._base)) >= 2**29:
            raise ValueError(name)
        return f"{number:X}{extended}"

    def _heading(self, line: str) -> None:
        if base := _BASE.match(line):
            self._base, self._is_relative = 16 if base[1].lower() == "hex" else 10, bool(base[2])
        elif (dated := _DATED.match(line)) and line.endswith("\n"):
            moment = _moment(dated[2]) if dated[2].strip() else None
            if dated[1].lower() == "date":
                self._zero, self._block, self._stamp = moment, None, 0
            else:
                self._block, self._is_in_block = moment, True
            self._offset = None
        elif re.match(r"(?i)\s*end\s+triggerblock", line):
            self._is_in_block = False
        elif re.match(r"\s*\d", line):
            raise ValueError(line)

    def _new_offset(self) -> float:
        """The stamps of a block count from its date, unless they show that they count on from the date before."""
        stamp = self._stamp / 1e9
        if self._block and not (self._zero and 0 < (self._block - self._zero).total_seconds() < 2 * stamp):
            self._zero = self._block
        offset = self.seconds_to(self._zero) if self._zero else 0.0
        self.check_order(offset + stamp)
        return offset


@cache
def _data(size: int, base: int) -> re.Pattern[str]:
    """Only the blank after a decimal byte shows that it has all its digits."""
    if size > 64:
        raise ValueError(size)
    byte = rf"(?:{HEX_BYTE}|[0-9A-Fa-f](?=\s))" if base == 16 else r"\d{1,3}(?=\s)"
    return re.compile(rf"((?:\s+{byte}){{{size}}})")


def _moment(text: str) -> datetime:
    """Read a date in English or German.

    >>> print(_moment("Fri Mar 14 12:05:00.250 am 2025"), _moment("Mit Okt 1 13:00:00 2025"), sep=", ")
    2025-03-14 00:05:00.250000, 2025-10-01 13:00:00
    """
    try:
        name, day, hour, minute, second, fraction, half, year = parts(_DATE, text[:100])
        [month] = (number for number, spellings in enumerate(_MONTHS, 1) if re.match(spellings, name.lower()))
        hours = int(hour) % 12 + 12 * (half.lower() == "p") if half and int(hour) <= 12 else int(hour)
        # The fraction counts milliseconds: python-can writes 5 of them as ".5".
        micros = int(fraction.zfill(3).ljust(6, "0"))
        return datetime(int(year), month, int(day), hours, int(minute), int(second)) + timedelta(microseconds=micros)
    except ValueError:
        raise IngestError(
            f"Its date {text.strip()[:60]!r} is not understood. Write it like 'Fri Mar 14 09:00:00.000 2025'."
        ) from None
