"""MDF values of variable length, such as texts and CAN payloads. They lie apart, each after its length."""

from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from impulse.ingestion.formats.bit_fields import Bytes
from impulse.ingestion.formats.byte_streams import Stream

_AT_ONCE = 2**16


class Items(NamedTuple):
    """Where in `data` each value starts, and its length, which is -1 if the file ends before it does."""

    data: Bytes
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]


@dataclass(eq=False)
class Pool:
    """One channel's values. Unless the records are `linked` to them, the n-th value is that of the n-th record."""

    open: Callable[[], Stream]
    linked: bool

    def fetch(self, offsets: NDArray[np.int64], records: range) -> Iterator[Items]:
        if not self.linked:
            known = self._offsets[records.start : records.stop]
            offsets = np.pad(known, (0, len(records) - len(known)), constant_values=-1)
        for first in range(0, len(offsets), _AT_ONCE):
            yield self._items(offsets[first : first + _AT_ONCE])

    @cached_property
    def _stream(self) -> Stream:
        return self.open()

    @cached_property
    def _offsets(self) -> NDArray[np.int64]:
        offsets, position = array("q"), 0
        while position + 4 <= self._stream.size:
            first, data = position, self._stream.read(position, position + 2**20).tobytes()
            while (at := position - first) + 4 <= len(data):
                offsets.append(position)
                position += 4 + int.from_bytes(data[at : at + 4], "little")
        return np.array(offsets, np.int64)

    def _items(self, offsets: NDArray[np.int64]) -> Items:
        there = (offsets >= 0) & (offsets <= self._stream.size - 4)
        if not there.any():
            return Items(np.zeros(1, np.uint8), np.zeros_like(offsets), np.full_like(offsets, -1))
        low, high = int(offsets[there].min()), int(offsets[there].max()) + 4
        data = self._stream.read(low, high)
        heads = np.where(there, offsets - low, 0)
        lengths = sliding_window_view(data, 4)[heads].view("<u4")[:, 0].astype(np.int64)
        lengths[~there | (offsets + 4 + lengths > self._stream.size)] = -1
        rest = self._stream.read(high, low + int((heads + 4 + lengths).max()))
        return Items(np.concatenate([data, rest]), heads + 4, lengths)
