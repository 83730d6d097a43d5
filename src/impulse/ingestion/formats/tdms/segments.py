"""What npTDMS does not tell of a TDMS file: whether it is whole, and where a waveform starts anew."""

import io
import struct
from collections import defaultdict
from pathlib import Path
from typing import IO, Any

from impulse.ingestion.formats.extras import require

_LEAD_IN_BYTES = 28
_BIG_ENDIAN = 1 << 6
_TIMING = ("wf_start_time", "wf_start_offset", "wf_increment")

Timing = dict[str, Any]


class TdmsSegments(io.FileIO):
    """A TDMS file up to the end of its segments, which hides the zeros or litter that a power cut leaves behind."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        length, position = super().seek(0, 2), 0
        while position < length:
            super().seek(position)
            lead_in = super().read(_LEAD_IN_BYTES)
            if len(lead_in) < _LEAD_IN_BYTES or not lead_in.startswith(b"TDSm"):
                break
            (rest,) = struct.unpack_from(">Q" if lead_in[4] & _BIG_ENDIAN else "<Q", lead_in, 12)
            position += _LEAD_IN_BYTES + rest
        self.size, self.is_whole = min(position, length), position == length

    def seek(self, offset: int, whence: int = 0, /) -> int:
        return super().seek(self.size + offset) if whence == 2 else super().seek(offset, whence)

    def readinto(self, buffer: Any, /) -> int | None:
        return super().readinto(memoryview(buffer).cast("B")[: max(self.size - self.tell(), 0)])


def timing_history(file: IO[bytes]) -> dict[str, list[tuple[int, Timing]]]:
    """Return for each channel's path the timing properties as they were written, with the readings before them.

    npTDMS keeps only the last value of a property, which would give a triggered recording its last burst's start.
    """
    history: dict[str, list[tuple[int, Timing]]] = defaultdict(list)
    file.seek(0)
    reader = require("nptdms.reader", "tdms").TdmsReader(file)
    read_segment = reader._read_segment_metadata

    def watch(*arguments: Any) -> Any:
        segment, properties = read_segment(*arguments)
        for path, pairs in (properties or {}).items():
            if timing := {key: value for key, value in pairs if key in _TIMING}:
                known = reader.object_metadata.get(path)
                history[path].append((known.num_values if known else 0, timing))
        return segment, properties

    reader._read_segment_metadata = watch
    reader.read_metadata()
    return history
