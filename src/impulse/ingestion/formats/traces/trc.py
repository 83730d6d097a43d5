"""PEAK's TRC traces. python-can is given every version in the columns of 2.1, since it takes 1.2 for 1.0."""

import re
from datetime import UTC, datetime, timedelta

from impulse.errors import IngestError
from impulse.ingestion.formats.can.frames import SIZE_BY_DLC
from impulse.ingestion.formats.traces.frames import ERROR, REMOTE, Trace
from impulse.ingestion.formats.traces.lines import HEX_BYTE, TextFormat, parts

# Number, offset, type, bus, id, direction, reserved, length code (L) or length (l), data. From 2.0 on, files list them.
_COLUMNS = {"1.0": "NOILD", "1.1": "NOTILD", "1.2": "NOBTILD", "1.3": "NOBTIRLD", "2.0": "NOTIdlD", "2.1": "NOTBIdRLD"}
_FD_TYPES = ("FD", "FB", "FE", "BI")
_DATA_TYPES = ("Rx", "Tx", "DT", *_FD_TYPES)
_OTHER_TYPES = ("Warng", "ST", "EC", "EV")  # The state of the bus, error counters, and the user's events.
_DATA = re.compile(rf"((?:{HEX_BYTE}\s*)*)$")
_IDENTIFIER = re.compile(r"([01]?[0-9A-Fa-f]{1,7})$")
_SETTING = re.compile(r";\$(FILEVERSION|STARTTIME|COLUMNS)=(\S+)\s")
_START_IN_WORDS = re.compile(
    r";\s*Start time:\s*(?:(\d\d?)\.(\d\d?)\.(\d{4})|(\d{4})-(\d\d)-(\d\d)) ([\d:]+(?:\.\d+)?)(\S*)"
)
_DAY_ZERO = datetime(1899, 12, 30)


class Trc(TextFormat):
    reader = "TRCReader"
    clue = b";"
    mark = re.compile(rb"(?m)^;\$FILEVERSION=|^;[-+ .]{20,}+\s*+\d+\) ")

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self._columns = _COLUMNS["1.0"]
        self._zero: datetime | None = None
        self._offset: float | None = None

    def header(self) -> list[str]:
        return [";$FILEVERSION=2.1", ";$COLUMNS=O,T,B,I,d,l,D"]

    def tidy(self, line: str) -> str | None:
        if line.lstrip().startswith(";"):
            self._heading(line.lstrip())
            return None
        cells = dict(zip(self._columns, line.split(maxsplit=len(self._columns) - 1), strict=False))
        kind, data = cells["T"] if "T" in self._columns else "DT", cells.get("D", "")
        if kind in ("ER", "Error") or data.startswith("ERROR"):
            self.trace.left_out[ERROR] += 1
        elif kind == "RR" or data.startswith("RTR"):
            self.trace.left_out[REMOTE] += 1
        elif kind not in _OTHER_TYPES and cells["I"] != "FFFFFFFF":  # The state of the bus, in version 1.0.
            return self._frame(cells, kind, data)
        return None

    def _frame(self, cells: dict[str, str], kind: str, data: str) -> str | None:
        size, code = len(parts(_DATA, data)[0].split()), int(cells["l" if "l" in self._columns else "L"])
        if "l" in self._columns or (kind not in _FD_TYPES and size > 8):  # As a J1939 message that PEAK has joined.
            expected = code
        else:
            expected = SIZE_BY_DLC[code] if kind in _FD_TYPES else min(code, 8 if code < 16 else code)
        if kind not in _DATA_TYPES or size != expected:
            raise ValueError(data)
        if size > 64:
            self.trace.left_out["long J1939 message"] += 1
            return None
        time = float(cells["O"].replace(",", ".")) / 1000
        if self._offset is None:
            self._offset = self.seconds_to(self._zero) if self._zero else 0.0
            self.check_order(self._offset + time)
        self.time = self._offset + time
        return f"0 DT {cells.get('B', 1)} {parts(_IDENTIFIER, cells['I'])[0]} Rx {size} {data}"

    def _heading(self, line: str) -> None:
        if words := _START_IN_WORDS.match(line):
            self._start_in_words(*words.groups(""))
        if (setting := _SETTING.match(line)) is None:
            return
        key, value = setting.groups()
        if key == "COLUMNS":
            self._columns = value.replace(",", "")
        elif key == "STARTTIME":
            self._zero, self._offset = _DAY_ZERO + timedelta(days=float(value.replace(",", "."))), None
        elif value in _COLUMNS:
            self._columns = _COLUMNS[value]
        else:
            raise IngestError(f"It is a TRC file of version {value[:20]}. Convert it to version 2.1.")

    def _start_in_words(self, *groups: str) -> None:
        """Version 1.0 has its start only here, and python-can says here that its times are UTC."""
        *date, clock, zone = groups
        year, month, day = date[3:] if date[3] else date[2::-1]
        self._zero = self._zero or datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2} {clock}")
        if zone == "+00:00":
            self._zero = self._zero.replace(tzinfo=UTC)
