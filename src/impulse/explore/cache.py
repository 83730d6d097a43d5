"""Keeping signals in memory for as long as they are current and there is room."""

import itertools
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from impulse.engines.protocol import Id, Snapshot
from impulse.errors import DefinitionError
from impulse.explore import names
from impulse.explore.explorer import Explorer
from impulse.explore.loaded_recording import LoadedRecording, Wanted
from impulse.explore.loaded_signal import LoadedSignal
from impulse.expr import TimeSeriesExpression

_OVERHEAD = 4096  # What a signal takes besides its arrays, so that empty ones are bounded too.
_Key = tuple[int, Hashable]


class _Revision(NamedTuple):
    """One state of a container's data."""

    number: int
    snapshots: Mapping[str, Snapshot | None]  # The latest at which it was seen.
    reading: threading.Lock  # So that two who want the same signal read it once.


class SignalCache:
    """Keeps the signals that were asked for last in memory, up to `max_bytes`. Threads can share it.

    `cache["drive.csv"]` or `cache[7]` is that recording as it is now. What was kept of it is dropped if its data has
    changed since, and stays if only other recordings were added. Of a view that is no Delta table, nothing is reused.
    """

    def __init__(self, db: Explorer, max_bytes: int = 2 << 30) -> None:
        if max_bytes < 0:
            raise DefinitionError(f"max_bytes cannot be negative, but is {max_bytes}.")
        self._db, self.max_bytes = db, max_bytes
        self._signals: OrderedDict[_Key, tuple[LoadedSignal, int]] = OrderedDict()
        self._revisions: dict[Id, _Revision] = {}
        self._numbers, self._lock, self._nbytes = itertools.count(), threading.Lock(), 0

    @property
    def nbytes(self) -> int:
        """The memory that the kept signals take."""
        return self._nbytes

    def __getitem__(self, name_or_id: Id) -> LoadedRecording:
        everything = self._db._schema.read()
        container_id = names.container_of(name_or_id, everything)["container_id"]
        reading, known = everything.narrowed(container_id), self._revisions.get(container_id)
        if known and not reading.has_changed(container_id, known.snapshots):
            revision = known._replace(snapshots=reading.snapshots)
        else:
            revision = _Revision(next(self._numbers), reading.snapshots, threading.Lock())
            with self._lock:
                for key in [key for key in self._signals if known and key[0] == known.number]:
                    self._nbytes -= self._signals.pop(key)[1]
        self._revisions[container_id] = revision
        return LoadedRecording(reading, partial(self._fetch, revision))

    def _fetch(
        self, revision: _Revision, signals: Sequence[Wanted], read: Callable[[Sequence[Wanted]], list[LoadedSignal]]
    ) -> list[LoadedSignal]:
        keys = [(revision.number, _identity(one)) for one in signals]
        found = self._find(keys)
        if any(key not in found for key in keys):
            with revision.reading:
                found |= self._find(keys)
                wanted = {key: one for key, one in zip(keys, signals, strict=True) if key not in found}
                for key, signal in zip(wanted, read(list(wanted.values())) if wanted else [], strict=True):
                    self._keep(key, signal)
                    found[key] = signal
        return [found[key] for key in keys]

    def _find(self, keys: Sequence[_Key]) -> dict[_Key, LoadedSignal]:
        with self._lock:
            found = {key: self._signals[key][0] for key in keys if key in self._signals}
            for key in found:
                self._signals.move_to_end(key)
        return found

    def _keep(self, key: _Key, signal: LoadedSignal) -> None:
        if (size := signal.nbytes + _OVERHEAD) > self.max_bytes:
            return
        with self._lock:
            self._signals[key] = signal, size
            self._nbytes += size
            while self._nbytes > self.max_bytes:
                self._nbytes -= self._signals.popitem(last=False)[1][1]


def _identity(signal: Wanted) -> Hashable:
    return (signal.digest, signal.alias_name) if isinstance(signal, TimeSeriesExpression) else repr(signal)
