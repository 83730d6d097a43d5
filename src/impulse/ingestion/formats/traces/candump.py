"""What candump of Linux's can-utils writes: its log, or its screen with Unix times (`-ta`)."""

import re

from impulse.ingestion.formats.traces.frames import ERROR, REMOTE
from impulse.ingestion.formats.traces.lines import HEX_BYTE, TextFormat, parts

_ID = r"([0-9A-Fa-f]{3}|[0-3][0-9A-Fa-f]{7})"
_LOGGED = re.compile(
    rf"\s*(\(\d+\.\d+\))\s+(\S+)\s+{_ID}#(?:([Rr])\d?|(?:#[0-9A-Fa-f])?((?:[0-9A-Fa-f]{{2}}){{0,64}}))"
    r"(?:_[0-9A-Fa-f])?(?:\s+[RTrt])?\s*$"
)
# Shorter stamps may count from the start or from the frame before, and look alike.
_SHOWN = re.compile(
    rf"\s*(\(\d{{10}}\.\d+\))\s+(\S+)\s+(?:[RT]X \S \S\s+)?{_ID}\s+\[(\d\d?)\]\s*(remote)?((?:{HEX_BYTE} ?){{0,64}})"
)
_ERROR_FLAG = 0x20000000  # python-can takes most error frames for data.


class Candump(TextFormat):
    reader = "CanutilsLogReader"
    clue = b"("
    mark = re.compile(rb"(?m)^ *\(\d+\.\d+\)\s+\S+\s+\w{3,8}#|^ *\(\d{10}\.\d+\) +\S+ .{3,30} \[\d\d?\]")

    def tidy(self, line: str) -> str | None:
        if line.lstrip().startswith("#"):
            return None
        if logged := _LOGGED.match(line):
            stamp, bus, identifier, remote, data = logged.groups("")
            if not line.endswith("\n"):
                self.trace.file.warn("Its last line has no line end, so it may be cut short.")
        else:
            stamp, bus, identifier, size, remote, data = parts(_SHOWN, line)
            if not remote and len(data.split()) != int(size):
                raise ValueError(line)
        if (is_error := int(identifier, 16) & _ERROR_FLAG) or remote:
            self.trace.left_out[ERROR if is_error else REMOTE] += 1
            return None
        return f"{stamp} {bus} {identifier}#{data.replace(' ', '')}"
