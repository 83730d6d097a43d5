"""The CSV that python-can writes, with each frame's bytes in Base64."""

import re
from base64 import b64decode

from impulse.ingestion.formats.traces.lines import TextFormat, parts

_NAMES = "timestamp,arbitration_id,extended,remote,error,dlc,data"
_ROW = re.compile(r"[-+.\de]+,0x[01]?[0-9a-fA-F]{1,7},[01],([01],[01]),(\d+),([\w+/=]{0,88})$")


class CanCsv(TextFormat):
    reader = "CSVReader"
    clue = b"arbitration_id"
    mark = re.compile(rb"(?m)^%b$" % _NAMES.encode())

    def header(self) -> list[str]:
        return [_NAMES]

    def tidy(self, line: str) -> str | None:
        if (row := line.strip()) == _NAMES:
            return None
        flags, size, data = parts(_ROW, row)
        if flags == "0,0" and len(b64decode(data, validate=True)) != int(size):
            raise ValueError(line)
        return row
