"""The readers of CAN traces."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from impulse.errors import IngestError, listing
from impulse.ingestion.formats.can.channels import NEEDS_DATABASE, can_channels
from impulse.ingestion.formats.extras import require
from impulse.ingestion.formats.traces.asc import Asc
from impulse.ingestion.formats.traces.blf import is_blf, read_blf
from impulse.ingestion.formats.traces.can_csv import CanCsv
from impulse.ingestion.formats.traces.candump import Candump
from impulse.ingestion.formats.traces.frames import Trace, frames_of
from impulse.ingestion.formats.traces.trc import Trc
from impulse.ingestion.reader import Channel, LogFile

logging.getLogger("can.io").addHandler(logging.NullHandler())  # Or its remarks on single lines would fill the terminal.


@dataclass
class TraceReader:
    name: str
    is_format: Callable[[bytes], bool]
    messages: Callable[[Trace], Iterator[Any]]

    def sniff(self, head: bytes) -> bool:
        return self.is_format(head)

    def read(self, file: LogFile) -> Iterator[Channel]:
        require("can", "can")
        if not file.options.dbc:
            raise IngestError(NEEDS_DATABASE)
        trace, has_readings = Trace(file), False
        trace.messages = self.messages(trace)
        frames = frames_of(trace)
        first = list(islice(frames, 1))  # The header before them has the start.
        for channel in can_channels(file, [chain(first, frames)], trace.start):
            has_readings = True
            yield channel
            del channel  # Or it would stay in memory while the next one is decoded.
        if counts := [
            f"{count:,} {kind}" + "s" * (count > 1) for kind, count in sorted(trace.left_out.items()) if count
        ]:
            file.note(f"Left out: {', '.join(counts)}.")
        if not has_readings:
            skipped = (f"Not stored ({reason}): {listing(names, 5)}." for reason, names in file.skipped.items())
            causes = " ".join([*file.warnings, *file.notes, *skipped])
            raise IngestError(f"It has no CAN frames that can be decoded. {causes}".strip())


TRACE_READERS = (
    TraceReader("BLF", is_blf, read_blf),
    TraceReader("ASC", Asc.sniff, Asc.read),
    TraceReader("TRC", Trc.sniff, Trc.read),
    TraceReader("candump", Candump.sniff, Candump.read),
    TraceReader("python-can CSV", CanCsv.sniff, CanCsv.read),
)
