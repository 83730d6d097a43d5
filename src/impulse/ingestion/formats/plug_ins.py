"""Formats that other packages add, through the entry point group `impulse.readers`."""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from impulse.errors import warn
from impulse.ingestion.reader import Channel, LogFile, Reader

GROUP = "impulse.readers"


@cache
def plug_ins() -> tuple[Reader, ...]:
    """Return the installed readers, in the order of their entry points' names. A broken one stops no other."""
    readers = []
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        try:
            readers.append(_PlugIn(point))
        except Exception as error:
            warn(f"The reader {point.name!r} ({point.value}) is left out: {error!r}. Upgrade or uninstall its package.")
    return tuple(readers)


class _PlugIn:
    """An entry point names a reader, or its class."""

    def __init__(self, point: EntryPoint) -> None:
        found = point.load()
        reader: Reader = found() if isinstance(found, type) else found
        self.name, self._sniff, self._read = reader.name, reader.sniff, reader.read

    def sniff(self, head: bytes) -> bool:
        try:
            return self._sniff(head)
        except Exception as error:  # It is asked about every file, of any format.
            warn(f"The reader {self.name!r} failed to look at a file, which is left to the others: {error!r}.")
            return False

    def read(self, file: LogFile) -> Iterator[Channel]:
        return self._read(file)
