"""Unsorted MDF data, as loggers write it: the records of several groups in one stream, each after its group's id."""

from typing import IO

from impulse.ingestion.formats.byte_streams import Stream
from impulse.ingestion.formats.extras import require
from impulse.ingestion.formats.mdf.layout import CUT_SHORT

_CHUNK_BYTES = 4 * 2**20
_LONGEST_RECORD = 64 * 2**20


class Interleaved:
    """Sorts the records by group on first use. `sizes` has each id's record size, or 0 if records state their own."""

    def __init__(self, data: Stream, id_bytes: int, scratch: IO[bytes], warnings: list[str]) -> None:
        self.sizes: dict[int, int] = {}
        self._data, self._id_bytes, self._scratch, self._warnings = data, id_bytes, scratch, warnings
        self._streams: dict[int, Stream] = {}

    def stream(self, record_id: int) -> Stream:
        if not self._streams:
            self._streams = {key: Stream(self._scratch) for key in self.sizes}
            self._sort()
        return self._streams[record_id]

    def _sort(self) -> None:
        split = require("asammdf.blocks.cutils", "mdf").sort_data_block
        rest = b""
        for start in range(0, self._data.size, _CHUNK_BYTES):
            chunk = rest + self._data.read(start, start + _CHUNK_BYTES).tobytes()
            records: dict[int, list[bytes]] = {key: [] for key in self.sizes}
            rest = split(chunk, records, self.sizes, self._id_bytes, None)
            used = sum(self._keep(key, found) for key, found in records.items() if found)
            # After an unknown id there is no telling where the next record begins.
            if used + len(rest) < len(chunk) or len(rest) > _LONGEST_RECORD:
                rest = chunk[used:]
                break
        if rest.strip(b"\0"):
            self._warnings.append(CUT_SHORT)

    def _keep(self, record_id: int, records: list[bytes]) -> int:
        data = b"".join(records)
        self._streams[record_id].write(data)
        return len(data) + len(records) * self._id_bytes
