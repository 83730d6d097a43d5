"""A sample series as bytes: a header, then the three columns, little-endian."""

import struct

import numpy as np

from impulse.errors import DataError
from impulse.kernels._jit import Floats, Times
from impulse.series.ticks import TICK_UNITS, Tick

_MAGIC = b"IMPS\x01"  # The last byte is the format's version.
_HEADER = struct.Struct("<5sc2s??6xQ")  # Magic, kind of axis, the tick's three fields, number of samples.


def to_bytes(starts: Times, ends: Times, values: Floats, tick: Tick) -> bytes:
    axis, unit = starts.dtype.kind, (tick.unit or "").encode()
    header = _HEADER.pack(_MAGIC, axis.encode(), unit, tick.declared, tick.configured, len(starts))
    columns = np.asarray(starts, f"<{axis}8"), np.asarray(ends, f"<{axis}8"), np.asarray(values, "<f8")
    return b"".join([header, *(column.tobytes() for column in columns)])


def from_bytes(data: bytes) -> tuple[Times, Times, Floats, Tick]:
    magic, axis, unit, declared, configured, count = _HEADER.unpack(bytes(data[: _HEADER.size]).ljust(_HEADER.size))
    unit = unit.rstrip(b"\0").decode("latin-1") or None
    known = magic == _MAGIC and axis in b"if" and unit in (None, *TICK_UNITS)
    if not known or len(data) != _HEADER.size + 24 * count:
        raise DataError(
            "These bytes are cut short, or were not written by SampleSeries.serialize. Pickles are not read."
        )
    starts, ends, values = (
        np.frombuffer(data, f"<{kind}8", count, _HEADER.size + 8 * count * position).astype(f"{kind}8")
        for position, kind in enumerate(axis.decode() * 2 + "f")
    )
    return starts, ends, values, Tick(unit, declared, configured)
